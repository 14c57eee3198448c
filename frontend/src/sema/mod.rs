//! From the syntax tree to the typed tree: names, types and constants.
//!
//! Each subject uses only those before it: `fold`, `builder`, `context`, `calls`, `intrinsics`, `expressions`,
//! `directives`, `openmp`, `declarations`, `io`, `statements`, `units`. A function takes the least that will do of a `Program`, a
//! `Builder`, the `Scopes` or the whole `Context`.

mod builder;
mod calls;
mod checked;
mod components;
mod context;
mod declarations;
mod definable;
mod directives;
mod editor;
mod expressions;
mod fold;
mod intrinsics;
mod io;
mod labels;
mod names;
mod openmp;
mod options;
mod outline;
mod path;
mod pinning;
mod procedures;
mod recovery;
mod saving;
mod statements;
#[cfg(test)]
mod tests;
mod units;

use std::collections::HashSet;
use std::path::PathBuf;

pub use crate::interface::file::ModuleFile;
pub use crate::tree::Kinds;
pub use declarations::modules::built_in::{OMP_LIB, OPENACC_LIB};
pub use directives::table::clauses_of;
pub use editor::{
    Home, NameKind, Named, Occurrence, Referent, Signature, names_at, occurrences, signatures_at,
};
pub use options::Options;
pub use outline::ModuleSource;

use crate::diagnostic::{Code, Diagnostic, Severity};
use crate::source::SourceMap;
use crate::syntax::Parsed;
use crate::tree::Program;
use context::Context;
use context::modules::Store;
use declarations::Declarations;
use declarations::modules::export;

pub struct Analysis {
    pub sources: SourceMap,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    /// Absent after an error.
    pub program: Option<Program>,
    /// The modules that the file defines; none after an error.
    pub modules: Vec<ModuleFile>,
    /// The module files that were read.
    pub used: Vec<PathBuf>,
}

pub fn analyse(parsed: Parsed, options: &Options) -> Analysis {
    let Parsed { file, sources, mut diagnostics, names_are_intact, has_openmp, .. } = parsed;
    let failed = |diagnostics: &[Diagnostic]| diagnostics.iter().any(Diagnostic::is_error);
    crate::source::progress::start(&sources);
    let store = Store::default();
    let mut cx = Context::new(options, &store, &Declarations);
    let outcome = if names_are_intact { units::analyse(&mut cx, &file) } else { units::Outcome::default() };
    declarations::modules::built_in::note_effects(&mut cx);
    if options.keeps_names {
        cx.tree.program.names = names::gather(&cx);
    }
    let unnamed = cx.scopes.unnamed_variables().collect();
    let (mut program, mut found, modules) = (cx.tree.program, cx.tree.diagnostics, cx.modules);
    let errors = found.iter().filter(|it| it.is_error()).count();
    found.extend(crate::check::fortran(&program, &outcome.damage));
    let (is_sound, parses) = (!failed(&found), !failed(&diagnostics));
    if is_sound && parses && !options.lints.is_empty() {
        found.extend(crate::check::lints(&program, unnamed));
    }
    saving::exempt_device_code(&mut program, &outcome.saved_by_option);
    let mut of_regions = Vec::new();
    crate::omp::analyse(&mut program, &mut of_regions);
    if errors == outcome.errors_in_statements {
        crate::acc::analyse(&mut program, &sources, options.stdpar, parses && is_sound, &mut of_regions);
    }
    match parses {
        true => found.extend(of_regions),
        false => recovery::keep_independent(&file, &diagnostics, &mut found, of_regions),
    }
    diagnostics.extend(found);
    diagnostics.retain(|it| !Code::LINTS.contains(&it.code) || options.lints.contains(&it.code));
    for forbidden in diagnostics.iter_mut().filter(|it| options.very_strict && it.code == Code::Nonstandard) {
        forbidden.severity = Severity::Error;
    }
    let drafts = if failed(&diagnostics) { Vec::new() } else { outcome.modules };
    let files = export::files(drafts, &modules, &program).map_err(|error| diagnostics.push(*error));
    if has_openmp {
        crate::omp::replace_routines(&mut program);
    }
    diagnostics.sort_by_key(|diagnostic| diagnostic.span.before());
    diagnostics.dedup();
    // A file may be included many times.
    let mut given = HashSet::new();
    diagnostics.retain(|it| {
        it.severity != Severity::Warning
            || given.insert((sources.location(it.span).to_string(), it.message.clone()))
    });
    let succeeded = !failed(&diagnostics);
    Analysis {
        sources,
        diagnostics,
        program: succeeded.then_some(program),
        modules: files.unwrap_or_default(),
        used: modules.library.read,
    }
}
