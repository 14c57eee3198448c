//! Derived types: components, extension and type-bound procedures.

use std::collections::HashMap;

use super::collect::Declared;
use super::scope::{Meaning, ScopeId, State, SymbolId};
use super::{Checked, Reported, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Binding, Component, DerivedType, Entity, Length, ProcId, Shape, Step, Type, TypeId};

/// A type of two of a type of two of a type... is short to write, and every walk over it takes for ever.
const MAX_PARTS: usize = 100_000;

/// What analysis needs to know of a type, and later stages do not.
pub(super) struct TypeFacts<'a> {
    definition: &'a ast::DerivedType,
    pub(super) scope: ScopeId,
    /// The attributes of each component; none for the parent.
    attributes: Vec<Vec<&'a ast::Attribute>>,
    /// Its components, their components, and so on.
    parts: usize,
    /// Some components were lost to an error.
    pub(super) incomplete: bool,
    /// Left until needed, because a bound procedure's arguments may be of types that need this one.
    bound: Option<Bound<'a>>,
}

#[derive(Clone, Default)]
struct Bound<'a> {
    /// For each slot of the dispatch table.
    passes: Vec<Pass<'a>>,
    generics: HashMap<&'a str, Vec<&'a str>>,
    /// The slots whose procedure is not yet known, with its name and where that is written. One's arguments may
    /// have bounds that call another.
    waiting: HashMap<usize, (ScopeId, &'a ast::Name)>,
}

/// Which dummy receives the object.
#[derive(Clone, Copy)]
pub(super) enum Pass<'a> {
    First,
    Named(&'a str),
    Nothing,
}

impl<'a> Pass<'a> {
    fn of(attributes: impl IntoIterator<Item = &'a ast::Attribute>) -> Pass<'a> {
        let written = attributes.into_iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::NoPass => Some(Pass::Nothing),
            AttributeKind::Pass(Some(name)) => Some(Pass::Named(&name.text)),
            _ => None,
        });
        written.unwrap_or(Pass::First)
    }
}

impl<'a> Sema<'a> {
    pub(super) fn type_named(&mut self, name: &ast::Name) -> Checked<TypeId> {
        // A variable of the same name, such as a function's result, does not hide the type.
        let symbols: Vec<_> =
            self.enclosing().filter_map(|it| self.at(it).names.get(&name.text).copied()).collect();
        for &symbol in &symbols {
            if !matches!(self.symbol(symbol).state, State::Resolving)
                && let Meaning::Type(id) = self.meaning(symbol, name.span)?
            {
                return Ok(id);
            }
        }
        if symbols.is_empty() {
            return self.undeclared(name, "type ");
        }
        self.fail(Code::Declaration, name.span, format!("`{}` is not a type", name.text))
    }

