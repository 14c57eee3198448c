//! LLVM's library deletes the file of an `open` that fails, and replaces it even after refusing its `recl=`.
//! The linker sends these calls here, so that code from stored acc IR is covered too.

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use crate::fortran_runtime::Cookie;

#[derive(Clone, Copy, PartialEq)]
enum Opening {
    No,
    Yes,
    Refused,
}

thread_local!(static OPENING: Cell<Opening> = const { Cell::new(Opening::No) });

unsafe extern "C" {
    fn __real__FortranAioBeginOpenUnit(unit: c_int, file: *const c_char, line: c_int) -> Cookie;
    fn __real__FortranAioBeginOpenNewUnit(file: *const c_char, line: c_int) -> Cookie;
    fn __real__FortranAioSetRecl(cookie: Cookie, bytes: i64) -> bool;
    fn __real__FortranAioEndIoStatement(cookie: Cookie) -> c_int;
    fn __real_open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn __real_unlink(path: *const c_char) -> c_int;
}

#[unsafe(no_mangle)]
extern "C" fn __wrap__FortranAioBeginOpenUnit(unit: c_int, file: *const c_char, line: c_int) -> Cookie {
    OPENING.set(Opening::Yes);
    unsafe { __real__FortranAioBeginOpenUnit(unit, file, line) }
}

#[unsafe(no_mangle)]
extern "C" fn __wrap__FortranAioBeginOpenNewUnit(file: *const c_char, line: c_int) -> Cookie {
    OPENING.set(Opening::Yes);
    unsafe { __real__FortranAioBeginOpenNewUnit(file, line) }
}

#[unsafe(no_mangle)]
extern "C" fn __wrap__FortranAioSetRecl(cookie: Cookie, bytes: i64) -> bool {
    if bytes <= 0 {
        OPENING.set(Opening::Refused);
    }
    unsafe { __real__FortranAioSetRecl(cookie, bytes) }
}

#[unsafe(no_mangle)]
extern "C" fn __wrap__FortranAioEndIoStatement(cookie: Cookie) -> c_int {
    let status = unsafe { __real__FortranAioEndIoStatement(cookie) };
    OPENING.set(Opening::No);
    status
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_open(path: *const c_char, flags: c_int, mode: libc::mode_t) -> c_int {
    let spared = if OPENING.get() == Opening::Refused { libc::O_TRUNC } else { 0 };
    unsafe { __real_open(path, flags & !spared, mode) }
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_unlink(path: *const c_char) -> c_int {
    if OPENING.get() == Opening::No { unsafe { __real_unlink(path) } } else { 0 }
}
