//! The procedures of this file that device code may reach through a binding, a pointer or a dummy procedure.
//!
//! Such a call may never lead to a given one, so one that is unfit for devices is no error: it is left out, and the
//! program stops if the call does lead there.

use std::collections::HashSet;

use super::Analysis;
use crate::check::device_code;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn adopt_candidates(&mut self, block: &Block) {
        let program = &*self.program;
        let calls = program
            .block_calls(block)
            .into_iter()
            .filter(|(call, _)| !matches!(call.callee, Callee::Direct(_)));
        let callees = calls.flat_map(|(call, _)| program.possible_callees(call));
        let mut defined: Vec<_> =
            callees.filter_map(|id| program.definitions.get(&program[id].link_name).copied()).collect();
        defined.sort();
        defined.dedup();
        for id in defined {
            if self.is_fit_for_devices(id, &mut HashSet::new()) && self.program.chosen_on_device.insert(id) {
                self.check_routine(id);
            }
        }
    }

    /// A module variable without a `declare` would have to be present even where the procedure is not called.
    fn is_fit_for_devices(&self, id: ProcId, seen: &mut HashSet<ProcId>) -> bool {
        let program = &*self.program;
        let Some(Scope { statements, variables }) = &program[id].body else { return false };
        if program[id].routine.is_some() || self.checked.contains(&id) || !seen.insert(id) {
            return true;
        }
        let needs_declare = |it: &Variable| {
            it.declare.is_none()
                && (matches!(it.storage, Storage::Block { .. })
                    || it.owner != Some(id) && matches!(it.storage, Storage::Static { .. }))
        };
        let accesses = self.survey().accesses(statements);
        let mut callees =
            program.block_calls(statements).into_iter().filter_map(|(call, _)| program.definition(call));
        !program[id].has_closures
            && !program[id].uses_ieee_state
            && variables.iter().all(|&it| !program[it].ty.is_wide())
            && accesses.firsts().all(|it| !needs_declare(&program[it.variable]))
            && device_code::check(program, statements).is_empty()
            && callees.all(|callee| self.is_fit_for_devices(callee, seen))
    }
}
