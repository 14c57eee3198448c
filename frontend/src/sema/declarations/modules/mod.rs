//! Modules: the scope of one, from its text or from its interface, and `use`.

pub mod built_in;
mod cuda_libraries;
pub mod export;
pub mod import;
mod library;
mod read_item;
mod write_item;

use self::built_in::{BUILT_IN, load_built_in};
use super::{collect_unit, finish_declarations};
use crate::diagnostic::{Code, Diagnostic};
use crate::interface::file::{self, Search};
use crate::interface::value::INTRINSIC;
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, ScopeKind};
use crate::sema::context::symbol::{Meaning, ScopeId, State, SymbolId};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::Kinds;

/// Analyses the declarations of a module, submodule or block data.
pub fn module_scope<'a>(
    cx: &mut Context<'a>,
    unit: &'a ast::Unit,
    origin: Origin,
    kinds: Kinds,
) -> Checked<ScopeId> {
    let name = unit.name.as_ref().map_or("", |name| &name.text);
    let (outer, part) = match &unit.kind {
        ast::UnitKind::Submodule { ancestor, parent } => {
            (parent_scope(cx, ancestor, parent.as_ref())?, format!("S{name}"))
        }
        _ => (ScopeId::FILE, format!("M{name}")),
    };
    let id = cx.within(outer, |cx| cx.scopes.new_scope(ScopeKind::Module, &part));
    let (scope, mark) = (cx.scopes.at_mut(id), if origin == Origin::BuiltIn { INTRINSIC } else { "" });
    (scope.origin, scope.kinds) = (origin, kinds);
    scope.module = unit.module_name().map(|name| format!("{mark}{name}"));
    cx.within(id, |cx| {
        collect_unit(cx, unit);
        finish_declarations(cx);
    });
    Ok(id)
}

fn parent_scope(cx: &mut Context, ancestor: &ast::Name, parent: Option<&ast::Name>) -> Checked<ScopeId> {
    let text = parent.iter().fold(ancestor.text.clone(), |text, parent| format!("{text}@{}", parent.text));
    let scope = user_module(cx, &ast::Name { text, span: ancestor.span })?;
    if cx.scopes.at(scope).lacks_private_names {
        let message = format!(
            "module `{}` declares no separate module procedure for a submodule to define",
            ancestor.text
        );
        return cx.tree.fail(Code::Module, ancestor.span, message);
    }
    Ok(scope)
}

pub fn user_module(cx: &mut Context, name: &ast::Name) -> Checked<ScopeId> {
    cx.modules.uses.push(name.text.clone());
    match cx.modules.loaded.get(&name.text) {
        Some(Err(_)) => return Err(library::uses_itself(&mut cx.tree, name)),
        Some(&loaded) => return loaded,
        None => cx.tree.note_use(name.span),
    }
    cx.modules.loaded.insert(name.text.clone(), Err(Reported));
    let options = cx.options;
    let scope = match options.module_sources.iter().find(|source| source.name == name.text) {
        Some(source) => module_scope(cx, &source.outline, Origin::ModuleFile, options.kinds),
        None => library::fetch(cx, name).and_then(|interface| import::scope(cx, &name.text, interface)),
    };
    cx.modules.loaded.insert(name.text.clone(), scope);
    scope
}

fn has_user_module(cx: &Context, name: &str) -> bool {
    cx.scopes.here().origin != Origin::BuiltIn
        && (cx.modules.loaded.contains_key(name)
            || cx.options.module_sources.iter().any(|source| source.name == name)
            || matches!(file::search(name, &cx.options.module_paths), Search::Found(_) | Search::Unusable(_)))
}

