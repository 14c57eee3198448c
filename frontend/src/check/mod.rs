//! Rules over the typed tree, one subject a file. They report, and change nothing.

mod external;
mod jumps;

use std::collections::HashSet;

use crate::diagnostic::Diagnostic;
use crate::tree::{ProcId, Program};

/// The procedures that have lost something to errors, whose consequences are no news.
#[derive(Default)]
pub(crate) struct Damage {
    pub headings: HashSet<ProcId>,
    pub bodies: HashSet<ProcId>,
}

/// The rules of Fortran.
pub(crate) fn fortran(program: &Program, damage: &Damage) -> Vec<Diagnostic> {
    let mut found = external::check(program, &damage.headings);
    for (id, procedure) in program.procedures.iter() {
        let Some(body) = &procedure.body else { continue };
        // A statement with an error may have taken labels with it.
        if !damage.bodies.contains(&id) {
            found.extend(jumps::check(&body.statements));
        }
    }
    found
}
