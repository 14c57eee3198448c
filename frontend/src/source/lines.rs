//! Joins the physical lines of either source form into statements and directives.

use super::hollerith::Hollerith;
use super::{Form, OpenMp, Options, Span, Text, encoding, is_name_byte, openmp};
use crate::diagnostic::{Code, Diagnostic};

const SENTINEL_LENGTH: usize = "!$acc".len();
/// Where a statement starts in a line of fixed form.
const FIXED_MARGIN: usize = 6;
/// The blanks that Hollerith text may take from the end of a line that has no last column.
const MOST_PADDING: usize = 132;

/// A statement with its label, or a directive without its sentinel.
pub(crate) struct Line {
    pub text: Text,
    pub sentinel: Option<Sentinel>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sentinel {
    Acc,
    Omp(OpenMp),
}

pub(super) enum Start {
    Comment,
    /// The position after the sentinel.
    Directive(usize, Sentinel),
    Code,
}

/// What a physical line is, judging by its first characters.
pub(super) fn classify(line: &Text, form: Form, openmp: OpenMp) -> Start {
    let first = line.skip_blanks(0);
    let is_comment = match (line.byte(first), form) {
        (None, _) => return Start::Comment,
        (Some(b'!'), _) => form == Form::Free || line.as_str()[..first] != *"     ",
        (Some(b'c' | b'C' | b'*' | b'd' | b'D'), Form::Fixed) => first == 0,
        _ => false,
    };
    let end = first + SENTINEL_LENGTH;
    let sentinel_ends = !line.byte(end).is_some_and(is_name_byte) || (form == Form::Fixed && first == 0);
    match is_comment {
        true if line.has(first + 1, "$acc") && sentinel_ends => Start::Directive(end, Sentinel::Acc),
        true if line.has(first + 1, "$omp") && sentinel_ends && openmp != OpenMp::Off => {
            Start::Directive(end, Sentinel::Omp(openmp))
        }
        true => Start::Comment,
        false => Start::Code,
    }
}

/// Where the comment starts, or else the length. `quote` is the quote that is open, before and after.
pub(super) fn code_end(line: &Text, from: usize, quote: &mut Option<u8>) -> usize {
    for (at, &byte) in line.bytes().iter().enumerate().skip(from) {
        match (*quote, byte) {
            (None, b'!') => return at,
            (None, b'\'' | b'"') => *quote = Some(byte),
            (Some(open), _) if open == byte => *quote = None,
            _ => {}
        }
    }
    line.len()
}

pub(super) fn join(
    lines: Vec<Text>,
    form: Form,
    options: &Options,
    errors: &mut Vec<Diagnostic>,
    hints: &mut Vec<(usize, Text)>,
) -> Vec<Line> {
    let mut joiner = Joiner {
        form,
        finished: Vec::new(),
        current: None,
        quote: None,
        hollerith: Hollerith::default(),
        ampersand: None,
        errors,
    };
    joiner.errors.extend(lines.iter().find_map(|line| openmp::unheeded(line, options)));
    for line in lines {
        let statements = joiner.finished.len() + usize::from(joiner.current.is_some());
        hints.extend(super::hints::after_sentinel(&line, form).map(|text| (statements, text)));
        let (from, sentinel) = match classify(&line, form, options.openmp) {
            Start::Directive(end, sentinel) if options.openacc || sentinel != Sentinel::Acc => {
                (end, Some(sentinel))
            }
            Start::Code => (0, None),
            _ => continue,
        };
        match form {
            Form::Free => joiner.free(line, from, sentinel),
            Form::Fixed => joiner.fixed(line, from, sentinel, options),
        }
    }
    if let Some(ampersand) = joiner.ampersand {
        joiner.errors.push(Diagnostic::error(Code::Syntax, ampersand, "no line continues this one"));
    }
    joiner.finish();
    joiner.finished
}

struct Joiner<'a> {
    form: Form,
    finished: Vec<Line>,
    current: Option<Line>,
    quote: Option<u8>,
    hollerith: Hollerith,
    /// The `&` that ended the last line of free form.
    ampersand: Option<Span>,
    errors: &'a mut Vec<Diagnostic>,
}

