//! Finds this machine's GPUs, without loading a driver, and its MPI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use accc_backend::Gpu;

/// The kinds of GPU that are here and that accc can compile for.
pub fn gpus() -> Vec<Gpu> {
    let mut gpus: Vec<_> = nvidia().into_iter().chain(amd()).collect();
    gpus.sort();
    gpus.dedup();
    gpus
}

/// The `-I` folders that Open MPI's `mpif90` would add.
pub fn mpi_folders() -> Vec<PathBuf> {
    let report =
        Command::new("mpif90").arg("--showme:incdirs").output().ok().filter(|it| it.status.success());
    let report = report.map(|report| report.stdout).unwrap_or_default();
    String::from_utf8_lossy(&report).split_whitespace().map(PathBuf::from).collect()
}

fn nvidia() -> Vec<Gpu> {
    if !["/dev/nvidiactl", "/dev/dxg"].iter().any(|device| Path::new(device).exists()) {
        return Vec::new();
    }
    let report =
        Command::new("nvidia-smi").args(["--query-gpu=compute_cap", "--format=csv,noheader"]).output();
    let report = report.map(|report| report.stdout).unwrap_or_default();
    String::from_utf8_lossy(&report).lines().filter_map(nvidia_target).collect()
}

fn nvidia_target(capability: &str) -> Option<Gpu> {
    Gpu::for_nvidia_card(capability.trim().replace('.', "").parse().ok()?)
}

fn amd() -> impl Iterator<Item = Gpu> {
    let nodes = fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten();
    nodes.filter_map(|node| amd_target(&fs::read_to_string(node.path().join("properties")).ok()?))
}

fn amd_target(properties: &str) -> Option<Gpu> {
    let version: u32 =
        properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?.parse().ok()?;
    Gpu::named(&format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_card_gets_the_newest_ptx_that_it_runs() {
        assert_eq!(nvidia_target("9.0"), Some(Gpu::Nvidia(90)));
        assert_eq!(nvidia_target("10.3"), Some(Gpu::Nvidia(100)));
        assert_eq!(nvidia_target("3.5"), None);
    }

    #[test]
    fn the_kernel_numbers_amd_chips_in_decimal() {
        assert_eq!(amd_target("simd_count 440\ngfx_target_version 90010\n"), Gpu::named("gfx90a"));
        assert_eq!(amd_target("gfx_target_version 0\n"), None);
    }
}
