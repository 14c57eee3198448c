//! No jump leads into a block (Fortran 2018, 11.1.2.1).

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::{Label, Stmt, StmtKind, walk_statements};

pub(super) fn check(body: &[Stmt]) -> Vec<Diagnostic> {
    let (mut places, mut strays) = (HashMap::new(), Vec::new());
    walk_statements(body, &mut |statement| places.extend(label_of(statement).map(|it| (it, statement.span))));
    find_strays(body, &mut HashSet::new(), &mut strays);
    let error = |(label, span): (Label, Span)| {
        let message = format!("label {} is inside a block, which cannot be jumped into", label.0);
        let error = Diagnostic::error(Code::Label, span, message);
        places.get(&label).into_iter().fold(error, |error, &place| error.with_label(place, "the label"))
    };
    strays.into_iter().map(error).collect()
}

fn label_of(statement: &Stmt) -> Option<Label> {
    if let StmtKind::Label(label) = statement.kind { Some(label) } else { None }
}

fn find_strays(block: &[Stmt], reachable: &mut HashSet<Label>, strays: &mut Vec<(Label, Span)>) {
    reachable.extend(block.iter().filter_map(label_of));
    for statement in block {
        let targets = statement.kind.jump_targets().into_iter();
        strays
            .extend(targets.filter(|label| !reachable.contains(label)).map(|label| (label, statement.span)));
        statement.kind.blocks().into_iter().for_each(|inner| find_strays(inner, reachable, strays));
    }
    block.iter().filter_map(label_of).for_each(|label| _ = reachable.remove(&label));
}