impl Joiner<'_> {
    fn hide_hollerith(&mut self, line: &mut Text, from: usize, end: usize) {
        let earlier = self.current.as_ref().map_or("", |current| current.text.as_str());
        self.hollerith.hide(earlier, line, from, end, self.quote.map(char::from));
    }

    fn free(&mut self, mut line: Text, mut from: usize, sentinel: Option<Sentinel>) {
        if let (Some(ampersand), Some(current)) = (self.ampersand, &self.current)
            && current.sentinel != sentinel
        {
            if sentinel.is_some() && current.sentinel.is_none() {
                let message = "a directive cannot stand inside a continued statement";
                return self.errors.push(Diagnostic::error(
                    Code::Misplaced,
                    line.trim().whole_span(),
                    message,
                ));
            }
            let error =
                Diagnostic::error(Code::DirectiveSyntax, ampersand, "no line continues this directive");
            let start = if current.sentinel == Some(Sentinel::Acc) { "!$acc" } else { "!$omp" };
            self.errors.push(error.with_help(format!("each line of a directive starts with `{start}`")));
            self.finish();
        }
        let first = line.skip_blanks(from);
        let mut separator = 0;
        match (self.ampersand.take(), line.byte(first)) {
            (Some(_), Some(b'&')) => from = first + 1,
            (Some(_), _) => (from, separator) = (first, usize::from(self.quote.is_none() && first > 0)),
            (None, _) => {}
        }
        let last =
            line.as_str()[from..].trim_ascii_end().strip_suffix('&').map_or(line.len(), |it| from + it.len());
        self.hide_hollerith(&mut line, from, last);
        let mut end = code_end(&line, from, &mut self.quote);
        if line.has(end, "!$acc ") && sentinel.is_none() {
            let message = "this is a comment: a directive needs a line of its own";
            self.errors.push(Diagnostic::warning(
                Code::Misplaced,
                line.span(end..end + SENTINEL_LENGTH),
                message,
            ));
        }
        if let Some(before) = line.as_str()[from..end].trim_ascii_end().strip_suffix('&') {
            end = from + before.len();
            self.ampersand = Some(line.span(end..end + 1));
        }
        let text = &mut self.current.get_or_insert(Line { text: Text::default(), sentinel }).text;
        text.append_blanks(separator);
        text.append_part(&line, from..end);
        if self.ampersand.is_none() {
            self.finish();
        }
    }

    fn fixed(&mut self, mut line: Text, from: usize, sentinel: Option<Sentinel>, options: &Options) {
        let width = options.fixed_line_length;
        let (label_end, start, continues) = fixed_fields(&line, from);
        let room = width.saturating_sub(FIXED_MARGIN);
        let mut columns = 0;
        let beyond = line.as_str()[start..].find(|character| {
            columns += encoding::width(character);
            columns > room
        });
        line.truncate(beyond.map_or(line.len(), |beyond| start + beyond));
        if !continues && line.as_str().trim_ascii().is_empty() {
            return;
        }
        let label = line.slice(from..label_end).retain(|character| character != ' ');
        if !label.bytes().iter().all(u8::is_ascii_digit) {
            let error = Diagnostic::error(
                Code::Syntax,
                label.whole_span(),
                "only a label may stand in columns 1 to 5",
            );
            return self
                .errors
                .push(error.with_help("this file is read as fixed form; `-ffree-form` changes that"));
        }
        if !continues {
            self.finish();
            self.current = Some(Line { text: label, sentinel });
        }
        let end = line.len();
        self.hide_hollerith(&mut line, start, end);
        if self.hollerith.left() > 0 {
            let end = line.len();
            let used: usize = line.as_str()[start..].chars().map(encoding::width).sum();
            let blanks = room.saturating_sub(used).min(self.hollerith.left()).min(MOST_PADDING);
            line.append_blanks(blanks);
            self.hide_hollerith(&mut line, end, end + blanks);
        }
        let Some(current) = self.current.as_mut().filter(|current| current.sentinel == sentinel) else {
            let span = line.trim().whole_span();
            return self.errors.push(Diagnostic::error(
                Code::Syntax,
                span,
                "this line has nothing to continue",
            ));
        };
        let end = code_end(&line, start, &mut self.quote);
        current.text.append_part(&line, start..end);
        // A line is padded to its full width, which shows in a continued string and separates the words of a directive.
        let padding = room.saturating_sub(line.as_str()[start..end].chars().map(encoding::width).sum());
        let pads_string = self.quote.is_some() && width != usize::MAX && options.pads_lines;
        current.text.append_blanks(if pads_string {
            padding
        } else {
            padding.min(usize::from(sentinel.is_some()))
        });
    }

    fn finish(&mut self) {
        (self.quote, self.hollerith, self.ampersand) = (None, Hollerith::default(), None);
        let Some(Line { text, sentinel }) = self.current.take() else { return };
        if sentinel.is_some() {
            return self
                .finished
                .extend(Some(Line { text: text.trim(), sentinel }).filter(|line| !line.text.is_empty()));
        }
        let (mut start, mut at) = (0, 0);
        while start < text.len() {
            match text.byte(at) {
                Some(b'\'' | b'"') => at = text.skip_quoted(at).unwrap_or(text.len()),
                Some(b';') | None => {
                    self.push_statement(text.slice(start..at).trim());
                    at += 1;
                    start = at;
                }
                Some(_) => at += 1,
            }
        }
    }

    fn push_statement(&mut self, mut text: Text) {
        if self.form == Form::Fixed {
            let squeezed = without_blanks(&text);
            let after_label = squeezed.skip_while(0, |byte| byte.is_ascii_digit());
            // Blanks count in the Hollerith text of a format.
            if !(after_label > 0 && squeezed.has(after_label, "format(") && squeezed.as_str().ends_with(')'))
            {
                text = squeezed;
            }
        }
        if !text.is_empty() {
            self.finished.push(Line { text, sentinel: None });
        }
    }
}

/// Where the label ends, where the statement starts, and whether the line continues the one before.
fn fixed_fields(line: &Text, from: usize) -> (usize, usize, bool) {
    if from > SENTINEL_LENGTH {
        let mark = line.skip_blanks(from);
        let continues = line.byte(mark) == Some(b'&');
        return (from, if continues { mark + 1 } else { from }, continues);
    }
    if let Some(tab) = line.bytes().iter().take(FIXED_MARGIN).position(|&byte| byte == b'\t') {
        let continues = matches!(line.byte(tab + 1), Some(b'1'..=b'9'));
        return (tab, tab + 1 + usize::from(continues), continues);
    }
    let column = |index: usize| line.as_str().char_indices().nth(index).map_or(line.len(), |(at, _)| at);
    let mark = column(FIXED_MARGIN - 1);
    let label_end = line.as_str()[from..mark].find('!').map_or(mark, |at| from + at);
    if label_end < mark {
        return (label_end, label_end, false);
    }
    (mark, column(FIXED_MARGIN), !matches!(line.byte(mark), None | Some(b' ' | b'0')))
}

fn without_blanks(text: &Text) -> Text {
    let mut quote = None;
    text.retain(|character| {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        quote.is_some() || !character.is_ascii_whitespace()
    })
}
