//! `-fno-automatic`: old programs expect local variables to keep their values from one call to the next.

use std::collections::HashSet;

use super::context::Context;
use super::context::scopes::Origin;
use super::context::symbol::{Meaning, State};
use crate::tree::{ExprKind, ProcId, Program, Stmt, StmtKind, Storage, VarId, acc, walk_statements};

/// For the procedure whose scope is the current one, once its statements have implied all their variables.
pub fn save_locals(cx: &mut Context, id: ProcId, statements: &[Stmt], saved: &mut Vec<VarId>) {
    let procedure = &cx.tree[id];
    let runs_many_times_at_once =
        procedure.recursive || procedure.pure || procedure.elemental || procedure.routine.is_some();
    let Some(largest) = cx.options.largest_automatic else { return };
    let is_users = cx.scopes.here().origin == Origin::ThisFile && cx.tree.main != Some(id);
    if runs_many_times_at_once || !is_users {
        return;
    }
    // A block in a parallel loop is each iteration's own.
    let mut is_sequential = true;
    walk_statements(statements, &mut |it| {
        is_sequential &= !matches!(it.kind, StmtKind::Acc(_) | StmtKind::Omp(_) | StmtKind::DoConcurrent(_))
    });
    save_variables(cx, largest, saved);
    for block in cx.scopes.blocks_of(id).into_iter().filter(|_| is_sequential) {
        cx.within(block, |cx| save_variables(cx, largest, saved));
    }
}

fn save_variables(cx: &mut Context, largest: u64, saved: &mut Vec<VarId>) {
    for symbol in cx.scopes.here().own.clone() {
        if let State::Resolved(Meaning::Variable(variable)) = cx.scopes.symbol(symbol).state
            && cx.tree[variable].storage == Storage::Local
            && cx.tree.entity_layout(&cx.tree[variable]).is_some_and(|layout| layout.size > largest)
        {
            cx.tree[variable].storage = cx.scopes.static_storage(&cx.tree[variable].name);
            saved.push(variable);
        }
    }
}

/// Many threads at once call a `routine`, and whatever it or a compute region calls.
pub fn exempt_device_code(program: &mut Program, saved: &[VarId]) {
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
