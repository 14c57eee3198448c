use std::collections::BTreeSet;

use accc_abi::kernel_flags::SYNCHRONISES;
use accc_abi::levels::{GANG, VECTOR};
use accc_abi::{EmuIndex, LaneFunction};

use super::*;
use crate::emu::*;
use crate::log::Output;

/// Three gangs of 128 lanes.
pub(super) fn run(
    device: &Accelerator,
    lane: LaneFunction,
    flags: i64,
    arguments: &[u64],
) -> Result<Option<Output>> {
    let name = leak(std::ffi::CString::new(format!("k{:p}_{flags}", lane as *const ())).unwrap());
    let kernel = leak(DeviceKernel {
        lane: Some(lane),
        flags,
        shared_bytes: 16,
        ..device_kernel(name, GANG | VECTOR)
    });
    [32, 64].into_iter().for_each(|warp| register(ImageKind::Emu, c"emu", warp, b"constant\0", kernel));
    device.launch(SYNC, leak(region(name)), &Launch { gangs: 3, ..launch_of(arguments) })
}

pub(super) fn thread() -> usize {
    accc_emu_index(EmuIndex::ThreadX) as usize
}

fn results(device: &Accelerator, lane: LaneFunction, flags: i64, count: usize, option: u64) -> Vec<u32> {
    let results = device.copy_in(SYNC, Array::new(vec![0; count]));
    run(device, lane, flags, &[results as u64, option]).unwrap();
    device.read(results, count)
}

/// Sums the lanes' numbers in each gang, with or without the barrier that it needs. The option is the warp size.
unsafe extern "C" fn sum<const HAS_BARRIER: bool>(parameters: *const u64) {
    let (warp, shared) = (unsafe { *parameters.add(1) } as usize, accc_emu_shared().cast::<i32>());
    let mut total = thread() as i32;
    for step in 0..warp.ilog2() {
        total += accc_emu_shuffle(std::ptr::null(), total, (thread() % warp) as i32 ^ 1 << step);
    }
    unsafe { *shared.add(thread() / warp) = total };
    if HAS_BARRIER {
        accc_emu_barrier(std::ptr::null());
    }
    if thread() == 0 {
        let total = (0..128 / warp).map(|index| unsafe { *shared.add(index) }).fold(0, i32::wrapping_add);
        unsafe { *(*parameters as *mut i32).add(accc_emu_index(EmuIndex::Block) as usize) = total };
    }
}

#[test]
fn shuffles_and_barriers_work_and_a_missing_barrier_shows() {
    for warp in [32, 64] {
        let sums = |lane, seed| results(&emu_with(warp, seed), lane, SYNCHRONISES, 3, warp as u64);
        assert!((0..3).all(|seed| sums(sum::<true>, seed) == [8128; 3]));
        assert!((0..3).any(|seed| sums(sum::<false>, seed) != [8128; 3]));
    }
}

#[test]
fn every_lane_runs_once_in_an_order_that_the_seed_decides() {
    unsafe extern "C" fn sign_in(parameters: *const u64) {
        let list = unsafe { std::slice::from_raw_parts_mut(*parameters as *mut u32, 385) };
        list[384] += 1;
        list[list[384] as usize - 1] = accc_emu_index(EmuIndex::Block) as u32 * 128 + thread() as u32;
    }
    for flags in [0, SYNCHRONISES] {
        let [first, again, other] =
            [1, 1, 2].map(|seed| results(&emu_with(32, seed), sign_in, flags, 385, 0));
        assert!(first == again && first != other);
        assert_eq!(BTreeSet::from_iter(first), BTreeSet::from_iter(0..385));
    }
}

#[test]
fn a_barrier_that_some_lanes_miss_is_reported_at_its_line() {
    unsafe extern "C" fn some(parameters: *const u64) {
        let [limit, first, second] = unsafe { *parameters.cast::<[usize; 3]>() };
        match if thread() < limit { first } else { second } {
            0 => {}
            site => accc_emu_barrier(site as *const Site),
        }
    }
    let report = |limit, second| message(run(&emu(), some, SYNCHRONISES, &[limit, site(5) as u64, second]));
    assert!(report(3, 0).starts_with("t.f90:5: error: only 3 of the 32 lanes of a warp reach this barrier"));
    assert!(
        report(64, 0).starts_with("t.f90:5: error: only 64 of the 128 lanes of a gang reach this barrier")
    );
    assert!(report(64, site(6) as u64).ends_with("another waits at the barrier at t.f90:6"));
}

#[test]
fn accesses_outside_device_data_are_reported() {
    unsafe extern "C" fn touch(parameters: *const u64) {
        let ([site, good, address], local) = (unsafe { *parameters.cast::<[usize; 3]>() }, 0u32);
        for address in [&raw const local as usize, accc_emu_shared() as usize, good, address] {
            accc_emu_access(site as *const Site, address, 4, 4, 1);
        }
    }
    let (device, a, b) = (emu(), Array::new(0..4), Array::new(0..4));
    let (live, deleted) = (device.copy_in(SYNC, a), device.copy_in(SYNC, b));
    device.exit(SYNC, &[clause(Action::Delete, 0, b.whole())]).unwrap();
    let write = |address: usize| run(&device, touch, 0, &[site(8) as u64, live as u64, address as u64]);
    assert!(write(live + 12).is_ok());
    let reports = [
        (live + 16, "t.f90:8: error: device code writes outside the device's copy of 'a': at byte 16 of 16"),
        (live + 2, "4 bytes at an address that is not a multiple of 4"),
        (live - 4, "at byte -4 of 16"),
        (deleted, "the device's copy of 'a', which is deleted"),
        (a.base, "which is a host address"),
        (0, "0x0"),
    ];
    for (address, report) in reports {
        let message = message(write(address));
        assert!(message.contains(report), "{message}");
    }
}

#[test]
fn memory_that_a_lane_has_freed_is_out_of_reach() {
    unsafe extern "C" fn use_after_free(parameters: *const u64) {
        let (site, address) = (unsafe { *parameters } as *const Site, accc_emu_allocate(8));
        accc_emu_access(site, address, 8, 8, 1);
        accc_emu_free(address);
        accc_emu_access(site, address, 8, 8, 0);
    }
    assert!(
        message(run(&emu(), use_after_free, 0, &[site(9) as u64]))
            .starts_with("t.f90:9: error: device code reads")
    );
}
