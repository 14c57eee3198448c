//! Keeps from the scopes what a debugger needs of them.

use std::collections::BTreeMap;

use super::context::Context;
use super::context::scopes::{Origin, Scope, ScopeKind, Scopes};
use super::context::symbol::{Meaning, ScopeId, State, Symbol};
use crate::tree::{Entity, ModuleNames, Names, ProcedureNames, UsedModule, Value};

/// Of one module's names, in one procedure.
const MOST_LISTED: usize = 64;

pub fn gather(cx: &Context) -> Names {
    let (scopes, mut names) = (&cx.scopes, Names::default());
    for id in scopes.scope_ids() {
        let scope = scopes.at(id);
        names.variables.extend(scope.names.values().filter_map(|&it| match scopes.symbol(it).state {
            State::Resolved(Meaning::Variable(id)) => Some(id),
            _ => None,
        }));
        let Some(unit) = scope.unit.filter(|_| scope.origin == Origin::ThisFile) else { continue };
        match (scope.kind, module_of(scope), scope.procedure) {
            (ScopeKind::Module, Some(name), _) => names.modules.push(ModuleNames {
                name: name.into(),
                span: unit.span,
                variables: scope.variables.clone(),
                constants: constants(scopes, scope),
            }),
            (ScopeKind::Procedure, _, Some(procedure)) => {
                let module = scopes.outwards(id).find_map(|it| module_of(scopes.at(it)));
                let (constants, used) = (constants(scopes, scope), used(scopes, id, module));
                let module = module.map(String::from);
                names.procedures.insert(procedure, ProcedureNames { module, end: unit.end, constants, used });
            }
            _ => {}
        }
    }
    names
}

/// A submodule counts as its ancestor.
fn module_of<'s>(scope: &'s Scope) -> Option<&'s str> {
    scope.module.as_deref()?.split('@').next()
}

fn constants(scopes: &Scopes, scope: &Scope) -> Vec<(Entity, Value)> {
    let constant = |symbol: &Symbol| match &symbol.state {
        State::Resolved(Meaning::Constant(it)) => Some((it.entity.clone(), it.value.clone())),
        _ => None,
    };
    scope.own.iter().filter_map(|&it| constant(scopes.symbol(it))).collect()
}

fn used(scopes: &Scopes, procedure: ScopeId, own_module: Option<&str>) -> Vec<UsedModule> {
    let mut visible = BTreeMap::new();
    for (name, &symbol) in scopes.outwards(procedure).flat_map(|it| &scopes.at(it).names) {
        visible.entry(name).or_insert(scopes.symbol(symbol));
    }
    let mut by_module: BTreeMap<&str, Vec<(&String, &Symbol)>> = BTreeMap::new();
    for (name, symbol) in visible {
        let home = scopes.at(symbol.scope);
        let may_be_data = matches!(
            symbol.state,
            State::Stored | State::Resolved(Meaning::Variable(_) | Meaning::Constant(_))
        );
        if let Some(module) = module_of(home).filter(|&it| Some(it) != own_module)
            && may_be_data
            && home.origin != Origin::BuiltIn
        {
            let theirs = symbol.key.as_ref().and_then(|key| key.gfortran_module());
            by_module.entry(theirs.unwrap_or(module)).or_default().push((name, symbol));
        }
    }
    let describe = |(module, mut names): (&str, Vec<(&String, &Symbol)>)| {
        let is_whole = names.len() > MOST_LISTED;
        names.retain(|(name, it)| !is_whole || **name != it.name.text || !matches!(it.state, State::Stored));
        let names = names.into_iter().map(|(name, it)| (name.clone(), it.name.text.clone())).collect();
        UsedModule { name: module.into(), is_whole, names }
    };
    by_module.into_iter().map(describe).collect()
}
