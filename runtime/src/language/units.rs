//! What `open`, `inquire` and namelists need around LLVM's library.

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

/// The modes that `open` has chosen for each unit. The library does not tell those from its defaults.
static CHOSEN: Mutex<BTreeSet<(i32, u64)>> = Mutex::new(BTreeSet::new());

// Whether the `open` that is being prepared names the file that its unit already has.
thread_local!(static REOPENING: Cell<bool> = const { Cell::new(false) });

const PROCESSOR_DEFINED: &[u8] = b"PROCESSOR_DEFINED";

/// Whether a Fortran string holds as much of this word as it has room for.
fn says(text: *const u8, length: i64, word: &[u8]) -> bool {
    let text = list(text, length);
    text.trim_ascii_end().eq_ignore_ascii_case(&word[..word.len().min(text.len())])
}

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
    let unknown = says(status, length, b"unknown");
    if REOPENING.get() && unknown {
        Spelling(OLD.as_ptr(), OLD.len() as i64)
    } else {
        Spelling(status, length)
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_forget_modes(unit: i32) {
    if !REOPENING.take() {
        lock(&CHOSEN).retain(|&(owner, _)| owner != unit);
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_note_mode(unit: i32, mode: u64, text: *const u8, length: i64) {
    if [&b"default"[..], PROCESSOR_DEFINED].iter().any(|word| says(text, length, word)) {
        lock(&CHOSEN).remove(&(unit, mode));
    } else {
        lock(&CHOSEN).insert((unit, mode));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_is_mode_chosen(unit: i32, mode: u64) -> i32 {
    lock(&CHOSEN).contains(&(unit, mode)).into()
}

/// Mends the answer of `inquire`, which names the library's default where the program chose nothing.
#[unsafe(no_mangle)]
extern "C" fn accc_correct_mode(unit: i32, mode: u64, answer: *mut u8, length: i64) {
    if accc_is_mode_chosen(unit, mode) != 0
        || mode == inquiry_hash("DELIM")
        || says(answer, length, b"UNDEFINED")
    {
        return;
    }
    let word = if mode == inquiry_hash("ENCODING") { b"UNKNOWN" } else { PROCESSOR_DEFINED };
    for index in 0..length as usize {
        unsafe { answer.add(index).write(*word.get(index).unwrap_or(&b' ')) };
    }
}
