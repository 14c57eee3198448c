//! The intrinsics that reduce an array, or each line of it along a dimension.

use crate::fortran::arrays::array::{copied, element_model, place};
use crate::fortran::arrays::assign::fill;
use crate::fortran::arrays::overlap::every_read;
use crate::fortran::calls::argument::may_be_left_out;
use crate::fortran::checks::shapes::{check_conformance, check_extents, check_shape};
use crate::fortran::intrinsics::inquiry::dimension;
use crate::fortran::values::complex::complex_function;
use crate::fortran::values::numeric::{combine, converted, identity, negate};
use crate::fortran::values::wide::huge;
use crate::fortran::*;

/// The array that is reduced, and which of its elements count.
#[derive(Clone)]
struct Selection<'a> {
    array: Array<'a>,
    mask: Option<Array<'a>>,
}

impl<'a> Selection<'a> {
    /// Runs `body` on the element at `at`, if that counts.
    fn visit(
        &self,
        this: &mut Lowering<'a>,
        at: &[Value],
        body: impl FnOnce(&mut Lowering<'a>, Datum) -> Lowered<()>,
    ) -> Lowered<()> {
        let counts = self.mask.as_ref().map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
        this.when(counts, |this| self.array.element(this, at).and_then(|element| body(this, element)))
    }

    /// The line along dimension `dim`, counted from 0, through the indices `others`.
    fn line(&self, b: Builder, dim: Value, others: &[Value]) -> Selection<'a> {
        let extents = &self.array.extents;
        let is = |position: usize| b.compare(IntTest::Eq, dim, b.i64(position as i64));
        let length = (1..extents.len())
            .fold(extents[0], |length, position| b.select(is(position), extents[position], length));
        let line = |array: &Array<'a>| {
            let (whole, others) = (array.clone(), others.to_vec());
            array.rearranged(vec![length], move |this, along| {
                let b = this.b;
                let index = |position: usize| {
                    let test = |test| b.compare(test, b.i64(position as i64), dim);
                    let [before, after] =
                        [position, position.wrapping_sub(1)].map(|it| *others.get(it).unwrap_or(&along[0]));
                    b.select(test(IntTest::Eq), along[0], b.select(test(IntTest::Lt), before, after))
                };
                whole.element(this, &(0..=others.len()).map(index).collect::<Vec<_>>())
            })
        };
        Selection { array: line(&self.array), mask: self.mask.as_ref().map(line) }
    }
}

/// What `findloc`, `maxloc` and `minloc` look for.
#[derive(Clone)]
struct Search {
    /// How an element compares with `value`, or with the best so far, if it is to be taken.
    test: Comparison,
    value: Option<Datum>,
    back: Value,
}

pub fn reduction<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let array = this.array(call.at(0))?;
    let mask = call.named("mask").filter(|_| call.intrinsic.position("mask") != Some(0));
    let whole = Selection { array, mask: mask.map(|mask| given_or(this, mask, true)).transpose()? };
    if let (Some(expr), Some(mask)) = (mask, &whole.mask) {
        check_shape(
            this,
            (expr, &mask.extents),
            &format!("`{}`", call.intrinsic.name()),
            &whole.array.extents,
        )?;
    }
    let search = search_of(this, call)?;
    let Some(dim) = call.named("dim") else {
        return match &search {
            Some(search) if call.rank > 0 => location_array(this, call.ty, &whole, search),
            _ => Ok(Array::of(call.ty, reduce(this, call, &whole, search.as_ref())?)),
        };
    };
    if call.rank == 0 {
        return Ok(Array::of(call.ty, reduce(this, call, &whole, search.as_ref())?));
    }
    let b = this.b;
    let dim = dimension(this, Some(dim), b.i64(whole.array.extents.len() as i64))?;
    let kept = |(position, pair): (i64, &[Value])| {
        b.select(b.compare(IntTest::Lt, b.i64(position), dim), pair[0], pair[1])
    };
    let (extents, lines) = ((0..).zip(whole.array.extents.windows(2)).map(kept).collect(), whole.clone());
    let result = Array::computed(call.ty, extents, move |this, at| {
        reduce(this, call, &lines.line(this.b, dim, at), search.as_ref())
    });
    Ok(whole.mask.iter().fold(result.drawing_on(&whole.array), Array::drawing_on))
}

