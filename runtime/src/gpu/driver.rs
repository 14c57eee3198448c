//! One table for the CUDA driver and the HIP runtime, which is filled when the library is found.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};

use libloading::Library;

use crate::device::{Event, Function, Module, Stream};
use crate::error::{Result, error};

/// `CUresult` and `hipError_t`, which agree on these.
pub(super) type Status = c_int;
pub(super) const OUT_OF_MEMORY: Status = 2;
pub(super) const NOT_READY: Status = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    Amd,
}

/// A function of the library, and its name for messages.
pub(super) struct Call<F> {
    pub(super) name: &'static str,
    pub(super) function: F,
}

fn find<F: Copy>(library: &Library, name: &'static str) -> Result<Call<F>> {
    let symbol = unsafe { library.get::<F>(name.as_bytes()) };
    Ok(Call { name, function: *symbol.map_err(|cause| error!("the driver is too old: {cause}"))? })
}

/// Each row has one name for each vendor that the table serves.
macro_rules! table {
    ($table:ident { $($field:ident($($parameter:ty),*) -> $result:ty = $names:expr;)* }) => {
        pub(super) struct $table {
            $(pub(super) $field: Call<unsafe extern "C" fn($($parameter),*) -> $result>,)*
        }

        impl $table {
            fn find(library: &Library, column: usize) -> Result<Self> {
                Ok(Self { $($field: find(library, $names[column])?,)* })
            }
        }
    };
}

table!(Common {
    init(c_uint) -> Status = ["cuInit", "hipInit"];
    version(*mut c_int) -> Status = ["cuDriverGetVersion", "hipDriverGetVersion"];
    device_count(*mut c_int) -> Status = ["cuDeviceGetCount", "hipGetDeviceCount"];
    device(*mut c_int, c_int) -> Status = ["cuDeviceGet", "hipDeviceGet"];
    device_name(*mut c_char, c_int, c_int) -> Status = ["cuDeviceGetName", "hipDeviceGetName"];
    device_memory(*mut usize, c_int) -> Status = ["cuDeviceTotalMem_v2", "hipDeviceTotalMem"];
    attribute(*mut c_int, c_int, c_int) -> Status = ["cuDeviceGetAttribute", "hipDeviceGetAttribute"];
    set_limit(c_int, usize) -> Status = ["cuCtxSetLimit", "hipDeviceSetLimit"];
    memory_info(*mut usize, *mut usize) -> Status = ["cuMemGetInfo_v2", "hipMemGetInfo"];
    allocate(*mut usize, usize) -> Status = ["cuMemAlloc_v2", "hipMalloc"];
    free(usize) -> Status = ["cuMemFree_v2", "hipFree"];
    allocate_pinned(*mut usize, usize, c_uint) -> Status = ["cuMemHostAlloc", "hipHostMalloc"];
    allocate_managed(*mut usize, usize, c_uint) -> Status = ["cuMemAllocManaged", "hipMallocManaged"];
    free_pinned(usize) -> Status = ["cuMemFreeHost", "hipHostFree"];
    to_device(usize, usize, usize, Stream) -> Status = ["cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"];
    to_host(usize, usize, usize, Stream) -> Status = ["cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"];
    within_device(usize, usize, usize, Stream) -> Status = ["cuMemcpyAsync", "hipMemcpyDtoDAsync"];
    set(usize, u8, usize, Stream) -> Status = ["cuMemsetD8Async", "hipMemsetD8Async"];
    call_host(Stream, extern "C" fn(*mut c_void), *mut c_void) -> Status = ["cuLaunchHostFunc", "hipLaunchHostFunc"];
    create_stream(*mut Stream, c_uint) -> Status = ["cuStreamCreate", "hipStreamCreateWithFlags"];
    destroy_stream(Stream) -> Status = ["cuStreamDestroy_v2", "hipStreamDestroy"];
    synchronize(Stream) -> Status = ["cuStreamSynchronize", "hipStreamSynchronize"];
    synchronize_all() -> Status = ["cuCtxSynchronize", "hipDeviceSynchronize"];
    query(Stream) -> Status = ["cuStreamQuery", "hipStreamQuery"];
    create_event(*mut Event, c_uint) -> Status = ["cuEventCreate", "hipEventCreateWithFlags"];
    destroy_event(Event) -> Status = ["cuEventDestroy_v2", "hipEventDestroy"];
    record(Event, Stream) -> Status = ["cuEventRecord", "hipEventRecord"];
    milliseconds_between(*mut f32, Event, Event) -> Status = ["cuEventElapsedTime", "hipEventElapsedTime"];
    await_event(Stream, Event, c_uint) -> Status = ["cuStreamWaitEvent", "hipStreamWaitEvent"];
    load(*mut Module, *const u8, c_uint, *mut c_int, *mut usize) -> Status =
        ["cuModuleLoadDataEx", "hipModuleLoadDataEx"];
    unload(Module) -> Status = ["cuModuleUnload", "hipModuleUnload"];
    function(*mut Function, Module, *const c_char) -> Status = ["cuModuleGetFunction", "hipModuleGetFunction"];
    launch(Function, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Stream, *const *const u64, *const c_void)
        -> Status = ["cuLaunchKernel", "hipModuleLaunchKernel"];
});

