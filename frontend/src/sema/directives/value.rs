//! The arguments of clauses that are numbers, conditions or words.

use super::table;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::expressions::{constant_integer, integer_expr, resolve_expr};
use crate::source::Span;
use crate::syntax::ast::{self, ClauseValue, DirectiveKind};
use crate::tree::acc::*;
use crate::tree::*;

pub fn word(argument: &ast::ClauseArgument) -> Option<&str> {
    match &argument.value {
        ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Name(name), .. }) => Some(name),
        _ => None,
    }
}

pub fn only<T>(
    cx: &mut Context,
    arguments: &[ast::ClauseArgument],
    resolve: impl FnOnce(&mut Context, &ast::ClauseArgument) -> Checked<T>,
) -> Checked<Option<T>> {
    arguments.first().map(|argument| resolve(cx, argument)).transpose()
}

pub fn clause_expr<'a>(tree: &mut Builder, argument: &'a ast::ClauseArgument) -> Checked<&'a ast::Expr> {
    match &argument.value {
        ClauseValue::Expr(expr) => Ok(expr),
        _ => Err(clause_error(tree, argument.span, "expected an expression")),
    }
}

pub fn clause_integer(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<ExprId> {
    let expr = clause_expr(&mut cx.tree, argument)?;
    integer_expr(cx, expr)
}

pub fn positive(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<ExprId> {
    let expr = clause_integer(cx, argument)?;
    match cx.tree.integer(expr) {
        Some(value @ ..=0) => {
            Err(clause_error(&mut cx.tree, argument.span, format!("this must be positive, not {value}")))
        }
        _ => Ok(expr),
    }
}

pub fn clause_constant(
    cx: &mut Context,
    argument: &ast::ClauseArgument,
    range: std::ops::RangeInclusive<i64>,
    wanted: &str,
) -> Checked<i64> {
    let expr = clause_expr(&mut cx.tree, argument)?;
    match constant_integer(cx, expr)? {
        value if range.contains(&value) => Ok(value),
        value => {
            Err(clause_error(&mut cx.tree, argument.span, format!("this must be {wanted}, not {value}")))
        }
    }
}

pub fn clause_size(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<Size> {
    match argument.value {
        ClauseValue::Star => Ok(Size::Any),
        _ => positive(cx, argument).map(Size::Given),
    }
}

/// An integer is true unless it is zero, as in C.
pub fn clause_condition(cx: &mut Context, argument: &ast::ClauseArgument) -> Checked<ExprId> {
    let expr = clause_expr(&mut cx.tree, argument)?;
    let value = resolve_expr(cx, expr)?;
    let Expr { ty, rank, span, .. } = cx.tree[value];
    match (ty, rank) {
        (Type::Logical(_), 0) => Ok(value),
        (Type::Integer(_), 0) => {
            let zero = cx.tree.add_expr(ExprKind::Constant(Value::Integer(0)), ty, 0, span);
            Ok(cx.tree.add_expr(ExprKind::Compare(Comparison::Ne, value, zero), Type::Logical(4), 0, span))
        }
        _ => Err(cx.tree.report(Diagnostic::error(
            Code::TypeMismatch,
            span,
            "a condition must be a logical scalar",
        ))),
    }
}

pub fn check_clauses(tree: &mut Builder, directive: &ast::Directive) -> Checked<()> {
    if directive.kind == DirectiveKind::Data && directive.clauses.is_empty() {
        let message = "this `data` construct has no clause, so it does nothing";
        tree.report(Diagnostic::warning(Code::Clause, directive.span, message));
    }
    table::check(directive).into_iter().map(|error| Err(tree.report(error))).last().unwrap_or(Ok(()))
}

pub fn clause_error(tree: &mut Builder, span: Span, message: impl Into<String>) -> Reported {
    tree.report(Diagnostic::error(Code::Clause, span, message))
}
