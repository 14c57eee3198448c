//! An array that a kernel touches only by atomic sums, whose results nobody reads, is summed in a copy for each gang
//! and added up at the end. Threads then share no cache lines, and need no locked instructions.

use crate::kernel::atomics::{self, Native};
use crate::kernel::{Operator, Tally};
use crate::rewrite::effects::accesses;
use accc_ir::{Builder, IntTest, Kind, Module, Op, Value};

/// `copy` has room for `tally.bytes`, which is 0 where the host found that the copies would not pay.
pub(super) fn privatise(module: &Module, function: Op, start: Builder, tally: Tally<Value>, copy: Value) {
    let updates = accesses(module, tally.array).unwrap_or_default().writers;
    let ty = updates[0].result().ty();
    let (first, count) =
        (start.offset(tally.array, tally.offset), start.div(tally.bytes, start.i64(ty.size() as i64)));
    start.fill_bytes(copy, 0, tally.bytes);
    for update in updates {
        let b = Builder::before(update);
        let subtracts = Native::of(update) == Some(Native::Subtract);
        let amount = if subtracts { b.sub(b.zero(ty), update.operand(1)) } else { update.operand(1) };
        let offset = b.sub(b.address_to_int(update.operand(0)), b.address_to_int(first));
        // On shared memory a program may go past the part that its data clause names.
        let in_copy = |b: Builder| {
            Operator::Add.accumulate(b, b.offset(copy, offset), amount);
            Vec::new()
        };
        b.choose(b.compare(IntTest::UnsignedLt, offset, tally.bytes), in_copy, |b| {
            b.insert(update.duplicate());
            Vec::new()
        });
        update.erase();
    }
    let end = Builder::before(function.body().terminator().expect("a kernel returns"));
    end.when(end.is_not_zero(count), |b| {
        atomics::under_lock(module, b, |b| {
            b.repeat(count, |b, index| {
                let sum = b.load(ty, b.element(ty, copy, index));
                let bits = b.cast(Kind::BITCAST, sum, accc_ir::Type::int(8 * ty.size() as u32));
                b.when(b.is_not_zero(bits), |b| {
                    Operator::Add.accumulate(b, b.element(ty, first, index), sum)
                });
            });
        });
    });
}
