//! Analyses and small transformations that know nothing of OpenACC.

pub(crate) mod effects;
pub(crate) mod extract;
pub(crate) mod forward;
pub(crate) mod inline;
pub(crate) mod motion;
pub(crate) mod records;
pub(crate) mod shape;
pub(crate) mod symbols;
pub(crate) mod words;
