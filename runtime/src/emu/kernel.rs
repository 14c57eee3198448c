//! Runs a launch: blocks, warps and lanes one at a time, each in an order drawn from the seed.
//!
//! A warp runs on until its next block-wide barrier before any other moves, which is the widest gap between warps that
//! a GPU allows. A missing barrier then shows in the result.

use std::cell::Cell;
use std::sync::Mutex;

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use fastrand::Rng;

use super::Entry;
use super::heap::Heap;
use super::lane::{Bytes, Meeting, MeetingKind, Pause, RUNNING, Running};
use crate::device::Grid;
use crate::error::{Error, Result, error};
use crate::lock;
use crate::records::Place;

/// Twice what a CUDA thread may have.
const STACK_BYTES: usize = 1 << 20;

static STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

pub(super) struct Launch {
    pub(super) entry: Entry,
    pub(super) grid: Grid,
    pub(super) warp_size: usize,
    pub(super) parameters: Vec<u64>,
    pub(super) seed: u64,
    pub(super) fill: u32,
}

/// The end of a launch before its time; `None` after a logged stop.
type Interruption = Option<Error>;

struct Lane<'a> {
    coroutine: Coroutine<i32, Pause, (), &'a mut DefaultStack>,
    stack: Bytes,
    /// `None` before it starts and after it returns.
    waits_at: Option<Meeting>,
    answer: i32,
}

impl<'a> Lane<'a> {
    fn new(stack: &'a mut DefaultStack, running: &'a Running, body: impl FnOnce() + 'a) -> Self {
        let bytes = Bytes::new(stack.limit().get()..stack.base().get());
        let start = move |yielder: &Yielder<i32, Pause>, _| {
            running.yielder.set(yielder);
            body();
        };
        // SAFETY: the coroutine ends with `Lane`, within `'a`.
        let coroutine = unsafe { Coroutine::with_stack_unchecked(stack, start) };
        Self { coroutine, stack: bytes, waits_at: None, answer: 0 }
    }

    fn resume(&mut self, running: &Running) -> std::result::Result<(), Interruption> {
        running.stack.set(self.stack);
        self.waits_at = match self.coroutine.resume(self.answer) {
            CoroutineResult::Return(()) => None,
            CoroutineResult::Yield(Pause::Meeting(meeting)) => Some(meeting),
            CoroutineResult::Yield(Pause::Fault(error)) => return Err(Some(error)),
            CoroutineResult::Yield(Pause::Exit) => return Err(None),
        };
        Ok(())
    }
}

impl Drop for Lane<'_> {
    fn drop(&mut self) {
        // SAFETY: a suspended lane holds only generated code's frames, which own nothing.
        unsafe { self.coroutine.force_reset() }
    }
}

/// All of `0..count`, without a list: a launch may have billions of blocks.
fn scrambled(count: usize, random: &mut Rng) -> impl Iterator<Item = usize> + use<> {
    let (mask, offset, factor) = (count.next_power_of_two() - 1, random.usize(..), random.usize(..) | 1);
    (0..=mask)
        .map(move |index| index.wrapping_mul(factor).wrapping_add(offset) & mask)
        .map(|index| index ^ (index >> 1))
        .filter(move |&it| it < count)
}

/// Where the lanes wait, or `None` if they have returned. They must agree.
fn common_meeting(lanes: &[Lane], group: &str, block: usize) -> Result<Option<Meeting>> {
    let Some(meeting) = lanes.iter().find_map(|lane| lane.waits_at) else { return Ok(None) };
    let is_there =
        |lane: &&Lane| lane.waits_at.is_some_and(|it| it.kind == meeting.kind && it.site == meeting.site);
    let Some(stray) = lanes.iter().find(|lane| !is_there(lane)) else { return Ok(Some(meeting)) };
    let name = |meeting: Meeting| if meeting.kind == MeetingKind::Shuffle { "shuffle" } else { "barrier" };
    let (arrived, all) = (lanes.iter().filter(is_there).count(), lanes.len());
    let elsewhere = match stray.waits_at {
        Some(other) => format!("another waits at the {} at {}", name(other), Place::of(other.site)),
        None => "another has left the region".to_owned(),
    };
    Err(error!("only {arrived} of the {all} lanes of {group} reach this {}", name(meeting))
        .note(format!("in gang {block}; {elsewhere}"))
        .at(Place::of(meeting.site)))
}

