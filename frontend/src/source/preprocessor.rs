//! Reads a file line by line, acting on `#` lines and `include` lines.

use std::path::Path;

use super::lines::{Start, classify, code_end};
use super::macros::{Failure, Macros, error, word_end};
use super::{Form, MacroOption, Options, Preprocessed, SourceMap, Span, Text, condition};
use crate::diagnostic::{Code, Diagnostic};

/// Keeps the words on both sides of `/**/` apart until their macros are expanded.
const JOINT: char = '\u{2}';
const MAX_INCLUDE_DEPTH: usize = 64;
/// For a file with all that it includes, and again for what its macros make of it.
pub(super) const MAX_BYTES: usize = 32 << 20;
const MAX_LINES: usize = 1_000_000;
const MAX_INCLUDES: usize = 100_000;
const MAX_LINES_OF_MACRO_ARGUMENTS: usize = 255;

pub(super) fn run(name: &str, text: &str, options: &Options) -> Preprocessed {
    let mut reader = Reader {
        options,
        form: options.form_of(name),
        preprocess: options.preprocesses(name),
        macros: Macros::default(),
        output: Preprocessed {
            lines: Vec::new(),
            macros: String::new(),
            sources: SourceMap::default(),
            diagnostics: Vec::new(),
        },
        bytes_read: 0,
        lines_read: 0,
        bytes_written: 0,
        quote: None,
        stopped: false,
    };
    if reader.preprocess {
        super::predefined::macros(options).for_each(|definition| reader.define_option(&definition));
        if options.cuda {
            reader.define_option("_CUDA=1");
        }
    }
    for option in &options.macros {
        match option {
            MacroOption::Define(definition) => reader.define_option(definition),
            MacroOption::Undefine(name) => reader.macros.undefine(name),
        }
    }
    if let Err(error) = reader.file(name, text, Span::default(), 0) {
        reader.output.diagnostics.push(error);
    }
    reader.output.macros = reader.macros.definitions();
    reader.output
}

struct Reader<'a> {
    options: &'a Options,
    form: Form,
    preprocess: bool,
    macros: Macros,
    output: Preprocessed,
    bytes_read: usize,
    lines_read: usize,
    bytes_written: usize,
    /// The quote of a string that goes on in the next line.
    quote: Option<u8>,
    /// Set when a limit is passed.
    stopped: bool,
}

struct Conditional {
    span: Span,
    /// Whether the lines of the present branch are kept.
    live: bool,
    /// Whether no later branch may be live.
    settled: bool,
    in_else: bool,
}

type Lines = std::vec::IntoIter<Text>;

