//! Memory that grows, for what cannot be counted beforehand.

use crate::fortran::*;

/// The addresses of three variables.
#[derive(Clone, Copy)]
pub struct Buffer {
    start: Value,
    used: Value,
    capacity: Value,
}

impl Buffer {
    pub fn start(self, b: Builder) -> Value {
        b.load(IrType::ptr(), self.start)
    }

    pub fn used(self, b: Builder) -> Value {
        b.load(IrType::i64(), self.used)
    }
}

/// The caller frees its start once it is full.
pub fn new_buffer(this: &mut Lowering) -> Lowered<Buffer> {
    const FIRST_CAPACITY: i64 = 256;
    let capacity = this.b.i64(FIRST_CAPACITY);
    let start = this.heap(capacity)?;
    Ok(Buffer { start: this.spill(start), used: this.spill(this.b.i64(0)), capacity: this.spill(capacity) })
}

/// The address of that many more bytes, good until the next call.
pub fn extend(this: &mut Lowering, buffer: Buffer, bytes: Value) -> Lowered<Value> {
    let b = this.b;
    let used = buffer.used(b);
    let needed = b.plus(used, bytes);
    this.when(b.compare(IntTest::Gt, needed, b.load(IrType::i64(), buffer.capacity)), |this| {
        let capacity = this.b.plus(needed, needed);
        let (larger, b) = (this.heap(capacity)?, this.b);
        b.copy_bytes(larger, buffer.start(b), used);
        this.free(buffer.start(b));
        b.store(larger, buffer.start);
        b.store(capacity, buffer.capacity);
        Ok(())
    })?;
    b.store(needed, buffer.used);
    Ok(b.offset(buffer.start(b), used))
}
