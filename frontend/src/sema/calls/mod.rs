//! Chooses among the procedures that a call may mean, once its arguments are typed.

pub mod actual;
pub mod argument;
pub mod extension;
pub mod mpi;
mod runtime;
pub mod untyped;

use self::actual::{Actual, Passed};
use self::argument::{check_argument, match_arguments};
use self::extension::check_extension_arguments;
use self::untyped::{untyped_actual, with_interface_for};
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported, each};
use crate::sema::components::check_binding_access;
use crate::sema::context::Context;
use crate::sema::context::scopes::Specific;
use crate::sema::context::symbol::Meaning;
use crate::sema::context::types::Pass;
use crate::sema::procedures::is_built_in;
use crate::sema::procedures::{is_sound, want};
use crate::source::Span;
use crate::tree;
use crate::tree::{Call, Callee, ExprId, ExprKind, Program, Type, TypeId};

pub const ASSIGNMENT: &str = "assignment(=)";

/// A procedure that a call might mean, and the object that is passed to it unwritten.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub callee: Callee,
    pub object: Option<(ExprId, Pass<'a>)>,
}

pub fn candidate_of<'a>(cx: &mut Context<'a>, meaning: &Meaning, span: Span) -> Option<Candidate<'a>> {
    let callee = match *meaning {
        Meaning::Procedure(id) => Callee::Direct(id),
        Meaning::Variable(id) if let Type::Procedure(interface) = cx.tree[id].ty => {
            cx.note_reference(id);
            Callee::Indirect { pointer: cx.tree.variable_expr(id, span), interface }
        }
        _ => return None,
    };
    Some(Candidate { callee, object: None })
}

/// The call to the specific that fits, if the name is generic and one does.
pub fn generic_call(cx: &mut Context, name: &str, actuals: &[Actual], span: Span) -> Checked<Option<Call>> {
    for specifics in cx.scopes.find_generic(name) {
        let mut candidates = Vec::new();
        for specific in specifics {
            let meaning = specific_meaning(cx, specific, span)?;
            candidates.push(candidate_of(cx, &meaning, span).ok_or(Reported)?);
        }
        if let Some(chosen) = choose(cx, name, &candidates, actuals, span)? {
            return checked_call(cx, chosen, actuals, span).map(Some);
        }
    }
    Ok(None)
}

pub fn specific_meaning(cx: &mut Context, specific: Specific, span: Span) -> Checked<Meaning> {
    cx.meaning(cx.scopes.symbol_of(specific).ok_or(Reported)?, span)
}

pub fn choose<'a>(
    cx: &mut Context<'a>,
    generic: &str,
    candidates: &[Candidate<'a>],
    actuals: &[Actual],
    span: Span,
) -> Checked<Option<Candidate<'a>>> {
    let fits = |candidate: &&Candidate| {
        let interface = candidate.callee.interface();
        let Ok(arguments) =
            match_arguments(&cx.tree, interface, passed(&cx.tree, candidate), actuals, true, span)
        else {
            return false;
        };
        // Specifics may differ only in that one takes an allocatable and the other a pointer.
        cx.tree[interface].dummies.iter().zip(arguments).all(|(&dummy, argument)| {
            let dummy = &cx.tree[dummy];
            !argument.is_some_and(|it| {
                (dummy.allocatable && cx.tree.is_pointer(it))
                    || (dummy.pointer
                        && dummy.intent != Some(crate::tree::Intent::In)
                        && cx.tree.is_allocatable(it))
            })
        })
    };
    let fitting: Vec<_> = candidates.iter().filter(fits).collect();
    if fitting.len() > 1 {
        let specific = |it: &&Candidate| {
            let procedure = it.callee.interface();
            let passed = it.object.and_then(|(_, pass)| pass.position(&cx.tree, procedure));
            (!is_built_in(cx, procedure)).then_some(tree::Specific { procedure, passed, span })
        };
        let specifics = fitting.iter().filter_map(specific).collect();
        cx.tree.generics.push(tree::Generic { name: generic.into(), specifics });
    }
    let chosen = fitting.into_iter().min_by_key(|it| cx.tree[it.callee.interface()].elemental);
    if chosen.is_none() && !candidates.iter().all(|candidate| is_sound(cx, candidate.callee.interface())) {
        return Err(Reported);
    }
    Ok(chosen.copied())
}

pub fn no_specific<T>(tree: &mut Builder, generic: &str, actuals: &[Actual], span: Span) -> Checked<T> {
    let types: Vec<_> = actuals.iter().map(|actual| tree.describe(actual.value)).collect();
    tree.fail(
        Code::Argument,
        span,
        format!("no specific procedure of `{generic}` takes ({})", types.join(", ")),
    )
}

