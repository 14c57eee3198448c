//! The outline of a file: its units, and their types, interfaces and module variables.

use accc_frontend::source::{SourceMap, Span};
use accc_frontend::syntax::ast::{Declaration, DeclarationKind, Name, Unit, UnitKind};
use lsp_types::{DocumentSymbol, Location, OneOf, SymbolKind, WorkspaceSymbol};

use super::document::Document;
use super::text::{self, Lines};
use super::workspace::Workspace;

/// Editors ask again at each letter, starting with none.
const MOST_FOUND: usize = 1000;

struct Outliner<'a> {
    sources: &'a SourceMap,
    lines: Lines<'a>,
}

pub fn outline(document: &Document, workspace: &Workspace) -> Vec<DocumentSymbol> {
    let parsed = document.parse(workspace);
    Outliner { sources: &parsed.sources, lines: Lines::of(&document.text) }.units(&parsed.file.units)
}

/// The entries of all the outlines whose names hold this text.
pub fn search(query: &str, workspace: &Workspace) -> Vec<WorkspaceSymbol> {
    let (query, mut found) = (query.to_ascii_lowercase(), Vec::new());
    for (path, text) in workspace.files_with(&[&query]) {
        let (Some(uri), parsed) = (text::uri_of(path), workspace.parse_text(path, &text)) else { continue };
        let units = Outliner { sources: &parsed.sources, lines: Lines::of(&text) }.units(&parsed.file.units);
        let mut pending: Vec<_> = units.into_iter().rev().map(|unit| (None, unit)).collect();
        while let Some((container_name, DocumentSymbol { name, kind, selection_range, children, .. })) =
            pending.pop()
        {
            pending.extend(children.into_iter().flatten().rev().map(|child| (Some(name.clone()), child)));
            if name.contains(&query) {
                let location = OneOf::Left(Location::new(uri.clone(), selection_range));
                found.push(WorkspaceSymbol { name, kind, tags: None, container_name, location, data: None });
            }
        }
        if found.len() > MOST_FOUND {
            break;
        }
    }
    found
}

impl Outliner<'_> {
    /// None for what an included file declares.
    fn symbol(
        &self,
        name: &Name,
        kind: SymbolKind,
        whole: Span,
        children: Vec<DocumentSymbol>,
    ) -> Option<DocumentSymbol> {
        let selection_range = self.lines.range_of(self.sources, name.span)?;
        let mut range = self.lines.range_of(self.sources, whole.to(name.span))?;
        range.end = children.iter().map(|child| child.range.end).fold(range.end, Ord::max);
        #[expect(deprecated, reason = "the field must be given")]
        Some(DocumentSymbol {
            name: name.text.clone(),
            detail: None,
            kind,
            tags: None,
            deprecated: None,
            range,
            selection_range,
            children: Some(children),
        })
    }

    fn units(&self, units: &[Unit]) -> Vec<DocumentSymbol> {
        let symbol = |unit: &Unit| {
            let is_module = matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. });
            let (kind, variables) = match is_module {
                true => (SymbolKind::MODULE, Some(SymbolKind::VARIABLE)),
                false => (SymbolKind::FUNCTION, None),
            };
            let children =
                [self.declarations(&unit.declarations, variables), self.units(&unit.contains)].concat();
            let name = unit.name.clone().unwrap_or(Name { text: "program".into(), span: unit.span });
            self.symbol(&name, kind, unit.span.to(unit.end), children)
        };
        units.iter().filter_map(symbol).collect()
    }

    /// Data is listed only if it has a kind to be listed as.
    fn declarations(&self, declarations: &[Declaration], data: Option<SymbolKind>) -> Vec<DocumentSymbol> {
        let mut symbols = Vec::new();
        for Declaration { kind, span } in declarations {
            match kind {
                DeclarationKind::Entities(list) => symbols.extend(
                    list.entities
                        .iter()
                        .filter_map(|entity| self.symbol(&entity.name, data?, entity.span, Vec::new())),
                ),
                DeclarationKind::DerivedType(ty) => {
                    let components = self.declarations(&ty.components, Some(SymbolKind::FIELD));
                    symbols.extend(self.symbol(&ty.name, SymbolKind::STRUCT, *span, components));
                }
                DeclarationKind::Interface(interface) => {
                    match (&interface.generic, self.units(&interface.bodies)) {
                        (Some(name), bodies) => {
                            symbols.extend(self.symbol(name, SymbolKind::INTERFACE, *span, bodies))
                        }
                        (None, bodies) => symbols.extend(bodies),
                    }
                }
                _ => {}
            }
        }
        symbols
    }
}
