//! The runtime's entry points for directives, kernels and checks, all `extern "C"`.

use crate::chain::Link;
use crate::sanitizer::Memo;
use crate::{DataClause, Holder, Image, Kernel, Launch, Site, Unit};
use std::ffi::c_char;

/// How a value is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    I32,
    I64,
    Address,
}

pub trait Passed {
    const AS: Word;
}

impl Passed for i32 {
    const AS: Word = Word::I32;
}

impl Passed for i64 {
    const AS: Word = Word::I64;
}

impl<T> Passed for *const T {
    const AS: Word = Word::Address;
}

impl<T> Passed for *mut T {
    const AS: Word = Word::Address;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function {
    pub name: &'static str,
    pub parameters: &'static [Word],
    pub result: Option<Word>,
}

/// Defines a [`Function`] for each signature.
#[macro_export]
macro_rules! functions {
    (@result) => { None };
    (@result $result:ty) => { Some(<$result as $crate::entry::Passed>::AS) };
    ($($(#[$doc:meta])* $constant:ident = $name:literal ($($parameter:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        pub const $constant: $crate::entry::Function = $crate::entry::Function {
            name: $name,
            parameters: &[$(<$ty as $crate::entry::Passed>::AS),*],
            result: $crate::functions!(@result $($result)?),
        };
    )*};
}

functions! {
    /// Not 0 when the current device has memory of its own. Generated code skips every data call while it is 0.
    OFFLOADING = "accc_offloading"() -> i64;
    /// In clause order; it sets each clause's `device`.
    DATA_ENTER = "accc_data_enter"(site: *const Site, clauses: *mut DataClause, count: i64, queue: i64);
    /// A structured exit receives the records of its entry.
    DATA_EXIT = "accc_data_exit"(site: *const Site, clauses: *mut DataClause, count: i64, queue: i64);
    UPDATE = "accc_update"(site: *const Site, clauses: *mut DataClause, count: i64, queue: i64);
    /// From constructors: module data, mapped on every device for as long as it is open. The records are static.
    DECLARE = "accc_declare"(site: *const Site, clauses: *const DataClause, count: i64);
    REGISTER_IMAGE = "accc_register_image"(image: *const Image);
    /// It has kernels of the unit of that identity, which lies in a shared library.
    REGISTER_IMAGE_FOR = "accc_register_image_for"(image: *const Image, identity: i64);
    REGISTER_UNIT = "accc_register_unit"(unit: *const Unit);
    /// Not 0 if a unit of that identity has been registered.
    HAS_UNIT = "accc_has_unit"(identity: i64) -> i64;
    /// From the constructors of code that is made while the program runs.
    HOST_ADDRESS = "accc_host_address"(symbol: *const c_char) -> *mut u8;
    /// From the constructor of every object: the `targets` bits it was compiled for, and any address in it.
    REGISTER_TARGETS = "accc_register_targets"(targets: i64, inside: *const u8);
    LAUNCH = "accc_launch"(kernel: *const Kernel, launch: *const Launch);
    /// Like a launch, but it may wait in the thread's chain. `waits` and the result say whether a chain is waiting.
    CHAIN_APPEND = "accc_chain_append"(kernel: *const Kernel, launch: *const Launch, link: *const Link, waits: i64) -> i64;
    /// Runs the chain if it matters that the host uses these bytes first, and says whether it still waits.
    CHAIN_AVOID = "accc_chain_avoid"(address: *const u8, bytes: i64, writes: i64) -> i64;
    CHAIN_RUN = "accc_chain_run"();
    /// `queue` waits for `queues` (for all when `count` is 0); the host does when `queue` is SYNC.
    WAIT = "accc_wait"(site: *const Site, device_number: i64, queues: *const i64, count: i64, queue: i64);
    /// `device_type` is an `acc_device_t`, or UNSPECIFIED, as the numbers may be.
    INIT = "accc_init"(site: *const Site, device_type: i64, device_number: i64);
    SHUTDOWN = "accc_shutdown"(site: *const Site, device_type: i64, device_number: i64);
    SET = "accc_set"(site: *const Site, device_type: i64, device_number: i64, default_async: i64);
    /// Device memory for the compiler's own use, from the pool; host memory when `offload` is 0.
    /// `initial` may be null; otherwise its bytes are captured before the call returns.
    SCRATCH = "accc_scratch"(site: *const Site, offload: i64, initial: *const u8, bytes: i64, queue: i64) -> *mut u8;
    SCRATCH_FREE = "accc_scratch_free"(offload: i64, scratch: *mut u8, queue: i64);
    /// Scratch memory on the device with a copy of `count` objects and of their allocatable components.
    SNAPSHOT = "accc_snapshot"(
        file: *const c_char, line: i32, objects: *const u8, bytes_of_each: i64, count: i64, holders: *const Holder, rows: i64, queue: i64
    ) -> *mut u8;
    /// Updates the allocatable components of the descriptor `data`'s elements, as far as they are present.
    UPDATE_COMPONENTS = "accc_update_components"(
        file: *const c_char, line: i32, name: *const c_char, data: *const u8, holders: *const Holder, rows: i64, to_host: i64
    );
    /// Waits for `queue`, then reads device memory (host memory when `offload` is 0).
    FETCH = "accc_fetch"(site: *const Site, offload: i64, to: *mut u8, from: *const u8, bytes: i64, queue: i64);
    /// If the host's bytes at `host` are present, waits for all queues and reads the device's.
    READ_IF_PRESENT = "accc_read_if_present"(file: *const c_char, line: i32, to: *mut u8, host: *const u8, bytes: i64);
    /// `address`, or null if reading there would fault.
    IF_READABLE = "accc_if_readable"(address: *mut u8, bytes: i64) -> *mut u8;
    /// Lists objects whose descriptors the next region may change. Each element of the descriptor `data` has these holders.
    WATCH = "accc_watch"(name: *const c_char, data: *const u8, holders: *const Holder, count: i64);
    /// From constructors: lists, for good, a static variable that a device routine may change.
    WATCH_STATIC = "accc_watch_static"(name: *const c_char, data: *const u8, holders: *const Holder, count: i64);
    WATCHES_STATICS = "accc_watches_statics"() -> i64;
    /// Before the region, while its data is mapped.
    WATCH_BEGIN = "accc_watch_begin"(file: *const c_char, line: i32);
    /// After it: the host's descriptors follow the device's, or the program stops.
    WATCH_END = "accc_watch_end"(file: *const c_char, line: i32);
    /// The size of the processor's last-level cache.
    CACHE_BYTES = "accc_cache_bytes"() -> i64;
    /// The widest of [`crate::vectors`] that kernels may use.
    VECTORS = "accc_vectors"() -> i64;
}

/// An object for managed memory calls each of these functions of the C library with this before its name.
pub const MANAGED_PREFIX: &str = "accc_managed_";
pub const ALLOCATING: [&str; 3] = ["malloc", "calloc", "aligned_alloc"];
/// These take the C library's blocks too, and all objects call them. Each has the number of its parameters.
pub const RELEASING: [(&str, usize); 2] = [("free", 1), ("realloc", 2)];
/// With this before their names they stand in for the C library's own, for the code of other compilers.
pub const PROCESS_PREFIX: &str = "accc_process_";

// Kernels built for the emulated GPU call these.
functions! {
    /// `which` is an `EmuIndex`.
    EMU_INDEX = "accc_emu_index"(which: i64) -> i64;
    /// The block's shared memory.
    EMU_SHARED = "accc_emu_shared"() -> *mut u8;
    /// The block's; all its lanes must come from the same site.
    EMU_BARRIER = "accc_emu_barrier"(site: *const Site);
    /// The warp's, likewise.
    EMU_WARP_BARRIER = "accc_emu_warp_barrier"(site: *const Site);
    /// `value` as that lane of the warp passed it.
    EMU_SHUFFLE = "accc_emu_shuffle"(site: *const Site, value: i32, lane: i32) -> i32;
    EMU_ACCESS = "accc_emu_access"(site: *const Site, address: *const u8, bytes: i64, alignment: i64, is_write: i64);
    EMU_ALLOCATE = "accc_emu_allocate"(bytes: i64) -> *mut u8;
    EMU_FREE = "accc_emu_free"(address: *mut u8);
    /// Abandons the launch, after a stop was logged.
    EMU_EXIT = "accc_emu_exit"();
}

// Code that is compiled with `-fsanitize=acc` calls these, always before the thing that it announces.
functions! {
    /// From the constructor of an emu image whose kernels make these calls.
    SANITIZE_START = "accc_sanitize_start"();
    /// `new` points to the bytes that a write will store, or is null.
    SANITIZE_HOST = "accc_sanitize_host"(
        site: *const Site, memo: *mut Memo, address: *const u8, bytes: i64, flags: i64, new: *const u8
    );
    /// `base` is the pointer that `address` is an offset from.
    SANITIZE_DEVICE = "accc_sanitize_device"(
        site: *const Site, memo: *mut Memo, address: *const u8, bytes: i64, flags: i64, new: *const u8, base: *const u8
    );
    /// After a `COPY` read: 0, or a number for the mistake that using these bytes would be.
    SANITIZE_UNSET = "accc_sanitize_unset"(site: *const Site, address: *const u8, bytes: i64) -> i64;
    /// After the write of that copy, with that number.
    SANITIZE_PASS_ON = "accc_sanitize_pass_on"(address: *const u8, bytes: i64, new: *const u8, unset: i64);
    /// The Fortran library reads or writes all that a descriptor, or a namelist group, describes.
    SANITIZE_DESCRIBED = "accc_sanitize_described"(site: *const Site, descriptor: *const u8, flags: i64);
    SANITIZE_NAMELIST = "accc_sanitize_namelist"(site: *const Site, group: *const u8, flags: i64);
    /// Code that makes none of these calls is about to run, and is given `address`, or null.
    SANITIZE_FOREIGN = "accc_sanitize_foreign"(site: *const Site, address: *const u8);
    /// MPI is about to read a buffer, which it never writes.
    SANITIZE_SEND = "accc_sanitize_send"(site: *const Site, buffer: *const u8, count: *const i32);
    /// The next routine of the OpenACC API is called from here. `name`, of its first argument, may be null.
    SANITIZE_ROUTINE = "accc_sanitize_routine"(site: *const Site, name: *const c_char);
    /// A region has written a copy of this scalar that no clause asked for; with a null `site`, it is about to.
    SANITIZE_DISCARD = "accc_sanitize_discard"(site: *const Site, name: *const c_char, address: *const u8, bytes: i64);
    /// Host memory ends its life. `bytes` is -1 for a block of `malloc`; `site` is null where the program ends too.
    SANITIZE_FREE = "accc_sanitize_free"(site: *const Site, address: *const u8, bytes: i64);
    /// A gang is one thread, and runs its parallel loops in order. `levels` holds GANG, VECTOR for the lower ones, or both.
    SANITIZE_LOOP = "accc_sanitize_loop"(site: *const Site, levels: i64);
    /// The next iteration of the innermost loop; outside all loops, the next gang.
    SANITIZE_ITERATION = "accc_sanitize_iteration"();
    SANITIZE_LOOP_END = "accc_sanitize_loop_end"();
    /// Private data that the iterations of an inner loop share. `name` may be null.
    SANITIZE_PRIVATE = "accc_sanitize_private"(name: *const c_char, address: *const u8, bytes: i64);
    SANITIZE_PRIVATE_END = "accc_sanitize_private_end"(address: *const u8);
}
