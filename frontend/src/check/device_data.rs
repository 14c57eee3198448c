//! Host code may hand on a variable with the `device` attribute, and ask about it, but cannot reach its data.

use crate::diagnostic::Diagnostic;
use crate::tree::acc::{Action, Kind};
use crate::tree::*;

const INQUIRIES: &str = "associated c_loc c_sizeof is_contiguous lbound len loc present rank shape size sizeof storage_size ubound";

pub(super) fn check(program: &Program, block: &[Stmt], errors: &mut Vec<Diagnostic>) {
    for statement in block {
        let only_passes = match &statement.kind {
            StmtKind::Acc(construct) if matches!(construct.kind, Kind::Compute(_)) => continue,
            StmtKind::DoConcurrent(_) => continue,
            StmtKind::Intrinsic(intrinsic, _) => intrinsic.name() == "c_f_pointer",
            StmtKind::Call(call) => !program.interface(call).elemental,
            StmtKind::PointerAssign { .. } | StmtKind::Acc(_) => true,
            _ => false,
        };
        statement.kind.for_each_expr(&mut |expr| check_expr(program, expr, only_passes, errors));
        statement.kind.blocks().into_iter().for_each(|block| check(program, block, errors));
    }
}

fn check_expr(program: &Program, expr: ExprId, is_only_passed: bool, errors: &mut Vec<Diagnostic>) {
    let only_passes = match &program[expr].kind {
        ExprKind::Designator(designator) if !is_only_passed && is_on_device(&program[designator.base]) => {
            let what = format!(
                "using `{}` in host code, since it has the `device` attribute",
                program[designator.base].name
            );
            let help = "use it in a compute region, or copy it with `acc_memcpy_from_device`";
            return errors.push(Diagnostic::unsupported(program[expr].span, what).with_help(help));
        }
        ExprKind::Call(call) => !program.interface(call).elemental,
        ExprKind::Intrinsic(intrinsic, _) => INQUIRIES.split(' ').any(|name| name == intrinsic.name()),
        _ => false,
    };
    program[expr].kind.for_each_child(&mut |child| check_expr(program, child, only_passes, errors));
}

/// A module file has only the `deviceptr`, which nothing else gives to a pointer.
pub(super) fn is_on_device(variable: &Variable) -> bool {
    variable.device
        || variable.pointer && variable.declare.as_ref().is_some_and(|it| it.action == Action::DevicePtr)
}
