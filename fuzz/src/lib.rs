//! What every target asks of the front end.

use accc_frontend::diagnostic::{Diagnostic, Format, render};
use accc_frontend::source::SourceMap;
use accc_frontend::{sema, syntax};

/// Every error has a place, and can be shown.
pub fn check_diagnostics(diagnostics: &[Diagnostic], sources: &SourceMap) {
    for error in diagnostics.iter().filter(|it| it.is_error()) {
        assert!(!error.span.is_nowhere(), "{} has no place", error.message);
    }
    render(diagnostics, sources, Format::Json);
    render(&diagnostics[..diagnostics.len().min(2)], sources, Format::Human { colour: false });
}

/// Any text gives a program or an error.
pub fn check_file(name: &str, text: &str, options: &sema::Options) {
    let analysis = sema::analyse(syntax::parse_text(name, text, &Default::default()), options);
    assert_eq!(analysis.program.is_none(), analysis.diagnostics.iter().any(Diagnostic::is_error));
    check_diagnostics(&analysis.diagnostics, &analysis.sources);
}
