//! The variables, constants, procedures and types of an interface.
//!
//! These are stored, so every later accc reads them: a new field needs a default, and any other change a new format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use super::value::Key;
use super::value::{Type, Value};
use crate::syntax::ast;
use crate::tree::BinaryOp;
use crate::tree::acc::{Action, Level};

/// The result of a subroutine with alternate returns. No program can write this name.
pub const WAY_OUT: &str = "way out";

#[derive(Serialize, Deserialize)]
pub enum Item {
    Variable {
        entity: Entity,
        storage: Storage,
        declare: Option<Action>,
    },
    Constant(Entity, Value),
    Procedure(Procedure),
    Type(DerivedType),
    Namelist(Vec<(String, Key)>),
    Intrinsic(String),
    /// The function that stands for a specific intrinsic.
    SpecificIntrinsic(String),
}

#[derive(Serialize, Deserialize)]
pub struct Entity {
    pub name: String,
    pub ty: Type,
    /// Of a string whose type does not say it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<Bound>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<Shape>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Attribute {
    Allocatable,
    Pointer,
    Contiguous,
    In,
    Out,
    InOut,
    Optional,
    Value,
    Target,
    Volatile,
    Protected,
    Threadprivate,
    Private,
    Pure,
    Elemental,
    Recursive,
    BindC,
    ImplicitInterface,
    Sequence,
    Abstract,
    Deferred,
    /// A binding that is deferred, or overrides one that was.
    OnceDeferred,
    /// A component that only keeps the room for a pointer of gfortran's.
    Opaque,
    /// What an actual argument may differ in.
    AnyType,
    AnyKind,
    AnyRank,
}

#[derive(Serialize, Deserialize)]
pub enum Shape {
    Explicit(Vec<(Bound, Bound)>),
    Assumed(Vec<Bound>),
    AssumedSize(Vec<(Bound, Bound)>, Bound),
    Deferred(u8),
    AssumedRank,
}

#[derive(Serialize, Deserialize)]
pub enum Bound {
    Constant(i64),
    /// The procedure works it out on entry, and its callers never do.
    Computed,
    /// The rest make the bounds that each user works out: a Cray pointee's, and a result's under gfortran's conventions.
    Variable(Key),
    Binary(BinaryOp, Box<(Bound, Bound)>),
    /// By its position.
    Dummy(usize),
    Element(Box<Bound>, Vec<Bound>),
    Component(Box<Bound>, String),
    Intrinsic(String, Vec<Bound>),
    Call(Key, Vec<Bound>),
}

#[derive(Serialize, Deserialize)]
pub enum Storage {
    Static(String),
    Block {
        link_name: String,
        is_common: bool,
        size: u64,
        align: u64,
        offset: u64,
    },
    Pointee(Key),
    /// A pointer or allocatable of gfortran's, and the descriptor of accc's that mirrors it.
    Mirrored {
        link_name: String,
        gfortran_name: String,
    },
    /// In a common block that a library defines. The components of the type `layout` are its members.
    Common {
        link_name: String,
        layout: Key,
        index: usize,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Procedure {
    pub name: String,
    pub link_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gfortran_name: Option<String>,
    pub dummies: Vec<Entity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Entity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub routine: Option<Routine>,
    /// The interface body of a separate module procedure, from which `module procedure` takes its heading.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub separate: Option<Box<ast::Unit>>,
}

#[derive(Serialize, Deserialize)]
pub struct Routine {
    pub level: Level,
    pub gang_dim: Option<u8>,
    pub bind: Option<Bind>,
    pub nohost: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Bind {
    Procedure(Key),
    LinkName(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct DerivedType {
    pub name: String,
    pub link_name: String,
    pub attributes: Vec<Attribute>,
    /// Its first component is its parent.
    pub extends: bool,
    pub components: Vec<Component>,
    /// The whole dispatch table.
    pub bindings: Vec<Binding>,
    pub generics: BTreeMap<String, Generic>,
    pub finalizers: Vec<Key>,
    pub assignments: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Component {
    pub entity: Entity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initial: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<Pass>,
}

/// Without one, the first dummy receives the object.
#[derive(Serialize, Deserialize)]
pub enum Pass {
    Named(String),
    Nothing,
}

#[derive(Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub procedure: Key,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<Pass>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<Attribute>,
    /// The module, if it is private to one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub private_to: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Generic {
    pub slots: Vec<usize>,
    pub private_to: Option<String>,
}

/// What a module says of another's item, which then holds for its own users.
#[derive(Serialize, Deserialize)]
pub enum Amendment {
    Routine(Key, Routine),
    Variable { key: Key, declare: Option<Action>, volatile: bool },
}
