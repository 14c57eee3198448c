//! Reductions across gangs: each gang leaves a partial result, and a finish folds them in a fixed order.

use super::launch::{Launch, Partials};
use super::{Levels, Nest, Reduction, copy_address};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::root;
use crate::rewrite::motion::prologue;
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Builder, Error, Kind, Module, Op, Value};

/// Partial results up to this many bytes are gathered on a gang's stack, or in its shared memory.
const LARGEST_NEARBY: i64 = 4096;

/// Gives each gang loop's reduction on shared data a reduction on the region to add into.
pub(crate) fn lift_from_loops(module: &Module, launch: &Launch) -> Result<(), Error> {
    let (region, mut host) = (launch.region, launch.host());
    let start = prologue(region);
    let gang_loops = Nest::inside(region).into_iter().filter(|nest| nest.levels().gang.is_some());
    for reduction in gang_loops.flat_map(Nest::reductions) {
        let is_private = |op: Op| region.contains(op) && (op.is(Kind::ALLOCA) || Reduction::of(op).is_some());
        if root(reduction.target()).definition().is_some_and(is_private) {
            continue;
        }
        let (target, count) = host.value(reduction.target()).zip(host.value(reduction.count())).ok_or_else(|| {
            Error::at(reduction.call.location(), "a reduction across gangs is not supported for data whose place is known only inside the region")
        })?;
        let lifted = Reduction::build(module, start, reduction.operator, reduction.element, target, count);
        reduction.call.set_operand(0, lifted.private());
    }
    Ok(())
}

/// Replaces the region's own reductions, whose operands the host knows.
pub(crate) fn expand(module: &Module, launch: &mut Launch) {
    let region = launch.region;
    let reductions: Vec<Reduction> = region.body().ops().into_iter().filter_map(Reduction::of).collect();
    if reductions.is_empty() {
        return;
    }
    let host = Builder::before(region);
    let (finish, finish_body) = Builder::after(region).located(region.location()).open_region(&[]);
    let end = Builder::before(region.body().terminator().expect("a region ends")).located(region.location());
    let mut sizes = Vec::new();
    for (index, reduction) in (0..).zip(reductions) {
        let bytes = host.mul(reduction.count(), host.i64(reduction.element.size() as i64));
        let partial_of = |b: Builder, gang: Value| {
            copy_address(b, marker::PARTIALS.call(module, b, &[b.i64(index)]).result(), bytes, gang)
        };
        fold(module, host.within(finish_body), reduction, &partial_of);

        let b = Builder::before(reduction.call);
        let own = partial_of(b, marker::GANG.call(module, b, &[]).result());
        let Reduction { element, .. } = reduction;
        let is_small = bytes.as_int().is_some_and(|bytes| bytes <= LARGEST_NEARBY);
        let private = if is_small { b.alloca_many(element, reduction.count(), None) } else { own };
        let each_element = |b: Builder, body: &dyn Fn(Builder, Value)| match reduction.is_scalar() {
            true => body(b, b.i64(0)),
            false => b.repeat(reduction.count(), body).mark(mark::ELEMENTWISE),
        };
        each_element(b, &|b, index| b.store(reduction.identity(b), b.element(element, private, index)));
        if is_small {
            each_element(end, &|b, index| {
                b.store(b.load(element, b.element(element, private, index)), b.element(element, own, index))
            });
        }
        reduction.call.replace_with(&[private]);
        sizes.push(bytes);
    }
    host.within(finish_body).scf_yield(&[]);
    finish.mark(mark::LAUNCH);
    launch.partials = Partials { sizes, finish: Some(finish) };
}

fn fold(module: &Module, b: Builder, reduction: Reduction, partial_of: &dyn Fn(Builder, Value) -> Value) {
    let Reduction { operator, element, .. } = reduction;
    let gangs = marker::GANGS.call(module, b, &[]).result();
    if reduction.is_scalar() {
        let nest = Nest::build(b, &[gangs], Levels::VECTOR);
        let (b, gang) = (nest.body(), nest.0.body().argument(0));
        let total =
            Reduction::build(module, b, operator, element, reduction.target(), reduction.count()).private();
        operator.accumulate(b, total, b.load(element, partial_of(b, gang)));
    } else {
        let cell = |b: Builder, gang: Value, index: Value| b.element(element, partial_of(b, gang), index);
        let fold = |b: Builder, gangs: [Value; 3], index: Value| {
            b.fold(gangs, reduction.identity(b), |b, gang, total| {
                operator.combine(b, total, b.load(element, cell(b, gang, index)))
            })
        };
        // A short array would leave most threads idle, so first each folds one element of every so many gangs.
        let slices = b.div(b.i64(MAX_BLOCK_THREADS), b.max(reduction.count(), b.i64(1)));
        let slices = b.max(b.min(slices, gangs), b.i64(1));
        let nest = Nest::build(b, &[slices, reduction.count()], Levels::VECTOR);
        let (inside, [slice, index]) = (nest.body(), [0, 1].map(|at| nest.0.body().argument(at)));
        inside.store(fold(inside, [slice, gangs, slices], index), cell(inside, slice, index));

        let nest = Nest::build(b, &[reduction.count()], Levels::VECTOR);
        let (b, index) = (nest.body(), nest.0.body().argument(0));
        reduction.fold_element(b, index, fold(b, [b.i64(0), slices, b.i64(1)], index));
    }
}
