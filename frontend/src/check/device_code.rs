//! What code that runs on a device cannot do.

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::acc::{Action, Kind};
use crate::tree::*;

/// An error for each thing in the block that only the host can do.
pub(crate) fn check(program: &Program, block: &[Stmt]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut refuse = |span, what: &str| {
        errors.push(Diagnostic::error(Code::DeviceCode, span, format!("{what} cannot run on a device")))
    };
    walk_statements(block, &mut |statement| match &statement.kind {
        StmtKind::Io(io) if io.action != IoAction::Write || matches!(io.unit, Unit::Internal(_)) => {
            refuse(statement.span, "input and output other than `print` and `write` to standard output");
        }
        StmtKind::Intrinsic(intrinsic, _) if !intrinsic.on_device() => {
            refuse(statement.span, &format!("`{}`", intrinsic.name()))
        }
        StmtKind::Select { .. } => refuse(statement.span, "`select type` or `select rank`"),
        StmtKind::Acc(construct) => match construct.kind {
            Kind::Loop
            | Kind::Atomic(_)
            | Kind::Cache
            | Kind::ArraySyntax
            | Kind::OnDevice { .. }
            | Kind::Declare => {}
            Kind::Data if construct.clauses.data.iter().all(|it| moves_nothing(it.action)) => {}
            Kind::Compute(_) => refuse(statement.span, "a nested compute construct"),
            _ => refuse(statement.span, "this directive"),
        },
        _ => {}
    });
    program.walk_block_exprs(block, &mut |expr| {
        if let ExprKind::Intrinsic(intrinsic, _) = program[expr].kind
            && !intrinsic.on_device()
        {
            refuse(program[expr].span, &format!("`{}`", intrinsic.name()));
        }
    });
    for (call, span) in program.block_calls(block) {
        let callee = program.interface(call);
        if !matches!(call.callee, Callee::Direct(_)) {
            errors.push(Diagnostic::unsupported(
                span,
                "calls through a pointer, a dummy procedure or a polymorphic object in device code",
            ));
        } else if callee.gfortran_name.is_some() && !callee.is_bound_to_another() {
            let message = format!(
                "`{}` is called on the device, but comes from a module that gfortran compiled",
                callee.name
            );
            errors.push(
                Diagnostic::error(Code::DeviceCode, span, message).with_help("compile that module with accc"),
            );
        } else if callee.routine.is_none()
            && program.definition(call).is_none()
            && callee.link_name != "acc_on_device"
        {
            let message =
                format!("`{}` is called on the device, but has no `routine` directive", callee.name);
            let help =
                format!("put `!$acc routine seq` in `{}`, and in its interface if it has one", callee.name);
            errors.push(Diagnostic::error(Code::DeviceCode, span, message).with_help(help));
        }
    }
    errors
}

fn moves_nothing(action: Action) -> bool {
    matches!(action, Action::Present | Action::NoCreate | Action::DevicePtr)
}