/// A logical argument, which has the value `default` if it is absent.
fn given_or<'a>(this: &mut Lowering<'a>, argument: ExprId, default: bool) -> Lowered<Array<'a>> {
    if !may_be_left_out(this, argument) {
        return this.array(argument);
    }
    let place = place(this, argument)?;
    let mut array = Array::computed(place.ty, place.extents(), move |this, at| {
        let given = |this: &mut Lowering<'a>| Ok(place.element(this.b, at).load(this.b));
        this.value_if(this.b.is_not_zero(place.address), given, this.b.bool(default)).map(Datum::Value)
    });
    array.reads = every_read(this, argument);
    Ok(array)
}

fn search_of<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Option<Search>> {
    let strings = matches!(call.ty, Type::Character(..));
    let test = match call.intrinsic {
        Intrinsic::Findloc => Comparison::Eq,
        Intrinsic::Maxloc => Comparison::Gt,
        Intrinsic::Minloc => Comparison::Lt,
        Intrinsic::Maxval if strings => Comparison::Gt,
        Intrinsic::Minval if strings => Comparison::Lt,
        _ => return Ok(None),
    };
    let value = match call.named("value") {
        Some(value) if is_value_type(this.program[value].ty) => Some(Datum::Value(this.value(value)?)),
        Some(value) => {
            Some(Datum::Place(place(this, value).and_then(|place| copied(this, &Array::stored(place)))?))
        }
        None => None,
    };
    let back = call
        .named("back")
        .map_or(Ok(this.b.bool(false)), |back| given_or(this, back, false)?.value(this, &[]))?;
    Ok(Some(Search { test, value, back }))
}

fn reduce<'a>(
    this: &mut Lowering<'a>,
    call: Invocation<'a>,
    selection: &Selection<'a>,
    search: Option<&Search>,
) -> Lowered<Datum> {
    use Intrinsic::*;
    if let Some(search) = search {
        let (position, best) = locate_element(this, selection, search)?;
        let strings = matches!(call.ty, Type::Character(..));
        return Ok(if strings {
            Datum::Place(best)
        } else {
            Datum::Value(this.b.convert(position[0], stored_type(call.ty)))
        });
    }
    let operation = match call.intrinsic {
        All => ReduceOp::And,
        Any => ReduceOp::Or,
        Parity => ReduceOp::Neqv,
        Iall => ReduceOp::Iand,
        Iany => ReduceOp::Ior,
        Iparity => ReduceOp::Ieor,
        Product => ReduceOp::Multiply,
        Maxval => ReduceOp::Max,
        Minval => ReduceOp::Min,
        Norm2 => return norm(this, selection).map(Datum::Value),
        _ => ReduceOp::Add,
    };
    let result = accumulate(this, operation, call.ty, selection, &|this, element| {
        Ok(converted(this.b, element, call.ty))
    })?;
    if let (Maxval | Minval, Type::Real(kind)) = (call.intrinsic, call.ty) {
        return unless_degenerate(this, result, operation, kind, selection).map(Datum::Value);
    }
    Ok(Datum::Value(result))
}

/// Combines `term` of each element that counts.
fn accumulate<'a>(
    this: &mut Lowering<'a>,
    operation: ReduceOp,
    ty: Type,
    selection: &Selection<'a>,
    term: &dyn Fn(&mut Lowering<'a>, Value) -> Lowered<Value>,
) -> Lowered<Value> {
    let accumulator = Accumulator { operation, place: this.temporary(ty, &[])? };
    accumulator.place.store(this.b, identity(this, operation, ty));
    this.reducing_loops(&selection.array.extents, Some(&accumulator), &mut |this, at, so_far| {
        let so_far = so_far.unwrap_or(&accumulator.place);
        selection.visit(this, at, |this, element| {
            let term = term(this, this.value_of(&element))?;
            so_far.store(this.b, combine(this.site(), operation, ty, so_far.load(this.b), term));
            Ok(())
        })
    })?;
    Ok(accumulator.place.load(this.b))
}

/// A real maximum that is still minus infinity is `-huge` if no element counts, and NaN if all that do are NaN.
fn unless_degenerate<'a>(
    this: &mut Lowering<'a>,
    result: Value,
    operation: ReduceOp,
    kind: u8,
    selection: &Selection<'a>,
) -> Lowered<Value> {
    let (b, ty) = (this.b, result.ty());
    let huge = huge(this.site(), Type::Real(kind));
    let of_nothing = if operation == ReduceOp::Max { negate(this.b, huge) } else { huge };
    let untouched = b.compare_floats(FloatTest::Eq, result, identity(this, operation, Type::Real(kind)));
    let examine = |this: &mut Lowering<'a>| {
        let outcome = this.spill(of_nothing);
        this.ordered_loops(&selection.array.extents, &mut |this, at| {
            selection.visit(this, at, |this, element| {
                let (b, so_far) = (this.b, this.b.load(ty, outcome));
                b.store(
                    b.select(
                        b.compare_floats(FloatTest::Eq, so_far, result),
                        so_far,
                        this.value_of(&element),
                    ),
                    outcome,
                );
                Ok(())
            })
        })?;
        Ok(this.b.load(ty, outcome))
    };
    this.value_if(untouched, examine, result)
}

