//! The nests over the elements of a tile. An array that one reads across its rows is first copied along them, into memory
//! of the gang's own.

use super::Hardware;
use crate::kernel::{Levels, Nest};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{is_load, is_store};
use crate::rewrite::motion::{Recomputer, remove_dead_code};
use crate::rewrite::polynomial::Expander;
use crate::rewrite::shape::{accessed_type, is_computed_from};
use accc_ir::{Builder, Error, IntTest, Kind, Module, Op, Value};

/// Of the copies of one tile, in bytes.
const BUDGET: i64 = 16 << 10;
/// In elements. A larger tile may well exceed its loops, and would then be mostly idle lanes.
const LARGEST: i64 = 4096;

pub(crate) fn stage(_: &Module, kernels: &[Op], hardware: Hardware) -> Result<(), Error> {
    for &kernel in kernels.iter().filter(|_| !hardware.is_plain) {
        for nest in Nest::inside(kernel).into_iter().filter(|&nest| sizes(nest).is_some()) {
            stage_loads(nest, hardware);
            fill_out(nest, hardware);
            remove_dead_code(kernel);
        }
    }
    Ok(())
}

fn cut_off(count: Value) -> Option<i64> {
    count.defined_by(Kind::MINSI)?.operands().into_iter().find_map(Value::as_int)
}

/// The most elements in a row, if `nest` has two dimensions and a warp holds a whole number of such rows.
pub(super) fn row_width(nest: Nest, warp_size: i64) -> Option<i64> {
    let [_, columns] = nest.counts()[..] else { return None };
    cut_off(columns).filter(|&width| width > 0 && warp_size % width == 0)
}

/// The most that each count can be, for a vector nest of several dimensions whose counts are cut off at constants.
fn sizes(nest: Nest) -> Option<Vec<i64>> {
    let counts = nest.counts();
    let sizes: Vec<i64> =
        counts.iter().map(|&count| cut_off(count).or(count.as_int())).collect::<Option<_>>()?;
    let elements =
        sizes.iter().try_fold(1i64, |total, &size| total.checked_mul(size).filter(|_| size > 0))?;
    let is_cut = counts.len() > 1 && counts.iter().any(|count| count.as_int().is_none());
    (nest.levels() == Levels::VECTOR && is_cut && elements <= LARGEST).then_some(sizes)
}

/// Makes every tile a whole one whose surplus elements are skipped, so that indices come from divisions by constants.
fn fill_out(nest: Nest, hardware: Hardware) {
    // Such a one needs no division at all.
    if row_width(nest, hardware.warp_size).is_some() {
        return;
    }
    let (b, sizes) = (Builder::before(nest.0), sizes(nest).expect("it is a tile"));
    let mut code = nest.0.body().ops();
    code.pop();
    code.retain(|&op| !marker::REDUCTION.is_called_by(op) && !marker::CLAUSE.is_called_by(op));
    let inside = nest.body();
    let pairs = nest.0.body().arguments().into_iter().zip(nest.counts());
    let is_real =
        pairs.map(|(index, count)| inside.compare(IntTest::Lt, index, count)).reduce(|x, y| inside.and(x, y));
    inside.when(is_real.expect("a nest has an index"), |b| code.into_iter().for_each(|op| _ = b.insert(op)));
    nest.set_counts(&sizes.into_iter().map(|size| b.i64(size)).collect::<Vec<_>>());
}

/// The dimension of the nest along which `access` goes through adjacent elements, if it also moves along another.
fn row_of(nest: Nest, access: Op) -> Option<usize> {
    let mut expander = Expander::default();
    let (_, offset) = expander.access(access)?;
    let slope = |index: Value| Some(offset.linear_in(expander.atom(index))?.0);
    let slopes: Vec<_> = nest.0.body().arguments().into_iter().map(slope).collect::<Option<_>>()?;
    let moving = slopes.iter().filter(|slope| slope.as_constant() != Some(0)).count();
    let bytes = accessed_type(access).size();
    slopes.iter().position(|slope| moving > 1 && slope.as_constant().map(i64::unsigned_abs) == Some(bytes))
}

fn stage_loads(nest: Nest, hardware: Hardware) {
    let ops = nest.0.walk();
    // A call may stop the program before a load that would go astray.
    let may_stop = |&op: &Op| op.is(Kind::CALL) && !op.text("callee").is_some_and(marker::is_marker);
    if ops.iter().any(may_stop) || Nest::around(nest.0).any(|outer| outer.levels().divides_gang()) {
        return;
    }
    let (indices, last) = (nest.0.body().arguments(), nest.counts().len() - 1);
    let can_stage = |load: &Op| {
        let is_known = |it: Value| is_computed_from(it, nest.0, &|other| indices.contains(&other));
        load.has(mark::UNCHANGED)
            && load.parent() == Some(nest.0)
            && load.operands().into_iter().all(is_known)
    };
    let (loads, fixed): (Vec<Op>, Vec<Op>) =
        ops.into_iter().filter(|&op| is_load(op) || is_store(op)).partition(can_stage);
    // What cannot be copied decides which way the lanes run.
    let rows: Vec<usize> = fixed.into_iter().filter_map(|op| row_of(nest, op)).collect();
    if let Some(&row) = rows.first().filter(|&&row| row != last && rows.iter().all(|&other| other == row)) {
        nest.swap(row, last);
    }
    let (sizes, mut room) = (sizes(nest).expect("it is a tile"), BUDGET);
    for load in loads {
        let Some(row) = row_of(nest, load).filter(|&row| row != last && sizes[row] > 1 && sizes[last] > 1)
        else {
            continue;
        };
        // With rows of odd length, the lanes that read across them meet different banks.
        let mut order: Vec<(usize, i64)> = sizes.iter().copied().enumerate().collect();
        order.swap(row, last);
        order[last].1 |= 1;
        let elements: i64 = order.iter().map(|&(_, size)| size).product();
        let bytes = elements * accessed_type(load).size() as i64;
        if bytes <= room {
            room -= bytes;
            fill_out(copy_first(nest, load, &order, elements), hardware);
        }
    }
}

/// `order` has the dimensions of the copy, slowest first, each with its length. Returns the nest that fills it.
fn copy_first(nest: Nest, load: Op, order: &[(usize, i64)], elements: i64) -> Nest {
    let (b, ty, counts) = (Builder::before(nest.0), accessed_type(load), nest.counts());
    let copy = b.alloca_many(ty, b.i64(elements), None);
    let place = |b: Builder, indices: Vec<Value>| {
        let steps = order.iter().zip(indices);
        b.element(
            ty,
            copy,
            steps.fold(b.i64(0), |at, (&(_, length), index)| b.add(b.mul(at, b.i64(length)), index)),
        )
    };
    let filling =
        Nest::build(b, &order.iter().map(|&(at, _)| counts[at]).collect::<Vec<_>>(), Levels::VECTOR);
    let old: Vec<Value> = order.iter().map(|&(at, _)| nest.0.body().argument(at)).collect();
    let (inside, new) = (filling.body(), filling.0.body().arguments());
    let mut copier = Recomputer::new(nest.0, inside);
    let mut own_index = |index: Value| Some(new[old.iter().position(|&it| it == index)?]);
    let operands =
        load.operands().into_iter().map(|it| copier.value_or(it, &mut own_index).expect("indices give it"));
    let operands: Vec<Value> = operands.collect();
    let early = inside.insert(load.duplicate());
    early.set_operands(&operands);
    inside.store(early.result(), place(inside, new));
    let b = Builder::before(load);
    load.replace_with(&[b.load(ty, place(b, old))]);
    filling
}
