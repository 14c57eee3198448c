//! The call before each load and store.

use crate::kernel::atomics::{self, Native};
use crate::names::{Callee, mark};
use crate::rewrite::effects::{is_load, is_store, root};
use crate::rewrite::motion::function_start;
use crate::rewrite::motion::idle_code;
use crate::rewrite::notes::real_uses;
use crate::rewrite::records::site;
use crate::rewrite::symbols;
use accc_abi::entry::{self, Function};
use accc_abi::sanitizer::Memo;
use accc_abi::sanitizer::access::{ATOMIC, BULK, COPY, COPY_BACK, FOLD, WRITE};
use accc_ir::{Builder, Kind, Linkage, Location, Module, Op, Type, Value};
use std::collections::HashMap;

const MEMOS: &str = "sanitizer.memos";

/// For the code that folds the private copies of reductions into their variables.
pub(super) fn mark_as_fold(scope: Op) {
    for op in scope.walk().into_iter().filter(|&op| is_load(op) || is_store(op)) {
        op.mark(mark::FOLDS);
    }
}

/// What a write stores.
#[derive(Clone, Copy)]
enum New {
    Unknown,
    Value(Value),
    BytesAt(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    op: Op,
    /// The operand that is its pointer or view. A view's indices follow it.
    position: usize,
    flags: i64,
    /// The type that it moves, unless operand 2 is its bytes.
    ty: Option<Type>,
    new: New,
}

/// Whether all that happens to a value is that it is stored, perhaps by way of local scalars.
fn is_only_copied(value: Value, scalars: usize) -> bool {
    const MOST_SCALARS: usize = 3;
    let hands_on = |slot: Value| {
        real_uses(slot).into_iter().all(|(user, position)| match user.kind() {
            Kind::LOAD => is_only_copied(user.result(), scalars + 1),
            kind => kind == Kind::STORE && position == 1,
        })
    };
    let is_copy = |(user, position): (Op, usize)| {
        let is_stored = is_store(user) && position == 0 && !atomics::is_ordered(user);
        is_stored
            && match user.operand(1) {
                slot if slot.defined_by(Kind::ALLOCA).is_some() => scalars < MOST_SCALARS && hands_on(slot),
                _ => true,
            }
    };
    let uses = real_uses(value);
    !uses.is_empty() && !value.ty().is_ptr() && uses.into_iter().all(is_copy)
}

/// The accesses of `function`, in order.
pub(super) fn all_in(function: Op) -> Vec<Access> {
    let mut found = Vec::new();
    // Without `-g` a load that only a debugger needs would be gone.
    let idle = idle_code(function);
    for op in function
        .walk()
        .into_iter()
        .filter(|op| !idle.contains(op) || op.results().into_iter().all(Value::is_unused))
    {
        let is_locked = || op.ancestors().any(|it| it.has(mark::LOCK_LOOP));
        let mut add = |position, flags, value: Option<Value>, new| {
            let is_atomic = atomics::is_ordered(op) || is_locked();
            let is_argument_copy = op.ancestors().any(|it| it.has(mark::ARGUMENT_COPY));
            let facts = [(ATOMIC, is_atomic), (COPY_BACK, is_argument_copy), (FOLD, op.has(mark::FOLDS))];
            let flags = facts.iter().filter(|(_, holds)| *holds).fold(flags, |all, (flag, _)| all | flag);
            // The callee may only write such an argument, so copying it in is no read.
            if !is_argument_copy || flags & WRITE != 0 {
                found.push(Access { op, position, flags, ty: value.map(Value::ty), new });
            }
        };
        match op.kind() {
            Kind::LOAD | Kind::MEMREF_LOAD => {
                add(0, if is_only_copied(op.result(), 0) { COPY } else { 0 }, Some(op.result()), New::Unknown)
            }
            Kind::STORE | Kind::MEMREF_STORE => add(1, WRITE, Some(op.operand(0)), New::Value(op.operand(0))),
            // This is the lock itself.
            Kind::ATOMICRMW if is_locked() => {}
            Kind::ATOMICRMW | Kind::CMPXCHG => {
                // An exchange whose result is unused is an atomic write.
                let only_writes = Native::of(op) == Some(Native::Exchange);
                if !only_writes || !real_uses(op.result()).is_empty() {
                    add(0, 0, Some(op.operand(1)), New::Unknown);
                }
                add(0, WRITE, Some(op.operand(1)), New::Unknown);
            }
            Kind::MEMSET => add(0, WRITE, None, New::Unknown),
            Kind::MEMCPY | Kind::MEMMOVE => {
                add(1, BULK | COPY, None, New::Unknown);
                add(0, WRITE | COPY, None, New::BytesAt(op.operand(1)));
            }
            _ => {}
        }
    }
    found
}

impl Access {
    pub(super) fn op(self) -> Op {
        self.op
    }

