use std::sync::{Barrier, LazyLock};

use accc_abi::{Owner, Storage};

use super::*;
use crate::cpu::{self, Team};

static TEAM: LazyLock<Team> = LazyLock::new(|| Team::start(4).unwrap());

/// Each gang leaves its number, and `finish` lists them. The first argument is the size of a copy.
fn gangs_of(team: Option<&Team>, launch: Launch, copy_bytes: u64) -> Vec<i64> {
    unsafe fn copy_of(arguments: *const u64, storage: *const *mut u8, gang: i64) -> *mut i64 {
        unsafe { (*storage).add(*arguments as usize * gang as usize).cast() }
    }
    unsafe extern "C" fn run(arguments: *const u64, storage: *const *mut u8, gang: i64, _: i64) {
        unsafe { *copy_of(arguments, storage, gang) = gang }
    }
    unsafe extern "C" fn finish(arguments: *const u64, storage: *const *mut u8, _: i64, gangs: i64) {
        unsafe {
            *(*arguments.add(1) as *mut Vec<i64>) =
                (0..gangs).map(|it| *copy_of(arguments, storage, it)).collect()
        }
    }
    let storage = &Storage { owner: Owner::Partials, size_argument: 0, bytes: 0 };
    let kernel = Kernel { run, finish: Some(finish), storage, storage_count: 1, ..region(c"k") };
    let mut gangs = Vec::new();
    let arguments = [copy_bytes, &raw mut gangs as u64];
    cpu::launch(team, &kernel, &Launch { arguments: arguments.as_ptr(), argument_count: 2, ..launch })
        .unwrap();
    gangs
}

#[test]
fn the_number_of_gangs_follows_threads_iterations_and_the_user() {
    assert_eq!(gangs_of(Some(&TEAM), launch_of(&[]), 16), [0, 1, 2, 3]);
    assert_eq!(gangs_of(Some(&TEAM), Launch { gang_iterations: 2, ..launch_of(&[]) }, 4096), [0, 1]);
    assert_eq!(gangs_of(None, launch_of(&[]), 16), [0]);
    for team in [None, Some(&*TEAM)] {
        assert_eq!(gangs_of(team, Launch { gangs: 1001, ..launch_of(&[]) }, 16), Vec::from_iter(0..1001));
    }
}

#[test]
fn small_and_sequential_regions_stay_on_the_calling_thread() {
    let is_shared = |levels, launch| cpu::is_worth_sharing(&Kernel { levels, ..region(c"k") }, &launch);
    assert!(is_shared(1, launch_of(&[])));
    assert!(is_shared(0, Launch { gangs: 2, ..launch_of(&[]) }));
    assert!(!is_shared(0, launch_of(&[])));
    assert!(!is_shared(1, Launch { work: 100, ..launch_of(&[]) }));
    assert!(!is_shared(1, Launch { on_calling_thread: 1, ..launch_of(&[]) }));
}

#[test]
fn gangs_run_at_the_same_time_and_may_launch_regions() {
    unsafe extern "C" fn run(arguments: *const u64, _: *const *mut u8, _: i64, _: i64) {
        let (team, all) = unsafe { &*(*arguments as *const (Team, Barrier)) };
        all.wait();
        assert_eq!(gangs_of(Some(team), launch_of(&[]), 16), [0, 1, 2]);
    }
    let shared = (Team::start(3).unwrap(), Barrier::new(3));
    for _ in 0..2 {
        cpu::launch(
            Some(&shared.0),
            &Kernel { run, ..region(c"k") },
            &launch_of(&[&raw const shared as u64]),
        )
        .unwrap();
        // Long enough for the helpers to fall asleep.
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn several_threads_may_launch_at_once() {
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                (0..2000).for_each(|_| assert_eq!(gangs_of(Some(&TEAM), launch_of(&[]), 16), [0, 1, 2, 3]))
            });
        }
    });
}
