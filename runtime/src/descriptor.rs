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
    type_code: i8,
    attribute: u8,
    extra: u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Axis {
    lower_bound: i64,
    extent: i64,
    stride: i64,
}

/// The address of a descriptor in host memory.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(crate) struct Descriptor(pub(crate) *const Header);

impl Descriptor {
    pub(crate) fn header(self) -> Header {
        unsafe { *self.0 }
    }

    fn axes<'a>(self) -> &'a [Axis] {
        list(self.0.wrapping_add(1).cast(), self.header().rank.into())
    }

    pub(crate) fn bytes(self) -> usize {
        size_of::<Header>() + size_of_val(self.axes())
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

/// The descriptor of a contiguous list of values.
#[repr(C)]
pub(crate) struct Vector(Header, Axis);

impl Vector {
    pub(crate) fn new(type_code: i8, element_bytes: usize, base: *const u8, count: usize) -> Self {
        const VERSION: i32 = 20240719;
        let base = base as usize;
        Self(
            Header { base, element_bytes, version: VERSION, rank: 1, type_code, attribute: 0, extra: 0 },
            Axis { lower_bound: 1, extent: count as i64, stride: element_bytes as i64 },
        )
    }
}
