//! What the host can tell, before a launch, about how much a region has to do.

use super::launch::{Hints, Launch};
use super::{Nest, product, routines};
use crate::data::Mapped;
use crate::names::marker;
use crate::rewrite::effects::is_load;
use crate::rewrite::motion::{Recomputer, idle_code};
use crate::rewrite::polynomial::Expander;
use crate::rewrite::shape::{are_equal, is_invariant};
use crate::rewrite::symbols;
use accc_ir::{Builder, Dialect, Kind, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// However stale a guess is, a launch gets this many gangs, or lanes where its gang loop has them too.
const LEAST_GANGS: i64 = 128;
const LEAST_LANES: i64 = 128 * LEAST_GANGS;

/// With `may_guess`, the host's copy of a scalar stands in for the one that the region reads.
pub(crate) fn estimate(module: &Module, launch: &mut Launch, may_guess: bool) {
    let (region, nests, b) = (launch.region, Nest::inside(launch.region), Builder::before(launch.region));
    let data = if may_guess { &launch.request.distinct[..] } else { &[] };
    let mut estimator = Estimator { module, host: launch.host(), b, data, guesses: HashMap::new() };
    let is_guessed = |&count: &Value| !is_invariant(count, region);
    let gang_loops = || nests.iter().copied().filter(|nest| nest.levels().gang == Some(1));
    let mut gang_iterations = estimator.most_iterations(gang_loops());
    if gang_loops().any(|nest| nest.counts().iter().any(is_guessed)) {
        let least = b.i64(if gang_loops().all(|nest| nest.levels().divides_gang()) {
            LEAST_LANES
        } else {
            LEAST_GANGS
        });
        gang_iterations =
            gang_iterations.map(|it| b.select(launch.request.placement.offload, b.max(it, least), it));
    }
    let hints = Hints {
        gang_iterations: gang_iterations.filter(|_| !routines::calls_gang_routine(module, region)),
        vector_iterations: estimator
            .most_iterations(nests.iter().copied().filter(|nest| nest.levels().vector)),
        work: estimator.work(region, &idle_code(region)),
    };
    for nest in nests.iter().filter(|nest| nest.counts()[1..].iter().any(is_guessed)) {
        let guesses: Option<Vec<Value>> =
            nest.counts()[1..].iter().map(|&count| estimator.hint(count)).collect();
        let guesses = guesses.unwrap_or_default();
        for &guess in &guesses {
            // Equal sides take one argument, and so one test.
            let first = guesses.iter().copied().find(|&other| are_equal(other, guess)).unwrap_or(guess);
            nest.add_clause(module, Nest::LIKELY_COUNT, first);
        }
    }
    launch.hints = hints;
}

struct Estimator<'a> {
    module: &'a Module,
    host: Recomputer,
    b: Builder,
    data: &'a [Mapped],
    guesses: HashMap<(Value, i64, Type), Option<Value>>,
}

/// The weight of a division, an atomic or a mathematical function, against 1 for a plain operation.
const SLOW: i64 = 20;

impl Estimator<'_> {
    fn hint(&mut self, value: Value) -> Option<Value> {
        self.host.hint(value, &mut |loaded| {
            let load = loaded.defined_by(Kind::LOAD).filter(|&load| is_load(load) && loaded.ty().is_int())?;
            let (base, offset) = Expander::default().address(load.operand(0));
            let mapped = self.data.iter().find(|mapped| mapped.address == base)?;
            let (offset, ty) = (offset.as_constant()?, loaded.ty());
            *self.guesses.entry((base, offset, ty)).or_insert_with(|| mapped.host_value(self.b, offset, ty))
        })
    }

    fn iterations(&mut self, nest: Nest) -> Option<Value> {
        let counts: Vec<Value> =
            nest.counts().into_iter().map(|count| self.hint(count)).collect::<Option<_>>()?;
        Some(product(self.b, &counts))
    }

    /// The most iterations of any of `nests`; `None` if there are none, or one's count is unknown.
    fn most_iterations(&mut self, nests: impl Iterator<Item = Nest>) -> Option<Value> {
        let counts: Vec<Value> = nests.map(|nest| self.iterations(nest)).collect::<Option<_>>()?;
        counts.into_iter().reduce(|most, count| self.b.max(most, count))
    }

    /// The operations that the regions of `op` execute, counting both sides of each branch.
    fn work(&mut self, op: Op, idle: &HashSet<Op>) -> Option<Value> {
        let b = self.b;
        if op.regions().into_iter().any(|region| region.blocks().len() > 1) {
            return None;
        }
        let (mut fixed, mut looped) = (0, b.i64(0));
        for inner in op.blocks().into_iter().flat_map(|block| block.ops()).filter(|it| !idle.contains(it)) {
            if inner.regions().is_empty() {
                fixed += self.weight(inner)?;
                continue;
            }
            let times = match inner.kind() {
                Kind::ACC_LOOP => self.iterations(Nest(inner))?,
                Kind::FOR => {
                    let [start, end] =
                        [0, 1].map(|bound| self.hint(inner.operand(bound)).map(|value| b.to_i64(value)));
                    b.max(b.sub(end?, start?), b.i64(0))
                }
                Kind::WHILE => return None,
                _ => b.i64(1),
            };
            looped = b.add(looped, b.mul(times, self.work(inner, idle)?));
        }
        Some(b.add(looped, b.i64(fixed)))
    }

    fn weight(&self, op: Op) -> Option<i64> {
        match op.kind() {
            Kind::CALL if op.text("callee").is_some_and(marker::is_marker) => Some(0),
            Kind::CALL => {
                let callee = symbols::callee(self.module, op).filter(|&callee| callee.blocks().len() == 1)?;
                let (ops, idle) = (&callee.walk()[1..], idle_code(callee));
                let is_bounded =
                    ops.iter().all(|op| !op.is(Kind::CALL) && (op.regions().is_empty() || op.is(Kind::IF)));
                is_bounded
                    .then(|| ops.iter().filter(|op| !idle.contains(op)).map(|&op| self.weight(op)).sum())?
            }
            Kind::MEMCPY | Kind::MEMMOVE | Kind::MEMSET => Some(op.operand(2).as_int()? / 8),
            Kind::MATH_ABSF | Kind::MATH_COPYSIGN => Some(1),
            Kind::DIVF | Kind::DIVSI | Kind::REMSI | Kind::ATOMICRMW => Some(SLOW),
            kind if kind.dialect() == Dialect::Math => Some(2 * SLOW),
            // Constants and the arithmetic of addresses all but vanish in optimised loops.
            Kind::CONSTANT | Kind::EXTSI | Kind::TRUNCI | Kind::INDEX_CAST | Kind::SUBI | Kind::ALLOCA => {
                Some(0)
            }
            _ => Some(1),
        }
    }
}
