//! The intrinsic subroutines.

use crate::fortran::arrays::array::place;
use crate::fortran::calls::argument::may_be_absent;
use crate::fortran::intrinsics::inquiry::presence;
use crate::fortran::intrinsics::random::{random_number, random_seed};
use crate::fortran::io::statement::flush;
use crate::fortran::statements::allocate::{move_alloc, set_integer, unless_failed, with_status};
use crate::fortran::statements::dispatch::c_bool;
use crate::fortran::statements::pointer::{c_address, point_at_address};
use crate::fortran::values::descriptor::descriptor_for;
use crate::fortran::*;

pub fn intrinsic_subroutine(
    this: &mut Lowering,
    intrinsic: Intrinsic,
    arguments: &[Option<ExprId>],
) -> Lowered<()> {
    use Intrinsic::*;
    if this.frame.on_device && !intrinsic.on_device() {
        return this.unsupported(format_args!("`{}` in device code", intrinsic.name()));
    }
    match (intrinsic, arguments) {
        (Abort, _) => this.run("_FortranAAbort", &[]),
        (Exit, &[status]) => {
            let status = optional_value(this, status, this.b.i32(0))?;
            this.run("_FortranAExit", &[status]);
        }
        (Flush, &[unit]) => flush(this, unit)?,
        (CFPointer, &[Some(address), Some(pointer), shape, lower]) => {
            point_at_address(this, address, pointer, shape, lower)?
        }
        (CFProcpointer, &[Some(address), Some(pointer)]) => {
            let address = c_address(this, address)?;
            place(this, pointer)?.store(this.b, address);
        }
        (CpuTime, &[time]) => set_integer(this, time, this.ask("_FortranACpuTime", &[], IrType::f64()))?,
        (SystemClock, _) => system_clock(this, arguments)?,
        (DateAndTime, &[date, time, zone, values]) => {
            let mut passed = Vec::new();
            for text in [date, time, zone] {
                let text = text.map(|text| place(this, text)).transpose()?;
                passed.extend(text.map_or([this.b.null(), this.b.i64(0)], |text| [text.address, text.size]));
            }
            passed.extend(this.source_position());
            passed.push(optional_descriptor(this, values)?);
            this.run("_FortranADateAndTime", &passed);
        }
        (ExecuteCommandLine, &[Some(command), wait, exit_status, status, message]) => {
            let wait = optional_value(this, wait, this.b.bool(true))?;
            execute_command(this, command, wait, exit_status, Status { stat: status, message })?
        }
        (GetCommand, &[command, length, status, message]) => {
            let passed = optional_descriptors(this, &[command, length, message])?;
            set_integer(this, status, this.ask("_FortranAGetCommand", &passed, IrType::i32()))?;
        }
        (GetCommandArgument, &[number, value, length, status, message]) => {
            let number = optional_value(this, number, this.b.i32(0))?;
            let passed = [vec![number], optional_descriptors(this, &[value, length, message])?].concat();
            set_integer(this, status, this.ask("_FortranAGetCommandArgument", &passed, IrType::i32()))?;
        }
        (GetEnvironmentVariable, &[name, value, length, status, trim, message]) => {
            let mut passed = optional_descriptors(this, &[name, value, length, message])?;
            passed.insert(3, optional_flag(this, trim)?);
            set_integer(this, status, this.ask("_FortranAGetEnvVariable", &passed, IrType::i32()))?;
        }
        (MoveAlloc, &[Some(from), Some(to), status, _]) => {
            move_alloc(this, from, to)?;
            set_integer(this, status, this.b.i32(0))?;
        }
        (RandomInit, &[repeatable, _]) => {
            let repeatable = optional_flag(this, repeatable)?;
            this.run("accc_random_restart", &[repeatable]);
        }
        (RandomNumber, &[Some(harvest)]) => random_number(this, harvest)?,
        (RandomSeed, &[size, put, get]) => random_seed(this, size, put, get)?,
        _ => return this.unsupported(format_args!("this call of `{}`", intrinsic.name())),
    }
    Ok(())
}

fn execute_command(
    this: &mut Lowering,
    command: ExprId,
    wait: Value,
    exit_status: Option<ExprId>,
    status: Status,
) -> Lowered<()> {
    /// What shells give when they cannot find or start the command.
    const NOT_STARTED: [i32; 2] = [126, 127];
    const INVALID_COMMAND: i32 = 3;
    let (command, b) = (place(this, command)?, this.b);
    let code = this.ask(
        "accc_execute_command",
        &[command.address, command.size, c_bool(this.b, wait)],
        IrType::i32(),
    );
    this.when(wait, |this| set_integer(this, exit_status, code))?;
    let failed = NOT_STARTED.into_iter().fold(b.compare(IntTest::Lt, code, b.i32(0)), |any, it| {
        b.or(any, b.compare(IntTest::Eq, code, b.i32(it)))
    });
    with_status(this, status, |this| {
        unless_failed(
            this,
            failed,
            (INVALID_COMMAND, "Invalid command line", "the command could not be started"),
            status,
            |_| Ok(()),
        )
    })
}

/// The narrowest argument decides the clock's resolution, so that its count fits.
fn system_clock(this: &mut Lowering, arguments: &[Option<ExprId>]) -> Lowered<()> {
    let kinds = arguments.iter().flatten().filter_map(|&argument| this.program[argument].ty.kind());
    let kind = kinds.min().unwrap_or(8).min(8);
    for (&argument, name) in arguments.iter().zip(["Count", "CountRate", "CountMax"]) {
        if argument.is_some() {
            let value =
                this.ask(&format!("_FortranASystemClock{name}"), &[this.b.i32(kind.into())], IrType::i64());
            set_integer(this, argument, value)?;
        }
    }
    Ok(())
}

/// A scalar argument in the type of `default`, which stands in if it is left out or absent.
pub fn optional_value(this: &mut Lowering, argument: Option<ExprId>, default: Value) -> Lowered<Value> {
    let Some(argument) = argument else { return Ok(default) };
    if !may_be_absent(this, argument) {
        let value = this.value(argument)?;
        return Ok(this.b.convert(value, default.ty()));
    }
    let place = place(this, argument)?;
    let load = |this: &mut Lowering| Ok(this.b.convert(place.load(this.b), default.ty()));
    this.value_if(presence(this, argument, &place), load, default)
}

/// A `bool` that is true unless the argument says otherwise.
fn optional_flag(this: &mut Lowering, argument: Option<ExprId>) -> Lowered<Value> {
    let flag = optional_value(this, argument, this.b.bool(true))?;
    Ok(c_bool(this.b, flag))
}

/// Null for an argument that is left out or absent.
fn optional_descriptor(this: &mut Lowering, argument: Option<ExprId>) -> Lowered<Value> {
    let Some(argument) = argument else { return Ok(this.b.null()) };
    let place = place(this, argument)?;
    let descriptor = descriptor_for(this, &place, Holder::Other);
    Ok(this.b.select(presence(this, argument, &place), descriptor, this.b.null()))
}

/// The descriptors, followed by the source position.
fn optional_descriptors(this: &mut Lowering, arguments: &[Option<ExprId>]) -> Lowered<Vec<Value>> {
    let descriptors: Lowered<Vec<_>> = arguments.iter().map(|&it| optional_descriptor(this, it)).collect();
    Ok([&descriptors?[..], &this.source_position()].concat())
}
