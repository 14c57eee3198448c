//! What a running warp can reach.

use super::Launch;
use super::counts::Counts;
use super::memory::{Area, GlobalMemory};
use super::races::{Acquisitions, History};
use super::warp::Warp;
use crate::ptx::Module;
use crate::settings::Settings;

/// What all the blocks of a running launch have in common.
pub(super) struct Grid<'a> {
    pub(super) module: &'a Module,
    pub(super) launch: &'a Launch,
    pub(super) settings: &'a Settings,
    pub(super) memory: &'a mut GlobalMemory,
    pub(super) history: History,
    pub(super) counts: Counts,
    pub(super) random: fastrand::Rng,
    /// The count of instructions when global memory last changed, or a thread ended.
    pub(super) last_progress: u64,
}

/// What a block's warps have in common.
pub(super) struct Common {
    pub(super) number: usize,
    pub(super) shared: Area,
    pub(super) last_barrier: u32,
    pub(super) acquired: Acquisitions,
}

pub(super) struct Turn<'t, 'a> {
    pub(super) grid: &'t mut Grid<'a>,
    pub(super) block: &'t mut Common,
    pub(super) warp: &'t mut Warp<'a>,
}
