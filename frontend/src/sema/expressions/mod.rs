//! From written expressions to typed ones.

pub mod call;
pub mod constructor;
pub mod designator;
pub mod literal;
pub mod loop_control;
pub mod operator;
pub mod procedure_name;
pub mod statement_function;
pub mod type_spec;

use self::constructor::array_constructor;
use self::designator::resolve_reference;
use self::literal::{integer_literal, real_literal};
use self::operator::{binary, unary};
use self::type_spec::of_kind;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::syntax::ast;
use crate::tree::{ExprId, ExprKind, Length, Type, Value};

pub fn optional_integer(cx: &mut Context, expr: &Option<ast::Expr>) -> Checked<Option<ExprId>> {
    expr.as_ref().map(|expr| integer_expr(cx, expr)).transpose()
}

pub fn resolve_expr(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    let span = expr.span;
    match &expr.kind {
        ast::ExprKind::Integer { value, kind } => integer_literal(cx, *value, false, kind.as_deref(), span),
        ast::ExprKind::Real { digits, exponent, kind } => {
            real_literal(cx, digits, *exponent, kind.as_deref(), span)
        }
        ast::ExprKind::Boz(bits) => {
            let kind = [4, 8].into_iter().find(|kind| bits >> (8 * kind - 1) == 0).unwrap_or(16);
            let id = cx.tree.make_constant(Value::Integer(*bits as i128), Type::Integer(kind), span);
            cx.tree.bit_patterns.insert(id);
            Ok(id)
        }
        ast::ExprKind::Logical { value, kind } => {
            let ty = of_kind(cx, cx.tree.default_logical(), kind.as_deref())?;
            Ok(cx.tree.make_constant(Value::Logical(*value), ty, span))
        }
        ast::ExprKind::String { value, kind } => {
            let ty = of_kind(cx, Type::Character(1, Length::Assumed), kind.as_deref())?;
            let codes = crate::source::codes_of(value);
            if ty.kind() == Some(1) && codes.iter().any(|&code| code > u8::MAX.into()) {
                return cx.tree.fail(Code::Constant, span, "a character here needs a string of kind 4");
            }
            Ok(cx.tree.make_constant(Value::Character(codes.into()), ty, span))
        }
        ast::ExprKind::Hollerith(text) => {
            let id = cx.tree.string_constant(text, span);
            cx.tree.holleriths.insert(id);
            Ok(id)
        }
        ast::ExprKind::Complex(re, im) => {
            let parts = each(cx, [re, im], |cx, part| {
                scalar_expr(cx, part, "an integer or real", |ty| {
                    matches!(ty, Type::Integer(_) | Type::Real(_))
                })
            })?;
            let kinds = parts
                .iter()
                .map(|&part| cx.tree.ty(part))
                .filter(|ty| matches!(ty, Type::Real(_)))
                .filter_map(Type::kind);
            cx.tree.complex(parts[0], parts[1], kinds.max().unwrap_or(cx.tree.kinds.real), span)
        }
        ast::ExprKind::Name(_) | ast::ExprKind::Apply { .. } | ast::ExprKind::Component { .. } => {
            resolve_reference(cx, expr)
        }
        ast::ExprKind::Parenthesised(inner) => {
            let inner = value_expr(cx, inner)?;
            Ok(cx.tree.make(ExprKind::Parentheses(inner), cx.tree.ty(inner), cx.tree.rank(inner), span))
        }
        ast::ExprKind::Unary { operator: ast::UnaryOperator::Minus, operand }
            if let ast::ExprKind::Integer { value, kind } = &operand.kind =>
        {
            integer_literal(cx, *value, true, kind.as_deref(), span)
        }
        ast::ExprKind::Unary { operator, operand } => unary(cx, operator, operand, span),
        ast::ExprKind::Binary { operator, left, right } => binary(cx, operator, left, right, span),
        ast::ExprKind::Array { element_type, items } => {
            array_constructor(cx, element_type.as_deref(), items, span)
        }
        ast::ExprKind::ImpliedDo { .. } => {
            cx.tree.fail(Code::Misplaced, span, "an implied do is not allowed here")
        }
    }
}

/// An expression that has a value: not a procedure, `null()`, or an array whose shape is unknown.
pub fn value_expr(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    let id = resolve_expr(cx, expr)?;
    cx.tree.require_value(id)
}

pub fn scalar_expr(
    cx: &mut Context,
    expr: &ast::Expr,
    what: &str,
    fits: impl Fn(Type) -> bool,
) -> Checked<ExprId> {
    let id = resolve_expr(cx, expr)?;
    if !fits(cx.tree.ty(id)) || cx.tree.rank(id) != 0 || cx.tree.is_null(id) {
        return cx.tree.expected(id, &format!("{what} scalar"));
    }
    Ok(id)
}

pub fn integer_expr(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    scalar_expr(cx, expr, "an integer", |ty| matches!(ty, Type::Integer(_)))
}

pub fn logical_expr(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    scalar_expr(cx, expr, "a logical", |ty| matches!(ty, Type::Logical(_)))
}

pub fn string_expr(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    scalar_expr(cx, expr, "a character", |ty| matches!(ty, Type::Character(..)))
}

pub fn constant_integer(cx: &mut Context, expr: &ast::Expr) -> Checked<i64> {
    let id = integer_expr(cx, expr)?;
    cx.tree.integer_value(id)
}
