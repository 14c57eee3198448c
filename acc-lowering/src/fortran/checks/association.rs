//! What is disassociated, unallocated or absent has a null address, and no data.

use super::*;
use crate::fortran::arrays::array::place;
use crate::fortran::calls::argument::{holding_entity, is_optional};
use crate::fortran::checks::quoted;
use crate::fortran::values::character::string;
use crate::fortran::values::global::zeroed_global;

pub fn check_exists(this: &mut Lowering, entity: &Entity, is_optional: bool, address: Value) -> Lowered<()> {
    if !this.options.checks.pointers {
        return Ok(());
    }
    let reasons =
        [(is_optional, "present"), (entity.pointer, "associated"), (entity.allocatable, "allocated")];
    let reasons: Vec<_> =
        reasons.into_iter().filter_map(|(applies, state)| applies.then_some(state)).collect();
    if reasons.is_empty() {
        return Ok(());
    }
    this.fail_if(
        this.b.is_zero(address),
        &format!("`{}` is used, but it is not {}", entity.name, reasons.join(" or not ")),
    )
}

/// `place` is that of `expr`, whose data is about to be used.
pub fn check_data(this: &mut Lowering, expr: ExprId, place: &Place) -> Lowered<()> {
    if !this.options.checks.pointers || matches!(place.ty, Type::Procedure(_)) {
        return Ok(());
    }
    let variable = this.program.whole_variable(expr).map(|id| &this.program[id].entity);
    match holding_entity(this, expr).or(variable) {
        Some(entity) => check_exists(this, entity, is_optional(this, expr), place.address),
        None => Ok(()),
    }
}

/// The same for the variable of an assignment that will not allocate it.
pub fn check_target(this: &mut Lowering, target: ExprId, place: &Place) -> Lowered<()> {
    match holding_entity(this, target).filter(|entity| entity.allocatable && this.options.checks.allocation) {
        Some(entity) => this.fail_if(
            this.b.is_zero(place.address),
            &format!("`{}` is assigned to, but it is not allocated", entity.name),
        ),
        None => check_data(this, target, place),
    }
}

/// [`evaluate`], for the value.
pub fn existing(this: &mut Lowering, expr: ExprId) -> Lowered<Datum> {
    let datum = this.evaluate(expr)?;
    if let Datum::Place(place) = &datum {
        check_data(this, expr, place)?;
    }
    Ok(datum)
}

/// [`place`], for the data.
pub fn existing_place(this: &mut Lowering, expr: ExprId) -> Lowered<Place> {
    let place = place(this, expr)?;
    check_data(this, expr, &place).map(|()| place)
}

/// An optional dummy takes what has no data as absent.
pub fn actual_place(this: &mut Lowering, dummy: &Variable, actual: ExprId) -> Lowered<Place> {
    // Assumed type and rank is how a library's interface takes anything at all.
    let takes_anything = dummy.ty == Type::Assumed && dummy.rank() == ASSUMED_RANK;
    if dummy.optional || takes_anything { place(this, actual) } else { existing_place(this, actual) }
}

/// A procedure that is called, or passed to a dummy that is neither optional nor a pointer.
pub fn check_procedure(this: &mut Lowering, procedure: ExprId, address: Value) -> Lowered<()> {
    match this.program.designator(procedure).and_then(|it| this.program.whole_entity(it)) {
        Some(entity) => check_exists(this, entity, is_optional(this, procedure), address),
        None => Ok(()),
    }
}

/// Says, once for each place in the program, that an argument was copied.
pub fn warn_of_copy(this: &mut Lowering, actual: ExprId, place: &Place) -> Lowered<()> {
    const STANDARD_ERROR: i32 = 2;
    if !this.options.checks.array_temporaries
        || this.frame.on_device
        || place.contiguous
        || place.dims.is_empty()
    {
        return Ok(());
    }
    let (b, warned) = (this.b, zeroed_global(this, "check.warned", 1, false));
    let copied = b.and(b.not(this.is_contiguous(place)), b.is_not_zero(place.address));
    let at = this.sources.location(this.span);
    let message = format!(
        "{}:{}: warning: {} has gaps, so a copy of it is passed\n",
        at.file,
        at.line,
        quoted(this, actual)
    );
    this.when(b.and(copied, b.is_zero(b.load(IrType::i8(), warned))), |this| {
        let (b, text) = (this.b, string(this.site(), message.as_bytes()));
        b.store(b.int(IrType::i8(), 1), warned);
        this.ask("write", &[b.i32(STANDARD_ERROR), text.address, text.size], IrType::i64());
        Ok(())
    })
}
