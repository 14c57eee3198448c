//! The keys, types and constants of an interface. Like its items, these are stored.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

/// Starts the name of an intrinsic module. Its items are in no file.
pub const INTRINSIC: &str = "intrinsic:";

/// Starts the name of a module that gfortran compiled, which a program's own module may share.
pub const GFORTRAN: &str = "gfortran:";

/// The module that declares an item, a blank, and its name there. One without a name is called after what leads to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(Rc<str>);

impl Key {
    pub fn new(module: &str, name: &str) -> Key {
        Key(format!("{module} {name}").into())
    }

    pub fn module(&self) -> &str {
        self.0.split_once(' ').map_or("", |(module, _)| module)
    }

    pub fn name(&self) -> &str {
        self.0.split_once(' ').map_or("", |(_, name)| name)
    }

    pub fn intrinsic_module(&self) -> Option<&str> {
        self.module().strip_prefix(INTRINSIC)
    }

    pub fn gfortran_module(&self) -> Option<&str> {
        self.module().strip_prefix(GFORTRAN)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character(u8, Length),
    Derived(Key),
    Class(Key),
    Unlimited,
    Assumed,
    Procedure(Key),
}

#[derive(Serialize, Deserialize)]
pub enum Length {
    Constant(u64),
    Assumed,
    Deferred,
}

/// Reals are held as their bits, the wide ones in quadruple precision.
#[derive(Serialize, Deserialize)]
pub enum Value {
    Integer(i128),
    Real(u64),
    Complex(u64, u64),
    Wide(u128),
    WideComplex(u128, u128),
    Logical(bool),
    Character(Vec<u32>),
    /// The extents, and each run of equal elements with its length.
    Array(Vec<i64>, Vec<(usize, Value)>),
    Structure(Vec<Value>),
    Null,
    Target {
        variable: Key,
        steps: Vec<Step>,
        ty: Type,
        rank: u8,
    },
    Procedure(Key),
    Undefined,
}

#[derive(Serialize, Deserialize)]
pub enum Step {
    Element(Vec<i64>),
    Section(Vec<Subscript>),
    Component(Key, usize),
    Substring(i64, Option<i64>),
    RealPart,
    ImaginaryPart,
}

#[derive(Serialize, Deserialize)]
pub enum Subscript {
    Index(i64),
    Range(Option<i64>, Option<i64>, Option<i64>),
}
