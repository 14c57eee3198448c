//! The interfaces of procedures.

use super::collect::declare;
use super::collect_unit;
use super::entity::binding_label;
use super::entry::{declare_other_entries, internal_prefix, share_result};
use super::modules::user_module;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::context::Context;
use crate::sema::context::procedures::{Definition, WAY_OUT, blank_procedure, entries, heading};
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::{Declared, Meaning, Role, ScopeId, SymbolId};
use crate::sema::directives::declarative::declarative_directive;
use crate::sema::expressions::procedure_name::interface_named;
use crate::sema::outline::is_own_routine;
use crate::source::Span;
use crate::syntax::ast::{self, Prefix, UnitKind};
use crate::tree::{Entity, ProcId, Procedure, Shape, Storage, Type};

/// Whether this is the interface or the definition of a separate module procedure.
pub fn is_separate(unit: &ast::Unit) -> bool {
    unit.kind == UnitKind::ModuleProcedure
        || heading(unit).is_some_and(|it| it.prefixes.contains(&Prefix::Module))
}

/// The interface of a procedure. Its own name, if it has a symbol, can be used as soon as it has a handle.
pub fn declare_procedure<'a>(
    cx: &mut Context<'a>,
    symbol: Option<SymbolId>,
    unit: &'a ast::Unit,
    defined: bool,
) -> Checked<ProcId> {
    let name = unit.name.as_ref().map_or("main", |name| &name.text);
    let span = unit.name.as_ref().map_or(unit.span, |name| name.span);
    let (model, separate) = match &unit.name {
        Some(name) if defined && symbol.is_some_and(|it| cx.scopes.symbol(it).name.text != name.text) => {
            let interface = interface_named(cx, name)?;
            let text = cx.procedures.definitions.get(&interface).map(|definition| definition.unit);
            let Some(model) =
                text.filter(|_| unit.kind == UnitKind::ModuleProcedure).or(heading(unit).map(|_| unit))
            else {
                return cx.undeclared(name, "the interface of ");
            };
            (model, Some(interface))
        }
        _ => (unit, None),
    };
    let outer = cx.scopes.here();
    let link_name = match separate {
        Some(interface) => cx.tree[interface].link_name.clone(),
        None if unit.kind == UnitKind::Program => "MAIN__".into(),
        // Each way into the host has its own copy.
        None if defined && let Some(host) = outer.procedure => {
            format!("{}P{name}", internal_prefix(cx, host))
        }
        None if is_separate(unit) || (defined && outer.kind != ScopeKind::File) => {
            format!("{}P{name}", outer.prefix)
        }
        None => format!("{name}_"),
    };
    let has = |prefix| heading(model).is_some_and(|heading| heading.prefixes.contains(&prefix));
    let id = cx.tree.procedures.push(Procedure {
        host: cx.scopes.here().procedure.filter(|_| defined),
        pure: has(Prefix::Pure) || (has(Prefix::Elemental) && !has(Prefix::Impure)),
        elemental: has(Prefix::Elemental),
        recursive: has(Prefix::Recursive),
        bind_c: heading(model).is_some_and(|heading| heading.bind.is_some()),
        ..blank_procedure(name, link_name, span)
    });
    if unit.kind == UnitKind::Program {
        cx.tree.main = Some(id);
    }
    if let Some(symbol) = symbol {
        cx.scopes.publish(symbol, Meaning::Procedure(id));
    }
    let kind = if defined { ScopeKind::Procedure } else { ScopeKind::Interface };
    // The ways into one procedure share its saved variables, by their link names.
    let first_name = entries(unit).map_or(name, |entries| &entries.all[0].0.text);
    let scope = cx.scopes.new_scope(kind, &format!("P{first_name}"));
    cx.procedures.definitions.insert(id, Definition { unit, scope, broken: false });
    let elsewhere =
        separate.filter(|_| !std::ptr::eq(unit, model)).map(|it| interface_host(cx, it, span)).transpose()?;
    let broken = cx.within(scope, |cx| {
        cx.scopes.here_mut().procedure = Some(id);
        cx.scopes.here_mut().imports = (!defined && !is_separate(unit)).then(Vec::new);
        match elsewhere {
            Some(host) => borrowed_heading(cx, id, unit, model, host).is_err(),
            None => procedure_heading(cx, id, unit).is_err(),
        }
    });
    cx.procedures.definitions.insert(id, Definition { unit, scope, broken });
    // The others wait for the body. What a directive names needs no `import`.
    let scope_now = cx.scopes.at_mut(scope);
    scope_now.imports = None;
    let now: Vec<_> =
        scope_now.directives.extract_if(.., |it| !defined || is_own_routine(it, unit)).collect();
    let _ = cx.within(scope, |cx| each(cx, now, declarative_directive));
    Ok(id)
}

/// The module or submodule that has the interface of a separate module procedure.
fn interface_host(cx: &mut Context, interface: ProcId, span: Span) -> Checked<ScopeId> {
    let scope = cx.scopes.at(cx.procedures.definitions[&interface].scope);
    match (&scope.module, scope.parent) {
        (Some(module), _) => user_module(cx, &ast::Name { text: module.clone(), span }),
        (None, parent) => parent.ok_or(Reported),
    }
}

