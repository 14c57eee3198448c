//! A `parallel do` promises that its iterations are independent only if it has threads, and clauses may decide that at run time.

use super::target_schedule::{is_cut_anywhere, literal};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{clause_condition, positive};
use crate::source::Span;
use crate::syntax::ast::omp::{Clause, ClauseKind, Directive, Part};
use crate::syntax::ast::{self, ClauseArgument, ClauseValue};
use crate::tree::{BinaryOp, Comparison, ExprId, ExprKind, Type, Value};

/// The two forms of a combined `target` directive, of which `condition` chooses the first.
pub struct Guard {
    pub condition: ExprId,
    pub with_threads: Directive,
    pub without: Directive,
}

pub fn guard(cx: &mut Context, directive: &Directive) -> Checked<Option<Guard>> {
    use ClauseKind::*;
    let (parts, span) = (directive.parts, directive.span);
    if !(parts.has(Part::Target) && parts.has(Part::Parallel) && parts.has(Part::Do)) {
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
        let one = cx.tree.make_constant(Value::Integer(1), cx.tree.ty(count), span);
        Ok(cx.tree.add_expr(ExprKind::Compare(Comparison::Gt, count, one), Type::Logical(4), 0, span))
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

fn one(kind: ClauseKind, span: Span) -> Clause {
    let value = ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Integer { value: 1, kind: None }, span });
    let argument = ClauseArgument { modifier: None, more_modifiers: Vec::new(), value, span };
    Clause { kind, words: Vec::new(), operator: None, arguments: vec![argument], last: None, span }
}
