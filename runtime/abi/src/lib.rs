//! The records that generated code and the runtime exchange.
//!
//! Every field is one 8-byte word, so the back end writes a record as a list of words.
//! Texts end in a NUL. [`entry`] lists the runtime's entry points.

pub mod chain;
pub mod entry;
pub mod io;
pub mod libraries;
pub mod sanitizer;

use std::ffi::c_char;
use std::sync::atomic::AtomicUsize;

/// What stops device code that frees memory which it has not allocated.
pub const FOREIGN_FREE: &str = "device code deallocates or reallocates the host's data, which cannot last on a device with its own memory";

/// A part of a derived type that is a descriptor, or holds some.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Holder {
    pub kind: HolderKind,
    pub offset: i64,
    /// Of the descriptor, or of one of the `count` objects.
    pub bytes: i64,
    pub count: i64,
    /// Where the holders of its own type start in the list; -1 if it has none.
    pub inner: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HolderKind {
    /// Follows the holders of each type.
    End,
    Pointer,
    Allocatable,
    Polymorphic,
    /// A component that is stored in place.
    Objects,
}

/// `acc_async_sync`.
pub const SYNC: i64 = -2;
/// `acc_async_noval`: the default queue.
pub const DEFAULT_QUEUE: i64 = -1;
/// A number that the directive does not give.
pub const UNSPECIFIED: i64 = i64::MIN;

/// The values of `acc_device_t`.
pub mod device_type {
    pub const NONE: i64 = 0;
    pub const DEFAULT: i64 = 1;
    pub const HOST: i64 = 2;
    pub const NOT_HOST: i64 = 3;
    pub const NVIDIA: i64 = 4;
    pub const RADEON: i64 = 5;
    pub const MULTICORE: i64 = 6;
    pub const EMU: i64 = 7;
    pub const CURRENT: i64 = 10;
    /// Only `acc_on_device` takes it, for `omp_is_initial_device`.
    pub const OPENMP_INITIAL: i64 = 11;
    /// `device_type(*)`.
    pub const ALL: i64 = -1;
}

/// What a program may run on. A GPU or emu also needs an image.
pub mod targets {
    pub const HOST: i64 = 1;
    pub const MULTICORE: i64 = 2;
    pub const GPU: i64 = 4;
    pub const EMU: i64 = 8;
    /// Its devices share what it allocates.
    pub const MANAGED: i64 = 16;
    /// And all other memory too.
    pub const UNIFIED: i64 = 32;
    /// It has not asked for that, and may count on copies.
    pub const IMPLIED: i64 = 64;
}

/// A place in the user's source.
#[repr(C)]
pub struct Site {
    pub file: *const c_char,
    pub line: i64,
    pub column: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Copy,
    CopyIn,
    CopyOut,
    Create,
    Present,
    /// Where the data is not present, `device` is the host's address.
    NoCreate,
    Delete,
    /// For these two, `base` may be the descriptor in place of `descriptor`.
    Attach,
    Detach,
    UseDevice,
    UpdateDevice,
    UpdateHost,
}

/// Bits of [`DataClause::flags`].
pub mod clause_flags {
    /// Counts on the structured counter, not the dynamic one.
    pub const STRUCTURED: i64 = 1;
    /// The compiler added the clause. If a part of the data is present, that mapping is used as it is.
    pub const IMPLICIT: i64 = 2;
    pub const FINALIZE: i64 = 4;
    pub const IF_PRESENT: i64 = 8;
    /// Newly created device memory is zeroed.
    pub const ZERO: i64 = 16;
    /// Of a compute construct's clause: kernels touch each element a few times at most, and never atomically.
    pub const SELDOM_TOUCHED: i64 = 32;
    /// The copy at that end is made even if other references keep the data present.
    pub const ALWAYS_IN: i64 = 64;
    pub const ALWAYS_OUT: i64 = 128;
    /// The device gets a copy even of memory that it can reach.
    pub const CAPTURE: i64 = 256;
    /// It lies behind a pointer that the region may never follow, so its memory may have been freed.
    pub const MAY_DANGLE: i64 = 512;
    /// OpenMP's rule: structured and dynamic references are one count, which a directive changes once for each mapping.
    pub const ONE_COUNT: i64 = 1024;
}

/// The part of one dimension that a clause names.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// The first element, counted from 0.
    pub first: i64,
    pub count: i64,
    /// In bytes. It may be negative, and need not be a multiple of the element size.
    pub stride: i64,
    /// The Fortran subscript of element 0, for messages.
    pub lower_bound: i64,
}

