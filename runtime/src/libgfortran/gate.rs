//! Keeps other threads away from a unit for the whole of a statement.
//!
//! The library's own lock does not: while a subroutine for a derived type runs, it lets every thread's statement pass as a child.

use std::cell::UnsafeCell;

#[repr(transparent)]
pub(crate) struct Gate(UnsafeCell<libc::pthread_mutex_t>);

// SAFETY: a mutex is made to be shared.
unsafe impl Sync for Gate {}

static GATES: [Gate; 1021] =
    [const { Gate(UnsafeCell::new(libc::PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP)) }; _];

impl Gate {
    /// A thread may pass again, as a child's statement does.
    #[inline]
    pub(crate) fn enter(unit: i32) -> &'static Gate {
        let gate = &GATES[unit.rem_euclid(GATES.len() as i32) as usize];
        unsafe { libc::pthread_mutex_lock(gate.0.get()) };
        gate
    }

    #[inline]
    pub(crate) fn leave(&self) {
        unsafe { libc::pthread_mutex_unlock(self.0.get()) };
    }
}
