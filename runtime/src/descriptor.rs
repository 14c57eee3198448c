//! `CFI_cdesc_t`, as LLVM's Fortran runtime lays it out.

use accc_abi::Dimension;

use crate::records::{Text, list};
use crate::section::Section;

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) base: usize,
    pub(crate) element_bytes: usize,
    version: i32,
    rank: u8,
    pub(crate) type_code: i8,
    attribute: u8,
    extra: u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub(crate) lower_bound: i64,
    pub(crate) extent: i64,
    pub(crate) stride: i64,
}

/// The address of a descriptor in host memory.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Descriptor(pub(crate) *const Header);

impl Descriptor {
    pub(crate) fn header(self) -> Header {
        unsafe { *self.0 }
    }

    pub(crate) fn axes<'a>(self) -> &'a [Axis] {
        list(self.0.wrapping_add(1).cast(), self.header().rank.into())
    }

    pub(crate) fn bytes(self) -> usize {
        size_of::<Header>() + size_of_val(self.axes())
    }

    /// With the word for its dynamic type, if it may have one.
    pub(crate) fn bytes_with_type(self) -> usize {
        const UNLIMITED: i8 = -1;
        let may_vary = matches!(self.header().type_code, Object::TYPE_CODE | UNLIMITED);
        self.bytes() + if may_vary { size_of::<usize>() } else { 0 }
    }

    /// The word after the dimensions, which only a derived type has.
    pub(crate) fn type_word(self) -> usize {
        unsafe { *self.0.byte_add(self.bytes()).cast() }
    }

    pub(crate) fn is_pointer_or_allocatable(self) -> bool {
        self.header().attribute != 0
    }

    pub(crate) fn is_assumed_size(self) -> bool {
        !self.is_pointer_or_allocatable() && self.axes().last().is_some_and(|axis| axis.extent == -1)
    }

    /// All that it describes.
    pub(crate) fn section(self, name: Text) -> Section {
        let Header { base, element_bytes, .. } = self.header();
        let axes = if base == 0 { &[] } else { self.axes() };
        let dimensions = axes.iter().map(|axis| Dimension {
            first: 0,
            count: axis.extent,
            stride: axis.stride,
            lower_bound: if self.is_pointer_or_allocatable() { axis.lower_bound } else { 1 },
        });
        Section { name, base, element_bytes, dimensions: dimensions.collect() }
    }
}

impl Header {
    fn new(type_code: i8, element_bytes: usize, base: usize, rank: u8) -> Self {
        const VERSION: i32 = 20240719;
        Self { base, element_bytes, version: VERSION, rank, type_code, attribute: 0, extra: 0 }
    }
}

/// The descriptor of a contiguous list of integers.
#[repr(C)]
pub(crate) struct Integers(Header, Axis);

impl Integers {
    pub(crate) fn new<T>(values: &[T]) -> Self {
        let bytes = size_of::<T>();
        Self(
            Header::new(7 + bytes.ilog2() as i8, bytes, values.as_ptr() as usize, 1),
            Axis { lower_bound: 1, extent: values.len() as i64, stride: bytes as i64 },
        )
    }
}

/// The descriptor of a scalar of derived type.
#[repr(C)]
pub(crate) struct Object(Header, usize);

impl Object {
    pub(crate) const TYPE_CODE: i8 = 42;

    pub(crate) fn new(address: usize, bytes: usize, type_word: usize) -> Self {
        Self(Header::new(Self::TYPE_CODE, bytes, address, 0), type_word)
    }
}
