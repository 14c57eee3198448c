//! Matches actual arguments with dummies.

use super::actual::{Actual, arrange};
use super::runtime::{converts, takes_scalar};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::definable::why_fixed;
use crate::sema::procedures::implicit_procedure;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ASSUMED_RANK, ExprId, Intent, ProcId, Program, Shape, Step, Type, VarId, Variable};

/// The arguments in dummy order, if their types and ranks fit. `exact` forbids sequence association, as
/// the choice among a generic's specifics does.
pub fn match_arguments(
    program: &Program,
    id: ProcId,
    passed: Vec<Option<ExprId>>,
    actuals: &[Actual],
    exact: bool,
    span: Span,
) -> Result<Vec<Option<ExprId>>, Diagnostic> {
    let procedure = &program[id];
    let keywords: Vec<_> = procedure.dummies.iter().map(|&dummy| program[dummy].name.as_str()).collect();
    let arguments = arrange(program, &procedure.name, &keywords, passed, actuals)?;
    for (&dummy, &argument) in procedure.dummies.iter().zip(&arguments) {
        let dummy = &program[dummy];
        let fault = match argument {
            None if dummy.optional => continue,
            None => "is missing".into(),
            Some(actual)
                if let Some(fault) =
                    actuals.iter().find(|it| it.value == actual).and_then(|it| it.passed.misfit(dummy)) =>
            {
                fault.into()
            }
            Some(actual) if program.is_null(actual) && program.ty(actual) == Type::Assumed => continue,
            Some(actual) if !exact && may_be_procedure(program, dummy, actual) => continue,
            Some(actual) if converts(procedure, dummy, program.ty(actual)) && program.rank(actual) == 0 => {
                continue;
            }
            Some(actual)
                if !program.type_fits(dummy.ty, program.ty(actual), exact)
                    && !is_ignored(dummy, program.ty(actual)) =>
            {
                match (dummy.ty, program.ty(actual)) {
                    (Type::Procedure(_), Type::Procedure(_)) => {
                        "is a procedure with another result than this one".into()
                    }
                    (wanted, found) => {
                        format!("is {}, but this is {}", program.spell(wanted), program.spell(found))
                    }
                }
            }
            Some(actual) if procedure.elemental || rank_fits(program, dummy, actual, exact) => continue,
            Some(_) if takes_scalar(procedure, dummy) => continue,
            Some(actual) if dummy.rank() == 0 => {
                format!("is a scalar, but this is {}", program.describe(actual))
            }
            Some(actual) if program.rank(actual) == 0 => {
                format!("has rank {}, but this is a scalar", dummy.rank())
            }
            Some(actual) => format!("has rank {}, but this is {}", dummy.rank(), program.describe(actual)),
        };
        return Err(argument_error(
            program,
            id,
            dummy,
            &fault,
            argument.map_or(span, |actual| program.span(actual)),
        ));
    }
    Ok(arguments)
}

fn argument_error(
    program: &Program,
    callee: ProcId,
    dummy: &Variable,
    fault: &str,
    span: Span,
) -> Diagnostic {
    let message = format!("argument `{}` of `{}` {fault}", dummy.name, program[callee].name);
    Diagnostic::error(Code::Argument, span, message).with_label(dummy.span, "declared here")
}

/// A dummy that nothing declares `external` is a procedure if the body calls it, and bodies come later.
fn may_be_procedure(program: &Program, dummy: &Variable, actual: ExprId) -> bool {
    let plain =
        dummy.rank() == 0 && dummy.intent.is_none() && !dummy.is_descriptor() && dummy.ty.kind().is_some();
    let analysed = dummy.owner.is_some_and(|owner| program[owner].body.is_some());
    plain && !analysed && matches!(program.ty(actual), Type::Procedure(_))
}

fn is_ignored(dummy: &Variable, found: Type) -> bool {
    let differs_in_kind =
        found.kind().is_some() && std::mem::discriminant(&found) == std::mem::discriminant(&dummy.ty);
    dummy.ignored.ty && !matches!(found, Type::Procedure(_)) || dummy.ignored.kind && differs_in_kind
}

