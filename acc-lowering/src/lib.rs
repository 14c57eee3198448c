//! Lowers the typed program to MLIR with acc operations, as `docs/acc-ir.md` describes it.

mod acc;
mod fortran;
mod omp;
mod options;

use accc_frontend::diagnostic::Diagnostic;
use accc_frontend::source::{SourceMap, Span, progress};
use accc_frontend::tree::Program;
use accc_ir::Module;

pub use options::{ByteOrder, Checks, Detail, InitialReal, InitialValues, Options, exceptions};

/// The module of one source file, or what in the file cannot be compiled.
pub fn lower(program: &Program, sources: &SourceMap, options: &Options) -> Result<Module, Vec<Diagnostic>> {
    progress::start(sources);
    let module = fortran::Lowering::new(program, sources, options, &acc::OpenAcc::default()).file();
    progress::reach(Span::default());
    if let (Ok(module), true) = (&module, options.integers_wrap) {
        module.allow_overflow();
    }
    module
}
