//! Runs a launch.

mod access;
mod block;
mod context;
pub(crate) mod counts;
mod launch;
mod meeting;
pub(crate) mod memory;
mod races;
mod shadow;
mod step;
mod warp;

pub(crate) use launch::run;

pub(crate) const PROCESSORS: usize = 10;
pub(crate) const THREADS_OF_A_PROCESSOR: usize = 2048;
pub(crate) const SHARED_BYTES: usize = 48 << 10;

/// What a context sets aside for device code.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// For each thread, where recursion hides the need from the driver.
    pub(crate) stack_bytes: usize,
    pub(crate) heap_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { stack_bytes: 1 << 10, heap_bytes: 8 << 20 }
    }
}

pub(crate) struct Launch {
    pub(crate) kernel: usize,
    pub(crate) grid: [usize; 3],
    pub(crate) block: [usize; 3],
    pub(crate) dynamic_shared_bytes: usize,
    /// The kernel's parameter space.
    pub(crate) parameters: Vec<u8>,
    pub(crate) card: usize,
    pub(crate) limits: Limits,
}

impl Launch {
    fn threads(&self) -> usize {
        self.block.iter().product()
    }
}
