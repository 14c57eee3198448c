//! OpenMP's devices are those of one kind; multicore is one that shares the host's memory. The number after the last is the host's.

use std::cell::{Cell, RefCell};
use std::ffi::c_int;

use accc_abi::device_type;

use crate::error::{Result, or_exit};
use crate::records::Place;
use crate::selection::{self, Choice, Kind, current};

/// That of the program's first device, unless it has chosen another since.
fn kind() -> Result<Kind> {
    let first = || Kind::of(device_type::DEFAULT);
    selection::current_kind().filter(|&kind| kind != Kind::Host).map_or_else(first, Ok)
}

fn count() -> usize {
    kind().ok().filter(|&kind| kind != Kind::Host).map_or(0, Kind::count)
}

fn device(number: i64) -> Result<Choice> {
    let kind = kind()?;
    match number {
        _ if number == -1 || number == count() as i64 => Choice::new(Kind::Host, 0),
        _ => Choice::new(kind, usize::try_from(number).unwrap_or(usize::MAX)),
    }
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_num_devices() -> c_int {
    count() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_initial_device() -> c_int {
    count() as c_int
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_default_device() -> c_int {
    let device = current();
    (if device.kind == Kind::Host { count() } else { device.number }) as c_int
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_set_default_device(number: c_int) {
    or_exit(Place::Routine("omp_set_default_device"), || device(number.into())).select();
}

// For callers that have no interface.

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_num_devices_() -> c_int {
    accc_omp_get_num_devices()
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_get_default_device_() -> c_int {
    accc_omp_get_default_device()
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_set_default_device_(number: &c_int) {
    accc_omp_set_default_device(*number)
}

thread_local! {
    /// The devices that `device` clauses have set aside.
    static OUTER: RefCell<Vec<Choice>> = const { RefCell::new(Vec::new()) };
    static IS_IN_REGION: Cell<bool> = const { Cell::new(false) };
}

/// Runs a CPU's compute region, or this thread's share of it. It `is_offloaded` unless an `if` keeps it on the host.
#[inline(always)]
pub(crate) fn in_region<T>(is_offloaded: bool, run: impl FnOnce() -> T) -> T {
    let outer = IS_IN_REGION.replace(is_offloaded);
    let result = run();
    IS_IN_REGION.set(outer);
    result
}

/// For code that runs on the CPU.
pub(crate) fn is_initial_device() -> bool {
    !IS_IN_REGION.get() || current().kind != Kind::Multicore
}

/// Does something with that device as the current one.
pub(super) fn on_device<T>(routine: &'static str, number: c_int, action: impl FnOnce() -> T) -> T {
    let outer = current();
    or_exit(Place::Routine(routine), || device(number.into())).select();
    let result = action();
    outer.select();
    result
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_push_device_(number: &i64) {
    OUTER.with_borrow_mut(|outer| outer.push(current()));
    or_exit(Place::Routine("an OpenMP `device` clause"), || device(*number)).select();
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_pop_device_() {
    OUTER.with_borrow_mut(Vec::pop).into_iter().for_each(Choice::select);
}
