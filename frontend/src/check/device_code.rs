//! What code that runs on a device cannot do.

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::acc::{Action, GANG, GANGS, Kind, Level};
use crate::tree::*;

/// An error for each thing in the block that only the host can do.
pub(crate) fn check(program: &Program, block: &[Stmt]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut refuse = |span, what: &str| {
        errors.push(Diagnostic::error(Code::DeviceCode, span, format!("{what} cannot run on a device")))
    };
    walk_statements(block, &mut |statement| match &statement.kind {
        StmtKind::Io(io) => unfit_for_devices(io).into_iter().for_each(|what| refuse(statement.span, what)),
        StmtKind::Intrinsic(intrinsic, _) if !intrinsic.on_device() => {
            refuse(statement.span, &format!("`{}`", intrinsic.name()))
        }
        StmtKind::Omp(construct) if construct.kind != omp::Kind::Simd => {
            refuse(statement.span, "this OpenMP directive")
        }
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
        let is_at_hand = |id: ProcId| {
            program[id].routine.is_some() || program.definitions.contains_key(&program[id].link_name)
        };
        let has_code = match call.callee {
            Callee::Direct(id) => {
                is_at_hand(id) || matches!(&*callee.link_name, "acc_on_device" | GANG | GANGS)
            }
            Callee::Dispatch { object, slot, .. } => {
                let is_deferred =
                    program[object].ty.derived().is_some_and(|it| program[it].bindings[slot].deferred);
                is_deferred || program.possible_callees(call).into_iter().any(is_at_hand)
            }
            Callee::Indirect { .. } => true,
        };
        if !matches!(call.callee, Callee::Direct(_))
            && callee.routine.as_ref().is_some_and(|it| it.level == Level::Gang)
        {
            errors
                .push(Diagnostic::unsupported(span, "a call to a `gang` routine that is chosen at run time"));
        } else if matches!(call.callee, Callee::Direct(_))
            && callee.gfortran_name.is_some()
            && !callee.is_bound_to_another()
        {
            let message = format!(
                "`{}` is called on the device, but comes from a module that gfortran compiled",
                callee.name
            );
            errors.push(
                Diagnostic::error(Code::DeviceCode, span, message).with_help("compile that module with accc"),
            );
        } else if !has_code {
            let message =
                format!("`{}` is called on the device, but has no `routine` directive", callee.name);
            let help =
                format!("put `!$acc routine seq` in `{}`, and in its interface if it has one", callee.name);
            errors.push(Diagnostic::error(Code::DeviceCode, span, message).with_help(help));
        }
    }
    errors
}

/// The host carries out a device's output later, so nothing can come back from it.
fn unfit_for_devices(io: &Io) -> Option<&'static str> {
    let has_answer =
        io.specifiers.iter().any(|it| it.0 != Specifier::Advance) || io.err.or(io.end).or(io.eor).is_some();
    let is_plain = matches!(io.format, Format::List | Format::Text(_)) && io.defined.is_empty();
    match (io.action, io.unit) {
        (IoAction::Write, Unit::Internal(_)) => Some(
            "a `write` to a string that has specifiers or complex items, or is outside a compute construct or `routine`,",
        ),
        (IoAction::Write | IoAction::Flush, _) if has_answer => {
            Some("output with specifiers other than `advance=`")
        }
        (IoAction::Write, _) if !is_plain => Some("unformatted, namelist or derived-type output"),
        (IoAction::Write | IoAction::Flush, _) => None,
        _ => Some("input and output other than `print`, `write` and `flush`"),
    }
}

fn moves_nothing(action: Action) -> bool {
    matches!(action, Action::Present | Action::NoCreate | Action::DevicePtr)
}
