//! The OpenACC runtime that is linked into users' programs.
//!
//! It has no Rust interface: generated code calls [`entry`], and users call [`api`].
//! Pointers that arrive there are trusted to be what `accc_abi` says, and static records to outlive the program.

mod accelerator;
mod api;
mod backtrace;
mod cache;
mod control;
mod cpu;
mod descriptor;
mod device;
mod emu;
mod ending;
mod entry;
mod error;
mod gpu;
mod io;
mod language;
mod late_code;
mod libgfortran;
mod libraries;
mod loader;
mod log;
mod managed;
mod openmp;
mod profile;
mod program;
mod readable;
mod records;
mod sanitizer;
mod section;
mod selection;
mod settings;
mod signals;
// Unit tests do not link LLVM's library.
#[cfg(not(test))]
mod snapshot;
mod start;
#[cfg(test)]
mod tests;
mod watching;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic ends the program, so nobody sees what it left half done.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
