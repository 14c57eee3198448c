//! The transformational intrinsics that move elements about.

use crate::fortran::arrays::array::{copied, element_model, integers, materialized, place};
use crate::fortran::arrays::assign::initialize_element;
use crate::fortran::arrays::overlap::own_read;
use crate::fortran::calls::argument::{made_contiguous, may_be_absent, may_be_left_out};
use crate::fortran::checks::shapes::{
    check_conformance, check_new_extents, check_permutation, check_shape, check_size,
};
use crate::fortran::intrinsics::inquiry::{dimension, model_of, pick, presence};
use crate::fortran::intrinsics::library::{refuse, selected_char_kind, selected_kind};
use crate::fortran::intrinsics::subroutine::optional_value;
use crate::fortran::values::character::{fill_with_blanks, repeated, trim};
use crate::fortran::values::derived::{Finalize, destroy_later};
use crate::fortran::*;

/// `values` without the one at position `dim`.
fn without(b: Builder, values: &[Value], dim: Value) -> Vec<Value> {
    let pairs = (0..).zip(values.windows(2));
    pairs.map(|(at, pair)| b.select(b.compare(IntTest::Lt, b.i64(at), dim), pair[0], pair[1])).collect()
}

/// `values` with `new` at position `dim`.
fn replacing(b: Builder, values: &[Value], dim: Value, new: Value) -> Vec<Value> {
    (0..).zip(values).map(|(at, &old)| b.select(b.compare(IntTest::Eq, b.i64(at), dim), new, old)).collect()
}

fn one_of(b: Builder, condition: Value, first: &Place, second: &Place) -> Datum {
    let address = b.select(condition, first.address, second.address);
    Datum::Place(Place { access: Access::Shared, ..first.moved_to(address) })
}

pub fn transformation<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    use Intrinsic::*;
    let number = |b: Builder, value| Array::of(call.ty, Datum::Value(b.convert(value, stored_type(call.ty))));
    match call.intrinsic {
        CommandArgumentCount => Ok(number(this.b, this.ask("_FortranAArgumentCount", &[], IrType::i32()))),
        SelectedCharKind => selected_char_kind(this, call.at(0)).map(|kind| number(this.b, kind)),
        SelectedIntKind | SelectedRealKind => {
            selected_kind(this, call.intrinsic, call.arguments).map(|kind| number(this.b, kind))
        }
        Repeat => repeated(this, call.at(0), call.at(1)).map(Array::stored),
        Trim => trim(this, call.at(0)).map(Array::stored),
        Transfer => transfer(this, call).map(Array::stored),
        Transpose => {
            let matrix = this.array(call.at(0))?;
            let extents = vec![matrix.extents[1], matrix.extents[0]];
            Ok(matrix.clone().rearranged(extents, move |this, at| matrix.element(this, &[at[1], at[0]])))
        }
        Spread => spread(this, call),
        Cshift => circular_shift(this, call),
        Eoshift => end_off_shift(this, call),
        Reshape => reshape(this, call),
        Pack => pack(this, call).map(Array::stored),
        Unpack => unpack(this, call).map(Array::stored),
        _ => refuse(this, call),
    }
}

/// An argument in memory, and the array that says what using it reads.
fn stored_argument<'a>(this: &mut Lowering<'a>, expr: ExprId) -> Lowered<(Place, Array<'a>)> {
    let array = match may_be_absent(this, expr) {
        true => {
            Array { reads: own_read(this, expr).into_iter().collect(), ..Array::stored(place(this, expr)?) }
        }
        false => this.array(expr)?,
    };
    Ok((materialized(this, &array)?, array))
}

/// Like [`stored_argument`], as one row without gaps.
fn flat_argument<'a>(this: &mut Lowering<'a>, expr: ExprId) -> Lowered<(Place, Array<'a>)> {
    let (place, array) = stored_argument(this, expr)?;
    let place = made_contiguous(this, place, false)?;
    Ok((place.with_extents(this.b, &[place.count(this.b)]), array))
}

fn transfer<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let source = place(this, call.at(0))?;
    let (source, mold, b) = (made_contiguous(this, source, false)?, model_of(this, call.at(1))?, this.b);
    let bytes = source.bytes(b);
    let mut extents = Vec::new();
    if call.rank > 0 {
        let size = b.max(mold.size, b.i64(1));
        let enough = b.div(b.plus(bytes, b.minus(size, b.i64(1))), size);
        extents.push(b.max(optional_value(this, call.named("size"), enough)?, b.i64(0)));
    }
    let result = this.temporary_like(&mold, &extents)?;
    let (room, copied) = (result.bytes(b), b.min(bytes, result.bytes(b)));
    b.copy_bytes(result.address, source.address, copied);
    let rest = b.minus(room, copied);
    if rest.as_int() != Some(0) {
        b.fill_bytes(b.offset(result.address, copied), 0, rest);
    }
    Ok(result)
}

