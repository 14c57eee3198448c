//! Types and shapes.

use super::{Entity, ExprId, ProcId, TypeId, Value};
use crate::source::Span;

/// The number in each intrinsic type is its kind: bytes, or bytes per part for complex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character(u8, Length),
    /// `type(t)`.
    Derived(TypeId),
    /// `class(t)`.
    Class(TypeId),
    /// `class(*)`.
    Unlimited,
    /// `type(*)`.
    Assumed,
    /// A dummy procedure, procedure pointer or procedure name with this interface.
    Procedure(ProcId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Constant(u64),
    /// In a declaration or type-spec: evaluated once, on entry; a negative value means 0.
    Expr(ExprId),
    /// `*` in a declaration, and the length of every expression that is not `Constant`.
    Assumed,
    /// `:` in a declaration: held in the descriptor.
    Deferred,
}

impl Type {
    /// The type with its length forgotten, to compare types and kinds.
    pub fn without_length(self) -> Type {
        match self {
            Type::Character(kind, _) => Type::Character(kind, Length::Assumed),
            other => other,
        }
    }

    /// The declared derived type of `type(t)` or `class(t)`.
    pub fn derived(self) -> Option<TypeId> {
        match self {
            Type::Derived(id) | Type::Class(id) => Some(id),
            _ => None,
        }
    }

    pub fn kind(self) -> Option<u8> {
        match self {
            Type::Integer(kind)
            | Type::Real(kind)
            | Type::Complex(kind)
            | Type::Logical(kind)
            | Type::Character(kind, _) => Some(kind),
            _ => None,
        }
    }

    /// Whether this is a real or complex type that only CPUs have.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Real(10 | 16) | Type::Complex(10 | 16))
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Type::Integer(_) | Type::Real(_) | Type::Complex(_))
    }

    pub fn is_polymorphic(self) -> bool {
        matches!(self, Type::Class(_) | Type::Unlimited)
    }
}

/// The `rank` of an assumed-rank entity, and of an expression that names one.
pub const ASSUMED_RANK: u8 = u8::MAX;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    /// `(l:u, ...)`. Bounds that are not constant are evaluated once, on entry.
    Explicit(Vec<Bounds>),
    /// `(l:, ...)`: the lower bounds.
    Assumed(Vec<ExprId>),
    /// `(l:u, ..., last_lower:*)`.
    AssumedSize {
        leading: Vec<Bounds>,
        last_lower: ExprId,
    },
    /// `(:, ...)` of this rank: an allocatable, a pointer, or an associate name, whose selector gives the bounds.
    Deferred(u8),
    /// `(..)`.
    AssumedRank,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub lower: ExprId,
    pub upper: ExprId,
}

impl Shape {
    pub fn rank(&self) -> u8 {
        match self {
            Shape::Scalar => 0,
            Shape::Explicit(bounds) => bounds.len() as u8,
            Shape::Assumed(lower) => lower.len() as u8,
            Shape::AssumedSize { leading, .. } => leading.len() as u8 + 1,
            Shape::Deferred(rank) => *rank,
            Shape::AssumedRank => ASSUMED_RANK,
        }
    }
}

#[derive(Clone, Debug)]
pub struct DerivedType {
    pub name: String,
    /// The same in every file that sees this type, and no other type's. Generated code can be named after it.
    pub link_name: String,
    pub span: Span,
    /// The type that this one extends. It is also component 0, so inherited components take two steps.
    pub parent: Option<TypeId>,
    pub components: Vec<Component>,
    /// The dispatch table: the parent's slots first, overridden where they are, then the new ones.
    pub bindings: Vec<Binding>,
    /// This type's own `final` subroutines; the rank of each one's dummy, or its being elemental, selects it.
    pub finalizers: Vec<ProcId>,
    /// The slots of the defined assignments that take this type on both sides. Assigning an object that has a
    /// component of this type calls one of them.
    pub assignments: Vec<usize>,
    /// `sequence` or `bind(c)`: equal to another definition with the same name and components.
    pub sequence: bool,
    pub is_abstract: bool,
}

impl DerivedType {
    pub fn new(name: &str, link_name: String, span: Span) -> DerivedType {
        DerivedType {
            name: name.into(),
            link_name,
            span,
            parent: None,
            components: Vec::new(),
            bindings: Vec::new(),
            finalizers: Vec::new(),
            assignments: Vec::new(),
            sequence: false,
            is_abstract: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Component {
    /// Bounds and lengths are constant or deferred.
    pub entity: Entity,
    /// The default initialiser as written. Without one, a component of derived type has its type's.
    pub initial: Option<Value>,
}

impl std::ops::Deref for Component {
    type Target = Entity;
    fn deref(&self) -> &Entity {
        &self.entity
    }
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub name: String,
    /// Nowhere if the type has inherited it.
    pub span: Span,
    /// What the slot holds for this type, or just its interface if `deferred`.
    pub procedure: ProcId,
    pub deferred: bool,
}
