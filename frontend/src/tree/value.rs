//! Values known at compile time.

use std::sync::Arc;

use super::{ExprId, ProcId};

/// The expression or entity that holds a value gives its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    /// Already rounded to its kind.
    Real(f64),
    Complex(f64, f64),
    Logical(bool),
    /// Exactly as long as its type says.
    Character(Arc<[u8]>),
    /// An entity's initial value may instead be a scalar, which then fills the array.
    Array(Arc<ArrayValue>),
    /// One value for each component.
    Structure(Arc<[Value]>),
    /// A disassociated pointer or an unallocated allocatable.
    Null,
    /// The initial target of a pointer: a designator of a static variable, with constant subscripts.
    Target(ExprId),
    /// The initial target of a procedure pointer.
    Procedure(ProcId),
    /// A part that nothing initialises. Zero bytes will do.
    Undefined,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayValue {
    pub extents: Vec<i64>,
    /// In array element order.
    pub elements: Vec<Value>,
}

impl Value {
    pub fn array(extents: Vec<i64>, elements: Vec<Value>) -> Value {
        Value::Array(Arc::new(ArrayValue { extents, elements }))
    }

    /// The elements of an array, or the scalar itself.
    pub fn elements(&self) -> &[Value] {
        match self {
            Value::Array(array) => &array.elements,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// Empty for a scalar.
    pub fn extents(&self) -> &[i64] {
        match self {
            Value::Array(array) => &array.extents,
            _ => &[],
        }
    }
}
