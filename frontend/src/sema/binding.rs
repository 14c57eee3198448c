//! Type-bound procedures: each type's dispatch table and final subroutines.

use std::collections::HashMap;

use super::scope::ScopeId;
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Binding, ProcId, Type, TypeId};

#[derive(Clone, Default)]
pub(super) struct Bound<'a> {
    /// For each slot of the dispatch table.
    slots: Vec<Slot<'a>>,
    generics: HashMap<&'a str, Vec<usize>>,
    /// The module of each generic that is private.
    private_generics: HashMap<&'a str, ScopeId>,
    /// The slots whose procedure is not yet known, with its name and where that is written. One's arguments may
    /// have bounds that call another.
    waiting: HashMap<usize, (ScopeId, &'a ast::Name)>,
}

#[derive(Clone, Copy)]
struct Slot<'a> {
    pass: Pass<'a>,
    /// The module outside which the binding cannot be overridden, since it is private.
    private_to: Option<ScopeId>,
    /// It began as a deferred binding. Other modules must be able to override that, even if it is private.
    was_deferred: bool,
}

/// Which dummy receives the object.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    First,
    Named(&'a str),
    Nothing,
}

impl<'a> Pass<'a> {
    pub(super) fn of(attributes: impl IntoIterator<Item = &'a ast::Attribute>) -> Pass<'a> {
        let written = attributes.into_iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::NoPass => Some(Pass::Nothing),
            AttributeKind::Pass(Some(name)) => Some(Pass::Named(&name.text)),
            _ => None,
        });
        written.unwrap_or(Pass::First)
    }
}

impl<'a> Sema<'a> {
    /// The slots that a binding name stands for, and whether it is generic.
    pub(super) fn bindings_named(&mut self, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool) {
        self.bind_procedures(ty);
        let Some(bound) = &self.types[&ty].bound else { return (Vec::new(), false) };
        let generic = bound.generics.get(name);
        let slots = generic.cloned().unwrap_or_else(|| self.slot_named(ty, name).into_iter().collect());
        let slots = slots.into_iter().filter_map(|slot| Some((slot, bound.slots.get(slot)?.pass)));
        let (slots, generic): (Vec<_>, _) = (slots.collect(), generic.is_some());
        slots.iter().for_each(|&(slot, _)| self.fill_slot(ty, slot));
        (slots, generic)
    }

    /// Where there are several, the earlier ones are private to the modules of ancestors.
    fn slot_named(&self, ty: TypeId, name: &str) -> Option<usize> {
        self.program[ty].bindings.iter().rposition(|binding| binding.name == name)
    }

    fn fill_slot(&mut self, ty: TypeId, slot: usize) {
        let Some(&(scope, name)) = self.types[&ty].bound.as_ref().and_then(|bound| bound.waiting.get(&slot))
        else {
            return;
        };
        let procedure = self.within(scope, |sema| sema.interface_named(name));
        self.types.entry(ty).and_modify(|facts| {
            facts.bound.iter_mut().for_each(|bound| _ = bound.waiting.remove(&slot));
            facts.incomplete |= procedure.is_err();
        });
        if let Ok(procedure) = procedure {
            self.program[ty].bindings[slot].procedure = procedure;
        }
    }

    fn check_override(&mut self, id: TypeId, name: &ast::Name) -> Checked<()> {
        let slot = self.slot_named(id, &name.text);
        let parent = self.program[id].parent;
        if let Some(parent) = parent
            && self.slot_named(parent, &name.text).is_some_and(|hidden| Some(hidden) != slot)
        {
            let message = format!(
                "this does not override `{}` of type `{}`, which is private to its module",
                name.text, self.program[parent].name
            );
            self.report(
                Diagnostic::warning(Code::Declaration, name.span, message)
                    .with_help("to override it, make it `public` or `deferred`"),
            );
        }
        let procedure_of = |ty: TypeId| Some(self.program[ty].bindings.get(slot?)?.procedure);
        let Some((old, new)) = parent.and_then(procedure_of).zip(procedure_of(id)) else {
            return Ok(());
        };
        // A heading that is still being read has no dummies yet.
        let known = |it: ProcId| {
            self.is_sound(it) && !self.program[it].implicit_interface && !self.program[it].dummies.is_empty()
        };
        let form = |it: ProcId| (self.program[it].dummies.len(), self.program[it].result.is_some());
        if known(old) && known(new) && form(old) != form(new) {
            let message =
                format!("`{}` must have the same interface as the binding that it overrides", name.text);
            return self.fail(Code::Declaration, name.span, message);
        }
        Ok(())
    }

