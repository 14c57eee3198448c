//! The interface of GCC's Fortran library, which holds the program's one table of units.

mod block;
mod exit;
mod gate;
mod layout;

use std::ffi::{c_char, c_int};

pub(crate) use block::*;
pub(crate) use exit::*;
pub(crate) use gate::Gate;
pub(crate) use layout::*;

macro_rules! library {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)?;)*) => {
        #[cfg_attr(test, link(name = "gfortran"), allow(dead_code))]
        unsafe extern "C" {
            $(#[link_name = concat!("_gfortran_", stringify!($name))] pub(crate) fn $name($($parameters)*) $(-> $result)?;)*
        }
    };
}

library! {
    fn st_open(block: *mut Block);
    fn st_close(block: *mut Block);
    fn st_inquire(block: *mut Block);
    fn st_rewind(block: *mut Block);
    fn st_backspace(block: *mut Block);
    fn st_endfile(block: *mut Block);
    fn st_flush(block: *mut Block);
    fn st_read(block: *mut Block);
    fn st_read_done(block: *mut Block);
    fn st_write(block: *mut Block);
    fn st_write_done(block: *mut Block);
    fn transfer_array(block: *mut Block, values: *const Vector, kind: c_int, length: usize);
    fn transfer_derived(block: *mut Block, object: *const [usize; 2], subroutine: usize);
    fn st_set_nml_dtio_var(
        block: *mut Block, address: usize, name: *const u8, kind: c_int, length: usize, ty: Dtype, subroutine: usize, table: usize
    );
    fn st_set_nml_var_dim(block: *mut Block, dimension: c_int, stride: i64, lower: i64, upper: i64);
    fn flush_i4(unit: *const c_int);
    fn fnum_i4(unit: &c_int) -> c_int;
    fn ftell(unit: &c_int) -> i64;
    fn fseek_sub(unit: &c_int, offset: &i64, whence: &c_int, status: *mut c_int);
    fn random_seed_i4(size: *mut c_int, put: *const Vector, get: *mut Vector);
    fn set_args(count: c_int, words: *const *const c_char);
    fn set_options(count: c_int, options: *const c_int);
    fn stop_numeric(code: c_int, quiet: bool) -> !;
    fn stop_string(text: *const u8, bytes: usize, quiet: bool) -> !;
    fn error_stop_numeric(code: c_int, quiet: bool) -> !;
    fn error_stop_string(text: *const u8, bytes: usize, quiet: bool) -> !;
}

/// Values of `iostat`. A failure of the system has its `errno`.
pub(crate) mod status {
    pub(crate) const END_OF_FILE: i32 = -1;
    pub(crate) const END_OF_RECORD: i32 = -2;
    pub(crate) const CONFLICT: i32 = 5001;
    pub(crate) const BAD_OPTION: i32 = 5002;
    pub(crate) const BAD_UNIT: i32 = 5005;
    pub(crate) const SHORT_RECORD: i32 = 5016;
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Integer = 1,
    Logical,
    Real,
    Complex,
    Derived,
    Character,
}

#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) class: Class,
    pub(crate) kind: u8,
    pub(crate) bytes: usize,
}

impl Element {
    /// In characters; 0 for what is not a string.
    pub(crate) fn length(self) -> usize {
        if self.class == Class::Character { self.bytes >> self.kind.ilog2() } else { 0 }
    }

    pub(crate) fn dtype(self, rank: u8) -> Dtype {
        Dtype { bytes: self.bytes, version: 0, rank, class: self.class, attribute: 0 }
    }
}

#[repr(C)]
pub(crate) struct Dtype {
    bytes: usize,
    version: i32,
    rank: u8,
    class: Class,
    attribute: i16,
}

/// The library's descriptor of a list.
#[repr(C)]
pub(crate) struct Vector {
    pub(crate) base: usize,
    offset: isize,
    ty: Dtype,
    span: usize,
    stride: isize,
    pub(crate) bounds: [i64; 2],
}

impl Vector {
    pub(crate) fn new(element: Element, base: usize, count: usize) -> Self {
        Self {
            base,
            offset: -1,
            ty: element.dtype(1),
            span: element.bytes,
            stride: 1,
            bounds: [1, count as i64],
        }
    }
}
