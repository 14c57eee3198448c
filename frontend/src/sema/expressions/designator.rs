//! Names with subscripts and components: variables, and parts of constants.

use super::call::{bound_call, function_reference, resolve_actuals};
use super::{optional_integer, resolve_expr, value_expr};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::calls::function_result;
use crate::sema::checked::{Checked, each};
use crate::sema::components::{check_component_access, no_component};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::intrinsics::names::is_intrinsic;
use crate::sema::intrinsics::procedure::intrinsic_procedure;
use crate::sema::intrinsics::{apply_intrinsic, intrinsic_function};
use crate::sema::path::{Base, Path, Reference, finish_reference, reopen};
use crate::sema::procedures::procedure_value;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{ASSUMED_RANK, Entity, ExprId, Intrinsic, Length, Shape, Step, Subscript, Type};

pub fn name_of(expr: &ast::Expr) -> Option<ast::Name> {
    match &expr.kind {
        ast::ExprKind::Name(text) => Some(ast::Name { text: text.clone(), span: expr.span }),
        _ => None,
    }
}

fn is_range(arguments: &[ast::Argument]) -> bool {
    matches!(arguments, [ast::Argument { value: ArgumentValue::Range(_), .. }])
}

pub fn resolve_reference(cx: &mut Context, expr: &ast::Expr) -> Checked<ExprId> {
    let reference = partial_reference(cx, expr)?;
    Ok(finish_reference(&mut cx.tree, reference, expr.span))
}

pub fn partial_reference(cx: &mut Context, expr: &ast::Expr) -> Checked<Reference> {
    match &expr.kind {
        _ if let Some(name) = name_of(expr) => named(cx, &name),
        ast::ExprKind::Component { base, name } => {
            let object = partial_reference(cx, base)?;
            select_component(cx, object, base.span, name)
        }
        ast::ExprKind::Apply { base, arguments } => {
            let whole = match &base.kind {
                _ if let Some(name) = name_of(base) => {
                    // An interface body may use its host's names without `import`, but those hide no intrinsic.
                    if is_intrinsic(&name.text) && cx.scopes.is_out_of_sight(&name.text) {
                        let actuals = resolve_actuals(cx, arguments)?;
                        return intrinsic_function(cx, &name.text, &actuals, expr.span).map(Reference::Value);
                    }
                    if !is_subscripted(cx, &name, arguments)? {
                        return function_reference(cx, &name, arguments, expr.span).map(Reference::Value);
                    }
                    named(cx, &name)?
                }
                ast::ExprKind::Component { base: object, name } => {
                    let reference = partial_reference(cx, object)?;
                    if let Some(call) = bound_call(cx, &reference, object.span, name, arguments, expr.span)? {
                        return function_result(&mut cx.tree, call, expr.span).map(Reference::Value);
                    }
                    select_component(cx, reference, object.span, name)?
                }
                _ => partial_reference(cx, base)?,
            };
            let path = reopen(&mut cx.tree, whole)?;
            subscript(cx, path, arguments, expr.span).map(Reference::Path)
        }
        _ => resolve_expr(cx, expr).map(Reference::Value),
    }
}

/// Whether `name(arguments)` is part of a variable or constant, and not a call.
fn is_subscripted(cx: &mut Context, name: &ast::Name, arguments: &[ast::Argument]) -> Checked<bool> {
    if !cx.scopes.find_generic(&name.text).is_empty() {
        return Ok(false);
    }
    Ok(match cx.lookup(&name.text, name.span)? {
        Some(Meaning::Variable(id)) => cx.tree[id].rank() > 0 || is_range(arguments),
        Some(Meaning::Constant(_) | Meaning::Value(_)) => true,
        None => is_range(arguments),
        Some(_) => false,
    })
}

