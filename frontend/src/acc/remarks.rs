//! Remarks on what the user asked for. Those on the compiler's own choices are made where it chooses.

use super::Analysis;
use crate::diagnostic::Diagnostic;
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

/// The clause, and what it does. None if it moves and allocates nothing.
fn effect(kind: &Kind, action: Action) -> Option<(&'static str, &'static str)> {
    Some(match (action, kind) {
        (Action::Copy, _) => ("copy", "copied in here and out at the end, unless already on the device"),
        (Action::Copyin, _) => ("copyin", "copied in here, unless already on the device"),
        (Action::Copyout, Kind::ExitData) => {
            ("copyout", "copied out and freed, if this is the last reference")
        }
        (Action::Copyout, _) => ("copyout", "copied out at the end, unless already on the device"),
        (Action::Create, _) => ("create", "allocated, and never copied"),
        (Action::UpdateHost, _) => ("self", "copied to the host"),
        (Action::UpdateDevice, _) => ("device", "copied to the device"),
        _ => return None,
    })
}

impl Analysis<'_> {
    /// To be called on statements as they were written.
    pub(super) fn transfers(&self, block: &Block) -> Vec<Diagnostic> {
        let mut remarks = Vec::new();
        walk_statements(block, &mut |statement| {
            let StmtKind::Acc(construct) = &statement.kind else { return };
            for group in construct.clauses.data.chunk_by(|first, second| first.action == second.action) {
                let Some((clause, effect)) = effect(&construct.kind, group[0].action) else { continue };
                let names: Vec<_> = group.iter().map(|mapping| self.text(mapping.object.expr)).collect();
                let total =
                    group.iter().try_fold(0u64, |sum, it| sum.checked_add(self.bytes(it.object.expr)?));
                let size = total.map(|bytes| format!("{bytes} bytes ")).unwrap_or_default();
                let message = format!("{clause}({}): {size}{effect}", names.join(", "));
                remarks.push(Diagnostic::remark(statement.span, message));
            }
        });
        remarks
    }

    /// Of a loop that was never a candidate; the dependence analysis speaks for the others.
    pub(super) fn remark_on_sequential(&mut self, construct: &Construct, span: Span) {
        let reason = match self.current.region {
            _ if construct.plan.automatic => return,
            Some(Compute::Serial) => "it is in a `serial` region",
            _ if construct.plan.concurrent => return,
            _ if construct.plan.unmarked => "it has no `loop` directive",
            None if self.current.procedure.is_some_and(|it| self.program[it].routine.is_none()) => return,
            _ if construct.plan.depth == 0 => "it has no trip count",
            _ => "it is marked `seq`",
        };
        self.diagnostics.push(Diagnostic::remark(span, format!("loop runs sequentially: {reason}")));
    }

    fn bytes(&self, expr: ExprId) -> Option<u64> {
        let elements = u64::try_from(self.program.known_size(expr)?).ok()?;
        self.program.layout(self.program[expr].ty)?.size.checked_mul(elements)
    }
}
