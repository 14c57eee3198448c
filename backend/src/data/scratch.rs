//! Device memory for a construct's own use, and the host's reads of device memory.

use super::Placement;
use super::clauses::{Clause, DEVICE_WORD, submit};
use crate::names::{Callee, mark};
use crate::rewrite::motion::function_start;
use crate::rewrite::records::{site, word_address};
use accc_abi::entry;
use accc_ir::{Builder, IntTest, Module, Op, Type, Value};

pub(crate) struct Scratch<'a> {
    module: &'a Module,
    /// An `i1`.
    offload: Value,
    queue: Value,
    /// What exists only when the construct is offloaded, and is given back at its end.
    lasting: Vec<Value>,
}

impl<'a> Scratch<'a> {
    pub(crate) fn new(module: &'a Module, placement: Placement) -> Scratch<'a> {
        Scratch { module, offload: placement.offload, queue: placement.queue, lasting: Vec::new() }
    }

    fn request(&self, b: Builder, initial: Value, bytes: Value) -> Value {
        let arguments = [site(self.module, b), b.to_i64(self.offload), initial, bytes, self.queue];
        entry::SCRATCH.call(self.module, b, &arguments).result()
    }

    pub(crate) fn allocate(&self, b: Builder, bytes: Value) -> Value {
        self.request(b, b.null(), bytes)
    }

    pub(crate) fn free(&self, b: Builder, memory: Value) {
        entry::SCRATCH_FREE.call(self.module, b, &[b.to_i64(self.offload), memory, self.queue]);
    }

    fn unless_shared(&mut self, b: Builder, on_host: Value, initial: Value, bytes: Value) -> Value {
        let memory = b.choose(self.offload, |b| vec![self.request(b, initial, bytes)], |_| vec![on_host])[0];
        self.lasting.push(memory);
        memory
    }

    /// Memory that lasts to the end of the construct.
    pub(crate) fn lasting(&mut self, b: Builder, bytes: i64) -> Value {
        let start = function_start(b);
        let on_host = start.alloca_many(Type::i8(), start.i64(bytes), Some(16));
        let memory = self.unless_shared(b, on_host, b.null(), b.i64(bytes));
        memory.definition().inspect(|op| op.mark(mark::DISTINCT));
        memory
    }

    /// The host's bytes as they are now, where the construct's kernels can read them.
    pub(crate) fn snapshot(&mut self, b: Builder, from: Value, bytes: Value) -> Value {
        self.unless_shared(b, from, from, bytes)
    }

    pub(crate) fn release(self, b: Builder) {
        if !self.lasting.is_empty() {
            b.when(self.offload, |b| self.lasting.iter().for_each(|&memory| self.free(b, memory)));
        }
    }

    fn read_device(&self, b: Builder, frame: Builder, ty: Type, address: Value) -> Value {
        let slot = function_start(frame).alloca(ty);
        let arguments = [site(self.module, b), b.i64(1), slot, address, b.i64(ty.size() as i64), self.queue];
        entry::FETCH.call(self.module, b, &arguments);
        b.load(ty, slot)
    }

    /// The value at an address of the construct's kernels, once those so far have run.
    pub(crate) fn fetch(&self, frame: Builder, ty: Type, address: Value) -> Value {
        frame.choose(
            self.offload,
            |b| vec![self.read_device(b, frame, ty, address)],
            |b| vec![b.load(ty, address)],
        )[0]
    }

    /// The value of the scalar that `entry` names; zero if it is an absent optional.
    pub(super) fn current_value(&self, frame: Builder, entry: Op, ty: Type) -> Value {
        let host = entry.operand(0);
        let on_host =
            |b: Builder| b.choose(b.is_zero(host), |b| vec![b.zero(ty)], |b| vec![b.load(ty, host)]);
        if self.offload.as_int() == Some(0) {
            return on_host(frame)[0];
        }
        let look_up = |b: Builder| {
            let record =
                submit(self.module, b, frame, entry::DATA_ENTER, &[Clause::look_up(entry, ty)], self.queue);
            let device = b.load(Type::ptr(), word_address(b, record, DEVICE_WORD));
            vec![b.select(b.compare(IntTest::Eq, device, host), b.null(), device)]
        };
        let device = frame.choose(self.offload, look_up, |b| vec![b.null()])[0];
        let value = frame.choose(
            frame.is_not_zero(device),
            |b| vec![self.read_device(b, frame, ty, device)],
            on_host,
        )[0];
        value.definition().inspect(|op| op.mark(mark::PRESENT_SCALAR));
        value
    }
}
