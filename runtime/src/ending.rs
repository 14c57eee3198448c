//! Each way in which a Fortran program ends by itself.

use std::ffi::{CStr, c_char, c_int};

use crate::error::{Error, error};
use crate::io::flush::flush_all;
use crate::libgfortran;
use crate::records::Place;

/// The library would close its units without a word if the disk were full.
#[unsafe(export_name = "_FortranAProgramEndStatement")]
extern "C" fn flush_at_the_end() {
    if let Err(failure) = flush_all() {
        error!("cannot write the last of the program's output: {}", String::from_utf8_lossy(&failure.message))
            .exit()
    }
}

fn prepare_exit() {
    libgfortran::take_over();
    flush_at_the_end();
}

#[unsafe(export_name = "_FortranAStopStatement")]
pub(crate) extern "C" fn stop(code: c_int, is_error: bool, quiet: bool) -> ! {
    prepare_exit();
    unsafe {
        if is_error {
            libgfortran::error_stop_numeric(code, quiet)
        } else {
            libgfortran::stop_numeric(code, quiet)
        }
    }
}

#[unsafe(export_name = "_FortranAStopStatementText")]
pub(crate) extern "C" fn stop_with_text(text: *const u8, bytes: usize, is_error: bool, quiet: bool) -> ! {
    prepare_exit();
    let stop = if is_error { libgfortran::error_stop_string } else { libgfortran::stop_string };
    unsafe { stop(text, bytes, quiet) }
}

#[unsafe(export_name = "_FortranAExit")]
extern "C" fn exit(status: c_int) -> ! {
    stop(status, false, true)
}

#[unsafe(export_name = "_FortranAAbort")]
extern "C" fn abort() -> ! {
    libgfortran::take_over();
    _ = flush_all();
    unsafe { libc::abort() }
}

/// A `%` in the message is written twice.
#[unsafe(export_name = "_FortranAReportFatalUserError")]
extern "C" fn fail(message: *const c_char, file: *const c_char, line: c_int) -> ! {
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy().replace("%%", "%");
    Error::new(message).at(Place::line(file, line)).exit()
}
