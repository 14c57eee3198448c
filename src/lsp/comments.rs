//! The comment that documents a declaration, in the styles of Doxygen and FORD.

use super::text;

/// `!>` and the comment lines after it go before the statement. `!<`, `!!` or a comment on its line go after it.
pub fn of_line(source: &str, line: usize) -> Option<String> {
    let lines: Vec<_> = source.lines().map(str::trim).collect();
    let is_continued = |line: &str| text::without_strings_and_comment(line).trim_end().ends_with('&');
    let first = line - lines.get(..line)?.iter().rev().take_while(|it| is_continued(it)).count();
    let above =
        &lines[first - lines[..first].iter().rev().take_while(|it| it.starts_with('!')).count()..first];
    let before = above.iter().copied().skip_while(|it| !it.starts_with("!>"));
    let own = lines.get(line)?;
    let beside = Some(&own[text::without_strings_and_comment(own).len()..]).filter(|it| !it.is_empty());
    let last = line + lines[line..].iter().take_while(|it| is_continued(it)).count();
    let below = lines.iter().skip(last + 1).copied();
    let after = below.take_while(|it| {
        beside.is_none_or(|_| last == line) && (it.starts_with("!!") || it.starts_with("!<"))
    });
    let all = before.filter(|it| !it.starts_with("!$")).chain(beside).chain(after);
    let sentences: Vec<_> = all.map(|it| it.trim_start_matches(['!', '>', '<']).trim()).collect();
    Some(sentences.join("\n")).filter(|it| !it.trim().is_empty())
}
