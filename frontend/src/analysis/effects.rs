//! The effects of a file's procedures: a fixed point over its call graph.

use std::collections::{BTreeSet, HashMap};

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::access::{Survey, effects_of};
use super::descriptors::holds_descriptors;
use super::storage::{Path, link_name};
use crate::source::Span;
use crate::tree::*;

/// Fills in [`Procedure::effects`] wherever something may ask for them.
pub(crate) fn summarise(program: &mut Program) {
    let bodies = program.procedures.iter().filter(|(_, procedure)| procedure.body.is_some());
    program.definitions = bodies.map(|(id, procedure)| (procedure.link_name.clone(), id)).collect();
    let mut calls = DiGraphMap::<ProcId, ()>::new();
    let mut pending: Vec<ProcId> =
        program.definitions.values().copied().filter(|&id| is_asked_about(&program[id])).collect();
    pending.sort();
    pending.iter().for_each(|&id| _ = calls.add_node(id));
    while let Some(id) = pending.pop() {
        for callee in callees(program, id) {
            pending.extend((!calls.contains_node(callee)).then_some(callee));
            calls.add_edge(id, callee, ());
        }
    }
    for id in calls.nodes() {
        program[id].effects = Some(Effects { dummies: Some(BTreeSet::new()), ..Effects::default() });
    }
    // Callees come first.
    for mut group in kosaraju_scc(&calls) {
        group.reverse();
        let is_recursive = group.len() > 1 || calls.contains_edge(group[0], group[0]);
        while improve(program, &group) && is_recursive {}
    }
}

/// Works out again the effects of procedures that all lead to one another. False if none have changed.
fn improve(program: &mut Program, group: &[ProcId]) -> bool {
    let (mut common, mut has_changed) = (Effects::default(), false);
    for &id in group {
        let effects = of_body(program, id);
        // What one does to static storage, all do. Call by call, that would take a round for each procedure.
        common.variables.extend(effects.variables.iter().filter(|it| link_name(program, it.0).is_some()));
        common.beyond.extend(effects.beyond.iter().cloned());
        common.is_ordered |= effects.is_ordered;
        common.uses_threadprivate |= effects.uses_threadprivate;
        if let Some(known) = &mut program[id].effects {
            has_changed |= known.include(&effects);
        }
    }
    for &id in group {
        has_changed |= program[id].effects.as_mut().is_some_and(|known| known.include(&common));
    }
    has_changed
}

impl Effects {
    /// Whether that added anything.
    fn include(&mut self, other: &Effects) -> bool {
        let size = |it: &Effects| {
            it.variables.len()
                + it.beyond.len()
                + it.dummies.as_ref().map_or(0, BTreeSet::len)
                + usize::from(it.is_ordered)
                + usize::from(it.uses_threadprivate)
        };
        let before = size(self);
        self.variables.extend(&other.variables);
        self.beyond.extend(other.beyond.iter().cloned());
        self.dummies.get_or_insert_default().extend(other.dummies.iter().flatten());
        self.is_ordered |= other.is_ordered;
        self.uses_threadprivate |= other.uses_threadprivate;
        size(self) > before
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

fn of_body(program: &Program, id: ProcId) -> Effects {
    let (procedure, survey) = (&program[id], Survey { program, selectors: &HashMap::new() });
    let accesses = survey.whole_procedure(procedure);
    let mut effects = Effects { is_ordered: accesses.ordered.is_some(), ..Effects::default() };
    effects.uses_threadprivate = accesses.list.iter().any(|it| program[it.variable].threadprivate)
        || procedure.body.iter().any(|it| call_on_threadprivate(program, &it.statements).is_some());
    effects.beyond.extend(accesses.beyond.iter().map(|it| (it.reach.clone(), it.mode)));
    let dummies = effects.dummies.insert(BTreeSet::new());
    // The call itself deallocates these, or gives them their default values.
    for (position, dummy) in procedure.dummies.iter().map(|&it| &program[it]).enumerate() {
        if dummy.intent == Some(Intent::Out) && (dummy.allocatable || dummy.ty.derived().is_some()) {
            dummies.insert((position, Mode::Write));
            let is_reset = dummy.allocatable || holds_descriptors(program, dummy.ty);
            dummies.extend(is_reset.then_some((position, Mode::Associate)));
        }
    }
    for access in &accesses.list {
        let (variable, path) = (&program[access.variable], survey.path(access));
        let modes = std::iter::once(access.mode).chain(access.reallocates.then_some(Mode::Associate));
        if let Some(position) = procedure.dummies.iter().position(|&dummy| dummy == access.variable) {
            dummies.extend(modes.filter(|_| !access.unread).map(|mode| (position, mode)));
        } else if variable.owner != Some(id) || link_name(program, access.variable).is_some() {
            effects.variables.extend(modes.map(|mode| (access.variable, mode)));
        }
        if path.through_pointer
            && !(access.descriptor && access.mode != Mode::Write && access.is_whole(program))
        {
            effects.beyond.insert((path.pointed(program), access.mode));
            effects.beyond.extend(access.reallocates.then(|| (path.pointed(program), Mode::Associate)));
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

/// The place of the first call that is known to use a `threadprivate` variable.
pub(crate) fn call_on_threadprivate(program: &Program, block: &[Stmt]) -> Option<Span> {
    let mut calls = program.block_calls(block).into_iter();
    calls.find(|(call, _)| effects_of(program, call).uses_threadprivate).map(|it| it.1)
}
