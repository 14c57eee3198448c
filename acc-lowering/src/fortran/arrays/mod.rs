//! Array expressions, and the assignments that evaluate them.

pub mod array;
pub mod assign;
pub mod assign_components;
pub mod buffer;
pub mod constructor;
pub mod forall;
pub mod huge_pages;
pub mod masked;
pub mod nest;
pub mod overlap;
pub mod tape;
