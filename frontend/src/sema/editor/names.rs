//! The names that are visible at a place, and how each is declared.

use std::collections::BTreeMap;

use super::describe::{entity_text, procedure_text, variable_text};
use super::place::{analysed, enter_scope_at, lineage, type_of, typed_at};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, Scopes, Specific};
use crate::sema::context::symbol::{Meaning, ScopeId, SymbolId};
use crate::sema::declarations::binding::bind_procedures;
use crate::sema::options::Options;
use crate::source::Span;
use crate::syntax::Parsed;
use crate::tree::{Type, TypeId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Variable,
    Constant,
    Procedure,
    Type,
    Component,
}

#[derive(Debug)]
pub struct Named {
    pub name: String,
    pub kind: NameKind,
    /// As a program would write it, on one line or several.
    pub declaration: String,
    pub home: Home,
}

/// Where something is declared.
#[derive(Debug)]
pub enum Home {
    Here(Span),
    /// In a module of another file, under these names: its own, after that of its type if it is a component.
    Module(String, Vec<String>),
    /// Outside any module: only its interface, if that, is at this span.
    External(Span),
}

/// The names visible at `place` that pass the test; or, after `a%b%`, the components of `objects = [a, b]`.
pub fn names_at(
    parsed: &Parsed,
    options: &Options,
    place: Span,
    objects: &[String],
    wanted: &dyn Fn(&str) -> bool,
) -> Vec<Named> {
    let mut names = analysed(parsed, options, |cx| {
        enter_scope_at(cx, place);
        match objects {
            [] => visible(cx, wanted),
            [first, rest @ ..] => type_of(cx, first, rest).map(|ty| members(cx, ty)).unwrap_or_default(),
        }
    });
    names.retain(|named| wanted(&named.name));
    names
}

fn visible(cx: &mut Context, wanted: &dyn Fn(&str) -> bool) -> Vec<Named> {
    let (mut symbols, mut generics) = (BTreeMap::new(), BTreeMap::new());
    for scope in cx.scopes.enclosing().map(|id| cx.scopes.at(id)) {
        for (name, &symbol) in scope.names.iter().filter(|(name, _)| wanted(name) && !name.contains(' ')) {
            symbols.entry(name.clone()).or_insert(symbol);
        }
        for (name, specifics) in scope.generics.iter().filter(|(name, _)| wanted(name) && !name.contains('('))
        {
            generics.entry(name.clone()).or_insert(specifics.clone());
        }
    }
    generics.retain(|name, _| !symbols.contains_key(name));
    let mut names: Vec<_> = symbols.into_iter().filter_map(|(name, id)| named_symbol(cx, name, id)).collect();
    names.extend(generics.into_iter().filter_map(|(name, specifics)| {
        let symbols = specifics.iter().filter_map(|&it| Some(cx.scopes.symbol(cx.scopes.symbol_of(it)?)));
        let listed: Vec<_> = symbols.map(|symbol| symbol.name.text.as_str()).collect();
        let (scope, span) = match *specifics.first()? {
            Specific::Written { scope, name } => (scope, name.span),
            Specific::Symbol(id) => (cx.scopes.symbol(id).scope, cx.scopes.symbol(id).name.span),
        };
        Some(Named {
            declaration: format!("interface {name}\n  procedure {}", listed.join(", ")),
            home: home_of(&cx.scopes, scope, span, &[&name]),
            name,
            kind: NameKind::Procedure,
        })
    }));
    names
}

fn named_symbol(cx: &mut Context, name: String, id: SymbolId) -> Option<Named> {
    let meaning = cx.meaning(id, Span::default()).ok()?;
    let symbol = cx.scopes.symbol(id);
    let mut home = home_of(&cx.scopes, symbol.scope, symbol.name.span, &[&symbol.name.text]);
    let (kind, declaration) = match meaning {
        Meaning::Variable(variable) => {
            // A dummy is first named in its heading, but is better shown where it gets its type.
            let typed = cx.scopes.at(symbol.scope).unit.and_then(|unit| typed_at(unit, &symbol.name.text));
            home = typed.map_or(home, Home::Here);
            (NameKind::Variable, variable_text(&cx.tree, variable))
        }
        Meaning::Constant(constant) => {
            let value = match constant.value {
                Value::Integer(value) => format!(" = {value}"),
                Value::Real(value) if constant.entity.ty == Type::Real(4) => {
                    format!(" = {:?}", value as f32)
                }
                Value::Real(value) => format!(" = {value:?}"),
                Value::Logical(value) => format!(" = .{value}."),
                _ => String::new(),
            };
            (NameKind::Constant, entity_text(&cx.tree, &constant.entity, &[(true, "parameter")]) + &value)
        }
        Meaning::Procedure(procedure) => {
            let is_external = cx.tree[procedure].link_name == format!("{name}_");
            if is_external && cx.tree[procedure].body.is_none() {
                home = Home::External(symbol.name.span);
            }
            (NameKind::Procedure, procedure_text(&cx.tree, procedure))
        }
        Meaning::Type(ty) => {
            let components = cx.tree[ty].components.iter();
            let lines: String =
                components.map(|it| format!("\n  {}", entity_text(&cx.tree, it, &[]))).collect();
            (NameKind::Type, format!("type {name}{lines}"))
        }
        _ => return None,
    };
    Some(Named { name, kind, declaration, home })
}

fn home_of(scopes: &Scopes, scope: ScopeId, span: Span, path: &[&str]) -> Home {
    let scope = scopes.at(scope);
    match scope.module.as_ref().and_then(|name| name.rsplit('@').next()) {
        Some(module) if scope.origin != Origin::ThisFile => {
            Home::Module(module.into(), path.iter().map(|&name| name.into()).collect())
        }
        _ => Home::Here(span),
    }
}

fn members(cx: &mut Context, ty: TypeId) -> Vec<Named> {
    bind_procedures(cx, ty);
    let mut members = Vec::new();
    for owner in lineage(&cx.tree, ty) {
        members.extend(cx.tree[owner].components.iter().map(|component| Named {
            name: component.name.clone(),
            kind: NameKind::Component,
            declaration: entity_text(&cx.tree, component, &[]),
            home: home_of(
                &cx.scopes,
                cx.types[&owner].scope,
                component.span,
                &[&cx.tree[owner].name, &component.name],
            ),
        }));
    }
    members.extend(cx.tree[ty].bindings.iter().map(|binding| {
        let procedure = &cx.tree[binding.procedure];
        Named {
            name: binding.name.clone(),
            kind: NameKind::Procedure,
            declaration: procedure_text(&cx.tree, binding.procedure),
            home: home_of(&cx.scopes, cx.types[&ty].scope, procedure.span, &[&procedure.name]),
        }
    }));
    members
}
