//! Written types, with their kinds and lengths.

use super::{integer_expr, resolve_expr};
use crate::diagnostic::Code;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::syntax::ast::{self, TypeKind};
use crate::tree::{ExprId, ExprKind, Length, Type};

/// Sizes stay far enough from 2^63 that sums of them cannot overflow.
pub const MAX_BYTES: u64 = 1 << 48;

pub fn type_spec(cx: &mut Context, spec: &ast::TypeSpec) -> Checked<Type> {
    let kinds = cx.tree.kinds;
    match &spec.kind {
        TypeKind::Integer(kind) => of_kind(cx, Type::Integer(kinds.integer), kind.as_ref()),
        TypeKind::Real(kind) => of_kind(cx, Type::Real(kinds.real), kind.as_ref()),
        TypeKind::Complex(kind) => of_kind(cx, Type::Complex(kinds.real), kind.as_ref()),
        TypeKind::Logical(kind) => of_kind(cx, Type::Logical(kinds.integer), kind.as_ref()),
        TypeKind::DoublePrecision => Ok(Type::Real(kinds.double())),
        TypeKind::DoubleComplex => Ok(Type::Complex(kinds.double())),
        TypeKind::Character { length, kind } => {
            let length =
                length.as_ref().map_or(Ok(Length::Constant(1)), |length| resolve_length(cx, length))?;
            of_kind(cx, Type::Character(1, length), kind.as_ref())
        }
        TypeKind::Derived(name) => cx.type_named(name).map(Type::Derived),
        TypeKind::Class(name) => cx.type_named(name).map(Type::Class),
        TypeKind::AnyClass => Ok(Type::Unlimited),
        TypeKind::AnyType => Ok(Type::Assumed),
    }
}

pub fn of_kind(cx: &mut Context, default: Type, written: Option<&ast::Expr>) -> Checked<Type> {
    let Some(written) = written else { return Ok(default) };
    let kind = resolve_expr(cx, written)?;
    cx.tree.with_kind(default, kind)
}

pub fn resolve_length(cx: &mut Context, length: &ast::Length) -> Checked<Length> {
    let written = match length {
        ast::Length::Assumed => return Ok(Length::Assumed),
        ast::Length::Deferred => return Ok(Length::Deferred),
        ast::Length::Expr(written) => written,
    };
    let expr = bound_expr(cx, written)?;
    match cx.tree.integer(expr) {
        Some(length) if length > MAX_BYTES as i64 => {
            cx.tree.fail(Code::Limit, written.span, "this string is larger than any memory")
        }
        Some(length) => Ok(Length::Constant(length.max(0) as u64)),
        None => Ok(Length::Expr(expr)),
    }
}

/// A bound or length, folded if there is any way to.
pub fn bound_expr(cx: &mut Context, written: &ast::Expr) -> Checked<ExprId> {
    let expr = integer_expr(cx, written)?;
    Ok(if matches!(cx.tree[expr].kind, ExprKind::Constant(_)) { expr } else { cx.tree.fold_fully(expr) })
}
