//! Looking names up from a place in the text.

use crate::sema::context::Context;
use crate::sema::context::modules::Store;
use crate::sema::context::symbol::{Meaning, ScopeId};
use crate::sema::context::types::Pass;
use crate::sema::declarations::Declarations;
use crate::sema::options::Options;
use crate::sema::units;
use crate::source::Span;
use crate::syntax::{Parsed, ast};
use crate::tree::{ProcId, Program, Type, TypeId};

pub fn analysed<T>(parsed: &Parsed, options: &Options, ask: impl FnOnce(&mut Context) -> T) -> T {
    let store = Store::default();
    let mut cx = Context::new(options, &store, &Declarations);
    units::analyse(&mut cx, &parsed.file);
    ask(&mut cx)
}

pub fn enter_scope_at(cx: &mut Context, place: Span) {
    let around = cx.scopes.scope_ids().filter(|&id| cx.scopes.at(id).extent.contains(place));
    cx.enter(around.max_by_key(|&id| cx.scopes.at(id).extent.before()).unwrap_or(ScopeId::FILE));
}

/// The procedures that `a%b(...)` may call, each with the place of the dummy that gets `a`.
pub fn callees(cx: &mut Context, designator: &[String]) -> Vec<(ProcId, Option<usize>)> {
    let Some((name, objects)) = designator.split_last() else { return Vec::new() };
    let Some((first, rest)) = objects.split_first() else {
        let specifics = cx.scopes.find_generic(name).concat();
        let mut symbols: Vec<_> = specifics.into_iter().filter_map(|it| cx.scopes.symbol_of(it)).collect();
        symbols.extend(cx.scopes.find(name).filter(|it| !symbols.contains(it)));
        let procedure = |symbol| match cx.meaning(symbol, Span::default()).ok()? {
            Meaning::Procedure(id) => Some((id, None)),
            Meaning::Variable(id) => Some((interface(cx.tree[id].ty)?, None)),
            _ => None,
        };
        return symbols.into_iter().filter_map(procedure).collect();
    };
    let Some(ty) = type_of(cx, first, rest) else { return Vec::new() };
    let slots = cx.bindings_named(ty, name).0.into_iter();
    let mut found: Vec<(ProcId, Pass)> =
        slots.map(|(slot, pass)| (cx.tree[ty].bindings[slot].procedure, pass)).collect();
    for owner in lineage(&cx.tree, ty) {
        let pointers = cx.tree[owner].components.iter().zip(&cx.types[&owner].components);
        let named = pointers.filter(|(component, _)| component.name == *name);
        found.extend(named.filter_map(|(component, facts)| Some((interface(component.ty)?, facts.pass))));
    }
    found.into_iter().map(|(id, pass)| (id, pass.position(&cx.tree, id))).collect()
}

fn interface(ty: Type) -> Option<ProcId> {
    if let Type::Procedure(id) = ty { Some(id) } else { None }
}

pub fn type_of(cx: &mut Context, first: &str, components: &[String]) -> Option<TypeId> {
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

pub fn lineage(program: &Program, ty: TypeId) -> impl Iterator<Item = TypeId> {
    std::iter::successors(Some(ty), |&ty| program[ty].parent)
}

pub fn typed_at(unit: &ast::Unit, name: &str) -> Option<Span> {
    unit.declarations.iter().find_map(|declaration| {
        let ast::DeclarationKind::Entities(list) = &declaration.kind else { return None };
        list.entities
            .iter()
            .map(|entity| &entity.name)
            .find(|it| it.text == name && !it.span.is_nowhere())
            .map(|it| it.span)
    })
}
