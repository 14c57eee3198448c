//! A card's `free` would corrupt its heap if it were given the copy of a host's array. So each block carries a seal.
//!
//! The runtime's blocks start at multiples of `RUNTIME_ALIGNMENT`, or lie within one that does. Sealed blocks never
//! start there, so looking for a seal reads nothing outside device memory.

use accc_ir::{Builder, IntTest, Type, Value};

const RUNTIME_ALIGNMENT: i64 = 256;
/// The seal, then how far before the data the allocation starts.
const HEADER: i64 = 16;
/// What an allocation needs beyond its data.
pub(super) const ROOM: i64 = 2 * HEADER;

fn is_aligned(b: Builder, address: Value) -> Value {
    b.is_zero(b.and(b.address_to_int(address), b.i64(RUNTIME_ALIGNMENT - 1)))
}

fn seal_of(b: Builder, data: Value) -> Value {
    b.not(b.address_to_int(data))
}

/// The data of a new allocation.
pub(super) fn seal(b: Builder, allocation: Value) -> Value {
    let lead = b.select(is_aligned(b, b.offset_by(allocation, HEADER)), b.i64(ROOM), b.i64(HEADER));
    let data = b.offset(allocation, lead);
    b.store(seal_of(b, data), b.offset_by(data, -HEADER));
    b.store(lead, b.offset_by(data, -HEADER / 2));
    data
}

/// The allocation that holds `data`. `refuse` ends the thread.
pub(super) fn unseal(b: Builder, data: Value, refuse: impl Fn(Builder)) -> Value {
    b.when(is_aligned(b, data), &refuse);
    let seal = b.offset_by(data, -HEADER);
    b.when(b.compare(IntTest::Ne, b.load(Type::i64(), seal), seal_of(b, data)), &refuse);
    b.store(b.i64(0), seal);
    b.offset(data, b.sub(b.i64(0), b.load(Type::i64(), b.offset_by(data, -HEADER / 2))))
}
