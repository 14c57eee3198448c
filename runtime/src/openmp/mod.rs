//! Living beside an OpenMP runtime, if the program has one.

mod components;
mod devices;
mod memory;
mod nest_locks;
mod one_thread;
mod settings;

use std::ffi::{c_int, c_uint, c_void};

pub(crate) use devices::{in_region, is_initial_device};
pub(crate) use settings::make_room_for_threadprivate;

/// A function that the program may lack.
macro_rules! weak {
    ($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?) => {{
        let address: usize;
        // SAFETY: the linker or the loader fills the table's entry, with zero if nothing defines the name.
        unsafe {
            std::arch::asm!(
                concat!(".weak ", stringify!($name)),
                concat!("mov {}, qword ptr [rip + ", stringify!($name), "@GOTPCREL]"),
                out(reg) address,
                options(nostack, pure, nomem, preserves_flags),
            );
            std::mem::transmute::<usize, Option<extern "C" fn($($parameter),*) $(-> $result)?>>(address)
        }
    }};
}
use weak;

/// Whether the program has LLVM's runtime, whose threads then run the gangs too, so that two pools do not compete.
pub(crate) fn has_threads() -> bool {
    weak!(__kmpc_fork_call: fn()).is_some()
}

/// Whether this thread is one of a team of several.
pub(crate) fn in_parallel() -> bool {
    weak!(omp_in_parallel: fn() -> c_int).is_some_and(|ask| ask() != 0)
}

/// Once OpenMP has bound this thread to a place, only it knows how many cores the process has.
pub(crate) fn bound_cores() -> Option<usize> {
    weak!(omp_get_proc_bind: fn() -> c_int).filter(|is_bound| has_threads() && is_bound() != 0)?;
    weak!(omp_get_num_procs: fn() -> c_int).map(|count| count() as usize)
}

/// Calls `work` with each number below `shares`, on as many threads as OpenMP grants.
pub(crate) fn share_out(shares: usize, work: &dyn Fn(usize)) {
    type Work<'a> = (usize, &'a dyn Fn(usize));
    extern "C" fn member(data: *const c_void) {
        let (shares, work) = unsafe { *data.cast::<Work>() };
        let (first, threads) = (one_thread::omp_get_thread_num_(), one_thread::omp_get_num_threads_());
        (first as usize..shares).step_by(threads as usize).for_each(|share| in_region(true, || work(share)));
    }
    let data: Work = (shares, work);
    match weak!(GOMP_parallel: fn(extern "C" fn(*const c_void), *const c_void, c_uint, c_uint)) {
        Some(parallel) => parallel(member, (&raw const data).cast(), shares as c_uint, 0),
        None => (0..shares).for_each(work),
    }
}
