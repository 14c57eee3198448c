//! Completes a respelt `target` region, once its body is known: OpenMP's defaults, and the routines that ask about threads.

use std::collections::HashMap;

use super::target::Opened;
use super::{joined, one_of, variables};
use crate::acc::reference;
use crate::analysis::{Survey, is_scalar};
use crate::diagnostic::{Code, Diagnostic};
use crate::omp::References;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives;
use crate::sema::directives::value::word;
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive, Part};
use crate::tree::acc::*;
use crate::tree::*;

/// What one team of one thread is told.
const PLACES: [(&str, i128); 6] = [
    ("omp_get_team_num_", 0),
    ("omp_get_thread_num_", 0),
    ("omp_get_num_teams_", 1),
    ("omp_get_num_threads_", 1),
    ("omp_get_max_threads_", 1),
    ("omp_get_thread_limit_", 1),
];

pub fn close(cx: &mut Context, directive: &Directive, opened: Opened, mut body: Block) -> Checked<StmtKind> {
    let span = directive.span;
    let listed =
        each(cx, directive.all(ClauseKind::Lastprivate), |cx, it| variables(cx, &it.arguments))?.concat();
    if let Some((respelling, mut inner)) = opened.inner {
        let accesses = Survey { program: &cx.tree, selectors: &HashMap::new() }.accesses(&body);
        let is_written =
            |it: &Object| cx.tree.designator(it.expr).is_some_and(|it| accesses.varying().contains(&it.base));
        inner.clauses.firstprivate.retain(is_written);
        inner.plan = Plan::of(&inner.clauses);
        let indices = References::of(&cx.tree, &body).indices;
        for &(variable, at) in &listed {
            let entity = &cx.tree[variable];
            if entity.is_descriptor()
                || entity.ty.derived().is_some()
                || indices.iter().any(|it| it.0 == variable)
            {
                return cx.tree.refuse(
                    at,
                    "`lastprivate` of a pointer, an allocatable, a structure or an index in a `target` region",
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
    take_in_teams(&mut region);
    apply_defaults(cx, directive, &mut region, &listed)?;
    choose_teams(cx, &mut region, span);
    region.plan = Plan::of(&region.clauses);
    Ok(region.at(span).kind)
}

fn take_in_teams(region: &mut Construct) {
    let [Stmt { kind: StmtKind::Acc(teams), .. }] = region.body.as_mut_slice() else { return };
    if !matches!(teams.kind, Kind::Compute(_)) {
        return;
    }
    let (ours, theirs) = (&mut region.clauses, std::mem::take(&mut teams.clauses));
    (ours.num_gangs, ours.vector_length, ours.reductions) =
        (theirs.num_gangs, theirs.vector_length, theirs.reductions);
    ours.private.extend(theirs.private);
    ours.firstprivate.extend(theirs.firstprivate);
    region.body = std::mem::take(&mut teams.body);
}

fn constructs(block: &mut Block, visit: &mut dyn FnMut(&mut Construct)) {
    for statement in block {
        if let StmtKind::Acc(construct) = &mut statement.kind {
            visit(construct);
        }
        statement.kind.blocks_mut().into_iter().for_each(|inner| constructs(inner, visit));
    }
}

/// Adds the clauses for what OpenACC would treat otherwise.
fn apply_defaults(
    cx: &mut Context,
    directive: &Directive,
    region: &mut Construct,
    last: &[(VarId, Span)],
) -> Checked<()> {
    for clause in directive.all(ClauseKind::Defaultmap) {
        one_of(cx, clause.words.first().map(|it| it.text.as_str()), &["tofrom"], clause.span)?;
        one_of(cx, word(&clause.arguments[0]), &["scalar"], clause.span)?;
    }
    let maps_scalars = directive.has(ClauseKind::Defaultmap);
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
    for (variable, _) in used.into_iter().filter(|it| indices.iter().all(|index| index.0 != it.0)) {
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

/// OpenMP lets a region have fewer teams and threads than it asks for.
fn choose_teams(cx: &mut Context, region: &mut Construct, span: Span) {
    let mut questions = Vec::new();
    cx.tree.walk_block_exprs(&region.body, &mut |expr| {
        if let ExprKind::Call(call) = &cx.tree[expr].kind {
            let name = &cx.tree.interface(call).link_name;
            questions.extend(PLACES.iter().find(|it| it.0 == name).map(|it| (expr, it.1)));
        }
    });
    let (mut has_loops, mut takes_teams) = (false, false);
    constructs(&mut region.body, &mut |it| {
        let is_parallel = matches!(it.kind, Kind::Loop) && it.clauses.order != Some(Order::Seq);
        has_loops |= is_parallel;
        takes_teams |= is_parallel && !it.clauses.levels.vector;
    });
    if let Some(&(first, _)) = questions.first().filter(|_| has_loops) {
        let message = "this region asks about its teams or threads, so it runs as one team of one thread";
        let warning = Diagnostic::warning(Code::DeviceCode, span, message)
            .with_label(cx.tree[first].span, "asked here");
        cx.tree.report(warning);
    }
    for &(call, answer) in &questions {
        cx.tree[call].kind = ExprKind::Constant(Value::Integer(answer));
    }
    if has_loops && questions.is_empty() {
        if !takes_teams {
            region.clauses.num_gangs = vec![cx.tree.integer_constant(1, span)];
        }
        return;
    }
    region.kind = Kind::Compute(Compute::Serial);
    (region.clauses.num_gangs, region.clauses.vector_length) = (Vec::new(), None);
    // The one thread keeps its copy from one iteration to the next.
    let own: Vec<_> =
        region.clauses.firstprivate.iter().filter_map(|it| cx.tree.whole_variable(it.expr)).collect();
    if let [Stmt { kind: StmtKind::Acc(only), .. }] = region.body.as_mut_slice() {
        only.plan
            .firstprivate
            .retain(|it| cx.tree.whole_variable(it.expr).is_none_or(|it| !own.contains(&it)));
    }
}
