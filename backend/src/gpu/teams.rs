//! The threads of a block, and which of them run each piece of a kernel together.

use super::Hardware;
use crate::kernel::{Levels, Nest, Share};
use crate::rewrite::motion::prologue;
use accc_ir::{Attribute, Builder, Error, Kind, Op, Type, Value};

/// The threads that stand for one gang, one worker or one lane. All of a team run its code, on equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Team {
    /// The whole block.
    Gang,
    /// One warp.
    Worker,
    /// One thread.
    Lane,
}

/// A kernel's view of its block. The values are defined at the kernel's start.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) function: Op,
    /// After the values below, before the kernel's own code.
    pub(super) start: Builder,
    pub(super) warp_size: i64,
    /// See [`Hardware`].
    pub(super) is_plain: bool,
    pub(super) gang: Value,
    /// This thread among the block's.
    pub(super) threads: Share,
    /// Its warp among the block's.
    pub(super) warps: Share,
    /// This thread among its warp's.
    pub(super) lanes: Share,
    /// Otherwise a block is one thread.
    pub(super) is_divided: bool,
}

pub(super) fn index(b: Builder, kind: Kind, dimension: &str) -> Value {
    let dimension = Attribute::parse(&format!("#gpu<dim {dimension}>"));
    b.to_i64(b.op(kind).attribute("dimension", dimension).value(Type::index()))
}

impl Block {
    pub(super) fn new(function: Op, Hardware { warp_size, is_plain, .. }: Hardware) -> Result<Block, Error> {
        let nests = Nest::inside(function);
        nests.iter().try_for_each(|&nest| check_nesting(nest))?;
        let has_workers = nests.iter().any(|nest| nest.levels().worker);
        let has_lanes = nests.iter().any(|nest| nest.levels().vector);
        if has_workers && has_lanes {
            nests.into_iter().for_each(keep_all_threads_busy);
        }

        let b = prologue(function);
        let along = |dimension| Share {
            index: index(b, Kind::GPU_THREAD_ID, dimension),
            count: index(b, Kind::GPU_BLOCK_DIM, dimension),
        };
        let width = b.i64(warp_size);
        let (threads, warps, lane) = if has_workers && has_lanes {
            let lane = along("x").index;
            let warps = along("y");
            (warps.divided(b, Share { index: lane, count: width }), warps, lane)
        } else {
            let threads = along(if has_workers { "y" } else { "x" });
            let in_warps = |value| b.apply(Kind::DIVUI, &[value, width]);
            let warps = Share { index: in_warps(threads.index), count: in_warps(threads.count) };
            (threads, warps, b.apply(Kind::REMUI, &[threads.index, width]))
        };
        let (gang, lanes) = (index(b, Kind::GPU_BLOCK_ID, "x"), Share { index: lane, count: width });
        Ok(Block {
            function,
            start: b,
            warp_size,
            is_plain,
            gang,
            threads,
            warps,
            lanes,
            is_divided: has_workers || has_lanes,
        })
    }

    /// The team that runs an iteration of `nest`.
    pub(super) fn team_inside(&self, nest: Nest) -> Team {
        let levels = nest.levels();
        let has_vector_loops = || Nest::inside(nest.0).iter().any(|inner| inner.levels().vector);
        match levels {
            Levels { vector: true, .. } => Team::Lane,
            Levels { worker: true, .. } if has_vector_loops() => Team::Worker,
            Levels { worker: true, .. } => Team::Lane,
            _ => self.team_of(nest.0),
        }
    }

    /// The team that runs `op`.
    pub(super) fn team_of(&self, op: Op) -> Team {
        match Nest::around(op).next() {
            Some(nest) => self.team_inside(nest),
            None if self.is_divided => Team::Gang,
            None => Team::Lane,
        }
    }

    /// This thread's team of the kind `inner`, among those in its team of the kind `outer`.
    pub(super) fn share(&self, b: Builder, outer: Team, inner: Team) -> Share {
        match (outer, inner) {
            (Team::Gang, Team::Worker) => self.warps,
            (Team::Gang, Team::Lane) => self.threads,
            (Team::Worker, Team::Lane) => self.lanes,
            _ => Share::all(b),
        }
    }
}

fn check_nesting(nest: Nest) -> Result<(), Error> {
    let inner = nest.levels();
    let conflicts = |outer: Levels| match inner.gang {
        Some(dimension) => outer.divides_gang() || outer.gang.is_some_and(|other| other <= dimension),
        None => outer.vector || (outer.worker && inner.worker),
    };
    if Nest::around(nest.0).any(|outer| conflicts(outer.levels())) {
        return Err(Error::at(
            nest.0.location(),
            "this loop's level of parallelism is already used up where it is called",
        ));
    }
    Ok(())
}

/// A loop that names one of the two levels, and has no loop of the other around or inside it, takes both.
fn keep_all_threads_busy(nest: Nest) {
    let levels = nest.levels();
    let is_alone =
        !Nest::around(nest.0).chain(Nest::inside(nest.0)).any(|other| other.levels().divides_gang());
    if levels.divides_gang() && is_alone {
        nest.set_levels(Levels { worker: true, vector: true, ..levels });
    }
}
