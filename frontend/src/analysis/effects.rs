//! The effects of a file's procedures: a fixed point over its call graph.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::access::{Survey, effects_of};
use super::storage::{Path, link_name};
use crate::tree::*;

/// Fills in [`Procedure::effects`] wherever something may ask for them.
pub(crate) fn summarise(program: &mut Program) {
    let bodies = program.procedures.iter().filter(|(_, procedure)| procedure.body.is_some());
    program.definitions = bodies.map(|(id, procedure)| (procedure.link_name.clone(), id)).collect();
    let callees: HashMap<ProcId, Vec<ProcId>> =
        program.definitions.values().map(|&id| (id, callees(program, id))).collect();
    let mut roots: Vec<ProcId> = callees.keys().copied().filter(|&id| is_asked_about(&program[id])).collect();
    roots.sort();
    let order = callees_first(roots, &callees);
    let rank: HashMap<ProcId, usize> = order.iter().copied().zip(0..).collect();
    let mut callers = vec![Vec::new(); order.len()];
    for (caller, id) in order.iter().enumerate() {
        callees[id].iter().for_each(|callee| callers[rank[callee]].push(caller));
        program[*id].effects = Some(Effects { dummies: Some(BTreeSet::new()), ..Effects::default() });
    }
    let mut pending: BTreeSet<usize> = (0..order.len()).collect();
    while let Some(next) = pending.pop_first() {
        let effects = Some(of_body(program, order[next]));
        if program[order[next]].effects != effects {
            program[order[next]].effects = effects;
            pending.extend(&callers[next]);
        }
    }
}

/// It may be called in an expression or in device code, or it has loops to judge.
fn is_asked_about(procedure: &Procedure) -> bool {
    let mut has_loops = false;
    walk_statements(procedure.body.as_ref().map_or(&[], |scope| &scope.statements), &mut |statement| {
        has_loops |= matches!(statement.kind, StmtKind::Acc(_) | StmtKind::DoConcurrent(_));
    });
    has_loops || procedure.result.is_some() || procedure.pure || procedure.routine.is_some()
}

fn callees(program: &Program, id: ProcId) -> Vec<ProcId> {
    let Some(Scope { variables, statements }) = &program[id].body else { return Vec::new() };
    let (mut calls, mut declared) = (Vec::new(), variables.clone());
    walk_statements(statements, &mut |statement| {
        program.own_calls(statement, &mut calls);
        if let StmtKind::Block(scope) = &statement.kind {
            declared.extend(&scope.variables);
        }
    });
    for variable in declared {
        program[variable].for_each_expr(&mut |bound| program.calls_in(bound, &mut calls));
    }
    let defined: BTreeSet<ProcId> =
        calls.into_iter().filter_map(|(call, _)| program.definition(call)).collect();
    defined.into_iter().collect()
}

/// All that `roots` lead to, each after its callees unless they lead back to it.
fn callees_first(roots: Vec<ProcId>, callees: &HashMap<ProcId, Vec<ProcId>>) -> Vec<ProcId> {
    let (mut order, mut seen) = (Vec::new(), HashSet::new());
    let mut stack: Vec<(ProcId, bool)> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((id, is_finished)) = stack.pop() {
        if is_finished {
            order.push(id);
        } else if seen.insert(id) {
            stack.push((id, true));
            stack.extend(callees[&id].iter().map(|&callee| (callee, false)));
        }
    }
    order
}

fn of_body(program: &Program, id: ProcId) -> Effects {
    let (procedure, survey) = (&program[id], Survey { program, selectors: &HashMap::new() });
    let accesses = survey.whole_procedure(procedure);
    let mut effects = Effects { is_ordered: accesses.ordered.is_some(), ..Effects::default() };
    effects.beyond.extend(accesses.beyond.iter().map(|it| (it.reach.clone(), it.mode)));
    let dummies = effects.dummies.insert(BTreeSet::new());
    // The call itself deallocates these, or gives them their default values.
    for (position, dummy) in procedure.dummies.iter().map(|&it| &program[it]).enumerate() {
        if dummy.intent == Some(Intent::Out) && (dummy.allocatable || dummy.ty.derived().is_some()) {
            dummies.insert((position, Mode::Write));
            dummies.extend(dummy.allocatable.then_some((position, Mode::Associate)));
        }
    }
    for access in &accesses.list {
        let (variable, path) = (&program[access.variable], survey.path(access));
        let modes = std::iter::once(access.mode).chain(access.reallocates.then_some(Mode::Associate));
        if let Some(position) = procedure.dummies.iter().position(|&dummy| dummy == access.variable) {
            dummies.extend(modes.map(|mode| (position, mode)));
        } else if variable.owner != Some(id) || link_name(program, access.variable).is_some() {
            effects.variables.extend(modes.map(|mode| (access.variable, mode)));
        }
        if path.through_pointer
            && !(access.descriptor && access.mode != Mode::Write && access.is_whole(program))
        {
            effects.beyond.insert((path.pointed(program), access.mode));
        }
    }
    effects
}

/// The effects as another file can read them; none if that file cannot use them.
pub(crate) fn exported(program: &Program, id: ProcId) -> Option<Effects> {
    let procedure = &program[id];
    let is_of_use = procedure.host.is_none() && (procedure.pure || procedure.routine.is_some());
    let mut effects = procedure
        .effects
        .clone()
        .filter(|_| is_of_use && procedure.body.is_some() && !procedure.is_bound_to_another())?;
    for (id, mode) in std::mem::take(&mut effects.variables) {
        let variable = &program[id];
        effects.beyond.extend(link_name(program, id).map(|name| (Reach::Named(name.clone()), mode)));
        effects.beyond.extend(variable.target.then_some((Reach::Target(Stuff::of(variable.ty)), mode)));
    }
    Some(effects)
}

/// Whether a call may use `data` other than through its arguments.
pub fn may_reach(program: &Program, call: &Call, data: &Path) -> bool {
    let effects = effects_of(program, call);
    let is_named = |&(variable, _): &(VarId, Mode)| {
        Path::of(program, variable, None, &HashMap::new()).may_overlap(data, program)
    };
    effects.variables.iter().any(is_named)
        || effects.beyond.iter().any(|(reach, _)| data.may_be_in(reach, program))
}
