//! A section with gaps is copied for a routine that wants none. Once that routine is inlined, it can stride over the gaps.
//!
//! The front end allocates a buffer, fills it, perhaps empties it again, and frees it, all but the last under the
//! condition by which it selects the buffer or the section itself.

use super::services::{DEVICE_FREE, DEVICE_MALLOC};
use crate::names::Callee;
use crate::rewrite::effects::{Effect, accesses, accesses_by, effect, is_distinct, is_load, is_store, root};
use crate::rewrite::elements::Elements;
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::shape::accessed_type;
use accc_ir::{Builder, Kind, Module, Op};
use std::collections::HashSet;

pub(super) fn use_in_place(module: &Module, kernel: Op) {
    for choice in kernel.find_all(Kind::SELECT).into_iter().filter(|op| op.block().is_some()) {
        if Packing::of(module, choice).and_then(|packing| packing.undo(module)).is_some() {
            remove_dead_code(kernel);
        }
    }
}

struct Packing {
    choice: Op,
    /// The `scf.if` that gives the buffer.
    allocation: Op,
    /// The store that fills it.
    fill: Op,
    /// The `scf.if` around that store, then those that copy back.
    copies: Vec<Op>,
    frees: Vec<Op>,
}

impl Packing {
    fn of(module: &Module, choice: Op) -> Option<Packing> {
        let (needed, buffer, block) = (choice.operand(0), choice.operand(1), choice.block()?);
        let is_guarded = |op: &Op| op.is(Kind::IF) && op.operand(0) == needed;
        let allocation = buffer.definition().filter(is_guarded)?;
        let memory = allocation.body().terminator()?.operand(0);
        memory.definition().filter(|&call| DEVICE_MALLOC.is_called_by(call))?;

        let others = buffer.uses().into_iter().filter(|&(user, _)| user != choice);
        let (frees, others): (Vec<_>, Vec<_>) = others.partition(|&(user, _)| DEVICE_FREE.is_called_by(user));
        let frees: Vec<Op> = frees.into_iter().map(|(call, _)| call).collect();
        let found = accesses_by(module, others)?;
        let [fill] = found.writers[..] else { return None };
        let copy_around = |op: Op| op.ancestor_in(block).filter(is_guarded).filter(|&copy| only_copies(copy));
        let copies: Vec<Op> =
            std::iter::once(fill).chain(found.readers).map(copy_around).collect::<Option<_>>()?;
        let is_plain = is_store(fill) && copies[0].is_before(choice) && allocation.results().len() == 1;
        (is_plain && !frees.is_empty() && frees.iter().all(|free| free.block() == Some(block)))
            .then_some(Packing { choice, allocation, fill, copies, frees })
    }

    fn undo(self, module: &Module) -> Option<()> {
        let (packed, section) = (self.choice.result(), self.choice.operand(2));
        let bytes = accessed_type(self.fill).size() as i64;
        let mut expander = Expander::default();
        let stride = self.stride(&mut expander, bytes)?;
        let elements = Elements::of(module, packed, packed.uses(), Some(bytes))?;
        let writes = elements.ops().any(is_store);
        if writes && self.copies.len() == 1 || !self.is_alone(module, &elements, writes)? {
            return None;
        }
        elements.move_to(section, expander.compute(Builder::before(self.choice), &stride));
        self.choice.replace_with(&[section]);
        self.copies.into_iter().chain(self.frees).chain([self.allocation]).for_each(Op::erase);
        Some(())
    }

    /// The bytes from each of the section's elements to the next, if that is the same throughout.
    fn stride(&self, expander: &mut Expander, bytes: i64) -> Option<Polynomial> {
        let (_, mut to) = expander.access(self.fill)?;
        let (base, mut from) =
            expander.access(self.fill.operand(0).definition().filter(|&op| is_load(op))?)?;
        let mut stride = None;
        for counted in self.fill.ancestors().take_while(|&op| op != self.copies[0]) {
            let index = expander.atom(counted.is(Kind::FOR).then(|| counted.body().argument(0))?);
            let (in_buffer, in_section);
            (in_buffer, to) = to.linear_in(index)?;
            (in_section, from) = from.linear_in(index)?;
            if in_buffer.times(stride.get_or_insert_with(|| in_section.clone())) != in_section.scaled(bytes) {
                return None;
            }
        }
        let is_known =
            |it: &Polynomial| it.atoms().all(|atom| !expander.value(atom).is_defined_inside(self.copies[0]));
        let stride = stride.filter(is_known)?;
        (to.as_constant() == Some(0) && expander.address(self.choice.operand(2)) == (base, from))
            .then_some(stride)
    }

    /// Whether nothing else could tell the copy from the section, for as long as the buffer lives.
    fn is_alone(&self, module: &Module, elements: &Elements, writes: bool) -> Option<bool> {
        let array = Some(root(self.choice.operand(2)))
            .filter(|&it| is_distinct(it) || it.defined_by(Kind::ALLOCA).is_some())?;
        let (found, own): (_, HashSet<Op>) = (accesses(module, array)?, elements.ops().collect());
        let is_meanwhile = |op: Op| {
            let statement = self.choice.block().and_then(|block| op.ancestor_in(block));
            statement.filter(|it| !self.copies.contains(it)).is_some_and(|statement| {
                self.copies[0].is_before(statement)
                    && self.frees.iter().any(|&free| statement.is_before(free))
            })
        };
        let mut rivals = found.writers.into_iter().chain(found.readers.into_iter().filter(|_| writes));
        Some(!rivals.any(|op| !own.contains(&op) && is_meanwhile(op)))
    }
}

/// Whether its one effect is to store what it has loaded.
fn only_copies(op: Op) -> bool {
    let mut effects = op.walk();
    effects.retain(|&inner| !matches!(effect(inner), Effect::None | Effect::Reads(_)));
    op.results().is_empty()
        && matches!(effects[..], [store] if is_store(store) && store.operand(0).definition().is_some_and(is_load))
}
