//! A nestable lock belongs to a task, but libomp knows only which thread has it. So each thread notes which of its tasks does.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};

use super::one_thread::omp_get_level_;
use super::weak;
use crate::error::{error, or_exit};
use crate::records::Place;

type Lock = *mut c_void;
/// An address within libomp's record of it, and its level, since nested teams of one thread share that record.
type Task = (usize, c_int);

thread_local! {
    /// An entry for each time that one was set.
    static HELD: RefCell<Vec<(Lock, Task)>> = const { RefCell::new(Vec::new()) };
}

fn current_task() -> Task {
    let thread = weak!(__kmpc_global_thread_num: fn(usize) -> c_int).map(|ask| ask(0));
    let record = weak!(__kmpc_omp_get_target_async_handle_ptr: fn(c_int) -> usize).zip(thread);
    (record.map_or(0, |(ask, thread)| ask(thread)), omp_get_level_())
}

/// Whether a task that this thread has set aside holds it.
fn is_held_by_other(lock: Lock, task: Task) -> bool {
    HELD.with_borrow(|held| held.iter().any(|it| it.0 == lock && it.1 != task))
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_set_nest_lock_(lock: Lock) {
    let task = current_task();
    or_exit(Place::Routine("omp_set_nest_lock"), || match is_held_by_other(lock, task) {
        true => {
            Err(error!("this would wait for ever: the task that holds the lock is suspended on this thread"))
        }
        false => Ok(()),
    });
    weak!(omp_set_nest_lock: fn(Lock)).inspect(|set| set(lock));
    HELD.with_borrow_mut(|held| held.push((lock, task)));
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_test_nest_lock_(lock: Lock) -> c_int {
    let task = current_task();
    let test = weak!(omp_test_nest_lock: fn(Lock) -> c_int).filter(|_| !is_held_by_other(lock, task));
    let depth = test.map_or(0, |test| test(lock));
    HELD.with_borrow_mut(|held| held.extend((depth > 0).then_some((lock, task))));
    depth
}

#[unsafe(no_mangle)]
extern "C" fn accc_omp_unset_nest_lock_(lock: Lock) {
    HELD.with_borrow_mut(|held| held.iter().rposition(|it| it.0 == lock).map(|at| held.remove(at)));
    weak!(omp_unset_nest_lock: fn(Lock)).inspect(|unset| unset(lock));
}