    pub(super) fn derived_type(
        &mut self,
        symbol: SymbolId,
        definition: &'a ast::DerivedType,
    ) -> Checked<TypeId> {
        let name = &definition.name;
        let kinds = || definition.attributes.iter().map(|attribute| &attribute.kind);
        let id = self.program.types.push(DerivedType {
            name: name.text.clone(),
            link_name: format!("{}T{}", self.here().prefix, name.text),
            span: name.span,
            parent: None,
            components: Vec::new(),
            bindings: Vec::new(),
            finalizers: Vec::new(),
            assignments: Vec::new(),
            sequence: definition.sequence || kinds().any(|kind| matches!(kind, AttributeKind::Bind(_))),
            is_abstract: kinds().any(|kind| *kind == AttributeKind::Abstract),
        });
        let facts = TypeFacts {
            definition,
            scope: self.scope,
            attributes: Vec::new(),
            parts: 0,
            incomplete: false,
            bound: None,
        };
        self.types.insert(id, facts);
        self.publish(symbol, Meaning::Type(id));
        if let Some(AttributeKind::Extends(written)) =
            kinds().find(|kind| matches!(kind, AttributeKind::Extends(_)))
        {
            let parent = self.type_named(written)?;
            let entity = Entity::new(&written.text, written.span, Type::Derived(parent), Shape::Scalar);
            self.add_component(id, Component { entity, initial: None }, Vec::new())?;
            self.program[id].parent = Some(parent);
        }
        let components = definition.components.iter().flat_map(Declared::of_statement);
        let outcome = self.each(components, |sema, (name, declared)| {
            let entity = sema.entity(name, &declared)?;
            if matches!(entity.ty, Type::Character(_, Length::Expr(_)))
                || sema.program.entity_layout(&entity).is_none()
            {
                return sema.fail(
                    Code::Constant,
                    name.span,
                    "a component must have constant bounds and length",
                );
            }
            if sema.component_path(id, &name.text).is_some() {
                return sema.fail(
                    Code::Declaration,
                    name.span,
                    format!("there is already a component `{}`", name.text),
                );
            }
            let initial = declared.initial.map(|initial| sema.initial_value(&entity, initial)).transpose()?;
            sema.add_component(id, Component { entity, initial }, declared.attributes)
        });
        let inherited = self.program[id].parent.is_some_and(|parent| self.types[&parent].incomplete);
        self.types.entry(id).and_modify(|facts| facts.incomplete = inherited || outcome.is_err());
        Ok(id)
    }

    fn add_component(
        &mut self,
        id: TypeId,
        component: Component,
        attributes: Vec<&'a ast::Attribute>,
    ) -> Checked<()> {
        if self.embeds(&component, id) {
            return self.fail(
                Code::Declaration,
                component.span,
                format!("type `{}` cannot contain itself", self.program[id].name),
            );
        }
        let inner = component.ty.derived().filter(|_| !component.is_descriptor());
        let parts = self.types[&id].parts + 1 + inner.map_or(0, |inner| self.types[&inner].parts);
        if parts > MAX_PARTS {
            let message = format!("a type may have {MAX_PARTS} components, counting those of its components");
            return self.fail(Code::Limit, component.span, message);
        }
        self.program[id].components.push(component);
        self.types.entry(id).and_modify(|facts| {
            facts.attributes.push(attributes);
            facts.parts = parts;
        });
        Ok(())
    }

    fn embeds(&self, entity: &Entity, wanted: TypeId) -> bool {
        let inner = entity.ty.derived().filter(|_| !entity.is_descriptor());
        inner.is_some_and(|id| {
            id == wanted || self.program[id].components.iter().any(|it| self.embeds(it, wanted))
        })
    }

    /// The steps to a component, which may be inherited.
    pub(super) fn component_path(&self, ty: TypeId, name: &str) -> Option<Vec<Step>> {
        if let Some(index) = self.program[ty].components.iter().position(|component| component.name == name) {
            return Some(vec![Step::Component { of: ty, index }]);
        }
        let mut steps = self.component_path(self.program[ty].parent?, name)?;
        steps.insert(0, Step::Component { of: ty, index: 0 });
        Some(steps)
    }

    pub(super) fn check_component_access(
        &mut self,
        of: TypeId,
        index: usize,
        name: &ast::Name,
    ) -> Checked<()> {
        let facts = &self.types[&of];
        let written = facts.attributes[index].iter().find_map(|attribute| match attribute.kind {
            AttributeKind::Access(access) => Some(access == ast::Access::Private),
            _ => None,
        });
        let is_parent = index == 0 && self.program[of].parent.is_some();
        let private = written.unwrap_or(facts.definition.private_components && !is_parent);
        if private && !name.span.is_nowhere() && !self.enclosing().any(|scope| scope == facts.scope) {
            let message =
                format!("`{}` is a private component of type `{}`", name.text, self.program[of].name);
            return self.fail(Code::Undeclared, name.span, message);
        }
        Ok(())
    }

