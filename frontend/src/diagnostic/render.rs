use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource, Report};
use serde_json::json;

use super::{Diagnostic, Severity};
use crate::source::{SourceMap, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Human { colour: bool },
    Short,
    Json,
}

impl Diagnostic {
    /// The text to print, with its last newline.
    pub fn render(&self, sources: &SourceMap, format: Format) -> String {
        match format {
            Format::Human { colour } => self.human(sources, colour),
            Format::Short => self.short(sources),
            Format::Json => format!("{}\n", self.json(sources)),
        }
    }

    fn short(&self, sources: &SourceMap) -> String {
        let help = self.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
        format!("{}: {}: {}{help}\n", sources.location(self.span), self.severity.name(), self.message)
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

    fn human(&self, sources: &SourceMap, colour: bool) -> String {
        let Some((file, bytes)) = sources.resolve(self.span) else { return self.short(sources) };
        let mut labels = vec![LabeledSpan::new_primary_with_span(None, bytes)];
        let mut help = Vec::new();
        for label in &self.labels {
            match sources.resolve(label.span) {
                Some((other, bytes)) if std::ptr::eq(other, file) => {
                    labels.push(LabeledSpan::at(bytes, &label.message));
                }
                Some(_) => help.push(format!("{}: {}", sources.location(label.span), label.message)),
                None => {}
            }
        }
        let location = sources.location(self.span);
        if location.file != file.name {
            help.push(format!("this text was generated from {}:{}", location.file, location.line));
        }
        help.extend(self.help.clone());
        let mut diagnostic = MietteDiagnostic::new(format!(
            "{}[{}]: {}",
            self.severity.name(),
            self.code.name(),
            self.message
        ))
        .with_severity(match self.severity {
            Severity::Remark => miette::Severity::Advice,
            Severity::Warning => miette::Severity::Warning,
            Severity::Error => miette::Severity::Error,
        })
        .with_labels(labels);
        diagnostic.help = (!help.is_empty()).then(|| help.join("\n"));
        let report =
            Report::new(diagnostic).with_source_code(NamedSource::new(&file.name, file.text.clone()));
        let theme = if colour { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let handler = GraphicalReportHandler::new_themed(theme).with_links(false).with_wrap_lines(false);
        let mut text = String::new();
        match handler.render_report(&mut text, report.as_ref()) {
            Ok(()) => text,
            Err(_) => self.short(sources),
        }
    }
}
