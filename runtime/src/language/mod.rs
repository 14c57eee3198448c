//! The few parts of Fortran's own library that LLVM's lacks, or does otherwise than programs expect.

mod closure;
mod command;
mod random;
