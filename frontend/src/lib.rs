//! Turns Fortran and OpenACC text into a checked, typed program.

pub mod acc;
pub mod analysis;
mod check;
pub mod diagnostic;
mod interface;
mod omp;
pub mod sema;
pub mod source;
pub mod syntax;
pub mod tree;
