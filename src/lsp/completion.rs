//! Completes directives, the clauses that each may still take, and names. The text is unfinished, so it is not parsed.

use accc_frontend::sema::{self, NameKind};
use accc_frontend::syntax::ast::{ClauseKind, DirectiveKind, ReductionOperator};
use lsp_types::{CompletionItem, CompletionItemKind, Position};

use super::document::Document;
use super::text::{Lines, is_in_name};
use super::workspace::Workspace;

const ENDED: &[&str] = &[
    "end parallel",
    "end serial",
    "end kernels",
    "end data",
    "end host_data",
    "end atomic",
    "end parallel loop",
    "end serial loop",
    "end kernels loop",
];

pub fn complete(document: &Document, position: Position, workspace: &Workspace) -> Vec<CompletionItem> {
    let offset = Lines::of(&document.text).offset(position);
    let before = document.text[..offset].trim_end_matches(is_in_name);
    let directive = directive_so_far(before);
    if let Some(words) = directive.as_deref().and_then(keywords) {
        let item =
            |label| CompletionItem { label, kind: Some(CompletionItemKind::KEYWORD), ..Default::default() };
        return words.into_iter().map(item).collect();
    }
    if directive.is_none()
        && before.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('!'))
    {
        return Vec::new();
    }
    let wants_procedures = directive.is_none_or(|text| text.trim_start().starts_with("routine"));
    let mut names = document.names(&document.parse(workspace), before.len(), workspace, &|_| true);
    names.retain(|named| wants_procedures || !matches!(named.kind, NameKind::Procedure | NameKind::Type));
    let item = |named: sema::Named| CompletionItem {
        kind: Some(match named.kind {
            NameKind::Variable => CompletionItemKind::VARIABLE,
            NameKind::Constant => CompletionItemKind::CONSTANT,
            NameKind::Procedure => CompletionItemKind::FUNCTION,
            NameKind::Type => CompletionItemKind::STRUCT,
            NameKind::Component => CompletionItemKind::FIELD,
        }),
        detail: named.declaration.lines().next().map(Into::into),
        label: named.name,
        ..Default::default()
    };
    names.into_iter().map(item).collect()
}

/// The directive that `before` ends in, from its first line, in lower case and without sentinels.
fn directive_so_far(before: &str) -> Option<String> {
    let after_sentinel = |line: &str| {
        let line = line.trim_start().to_ascii_lowercase();
        Some(line.strip_prefix(['!', 'c', '*'])?.strip_prefix("$acc")?.to_owned())
    };
    let mut lines = before.rsplit('\n').map_while(after_sentinel);
    let mut text = lines.next()?;
    for earlier in lines {
        // In fixed form, any mark directly after the sentinel continues the line before.
        let continued = text.strip_prefix(|mark: char| !mark.is_whitespace() && mark != '0');
        let earlier = earlier.split('!').next().unwrap_or_default().trim_end();
        match (earlier.strip_suffix('&'), continued) {
            (None, None) => break,
            (start, rest) => text = format!("{} {}", start.unwrap_or(earlier), rest.unwrap_or(&text)),
        }
    }
    Some(text)
}

/// The keywords that may come next in a directive. None where a name goes.
fn keywords(directive: &str) -> Option<Vec<String>> {
    let (mut outside, mut depth, mut arguments) = (String::new(), 0usize, "");
    for (at, character) in directive.char_indices() {
        if character == '(' && depth == 0 {
            arguments = &directive[at + 1..];
        }
        depth += usize::from(character == '(');
        outside.push(if depth == 0 && is_in_name(character) { character } else { ' ' });
        depth = depth.saturating_sub(usize::from(character == ')'));
    }
    let words: Vec<_> = outside.split_whitespace().collect();
    let choices: Vec<_> = match words.last() {
        _ if depth == 0 => next_words(&words),
        Some(&"default") => vec!["none", "present"],
        Some(&("device_type" | "dtype")) => vec!["host", "multicore", "nvidia", "radeon", "emu"],
        Some(&"reduction") if !arguments.contains(':') => {
            let standard = ReductionOperator::ALL.iter().filter(|&&it| it != ReductionOperator::Subtract);
            return Some(standard.map(|operator| format!("{operator}:")).collect());
        }
        _ => return None,
    };
    Some(choices.into_iter().map(Into::into).collect())
}

/// The rest of a directive's name, or its next clause.
fn next_words(words: &[&str]) -> Vec<&'static str> {
    let typed: String = words.iter().map(|word| format!("{word} ")).collect();
    let names = DirectiveKind::ALL.iter().map(|kind| kind.name()).chain(ENDED.iter().copied());
    let mut choices: Vec<_> = names.filter_map(|name| name.strip_prefix(&typed)).collect();
    let named = DirectiveKind::ALL.iter().filter(|kind| typed.starts_with(&format!("{kind} ")));
    if let Some(&kind) = named.max_by_key(|kind| kind.name().len()) {
        let written: Vec<_> =
            typed[kind.name().len()..].split(' ').filter_map(ClauseKind::from_name).collect();
        choices.extend(sema::clauses_of(kind, &written).into_iter().map(ClauseKind::name));
    }
    choices
}
