//! `variable = start, end, step`.

use super::scalar_expr;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::definable::require_definable;
use crate::syntax::ast;
use crate::tree::{ExprId, LoopControl, Type, VarId};

pub fn loop_control(cx: &mut Context, variable: VarId, control: &ast::LoopControl) -> Checked<LoopControl> {
    let (ty, name) = (cx.tree[variable].ty, &control.variable);
    match (ty, cx.tree[variable].rank()) {
        (Type::Integer(_), 0) => {}
        (Type::Real(_), 0) => {
            return cx.tree.refuse(name.span, "a variable of type real in this kind of loop");
        }
        _ => {
            return cx.tree.fail(
                Code::TypeMismatch,
                name.span,
                format!("`{}` must be an integer scalar", name.text),
            );
        }
    }
    let parts = loop_bounds(cx, ty, control)?;
    Ok(LoopControl { variable, start: parts[0], end: parts[1], step: parts[2] })
}

/// The start, end and step.
pub fn loop_bounds(cx: &mut Context, ty: Type, control: &ast::LoopControl) -> Checked<Vec<ExprId>> {
    let name = &control.variable;
    let parts = each(cx, [Some(&control.start), Some(&control.end), control.step.as_ref()], |cx, part| {
        let value = match part {
            Some(part) => {
                scalar_expr(cx, part, "an integer", |ty| matches!(ty, Type::Integer(_) | Type::Real(_)))?
            }
            None => cx.tree.integer_constant(1, name.span),
        };
        cx.tree.convert(value, ty)
    })?;
    if cx.tree.integer(parts[2]) == Some(0) {
        return cx.tree.fail(Code::Constant, cx.tree.span(parts[2]), "the step of a loop cannot be zero");
    }
    Ok(parts)
}

/// The control of a loop whose variable is an ordinary one.
pub fn counted_control(cx: &mut Context, control: &ast::LoopControl) -> Checked<crate::tree::LoopControl> {
    let variable = cx.variable_named(&control.variable)?;
    let designator = cx.tree.variable_expr(variable, control.variable.span);
    require_definable(cx, designator, false)?;
    loop_control(cx, variable, control)
}
