//! What Fortran code may read, write and alias. Every transformation asks here for its proof.
//!
//! The answers err one way: what cannot be seen may touch all storage that has escaped its procedure.

mod access;
mod effects;
mod liveness;
mod polynomial;
mod spelling;
mod storage;
mod subscripts;

pub(crate) use access::{Access, Accesses, Survey};
pub use effects::may_reach;
pub(crate) use effects::{exported, summarise};
pub(crate) use liveness::{Flow, Live, Set};
pub(crate) use polynomial::{Meaning, Polynomial};
pub(crate) use spelling::{mentions, path_key, same};
pub use storage::Path;
pub(crate) use storage::is_scalar;
pub(crate) use subscripts::{Meeting, Subscripts, dimensions};
