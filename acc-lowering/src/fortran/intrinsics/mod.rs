//! The intrinsic procedures.

pub mod bits;
pub mod inquiry;
pub mod library;
pub mod random;
pub mod real_model;
pub mod reduction;
pub mod subroutine;
pub mod transform;
