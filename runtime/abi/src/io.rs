//! What generated code tells the runtime about input and output. `docs/acc-ir.md` lists the calls.

/// Stands for a unit number that does not fit in 32 bits.
pub const UNIT_OUT_OF_RANGE: i32 = i32::MIN;

/// Names a specifier of `inquire`, given in upper case.
pub fn inquiry_hash(keyword: &str) -> u64 {
    keyword.bytes().fold(1, |hash: u64, letter| hash.wrapping_mul(26).wrapping_add((letter - b'A').into()))
}

/// Offsets in the description of a derived type, whose address follows the dimensions of an item's descriptor.
pub mod of_type {
    pub const SIZE: i64 = 88;
    /// The address of the components' descriptions, and their number.
    pub const COMPONENTS: i64 = 232;
    pub const COMPONENT_COUNT: i64 = 264;
    /// The address of a [`super::Subroutine`], or null.
    pub const SUBROUTINE: i64 = 360;
    /// A byte: whether the first component is the parent.
    pub const HAS_PARENT: i64 = 428;
    /// These two are for generated code alone.
    pub const RECORD: i64 = 440;
    pub const ADAPTED: i64 = 448;
    pub const BYTES: i64 = 456;
}

/// Offsets in the description of a component.
pub mod of_component {
    pub const NAME: i64 = 0;
    pub const NAME_BYTES: i64 = 8;
    /// These three are a byte each.
    pub const CATEGORY: i64 = 25;
    pub const KIND: i64 = 26;
    pub const RANK: i64 = 27;
    pub const OFFSET: i64 = 32;
    pub const LENGTH: i64 = 48;
    /// The address of its type's description.
    pub const TYPE: i64 = 56;
    /// The address of four words a dimension, of which the second and fourth are the bounds.
    pub const BOUNDS: i64 = 160;
    pub const BYTES: i64 = 256;
}

pub mod category {
    pub const INTEGER: u8 = 0;
    pub const REAL: u8 = 2;
    pub const COMPLEX: u8 = 3;
    pub const CHARACTER: u8 = 4;
    pub const LOGICAL: u8 = 5;
    pub const DERIVED: u8 = 6;
}

/// The program's own subroutine for a statement's kind of transfer.
#[repr(C)]
pub struct Subroutine {
    pub flags: i64,
    pub address: usize,
}

impl Subroutine {
    /// It takes the object by descriptor.
    pub const DESCRIBED: i64 = 1 << 8;
    /// Its integer arguments have 8 bytes.
    pub const WIDE_INTEGERS: i64 = 1 << 24;
}
