//! A file is bytes, and the compiler works on text. So each byte that is not UTF-8 stands as one of the last 256
//! characters of Unicode, until it is a string's value again.

const FIRST_STAND_IN: u32 = char::MAX as u32 - 0xff;
/// With eight hexadecimal digits after it, it stands for the character that an escape gave by its code.
const CODE_FOLLOWS: char = '\u{10feff}';

pub(super) fn stand_in(&byte: &u8) -> char {
    char::from_u32(FIRST_STAND_IN | u32::from(byte)).expect("all are characters")
}

pub(super) fn byte_of(character: char) -> Option<u8> {
    (u32::from(character) >= FIRST_STAND_IN).then_some(character as u8)
}

pub(super) fn text_of(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character >= CODE_FOLLOWS {
                true => text.extend(character.to_string().as_bytes().iter().map(stand_in)),
                false => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().map(stand_in));
    }
    text
}

pub(super) fn text_of_code(code: u32) -> String {
    char::from_u32(code)
        .filter(char::is_ascii)
        .map_or_else(|| format!("{CODE_FOLLOWS}{code:08x}"), String::from)
}

/// The characters of a string with this text: one for each byte that it was read from, and for each escape.
pub fn codes_of(text: &str) -> Vec<u32> {
    let (mut codes, mut rest) = (Vec::with_capacity(text.len()), text.chars());
    while let Some(character) = rest.next() {
        match byte_of(character) {
            Some(byte) => codes.push(byte.into()),
            None if character == CODE_FOLLOWS => {
                codes.extend(u32::from_str_radix(&rest.by_ref().take(8).collect::<String>(), 16))
            }
            None => codes.extend(character.encode_utf8(&mut [0; 4]).bytes().map(u32::from)),
        }
    }
    codes
}

/// The bytes that a text was read from.
pub fn bytes_of(text: &str) -> Vec<u8> {
    codes_of(text).into_iter().map(|code| code as u8).collect()
}

/// How many bytes of its file a character takes.
pub(super) fn width(character: char) -> usize {
    byte_of(character).map_or(character.len_utf8(), |_| 1)
}
