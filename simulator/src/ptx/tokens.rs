//! Words, numbers and punctuation. A word may hold dots, so an opcode with its modifiers is one.

use super::Result;

pub(super) struct Tokens<'a> {
    /// Each with its line, last first.
    rest: Vec<(&'a str, u32)>,
    /// Of the token that was taken last.
    pub(super) line: u32,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || "_.%$".contains(letter);
        let mut rest = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let mut line = line.split("//").next().unwrap_or_default().trim();
            // Source positions, which end with their line and change nothing.
            if matches!(line.split_whitespace().next(), Some(".file" | ".loc")) {
                continue;
            }
            while let Some(first) = line.chars().next() {
                let length = match is_in_word(first) {
                    true => line.find(|letter| !is_in_word(letter)).unwrap_or(line.len()),
                    false => first.len_utf8(),
                };
                rest.push((&line[..length], number));
                line = line[length..].trim_start();
            }
        }
        rest.reverse();
        Self { rest, line: 0 }
    }

    /// Empty at the end.
    pub(super) fn peek(&self) -> &'a str {
        self.rest.last().map_or("", |token| token.0)
    }

    pub(super) fn next(&mut self) -> Result<&'a str> {
        let text;
        (text, self.line) = self.rest.pop().ok_or("the text ends too early")?;
        Ok(text)
    }

    pub(super) fn take(&mut self, wanted: &str) -> bool {
        self.peek() == wanted && self.next().is_ok()
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Result {
        match self.next()? {
            found if found == wanted => Ok(()),
            found => Err(format!("expected `{wanted}`, found `{found}`")),
        }
    }

    pub(super) fn skip_past(&mut self, wanted: &str) -> Result {
        while self.next()? != wanted {}
        Ok(())
    }

    pub(super) fn is_at_number(&self) -> bool {
        self.peek().starts_with(|first: char| first == '-' || first.is_ascii_digit())
    }

    /// An integer, or the bits of a real.
    pub(super) fn number(&mut self) -> Result<u64> {
        let (is_negative, text) = (self.take("-"), self.next()?);
        let digits = text.trim_end_matches('U');
        let number = match digits.split_at_checked(2) {
            Some(("0x" | "0X" | "0f" | "0F" | "0d" | "0D", digits)) => u64::from_str_radix(digits, 16),
            _ => digits.parse(),
        };
        let number = number.map_err(|_| format!("expected a number, found `{text}`"))?;
        Ok(if is_negative { number.wrapping_neg() } else { number })
    }

    /// Items between commas, and then `end`.
    pub(super) fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.take(end) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
