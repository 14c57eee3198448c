//! What the names at a place mean, for editors. It works on text with errors, as far as that could be analysed.

use std::collections::BTreeMap;

use super::context::Context;
use super::context::modules::Store;
use super::context::scopes::{Origin, Scopes, Specific};
use super::context::symbol::{Meaning, ScopeId, SymbolId};
use super::declarations::Declarations;
use super::declarations::binding::bind_procedures;
use super::options::Options;
use super::units;
use crate::source::Span;
use crate::syntax::{Parsed, ast};
use crate::tree::{Entity, ExprId, Intent, ProcId, Program, Shape, Type, TypeId, Value, VarId};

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
    let store = Store::default();
    let mut cx = Context::new(options, &store, &Declarations);
    units::analyse(&mut cx, &parsed.file);
    let around = cx.scopes.scope_ids().filter(|&id| cx.scopes.at(id).extent.contains(place));
    cx.enter(around.max_by_key(|&id| cx.scopes.at(id).extent.before()).unwrap_or(ScopeId::FILE));
    let mut names = match objects {
        [] => visible(&mut cx, wanted),
        [first, rest @ ..] => {
            type_of(&mut cx, first, rest).map(|ty| members(&mut cx, ty)).unwrap_or_default()
        }
    };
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

fn type_of(cx: &mut Context, first: &str, components: &[String]) -> Option<TypeId> {
    let outer = match cx.lookup(first, Span::default()).ok()?? {
        Meaning::Variable(variable) => cx.tree[variable].ty.derived()?,
        Meaning::Constant(constant) => constant.entity.ty.derived()?,
        Meaning::Type(ty) => ty,
        _ => return None,
    };
    components.iter().try_fold(outer, |ty, name| {
        let mut inherited = lineage(&cx.tree, ty).flat_map(|ty| &cx.tree[ty].components);
        inherited.find(|component| component.name == *name)?.ty.derived()
    })
}

fn lineage(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    std::iter::successors(Some(ty), |&ty| program[ty].parent)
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

fn procedure_text(program: &Program, id: ProcId) -> String {
    let procedure = &program[id];
    if procedure.implicit_interface {
        return format!("external {}", procedure.name);
    }
    let prefix = match (procedure.elemental, procedure.pure) {
        (true, _) => "elemental ",
        (_, true) => "pure ",
        _ => "",
    };
    let word = if procedure.result.is_some() { "function" } else { "subroutine" };
    let dummies: Vec<_> = procedure.dummies.iter().map(|&it| program[it].name.as_str()).collect();
    let routine = procedure.routine.iter().map(|it| format!("!$acc routine {}", it.level.name()));
    let variables = procedure.dummies.iter().chain(&procedure.result).map(|&it| variable_text(program, it));
    let lines: String = routine.chain(variables).map(|line| format!("\n  {line}")).collect();
    format!("{prefix}{word} {}({}){lines}", procedure.name, dummies.join(", "))
}

fn variable_text(program: &Program, id: VarId) -> String {
    let variable = &program[id];
    entity_text(
        program,
        variable,
        &[
            (variable.intent == Some(Intent::In), "intent(in)"),
            (variable.intent == Some(Intent::Out), "intent(out)"),
            (variable.intent == Some(Intent::InOut), "intent(inout)"),
            (variable.optional, "optional"),
            (variable.value, "value"),
            (variable.target, "target"),
        ],
    )
}

fn entity_text(program: &Program, entity: &Entity, attributes: &[(bool, &str)]) -> String {
    let own = [(entity.allocatable, "allocatable"), (entity.pointer, "pointer")];
    let attributes: String =
        own.iter().chain(attributes).filter(|it| it.0).map(|it| format!(", {}", it.1)).collect();
    let bound = |bound: ExprId| match (program.integer(bound), program.whole_variable(bound)) {
        (Some(value), _) => value.to_string(),
        (_, Some(variable)) => program[variable].name.clone(),
        _ => "...".into(),
    };
    let dimensions: Vec<_> = match &entity.shape {
        Shape::Explicit(all) => {
            let range = |lower: String, upper| if lower == "1" { upper } else { format!("{lower}:{upper}") };
            all.iter().map(|bounds| range(bound(bounds.lower), bound(bounds.upper))).collect()
        }
        Shape::AssumedRank => vec!["..".into()],
        Shape::AssumedSize { leading, .. } => {
            leading.iter().map(|bounds| bound(bounds.upper)).chain(["*".into()]).collect()
        }
        other => vec![":".into(); other.rank().into()],
    };
    let shape = if dimensions.is_empty() { String::new() } else { format!("({})", dimensions.join(", ")) };
    let ty = if let Type::Procedure(_) = entity.ty { "procedure()".into() } else { program.spell(entity.ty) };
    format!("{ty}{attributes} :: {}{shape}", entity.name)
}

fn typed_at(unit: &ast::Unit, name: &str) -> Option<Span> {
    unit.declarations.iter().find_map(|declaration| {
        let ast::DeclarationKind::Entities(list) = &declaration.kind else { return None };
        list.entities
            .iter()
            .map(|entity| &entity.name)
            .find(|it| it.text == name && !it.span.is_nowhere())
            .map(|it| it.span)
    })
}
