//! How many gangs, workers and lanes a launch gets, and where its private storage goes.

use accc_abi::kernel_flags::{GANGS_ARE_DEAR, MARCHES, SHARES_LOADS};
use accc_abi::levels::{GANG, GANG_LOOP_HAS_LANES, GANG_LOOP_HAS_WORKERS, VECTOR, WORKER};
use accc_abi::{COPY_ALIGNMENT, DeviceKernel, Launch, MAX_BLOCK_THREADS, MAX_CHOSEN_GANGS, Owner};
use smallvec::SmallVec;

use crate::device::{Grid, Limits};
use crate::error::{Result, error};
use crate::records::{copy_bytes, derive, list};

const DEFAULT_THREADS: usize = 128;
const MAX_THREADS: usize = MAX_BLOCK_THREADS as usize;
/// A thread takes up to this many light iterations, once the card is full.
const TURNS: usize = 4;
const LIGHT_WORK: i64 = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Placement {
    Shared { offset: usize },
    Global { bytes: usize },
    Counter,
}

pub(crate) struct Plan {
    pub(crate) grid: Grid,
    /// One for each of the kernel's `storage`.
    pub(crate) storage: SmallVec<[Placement; 4]>,
}

fn positive(number: i64) -> Option<usize> {
    usize::try_from(number).ok().filter(|&number| number > 0)
}

/// Whether finding its place is much of what a thread does in an iteration.
fn is_light(launch: &Launch) -> bool {
    (0..=launch.gang_iterations.saturating_mul(LIGHT_WORK)).contains(&launch.work)
}

/// Whether a thread for each iteration of the gang loop gives every processor a block of so many.
fn fills_each_processor(limits: Limits, launch: &Launch, threads: usize) -> bool {
    const THREADS_OF_A_PROCESSOR: usize = 2048;
    positive(launch.gang_iterations)
        .is_some_and(|it| it >= limits.resident_threads * threads / THREADS_OF_A_PROCESSOR)
}

/// Whether to take a kernel's form by lanes. With `num_gangs` a program may count on what each gang does.
pub(super) fn keeps_lanes_busy(limits: Limits, launch: &Launch) -> bool {
    launch.gangs <= 0 && fills_each_processor(limits, launch, DEFAULT_THREADS)
}

/// Workers and lanes.
fn block_shape(limits: Limits, kernel: &DeviceKernel, launch: &Launch) -> (usize, usize) {
    let (levels, warp) = (kernel.levels, limits.warp_size);
    let whole_warps = |threads: usize| threads.min(MAX_THREADS).next_multiple_of(warp);
    match (levels & WORKER != 0, levels & VECTOR != 0) {
        (false, false) => (1, 1),
        (true, false) => (whole_warps(positive(launch.workers).unwrap_or(DEFAULT_THREADS)), 1),
        (true, true) => {
            (positive(launch.workers).unwrap_or(DEFAULT_THREADS / warp).min(MAX_THREADS / warp), warp)
        }
        (false, true) => {
            // With a single gang, the block is all the parallelism there is.
            let gains_from_width =
                kernel.flags & SHARES_LOADS != 0 && fills_each_processor(limits, launch, MAX_THREADS);
            let most = if levels & GANG == 0 || gains_from_width { MAX_THREADS } else { DEFAULT_THREADS };
            let useful = match positive(launch.vector_iterations) {
                Some(iterations) if levels & GANG_LOOP_HAS_LANES == 0 => iterations.min(most),
                _ => most,
            };
            (1, whole_warps(positive(launch.vector_length).unwrap_or(useful)))
        }
    }
}

pub(crate) fn plan(limits: Limits, kernel: &DeviceKernel, launch: &Launch) -> Result<Plan> {
    let arguments = list(launch.arguments, launch.argument_count);
    let with_sizes = derive(kernel.sizes, &[arguments, &[launch.gangs.max(0) as u64]])
        .map(|sizes| [arguments, &sizes].concat());
    let arguments = with_sizes.as_deref().unwrap_or(arguments);
    let storage = list(kernel.storage, kernel.storage_count);

    let (mut workers, mut lanes) = block_shape(limits, kernel, launch);
    let of_lanes = storage.iter().filter(|storage| storage.owner == Owner::Lane);
    let for_each_lane =
        of_lanes.fold(0usize, |sum, storage| sum.saturating_add(copy_bytes(storage, arguments)));
    if for_each_lane.saturating_mul(workers * lanes) > limits.memory_bytes / 16 {
        (workers, lanes) =
            if lanes == 1 { (workers.min(limits.warp_size), 1) } else { (1, limits.warp_size) };
    }

    let mut shared_bytes = (kernel.shared_bytes as usize).next_multiple_of(COPY_ALIGNMENT as usize);
    if shared_bytes > limits.shared_bytes {
        let limit = limits.shared_bytes;
        return Err(error!(
            "this region needs {shared_bytes} bytes of shared memory; the device has {limit}"
        ));
    }
    let mut global_per_gang = 0usize;
    let mut placements: SmallVec<[Placement; 4]> = SmallVec::new();
    for storage in storage {
        let (copies, may_share) = match storage.owner {
            Owner::Counter => {
                placements.push(Placement::Counter);
                continue;
            }
            Owner::Partials => (1, false),
            Owner::Gang => (1, true),
            Owner::Worker => (workers, true),
            Owner::NearbyLane => (workers * lanes, true),
            Owner::Lane | Owner::Thread => (workers * lanes, false),
        };
        let bytes = copy_bytes(storage, arguments).saturating_mul(copies);
        if may_share && bytes <= limits.shared_bytes - shared_bytes {
            placements.push(Placement::Shared { offset: shared_bytes });
            shared_bytes += bytes;
        } else {
            placements.push(Placement::Global { bytes });
            global_per_gang = global_per_gang.saturating_add(bytes);
        }
    }

    let gangs = match positive(launch.gangs) {
        Some(gangs) => gangs,
        None if kernel.levels & GANG == 0 => 1,
        None => {
            let share = |level, threads| if kernel.levels & level != 0 { threads } else { 1 };
            let per_gang = share(GANG_LOOP_HAS_WORKERS, workers) * share(GANG_LOOP_HAS_LANES, lanes);
            let resident = (limits.resident_threads / (workers * lanes).max(2 * limits.warp_size)).max(1);
            // Gangs with memory of their own are dear: one block folds their partial results.
            let are_dear = global_per_gang > 0 || kernel.flags & GANGS_ARE_DEAR != 0;
            let most = if are_dear { resident } else { resident * limits.waves };
            let needed =
                usize::try_from(launch.gang_iterations).map_or(resident * 2, |it| it.div_ceil(per_gang));
            let needed = if kernel.flags & MARCHES != 0 && needed > resident {
                needed.div_ceil(2 * TURNS).next_multiple_of(resident)
            } else if per_gang > 1 && is_light(launch) && needed > resident {
                needed.div_ceil(TURNS).next_multiple_of(resident)
            } else {
                needed
            };
            let affordable = (limits.memory_bytes / 16).min(1 << 30) / global_per_gang.max(1);
            needed.min(most).min(affordable).min(MAX_CHOSEN_GANGS as usize).max(1)
        }
    };
    for placement in &mut placements {
        if let Placement::Global { bytes } = placement {
            *bytes = bytes.saturating_mul(gangs);
        }
    }
    Ok(Plan { grid: Grid { gangs, workers, lanes, shared_bytes }, storage: placements })
}
