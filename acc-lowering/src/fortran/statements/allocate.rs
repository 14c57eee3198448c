//! `allocate`, `deallocate` and `move_alloc`.

use crate::fortran::arrays::array::{element_model, place};
use crate::fortran::arrays::assign::fill;
use crate::fortran::arrays::huge_pages::announce_filling;
use crate::fortran::checks::shapes::check_conformance;
use crate::fortran::intrinsics::inquiry::presence;
use crate::fortran::statements::pointer::changed_holder;
use crate::fortran::values::character::{copy_string, string};
use crate::fortran::values::derived::{Finalize, initialize, release, viewed_as};
use crate::fortran::values::descriptor::{describe, described_address, disassociate, held_by};
use crate::fortran::*;

/// gfortran's `stat=` and `errmsg=`, then what is said before the object's name if the program stops.
pub type Failure<'m> = (i32, &'m str, &'m str);
const NO_MEMORY: Failure = (5014, "Insufficient virtual memory", "not enough memory to allocate");
const ALLOCATED: Failure =
    (5014, "Attempt to allocate an allocated object", "attempt to allocate the already allocated");
const NOT_ALLOCATED: Failure =
    (1, "Attempt to deallocate an unallocated object", "attempt to deallocate the unallocated");

/// Clears the status, then runs `body`, whose failures go to the variable that was cleared.
pub fn with_status<'a>(
    this: &mut Lowering<'a>,
    status: Status,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let Some(stat) = status.stat else { return body(this) };
    let variable = Datum::Place(place(this, stat)?);
    this.with_overrides(vec![(stat, variable)], |this| {
        set_integer(this, Some(stat), this.b.i32(0))?;
        body(this)
    })
}

/// Runs `proceed` unless `failed`; a failure sets the status or stops the program.
pub fn unless_failed<'a>(
    this: &mut Lowering<'a>,
    failed: Value,
    (code, reported, message): Failure,
    status: Status,
    proceed: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let Some(stat) = status.stat else {
        this.fail_if(failed, message)?;
        return proceed(this);
    };
    let report = |this: &mut Lowering<'a>| {
        let variable = place(this, stat)?;
        this.fail_if(this.b.not(presence(this, stat, &variable)), message)?;
        set_integer(this, Some(stat), this.b.i32(code))?;
        let Some(given) = status.message else { return Ok(()) };
        let variable = place(this, given)?;
        this.when(presence(this, given, &variable), |this| {
            copy_string(this.b, &variable, &string(this.site(), reported.as_bytes()));
            Ok(())
        })
    };
    this.either(failed, report, proceed)
}

fn unless_failed_on<'a>(
    this: &mut Lowering<'a>,
    failed: Value,
    ((code, reported, message), entity): (Failure, &Entity),
    status: Status,
    proceed: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    unless_failed(this, failed, (code, reported, &format!("{message} `{}`", entity.name)), status, proceed)
}

/// Stores a number in a variable of any numeric kind, if one is given and present.
pub fn set_integer(this: &mut Lowering, variable: Option<ExprId>, value: Value) -> Lowered<()> {
    let Some(variable) = variable else { return Ok(()) };
    let place = place(this, variable)?;
    this.when(presence(this, variable, &place), |this| {
        place.store(this.b, this.b.convert(value, stored_type(place.ty)));
        Ok(())
    })
}