/// One variable or subarray of a data clause. A null `base` or an empty subarray maps nothing.
#[repr(C)]
pub struct DataClause {
    pub action: Action,
    pub flags: i64,
    /// As the user spelt it.
    pub name: *const c_char,
    /// The host address of element 0 of every dimension.
    pub base: *mut u8,
    pub element_bytes: i64,
    pub rank: i64,
    pub dimensions: *const Dimension,
    /// The host's `CFI_cdesc_t` that points to the data, or null. If it is present, it is attached or detached.
    pub descriptor: *mut u8,
    /// Where `base` is on the device; it lies outside the allocation when a subarray starts later.
    /// Null for a null `base`.
    pub device: *mut u8,
    /// The runtime's own note from the entry to the exit of a structured clause.
    pub state: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// One copy for each gang, in global memory: a reduction's partial results, which `finish` reads.
    Partials,
    Gang,
    Worker,
    Lane,
    /// On the CPU, where a thread runs its gangs in turn. A gang is given the address of its thread's copy.
    Thread,
    /// As `Lane`, but in shared memory where it fits, as `Worker` storage is.
    NearbyLane,
    /// On a GPU, one `i32` for the whole launch. It is 0 at the start, and the kernel must leave it so.
    Counter,
}

/// Memory that a launch needs, in one copy for each owner. Copies lie one after the other, each rounded up to
/// [`COPY_ALIGNMENT`], ordered by gang, then worker, then lane. The runtime lowers the number of gangs, where the
/// user gave none, to keep the total moderate.
///
/// On a GPU, `Gang` and `Worker` storage goes in shared memory where it fits, after `shared_bytes`; the kernel then
/// receives its offset there, which is below [`SHARED_OFFSET_LIMIT`], in place of an address.
#[repr(C)]
pub struct Storage {
    pub owner: Owner,
    /// The argument that holds the size of a copy in bytes, or -1 if `bytes` does.
    pub size_argument: i64,
    pub bytes: i64,
}

pub const COPY_ALIGNMENT: i64 = 16;
pub const SHARED_OFFSET_LIMIT: i64 = 1 << 20;

/// Runs one gang on the CPU. `storage` holds the address of the first copy of each of the kernel's [`Storage`].
pub type GangFunction =
    unsafe extern "C" fn(arguments: *const u64, storage: *const *mut u8, gang: i64, gangs: i64);

/// The widths of x86-64's vectors, in bits.
pub mod vectors {
    pub const BASELINE: i64 = 128;
    pub const AVX2: i64 = 256;
    pub const AVX512: i64 = 512;
}

/// Bits of [`Kernel::levels`] and [`DeviceKernel::levels`].
pub mod levels {
    /// Some loop is spread over the gangs. Without one, a launch has one gang unless `num_gangs` says otherwise.
    pub const GANG: i64 = 1;
    pub const WORKER: i64 = 2;
    pub const VECTOR: i64 = 4;
    /// The gang loops are spread over the workers too, so a gang takes that many iterations at a time.
    pub const GANG_LOOP_HAS_WORKERS: i64 = 8;
    pub const GANG_LOOP_HAS_LANES: i64 = 16;
}

/// A compute region, as the object that holds it describes it.
#[repr(C)]
pub struct Kernel {
    pub site: *const Site,
    /// Also the name of its [`DeviceKernel`].
    pub name: *const c_char,
    pub levels: i64,
    pub run: GangFunction,
    /// Called once, as gang 0, after all gangs: folds the partial results in order.
    pub finish: Option<GangFunction>,
    pub storage: *const Storage,
    pub storage_count: i64,
    /// Starts as 0; the runtime keeps what it has looked up here.
    pub cache: AtomicUsize,
}

#[repr(C)]
pub struct Launch {
    /// 0: the arguments hold host addresses, and the kernel runs on the CPU.
    pub offload: i64,
    /// Not 0 when `if` or `self` keeps the region on the calling thread.
    pub on_calling_thread: i64,
    pub queue: i64,
    /// Captured before the launch returns.
    pub arguments: *const u64,
    pub argument_count: i64,
    /// What the user asked for, or 0. The number of gangs is kept to; the other two are wishes.
    pub gangs: i64,
    pub workers: i64,
    pub vector_length: i64,
    /// The most iterations of a gang loop and of a vector loop, or -1 if the host cannot tell.
    /// They are hints: the kernel is right for any geometry.
    pub gang_iterations: i64,
    pub vector_iterations: i64,
    /// An estimate of the operations that the whole region executes, or -1.
    pub work: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Ptx,
    AmdCodeObject,
    Emu,
}

/// The device IR of one object, for code that is made while the program runs.
#[repr(C)]
pub struct Unit {
    pub frame: *const u8,
    pub frame_bytes: i64,
    /// A checksum of the IR.
    pub identity: i64,
    /// The accc that compiled it; null if its kernels need nothing of other files.
    pub compiler: *const c_char,
    pub addresses: *const NamedAddress,
    pub address_count: i64,
}

#[repr(C)]
pub struct NamedAddress {
    pub symbol: *const c_char,
    pub address: *mut u8,
}

/// The [`Image::architecture`] of code with the checks of `-fsanitize=acc`.
pub const SANITIZER_ARCHITECTURE: &str = "sanitizer";

/// The device code of some kernels of one object, for one architecture.
#[repr(C)]
pub struct Image {
    pub kind: ImageKind,
    /// `sm_90`, `gfx942`, `emu`.
    pub architecture: *const c_char,
    pub warp_size: i64,
    /// PTX ends in a NUL. For emu this is the range of the image's constants, which kernels may read.
    pub code: *const u8,
    pub code_bytes: i64,
    pub kernels: *const DeviceKernel,
    pub kernel_count: i64,
}

