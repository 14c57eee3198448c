//! What is under the cursor, and where it is declared.

use std::path::Path;

use accc_frontend::sema::{self, Home, Named};
use accc_frontend::syntax::Parsed;
use accc_frontend::syntax::ast::{File, Unit};
use lsp_types::{Hover, HoverContents, Location, MarkupContent, MarkupKind, Position};

use super::document::Document;
use super::text::{self, Lines};
use super::workspace::Workspace;
use super::{comments, reports};

/// The word at a byte, in lower case, and what it means there.
fn word_at(
    document: &Document,
    parsed: &Parsed,
    offset: usize,
    workspace: &Workspace,
) -> (String, Option<Named>) {
    let bytes = text::word_around(&document.text, offset);
    let (start, word) = (bytes.start, document.text[bytes].to_ascii_lowercase());
    let named = document.names(parsed, start, workspace, &|name| name == word).pop();
    (word, named)
}

pub fn hover(document: &Document, position: Position, workspace: &Workspace) -> Option<Hover> {
    let lines = Lines::of(&document.text);
    let parsed = document.parse(workspace);
    let (word, named) = word_at(document, &parsed, lines.offset(position), workspace);
    let declaration = named.as_ref().map(|named| format!("```fortran\n{}\n```", named.declaration));
    let comment = home_of(document, &parsed, (word, named), workspace).and_then(|Location { uri, range }| {
        let source =
            if uri == document.uri { document.text.clone() } else { workspace.text(&text::path_of(&uri)?) };
        Some(comments::of_line(&source, range.start.line as usize)? + "\n")
    });
    let remarks = reports::remarks(document, &lines).into_iter();
    let remarks = remarks.filter(|(range, _)| (range.start.line..=range.end.line).contains(&position.line));
    let facts = remarks.map(|(_, remark)| format!("- {}", remark.sentence().replace('*', "\\*")));
    let value = declaration.into_iter().chain(comment).chain(facts).collect::<Vec<_>>().join("\n");
    let contents = (!value.is_empty()).then_some(MarkupContent { kind: MarkupKind::Markdown, value })?;
    Some(Hover { contents: HoverContents::Markup(contents), range: None })
}

pub fn definition(document: &Document, position: Position, workspace: &Workspace) -> Option<Location> {
    let (parsed, offset) = (document.parse(workspace), Lines::of(&document.text).offset(position));
    home_of(document, &parsed, word_at(document, &parsed, offset, workspace), workspace)
}

fn home_of(
    document: &Document,
    parsed: &Parsed,
    (word, named): (String, Option<Named>),
    workspace: &Workspace,
) -> Option<Location> {
    let lines = Lines::of(&document.text);
    let here = |span| document.location(&parsed.sources, &lines, span);
    let program_unit = || {
        let name = |file: &File| Some(unit_named(file, &word)?.name.as_ref()?.span);
        name(&parsed.file).and_then(here).or_else(|| {
            let mut files =
                workspace.candidates(&word, &document.path).into_iter().map(|it| workspace.parse(it));
            files.find_map(|other| text::location(&other.sources, name(&other.file)?))
        })
    };
    match named.map(|named| named.home) {
        Some(Home::Here(span)) => here(span),
        Some(Home::Module(module, names)) => in_module(&module, &names, &document.path, workspace),
        Some(Home::External(interface)) => program_unit().or_else(|| here(interface)),
        None => program_unit(),
    }
}

fn unit_named<'a>(file: &'a File, name: &str) -> Option<&'a Unit> {
    file.units.iter().find(|unit| unit.name.as_ref().is_some_and(|own| own.text == name))
}

fn in_module(module: &str, names: &[String], user: &Path, workspace: &Workspace) -> Option<Location> {
    let (last, objects) = names.split_last()?;
    workspace.candidates(module, user).into_iter().find_map(|path| {
        let parsed = workspace.parse(path);
        let heading = unit_named(&parsed.file, module)?.span;
        let options = workspace.options(path, &parsed);
        match sema::names_at(&parsed, &options, heading, objects, &|name| name == last)
            .pop()
            .map(|it| it.home)
        {
            Some(Home::Here(span) | Home::External(span)) => text::location(&parsed.sources, span),
            _ => text::location(&parsed.sources, heading),
        }
    })
}
