//! Array and structure constructors.

use std::collections::HashMap;

use super::loop_control::loop_control;
use super::type_spec::type_spec;
use super::value_expr;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::calls::actual::{Actual, arrange};
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::components::check_component_access;
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::procedures::procedure_value;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Component, ExprId, ExprKind, Item, Length, Step, Type, TypeId, Value};

pub fn array_constructor(
    cx: &mut Context,
    spec: Option<&ast::TypeSpec>,
    items: &[ast::Expr],
    span: Span,
) -> Checked<ExprId> {
    let written = spec.map(|spec| type_spec(cx, spec)).transpose()?;
    let mut values = Vec::new();
    let items = constructor_items(cx, items, written, &mut values)?;
    let Some(ty) = written.or(values.first().map(|&first| cx.tree.ty(first))) else {
        return cx.tree.fail(
            Code::TypeMismatch,
            span,
            "an empty array constructor needs a type, as in `[integer ::]`",
        );
    };
    let ty = ty.derived().map_or(ty, Type::Derived);
    let differs = |value: &&ExprId| match (ty, cx.tree.ty(**value)) {
        (Type::Character(_, Length::Constant(a)), Type::Character(_, Length::Constant(b))) => {
            a != b && written.is_none()
        }
        (_, other) => !cx.tree.accepts(ty, other) || ty == Type::Unlimited,
    };
    if let Some(&other) = values.iter().find(differs) {
        return cx.tree.expected(other, &format!("{}, like the first item", cx.tree.spell(ty)));
    }
    let length = match written {
        Some(Type::Character(_, Length::Constant(length))) => {
            Some(cx.tree.integer_constant(length as i64, span))
        }
        Some(Type::Character(_, Length::Expr(length))) => Some(length),
        Some(Type::Character(..)) => {
            return cx.tree.fail(Code::Declaration, span, "the length here must be a number");
        }
        _ => None,
    };
    Ok(cx.tree.make(ExprKind::Array { items, length }, ty, 1, span))
}

fn constructor_items(
    cx: &mut Context,
    items: &[ast::Expr],
    ty: Option<Type>,
    values: &mut Vec<ExprId>,
) -> Checked<Vec<Item>> {
    each(cx, items, |cx, item| {
        if let ast::ExprKind::ImpliedDo { items, control: written } = &item.kind {
            return cx.in_construct(|cx| {
                let variable = cx.index_variable(&written.variable, None)?;
                let control = loop_control(cx, variable, written)?;
                cx.scopes.bind(&written.variable, Meaning::Variable(variable));
                Ok(Item::ImpliedDo { control, items: constructor_items(cx, items, ty, values)? })
            });
        }
        let value = value_expr(cx, item)?;
        let value = ty.map_or(Ok(value), |ty| cx.tree.convert(value, ty))?;
        values.push(value);
        Ok(Item::Value(value))
    })
}

