//! MLIR prints a constant of more than 64 bits with all its digits, but reads it back through a double.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

fn bits<F: Float>(decimal: &[u8]) -> Option<u128> {
    let decimal = str::from_utf8(decimal).ok().filter(|text| text.contains('.'))?;
    decimal.parse::<F>().ok().map(F::to_bits)
}

/// The text with each such constant in hexadecimal, which is read exactly.
pub(crate) fn in_hexadecimal(text: &[u8]) -> Vec<u8> {
    let (mut result, mut is_quoted, mut is_escaped) = (Vec::with_capacity(text.len()), false, false);
    for (at, &byte) in text.iter().enumerate() {
        let is_wide = |ty: &[u8]| byte == b' ' && !is_quoted && text[at..].starts_with(ty);
        let is_quad = is_wide(b" : f128");
        if is_quad || is_wide(b" : f80") {
            let start = result.iter().rposition(|it| !b"0123456789.eE+-".contains(it)).map_or(0, |at| at + 1);
            if let Some(bits) = if is_quad {
                bits::<Quad>(&result[start..])
            } else {
                bits::<X87DoubleExtended>(&result[start..])
            } {
                result.truncate(start);
                result.extend(format!("0x{bits:X}").bytes());
            }
        }
        is_quoted = byte != b'\n' && is_quoted != (byte == b'"' && !is_escaped);
        is_escaped = byte == b'\\' && !is_escaped;
        result.push(byte);
    }
    result
}