    /// Whether it writes what another access has only copied.
    pub(super) fn ends_a_copy(self) -> bool {
        match self.new {
            New::Value(value) => value.definition().is_some_and(is_load) && is_only_copied(value, 0),
            New::BytesAt(_) => true,
            New::Unknown => false,
        }
    }

    pub(super) fn root(self) -> Value {
        root(self.op.operand(self.position))
    }

    pub(super) fn is_of_a_constant(self, module: &Module) -> bool {
        let global =
            self.root().definition().and_then(symbols::reference).and_then(|(_, it)| module.symbol(it));
        global.is_some_and(|global| global.has("constant"))
    }
}

/// Emits the calls of one module.
pub(super) struct Announcer<'a> {
    module: &'a Module,
    memos: u64,
    /// Where the present function puts a value that it is about to store, by size.
    slots: HashMap<u64, Value>,
    /// For each loaded value that is only copied, what the runtime says of it.
    unset: HashMap<Value, Value>,
}

impl<'a> Announcer<'a> {
    pub(super) fn new(module: &'a Module) -> Self {
        Announcer { module, memos: 0, slots: HashMap::new(), unset: HashMap::new() }
    }

    pub(super) fn begin_function(&mut self) {
        self.slots.clear();
        self.unset.clear();
    }

    /// Calls `entry_point` with what the host's and the device's have in common, and then `more`.
    pub(super) fn call(
        &mut self,
        b: Builder,
        entry_point: Function,
        range: [Value; 2],
        flags: i64,
        new: Value,
        more: &[Value],
    ) {
        let memo = b.offset_by(b.address_of(MEMOS), (self.memos * size_of::<Memo>() as u64) as i64);
        self.memos += 1;
        let arguments = [site(self.module, b), memo, range[0], b.to_i64(range[1]), b.i64(flags), new];
        entry_point.call(self.module, b, &[&arguments, more].concat());
    }

    pub(super) fn announce(&mut self, access: Access, entry_point: Function, more: &[Value]) {
        let (b, operands) = (Builder::before(access.op), access.op.operands());
        let pointer = operands[access.position];
        let address = b.element_address(pointer, &operands[access.position + 1..]).unwrap_or(pointer);
        let bytes = access.ty.map_or_else(|| operands[2], |ty| b.i64(ty.size() as i64));
        let new = match access.new {
            New::Unknown => b.null(),
            New::BytesAt(source) => source,
            New::Value(value) => {
                let size = value.ty().size();
                let slot = *self.slots.entry(size).or_insert_with(|| {
                    let start = function_start(b);
                    start.alloca_many(Type::i8(), start.i64(size as i64), Some(16))
                });
                b.store(value, slot);
                slot
            }
        };
        self.call(b, entry_point, [address, bytes], access.flags, new, more);
        match access.new {
            New::Unknown if access.flags & (COPY | BULK) == COPY => {
                let unset =
                    entry::SANITIZE_UNSET.call(self.module, b, &[site(self.module, b), address, bytes]);
                self.unset.insert(access.op.result(), unset.result());
            }
            New::Value(value) if let Some(&unset) = self.unset.get(&value) => {
                entry::SANITIZE_PASS_ON.call(self.module, b, &[address, bytes, new, unset]);
            }
            _ => {}
        }
    }

    pub(super) fn finish(self) {
        let ty = Type::array(Type::i8(), self.memos * size_of::<Memo>() as u64);
        let memos = self.module.global(Location::unknown(), MEMOS, ty, Linkage::Internal, 8);
        let b = memos.region(0).add_block(&[]).builder(Location::unknown());
        b.ret(Some(b.zero(ty)));
    }
}
