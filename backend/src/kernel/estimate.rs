//! What the host can tell, before a launch, about how much a region has to do.

use super::launch::{Hints, Launch};
use super::{Nest, product, routines};
use crate::names::marker;
use crate::rewrite::motion::Recomputer;
use crate::rewrite::symbols;
use accc_ir::{Builder, Dialect, Kind, Module, Op, Value};

pub(crate) fn estimate(module: &Module, launch: &mut Launch) {
    let (region, nests) = (launch.region, Nest::inside(launch.region));
    let mut estimator = Estimator { module, host: launch.host(), b: Builder::before(region) };
    let gang_iterations =
        estimator.most_iterations(nests.iter().copied().filter(|nest| nest.levels().gang == Some(1)));
    launch.hints = Hints {
        gang_iterations: gang_iterations.filter(|_| !routines::calls_gang_routine(module, region)),
        vector_iterations: estimator
            .most_iterations(nests.iter().copied().filter(|nest| nest.levels().vector)),
        work: estimator.work(region),
    };
}

struct Estimator<'a> {
    module: &'a Module,
    host: Recomputer,
    b: Builder,
}

/// The weight of a division, an atomic or a mathematical function, against 1 for a plain operation.
const SLOW: i64 = 20;

impl Estimator<'_> {
    fn iterations(&mut self, nest: Nest) -> Option<Value> {
        let counts: Vec<Value> =
            nest.counts().into_iter().map(|count| self.host.hint(count)).collect::<Option<_>>()?;
        Some(product(self.b, &counts))
    }

    /// The most iterations of any of `nests`; `None` if there are none, or one's count is unknown.
    fn most_iterations(&mut self, nests: impl Iterator<Item = Nest>) -> Option<Value> {
        let counts: Vec<Value> = nests.map(|nest| self.iterations(nest)).collect::<Option<_>>()?;
        counts.into_iter().reduce(|most, count| self.b.max(most, count))
    }

    /// The operations that the regions of `op` execute, counting both sides of each branch.
    fn work(&mut self, op: Op) -> Option<Value> {
        let b = self.b;
        if op.regions().into_iter().any(|region| region.blocks().len() > 1) {
            return None;
        }
        let (mut fixed, mut looped) = (0, b.i64(0));
        for inner in op.blocks().into_iter().flat_map(|block| block.ops()) {
            if inner.regions().is_empty() {
                fixed += self.weight(inner)?;
                continue;
            }
            let times = match inner.kind() {
                Kind::ACC_LOOP => self.iterations(Nest(inner))?,
                Kind::FOR => {
                    let [start, end] =
                        [0, 1].map(|bound| self.host.hint(inner.operand(bound)).map(|value| b.to_i64(value)));
                    b.max(b.sub(end?, start?), b.i64(0))
                }
                Kind::WHILE => return None,
                _ => b.i64(1),
            };
            looped = b.add(looped, b.mul(times, self.work(inner)?));
        }
        Some(b.add(looped, b.i64(fixed)))
    }

    fn weight(&self, op: Op) -> Option<i64> {
        match op.kind() {
            Kind::CALL if op.text("callee").is_some_and(marker::is_marker) => Some(0),
            Kind::CALL => {
                let callee = symbols::callee(self.module, op).filter(|&callee| callee.blocks().len() == 1)?;
                let ops = &callee.walk()[1..];
                let is_bounded =
                    ops.iter().all(|op| !op.is(Kind::CALL) && (op.regions().is_empty() || op.is(Kind::IF)));
                is_bounded.then(|| ops.iter().map(|&op| self.weight(op)).sum())?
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
