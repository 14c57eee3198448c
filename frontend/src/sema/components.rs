//! Which components and bindings can be named, and from where.

use super::checked::{Checked, Reported};
use super::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::TypeId;

/// Whether a component is private to a module other than the current one.
pub fn is_hidden(cx: &Context, of: TypeId, index: usize) -> bool {
    let facts = &cx.types[&of];
    facts.components[index].is_private && !cx.scopes.is_inside(facts.scope)
}

pub fn check_component_access(cx: &mut Context, of: TypeId, index: usize, span: Span) -> Checked<()> {
    if is_hidden(cx, of, index) && !span.is_nowhere() {
        let ty = &cx.tree[of];
        let message = format!("`{}` is a private component of type `{}`", ty.components[index].name, ty.name);
        return cx.tree.fail(Code::Undeclared, span, message);
    }
    if cx.types[&of].components[index].is_opaque {
        let name = &cx.tree[of].components[index].name;
        let what = format!("`{name}`, a pointer component of a type that gfortran compiled");
        return cx.tree.refuse(span, what);
    }
    Ok(())
}

/// `slot` is that of a specific binding, and none for a generic.
pub fn check_binding_access(
    cx: &mut Context,
    of: TypeId,
    name: &str,
    slot: Option<usize>,
    span: Span,
) -> Checked<()> {
    let module = cx.types[&of].bound.as_ref().and_then(|bound| match slot {
        Some(slot) => bound.slots[slot].private_to,
        None => bound.private_generics.get(name).copied(),
    });
    if module.is_some_and(|module| !cx.scopes.is_inside(module)) && !span.is_nowhere() {
        let message = format!("`{name}` is a private binding of type `{}`", cx.tree[of].name);
        return cx.tree.fail(Code::Undeclared, span, message);
    }
    Ok(())
}

pub fn no_component<T>(cx: &mut Context, ty: TypeId, name: &ast::Name) -> Checked<T> {
    if cx.types[&ty].incomplete {
        return Err(Reported);
    }
    let lineage = std::iter::successors(Some(ty), |&it| cx.tree[it].parent);
    let components = lineage.flat_map(|it| &cx.tree[it].components).map(|it| it.name.as_str());
    let known = components.chain(cx.tree[ty].bindings.iter().map(|it| it.name.as_str()));
    let message = format!("type `{}` has no component `{}`", cx.tree[ty].name, name.text);
    let error = Diagnostic::error(Code::Undeclared, name.span, message)
        .with_suggestion(&name.text, known.filter(|it| *it != name.text));
    Err(cx.tree.report(error))
}
