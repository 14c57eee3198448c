//! Gathers all that a scope's declarations say about each name, without resolving any.

use super::modules::use_module;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::scopes::{Origin, Scopes, Specific};
use crate::sema::context::symbol::Handle;
use crate::sema::context::symbol::{Declared, Form, Meaning, State, SymbolId};
use crate::sema::expressions::designator::name_of;
use crate::syntax::ast::{self, AttributeKind, DeclarationKind};

/// Programs give a type to the functions that some compiler's `openacc` module lacks.
fn restates_openacc_function(scopes: &Scopes, id: SymbolId, declared: &Declared) -> bool {
    let symbol = scopes.symbol(id);
    let is_procedure = match &symbol.state {
        State::Declared(earlier) => matches!(earlier.form, Form::InterfaceBody(_)),
        state => matches!(state, State::Resolved(Meaning::Procedure(_))),
    };
    let only_a_type = matches!(declared, Declared { form: Form::Data, shape: None, initial: None, .. })
        && declared.attributes.iter().all(|it| it.kind == AttributeKind::External);
    let is_built_in = symbol.scope != scopes.current && scopes.at(symbol.scope).origin == Origin::BuiltIn;
    is_procedure && only_a_type && is_built_in && symbol.name.text.starts_with("acc_")
}

pub fn declare<'a>(cx: &mut Context<'a>, name: &'a ast::Name, declared: Declared<'a>) -> Checked<SymbolId> {
    for attribute in &declared.attributes {
        if let AttributeKind::Access(access) = attribute.kind {
            cx.scopes.here_mut().access.insert(&name.text, access);
        }
    }
    let Some(&id) = cx.scopes.here().names.get(&name.text) else {
        return Ok(cx.scopes.define(name, State::Declared(Box::new(declared))));
    };
    if restates_openacc_function(&cx.scopes, id, &declared) {
        let message = format!("`{}` is already declared by the `openacc` module", name.text);
        let warning = Diagnostic::warning(Code::Declaration, name.span, message);
        cx.tree.report(warning.with_help("accc ignores this declaration; other compilers refuse it"));
        return Ok(id);
    }
    let (scope, first) = (cx.scopes.current, cx.scopes.symbol(id).name.span);
    let symbol = cx.scopes.symbol_mut(id);
    let conflict = match &mut symbol.state {
        State::Failed => return Ok(id),
        State::Declared(earlier) if symbol.scope == scope => match earlier.merge(declared) {
            Ok(()) => return Ok(id),
            Err(what) => what,
        },
        _ if symbol.scope != scope => "a meaning from a module",
        _ => "a meaning",
    };
    let error =
        Diagnostic::error(Code::Declaration, name.span, format!("`{}` already has {conflict}", name.text));
    Err(cx.tree.report(error.with_label(first, "first declared here")))
}

pub fn collect<'a>(cx: &mut Context<'a>, declarations: &'a [ast::Declaration]) {
    // These two may be given to a variable of a module or of the host, which is known only at the end.
    let (last, first): (Vec<_>, Vec<_>) = declarations.iter().partition(|declaration| {
        matches!(&declaration.kind, DeclarationKind::Attribute { attribute, .. } if may_be_added(attribute))
    });
    for declaration in declarations {
        if let DeclarationKind::Use(statement) = &declaration.kind {
            let renamed = statement.items.iter().filter(|item| item.local.text != item.remote.text);
            cx.scopes
                .here_mut()
                .renamed
                .extend(renamed.map(|item| (&*statement.module.text, &*item.remote.text)));
        }
    }
    let _ = each(cx, first.into_iter().chain(last), collect_one);
}

