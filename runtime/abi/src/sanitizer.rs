//! The records and flags of `-fsanitize=acc`. Its calls are in [`crate::entry`].

/// Bits of `flags`.
pub mod access {
    pub const WRITE: i64 = 1;
    pub const ATOMIC: i64 = 2;
    /// A copy of whole objects, which takes their padding along.
    pub const BULK: i64 = 4;
    /// Part of copying an argument back after a call, which may have left it alone.
    pub const COPY_BACK: i64 = 8;
    /// Part of ending an array's reduction, which passes over the gaps of a subarray and leaves them as they are.
    pub const FOLD: i64 = 16;
    /// The read or the write of a plain copy, which may move what was never set.
    pub const COPY: i64 = 32;
}

/// Starts as zeros; the runtime keeps here what it has looked up for one access in the code.
#[repr(C)]
pub struct Memo {
    pub place_number: u32,
    pub generation: u32,
    pub start: usize,
    pub length: usize,
}
