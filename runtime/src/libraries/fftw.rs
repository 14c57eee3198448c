//! cuFFT's transforms by FFTW.

use std::ffi::c_int;
use std::sync::Mutex;

use super::loading::{Function, Library};
use crate::error::Result;
use crate::lock;

const HELP: &str = "install FFTW, as by `apt-get install libfftw3-double3 libfftw3-single3`";
static DOUBLE: Library = Library::new(&["libfftw3.so.3"], HELP);
static SINGLE: Library = Library::new(&["libfftw3f.so.3"], HELP);
/// Only FFTW's transforms may run on several threads at once.
static PLANNER: Mutex<()> = Mutex::new(());

/// `cufftType`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Type(pub(super) c_int);

impl Type {
    pub(super) const C2C: Self = Self(0x29);
    pub(super) const R2C: Self = Self(0x2a);
    pub(super) const C2R: Self = Self(0x2c);
    pub(super) const Z2Z: Self = Self(0x69);
    pub(super) const D2Z: Self = Self(0x6a);
    pub(super) const Z2D: Self = Self(0x6c);

    fn single(self) -> Self {
        Self(self.0 & !0x40)
    }

    pub(super) fn is_known(self) -> bool {
        [Self::C2C, Self::R2C, Self::C2R].contains(&self.single())
    }
}

/// Where the elements of one side lie. As in C, the last dimension is the fastest.
pub(super) struct Layout {
    pub(super) extents: Vec<i64>,
    pub(super) stride: i64,
    pub(super) distance: i64,
}

pub(super) struct Shape {
    pub(super) ty: Type,
    pub(super) lengths: Vec<i64>,
    /// Of the input and the output, unless both are packed.
    pub(super) layouts: Option<[Layout; 2]>,
    pub(super) batch: i64,
}

impl Shape {
    /// The stride of each dimension, and then of the batch. Real data is padded where the complex takes its place.
    fn strides(&self, side: usize, is_in_place: bool) -> Vec<i64> {
        let mut packed = self.lengths.clone();
        if let Some(last) = packed.last_mut().filter(|_| self.ty.single() != Type::C2C) {
            let is_real = (self.ty.single() == Type::R2C) == (side == 0);
            *last = if !is_real {
                *last / 2 + 1
            } else if is_in_place {
                2 * (*last / 2 + 1)
            } else {
                *last
            };
        }
        let packed = Layout { stride: 1, distance: packed.iter().product(), extents: packed };
        let layout = self.layouts.as_ref().map_or(&packed, |layouts| &layouts[side]);
        let of_dimension = |index: usize| layout.stride * layout.extents[index + 1..].iter().product::<i64>();
        (0..self.lengths.len()).map(of_dimension).chain([layout.distance]).collect()
    }
}

/// What one of FFTW's plans is good for, beyond its shape.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Variant {
    direction: c_int,
    is_in_place: bool,
    is_aligned: bool,
}

impl Variant {
    pub(super) fn new(input: usize, output: usize, direction: c_int) -> Self {
        Self { direction, is_in_place: input == output, is_aligned: (input | output).is_multiple_of(16) }
    }
}

pub(super) struct Transform {
    pub(super) variant: Variant,
    plan: usize,
    execute: Function,
    destroy: Function,
}

impl Transform {
    /// `None` if FFTW cannot do it. The arrays are not touched.
    pub(super) fn new(shape: &Shape, variant: Variant, input: usize, output: usize) -> Result<Option<Self>> {
        const ESTIMATE: usize = 1 << 6;
        const UNALIGNED: usize = 1 << 1;
        let (library, prefix) =
            if shape.ty == shape.ty.single() { (&SINGLE, "fftwf") } else { (&DOUBLE, "fftw") };
        let suffix = match shape.ty.single() {
            Type::R2C => "_r2c",
            Type::C2R => "_c2r",
            _ => "",
        };
        let plan = library.function(&format!("{prefix}_plan_guru64_dft{suffix}"))?;
        let execute = library.function(&format!("{prefix}_execute_dft{suffix}"))?;
        let destroy = library.function(&format!("{prefix}_destroy_plan"))?;
        let [from, to] = [0, 1].map(|side| shape.strides(side, variant.is_in_place));
        let lengths = shape.lengths.iter().chain([&shape.batch]).enumerate();
        let dimensions: Vec<[i64; 3]> =
            lengths.map(|(index, &length)| [length, from[index], to[index]]).collect();
        let (rank, first) = (shape.lengths.len(), dimensions.as_ptr());
        let mut words = vec![rank, first as usize, 1, first.wrapping_add(rank) as usize, input, output];
        words.extend(suffix.is_empty().then_some(variant.direction as usize));
        words.push(if variant.is_aligned { ESTIMATE } else { ESTIMATE | UNALIGNED });
        let _alone = lock(&PLANNER);
        let plan: usize = unsafe { plan.call(&words) };
        Ok((plan != 0).then(|| Self { variant, plan, execute, destroy }))
    }

    pub(super) fn run(&self, input: usize, output: usize) {
        unsafe { self.execute.call(&[self.plan, input, output]) }
    }
}

impl Drop for Transform {
    fn drop(&mut self) {
        let _alone = lock(&PLANNER);
        unsafe { self.destroy.call(&[self.plan]) }
    }
}
