//! The entry points of LLVM's Fortran runtime that this one calls.

use std::ffi::{c_char, c_int, c_void};

/// An I/O statement in progress.
pub(crate) type Cookie = *mut c_void;

unsafe extern "C" {
    #[link_name = "_FortranAFlush"]
    fn flush_unit(unit: c_int);
    #[link_name = "_FortranAioBeginExternalListOutput"]
    pub(crate) fn begin_list_output(unit: c_int, file: *const c_char, line: c_int) -> Cookie;
    #[link_name = "_FortranAioBeginExternalFormattedOutput"]
    pub(crate) fn begin_formatted_output(
        format: *const u8,
        format_bytes: usize,
        format_descriptor: *const c_void,
        unit: c_int,
        file: *const c_char,
        line: c_int,
    ) -> Cookie;
    #[link_name = "_FortranAioOutputDescriptor"]
    pub(crate) fn output_descriptor(cookie: Cookie, descriptor: *const c_void) -> bool;
    #[link_name = "_FortranAioOutputLogical"]
    pub(crate) fn output_logical(cookie: Cookie, value: bool) -> bool;
    #[link_name = "_FortranAioEndIoStatement"]
    pub(crate) fn end_statement(cookie: Cookie) -> c_int;
    #[link_name = "_FortranAStopStatement"]
    pub(crate) fn stop(code: c_int, is_error: bool, quiet: bool) -> !;
    #[link_name = "_FortranAStopStatementText"]
    pub(crate) fn stop_with_text(text: *const u8, bytes: usize, is_error: bool, quiet: bool) -> !;
}

pub(crate) fn flush() {
    const ALL_UNITS: c_int = -1;
    unsafe { flush_unit(ALL_UNITS) }
}
