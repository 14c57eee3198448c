//! Fortran's input and output, carried out by libgfortran.
//!
//! Generated code calls [`entry`], which gathers a statement's specifiers and hands them over in the library's form.
//! The rest is here because the library by itself would hang, overrun memory or lose data without a word.

mod array;
mod connection;
mod decimal_comma;
mod derived;
mod entry;
pub(crate) mod flush;
mod format;
mod format_1;
mod inquire;
mod long_records;
pub(crate) mod namelist;
pub(crate) mod statement;
