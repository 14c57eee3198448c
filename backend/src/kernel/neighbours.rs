//! Takes the statements around a reduction in `kernels` into the code that folds its partial results, which one gang
//! runs after all others. `s = sum(a)/n` is then one launch and not three.

use super::launch::Launch;
use crate::names::mark;
use crate::rewrite::effects::{Accesses, Effect, accesses_by, effect, is_pure, root};
use crate::rewrite::motion::splice;
use accc_ir::{Builder, Dialect, Kind, Module, Op, Value};
use std::collections::HashSet;

pub(crate) fn join_finishes(module: &Module, launches: &mut Vec<Launch>) {
    let mut joined = HashSet::new();
    for (position, launch) in launches.iter().enumerate() {
        let Some(finish) = launch.partials.finish else { continue };
        let can_join = |other: &&Launch, first: Op, second: Op| {
            let is_of_one_construct = other.request.placement.offload == launch.request.placement.offload;
            is_of_one_construct && between(first, second).is_some() && commutes(module, other.region, launch)
        };
        let earlier = launches[..position].last().filter(|it| !joined.contains(&it.region));
        if let Some(earlier) = earlier.filter(|it| can_join(it, it.region, launch.region)) {
            splice(earlier.region.body(), &[], Builder::at_start(finish.body(), finish.location()));
            joined.insert(earlier.region);
        }
        if let Some(later) = launches.get(position + 1).filter(|it| can_join(it, finish, it.region)) {
            let host = Builder::before(launch.region);
            between(finish, later.region).into_iter().flatten().for_each(|op| _ = host.insert(op));
            splice(
                later.region.body(),
                &[],
                Builder::before(finish.body().terminator().expect("a region ends")),
            );
            joined.insert(later.region);
        }
    }
    launches.retain(|launch| !joined.contains(&launch.region));
    joined.into_iter().for_each(Op::erase);
}

/// What the host does between the two, if that is only to compute.
pub(super) fn between(first: Op, second: Op) -> Option<Vec<Op>> {
    let ops: Vec<Op> =
        std::iter::successors(first.next(), |op| op.next()).take_while(|&op| is_pure(op)).collect();
    (ops.last().unwrap_or(&first).next() == Some(second)).then_some(ops)
}

/// Whether `statements` has no loop or call, and gives the same result before and after the gangs of `launch`.
fn commutes(module: &Module, statements: Op, launch: &Launch) -> bool {
    let by_gangs = |address: Value| {
        let memory = root(address);
        let is_unaliased = launch.request.distinct.iter().any(|mapped| mapped.address == memory)
            || memory.definition().is_some_and(|op| op.has(mark::DISTINCT));
        let found = accesses_by_kernels(module, memory).filter(|_| is_unaliased)?;
        Some([found.readers, found.writers].map(|ops| ops.into_iter().any(|op| launch.region.contains(op))))
    };
    let is_own =
        |address: Value| root(address).defined_by(Kind::ALLOCA).is_some_and(|op| statements.contains(op));
    statements.walk().into_iter().skip(1).all(|op| match effect(op) {
        Effect::None if op.is(Kind::ALLOCA) => op.operand(0).as_int() == Some(1),
        Effect::None => op.regions().is_empty() || op.is(Kind::IF),
        Effect::Reads(address) => is_own(address) || by_gangs(address).is_some_and(|[_, writes]| !writes),
        Effect::Writes(address) => is_own(address) || by_gangs(address) == Some([false; 2]),
        Effect::Any => false,
    })
}

/// The host's calls only fetch or free the memory, and keep no pointer.
fn accesses_by_kernels(module: &Module, memory: Value) -> Option<Accesses> {
    let is_hosts = |user: Op| {
        describes_clause(user)
            || user.is(Kind::CALL) && !user.ancestors().any(|outer| outer.has(mark::LAUNCH))
    };
    accesses_by(module, memory.uses().into_iter().filter(|&(user, _)| !is_hosts(user)).collect())
}

fn describes_clause(op: Op) -> bool {
    op.kind().dialect() == Dialect::Acc
}

/// A variable that only the fold touches need not be copied to the device and back.
pub(crate) fn find_seldom_touched(module: &Module, launches: &[Launch]) {
    let finishes: HashSet<Op> = launches.iter().filter_map(|launch| launch.partials.finish).collect();
    let mut seen = HashSet::new();
    for launch in launches.iter().filter(|launch| launch.partials.finish.is_some()) {
        for mapped in launch.request.distinct.iter().filter(|mapped| seen.insert(mapped.address)) {
            let uses = mapped.address.uses().into_iter().filter(|&(user, _)| !describes_clause(user));
            let is_in_a_finish = |op: &Op| op.ancestors().any(|outer| finishes.contains(&outer));
            if accesses_by(module, uses.collect()).is_some_and(|found| {
                !found.writers.is_empty() && found.readers.iter().chain(&found.writers).all(is_in_a_finish)
            }) {
                mapped.promise_seldom_touched();
            }
        }
    }
}
