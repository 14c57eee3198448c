//! A procedure finds the `threadprivate` variables of the thread that calls it, and multicore's threads have their own.

use super::Analysis;
use super::structure::rewrite;
use crate::analysis::call_on_threadprivate;
use crate::diagnostic::{Code, Diagnostic};
use crate::tree::acc::*;
use crate::tree::*;

impl Analysis<'_> {
    /// Gives the regions with such calls one gang on multicore, which the thread that meets them runs.
    pub(super) fn keep_to_own_thread(&mut self, body: &mut Block) {
        rewrite(body, &mut |Stmt { kind, span }| {
            let StmtKind::Acc(region) = kind else { return };
            let has_gangs = matches!(region.kind, Kind::Compute(Compute::Parallel | Compute::Kernels));
            let Some(call) = has_gangs.then(|| call_on_threadprivate(self.program, &region.body)).flatten()
            else {
                return;
            };
            let one =
                self.program.add_expr(ExprKind::Constant(Value::Integer(1)), Type::Integer(4), 0, *span);
            let given = region.by_device.extract_if(.., |it| it.0 == DeviceType::Multicore).next();
            let clauses = given.map_or_else(|| region.clauses.clone(), |it| it.1);
            region.by_device.push((DeviceType::Multicore, Clauses { num_gangs: vec![one], ..clauses }));
            let warning =
                Diagnostic::warning(Code::DeviceCode, *span, "on multicore this region takes one core");
            self.diagnostics.push(warning.with_label(call, "this call uses a `threadprivate` variable"));
        });
    }
}
