//! Keeps shared libraries in memory after `dlclose`, whoever linked them: the runtime holds pointers to their records.

use std::ffi::{c_char, c_int, c_void};

use crate::records::list;

struct Search {
    address: usize,
    file: *const c_char,
}

/// Every object asks as it is loaded, and `dladdr` would go through all of its library's symbols each time.
pub(crate) fn keep_loaded(address: usize) {
    let mut search = Search { address, file: std::ptr::null() };
    unsafe {
        // The program itself has no name.
        if libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) != 0 && *search.file != 0 {
            libc::dlopen(search.file, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}

unsafe extern "C" fn visit(loaded: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
    let (loaded, search) = unsafe { (&*loaded, &mut *search.cast::<Search>()) };
    let offset = (search.address as u64).wrapping_sub(loaded.dlpi_addr);
    let mut segments = list(loaded.dlpi_phdr, loaded.dlpi_phnum.into()).iter();
    search.file = loaded.dlpi_name;
    segments.any(|it| it.p_type == libc::PT_LOAD && offset.wrapping_sub(it.p_vaddr) < it.p_memsz).into()
}