impl Reader<'_> {
    fn define_option(&mut self, definition: &str) {
        let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
        if self.macros.define(&Text::generated(&format!("{name} {body}"), Span::default())).is_err() {
            self.output
                .diagnostics
                .push(error(Span::default(), format!("`-D{definition}` does not define a macro")));
        }
    }

    fn file(&mut self, name: &str, text: &str, included_at: Span, depth: usize) -> Result<(), Diagnostic> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        // Where lines end in CR alone, a first comment would swallow the file.
        let mended = (!text.contains('\n')).then(|| text.replace('\r', "\n"));
        let text = mended.as_deref().unwrap_or(text);
        self.bytes_read += text.len();
        self.lines_read += text.lines().count();
        let too_much = self.bytes_read > MAX_BYTES
            || self.lines_read > MAX_LINES
            || self.output.sources.files().len() > MAX_INCLUDES;
        let id = self.output.sources.add(
            name.to_owned(),
            if too_much { String::new() } else { text.to_owned() },
            included_at,
        );
        let file = self.output.sources.file(id);
        if too_much {
            return Err(too_large(if depth == 0 { file.span(0..0) } else { included_at }));
        }
        let mut start = 0;
        let lines = text.split('\n').map(|line| {
            let content = line.trim_end_matches('\r');
            let written = Text::written(content, file.span(start..start + content.len()));
            start += line.len() + 1;
            written
        });
        let mut lines = lines.collect::<Vec<_>>().into_iter();
        let mut conditionals = Vec::<Conditional>::new();
        while let Some(line) = lines.next().filter(|_| !self.stopped) {
            let first = line.skip_blanks(0);
            let whole = line.span(first..line.len());
            let is_continuation_mark = self.form == Form::Fixed && line.as_str().starts_with("     #");
            let result = if line.byte(first) == Some(b'#') && !is_continuation_mark {
                self.directive(line.slice(first..line.len()), &mut lines, &mut conditionals, name, depth)
            } else if conditionals.last().is_none_or(|conditional| conditional.live) {
                self.fortran_line(line, &mut lines, name, depth)
            } else {
                Ok(())
            };
            if let Err(mut error) = result {
                // Text that is missing has no span of its own.
                if error.span.is_nowhere() {
                    error.span = whole;
                }
                self.stopped |= error.code == Code::Limit;
                self.output.diagnostics.push(error);
            }
        }
        match conditionals.pop() {
            Some(open) if !self.stopped => Err(error(open.span, "this conditional has no `#endif`")),
            _ => Ok(()),
        }
    }

    fn fortran_line(
        &mut self,
        mut line: Text,
        rest: &mut Lines,
        file: &str,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        if self.options.debug_lines && self.form == Form::Fixed && line.has(0, "d") {
            line.replace(0..1, &Text::generated(" ", line.span(0..1)));
        }
        super::sentinels::reveal(&mut line, self.options)?;
        if self.options.openmp == super::OpenMp::On {
            super::openmp::reveal(&mut line, self.form);
        }
        if self.preprocess {
            line = self.expand_line(line, rest)?;
        }
        if let Some((name, span)) = include_line(&line, self.form) {
            return self.include(name, span, file, depth);
        }
        self.bytes_written += line.len();
        if self.bytes_written > MAX_BYTES {
            return Err(too_large(line.whole_span()));
        }
        self.output.lines.push(line);
        Ok(())
    }

    fn expand_line(&mut self, mut line: Text, rest: &mut Lines) -> Result<Text, Diagnostic> {
        let continues_fixed = self.form == Form::Fixed && is_fixed_continuation(&line);
        let mut from = match classify(&line, self.form, self.options.openmp) {
            Start::Comment => return Ok(line),
            Start::Directive(end, _) => end,
            Start::Code if continues_fixed => "     &".len(),
            Start::Code => 0,
        };
        if let Some(quote) = self.quote.take().filter(|_| self.form == Form::Free || continues_fixed) {
            let Some(length) = line.bytes()[from..].iter().position(|&byte| byte == quote) else {
                self.quote = Some(quote);
                return Ok(line);
            };
            from += length + 1;
        }
        remove_c_comments(&mut line, from, rest, true)?;
        for _ in 0..MAX_LINES_OF_MACRO_ARGUMENTS {
            match self.macros.expand(&line, from, true, &self.output.sources) {
                Ok(expanded) => {
                    // In the rest of a string that a macro has opened, macros go on being expanded.
                    code_end(&line, from, &mut self.quote);
                    let continued = self.form == Form::Fixed || expanded.as_str().trim_end().ends_with('&');
                    self.quote = self.quote.filter(|_| continued);
                    return Ok(if line.as_str().contains(JOINT) {
                        expanded.retain(|it| it != JOINT)
                    } else {
                        expanded
                    });
                }
                Err(Failure::Unclosed(_)) if self.append_continuation(&mut line, from, rest) => {}
                Err(failure) => return Err(failure.into()),
            }
        }
        Err(Failure::Unclosed(line.whole_span()).into())
    }

    /// Joins the next line to one that ends inside the arguments of a macro.
    fn append_continuation(&self, line: &mut Text, from: usize, rest: &mut Lines) -> bool {
        let code = line.as_str()[..code_end(line, from, &mut None)].trim_end();
        let Some(next) =
            rest.find(|next| !matches!(classify(next, self.form, self.options.openmp), Start::Comment))
        else {
            return false;
        };
        line.truncate(code.strip_suffix(['&', '\\']).unwrap_or(code).len().max(from));
        let mut start = if let Start::Directive(end, _) = classify(&next, self.form, self.options.openmp) {
            end
        } else {
            0
        };
        if self.form == Form::Fixed && is_fixed_continuation(&next) {
            start = "     &".len();
        } else if next.byte(next.skip_blanks(start)) == Some(b'&') {
            start = next.skip_blanks(start) + 1;
        }
        line.append_part(&next, start..next.len());
        true
    }

    fn directive(
        &mut self,
        mut line: Text,
        rest: &mut Lines,
        conditionals: &mut Vec<Conditional>,
        file: &str,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        while let Some(joined) = line.as_str().trim_end().strip_suffix('\\') {
            line.truncate(joined.len());
            line.append(&rest.next().unwrap_or_default());
        }
        remove_c_comments(&mut line, 0, rest, false)?;
        let start = line.skip_blanks(1);
        let end = word_end(&line, start);
        let (word, span) = (&line.as_str()[start..end], line.span(0..end));
        let operand = line.slice(end..line.len()).trim();
        let live = conditionals.last().is_none_or(|conditional| conditional.live);
        if word == "line" || word.bytes().all(|byte| byte.is_ascii_digit()) {
            let marker = line.as_str()[start..].trim_start_matches("line");
            let number = marker.split_whitespace().next().and_then(|number| number.parse().ok());
            if let Some(number) = number.filter(|_| live) {
                self.output.sources.renumber(span, number, marker.split('"').nth(1));
            }
            return Ok(());
        }
        if !self.preprocess {
            self.stopped = true;
            let error = error(span, "this file is not preprocessed");
            return Err(error.with_help("pass `-cpp`, or write the file's extension in capitals"));
        }
        match word {
            "if" | "ifdef" | "ifndef" => {
                conditionals.push(Conditional { span, live: false, settled: !live, in_else: false });
                self.branch(word, &operand, span, conditionals)
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.branch(word, &operand, span, conditionals),
            "endif" => conditionals.pop().map(drop).ok_or_else(|| error(span, "this `#endif` has no `#if`")),
            _ if !live => Ok(()),
            "define" => self.macros.define(&operand),
            "undef" => {
                self.macros.undefine(macro_name(&operand, span)?);
                Ok(())
            }
            "include" => {
                let operand = match operand.byte(0) {
                    Some(b'<') => operand,
                    _ => self.macros.expand(&operand, 0, true, &self.output.sources)?,
                };
                let name = operand
                    .as_str()
                    .strip_prefix(['"', '\'', '<'])
                    .and_then(|name| name.split_once(['"', '\'', '>']));
                let (name, _) =
                    name.ok_or_else(|| error(span, "expected a file name in quotes after `#include`"))?;
                self.include(name, operand.whole_span(), file, depth)
            }
            "error" => Err(error(span, format!("#error {}", operand.as_str()))),
            "warning" => {
                Err(Diagnostic::warning(Code::Preprocessor, span, format!("#warning {}", operand.as_str())))
            }
            "pragma" if operand.has(0, "acc ") => {
                Err(error(span, "in Fortran a directive starts with `!$acc`"))
            }
            "pragma" | "ident" => Ok(()),
            _ => {
                let known =
                    ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error"];
                Err(error(line.span(start..end), format!("unknown preprocessor line `#{word}`"))
                    .with_suggestion(word, known))
            }
        }
    }

    fn branch(
        &self,
        word: &str,
        operand: &Text,
        span: Span,
        conditionals: &mut [Conditional],
    ) -> Result<(), Diagnostic> {
        let Some(conditional) = conditionals.last_mut().filter(|conditional| !conditional.in_else) else {
            return Err(error(span, format!("this `#{word}` has no `#if`")));
        };
        (conditional.live, conditional.in_else) = (false, word == "else");
        if !conditional.settled {
            conditional.live = match word {
                "else" => true,
                "if" | "elif" if operand.is_empty() => return Err(error(span, "expected a condition")),
                "if" | "elif" => condition::holds(operand, &self.macros, &self.output.sources)?,
                _ => self.macros.is_defined(macro_name(operand, span)?) != word.ends_with("ndef"),
            };
            conditional.settled = conditional.live;
        }
        Ok(())
    }

    fn include(&mut self, name: &str, span: Span, includer: &str, depth: usize) -> Result<(), Diagnostic> {
        if depth == MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep");
            return Err(
                Diagnostic::error(Code::Limit, span, message).with_help("does a file include itself?")
            );
        }
        let main = &self.output.sources.files()[0].name;
        let beside = [includer, main].into_iter().filter_map(|file| Path::new(file).parent());
        let folders = beside.chain(self.options.include_folders.iter().map(|folder| folder.as_path()));
        let found = folders.map(|folder| folder.join(name)).find(|path| path.is_file());
        if let Some(path) = found {
            let unreadable =
                |cause| Diagnostic::error(Code::Include, span, format!("cannot read `{name}`: {cause}"));
            let text = super::read(&path).map_err(unreadable)?;
            return self.file(&path.to_string_lossy(), &text, span, depth + 1);
        }
        match self.options.builtin_includes.iter().find(|(builtin, _)| *builtin == name) {
            Some((name, text)) => self.file(name, text, span, depth + 1),
            None => Err(Diagnostic::error(Code::Include, span, format!("cannot find `{name}`"))
                .with_help("`-I FOLDER` adds a folder to look in")),
        }
    }
}

