//! Completes a respelt `target` region, once its body is known, with OpenMP's defaults.

use std::collections::HashMap;

use super::target::Opened;
use super::target_teams::{choose_teams, constructs};
use super::{joined, variables};
use crate::acc::reference;
use crate::analysis::{Survey, is_scalar};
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
    let span = directive.span;
    let listed =
        each(cx, directive.all(ClauseKind::Lastprivate), |cx, it| variables(cx, &it.arguments))?.concat();
    let first =
        each(cx, directive.all(ClauseKind::Firstprivate), |cx, it| variables(cx, &it.arguments))?.concat();
    if let Some(&(_, at)) = listed.iter().find(|last| first.iter().any(|it| it.0 == last.0)) {
        return cx.tree.refuse(at, "`lastprivate` of what is also `firstprivate` in a `target` region");
    }
    if let Some((respelling, mut inner)) = opened.inner {
        let accesses = Survey { program: &cx.tree, selectors: &HashMap::new() }.accesses(&body);
        let is_written =
            |it: &Object| cx.tree.designator(it.expr).is_some_and(|it| accesses.varying().contains(&it.base));
        inner.clauses.firstprivate.retain(is_written);
        inner.plan = Plan::of(&inner.clauses);
        let indices = References::of(&cx.tree, &body).indices;
        let governed = Construct { body: body.clone(), ..inner.clone() }.indices();
        for &(variable, at) in &listed {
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
        let kind = match directive.parts.governs_loop() {
            true => directives::close(&mut cx.tree, &respelling, vec![inner], body)?,
            false => Construct { body, ..inner }.at(span).kind,
        };
        body = vec![Stmt { kind, span }];
    }
    let Some(mut region) = opened.region else { return Ok(joined(body)) };
    region.body = body;
    if !directive.parts.has(Part::Target) {
        // The `target` around it takes this for its own.
        return Ok(region.at(span).kind);
    }
    let has_teams = take_in_teams(&mut region) || directive.parts.has(Part::Teams);
    apply_defaults(cx, directive, &mut region, &listed)?;
    choose_teams(cx, directive, &mut region, has_teams)?;
    region.plan = Plan::of(&region.clauses);
    Ok(region.at(span).kind)
}

/// Whether it has a `teams` of its own.
fn take_in_teams(region: &mut Construct) -> bool {
    let [Stmt { kind: StmtKind::Acc(teams), .. }] = region.body.as_mut_slice() else { return false };
    if !matches!(teams.kind, Kind::Compute(_)) {
        return false;
    }
    let (ours, theirs) = (&mut region.clauses, std::mem::take(&mut teams.clauses));
    (ours.num_gangs, ours.vector_length, ours.reductions) =
        (theirs.num_gangs, theirs.vector_length.or(ours.vector_length), theirs.reductions);
    ours.private.extend(theirs.private);
    ours.firstprivate.extend(theirs.firstprivate);
    region.body = std::mem::take(&mut teams.body);
    true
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

/// Adds the clauses for what OpenACC would treat otherwise.
fn apply_defaults(
    cx: &mut Context,
    directive: &Directive,
    region: &mut Construct,
    last: &[(VarId, Span)],
) -> Checked<()> {
    let maps_scalars = each(cx, directive.all(ClauseKind::Defaultmap), maps_scalars)?.contains(&true);
    let default = directive.all(ClauseKind::Default).find_map(|it| word(&it.arguments[0]));
    let mut assigned = Vec::new();
    walk_statements(&region.body, &mut |statement| {
        if let StmtKind::Assign { target, .. } = statement.kind {
            assigned.extend(cx.tree.whole_variable(target))
        }
    });
    let (mut atomic, mut inner) = (Vec::new(), Vec::new());
    constructs(&mut region.body, &mut |construct| {
        if let Kind::Atomic(steps) = &construct.kind {
            atomic.extend(steps.iter().filter_map(|step| match *step {
                AtomicStep::Write { location, .. } | AtomicStep::Update { location, .. } => {
                    cx.tree.whole_variable(location)
                }
                AtomicStep::Read { .. } => None,
            }));
        }
        inner.extend(construct.clauses.private.iter().filter_map(|it| cx.tree.whole_variable(it.expr)));
    });
    let shared = each(cx, directive.all(ClauseKind::Shared), |cx, it| variables(cx, &it.arguments))?.concat();
    let reduced = directive
        .all(ClauseKind::Reduction)
        .flat_map(|it| &it.arguments)
        .filter_map(word)
        .collect::<Vec<_>>();
    let References { variables: used, indices } = References::of(&cx.tree, &region.body);
    let plain = used.into_iter().filter(|it| indices.iter().all(|index| index.0 != it.0));
    for (variable, _) in
        plain.chain(indices.iter().copied().filter(|it| last.iter().any(|last| last.0 == it.0)))
    {
        let names_it = |it: &Object| cx.tree.designator(it.expr).is_some_and(|it| it.base == variable);
        if region.clauses.privatised().any(names_it) || inner.contains(&variable) {
            continue;
        }
        let (is_mapped, entity) =
            (region.clauses.data.iter().any(|it| names_it(&it.object)), &cx.tree[variable]);
        let is_result = last.iter().any(|it| it.0 == variable) || reduced.contains(&entity.name.as_str());
        let (is_number, is_constant) = (is_scalar(entity), entity.intent == Some(Intent::In));
        // OpenACC would take such a string or structure for a temporary.
        let is_set_whole =
            !is_number && entity.rank() == 0 && !entity.is_descriptor() && assigned.contains(&variable);
        let is_listed = is_result || shared.iter().any(|it| it.0 == variable);
        let object = Object { expr: reference(&mut cx.tree, variable, directive.span), implicit: true };
        match default {
            Some("private") if !is_listed && !is_number => region.clauses.private.push(object),
            Some("private" | "firstprivate") if !is_listed => region.clauses.firstprivate.push(object),
            _ if is_mapped => {}
            _ if is_number && maps_scalars || is_result || is_set_whole => region
                .clauses
                .data
                .push(Mapping::new(if is_constant { Action::Copyin } else { Action::Copy }, object)),
            // All the teams share the region's one copy.
            _ if is_number && atomic.contains(&variable) && cx.tree[variable].declare.is_none() => {
                region.clauses.data.push(Mapping { capture: true, ..Mapping::new(Action::Copyin, object) })
            }
            _ => {}
        }
    }
    region.clauses.is_openmp = true;
    Ok(())
}
