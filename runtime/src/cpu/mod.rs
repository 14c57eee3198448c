//! Compute regions on the host's own cores. Memory is shared, so async work simply runs at once.

mod arithmetic;
pub(crate) mod chain;
#[cfg(target_arch = "x86_64")]
pub(crate) mod elementary;
mod ranks;
mod storage;
mod team;
mod vectors;

use std::mem::MaybeUninit;

use accc_abi::{Kernel, Launch, levels};
use storage::{CacheLine, Layout};
pub(crate) use team::{Team, team};

use crate::error::{Result, error};
use crate::records::{copy_bytes, list};

/// Below this many operations, waking the other cores takes longer than the region.
const SMALL_WORK: i64 = 8_000;
/// The runtime chooses no more gangs than keep their private storage within this.
const STORAGE_BUDGET: usize = 1 << 30;

/// Whether the region can gain from more than the calling thread.
#[inline]
pub(crate) fn is_worth_sharing(kernel: &Kernel, launch: &Launch) -> bool {
    let has_gangs = launch.gangs > 1
        || launch.gangs <= 0
            && kernel.levels & levels::GANG != 0
            && !(0..=1).contains(&launch.gang_iterations);
    has_gangs && launch.on_calling_thread == 0 && !(0..SMALL_WORK).contains(&launch.work)
}

/// Without a team, and with little storage, this neither allocates nor locks.
#[inline]
pub(crate) fn launch(team: Option<&Team>, kernel: &Kernel, launch: &Launch) -> Result {
    if team.is_none() && kernel.storage_count == 0 && launch.gangs <= 1 {
        run(None, kernel, launch, &[], 1);
        return Ok(());
    }
    launch_with_storage(team, kernel, launch)
}

fn launch_with_storage(team: Option<&Team>, kernel: &Kernel, launch: &Launch) -> Result {
    let arguments = list(launch.arguments, launch.argument_count);
    let all = list(kernel.storage, kernel.storage_count);
    let sizes = all.iter().map(|storage| copy_bytes(storage, arguments));
    let gangs = match team {
        _ if launch.gangs > 0 => launch.gangs as usize,
        Some(team) => {
            let iterations = usize::try_from(launch.gang_iterations).unwrap_or(usize::MAX);
            let affordable = STORAGE_BUDGET / sizes.fold(1, usize::saturating_add);
            team.size().min(iterations).min(affordable.max(2)).max(1)
        }
        None => 1,
    };
    let threads = team.map_or(1, Team::size).min(gangs);
    let layout = Layout::new(kernel, arguments, gangs, threads);
    let total = layout.lines();
    let mut on_stack = [const { MaybeUninit::<CacheLine>::uninit() }; 32];
    let mut on_heap = Vec::<CacheLine>::new();
    let memory: *mut CacheLine = if total <= on_stack.len() {
        on_stack.as_mut_ptr().cast()
    } else {
        on_heap.try_reserve_exact(total).map_err(|_| {
            let bytes = total.saturating_mul(size_of::<CacheLine>());
            error!("out of memory: no room for the private variables of {gangs} gangs ({bytes} bytes)")
        })?;
        on_heap.as_mut_ptr()
    };
    run(team, kernel, launch, &layout.addresses(memory), gangs);
    Ok(())
}

#[inline]
fn run(team: Option<&Team>, kernel: &Kernel, launch: &Launch, storage: &[*mut u8], gangs: usize) {
    let job =
        team::Job { function: kernel.run, arguments: launch.arguments, storage: storage.as_ptr(), gangs };
    match team {
        Some(team) => team.run(job, kernel.storage_count as usize),
        None => job.run(0..gangs),
    }
    if let Some(finish) = kernel.finish {
        team::Job { function: finish, ..job }.run(0..1);
    }
}
