//! What may be given a value.

use super::checked::Checked;
use super::context::Context;
use crate::diagnostic::Code;
use crate::tree::{ExprId, ExprKind, Intent};

/// Why an expression cannot be given a value, or, if `association`, a new target or allocation.
pub fn why_fixed(cx: &Context, id: ExprId, association: bool) -> Option<String> {
    let Some(designator) = cx.tree.designator(id).filter(|it| !cx.tree.is_named_constant(it.base)) else {
        let constant = matches!(cx.tree[id].kind, ExprKind::Constant(_) | ExprKind::Designator(_));
        let what = if constant { "a constant" } else { "an expression" };
        return (association || !cx.tree.is_pointer(id)).then(|| format!("this is {what}, not a variable"));
    };
    if cx.tree.pointers_in(designator) > usize::from(association && cx.tree.is_pointer(id)) {
        return None;
    }
    let variable = &cx.tree[designator.base];
    let why = match cx.constructs.protected.get(&designator.base) {
        _ if variable.intent == Some(Intent::In) => "is intent(in)",
        _ if cx.constructs.loop_variables.contains(&designator.base) => {
            "is the variable of a loop that is running"
        }
        Some(None) => "stands for something that is not a changeable variable",
        Some(&Some(module)) if !cx.scopes.is_inside(module) => "is protected",
        _ => return None,
    };
    Some(format!("`{}` {why}", variable.name))
}

pub fn require_definable(cx: &mut Context, id: ExprId, association: bool) -> Checked<ExprId> {
    match why_fixed(cx, id, association) {
        Some(why) => {
            cx.tree.fail(Code::Assignment, cx.tree.span(id), format!("{why}, so it cannot be changed here"))
        }
        None => Ok(id),
    }
}
