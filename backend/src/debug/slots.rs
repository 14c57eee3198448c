//! In unoptimised code each note stores its operands on the stack, where they outlast their last use.

use super::Units;
use crate::names::mark;
use crate::rewrite::records::word_address;
use crate::rewrite::{notes, symbols};
use accc_ir::debug::{Held, Id};
use accc_ir::{Builder, Kind, Location, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// Leaves no note, and says whether there was one.
pub(crate) fn keep_in_slots(module: &Module, units: &Units) -> bool {
    let mut has_notes = false;
    for function in symbols::functions(module) {
        let all: Vec<Op> = function.walk().into_iter().filter(|&op| notes::is_note(op)).collect();
        if all.is_empty() {
            continue;
        }
        has_notes = true;
        let is_outermost = |note: Op| {
            let scope =
                notes::variable(note).and_then(|id| Some(Id { index: units.variable(id)?.scope, ..id }));
            note.location().frames().count() == 1 && scope.is_some_and(|it| units.starts_function(it))
        };
        let early = prologue(function, is_outermost);
        give_lines_a_start(function, &early);
        let mut slots = HashMap::new();
        for &note in &all {
            let (b, operands) = (Builder::before(note), note.operands());
            let b = if early.contains(&note) { b.located(Location::unknown()) } else { b };
            let Some(id) = notes::variable(note) else {
                b.store(operands[0], operands[1]);
                continue;
            };
            let Some(contents) = units.variable(id).and_then(|it| contents(b, &it.held, &operands)) else {
                continue;
            };
            let ty = if let [one] = contents[..] {
                one.ty()
            } else {
                Type::array(Type::i64(), contents.len() as u64)
            };
            let inlined_at: Vec<Location> = note.location().frames().skip(1).collect();
            let is_first = !slots.contains_key(&(id, inlined_at.clone()));
            let slot = *slots.entry((id, inlined_at)).or_insert_with(|| new_slot(function, note, ty));
            contents
                .iter()
                .enumerate()
                .for_each(|(index, &word)| b.store(word, word_address(b, slot, index)));
            if !is_first {
                continue;
            }
            // A debugger stops after the prologue, and must not yet believe a slot that is filled later.
            if is_outermost(note) && !early.contains(&note) {
                let filled = b.op(Kind::STORE).operands(&[contents[0], slot]).build();
                filled.set_labels(&[id]);
            } else {
                slot.set_labels(&[id]);
            }
        }
        all.into_iter().for_each(Op::erase);
    }
    has_notes
}

/// Takes the lines from the straight code that sets up the function's variables, so that a breakpoint on the function
/// comes after it. Gives the notes there.
fn prologue(function: Op, is_outermost: impl Fn(Op) -> bool) -> HashSet<Op> {
    let is_emu = |call: &Op| call.text("callee").is_some_and(|name| name.starts_with("accc_emu_"));
    let is_straight = |op: &Op| op.regions().is_empty() && (!op.is(Kind::CALL) || is_emu(op));
    let mut ops: Vec<Op> = function.body().ops().into_iter().take_while(is_straight).collect();
    let first = ops.iter().rposition(|&op| is_outermost(op)).map_or(0, |last| last + 1);
    // A piece of `kernels` may go on with the indices of the host's loops.
    let is_name = |op: &Op| notes::variable(*op).is_some();
    let goes_on = |op: &&Op| is_name(op) || op.location().position() == function.location().position();
    let more: Vec<Op> = ops[first..].iter().take_while(goes_on).copied().collect();
    ops.truncate(first + more.iter().rposition(is_name).map_or(0, |last| last + 1));
    let (early, code): (HashSet<Op>, HashSet<Op>) = ops.into_iter().partition(|&op| notes::is_note(op));
    code.into_iter().filter(|op| op.labels().is_empty()).for_each(|op| op.set_location(Location::unknown()));
    early
}

/// A loop may have no instruction before its head, and a breakpoint on it, or on its procedure, would stop at each turn.
fn give_lines_a_start(function: Op, early: &HashSet<Op>) {
    let spare = Builder::at_start(function.body(), Location::unknown()).alloca(Type::i64());
    let after_prologue = function.body().ops().into_iter().rev().take_while(|op| !early.contains(op));
    let first =
        after_prologue.filter(|op| op.location().position().is_some()).last().filter(|_| !early.is_empty());
    for op in function.find_all(Kind::FOR).into_iter().chain(first) {
        let b = Builder::before(op);
        b.store(b.i64(0), spare);
    }
}

fn contents(b: Builder, held: &Held, operands: &[Value]) -> Option<Vec<Value>> {
    let mut operands = operands.iter().copied();
    match held {
        // No logical is wider.
        Held::AsValue => operands
            .next()
            .map(|it| vec![if it.ty() == Type::i1() { b.convert(it, Type::int(128)) } else { it }]),
        Held::InMemory => operands.next().map(|it| vec![it]),
        Held::AsWords(words) if words.is_empty() => None,
        Held::AsWords(words) => {
            words.iter().map(|word| word.map(|it| b.i64(it)).or_else(|| operands.next())).collect()
        }
    }
}

fn new_slot(function: Op, note: Op, ty: Type) -> Value {
    let slot = Builder::at_start(function.body(), note.location()).alloca(ty);
    slot.definition().inspect(|alloca| alloca.mark(mark::SLOT));
    slot
}
