//! The levels that a loop in a `target` region gets, and whether its iterations are independent.

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::directives::value::{positive, word};
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseKind as Acc, ClauseValue};
use crate::tree::acc::Size;

/// Where a statement stands in a `target` region.
#[derive(Clone, Copy, PartialEq)]
pub enum Offload {
    /// It is all that the region does, so its loop may take the whole device.
    Alone,
    /// Each team runs it.
    Teams,
    /// The one team of a `teams` runs it.
    OnlyTeam,
    /// The region's one thread runs it.
    OneTeam,
    /// Inside a loop, so the scheduler knows which levels are left.
    InLoop,
    /// Inside a loop that has been offered the lanes.
    OnOneLane,
}

pub struct Choice {
    pub clauses: &'static [Acc],
    /// Of `gang(static:)`.
    pub chunk: Option<Size>,
    /// Several threads of a team share the iterations.
    pub has_threads: bool,
    /// The program has asked for that.
    pub wants_threads: bool,
    pub keeps_copies: bool,
}

pub fn schedule(cx: &mut Context, directive: &Directive, here: Offload) -> Checked<Choice> {
    use ClauseKind::*;
    let (parts, span) = (directive.parts, directive.span);
    let (distributes, has_lanes) = (parts.has(Part::Distribute), parts.has_any(&[Part::Do, Part::Simd]));
    if distributes && !matches!(here, Offload::Teams | Offload::OnlyTeam) {
        return cx.tree.refuse(span, "`distribute` other than directly inside `teams`");
    }
    let is_bound_within = directive.all(Bind).any(|it| word(&it.arguments[0]) != Some("teams"));
    let is_for_teams = distributes || parts.has(Part::Loop) && !parts.has(Part::Parallel) && !is_bound_within;
    let is_open = matches!(here, Offload::Alone | Offload::InLoop) || here == Offload::Teams && is_for_teams;

    let has_one_thread =
        directive.all(NumThreads).chain(directive.all(ThreadLimit)).any(|it| literal(it) == Some(1));
    let is_for_threads = |it: &Clause| !it.words.is_empty() || !parts.has(Part::Target);
    let may_be_serial = directive.condition(Part::Parallel).is_some_and(is_for_threads) || has_one_thread;

    // One thread runs a chunk's iterations in order, unless teams may cut it.
    let stays_whole = !distributes || directive.has(DistSchedule) || here == Offload::OnlyTeam;
    let of_threads =
        directive.all(Schedule).filter(|it| stays_whole && word(&it.arguments[0]) != Some("guided"));
    let chunk =
        of_threads.filter_map(|it| it.arguments.get(1)).last().map(|it| positive(cx, it)).transpose()?;
    let orders_iterations = chunk.is_some_and(|it| cx.tree.integer(it) != Some(1));
    let gangs_are_threads = here == Offload::Alone && parts.has(Part::Parallel) && !may_be_serial;
    let chunk = match directive.all(DistSchedule).next().map(|it| it.arguments.get(1)) {
        Some(given) => Some(given.map(|it| positive(cx, it)).transpose()?.map_or(Size::Any, Size::Given)),
        None => chunk.filter(|_| gangs_are_threads).map(Size::Given),
    };

    // A `simd` loop, or the `do` of one thread, may carry values from one iteration to the next.
    let has_threads =
        parts.has(Part::Loop) || parts.has(Part::Parallel) && !may_be_serial && !orders_iterations;
    let wants_threads = parts.has_any(&[Part::Do, Part::Loop]) && !has_one_thread;
    let clauses: &[Acc] = match here {
        Offload::OnOneLane => &[Acc::Seq],
        _ if orders_iterations && gangs_are_threads => &[Acc::Independent, Acc::Gang],
        _ if has_threads && is_open => &[Acc::Independent],
        _ if has_threads => &[Acc::Independent, Acc::Vector],
        Offload::OnlyTeam if !has_lanes => &[Acc::Seq],
        Offload::Teams if is_cut_anywhere(directive) && has_lanes && !has_one_thread => &[Acc::Independent],
        Offload::Teams if distributes => &[Acc::Gang],
        _ if is_open => &[Acc::Auto],
        _ => &[Acc::Auto, Acc::Vector],
    };
    if clauses == [Acc::Gang] && has_lanes && !has_one_thread {
        let message =
            "a team's iterations of this loop may depend on one another, so each team has one thread";
        cx.tree.report(Diagnostic::warning(Code::DeviceCode, span, message));
    }
    Ok(Choice {
        clauses,
        chunk,
        has_threads,
        wants_threads,
        keeps_copies: may_be_serial || orders_iterations,
    })
}

/// Whether any two iterations may go to different teams, so that they are independent however many threads a team has.
pub fn is_cut_anywhere(directive: &Directive) -> bool {
    use ClauseKind::*;
    directive.parts.has(Part::Teams)
        && directive.parts.has(Part::Distribute)
        && directive.all(NumTeams).all(|it| literal(it).is_some_and(|count| count > 1))
        && !directive.has(DistSchedule)
        && !directive.has(Firstprivate)
}

/// The argument of a clause, if it is written as a number.
pub fn literal(clause: &Clause) -> Option<u128> {
    match clause.arguments[0].value {
        ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Integer { value, .. }, .. }) => Some(value),
        _ => None,
    }
}
