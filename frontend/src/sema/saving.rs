//! `-fno-automatic`: old programs expect local variables to keep their values from one call to the next.

use std::collections::HashSet;

use super::Sema;
use super::scope::{Meaning, Origin, State};
use crate::tree::{ExprKind, ProcId, Program, Stmt, StmtKind, Storage, VarId, acc, walk_statements};

impl Sema<'_> {
    /// For the procedure whose scope is the current one, once its statements have implied all their variables.
    pub(super) fn save_locals(&mut self, id: ProcId, statements: &[Stmt]) {
        let procedure = &self.program[id];
        let runs_many_times_at_once =
            procedure.recursive || procedure.pure || procedure.elemental || procedure.routine.is_some();
        let Some(largest) = self.options.largest_automatic else { return };
        let is_users = self.here().origin == Origin::ThisFile && self.program.main != Some(id);
        if runs_many_times_at_once || !is_users {
            return;
        }
        // A block in a parallel loop is each iteration's own.
        let mut is_sequential = true;
        walk_statements(statements, &mut |it| {
            is_sequential &= !matches!(it.kind, StmtKind::Acc(_) | StmtKind::DoConcurrent(_))
        });
        self.save_variables(largest);
        for block in self.blocks_of(id).into_iter().filter(|_| is_sequential) {
            self.within(block, |sema| sema.save_variables(largest));
        }
    }

    fn save_variables(&mut self, largest: u64) {
        for symbol in self.here().own.clone() {
            if let State::Resolved(Meaning::Variable(variable)) = self.symbol(symbol).state
                && self.program[variable].storage == Storage::Local
                && self
                    .program
                    .entity_layout(&self.program[variable])
                    .is_some_and(|layout| layout.size > largest)
            {
                self.program[variable].storage = self.static_storage(&self.program[variable].name);
                self.saved_by_option.push(variable);
            }
        }
    }
}

/// Many threads at once call a `routine`, and whatever it or a compute region calls.
pub(super) fn exempt_device_code(program: &mut Program, saved: &[VarId]) {
    if saved.is_empty() {
        return;
    }
    let bodies = || program.procedures.values().filter_map(|it| Some((it, &it.body.as_ref()?.statements)));
    let mut pending: Vec<_> = program
        .procedures
        .values()
        .filter(|it| it.routine.is_some())
        .map(|it| it.link_name.clone())
        .collect();
    for (_, body) in bodies() {
        walk_statements(body, &mut |statement| match &statement.kind {
            StmtKind::Acc(it) if matches!(it.kind, acc::Kind::Compute(_)) => {
                pending.extend(callees(program, &it.body))
            }
            _ => {}
        });
    }
    let mut on_device = HashSet::new();
    while let Some(name) = pending.pop() {
        if on_device.insert(name.clone()) {
            pending.extend(
                bodies().filter(|(it, _)| it.link_name == name).flat_map(|(_, body)| callees(program, body)),
            );
        }
    }
    for &variable in saved {
        if program[variable].owner.is_some_and(|owner| on_device.contains(&program[owner].link_name)) {
            program[variable].storage = Storage::Local;
        }
    }
}

/// Their link names.
fn callees(program: &Program, statements: &[Stmt]) -> Vec<String> {
    let mut names = Vec::new();
    walk_statements(statements, &mut |statement| {
        if let StmtKind::Call(call) = &statement.kind {
            names.push(program.interface(call).link_name.clone());
        }
    });
    program.walk_block_exprs(statements, &mut |expr| {
        if let ExprKind::Call(call) = &program[expr].kind {
            names.push(program.interface(call).link_name.clone());
        }
    });
    names
}
