//! Completes a respelt `target` region, once its body is known, with OpenMP's defaults.

use super::target::{Opened, scope};
use super::target_copies::{Implied, copy_for_teams, implied, is_changed, is_deep, listed};
use super::target_teams::{choose_teams, constructs, for_any_team_count};
use super::{accesses, joined};
use crate::acc::reference;
use crate::analysis::is_scalar;
use crate::omp::References;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives;
use crate::sema::directives::value::word;
use crate::source::Span;
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};
use crate::tree::acc::*;
use crate::tree::*;

pub fn close(cx: &mut Context, directive: &Directive, opened: Opened, mut body: Block) -> Checked<StmtKind> {
    let (span, Opened { region, inner, .. }) = (directive.span, opened);
    let (first, last) =
        (listed(cx, directive, ClauseKind::Firstprivate)?, listed(cx, directive, ClauseKind::Lastprivate)?);
    if let Some(&(_, at)) = last.iter().find(|last| first.iter().any(|it| it.0 == last.0)) {
        return cx.tree.refuse(at, "`lastprivate` of what is also `firstprivate` in a `target` region");
    }
    let (has_inner, mut of_teams) = (inner.is_some(), Vec::new());
    if let Some((respelling, mut inner)) = inner {
        inner.body = body;
        let Implied { private, firstprivate } = implied(cx, directive, &mut inner)?;
        of_teams.extend(firstprivate.iter().filter(|it| is_deep(&cx.tree, it)).cloned());
        inner.clauses.private.extend(private);
        inner.clauses.firstprivate.extend(firstprivate);
        complete_inner(cx, &mut inner, &last)?;
        let statements = std::mem::take(&mut inner.body);
        body = match respelling {
            Some(respelling) => vec![Stmt {
                kind: directives::close(&mut cx.tree, &respelling, vec![inner], statements)?,
                span,
            }],
            None if inner.plan.privatised().next().is_none() => statements,
            None => vec![scope(inner.clauses, statements).at(span)],
        };
    }
    let Some(mut region) = region else { return Ok(joined(body)) };
    region.body = body;
    let is_pointer = |it: &mut Object| cx.tree.whole_variable(it.expr).is_some_and(|it| cx.tree[it].pointer);
    of_teams.extend(region.clauses.firstprivate.extract_if(.., is_pointer));
    if !has_inner {
        // A loop that is all of its body is still a sequential one.
        region.plan.depth = 0;
        let Implied { private, firstprivate } = implied(cx, directive, &mut region)?;
        region.clauses.private.extend(private);
        of_teams.extend(firstprivate);
    }
    if !directive.parts.has(Part::Target) {
        // The `target` around it takes this for its own.
        region.clauses.firstprivate.extend(of_teams);
        return Ok(region.at(span).kind);
    }
    let taken = take_in_teams(&mut region);
    let has_teams = taken.is_some() || directive.parts.has(Part::Teams);
    of_teams.extend(taken.into_iter().flatten());
    copy_for_teams(cx, &mut region, of_teams, span);
    let joint = apply_defaults(cx, directive, &mut region, &last)?;
    choose_teams(cx, directive, &mut region, has_teams)?;
    region.plan = Plan::of(&region.clauses);
    // A combined `parallel do` has its own two forms.
    let mut statement = match directive.parts.has(Part::Do) {
        true => region.at(span),
        false => for_any_team_count(&mut cx.tree, region, has_teams, span),
    };
    omp::copy_around(&mut statement, &joint);
    Ok(statement.kind)
}

fn complete_inner(cx: &mut Context, inner: &mut Construct, last: &[(VarId, Span)]) -> Checked<()> {
    let used = accesses(&cx.tree, &inner.body);
    inner.clauses.firstprivate.retain(|it| is_changed(&cx.tree, &used, it));
    inner.plan = Plan::of(&inner.clauses);
    let (indices, governed) = (References::of(&cx.tree, &inner.body).indices, inner.indices());
    for &(variable, at) in last {
        let entity = &cx.tree[variable];
        if governed.contains(&variable) {
            inner.plan.keeps_index = true;
            continue;
        }
        if entity.is_descriptor()
            || entity.ty.derived().is_some()
            || indices.iter().any(|it| it.0 == variable)
        {
            return cx.tree.refuse(
                at,
                "`lastprivate` of a pointer, an allocatable, a structure or an inner loop's index in a `target` region",
            );
        }
        let object = Object { expr: reference(&mut cx.tree, variable, at), implicit: false };
        inner.plan.private.push(Private { object, keeps_last: true });
    }
    Ok(())
}

