//! Reductions across gangs in one launch: each gang counts itself off when its partial results are stored, and the one
//! that comes last folds them all. Which gang that is varies, but not the order in which it folds.

use super::Hardware;
use crate::kernel::atomics::{self, Native, Ordering};
use crate::kernel::{Kernel, Levels, Nest};
use crate::names::{Callee, mark, marker};
use crate::rewrite::motion::splice;
use accc_ir::{Builder, Error, IntTest, Kind, Module, Op, Type};

pub(crate) fn take_in_finishes(module: &Module, _: &[Op], _: Hardware) -> Result<(), Error> {
    for kernel in Kernel::all(module) {
        // A gang of one thread would take longer over all the partial results than a second launch does.
        let Some((finish, levels)) = kernel.finish(module).zip(within_a_gang(kernel)) else { continue };
        for elementwise in kernel.0.find_all(Kind::FOR).into_iter().filter(|op| op.has(mark::ELEMENTWISE)) {
            let nest = Nest::build(Builder::before(elementwise), &[elementwise.operand(1)], levels);
            splice(elementwise.body(), &nest.0.body().arguments(), nest.body());
            elementwise.erase();
        }
        Nest::inside(finish).into_iter().for_each(|nest| nest.set_levels(levels));
        let b = Builder::before(kernel.0.body().terminator().expect("a kernel returns"));
        let counter = marker::COUNTER.call(module, b, &[]).result();
        let last = b.convert(b.sub(marker::GANGS.call(module, b, &[]).result(), b.i64(1)), Type::i32());
        atomics::fence(b, Ordering::Release);
        let ahead = atomics::native(b, Native::Add, counter, b.i32(1));
        ahead.definition().inspect(|op| op.mark(mark::COUNTS_GANGS));
        let is_last = b.compare(IntTest::Eq, ahead, last);
        b.when(is_last, |b| {
            atomics::fence(b, Ordering::Acquire);
            atomics::native(b, Native::Exchange, counter, b.i32(0));
        });
        b.when(is_last, |b| splice(finish.body(), &kernel.0.body().arguments(), b));
        finish.erase();
    }
    Ok(())
}

/// The level that takes all the threads of the kernel's blocks, and leaves their shape as it is.
fn within_a_gang(kernel: Kernel) -> Option<Levels> {
    let levels: Vec<Levels> = Nest::inside(kernel.0).into_iter().map(Nest::levels).collect();
    let (worker, vector) = (levels.iter().any(|it| it.worker), levels.iter().any(|it| it.vector));
    (worker || vector).then_some(Levels { gang: None, worker, vector })
}
