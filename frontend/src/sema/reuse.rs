//! A rewrite may use an argument in several places. An impure function in it must still be called only once.

use super::Sema;
use crate::tree::{ExprId, ExprKind, Program, Stmt, StmtKind};

/// The parts of `arguments` that call an impure function. Of a variable these are its subscripts, so that it stays one.
fn impure_parts(program: &Program, arguments: &[ExprId]) -> Vec<ExprId> {
    let mut parts = Vec::new();
    for &argument in arguments {
        if let Some(designator) = program.designator(argument) {
            designator.for_each_expr(&mut |index| parts.extend(impure_parts(program, &[index])));
            continue;
        }
        let impure = program.any_part(
            argument,
            |part| matches!(&program[part].kind, ExprKind::Call(call) if !program.interface(call).pure),
        );
        parts.extend(impure.then_some(argument));
    }
    parts
}

impl Sema<'_> {
    /// The scalar `value`, which was built from scalar `arguments`.
    pub(super) fn expression_reusing(&mut self, arguments: &[ExprId], value: ExprId) -> ExprId {
        let mut once = impure_parts(&self.program, arguments);
        once.retain(|&part| {
            let mut uses = 0;
            self.program.walk_expr(value, &mut |inner| uses += usize::from(inner == part));
            uses > 1
        });
        if once.is_empty() {
            return value;
        }
        self.make(ExprKind::Reusing { once, value }, self.ty(value), 0, self.span(value))
    }

    /// `statement`, which was built from `arguments`, with names in the place of their impure parts.
    pub(super) fn statement_reusing(&mut self, arguments: &[ExprId], statement: Stmt) -> StmtKind {
        let mut names = Vec::new();
        for part in impure_parts(&self.program, arguments) {
            let name = self.hidden_name(part);
            let selector = self.variable_expr(name, self.span(part));
            let reference = self.program[selector].kind.clone();
            self.program[selector].kind = std::mem::replace(&mut self.program[part].kind, reference);
            names.push((name, selector));
        }
        if names.is_empty() { statement.kind } else { StmtKind::Associate { names, body: vec![statement] } }
    }
}
