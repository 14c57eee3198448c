//! Turns Fortran and OpenACC text into a checked, typed program.

pub mod diagnostic;
pub mod source;
pub mod syntax;
pub mod tree;
