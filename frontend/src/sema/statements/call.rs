//! `call`, and alternate returns. As in other compilers, a subroutine that has those is a function that gives the number of
//! the way out.

use super::Statements;
use crate::diagnostic::Code;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::procedures::{WAY_OUT, entries};
use crate::sema::context::scopes::Scopes;
use crate::sema::context::symbol::Meaning;
use crate::sema::expressions::call::{
    Resolved, bound_call, callable, function_reference, resolve_actuals, resolve_call,
};
use crate::sema::expressions::designator::{name_of, partial_reference, select_component};
use crate::sema::expressions::integer_expr;
use crate::sema::intrinsics::subroutine::intrinsic_subroutine;
use crate::sema::labels::alternate_label;
use crate::sema::procedures::scalar_of;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ExprId, Scope, Stmt, StmtKind, Storage, Type};

impl Statements<'_, '_> {
    fn call_with_labels(
        &mut self,
        procedure: &ast::Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<StmtKind> {
        let labels: Vec<_> = arguments.iter().filter_map(alternate_label).collect();
        let others: Vec<_> = arguments.iter().filter(|it| alternate_label(it).is_none()).cloned().collect();
        let Some(name) = name_of(procedure) else {
            return self.cx.tree.refuse(span, "alternate returns from a type-bound procedure");
        };
        let interface = match callable(self.cx, &name, false)? {
            Meaning::Procedure(id) => id,
            Meaning::Variable(id) if let Type::Procedure(interface) = self.cx.tree[id].ty => interface,
            _ => return self.cx.tree.fail(Code::TypeMismatch, name.span, "this is not a subroutine"),
        };
        if self.cx.tree[interface].implicit_interface && self.cx.tree[interface].result.is_none() {
            self.cx.tree[interface].result =
                Some(scalar_of(&mut self.cx.tree, interface, WAY_OUT, Type::Integer(4), Storage::Result));
        }
        if self.cx.tree[interface].result.is_none_or(|result| self.cx.tree[result].name != WAY_OUT) {
            return self.cx.tree.fail(
                Code::Argument,
                span,
                format!("`{}` has no alternate returns", name.text),
            );
        }
        let selector = function_reference(self.cx, &name, &others, span)?;
        self.computed_jump(selector, &labels)
    }

    pub fn call_statement(
        &mut self,
        procedure: &ast::Expr,
        arguments: &[ast::Argument],
        span: Span,
    ) -> Checked<StmtKind> {
        if arguments.iter().any(|argument| alternate_label(argument).is_some()) {
            return self.call_with_labels(procedure, arguments, span);
        }
        let call = match &procedure.kind {
            _ if let Some(name) = name_of(procedure) => {
                let actuals = resolve_actuals(self.cx, arguments)?;
                match resolve_call(self.cx, &name, &actuals, false, span)? {
                    Resolved::Call(call) => Some(call),
                    Resolved::Other(Meaning::Intrinsic(it)) => {
                        return intrinsic_subroutine(self.cx, &it, &actuals, span);
                    }
                    Resolved::Other(_) => None,
                }
            }
            ast::ExprKind::Component { base, name } => {
                let object = partial_reference(self.cx, base)?;
                let call = bound_call(self.cx, &object, base.span, name, arguments, span)?;
                if call.is_none() {
                    select_component(self.cx, object, base.span, name)?;
                }
                call
            }
            _ => None,
        };
        match call {
            Some(call) if self.cx.tree.interface(&call).result.is_none() => Ok(StmtKind::Call(call)),
            _ => self.cx.tree.fail(Code::TypeMismatch, procedure.span, "this is not a subroutine"),
        }
    }
}

/// Sets the way out of the current subroutine, if it has several.
pub fn choose_way_out(cx: &mut Context, number: ExprId) -> Option<Stmt> {
    let result =
        cx.tree[cx.scopes.current_procedure()?].result.filter(|&result| cx.tree[result].name == WAY_OUT)?;
    let (span, value) = (cx.tree.span(number), cx.tree.convert(number, Type::Integer(4)).ok()?);
    Some(Stmt { kind: StmtKind::Assign { target: cx.tree.variable_expr(result, span), value }, span })
}

pub fn alternate_return(cx: &mut Context, number: &ast::Expr, span: Span) -> Checked<StmtKind> {
    let number = integer_expr(cx, number)?;
    let Some(choice) = choose_way_out(cx, number) else {
        if has_entry_with_ways_out(&cx.scopes) {
            return Ok(StmtKind::Return);
        }
        return cx.tree.fail(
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

/// Whether the current procedure has a way in that takes alternate returns.
fn has_entry_with_ways_out(scopes: &Scopes) -> bool {
    let all = scopes.at(scopes.unit_scope()).unit.and_then(entries).map_or(&[][..], |entries| &entries.all);
    all.iter()
        .flat_map(|(_, heading)| &heading.dummies)
        .any(|it| matches!(it, ast::Dummy::AlternateReturn(_)))
}
