//! Comparing expressions by how they are written.

use std::fmt::Write;

use crate::tree::*;

/// Whether two expressions are written alike.
pub(crate) fn same(program: &Program, first: ExprId, second: ExprId) -> bool {
    program[first].rank == program[second].rank && key(program, first) == key(program, second)
}

/// A text that is equal for expressions that are written alike.
pub(super) fn key(program: &Program, expr: ExprId) -> String {
    let kind = &program[expr].kind;
    let mut text = match kind {
        ExprKind::Designator(designator) => return path_key(program, designator.base, &designator.steps),
        ExprKind::Constant(value) => format!("{value:?}"),
        ExprKind::Unary(operator, _) => format!("{operator:?}"),
        ExprKind::Binary(operator, ..) => format!("{operator:?}"),
        ExprKind::Compare(operator, ..) => format!("{operator:?}"),
        ExprKind::Convert(_) | ExprKind::Parentheses(_) => format!("{:?}", program[expr].ty),
        ExprKind::Call(Call { callee: Callee::Direct(callee), arguments }) => {
            format!("{callee}{}", gaps(arguments))
        }
        ExprKind::Intrinsic(intrinsic, arguments) => format!("{intrinsic:?}{}", gaps(arguments)),
        _ => format!("{expr}"),
    };
    kind.for_each_child(&mut |child| _ = write!(text, "({})", key(program, child)));
    text
}

fn gaps(arguments: &[Option<ExprId>]) -> String {
    arguments.iter().map(|argument| if argument.is_some() { '+' } else { '-' }).collect()
}

pub(crate) fn path_key(program: &Program, base: VarId, steps: &[Step]) -> String {
    let optional = |expr: Option<ExprId>| expr.map(|expr| key(program, expr)).unwrap_or_default();
    let subscript = |subscript: &Subscript| match *subscript {
        Subscript::Index(index) | Subscript::Vector(index) => key(program, index),
        Subscript::Range { lower, upper, stride } => [lower, upper, stride].map(optional).join(":"),
    };
    let step = |step: &Step| match step {
        Step::Element(indices) => {
            format!("{:?}", indices.iter().map(|&it| key(program, it)).collect::<Vec<_>>())
        }
        Step::Section(subscripts) => format!("{:?}", subscripts.iter().map(subscript).collect::<Vec<_>>()),
        Step::Substring { start, end } => format!("({}:{})", key(program, *start), optional(*end)),
        other => format!("{other:?}"),
    };
    format!("{base}{}", steps.iter().map(step).collect::<String>())
}

/// Whether any variable that an expression reads passes the test.
pub(crate) fn mentions(program: &Program, expr: ExprId, test: &dyn Fn(VarId) -> bool) -> bool {
    program.any_part(expr, |part| program.designator(part).is_some_and(|it| test(it.base)))
}
