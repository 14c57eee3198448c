//! The statement forms of `atomic`.

use crate::analysis::same;
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::builder::Builder;
use crate::sema::checked::Checked;
use crate::syntax::ast::{self, ClauseKind};
use crate::tree::acc::AtomicStep;
use crate::tree::{Program, *};

/// A target and its value.
type Assignment = (ExprId, ExprId);

pub fn atomic(tree: &mut Builder, directive: &ast::Directive, body: &Block) -> Checked<Vec<AtomicStep>> {
    let program = &tree.program;
    let form = directive
        .clauses
        .iter()
        .map(|it| it.kind)
        .find(|&it| it != ClauseKind::If)
        .unwrap_or(ClauseKind::Update);
    let assignments: Option<Vec<_>> = body.iter().map(|it| scalar_assignment(program, it)).collect();
    let steps = match (form, assignments.as_deref()) {
        (ClauseKind::Read, Some(&[only])) => read(program, only).map(|step| vec![step]),
        (ClauseKind::Write, Some(&[(location, value)])) => Some(vec![AtomicStep::Write { location, value }]),
        (ClauseKind::Update, Some(&[only])) => update(program, only).map(|step| vec![step]),
        (ClauseKind::Capture, Some(&[first, second])) => capture(program, first, second),
        _ => None,
    };
    steps.ok_or_else(|| {
        let forms = match form {
            ClauseKind::Read => "`v = x`",
            ClauseKind::Write => "`x = expression`",
            ClauseKind::Capture => "an update of `x` and `v = x` in either order, or `v = x` and then a write of `x`",
            _ => "`x = x op expression`, `x = expression op x`, or `x = f(x, ...)` with max, min, iand, ior or ieor",
        };
        let span = body.first().map_or(directive.span, |statement| statement.span);
        let error = Diagnostic::error(Code::Atomic, span, format!("this is not a form of `atomic {form}`"));
        tree.report(error.with_help(format!("it takes {forms}, on numeric or logical scalars")))
    })
}

fn scalar_assignment(program: &Program, statement: &Stmt) -> Option<Assignment> {
    let StmtKind::Assign { target, value } = statement.kind else { return None };
    let Expr { ty, rank, .. } = program[target];
    (rank == 0 && (ty.is_numeric() || matches!(ty, Type::Logical(_)))).then_some((target, value))
}

fn unconverted(program: &Program, expr: ExprId) -> ExprId {
    match program[expr].kind {
        ExprKind::Convert(inner) | ExprKind::Parentheses(inner) => unconverted(program, inner),
        _ => expr,
    }
}

fn read(program: &Program, (into, value): Assignment) -> Option<AtomicStep> {
    let location = unconverted(program, value);
    program.designator(location).map(|_| AtomicStep::Read { into, location })
}

fn update(program: &Program, (location, value): Assignment) -> Option<AtomicStep> {
    let mut operands = Vec::new();
    let current = find(program, location, value, &mut operands)?;
    let mut mentions = 0;
    program.walk_expr(value, &mut |expr| mentions += usize::from(same(program, expr, location)));
    (mentions == 1 && !operands.is_empty()).then_some(AtomicStep::Update {
        location,
        value,
        current,
        operands,
    })
}

/// Finds `location` under the operations that an update may use, and collects their other operands.
pub fn find(program: &Program, location: ExprId, expr: ExprId, operands: &mut Vec<ExprId>) -> Option<ExprId> {
    use Intrinsic::{Iand, Ieor, Ior, Max, Min};
    let children: Vec<ExprId> = match &program[expr].kind {
        ExprKind::Designator(_) => return same(program, expr, location).then_some(expr),
        ExprKind::Convert(inner) | ExprKind::Parentheses(inner) => vec![*inner],
        ExprKind::Binary(operator, left, right) if *operator != BinaryOp::Power => vec![*left, *right],
        ExprKind::Intrinsic(Max | Min | Iand | Ior | Ieor, arguments) => {
            arguments.iter().flatten().copied().collect()
        }
        _ => return None,
    };
    children.iter().find_map(|&child| {
        let current = find(program, location, child, operands)?;
        operands.extend(children.iter().filter(|&&other| other != child));
        Some(current)
    })
}

fn capture(program: &Program, first: Assignment, second: Assignment) -> Option<Vec<AtomicStep>> {
    let captures = |reading: Assignment, (location, _): Assignment| {
        read(program, reading).filter(|_| same(program, unconverted(program, reading.1), location))
    };
    if let (Some(change), Some(after)) = (update(program, first), captures(second, first)) {
        return Some(vec![change, after]);
    }
    let write = AtomicStep::Write { location: second.0, value: second.1 };
    let mentioned = program.any_part(second.1, |part| same(program, part, second.0));
    Some(vec![captures(first, second)?, if mentioned { update(program, second)? } else { write }])
}
