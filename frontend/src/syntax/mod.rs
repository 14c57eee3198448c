//! From statements to the owned syntax tree.
//!
//! Fortran reserves no word, so `scan` first tells each statement's keywords from its names. tree-sitter then parses
//! one statement at a time (`grammar`), `convert` makes the owned nodes, and `nest` puts statements into their blocks.
//! An error therefore never spreads past its statement, and an unended block is reported where it opens.

#[macro_use]
mod keywords;

pub mod ast;
mod convert;
mod directive;
mod grammar;
mod mentions;
mod nest;
mod openmp;
mod scan;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use mentions::{Mention, Mentions, Role};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{self, Options, SourceMap, Span, progress};

type Result<T> = std::result::Result<T, Diagnostic>;

/// A tree and its errors. What could not be parsed is left out of the tree.
pub struct Parsed {
    pub file: ast::File,
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    /// Only from [`parse_with_mentions`].
    pub mentions: Mentions,
    /// No error has cost a declaration or a scope, so names still mean what they should.
    pub(crate) names_are_intact: bool,
    pub(crate) has_openmp: bool,
}

pub fn parse_file(path: &Path, options: &Options) -> std::io::Result<Parsed> {
    Ok(parse_text(&path.to_string_lossy(), &source::read(path)?, options))
}

/// The extension of `name` decides the source form and preprocessing, and includes are looked for beside it.
pub fn parse_text(name: &str, text: &str, options: &Options) -> Parsed {
    progress::reach(Span::default());
    parse(name, text, options, progress::start, None)
}

pub fn parse_with_mentions(name: &str, text: &str, options: &Options) -> Parsed {
    progress::reach(Span::default());
    parse(name, text, options, progress::start, Some(Mentions::default()))
}

/// For text of the compiler's own, which is read in the middle of work on the user's file.
pub(crate) fn parse_aside(name: &str, text: &str, options: &Options) -> Parsed {
    let parsed = parse(name, text, options, |_| (), None);
    progress::reach(Span::default());
    parsed
}

fn parse(
    name: &str,
    text: &str,
    options: &Options,
    announce: fn(&SourceMap),
    mentions: Option<Mentions>,
) -> Parsed {
    let form = options.form_of(name);
    let mut preprocessed = source::preprocess(name, text, options);
    // After a failed include or conditional, the errors in what remains would mislead.
    let complete = !preprocessed.diagnostics.iter().any(Diagnostic::is_error);
    let (lines, hints) =
        if complete { source::statements(&mut preprocessed, form, options) } else { Default::default() };
    let source::Preprocessed { sources, mut diagnostics, .. } = preprocessed;
    announce(&sources);
    let mut grammar = grammar::Grammar::new(mentions);
    let (file, names_are_intact) = nest::file(lines, hints, form, &mut grammar, &mut diagnostics);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let (mentions, has_openmp) = (grammar.mentions.unwrap_or_default(), options.openmp == source::OpenMp::On);
    Parsed { file, sources, diagnostics, mentions, names_are_intact, has_openmp }
}

fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Syntax, span, message)
}
