//! Modules: analysing one, finding one, and `use`.

pub mod built_in;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use self::built_in::{BUILT_IN, mpi_module};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, ScopeKind};
use crate::sema::context::symbol::{Meaning, ScopeId, State};
use crate::sema::declarations::procedure::procedure_scopes;
use crate::sema::declarations::{collect_unit, finish_declarations};
use crate::sema::kinds::Kinds;
use crate::sema::module_file::{self, Entry, ModuleFile, Search};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Effects, ProcId};

pub fn module_name(unit: &ast::Unit) -> Option<String> {
    let name = &unit.name.as_ref()?.text;
    match &unit.kind {
        ast::UnitKind::Module => Some(name.clone()),
        ast::UnitKind::Submodule { ancestor, .. } => Some(format!("{}@{name}", ancestor.text)),
        _ => None,
    }
}

fn is_intrinsic(state: &State) -> bool {
    match state {
        State::Declared(declared) => declared.has(ast::AttributeKind::Intrinsic),
        state => matches!(state, State::Resolved(Meaning::Intrinsic(_))),
    }
}

/// Analyses the declarations of a module, submodule or block data.
pub fn module_scope<'a>(
    cx: &mut Context<'a>,
    unit: &'a ast::Unit,
    origin: Origin,
    kinds: Kinds,
) -> Checked<ScopeId> {
    let name = unit.name.as_ref().map_or("", |name| &name.text);
    if origin == Origin::ThisFile {
        cx.modules.needs.clear();
    }
    let (outer, part) = match &unit.kind {
        ast::UnitKind::Submodule { ancestor, parent } => {
            let text =
                parent.iter().fold(ancestor.text.clone(), |text, parent| format!("{text}@{}", parent.text));
            (user_module(cx, &ast::Name { text, span: ancestor.span })?, format!("S{name}"))
        }
        _ => (ScopeId::FILE, format!("M{name}")),
    };
    let scope = cx.within(outer, |cx| cx.scopes.new_scope(ScopeKind::Module, &part));
    cx.scopes.at_mut(scope).origin = origin;
    cx.scopes.at_mut(scope).kinds = kinds;
    cx.within(scope, |cx| {
        collect_unit(cx, unit);
        finish_declarations(cx);
    });
    Ok(scope)
}

/// Makes a module of this file known to the units after it, and prepares its module file.
pub fn export_module(cx: &mut Context, unit: &ast::Unit, scope: ScopeId) -> Checked<()> {
    let Some(name) = module_name(unit) else { return Ok(()) };
    if cx.modules.defined.iter().any(|module| module.name() == name) {
        return cx.tree.fail(Code::Module, unit.span, format!("module `{name}` is defined twice"));
    }
    let text = module_file::encode(unit, cx.scopes.at(scope).kinds);
    let modules = &mut cx.modules;
    modules.loaded.insert(name.clone(), Ok(scope));
    modules.entries.insert(name.clone(), (text.into(), std::mem::take(&mut modules.needs)));
    let (mut closure, mut pending) = (BTreeMap::new(), vec![&name]);
    while let Some(next) = pending.pop() {
        if let Some((text, needs)) = modules.entries.get(next)
            && closure.insert(next.as_str(), &**text).is_none()
        {
            pending.extend(needs);
        }
    }
    modules.defined.push(ModuleFile::new(&name, &closure));
    Ok(())
}

/// Gives the procedures of other files the effects that are known. Returns the procedures of each module of this one.
pub fn exchange_effects(cx: &mut Context) -> Vec<Vec<ProcId>> {
    let mut members = HashMap::<ScopeId, Vec<ProcId>>::new();
    for (id, scope) in procedure_scopes(cx) {
        let (origin, parent) = (cx.scopes.at(scope).origin, cx.scopes.at(scope).parent);
        parent.into_iter().for_each(|module| members.entry(module).or_default().push(id));
        let procedure = &mut cx.tree[id];
        // What accc's own modules call has no other way to the program's data than its arguments.
        let is_harmless =
            origin == Origin::BuiltIn && (procedure.pure || procedure.link_name == "acc_on_device");
        if procedure.body.is_none() {
            procedure.effects =
                cx.modules.effects.get(&procedure.link_name).cloned().or(is_harmless.then(Effects::default));
        }
    }
    let scopes = cx.modules.defined.iter().map(|module| cx.modules.loaded[module.name()]);
    scopes.map(|scope| scope.ok().and_then(|scope| members.remove(&scope)).unwrap_or_default()).collect()
}

