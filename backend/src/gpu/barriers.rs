//! Barriers between the pieces of a team's code, and the removal of those that order nothing.

use super::memory::Memory;
use super::single_lane::is_thread_private;
use super::teams::{Block, Team};
use crate::kernel::Nest;
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{Effect, effect};
use accc_ir::{Attribute, Builder, Kind, Module, Op};

pub(super) fn barrier(module: &Module, b: Builder, team: Team) {
    match team {
        Team::Gang => drop(b.op(Kind::GPU_BARRIER).build()),
        Team::Worker => drop(marker::WARP_BARRIER.call(module, b, &[])),
        Team::Lane => {}
    }
}

pub(super) fn shared_memory_barrier(b: Builder) {
    b.op(Kind::GPU_BARRIER).attribute(mark::ONLY_SHARED_MEMORY, Attribute::unit()).build();
}

fn is_barrier(op: Op) -> bool {
    op.is(Kind::GPU_BARRIER) || marker::WARP_BARRIER.is_called_by(op)
}

pub(crate) fn synchronises(op: Op) -> bool {
    is_barrier(op) || op.is(Kind::GPU_SHUFFLE) || op.is(Kind::GPU_WARP_EXECUTE_ON_LANE_0)
}

/// What some code does to memory that other threads can reach.
#[derive(Clone, Copy, Default)]
struct Traffic {
    reads: bool,
    writes: bool,
}

impl Traffic {
    fn of(op: Op) -> Traffic {
        if op.has(mark::EXCHANGE)
            || op.has(mark::UNCHANGED)
            || synchronises(op) && op.regions().is_empty()
            || marker::CLAUSE.is_called_by(op)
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
    for op in
        block.function.walk().into_iter().filter(|op| !op.has(mark::COLLECTIVE) && !op.has(mark::EXCHANGE))
    {
        // Barriers stand around `op`, so only its own next iteration can follow the end of one of its blocks.
        let repeats = match Nest::of(op) {
            Some(nest) => memory.is_shared_by(block.team_inside(nest)),
            None => op != block.function && !op.is(Kind::IF),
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
