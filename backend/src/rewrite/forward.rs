//! Replaces loads of stack scalars by the values stored in them. MLIR's `mem2reg` stops at structured control flow,
//! and bounds, sizes and indices must be values before the host can compute them or lanes can share them.

use super::effects::{accesses, is_load, is_store};
use super::notes;
use accc_ir::{Block, Kind, Module, Op, Value};
use std::cmp::Ordering;
use std::collections::HashMap;

/// For the `llvm.alloca`s inside `scope`. Those that nobody reads afterwards are removed.
pub(crate) fn forward_stores(module: &Module, scope: Op) {
    for alloca in scope.find_all(Kind::ALLOCA) {
        let slot = alloca.result();
        let Some(found) = accesses(module, slot) else { continue };
        let loads = found.readers.iter().filter(|&&op| is_load(op) && op.operand(0) == slot);
        let events: Vec<Event> = loads
            .map(|&op| Event::Load(op))
            .chain(found.writers.iter().map(|&op| Event::Write(op)))
            .collect();
        if let Some(parent) = alloca.parent() {
            descend(slot, parent, events, None);
        }
        let users = notes::real_uses(slot);
        if users.iter().all(|&(user, position)| is_store(user) && position == 1) {
            let is_shown = users.len() < slot.uses().len();
            users.iter().filter(|_| is_shown).for_each(|&(store, _)| notes::keep_showing(store));
            users.into_iter().for_each(|(store, _)| store.erase());
            if !is_shown {
                alloca.erase();
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Event {
    Load(Op),
    Write(Op),
}

impl Event {
    fn op(self) -> Op {
        let (Event::Load(op) | Event::Write(op)) = self;
        op
    }
}

/// Handles the events inside `parent`, on entry to which the slot holds `known`, and says what it holds afterwards.
fn descend(slot: Value, parent: Op, events: Vec<Event>, known: Option<Value>) -> Option<Value> {
    let writes = events.iter().any(|event| matches!(event, Event::Write(_)));
    let on_entry = known.filter(|_| !writes || parent.is(Kind::IF));
    let mut by_block: HashMap<Block, HashMap<Op, Vec<Event>>> = HashMap::new();
    for event in events {
        let outermost =
            std::iter::once(event.op()).chain(event.op().ancestors()).find(|op| op.parent() == Some(parent));
        if let Some((op, block)) = outermost.zip(outermost.and_then(Op::block)) {
            by_block.entry(block).or_default().entry(op).or_default().push(event);
        }
    }
    for groups in by_block.into_values() {
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|a, b| match () {
            () if a.0 == b.0 => Ordering::Equal,
            () if a.0.is_before(b.0) => Ordering::Less,
            () => Ordering::Greater,
        });
        groups.into_iter().fold(on_entry, |known, (op, events)| step(slot, op, events, known));
    }
    known.filter(|_| !writes)
}

fn step(slot: Value, op: Op, events: Vec<Event>, known: Option<Value>) -> Option<Value> {
    match events[0] {
        Event::Load(load) if load == op => {
            if let Some(value) = known.filter(|value| value.ty() == load.result().ty()) {
                load.replace_with(&[value]);
            }
            known
        }
        Event::Write(write) if write == op => (is_store(op) && op.operand(1) == slot).then(|| op.operand(0)),
        _ => descend(slot, op, events, known),
    }
}
