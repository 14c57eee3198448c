//! Derived types: components and extension.

use super::binding::{Bound, Pass};

use super::collect::Declared;
use super::scope::{Meaning, ScopeId, State, SymbolId};
use super::{Checked, Reported, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{Component, DerivedType, Entity, Length, Shape, Step, Type, TypeId};

/// A type of two of a type of two of a type... is short to write, and every walk over it takes for ever.
const MAX_PARTS: usize = 100_000;

/// What analysis needs to know of a type, and later stages do not.
pub(super) struct TypeFacts<'a> {
    pub(super) definition: &'a ast::DerivedType,
    pub(super) scope: ScopeId,
    /// The attributes of each component; none for the parent.
    attributes: Vec<Vec<&'a ast::Attribute>>,
    /// Its components, their components, and so on.
    parts: usize,
    /// Some components were lost to an error.
    pub(super) incomplete: bool,
    /// Left until needed, because a bound procedure's arguments may be of types that need this one.
    pub(super) bound: Option<Bound<'a>>,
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
            if let Some(&Step::Component { of, index }) =
                sema.component_path(id, &name.text).as_ref().and_then(|it| it.last())
                && !sema.is_hidden(of, index)
            {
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

    /// Whether a component is private to a module other than the current one.
    pub(super) fn is_hidden(&self, of: TypeId, index: usize) -> bool {
        let facts = &self.types[&of];
        let written = facts.attributes[index].iter().find_map(|attribute| match attribute.kind {
            AttributeKind::Access(access) => Some(access == ast::Access::Private),
            _ => None,
        });
        let is_parent = index == 0 && self.program[of].parent.is_some();
        let private = written.unwrap_or(facts.definition.private_components && !is_parent);
        private && !self.is_inside(facts.scope)
    }

    pub(super) fn check_component_access(
        &mut self,
        of: TypeId,
        index: usize,
        name: &ast::Name,
    ) -> Checked<()> {
        if self.is_hidden(of, index) && !name.span.is_nowhere() {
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
