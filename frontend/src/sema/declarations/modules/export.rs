//! Makes the interface of a module: its names before its procedures' bodies are analysed, so that those cannot change it,
//! and its effects at the end of the file.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::library::out_of_date;
use super::module_scope;
use super::write_item::{amendment, is_separate_interface, record, register};
use crate::diagnostic::Diagnostic;
use crate::interface::file::ModuleFile;
use crate::interface::format_1::Entry;
use crate::interface::item::Key;
use crate::interface::{Export, Interface, Names};
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::modules::Modules;
use crate::sema::context::scopes::{Origin, Specific};
use crate::sema::context::symbol::{Handle, Meaning, State, SymbolId};
use crate::sema::declarations::resolve_own;
use crate::source::Span;

use crate::tree::Program;

/// The interface of one of this file's modules, but for its effects and versions.
pub struct Draft {
    pub name: String,
    pub span: Span,
    pub interface: Interface,
    pub uses: Vec<String>,
}

/// Of the current scope.
pub fn interface(cx: &mut Context) -> Checked<Interface> {
    let module = cx.scopes.here().module.clone().ok_or(Reported)?;
    let mut has_submodules = module.contains('@');
    cx.modules.homes.insert(module.clone(), cx.scopes.current);
    for id in cx.scopes.here().own.clone() {
        register(cx, id, Key::new(&module, &cx.scopes.symbol(id).name.text));
        if let State::Resolved(Meaning::Procedure(procedure)) = cx.scopes.symbol(id).state {
            has_submodules |= is_separate_interface(cx, procedure);
        }
    }
    gather(cx, has_submodules)
}

/// The interface that compiling these declarations would give, with unknown effects.
pub fn of_declarations<'a>(cx: &mut Context<'a>, entry: &'a Entry) -> Checked<Interface> {
    let scope = module_scope(cx, &entry.unit, Origin::ModuleFile, entry.kinds)?;
    cx.within(scope, |cx| {
        resolve_own(cx);
        if !cx.tree.diagnostics.is_empty() {
            return Err(Reported);
        }
        let version = interface(cx)?.version().without_effects();
        // Format 1 lets every module have submodules.
        let mut whole = gather(cx, true)?;
        whole.heading.version = version;
        Ok(whole)
    })
}

fn gather(cx: &mut Context, for_submodules: bool) -> Checked<Interface> {
    let mut exports = exports(cx);
    let is_whole = for_submodules || !exports.iter().any(|it| it.is_private);
    exports.retain(|it| is_whole || !it.is_private);
    let mut interface = Interface::default();
    let keys = exports.iter().flat_map(|it| it.item.iter().chain(it.specifics.iter().flatten()));
    add_items(cx, keys.cloned().collect(), &mut interface)?;
    let amended = cx.scopes.enclosing().flat_map(|scope| &cx.scopes.at(scope).amended);
    let mut amended: BTreeMap<_, _> =
        amended.filter_map(|it| Some((cx.modules.keys.get(it)?.clone(), *it))).collect();
    let module = cx.scopes.here().module.as_deref();
    amended.retain(|key, _| Some(key.module()) != module && interface.items.contains_key(key));
    let (amendments, needs): (_, Vec<_>) =
        amended.iter().filter_map(|(key, &it)| amendment(cx, key, it)).unzip();
    add_items(cx, needs.concat(), &mut interface)?;
    interface.names =
        Names { exports, prefix: is_whole.then(|| cx.scopes.here().prefix.clone()), amendments };
    Ok(interface)
}

