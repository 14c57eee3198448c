//! Barriers between the pieces of a team's code, and the removal of those that order nothing.

use super::memory::Memory;
use super::reductions::{COLLECTIVE, EXCHANGE};
use super::single_lane::is_thread_private;
use super::teams::{Block, Team};
use crate::kernel::{Nest, marker};
use crate::rewrite::effects::{Effect, effect};
use accc_ir::{Attribute, Builder, Module, Op};

/// A marker function: the gpu dialect has no barrier for one warp.
pub(crate) const WARP_BARRIER: &str = "accc.warp_barrier";
/// On a `gpu.barrier` that need not order global memory.
pub(crate) const ONLY_SHARED_MEMORY: &str = "accc.only_shared_memory";

pub(super) fn barrier(module: &Module, b: Builder, team: Team) {
    match team {
        Team::Gang => drop(b.op("gpu.barrier").build()),
        Team::Worker => drop(module.call(b, WARP_BARRIER, &[], None)),
        Team::Lane => {}
    }
}

pub(super) fn shared_memory_barrier(b: Builder) {
    b.op("gpu.barrier").attribute(ONLY_SHARED_MEMORY, Attribute::unit()).build();
}

fn is_barrier(op: Op) -> bool {
    op.is("gpu.barrier") || op.text("callee") == Some(WARP_BARRIER)
}

pub(crate) fn synchronises(op: Op) -> bool {
    is_barrier(op) || op.is("gpu.shuffle") || op.is("gpu.warp_execute_on_lane_0")
}

/// What some code does to memory that other threads can reach.
#[derive(Clone, Copy, Default)]
struct Traffic {
    reads: bool,
    writes: bool,
}

impl Traffic {
    fn of(op: Op) -> Traffic {
        if op.has(EXCHANGE)
            || synchronises(op) && op.regions().is_empty()
            || op.text("callee") == Some(marker::CLAUSE)
        {
            return Traffic::default();
        }
        let own = match effect(op) {
            Effect::Reads(address) => Traffic { reads: !is_thread_private(address), writes: false },
            Effect::Writes(address) => Traffic { reads: false, writes: !is_thread_private(address) },
            Effect::Any if op.regions().is_empty() => Traffic { reads: true, writes: true },
            _ => Traffic::default(),
        };
        own.and(Traffic::of_all(&op.blocks().into_iter().flat_map(|block| block.ops()).collect::<Vec<_>>()))
    }

    fn of_all(ops: &[Op]) -> Traffic {
        ops.iter().fold(Traffic::default(), |all, &op| all.and(Traffic::of(op)))
    }

    fn and(self, other: Traffic) -> Traffic {
        Traffic { reads: self.reads || other.reads, writes: self.writes || other.writes }
    }

    fn conflicts_with(self, later: Traffic) -> bool {
        (self.writes && (later.reads || later.writes)) || (self.reads && later.writes)
    }
}

pub(super) fn remove_needless(block: &Block, memory: &Memory) {
    for op in block.function.walk().into_iter().filter(|op| !op.has(COLLECTIVE) && !op.has(EXCHANGE)) {
        // Barriers stand around `op`, so only its own next iteration can follow the end of one of its blocks.
        let repeats = match Nest::of(op) {
            Some(nest) => memory.is_shared_by(block.team_inside(nest)),
            None => op != block.function && !op.is("scf.if"),
        };
        for code in op.blocks().into_iter().filter(|code| code.ops().into_iter().any(is_barrier)) {
            thin_out(&code.ops(), if repeats { Traffic::of(op) } else { Traffic::default() });
        }
    }
}

fn thin_out(ops: &[Op], afterwards: Traffic) {
    let barriers: Vec<Op> = ops.iter().copied().filter(|&op| is_barrier(op)).collect();
    let mut pieces: Vec<Traffic> = ops.split(|&op| is_barrier(op)).map(Traffic::of_all).collect();
    pieces[barriers.len()] = pieces[barriers.len()].and(afterwards);
    let mut unordered = pieces[0];
    for (barrier, &next) in barriers.into_iter().zip(&pieces[1..]) {
        if unordered.conflicts_with(next) {
            unordered = next;
        } else {
            unordered = unordered.and(next);
            barrier.erase();
        }
    }
}
