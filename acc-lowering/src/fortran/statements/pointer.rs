//! Pointer association.

use crate::fortran::arrays::array::{integers, place};
use crate::fortran::calls::argument::{holding_entity, is_optional};
use crate::fortran::calls::host::procedure_address;
use crate::fortran::checks::shapes::{check_held_length, check_size};
use crate::fortran::intrinsics::inquiry::present;
use crate::fortran::values::derived::viewed_as;
use crate::fortran::values::descriptor::{
    describe, described, described_rank, disassociate, held_by, or_empty_descriptor,
};
use crate::fortran::*;

/// The descriptor and the declaration of a pointer or allocatable that a statement changes.
pub fn changed_holder<'a>(this: &mut Lowering<'a>, expr: ExprId) -> Lowered<(Value, &'a Entity)> {
    match (place(this, expr)?.descriptor, holding_entity(this, expr)) {
        (Some(descriptor), Some(entity)) => Ok((descriptor, entity)),
        _ => this.unsupported("changing, in a compute region, a pointer or allocatable from outside it"),
    }
}

pub fn pointer_assignment(
    this: &mut Lowering,
    pointer: ExprId,
    target: ExprId,
    bounds: &PointerBounds,
) -> Lowered<()> {
    if let Type::Procedure(_) = this.program[pointer].ty {
        let address = procedure_target(this, target)?;
        place(this, pointer)?.store(this.b, address);
        return Ok(());
    }
    let (descriptor, entity) = changed_holder(this, pointer)?;
    point_at(this, descriptor, entity, target, bounds)
}

pub fn procedure_target(this: &mut Lowering, target: ExprId) -> Lowered<Value> {
    match this.program[target].kind {
        ExprKind::Procedure(id) => procedure_address(this, id),
        _ => this.value(target),
    }
}

pub fn point_at(
    this: &mut Lowering,
    descriptor: Value,
    pointer: &Entity,
    target: ExprId,
    bounds: &PointerBounds,
) -> Lowered<()> {
    if this.program.constant(target) == Some(&Constant::Null) {
        disassociate(this.b, descriptor, pointer.ty);
        return Ok(());
    }
    let place = place(this, target)?;
    check_held_length(this, pointer, (target, &place))?;
    let mut place = viewed_as(this, place, pointer.ty)?;
    match bounds {
        PointerBounds::OfTarget => {}
        PointerBounds::Lower(lower) => {
            for (dim, &lower) in place.dims.iter_mut().zip(lower) {
                dim.lower = this.index(lower)?;
            }
        }
        PointerBounds::Remap(bounds) => {
            let bounds = this.evaluate_bounds(bounds)?;
            let needed = place.with_bounds(this.b, &bounds).count(this.b);
            check_size(this, target, place.count(this.b), &format!("`{}`", pointer.name), needed)?;
            let spaced =
                Place { size: place.dims.first().map_or(place.size, |dim| dim.stride), ..place.clone() };
            place.dims = spaced.with_bounds(this.b, &bounds).dims;
        }
    }
    describe(this.b, descriptor, &place, Holder::Pointer);
    Ok(())
}

pub fn associated(this: &mut Lowering, pointer: ExprId, target: Option<ExprId>) -> Lowered<Value> {
    let is_null = |expr| this.program.constant(expr) == Some(&Constant::Null);
    if is_null(pointer) || target.is_some_and(is_null) {
        return Ok(this.b.bool(false));
    }
    if let Type::Procedure(_) = this.program[pointer].ty {
        let address = this.value(pointer)?;
        let wanted = target.map_or(Ok(address), |target| this.value(target))?;
        return Ok(this.b.and(this.b.is_not_zero(address), this.b.compare(IntTest::Eq, address, wanted)));
    }
    let mut held = place(this, pointer)?;
    let mut associated = this.b.is_not_zero(held.address);
    let Some(target) = target else { return Ok(associated) };
    let (wanted, b) = (place(this, target)?, this.b);
    let equal = |x, y| b.compare(IntTest::Eq, x, y);
    if let (ASSUMED_RANK, Some(descriptor)) = (this.program[pointer].rank, held.descriptor) {
        let same_rank = equal(described_rank(this.b, descriptor), b.i64(wanted.dims.len() as i64));
        associated = b.and(associated, same_rank);
        let readable = or_empty_descriptor(this.site(), b.select(associated, descriptor, b.null()));
        held = described(this, readable, held.ty, wanted.dims.len() as u8, false)?;
    }
    let mut same = b.and(equal(held.address, wanted.address), b.is_not_zero(held.count(b)));
    for (held, wanted) in held.dims.iter().zip(&wanted.dims) {
        let spaced_alike = b.or(equal(held.stride, wanted.stride), equal(held.extent, b.i64(1)));
        same = b.and(same, b.and(equal(held.extent, wanted.extent), spaced_alike));
    }
    if let Type::Character(..) = held.ty {
        same = b.and(same, b.and(equal(held.size, wanted.size), b.is_not_zero(held.size)));
    }
    if is_optional(this, target) {
        same = b.or(same, b.not(present(this, target)?));
    }
    Ok(b.and(associated, same))
}

/// `c_f_pointer`.
pub fn point_at_address(
    this: &mut Lowering,
    address: ExprId,
    pointer: ExprId,
    shape: Option<ExprId>,
    lower: Option<ExprId>,
) -> Lowered<()> {
    let address = c_address(this, address)?;
    let (descriptor, entity) = changed_holder(this, pointer)?;
    let rank = usize::from(entity.rank());
    let extents = shape.map_or(Ok(Vec::new()), |shape| integers(this, shape, rank))?;
    let lower = lower.map_or(Ok(vec![this.b.i64(1); rank]), |lower| integers(this, lower, rank))?;
    let size = match entity.ty {
        Type::Character(kind, Length::Deferred) => this.b.i64(kind.into()),
        _ => held_by(this, descriptor, entity)?.size,
    };
    let bounds: Vec<_> = lower
        .into_iter()
        .zip(extents)
        .map(|(lower, extent)| (lower, this.b.max(extent, this.b.i64(0))))
        .collect();
    describe(
        this.b,
        descriptor,
        &Place::scalar(entity.ty, address, size).with_bounds(this.b, &bounds),
        Holder::Pointer,
    );
    Ok(())
}

/// An address given as an integer, or as the `c_ptr` or `c_funptr` that holds it.
pub fn c_address(this: &mut Lowering, expr: ExprId) -> Lowered<Value> {
    let number = match this.program[expr].ty {
        Type::Integer(_) => this.index(expr)?,
        _ => {
            let holder = place(this, expr)?;
            this.b.load(IrType::i64(), holder.address)
        }
    };
    Ok(this.b.int_to_address(number))
}
