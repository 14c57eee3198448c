//! `capture` asks for a copy of the data even where the device shares the host's memory.
//!
//! A CPU has no present table, so only the directives within the construct's own text can find that copy.

use super::Analysis;
use super::structure::constructs;
use crate::analysis::{Path, may_reach};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    pub(super) fn plan_captures(&mut self, construct: &mut Construct) {
        let mut calls = Vec::new();
        if !matches!(construct.kind, Kind::Compute(_)) && construct.plan.data.iter().any(|it| it.capture) {
            let regions =
                constructs(&construct.body).into_iter().filter(|it| matches!(it.kind, Kind::Compute(_)));
            let on_device: Vec<Span> =
                regions.flat_map(|it| self.program.block_calls(&it.body)).map(|it| it.1).collect();
            calls = self.program.block_calls(&construct.body);
            calls.retain(|(_, span)| !on_device.contains(span));
        }
        for (position, Mapping { object, .. }) in
            construct.plan.data.iter().enumerate().filter(|it| it.1.capture)
        {
            let Some(data) = self.path_of(object.expr) else { continue };
            let is_passed = |&argument: &ExprId| {
                self.path_of(argument).is_some_and(|it| it.may_overlap(&data, self.program))
            };
            let uses_it = |call: &Call| {
                let may_have_regions =
                    self.program.interface(call).routine.is_none() && !self.program.interface(call).pure;
                may_have_regions
                    && (call.arguments.iter().flatten().any(is_passed)
                        || may_reach(self.program, call, &data))
            };
            let Some(&(_, call)) = calls.iter().find(|(call, _)| uses_it(call)) else {
                construct.plan.captured.push(position);
                continue;
            };
            let message =
                format!("on host and multicore `{}` gets no copy of its own", self.text(object.expr));
            let warning = Diagnostic::warning(Code::Clause, self.program[object.expr].span, message);
            self.diagnostics
                .push(warning.with_label(call, "a directive in this procedure would not find the copy"));
        }
    }

    fn path_of(&self, expr: ExprId) -> Option<Path> {
        Some(Path::of(self.program, self.program.designator(expr)?.base, Some(expr), &self.selectors))
    }
}
