//! A `parallel do` with little work runs on the thread that meets it, if nothing in it could tell.

use super::loops::Nest;
use super::*;

/// In operations. Below this, waking the team takes longer than the loop.
const SMALL_WORK: i64 = 16_000;
/// A longer body is not worth compiling twice.
const MOST_OPERATIONS: i64 = 400;

/// The loop that is all of a `parallel`, and the operations in one iteration. It calls nothing, waits for nothing, and
/// no thread starts with a value of its own.
pub(super) fn plain_loop<'a>(program: &Program, parallel: &'a Construct) -> Option<(&'a Construct, i64)> {
    let [Stmt { kind: StmtKind::Omp(inner), .. }] = &parallel.body[..] else { return None };
    let is_plain = |it: &Construct| {
        let is_fresh =
            |it: &omp::Private| !it.first && !matches!(it.reduction, Some(omp::Reducer::Declared { .. }));
        let mut has_expressions = false;
        it.for_each_expr(&mut |_| has_expressions = true);
        !has_expressions && it.clauses.copyin.is_empty() && it.clauses.copies.iter().all(is_fresh)
    };
    let mut is_fit = inner.kind == Kind::Do && is_plain(parallel) && is_plain(inner);
    let body = &inner.nest().last()?.body;
    // The bounds are evaluated twice.
    is_fit &= program.block_calls(&inner.body).is_empty();
    let is_reduced =
        |id| [parallel, inner].iter().any(|it| it.copy_of(id).is_some_and(|it| it.reduction.is_some()));
    walk_statements(body, &mut |it| {
        // A thread's partial result must go nowhere but into itself.
        let own = match it.kind {
            StmtKind::Assign { target, .. } => program.designator(target).map(|it| it.base),
            _ => None,
        };
        let shows_partial =
            |part| program.designator(part).is_some_and(|it| is_reduced(it.base) && Some(it.base) != own);
        it.kind.for_each_expr(&mut |expr| is_fit &= !program.any_part(expr, shows_partial));
        is_fit &= matches!(it.kind, StmtKind::Assign { .. } | StmtKind::If { .. })
    });
    let mut operations = 0;
    program.walk_block_exprs(body, &mut |expr| {
        let Expr { kind, ty, rank, .. } = &program[expr];
        is_fit &= *rank == 0 && (ty.is_numeric() || matches!(ty, Type::Logical(_)));
        match kind {
            ExprKind::Designator(it) if program[it.base].threadprivate || program[it.base].volatile => {
                is_fit = false
            }
            ExprKind::Constant(_) => {}
            ExprKind::Intrinsic(..) | ExprKind::Binary(BinaryOp::Power | BinaryOp::Divide, ..) => {
                operations += 20
            }
            _ => operations += 1,
        }
    });
    (is_fit && operations <= MOST_OPERATIONS).then_some((inner, operations.max(1)))
}

pub(super) fn alone_if_small<'a>(
    this: &mut Lowering<'a>,
    parallel: &'a Construct,
    (inner, operations): (&'a Construct, i64),
    with_team: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let iterations = Nest::new(this, inner)?.total(this.b);
    let is_small = this.b.compare(IntTest::Lt, iterations, this.b.i64(SMALL_WORK / operations));
    let alone = |this: &mut Lowering<'a>| {
        let copies = Copies::new(this, &parallel.clauses, Memory::Scope)?;
        copies.bind(this, |this| loops::simd(this, inner))?;
        copies.reduce(this, false)
    };
    this.either(is_small, alone, with_team)
}
