//! Makes OpenMP's data sharing explicit: in the end each construct lists all that is private to it.

mod nesting;
mod references;
mod routines;

use std::collections::HashMap;

use crate::analysis::{Survey, is_scalar};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::omp::{Construct, Kind, Private, Sharing};
use crate::tree::*;
pub(crate) use references::References;
pub(crate) use routines::replace_routines;

pub(crate) fn analyse(program: &mut Program, diagnostics: &mut Vec<Diagnostic>) {
    for id in program.procedures.keys() {
        let Some(mut scope) = program[id].body.take() else { continue };
        nesting::check(&program[id], &scope.statements, diagnostics);
        let mut analysis = Analysis { program, diagnostics, procedure: id, around: Vec::new() };
        analysis.block(&mut scope.statements);
        program[id].body = Some(scope);
    }
}

/// A construct around the code: whether it starts a team, and the variables that are its own.
struct Around {
    is_parallel: bool,
    own: Vec<VarId>,
}

struct Analysis<'a> {
    program: &'a Program,
    diagnostics: &'a mut Vec<Diagnostic>,
    procedure: ProcId,
    /// Outermost first.
    around: Vec<Around>,
}

impl Analysis<'_> {
    fn block(&mut self, block: &mut Block) {
        for statement in block {
            let depth = self.around.len();
            match &mut statement.kind {
                StmtKind::Omp(construct) => {
                    self.complete(construct, statement.span);
                    self.warn_of_partial_results(construct);
                    if construct.kind == Kind::Simd || construct.clauses.is_vector {
                        construct.clauses.unchanged = unchanged_arguments(self.program, construct);
                    }
                    let own = construct.clauses.copies.iter().map(|it| it.variable).collect();
                    self.around.push(Around { is_parallel: construct.kind == Kind::Parallel, own });
                }
                StmtKind::Block(scope) => {
                    let is_automatic = |it: &VarId| self.program[*it].storage == Storage::Local;
                    let own = scope.variables.iter().copied().filter(is_automatic).collect();
                    self.around.push(Around { is_parallel: false, own });
                }
                StmtKind::Acc(it) if matches!(it.kind, acc::Kind::Compute(_) | acc::Kind::Loop) => {
                    forget_simd(&mut it.body)
                }
                StmtKind::DoConcurrent(it) => forget_simd(&mut it.body),
                _ => {}
            }
            statement.kind.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            self.around.truncate(depth);
        }
    }

    fn complete(&mut self, construct: &mut Construct, span: Span) {
        if !construct.kind.makes_tasks() {
            return;
        }
        let References { variables, indices } = References::of(self.program, &construct.body);
        let mut bounds = Vec::new();
        if let [Stmt { kind: StmtKind::Omp(combined), span: same }] = &construct.body[..]
            && *same == span
        {
            combined
                .nest()
                .iter()
                .for_each(|it| it.control.for_each_expr(&mut |bound| bounds.push(self.program[bound].span)));
        }
        for (variable, at) in indices.iter().chain(&variables).copied() {
            if construct.copy_of(variable).is_some() || construct.clauses.shared.contains(&variable) {
                continue;
            }
            let entity = &self.program[variable];
            let first = match construct.clauses.default {
                _ if indices.iter().any(|it| it.0 == variable) => false,
                Some(Sharing::Shared) => continue,
                Some(Sharing::None) if bounds.iter().any(|it| it.contains(at)) => continue,
                Some(Sharing::None) => {
                    let message = format!(
                        "`{}` is in no data-sharing clause, which `default(none)` requires",
                        entity.name
                    );
                    self.diagnostics.push(
                        Diagnostic::error(Code::Clause, at, message)
                            .with_label(span, "the construct starts here"),
                    );
                    continue;
                }
                // A bound of a combined construct's loop is read inside.
                Some(Sharing::Private) => is_scalar(entity),
                Some(Sharing::Firstprivate) => true,
                None if construct.kind == Kind::Parallel || self.is_shared_by_team(variable) => continue,
                None => true,
            };
            construct.clauses.copies.push(Private { first, ..Private::new(variable, at) });
        }
    }

    fn warn_of_partial_results(&mut self, construct: &Construct) {
        let Some(team) = self.around.iter().rev().find(|it| it.is_parallel) else { return };
        let reduced = construct.clauses.copies.iter().filter(|it| it.reduction.is_some());
        for copy in reduced.filter(|it| construct.kind.shares_work() && team.own.contains(&it.variable)) {
            let name = &self.program[copy.variable].name;
            let message =
                format!("`{name}` is private in the `parallel`, so each thread gets only its own part");
            self.diagnostics.push(Diagnostic::warning(Code::Clause, copy.span, message));
        }
    }

    fn is_shared_by_team(&self, id: VarId) -> bool {
        let decisive = self.around.iter().rev().find(|it| it.is_parallel || it.own.contains(&id));
        let variable = &self.program[id];
        let is_saved = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. })
            || variable.owner != Some(self.procedure)
            || variable.owner == self.program.main;
        decisive.map_or(is_saved, |it| !it.own.contains(&id))
    }
}

fn unchanged_arguments(program: &Program, construct: &Construct) -> Vec<VarId> {
    let survey = Survey { program, selectors: &HashMap::new() };
    let accesses = survey.accesses(&construct.body);
    let is_unchanged = |&id: &VarId| {
        let variable = &program[id];
        variable.storage == Storage::Dummy
            && is_scalar(variable)
            && !(variable.optional || variable.target || variable.volatile || variable.is_descriptor())
            && construct.copy_of(id).is_none()
            && accesses.of(id).all(|it| it.mode == Mode::Read && !(it.atomic || it.passed || it.called))
    };
    let is_in_sight = accesses.beyond.is_empty() && accesses.ordered.is_none();
    accesses.firsts().map(|it| it.variable).filter(|it| is_in_sight && is_unchanged(it)).collect()
}

/// Where the iterations of a loop around it may run on a device, that decides about the lanes.
fn forget_simd(block: &mut Block) {
    for statement in block {
        statement.kind.blocks_mut().into_iter().for_each(forget_simd);
        if let StmtKind::Omp(construct) = &mut statement.kind
            && construct.kind == Kind::Simd
            && construct.clauses.copies.iter().all(|it| it.step.is_none())
            && let Some(only) = construct.body.pop()
        {
            *statement = only;
        }
    }
}
