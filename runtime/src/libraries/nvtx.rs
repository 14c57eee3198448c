//! Named ranges for NVIDIA's and AMD's profilers. Where their library is missing, no profiler is listening.

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use super::loading::Library;
use crate::selection::{Kind, current_kind};

static NVTX: Library = Library::new(
    &[
        "libnvtx3interop.so.1",
        "libnvToolsExt.so.1",
        "/usr/local/cuda/lib64/libnvtx3interop.so.1",
        "/usr/local/cuda/lib64/libnvToolsExt.so.1",
    ],
    "",
);
static ROCTX: Library =
    Library::new(&["libroctx64.so", "libroctx64.so.4", "/opt/rocm/lib/libroctx64.so"], "");

thread_local!(static DEPTH: Cell<c_int> = const { Cell::new(0) });

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    before: [u32; 8],
    message_type: c_int,
    message: *const c_char,
}

/// False if nobody has heard it.
fn tell(name: &str, argument: usize) -> bool {
    let function = match current_kind() {
        Some(Kind::Radeon) => ROCTX.function(&name.replacen("nv", "roc", 1)),
        _ => NVTX.function(name),
    };
    function.map(|function| unsafe { function.call::<()>(&[argument]) }).is_ok()
}

export! { wrap
    fn nvtxRangePushA(message: *const c_char) -> c_int {
        tell("nvtxRangePushA", message as usize);
        DEPTH.replace(DEPTH.get() + 1)
    }

    fn nvtxRangePushEx(attributes: &Attributes) -> c_int {
        const ASCII: c_int = 1;
        match tell("nvtxRangePushEx", std::ptr::from_ref(attributes) as usize) {
            true => DEPTH.replace(DEPTH.get() + 1),
            false => nvtxRangePushA(if attributes.message_type == ASCII { attributes.message } else { c"".as_ptr() }),
        }
    }

    fn nvtxRangePop() -> c_int {
        tell("nvtxRangePop", 0);
        DEPTH.replace((DEPTH.get() - 1).max(0)) - 1
    }

    fn nvtxMarkA(message: *const c_char) -> () {
        tell("nvtxMarkA", message as usize);
    }
}
