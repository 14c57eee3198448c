//! Gives each piece of a `kernels` region the debugger's notes that hold there.

use crate::rewrite::motion::{Recomputer, splice};
use crate::rewrite::notes;
use accc_ir::{Builder, Kind, Op, Value};
use std::collections::HashSet;

/// Takes out the notes that every piece is to repeat: those whose operands the host knows before the region.
pub(super) fn set_aside(region: Op) -> Op {
    let (aside, block) = Builder::before(region).open_region(&[]);
    let at = block.builder(region.location());
    let mut outside = Recomputer::new(region, at);
    for note in region.body().ops().into_iter().filter(|&op| notes::variable(op).is_some()) {
        let operands: Option<Vec<_>> = note.operands().into_iter().map(|it| outside.value(it)).collect();
        operands.inspect(|operands| at.insert(note).set_operands(operands));
    }
    at.scf_yield(&[]);
    aside
}

/// Afterwards only the pieces have notes, and none has a say in where stack memory goes.
pub(super) fn share(region: Op, pieces: &[Op], common: Op) {
    let known: HashSet<Op> = pieces.iter().copied().collect();
    let piece_of = |op: Op| op.ancestors().find(|ancestor| known.contains(ancestor));
    let on_host: Vec<Op> = region.walk().into_iter().filter(|&op| piece_of(op).is_none()).collect();
    for memory in on_host.iter().filter(|op| op.is(Kind::ALLOCA)).map(|op| op.result()) {
        let users = memory.users();
        let places: Vec<_> =
            users.iter().copied().map(piece_of).collect::<HashSet<_>>().into_iter().collect();
        if !matches!(places[..], [Some(_)]) {
            if users.iter().copied().all(notes::is_note) {
                pieces.iter().for_each(|&piece| _ = show_scalar(region, piece, memory));
            }
            notes::withdraw(memory);
        }
    }
    let has_notes = on_host.iter().copied().any(notes::is_note);
    for &piece in pieces.iter().filter(|_| has_notes) {
        let b = Builder::at_start(piece.body(), piece.location());
        for note in notes::before(piece, region) {
            known_to_host(region, piece, b, &note.operands())
                .inspect(|it| b.insert(note.duplicate()).set_operands(it));
        }
    }
    on_host.into_iter().filter(|&op| notes::is_note(op)).for_each(Op::erase);
    for piece in pieces {
        let copy = common.duplicate();
        splice(copy.body(), &[], Builder::at_start(piece.body(), piece.location()));
        copy.erase();
    }
    common.erase();
}

/// Computes the values again at `b`, if they follow from those outside the region and the indices of the host's loops.
fn known_to_host(region: Op, piece: Op, b: Builder, values: &[Value]) -> Option<Vec<Value>> {
    let mut index = |value: Value| {
        let owner = value.block().filter(|_| value.definition().is_none())?.parent()?;
        (owner.is(Kind::FOR) && owner.contains(piece)).then_some(value)
    };
    let mut copies = Recomputer::new(region, b);
    values.iter().map(|&it| copies.value_or(it, &mut index)).collect()
}

/// The loads of `memory` have become values. The piece gets a copy, if the host knows what it holds at the piece's start.
fn show_scalar(region: Op, piece: Op, memory: Value) -> Option<()> {
    let (names, stores): (Vec<Op>, Vec<Op>) =
        memory.users().into_iter().partition(|&it| notes::variable(it).is_some());
    let store = last_before(piece, &stores).filter(|store| store.operand(1) == memory)?;
    let b = Builder::at_start(piece.body(), piece.location());
    let value = known_to_host(region, piece, b, &[store.operand(0)])?[0];
    let own = b.alloca(value.ty());
    let first = b.insert(store.duplicate());
    first.set_operands(&[value, own]);
    first.set_location(piece.location());
    for name in names.into_iter().filter(|it| it.operands() == [memory]) {
        b.insert(name.duplicate()).set_operand(0, own);
    }
    memory.replace_uses_if(own, |user| piece.contains(user));
    Some(())
}

/// The one of `stores` that is sure to have run last whenever `op` starts.
fn last_before(op: Op, stores: &[Op]) -> Option<Op> {
    let (block, parent) = (op.block()?, op.parent()?);
    let earlier = block.ops().into_iter().take_while(|&it| it != op);
    match earlier.filter(|it| stores.iter().any(|&store| it.contains(store))).last() {
        Some(last) => stores.contains(&last).then_some(last),
        None if stores.iter().any(|&store| parent.contains(store)) => None,
        None => last_before(parent, stores),
    }
}
