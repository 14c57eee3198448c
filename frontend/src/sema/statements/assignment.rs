//! Intrinsic, defined and pointer assignment.

use super::lossy;
use crate::analysis::Path;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::builder::conversion::common_type;
use crate::sema::calls::{ASSIGNMENT, defined_operation};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::definable::require_definable;
use crate::sema::expressions::call::pointer_target;
use crate::sema::expressions::{integer_expr, optional_integer, resolve_expr};
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Bounds, ExprId, ExprKind, PointerBounds, Scope, Stmt, StmtKind, Type};

pub fn assignment(cx: &mut Context, target: ExprId, value: ExprId, span: Span) -> Checked<StmtKind> {
    let value = cx.tree.typed_like(value, target)?;
    let (to, from) = (cx.tree.ty(target), cx.tree.ty(value));
    let ranks_fit = cx.tree.rank(value) == 0 || cx.tree.rank(value) == cx.tree.rank(target);
    let plain = to.kind().is_some() && common_type(to, from).is_some() && ranks_fit;
    if !plain
        && !matches!(to, Type::Procedure(_))
        && let Some(mut call) = defined_operation(cx, ASSIGNMENT, &[target, value], span)?
    {
        // The right side is passed as a value, in case it is part of the left.
        let dummy = cx.tree.interface(&call).dummies.get(1).map(|&it| &cx.tree[it]);
        if dummy.is_some_and(|it| !it.is_descriptor()) && may_share_storage(cx, target, value) {
            let copy =
                cx.tree.make(ExprKind::Parentheses(value), from, cx.tree.rank(value), cx.tree.span(value));
            call.arguments[1] = Some(copy);
        }
        return Ok(StmtKind::Call(call));
    }
    cx.tree.require_value(target)?;
    require_definable(cx, target, false)?;
    cx.tree.require_value(value)?;
    if !ranks_fit || !cx.tree.converts(from, to) {
        cx.scopes.require_complete()?;
        return cx.tree.fail(
            Code::TypeMismatch,
            span,
            format!("cannot assign {} to {}", cx.tree.describe(value), cx.tree.describe(target)),
        );
    }
    if to.is_polymorphic() && !cx.tree.is_allocatable(target) {
        return cx.tree.fail(
            Code::Assignment,
            cx.tree.span(target),
            "a polymorphic variable must be allocatable to be assigned to",
        );
    }
    let converted = cx.tree.convert(value, to)?;
    cx.tree.conform(&[target, converted])?;
    if let Some(warning) = lossy::warning(&cx.tree.program, target, value, converted) {
        cx.tree.report(warning);
    }
    Ok(StmtKind::Assign { target, value: converted })
}

fn may_share_storage(cx: &Context, first: ExprId, second: ExprId) -> bool {
    let program = &cx.tree.program;
    let path = |id| Some(Path::of(program, program.designator(id)?.base, Some(id), &cx.constructs.selectors));
    match path(first).zip(path(second)) {
        Some((first, second)) => first.may_overlap(&second, program),
        None => cx.tree.is_target(first) && cx.tree.is_target(second),
    }
}

fn changed_pointer(cx: &mut Context, written: &ast::Expr) -> Checked<ExprId> {
    let pointer = resolve_expr(cx, written)?;
    if !cx.tree.is_pointer(pointer) {
        return cx.tree.fail(Code::Assignment, written.span, "this is not a pointer");
    }
    require_definable(cx, pointer, true)
}

pub fn pointer_assignment(cx: &mut Context, pointer: &ast::Expr, target: &ast::Expr) -> Checked<StmtKind> {
    let (written, ranges) = match &pointer.kind {
        ast::ExprKind::Apply { base, arguments } => (&**base, &arguments[..]),
        _ => (pointer, &[][..]),
    };
    let pointer = changed_pointer(cx, written);
    let target = pointer_target(cx, pointer.map_or(Type::Assumed, |it| cx.tree.ty(it)), target);
    let (pointer, target) = (pointer?, target?);
    let (ty, rank) = (cx.tree.ty(pointer), cx.tree.rank(pointer));
    if cx.tree.is_null(target) {
        return Ok(disassociate(&mut cx.tree, pointer));
    }
    let bounds = pointer_bounds(cx, ranges, rank)?;
    let ranks_fit = if matches!(bounds, PointerBounds::Remap(_)) {
        cx.tree.rank(target) > 0
    } else {
        cx.tree.rank(target) == rank
    };
    let untyped =
        cx.tree.ty(target) == Type::Unlimited && ty.derived().is_some_and(|id| cx.tree[id].sequence);
    if !ranks_fit || !(cx.tree.type_fits(ty, cx.tree.ty(target), false) || untyped) {
        return cx.tree.expected(target, &cx.tree.describe(pointer));
    }
    if cx.tree.is_assumed_size(target) {
        cx.tree.require_value(target)?;
    }
    Ok(StmtKind::PointerAssign { pointer, target: cx.tree.require_target(target)?, bounds })
}

fn pointer_bounds(cx: &mut Context, ranges: &[ast::Argument], rank: u8) -> Checked<PointerBounds> {
    let Some(first) = ranges.first() else { return Ok(PointerBounds::OfTarget) };
    let remaps = matches!(&first.value, ArgumentValue::Range(range) if range.upper.is_some());
    let pairs = each(cx, ranges, |cx, argument| match &argument.value {
        ArgumentValue::Range(range)
            if let Some(lower) = &range.lower
                && range.stride.is_none()
                && range.upper.is_some() == remaps
                && ranges.len() == usize::from(rank) =>
        {
            Ok((integer_expr(cx, lower)?, optional_integer(cx, &range.upper)?))
        }
        _ => cx.tree.fail(
            Code::Syntax,
            argument.span,
            format!("expected {rank} bounds, all like `lower:` or all like `lower:upper`"),
        ),
    })?;
    Ok(match pairs.iter().map(|&(lower, upper)| Some(Bounds { lower, upper: upper? })).collect() {
        Some(bounds) => PointerBounds::Remap(bounds),
        None => PointerBounds::Lower(pairs.iter().map(|&(lower, _)| lower).collect()),
    })
}

fn disassociate(tree: &mut Builder, pointer: ExprId) -> StmtKind {
    let target = tree.null(tree.ty(pointer), tree.rank(pointer), tree.span(pointer));
    StmtKind::PointerAssign { pointer, target, bounds: PointerBounds::OfTarget }
}

pub fn nullify(cx: &mut Context, pointers: &[ast::Expr]) -> Checked<StmtKind> {
    let statements = each(cx, pointers, |cx, written| {
        let pointer = changed_pointer(cx, written)?;
        Ok(Stmt { kind: disassociate(&mut cx.tree, pointer), span: written.span })
    })?;
    Ok(StmtKind::Block(Scope { variables: Vec::new(), statements }))
}