pub fn use_module<'a>(cx: &mut Context<'a>, statement: &'a ast::Use) {
    let name = &statement.module;
    let built_in = BUILT_IN.iter().any(|&(known, _)| known == name.text);
    let intrinsic = statement.intrinsic.unwrap_or_else(|| built_in && !has_user_module(cx, &name.text));
    let module = if intrinsic { cx.built_in_module(name) } else { user_module(cx, name) };
    let Ok(module) = module else {
        cx.scopes.here_mut().incomplete |= !statement.only;
        statement.items.iter().for_each(|item| _ = cx.scopes.define(&item.local, State::Failed));
        return;
    };
    cx.scopes.here_mut().incomplete |= cx.scopes.at(module).incomplete;
    for item in &statement.items {
        if !import(cx, module, &item.remote.text, &item.local.text) && !cx.scopes.at(module).incomplete {
            let scope = cx.scopes.at(module);
            let known = scope.names.keys().chain(scope.generics.keys()).map(String::as_str);
            let remote = &item.remote.text;
            let fault = if known.clone().any(|it| it == remote) { "is private to" } else { "is not in" };
            let error = Diagnostic::error(
                Code::Module,
                item.remote.span,
                format!("`{remote}` {fault} module `{}`", name.text),
            )
            .with_suggestion(remote, known.filter(|it| scope.is_public(it)));
            cx.tree.report(error);
            cx.scopes.define(&item.local, State::Failed);
        }
    }
    if !statement.only {
        let scope = cx.scopes.at(module);
        let renamed = |remote: &str| cx.scopes.here().renamed.contains(&(&name.text, remote));
        let all: Vec<_> =
            scope.names.keys().chain(scope.generics.keys()).filter(|it| !renamed(it)).cloned().collect();
        for name in all {
            import(cx, module, &name, &name);
        }
    }
}

/// Whether the module has such a name.
fn import(cx: &mut Context, module: ScopeId, remote: &str, local: &str) -> bool {
    let from = cx.scopes.at(module);
    if !from.is_public(remote) {
        return false;
    }
    let (symbol, specifics) = (from.names.get(remote).copied(), from.generics.get(remote).cloned());
    // A type-bound operator comes with its type, yet may be listed.
    let found = symbol.is_some() || specifics.is_some() || remote.contains('(');
    if let Some(specifics) = specifics {
        let known = cx.scopes.here_mut().generics.entry(local.into()).or_default();
        for specific in specifics {
            if !known.iter().any(|it| std::ptr::eq(it.name, specific.name)) {
                known.push(specific);
            }
        }
    }
    let Some(symbol) = symbol else { return found };
    match cx.scopes.here().names.get(local).map(|&earlier| (earlier, cx.scopes.symbol(earlier))) {
        None => _ = cx.scopes.here_mut().names.insert(local.into(), symbol),
        Some((earlier, _)) if earlier == symbol => {}
        // Each module that says `intrinsic` means the same procedure.
        Some((_, earlier))
            if is_intrinsic(&earlier.state)
                && is_intrinsic(&cx.scopes.symbol(symbol).state)
                && earlier.name.text == cx.scopes.symbol(symbol).name.text => {}
        Some((_, earlier))
            if earlier.scope == cx.scopes.current && matches!(earlier.state, State::Declared(_)) =>
        {
            let message =
                format!("`{local}` is in the heading, but a `use` statement gives it a meaning too");
            cx.tree.report(Diagnostic::error(Code::Declaration, earlier.name.span, message));
        }
        Some(_) => {
            cx.scopes.define(&ast::Name { text: local.into(), span: Span::default() }, State::Ambiguous);
            // It is an error only if it is used.
            cx.scopes.here_mut().own.pop();
        }
    }
    found
}

