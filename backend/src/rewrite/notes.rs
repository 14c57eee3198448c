//! The debugger's notes, which only unoptimised code has. One says where a variable is; another stands for a store that
//! nothing but the debugger reads. To the passes both are pure casts, whose results nobody uses.

use accc_ir::debug::{Id, VARIABLE};
use accc_ir::{Builder, Kind, Op, Type, Value};

use crate::names::mark;

pub(crate) fn is_note(op: Op) -> bool {
    op.is(Kind::UNREALIZED_CAST) && (op.has(VARIABLE) || op.has(mark::SHOWN_STORE))
}

/// `None` for a note that stands for a store.
pub(crate) fn variable(note: Op) -> Option<Id> {
    Id::read(note.attribute(VARIABLE)?)
}

/// The uses by the program itself.
pub(crate) fn real_uses(value: Value) -> Vec<(Op, usize)> {
    value.uses().into_iter().filter(|&(user, _)| !is_note(user)).collect()
}

/// Leaves a note for a store that is about to be erased.
pub(crate) fn keep_showing(store: Op) {
    let note = Builder::before(store).op(Kind::UNREALIZED_CAST).operands(&store.operands());
    note.flag(mark::SHOWN_STORE, true).value(Type::parse("none"));
}

pub(crate) fn remove_all(scope: Op) {
    scope.walk().into_iter().filter(|&op| is_note(op)).for_each(Op::erase);
}

/// For memory that no longer holds what the program has put there.
pub(crate) fn withdraw(memory: Value) {
    for user in memory.users() {
        match user.kind() {
            Kind::GEP => withdraw(user.result()),
            _ if is_note(user) => user.erase(),
            _ => {}
        }
    }
}

/// The notes of variables in `scope` that have run whenever `op` does, in their order.
pub(crate) fn before(op: Op, scope: Op) -> Vec<Op> {
    let mut found = Vec::new();
    for inner in std::iter::once(op).chain(op.ancestors()).take_while(|&it| it != scope) {
        let Some(block) = inner.block() else { continue };
        let entry = block.region().and_then(|it| it.entry()).filter(|&it| it != block);
        let earlier = entry.into_iter().chain([block]).flat_map(|it| it.ops()).take_while(|&it| it != inner);
        found.push(earlier.filter(|&it| is_note(it) && variable(it).is_some()).collect::<Vec<_>>());
    }
    found.into_iter().rev().flatten().collect()
}
