//! Macro definitions and their expansion, which leaves Fortran's strings and comments alone.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range;

use super::preprocessor::MAX_BYTES;
use super::{SourceMap, Span, Text};
use crate::diagnostic::{Code, Diagnostic};

const MAX_EXPANSIONS_PER_LINE: usize = 20_000;
const MAX_LINE_BYTES: usize = 1 << 18;
const MAX_ARGUMENT_DEPTH: usize = 100;
/// An expansion takes time even if it makes no text.
const LEAST_BYTES_PER_EXPANSION: usize = 16;
/// Put before a macro's name that came out of that same macro, so that it is never expanded again.
const FROZEN: char = '\u{1}';

struct Macro {
    parameters: Option<Vec<String>>,
    body: Text,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<String, Macro>,
    /// By all expansions so far, whether their text lasted or was expanded again.
    bytes_made: Cell<usize>,
}

pub(super) enum Failure {
    /// The arguments of the macro here go on past the end of the line.
    Unclosed(Span),
    Error(Diagnostic),
}

impl From<Failure> for Diagnostic {
    fn from(failure: Failure) -> Diagnostic {
        match failure {
            Failure::Unclosed(span) => error(span, "the arguments of this macro have no closing `)`"),
            Failure::Error(error) => error,
        }
    }
}

pub(super) fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Preprocessor, span, message)
}

pub(super) fn word_end(text: &Text, at: usize) -> usize {
    text.skip_while(at, |byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

impl Macros {
    pub(super) fn definitions(&self) -> String {
        let line = |(name, it): (&String, &Macro)| {
            let parameters =
                it.parameters.as_ref().map_or_else(String::new, |list| format!("({})", list.join(",")));
            format!("#define {name}{parameters} {}\n", it.body.as_str())
        };
        let mut lines: Vec<_> = self.defined.iter().map(line).collect();
        lines.sort();
        lines.concat()
    }

    /// `definition` is what follows `#define`.
    pub(super) fn define(&mut self, definition: &Text) -> Result<(), Diagnostic> {
        let name_end = word_end(definition, 0);
        if name_end == 0 || definition.bytes()[0].is_ascii_digit() {
            return Err(error(definition.whole_span(), "expected the name of a macro"));
        }
        let (mut parameters, mut body_start) = (None, name_end);
        if let Some(rest) = definition.as_str()[name_end..].strip_prefix('(') {
            let Some((list, _)) = rest.split_once(')') else {
                return Err(error(
                    definition.whole_span(),
                    "the parameters of this macro have no closing `)`",
                ));
            };
            let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
            parameters = Some(names.map(|name| name.replace("...", "__VA_ARGS__")).collect());
            body_start += list.len() + 2;
        }
        let body = definition.slice(body_start..definition.len()).trim();
        self.defined.insert(definition.as_str()[..name_end].to_owned(), Macro { parameters, body });
        Ok(())
    }

    pub(super) fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name) || matches!(name, "__FILE__" | "__LINE__")
    }

    /// Expands `text` from position `from`. In Fortran, unlike in a condition, `!` starts a comment.
    pub(super) fn expand(
        &self,
        text: &Text,
        from: usize,
        fortran: bool,
        sources: &SourceMap,
    ) -> Result<Text, Failure> {
        let mut expander = Expander { macros: self, sources, fortran, expansions: 0 };
        let expanded = expander.expand(text.clone(), from, Vec::new(), 0)?;
        Ok(if expander.expansions == 0 { expanded } else { expanded.retain(|character| character != FROZEN) })
    }
}

struct Expander<'a> {
    macros: &'a Macros,
    sources: &'a SourceMap,
    fortran: bool,
    expansions: usize,
}

/// A macro, and the position at which its replacement ends.
type Active<'a> = (&'a str, usize);

impl<'a> Expander<'a> {
    fn expand(
        &mut self,
        mut text: Text,
        mut at: usize,
        mut active: Vec<Active<'a>>,
        depth: usize,
    ) -> Result<Text, Failure> {
        while let Some(byte) = text.byte(at) {
            active.retain(|&(_, until)| until > at);
            // A word ends with the replacement that it is in, so `SAME(a)SAME(b)` joins two.
            let limit = active.iter().map(|&(_, until)| until).min().unwrap_or(usize::MAX);
            let end = word_end(&text, at).min(limit);
            match byte {
                b'\'' | b'"' => at = text.skip_quoted(at).unwrap_or(text.len()),
                b'!' if self.fortran && text.has(at, "!$acc") => at += "!$acc".len(),
                b'!' if self.fortran => break,
                _ if byte == FROZEN as u8 => at = word_end(&text, at + 1).min(limit),
                _ if end == at => at += 1,
                _ => at = self.expand_word(&mut text, at..end, &mut active, depth)?,
            }
        }
        Ok(text)
    }

