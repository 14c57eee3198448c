//! Scalars and objects: where they lie, what they hold, and how their lives begin and end.

pub mod any_rank;
pub mod character;
pub mod complex;
pub mod derived;
pub mod descriptor;
pub mod designator;
pub mod finalize;
pub mod global;
pub mod initial;
pub mod numeric;
pub mod place;
pub mod scalar;
pub mod variable;
pub mod wide;
