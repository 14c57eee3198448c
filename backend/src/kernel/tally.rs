//! Finds the arrays that a region only adds to, atomically, and whether a copy for each thread would pay.

use super::atomics::Native;
use crate::data::Mapped;
use crate::rewrite::effects::accesses_by;
use accc_ir::{Builder, IntTest, Module, Op, Value};

/// The part of `array` that starts `offset` bytes in and has `bytes`: as values, or as a kernel's arguments.
#[derive(Clone, Copy)]
pub(crate) struct Tally<T> {
    pub(crate) array: T,
    pub(crate) offset: T,
    pub(crate) bytes: T,
}

/// Beyond this a copy for each thread no longer fits that thread's cache.
const LARGEST: i64 = 8 << 20;
/// Each byte of a copy is cleared and added up; the region must have this much more to do.
const WORK_FOR_EACH_BYTE: i64 = 16;

pub(super) fn find(
    module: &Module,
    region: Op,
    b: Builder,
    data: &[Mapped],
    work: Option<Value>,
) -> Vec<Tally<Value>> {
    // The other pieces of a `kernels` region use the same addresses, so their lists of uses may be far longer.
    let operands_of =
        |op: Op| op.operands().into_iter().enumerate().map(move |(at, value)| ((op, at), value));
    let operands: Vec<_> = region.walk().into_iter().flat_map(operands_of).collect();
    let is_tally = |mapped: &&Mapped| {
        let uses = operands.iter().filter(|(_, value)| *value == mapped.address).map(|&(operand, _)| operand);
        let Some(found) = accesses_by(module, uses.collect()) else { return false };
        let inside = [found.readers, found.writers].concat();
        let is_sum = |op: &Op| {
            matches!(Native::of(*op), Some(Native::Add | Native::Subtract | Native::FloatAdd))
                && op.result().is_unused()
                && op.result().ty() == mapped.element
        };
        !inside.is_empty() && inside.iter().all(is_sum)
    };
    let describe = |mapped: &Mapped| {
        let (offset, bytes) = mapped.contiguous_part(b);
        let limit = work.map_or_else(
            || b.i64(LARGEST / 64),
            |work| b.min(b.div(work, b.i64(WORK_FOR_EACH_BYTE)), b.i64(LARGEST)),
        );
        let bytes = b.select(b.compare(IntTest::Le, bytes, limit), bytes, b.i64(0));
        // Constants would not become arguments.
        let [offset, bytes] = [offset, bytes].map(|value| b.apply("llvm.freeze", &[value]));
        Tally { array: mapped.address, offset, bytes }
    };
    data.iter().filter(is_tally).map(describe).collect()
}