impl Launch {
    pub(super) fn run(&self, heap: &mut Heap) -> Result {
        if heap.has_stopped {
            return Ok(());
        }
        let mut stacks = lock(&STACKS);
        while stacks.len() < if self.entry.synchronises { self.threads() } else { 1 } {
            let stack = DefaultStack::new(STACK_BYTES);
            stacks
                .push(stack.map_err(|cause| error!("no memory for the stack of an emulated lane: {cause}"))?);
        }
        let mut shared = vec![0u128; self.grid.shared_bytes.div_ceil(16)];
        let bytes_at = |start: usize, length: usize| Bytes::new(start..start + length);
        let running = Running {
            grid: self.grid,
            heap,
            shared: bytes_at(shared.as_mut_ptr() as usize, self.grid.shared_bytes),
            read_only: [
                bytes_at(self.entry.image.code as usize, self.entry.image.code_bytes as usize),
                bytes_at(self.parameters.as_ptr() as usize, size_of_val(&*self.parameters)),
            ],
            block: Cell::new(0),
            thread: Cell::new(0),
            stack: Cell::default(),
            yielder: Cell::new(std::ptr::null()),
            recent: Default::default(),
        };
        RUNNING.set(&running);
        let mut random = Rng::with_seed(self.seed);
        let outcome = (0..).zip(scrambled(self.grid.gangs, &mut random)).try_for_each(|(turn, block)| {
            // The sanitizer finds races in any order, and should name the same element whatever the seed.
            let block = if crate::sanitizer::is_on() { turn } else { block };
            running.block.set(block);
            running.shared.poison(self.fill);
            if self.entry.synchronises {
                self.run_in_step(&running, &mut stacks, &mut random)
            } else {
                self.run_apart(&running, &mut stacks[0], &mut random)
            }
        });
        RUNNING.set(std::ptr::null());
        heap.has_stopped = matches!(outcome, Err(None));
        outcome.err().flatten().map_or(Ok(()), Err)
    }

    fn threads(&self) -> usize {
        self.grid.workers * self.grid.lanes
    }

    fn run_lane(&self) {
        unsafe { (self.entry.lane)(self.parameters.as_ptr()) }
    }

    /// Plain calls. They share one coroutine only so that a fault can abandon them.
    fn run_apart(
        &self,
        running: &Running,
        stack: &mut DefaultStack,
        random: &mut Rng,
    ) -> std::result::Result<(), Interruption> {
        let order = scrambled(self.threads(), random);
        let mut all = Lane::new(stack, running, || {
            for thread in order {
                running.thread.set(thread);
                self.run_lane();
            }
        });
        all.resume(running)?;
        all.waits_at.map_or(Ok(()), |meeting| {
            let error = error!("this kernel synchronises, but was not compiled as one that does");
            Err(Some(error.at(Place::of(meeting.site))))
        })
    }

    fn run_in_step(
        &self,
        running: &Running,
        stacks: &mut [DefaultStack],
        random: &mut Rng,
    ) -> std::result::Result<(), Interruption> {
        let stacks = stacks.iter_mut().take(self.threads());
        let mut lanes: Vec<Lane> =
            stacks.map(|stack| Lane::new(stack, running, || self.run_lane())).collect();
        loop {
            for warp in scrambled(self.threads().div_ceil(self.warp_size), random) {
                let first = warp * self.warp_size;
                let end = (first + self.warp_size).min(self.threads());
                self.run_warp(running, &mut lanes[first..end], first, random)?;
            }
            if common_meeting(&lanes, "a gang", running.block.get())?.is_none() {
                return Ok(());
            }
        }
    }

    /// To its next block-wide barrier, or to its end.
    fn run_warp(
        &self,
        running: &Running,
        lanes: &mut [Lane],
        first_thread: usize,
        random: &mut Rng,
    ) -> std::result::Result<(), Interruption> {
        loop {
            for lane in scrambled(lanes.len(), random) {
                running.thread.set(first_thread + lane);
                lanes[lane].resume(running)?;
            }
            match common_meeting(lanes, "a warp", running.block.get())?.map(|meeting| meeting.kind) {
                None | Some(MeetingKind::Barrier) => return Ok(()),
                Some(MeetingKind::WarpBarrier) => {}
                Some(MeetingKind::Shuffle) => {
                    for lane in 0..lanes.len() {
                        let source =
                            lanes[lane].waits_at.map_or(0, |it| it.source as usize & (self.warp_size - 1));
                        let offer = lanes.get(source).and_then(|source| source.waits_at);
                        lanes[lane].answer = offer.map_or(self.fill as i32, |offer| offer.value);
                    }
                }
            }
        }
    }
}