    /// Fills in a type's dispatch table and finalisers.
    pub(super) fn bind_procedures(&mut self, id: TypeId) {
        let Some(facts) = self.types.get_mut(&id).filter(|facts| facts.bound.is_none()) else { return };
        let (definition, scope) = (facts.definition, facts.scope);
        let mut bound = facts.bound.insert(Bound::default()).clone();
        if let Some(parent) = self.program[id].parent {
            self.bind_procedures(parent);
            bound = self.types[&parent].bound.clone().unwrap_or_default();
            self.program[id].bindings = self.program[parent].bindings[..bound.slots.len()].to_vec();
        }
        self.within(scope, |sema| {
            definition.bindings.iter().for_each(|it| sema.name_slot(id, it, &mut bound))
        });
        self.within(scope, |sema| {
            definition.bindings.iter().for_each(|it| sema.name_generic(id, it, &mut bound))
        });
        self.types.entry(id).and_modify(|facts| facts.bound = Some(bound));
        (0..self.program[id].bindings.len()).for_each(|slot| self.fill_slot(id, slot));
        let outcome = self.within(scope, |sema| {
            sema.each(&definition.bindings, |sema, binding| match binding {
                ast::Binding::Specific { name, .. } => sema.check_override(id, name),
                ast::Binding::Generic { .. } => Ok(()),
                ast::Binding::Final(name) => sema.add_finalizer(id, name),
            })
        });
        self.types.entry(id).and_modify(|facts| facts.incomplete |= outcome.is_err());
        let assignments =
            self.bindings_named(id, super::assignment::ASSIGNMENT).0.into_iter().map(|(slot, _)| slot);
        let takes_both = |&slot: &usize| {
            let dummies = &self.program[self.program[id].bindings[slot].procedure].dummies;
            dummies.len() == 2
                && dummies.iter().all(|&it| self.accepts(self.program[it].ty, Type::Derived(id)))
        };
        self.program[id].assignments = assignments.filter(takes_both).collect();
        let ty = &self.program[id];
        if let Some(missing) = ty.bindings.iter().find(|it| it.deferred && !ty.is_abstract && outcome.is_ok())
        {
            let message =
                format!("type `{}` must be abstract, or bind a procedure to `{}`", ty.name, missing.name);
            self.report(Diagnostic::error(Code::Declaration, ty.span, message));
        }
    }

    fn name_slot(&mut self, id: TypeId, binding: &'a ast::Binding, bound: &mut Bound<'a>) {
        let ast::Binding::Specific { name, target, interface, attributes } = binding else { return };
        let has = |kind| attributes.iter().any(|attribute| attribute.kind == kind);
        let deferred = has(AttributeKind::Deferred);
        let private = has(AttributeKind::Access(ast::Access::Private))
            || self.types[&id].definition.private_bindings
                && !has(AttributeKind::Access(ast::Access::Public));
        let in_reach =
            |&slot: &usize| bound.slots[slot].private_to.is_none_or(|module| self.is_inside(module));
        let overridden = self.slot_named(id, &name.text).filter(in_reach);
        let slot = overridden.unwrap_or(bound.slots.len());
        let was_deferred = deferred || overridden.is_some_and(|slot| bound.slots[slot].was_deferred);
        let private_to = Some(self.scope).filter(|_| private && !was_deferred);

        let replaced = slot..slot + usize::from(overridden.is_some());
        let binding =
            Binding { name: name.text.clone(), procedure: self.implicit_procedure(name, None), deferred };
        self.program[id].bindings.splice(replaced.clone(), [binding]);
        bound.slots.splice(replaced, [Slot { pass: Pass::of(attributes), private_to, was_deferred }]);
        bound.waiting.insert(slot, (self.scope, interface.as_ref().or(target.as_ref()).unwrap_or(name)));
    }

    fn name_generic(&self, id: TypeId, binding: &'a ast::Binding, bound: &mut Bound<'a>) {
        let (ast::Binding::Generic { name, .. } | ast::Binding::Specific { name, .. }) = binding else {
            return;
        };
        // The name is free, if what it meant is private to another module.
        if bound.private_generics.get(&*name.text).is_some_and(|&module| !self.is_inside(module)) {
            bound.private_generics.remove(&*name.text);
            bound.generics.remove(&*name.text);
        }
        let ast::Binding::Generic { specifics, access, .. } = binding else { return };
        let slots = specifics.iter().filter_map(|specific| self.slot_named(id, &specific.text));
        bound.generics.entry(&name.text).or_default().extend(slots);
        if access.map_or(self.types[&id].definition.private_bindings, |it| it == ast::Access::Private) {
            bound.private_generics.insert(&name.text, self.scope);
        }
    }

    fn add_finalizer(&mut self, id: TypeId, name: &ast::Name) -> Checked<()> {
        let procedure = self.interface_named(name)?;
        let dummies = &self.program[procedure].dummies;
        if self.is_sound(procedure)
            && !matches!(dummies[..], [only] if self.program[only].ty == Type::Derived(id))
        {
            let message =
                format!("a final subroutine takes one argument, of {}", self.spell(Type::Derived(id)));
            return self.fail(Code::Declaration, name.span, message);
        }
        self.program[id].finalizers.push(procedure);
        Ok(())
    }
}
