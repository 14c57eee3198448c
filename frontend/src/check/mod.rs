//! Rules over the typed tree, one subject a file. They report, and change nothing.
//!
//! `acc` calls those of OpenACC, since only it knows which procedures run on a device.

mod bindings;
pub(crate) mod clauses;
pub(crate) mod device_code;
mod device_data;
mod external;
mod generics;
mod jumps;
mod pure;
mod unset;
mod unused;

use std::collections::HashSet;

use crate::diagnostic::Diagnostic;
use crate::tree::{ProcId, Program, TypeId, VarId};

/// The procedures and types that have lost something to errors, whose consequences are no news.
#[derive(Default)]
pub(crate) struct Damage {
    pub headings: HashSet<ProcId>,
    pub bodies: HashSet<ProcId>,
    pub types: HashSet<TypeId>,
}

/// The rules of Fortran.
pub(crate) fn fortran(program: &Program, damage: &Damage) -> Vec<Diagnostic> {
    let mut found = external::check(program, &damage.headings);
    found.extend(generics::check(program, &damage.headings));
    found.extend(
        program
            .types
            .keys()
            .filter(|id| !damage.types.contains(id))
            .flat_map(|id| bindings::check(program, id, &damage.headings)),
    );
    let has_device_data = program.variables.iter().any(|(_, it)| device_data::is_on_device(it));
    for (id, procedure) in program.procedures.iter() {
        // Without a place it is one of accc's own.
        let Some(body) = procedure.body.as_ref().filter(|_| !procedure.span.is_nowhere()) else { continue };
        found.extend(pure::check(program, id, body));
        if has_device_data && procedure.routine.is_none() {
            device_data::check(program, &body.statements, &mut found);
        }
        // A statement with an error may have taken labels with it.
        if !damage.bodies.contains(&id) {
            found.extend(jumps::check(&body.statements));
        }
    }
    found
}

/// What is valid, or may be, but is seldom meant. `unnamed` are the variables that no statement names.
pub(crate) fn lints(program: &Program, unnamed: HashSet<VarId>) -> Vec<Diagnostic> {
    let unused = unused::variables(program, unnamed);
    let mut found: Vec<_> = unused.iter().filter_map(|&id| unused::warning(&program[id])).collect();
    for body in program.procedures.iter().filter_map(|(_, it)| it.body.as_ref()) {
        found.extend(unset::check(program, body));
    }
    // Without a place it is in one of accc's own modules.
    found.retain(|it| !it.span.is_nowhere());
    found
}
