//! Input and output.

pub mod list;
pub mod statement;
pub mod types;
