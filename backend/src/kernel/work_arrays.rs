//! A procedure's own array that only one loop uses, and whose every iteration sets its element before it reads it,
//! shrinks to a scalar. Fusing makes such loops of array assignments.

use super::{Launch, Nest};
use crate::names::{Callee, heap, mark};
use crate::rewrite::effects::{accesses_by, is_load, is_store};
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::polynomial::Expander;
use crate::rewrite::shape::{accessed_type, redirect};
use accc_ir::{Builder, Dialect, Kind, Module, Op, Value};

/// Marks each clause by which alone a local array is used.
pub(crate) fn find(function: Op) {
    for memory in [function.find_all(Kind::ALLOCA), heap::MALLOC.calls_in(function)].concat() {
        let mut used = memory.result().users().into_iter().filter(|&user| !is_idle(user));
        if let (Some(clause), None) = (used.next(), used.next())
            && clause.has(mark::DISTINCT)
            && clause.operand(0) == memory.result()
        {
            clause.mark(mark::WORK_ARRAY);
            // It may never be filled.
            memory.set_labels(&[]);
        }
    }
}

/// Whether no code learns the contents through this user of the memory's address.
fn is_idle(user: Op) -> bool {
    let leads_nowhere = || user.results().into_iter().flat_map(Value::users).all(is_idle);
    match user.kind() {
        Kind::ICMP => true,
        Kind::CALL => heap::FREE.is_called_by(user) || heap::advises_pages(user),
        Kind::GEP => leads_nowhere(),
        Kind::ACC_HOST_DATA => false,
        kind => kind.dialect() == Dialect::Acc && leads_nowhere(),
    }
}

pub(crate) fn shrink(module: &Module, launch: &mut Launch) {
    for mapped in launch.request.distinct.iter().filter(|mapped| mapped.is_work_array()) {
        shrink_array(module, launch.region, mapped.address);
    }
}

fn shrink_array(module: &Module, region: Op, array: Value) -> Option<()> {
    let uses = array.uses().into_iter().filter(|(user, _)| user.kind().dialect() != Dialect::Acc);
    let found = accesses_by(module, uses.collect())?;
    let all = [found.readers, found.writers].concat();
    let first = region.walk().into_iter().find(|op| all.contains(op)).filter(|&op| is_store(op))?;
    let nest = Nest::of(first.parent()?).filter(|&nest| Nest::inside(nest.0).is_empty())?;
    let mut expander = Expander::default();
    let element = (expander.access(first)?, accessed_type(first));
    let is_same = |&op: &Op| {
        (is_load(op) || is_store(op))
            && op.ancestor_in(nest.0.body()).is_some()
            && expander.access(op).is_some_and(|place| (place, accessed_type(op)) == element)
    };
    if !all.iter().all(is_same) {
        return None;
    }
    let scalar = Builder::at_start(nest.0.body(), first.location()).alloca(element.1);
    all.into_iter().for_each(|op| redirect(op, scalar));
    remove_dead_code(region);
    Some(())
}
