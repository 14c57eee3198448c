//! The compiler's diagnostics as an editor shows them: errors and warnings, their fixes, and remarks as hints.

use std::collections::HashMap;

use accc_frontend::diagnostic::{Diagnostic, Severity};
use accc_frontend::source::SourceMap;
use lsp_types::{
    CodeAction, CodeActionKind, DiagnosticRelatedInformation, DiagnosticSeverity, InlayHint, NumberOrString,
    Position, Range, TextEdit, WorkspaceEdit,
};

use super::document::{Checked, Document};
use super::text::Lines;
use crate::arguments::Settings;

/// More would only slow the editor down.
const MOST_DIAGNOSTICS: usize = 500;
const LONGEST_HINT: usize = 90;

pub fn diagnostics(document: &Document, settings: &Settings) -> Vec<lsp_types::Diagnostic> {
    let Some(Checked { sources, diagnostics, .. }) = &document.checked else { return Vec::new() };
    let lines = Lines::of(&document.text);
    settings
        .shown(diagnostics)
        .take(MOST_DIAGNOSTICS)
        .map(|it| convert(&it, document, sources, &lines))
        .collect()
}

pub fn internal_error() -> lsp_types::Diagnostic {
    let message = "accc failed on this text, by a fault of its own; the server's log says where".into();
    lsp_types::Diagnostic { source: Some("accc".into()), message, ..Default::default() }
}

/// One in an included file is shown at the `include` line.
fn convert(
    diagnostic: &Diagnostic,
    document: &Document,
    sources: &SourceMap,
    lines: &Lines,
) -> lsp_types::Diagnostic {
    let site = sources.inclusions(diagnostic.span).last();
    let labels = diagnostic.labels.iter().map(|label| (label.span, label.message.as_str()));
    let related = site.map(|_| (diagnostic.span, "here, in the included file")).into_iter().chain(labels);
    let related = related.filter_map(|(span, message)| {
        Some(DiagnosticRelatedInformation {
            location: document.location(sources, lines, span)?,
            message: message.into(),
        })
    });
    let origin = site.map(|_| format!("{}: ", sources.location(diagnostic.span))).unwrap_or_default();
    lsp_types::Diagnostic {
        range: lines.range_of(sources, site.unwrap_or(diagnostic.span)).unwrap_or_default(),
        severity: Some(match diagnostic.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Remark => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(diagnostic.code.name().into())),
        source: Some("accc".into()),
        message: origin + &diagnostic.sentence(),
        related_information: Some(related.collect()),
        ..Default::default()
    }
}

/// Those of the diagnostics on the lines of `asked`.
pub fn fixes(document: &Document, asked: Range, settings: &Settings) -> Vec<CodeAction> {
    let Some(Checked { sources, diagnostics, .. }) = &document.checked else { return Vec::new() };
    let lines = Lines::of(&document.text);
    let action = |diagnostic: Diagnostic| {
        let fix = diagnostic.fix.as_ref()?;
        let (shown, range) = (lines.range_of(sources, diagnostic.span)?, lines.range_of(sources, fix.span)?);
        let is_near = |it: Range| it.start.line <= asked.end.line && asked.start.line <= it.end.line;
        let title = match sources.text(fix.span) {
            "" => format!("Insert `{}`", fix.replacement.trim()),
            old => format!("Replace `{old}` with `{}`", fix.replacement),
        };
        let edits = vec![TextEdit::new(range, fix.replacement.clone())];
        (is_near(shown) || is_near(range)).then(|| CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert(&diagnostic, document, sources, &lines)]),
            edit: Some(WorkspaceEdit::new(HashMap::from([(document.uri.clone(), edits)]))),
            is_preferred: Some(true),
            ..Default::default()
        })
    };
    settings.shown(diagnostics).filter_map(action).collect()
}

/// What `-Minfo` says, with the range of the directive or statement that it is about.
pub fn remarks<'a>(document: &'a Document, lines: &Lines) -> Vec<(Range, &'a Diagnostic)> {
    let Some(Checked { sources, diagnostics, .. }) = &document.checked else { return Vec::new() };
    let remarks = diagnostics.iter().filter(|it| it.severity == Severity::Remark);
    remarks.filter_map(|remark| Some((lines.range_of(sources, remark.span)?, remark))).collect()
}

/// One at the end of each line that has remarks. The loop's schedule comes first, and reasons are left to the tooltip.
pub fn hints(document: &Document, asked: Range) -> Vec<InlayHint> {
    let lines = Lines::of(&document.text);
    let mut remarks = remarks(document, &lines);
    remarks.retain(|(range, _)| (asked.start.line..=asked.end.line).contains(&range.end.line));
    remarks.sort_by_key(|(range, remark)| (range.end.line, !remark.message.starts_with("loop")));
    let hint = |group: &[(Range, &Diagnostic)]| {
        let briefs: Vec<_> = group.iter().filter_map(|it| it.1.message.split(", because").next()).collect();
        let mut label = briefs.join("; ");
        if label.len() > LONGEST_HINT {
            label.replace_range(label.floor_char_boundary(LONGEST_HINT).., "…");
        }
        let sentences: Vec<_> = group.iter().map(|it| it.1.sentence()).collect();
        InlayHint {
            position: lines.position(lines.offset(Position::new(group[0].0.end.line, u32::MAX))),
            label: label.into(),
            kind: None,
            text_edits: None,
            tooltip: Some(sentences.join("\n").into()),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        }
    };
    remarks.chunk_by(|first, second| first.0.end.line == second.0.end.line).map(hint).collect()
}