pub fn allocate_statement<'a>(this: &mut Lowering<'a>, statement: &'a Allocate) -> Lowered<()> {
    let mut model_of = |model: ExprId| match this.program[model].rank == 0 && !statement.copy {
        // A mold needs no data.
        true => this.evaluate(model).map(|mold| Array::of(this.program[model].ty, mold)),
        false => this.array(model),
    };
    let model = statement.model.map(&mut model_of).transpose()?;
    for allocation in &statement.objects {
        let (descriptor, entity) = changed_holder(this, allocation.object)?;
        let bounds = match &model {
            Some(model) if allocation.bounds.is_empty() && entity.rank() > 0 => model.bounds(this.b),
            _ => this.evaluate_bounds(&allocation.bounds)?,
        };
        if let (Some(expr), Some(model)) = (statement.model, &model) {
            let extents: Vec<_> = bounds.iter().map(|&(_, extent)| extent).collect();
            check_conformance(this, (allocation.object, &extents), (expr, &model.extents))?;
        }
        let given = match (statement.ty, &model) {
            (Some(ty), _) => this.declared_size(ty)?.map(|size| Place::scalar(ty, this.b.null(), size)),
            (None, Some(model)) => Some(element_model(this, model)?),
            (None, None) => None,
        };
        let element = element_for(this, descriptor, entity, given)?;
        let taken = this.b.is_not_zero(described_address(this.b, descriptor));
        let taken = if entity.allocatable { taken } else { this.b.bool(false) };
        unless_failed_on(this, taken, (ALLOCATED, entity), statement.status, |this| {
            let mut place = element.with_bounds(this.b, &bounds);
            let bytes = checked_bytes(this.b, &place);
            place.address = this.try_aligned_heap(bytes)?;
            unless_failed_on(
                this,
                this.b.is_zero(place.address),
                (NO_MEMORY, entity),
                statement.status,
                |this| {
                    match model.as_ref().filter(|_| statement.copy) {
                        Some(source) => {
                            announce_filling(this, &place)?;
                            fill(this, &place, source)?
                        }
                        None => initialize(this, &place)?,
                    }
                    describe(this.b, descriptor, &place, Holder::of(entity));
                    this.directives.acquired(this, allocation.object)
                },
            )
        })?;
    }
    Ok(())
}

/// The size of an array, or more than can be allocated if that overflows.
fn checked_bytes(b: Builder, place: &Place) -> Value {
    const TOO_MANY: i64 = 1 << 62;
    let real = |value| b.convert(value, IrType::f64());
    let estimate =
        place.extents().into_iter().fold(real(place.size), |size, extent| b.mul(size, real(extent)));
    let fits = b.compare_floats(FloatTest::Lt, estimate, b.float(IrType::f64(), TOO_MANY as f64));
    b.select(fits, place.bytes(b), b.i64(TOO_MANY))
}

/// The type and size of the elements that `entity` gets, when a type-spec or a value gives those of `given`.
pub fn element_for(
    this: &mut Lowering,
    descriptor: Value,
    entity: &Entity,
    given: Option<Place>,
) -> Lowered<Place> {
    let open = entity.ty.is_polymorphic() || matches!(entity.ty, Type::Character(_, Length::Deferred));
    let element = match (given.filter(|_| open), this.constant_size(entity.ty)) {
        (Some(given), _) => given,
        (None, Some(size)) => Place::scalar(entity.ty, this.b.null(), size),
        (None, None) => Place::scalar(entity.ty, this.b.null(), held_by(this, descriptor, entity)?.size),
    };
    if entity.ty.is_polymorphic() {
        viewed_as(this, element, entity.ty)
    } else {
        Ok(Place { ty: entity.ty, ..element })
    }
}

pub fn deallocate_statement(this: &mut Lowering, objects: &[ExprId], status: Status) -> Lowered<()> {
    for &object in objects {
        let (descriptor, entity) = changed_holder(this, object)?;
        let empty = this.b.is_zero(described_address(this.b, descriptor));
        unless_failed_on(this, empty, (NOT_ALLOCATED, entity), status, |this| {
            this.directives.releasing(this, object)?;
            release(this, descriptor, entity.ty, entity.rank(), Finalize::Yes)
        })?;
    }
    Ok(())
}

pub fn move_alloc(this: &mut Lowering, from: ExprId, to: ExprId) -> Lowered<()> {
    this.module.op().mark("accc.moves_allocations");
    let (source, moved) = changed_holder(this, from)?;
    let (destination, entity) = changed_holder(this, to)?;
    [from, to].into_iter().try_for_each(|it| this.directives.releasing(this, it))?;
    let place = held_by(this, source, moved)?;
    let place = viewed_as(this, place, entity.ty)?;
    // First, since the source may be a component of what the destination holds.
    disassociate(this.b, source, moved.ty);
    release(this, destination, entity.ty, entity.rank(), Finalize::Yes)?;
    describe(this.b, destination, &place, Holder::Allocatable);
    this.directives.acquired(this, to)
}
