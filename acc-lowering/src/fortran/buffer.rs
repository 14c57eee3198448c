//! Memory that grows, for what cannot be counted beforehand.

use super::*;

/// The addresses of three variables.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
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

impl Lowering<'_> {
    /// The caller frees its start once it is full.
    pub(super) fn new_buffer(&mut self) -> Lowered<Buffer> {
        const FIRST_CAPACITY: i64 = 256;
        let capacity = self.b.i64(FIRST_CAPACITY);
        let start = self.heap(capacity)?;
        Ok(Buffer {
            start: self.spill(start),
            used: self.spill(self.b.i64(0)),
            capacity: self.spill(capacity),
        })
    }

    /// The address of that many more bytes, good until the next call.
    pub(super) fn extend(&mut self, buffer: Buffer, bytes: Value) -> Lowered<Value> {
        let b = self.b;
        let used = buffer.used(b);
        let needed = b.plus(used, bytes);
        self.when(b.compare(IntTest::Gt, needed, b.load(IrType::i64(), buffer.capacity)), |this| {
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
}
