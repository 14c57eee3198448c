//! Shows the arguments of the call that is being typed. The text is unfinished, so it is not parsed.

use accc_frontend::sema::{self, Signature};
use lsp_types::{
    Documentation, ParameterInformation, ParameterLabel, Position, SignatureHelp, SignatureInformation,
};

use super::document::Document;
use super::text::{self, Lines, is_in_name};
use super::workspace::Workspace;

pub fn help(document: &Document, position: Position, workspace: &Workspace) -> Option<SignatureHelp> {
    let offset = Lines::of(&document.text).offset(position);
    let statement = statement_so_far(&document.text[..offset]);
    let parsed = document.parse(workspace);
    let (options, place) =
        (workspace.options(&document.path, &parsed), parsed.sources.files()[0].span(offset..offset));
    open_calls(&statement).into_iter().find_map(|(callee, arguments)| {
        let signatures = sema::signatures_at(&parsed, &options, place, &callee);
        let signatures: Vec<_> = signatures.iter().map(|it| information(it, &arguments)).collect();
        let count = |it: &SignatureInformation| it.parameters.as_ref().map_or(0, Vec::len) as u32;
        let active = signatures.iter().position(|it| it.active_parameter < Some(count(it))).unwrap_or(0);
        let active_parameter = signatures.get(active)?.active_parameter;
        Some(SignatureHelp { signatures, active_signature: Some(active as u32), active_parameter })
    })
}

/// From its first line, without strings and comments.
fn statement_so_far(before: &str) -> String {
    let mut lines = before.rsplit('\n');
    let mut line = lines.next().unwrap_or_default();
    let mut statement = text::without_strings_and_comment(line);
    for earlier in lines {
        let code = text::without_strings_and_comment(earlier);
        let is_marked = line.strip_prefix("     ").is_some_and(|rest| {
            rest.starts_with(|it| !" 0".contains(it) && !is_in_name(it) || ('1'..='9').contains(&it))
        });
        if !code.trim().is_empty() {
            if !is_marked && !code.trim_end().ends_with('&') {
                break;
            }
            (statement, line) = (code + &statement, earlier);
        }
    }
    statement.replace('&', " ").to_ascii_lowercase()
}

/// For each parenthesis that is still open, innermost first: the names before it, and the arguments so far.
fn open_calls(statement: &str) -> Vec<(Vec<String>, Vec<&str>)> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (at, character) in statement.char_indices() {
        match character {
            '(' | '[' => open.push(vec![at]),
            ')' | ']' => drop(open.pop()),
            ',' => open.last_mut().into_iter().for_each(|marks| marks.push(at)),
            _ => {}
        }
    }
    let call = |marks: Vec<usize>| {
        let before = statement[..marks[0]].trim_end();
        let name = text::word_around(before, before.len());
        let callee = [text::objects(&before[..name.start]), vec![before[name].into()]].concat();
        let ends = marks[1..].iter().copied().chain([statement.len()]);
        (callee, marks.iter().zip(ends).map(|(mark, end)| &statement[mark + 1..end]).collect())
    };
    open.into_iter().rev().map(call).collect()
}

fn information(signature: &Signature, typed: &[&str]) -> SignatureInformation {
    let mut label = format!("{}(", signature.name);
    let mut parameters = Vec::new();
    for (keyword, declaration) in &signature.arguments {
        label += if parameters.is_empty() { "" } else { ", " };
        let offsets =
            ParameterLabel::LabelOffsets([label.len(), label.len() + keyword.len()].map(|it| it as u32));
        parameters.push(ParameterInformation {
            label: offsets,
            documentation: declaration.clone().map(Documentation::String),
        });
        label += keyword;
    }
    let keyword = typed
        .last()
        .and_then(|it| it.split_once('='))
        .filter(|(name, rest)| name.trim().chars().all(is_in_name) && !rest.starts_with('='));
    let active = match keyword {
        Some((name, _)) => signature.arguments.iter().take_while(|it| it.0 != name.trim()).count(),
        None => typed.len() - 1,
    };
    SignatureInformation {
        label: label + ")",
        documentation: None,
        parameters: Some(parameters),
        active_parameter: Some(active as u32),
    }
}
