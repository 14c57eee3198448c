//! Functions that stand for what only a device can supply. None is left in machine code, and none keeps a pointer.

/// Whether the function of this name is one.
pub(crate) fn is_marker(name: &str) -> bool {
    name.starts_with("accc.")
}

// In the kernel form.
accc_abi::functions! {
    /// Which gang this is.
    GANG = "accc.gang"() -> i64;
    /// How many gangs the launch has.
    GANGS = "accc.gangs"() -> i64;
    /// The first copy of that one of the kernel's partial results.
    PARTIALS = "accc.partials"(index: i64) -> *mut u8;
    /// On a GPU, an `i32` that all gangs share. It is 0 at the start, and the kernel leaves it so.
    COUNTER = "accc.counter"() -> *mut u8;
    /// See `Reduction`.
    REDUCTION = "accc.reduction"(target: *mut u8, count: i64) -> *mut u8;
    /// Directly inside a nest: the argument of one of its clauses.
    CLAUSE = "accc.clause"(size: i64);
}

// In the gpu dialect, for each target to define.
accc_abi::functions! {
    /// The dialect has no barrier for one warp.
    WARP_BARRIER = "accc.warp_barrier"();
    /// The same number, of which LLVM knows nothing.
    OPAQUE = "accc.opaque"(number: i64) -> i64;
    EXIT = "accc.exit"();
    ALLOCATE = "accc.allocate"(bytes: i64) -> *mut u8;
    FREE = "accc.free"(memory: *mut u8);
}

// Device code cannot hold the records that the runtime's functions of these names take.
accc_abi::functions! {
    SANITIZE_LOOP = "accc.sanitize_loop"(levels: i64);
    SANITIZE_ITERATION = "accc.sanitize_iteration"();
    SANITIZE_LOOP_END = "accc.sanitize_loop_end"();
    SANITIZE_PRIVATE = "accc.sanitize_private"(name: *const u8, address: *const u8, bytes: i64);
    SANITIZE_PRIVATE_END = "accc.sanitize_private_end"(address: *const u8);
}
