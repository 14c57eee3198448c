//! A `parallel do` promises that its iterations are independent only if it has threads, and clauses may decide that at run time.

use super::target::{self, Opened};
use super::target_region;
use super::target_schedule::{Offload, is_cut_anywhere, literal};
use super::target_teams::{asks_about_teams, exceeds_one};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{clause_condition, positive};
use crate::source::Span;
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseArgument, ClauseValue};
use crate::tree::*;

/// The two forms of a directive, of which `condition` chooses the first.
pub struct Guard {
    condition: ExprId,
    pub with_threads: Directive,
    without: Directive,
}

pub fn guard(cx: &mut Context, directive: &Directive) -> Checked<Option<Guard>> {
    use ClauseKind::*;
    let (parts, span) = (directive.parts, directive.span);
    // A `teams` of its own has to be all that its `target` holds.
    if !parts.has(Part::Parallel)
        || !parts.has(Part::Do)
        || parts.has(Part::Teams) && !parts.has(Part::Target)
    {
        return Ok(None);
    }
    let is_guard = |clause: &&Clause| match clause.kind {
        If if clause.words.is_empty() => true,
        _ if is_cut_anywhere(directive) => false,
        If => directive.condition(Part::Parallel) == Some(clause),
        NumThreads | ThreadLimit => literal(clause).is_none(),
        _ => false,
    };
    let terms = each(cx, directive.clauses.iter().filter(is_guard), |cx, clause| {
        if clause.kind == If {
            return clause_condition(cx, &clause.arguments[0]);
        }
        let count = positive(cx, &clause.arguments[0])?;
        Ok(exceeds_one(&mut cx.tree, count))
    })?;
    let terms = each(cx, terms, |cx, it| cx.tree.convert(it, Type::Logical(4)))?;
    let both = |a, b| cx.tree.add_expr(ExprKind::Binary(BinaryOp::And, a, b), Type::Logical(4), 0, span);
    let Some(condition) = terms.into_iter().reduce(both) else { return Ok(None) };
    let (mut with_threads, mut without) = (directive.clone(), directive.clone());
    with_threads.clauses.retain(|it| directive.condition(Part::Parallel) != Some(it) || !is_guard(&it));
    without.clauses.retain(|it| it.kind != NumThreads);
    without.clauses.push(one(NumThreads, span));
    Ok(Some(Guard { condition, with_threads, without }))
}

/// `opened` is the form with threads. Where the body cannot stand twice, the directive takes the cautious way by itself.
pub fn close(
    cx: &mut Context,
    directive: &Directive,
    guard: Guard,
    (opened, around): (Opened, Option<Offload>),
    body: Block,
) -> Checked<StmtKind> {
    let mut has_labels = false;
    walk_statements(&body, &mut |it| has_labels |= matches!(it.kind, StmtKind::Label(_)));
    let asks = asks_about_teams(&cx.tree, &body);
    if asks || has_labels && opened.region.is_none() {
        // An `if` withdraws the promise of independence. A region that asks makes none to its lanes anyway.
        let mut cautious = directive.clone();
        cautious.clauses.extend((!asks).then(|| one(ClauseKind::If, directive.span)));
        let opened = target::open(cx, &cautious, &[], around)?;
        return target_region::close(cx, &cautious, opened, body);
    }
    let first = target_region::close(cx, &guard.with_threads, opened, body.clone())?;
    let opened = target::open(cx, &guard.without, &[], around)?;
    let second = target_region::close(cx, &guard.without, opened, body)?;
    let [body, otherwise] = [first, second].map(|kind| vec![Stmt { kind, span: directive.span }]);
    Ok(StmtKind::If { branches: vec![Branch { condition: guard.condition, body }], otherwise })
}

fn one(kind: ClauseKind, span: Span) -> Clause {
    let value = ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Integer { value: 1, kind: None }, span });
    let argument = ClauseArgument { modifier: None, more_modifiers: Vec::new(), value, span };
    Clause { kind, words: Vec::new(), operator: None, arguments: vec![argument], last: None, span }
}
