//! Finds the arrays that a region only adds to, atomically, and whether a copy for each thread would pay.

use super::atomics::Native;
use super::{Launch, Tally};
use crate::data::Mapped;
use crate::rewrite::effects::accesses_by;
use accc_ir::{Builder, IntTest, Kind, Module, Op};

/// Beyond this a copy for each thread no longer fits that thread's cache.
const LARGEST: i64 = 8 << 20;
/// Each byte of a copy is cleared and added up; the region must have this much more to do.
const WORK_FOR_EACH_BYTE: i64 = 16;

pub(crate) fn find(module: &Module, launch: &mut Launch) {
    let (region, b) = (launch.region, Builder::before(launch.region));
    // Each gang clears and adds up a copy.
    let for_each_gang =
        |work| launch.request.gangs.iter().fold(work, |work, &gangs| b.div(work, b.max(gangs, b.i64(1))));
    let work = launch.hints.work.map(for_each_gang);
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
        let [offset, bytes] = [offset, bytes].map(|value| b.apply(Kind::FREEZE, &[value]));
        Tally { array: mapped.address, offset, bytes }
    };
    launch.tallies = launch.request.distinct.iter().filter(is_tally).map(describe).collect();
}
