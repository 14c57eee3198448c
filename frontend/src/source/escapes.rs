//! `-fbackslash`: C's escapes in strings and formats.

use super::{Text, encoding};

/// The code of the escape at the start of `text`, and its length. A backslash before anything else is itself.
fn escape(text: &str) -> Option<(u32, usize)> {
    let letter = text.strip_prefix('\\')?.bytes().next()?;
    let digits = match letter {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        _ => {
            return Some((
                b"\x07\x08\x0c\n\r\t\x0b\\\0"[b"abfnrtv\\0".iter().position(|&it| it == letter)?].into(),
                2,
            ));
        }
    };
    let number =
        text.get(2..2 + digits).filter(|number| number.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    Some((u32::from_str_radix(number, 16).ok()?, 2 + digits))
}

pub(super) fn replaced(statement: &Text) -> Text {
    let (mut result, mut quote, mut at) = (Text::default(), None, 0);
    while let Some(character) = statement.as_str()[at..].chars().next() {
        if let Some((quote, (code, length))) = quote.zip(escape(&statement.as_str()[at..])) {
            let copies = if code == u32::from(quote) { 2 } else { 1 };
            result.append(&Text::generated(
                &encoding::text_of_code(code).repeat(copies),
                statement.span(at..at + length),
            ));
            at += length;
            continue;
        }
        quote = match quote {
            None => Some(character).filter(|it| matches!(it, '\'' | '"')),
            open => open.filter(|&it| it != character),
        };
        result.append_part(statement, at..at + character.len_utf8());
        at += character.len_utf8();
    }
    result
}
