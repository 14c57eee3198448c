//! Stands in for the lowering until it exists.
use accc_frontend::{diagnostic::Diagnostic, source::SourceMap, tree::Program};
pub fn lower(_: &Program, _: &SourceMap) -> Result<accc_backend::Module, Vec<Diagnostic>> {
    Err(vec![Diagnostic::unsupported(Default::default(), "lowering Fortran yet")])
}
