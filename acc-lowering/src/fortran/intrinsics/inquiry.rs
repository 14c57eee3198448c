//! The intrinsics that ask about an object and do not read its value.

use crate::fortran::arrays::array::{element_model, place};
use crate::fortran::calls::argument::{holding_entity, may_be_absent};
use crate::fortran::intrinsics::library::refuse;
use crate::fortran::intrinsics::subroutine::optional_value;
use crate::fortran::statements::pointer::{associated, procedure_target};
use crate::fortran::values::derived::{current_type, extends};
use crate::fortran::values::descriptor::{MAX_RANK, described_dim, described_rank};
use crate::fortran::*;

/// The value at a position, counted from 0, that the compiler may not know.
pub fn pick(b: Builder, values: &[Value], position: Value) -> Value {
    let others = (1..).zip(&values[1..]);
    others.fold(values[0], |picked, (at, &value)| {
        b.select(b.compare(IntTest::Eq, position, b.i64(at)), value, picked)
    })
}

/// False for an optional that is absent, and for what is unallocated or disassociated.
pub fn presence(this: &Lowering, expr: ExprId, place: &Place) -> Value {
    if may_be_absent(this, expr) { this.b.is_not_zero(place.address) } else { this.b.bool(true) }
}

pub fn present(this: &mut Lowering, expr: ExprId) -> Lowered<Value> {
    let Some(id) = this.program.whole_variable(expr) else { return Ok(this.b.bool(true)) };
    let address = match this.binding(id)? {
        Binding::Data(place) => place.address,
        Binding::Descriptor(address) => address,
        Binding::Value(address) if address.ty().is_ptr() => address,
        Binding::Value(_) => return Ok(this.b.bool(true)),
    };
    Ok(this.b.is_not_zero(address))
}

pub fn assumed_rank_size(this: &mut Lowering, descriptor: Value) -> Lowered<Value> {
    let size = this.carrying(described_rank(this.b, descriptor), &[this.b.i64(1)], |this, index, size| {
        Ok(vec![this.b.times(size[0], described_dim(this.b, descriptor, index).extent)])
    })?;
    Ok(size[0])
}

/// A scalar, with no meaningful address, that has the type and size of an expression's elements.
pub fn model_of(this: &mut Lowering, expr: ExprId) -> Lowered<Place> {
    let Expr { ty, rank, .. } = this.program[expr];
    if this.program.layout(ty).is_some() && !ty.is_polymorphic() {
        return Ok(this.place_at(ty, this.b.null()));
    }
    if rank == 0 || may_be_absent(this, expr) {
        return Ok(Place { dims: Vec::new(), ..place(this, expr)? });
    }
    let array = this.array(expr)?;
    element_model(this, &array)
}

pub fn inquiry<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Datum> {
    if call.rank > 0 {
        return for_each_dimension(this, call).map(Datum::Place);
    }
    let answer = this.scoped(|this| scalar_inquiry(this, call))?;
    let number = matches!(call.ty, Type::Integer(_));
    Ok(Datum::Value(if number { this.b.convert(answer, stored_type(call.ty)) } else { answer }))
}

fn scalar_inquiry<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    use Intrinsic::*;
    let (subject, b) = (call.at(0), this.b);
    let Expr { ty, rank, .. } = this.program[subject];
    Ok(match call.intrinsic {
        Allocated => b.is_not_zero(place(this, subject)?.address),
        Associated => associated(this, subject, call.named("target"))?,
        Present => present(this, subject)?,
        Len => length_of(b, &model_of(this, subject)?),
        StorageSize if matches!(ty, Type::Class(_)) && holding_entity(this, subject).is_some() => {
            let held = place(this, subject)?;
            b.times(b.select(b.is_zero(held.address), this.size_of(ty), held.size), b.i64(8))
        }
        StorageSize => b.times(model_of(this, subject)?.size, b.i64(8)),
        Loc if matches!(ty, Type::Procedure(_)) => b.address_to_int(procedure_target(this, subject)?),
        Loc => b.address_to_int(place(this, subject)?.address),
        SameTypeAs | ExtendsTypeOf => {
            let (object, other) = (place(this, subject)?, place(this, call.at(1))?);
            let (object, other) = (current_type(this, &object)?, current_type(this, &other)?);
            match call.intrinsic {
                SameTypeAs => b.and(b.compare(IntTest::Eq, object, other), b.is_not_zero(object)),
                // Every type extends that of a `class(*)` that holds nothing.
                _ => b.or(b.is_zero(other), extends(this, object, ty, other)?),
            }
        }
        _ if rank == ASSUMED_RANK => assumed_rank_inquiry(this, call)?,
        Rank => b.i64(rank.into()),
        // A part of each element is not, even where the elements have no other part.
        IsContiguous if this.program.designator(subject).is_some_and(|it| is_part_of_elements(this, it)) => {
            b.bool(false)
        }
        IsContiguous => {
            let place = place(this, subject)?;
            this.is_contiguous(&place)
        }
        _ => {
            let answers = dimension_answers(this, call)?;
            of_dimension(
                this,
                call,
                b.i64(rank.into()),
                |this, index| pick(this.b, &answers, index),
                |this| Ok(this.b.product(&answers)),
            )?
        }
    })
}

fn is_part_of_elements(this: &Lowering, designator: &Designator) -> bool {
    matches!(designator.steps.last(), Some(&Step::Component { of, index }) if this.program[of].components[index].rank() == 0)
}

