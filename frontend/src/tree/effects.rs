//! What a call may do. `analysis` finds it out, and module files carry it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Type, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mode {
    /// Its bounds, length or status, not its value.
    Inquire,
    Read,
    /// Possibly only in part, or not at all.
    Write,
    /// Allocation, deallocation or pointer assignment.
    Associate,
}

impl Mode {
    pub fn changes(self) -> bool {
        matches!(self, Mode::Write | Mode::Associate)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Effects {
    /// By position. `None` is all that the interface allows.
    pub dummies: Option<BTreeSet<(usize, Mode)>>,
    /// Those of modules and hosts, and saved ones. A module file has them among `beyond`.
    #[serde(skip)]
    pub variables: BTreeSet<(VarId, Mode)>,
    pub beyond: BTreeSet<(Reach, Mode)>,
    /// It does something that must happen in order, such as output.
    pub is_ordered: bool,
    /// What it does depends on the thread that calls it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub uses_threadprivate: bool,
}

/// Storage that no variable here names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Reach {
    /// The static variable or block of this link name.
    Named(String),
    /// Another file's variable that pointers may point at.
    Target(Stuff),
    /// Whatever a pointer may point at.
    Pointed(Stuff),
    /// All that has escaped its procedure.
    Everything,
}

/// What an object is made of. Objects of different stuff share no storage, but by `equivalence` and `common`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stuff {
    Integers(u8),
    Reals(u8),
    Logicals(u8),
    Characters,
    Anything,
}

impl Stuff {
    pub fn of(ty: Type) -> Stuff {
        match ty {
            Type::Integer(kind) => Stuff::Integers(kind),
            Type::Real(kind) | Type::Complex(kind) => Stuff::Reals(kind),
            Type::Logical(kind) => Stuff::Logicals(kind),
            Type::Character(..) => Stuff::Characters,
            _ => Stuff::Anything,
        }
    }

    /// Whether an object of one can be, or be a part of, an object of the other.
    pub fn may_share(self, other: Stuff) -> bool {
        self == other || self == Stuff::Anything || other == Stuff::Anything
    }
}
