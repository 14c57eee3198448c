//! The few parts of Fortran's own library that LLVM's lacks, or does otherwise than programs expect.

mod closure;
mod command;
#[cfg(not(test))]
mod failed_open;
mod random;
mod units;
