//! Lines that are code only with OpenACC, or only with CUDA Fortran.

use super::{Options, Text, is_name_byte};
use crate::diagnostic::Diagnostic;

/// Puts blanks in the place of a sentinel that holds, which keeps the columns of fixed form.
pub(super) fn reveal(line: &mut Text, options: &Options) -> Result<(), Diagnostic> {
    let start = line.skip_blanks(0);
    let sentinel = start..start + "!@cuf".len();
    let is = |word| line.has(start, word) && !line.byte(sentinel.end).is_some_and(is_name_byte);
    if options.cuda && is("!$cuf") {
        let error = Diagnostic::unsupported(line.span(sentinel), "CUDA Fortran's kernels");
        return Err(error.with_help("`!$acc parallel loop` does what `!$cuf kernel do` does"));
    }
    if options.cuda && is("!@cuf") || options.openacc && is("!@acc") {
        let blanks = Text::generated("     ", line.span(sentinel.clone()));
        line.replace(sentinel, &blanks);
    }
    Ok(())
}