/// Scaled by the largest element, so that squares neither overflow nor vanish.
fn norm<'a>(this: &mut Lowering<'a>, selection: &Selection<'a>) -> Lowered<Value> {
    let ty = selection.array.ty;
    let largest =
        accumulate(this, ReduceOp::Max, ty, selection, &|this, x| Ok(this.b.apply("math.absf", &[x])))?;
    let b = this.b;
    let is = |test, number| b.compare_floats(test, largest, b.float(largest.ty(), number));
    let limit = if ty == Type::Real(4) { 1e12 } else { 1e100 };
    let extreme = b.or(is(FloatTest::Gt, limit), is(FloatTest::Lt, 1.0 / limit));
    let usable = b.and(is(FloatTest::Gt, 0.0), is(FloatTest::Lt, f64::INFINITY));
    let scale = b.select(b.and(extreme, usable), largest, b.float(largest.ty(), 1.0));
    let squares = accumulate(this, ReduceOp::Add, ty, selection, &|this, x| {
        let scaled = this.b.div(x, scale);
        Ok(this.b.mul(scaled, scaled))
    })?;
    Ok(this.b.mul(scale, this.b.apply("math.sqrt", &[squares])))
}

/// The subscripts, from 1, of the element that is sought, or zeros; and the largest or smallest value.
fn locate_element<'a>(
    this: &mut Lowering<'a>,
    selection: &Selection<'a>,
    search: &Search,
) -> Lowered<(Vec<Value>, Place)> {
    let (ty, extents) = (selection.array.ty, &selection.array.extents);
    let model = element_model(this, &selection.array)?;
    let best = this.temporary_like(&model, &[])?;
    this.b.fill_bytes(best.address, if search.test == Comparison::Lt { 0xff } else { 0 }, best.size);
    let position: Vec<_> = extents.iter().map(|_| this.spill(this.b.i64(0))).collect();
    this.ordered_loops(extents, &mut |this, at| {
        selection.visit(this, at, |this, element| {
            let first = this.b.is_zero(this.b.load(IrType::i64(), position[0]));
            let rival = search.value.clone().unwrap_or_else(|| Datum::Place(best.clone()));
            let (equal, b) = (this.compare(Comparison::Eq, ty, &element, &rival)?, this.b);
            let taken = if search.value.is_some() {
                b.and(equal, b.or(first, search.back))
            } else {
                // Any number is better than a NaN.
                let mends = b.and(
                    this.compare(Comparison::Ne, ty, &rival, &rival)?,
                    this.compare(Comparison::Eq, ty, &element, &element)?,
                );
                let better =
                    b.or(this.compare(search.test, ty, &element, &rival)?, b.and(equal, search.back));
                b.or(b.or(first, mends), better)
            };
            this.when(taken, |this| {
                this.put_bits(&best, &element);
                position
                    .iter()
                    .zip(at)
                    .for_each(|(&slot, &index)| this.b.store(this.b.plus(index, this.b.i64(1)), slot));
                Ok(())
            })
        })
    })?;
    Ok((position.iter().map(|&slot| this.b.load(IrType::i64(), slot)).collect(), best))
}

fn location_array<'a>(
    this: &mut Lowering<'a>,
    ty: Type,
    selection: &Selection<'a>,
    search: &Search,
) -> Lowered<Array<'a>> {
    let (position, _) = locate_element(this, selection, search)?;
    let (result, b) = (this.temporary(ty, &[this.b.i64(position.len() as i64)])?, this.b);
    for (index, subscript) in (0..).zip(position) {
        result.element(b, &[b.i64(index)]).store(b, b.convert(subscript, stored_type(ty)));
    }
    Ok(Array::stored(result))
}

