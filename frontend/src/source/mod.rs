//! From files to statements: preprocessing, includes, both source forms, and the map back to the user's text.

mod map;

pub use map::{FileId, Location, SourceFile, SourceMap, Span};