fn has_user_module(cx: &Context, name: &str) -> bool {
    cx.scopes.here().origin != Origin::BuiltIn
        && (cx.modules.loaded.contains_key(name)
            || cx.options.module_sources.iter().any(|source| source.name == name)
            || matches!(
                module_file::search(name, &cx.options.module_paths),
                Search::Found(..) | Search::Unusable(..)
            ))
}

pub fn note_use(tree: &mut Builder, name: &ast::Name) {
    if !name.span.is_nowhere() {
        tree.last_use = name.span;
    }
}

fn user_module(cx: &mut Context, name: &ast::Name) -> Checked<ScopeId> {
    cx.modules.needs.push(name.text.clone());
    match cx.modules.loaded.get(&name.text) {
        Some(Err(_)) if !cx.tree.diagnostics.iter().any(Diagnostic::is_error) => {
            return cx.tree.fail(Code::Module, name.span, format!("module `{}` uses itself", name.text));
        }
        Some(&loaded) => return loaded,
        None => note_use(&mut cx.tree, name),
    }
    cx.modules.loaded.insert(name.text.clone(), Err(Reported));
    let text = read_module(cx, name)?;
    let Some(Entry { kinds, unit }) = module_file::entry(&text) else {
        let error = Diagnostic::error(
            Code::Module,
            name.span,
            format!("the file of module `{}` is damaged", name.text),
        );
        return Err(cx.tree.report(error.with_help("compile the module again")));
    };
    let outer_needs = std::mem::take(&mut cx.modules.needs);
    let scope = module_scope(cx, cx.units.alloc(unit), Origin::ModuleFile, kinds);
    let needs = std::mem::replace(&mut cx.modules.needs, outer_needs);
    cx.modules.entries.insert(name.text.clone(), (text, needs));
    cx.modules.loaded.insert(name.text.clone(), scope);
    scope
}

fn read_module(cx: &mut Context, name: &ast::Name) -> Checked<Rc<str>> {
    if let Some(source) = cx.options.module_sources.iter().find(|source| source.name == name.text) {
        return Ok(source.declarations.as_ref().into());
    }
    let carried = cx.modules.carried.get(&name.text).cloned();
    let error = |message| Diagnostic::error(Code::Module, name.span, message);
    let (path, contents) = match (module_file::search(&name.text, &cx.options.module_paths), carried) {
        (Search::Found(path, contents), _) => (path, contents),
        (Search::Foreign(_) | Search::Missing, Some(carried)) => return Ok(carried),
        (Search::Foreign(_) | Search::Missing, None) if name.text == "mpi" => {
            return mpi_module(cx, name.span);
        }
        (search, _) => {
            let error = match search.obstacle() {
                Some((path, why)) => error(format!("cannot use `{}`: {why}", path.display()))
                    .with_help("compile the module's source with this accc"),
                None => error(format!("cannot find module `{}`", name.text))
                    .with_help("compile the file that defines it first, or give its folder with -I")
                    .with_suggestion(&name.text, BUILT_IN.iter().map(|&(known, _)| known)),
            };
            return Err(cx.tree.report(error));
        }
    };
    for (module, text) in module_file::entries(&contents) {
        let modules = &mut cx.modules;
        if module == module_file::EFFECTS {
            modules.effects.extend(serde_json::from_str::<HashMap<_, _>>(text).unwrap_or_default());
            continue;
        }
        let known = modules.entries.get(module).map(|(text, _)| text).or(modules.carried.get(module));
        if known.is_some_and(|known| !module_file::agree(known, text)) {
            let message =
                format!("the modules used here were compiled with different versions of `{module}`");
            let stale = Diagnostic::error(Code::Module, cx.tree.last_use, message);
            cx.tree.report(stale.with_help(format!("compile again what uses `{module}`")));
        }
        cx.modules.carried.insert(module.into(), text.into());
    }
    cx.modules.read.push(path);
    Ok(cx.modules.carried.get(&name.text).cloned().unwrap_or_default())
}
