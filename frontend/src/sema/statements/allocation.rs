//! `allocate` and `deallocate`.

use crate::diagnostic::Code;
use crate::sema::calls::actual::arrange;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::definable::require_definable;
use crate::sema::expressions::call::resolve_actuals;
use crate::sema::expressions::type_spec::type_spec;
use crate::sema::expressions::{integer_expr, resolve_expr};
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Allocate, Allocation, Bounds, ExprId, Length, Status, StmtKind, Type};

pub fn allocate(
    cx: &mut Context,
    spec: Option<&ast::TypeSpec>,
    objects: &[ast::Expr],
    options: &[ast::Argument],
) -> Checked<StmtKind> {
    let ty = spec.map(|spec| type_spec(cx, spec)).transpose()?;
    let options = allocation_options(cx, "allocate", &["stat", "errmsg", "source", "mold"], options)?;
    let (status, model) = (Status { stat: options[0], message: options[1] }, options[2].or(options[3]));
    if let Some(model) = model.filter(|_| ty.is_some() || (options[2].is_some() && options[3].is_some())) {
        return cx.tree.fail(
            Code::Argument,
            cx.tree.span(model),
            "`allocate` takes only one of a type, `source` and `mold`",
        );
    }
    model.map(|model| cx.tree.require_value(model)).transpose()?;
    let objects = each(cx, objects, |cx, object| allocation(cx, object, ty, model))?;
    let ty = ty.filter(|ty| !matches!(ty, Type::Character(_, Length::Assumed)));
    Ok(StmtKind::Allocate(Box::new(Allocate { objects, ty, model, copy: options[2].is_some(), status })))
}

pub fn deallocate(cx: &mut Context, objects: &[ast::Expr], options: &[ast::Argument]) -> Checked<StmtKind> {
    let objects = each(cx, objects, allocatable_object);
    let options = allocation_options(cx, "deallocate", &["stat", "errmsg"], options)?;
    Ok(StmtKind::Deallocate { objects: objects?, status: Status { stat: options[0], message: options[1] } })
}

/// The first two keywords are `stat` and `errmsg`.
fn allocation_options(
    cx: &mut Context,
    statement: &str,
    keywords: &[&str],
    options: &[ast::Argument],
) -> Checked<Vec<Option<ExprId>>> {
    let actuals = resolve_actuals(cx, options)?;
    let values = arrange(&cx.tree, statement, keywords, Vec::new(), &actuals)
        .map_err(|error| cx.tree.report(error))?;
    for (position, value) in
        values.iter().take(2).enumerate().filter_map(|(position, value)| Some((position, (*value)?)))
    {
        match (position, cx.tree.ty(value), cx.tree.rank(value)) {
            (0, Type::Integer(_), 0) | (1, Type::Character(..), 0) => require_definable(cx, value, false)?,
            _ => return cx.tree.expected(value, ["an integer scalar", "a character scalar"][position]),
        };
    }
    Ok(values)
}

fn allocatable_object(cx: &mut Context, written: &ast::Expr) -> Checked<ExprId> {
    let object = resolve_expr(cx, written)?;
    if !cx.tree.declaration_of(object).is_some_and(|entity| entity.is_descriptor()) {
        return cx.tree.fail(Code::Assignment, written.span, "this is neither allocatable nor a pointer");
    }
    require_definable(cx, object, true)
}

fn allocation(
    cx: &mut Context,
    written: &ast::Expr,
    ty: Option<Type>,
    model: Option<ExprId>,
) -> Checked<Allocation> {
    let (object, dimensions) = match &written.kind {
        ast::ExprKind::Apply { base, arguments } => (allocatable_object(cx, base)?, &arguments[..]),
        _ => (allocatable_object(cx, written)?, &[][..]),
    };
    let bounds = each(cx, dimensions, |cx, dimension| match &dimension.value {
        ArgumentValue::Expr(upper) => {
            Ok(Bounds { lower: cx.tree.integer_constant(1, upper.span), upper: integer_expr(cx, upper)? })
        }
        ArgumentValue::Range(range)
            if let ast::Range { lower: Some(lower), upper: Some(upper), stride: None } = &**range =>
        {
            Ok(Bounds { lower: integer_expr(cx, lower)?, upper: integer_expr(cx, upper)? })
        }
        _ => cx.tree.fail(Code::Syntax, dimension.span, "expected `upper` or `lower:upper`"),
    })?;
    let (rank, declared) =
        (cx.tree.rank(object), cx.tree.declaration_of(object).map_or(cx.tree.ty(object), |entity| entity.ty));
    let model_rank = model.map_or(0, |model| cx.tree.rank(model));
    let needs_type = matches!(declared, Type::Unlimited | Type::Character(_, Length::Deferred))
        || declared.derived().is_some_and(|id| cx.tree[id].is_abstract);
    let fault = match ty.or(model.map(|model| cx.tree.ty(model))) {
        _ if bounds.len() != usize::from(rank) && !(bounds.is_empty() && model_rank == rank) => {
            format!("has rank {rank}, so it needs {rank} bounds, not {}", bounds.len())
        }
        _ if model_rank != 0 && model_rank != rank => {
            format!("has rank {rank}, but its source or mold has rank {model_rank}")
        }
        Some(given) if !cx.tree.accepts(declared, given) => {
            format!("is {}, so it cannot be allocated as {}", cx.tree.spell(declared), cx.tree.spell(given))
        }
        None if needs_type => "needs a type, `source` or `mold` to be allocated".into(),
        _ => return Ok(Allocation { object, bounds }),
    };
    cx.tree.fail(Code::TypeMismatch, written.span, format!("this {fault}"))
}