/// Runs one lane on the emulated GPU.
pub type LaneFunction = unsafe extern "C" fn(parameters: *const u64);

/// Bits of [`DeviceKernel::flags`].
pub mod kernel_flags {
    /// It has barriers or shuffles. Without them emu needs no coroutines.
    pub const SYNCHRONISES: i64 = 1;
    /// A kernel called `NAME_finish` follows on the same queue, as one block of [`super::FINISH_LANES`] lanes with
    /// the same parameters and `shared_bytes`.
    pub const HAS_FINISH: i64 = 2;
    /// It prints or stops: see [`super::Log`].
    pub const USES_LOG: i64 = 4;
    /// It calls a recursive routine, so no driver can know how much stack it needs.
    pub const RECURSES: i64 = 8;
    /// What it logs may be more than a stop.
    pub const PRINTS: i64 = 16;
    /// Each gang ends with work of its own, so more of them than the card holds at once are a waste.
    pub const GANGS_ARE_DEAR: i64 = 32;
    /// A block loads data once for all its threads, so a wide one loads less.
    pub const SHARES_LOADS: i64 = 64;
    /// A thread that takes several iterations reuses what it has loaded.
    pub const MARCHES: i64 = 128;
}

/// A kernel of this name with this ending does the same with a lane, not a gang, for each iteration of its gang loop.
pub const BY_LANES_SUFFIX: &str = "_by_lanes";

pub const FINISH_LANES: i64 = 256;
/// No block has more threads; kernels are compiled for that bound.
pub const MAX_BLOCK_THREADS: i64 = 256;
/// No launch has more, unless the program asks for them. Kernels count on it to number their threads in 32 bits.
pub const MAX_CHOSEN_GANGS: i64 = (1 << 31) / MAX_BLOCK_THREADS;

/// A kernel in an [`Image`]. Its parameters are 8 bytes each, in this order: the launch's arguments, one for each
/// `storage`, the device address of each of `globals`, the number of gangs, and the [`Log`] if it uses one.
///
/// Gangs are blocks along x, lanes are threads along x, workers are threads along y. With `VECTOR` alone the vector
/// length is a multiple of the warp size; with `WORKER` alone it is 1 and the number of workers is such a multiple; with both
/// it is exactly the warp size; with neither a block is one thread. All shared memory is dynamic.
#[repr(C)]
pub struct DeviceKernel {
    pub name: *const c_char,
    pub levels: i64,
    pub flags: i64,
    pub shared_bytes: i64,
    pub storage: *const Storage,
    pub storage_count: i64,
    pub globals: *const Global,
    pub global_count: i64,
    /// For emu.
    pub lane: Option<LaneFunction>,
    pub finish_lane: Option<LaneFunction>,
    /// From the launch's arguments, then its `gangs`: words that follow the arguments where `storage` looks for its sizes.
    pub sizes: Derivation,
    /// From the parameters listed above, then the lanes and the workers: those that the kernel, but not its finish,
    /// takes in their place.
    pub parameters: Derivation,
}

/// Host code that computes `count` words from others, once for a launch. It is absent where there is nothing to compute.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Derivation {
    pub function: Option<unsafe extern "C" fn(given: *const u64, derived: *mut u64)>,
    pub count: i64,
}

/// A module or saved variable that a device routine uses. It must be present at the launch, unless `copy_if_absent`.
#[repr(C)]
pub struct Global {
    pub name: *const c_char,
    pub host: *mut u8,
    pub bytes: i64,
    /// Not 0 for a routine's own saved variable, which is mapped at its first use and stays.
    pub copy_if_absent: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EmuIndex {
    ThreadX,
    ThreadY,
    BlockSizeX,
    BlockSizeY,
    Block,
    Blocks,
}

/// Pinned memory in which a kernel records its output and its stops, for the host to carry out with the Fortran
/// runtime. Records follow this header; a lane reserves one by adding to `used`
/// atomically, and drops it if it ends past `capacity`, which the host then reports.
#[repr(C)]
pub struct Log {
    pub used: i64,
    pub capacity: i64,
}

/// `bytes` of payload follow, padded to a multiple of 8. Records of different threads interleave.
#[repr(C)]
pub struct LogRecord {
    pub kind: LogKind,
    pub thread: i64,
    pub value: i64,
    pub bytes: i64,
}

#[repr(i64)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    /// `value` is the unit, the payload the format; without one the output is list-directed.
    BeginOutput = 1,
    /// For the items, the payload is one or more values of `value` bytes each.
    Integer,
    Real,
    Complex,
    Logical,
    Text,
    EndOutput,
    /// `value` is the code, the payload the message if there is one.
    Stop,
    ErrorStop,
    /// A failure in generated code, such as an exhausted heap. The payload says what; `value` is its line, or 0.
    Fault,
    /// The payload is the value of `advance=`.
    Advance,
    /// A statement that flushes every unit. It too has an `EndOutput`.
    BeginFlush,
}

/// The default integers in the seed of `random_number`.
pub const SEED_SIZE: usize = 8;
