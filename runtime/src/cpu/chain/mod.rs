//! Fusion: launches wait for their neighbours, and then all run together, a few rows at a time.

pub(crate) mod order;

use std::cell::RefCell;

use accc_abi::chain::{Link, Touch};
use accc_abi::{Kernel, Launch};
use smallvec::SmallVec;

use super::storage::{CacheLine, Layout};
use super::team::{Job, Team};
use crate::error::Result;
use crate::records::{copy_bytes, list};
use crate::settings::settings;
use order::{Limits, Order, Step};

/// Each launch is compared with all before it.
const MOST_LAUNCHES: usize = 24;
/// A launch's private arrays and partial results are made anew for each chain, and there are many of the latter.
const MOST_STORAGE_BYTES: usize = 64 << 10;
const MOST_PARTIAL_BYTES: usize = 256;
const MOST_WINDOW_BYTES: i64 = 16 << 20;

struct Chain {
    team: Option<&'static Team>,
    order: Order,
    launches: Vec<Waiting>,
}

struct Waiting {
    kernel: &'static Kernel,
    link: &'static Link,
    launch: Launch,
    arguments: Vec<u64>,
}

thread_local! {
    static CHAIN: RefCell<Option<Chain>> = const { RefCell::new(None) };
}

/// Whether a launch is so small that its data is in the nearest caches anyway.
#[inline]
pub(crate) fn is_small(launch: &Launch) -> bool {
    (0..settings().fusion_bytes / 16).contains(&launch.work)
}

/// Whether the launch now waits. If it does not, nothing does.
pub(crate) fn append(
    team: Option<&'static Team>,
    kernel: &'static Kernel,
    launch: &Launch,
    link: &'static Link,
) -> Result<bool> {
    let arguments = list(launch.arguments, launch.argument_count);
    let mut touches = SmallVec::<[Touch; 32]>::from_elem(Touch::default(), link.touch_count as usize);
    let rows = unsafe { (link.describe)(launch.arguments, touches.as_mut_ptr()) };
    let is_modest = list(kernel.storage, kernel.storage_count).iter().all(|storage| {
        let is_partial = storage.owner == accc_abi::Owner::Partials;
        copy_bytes(storage, arguments) <= if is_partial { MOST_PARTIAL_BYTES } else { MOST_STORAGE_BYTES }
    });
    if rows < 1 || !is_modest {
        return run().map(|()| false);
    }
    let (least, workers) = (settings().fusion_bytes, team.map_or(1, Team::size));
    let limits = match least {
        0 => Limits { window_bytes: i64::MAX, rows_per_seam_row: 0 },
        _ => Limits {
            window_bytes: MOST_WINDOW_BYTES.min(crate::cache::bytes() / 2 / workers as i64),
            rows_per_seam_row: 8,
        },
    };
    let waiting = || Waiting { kernel, link, launch: Launch { ..*launch }, arguments: arguments.to_vec() };
    let extend = |chain: &mut Chain| {
        let fits = chain.launches.len() < MOST_LAUNCHES && chain.order.workers() == workers;
        (fits && chain.order.append(rows, &touches, limits)).then(|| chain.launches.push(waiting())).is_some()
    };
    if CHAIN.with_borrow_mut(|chain| chain.as_mut().is_some_and(extend)) {
        return Ok(true);
    }
    run()?;
    let mut chain = Chain { team, order: Order::new(workers), launches: Vec::new() };
    let waits = extend(&mut chain) && chain.order.row_bytes().saturating_mul(rows) >= least;
    CHAIN.set(waits.then_some(chain));
    Ok(waits)
}

/// Runs the chain if it uses these bytes, and says whether it still waits.
pub(crate) fn avoid(address: i64, bytes: i64, writes: bool) -> Result<bool> {
    let is_clear = |chain: &Chain| !chain.order.conflicts_with(address..address + bytes, writes);
    if CHAIN.with_borrow(|chain| chain.as_ref().is_some_and(is_clear)) {
        Ok(true)
    } else {
        run().map(|()| false)
    }
}

pub(crate) fn run() -> Result {
    let Some(Chain { team, order, launches }) = CHAIN.take() else { return Ok(()) };
    if let [Waiting { kernel, launch, arguments, .. }] = &launches[..] {
        return super::launch(team, kernel, &Launch { arguments: arguments.as_ptr(), ..*launch });
    }
    // What all launches touch in one turn should stay in the second-level cache.
    let phases = order.phases((settings().fusion_bytes / 4 / order.row_bytes().max(1)).max(1));
    let mut starts = vec![Vec::new(); launches.len()];
    phases.iter().flatten().flatten().for_each(|step| starts[step.launch].push(step.rows.start));
    let running: Vec<_> =
        launches.iter().zip(starts).map(|(it, starts)| Running::new(it, starts, order.workers())).collect();
    for phase in &phases {
        let work = Work { running: &running, steps: phase };
        let job = Job {
            function: run_steps,
            arguments: (&raw const work).cast(),
            storage: std::ptr::null(),
            gangs: phase.len(),
        };
        team.map_or_else(|| job.run(0..job.gangs), |team| team.run(job, 0));
    }
    for Running { waiting, starts, storage, .. } in &running {
        if let Some(function) = waiting.kernel.finish {
            let (arguments, storage) = (waiting.arguments.as_ptr(), storage.as_ptr());
            Job { function, arguments, storage, gangs: starts.len() }.run(0..1);
        }
    }
    Ok(())
}

struct Running<'a> {
    waiting: &'a Waiting,
    /// The first row of each step, in order. Each step is a gang, so partial results are folded in the order of the rows.
    starts: Vec<i64>,
    /// A list for each worker.
    storage: SmallVec<[*mut u8; 16]>,
    _memory: Vec<CacheLine>,
}

impl<'a> Running<'a> {
    fn new(waiting: &'a Waiting, mut starts: Vec<i64>, workers: usize) -> Self {
        starts.sort_unstable();
        let layout = Layout::new(waiting.kernel, &waiting.arguments, starts.len(), workers);
        let mut memory = Vec::with_capacity(layout.lines());
        Running { waiting, starts, storage: layout.addresses(memory.as_mut_ptr()), _memory: memory }
    }
}

struct Work<'a> {
    running: &'a [Running<'a>],
    steps: &'a [Vec<Step>],
}

unsafe extern "C" fn run_steps(work: *const u64, _: *const *mut u8, worker: i64, _: i64) {
    let work = unsafe { &*work.cast::<Work>() };
    for Step { launch, rows } in &work.steps[worker as usize] {
        let Running { waiting, starts, storage, .. } = &work.running[*launch];
        let storage = storage[(worker * waiting.kernel.storage_count) as usize..].as_ptr();
        let gang = starts.partition_point(|&start| start < rows.start) as i64;
        unsafe { (waiting.link.run)(waiting.arguments.as_ptr(), storage, gang, rows.start, rows.end) }
    }
}
