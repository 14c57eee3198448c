//! Local variables and dummy arguments that are declared and never used.

use std::collections::HashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::{ExprKind, Intent, Program, Storage, VarId, Variable};

/// Those of `unnamed` that belong to a procedure with a body, and have no effect by merely being there.
pub(super) fn variables(program: &Program, mut unnamed: HashSet<VarId>) -> HashSet<VarId> {
    // The first use of an implicitly typed name finds nothing, and declares it.
    for (_, expr) in program.exprs.iter() {
        if let ExprKind::Designator(designator) = &expr.kind {
            unnamed.remove(&designator.base);
        }
    }
    for (_, variable) in program.variables.iter() {
        if let Storage::Pointee(address) = variable.storage {
            unnamed.remove(&address);
        }
    }
    unnamed.retain(|&id| {
        let is_finalised = program[id].ty.derived().is_some_and(|ty| !program[ty].finalizers.is_empty());
        program[id].owner.is_some_and(|owner| program[owner].body.is_some()) && !is_finalised
    });
    unnamed
}

pub(super) fn warning(variable: &Variable) -> Option<Diagnostic> {
    let (code, what) = match variable.storage {
        Storage::Local | Storage::Static { .. } => (Code::UnusedVariable, "variable"),
        Storage::Dummy if variable.intent != Some(Intent::Out) => {
            (Code::UnusedDummyArgument, "dummy argument")
        }
        _ => return None,
    };
    Some(Diagnostic::warning(code, variable.span, format!("the {what} `{}` is never used", variable.name)))
}
