//! Lets one thread end the program while others are still using units.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

use super::block::abandon_transfers;
use super::fnum_i4;

/// The thread that is ending the program, or 0.
static ENDER: AtomicI32 = AtomicI32::new(0);

/// glibc has `gettid` only from 2.30.
pub(crate) fn this_thread() -> i32 {
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

pub(crate) fn ender() -> i32 {
    ENDER.load(Ordering::Relaxed)
}

/// Whether this is the first thread that wants to end the program.
pub(crate) fn claim_ending() -> bool {
    let this = this_thread();
    ENDER
        .compare_exchange(0, this, Ordering::SeqCst, Ordering::SeqCst)
        .err()
        .is_none_or(|first| first == this)
}

/// Unlocks this thread's units, and returns only on the thread that ends the program.
pub(crate) fn take_over() {
    let is_first = claim_ending();
    abandon_transfers();
    if !is_first {
        loop {
            unsafe { libc::pause() };
        }
    }
}

/// The library frees its units at the exit, so no other thread may start a statement from then on.
#[inline]
pub(crate) fn wait_if_ending() {
    if ender() != 0 && !claim_ending() {
        take_over();
    }
}

/// A constructor may fail before the library's has run, and the library's destructor would then crash.
pub(crate) fn exit(status: c_int) -> ! {
    unsafe {
        if [0, 6].iter().any(|unit| fnum_i4(unit) >= 0) {
            libc::exit(status)
        }
        libc::fflush(null_mut());
        libc::_exit(status)
    }
}
