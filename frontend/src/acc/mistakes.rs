//! Warnings for code that is legal to compile but almost certainly not what was meant.

use super::Analysis;
use super::access::Mode;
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

    /// An array that crosses the bus on every pass of a host loop.
    pub(super) fn remark_on_repeated_copy(&mut self, variable: VarId, region: Span) {
        let Some(around) = self.current.host_loop else { return };
        if self.program[variable].rank() > 0
            && self.program[variable].storage == Storage::Local
            && !self.is_mapped(variable)
        {
            let name = &self.program[variable].name;
            let message = format!("`{name}` is copied again on every pass of the enclosing loop");
            let remark = Diagnostic::remark(region, message).with_label(around, "this loop");
            self.diagnostics.push(remark.with_help(format!("put `!$acc data copy({name})` around the loop")));
        }
    }
}
