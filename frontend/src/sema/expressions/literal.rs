//! Numbers as they are written.

use super::type_spec::of_kind;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::fold;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ExprId, Type, Value};

pub fn integer_literal(
    cx: &mut Context,
    digits: u128,
    negative: bool,
    kind: Option<&ast::Expr>,
    span: Span,
) -> Checked<ExprId> {
    let ty = of_kind(cx, cx.tree.default_integer(), kind)?;
    let value = if negative { 0i128.checked_sub_unsigned(digits) } else { i128::try_from(digits).ok() };
    let range = if cx.tree.kinds.wraps { Type::Integer(16) } else { ty };
    literal(&mut cx.tree, value.and_then(|value| fold::integer(value, range)), ty, span)
}

pub fn real_literal(
    cx: &mut Context,
    digits: &str,
    exponent: ast::Exponent,
    kind: Option<&ast::Expr>,
    span: Span,
) -> Checked<ExprId> {
    let ty = match exponent {
        ast::Exponent::E => of_kind(cx, cx.tree.default_real(), kind)?,
        ast::Exponent::D => Type::Real(cx.tree.kinds.double()),
        ast::Exponent::Q => Type::Real(16),
    };
    if ty.is_wide() {
        return literal(&mut cx.tree, fold::wide_literal(digits, ty), ty, span);
    }
    let value = if ty == Type::Real(4) { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
    let value = value.ok().filter(|value| value.is_finite() || cx.tree.kinds.wraps);
    literal(&mut cx.tree, value.map(Value::Real), ty, span)
}

fn literal(tree: &mut Builder, value: Option<Value>, ty: Type, span: Span) -> Checked<ExprId> {
    match value {
        Some(value) => Ok(tree.make_constant(value, ty, span)),
        None => tree.fail(Code::Constant, span, format!("this number does not fit {}", tree.spell(ty))),
    }
}
