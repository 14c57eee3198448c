//! cuBLAS's handles. On a card they are the vendor's own, so other code may use them too.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::Mutex;

use super::loading::Library;
use super::{Handles, Provider, provider};
use crate::device::Stream;
use crate::error::{Result, error, or_exit};
use crate::lock;
use crate::records::Place;
use crate::selection::{Kind, current};

/// `cublasStatus_t`.
pub(super) const NOT_INITIALIZED: c_int = 1;
pub(super) const INVALID_VALUE: c_int = 7;
/// By `hipblasStatus_t`.
const FROM_HIP: [c_int; 11] = [0, 1, 3, 7, 11, 13, 14, 15, 8, 1, 7];
const INTERNAL_ERROR: c_int = 14;

static CUBLAS: Library = Library::new(
    &[
        "libcublas.so",
        "libcublas.so.13",
        "libcublas.so.12",
        "libcublas.so.11",
        "/usr/local/cuda/lib64/libcublas.so",
    ],
    "install the CUDA toolkit, and put its libraries in LD_LIBRARY_PATH",
);
static HIPBLAS: Library = Library::new(
    &["libhipblas.so", "libhipblas.so.3", "libhipblas.so.2", "/opt/rocm/lib/libhipblas.so"],
    "install ROCm's hipblas, and put its libraries in LD_LIBRARY_PATH",
);

#[derive(Clone, Copy)]
struct HostHandle {
    stream: Stream,
    pointer_mode: c_int,
}

static ON_HOST: Mutex<Handles<HostHandle>> = Mutex::new(Handles::EMPTY);

pub(super) fn stream_on_host(handle: usize) -> Option<Stream> {
    lock(&ON_HOST).get(handle).map(|it| it.stream)
}

/// `name` is cuBLAS's. The first word is a handle, or the place for one.
pub(super) fn call_vendor(provider: Provider, name: &str, words: &[usize]) -> Result<c_int> {
    /// A handle below this is the host's, and no address.
    const FIRST_ADDRESS: usize = 1 << 16;
    Ok(match provider {
        _ if words[0] < FIRST_ADDRESS => NOT_INITIALIZED,
        Provider::Nvidia => unsafe { CUBLAS.function(name)?.call(words) },
        _ => {
            let name = name.replacen("cu", "hip", 1);
            let status: c_int = unsafe { HIPBLAS.function(name.trim_end_matches("_v2"))?.call(words) };
            FROM_HIP.get(status as usize).copied().unwrap_or(INTERNAL_ERROR)
        }
    })
}

fn manage(
    name: &'static str,
    words: [usize; 2],
    on_host: impl FnOnce(&mut Handles<HostHandle>) -> Option<()>,
) -> c_int {
    let place = Place::Routine(name);
    or_exit(place, || match provider(place)? {
        Provider::Host => Ok(on_host(&mut lock(&ON_HOST)).map_or(NOT_INITIALIZED, |()| 0)),
        vendor => call_vendor(vendor, name, &words),
    })
}

export! { wrap
    fn cublasCreate_v2(handle: *mut usize) -> c_int {
        manage("cublasCreate_v2", [handle as usize, 0], |all| {
            unsafe { handle.as_mut() }.map(|it| *it = all.add(HostHandle { stream: Stream::DEFAULT, pointer_mode: 0 }))
        })
    }

    fn cublasDestroy_v2(handle: usize) -> c_int {
        manage("cublasDestroy_v2", [handle, 0], |all| all.remove(handle).map(drop))
    }

    fn cublasSetStream_v2(handle: usize, stream: Stream) -> c_int {
        manage("cublasSetStream_v2", [handle, stream.0], |all| all.get(handle).map(|it| it.stream = stream))
    }

    fn cublasGetStream_v2(handle: usize, stream: *mut Stream) -> c_int {
        manage("cublasGetStream_v2", [handle, stream as usize], |all| all.get(handle).map(|it| unsafe { *stream = it.stream }))
    }

    fn cublasSetPointerMode_v2(handle: usize, mode: c_int) -> c_int {
        manage("cublasSetPointerMode_v2", [handle, mode as usize], |all| all.get(handle).map(|it| it.pointer_mode = mode))
    }

    fn cublasGetPointerMode_v2(handle: usize, mode: *mut c_int) -> c_int {
        manage("cublasGetPointerMode_v2", [handle, mode as usize], |all| all.get(handle).map(|it| unsafe { *mode = it.pointer_mode }))
    }

    // A mode only allows less precision, and those of hipBLAS are others.
    fn cublasSetMathMode(handle: usize, mode: c_int) -> c_int {
        let mode = if current().kind == Kind::Radeon { 0 } else { mode };
        manage("cublasSetMathMode", [handle, mode as usize], |all| all.get(handle).map(drop))
    }
}

/// That of the routines that take none. Each thread has one for each device.
pub(super) fn default_handle() -> usize {
    thread_local!(static KNOWN: RefCell<Vec<((Kind, usize), usize)>> = const { RefCell::new(Vec::new()) });
    let device = (current().kind, current().number);
    KNOWN.with_borrow_mut(|known| {
        known.iter().find(|(it, _)| *it == device).map(|&(_, handle)| handle).unwrap_or_else(|| {
            let mut handle = 0;
            if let status @ 1.. = cublasCreate_v2(&mut handle) {
                error!("cuBLAS cannot start (status {status})").exit()
            }
            known.push((device, handle));
            handle
        })
    })
}

export! {
    fn cublasGetHandle() -> usize {
        default_handle()
    }

    fn cublasInit() -> c_int {
        default_handle();
        0
    }

    fn cublasSetKernelStream(stream: Stream) -> c_int {
        cublasSetStream_v2(default_handle(), stream)
    }
}

pub(super) fn stream_of(handle: usize) -> Stream {
    let mut stream = Stream::DEFAULT;
    cublasGetStream_v2(handle, &mut stream);
    stream
}

/// Makes a call with its scalars on the device, or on the host, and then leaves the handle as it was.
pub(super) fn with_pointer_mode<T>(handle: usize, is_on_device: bool, call: impl FnOnce() -> T) -> T {
    let mut before = 0;
    cublasGetPointerMode_v2(handle, &mut before);
    cublasSetPointerMode_v2(handle, is_on_device.into());
    let result = call();
    cublasSetPointerMode_v2(handle, before);
    result
}