fn collect_one<'a>(cx: &mut Context<'a>, declaration: &'a ast::Declaration) -> Checked<()> {
    match &declaration.kind {
        DeclarationKind::Use(statement) => use_module(cx, statement),
        DeclarationKind::Import(names) if names.is_empty() => cx.scopes.here_mut().imports = None,
        DeclarationKind::Import(names) => {
            if let Some(imports) = &mut cx.scopes.here_mut().imports {
                imports.extend(names.iter().map(|name| name.text.as_str()));
            }
        }
        DeclarationKind::ImplicitNone { types, .. } => cx.scopes.here_mut().implicit_none |= types,
        DeclarationKind::Implicit(rules) => cx.scopes.here_mut().implicit.extend(rules),
        DeclarationKind::Entities(_) | DeclarationKind::Procedures(_) => {
            each(cx, Declared::of_statement(declaration), |cx, (name, it)| declare(cx, name, it))?;
        }
        DeclarationKind::Attribute { attribute, entities, common_blocks } => {
            let bare = entities.is_empty() && common_blocks.is_empty();
            cx.scopes.here_mut().save_all |= bare && attribute.kind == AttributeKind::Save;
            cx.scopes.here_mut().late.push(declaration);
            each(cx, entities, |cx, entity| collect_attribute(cx, attribute, entity))?;
        }
        DeclarationKind::Access { access, names } if names.is_empty() => {
            cx.scopes.here_mut().default_access = *access
        }
        DeclarationKind::Access { access, names } => {
            cx.scopes.here_mut().access.extend(names.iter().map(|name| (name.text.as_str(), *access)));
        }
        DeclarationKind::Parameter(definitions) => {
            each(cx, definitions, |cx, (name, value)| {
                declare(cx, name, Declared { initial: Some(value), parameter: true, ..Declared::default() })
            })?;
        }
        DeclarationKind::DerivedType(definition) => {
            let attributes = definition.attributes.iter().collect();
            declare(
                cx,
                &definition.name,
                Declared { attributes, ..Declared::of_form(Form::Type(definition)) },
            )?;
        }
        DeclarationKind::Interface(interface) => collect_interface(cx, interface)?,
        DeclarationKind::Enum(enumerators) => {
            let mut previous = None;
            for entity in enumerators {
                let declared =
                    Declared { form: Form::Enumerator(previous), ..Declared::of_entity(entity, &[]) };
                previous = Some(declare(cx, &entity.name, declared)?);
            }
        }
        DeclarationKind::Common(blocks) => {
            cx.scopes.here_mut().late.push(declaration);
            each(cx, blocks.iter().flat_map(|block| &block.members), |cx, member| {
                declare(cx, &member.name, Declared::of_entity(member, &[]))
            })?;
        }
        DeclarationKind::Equivalence(sets) => {
            cx.scopes.here_mut().late.push(declaration);
            for name in sets.iter().flatten().filter_map(first_name) {
                // It hides the host's variable of that name.
                if cx.scopes.find(&name.text).is_some() && !cx.scopes.here().names.contains_key(&name.text) {
                    cx.scopes.define(&name, State::Declared(Box::default()));
                }
            }
        }
        DeclarationKind::Data(_) | DeclarationKind::OpenMp(_) => cx.scopes.here_mut().late.push(declaration),
        DeclarationKind::Namelist(groups) => {
            each(cx, groups, |cx, (name, members)| collect_namelist(cx, name, members))?;
        }
        DeclarationKind::CrayPointer(pairs) => {
            for (address, pointee) in pairs {
                declare(cx, address, Declared::of_form(Form::CrayPointer))?;
                let declared = Declared { form: Form::Pointee(address), ..Declared::of_entity(pointee, &[]) };
                declare(cx, &pointee.name, declared)?;
            }
        }
        DeclarationKind::Directive(directive) => cx.scopes.here_mut().directives.push(directive),
    }
    Ok(())
}

fn collect_attribute<'a>(
    cx: &mut Context<'a>,
    attribute: &'a ast::Attribute,
    entity: &'a ast::Entity,
) -> Checked<()> {
    let associated =
        cx.scopes.find(&entity.name.text).filter(|&id| cx.scopes.symbol(id).scope != cx.scopes.current);
    match associated {
        Some(id) if may_be_added(attribute) => {
            if let Meaning::Variable(variable) = cx.meaning(id, entity.span)? {
                cx.tree[variable].volatile |= attribute.kind == AttributeKind::Volatile;
                cx.note_amendment(Handle::Variable(variable));
            }
        }
        _ => _ = declare(cx, &entity.name, Declared::of_entity(entity, std::slice::from_ref(attribute)))?,
    }
    Ok(())
}

fn collect_interface<'a>(cx: &mut Context<'a>, interface: &'a ast::Interface) -> Checked<()> {
    let bodies = || interface.bodies.iter().filter_map(|body| Some((body.name.as_ref()?, body)));
    cx.scopes.here_mut().directives.extend(&interface.directives);
    if let Some(generic) = &interface.generic {
        let scope = cx.scopes.current;
        let names = bodies().map(|(name, _)| name).chain(&interface.procedures);
        let specifics = cx.scopes.here_mut().generics.entry(generic.text.clone()).or_default();
        specifics.extend(names.map(|name| Specific::Written { scope, name }));
    }
    each(cx, bodies(), |cx, (name, body)| declare(cx, name, Declared::of_form(Form::InterfaceBody(body))))?;
    Ok(())
}

fn collect_namelist(cx: &mut Context, name: &ast::Name, members: &[ast::Name]) -> Checked<()> {
    let known = cx.scopes.here().names.get(&name.text).copied();
    // As with gfortran, a module's group may be continued.
    if let Some(id) = known.filter(|&id| matches!(cx.scopes.symbol(id).state, State::Stored)) {
        cx.meaning(id, name.span)?;
    }
    let earlier = match known.map(|id| &cx.scopes.symbol(id).state) {
        None => &[][..],
        Some(State::Resolved(Meaning::Namelist(earlier, _))) => earlier,
        Some(_) => {
            return cx.tree.fail(
                Code::Declaration,
                name.span,
                format!("`{}` already has a meaning", name.text),
            );
        }
    };
    let members = earlier.iter().chain(members).cloned().collect();
    cx.scopes.bind(name, Meaning::Namelist(members, cx.scopes.current));
    Ok(())
}

fn first_name(designator: &ast::Expr) -> Option<ast::Name> {
    match &designator.kind {
        ast::ExprKind::Apply { base, .. } => first_name(base),
        _ => name_of(designator),
    }
}

fn may_be_added(attribute: &ast::Attribute) -> bool {
    matches!(attribute.kind, AttributeKind::Volatile | AttributeKind::Asynchronous)
}
