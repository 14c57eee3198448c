//! A file that is open in the editor, and what the compiler last made of it.

use std::path::PathBuf;
use std::rc::Rc;

use accc_frontend::diagnostic::Diagnostic;
use accc_frontend::sema::{self, ModuleSource, Named};
use accc_frontend::source::{SourceMap, Span};
use accc_frontend::syntax::Parsed;
use lsp_types::{Location, Uri};

use super::text::{self, Lines};
use super::workspace::{Workspace, needed_modules};

pub struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    pub version: i32,
    pub text: Rc<str>,
    /// None after an edit.
    pub checked: Option<Checked>,
}

#[derive(Default)]
pub struct Checked {
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    needs: Vec<String>,
    modules: Vec<ModuleSource>,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: &str) -> Document {
        let path = text::path_of(&uri).unwrap_or_else(|| "untitled.f90".into());
        Document { uri, path, version, text: text.trim_start_matches('\u{feff}').into(), checked: None }
    }

    /// An include file is no program on its own; its errors show in the files that include it.
    pub fn is_included(&self) -> bool {
        let extension = self.path.extension().unwrap_or_default();
        ["h", "inc", "fh", "fi"].iter().any(|own| extension.eq_ignore_ascii_case(own))
    }

    /// Checks the text, unless neither it nor its modules have changed. Returns whether it did.
    pub fn refresh(&mut self, workspace: &Workspace) -> bool {
        if self.checked.as_ref().is_some_and(|it| workspace.modules(&self.path, &it.needs) == it.modules) {
            return false;
        }
        if self.is_included() {
            self.checked = Some(Checked::default());
            return true;
        }
        let parsed = self.parse(workspace);
        let needs = needed_modules(&parsed);
        let options = workspace.options(&self.path, &parsed);
        let sema::Analysis { sources, diagnostics, .. } = sema::analyse(parsed, &options);
        self.checked = Some(Checked { sources, diagnostics, needs, modules: options.module_sources });
        true
    }

    pub fn parse(&self, workspace: &Workspace) -> Parsed {
        workspace.parse_text(&self.path, &self.text)
    }

    /// The names that may start at this byte, and that pass the test.
    pub fn names(
        &self,
        parsed: &Parsed,
        start: usize,
        workspace: &Workspace,
        wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<Named> {
        let place = parsed.sources.files()[0].span(start..start);
        let objects = text::objects(&self.text[..start]);
        sema::names_at(parsed, &workspace.options(&self.path, parsed), place, &objects, wanted)
    }

    /// `sources` are this document's, and `lines` too.
    pub fn location(&self, sources: &SourceMap, lines: &Lines, span: Span) -> Option<Location> {
        let own = lines.range_of(sources, span).map(|range| Location::new(self.uri.clone(), range));
        own.or_else(|| text::location(sources, span))
    }
}
