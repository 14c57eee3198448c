//! Where libomp's own choices would surprise a Fortran program.

use std::ffi::{c_int, c_void};

use super::weak;

/// A thread's `threadprivate` data comes out of its stack, so large data is added to that.
pub(crate) fn make_room_for_threadprivate() {
    const NEGLIGIBLE: usize = 64 << 10;
    unsafe extern "C" fn add(object: *mut libc::dl_phdr_info, _: usize, total: *mut c_void) -> c_int {
        let headers = unsafe { crate::records::list((*object).dlpi_phdr, (*object).dlpi_phnum.into()) };
        let own = headers.iter().filter(|it| it.p_type == libc::PT_TLS).map(|it| it.p_memsz as usize);
        unsafe { *total.cast::<usize>() += own.sum::<usize>() };
        0
    }
    let routines = weak!(kmp_get_stacksize_s: fn() -> usize).zip(weak!(kmp_set_stacksize_s: fn(usize)));
    let Some((size, resize)) = routines else { return };
    let mut bytes = 0;
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut bytes).cast()) };
    if bytes > NEGLIGIBLE {
        resize(size() + bytes);
    }
}

/// The default lock queues its threads, and takes twice as long where there is no queue.
#[unsafe(no_mangle)]
extern "C" fn accc_omp_init_lock_(lock: *mut c_void) {
    const UNCONTENDED: usize = 1;
    weak!(omp_init_lock_with_hint: fn(*mut c_void, usize)).inspect(|init| init(lock, UNCONTENDED));
}

// libomp has these two, but prints at each call that OpenMP 5 deprecates them.

#[unsafe(no_mangle)]
extern "C" fn accc_omp_set_nested_(is_nested: &c_int) {
    let levels = if *is_nested == 0 { 1 } else { c_int::MAX };
    if (*is_nested != 0) != (accc_omp_get_nested_() != 0) {
        weak!(omp_set_max_active_levels: fn(c_int)).inspect(|set| set(levels));
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_nested_() -> c_int {
    weak!(omp_get_max_active_levels: fn() -> c_int).is_some_and(|levels| levels() > 1).into()
}
