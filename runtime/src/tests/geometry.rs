use accc_abi::levels::*;
use accc_abi::{Owner, Storage};

use super::*;
use crate::accelerator::{Placement, plan};
use crate::device::Limits;

const CARD: Limits = Limits {
    memory_bytes: 16 << 30,
    warp_size: 32,
    resident_threads: 204_800,
    waves: 64,
    shared_bytes: 48 << 10,
};
const FLAT: i64 = GANG | VECTOR | GANG_LOOP_HAS_LANES;

fn shape(levels: i64, launch: Launch) -> [usize; 3] {
    let grid = plan(CARD, &device_kernel(c"k", levels), &launch).unwrap().grid;
    [grid.gangs, grid.workers, grid.lanes]
}

fn iterations(gang_iterations: i64, vector_iterations: i64) -> Launch {
    Launch { gang_iterations, vector_iterations, ..launch_of(&[]) }
}

#[test]
fn the_grid_follows_the_loops() {
    assert_eq!(shape(0, iterations(-1, -1)), [1, 1, 1]);
    assert_eq!(shape(FLAT, iterations(0, 0)), [1, 1, 128]);
    assert_eq!(shape(FLAT, iterations(1000, 1000)), [8, 1, 128]);
    assert_eq!(shape(FLAT, iterations(i64::MAX, -1)), [102_400, 1, 128]);
    assert_eq!(shape(GANG | VECTOR, iterations(1000, 40)), [1000, 1, 64]);
    assert_eq!(shape(GANG | WORKER | VECTOR | GANG_LOOP_HAS_WORKERS, iterations(1000, 500)), [250, 4, 32]);
}

#[test]
fn gangs_are_kept_to_and_the_other_sizes_are_wishes() {
    let asked = |workers, vector_length| Launch { gangs: 7, workers, vector_length, ..iterations(2, 2) };
    assert_eq!(shape(VECTOR, asked(3, 33)), [7, 1, 64]);
    assert_eq!(shape(VECTOR, asked(3, i64::MAX)), [7, 1, 256]);
    assert_eq!(shape(WORKER, asked(3, 33)), [7, 32, 1]);
    assert_eq!(shape(WORKER | VECTOR, asked(100, 128)), [7, 8, 32]);
}

#[test]
fn storage_goes_in_shared_memory_while_it_fits_and_limits_the_gangs() {
    let storage =
        [(Owner::Gang, -1, 100), (Owner::Gang, 0, 0), (Owner::Partials, -1, 8), (Owner::Lane, -1, 16)]
            .map(|(owner, size_argument, bytes)| Storage { owner, size_argument, bytes });
    let kernel = DeviceKernel {
        shared_bytes: 8,
        storage: storage.as_ptr(),
        storage_count: 4,
        ..device_kernel(c"k", FLAT)
    };
    let planned =
        |size: u64| plan(CARD, &kernel, &Launch { gang_iterations: 1 << 30, ..launch_of(&[size]) }).unwrap();

    let small = planned(32);
    assert_eq!((small.grid.gangs, small.grid.shared_bytes), (1600, 160));
    let global = |each: usize| Placement::Global { bytes: each * 1600 };
    let shared = |offset| Placement::Shared { offset };
    assert_eq!(small.storage[..], [shared(16), shared(128), global(16), global(16 * 128)]);
    let large = planned(100 << 20);
    assert_eq!((large.grid.gangs, large.storage[1]), (10, Placement::Global { bytes: 1000 << 20 }));
}
