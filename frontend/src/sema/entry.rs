//! What each way into a procedure with `entry` statements knows of the others.

use super::collect::{Declared, Role};
use super::scope::{Meaning, SymbolId};
use super::unit::heading;
use super::{Checked, Sema};
use crate::syntax::ast::{self, UnitKind};
use crate::tree::{ProcId, Storage};

pub(super) fn entries(unit: &ast::Unit) -> Option<&ast::Entries> {
    heading(unit)?.entries.as_deref()
}

impl<'a> Sema<'a> {
    /// Their dummies are absent here. Gives their results.
    pub(super) fn declare_other_entries(&mut self, unit: &'a ast::Unit) -> Vec<SymbolId> {
        let mut results = Vec::new();
        for (name, heading) in entries(unit).map_or(&[][..], |entries| &entries.all) {
            for dummy in &heading.dummies {
                if let ast::Dummy::Name(dummy) = dummy
                    && !self.here().names.contains_key(&dummy.text)
                {
                    let _ = self.declare(dummy, Declared { role: Role::Dummy, ..Declared::default() });
                }
            }
            let result = heading.result.as_ref().unwrap_or(name);
            if matches!(unit.kind, UnitKind::Function(_)) && !self.here().names.contains_key(&result.text) {
                let declared = Declared {
                    role: Role::Result,
                    type_spec: heading.result_type.as_ref(),
                    ..Declared::default()
                };
                results.extend(self.declare(result, declared));
            }
        }
        results
    }

    /// Results of one type are one variable. Giving a value to one of another type leaves ours undefined.
    pub(super) fn share_result(&mut self, function: ProcId, others: &[SymbolId]) -> Checked<()> {
        let Some(result) = self.program[function].result else { return Ok(()) };
        for &symbol in others {
            let Meaning::Variable(other) = self.meaning(symbol, self.program[function].span)? else {
                continue;
            };
            self.program[other].storage = Storage::Local;
            if self.program[other].ty.without_length() == self.program[result].ty.without_length() {
                self.publish(symbol, Meaning::Variable(result));
            }
        }
        Ok(())
    }

    /// What starts the link names of the procedures inside `host`, which is the current scope's.
    pub(super) fn internal_prefix(&self, host: ProcId) -> String {
        match self.here().unit.and_then(entries).and_then(|entries| entries.start) {
            Some(_) => format!("{}N{}", self.here().prefix, self.program[host].name),
            None => self.here().prefix.clone(),
        }
    }

    /// Whether the current procedure has a way in that takes alternate returns.
    pub(super) fn has_entry_with_ways_out(&self) -> bool {
        let all = self.at(self.unit_scope()).unit.and_then(entries).map_or(&[][..], |entries| &entries.all);
        all.iter()
            .flat_map(|(_, heading)| &heading.dummies)
            .any(|it| matches!(it, ast::Dummy::AlternateReturn(_)))
    }
}
