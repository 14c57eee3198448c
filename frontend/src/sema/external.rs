//! Compares calls through implicit interfaces with the procedures that the same file defines.

use super::Sema;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::{Call, Procedure, Shape, Type};

impl Sema<'_> {
    pub(super) fn check_external_calls(&mut self) {
        for (call, span) in std::mem::take(&mut self.unchecked_calls) {
            let Some(&defined) = self.externals.get(&self.program.interface(&call).name) else { continue };
            let callee = &self.program[defined];
            if callee.link_name != self.program.interface(&call).link_name || !self.is_sound(defined) {
                continue;
            }
            if let Some(fault) =
                self.needs_interface(callee, span).or_else(|| self.mismatch(&call, callee, span))
            {
                self.report(fault.with_label(callee.span, "defined here"));
            }
        }
    }

    /// Such a call would pass an address where the procedure expects something else.
    fn needs_interface(&self, callee: &Procedure, span: Span) -> Option<Diagnostic> {
        let unusual = callee.dummies.iter().chain(&callee.result).find(|&&id| {
            let it = &self.program[id];
            let by_descriptor =
                matches!(it.shape, Shape::Assumed(_) | Shape::AssumedRank) || it.ty.is_polymorphic();
            by_descriptor
                || it.allocatable
                || it.pointer
                || it.value
                || (Some(id) == callee.result && it.rank() > 0)
        })?;
        let message = format!(
            "`{}` needs an explicit interface, because of how `{}` is declared",
            callee.name, self.program[*unusual].name
        );
        Some(
            Diagnostic::error(Code::Argument, span, message)
                .with_help("put the procedure in a module, or describe it in an interface block"),
        )
    }

    /// Only a warning: old programs, and all that use MPI, pass storage of one type as another.
    fn mismatch(&self, call: &Call, callee: &Procedure, span: Span) -> Option<Diagnostic> {
        let warning = |span, message| Some(Diagnostic::warning(Code::Argument, span, message));
        let result = |procedure: &Procedure| procedure.result.map(|result| self.program[result].ty);
        if let (Some(assumed), Some(actual)) = (result(self.program.interface(call)), result(callee))
            && !self.accepts(assumed, actual)
        {
            return warning(
                span,
                format!(
                    "`{}` returns {}, but here it is taken to be {}",
                    callee.name,
                    self.spell(actual),
                    self.spell(assumed)
                ),
            );
        }
        if call.arguments.len() != callee.dummies.len() {
            return warning(
                span,
                format!(
                    "`{}` takes {} arguments, not {}",
                    callee.name,
                    callee.dummies.len(),
                    call.arguments.len()
                ),
            );
        }
        callee.dummies.iter().zip(call.arguments.iter().flatten()).find_map(|(&dummy, &actual)| {
            let (dummy, found) = (&self.program[dummy], self.ty(actual));
            if self.accepts(dummy.ty, found) || matches!(found, Type::Procedure(_)) {
                return None;
            }
            let message = format!(
                "argument `{}` of `{}` is {}, but this is {}",
                dummy.name,
                callee.name,
                self.spell(dummy.ty),
                self.spell(found)
            );
            warning(self.span(actual), message)
        })
    }
}