fn too_large(span: Span) -> Diagnostic {
    let megabytes = MAX_BYTES >> 20;
    let message =
        format!("a source file may come to {megabytes} MB, {MAX_LINES} lines and {MAX_INCLUDES} includes");
    Diagnostic::error(Code::Limit, span, message)
}

fn macro_name(operand: &Text, directive: Span) -> Result<&str, Diagnostic> {
    match word_end(operand, 0) {
        0 => Err(error(directive, "expected the name of a macro")),
        end => Ok(&operand.as_str()[..end]),
    }
}

fn is_fixed_continuation(line: &Text) -> bool {
    line.has(0, "     ") && line.byte(5).is_some_and(|mark| mark.is_ascii_graphic() && mark != b'0')
}

/// The file that an `include` line names.
fn include_line(line: &Text, form: Form) -> Option<(&str, Span)> {
    let start = line.skip_blanks(0);
    if !line.has(start, "include") {
        return None;
    }
    let open = line.skip_blanks(start + "include".len());
    let end = matches!(line.byte(open)?, b'\'' | b'"').then(|| line.skip_quoted(open))??;
    let next = line.skip_blanks(end);
    let ends = matches!(line.byte(next), None | Some(b'!')) || (form == Form::Fixed && next >= 72);
    ends.then(|| (&line.as_str()[open + 1..end - 1], line.span(open..end)))
}

