//! Which lines OpenMP takes out of the comments.

use super::{Form, Options, Text, is_name_byte};
use crate::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpenMp {
    #[default]
    Off,
    /// Only the directives with `simd` count, and only that part of them.
    Simd,
    On,
}

/// Makes code of a line that starts with `!$`.
pub(super) fn reveal(line: &mut Text, form: Form) {
    let first = line.skip_blanks(0);
    let is_blank = |at: usize| matches!(line.byte(at), None | Some(b' ' | b'\t'));
    let is_conditional = match (form, line.byte(first)) {
        (Form::Fixed, Some(b'!' | b'c' | b'C' | b'*')) if first == 0 => {
            let mut label = line.bytes().iter().take(5).skip(2).take_while(|&&byte| byte != b'\t');
            label.all(|byte| *byte == b' ' || byte.is_ascii_digit())
        }
        (Form::Free, Some(b'!')) => is_blank(first + 2) || line.has(first + 2, "&"),
        _ => false,
    };
    if is_conditional && line.has(first + 1, "$") {
        line.replace(first..first + 2, &Text::generated("  ", line.span(first..first + 2)));
    }
}

/// For a comment that would keep data on the device while `do concurrent` runs there.
pub(super) fn unheeded(line: &Text, options: &Options) -> Option<Diagnostic> {
    let first = line.skip_blanks(0);
    if !options.expects_device_data || options.openmp == OpenMp::On || !line.has(first + 1, "$omp") {
        return None;
    }
    let words =
        line.slice(first + "!$omp".len()..line.len()).retain(|it| it.is_ascii() && is_name_byte(it as u8));
    ["targetdata", "targetenterdata", "targetexitdata", "targetupdate"]
        .iter()
        .any(|it| words.has(0, it))
        .then(|| {
            let message = "OpenMP's data directives are comments here, so they keep nothing on the device";
            Diagnostic::warning(Code::Clause, line.trim().whole_span(), message).with_help("add `-fopenmp`")
        })
}
