//! The modes and flags of a thread's floating-point arithmetic. Device code has only the kinds 4 and 8, for which one
//! register holds them all.

use std::arch::asm;

const FLAGS: u32 = 0x3f;

#[inline]
pub(super) fn state() -> u32 {
    let mut state = 0;
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut state, options(nostack, preserves_flags)) };
    state
}

#[inline]
pub(super) fn set_state(wanted: u32) {
    if state() != wanted {
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const wanted, options(nostack, readonly)) };
    }
}

/// Raises on this thread the flags of another's state, which does not trap.
#[inline]
pub(super) fn adopt_flags(other: u32) {
    set_state(state() | other & FLAGS);
}
