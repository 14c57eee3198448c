//! The threads of the multicore device.
//!
//! The launching thread offers each helper a fixed share of the gangs, so data stays in the same core's cache from one
//! region to the next. When its own share is done it takes back the offers that nobody has accepted, so it never waits
//! for a thread that is asleep or has no core.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Condvar, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use accc_abi::GangFunction;

use super::arithmetic;
use crate::error::{Result, error};
use crate::settings::settings;
use crate::{lock, openmp, selection, signals};

/// A waiting thread spins this often, then offers its core to others, and does so again until it goes to sleep.
const SPINS_BETWEEN_YIELDS: u32 = 256;
const PATIENCE: Duration = Duration::from_millis(2);
/// For `ulimit -s unlimited`. Only the pages that are touched cost anything.
const LARGEST_STACK: usize = 1 << 30;

#[derive(Clone, Copy)]
pub(super) struct Job {
    pub(super) function: GangFunction,
    pub(super) arguments: *const u64,
    pub(super) storage: *const *mut u8,
    pub(super) gangs: usize,
}

impl Job {
    #[inline]
    pub(super) fn run(self, gangs: Range<usize>) {
        for gang in gangs {
            unsafe { (self.function)(self.arguments, self.storage, gang as i64, self.gangs as i64) }
        }
    }
}

const IDLE: u32 = 0;
const OFFERED: u32 = 1;
const RUNNING: u32 = 2;

/// An offer reaches its helper in one cache line.
#[repr(C, align(128))]
#[derive(Default)]
struct Mailbox {
    state: AtomicU32,
    sleepers: AtomicU32,
    /// The launching thread's modes go out with an offer, and the flags that the share raised come back.
    arithmetic: AtomicU32,
    /// The launching thread writes it while `IDLE`; whoever ends `OFFERED` reads it.
    share: UnsafeCell<Option<(Job, Range<usize>)>>,
    bed: Mutex<()>,
    alarm: Condvar,
}

// SAFETY: `state` hands `share` over, and a launch outlives the jobs that point into it.
unsafe impl Sync for Mailbox {}

impl Mailbox {
    fn announce(&self, state: u32) {
        self.state.store(state, Ordering::SeqCst);
        if self.sleepers.load(Ordering::SeqCst) > 0 {
            drop(lock(&self.bed));
            self.alarm.notify_all();
        }
    }

    fn wait_for(&self, state: u32) {
        let mut since = None;
        loop {
            for _ in 0..SPINS_BETWEEN_YIELDS {
                if self.state.load(Ordering::Acquire) == state {
                    return;
                }
                std::hint::spin_loop();
            }
            if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                break;
            }
            std::thread::yield_now();
        }
        // One alarm is enough: an offer that was taken back meanwhile is a sign that more will come.
        let bed = lock(&self.bed);
        self.sleepers.fetch_add(1, Ordering::SeqCst);
        if self.state.load(Ordering::SeqCst) != state {
            drop(self.alarm.wait(bed).unwrap_or_else(PoisonError::into_inner));
        }
        self.sleepers.fetch_sub(1, Ordering::SeqCst);
    }

    /// Runs the share if it is still on offer.
    fn accept(&self, state_meanwhile: u32) -> bool {
        let is_ours = self.state.load(Ordering::Relaxed) == OFFERED
            && self
                .state
                .compare_exchange(OFFERED, state_meanwhile, Ordering::Acquire, Ordering::Relaxed)
                .is_ok();
        if is_ours && let Some((job, gangs)) = unsafe { (*self.share.get()).clone() } {
            if state_meanwhile == RUNNING {
                arithmetic::set_state(self.arithmetic.load(Ordering::Relaxed));
            }
            job.run(gangs);
            self.arithmetic.store(arithmetic::state(), Ordering::Relaxed);
        }
        is_ours
    }

    fn serve(&self) -> ! {
        selection::become_helper();
        signals::reserve_stack();
        loop {
            self.wait_for(OFFERED);
            if self.accept(RUNNING) {
                self.announce(IDLE);
            }
        }
    }
}

pub(crate) struct Team {
    helpers: &'static [Mailbox],
    is_busy: AtomicBool,
    /// With OpenMP's threads there are no helpers.
    size: usize,
}

/// One thread for each core of the process's share.
pub(crate) fn team() -> &'static Team {
    static TEAM: LazyLock<Team> = LazyLock::new(|| {
        let cores = settings().cores.or_else(openmp::bound_cores).unwrap_or_else(super::ranks::cores);
        Team::start(cores).unwrap_or_else(|error| error.exit())
    });
    &TEAM
}

/// Gangs put the same arrays on the stack as the main thread would.
fn stack_bytes() -> usize {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) };
    if limit.rlim_cur == libc::RLIM_INFINITY { LARGEST_STACK } else { (limit.rlim_cur as usize).max(8 << 20) }
}

impl Team {
    pub(crate) fn start(size: usize) -> Result<Self> {
        let helpers: &[Mailbox] =
            Vec::leak((1..size).filter(|_| !openmp::has_threads()).map(|_| Mailbox::default()).collect());
        for helper in helpers {
            let thread = std::thread::Builder::new().name("accc".to_owned()).stack_size(stack_bytes());
            thread.spawn(|| helper.serve()).map_err(|cause| {
                error!("cannot start {size} threads: {cause}").note("set ACC_NUM_CORES lower, or `ulimit -s`")
            })?;
        }
        Ok(Self { helpers, is_busy: AtomicBool::new(false), size })
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// A launch that finds the team busy, from another thread or from inside a gang, runs its gangs itself.
    /// The job's storage is a list of `storage_count` for each thread.
    pub(super) fn run(&self, job: Job, storage_count: usize) {
        let threads = self.size().min(job.gangs);
        if threads <= 1 || openmp::in_parallel() || self.is_busy.swap(true, Ordering::Acquire) {
            return job.run(0..job.gangs);
        }
        let (each, extra) = (job.gangs / threads, job.gangs % threads);
        let start = |thread: usize| thread * each + thread.min(extra);
        if self.helpers.is_empty() {
            let (modes, flags) = (arithmetic::state(), AtomicU32::new(0));
            openmp::share_out(threads, &|thread| {
                let own = arithmetic::state();
                arithmetic::set_state(modes);
                let job = Job { storage: job.storage.wrapping_add(thread * storage_count), ..job };
                selection::as_helper(|| job.run(start(thread)..start(thread + 1)));
                flags.fetch_or(arithmetic::state(), Ordering::Relaxed);
                arithmetic::set_state(own);
            });
            arithmetic::adopt_flags(flags.into_inner());
            return self.is_busy.store(false, Ordering::Release);
        }
        let helpers = &self.helpers[..threads - 1];
        for (helper, thread) in helpers.iter().zip(1..) {
            let job = Job { storage: job.storage.wrapping_add(thread * storage_count), ..job };
            unsafe { *helper.share.get() = Some((job, start(thread)..start(thread + 1))) };
            helper.arithmetic.store(arithmetic::state(), Ordering::Relaxed);
            helper.announce(OFFERED);
        }
        job.run(0..start(1));
        for helper in helpers.iter().rev() {
            helper.accept(IDLE);
        }
        for helper in helpers {
            while helper.state.load(Ordering::Acquire) != IDLE {
                helper.wait_for(IDLE);
            }
            arithmetic::adopt_flags(helper.arithmetic.load(Ordering::Relaxed));
        }
        self.is_busy.store(false, Ordering::Release);
    }
}
