//! Stands in for the analysis and the lowering until they exist.
#![allow(dead_code)]
use accc_frontend::{diagnostic::Diagnostic, source::SourceMap, syntax::Parsed, tree::Program};
use std::path::{Path, PathBuf};
pub const OPENACC_LIB: &str = include_str!("../runtime/fortran/openacc_lib.h");
#[derive(Clone, Default)]
pub struct Options {
    pub module_paths: Vec<PathBuf>,
    pub stdpar: bool,
    pub default_real_8: bool,
    pub default_double_8: bool,
    pub default_integer_8: bool,
    pub implicit_none: bool,
}
pub struct ModuleFile;
impl ModuleFile {
    pub fn write(&self, _: &Path) -> std::io::Result<()> {
        Ok(())
    }
}
pub struct Analysis {
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    pub program: Option<Program>,
    pub modules: Vec<ModuleFile>,
    pub used: Vec<PathBuf>,
}
pub fn analyse(mut parsed: Parsed, _: &Options) -> Analysis {
    parsed.diagnostics.push(Diagnostic::unsupported(Default::default(), "analysing Fortran yet"));
    Analysis {
        sources: parsed.sources,
        diagnostics: parsed.diagnostics,
        program: None,
        modules: vec![],
        used: vec![],
    }
}
pub fn lower(_: &Program, _: &SourceMap) -> Result<accc_backend::Module, Vec<Diagnostic>> {
    Err(vec![Diagnostic::unsupported(Default::default(), "lowering Fortran yet")])
}