/// If it has a `teams` of its own, gives what is `firstprivate` there.
fn take_in_teams(region: &mut Construct) -> Option<Vec<Object>> {
    let [Stmt { kind: StmtKind::Acc(teams), .. }] = region.body.as_mut_slice() else { return None };
    if !matches!(teams.kind, Kind::Compute(_)) {
        return None;
    }
    let (ours, theirs) = (&mut region.clauses, std::mem::take(&mut teams.clauses));
    (ours.num_gangs, ours.vector_length, ours.reductions) =
        (theirs.num_gangs, theirs.vector_length.or(ours.vector_length), theirs.reductions);
    ours.private.extend(theirs.private);
    region.body = std::mem::take(&mut teams.body);
    Some(theirs.firstprivate)
}

/// Every other `defaultmap` that accc takes restates a default.
fn maps_scalars(cx: &mut Context, clause: &Clause) -> Checked<bool> {
    let words: Vec<_> =
        clause.words.iter().map(|it| it.text.as_str()).chain(word(&clause.arguments[0])).collect();
    match words[..] {
        ["tofrom"] | ["tofrom", "scalar"] => Ok(true),
        ["default", ..]
        | ["firstprivate", "scalar"]
        | ["tofrom", "aggregate" | "allocatable" | "pointer"] => Ok(false),
        _ => cx.tree.refuse(clause.span, "this form of `defaultmap`"),
    }
}

/// Adds the clauses for what OpenACC would treat otherwise. Gives the variables of which all teams share one private copy:
/// the host makes that, and the region maps it.
fn apply_defaults(
    cx: &mut Context,
    directive: &Directive,
    region: &mut Construct,
    last: &[(VarId, Span)],
) -> Checked<Vec<VarId>> {
    let maps_scalars = each(cx, directive.all(ClauseKind::Defaultmap), maps_scalars)?.contains(&true);
    let base = |program: &Program, expr| program.designator(expr).map(|it| it.base);
    let mut reduced: Vec<_> =
        region.clauses.reductions.iter().filter_map(|it| base(&cx.tree, it.1.expr)).collect();
    let mut atomic = Vec::new();
    constructs(&mut region.body, &mut |construct| {
        if let Kind::Atomic(steps) = &construct.kind {
            atomic.extend(steps.iter().filter_map(|step| match *step {
                AtomicStep::Write { location, .. } | AtomicStep::Update { location, .. } => {
                    base(&cx.tree, location)
                }
                AtomicStep::Read { .. } => None,
            }));
        }
        reduced.extend(construct.clauses.reductions.iter().filter_map(|it| base(&cx.tree, it.1.expr)));
    });
    let is_alone = directive.parts.iter().eq([Part::Target]);
    let is_joint = |it: &mut Object| {
        base(&cx.tree, it.expr).is_some_and(|it| {
            is_alone && !cx.tree[it].pointer && (atomic.contains(&it) || reduced.contains(&it))
        })
    };
    let mut joint: Vec<_> = region.clauses.firstprivate.extract_if(.., is_joint).collect();
    let References { variables, indices } = References::of(&cx.tree, &region.body);
    let used = accesses(&cx.tree, &region.body);
    let is_last = |id| last.iter().any(|it| it.0 == id);
    let plain = variables.into_iter().filter(|it| indices.iter().all(|index| index.0 != it.0));
    for (variable, _) in plain.chain(indices.iter().copied().filter(|it| maps_scalars || is_last(it.0))) {
        let mut named =
            region.clauses.privatised().chain(region.clauses.data.iter().map(|it| &it.object)).chain(&joint);
        let is_named = named.any(|it| base(&cx.tree, it.expr) == Some(variable));
        drop(named);
        if is_named || used.of(variable).next().is_none() && !is_last(variable) {
            continue;
        }
        let entity = &cx.tree[variable];
        let (is_number, is_constant) = (is_scalar(entity), entity.intent == Some(Intent::In));
        let is_result = is_last(variable)
            || !is_alone && reduced.contains(&variable) && directive.has(ClauseKind::Reduction);
        // OpenACC would take such a string or structure for a temporary.
        let is_set_whole = !is_number
            && entity.rank() == 0
            && !entity.is_descriptor()
            && used.of(variable).any(|it| it.changes() && it.is_whole(&cx.tree));
        let is_mapped = is_number && (maps_scalars || entity.target) || is_result || is_set_whole;
        let is_joint = is_number
            && atomic.contains(&variable)
            && entity.declare.is_none()
            && !reduced.contains(&variable);
        let object = Object { expr: reference(&mut cx.tree, variable, directive.span), implicit: true };
        if is_mapped {
            region
                .clauses
                .data
                .push(Mapping::new(if is_constant { Action::Copyin } else { Action::Copy }, object));
        } else if is_joint {
            joint.push(object);
        }
    }
    region.clauses.is_openmp = true;
    let copies = joint.iter().filter_map(|it| base(&cx.tree, it.expr)).collect();
    region.clauses.data.extend(joint.into_iter().map(|it| Mapping::new(Action::Copyin, it)));
    Ok(copies)
}
