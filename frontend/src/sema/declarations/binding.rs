//! Type-bound procedures: each type's dispatch table and final subroutines.

use crate::diagnostic::Code;
use crate::sema::calls::ASSIGNMENT;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::types::{Bound, Pass, Slot};
use crate::sema::expressions::procedure_name::interface_named;
use crate::sema::procedures::{implicit_procedure, is_sound};
use crate::source::Span;
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Binding, Generic, Program, Specific, Type, TypeId};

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

/// Fills in a type's dispatch table and finalisers.
pub fn bind_procedures(cx: &mut Context, id: TypeId) {
    let Some(facts) = cx.types.get_mut(&id).filter(|facts| facts.bound.is_none()) else { return };
    let (Some(definition), scope) = (facts.definition, facts.scope) else { return };
    let mut bound = facts.bound.insert(Bound::default()).clone();
    if let Some(parent) = cx.tree[id].parent {
        bind_procedures(cx, parent);
        bound = cx.types[&parent].bound.clone().unwrap_or_default();
        cx.tree[id].bindings = cx.tree[parent].bindings[..bound.slots.len()].to_vec();
        cx.tree[id].bindings.iter_mut().for_each(|inherited| inherited.span = Span::default());
    }
    cx.within(scope, |cx| definition.bindings.iter().for_each(|it| name_slot(cx, id, it, &mut bound)));
    cx.within(scope, |cx| definition.bindings.iter().for_each(|it| name_generic(cx, id, it, &mut bound)));
    cx.types.entry(id).and_modify(|facts| facts.bound = Some(bound));
    (0..cx.tree[id].bindings.len()).for_each(|slot| fill_slot(cx, id, slot));
    let outcome = cx.within(scope, |cx| {
        each(cx, &definition.bindings, |cx, binding| match binding {
            ast::Binding::Specific { .. } => Ok(()),
            ast::Binding::Generic { name, specifics, .. } => {
                note_generic(cx, id, &name.text, specifics);
                Ok(())
            }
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
}

fn note_generic(cx: &mut Context, id: TypeId, name: &str, added: &[ast::Name]) {
    let slots = find_bindings(cx, id, name).0.into_iter();
    let specific = |(slot, pass): (usize, Pass)| {
        let Binding { ref name, procedure, .. } = cx.tree[id].bindings[slot];
        let span = added.iter().find(|it| it.text == *name).map(|it| it.span).unwrap_or_default();
        Specific { procedure, passed: pass.position(&cx.tree, procedure), span }
    };
    let specifics = slots.map(specific).collect();
    cx.tree.generics.push(Generic { name: name.into(), specifics });
}

fn are_private_by_default(cx: &Context, id: TypeId) -> bool {
    cx.types[&id].definition.is_some_and(|it| it.private_bindings)
}

fn name_slot<'a>(cx: &mut Context<'a>, id: TypeId, binding: &'a ast::Binding, bound: &mut Bound<'a>) {
    let ast::Binding::Specific { name, target, interface, attributes } = binding else { return };
    let has = |kind| attributes.iter().any(|attribute| attribute.kind == kind);
    let deferred = has(AttributeKind::Deferred);
    let private = has(AttributeKind::Access(ast::Access::Private))
        || are_private_by_default(cx, id) && !has(AttributeKind::Access(ast::Access::Public));
    let in_reach = |&slot: &usize| {
        let Slot { private_to, was_deferred, .. } = bound.slots[slot];
        was_deferred || private_to.is_none_or(|module| cx.scopes.is_inside(module))
    };
    let overridden = slot_named(&cx.tree, id, &name.text).filter(in_reach);
    let slot = overridden.unwrap_or(bound.slots.len());
    let was_deferred = deferred || overridden.is_some_and(|slot| bound.slots[slot].was_deferred);
    // Whoever could call the binding that is overridden still can.
    let private_to =
        overridden.map_or(Some(cx.scopes.current), |slot| bound.slots[slot].private_to).filter(|_| private);

    let replaced = slot..slot + usize::from(overridden.is_some());
    let binding = Binding {
        name: name.text.clone(),
        span: name.span,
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
    let is_new = !bound.generics.contains_key(&*name.text);
    bound.generics.entry(&name.text).or_default().extend(slots);
    if !access.map_or(are_private_by_default(cx, id), |it| it == ast::Access::Private) {
        bound.private_generics.remove(&*name.text);
    } else if is_new {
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