fn spread<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let (mut source, b) = (this.array(call.at(0))?, this.b);
    if source.stored.is_none() && !this.frame.on_device {
        source = Array::stored(copied(this, &source)?);
    }
    let dim = dimension(this, call.named("dim"), b.i64(call.rank.into()))?;
    let copies = b.max(this.index(call.at(2))?, b.i64(0));
    let (before, after) =
        ([&source.extents[..], &[copies]].concat(), [&[copies], &source.extents[..]].concat());
    let moved: Vec<_> = (0..)
        .zip(before.into_iter().zip(after))
        .map(|(at, (before, after))| b.select(b.compare(IntTest::Lt, b.i64(at), dim), before, after))
        .collect();
    let extents = replacing(b, &moved, dim, copies);
    Ok(source.clone().rearranged(extents, move |this, at| source.element(this, &without(this.b, at, dim))))
}

fn circular_shift<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let (source, shifts, b) = (this.array(call.at(0))?, this.array(call.at(1))?, this.b);
    let dim = dimension(this, call.named("dim"), b.i64(call.rank.into()))?;
    check_shape(this, (call.at(1), &shifts.extents), "`cshift`", &without(b, &source.extents, dim))?;
    let period = b.max(pick(b, &source.extents, dim), b.i64(1));
    let result = source.clone().drawing_on(&shifts);
    Ok(result.rearranged(source.extents.clone(), move |this, at| {
        let (shift, b) = (shifts.value(this, &without(this.b, at, dim))?, this.b);
        // No division depends on the index along `dim`.
        let forward = b.rem(b.plus(b.rem(b.to_i64(shift), period), period), period);
        let index = b.plus(pick(b, at, dim), forward);
        let index = b.select(b.compare(IntTest::Lt, index, period), index, b.minus(index, period));
        source.element(this, &replacing(b, at, dim, index))
    }))
}

fn end_off_shift<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let ((source, read), shifts, b) = (stored_argument(this, call.at(0))?, this.array(call.at(1))?, this.b);
    let dim = dimension(this, call.named("dim"), b.i64(call.rank.into()))?;
    let lines = without(b, &source.extents(), dim);
    check_shape(this, (call.at(1), &shifts.extents), "`eoshift`", &lines)?;
    let filler = this.temporary_like(&source, &[])?;
    match source.ty {
        Type::Character(..) => fill_with_blanks(b, &filler),
        _ => b.fill_bytes(filler.address, 0, filler.size),
    }
    let mut read = read.drawing_on(&shifts);
    let (mut boundary, mut present) = (filler.clone(), b.bool(true));
    if let Some(given) = call.named("boundary") {
        let (place, array) = stored_argument(this, given)?;
        check_shape(this, (given, &place.extents()), "`eoshift`", &lines)?;
        (present, boundary, read) = (presence(this, given, &place), place, read.drawing_on(&array));
    }
    let extent = pick(b, &source.extents(), dim);
    let result = Array { model: Array::stored(source.clone()).model, ..read };
    Ok(result.rearranged(source.extents(), move |this, at| {
        let others = without(this.b, at, dim);
        let (shift, b) = (shifts.value(this, &others)?, this.b);
        let index = b.plus(pick(b, at, dim), b.to_i64(shift));
        let outside =
            filler.moved_to(b.select(present, boundary.element(b, &others).address, filler.address));
        let inside = source.element(b, &replacing(b, at, dim, index));
        Ok(one_of(b, b.compare(IntTest::UnsignedLt, index, extent), &inside, &outside))
    }))
}

fn reshape<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let ((source, read), rank, b) = (flat_argument(this, call.at(0))?, usize::from(call.rank), this.b);
    let shape = integers(this, call.at(1), rank)?;
    check_new_extents(this, call.at(1), &shape)?;
    let extents: Vec<_> = shape.into_iter().map(|it| b.max(it, b.i64(0))).collect();
    let pad = call.named("pad").map(|pad| flat_argument(this, pad)).transpose()?;
    let padding =
        pad.as_ref().map_or(b.i64(0), |(pad, _)| b.select(b.is_zero(pad.address), b.i64(0), pad.count(b)));
    let short = b.and(b.is_zero(padding), b.compare(IntTest::Lt, source.count(b), b.product(&extents)));
    this.fail_if(short, "the source of `reshape` has too few elements")?;
    if pad.is_none() && call.named("order").is_none() {
        return Ok(Array::stored(source.with_extents(b, &extents)).drawing_on(&read));
    }
    let steps = reshape_steps(this, &extents, call.named("order"))?;
    let (pad, pad_read) = pad.unwrap_or_else(|| (source.clone(), read.clone()));
    let result = Array::stored(source.clone()).drawing_on(&read).drawing_on(&pad_read);
    Ok(result.rearranged(extents, move |this, at| {
        let b = this.b;
        let position =
            at.iter().zip(&steps).fold(b.i64(0), |sum, (&index, &step)| b.plus(sum, b.times(index, step)));
        let beyond = b.minus(position, source.count(b));
        let padded = pad.element(b, &[b.rem(beyond, b.max(padding, b.i64(1)))]);
        Ok(one_of(b, b.compare(IntTest::Lt, beyond, b.i64(0)), &source.element(b, &[position]), &padded))
    }))
}

