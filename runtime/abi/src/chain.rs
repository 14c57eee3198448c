//! Launches on the CPU that wait for their neighbours, to run together with them a few rows at a time.

/// Runs the iterations `first..end` of a kernel's outermost index, and leaves its partial results as gang `gang`'s.
pub type RowsFunction =
    unsafe extern "C" fn(arguments: *const u64, storage: *const *mut u8, gang: i64, first: i64, end: i64);

/// Fills in each touch, and gives the number of rows.
pub type DescribeFunction = unsafe extern "C" fn(arguments: *const u64, touches: *mut Touch) -> i64;

/// What a kernel has if it can be in a chain.
#[repr(C)]
pub struct Link {
    pub run: RowsFunction,
    pub describe: DescribeFunction,
    pub touch_count: i64,
}

/// Row `r` may use the bytes from `low + r*step` up to `high + r*step`. Together the touches cover all shared memory that
/// a kernel and its finish use.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Touch {
    pub low: i64,
    pub high: i64,
    pub step: i64,
    pub writes: i64,
}
