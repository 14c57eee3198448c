//! A rewrite may use an argument in several places. An impure function in it must still be called only once.

use crate::sema::builder::Builder;
use crate::sema::context::Context;
use crate::tree::{ExprId, ExprKind, Program, Stmt, StmtKind};

/// The parts of `arguments` that call an impure function. Of a variable these are its subscripts, so that it stays one.
fn impure_parts(program: &Program, arguments: &[ExprId]) -> Vec<ExprId> {
    let mut parts = Vec::new();
    for &argument in arguments {
        if let Some(designator) = program.designator(argument) {
            designator.for_each_expr(&mut |index| parts.extend(impure_parts(program, &[index])));
            continue;
        }
        let impure = program.any_part(
            argument,
            |part| matches!(&program[part].kind, ExprKind::Call(call) if !program.interface(call).pure),
        );
        parts.extend(impure.then_some(argument));
    }
    parts
}

/// The scalar `value`, which was built from scalar `arguments`.
pub fn expression_reusing(tree: &mut Builder, arguments: &[ExprId], value: ExprId) -> ExprId {
    let mut once = impure_parts(&tree.program, arguments);
    once.retain(|&part| {
        let mut uses = 0;
        tree.walk_expr(value, &mut |inner| uses += usize::from(inner == part));
        uses > 1
    });
    if once.is_empty() {
        return value;
    }
    tree.make(ExprKind::Reusing { once, value }, tree.ty(value), 0, tree.span(value))
}

/// `statement`, which was built from `arguments`, with names in the place of their impure parts.
pub fn statement_reusing(cx: &mut Context, arguments: &[ExprId], statement: Stmt) -> StmtKind {
    let mut names = Vec::new();
    for part in impure_parts(&cx.tree.program, arguments) {
        let name = cx.hidden_name(part);
        let selector = cx.tree.variable_expr(name, cx.tree.span(part));
        let reference = cx.tree[selector].kind.clone();
        cx.tree[selector].kind = std::mem::replace(&mut cx.tree[part].kind, reference);
        names.push((name, selector));
    }
    if names.is_empty() { statement.kind } else { StmtKind::Associate { names, body: vec![statement] } }
}
