//! What Fortran code may read, write and alias. Every transformation asks here for its proof.
//!
//! The answers err one way: what cannot be seen may touch all storage that has escaped its procedure.

mod access;
mod descriptors;
mod dominance;
mod effects;
mod liveness;
mod polynomial;
mod set;
mod spelling;
mod storage;
mod subscripts;

pub(crate) use access::{Access, Accesses, Survey};
pub use descriptors::{holds_allocatables, holds_descriptors};
pub(crate) use descriptors::{holds_polymorphic, may_reallocate, shaping_operands};
pub(crate) use dominance::Dominance;
pub use effects::may_reach;
pub(crate) use effects::{call_on_threadprivate, exported, summarise};
pub(crate) use liveness::{Flow, Live};
pub(crate) use polynomial::{Meaning, Polynomial};
pub(crate) use set::Set;
pub(crate) use spelling::{mentions, path_key, same};
pub use storage::Path;
pub(crate) use storage::is_scalar;
pub(crate) use subscripts::{Meeting, Subscripts, dimensions};
