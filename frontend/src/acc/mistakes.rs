//! Warnings for code that is legal to compile but almost certainly not what was meant.

use super::Analysis;
use super::access::Mode;
use super::structure::{mentions, same};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::Construct;
use crate::tree::*;

impl Analysis<'_> {
    /// A read of the element that another iteration writes, where every iteration does both.
    pub(super) fn warn_of_dependence(&mut self, construct: &Construct) {
        if construct.clauses.automatic {
            return;
        }
        let is_assignment = |it: &&Stmt| matches!(it.kind, StmtKind::Assign { .. });
        let certain: Vec<_> = construct.iteration().iter().take_while(is_assignment).cloned().collect();
        let (all, certain) = (self.iteration_accesses(construct), self.accesses(&certain));
        let shared = || certain.list.iter().filter(|it| !all.local.contains(&it.variable));
        let warning = (0..construct.clauses.depth).find_map(|level| {
            let subscripts = self.subscripts(construct, level, &all);
            shared().filter(|it| it.mode == Mode::Write).find_map(|write| {
                let mut reads = shared().filter(|it| it.variable == write.variable && it.mode == Mode::Read);
                let read =
                    reads.find(|read| matches!(subscripts.distance(write, read), Some(-4..=-1 | 1..=4)))?;
                let message = format!(
                    "`{}` is written by another iteration of this parallel loop",
                    self.text(read.expr?)
                );
                let warning = Diagnostic::warning(Code::Race, read.span, message)
                    .with_label(write.span, "written here");
                Some(warning.with_help(
                    "the result depends on timing: write to another array, or mark the loop `seq`",
                ))
            })
        });
        self.diagnostics.extend(warning);
    }

    pub(super) fn warn_of_undeclared(&mut self, id: VarId, span: Span, routine: ProcId) {
        let variable = &self.program[id];
        let global = variable.owner.is_none() && matches!(variable.storage, Storage::Static { .. });
        let told = self
            .diagnostics
            .iter()
            .any(|it| it.code == Code::MissingDeclare && it.labels.iter().any(|it| it.span == variable.span));
        if global && variable.declare.is_none() && !told {
            let (name, routine) = (&variable.name, &self.program[routine].name);
            let message = format!(
                "`{routine}` runs on the device, but the module variable `{name}` is not declared there"
            );
            let warning = Diagnostic::warning(Code::MissingDeclare, span, message).with_help(format!(
                "add `!$acc declare create({name})` to its module, and `update device` after setting it"
            ));
            let here = !matches!(variable.storage, Storage::Static { linkage: Linkage::Import, .. });
            self.diagnostics.push(if here {
                warning.with_label(variable.span, "declared here")
            } else {
                warning
            });
        }
    }

    /// An element or component that is the same in every iteration, each of which reads it and then writes it.
    pub(super) fn warn_of_shared_update(&mut self, construct: &Construct, directive: Span) {
        let (program, all) = (&*self.program, self.iteration_accesses(construct));
        let varying = all.varying();
        let updates =
            construct.iteration().iter().take_while(|it| matches!(it.kind, StmtKind::Assign { .. }));
        let shared = updates.into_iter().find_map(|statement| {
            let StmtKind::Assign { target, value } = statement.kind else { return None };
            let designator = program.designator(target).filter(|it| !it.steps.is_empty())?;
            let mut own = all.local.contains(&designator.base) || program[target].rank > 0;
            designator.for_each_expr(&mut |subscript| {
                own |= mentions(program, subscript, &|it| varying.contains(&it));
                program.walk_expr(subscript, &mut |it| own |= matches!(program[it].kind, ExprKind::Call(_)));
            });
            own |= construct.clauses.privatised().any(|it| self.base(it) == Some(designator.base));
            let mut reads = false;
            program.walk_expr(value, &mut |expr| reads |= !own && same(program, expr, target));
            reads.then_some(target)
        });
        if let Some(target) = shared.filter(|_| !construct.clauses.automatic) {
            let message = format!("every iteration of this parallel loop updates `{}`", self.text(target));
            let warning = Diagnostic::warning(Code::Race, program[target].span, message)
                .with_label(directive, "this loop runs in parallel")
                .with_help("updates will be lost: list it in a `reduction` clause, or use `atomic`");
            self.diagnostics.push(warning);
        }
    }
}