    /// Returns where to go on: a replacement is read again, since it may use macros.
    fn expand_word(
        &mut self,
        text: &mut Text,
        word: Range<usize>,
        active: &mut Vec<Active<'a>>,
        depth: usize,
    ) -> Result<usize, Failure> {
        let span = text.span(word.clone());
        let (name, replacement, end) = match (&text.as_str()[word.clone()], self.macros) {
            ("__LINE__", _) => {
                ("", Text::generated(&self.sources.location(span).line.to_string(), span), word.end)
            }
            ("__FILE__", _) => ("", quoted(self.sources.location(span).file, span), word.end),
            (name, macros) => match macros.defined.get_key_value(name) {
                None => return Ok(word.end),
                Some(_) if active.iter().any(|&(other, _)| other == name) => {
                    ("", Text::generated(&format!("{FROZEN}{name}"), span), word.end)
                }
                Some((name, Macro { parameters: None, body })) => {
                    (name.as_str(), self.substitute(body, &[], span, active, depth)?, word.end)
                }
                Some((name, Macro { parameters: Some(parameters), body })) => {
                    let open = text.skip_blanks(word.end);
                    if text.byte(open) != Some(b'(') {
                        return Ok(word.end);
                    }
                    let (arguments, end) =
                        arguments(text, open, parameters).ok_or(Failure::Unclosed(span))?;
                    if arguments.len() != parameters.len() {
                        let (wanted, given) = (parameters.len(), arguments.len());
                        let message = format!("macro `{name}` takes {wanted} argument(s), not {given}");
                        return Err(Failure::Error(error(span, message)));
                    }
                    let bound: Vec<_> = parameters.iter().map(String::as_str).zip(arguments).collect();
                    (
                        name.as_str(),
                        self.substitute(body, &bound, text.span(word.start..end), active, depth)?,
                        end,
                    )
                }
            },
        };
        self.expansions += 1;
        self.macros.bytes_made.update(|bytes| bytes + replacement.len().max(LEAST_BYTES_PER_EXPANSION));
        self.check_limits(text.len() + replacement.len(), depth, span)?;
        text.replace(word.start..end, &replacement);
        let new_end = word.start + replacement.len();
        for (_, until) in active.iter_mut() {
            *until = until.saturating_sub(end).saturating_add(new_end);
        }
        active.push((name, new_end));
        Ok(word.start)
    }

    fn check_limits(&self, bytes: usize, depth: usize, span: Span) -> Result<(), Failure> {
        if self.expansions <= MAX_EXPANSIONS_PER_LINE
            && bytes <= MAX_LINE_BYTES
            && depth <= MAX_ARGUMENT_DEPTH
            && self.macros.bytes_made.get() <= MAX_BYTES
        {
            return Ok(());
        }
        let help = format!(
            "a line may use {MAX_EXPANSIONS_PER_LINE} macros, nested {MAX_ARGUMENT_DEPTH} deep, and grow to {MAX_LINE_BYTES} bytes; \
             the macros of a file may make {} MB",
            MAX_BYTES >> 20
        );
        Err(Failure::Error(
            Diagnostic::error(Code::Limit, span, "this macro expands too far").with_help(help),
        ))
    }

    fn substitute(
        &mut self,
        body: &Text,
        bound: &[(&str, Text)],
        span: Span,
        active: &[Active<'a>],
        depth: usize,
    ) -> Result<Text, Failure> {
        let argument = |bytes: Range<usize>| {
            bound
                .iter()
                .find(|(name, _)| body.as_str().get(bytes.clone()) == Some(name))
                .map(|(_, value)| value)
        };
        let (mut result, mut at, mut after_paste) = (Text::default(), 0, false);
        while let Some(byte) = body.byte(at) {
            self.check_limits(result.len(), depth, span)?;
            if body.has(body.skip_blanks(at), "##") {
                (at, after_paste) = (body.skip_blanks(body.skip_blanks(at) + 2), true);
                continue;
            }
            let end = match byte {
                // After a quote that the macro leaves open, parameters are still replaced.
                b'\'' | b'"' => body.skip_quoted(at).unwrap_or(at + 1),
                b'#' => word_end(body, body.skip_blanks(at + 1)),
                _ => word_end(body, at).max(body.as_str().ceil_char_boundary(at + 1)),
            };
            // gfortran's preprocessor has no `#`, so code written for it puts the parameter in quotes instead.
            let stringised = match byte {
                b'#' => argument(body.skip_blanks(at + 1)..end),
                b'\'' | b'"' if end > at + 1 => argument(at + 1..end - 1),
                _ => None,
            };
            result.append(&match (stringised, argument(at..end)) {
                (Some(value), _) => quoted(&value.as_str().replace(FROZEN, ""), span),
                (_, Some(value)) if after_paste || body.has(body.skip_blanks(end), "##") => value.clone(),
                (_, Some(value)) => {
                    let active = active.iter().map(|&(name, _)| (name, usize::MAX)).collect();
                    self.expand(value.clone(), 0, active, depth + 1)?
                }
                _ => Text::generated(&body.as_str()[at..end], span),
            });
            (at, after_paste) = (end, false);
        }
        Ok(result)
    }
}

fn quoted(text: &str, span: Span) -> Text {
    Text::generated(&format!("\"{}\"", text.replace('"', "\"\"")), span)
}

/// The arguments in the parentheses that open at `open`, and the position after them.
fn arguments(text: &Text, open: usize, parameters: &[String]) -> Option<(Vec<Text>, usize)> {
    let variadic = parameters.last().is_some_and(|name| name == "__VA_ARGS__");
    let (mut found, mut start, mut at, mut depth) = (Vec::new(), open + 1, open + 1, 0);
    loop {
        match text.byte(at)? {
            b'\'' | b'"' => at = text.skip_quoted(at)? - 1,
            b'(' | b'[' => depth += 1,
            b')' | b']' if depth > 0 => depth -= 1,
            b')' => break,
            b',' if depth == 0 && !(variadic && found.len() + 1 == parameters.len()) => {
                found.push(text.slice(start..at).trim());
                start = at + 1;
            }
            _ => {}
        }
        at += 1;
    }
    let last = text.slice(start..at).trim();
    if !(parameters.is_empty() && found.is_empty() && last.is_empty()) {
        found.push(last);
    }
    if variadic && found.len() + 1 == parameters.len() {
        found.push(Text::default());
    }
    Some((found, at + 1))
}
