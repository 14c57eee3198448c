//! Derived types: components and extension.

use super::entity::{declared_entity, initial_value};
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::components::is_hidden;
use crate::sema::context::Context;
use crate::sema::context::symbol::{Declared, Meaning, SymbolId};
use crate::sema::context::types::{ComponentFacts, Pass, TypeFacts};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Component, DerivedType, Entity, Length, Program, Shape, Step, Type, TypeId};

/// A type of two of a type of two of a type... is short to write, and every walk over it takes for ever.
const MAX_PARTS: usize = 100_000;

pub fn derived_type<'a>(
    cx: &mut Context<'a>,
    symbol: SymbolId,
    definition: &'a ast::DerivedType,
) -> Checked<TypeId> {
    let name = &definition.name;
    let kinds = || definition.attributes.iter().map(|attribute| &attribute.kind);
    let link_name = format!("{}T{}", cx.scopes.here().prefix, name.text);
    let id = cx.tree.types.push(DerivedType {
        sequence: definition.sequence || kinds().any(|kind| matches!(kind, AttributeKind::Bind(_))),
        is_abstract: kinds().any(|kind| *kind == AttributeKind::Abstract),
        ..DerivedType::new(&name.text, link_name, name.span)
    });
    cx.types.insert(id, TypeFacts::new(Some(definition), cx.scopes.current));
    cx.scopes.publish(symbol, Meaning::Type(id));
    if let Some(AttributeKind::Extends(written)) =
        kinds().find(|kind| matches!(kind, AttributeKind::Extends(_)))
    {
        let parent = cx.type_named(written)?;
        let entity = Entity::new(&written.text, written.span, Type::Derived(parent), Shape::Scalar);
        add_component(
            cx,
            id,
            Component { entity, initial: None },
            ComponentFacts { is_private: false, is_opaque: false, pass: Pass::First },
        )?;
        cx.tree[id].parent = Some(parent);
    }
    let components = definition.components.iter().flat_map(Declared::of_statement);
    let outcome = each(cx, components, |cx, (name, declared)| {
        let entity = declared_entity(cx, name, &declared)?;
        if matches!(entity.ty, Type::Character(_, Length::Expr(_)))
            || cx.tree.entity_layout(&entity).is_none()
        {
            return cx.tree.fail(
                Code::Constant,
                name.span,
                "a component must have constant bounds and length",
            );
        }
        if let Some(&Step::Component { of, index }) =
            cx.tree.component_path(id, &name.text).as_ref().and_then(|it| it.last())
            && !is_hidden(cx, of, index)
        {
            return cx.tree.fail(
                Code::Declaration,
                name.span,
                format!("there is already a component `{}`", name.text),
            );
        }
        let initial = declared.initial.map(|initial| initial_value(cx, &entity, initial)).transpose()?;
        let has = |access| declared.has(AttributeKind::Access(access));
        let is_private =
            has(ast::Access::Private) || definition.private_components && !has(ast::Access::Public);
        let facts = ComponentFacts {
            is_private,
            is_opaque: false,
            pass: Pass::of(declared.attributes.iter().copied()),
        };
        add_component(cx, id, Component { entity, initial }, facts)
    });
    let inherited = cx.tree[id].parent.is_some_and(|parent| cx.types[&parent].incomplete);
    cx.types.entry(id).and_modify(|facts| facts.incomplete = inherited || outcome.is_err());
    Ok(id)
}

pub fn add_component<'a>(
    cx: &mut Context<'a>,
    id: TypeId,
    component: Component,
    its_facts: ComponentFacts<'a>,
) -> Checked<()> {
    if embeds(&cx.tree, &component, id) {
        return cx.tree.fail(
            Code::Declaration,
            component.span,
            format!("type `{}` cannot contain itself", cx.tree[id].name),
        );
    }
    let inner = component.ty.derived().filter(|_| !component.is_descriptor());
    let parts = cx.types[&id].parts + 1 + inner.map_or(0, |inner| cx.types[&inner].parts);
    if parts > MAX_PARTS {
        let message = format!("a type may have {MAX_PARTS} components, counting those of its components");
        return cx.tree.fail(Code::Limit, component.span, message);
    }
    cx.tree[id].components.push(component);
    cx.types.entry(id).and_modify(|facts| {
        facts.components.push(its_facts);
        facts.parts = parts;
    });
    Ok(())
}

fn embeds(program: &Program, entity: &Entity, wanted: TypeId) -> bool {
    let inner = entity.ty.derived().filter(|_| !entity.is_descriptor());
    inner
        .is_some_and(|id| id == wanted || program[id].components.iter().any(|it| embeds(program, it, wanted)))
}