/// How far in the source one step along each dimension of the result goes.
fn reshape_steps(this: &mut Lowering, extents: &[Value], order: Option<ExprId>) -> Lowered<Vec<Value>> {
    let b = this.b;
    let mut dims: Vec<_> = (1..=extents.len()).map(|dim| b.i64(dim as i64)).collect();
    if let Some(order) = order {
        let given = may_be_left_out(this, order).then(|| place(this, order)).transpose()?;
        let present = given.map_or(b.bool(true), |given| presence(this, order, &given));
        let types = vec![IrType::i64(); dims.len()];
        dims = this.choose(present, &types, |this| integers(this, order, extents.len()), |_| Ok(dims))?;
        check_permutation(this, order, &dims)?;
    }
    let (mut steps, mut step) = (vec![b.i64(0); extents.len()], b.i64(1));
    for dim in dims {
        let dim = b.minus(dim, b.i64(1));
        steps = replacing(b, &steps, dim, step);
        step = b.times(step, pick(b, extents, dim));
    }
    Ok(steps)
}

/// Visits the elements in order. `body` gets the indices, the mask's element, and how many were true before it.
/// Gives how many were true.
fn under_mask<'a>(
    this: &mut Lowering<'a>,
    extents: &[Value],
    mask: &Place,
    mut body: impl FnMut(&mut Lowering<'a>, &[Value], Value, Value) -> Lowered<()>,
) -> Lowered<Value> {
    let counter = this.spill(this.b.i64(0));
    this.ordered_loops(extents, &mut |this, at| {
        let b = this.b;
        let (chosen, count) = (mask.element(b, at).load(b), b.load(IrType::i64(), counter));
        b.store(b.plus(count, b.to_i64(chosen)), counter);
        body(this, at, chosen, count)
    })?;
    Ok(this.b.load(IrType::i64(), counter))
}

fn put_element<'a>(this: &mut Lowering<'a>, to: &Place, from: &Array<'a>, at: &[Value]) -> Lowered<()> {
    let element = from.element(this, at)?;
    initialize_element(this, to, &element)
}

fn pack<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let (source, mask, b) = (this.array(call.at(0))?, place(this, call.at(1))?, this.b);
    check_shape(this, (call.at(1), &mask.extents()), "`pack`", &source.extents)?;
    let count = under_mask(this, &source.extents, &mask, |_, _, _, _| Ok(()))?;
    let vector = call
        .named("vector")
        .map(|it| place(this, it).map(|place| (presence(this, it, &place), place)))
        .transpose()?;
    if let (Some(expr), Some((present, vector))) = (call.named("vector"), &vector) {
        this.when(*present, |this| check_size(this, expr, vector.count(this.b), "`pack`", count))?;
    }
    let size =
        vector.as_ref().map_or(count, |(present, it)| b.select(*present, b.max(it.count(b), count), count));
    let model = element_model(this, &source)?;
    let result = this.temporary_like(&model, &[size])?;
    under_mask(this, &source.extents, &mask, |this, at, chosen, position| {
        this.when(chosen, |this| put_element(this, &result.element(this.b, &[position]), &source, at))
    })?;
    if let Some((_, vector)) = vector {
        this.repeat(b.minus(size, count), |this, index| {
            let at = [this.b.plus(count, index)];
            put_element(this, &result.element(this.b, &at), &Array::stored(vector), &at)
        })?;
    }
    destroy_later(this, &result, Finalize::No);
    Ok(result)
}

fn unpack<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Place> {
    let (vector, mask, field) = (this.array(call.at(0))?, place(this, call.at(1))?, this.array(call.at(2))?);
    if this.options.checks.bounds {
        check_conformance(this, (call.at(1), &mask.extents()), (call.at(2), &field.extents))?;
        let count = under_mask(this, &mask.extents(), &mask, |_, _, _, _| Ok(()))?;
        check_size(this, call.at(0), vector.extents[0], "`unpack`", count)?;
    }
    let model = element_model(this, &vector)?;
    let result = this.temporary_like(&model, &mask.extents())?;
    under_mask(this, &mask.extents(), &mask, |this, at, chosen, position| {
        let to = result.element(this.b, at);
        this.either(
            chosen,
            |this| put_element(this, &to, &vector, &[position]),
            |this| put_element(this, &to, &field, at),
        )
    })?;
    destroy_later(this, &result, Finalize::No);
    Ok(result)
}
