//! Type-bound procedures: each type's dispatch table and final subroutines.

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::calls::ASSIGNMENT;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::types::{Bound, Pass, Slot};
use crate::sema::expressions::procedure_name::interface_named;
use crate::sema::procedures::{implicit_procedure, is_sound};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Binding, ProcId, Program, Type, TypeId};

/// The slots that a binding name stands for, and whether it is generic.
pub fn find_bindings<'a>(cx: &mut Context<'a>, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool) {
    bind_procedures(cx, ty);
    let Some(bound) = &cx.types[&ty].bound else { return (Vec::new(), false) };
    let generic = bound.generics.get(name);
    let slots = generic.cloned().unwrap_or_else(|| slot_named(&cx.tree, ty, name).into_iter().collect());
    let slots = slots.into_iter().filter_map(|slot| Some((slot, bound.slots.get(slot)?.pass)));
    let (slots, generic): (Vec<_>, _) = (slots.collect(), generic.is_some());
    slots.iter().for_each(|&(slot, _)| fill_slot(cx, ty, slot));
    (slots, generic)
}

/// Where there are several, the earlier ones are private to the modules of ancestors.
fn slot_named(program: &Program, ty: TypeId, name: &str) -> Option<usize> {
    program[ty].bindings.iter().rposition(|binding| binding.name == name)
}

fn fill_slot(cx: &mut Context, ty: TypeId, slot: usize) {
    let Some(&(scope, name)) = cx.types[&ty].bound.as_ref().and_then(|bound| bound.waiting.get(&slot)) else {
        return;
    };
    let procedure = cx.within(scope, |cx| interface_named(cx, name));
    cx.types.entry(ty).and_modify(|facts| {
        facts.bound.iter_mut().for_each(|bound| _ = bound.waiting.remove(&slot));
        facts.incomplete |= procedure.is_err();
    });
    if let Ok(procedure) = procedure {
        cx.tree[ty].bindings[slot].procedure = procedure;
    }
}

fn check_override(cx: &mut Context, id: TypeId, name: &ast::Name) -> Checked<()> {
    let slot = slot_named(&cx.tree, id, &name.text);
    let parent = cx.tree[id].parent;
    if let Some(parent) = parent
        && slot_named(&cx.tree, parent, &name.text).is_some_and(|hidden| Some(hidden) != slot)
    {
        let message = format!(
            "this does not override `{}` of type `{}`, which is private to its module",
            name.text, cx.tree[parent].name
        );
        cx.tree.report(
            Diagnostic::warning(Code::Declaration, name.span, message)
                .with_help("to override it, make it `public` or `deferred`"),
        );
    }
    let procedure_of = |ty: TypeId| Some(cx.tree[ty].bindings.get(slot?)?.procedure);
    let Some((old, new)) = parent.and_then(procedure_of).zip(procedure_of(id)) else {
        return Ok(());
    };
    // A heading that is still being read has no dummies yet.
    let known =
        |it: ProcId| is_sound(cx, it) && !cx.tree[it].implicit_interface && !cx.tree[it].dummies.is_empty();
    let form = |it: ProcId| (cx.tree[it].dummies.len(), cx.tree[it].result.is_some());
    if known(old) && known(new) && form(old) != form(new) {
        let message =
            format!("`{}` must have the same interface as the binding that it overrides", name.text);
        return cx.tree.fail(Code::Declaration, name.span, message);
    }
    Ok(())
}

