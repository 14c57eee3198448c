//! `threadprivate` and `declare target`.

use super::target::{respelt, respelt_clause};
use super::{table, variables};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::directives::declarative::declarative_directive;
use crate::sema::directives::value::{clause_error, word};
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseArgument, DeclarationKind, DirectiveKind};
use crate::tree::{Storage, Value, VarId};

/// Those of the current scope, once its common blocks are laid out.
pub fn declarative_directives(cx: &mut Context) {
    for declaration in cx.scopes.here().late.clone() {
        if let DeclarationKind::OpenMp(directive) = &declaration.kind {
            let _ = table::check(&mut cx.tree, directive).and_then(|()| declare(cx, directive));
        }
    }
}

fn declare(cx: &mut Context, directive: &Directive) -> Checked<()> {
    if directive.parts.has(Part::Threadprivate) {
        let listed = variables(cx, &directive.arguments)?;
        return each(cx, listed, |cx, (id, span)| threadprivate(cx, id, span)).map(drop);
    }
    if !directive.procedures.is_empty() {
        return cx.tree.refuse(directive.span, "`declare reduction` in a `block`");
    }
    let entered = directive.all(ClauseKind::To).chain(directive.all(ClauseKind::Enter));
    let to = directive.arguments.iter().chain(entered.flat_map(|it| &it.arguments));
    let linked = directive.all(ClauseKind::Link).flat_map(|it| &it.arguments);
    let listed = to.map(|it| (it, false)).chain(linked.map(|it| (it, true)));
    each(cx, listed, |cx, (argument, is_link)| declare_target(cx, argument, is_link)).map(drop)
}

fn threadprivate(cx: &mut Context, id: VarId, span: Span) -> Checked<()> {
    let variable = &cx.tree[id];
    let (name, is_own) = (variable.name.clone(), cx.scopes.here().variables.contains(&id));
    if matches!(variable.initial, Some(Value::Target(_) | Value::Procedure(_))) {
        return cx.tree.refuse(span, "a `threadprivate` pointer with an initial target");
    }
    let members = match variable.storage {
        Storage::Static { .. } if is_own => vec![id],
        Storage::Block { block, .. } if is_own => cx.tree[block].members.clone(),
        Storage::Local if is_own && variable.owner == cx.tree.main => {
            cx.tree[id].storage = cx.scopes.static_storage(&name);
            vec![id]
        }
        _ => {
            let message =
                format!("`{name}` must be saved, or of a module or a common block, and be declared here");
            return Err(clause_error(&mut cx.tree, span, message));
        }
    };
    members.into_iter().for_each(|member| cx.tree[member].threadprivate = true);
    Ok(())
}

fn declare_target(cx: &mut Context, argument: &ClauseArgument, is_link: bool) -> Checked<()> {
    let meaning = word(argument).map(|name| cx.lookup(name, argument.span)).transpose()?;
    let mut directive = respelt(DirectiveKind::Declare, Vec::new(), argument.span);
    let is_link = match meaning {
        Some(Some(Meaning::Constant(_))) => return Ok(()),
        Some(Some(Meaning::Variable(id))) if cx.tree[id].storage == Storage::Result => return Ok(()),
        Some(Some(Meaning::Variable(id))) if cx.tree[id].declare.is_some() => return Ok(()),
        // Only a `map` brings what it holds to the device.
        Some(Some(Meaning::Variable(id))) => is_link || cx.tree[id].is_descriptor(),
        Some(Some(Meaning::Procedure(id))) if cx.tree[id].routine.is_some() => return Ok(()),
        Some(_) => {
            (directive.kind, directive.arguments) = (DirectiveKind::Routine, vec![argument.clone()]);
            return declarative_directive(cx, &directive);
        }
        None => is_link,
    };
    let kind = if is_link { ast::ClauseKind::Link } else { ast::ClauseKind::Copyin };
    directive.clauses.push(respelt_clause(kind, std::slice::from_ref(argument), argument.span));
    declarative_directive(cx, &directive)
}
