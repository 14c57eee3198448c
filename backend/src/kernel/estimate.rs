//! What the host can tell, before a launch, about how much a region has to do.

use super::{Nest, product};
use crate::rewrite::motion::Recomputer;
use crate::rewrite::symbols;
use accc_ir::{Builder, Module, Op, Value};

pub(super) struct Estimator<'a> {
    pub(super) module: &'a Module,
    pub(super) host: &'a mut Recomputer,
    pub(super) b: Builder,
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
    pub(super) fn most_iterations(&mut self, nests: impl Iterator<Item = Nest>) -> Option<Value> {
        let counts: Vec<Value> = nests.map(|nest| self.iterations(nest)).collect::<Option<_>>()?;
        counts.into_iter().reduce(|most, count| self.b.max(most, count))
    }

    /// The operations that the regions of `op` execute, counting both sides of each branch.
    pub(super) fn work(&mut self, op: Op) -> Option<Value> {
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
            let times = match inner.name() {
                "acc.loop" => self.iterations(Nest(inner))?,
                "scf.for" => {
                    let [start, end] =
                        [0, 1].map(|bound| self.host.hint(inner.operand(bound)).map(|value| b.to_i64(value)));
                    b.max(b.sub(end?, start?), b.i64(0))
                }
                "scf.while" => return None,
                _ => b.i64(1),
            };
            looped = b.add(looped, b.mul(times, self.work(inner)?));
        }
        Some(b.add(looped, b.i64(fixed)))
    }

    fn weight(&self, op: Op) -> Option<i64> {
        match op.name() {
            "llvm.call" if op.text("callee").is_some_and(|name| name.starts_with("accc.")) => Some(0),
            "llvm.call" => {
                let callee = symbols::callee(self.module, op).filter(|&callee| callee.blocks().len() == 1)?;
                let ops = &callee.walk()[1..];
                let is_bounded =
                    ops.iter().all(|op| !op.is("llvm.call") && (op.regions().is_empty() || op.is("scf.if")));
                is_bounded.then(|| ops.iter().map(|&op| self.weight(op)).sum())?
            }
            "llvm.intr.memcpy" | "llvm.intr.memmove" | "llvm.intr.memset" => {
                Some(op.operand(2).as_int()? / 8)
            }
            "math.absf" | "math.copysign" => Some(1),
            "arith.divf" | "arith.divsi" | "arith.remsi" | "llvm.atomicrmw" => Some(SLOW),
            name if name.starts_with("math.") => Some(2 * SLOW),
            // Constants and the arithmetic of addresses all but vanish in optimised loops.
            "arith.constant" | "arith.extsi" | "arith.trunci" | "arith.index_cast" | "arith.subi"
            | "llvm.alloca" => Some(0),
            _ => Some(1),
        }
    }
}