fn named(cx: &mut Context, name: &ast::Name) -> Checked<Reference> {
    let path = |base, entity: &Entity| Path {
        base,
        steps: Vec::new(),
        ty: entity.ty,
        rank: 0,
        open_rank: entity.rank(),
    };
    let what = match cx.lookup_or_imply(name)? {
        Meaning::Variable(id) => return Ok(Reference::Path(path(Base::Variable(id), &cx.tree[id]))),
        Meaning::Constant(it) => {
            return Ok(Reference::Path(path(Base::Constant(it.clone()), &it.entity)));
        }
        Meaning::Value(value) => return Ok(Reference::Value(value)),
        Meaning::Procedure(id) => return Ok(Reference::Value(procedure_value(cx, id, name.span))),
        Meaning::Intrinsic(intrinsic) => {
            let id = intrinsic_procedure(cx, &intrinsic, name.span)?;
            return Ok(Reference::Value(procedure_value(cx, id, name.span)));
        }
        Meaning::Type(_) => "a type",
        Meaning::Namelist(..) => "a namelist group",
        Meaning::StatementFunction(_) => "a statement function",
    };
    cx.tree.fail(Code::TypeMismatch, name.span, format!("`{}` is {what}, not a value", name.text))
}

pub fn select_component(
    cx: &mut Context,
    object: Reference,
    object_span: Span,
    name: &ast::Name,
) -> Checked<Reference> {
    let mut path = reopen(&mut cx.tree, object)?;
    let inquiry = match (path.ty, name.text.as_str()) {
        (Type::Character(..), "len") => Some(Intrinsic::Len),
        (ty, "kind") if ty.kind().is_some() => Some(Intrinsic::Kind),
        _ => None,
    };
    if let Some(inquiry) = inquiry {
        let object = finish_reference(&mut cx.tree, Reference::Path(path), object_span);
        return apply_intrinsic(cx, inquiry, &[object], object_span.to(name.span)).map(Reference::Value);
    }
    if path.open_rank == ASSUMED_RANK {
        return cx.tree.fail(
            Code::TypeMismatch,
            object_span,
            "an assumed-rank array can only be passed on or asked about",
        );
    }
    (path.rank, path.open_rank) = (combined_rank(&mut cx.tree, path.rank, path.open_rank, object_span)?, 0);
    match (path.ty, name.text.as_str()) {
        (Type::Complex(kind), "re" | "im") => {
            path.steps.push(if name.text == "re" { Step::RealPart } else { Step::ImaginaryPart });
            path.ty = Type::Real(kind);
        }
        (Type::Derived(ty) | Type::Class(ty), _) => {
            let Some(steps) = cx.tree.component_path(ty, &name.text) else {
                return no_component(cx, ty, name);
            };
            path.steps.extend(steps);
            if let Some(&Step::Component { of, index }) = path.steps.last() {
                check_component_access(cx, of, index, name.span)?;
                let component = &cx.tree[of].components[index];
                if path.rank > 0 && component.is_descriptor() {
                    let message = format!(
                        "`{}` is allocatable or a pointer, so it cannot be taken from each element of an array",
                        name.text
                    );
                    return cx.tree.fail(Code::TypeMismatch, name.span, message);
                }
                (path.ty, path.open_rank) = (component.ty, component.rank());
            }
        }
        (ty, _) => {
            return cx.tree.fail(
                Code::TypeMismatch,
                name.span,
                format!("{} has no component `{}`", cx.tree.spell(ty), name.text),
            );
        }
    }
    Ok(Reference::Path(path))
}

fn combined_rank(tree: &mut Builder, outer: u8, inner: u8, span: Span) -> Checked<u8> {
    if outer > 0 && inner > 0 {
        return tree.fail(Code::TypeMismatch, span, "only one part of a designator may be an array");
    }
    Ok(outer.max(inner))
}

