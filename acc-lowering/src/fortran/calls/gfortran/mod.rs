//! gfortran's conventions, where they are not accc's.
//!
//! The rest of accc never meets them. It calls an adapter, which calls gfortran's procedure; and a procedure that gfortran's
//! code is given is a closure, which calls accc's.

mod descriptor;
mod inward;
pub mod mirror;
pub mod outward;
mod signature;
