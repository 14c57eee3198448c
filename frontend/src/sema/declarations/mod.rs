//! From a scope's declarations to variables, constants, types and the interfaces of procedures.
//!
//! Fortran lets a name be used before all is said about it, so declarations are first gathered by name, and each name is
//! resolved when something first asks for it.

pub mod binding;
pub mod collect;
pub mod constant;
pub mod data;
pub mod derived;
pub mod entity;
pub mod entry;
mod generic;
pub mod modules;
pub mod procedure;
pub mod storage;

use self::collect::{collect, declare};
use self::constant::{enumerator, named_constant};
use self::data::data_statements;
use self::derived::derived_type;
use self::entity::{declare_variable, declared_entity, declared_intrinsic};
use self::procedure::{declare_procedure, external_like, is_separate};
use self::storage::associate_storage;
use crate::interface::item::Key;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::Resolver;
use crate::sema::context::scopes::{Origin, ScopeKind, Scopes};
use crate::sema::context::symbol::{Declared, Form, Meaning, Role, ScopeId, State, SymbolId};
use crate::sema::context::types::Pass;
use crate::sema::directives::declarative::declarative_directive;
use crate::sema::expressions::type_spec::type_spec;
use crate::source::Span;
use crate::syntax::ast::{self, AttributeKind, UnitKind};
use crate::tree::{Type, TypeId};

pub struct Declarations;

impl Resolver for Declarations {
    fn symbol<'a>(&self, cx: &mut Context<'a>, id: SymbolId, declared: &Declared<'a>) -> Checked<Meaning> {
        let meaning = resolve_declared(cx, id, declared)?;
        let scope = cx.scopes.here();
        if let (Origin::BuiltIn, Some(module), Some(handle)) = (scope.origin, &scope.module, meaning.handle())
        {
            cx.modules.keys.insert(handle, Key::new(module, &cx.scopes.symbol(id).name.text));
        }
        Ok(meaning)
    }

    fn stored(&self, cx: &mut Context, id: SymbolId) -> Checked<Meaning> {
        modules::import::resolve_stored(cx, id)
    }

    fn type_spec(&self, cx: &mut Context, spec: &ast::TypeSpec) -> Checked<Type> {
        type_spec(cx, spec)
    }

    fn bindings<'a>(&self, cx: &mut Context<'a>, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool) {
        binding::find_bindings(cx, ty, name)
    }

    fn built_in_module(&self, cx: &mut Context, name: &ast::Name) -> Checked<ScopeId> {
        modules::built_in::load_built_in(cx, name)
    }
}

fn resolve_declared<'a>(cx: &mut Context<'a>, id: SymbolId, declared: &Declared<'a>) -> Checked<Meaning> {
    let name = cx.scopes.symbol(id).name.clone();
    let is_variable = declared.role != Role::Plain || declared.has(AttributeKind::Pointer);
    match declared.form {
        Form::Type(definition) => return derived_type(cx, id, definition).map(Meaning::Type),
        Form::Enumerator(previous) => return enumerator(cx, &name, declared.initial, previous),
        Form::Contained(unit) => return declare_procedure(cx, Some(id), unit, true).map(Meaning::Procedure),
        Form::InterfaceBody(unit) if !is_variable => {
            return declare_procedure(cx, Some(id), unit, false).map(Meaning::Procedure);
        }
        _ if declared.has(AttributeKind::Intrinsic) => return declared_intrinsic(cx, &name),
        _ if declared.parameter => return named_constant(cx, id, declared),
        _ => {}
    }
    let entity = declared_entity(cx, &name, declared)?;
    match entity.ty {
        Type::Procedure(interface) if !is_variable => {
            external_like(cx, &name, interface, declared.bind()).map(Meaning::Procedure)
        }
        _ => declare_variable(cx, id, entity, declared).map(Meaning::Variable),
    }
}

/// Gathers a unit's declarations and contained procedures into the current scope.
pub fn collect_unit<'a>(cx: &mut Context<'a>, unit: &'a ast::Unit) {
    (cx.scopes.here_mut().unit, cx.scopes.here_mut().extent) = (Some(unit), unit.span.to(unit.end));
    collect(cx, &unit.declarations);
    for contained in &unit.contains {
        let Some(name) = &contained.name else { continue };
        let declared = Declared::of_form(Form::Contained(contained));
        if has_separate_interface(&cx.scopes, contained) {
            // The name goes on meaning the interface, which has the same link name.
            let hidden = ast::Name { text: format!("{} body", name.text), span: name.span };
            cx.scopes.define(&hidden, State::Declared(Box::new(declared)));
        } else {
            let _ = declare(cx, name, declared);
        }
    }
}

/// A `module subroutine` with no interface before it is tolerated, as an ordinary one.
fn has_separate_interface(scopes: &Scopes, unit: &ast::Unit) -> bool {
    let declared = unit.name.as_ref().is_some_and(|name| scopes.find(&name.text).is_some());
    unit.kind == UnitKind::ModuleProcedure || (is_separate(unit) && declared)
}

/// Resolves all that the current scope declares; in a module from elsewhere, just what cannot wait.
pub fn finish_declarations(cx: &mut Context) {
    imply_listed_names(cx);
    if cx.scopes.here().origin == Origin::ThisFile || cx.scopes.here().kind != ScopeKind::Module {
        resolve_own(cx);
    }
    associate_storage(cx);
    data_statements(cx);
    let directives = std::mem::take(&mut cx.scopes.here_mut().directives);
    let _ = each(cx, directives, declarative_directive);
    crate::sema::openmp::declarative::declarative_directives(cx);
}

pub fn resolve_own(cx: &mut Context) {
    for symbol in cx.scopes.here().own.clone() {
        if let Ok(Meaning::Namelist(members, _)) = cx.meaning(symbol, Span::default()) {
            let _ = each(cx, members.iter(), Context::variable_named);
        }
    }
    generic::resolve_specifics(cx);
}

/// A name that only `public` or `private` mentions is a variable of the module, if it can have an implicit type.
fn imply_listed_names(cx: &mut Context) {
    if cx.scopes.here().implicit_none || cx.options.implicit_none || cx.scopes.here().incomplete {
        return;
    }
    let unknown = |name: &&str| {
        !name.contains('(') && cx.scopes.find(name).is_none() && cx.scopes.find_generic(name).is_empty()
    };
    let mut names: Vec<_> = cx.scopes.here().access.keys().copied().filter(unknown).collect();
    names.sort_unstable();
    let _ = each(cx, names, |cx, name| {
        cx.lookup_or_imply(&ast::Name { text: name.into(), span: Span::default() })
    });
}
