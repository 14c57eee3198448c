use std::ops::Range;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use serde_json::json;

use super::{Diagnostic, Severity};
use crate::source::{Location, SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Human { colour: bool },
    Short,
    Json,
}

/// After this many, messages come without their source lines, which take long to find and to read.
const MOST_SNIPPETS: usize = 100;
const LONGEST_SHOWN_LINE: usize = 400;
const LONGEST_QUOTE: usize = 60;

/// The text to print for the diagnostics of one file.
pub fn render(diagnostics: &[Diagnostic], sources: &SourceMap, format: Format) -> String {
    match format {
        Format::Human { colour } => for_people(diagnostics, sources, colour),
        Format::Short => diagnostics.iter().map(|it| it.short(sources)).collect(),
        Format::Json => diagnostics.iter().map(|it| format!("{}\n", it.json(sources))).collect(),
    }
}

/// Remarks that need no second place are listed under the line that they are about.
fn for_people(diagnostics: &[Diagnostic], sources: &SourceMap, colour: bool) -> String {
    let (mut text, mut snippets, mut heading) = (String::new(), 0, None);
    for diagnostic in diagnostics {
        if diagnostic.severity == Severity::Remark && diagnostic.labels.is_empty() {
            if heading.replace(diagnostic.span) != Some(diagnostic.span) {
                let Location { file, line, .. } = sources.location(diagnostic.span);
                let written = sources.line(diagnostic.span).trim();
                text += &printable(&format!("{file}:{line}: {written:.LONGEST_SHOWN_LINE$}\n"));
            }
            text += &printable(&format!("    {}\n", diagnostic.sentence()));
            continue;
        }
        (snippets, heading) = (snippets + 1, None);
        let snippet = (snippets <= MOST_SNIPPETS).then(|| diagnostic.snippet(sources, colour)).flatten();
        text += &snippet.unwrap_or_else(|| diagnostic.short(sources));
    }
    if let Some(first) = diagnostics.iter().find(|it| it.is_error()) {
        text += &format!("For examples, run `accc explain {}`.\n", first.code.name());
    }
    text
}

/// Text from a file must not drive the terminal. Every character keeps its length in bytes.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\n' | '\t' => character,
        '\r' => ' ',
        _ if character.is_ascii_control() => '?',
        _ if character.is_control() => '¿',
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// Whether the lines of a range, and those beside it, are short enough to show.
fn fits(text: &str, bytes: &Range<usize>) -> bool {
    let before = text[..bytes.start].rsplit('\n').take(2);
    let mut lines =
        before.chain(text[bytes.clone()].split('\n')).chain(text[bytes.end..].split('\n').take(2));
    lines.all(|line| line.len() <= LONGEST_SHOWN_LINE)
}

impl Diagnostic {
    /// The message and its help, on one line.
    pub fn sentence(&self) -> String {
        self.sentence_about("")
    }

    fn sentence_about(&self, subject: &str) -> String {
        let help = self.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        format!("{}{subject}{help}", self.message).replace('\n', " ")
    }

    /// With no source line to point at, a message that names nothing quotes what it is about.
    fn subject(&self, sources: &SourceMap) -> String {
        let text = sources.resolve(self.span).and_then(|(file, bytes)| file.text[bytes].lines().next());
        let is_nameless = self.severity != Severity::Remark && !self.message.contains('`');
        match text.map(str::trim).filter(|text| is_nameless && !text.is_empty()) {
            Some(text) if text.len() > LONGEST_QUOTE => format!(", at `{text:.LONGEST_QUOTE$}...`"),
            Some(text) => format!(", at `{text}`"),
            None => String::new(),
        }
    }

    fn short(&self, sources: &SourceMap) -> String {
        printable(&format!(
            "{}: {}: {}\n",
            sources.location(self.span),
            self.severity.name(),
            self.sentence_about(&self.subject(sources))
        ))
    }

    fn json(&self, sources: &SourceMap) -> serde_json::Value {
        let range =
            |span: Span| json!({ "start": sources.location(span), "end": sources.location(span.after()) });
        let labels =
            self.labels.iter().map(|label| json!({ "message": label.message, "span": range(label.span) }));
        json!({
            "severity": self.severity.name(),
            "code": self.code.name(),
            "message": self.message,
            "span": range(self.span),
            "labels": labels.collect::<Vec<_>>(),
            "help": self.help,
            "fix": self.fix.as_ref().map(|fix| json!({ "replacement": fix.replacement, "span": range(fix.span) })),
        })
    }

    fn snippet(&self, sources: &SourceMap, colour: bool) -> Option<String> {
        let (file, bytes) = sources.resolve(self.span).filter(|(file, bytes)| fits(&file.text, bytes))?;
        let mut labels = vec![LabeledSpan::new_primary_with_span(None, bytes)];
        let mut notes = Vec::new();
        for label in &self.labels {
            match sources.resolve(label.span) {
                Some((other, bytes)) if std::ptr::eq(other, file) && fits(&file.text, &bytes) => {
                    labels.push(LabeledSpan::at(bytes, &label.message));
                }
                Some(_) => notes.push(format!("{}: {}", sources.location(label.span), label.message)),
                None => {}
            }
        }
        let location = sources.location(self.span);
        if location.file != file.name {
            notes.push(format!("this text was generated from {}:{}", location.file, location.line));
        }
        let outermost = sources.inclusions(self.span).last();
        notes.extend(outermost.map(|site| format!("this file is included from {}", sources.location(site))));
        notes.extend(self.help.clone());
        let heading = format!("{}[{}]: {}", self.severity.name(), self.code.name(), self.message);
        let mut diagnostic = MietteDiagnostic::new(printable(&heading)).with_labels(labels).with_severity(
            match self.severity {
                Severity::Remark => miette::Severity::Advice,
                Severity::Warning => miette::Severity::Warning,
                Severity::Error => miette::Severity::Error,
            },
        );
        diagnostic.help = (!notes.is_empty()).then(|| printable(&notes.join("\n")));
        let source = NamedSource::new(printable(&file.name), printable(&file.text));
        let report = Report::new(diagnostic).with_source_code(source);
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_links(false).with_wrap_lines(false);
        let mut text = String::new();
        handler.render_report(&mut text, report.as_ref()).ok()?;
        Some(text + "\n")
    }
}
