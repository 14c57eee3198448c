//! What may stand where: the nesting of constructs and levels, in regions and in the procedures that they call.

use super::Analysis;
use super::schedule::Free;
use super::structure::{as_loop_mut, constructs, jump_out, rewrite};
use crate::analysis::mentions;
use crate::check::device_code;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn check_jumps(&mut self, construct: &Construct, span: Span) {
        if let Some(jump) = jump_out(&construct.body, None) {
            let error = Diagnostic::error(
                Code::Nesting,
                jump.span,
                "a program cannot jump out of a compute construct",
            );
            self.diagnostics.push(error.with_label(span, "the construct starts here"));
        }
    }

    /// In `kernels`, programs say `gang` or `gang vector` on several loops of a nest to ask for a grid of that many
    /// dimensions. The outermost keeps the gangs, and the innermost the lanes.
    pub(super) fn part_repeated_levels(&mut self, block: &mut Block) {
        rewrite(block, &mut |statement| {
            let span = statement.span;
            let Some(outer) =
                as_loop_mut(statement).filter(|it| it.plan.levels.gang && it.clauses.gang.dim.is_none())
            else {
                return;
            };
            let levels = &mut outer.plan.levels;
            rewrite(&mut outer.body, &mut |statement| {
                let at = statement.span;
                let Some(inner) = as_loop_mut(statement).filter(|it| it.plan.levels.gang) else { return };
                let warning = Diagnostic::nonstandard(at, "a `gang` loop inside another");
                self.diagnostics.push(warning.with_label(span, "this one takes the gangs"));
                let wanted =
                    constructs(&inner.body).into_iter().chain([&*inner]).flat_map(|it| it.plan.levels.iter());
                let wanted = wanted.filter(|&it| it > Level::Gang).min().unwrap_or(Level::Seq);
                levels.vector &= wanted > Level::Vector;
                levels.worker &= wanted > Level::Worker;
                inner.plan.levels.gang = false;
                give_inner_levels_away(inner);
            });
        });
    }

    /// `taker` is the loop that took the last level, if one did.
    pub(super) fn check_nesting(&mut self, block: &Block, free: Free, taker: Option<Span>) {
        for statement in block {
            self.check_called_levels(statement, free, taker);
            let (mut inside, mut taker) = (free, taker);
            if let StmtKind::Acc(construct) = &statement.kind {
                self.check_loop(construct, statement.span, free, taker);
                inside = free.inside(construct);
                taker = if construct.plan.levels.is_empty() { taker } else { Some(statement.span) };
            }
            statement.kind.blocks().into_iter().for_each(|inner| self.check_nesting(inner, inside, taker));
        }
    }

    fn check_loop(&mut self, construct: &Construct, span: Span, free: Free, taker: Option<Span>) {
        let Construct { clauses, plan, .. } = construct;
        if let Some(level) = plan.levels.iter().next() {
            self.check_level(
                &format!("a `{}` loop", level.name()),
                (level, clauses.gang.dim),
                span,
                free,
                taker,
            );
        }
        if plan.levels.gang && self.current.region.is_none() && !plan.reductions.is_empty() {
            let message = "a `gang` loop outside a compute construct cannot have a `reduction`";
            self.diagnostics.push(Diagnostic::error(Code::Clause, span, message));
        }
        let nest = if matches!(construct.kind, Kind::Loop) { construct.nest() } else { Vec::new() };
        for (level, counted) in nest.iter().enumerate() {
            let is_outer = |it| nest[..level].iter().any(|outer| outer.control.variable == it);
            counted.control.for_each_expr(&mut |bound| {
                if mentions(self.program, bound, &is_outer) {
                    let message =
                        "the bounds of a collapsed or tiled loop cannot depend on an outer loop of the nest";
                    let error = Diagnostic::error(Code::Nesting, self.program[bound].span, message);
                    self.diagnostics.push(error.with_label(span, "the loops are joined here"));
                }
            });
        }
    }

    fn check_called_levels(&mut self, statement: &Stmt, free: Free, taker: Option<Span>) {
        let mut calls = Vec::new();
        self.program.own_calls(statement, &mut calls);
        let levels = calls.into_iter().filter_map(|(call, span)| {
            let callee = self.program.interface(call);
            let routine = callee.routine.as_ref()?;
            Some((
                format!("a call to the `{}` routine `{}`", routine.level.name(), callee.name),
                (routine.level, routine.gang_dim),
                span,
            ))
        });
        let in_device_code = self.current.region.is_some()
            || self.current.procedure.is_some_and(|it| self.program[it].routine.is_some());
        for (what, level, span) in levels.filter(|_| in_device_code).collect::<Vec<_>>() {
            self.check_level(&what, level, span, free, taker);
        }
    }

    fn check_level(
        &mut self,
        what: &str,
        (level, dim): (Level, Option<u8>),
        span: Span,
        free: Free,
        taker: Option<Span>,
    ) {
        if level >= free.level && (level != Level::Gang || dim.unwrap_or(1) <= free.gang_dim) {
            return;
        }
        self.diagnostics.push(match taker {
            Some(taker) => Diagnostic::error(
                Code::Nesting,
                span,
                format!("{what} cannot be inside a loop of the same or a finer level"),
            )
            .with_label(taker, "the enclosing loop")
            .with_help("from the outside in, the order is gang, worker, vector"),
            None => Diagnostic::error(
                Code::Nesting,
                span,
                format!("{what} cannot be inside a `routine {}`", free.level.name()),
            )
            .with_help(format!("declare the enclosing procedure `routine {}`", level.name())),
        });
    }

    pub(super) fn check_routine(&mut self, id: ProcId) {
        let Some(Scope { statements, .. }) = self.program[id].body.clone() else { return };
        let routine = self.program[id].routine.clone();
        // With `bind`, the device runs another procedure.
        if !self.checked.insert(id) || routine.as_ref().is_some_and(|it| it.bind.is_some()) {
            return;
        }
        self.check_device_code(&statements);
        for access in self
            .survey()
            .accesses(&statements)
            .list
            .iter()
            .filter(|it| !it.called && it.mode != Mode::Inquire)
        {
            self.warn_of_undeclared(access.variable, access.span, id);
        }
        if let Some(routine) = routine {
            let outer = self.current.procedure.replace(id);
            let region = self.current.region.take();
            self.check_nesting(&statements, Free::in_routine(Some(&routine)), None);
            (self.current.procedure, self.current.region) = (outer, region);
        }
    }

    /// Checks the block, and the procedures of this file that it calls.
    pub(super) fn check_device_code(&mut self, block: &Block) {
        self.diagnostics.extend(device_code::check(self.program, block));
        let callees: Vec<_> = self
            .program
            .block_calls(block)
            .into_iter()
            .filter_map(|(call, _)| self.program.definition(call))
            .collect();
        callees.into_iter().for_each(|callee| self.check_routine(callee));
        self.adopt_candidates(block);
    }
}

/// A loop in the middle of such a nest leaves the workers and lanes to the `gang` loops inside it.
fn give_inner_levels_away(middle: &mut Construct) {
    let inner = constructs(&middle.body).into_iter().map(|it| it.plan.levels).filter(|it| it.gang);
    for Levels { worker, vector, .. } in inner.collect::<Vec<_>>() {
        middle.plan.levels.vector &= !worker && !vector;
        middle.plan.levels.worker &= !worker;
    }
}
