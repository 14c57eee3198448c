//! Procedures, and the calls between them.

pub mod argument;
pub mod c_convention;
pub mod call;
pub mod gfortran;
pub mod host;
pub mod ieee;
pub mod procedure;
pub mod signature;
