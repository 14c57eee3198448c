//! Values known at compile time.

use std::sync::Arc;

use rustc_apfloat::ieee::{Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::{ExprId, ProcId};

pub(crate) const BLANK: u32 = b' ' as u32;

/// The expression or entity that holds a value gives its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    /// Of kind 4 or 8, and already rounded to it.
    Real(f64),
    Complex(f64, f64),
    /// Of kind 10 or 16.
    Wide(Wide),
    WideComplex(Arc<[Wide; 2]>),
    Logical(bool),
    /// The code of each character; exactly as long as its type says.
    Character(Arc<[u32]>),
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

/// A real of kind 16, or of kind 10, whose every value it holds exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide(u128);

impl Wide {
    pub(crate) fn rounded(value: Quad, kind: u8) -> Wide {
        Wide::from_bits(Wide(value.to_bits()).bits(kind), kind)
    }

    pub(crate) fn from_bits(bits: u128, kind: u8) -> Wide {
        if kind == 16 {
            return Wide(bits);
        }
        let value: Quad = X87DoubleExtended::from_bits(bits & ((1 << 80) - 1)).convert(&mut false).value;
        Wide(value.to_bits())
    }

    /// As it is stored.
    pub fn bits(self, kind: u8) -> u128 {
        if kind == 16 {
            return self.0;
        }
        let value: X87DoubleExtended = self.quad().convert(&mut false).value;
        value.to_bits()
    }

    pub(crate) fn quad(self) -> Quad {
        Quad::from_bits(self.0)
    }
}

impl Value {
    pub fn array(extents: Vec<i64>, elements: Vec<Value>) -> Value {
        Value::Array(Arc::new(ArrayValue { extents, elements }))
    }

    /// A string with one character for each byte.
    pub fn string(bytes: &[u8]) -> Value {
        Value::Character(bytes.iter().map(|&byte| byte.into()).collect())
    }

    /// The characters of a string of the default kind.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let Value::Character(text) = self else { return None };
        text.iter().map(|&code| u8::try_from(code).ok()).collect()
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
