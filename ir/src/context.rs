//! The thread's MLIR context, and text across the C boundary.

use melior::Context;
use mlir_sys::{MlirContext, MlirStringRef};
use std::ffi::c_void;

/// Creating an operation of a dialect that is not loaded can crash.
const HOST_DIALECTS: [&str; 8] = ["acc", "arith", "cf", "llvm", "math", "memref", "omp", "scf"];

thread_local! {
    static CONTEXT: &'static Context = Box::leak(Box::new(create()));
}

fn create() -> Context {
    crate::llvm::prepare();
    let context = Context::new_with_registry(&crate::registry::dialects(), false);
    for dialect in HOST_DIALECTS {
        context.get_or_load_dialect(dialect);
    }
    context
}

pub(crate) fn context() -> &'static Context {
    CONTEXT.with(|context| *context)
}

pub(crate) fn raw_context() -> MlirContext {
    context().to_raw()
}

pub(crate) fn borrow(bytes: &(impl AsRef<[u8]> + ?Sized)) -> MlirStringRef {
    let bytes = bytes.as_ref();
    MlirStringRef { data: bytes.as_ptr().cast(), length: bytes.len() }
}

/// # Safety
/// The bytes must outlive the result, as those that the context owns do.
pub(crate) unsafe fn bytes_of<'a>(text: MlirStringRef) -> &'a [u8] {
    if text.length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) } }
}

/// Collects what `print` writes through the callback that it is given.
pub(crate) fn collect(print: impl FnOnce(mlir_sys::MlirStringCallback, *mut c_void)) -> Vec<u8> {
    unsafe extern "C" fn append(text: MlirStringRef, buffer: *mut c_void) {
        unsafe { (*buffer.cast::<Vec<u8>>()).extend_from_slice(bytes_of(text)) }
    }
    let mut buffer = Vec::new();
    print(Some(append), (&raw mut buffer).cast());
    buffer
}

pub(crate) fn collect_text(print: impl FnOnce(mlir_sys::MlirStringCallback, *mut c_void)) -> String {
    String::from_utf8_lossy(&collect(print)).into_owned()
}

/// Defines a `Copy` wrapper of an MLIR handle, compared by identity.
macro_rules! handle {
    ($(#[$meta:meta])* $name:ident, $raw:ty) => {
        $(#[$meta])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name(pub(crate) $raw);

        impl $name {
            #[allow(dead_code)]
            pub(crate) fn non_null(raw: $raw) -> Option<Self> {
                (!raw.ptr.is_null()).then_some(Self(raw))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0.ptr, other.0.ptr)
            }
        }

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.0.ptr.hash(state);
            }
        }
    };
}

/// Prints a handle as MLIR does.
macro_rules! printed_by {
    ($name:ident, $print:path) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&crate::context::collect_text(|write, to| unsafe { $print(self.0, write, to) }))
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

pub(crate) use {handle, printed_by};
