//! What names mean, for editors. It works on text with errors, as far as that could be analysed.

mod describe;
mod identity;
mod names;
mod place;
mod signatures;

pub use identity::{Occurrence, Referent, occurrences};
pub use names::{Home, NameKind, Named, names_at};
pub use signatures::{Signature, signatures_at};