/// A `module procedure` has the dummies and result of its interface, `model`, as they are understood in `host`.
fn borrowed_heading<'a>(
    cx: &mut Context<'a>,
    id: ProcId,
    unit: &'a ast::Unit,
    model: &'a ast::Unit,
    host: ScopeId,
) -> Checked<()> {
    let (inner, kinds) = (cx.within(host, |cx| cx.scopes.new_scope(ScopeKind::Interface, "")), cx.tree.kinds);
    let scope = cx.scopes.at_mut(inner);
    (scope.procedure, scope.kinds) = (Some(id), kinds);
    let outcome = cx.within(inner, |cx| procedure_heading(cx, id, model));
    let (scope, procedure) = (cx.scopes.at(inner), &cx.tree[id]);
    let names = procedure.dummies.iter().chain(&procedure.result).map(|&it| &cx.tree[it].name);
    let names: Vec<_> = names.filter_map(|name| Some((name.clone(), *scope.names.get(name)?))).collect();
    let (variables, routines) = (scope.variables.clone(), scope.directives.clone());
    let here = cx.scopes.here_mut();
    here.names.extend(names);
    (here.variables, here.directives, here.incomplete) = (variables, routines, outcome.is_err());
    collect_unit(cx, unit);
    outcome
}

fn procedure_heading<'a>(cx: &mut Context<'a>, id: ProcId, unit: &'a ast::Unit) -> Checked<()> {
    let (Some(heading), Some(name)) = (heading(unit), &unit.name) else {
        collect_unit(cx, unit);
        return Ok(());
    };
    let names: Vec<_> = heading
        .dummies
        .iter()
        .filter_map(|dummy| if let ast::Dummy::Name(name) = dummy { Some(name) } else { None })
        .collect();
    let dummies =
        each(cx, &names, |cx, name| declare(cx, name, Declared { role: Role::Dummy, ..Declared::default() }));
    let result = matches!(unit.kind, UnitKind::Function(_)).then(|| {
        let declared =
            Declared { role: Role::Result, type_spec: heading.result_type.as_ref(), ..Declared::default() };
        declare(cx, heading.result.as_ref().unwrap_or(name), declared)
    });
    let other_results = declare_other_entries(cx, unit);

    collect_unit(cx, unit);
    if !cx.scopes.here().names.contains_key(&name.text) && cx.scopes.here().parent == Some(ScopeId::FILE) {
        cx.scopes.bind(name, Meaning::Procedure(id));
    }
    let variable = |cx: &mut Context<'a>, symbol| match cx.meaning(symbol, name.span)? {
        Meaning::Variable(variable) => Ok(variable),
        _ => cx.tree.fail(
            Code::Declaration,
            cx.scopes.symbol(symbol).name.span,
            "this must be a variable or a procedure",
        ),
    };
    cx.tree[id].dummies = each(cx, dummies?, variable)?;
    cx.tree[id].result = result.map(|symbol| variable(cx, symbol?)).transpose()?;
    share_result(cx, id, &other_results)?;
    if names.len() < heading.dummies.len() {
        let way_out = Entity::new(WAY_OUT, name.span, Type::Integer(4), Shape::Scalar);
        cx.tree[id].result = Some(cx.add_variable(way_out, Storage::Result));
    }
    let label = binding_label(cx, heading.bind.as_ref(), &name.text)?;
    if let Some(label) = label.filter(|_| cx.tree[id].host.is_none()) {
        cx.tree[id].link_name = label;
    }
    check_heading(&mut cx.tree, id)
}

fn check_heading(tree: &mut Builder, id: ProcId) -> Checked<()> {
    let procedure = &tree[id];
    let mut variables = procedure.dummies.iter().chain(&procedure.result).map(|&it| &tree[it]);
    if let Some(array) = variables.find(|it| procedure.elemental && (it.rank() > 0 || it.is_descriptor())) {
        let message =
            format!("`{}` must be a plain scalar, as `{}` is elemental", array.name, procedure.name);
        return tree.fail(Code::Declaration, array.span, message);
    }
    Ok(())
}

/// The external procedure that `procedure(interface) :: name` declares.
pub fn external_like(
    cx: &mut Context,
    name: &ast::Name,
    interface: ProcId,
    bind: Option<&ast::Bind>,
) -> Checked<ProcId> {
    let model = &cx.tree[interface];
    if model.implicit_interface && model.name == name.text {
        return Ok(interface);
    }
    let mut procedure = Procedure {
        dummies: model.dummies.clone(),
        result: model.result,
        implicit_interface: model.implicit_interface,
        pure: model.pure,
        elemental: model.elemental,
        bind_c: model.bind_c,
        ..blank_procedure(&name.text, format!("{}_", name.text), name.span)
    };
    if let Some(label) = binding_label(cx, bind, &name.text)?.or(procedure.bind_c.then(|| name.text.clone()))
    {
        procedure.link_name = label;
    }
    Ok(cx.tree.procedures.push(procedure))
}
