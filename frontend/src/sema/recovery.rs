//! What may still be said of a file whose syntax errors have cost it statements.

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{File, Unit};

/// Keeps what cannot be a consequence of `syntax_errors`. Names and types are judged statement by statement. Structure is
/// trusted only in those outermost statements that have no syntax error inside them or directly after them.
pub(super) fn keep_independent(
    file: &File,
    syntax_errors: &[Diagnostic],
    of_names: &mut Vec<Diagnostic>,
    of_regions: Vec<Diagnostic>,
) {
    let mut starts = Vec::new();
    gather_starts(&file.units, &mut starts);
    starts.sort();
    let statement_of = |it: &Diagnostic| starts.partition_point(|&start| start <= it.span.before());
    let mut damaged: Vec<_> = syntax_errors.iter().filter(|it| it.is_error()).map(statement_of).collect();
    damaged.sort();
    let is_structural =
        |it: &Diagnostic| matches!(it.code, Code::Clause | Code::Nesting | Code::Atomic | Code::Misplaced);
    of_names.extend(of_regions.into_iter().filter(|it| it.is_error() && is_structural(it)));
    of_names.retain(|it| {
        it.code != Code::Label && !(is_structural(it) && damaged.binary_search(&statement_of(it)).is_ok())
    });
}

fn gather_starts(units: &[Unit], starts: &mut Vec<Span>) {
    for unit in units {
        starts.push(unit.span.before());
        starts.extend(unit.body.iter().map(|statement| statement.span.before()));
        gather_starts(&unit.contains, starts);
    }
}
