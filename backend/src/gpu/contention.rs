//! Atomic updates that all iterations of a nest make to one place. Each thread gathers its own, the team combines
//! those, and one atomic carries the result.
//!
//! That only delays updates and regroups them, which nothing can tell if the kernel never reads the place, changes it
//! by one commutative operation alone, and waits for no other thread.

use super::memory::Memory;
use super::reductions::Accumulator;
use super::teams::{Block, Team};
use crate::kernel::atomics::{self, Native};
use crate::kernel::{Nest, Operator};
use crate::names::mark;
use crate::rewrite::effects::{accesses, root};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Value};
use std::ops::Range;

/// Returns whether each gang now ends with an atomic of its own.
pub(super) fn combine(module: &Module, block: &Block, memory: &mut Memory) -> bool {
    let is_in_lanes = |&atomic: &Op| {
        block.team_of(atomic) == Team::Lane && Nest::around(atomic).any(|nest| nest.levels().divides_gang())
    };
    let mut candidates = block.function.find_all(Kind::ATOMICRMW);
    candidates.retain(|atomic| is_in_lanes(atomic) && is_unobserved(module, block.function, *atomic));
    if candidates.is_empty() || may_wait(module, block.function) {
        return false;
    }
    let mut spans_gangs = false;
    for atomic in candidates {
        let hoisted = |nest: Nest| {
            Some((nest, Recomputer::new(nest.0, Builder::before(nest.0)).value(atomic.operand(0))?))
        };
        let Some((nest, address)) = Nest::around(atomic).map_while(hoisted).last() else { continue };
        let Some((native, operator)) = Native::of(atomic).and_then(|it| Some((it, it.operator()?))) else {
            continue;
        };
        let (b, term) = (Builder::before(atomic), atomic.operand(1));
        let accumulator = Accumulator::new(block, nest, Team::Lane, operator, term.ty());
        let own = b.load(term.ty(), accumulator.private);
        b.store(native.apply(b, own, term), accumulator.private);
        let after = Builder::after(nest.0);
        let total = accumulator.total(after, memory);
        // Where no iteration made an update, the address may be none.
        after.when(operator.differs_from_identity(after, total), |b| {
            let native = if native == Native::Subtract { Native::Add } else { native };
            let combined = atomics::native(b, native, address, total).definition();
            combined.filter(|_| atomic.has(mark::MAY_FLUSH)).inspect(|op| op.mark(mark::MAY_FLUSH));
        });
        atomic.erase();
        if nest.levels().gang.is_some() {
            nest.0.mark(mark::MANY_TURNS);
            spans_gangs = true;
        }
    }
    spans_gangs
}

/// The count of finished gangs is no such access: it comes after every update.
fn may_wait(module: &Module, kernel: Op) -> bool {
    let ops = symbols::reachable(module, &[kernel]).into_iter().flat_map(Op::walk);
    ops.filter(|&op| atomics::is_ordered(op) && !op.has(mark::COUNTS_GANGS))
        .any(|op| op.results().iter().any(|result| !result.is_unused()))
}

fn is_unobserved(module: &Module, kernel: Op, atomic: Op) -> bool {
    let base = root(atomic.operand(0));
    let promises = kernel.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    let is_unaliased = |(argument, promise): (Value, Attribute)| {
        argument == base && promise.to_string().contains("llvm.noalias")
    };
    let action = |op: Op| -> Option<(Operator, _)> { Some((Native::of(op)?.operator()?, op.result().ty())) };
    let commutes = |other: Op| {
        let are_apart =
            |(one, other): (Range<i64>, Range<i64>)| one.end <= other.start || other.end <= one.start;
        action(other).is_some_and(|it| Some(it) == action(atomic))
            || fixed_bytes(atomic).zip(fixed_bytes(other)).is_some_and(are_apart)
    };
    kernel.body().arguments().into_iter().zip(promises).any(is_unaliased)
        && accesses(module, base)
            .is_some_and(|found| found.readers.into_iter().chain(found.writers).all(commutes))
}

/// The bytes past its root that an access touches, if they are constant.
fn fixed_bytes(access: Op) -> Option<Range<i64>> {
    let (mut address, value) = match access.kind() {
        Kind::ATOMICRMW | Kind::LOAD => (access.operand(0), access.result()),
        Kind::STORE => (access.operand(1), access.operand(0)),
        _ => return None,
    };
    let mut start = 0;
    while let Some(step) = address.defined_by(Kind::GEP) {
        let [base, index] = step.operands()[..] else { return None };
        if step.attribute("rawConstantIndices")?.numbers().len() != 1 {
            return None;
        }
        start += index.as_int()? * step.attribute("elem_type")?.as_type()?.size() as i64;
        address = base;
    }
    (address == root(address)).then(|| start..start + value.ty().size() as i64)
}
