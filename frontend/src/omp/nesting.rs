//! What may stand where (OpenMP 4.5, 2.17). Threads would wait for ever at most of what is refused here.

use crate::acc::jump_out;
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::omp::{Construct, Kind};
use crate::tree::*;

pub(super) fn check(procedure: &Procedure, body: &Block, errors: &mut Vec<Diagnostic>) {
    block(procedure, body, None, errors);
}

fn block(
    procedure: &Procedure,
    statements: &Block,
    around: Option<(&Construct, Span)>,
    errors: &mut Vec<Diagnostic>,
) {
    for statement in statements {
        let mut inside = around;
        if let StmtKind::Omp(construct) = &statement.kind {
            let span = statement.span;
            if (procedure.pure || procedure.elemental) && construct.kind != Kind::Simd {
                errors.push(Diagnostic::error(
                    Code::Misplaced,
                    span,
                    "of OpenMP's constructs, a pure procedure can have only `simd`",
                ));
            }
            errors.extend(around.filter(|(outer, _)| !may_nest(construct, outer)).map(|(_, outer)| {
                Diagnostic::error(
                    Code::Nesting,
                    span,
                    "this directive cannot be closely nested in that construct",
                )
                .with_label(outer, "the enclosing construct")
            }));
            if matches!(construct.kind, Kind::Doacross { .. }) && construct.clauses.ordered_loops.is_empty() {
                let message = "`ordered` with `depend` must be closely nested in a loop with `ordered(n)`";
                errors.push(Diagnostic::error(Code::Nesting, span, message));
            }
            let jump = match construct.nest().last() {
                Some(innermost) => jump_out(&innermost.body, Some(innermost.id)),
                None => jump_out(&construct.body, None),
            };
            if let Some(jump) = jump.filter(|jump| errors.iter().all(|told| told.span != jump.span)) {
                let error = Diagnostic::error(
                    Code::Nesting,
                    jump.span,
                    "a program cannot jump out of an OpenMP construct",
                );
                errors.push(error.with_label(span, "the construct starts here"));
            }
            inside = if matches!(construct.kind, Kind::Taskgroup | Kind::Scope) {
                around
            } else {
                Some((construct, span))
            };
        }
        statement.kind.blocks().into_iter().for_each(|inner| block(procedure, inner, inside, errors));
    }
}

fn may_nest(inner: &Construct, outer: &Construct) -> bool {
    match (&inner.kind, &outer.kind) {
        (Kind::Simd, _) | (Kind::Section, _) => true,
        (_, Kind::Simd) => false,
        (Kind::Ordered, _) => outer.clauses.ordered,
        (Kind::Doacross { .. }, _) => true,
        (Kind::Critical(_), _) => inner.kind != outer.kind,
        (Kind::Master, around) => {
            !around.shares_work() && !matches!(around, Kind::Section | Kind::Task | Kind::Taskloop)
        }
        (kind, around) if kind.shares_work() || *kind == Kind::Barrier => *around == Kind::Parallel,
        _ => true,
    }
}
