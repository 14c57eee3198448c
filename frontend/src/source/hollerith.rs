//! The text of `4Hit's` may hold quotes, blanks and `!`, and only its count says where it ends. So it is turned into
//! stand-in characters before anything else looks at the line.

use super::{Text, encoding};

#[derive(Default)]
pub(super) struct Hollerith {
    /// How much of a text is still to come.
    left: usize,
}

impl Hollerith {
    pub(super) fn left(&self) -> usize {
        self.left
    }

    /// Hides the texts in `line[from..end]`. `earlier` is the statement up to there, and `quote` is open at its end.
    pub(super) fn hide(
        &mut self,
        earlier: &str,
        line: &mut Text,
        from: usize,
        mut end: usize,
        mut quote: Option<char>,
    ) {
        let (mut at, mut start, mut earlier) = (from, from, earlier);
        while let Some(character) = line.as_str()[at..end].chars().next() {
            let mut next = at + character.len_utf8();
            match (quote, character) {
                _ if self.left > 0 => {
                    let bytes = encoding::bytes_of(&line.as_str()[at..next]);
                    let hidden: String = bytes.iter().map(encoding::stand_in).collect();
                    line.replace(at..next, &Text::generated(&hidden, line.span(at..next)));
                    (end, next) = (end + hidden.len() - character.len_utf8(), at + hidden.len());
                    self.left = self.left.saturating_sub(bytes.len());
                }
                (Some(open), _) => quote = quote.filter(|_| open != character),
                (_, '\'' | '"') => quote = Some(character),
                (_, '!') => return,
                (_, ';') => (earlier, start) = ("", next),
                (_, 'h' | 'H') => self.left = count(earlier, &line.as_str()[start..at]).unwrap_or(0),
                _ => {}
            }
            at = next;
        }
    }
}

/// The count that ends `part`, unless those digits belong to something else, as in `real*8h` or `do10h=1,n`.
fn count(earlier: &str, part: &str) -> Option<usize> {
    let before = part.trim_end_matches(|it: char| it.is_ascii_digit());
    let count = part[before.len()..].parse().ok()?;
    let written = || earlier.chars().chain(before.chars()).filter(|it| !it.is_ascii_whitespace());
    let starts_with = |word: &str| {
        let letters = written().skip_while(char::is_ascii_digit).map(|it| it.to_ascii_lowercase());
        letters.take(word.len()).eq(word.chars())
    };
    let mut backwards = written().rev();
    let is_count = match backwards.next()? {
        '(' | ')' | '[' | ',' | '=' | '/' | '.' | '<' | '>' => true,
        '*' => backwards.next()?.is_ascii_digit() || starts_with("data"),
        _ => starts_with("format("),
    };
    is_count.then_some(count)
}

/// The length in bytes of the hidden text of `count` characters that `text` starts with.
pub(crate) fn hidden_length(text: &str, count: usize) -> Option<usize> {
    let hidden = text.chars().take(count).take_while(|&it| encoding::byte_of(it).is_some());
    (count > 0 && hidden.clone().count() == count).then(|| hidden.map(char::len_utf8).sum())
}
