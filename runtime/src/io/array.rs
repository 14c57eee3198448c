//! The elements of an item, wherever they lie.

use smallvec::SmallVec;

use crate::descriptor::{Axis, Descriptor, Object};
use crate::libgfortran::{Class, Element};

#[derive(Clone, Copy)]
struct Step {
    count: usize,
    stride: isize,
}

pub(super) struct Array {
    pub(super) element: Element,
    pub(super) base: usize,
    /// How many elements follow one another in memory; 0 if there are none.
    pub(super) run: usize,
    steps: SmallVec<[Step; 4]>,
}

/// From the codes of `ISO_Fortran_binding.h`.
#[inline]
fn element_of(descriptor: Descriptor) -> Element {
    let header = descriptor.header();
    let bytes = header.element_bytes;
    let (class, kind) = match header.type_code {
        7..=11 => (Class::Integer, bytes),
        29 => (Class::Real, 10),
        27..=31 => (Class::Real, bytes),
        36 => (Class::Complex, 10),
        34..=38 => (Class::Complex, bytes / 2),
        40 => (Class::Character, 1),
        44 => (Class::Character, 4),
        Object::TYPE_CODE => (Class::Derived, 0),
        _ => (Class::Logical, bytes),
    };
    Element { class, kind: kind as u8, bytes }
}

/// The type and number of the elements, if they follow one another in memory. Most items need no more than this.
#[inline]
pub(super) fn as_list(descriptor: Descriptor) -> Option<(Element, usize)> {
    let element = element_of(descriptor);
    let extend = |count: i64, axis: &Axis| {
        (axis.stride == count * element.bytes as i64).then(|| count * axis.extent.max(0))
    };
    Some((element, descriptor.axes().iter().try_fold(1, extend)? as usize))
}

impl Array {
    pub(super) fn of(descriptor: Descriptor) -> Self {
        let element = element_of(descriptor);
        let mut array = Self { element, base: descriptor.header().base, run: 1, steps: SmallVec::new() };
        for axis in descriptor.axes().iter().filter(|axis| axis.extent != 1) {
            let (count, stride) = (axis.extent.max(0) as usize, axis.stride as isize);
            if count == 0 || array.steps.is_empty() && stride == (array.run * element.bytes) as isize {
                array.run *= count;
            } else {
                array.steps.push(Step { count, stride });
            }
        }
        array
    }

    pub(super) fn is_contiguous(&self) -> bool {
        self.steps.is_empty() || self.run == 0
    }

    pub(super) fn count(&self) -> usize {
        self.steps.iter().fold(self.run, |count, step| count * step.count)
    }

    /// The address of each run, in Fortran's order.
    pub(super) fn runs(&self) -> impl Iterator<Item = usize> + Clone {
        let (mut address, mut indices) = (self.base, [0; 15]);
        let steps = &self.steps[..];
        (0..self.count().checked_div(self.run).unwrap_or(0)).map(move |_| {
            let current = address;
            for (index, step) in indices.iter_mut().zip(steps) {
                (*index, address) = (*index + 1, address.wrapping_add_signed(step.stride));
                if *index < step.count {
                    break;
                }
                (*index, address) = (0, address.wrapping_add_signed(-step.stride * step.count as isize));
            }
            current
        })
    }

    pub(super) fn elements(&self) -> impl Iterator<Item = usize> {
        self.runs().flat_map(move |start| (0..self.run).map(move |index| start + index * self.element.bytes))
    }

    /// Copies the runs to consecutive memory, or back from there.
    pub(super) fn copy(&self, runs: impl Iterator<Item = usize>, packed: usize, is_back: bool) {
        #[inline(always)]
        fn copy(runs: impl Iterator<Item = usize>, bytes: usize, mut packed: usize, is_back: bool) {
            for run in runs {
                let (from, to) = if is_back { (packed, run) } else { (run, packed) };
                unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) };
                packed += bytes;
            }
        }
        // A constant size needs no call.
        match self.run * self.element.bytes {
            0 => {}
            4 => copy(runs, 4, packed, is_back),
            8 => copy(runs, 8, packed, is_back),
            bytes => copy(runs, bytes, packed, is_back),
        }
    }
}

/// Zeroed memory that is aligned for any element.
pub(super) fn buffer(bytes: usize) -> Vec<u128> {
    vec![0; bytes.div_ceil(size_of::<u128>())]
}
