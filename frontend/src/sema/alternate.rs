//! Alternate returns. As in other compilers, such a subroutine is a function that gives the number of the way out.

use super::designator::name_of;
use super::scope::Meaning;
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{ExprId, Scope, Stmt, StmtKind, Storage, Type};

/// No program can write this name.
pub(super) const WAY_OUT: &str = "way out";

pub(super) fn alternate_label(argument: &ast::Argument) -> Option<ast::Label> {
    if let ArgumentValue::AlternateReturn(label) = argument.value { Some(label) } else { None }
}

impl Sema<'_> {
    /// Sets the way out of the current subroutine, if it has several.
    pub(super) fn choose_way_out(&mut self, number: ExprId) -> Option<Stmt> {
        let result = self.program[self.current_procedure()?]
            .result
            .filter(|&result| self.program[result].name == WAY_OUT)?;
        let (span, value) = (self.span(number), self.convert(number, Type::Integer(4)).ok()?);
        Some(Stmt { kind: StmtKind::Assign { target: self.variable_expr(result, span), value }, span })
    }

    pub(super) fn alternate_return(&mut self, number: &ast::Expr, span: Span) -> Checked<StmtKind> {
        let number = self.integer_expr(number)?;
        let Some(choice) = self.choose_way_out(number) else {
            if self.has_entry_with_ways_out() {
                return Ok(StmtKind::Return);
            }
            return self.fail(
                Code::Misplaced,
                span,
                "only a subroutine with `*` among its arguments can return a number",
            );
        };
        Ok(StmtKind::Block(Scope {
            variables: Vec::new(),
            statements: vec![choice, Stmt { kind: StmtKind::Return, span }],
        }))
    }

    pub(super) fn call_with_labels(
        &mut self,
        procedure: &ast::Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<StmtKind> {
        let labels: Vec<_> = arguments.iter().filter_map(alternate_label).collect();
        let others: Vec<_> = arguments.iter().filter(|it| alternate_label(it).is_none()).cloned().collect();
        let Some(name) = name_of(procedure) else {
            return self.refuse(span, "alternate returns from a type-bound procedure");
        };
        let interface = match self.callable(&name, false)? {
            Meaning::Procedure(id) => id,
            Meaning::Variable(id) if let Type::Procedure(interface) = self.program[id].ty => interface,
            _ => return self.fail(Code::TypeMismatch, name.span, "this is not a subroutine"),
        };
        if self.program[interface].implicit_interface && self.program[interface].result.is_none() {
            self.program[interface].result =
                Some(self.scalar_of(interface, WAY_OUT, Type::Integer(4), Storage::Result));
        }
        if self.program[interface].result.is_none_or(|result| self.program[result].name != WAY_OUT) {
            return self.fail(Code::Argument, span, format!("`{}` has no alternate returns", name.text));
        }
        let selector = self.function_reference(&name, &others, span)?;
        self.computed_jump(selector, &labels)
    }
}
