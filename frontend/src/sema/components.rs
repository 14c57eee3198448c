//! Which components can be named, and from where.

use super::checked::{Checked, Reported};
use super::context::Context;
use super::context::types::Pass;
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::TypeId;

/// Whether a component is private to a module other than the current one.
pub fn is_hidden(cx: &Context, of: TypeId, index: usize) -> bool {
    let facts = &cx.types[&of];
    let written = facts.attributes[index].iter().find_map(|attribute| match attribute.kind {
        AttributeKind::Access(access) => Some(access == ast::Access::Private),
        _ => None,
    });
    let is_parent = index == 0 && cx.tree[of].parent.is_some();
    let private = written.unwrap_or(facts.definition.private_components && !is_parent);
    private && !cx.scopes.is_inside(facts.scope)
}

pub fn check_component_access(cx: &mut Context, of: TypeId, index: usize, name: &ast::Name) -> Checked<()> {
    if is_hidden(cx, of, index) && !name.span.is_nowhere() {
        let message = format!("`{}` is a private component of type `{}`", name.text, cx.tree[of].name);
        return cx.tree.fail(Code::Undeclared, name.span, message);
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

pub fn component_pass<'a>(cx: &Context<'a>, of: TypeId, index: usize) -> Pass<'a> {
    Pass::of(cx.types[&of].attributes[index].iter().copied())
}
