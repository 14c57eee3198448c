//! What objects for managed memory call in place of the C library. `accc_abi::entry::MANAGED_PREFIX` describes them.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use super::pool::ALIGNMENT;

/// The name itself leads back here, so the function is looked for in the library that has `malloc`.
fn of_allocator(name: &CStr, known: &AtomicPtr<c_void>) -> *mut c_void {
    if known.load(Ordering::Relaxed).is_null() {
        let function = unsafe {
            let mut owner: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(libc::malloc as *const c_void, &mut owner);
            let library = libc::dlopen(owner.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            libc::dlsym(if library.is_null() { libc::RTLD_NEXT } else { library }, name.as_ptr())
        };
        known.store(function, Ordering::Relaxed);
    }
    known.load(Ordering::Relaxed)
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_malloc(bytes: usize) -> usize {
    super::allocate(bytes).unwrap_or_else(|| unsafe { libc::malloc(bytes) } as usize)
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_aligned_alloc(alignment: usize, bytes: usize) -> usize {
    let managed = (alignment <= ALIGNMENT).then(|| super::allocate(bytes)).flatten();
    managed.unwrap_or_else(|| unsafe { libc::aligned_alloc(alignment, bytes) } as usize)
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_calloc(count: usize, size: usize) -> usize {
    match count.checked_mul(size).and_then(super::allocate) {
        None => unsafe { libc::calloc(count, size) as usize },
        Some(0) => 0,
        Some(address) => {
            unsafe { (address as *mut u8).write_bytes(0, count * size) };
            address
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_free(address: usize) {
    static FREE: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
    // What the search itself frees is lost.
    let is_searching = FREE.load(Ordering::Relaxed).is_null() && HAS_LOOKED.swap(true, Ordering::Relaxed);
    if !super::free(address) && !is_searching {
        let free: extern "C" fn(usize) = unsafe { std::mem::transmute(of_allocator(c"free", &FREE)) };
        free(address)
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_realloc(address: usize, bytes: usize) -> usize {
    static REALLOC: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    let Some(old) = super::block_at(address) else {
        let realloc: extern "C" fn(usize, usize) -> usize =
            unsafe { std::mem::transmute(of_allocator(c"realloc", &REALLOC)) };
        return realloc(address, bytes);
    };
    let new = accc_managed_malloc(bytes);
    if new != 0 {
        unsafe { (new as *mut u8).copy_from(address as *const u8, bytes.min(old.len())) };
        super::free(address);
    }
    new
}