/// In Fortran text, `/*` does not start a comment after `!`, nor in a format's `/*(`.
fn remove_c_comments(
    line: &mut Text,
    mut at: usize,
    rest: &mut Lines,
    fortran: bool,
) -> Result<(), Diagnostic> {
    while let Some(byte) = line.byte(at) {
        match byte {
            b'!' if fortran => break,
            b'\'' | b'"' => at = line.skip_quoted(at).unwrap_or(line.len()),
            b'/' if line.has(at, "/*") && !(fortran && line.has(at, "/*(")) => {
                let span = line.span(at..at + 2);
                let mut tail = line.slice(at + 2..line.len());
                let end = loop {
                    match tail.as_str().find("*/") {
                        Some(close) => break close + 2,
                        None => {
                            tail =
                                rest.next().ok_or_else(|| error(span, "this comment has no closing `*/`"))?
                        }
                    }
                };
                // Older code pastes words with an empty comment, which must outlast the substitution of parameters.
                let left = match (line.has(at, "/**/"), fortran) {
                    (true, false) => "##".to_owned(),
                    (true, true) => JOINT.to_string(),
                    (false, _) => String::new(),
                };
                line.truncate(at);
                line.append(&Text::generated(&left, span));
                line.append_part(&tail, end..tail.len());
            }
            _ => at += 1,
        }
    }
    Ok(())
}
