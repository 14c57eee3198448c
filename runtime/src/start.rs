//! The start of a Fortran main program, and the ties to LLVM's library of intrinsics.

use std::ffi::{CStr, c_char, c_int, c_void};

use crate::error::Error;
use crate::records::Place;
use crate::{libgfortran, openmp, signals};

type Words = *const *const c_char;

// LLVM's library has no C names for these.
unsafe extern "C" {
    #[link_name = "_ZN7Fortran7runtime20executionEnvironmentE"]
    static mut ENVIRONMENT: c_void;
    #[link_name = "_ZN7Fortran7runtime20ExecutionEnvironment9ConfigureEiPPKcS4_PK22EnvironmentDefaultList"]
    fn configure(
        this: *mut c_void,
        count: c_int,
        arguments: Words,
        environment: Words,
        defaults: *const c_void,
    );
    #[link_name = "_ZN7Fortran7runtime10Terminator20RegisterCrashHandlerEPFvPKciS3_RA1_13__va_list_tagE"]
    fn on_failure(handler: extern "C" fn(*const c_char, c_int, *const c_char, *mut c_void));
    fn vsnprintf(text: *mut c_char, bytes: usize, format: *const c_char, values: *mut c_void) -> c_int;
}

extern "C" fn intrinsic_failed(file: *const c_char, line: c_int, format: *const c_char, values: *mut c_void) {
    let mut text = [0; 1024];
    unsafe { vsnprintf(text.as_mut_ptr(), text.len(), format, values) };
    Error::new(unsafe { CStr::from_ptr(text.as_ptr()) }.to_string_lossy().into_owned())
        .at(Place::line(file, line))
        .exit()
}

#[unsafe(export_name = "_FortranAProgramStart")]
extern "C" fn start(count: c_int, arguments: Words, environment: Words, defaults: *const c_void) {
    /// gfortran's defaults but for the fourth: the standards to warn of and to allow, pedantry, its own backtraces,
    /// the sign of zero, bounds checks, and the exceptions that a `stop` lists.
    const OPTIONS: [c_int; 7] = [2116, 4095, 0, 0, 1, 0, 31];
    unsafe {
        configure(&raw mut ENVIRONMENT, count, arguments, environment, defaults);
        on_failure(intrinsic_failed);
        libgfortran::set_args(count, arguments);
        libgfortran::set_options(OPTIONS.len() as c_int, OPTIONS.as_ptr());
    }
    signals::install();
    openmp::make_room_for_threadprivate();
}

/// The intrinsics of LLVM's library refer, in code that never runs, to its input and output. Its own definition of this
/// function would bring in its entry points, which clash with the runtime's.
#[unsafe(export_name = "_ZN7Fortran7runtime2io21IsNamelistNameOrSlashERNS1_16IoStatementStateE")]
extern "C" fn keep_out_other_entry_points() {
    unreachable!("no statement calls LLVM's library")
}
