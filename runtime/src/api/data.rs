//! The routines that do what a data clause does.
//!
//! Fortran's generic names lead to `accc_f_NAME`, which takes a whole array, and to `accc_f_NAME_4` and `accc_f_NAME_8`,
//! which take a count of bytes of that kind.

use std::ffi::c_int;

use accc_abi::clause_flags::FINALIZE;
use accc_abi::{Action, SYNC};

use crate::accelerator::{Clause, Pointer};
use crate::descriptor::Descriptor;
use crate::error::{Result, error, or_exit};
use crate::records::{Place, Text};
use crate::section::Section;
use crate::selection::{current, queue};

/// Only the sanitizer is told what the caller calls it.
pub(super) fn data_name() -> Text {
    crate::sanitizer::data_name().unwrap_or(Text::new(c"data_arg".as_ptr()))
}

pub(super) fn bytes_at(address: usize, bytes: usize) -> Section {
    Section::bytes(data_name(), address, bytes)
}

fn whole(data: Descriptor) -> Result<Section> {
    if data.is_assumed_size() {
        return Err(error!("the size of an assumed-size array is not known: give a subarray, or the bytes"));
    }
    Ok(data.section(data_name()))
}

pub(super) fn size(bytes: i64) -> Result<usize> {
    usize::try_from(bytes).map_err(|_| error!("the number of bytes is {bytes}"))
}

fn counted(data: Descriptor, bytes: i64) -> Result<Section> {
    Ok(bytes_at(data.header().base, size(bytes)?))
}

/// Returns the device's address of the data.
fn act(routine: &'static str, clause: impl FnOnce() -> Result<Clause>, on: i64) -> usize {
    let place = Place::Routine(routine);
    or_exit(place, || {
        let mut clauses = [clause()?];
        let Some(accelerator) = current().accelerator else { return Ok(clauses[0].device) };
        accelerator.with_current(place, |context| match clauses[0].action {
            Action::CopyIn | Action::Create | Action::Attach => context.enter(queue(on)?, &mut clauses),
            Action::UpdateDevice | Action::UpdateHost => context.update(queue(on)?, &clauses),
            _ => context.exit(queue(on)?, &clauses),
        })?;
        Ok(clauses[0].device)
    })
}

/// Exports a function under a name that is made of pieces.
macro_rules! export {
    ($($piece:expr),* => |$($argument:ident: $type:ty),*| -> $result:ty $body:block) => {
        const _: () = {
            #[unsafe(export_name = concat!($($piece),*))]
            extern "C" fn exported($($argument: $type),*) -> $result $body
        };
    };
}
pub(super) use export;

/// All of them return the device's address, which C only declares for `acc_copyin` and `acc_create`.
macro_rules! data_routines {
    ($($name:literal: $action:ident, $flags:expr;)*) => {$(
        const _: () = {
            fn run(section: impl FnOnce() -> Result<Section>, on: i64) -> usize {
                act(concat!("acc_", $name), || Ok(Clause::new(Action::$action, $flags, section()?, None)), on)
            }
            export!("acc_", $name => |data: usize, bytes: usize| -> usize { run(|| Ok(bytes_at(data, bytes)), SYNC) });
            export!("acc_", $name, "_async" => |data: usize, bytes: usize, on: c_int| -> usize {
                run(|| Ok(bytes_at(data, bytes)), on.into())
            });
            export!("accc_f_", $name => |data: Descriptor| -> usize { run(|| whole(data), SYNC) });
            export!("accc_f_", $name, "_async" => |data: Descriptor, on: c_int| -> usize {
                run(|| whole(data), on.into())
            });
            data_routines!(@counted $name, "_4", i32);
            data_routines!(@counted $name, "_8", i64);
        };
    )*};
    (@counted $name:literal, $kind:literal, $type:ty) => {
        export!("accc_f_", $name, $kind => |data: Descriptor, bytes: $type| -> usize {
            run(|| counted(data, bytes.into()), SYNC)
        });
        export!("accc_f_", $name, "_async", $kind => |data: Descriptor, bytes: $type, on: c_int| -> usize {
            run(|| counted(data, bytes.into()), on.into())
        });
    };
}

data_routines! {
    "copyin": CopyIn, 0;
    "create": Create, 0;
    "copyout": CopyOut, 0;
    "copyout_finalize": CopyOut, FINALIZE;
    "delete": Delete, 0;
    "delete_finalize": Delete, FINALIZE;
    "update_device": UpdateDevice, 0;
    "update_self": UpdateHost, 0;
}

/// The names of OpenACC 2.0.
macro_rules! old_names {
    ($($name:literal: $action:ident;)*) => {$(
        export!($name => |data: usize, bytes: usize| -> usize {
            act($name, || Ok(Clause::new(Action::$action, 0, bytes_at(data, bytes), None)), SYNC)
        });
    )*};
}

old_names! {
    "acc_pcopyin": CopyIn;
    "acc_present_or_copyin": CopyIn;
    "acc_pcreate": Create;
    "acc_present_or_create": Create;
}

fn pointer_clause(action: Action, flags: i64, pointer: Pointer) -> Result<Clause> {
    match pointer {
        Pointer::Fortran(descriptor)
            if !descriptor.is_pointer_or_allocatable() && current().accelerator.is_some() =>
        {
            Err(error!("the argument must be a pointer or an allocatable"))
        }
        _ => Ok(Clause::new(action, flags, bytes_at(0, 0), Some(pointer))),
    }
}

macro_rules! pointer_routines {
    ($($name:literal: $action:ident, $flags:expr;)*) => {$(
        const _: () = {
            fn run(pointer: Pointer, on: i64) {
                act(concat!("acc_", $name), || pointer_clause(Action::$action, $flags, pointer), on);
            }
            export!("acc_", $name => |pointer: *const usize| -> () { run(Pointer::C(pointer), SYNC) });
            export!("acc_", $name, "_async" => |pointer: *const usize, on: c_int| -> () {
                run(Pointer::C(pointer), on.into())
            });
            export!("accc_f_", $name => |pointer: Descriptor| -> () { run(Pointer::Fortran(pointer), SYNC) });
            export!("accc_f_", $name, "_async" => |pointer: Descriptor, on: c_int| -> () {
                run(Pointer::Fortran(pointer), on.into())
            });
        };
    )*};
}

pointer_routines! {
    "attach": Attach, 0;
    "detach": Detach, 0;
    "detach_finalize": Detach, FINALIZE;
}

fn is_present(section: impl FnOnce() -> Result<Section>) -> c_int {
    let Some(accelerator) = current().accelerator else { return 1 };
    let place = Place::Routine("acc_is_present");
    or_exit(place, || accelerator.with(place, |context| Ok(context.is_present(&section()?).into())))
}

export!("acc_is_present" => |data: usize, bytes: usize| -> c_int { is_present(|| Ok(bytes_at(data, bytes))) });
export!("accc_f_is_present" => |data: Descriptor| -> c_int { is_present(|| Ok(data.section(data_name()))) });
export!("accc_f_is_present_4" => |data: Descriptor, bytes: i32| -> c_int {
    is_present(|| counted(data, bytes.into()))
});
export!("accc_f_is_present_8" => |data: Descriptor, bytes: i64| -> c_int { is_present(|| counted(data, bytes)) });
