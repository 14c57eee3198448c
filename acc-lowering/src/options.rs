//! What the driver asks of the lowering.

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub checks: Checks,
    pub initial: InitialValues,
    /// The [`exceptions`] that stop the program. Like the next, it is the main program that sets them.
    pub traps: u8,
    /// Subnormal results become zero.
    pub flush_to_zero: bool,
    /// Subnormal operands count as zero.
    pub denormals_are_zero: bool,
    /// Assignment never allocates an array, as in Fortran 95.
    pub keeps_allocations: bool,
    /// An integer that overflows wraps around.
    pub integers_wrap: bool,
    /// Ask for huge pages for the large arrays that are about to be filled.
    pub huge_pages: bool,
    /// Of unformatted files whose `open` names none.
    pub byte_order: Option<ByteOrder>,
    /// `-std=legacy`: input and output take what old programs expect.
    pub legacy_io: bool,
    /// The bytes in the lengths around an unformatted record.
    pub record_marker: Option<i32>,
    pub longest_subrecord: Option<i32>,
    /// Output and `sign` take a negative zero for a positive one.
    pub unsigned_zero: bool,
    pub debug: Option<Detail>,
}

/// How much a debugger is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Lines,
    /// The variables that one value locates. That takes no operation but their notes, which optimised code does without.
    Variables,
    /// Also those that need a descriptor made for them.
    Everything,
}

/// With libgfortran's numbers.
#[derive(Clone, Copy, Debug)]
pub enum ByteOrder {
    Native,
    Swap,
    BigEndian,
    LittleEndian,
}

impl ByteOrder {
    const ALL: [Self; 4] = [Self::Native, Self::Swap, Self::BigEndian, Self::LittleEndian];

    /// As `-fconvert=` spells it.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|order| order.keyword().replace('_', "-") == name)
    }

    pub(crate) fn keyword(self) -> &'static str {
        ["native", "swap", "big_endian", "little_endian"][self as usize]
    }
}

/// What `-fcheck=` turns on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Checks {
    /// That an array which is assigned a scalar is allocated.
    pub allocation: bool,
    pub array_temporaries: bool,
    pub bits: bool,
    /// Subscripts, shapes and the lengths of strings.
    pub bounds: bool,
    pub loops: bool,
    /// That what is used is associated, allocated and present.
    pub pointers: bool,
    pub recursion: bool,
}

/// What local variables start with, where the program gives them no value.
#[derive(Clone, Copy, Debug, Default)]
pub struct InitialValues {
    pub integer: Option<i64>,
    pub real: Option<InitialReal>,
    pub logical: Option<bool>,
    pub character: Option<u8>,
    /// The components of derived types too.
    pub derived: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InitialReal {
    Zero,
    Infinity,
    NegativeInfinity,
    QuietNan,
    SignallingNan,
}

/// The bits of the floating-point exceptions, as x86-64 and its `<fenv.h>` have them.
pub mod exceptions {
    pub const INVALID: u8 = 1;
    pub const DENORMAL: u8 = 2;
    pub const DIVIDE_BY_ZERO: u8 = 4;
    pub const OVERFLOW: u8 = 8;
    pub const UNDERFLOW: u8 = 16;
    pub const INEXACT: u8 = 32;
    pub const STANDARD: u8 = INVALID | DIVIDE_BY_ZERO | OVERFLOW | UNDERFLOW | INEXACT;
}
