//! Module files of format 1, which hold declarations as they were written. A user resolves them into an interface.
//!
//! Each line holds one module: its name, a blank, and its syntax tree as JSON, without statements or positions. The
//! modules that it uses are in the file too. So a change to the syntax tree needs serde defaults.

use serde::Deserialize;

use crate::syntax::ast;
use crate::tree::Kinds;

#[derive(Deserialize)]
pub struct Entry {
    pub kinds: Kinds,
    pub unit: ast::Unit,
}

/// Each module in a file: its name and its encoded declarations.
pub fn entries(lines: &str) -> impl Iterator<Item = (&str, &str)> {
    lines.lines().filter_map(|line| line.split_once(' '))
}

/// None if it is damaged.
pub fn entry(text: &str) -> Option<Entry> {
    super::json::decode(text).filter(|Entry { kinds, .. }| kinds.exist())
}
