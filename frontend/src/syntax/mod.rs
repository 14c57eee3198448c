//! From statements to the owned syntax tree.

pub mod ast;