/// Fills in a type's dispatch table and finalisers.
pub fn bind_procedures(cx: &mut Context, id: TypeId) {
    let Some(facts) = cx.types.get_mut(&id).filter(|facts| facts.bound.is_none()) else { return };
    let (definition, scope) = (facts.definition, facts.scope);
    let mut bound = facts.bound.insert(Bound::default()).clone();
    if let Some(parent) = cx.tree[id].parent {
        bind_procedures(cx, parent);
        bound = cx.types[&parent].bound.clone().unwrap_or_default();
        cx.tree[id].bindings = cx.tree[parent].bindings[..bound.slots.len()].to_vec();
    }
    cx.within(scope, |cx| definition.bindings.iter().for_each(|it| name_slot(cx, id, it, &mut bound)));
    cx.within(scope, |cx| definition.bindings.iter().for_each(|it| name_generic(cx, id, it, &mut bound)));
    cx.types.entry(id).and_modify(|facts| facts.bound = Some(bound));
    (0..cx.tree[id].bindings.len()).for_each(|slot| fill_slot(cx, id, slot));
    let outcome = cx.within(scope, |cx| {
        each(cx, &definition.bindings, |cx, binding| match binding {
            ast::Binding::Specific { name, .. } => check_override(cx, id, name),
            ast::Binding::Generic { .. } => Ok(()),
            ast::Binding::Final(name) => add_finalizer(cx, id, name),
        })
    });
    cx.types.entry(id).and_modify(|facts| facts.incomplete |= outcome.is_err());
    let assignments = cx.bindings_named(id, ASSIGNMENT).0.into_iter().map(|(slot, _)| slot);
    let takes_both = |&slot: &usize| {
        let dummies = &cx.tree[cx.tree[id].bindings[slot].procedure].dummies;
        dummies.len() == 2 && dummies.iter().all(|&it| cx.tree.accepts(cx.tree[it].ty, Type::Derived(id)))
    };
    cx.tree[id].assignments = assignments.filter(takes_both).collect();
    let ty = &cx.tree[id];
    if let Some(missing) = ty.bindings.iter().find(|it| it.deferred && !ty.is_abstract && outcome.is_ok()) {
        let message =
            format!("type `{}` must be abstract, or bind a procedure to `{}`", ty.name, missing.name);
        cx.tree.report(Diagnostic::error(Code::Declaration, ty.span, message));
    }
}

fn name_slot<'a>(cx: &mut Context<'a>, id: TypeId, binding: &'a ast::Binding, bound: &mut Bound<'a>) {
    let ast::Binding::Specific { name, target, interface, attributes } = binding else { return };
    let has = |kind| attributes.iter().any(|attribute| attribute.kind == kind);
    let deferred = has(AttributeKind::Deferred);
    let private = has(AttributeKind::Access(ast::Access::Private))
        || cx.types[&id].definition.private_bindings && !has(AttributeKind::Access(ast::Access::Public));
    let in_reach =
        |&slot: &usize| bound.slots[slot].private_to.is_none_or(|module| cx.scopes.is_inside(module));
    let overridden = slot_named(&cx.tree, id, &name.text).filter(in_reach);
    let slot = overridden.unwrap_or(bound.slots.len());
    let was_deferred = deferred || overridden.is_some_and(|slot| bound.slots[slot].was_deferred);
    let private_to = Some(cx.scopes.current).filter(|_| private && !was_deferred);

    let replaced = slot..slot + usize::from(overridden.is_some());
    let binding = Binding {
        name: name.text.clone(),
        procedure: implicit_procedure(&mut cx.tree, name, None),
        deferred,
    };
    cx.tree[id].bindings.splice(replaced.clone(), [binding]);
    bound.slots.splice(replaced, [Slot { pass: Pass::of(attributes), private_to, was_deferred }]);
    bound.waiting.insert(slot, (cx.scopes.current, interface.as_ref().or(target.as_ref()).unwrap_or(name)));
}

fn name_generic<'a>(cx: &Context<'a>, id: TypeId, binding: &'a ast::Binding, bound: &mut Bound<'a>) {
    let (ast::Binding::Generic { name, .. } | ast::Binding::Specific { name, .. }) = binding else {
        return;
    };
    // The name is free, if what it meant is private to another module.
    if bound.private_generics.get(&*name.text).is_some_and(|&module| !cx.scopes.is_inside(module)) {
        bound.private_generics.remove(&*name.text);
        bound.generics.remove(&*name.text);
    }
    let ast::Binding::Generic { specifics, access, .. } = binding else { return };
    let slots = specifics.iter().filter_map(|specific| slot_named(&cx.tree, id, &specific.text));
    bound.generics.entry(&name.text).or_default().extend(slots);
    if access.map_or(cx.types[&id].definition.private_bindings, |it| it == ast::Access::Private) {
        bound.private_generics.insert(&name.text, cx.scopes.current);
    }
}

fn add_finalizer(cx: &mut Context, id: TypeId, name: &ast::Name) -> Checked<()> {
    let procedure = interface_named(cx, name)?;
    let dummies = &cx.tree[procedure].dummies;
    if is_sound(cx, procedure) && !matches!(dummies[..], [only] if cx.tree[only].ty == Type::Derived(id)) {
        let message =
            format!("a final subroutine takes one argument, of {}", cx.tree.spell(Type::Derived(id)));
        return cx.tree.fail(Code::Declaration, name.span, message);
    }
    cx.tree[id].finalizers.push(procedure);
    Ok(())
}