pub fn use_module<'a>(cx: &mut Context<'a>, statement: &'a ast::Use) {
    let name = &statement.module;
    let built_in = BUILT_IN.iter().any(|&(known, _)| known == name.text);
    let intrinsic = statement.intrinsic.unwrap_or_else(|| built_in && !has_user_module(cx, &name.text));
    let module = if intrinsic { load_built_in(cx, name) } else { user_module(cx, name) };
    let Ok(module) = module else {
        cx.scopes.here_mut().incomplete |= !statement.only;
        statement.items.iter().for_each(|item| _ = cx.scopes.define(&item.local, State::Failed));
        return;
    };
    let amended = cx.scopes.at(module).amended.clone();
    cx.scopes.here_mut().amended.extend(amended);
    cx.scopes.here_mut().incomplete |= cx.scopes.at(module).incomplete;
    // Nothing can list the declared reductions of intrinsic operators without an interface for them.
    let generics = cx.scopes.at(module).generics.keys();
    let is_intrinsic = |it: &&String| {
        ast::omp::reduction_identifier(it).and_then(ast::ReductionOperator::from_name).is_some()
    };
    for generic in generics.filter(is_intrinsic).cloned().collect::<Vec<_>>() {
        associate(cx, module, &generic, &generic);
    }
    for item in &statement.items {
        let is_reduction = associate_reduction(cx, module, item);
        if !associate(cx, module, &item.remote.text, &item.local.text)
            && !is_reduction
            && !cx.scopes.at(module).incomplete
        {
            let scope = cx.scopes.at(module);
            let known = scope.names.keys().chain(scope.generics.keys()).map(String::as_str);
            let remote = &item.remote.text;
            let fault = match known.clone().any(|it| it == remote) {
                true => "is private to",
                false if scope.lacks_private_names => "is not a public name of",
                false => "is not in",
            };
            let message = format!("`{remote}` {fault} module `{}`", name.text);
            let error = Diagnostic::error(Code::Module, item.remote.span, message);
            cx.tree.report(error.with_suggestion(remote, known.filter(|it| scope.is_public(it))));
            cx.scopes.define(&item.local, State::Failed);
        }
    }
    if !statement.only {
        let scope = cx.scopes.at(module);
        let renamed = |remote: &str| cx.scopes.here().renamed.contains(&(&name.text, remote));
        let all: Vec<_> =
            scope.names.keys().chain(scope.generics.keys()).filter(|it| !renamed(it)).cloned().collect();
        for name in all {
            associate(cx, module, &name, &name);
        }
    }
}

/// Whether the module has a `declare reduction` of that name.
fn associate_reduction(cx: &mut Context, module: ScopeId, item: &ast::UseItem) -> bool {
    let [remote, local] = [&item.remote, &item.local].map(|it| ast::omp::reduction_generics(&it.text));
    cx.scopes.at(module).generics.contains_key(&remote[0])
        && remote.iter().zip(&local).all(|(remote, local)| associate(cx, module, remote, local))
}

/// Whether the module has such a name.
fn associate(cx: &mut Context, module: ScopeId, remote: &str, local: &str) -> bool {
    let from = cx.scopes.at(module);
    if !from.is_public(remote) {
        return false;
    }
    let (symbol, specifics) = (from.names.get(remote).copied(), from.generics.get(remote).cloned());
    // A type-bound operator comes with its type, yet may be listed.
    let found = symbol.is_some() || specifics.is_some() || remote.contains('(');
    if let Some(mut specifics) = specifics {
        let known = cx.scopes.here_mut().generics.entry(local.into()).or_default();
        specifics.retain(|specific| !known.contains(specific));
        known.extend(specifics);
    }
    let Some(symbol) = symbol else { return found };
    let Some(&earlier) = cx.scopes.here().names.get(local) else {
        cx.scopes.here_mut().names.insert(local.into(), symbol);
        return found;
    };
    if earlier == symbol || are_one_intrinsic(cx, earlier, symbol) {
        return found;
    }
    let earlier = cx.scopes.symbol(earlier);
    if earlier.scope == cx.scopes.current && matches!(earlier.state, State::Declared(_)) {
        let message = format!("`{local}` is in the heading, but a `use` statement gives it a meaning too");
        cx.tree.report(Diagnostic::error(Code::Declaration, earlier.name.span, message));
    } else {
        // It is an error only if it is used.
        let ambiguous = cx.scopes.add(local, cx.scopes.current, State::Ambiguous);
        cx.scopes.here_mut().names.insert(local.into(), ambiguous);
    }
    found
}

/// Each module that says `intrinsic` means the same procedure.
fn are_one_intrinsic(cx: &mut Context, first: SymbolId, second: SymbolId) -> bool {
    cx.scopes.symbol(first).name.text == cx.scopes.symbol(second).name.text
        && [first, second].into_iter().all(|id| match &cx.scopes.symbol(id).state {
            State::Declared(declared) => declared.has(ast::AttributeKind::Intrinsic),
            State::Stored | State::Resolved(_) => {
                matches!(cx.meaning(id, Span::default()), Ok(Meaning::Intrinsic(_)))
            }
            _ => false,
        })
}