pub fn structure_constructor(
    cx: &mut Context,
    ty: TypeId,
    actuals: &[Actual],
    span: Span,
) -> Checked<ExprId> {
    if cx.types[&ty].incomplete {
        return Err(Reported);
    }
    let mut lineage: Vec<_> = std::iter::successors(Some(ty), |&it| cx.tree[it].parent).collect();
    lineage.reverse();
    // Values in order skip the parent components, which only a keyword can name.
    let own = |&id: &TypeId| {
        (usize::from(cx.tree[id].parent.is_some())..cx.tree[id].components.len())
            .map(move |index| (id, index))
    };
    let places: Vec<_> = lineage.iter().flat_map(own).chain(lineage[1..].iter().map(|&id| (id, 0))).collect();
    let component = |&(id, index): &(TypeId, usize)| &cx.tree[id].components[index];
    // An extension may give a component the name of one that is private to its parent.
    let keyword = |place| {
        let name = component(place).name.as_str();
        let path = cx.tree.component_path(ty, name).unwrap_or_default();
        if matches!(path.last(), Some(&Step::Component { of, index }) if (of, index) == *place) {
            name
        } else {
            ""
        }
    };
    let keywords: Vec<_> = places.iter().map(keyword).collect();
    let mut actuals = actuals.to_vec();
    if let Some(first) =
        actuals.first().filter(|first| first.keyword.is_none()).map(|first| cx.tree.ty(first.value))
        && let Some(generation) =
            lineage[..lineage.len() - 1].iter().position(|&it| Some(it) == first.derived())
        && lineage
            .iter()
            .flat_map(own)
            .next()
            .is_none_or(|place| !cx.tree.accepts(component(&place).ty, first))
    {
        // A value of an ancestor's type may stand for all the components inherited from it.
        let later = &lineage[generation + 1..];
        for (actual, place) in
            actuals.iter_mut().zip([(later[0], 0)].into_iter().chain(later.iter().flat_map(own)))
        {
            actual.keyword.get_or_insert(ast::Name { text: component(&place).name.clone(), span });
        }
    }
    let given = arrange(&cx.tree, &cx.tree[ty].name, &keywords, Vec::new(), &actuals);

    let values = given.map_err(|error| cx.tree.report(error))?;
    let given: HashMap<_, _> =
        places.into_iter().zip(values).filter_map(|(place, it)| Some((place, it?))).collect();
    assemble(cx, ty, &given, span)
}

fn assemble(
    cx: &mut Context,
    ty: TypeId,
    given: &HashMap<(TypeId, usize), ExprId>,
    span: Span,
) -> Checked<ExprId> {
    let parent = cx.tree[ty].parent;
    let values =
        each(cx, cx.tree[ty].components.clone().iter().enumerate(), |cx, (index, component)| {
            match (given.get(&(ty, index)).copied(), parent) {
                (Some(value), _) => {
                    check_component_access(cx, ty, index, cx.tree.span(value))?;
                    component_value(&mut cx.tree, component, value)
                }
                (None, Some(parent)) if index == 0 => assemble(cx, parent, given, span),
                (None, _) => omitted_component(cx, component, span),
            }
        })?;
    Ok(cx.tree.make(ExprKind::Structure(values), Type::Derived(ty), 0, span))
}

fn component_value(tree: &mut Builder, component: &Component, value: ExprId) -> Checked<ExprId> {
    let span = tree.span(value);
    if tree.is_null(value) && (component.pointer || component.allocatable) {
        return Ok(tree.null(component.ty, component.rank(), span));
    }
    let broadcast = tree.rank(value) == 0 && !component.is_descriptor();
    if (tree.rank(value) != component.rank() && !broadcast)
        || (component.pointer && !tree.accepts(component.ty, tree.ty(value)))
    {
        return tree.expected(
            value,
            &format!("{} of rank {} for `{}`", tree.spell(component.ty), component.rank(), component.name),
        );
    }
    if component.pointer {
        return tree.require_target(value);
    }
    let value = tree.convert(value, component.ty)?;
    if let Some(constant) = tree.constant(value).filter(|_| !component.allocatable) {
        tree.fit(constant.clone(), component, span)?;
    }
    Ok(value)
}

fn omitted_component(cx: &mut Context, component: &Component, span: Span) -> Checked<ExprId> {
    let has_no_parts = |id: TypeId| cx.tree[id].components.is_empty().then(|| Value::Structure([].into()));
    let default = cx.tree.default_value(component.ty).or_else(|| has_no_parts(component.ty.derived()?));
    match (component.initial.clone(), default) {
        (Some(Value::Target(target)), _) => Ok(target),
        (Some(Value::Procedure(id)), _) => Ok(procedure_value(cx, id, span)),
        (Some(Value::Null), _) => Ok(cx.tree.null(component.ty, component.rank(), span)),
        (None, _) if component.allocatable => Ok(cx.tree.null(component.ty, component.rank(), span)),
        (Some(value), _) | (None, Some(value)) if !component.pointer => {
            Ok(cx.tree.make_constant(value, component.ty, span))
        }
        _ => cx.tree.fail(Code::Argument, span, format!("component `{}` needs a value", component.name)),
    }
}