/// The sum of `length` products; for logicals, whether any pair holds.
fn sum_of_products<'a>(
    this: &mut Lowering<'a>,
    ty: Type,
    length: Value,
    factors: impl Fn(&mut Lowering<'a>, Value) -> Lowered<(Value, Value)> + 'a,
) -> Lowered<Value> {
    let (sum, product) = product_operations(ty);
    let array = Array::computed(ty, vec![length], move |this, at| {
        factors(this, at[0]).map(|(left, right)| Datum::Value(combine(this.site(), product, ty, left, right)))
    });
    accumulate(this, sum, ty, &Selection { array, mask: None }, &|_, term| Ok(term))
}

pub fn dot_product<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    let (left, right) = (this.array(call.at(0))?, this.array(call.at(1))?);
    check_conformance(this, (call.at(0), &left.extents), (call.at(1), &right.extents))?;
    sum_of_products(this, call.ty, left.extents[0], move |this, index| {
        let mut factor = left.value(this, &[index])?;
        if let Type::Complex(_) = call.ty {
            factor = complex_function(this.site(), Intrinsic::Conjg, factor);
        }
        Ok((factor, right.value(this, &[index])?))
    })
}

const COLUMNS_AT_ONCE: i64 = 8;

pub fn matmul<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Array<'a>> {
    let mut operand = |position| -> Lowered<Array<'a>> {
        // Each element is used many times.
        let array = this.array(call.at(position))?;
        Ok(if array.stored.is_some() { array } else { Array::stored(copied(this, &array)?) })
    };
    let (left, right) = (operand(0)?, operand(1)?);
    let rows = left.extents.len() - 1;
    let (length, extents) = (right.extents[0], [&left.extents[..rows], &right.extents[1..]].concat());
    if this.options.checks.bounds || !this.frame.on_device {
        check_extents(this, (call.at(0), rows + 1, left.extents[rows]), (call.at(1), 1, length))?;
    }
    let (a, b) = (left.clone(), right.clone());
    let factors = move |this: &mut Lowering<'a>, at: &[Value], inner: Value| {
        Ok((
            a.value(this, &[&at[..rows], &[inner]].concat())?,
            b.value(this, &[&[inner], &at[rows..]].concat())?,
        ))
    };
    if this.frame.on_device {
        let product = Array::computed(call.ty, extents, move |this, at| {
            let (factors, at) = (factors.clone(), at.to_vec());
            sum_of_products(this, call.ty, length, move |this, inner| factors(this, &at, inner))
                .map(Datum::Value)
        });
        return Ok(product.drawing_on(&left).drawing_on(&right));
    }
    // Adding whole columns keeps the innermost loop consecutive, and adding several at once spares loads and stores.
    let ((sum, product), result) = (product_operations(call.ty), this.temporary(call.ty, &extents)?);
    fill(this, &result, &Array::of(call.ty, Datum::Value(identity(this, sum, call.ty))))?;
    let columns = if rows == 0 { extents[0] } else { length };
    let groups = this.b.div(columns, this.b.i64(COLUMNS_AT_ONCE));
    let rest = this.b.mul(groups, this.b.i64(COLUMNS_AT_ONCE));
    let add_terms = |this: &mut Lowering<'a>, at: &[Value], inners: &[Value]| {
        let element = result.element(this.b, at);
        let mut total = element.load(this.b);
        for &inner in inners {
            let (x, y) = factors(this, at, inner)?;
            total = combine(this.site(), sum, call.ty, total, combine(this.site(), product, call.ty, x, y));
        }
        element.store(this.b, total);
        Ok(())
    };
    for (start, count, width) in
        [(this.b.i64(0), groups, COLUMNS_AT_ONCE), (rest, this.b.sub(columns, rest), 1)]
    {
        if count.as_int() == Some(0) {
            continue;
        }
        let down_column = if rows == 0 { length } else { extents[0] };
        this.ordered_loops(&[&[down_column, count], &extents[1..]].concat(), &mut |this, indices| {
            let first = this.b.add(start, this.b.mul(indices[1], this.b.i64(width)));
            let group: Vec<Value> = (0..width).map(|column| this.b.add(first, this.b.i64(column))).collect();
            match rows {
                // A vector times each column is a sum of its own, and these do not wait for each other.
                0 => group.into_iter().try_for_each(|column| add_terms(this, &[column], &indices[..1])),
                _ => add_terms(this, &[&indices[..1], &indices[2..]].concat(), &group),
            }
        })?;
    }
    Ok(Array::stored(result))
}

fn product_operations(ty: Type) -> (ReduceOp, ReduceOp) {
    if matches!(ty, Type::Logical(_)) {
        (ReduceOp::Or, ReduceOp::And)
    } else {
        (ReduceOp::Add, ReduceOp::Multiply)
    }
}