    pub(super) fn no_component<T>(&mut self, ty: TypeId, name: &ast::Name) -> Checked<T> {
        if self.types[&ty].incomplete {
            return Err(Reported);
        }
        let lineage = std::iter::successors(Some(ty), |&it| self.program[it].parent);
        let components = lineage.flat_map(|it| &self.program[it].components).map(|it| it.name.as_str());
        let known = components.chain(self.program[ty].bindings.iter().map(|it| it.name.as_str()));
        let message = format!("type `{}` has no component `{}`", self.program[ty].name, name.text);
        let error = Diagnostic::error(Code::Undeclared, name.span, message)
            .with_suggestion(&name.text, known.filter(|it| *it != name.text));
        Err(self.report(error))
    }

    pub(super) fn component_pass(&self, of: TypeId, index: usize) -> Pass<'a> {
        Pass::of(self.types[&of].attributes[index].iter().copied())
    }

    /// The slots that a binding name stands for, and whether it is generic.
    pub(super) fn bindings_named(&mut self, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool) {
        self.bind_procedures(ty);
        let Some(bound) = &self.types[&ty].bound else { return (Vec::new(), false) };
        let generic = bound.generics.get(name);
        let names = generic.cloned().unwrap_or_else(|| vec![name]);
        let slots = names.iter().filter_map(|name| {
            let slot = self.program[ty].bindings.iter().position(|binding| binding.name == *name)?;
            Some((slot, *bound.passes.get(slot)?))
        });
        let (slots, generic): (Vec<_>, _) = (slots.collect(), generic.is_some());
        slots.iter().for_each(|&(slot, _)| self.fill_slot(ty, slot));
        (slots, generic)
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
        let procedure_of = |ty: TypeId| {
            self.program[ty].bindings.iter().find(|it| it.name == name.text).map(|it| it.procedure)
        };
        let Some((old, new)) = self.program[id].parent.and_then(procedure_of).zip(procedure_of(id)) else {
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
            self.program[id].bindings = self.program[parent].bindings[..bound.passes.len()].to_vec();
        }
        self.within(scope, |sema| {
            definition.bindings.iter().for_each(|it| sema.name_slot(id, it, &mut bound))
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
        match binding {
            ast::Binding::Specific { name, target, interface, attributes } => {
                let deferred = attributes.iter().any(|attribute| attribute.kind == AttributeKind::Deferred);
                let binding = Binding {
                    name: name.text.clone(),
                    procedure: self.implicit_procedure(name, None),
                    deferred,
                };
                let table = &mut self.program[id].bindings;
                let slot =
                    table.iter().position(|inherited| inherited.name == name.text).unwrap_or(table.len());
                let replaced = slot..table.len().min(slot + 1);
                table.splice(replaced.clone(), [binding]);
                bound.passes.splice(replaced, [Pass::of(attributes)]);
                bound
                    .waiting
                    .insert(slot, (self.scope, interface.as_ref().or(target.as_ref()).unwrap_or(name)));
            }
            ast::Binding::Generic { name, specifics, .. } => {
                bound
                    .generics
                    .entry(&name.text)
                    .or_default()
                    .extend(specifics.iter().map(|it| it.text.as_str()));
            }
            ast::Binding::Final(_) => {}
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

    /// Whether an object of type `actual` may stand where one of type `wanted` is expected.
    pub(super) fn accepts(&self, wanted: Type, actual: Type) -> bool {
        match (wanted, actual) {
            (Type::Procedure(_), other) | (other, Type::Procedure(_)) => matches!(other, Type::Procedure(_)),
            (Type::Unlimited | Type::Assumed, _) => true,
            (Type::Class(wanted), Type::Derived(actual) | Type::Class(actual)) => {
                self.program.extends(actual, wanted)
            }
            (Type::Derived(wanted), Type::Derived(actual) | Type::Class(actual)) => {
                let (a, b) = (&self.program[wanted], &self.program[actual]);
                let alike =
                    || self.program.component_offsets(wanted) == self.program.component_offsets(actual);
                wanted == actual || (a.sequence && b.sequence && a.name == b.name && alike())
            }
            _ => wanted.without_length() == actual.without_length(),
        }
    }
}
