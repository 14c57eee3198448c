//! Where the body of a loop is cut into *runs*, each of which becomes a loop over a strip of its iterations.

use super::unroll;
use crate::rewrite::effects::{is_pure, is_terminator};
use crate::rewrite::shape::is_computed_from;
use accc_ir::{Block, Kind, Op, Value};

/// The inner loops that every iteration of a loop runs alike.
pub(super) struct Shared {
    outer: Op,
    pub(super) loops: Vec<Op>,
}

impl Shared {
    pub(super) fn of(outer: Op) -> Shared {
        let mut shared = Shared { outer, loops: Vec::new() };
        shared.find_loops(outer.body());
        shared
    }

    fn find_loops(&mut self, block: Block) {
        for inner in block.ops().into_iter().filter(|op| op.is(Kind::FOR) && op.results().is_empty()) {
            if inner.operands().into_iter().all(|bound| self.has(bound)) {
                self.loops.push(inner);
                self.find_loops(inner.body());
            }
        }
    }

    pub(super) fn has(&self, value: Value) -> bool {
        is_computed_from(value, self.outer, &|other| {
            self.loops.iter().any(|inner| inner.body().argument(0) == other)
        })
    }

    pub(super) fn runs(&self) -> Vec<Vec<Op>> {
        let mut runs = Vec::new();
        self.cut(self.outer.body(), &mut runs);
        runs
    }

    /// They stay within their runs.
    pub(super) fn unroll_short_loops(&self) {
        self.loops.iter().copied().filter(|&op| unroll::is_short(op)).for_each(unroll::ask_for);
    }

    fn cut(&self, block: Block, runs: &mut Vec<Vec<Op>>) {
        let mut run = Vec::new();
        for op in block.ops() {
            let stays_outside = self.loops.contains(&op) && !unroll::is_short(op);
            if !stays_outside && !is_terminator(op) {
                run.push(op);
                continue;
            }
            let run = std::mem::take(&mut run);
            if !run.iter().all(|&op| is_pure(op)) {
                runs.push(run);
            }
            if stays_outside {
                self.cut(op.body(), runs);
            }
        }
    }
}
