//! Shows the back end's remarks as the front end's are shown.

use std::collections::HashMap;

use accc_backend::Remark;
use accc_frontend::diagnostic::Diagnostic;
use accc_frontend::source::SourceMap;
use accc_frontend::tree::{Program, walk_statements};

/// Each at the first statement of its line.
pub fn located(remarks: &[Remark], program: &Program, sources: &SourceMap) -> Vec<Diagnostic> {
    let mut statements = HashMap::new();
    for body in program.procedures.values().filter_map(|procedure| procedure.body.as_ref()) {
        walk_statements(&body.statements, &mut |statement| {
            let place = sources.location(statement.span);
            statements.entry((place.file, place.line)).or_insert(statement.span);
        });
    }
    let locate = |it: &Remark| Some(Diagnostic::remark(*statements.get(&(&*it.file, it.line))?, &it.message));
    let mut located: Vec<_> = remarks.iter().filter_map(locate).collect();
    located.sort_by_key(|remark| remark.span);
    // A region may be compiled twice, for arrays with and without gaps. The first is the usual one.
    located.dedup_by_key(|remark| remark.span);
    located
}
