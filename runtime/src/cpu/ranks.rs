//! A process's share of the cores, where a launcher has started several on one node.

use std::{env, fs};

/// Where Open MPI, MPICH and Intel MPI, MVAPICH, Cray's PALS and PMI say how many ranks this node has.
const RANKS_ON_NODE: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
    "MV2_COMM_WORLD_LOCAL_SIZE",
    "PALS_LOCAL_SIZE",
    "PMI_LOCAL_SIZE",
];
/// Only `srun` sets it: a batch script's own process is no rank.
const SLURM_TASKS: &str = "SLURM_STEP_TASKS_PER_NODE";

pub(super) fn cores() -> usize {
    let usable = std::thread::available_parallelism().map_or(1, usize::from);
    let number = |name| env::var(name).ok()?.parse().ok();
    let by_slurm =
        || Some((SLURM_TASKS, slurm_tasks(&env::var(SLURM_TASKS).ok()?, number("SLURM_NODEID")?)?));
    let by_mpi = RANKS_ON_NODE.into_iter().find_map(|name| Some((name, number(name)?)));
    let Some((variable, ranks)) = by_mpi.or_else(by_slurm) else { return usable };
    let own = allowed_cores(0).unwrap_or(usable);
    let all = allowed_cores(launcher(variable)).unwrap_or(own);
    // A quota is for all the ranks together.
    let quota = if usable < own { usable / ranks.max(1) } else { own };
    share(own, all, ranks).min(quota).max(1)
}

/// A rank is bound to `own` of the job's `all` cores, and so are as many others as must be.
fn share(own: usize, all: usize, ranks: usize) -> usize {
    own / (ranks * own).div_ceil(all.max(own)).max(1)
}

/// Reads a list such as `4(x3),2`.
fn slurm_tasks(list: &str, node: usize) -> Option<usize> {
    let repeated = |item: &str| {
        let (tasks, nodes) = item.trim_end_matches(')').split_once("(x").unwrap_or((item, "1"));
        Some(std::iter::repeat_n(tasks.parse().ok()?, nodes.parse().ok()?))
    };
    list.split(',').map_while(repeated).flatten().nth(node)
}

/// The nearest ancestor that lacks `variable`. Those in between are scripts, which are bound as the rank is.
fn launcher(variable: &str) -> libc::pid_t {
    let is_of_the_rank = |process: &libc::pid_t| {
        let environment = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
        environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(variable.as_bytes()))
    };
    let parent = |process: &libc::pid_t| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    std::iter::successors(Some(unsafe { libc::getppid() }), parent)
        .find(|it| !is_of_the_rank(it))
        .unwrap_or(0)
}

fn allowed_cores(process: libc::pid_t) -> Option<usize> {
    let mut mask: libc::cpu_set_t = unsafe { std::mem::zeroed() };
    let status = unsafe { libc::sched_getaffinity(process, size_of_val(&mask), &mut mask) };
    (status == 0).then(|| unsafe { libc::CPU_COUNT(&mask) } as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_divide_the_cores_that_they_have_in_common() {
        let (unbound, by_socket, by_core) = (share(32, 32, 4), share(16, 32, 3), share(8, 32, 4));
        assert_eq!([unbound, by_socket, by_core, share(32, 32, 1)], [8, 8, 8, 32]);
        assert_eq!([2, 3, 4].map(|node| slurm_tasks("4(x3),2", node)), [Some(4), Some(2), None]);
    }
}
