//! What the rules need to know of a derived type, and later stages do not.

use std::collections::HashMap;

use super::symbol::ScopeId;
use crate::syntax::ast::{self, AttributeKind};
use crate::tree::{ProcId, Program};

#[derive(Clone, Default)]
pub struct Bound<'a> {
    /// For each slot of the dispatch table.
    pub slots: Vec<Slot<'a>>,
    pub generics: HashMap<&'a str, Vec<usize>>,
    /// The module of each generic that is private.
    pub private_generics: HashMap<&'a str, ScopeId>,
    /// The slots whose procedure is not yet known, with its name and where that is written. One's arguments may
    /// have bounds that call another.
    pub waiting: HashMap<usize, (ScopeId, &'a ast::Name)>,
}

#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub pass: Pass<'a>,
    /// The module outside which the binding cannot be called or overridden.
    pub private_to: Option<ScopeId>,
    /// It began as a deferred binding. Other modules must be able to override that, even if it is private.
    pub was_deferred: bool,
}

/// Which dummy receives the object.
#[derive(Clone, Copy)]
pub enum Pass<'a> {
    First,
    Named(&'a str),
    Nothing,
}

impl<'a> Pass<'a> {
    pub fn of(attributes: impl IntoIterator<Item = &'a ast::Attribute>) -> Pass<'a> {
        let written = attributes.into_iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::NoPass => Some(Pass::Nothing),
            AttributeKind::Pass(Some(name)) => Some(Pass::Named(&name.text)),
            _ => None,
        });
        written.unwrap_or(Pass::First)
    }

    pub fn position(self, program: &Program, interface: ProcId) -> Option<usize> {
        match self {
            Pass::First => Some(0),
            Pass::Named(name) => {
                program[interface].dummies.iter().position(|&dummy| program[dummy].name == name)
            }
            Pass::Nothing => None,
        }
    }
}

/// What analysis needs to know of a type, and later stages do not.
pub struct TypeFacts<'a> {
    /// None if it has come from an interface.
    pub definition: Option<&'a ast::DerivedType>,
    pub scope: ScopeId,
    pub components: Vec<ComponentFacts<'a>>,
    /// Its components, their components, and so on.
    pub parts: usize,
    /// Some components were lost to an error.
    pub incomplete: bool,
    /// Left until needed, because a bound procedure's arguments may be of types that need this one.
    pub bound: Option<Bound<'a>>,
}

#[derive(Clone, Copy)]
pub struct ComponentFacts<'a> {
    pub is_private: bool,
    /// It is a pointer in a type of gfortran's, and only keeps the room for that.
    pub is_opaque: bool,
    pub pass: Pass<'a>,
}

impl<'a> TypeFacts<'a> {
    pub fn new(definition: Option<&'a ast::DerivedType>, scope: ScopeId) -> Self {
        TypeFacts { definition, scope, components: Vec::new(), parts: 0, incomplete: false, bound: None }
    }
}
