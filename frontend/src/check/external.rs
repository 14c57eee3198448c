//! Compares calls through implicit interfaces with the procedures that the same file defines.

use std::collections::{HashMap, HashSet};

use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::{Call, Callee, ProcId, Procedure, Program, Shape, Type, walk_statements};

pub(super) fn check(program: &Program, broken: &HashSet<ProcId>) -> Vec<Diagnostic> {
    let (mut defined, mut calls) = (HashMap::new(), Vec::new());
    for (id, procedure) in program.procedures.iter() {
        let Some(body) = &procedure.body else { continue };
        walk_statements(&body.statements, &mut |statement| program.own_calls(statement, &mut calls));
        defined.extend((!broken.contains(&id)).then_some((&procedure.link_name, procedure)));
    }
    calls.retain(|(call, _)| matches!(call.callee, Callee::Direct(id) if program[id].implicit_interface));
    let fault = |(call, span): (&Call, Span)| {
        let callee = defined.get(&program.interface(call).link_name)?;
        let fault =
            needs_interface(program, callee, span).or_else(|| mismatch(program, call, callee, span))?;
        Some(fault.with_label(callee.span, "defined here"))
    };
    calls.into_iter().filter_map(fault).collect()
}

/// Such a call would pass an address where the procedure expects something else.
fn needs_interface(program: &Program, callee: &Procedure, span: Span) -> Option<Diagnostic> {
    let unusual = callee.dummies.iter().chain(&callee.result).find(|&&id| {
        let it = &program[id];
        let by_descriptor =
            matches!(it.shape, Shape::Assumed(_) | Shape::AssumedRank) || it.ty.is_polymorphic();
        by_descriptor
            || it.allocatable
            || it.pointer
            || it.value
            || (Some(id) == callee.result && it.rank() > 0)
    })?;
    let message = format!(
        "`{}` needs an explicit interface, because of how `{}` is declared",
        callee.name, program[*unusual].name
    );
    Some(
        Diagnostic::error(Code::Argument, span, message)
            .with_help("put the procedure in a module, or describe it in an interface block"),
    )
}

/// Only a warning: old programs, and all that use MPI, pass storage of one type as another.
fn mismatch(program: &Program, call: &Call, callee: &Procedure, span: Span) -> Option<Diagnostic> {
    let warning = |span, message| Some(Diagnostic::warning(Code::Argument, span, message));
    let result = |procedure: &Procedure| procedure.result.map(|result| program[result].ty);
    if let (Some(assumed), Some(actual)) = (result(program.interface(call)), result(callee))
        && !program.accepts(assumed, actual)
    {
        return warning(
            span,
            format!(
                "`{}` returns {}, but here it is taken to be {}",
                callee.name,
                program.spell(actual),
                program.spell(assumed)
            ),
        );
    }
    if call.arguments.len() != callee.dummies.len() {
        return warning(
            span,
            format!(
                "`{}` takes {} arguments, not {}",
                callee.name,
                callee.dummies.len(),
                call.arguments.len()
            ),
        );
    }
    callee.dummies.iter().zip(call.arguments.iter().flatten()).find_map(|(&dummy, &actual)| {
        let (dummy, found) = (&program[dummy], program.ty(actual));
        if program.accepts(dummy.ty, found) || matches!(found, Type::Procedure(_)) {
            return None;
        }
        let message = format!(
            "argument `{}` of `{}` is {}, but this is {}",
            dummy.name,
            callee.name,
            program.spell(dummy.ty),
            program.spell(found)
        );
        warning(program.span(actual), message)
    })
}