fn subscript(cx: &mut Context, mut path: Path, arguments: &[ast::Argument], span: Span) -> Checked<Path> {
    if let Some(keyword) = arguments.iter().find_map(|argument| argument.keyword.as_ref()) {
        return cx.tree.fail(Code::Syntax, keyword.span, "a subscript has no keyword");
    }
    match (path.open_rank, path.ty, arguments) {
        (0, Type::Character(kind, length), [ast::Argument { value: ArgumentValue::Range(range), .. }])
            if range.stride.is_none() =>
        {
            let start =
                optional_integer(cx, &range.lower)?.unwrap_or_else(|| cx.tree.integer_constant(1, span));
            let end = optional_integer(cx, &range.upper)?;
            let declared = if let Length::Constant(length) = length { Some(length as i64) } else { None };
            let last = end.map_or(declared, |end| cx.tree.integer(end));
            let count = cx
                .tree
                .integer(start)
                .zip(last)
                .and_then(|(first, last)| crate::tree::trip_count(first, last, 1));
            path.steps.push(Step::Substring { start, end });
            return Ok(Path {
                ty: Type::Character(
                    kind,
                    count.map_or(Length::Assumed, |count| Length::Constant(count as u64)),
                ),
                ..path
            });
        }
        (0, ..) => {
            return cx.tree.fail(
                Code::TypeMismatch,
                span,
                "this is not an array, so it cannot have subscripts",
            );
        }
        (ASSUMED_RANK, ..) => {
            return cx.tree.fail(Code::TypeMismatch, span, "an assumed-rank array cannot have subscripts");
        }
        (rank, ..) if usize::from(rank) != arguments.len() => {
            let message =
                format!("this array has rank {rank}, so it takes {rank} subscripts, not {}", arguments.len());
            return cx.tree.fail(Code::TypeMismatch, span, message);
        }
        _ => {}
    }
    let subscripts = each(cx, arguments, one_subscript)?;
    let index =
        |subscript: &Subscript| if let Subscript::Index(index) = subscript { Some(*index) } else { None };
    let indices: Vec<_> = subscripts.iter().filter_map(index).collect();
    let rank = (subscripts.len() - indices.len()) as u8;
    if let (Base::Variable(id), [], Some(Subscript::Range { upper: None, .. })) =
        (&path.base, &path.steps[..], subscripts.last())
        && matches!(cx.tree[*id].shape, Shape::AssumedSize { .. })
    {
        return cx.tree.fail(
            Code::TypeMismatch,
            span,
            "a section of an assumed-size array needs its last upper bound",
        );
    }
    path.steps.push(if rank == 0 { Step::Element(indices) } else { Step::Section(subscripts) });
    Ok(Path { rank: combined_rank(&mut cx.tree, path.rank, rank, span)?, open_rank: 0, ..path })
}

fn one_subscript(cx: &mut Context, argument: &ast::Argument) -> Checked<Subscript> {
    match &argument.value {
        ArgumentValue::Range(range) => {
            let parts = each(cx, [&range.lower, &range.upper, &range.stride], optional_integer)?;
            if parts[2].is_some_and(|stride| cx.tree.integer(stride) == Some(0)) {
                return cx.tree.fail(Code::Constant, argument.span, "a stride cannot be zero");
            }
            Ok(Subscript::Range { lower: parts[0], upper: parts[1], stride: parts[2] })
        }
        ArgumentValue::Expr(expr) => {
            let index = value_expr(cx, expr)?;
            match (cx.tree.ty(index), cx.tree.rank(index)) {
                (Type::Integer(_), 0) => Ok(Subscript::Index(index)),
                (Type::Integer(_), 1) => Ok(Subscript::Vector(index)),
                (Type::Real(_), 0) => {
                    cx.tree.report(Diagnostic::warning(
                        Code::TypeMismatch,
                        expr.span,
                        "this real subscript is truncated",
                    ));
                    cx.tree.convert(index, cx.tree.default_integer()).map(Subscript::Index)
                }
                _ => cx.tree.expected(index, "an integer subscript"),
            }
        }
        _ => cx.tree.fail(Code::Syntax, argument.span, "expected a subscript"),
    }
}
