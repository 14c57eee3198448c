use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A range of the user's own text. It has a meaning only in the [`SourceMap`] that made it.
///
/// Text that came from a macro has the span of the macro's use. The default span is nowhere, and so is one
/// that is read from a module file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    #[serde(skip)]
    start: u32,
    #[serde(skip)]
    end: u32,
}

impl Span {
    fn new(start: u32, end: u32) -> Span {
        Span { start, end }
    }

    pub(super) fn bytes(self) -> impl Iterator<Item = Span> {
        (self.start..self.end).map(|start| Span { start, end: start + 1 })
    }

    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        match (self.is_nowhere(), other.is_nowhere()) {
            (true, _) => other,
            (_, true) => self,
            _ => Span { start: self.start.min(other.start), end: self.end.max(other.end) },
        }
    }

    /// The empty span just before this one, where a fix can insert text.
    pub fn before(self) -> Span {
        Span { start: self.start, end: self.start }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn is_nowhere(self) -> bool {
        self.start == 0
    }
}

impl std::fmt::Debug for Span {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}..{}", self.start, self.end)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(usize);

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// Files lie end to end in one space of offsets, which is what keeps a span small.
    base: u32,
    line_starts: Vec<u32>,
    markers: Vec<LineMarker>,
    /// Nowhere, for the main file.
    included_at: Span,
}

/// From `# LINE "FILE"`, by which generated text says where it came from.
#[derive(Clone, Debug)]
struct LineMarker {
    own_line: u32,
    next_line: u32,
    file: String,
}

impl SourceFile {
    /// The span of a range of bytes of this file.
    pub fn span(&self, bytes: Range<usize>) -> Span {
        Span::new(self.base + bytes.start as u32, self.base + bytes.end as u32)
    }

    fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= offset)
    }

    fn location(&self, offset: usize) -> Location<'_> {
        let line = self.line(offset);
        let before = self.text.get(self.line_starts[line - 1] as usize..offset).unwrap_or_default();
        let (line, column) = (line as u32, before.chars().count() as u32 + 1);
        match self.markers[..self.markers.partition_point(|marker| marker.own_line < line)].last() {
            Some(marker) => Location {
                file: &marker.file,
                line: marker.next_line.saturating_add(line - marker.own_line - 1),
                column,
            },
            None => Location { file: &self.name, line, column },
        }
    }
}

/// Lines and columns count from 1; columns are in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A source file and all that it includes.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

impl SourceMap {
    pub fn add(&mut self, name: String, text: String, included_at: Span) -> FileId {
        let base = self.files.last().map_or(1, |last| last.base + last.text.len() as u32 + 1);
        let breaks = text.match_indices('\n').map(|(offset, _)| offset as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(SourceFile { name, text, base, line_starts, markers: Vec::new(), included_at });
        FileId(self.files.len() - 1)
    }

    /// Numbers the lines after `marker` from `next_line`, as lines of `file` if that is given.
    pub(super) fn renumber(&mut self, marker: Span, next_line: u32, file: Option<&str>) {
        let file = file.unwrap_or(self.location(marker).file).to_owned();
        if let Some(own) = self.files.iter_mut().rfind(|own| own.base <= marker.start) {
            let own_line = own.line((marker.start - own.base) as usize) as u32;
            own.markers.push(LineMarker { own_line, next_line, file });
        }
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0]
    }

    /// The main file, then the included ones.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The file in which a span starts, and the span's bytes in that file.
    pub fn resolve(&self, span: Span) -> Option<(&SourceFile, Range<usize>)> {
        let index = self.files.partition_point(|file| file.base <= span.start).checked_sub(1)?;
        let file = &self.files[index];
        let start = (span.start - file.base) as usize;
        let end = ((span.end - file.base) as usize).min(file.text.len());
        (start <= end)
            .then(|| (file, file.text.floor_char_boundary(start)..file.text.ceil_char_boundary(end)))
    }

    /// Where a span starts. A span that is nowhere gives line 0 of the main file.
    pub fn location(&self, span: Span) -> Location<'_> {
        match self.resolve(span) {
            Some((file, bytes)) => file.location(bytes.start),
            None => Location { file: self.files.first().map_or("", |file| &file.name), line: 0, column: 0 },
        }
    }

    /// The `include` lines through which a span was reached, innermost first.
    pub fn inclusions(&self, span: Span) -> impl Iterator<Item = Span> {
        let site = |span: &Span| Some(self.resolve(*span)?.0.included_at).filter(|site| !site.is_nowhere());
        std::iter::successors(site(&span), site)
    }

    /// The whole line in which a span starts.
    pub(crate) fn line(&self, span: Span) -> &str {
        let Some((file, bytes)) = self.resolve(span) else { return "" };
        let start = file.line_starts[file.line(bytes.start) - 1] as usize;
        file.text[start..].lines().next().unwrap_or_default()
    }

    /// The text as the user wrote it, continuation marks and all.
    pub fn text(&self, span: Span) -> &str {
        self.resolve(span).map_or("", |(file, bytes)| &file.text[bytes])
    }
}
