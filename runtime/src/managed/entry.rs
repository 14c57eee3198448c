//! What objects call in place of the C library. `accc_abi::entry::MANAGED_PREFIX` describes them.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::pool::ALIGNMENT;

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
    if !super::free(address) {
        unsafe { libc::free(address as *mut c_void) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_managed_realloc(address: usize, bytes: usize) -> usize {
    resize(address, bytes).unwrap_or_else(|| unsafe { libc::realloc(address as *mut c_void, bytes) } as usize)
}

/// `None` if the block is the C library's.
fn resize(address: usize, bytes: usize) -> Option<usize> {
    let old = super::block_at(address)?;
    let new = accc_managed_malloc(bytes);
    if new != 0 {
        unsafe { (new as *mut u8).copy_from(address as *const u8, bytes.min(old.len())) };
        super::free(address);
    }
    Some(new)
}

#[unsafe(no_mangle)]
extern "C" fn accc_process_free(address: usize) {
    // What the search itself frees is lost.
    if !super::free(address)
        && let Some([free, _]) = allocator()
    {
        unsafe { std::mem::transmute::<usize, extern "C" fn(usize)>(free)(address) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_process_realloc(address: usize, bytes: usize) -> usize {
    let of_allocator = |[_, realloc]: [usize; 2]| unsafe {
        std::mem::transmute::<usize, extern "C" fn(usize, usize) -> usize>(realloc)(address, bytes)
    };
    resize(address, bytes).or_else(|| allocator().map(of_allocator)).unwrap_or(0)
}

/// The addresses of `free` and `realloc` in the library that has `malloc`, since their names lead back here. Both are
/// found at once: the loader uses `realloc` while it opens a library, and cannot be asked then.
fn allocator() -> Option<[usize; 2]> {
    static FREE: AtomicUsize = AtomicUsize::new(0);
    static REALLOC: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static IS_SEARCHING: Cell<bool> = const { Cell::new(false) });
    if FREE.load(Ordering::Acquire) == 0 {
        if IS_SEARCHING.replace(true) {
            return None;
        }
        REALLOC.store(beside_malloc(c"realloc"), Ordering::Relaxed);
        FREE.store(beside_malloc(c"free"), Ordering::Release);
    }
    Some([&FREE, &REALLOC].map(|function| function.load(Ordering::Relaxed)))
}

fn beside_malloc(name: &CStr) -> usize {
    unsafe {
        let mut owner: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(libc::malloc as *const c_void, &mut owner);
        let library = libc::dlopen(owner.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        libc::dlsym(if library.is_null() { libc::RTLD_NEXT } else { library }, name.as_ptr()) as usize
    }
}
