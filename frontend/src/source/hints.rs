//! The comments by which other compilers are told not to check an argument's type, kind or rank.

use super::{Form, Text};

const SENTINELS: [&str; 4] = ["gcc$", "dir$", "dec$", "pgi$"];

/// What follows the sentinel, if this comment has one.
pub(super) fn after_sentinel(line: &Text, form: Form) -> Option<Text> {
    let first = line.skip_blanks(0);
    let is_comment = line.byte(first) == Some(b'!')
        || form == Form::Fixed && matches!(line.byte(0), Some(b'c' | b'C' | b'*'));
    let sentinel = SENTINELS.iter().find(|it| is_comment && line.has(first + 1, it))?;
    Some(line.slice(first + 1 + sentinel.len()..line.len()).trim())
}
