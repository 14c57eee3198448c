//! Intrinsic and defined operators.

use super::resolve_expr;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::conversion::Operation;
use crate::sema::calls::{defined_operation, function_result};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator, UnaryOperator};
use crate::tree::{BinaryOp, Comparison, ExprId, ExprKind, Type, UnaryOp};

fn classify(operator: &BinaryOperator) -> (String, Option<Operation>) {
    use Operation::{Binary, Compare};
    let (spelling, operation) = match operator {
        BinaryOperator::Add => ("+", Binary(BinaryOp::Add)),
        BinaryOperator::Subtract => ("-", Binary(BinaryOp::Subtract)),
        BinaryOperator::Multiply => ("*", Binary(BinaryOp::Multiply)),
        BinaryOperator::Divide => ("/", Binary(BinaryOp::Divide)),
        BinaryOperator::Power => ("**", Binary(BinaryOp::Power)),
        BinaryOperator::Concatenate => ("//", Binary(BinaryOp::Concat)),
        BinaryOperator::And => (".and.", Binary(BinaryOp::And)),
        BinaryOperator::Or => (".or.", Binary(BinaryOp::Or)),
        BinaryOperator::Eqv => (".eqv.", Binary(BinaryOp::Eqv)),
        BinaryOperator::Neqv => (".neqv.", Binary(BinaryOp::Neqv)),
        BinaryOperator::Equal => ("==", Compare(Comparison::Eq)),
        BinaryOperator::NotEqual => ("/=", Compare(Comparison::Ne)),
        BinaryOperator::Less => ("<", Compare(Comparison::Lt)),
        BinaryOperator::LessEqual => ("<=", Compare(Comparison::Le)),
        BinaryOperator::Greater => (">", Compare(Comparison::Gt)),
        BinaryOperator::GreaterEqual => (">=", Compare(Comparison::Ge)),
        BinaryOperator::Defined(name) => return (format!(".{name}."), None),
    };
    (spelling.into(), Some(operation))
}

pub fn unary(cx: &mut Context, operator: &UnaryOperator, operand: &ast::Expr, span: Span) -> Checked<ExprId> {
    let operand = resolve_expr(cx, operand)?;
    let ty = cx.tree.ty(operand);
    let (spelling, kind) = match operator {
        UnaryOperator::Plus => ("+".into(), ty.is_numeric().then_some(ExprKind::Parentheses(operand))),
        UnaryOperator::Minus => {
            ("-".into(), ty.is_numeric().then_some(ExprKind::Unary(UnaryOp::Negate, operand)))
        }
        UnaryOperator::Not => {
            (".not.".into(), matches!(ty, Type::Logical(_)).then_some(ExprKind::Unary(UnaryOp::Not, operand)))
        }
        UnaryOperator::Defined(name) => (format!(".{name}."), None),
    };
    let Some(kind) = kind else { return defined_operator(cx, &spelling, &[operand], span) };
    cx.tree.require_value(operand)?;
    Ok(cx.tree.make(kind, ty, cx.tree.rank(operand), span))
}

pub fn binary(
    cx: &mut Context,
    operator: &BinaryOperator,
    left: &ast::Expr,
    right: &ast::Expr,
    span: Span,
) -> Checked<ExprId> {
    let (left, right) = (resolve_expr(cx, left), resolve_expr(cx, right));
    let (left, right) = (cx.tree.typed_like(left?, right?)?, cx.tree.typed_like(right?, left?)?);
    let (spelling, operation) = classify(operator);
    let Some(operation) = operation.filter(|&it| cx.tree.operand_type(it, left, right).is_some()) else {
        return defined_operator(cx, &spelling, &[left, right], span);
    };
    let ranks = [cx.tree.rank(left), cx.tree.rank(right)];
    if ranks[0] != ranks[1]
        && !ranks.contains(&0)
        && let Some(call) = defined_operation(cx, &format!("operator({spelling})"), &[left, right], span)?
    {
        return function_result(&mut cx.tree, call, span);
    }
    cx.tree.operate(operation, left, right, span)
}

fn defined_operator(cx: &mut Context, spelling: &str, operands: &[ExprId], span: Span) -> Checked<ExprId> {
    if let Some(call) = defined_operation(cx, &format!("operator({spelling})"), operands, span)? {
        return function_result(&mut cx.tree, call, span);
    }
    cx.scopes.require_complete()?;
    each(cx, operands, |cx, &operand| cx.tree.require_value(operand))?;
    let types: Vec<_> = operands.iter().map(|&operand| cx.tree.describe(operand)).collect();
    let mut error = Diagnostic::error(
        Code::TypeMismatch,
        span,
        format!("`{spelling}` does not apply to {}", types.join(" and ")),
    );
    if matches!(spelling, "==" | "/=")
        && operands.iter().all(|&it| matches!(cx.tree.ty(it), Type::Logical(_)))
    {
        error = error.with_help("compare logicals with `.eqv.` or `.neqv.`");
    }
    Err(cx.tree.report(error))
}
