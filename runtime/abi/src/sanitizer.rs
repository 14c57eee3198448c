//! What code that is compiled with `-fsanitize=acc` calls, always before the thing that it announces.
//!
//! ```text
//! // From the constructor of an emu image whose kernels make these calls.
//! accc_sanitize_start()
//! // `new` points to the bytes that a write will store, or is null. `base` is the pointer that `address` is an offset from.
//! accc_sanitize_host(site: *const Site, memo: *mut Memo, address: *const u8, bytes: i64, flags: i64, new: *const u8)
//! accc_sanitize_device(site, memo, address, bytes, flags, new, base: *const u8)
//! // The Fortran library reads or writes all that a descriptor, or a namelist group, describes.
//! accc_sanitize_described(site: *const Site, descriptor: *const u8, flags: i64)
//! accc_sanitize_namelist(site: *const Site, group: *const u8, flags: i64)
//! // Code that makes none of these calls is about to run, and is given `address`, or null.
//! accc_sanitize_foreign(site: *const Site, address: *const u8)
//! // MPI is about to read a buffer, which it never writes.
//! accc_sanitize_send(site: *const Site, buffer: *const u8, count: *const i32)
//! // The next routine of the OpenACC API is called from here. `name`, of its first argument, may be null.
//! accc_sanitize_routine(site: *const Site, name: *const c_char)
//! // A region has written a copy of this scalar that no clause asked for; with a null `site`, it is about to.
//! accc_sanitize_discard(site: *const Site, name: *const c_char, address: *const u8, bytes: i64)
//! // Host memory ends its life. `bytes` is -1 for a block of `malloc`; `site` is null where the program ends too.
//! accc_sanitize_free(site: *const Site, address: *const u8, bytes: i64)
//!
//! // A gang is one thread, and runs its parallel loops in order. `levels` holds GANG, VECTOR for the lower ones, or both.
//! accc_sanitize_loop(site: *const Site, levels: i64)
//! // The next iteration of the innermost loop; outside all loops, the next gang.
//! accc_sanitize_iteration()
//! accc_sanitize_loop_end()
//! // Private data that the iterations of an inner loop share. `name` may be null.
//! accc_sanitize_private(name: *const c_char, address: *const u8, bytes: i64)
//! accc_sanitize_private_end(address: *const u8)
//! ```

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
}

/// Starts as zeros; the runtime keeps here what it has looked up for one access in the code.
#[repr(C)]
pub struct Memo {
    pub place_number: u32,
    pub generation: u32,
    pub start: usize,
    pub length: usize,
}
