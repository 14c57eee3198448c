//! Loops with `ordered(n)`, whose iterations wait for one another at `ordered depend`.

use crate::analysis::mentions;
use crate::diagnostic::Code;
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::value::{clause_error, clause_integer, word};
use crate::source::Span;
use crate::syntax::ast::omp::{ClauseKind, Directive};
use crate::tree::omp::{Clauses, Construct, Kind, Private};
use crate::tree::{Block, LoopControl, StmtKind};

/// One statement for each `depend` clause of an `ordered`.
pub fn points(cx: &mut Context, directive: &Directive) -> Checked<Block> {
    each(cx, directive.all(ClauseKind::Depend), |cx, clause| {
        let iteration = match (&clause.words[..], &clause.arguments[..]) {
            ([], [only]) if word(only) == Some("source") => Vec::new(),
            ([kind], indices) if kind.text == "sink" => each(cx, indices, clause_integer)?,
            _ => {
                return Err(clause_error(
                    &mut cx.tree,
                    clause.span,
                    "expected `depend(source)` or `depend(sink: ...)`",
                ));
            }
        };
        let kind = Kind::Doacross { waits: !iteration.is_empty() };
        Ok(Construct { kind, clauses: Clauses { iteration, ..Clauses::default() }, body: Block::new() }
            .at(clause.span))
    })
}

/// Tells a loop, and the points in it, which loops its iterations are counted in.
pub fn join(tree: &mut Builder, construct: &mut Construct, span: Span) -> Checked<()> {
    let depth = construct.clauses.ordered_depth;
    if depth == 0 {
        return Ok(());
    }
    let loops: Vec<_> = construct.loops(depth).iter().map(|it| it.control).collect();
    if loops.len() < depth.max(construct.clauses.depth) || super::rectangular_depth(tree, &loops) < depth {
        let message = format!(
            "`ordered({depth})` needs a rectangular nest of that many loops, which takes in all the collapsed ones"
        );
        return tree.fail(Code::Nesting, span, message);
    }
    tell_points(tree, &mut construct.body, &loops)?;
    for control in &loops[construct.clauses.depth..] {
        if construct.copy_of(control.variable).is_none() {
            construct.clauses.copies.push(Private::new(control.variable, span));
        }
    }
    construct.clauses.ordered_loops = loops;
    Ok(())
}

fn tell_points(tree: &mut Builder, block: &mut Block, loops: &[LoopControl]) -> Checked<()> {
    for statement in block {
        let span = statement.span;
        match &mut statement.kind {
            StmtKind::Omp(point) if let Kind::Doacross { waits } = point.kind => {
                if !waits {
                    point.clauses.iteration =
                        loops.iter().map(|it| tree.variable_expr(it.variable, span)).collect();
                }
                if point.clauses.iteration.len() != loops.len() {
                    return Err(clause_error(
                        tree,
                        span,
                        format!("this needs {} indices, as `ordered` says", loops.len()),
                    ));
                }
                let is_astray =
                    |&(&index, it): &(_, &LoopControl)| !mentions(tree, index, &|id| id == it.variable);
                if let Some((&index, control)) = point.clauses.iteration.iter().zip(loops).find(is_astray) {
                    let message =
                        format!("this must be `{}`, plus or minus a constant", tree[control.variable].name);
                    return Err(clause_error(tree, tree.span(index), message));
                }
                point.clauses.ordered_loops = loops.to_vec();
            }
            StmtKind::Omp(_) => {}
            other => other.blocks_mut().into_iter().try_for_each(|inner| tell_points(tree, inner, loops))?,
        }
    }
    Ok(())
}
