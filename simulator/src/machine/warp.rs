//! A warp's state: its lanes in groups that are at one instruction, and their call frames.

use std::cell::Cell;

use fastrand::Rng;

use super::memory::{GARBAGE, garbage};
use super::races::Fences;
use crate::ptx::{Function, Lanes, Row, Source, WARP_SIZE, each_lane};
use crate::settings::Warps;

/// One call of a function, by some of the lanes.
pub(super) struct Frame<'a> {
    pub(super) function: &'a Function,
    pub(super) registers: Vec<Row>,
    /// The parameter space of each lane in turn.
    parameters: Vec<u8>,
    /// The caller's frame, and the position of the call.
    pub(super) caller: Option<(usize, usize)>,
    pub(super) depth: usize,
    /// The end of its variables in a lane's local memory.
    pub(super) stack_end: usize,
    /// The lanes that have not left it.
    pub(super) lanes: Lanes,
}

impl<'a> Frame<'a> {
    pub(super) fn new(function: &'a Function, lanes: Lanes) -> Self {
        let undefined = u64::from(GARBAGE) << 32 | u64::from(GARBAGE);
        Self {
            function,
            registers: vec![std::array::from_fn(|_| Cell::new(undefined)); function.registers],
            parameters: garbage(function.parameter_bytes * WARP_SIZE),
            caller: None,
            depth: 0,
            stack_end: function.local_bytes,
            lanes,
        }
    }

    #[inline]
    pub(super) fn row(&self, source: Source) -> &Row {
        match source {
            Source::Register(register) => &self.registers[register],
            Source::Constant(index) => &self.function.constants[index],
        }
    }

    pub(super) fn parameters(&mut self, lane: usize) -> &mut [u8] {
        &mut self.parameters[lane * self.function.parameter_bytes..][..self.function.parameter_bytes]
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Ready,
    /// Ready, but it has been spinning, so the others go first.
    GivingWay,
    /// At an instruction that waits for other lanes of the warp.
    Meeting,
    AtBarrier,
}

#[derive(Clone, Copy)]
pub(super) struct Group {
    pub(super) lanes: Lanes,
    pub(super) frame: usize,
    pub(super) position: usize,
    pub(super) state: State,
    /// Since it last gave way.
    pub(super) laps: u32,
}

pub(super) struct Warp<'a> {
    pub(super) first_thread: usize,
    pub(super) groups: Vec<Group>,
    /// The first is the kernel's. One without lanes is free.
    pub(super) frames: Vec<Frame<'a>>,
    pub(super) stacks: [Vec<u8>; WARP_SIZE],
    pub(super) fences: [Fences; WARP_SIZE],
    pub(super) last_barrier: u32,
    /// The lanes that ended with `ret`. Unlike those that `exit`, they have promised to miss no barrier.
    pub(super) returned: Lanes,
}

impl<'a> Warp<'a> {
    pub(super) fn new(first_thread: usize) -> Self {
        let (stacks, fences) = Default::default();
        Self {
            first_thread,
            groups: Vec::new(),
            frames: Vec::new(),
            stacks,
            fences,
            last_barrier: 0,
            returned: 0,
        }
    }

    pub(super) fn live(&self) -> Lanes {
        self.groups.iter().fold(0, |all, group| all | group.lanes)
    }

    /// Lanes that are at the same place in the same state become one group.
    pub(super) fn add(&mut self, group: Group) {
        let place = |it: &Group| (it.frame, it.position, it.state);
        match self.groups.iter_mut().find(|other| place(other) == place(&group)) {
            _ if group.lanes == 0 => {}
            Some(other) => {
                *other = Group { lanes: other.lanes | group.lanes, laps: other.laps.max(group.laps), ..group }
            }
            None => self.groups.push(group),
        }
    }

    pub(super) fn wake(&mut self, state: State, advance: usize) {
        while let Some(index) = self.groups.iter().position(|group| group.state == state) {
            let group = self.groups.swap_remove(index);
            self.add(Group { state: State::Ready, position: group.position + advance, ..group });
        }
    }

    /// Takes out the group that runs next.
    pub(super) fn choose(&mut self, warps: Warps, random: &mut Rng) -> Option<Group> {
        /// Drifting further apart would cost much time, and show little more.
        const MOST_GROUPS: usize = 4;
        if !self.groups.iter().any(|group| group.state == State::Ready) {
            self.wake(State::GivingWay, 0);
        }
        let ready = (0..self.groups.len()).filter(|&index| self.groups[index].state == State::Ready);
        let index = match warps {
            Warps::Independent => ready.min_by_key(|_| random.u32(..))?,
            _ => ready.min_by_key(|&index| {
                let group = &self.groups[index];
                (std::cmp::Reverse(self.frames[group.frame].depth), group.position)
            })?,
        };
        let mut group = self.groups.swap_remove(index);
        if warps == Warps::Independent && self.groups.len() + 2 <= MOST_GROUPS {
            let behind = group.lanes & random.u32(..);
            if behind != group.lanes {
                self.add(Group { lanes: behind, ..group });
                group.lanes &= !behind;
            }
        }
        Some(group)
    }

    /// Where `group` next comes up with lanes that wait to run.
    pub(super) fn next_join(&self, group: &Group) -> usize {
        let is_ahead =
            |it: &&Group| it.state == State::Ready && it.frame == group.frame && it.position > group.position;
        self.groups.iter().filter(is_ahead).map(|other| other.position).min().unwrap_or(usize::MAX)
    }

    /// The values that the group's lanes have in `source`, each with the lanes that have it.
    pub(super) fn split_by(&self, group: &Group, source: Source) -> Vec<(u64, Lanes)> {
        let (row, mut parts) = (self.frames[group.frame].row(source), Vec::<(u64, Lanes)>::new());
        for lane in each_lane(group.lanes) {
            match parts.iter_mut().find(|part| part.0 == row[lane].get()) {
                Some(part) => part.1 |= 1 << lane,
                None => parts.push((row[lane].get(), 1 << lane)),
            }
        }
        parts
    }

    /// Returns its number.
    pub(super) fn push_frame(&mut self, frame: Frame<'a>) -> usize {
        let free = self.frames.iter().position(|frame| frame.lanes == 0).unwrap_or(self.frames.len());
        self.frames.splice(free..(free + 1).min(self.frames.len()), [frame]);
        free
    }
}