/// The `dim` of an intrinsic, counted from 0.
pub fn dimension(this: &mut Lowering, dim: Option<ExprId>, rank: Value) -> Lowered<Value> {
    let b = this.b;
    let dim = b.minus(optional_value(this, dim, b.i64(1))?, b.i64(1));
    let outside = b.or(b.compare(IntTest::Lt, dim, b.i64(0)), b.compare(IntTest::Ge, dim, rank));
    this.fail_if(outside, "`dim` is not a dimension of the array")?;
    Ok(dim)
}

/// The answer for the dimension that `dim` names; or the `whole` size, if `dim` is left out or absent.
fn of_dimension<'a>(
    this: &mut Lowering<'a>,
    call: Invocation<'a>,
    rank: Value,
    answer: impl FnOnce(&Lowering<'a>, Value) -> Value,
    whole: impl FnOnce(&mut Lowering<'a>) -> Lowered<Value>,
) -> Lowered<Value> {
    let Some(dim) = call.named("dim") else { return whole(this) };
    let one = |this: &mut Lowering<'a>| dimension(this, Some(dim), rank).map(|index| answer(this, index));
    if call.intrinsic != Intrinsic::Size || !may_be_absent(this, dim) {
        return one(this);
    }
    let given = place(this, dim)?;
    let located = |this: &mut Lowering<'a>| {
        Ok(vec![this.with_overrides(vec![(dim, Datum::Place(given.clone()))], one)?])
    };
    Ok(this.choose(presence(this, dim, &given), &[IrType::i64()], located, |this| Ok(vec![whole(this)?]))?[0])
}

/// What `size`, `shape`, `lbound` or `ubound` says of a dimension.
fn dimension_answer(b: Builder, intrinsic: Intrinsic, (lower, extent): (Value, Value)) -> Value {
    let lower = || b.select(b.is_zero(extent), b.i64(1), lower);
    match intrinsic {
        Intrinsic::Lbound => lower(),
        Intrinsic::Ubound => b.plus(b.minus(lower(), b.i64(1)), extent),
        _ => extent,
    }
}

fn dimension_answers<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Vec<Value>> {
    if this.program[call.at(0)].rank == 0 {
        return Ok(Vec::new());
    }
    let bounds = this.scoped(|this| Ok(this.array(call.at(0))?.bounds(this.b)))?;
    Ok(bounds.into_iter().map(|bounds| dimension_answer(this.b, call.intrinsic, bounds)).collect())
}

fn assumed_rank_descriptor<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<(Value, Value)> {
    let place = place(this, call.at(0))?;
    place.descriptor.map_or_else(|| refuse(this, call), |descriptor| Ok((descriptor, place.size)))
}

fn assumed_rank_answer(this: &Lowering, call: Invocation, descriptor: Value, index: Value) -> Value {
    let dim = described_dim(this.b, descriptor, index);
    // C's descriptors count from 0.
    let lower = if holding_entity(this, call.at(0)).is_some() { dim.lower } else { this.b.i64(1) };
    dimension_answer(this.b, call.intrinsic, (lower, dim.extent))
}

fn assumed_rank_inquiry<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    let (descriptor, size) = assumed_rank_descriptor(this, call)?;
    let rank = described_rank(this.b, descriptor);
    match call.intrinsic {
        Intrinsic::Rank => Ok(rank),
        Intrinsic::IsContiguous => is_described_contiguous(this, descriptor, size),
        _ => of_dimension(
            this,
            call,
            rank,
            |this, index| assumed_rank_answer(this, call, descriptor, index),
            |this| assumed_rank_size(this, descriptor),
        ),
    }
}

pub fn is_described_contiguous(this: &mut Lowering, descriptor: Value, size: Value) -> Lowered<Value> {
    let start = [this.b.bool(true), size];
    let end = this.carrying(described_rank(this.b, descriptor), &start, |this, index, carried| {
        let (b, dim, expected) = (this.b, described_dim(this.b, descriptor, index), carried[1]);
        let dense =
            b.or(b.compare(IntTest::Eq, dim.extent, b.i64(1)), b.compare(IntTest::Eq, dim.stride, expected));
        Ok(vec![b.and(carried[0], dense), b.times(expected, dim.extent)])
    })?;
    Ok(this.b.or(end[0], this.b.is_zero(end[1])))
}

/// `shape`, `lbound` or `ubound` of all dimensions.
fn for_each_dimension<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let store = |b: Builder, result: &Place, index, answer| {
        result.element(b, &[index]).store(b, b.convert(answer, stored_type(call.ty)))
    };
    if this.program[call.at(0)].rank != ASSUMED_RANK {
        let answers = dimension_answers(this, call)?;
        let result = this.temporary(call.ty, &[this.b.i64(answers.len() as i64)])?;
        (0..).zip(answers).for_each(|(index, answer)| store(this.b, &result, this.b.i64(index), answer));
        return Ok(result);
    }
    let (descriptor, _) = assumed_rank_descriptor(this, call)?;
    let (result, rank) =
        (this.temporary(call.ty, &[this.b.i64(MAX_RANK.into())])?, described_rank(this.b, descriptor));
    this.repeat(rank, |this, index| {
        store(this.b, &result, index, assumed_rank_answer(this, call, descriptor, index));
        Ok(())
    })?;
    Ok(result.with_extents(this.b, &[rank]))
}
