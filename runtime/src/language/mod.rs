//! The few parts of Fortran's own library where LLVM's does not do what programs expect. The lowering calls them.

mod command;
mod random;
mod units;