table!(Cuda {
    explain(Status, *mut *const c_char) -> Status = ["cuGetErrorString"];
    retain_context(*mut usize, c_int) -> Status = ["cuDevicePrimaryCtxRetain"];
    release_context(c_int) -> Status = ["cuDevicePrimaryCtxRelease_v2"];
    set_context(usize) -> Status = ["cuCtxSetCurrent"];
    context(*mut usize) -> Status = ["cuCtxGetCurrent"];
    copy_rows(*const CudaRows, Stream) -> Status = ["cuMemcpy2DAsync_v2"];
});

table!(Hip {
    explain(Status) -> *const c_char = ["hipGetErrorString"];
    set_device(c_int) -> Status = ["hipSetDevice"];
    device(*mut c_int) -> Status = ["hipGetDevice"];
    advise(usize, usize, c_int, c_int) -> Status = ["hipMemAdvise"];
    properties(*mut HipProperties, c_int) -> Status = ["hipGetDevicePropertiesR0600"];
    copy_rows(usize, usize, usize, usize, usize, usize, c_int, Stream) -> Status = ["hipMemcpy2DAsync"];
});

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub(super) struct CudaRows {
    pub(super) from: CudaRowsEnd,
    pub(super) to: CudaRowsEnd,
    pub(super) width: usize,
    pub(super) rows: usize,
}

#[repr(C)]
pub(super) struct CudaRowsEnd {
    x: usize,
    y: usize,
    memory_type: c_uint,
    host: usize,
    device: usize,
    array: usize,
    pitch: usize,
}

impl CudaRowsEnd {
    pub(super) fn new(is_host: bool, address: usize, pitch: usize) -> Self {
        let (memory_type, host, device) = if is_host { (1, address, 0) } else { (2, 0, address) };
        Self { x: 0, y: 0, memory_type, host, device, array: 0, pitch }
    }
}

/// `hipDeviceProp_tR0600`, whose layout its name fixes.
#[repr(C, align(8))]
pub(super) struct HipProperties {
    before: [u8; 1160],
    /// `gcnArchName`, such as `gfx942:sramecc+:xnack-`.
    pub(super) architecture: [u8; 256],
    after: [u8; 56],
}

impl HipProperties {
    pub(super) const BLANK: Self = Self { before: [0; _], architecture: [0; _], after: [0; _] };
}

pub(super) enum Particular {
    Cuda(Cuda),
    Hip(Hip),
}

pub(crate) struct Driver {
    pub(super) common: Common,
    pub(super) particular: Particular,
    _library: Library,
}

/// The functions, for as long as one card's context is current.
pub(super) struct Visit<'a> {
    driver: &'a Driver,
    previous: Option<usize>,
}

impl std::ops::Deref for Visit<'_> {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.driver.common
    }
}

impl Drop for Visit<'_> {
    fn drop(&mut self) {
        // The old context may be gone, and then there is nothing to go back to.
        self.previous.map(|previous| self.driver.set_context(previous));
    }
}

/// `call!(driver, table.function(arguments))` checks the status.
macro_rules! call {
    ($driver:expr, $table:ident.$function:ident($($argument:expr),*)) => {
        $driver.check($table.$function.name, unsafe { ($table.$function.function)($($argument),*) })
    };
}
pub(super) use call;

impl Driver {
    pub(crate) fn load(vendor: Vendor, path: impl AsRef<OsStr>) -> Result<Self> {
        let library = unsafe { Library::new(path) }.map_err(|cause| error!("{cause}"))?;
        let common = Common::find(&library, vendor as usize)?;
        let particular = match vendor {
            Vendor::Nvidia => Particular::Cuda(Cuda::find(&library, 0)?),
            Vendor::Amd => Particular::Hip(Hip::find(&library, 0)?),
        };
        Ok(Self { common, particular, _library: library })
    }

    /// The calling thread's context with CUDA, and the number of its device with HIP.
    pub(super) fn context(&self) -> Result<usize> {
        let (mut context, mut number) = (0, 0);
        match &self.particular {
            Particular::Cuda(cuda) => call!(self, cuda.context(&mut context)).map(|()| context),
            Particular::Hip(hip) => call!(self, hip.device(&mut number)).map(|()| number as usize),
        }
    }

    pub(super) fn set_context(&self, context: usize) -> Result {
        match &self.particular {
            Particular::Cuda(cuda) => call!(self, cuda.set_context(context)),
            Particular::Hip(hip) => call!(self, hip.set_device(context as c_int)),
        }
    }

    /// Leaves the thread as it was found: libraries that the program calls next must not land on another card.
    pub(super) fn visit(&self, context: usize) -> Result<Visit<'_>> {
        let previous = Some(self.context()?).filter(|&previous| previous != context);
        if previous.is_some() {
            self.set_context(context)?;
        }
        Ok(Visit { driver: self, previous })
    }

    pub(super) fn check(&self, function: &str, status: Status) -> Result {
        if status == 0 {
            return Ok(());
        }
        let mut text = std::ptr::null();
        match &self.particular {
            // It leaves `text` null when it fails.
            Particular::Cuda(cuda) => _ = unsafe { (cuda.explain.function)(status, &mut text) },
            Particular::Hip(hip) => text = unsafe { (hip.explain.function)(status) },
        }
        let text = if text.is_null() { c"unknown error" } else { unsafe { CStr::from_ptr(text) } };
        Err(error!("{function} failed: {} (status {status})", text.to_string_lossy()))
    }
}
