//! A file is bytes, and the compiler works on text. So each byte that is not UTF-8 stands as one of the last 256
//! characters of Unicode, until it is a string's value again.

const FIRST_STAND_IN: u32 = char::MAX as u32 - 0xff;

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
            match byte_of(character) {
                Some(_) => text.extend(character.to_string().as_bytes().iter().map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().map(stand_in));
    }
    text
}

/// The bytes that a text was read from.
pub fn bytes_of(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match byte_of(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

/// How many bytes of its file a character takes.
pub(super) fn width(character: char) -> usize {
    byte_of(character).map_or(character.len_utf8(), |_| 1)
}
