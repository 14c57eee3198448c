//! What the runtime needs to know of a format before the library reads it.

/// Whether two neighbours outside its strings, in lower case and without blanks, pass the test.
fn has_pair(format: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let (mut quote, mut last) = (None, 0);
    format.iter().map(u8::to_ascii_lowercase).filter(|&letter| letter != b' ').any(|letter| {
        let passes = quote.is_none() && test(last, letter);
        last = letter;
        quote = match quote {
            None if matches!(letter, b'\'' | b'"') => Some(letter),
            _ => quote.filter(|&opening| opening != letter),
        };
        passes
    })
}

pub(super) fn names_subroutine(format: &[u8]) -> bool {
    has_pair(format, |first, second| (first, second) == (b'd', b't'))
}

pub(super) fn omits_width(format: &[u8]) -> bool {
    has_pair(format, |first, second| b"ifg".contains(&first) && b",)/:".contains(&second))
}

/// A data edit descriptor with its width, or a group.
enum Piece {
    Data(Option<usize>),
    Group(Vec<(usize, Piece)>),
}

impl Piece {
    fn edits(&self) -> usize {
        match self {
            Self::Data(_) => 1,
            Self::Group(pieces) => edits_in(pieces),
        }
    }
}

fn edits_in(pieces: &[(usize, Piece)]) -> usize {
    pieces.iter().fold(0, |sum, (count, piece)| sum.saturating_add(count.saturating_mul(piece.edits())))
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take_if(&mut self, test: impl Fn(u8) -> bool) -> Option<u8> {
        let (first, rest) = self.0.trim_ascii_start().split_first()?;
        Some(first.to_ascii_lowercase()).filter(|&letter| test(letter)).inspect(|_| self.0 = rest)
    }

    fn take_one_of(&mut self, letters: &[u8]) -> bool {
        self.take_if(|letter| letters.contains(&letter)).is_some()
    }

    fn number(&mut self) -> Option<usize> {
        let digits = std::iter::from_fn(|| self.take_if(|letter| letter.is_ascii_digit()));
        digits
            .map(|digit| usize::from(digit - b'0'))
            .reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
    }

    fn skip(&mut self, bytes: usize) {
        self.0 = self.0.get(bytes..).unwrap_or_default();
    }

    fn skip_past(&mut self, end: u8) {
        self.skip(self.0.iter().position(|&letter| letter == end).map_or(usize::MAX, |at| at + 1));
    }

    /// Up to the closing parenthesis. The library has found the format valid.
    fn group(&mut self) -> Vec<(usize, Piece)> {
        let mut pieces = Vec::new();
        loop {
            let count = if self.take_one_of(b"*") { usize::MAX } else { self.number().unwrap_or(1) };
            match self.take_if(|_| true) {
                None | Some(b')') => return pieces,
                Some(b'(') => pieces.push((count, Piece::Group(self.group()))),
                Some(quote @ (b'\'' | b'"')) => self.skip_past(quote),
                Some(b'h') => self.skip(count),
                Some(b'b') if self.take_one_of(b"nz") => {}
                Some(b'd') if self.take_one_of(b"cp") => {}
                Some(b'r') => _ = self.take_one_of(b"udzncp"),
                Some(b't') => _ = (self.take_one_of(b"lr"), self.number()),
                Some(b'd') if self.take_one_of(b"t") => {
                    while let Some(opening) = self.take_if(|letter| b"'\"(".contains(&letter)) {
                        self.skip_past(if opening == b'(' { b')' } else { opening });
                    }
                    pieces.push((count, Piece::Data(None)));
                }
                Some(b'a' | b'b' | b'd' | b'e' | b'f' | b'g' | b'i' | b'l' | b'o' | b'z') => {
                    self.take_one_of(b"nsx");
                    pieces.push((count, Piece::Data(self.number().filter(|&width| width > 0))));
                    while self.take_one_of(b".e") {
                        self.number();
                    }
                }
                Some(_) => {}
            }
        }
    }
}

/// The width of the data edit descriptor that is used after `index` others.
pub(super) fn width(format: &[u8], mut index: usize) -> Option<usize> {
    let mut reader = Reader(format);
    reader.skip_past(b'(');
    let whole = reader.group();
    let mut pieces = &whole[..];
    if let Some(beyond) = index.checked_sub(edits_in(pieces)) {
        pieces =
            &pieces[pieces.iter().rposition(|(_, piece)| matches!(piece, Piece::Group(_))).unwrap_or(0)..];
        index = beyond.checked_rem(edits_in(pieces))?;
    }
    loop {
        match (index.checked_sub(edits_in(pieces.get(..1)?)), &pieces[0].1) {
            (Some(beyond), _) => (index, pieces) = (beyond, &pieces[1..]),
            (None, Piece::Data(width)) => return *width,
            (None, Piece::Group(inner)) => (index, pieces) = (index % edits_in(inner), inner),
        }
    }
}

/// The width of that descriptor if it is an `a` of more than `length`. Few formats have one, and need parsing.
pub(super) fn width_beyond(format: &[u8], index: usize, length: usize) -> Option<usize> {
    let after_each_a = format.split(|letter| letter.eq_ignore_ascii_case(&b'a')).skip(1);
    after_each_a.filter_map(|rest| Reader(rest).number()).find(|&width| width > length)?;
    width(format, index).filter(|&width| width > length)
}
