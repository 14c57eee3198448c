//! The options that change what a type or a constant means. A module keeps those that it was compiled with.

use serde::{Deserialize, Serialize};

use super::Type;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kinds {
    /// Of default integers and logicals.
    pub integer: u8,
    pub real: u8,
    /// Of double precision, if it is not 8.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub double: Option<u8>,
    /// What stands for the kind, however that is written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_integer_4: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_real_4: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_real_8: Option<u8>,
    /// A constant that is too large for its kind wraps around, or is infinite.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub wraps: bool,
}

impl Default for Kinds {
    fn default() -> Kinds {
        Kinds {
            integer: 4,
            real: 4,
            double: None,
            for_integer_4: None,
            for_real_4: None,
            for_real_8: None,
            wraps: false,
        }
    }
}

impl Kinds {
    pub(crate) fn double(self) -> u8 {
        self.double.unwrap_or(8)
    }

    /// The type that one with a written kind stands for.
    pub(crate) fn promoted(self, ty: Type) -> Type {
        let real = |kind| match kind {
            4 => self.for_real_4.unwrap_or(4),
            8 => self.for_real_8.unwrap_or(8),
            other => other,
        };
        match ty {
            Type::Integer(4) => Type::Integer(self.for_integer_4.unwrap_or(4)),
            Type::Real(kind) => Type::Real(real(kind)),
            Type::Complex(kind) => Type::Complex(real(kind)),
            other => other,
        }
    }

    /// A damaged module file may name others.
    pub(crate) fn exist(self) -> bool {
        let mut reals =
            [Some(self.real), self.double, self.for_real_4, self.for_real_8].into_iter().flatten();
        [self.integer, self.for_integer_4.unwrap_or(4)].iter().all(|kind| matches!(kind, 4 | 8))
            && reals.all(|kind| matches!(kind, 4 | 8 | 10 | 16))
    }
}
