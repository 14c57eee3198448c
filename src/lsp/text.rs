//! Between the editor's positions and URIs, and the compiler's bytes and paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use accc_frontend::source::{SourceMap, Span};
use lsp_types::{Location, Position, Range, Uri};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-').remove(b'~');

pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let path = uri.as_str().starts_with("file:").then(|| uri.path().as_str())?;
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok()?;
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED)).parse().ok()
}

/// An editor ends a line at `\n`, `\r\n` or `\r`, and counts columns in UTF-16 units.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Lines<'a> {
        let ends = text.match_indices(['\n', '\r']).filter(|&(at, _)| !text[at..].starts_with("\r\n"));
        Lines { text, starts: std::iter::once(0).chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        Position::new(line as u32, self.text[self.starts[line]..offset].encode_utf16().count() as u32)
    }

    pub fn range(&self, bytes: std::ops::Range<usize>) -> Range {
        Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    pub fn text_of(&self, line: u32) -> &'a str {
        &self.text[self.offset(Position::new(line, 0))..self.offset(Position::new(line, u32::MAX))]
    }

    /// A position beyond its line is at the line's end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let beyond = |character: char| {
            units += character.len_utf16();
            units > position.character as usize || matches!(character, '\r' | '\n')
        };
        self.text[start..].find(beyond).map_or(self.text.len(), |length| start + length)
    }

    /// None for a span in an included file. These must be the lines of the main one.
    pub fn range_of(&self, sources: &SourceMap, span: Span) -> Option<Range> {
        let (file, bytes) = sources.resolve(span)?;
        std::ptr::eq(file, &sources.files()[0]).then(|| self.range(bytes))
    }
}

pub fn location(sources: &SourceMap, span: Span) -> Option<Location> {
    let (file, bytes) = sources.resolve(span)?;
    Some(Location::new(uri_of(Path::new(&file.name))?, Lines::of(&file.text).range(bytes)))
}

pub fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Empty if no name touches this byte.
pub fn word_around(text: &str, offset: usize) -> std::ops::Range<usize> {
    text[..offset].trim_end_matches(is_in_name).len()
        ..text.len() - text[offset..].trim_start_matches(is_in_name).len()
}

/// Strings become blanks, so that each byte keeps its place.
pub fn without_strings_and_comment(line: &str) -> String {
    let (mut code, mut quote) = (String::new(), None);
    for character in line.chars() {
        match (quote, character) {
            (None, '!') => break,
            (None, '"' | '\'') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        match quote {
            Some(_) => code += &" ".repeat(character.len_utf8()),
            None => code.push(character),
        }
    }
    code
}

/// The names in the `a%b(i)%` that `before` ends with, outermost first.
pub fn objects(mut before: &str) -> Vec<String> {
    let mut names = Vec::new();
    while let Some(object) = before.trim_end().strip_suffix('%') {
        let mut depth = 0;
        let object = object.trim_end_matches(|character| {
            let inside = depth > 0 || matches!(character, ')' | ' ');
            depth += i32::from(character == ')') - i32::from(character == '(');
            inside
        });
        before = object.trim_end_matches(is_in_name);
        names.push(object[before.len()..].to_ascii_lowercase());
    }
    names.reverse();
    names
}