/// The arguments that are in place before the written ones are matched.
fn passed(program: &Program, candidate: &Candidate) -> Vec<Option<ExprId>> {
    let Some((object, pass)) = candidate.object else { return Vec::new() };
    let position = pass.position(program, candidate.callee.interface());
    position
        .map_or(Vec::new(), |position| std::iter::repeat_n(None, position).chain([Some(object)]).collect())
}

pub fn checked_call<'a>(
    cx: &mut Context<'a>,
    candidate: Candidate<'a>,
    actuals: &[Actual],
    span: Span,
) -> Checked<Call> {
    let (id, callee) = (candidate.callee.interface(), candidate.callee);
    if !is_sound(cx, id) {
        return Err(Reported);
    }
    cx.require_callable(id, span)?;
    want(cx, id);
    if cx.tree[id].implicit_interface {
        let actuals = each(&mut cx.tree, actuals, untyped_actual)?;
        let arguments = each(cx, &actuals, |cx, actual| match &actual.keyword {
            None if !cx.tree.is_null(actual.value) => Ok(Some(actual.value)),
            _ => {
                let message = format!(
                    "`{}` needs an explicit interface to be given a keyword or `null()`",
                    cx.tree[id].name
                );
                cx.tree.fail(Code::Argument, cx.tree.span(actual.value), message)
            }
        })?;
        if actuals.iter().any(|actual| actual.passed != Passed::AsUsual) {
            return Ok(Call { callee: with_interface_for(&mut cx.tree, callee, &actuals)?, arguments });
        }
        return Ok(Call { callee, arguments });
    }
    let matched = match_arguments(&cx.tree, id, passed(&cx.tree, &candidate), actuals, false, span);
    let matched = matched.map_err(|error| cx.tree.report(error))?;
    let arguments = each(cx, cx.tree[id].dummies.clone().into_iter().zip(matched), |cx, (dummy, actual)| {
        actual.map(|actual| check_argument(cx, id, dummy, actual)).transpose()
    })?;
    check_extension_arguments(cx, id, &arguments)?;
    if cx.tree[id].elemental {
        cx.tree.conform(&arguments.iter().flatten().copied().collect::<Vec<_>>())?;
    }
    Ok(Call { callee, arguments })
}

pub fn function_result(tree: &mut Builder, call: Call, span: Span) -> Checked<ExprId> {
    let procedure = tree.interface(&call);
    let Some(result) = procedure.result.map(|result| &tree[result]) else {
        return tree.fail(
            Code::TypeMismatch,
            span,
            format!("`{}` is a subroutine, so it has no value", procedure.name),
        );
    };
    let ranks = call.arguments.iter().flatten().map(|&argument| tree.rank(argument));
    let rank = if procedure.elemental { ranks.max().unwrap_or(0) } else { result.rank() };
    Ok(tree.make(ExprKind::Call(call), result.ty, rank, span))
}

pub fn bound_callee(program: &Program, object: ExprId, ty: TypeId, slot: usize) -> Callee {
    let interface = program[ty].bindings[slot].procedure;
    if program.ty(object).is_polymorphic() {
        Callee::Dispatch { object, slot, interface }
    } else {
        Callee::Direct(interface)
    }
}

/// The call that a defined operator or assignment makes, if there is one for these operands.
pub fn defined_operation(
    cx: &mut Context,
    generic: &str,
    operands: &[ExprId],
    span: Span,
) -> Checked<Option<Call>> {
    let call = generic_call(cx, generic, &Actual::positional(operands), span)?;
    if call.is_some() { Ok(call) } else { bound_operation(cx, generic, operands, span) }
}

fn bound_operation(
    cx: &mut Context,
    generic: &str,
    operands: &[ExprId],
    span: Span,
) -> Checked<Option<Call>> {
    let actuals = Actual::positional(operands);
    for (position, &operand) in operands.iter().enumerate() {
        let Some(ty) = cx.tree.ty(operand).derived() else { continue };
        let mut candidates = Vec::new();
        for (slot, pass) in cx.bindings_named(ty, generic).0 {
            let callee = bound_callee(&cx.tree, operand, ty, slot);
            if pass.position(&cx.tree, callee.interface()) == Some(position) {
                candidates.push(Candidate { callee, object: None });
            }
        }
        if let Some(chosen) = choose(cx, generic, &candidates, &actuals, span)? {
            check_binding_access(cx, ty, generic, None, span)?;
            return checked_call(cx, chosen, &actuals, span).map(Some);
        }
    }
    Ok(None)
}
