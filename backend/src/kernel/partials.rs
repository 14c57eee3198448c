//! Reductions across gangs: each gang leaves a partial result, and a finishing kernel folds them in a fixed order.

use super::{Levels, Nest, Reduction, call_marker, copy_address, marker};
use crate::rewrite::effects::root;
use crate::rewrite::motion::{Recomputer, prologue};
use accc_ir::{Builder, Error, Module, Op, Type, Value};

/// Partial results up to this many bytes are gathered on a gang's stack, or in its shared memory.
const LARGEST_NEARBY: i64 = 4096;

/// Gives each gang loop's reduction on shared data a reduction on the region to add into.
pub(super) fn lift_from_loops(module: &Module, region: Op, host: &mut Recomputer) -> Result<(), Error> {
    let start = prologue(region);
    let gang_loops = Nest::inside(region).into_iter().filter(|nest| nest.levels().gang.is_some());
    for reduction in gang_loops.flat_map(Nest::reductions) {
        let is_private =
            |op: Op| region.contains(op) && (op.is("llvm.alloca") || Reduction::of(op).is_some());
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

/// The sizes in bytes of the partial results, and the region that folds them, if there are any.
pub(super) struct Partials {
    pub(super) sizes: Vec<Value>,
    pub(super) finish: Option<Op>,
}

/// Replaces the region's own reductions, whose operands the host knows.
pub(super) fn expand(module: &Module, region: Op) -> Partials {
    let reductions: Vec<Reduction> = region.body().ops().into_iter().filter_map(Reduction::of).collect();
    if reductions.is_empty() {
        return Partials { sizes: Vec::new(), finish: None };
    }
    let host = Builder::before(region);
    let (finish, finish_body) = Builder::after(region).located(region.location()).open_region(&[]);
    let end = Builder::before(region.body().terminator().expect("a region ends")).located(region.location());
    let mut sizes = Vec::new();
    for (index, reduction) in (0..).zip(reductions) {
        let bytes = host.mul(reduction.count(), host.i64(reduction.element.size() as i64));
        let partial_of = |b: Builder, gang: Value| {
            copy_address(
                b,
                module.call(b, marker::PARTIALS, &[b.i64(index)], Some(Type::ptr())).result(),
                bytes,
                gang,
            )
        };
        fold(module, host.within(finish_body), reduction, &partial_of);

        let b = Builder::before(reduction.call);
        let own = partial_of(b, call_marker(module, b, marker::GANG));
        let Reduction { element, .. } = reduction;
        let is_small = bytes.as_int().is_some_and(|bytes| bytes <= LARGEST_NEARBY);
        let private = if is_small { b.alloca_many(element, reduction.count(), None) } else { own };
        reduction.initialise(b, private, reduction.count());
        if reduction.is_scalar() {
            end.store(end.load(element, private), own);
        } else if is_small {
            end.repeat(reduction.count(), |b, index| {
                b.store(b.load(element, b.element(element, private, index)), b.element(element, own, index))
            });
        }
        reduction.call.replace_with(&[private]);
        sizes.push(bytes);
    }
    host.within(finish_body).scf_yield(&[]);
    Partials { sizes, finish: Some(finish) }
}

fn fold(module: &Module, b: Builder, reduction: Reduction, partial_of: &dyn Fn(Builder, Value) -> Value) {
    let Reduction { operator, element, .. } = reduction;
    let gangs = call_marker(module, b, marker::GANGS);
    if reduction.is_scalar() {
        let nest = Nest::build(b, &[gangs], Levels::VECTOR);
        let (b, gang) = (nest.body(), nest.0.body().argument(0));
        let total =
            Reduction::build(module, b, operator, element, reduction.target(), reduction.count()).private();
        operator.accumulate(b, total, b.load(element, partial_of(b, gang)));
    } else {
        let nest = Nest::build(b, &[reduction.count()], Levels::VECTOR);
        let (b, index) = (nest.body(), nest.0.body().argument(0));
        let total = b.fold([b.i64(0), gangs, b.i64(1)], reduction.identity(b), |b, gang, total| {
            operator.combine(b, total, b.load(element, b.element(element, partial_of(b, gang), index)))
        });
        reduction.fold_element(b, index, total);
    }
}