fn rank_fits(program: &Program, dummy: &Variable, actual: ExprId, exact: bool) -> bool {
    let rank = program.rank(actual);
    let by_sequence = matches!(dummy.shape, Shape::Explicit(_) | Shape::AssumedSize { .. });
    let is_element = || {
        program
            .designator(actual)
            .is_some_and(|it| it.steps.iter().any(|step| matches!(step, Step::Element(_))))
    };
    let any_buffer = dummy.ty == Type::Assumed && matches!(dummy.shape, Shape::AssumedSize { .. });
    rank == dummy.rank()
        || dummy.rank() == ASSUMED_RANK
        || any_buffer
        || dummy.ignored.rank && rank != ASSUMED_RANK
        || (by_sequence && !exact && (rank > 0 || is_element() || matches!(dummy.ty, Type::Character(..))))
}

/// Checks what the choice of a specific does not depend on, and types each `null()`.
pub fn check_argument(cx: &mut Context, callee: ProcId, id: VarId, actual: ExprId) -> Checked<ExprId> {
    let span = cx.tree.span(actual);
    if matches!(cx.tree.ty(actual), Type::Procedure(_)) && !matches!(cx.tree[id].ty, Type::Procedure(_)) {
        let name = ast::Name { text: cx.tree[id].name.clone(), span };
        let gives_value = matches!(cx.tree.ty(actual), Type::Procedure(it) if cx.tree[it].result.is_some());
        let result = gives_value.then_some(cx.tree[id].ty);
        let interface = implicit_procedure(&mut cx.tree, &name, result);
        cx.tree[id].entity.ty = Type::Procedure(interface);
    }
    let dummy = &cx.tree[id];
    if converts(&cx.tree[callee], dummy, cx.tree.ty(actual)) {
        let ty = dummy.ty;
        return cx.tree.convert(actual, ty);
    }
    if cx.tree.is_null(actual) && (dummy.pointer || dummy.allocatable || dummy.optional) {
        let ty = if cx.tree.ty(actual) == Type::Assumed { dummy.ty } else { cx.tree.ty(actual) };
        let rank = if dummy.rank() == ASSUMED_RANK { cx.tree.rank(actual) } else { dummy.rank() };
        return Ok(cx.tree.null(ty, rank, span));
    }
    let changes = matches!(dummy.intent, Some(Intent::Out | Intent::InOut));
    let needs_shape = matches!(dummy.shape, Shape::Assumed(_)) || cx.tree[callee].elemental;
    let takes_targets =
        !changes && (dummy.intent == Some(Intent::In) || matches!(dummy.ty, Type::Procedure(_)));
    let fault = match why_fixed(cx, actual, dummy.pointer || dummy.allocatable).filter(|_| changes) {
        Some(why) => format!("is intent(out) or intent(inout), but {why}"),
        None if cx.tree.is_null(actual) => "is not a pointer, so it cannot be `null()`".into(),
        None if dummy.allocatable && !cx.tree.is_allocatable(actual) => {
            "is allocatable, but this is not".into()
        }
        None if dummy.pointer && !cx.tree.is_pointer(actual) && !takes_targets => {
            "is a pointer, but this is not".into()
        }
        None if needs_shape && cx.tree.is_assumed_size(actual) => {
            "needs a shape, but this array has an assumed size".into()
        }
        None if cx.tree.is_assumed_size(actual)
            && cx.tree.ty(actual).is_polymorphic()
            && matches!(dummy.ty, Type::Derived(_)) =>
        {
            "is not polymorphic, but this array of assumed size is".into()
        }
        None if needs_shape && cx.tree.rank(actual) == ASSUMED_RANK => {
            "needs a rank, but this array's is assumed".into()
        }
        None => return Ok(actual),
    };
    Err(cx.tree.report(argument_error(&cx.tree, callee, dummy, &fault, span)))
}
