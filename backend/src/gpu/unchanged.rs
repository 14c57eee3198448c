//! Finds the loads of memory that nothing writes during a launch. They need no barrier, and may move.

use super::Hardware;
use crate::names::mark;
use crate::rewrite::effects::{accesses, is_distinct, is_load, root};
use accc_ir::{Error, Module, Op};

pub(crate) fn mark_loads(module: &Module, kernels: &[Op], _: Hardware) -> Result<(), Error> {
    for &kernel in kernels {
        for distinct in
            kernel.body().arguments().into_iter().filter(|&it| it.ty().is_ptr() && is_distinct(it))
        {
            let Some(found) = accesses(module, distinct).filter(|found| found.writers.is_empty()) else {
                continue;
            };
            let loads =
                found.readers.into_iter().filter(|&op| is_load(op) && root(op.operand(0)) == distinct);
            loads.for_each(|load| load.mark(mark::UNCHANGED));
        }
    }
    Ok(())
}
