//! What `open` needs around LLVM's library.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{c_char, c_int};
use std::ptr::null;
use std::sync::Mutex;

use accc_abi::{NO_UNIT, inquiry_hash};

use crate::fortran_runtime::{Cookie, end_statement};
use crate::lock;
use crate::records::list;

unsafe extern "C" {
    #[link_name = "_FortranAioBeginInquireFile"]
    fn begin_inquire(name: *const u8, length: usize, file: *const c_char, line: c_int) -> Cookie;
    #[link_name = "_FortranAioInquireInteger64"]
    fn inquire_integer(cookie: Cookie, question: u64, answer: &mut i64, kind: c_int) -> bool;
    #[link_name = "_FortranAioBeginClose"]
    fn begin_close(unit: c_int, file: *const c_char, line: c_int) -> Cookie;
}

/// The units whose `open` gave `delim=`. The library does not tell that from its default.
static DELIMITED: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

// Whether the `open` that is being prepared names the file that its unit already has.
thread_local!(static REOPENING: Cell<bool> = const { Cell::new(false) });

fn unit_of(name: &[u8]) -> i32 {
    let mut unit = NO_UNIT.into();
    unsafe {
        let cookie = begin_inquire(name.as_ptr(), name.len(), null(), 0);
        inquire_integer(cookie, inquiry_hash("NUMBER"), &mut unit, 8);
        end_statement(cookie);
    }
    unit as i32
}

#[repr(C)]
struct Spelling(*const u8, i64);

/// The name under which to open a file on `unit`, good until the next call.
///
/// Fortran 2018 lets several units share a file. The library refuses that by comparing names, so the name is spelt
/// another way. It also holds a unit's next file to the `action=` of its last, so that one is closed first.
#[unsafe(no_mangle)]
extern "C" fn accc_prepare_open(unit: i32, name: *const u8, length: i64) -> Spelling {
    thread_local!(static SPELLING: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    SPELLING.with_borrow_mut(|spelling| {
        *spelling = list(name, length).to_vec();
        REOPENING.set(false);
        loop {
            match unit_of(spelling) {
                NO_UNIT if unit >= 0 => {
                    unsafe { end_statement(begin_close(unit, null(), 0)) };
                    break;
                }
                NO_UNIT => break,
                holder if holder == unit => {
                    REOPENING.set(true);
                    break;
                }
                _ => {
                    let detour: &[u8] = if spelling.starts_with(b"/") { b"/." } else { b"./" };
                    *spelling = [detour, spelling].concat();
                }
            }
        }
        Spelling(spelling.as_ptr(), spelling.len() as i64)
    })
}

/// Programs open a file again with `unknown`, where the standard and the library ask for `old`.
#[unsafe(no_mangle)]
extern "C" fn accc_open_status(status: *const u8, length: i64) -> Spelling {
    const OLD: &[u8] = b"old";
    let unknown = list(status, length).trim_ascii_end().eq_ignore_ascii_case(b"unknown");
    if REOPENING.get() && unknown {
        Spelling(OLD.as_ptr(), OLD.len() as i64)
    } else {
        Spelling(status, length)
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_set_delimited(unit: i32, chosen: i32) {
    if chosen != 0 {
        lock(&DELIMITED).insert(unit);
    } else {
        lock(&DELIMITED).remove(&unit);
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_is_delimited(unit: i32) -> i32 {
    lock(&DELIMITED).contains(&unit).into()
}
