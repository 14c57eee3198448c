//! Takes a file's program units in turn: first the declarations of one, then its bodies.

use super::checked::{Checked, each};
use super::context::Context;
use super::context::procedures::{Definition, entries};
use super::context::scopes::{Origin, ScopeKind};
use super::context::symbol::{Meaning, ScopeId, State};
use super::declarations::binding::bind_procedures;
use super::declarations::finish_declarations;
use super::declarations::modules::export::{self, Draft};
use super::declarations::modules::module_scope;
use super::declarations::procedure::declare_procedure;
use super::directives::declarative::declarative_directive;
use super::pinning::pin_arithmetic;
use super::procedures::is_sound;
use super::saving::save_locals;
use super::statements::{Body, procedure_body};
use crate::check::Damage;
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, UnitKind};
use crate::tree::{self, ProcId, VarId};

#[derive(Default)]
pub struct Outcome {
    pub errors_in_statements: usize,
    pub saved_by_option: Vec<VarId>,
    pub damage: Damage,
    pub modules: Vec<Draft>,
}

pub fn analyse<'a>(cx: &mut Context<'a>, file: &'a ast::File) -> Outcome {
    let mut outcome = Outcome::default();
    let _ = each(cx, &file.units, |cx, unit| program_unit(cx, unit, &mut outcome));
    let _ = each(cx, &file.directives, declarative_directive);
    let mut types_done = 0;
    while types_done < cx.tree.types.len() || !cx.procedures.wanted.is_empty() {
        let new_types: Vec<_> = cx.tree.types.keys().skip(types_done).collect();
        types_done += new_types.len();
        new_types.into_iter().for_each(|id| bind_procedures(cx, id));
        while let Some(procedure) = cx.procedures.wanted.pop() {
            define_body(cx, procedure, &mut outcome);
        }
    }
    outcome.damage.types.extend(cx.types.iter().filter(|(_, facts)| facts.incomplete).map(|(&id, _)| id));
    outcome.damage.headings.extend(cx.tree.procedures.keys().filter(|&id| !is_sound(cx, id)));
    outcome
}

fn program_unit<'a>(cx: &mut Context<'a>, unit: &'a ast::Unit, outcome: &mut Outcome) -> Checked<()> {
    if matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. } | UnitKind::BlockData) {
        return module(cx, unit, outcome);
    }
    let procedure = declare_procedure(cx, None, unit, true)?;
    define_body(cx, procedure, outcome);
    let name = if unit.kind == UnitKind::Program { "the main program" } else { &cx.tree[procedure].name };
    let Some(first) = cx.procedures.externals.insert(name.into(), procedure) else { return Ok(()) };
    let error = Diagnostic::error(Code::Declaration, unit.span, format!("{name} is defined twice"));
    Err(cx.tree.report(error.with_label(cx.tree[first].span, "first defined here")))
}

fn module<'a>(cx: &mut Context<'a>, unit: &'a ast::Unit, outcome: &mut Outcome) -> Checked<()> {
    cx.modules.uses.clear();
    let scope = module_scope(cx, unit, Origin::ThisFile, cx.tree.kinds)?;
    let is_wanted =
        cx.options.module_sources.is_empty() && !cx.tree.diagnostics.iter().any(Diagnostic::is_error);
    let interface = cx.within(scope, |cx| {
        let interface = is_wanted.then(|| export::interface(cx));
        define_contained(cx, outcome);
        interface
    });
    let Some(name) = unit.module_name() else { return Ok(()) };
    let earlier = cx.modules.loaded.insert(name.clone(), Ok(scope)).and_then(Result::ok);
    if earlier.is_some_and(|it| cx.scopes.at(it).origin == Origin::ThisFile) {
        return cx.tree.fail(Code::Module, unit.span, format!("module `{name}` is defined twice"));
    }
    if let Some(interface) = interface.transpose()? {
        outcome.modules.push(Draft {
            name,
            span: unit.span,
            interface,
            uses: std::mem::take(&mut cx.modules.uses),
        });
    }
    Ok(())
}

fn define_body(cx: &mut Context, id: ProcId, outcome: &mut Outcome) {
    let Some(&Definition { unit, scope, .. }) = cx.procedures.definitions.get(&id) else { return };
    if cx.tree[id].body.is_some() || cx.scopes.at(scope).kind != ScopeKind::Procedure {
        return;
    }
    cx.tree[id].linkage = cx.scopes.at(cx.scopes.at(scope).parent.unwrap_or(ScopeId::FILE)).linkage();
    cx.within(scope, |cx| {
        finish_declarations(cx);
        let Body { statements, errors, is_whole } =
            procedure_body(cx, &unit.body, entries(unit).and_then(|it| it.start));
        outcome.errors_in_statements += errors;
        outcome.damage.bodies.extend((!is_whole).then_some(id));
        pin_arithmetic(cx, id, &statements);
        save_locals(cx, id, &statements, &mut outcome.saved_by_option);
        cx.tree[id].body = Some(tree::Scope { variables: cx.scopes.here().variables.clone(), statements });
        define_contained(cx, outcome);
    });
}

fn define_contained(cx: &mut Context, outcome: &mut Outcome) {
    for symbol in cx.scopes.here().own.clone() {
        if let State::Resolved(Meaning::Procedure(id)) = cx.scopes.symbol(symbol).state {
            define_body(cx, id, outcome);
        }
    }
}
