//! Makes a scope of an interface. Its symbols have only keys until something asks what they mean.

use std::rc::Rc;

use super::built_in::load_built_in;
use super::library::damaged;
pub use super::read_item::resolve_stored;
use super::{read_item, user_module};
use crate::interface::Interface;
use crate::interface::item::Key;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, ScopeKind, Specific};
use crate::sema::context::symbol::{ScopeId, State, SymbolId};
use crate::source::Span;
use crate::syntax::ast;

pub fn scope(cx: &mut Context, module: &str, interface: Rc<Interface>) -> Checked<ScopeId> {
    let (id, names) = (home(cx, module), &cx.store.interfaces.alloc(interface).names);
    for export in &names.exports {
        let symbol = match &export.item {
            _ if export.is_ambiguous => Some(cx.scopes.add(&export.name, id, State::Ambiguous)),
            Some(key) => Some(symbol(cx, key)?),
            None => None,
        };
        cx.scopes.at_mut(id).names.extend(symbol.map(|symbol| (export.name.clone(), symbol)));
        if let Some(keys) = &export.specifics {
            let all = keys.iter().map(|key| specifics(cx, key)).collect::<Checked<Vec<_>>>()?;
            cx.scopes.at_mut(id).generics.insert(export.name.clone(), all.concat());
        }
        cx.scopes
            .at_mut(id)
            .access
            .extend(export.is_private.then_some((&*export.name, ast::Access::Private)));
    }
    let amended = names.amendments.iter().map(|it| read_item::amend(cx, it)).collect::<Checked<_>>()?;
    let scope = cx.scopes.at_mut(id);
    scope.amended = amended;
    scope.lacks_private_names = names.prefix.is_none();
    scope.prefix = names.prefix.clone().unwrap_or_default();
    Ok(id)
}

pub fn home(cx: &mut Context, module: &str) -> ScopeId {
    if let Some(&known) = cx.modules.homes.get(module) {
        return known;
    }
    let outer = module.split_once('@').map_or(ScopeId::FILE, |(ancestor, _)| home(cx, ancestor));
    let id = cx.within(outer, |cx| cx.scopes.new_scope(ScopeKind::Module, ""));
    let scope = cx.scopes.at_mut(id);
    (scope.origin, scope.module) = (Origin::ModuleFile, Some(module.into()));
    cx.modules.homes.insert(module.into(), id);
    id
}

/// It is the same one whichever module has brought the item.
pub fn symbol(cx: &mut Context, key: &Key) -> Checked<SymbolId> {
    if let Some(&known) = cx.modules.symbols.get(key) {
        return Ok(known);
    }
    if let Some(&declared) = declaring_scope(cx, key)?.and_then(|it| cx.scopes.at(it).names.get(key.name())) {
        return Ok(declared);
    }
    if !cx.modules.library.records.contains_key(key) {
        return Err(damaged(&mut cx.tree, key.module()));
    }
    let home = home(cx, key.module());
    let id = cx.scopes.add(key.name(), home, State::Stored);
    cx.scopes.symbol_mut(id).key = Some(key.clone());
    cx.modules.symbols.insert(key.clone(), id);
    Ok(id)
}

fn specifics<'a>(cx: &mut Context<'a>, key: &Key) -> Checked<Vec<Specific<'a>>> {
    let built_in = declaring_scope(cx, key)?.filter(|_| key.intrinsic_module().is_some());
    match built_in.and_then(|it| cx.scopes.at(it).generics.get(key.name())) {
        Some(all) => Ok(all.clone()),
        None => Ok(vec![Specific::Symbol(symbol(cx, key)?)]),
    }
}

/// The scope of the item's module, if that is analysed from its text.
fn declaring_scope(cx: &mut Context, key: &Key) -> Checked<Option<ScopeId>> {
    let name = |text: &str| ast::Name { text: text.into(), span: Span::default() };
    match key.intrinsic_module() {
        Some(module) => load_built_in(cx, &name(module)).map(Some),
        None if cx.options.module_sources.iter().any(|source| source.name == key.module()) => {
            user_module(cx, &name(key.module())).map(Some)
        }
        None => Ok(None),
    }
}
