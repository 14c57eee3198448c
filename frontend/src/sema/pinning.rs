//! Keeps arithmetic in its place between the calls that use IEEE flags and modes.

use super::context::Context;
use super::context::scopes::Origin;
use crate::tree::{self, ExprId, ProcId, StmtKind, Type};

/// The optimiser knows nothing of IEEE flags and modes, and would move arithmetic past the calls that use them.
/// So the real variables that such a procedure names are volatile, and so are those that it computes from reals.
pub fn pin_arithmetic(cx: &mut Context, id: ProcId, statements: &[tree::Stmt]) {
    let program = &cx.tree.program;
    let mut uses_state = false;
    tree::walk_statements(
        statements,
        &mut |statement| uses_state |= matches!(&statement.kind, StmtKind::Call(call) if program.interface(call).link_name.starts_with("_AMieee_")),
    );
    if !uses_state || cx.scopes.here().origin == Origin::BuiltIn {
        return;
    }
    let is_real = |expr: ExprId| matches!(program[expr].ty, Type::Real(_) | Type::Complex(_));
    let mut pinned = Vec::new();
    program.walk_block_exprs(statements, &mut |expr| pinned.extend(Some(expr).filter(|&it| is_real(it))));
    tree::walk_statements(statements, &mut |statement| match statement.kind {
        StmtKind::Assign { target, value } if program.any_part(value, is_real) => pinned.push(target),
        _ => {}
    });
    let variables: Vec<_> =
        pinned.into_iter().filter_map(|expr| Some(program.designator(expr)?.base)).collect();
    variables.into_iter().for_each(|variable| cx.tree[variable].volatile = true);
    cx.tree[id].uses_ieee_state = true;
}