/// A submodule has its ancestors' names too.
fn exports(cx: &Context) -> Vec<Export> {
    let scopes = cx.scopes.enclosing().map(|scope| cx.scopes.at(scope));
    let mut names: Vec<_> =
        scopes.flat_map(|scope| scope.names.keys().chain(scope.generics.keys())).collect();
    names.retain(|name| !name.contains(' '));
    names.sort_unstable();
    names.dedup();
    let export = |name: &String| {
        let (symbol, generic) = (cx.scopes.find(name), cx.scopes.find_generic(name));
        let mut specifics: Vec<_> =
            generic.iter().flatten().filter_map(|&it| specific_key(cx, name, it)).collect();
        specifics.dedup();
        Export {
            name: name.clone(),
            item: symbol.and_then(|it| symbol_key(cx, it)),
            specifics: (!generic.is_empty()).then_some(specifics),
            is_ambiguous: symbol.is_some_and(|it| matches!(cx.scopes.symbol(it).state, State::Ambiguous)),
            is_private: !cx.scopes.here().is_public(name),
        }
    };
    names.into_iter().map(export).collect()
}

fn symbol_key(cx: &Context, id: SymbolId) -> Option<Key> {
    let symbol = cx.scopes.symbol(id);
    let scope = Some(cx.scopes.at(symbol.scope)).filter(|it| it.origin == Origin::BuiltIn);
    symbol.key.clone().or_else(|| Some(Key::new(scope?.module.as_ref()?, &symbol.name.text)))
}

/// An intrinsic module's generic stands for its specifics, whose names a later accc may change.
fn specific_key(cx: &Context, generic: &str, specific: Specific) -> Option<Key> {
    if let Specific::Written { scope, .. } = specific
        && let scope = cx.scopes.at(scope)
        && scope.origin == Origin::BuiltIn
    {
        let generics = scope.generics.iter().filter(|(_, specifics)| specifics.contains(&specific));
        return Some(Key::new(
            scope.module.as_ref()?,
            generics.map(|(name, _)| name).min_by_key(|&name| (name != generic, name))?,
        ));
    }
    symbol_key(cx, cx.scopes.symbol_of(specific)?)
}

fn add_items(cx: &mut Context, mut pending: Vec<Key>, interface: &mut Interface) -> Checked<()> {
    while let Some(key) = pending.pop() {
        if key.intrinsic_module().is_some() || interface.items.contains_key(&key) {
            continue;
        }
        if cx.modules.unwritten.remove(&key) {
            let record = record(cx, &key)?;
            cx.modules.written.insert(key.clone(), record.into());
        }
        let Modules { written, library, .. } = &cx.modules;
        let Some(record) = written.get(&key).or(library.records.get(&key)) else {
            return Err(super::library::damaged(&mut cx.tree, key.module()));
        };
        pending.extend(record.needs.iter().cloned());
        interface.items.insert(key, record.clone());
    }
    Ok(())
}

/// The files of a file's modules, once the effects of its procedures are known.
pub fn files(
    drafts: Vec<Draft>,
    modules: &Modules,
    program: &Program,
) -> Result<Vec<ModuleFile>, Box<Diagnostic>> {
    let with_effects = |(handle, key): (&Handle, &Key)| {
        let &Handle::Procedure(id) = handle else { return None };
        let record = modules.written.get(key)?.with_effects(&crate::analysis::exported(program, id)?);
        Some((key.clone(), Rc::new(record)))
    };
    let complete: HashMap<_, _> = modules.keys.iter().filter_map(with_effects).collect();
    let mut versions = modules.library.versions.clone();
    let file = |Draft { name, span, mut interface, uses }| {
        for (key, record) in &mut interface.items {
            complete.get(key).into_iter().for_each(|with_effects| *record = with_effects.clone());
        }
        let version_of =
            |module: &str| Some((module.to_owned(), *versions.get(module).filter(|_| module != name)?));
        let mut carried: Vec<_> = interface.items.keys().map(Key::module).collect();
        carried.dedup();
        interface.versions = carried.into_iter().filter_map(version_of).collect();
        interface.heading.uses = uses.iter().filter_map(|it| version_of(it)).collect();
        let version = interface.version();
        (interface.heading.module, interface.heading.version) = (name.clone(), version);
        match versions.insert(name.clone(), version) {
            Some(expected) if !expected.agrees_with(version) => Err(Box::new(out_of_date(&name, None, span))),
            _ => Ok(ModuleFile::new(&interface)),
        }
    };
    drafts.into_iter().map(file).collect()
}
