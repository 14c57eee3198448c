//! Analyses and small transformations that know nothing of OpenACC.

mod alias_class;
pub(crate) mod common;
pub(crate) mod effects;
pub(crate) mod elements;
pub(crate) mod extract;
pub(crate) mod fields;
pub(crate) mod forward;
pub(crate) mod inline;
pub(crate) mod motion;
pub(crate) mod notes;
pub(crate) mod owners;
pub(crate) mod polynomial;
pub(crate) mod records;
pub(crate) mod shape;
pub(crate) mod symbols;
pub(crate) mod uniform;
pub(crate) mod words;
