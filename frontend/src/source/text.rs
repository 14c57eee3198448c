use std::ops::Range;

use super::Span;

/// Text in which every byte remembers where the user wrote it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    string: String,
    spans: Vec<Span>,
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

impl Text {
    /// `string` as it stands in a file, from the start of `origin`.
    pub(super) fn written(string: &str, origin: Span) -> Text {
        Text { string: string.to_owned(), spans: origin.bytes().collect() }
    }

    /// `string` in place of what the user wrote at `origin`.
    pub(crate) fn generated(string: &str, origin: Span) -> Text {
        Text { string: string.to_owned(), spans: vec![origin; string.len()] }
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.string
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.string.as_bytes()
    }

    pub(crate) fn len(&self) -> usize {
        self.string.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.string.is_empty()
    }

    /// An empty range gives an empty span.
    pub(crate) fn span(&self, bytes: Range<usize>) -> Span {
        match self.spans.get(bytes.clone()) {
            Some([only]) => *only,
            Some([first, .., last]) => first.to(*last),
            _ => match self.spans.get(bytes.start) {
                Some(next) => next.before(),
                None => self.spans.last().map_or_else(Span::default, |last| last.after()),
            },
        }
    }

    pub(crate) fn whole_span(&self) -> Span {
        self.span(0..self.len())
    }

    pub(crate) fn slice(&self, bytes: Range<usize>) -> Text {
        Text { string: self.string[bytes.clone()].to_owned(), spans: self.spans[bytes].to_vec() }
    }

    pub(crate) fn append(&mut self, other: &Text) {
        self.append_part(other, 0..other.len());
    }

    pub(super) fn append_part(&mut self, other: &Text, bytes: Range<usize>) {
        self.string += &other.string[bytes.clone()];
        self.spans.extend_from_slice(&other.spans[bytes]);
    }

    pub(super) fn append_blanks(&mut self, count: usize) {
        self.append(&Text::generated(&" ".repeat(count), self.span(self.len()..self.len())));
    }

    pub(super) fn replace(&mut self, bytes: Range<usize>, with: &Text) {
        self.string.replace_range(bytes.clone(), &with.string);
        self.spans.splice(bytes, with.spans.iter().copied());
    }

    pub(super) fn truncate(&mut self, length: usize) {
        self.string.truncate(length);
        self.spans.truncate(length);
    }

    pub(super) fn retain(&self, mut keep: impl FnMut(char) -> bool) -> Text {
        let mut kept = Text::default();
        for (at, character) in self.string.char_indices().filter(|&(_, character)| keep(character)) {
            kept.append_part(self, at..at + character.len_utf8());
        }
        kept
    }

    pub(crate) fn trim(&self) -> Text {
        let start = self.skip_blanks(0);
        self.slice(start..self.string.trim_ascii_end().len().max(start))
    }

    /// The first position from `at` that is not blank.
    pub(crate) fn skip_blanks(&self, at: usize) -> usize {
        self.skip_while(at, |byte| byte.is_ascii_whitespace())
    }

    pub(crate) fn skip_while(&self, at: usize, skip: impl Fn(u8) -> bool) -> usize {
        at + self.bytes()[at..].iter().take_while(|&&byte| skip(byte)).count()
    }

    /// The position after the quote that closes the one at `at`.
    pub(crate) fn skip_quoted(&self, at: usize) -> Option<usize> {
        let quote = self.bytes()[at];
        self.bytes()[at + 1..].iter().position(|&byte| byte == quote).map(|length| at + length + 2)
    }

    pub(crate) fn byte(&self, at: usize) -> Option<u8> {
        self.bytes().get(at).copied()
    }

    /// Whether `word`, which is in lower case, is at `at` in any case.
    pub(crate) fn has(&self, at: usize, word: &str) -> bool {
        self.bytes().get(at..at + word.len()).is_some_and(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    }
}
