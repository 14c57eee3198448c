//! Which accesses may happen at the same time on a real device.
//!
//! Here all work runs as it is issued, and all iterations one after the other, so one clock numbers everything. An
//! earlier time is concurrent with now if it lies in an earlier iteration of a loop that is still running, or in work
//! of another queue that has not been waited for.

use std::collections::VecDeque;
use std::ops::Range;

use accc_abi::levels::{GANG, VECTOR};
use accc_abi::sanitizer::access::{ATOMIC, WRITE};

use super::places::PlaceNumber;
use crate::accelerator::Queue;
use crate::records::Place;

const FLAG_BITS: u32 = 2;

/// An access: its time, its place, and the flags `WRITE` and `ATOMIC`.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp(u64);

impl Stamp {
    #[inline]
    pub(super) fn new(time: u64, place: PlaceNumber, flags: i64) -> Self {
        Self(
            (time << PlaceNumber::BITS | u64::from(place.0)) << FLAG_BITS | (flags & (WRITE | ATOMIC)) as u64,
        )
    }

    #[inline]
    pub(super) fn time(self) -> u64 {
        self.0 >> (PlaceNumber::BITS + FLAG_BITS)
    }

    pub(super) fn place(self) -> PlaceNumber {
        PlaceNumber((self.0 >> FLAG_BITS) as u32 & ((1 << PlaceNumber::BITS) - 1))
    }

    #[inline]
    pub(super) fn writes(self) -> bool {
        self.0 & WRITE as u64 != 0
    }

    #[inline]
    fn is_atomic(self) -> bool {
        self.0 & ATOMIC as u64 != 0
    }
}

/// The accesses to an element that a later one may conflict with.
#[derive(Clone, Copy, Default)]
pub(super) struct History {
    pub(super) write: Stamp,
    /// Of several that are concurrent, the first: whatever follows it in order follows the others too.
    read: Stamp,
}

impl History {
    /// Adds an access, and gives one that it conflicts with.
    #[inline(always)]
    pub(super) fn add(&mut self, access: Stamp, is_concurrent: impl Fn(Stamp) -> bool) -> Option<Stamp> {
        let Self { write, read } = *self;
        let (meets_write, meets_read) = (is_concurrent(write), is_concurrent(read));
        let conflicts = |other: Stamp| !(access.is_atomic() && other.is_atomic());
        let conflict = (meets_write && conflicts(write)).then_some(write);
        if !access.writes() {
            if !meets_read || read.is_atomic() && !access.is_atomic() {
                self.read = access;
            }
            return conflict;
        }
        if !meets_write || conflict.is_some() {
            self.write = access;
        }
        // The conflict is harmless if both store one value, and then the first write must not be forgotten.
        if conflict.is_some() && !meets_read {
            self.read = write;
        }
        conflict.or((meets_read && conflicts(read)).then_some(read))
    }

    /// For an access that comes before all later work, and so need not be remembered.
    #[inline]
    pub(super) fn conflict(mut self, access: Stamp, is_concurrent: impl Fn(Stamp) -> bool) -> Option<Stamp> {
        self.add(access, is_concurrent)
    }
}

/// A parallel loop that is running; or, with no levels, the launch, whose iterations are its gangs.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub(super) place: Place,
    levels: i64,
    start: u64,
    iteration: u64,
}

impl Loop {
    /// Whether its iterations share a gang's private data at the same time.
    pub(super) fn divides_gang(self) -> bool {
        self.levels & VECTOR != 0
    }
}

/// What the host, or a queue, has waited for.
#[derive(Clone)]
struct View {
    /// For each queue, the time before which its work is over.
    seen: Vec<u64>,
    /// Nothing before this time is concurrent.
    horizon: u64,
}

impl View {
    const NEW: View = View { seen: Vec::new(), horizon: u64::MAX };

    fn seen(&self, queue: usize) -> u64 {
        self.seen.get(queue).copied().unwrap_or(0)
    }

    fn see(&mut self, queue: usize, time: u64) {
        self.seen.resize(self.seen.len().max(queue + 1), 0);
        self.seen[queue] = self.seen[queue].max(time);
    }

    fn join(&mut self, other: &View) {
        other.seen.iter().enumerate().for_each(|(queue, &time)| self.see(queue, time));
    }

    fn find_horizon(&mut self, queues: &[AsyncQueue]) {
        let first_unseen = |(index, queue): (usize, &AsyncQueue)| {
            Some(queue.work_from(self.seen(index))?.start.max(self.seen(index)))
        };
        self.horizon = queues.iter().enumerate().filter_map(first_unseen).min().unwrap_or(u64::MAX);
    }
}

struct AsyncQueue {
    device: usize,
    number: u8,
    /// The times of its work that the host has not waited for.
    work: VecDeque<Range<u64>>,
    view: View,
}

impl AsyncQueue {
    /// The first work that ends after `time`.
    fn work_from(&self, time: u64) -> Option<&Range<u64>> {
        self.work.get(self.work.partition_point(|work| work.end <= time))
    }
}

/// What makes an earlier access concurrent.
#[derive(Clone, Copy)]
pub(super) enum Rival {
    Iteration(Loop),
    /// Code of another gang, outside the loop that is running.
    Gang(Place),
    Queue(u8),
}

pub(super) struct Order {
    now: u64,
    queues: Vec<AsyncQueue>,
    host: View,
    /// Of the launch or copy that was issued last.
    work: View,
    /// Its queue, unless it is synchronous.
    queue: Option<usize>,
    /// Outermost first.
    loops: Vec<Loop>,
    /// When the outermost gang loops of this launch started and ended, in each gang.
    gang_loops: Vec<(Range<u64>, Place)>,
    /// When the innermost iteration, or else the work, began.
    own_since: u64,
}

impl Order {
    pub(super) fn new() -> Self {
        let (queues, loops, gang_loops) = Default::default();
        Self {
            now: 1,
            queues,
            host: View::NEW,
            work: View::NEW,
            queue: None,
            loops,
            gang_loops,
            own_since: 0,
        }
    }

    #[inline]
    pub(super) fn now(&self) -> u64 {
        self.now
    }

    pub(super) fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    fn index(&mut self, device: usize, queue: Queue) -> Option<usize> {
        let Queue::Async(number) = queue else { return None };
        self.queues.iter().position(|it| (it.device, it.number) == (device, number)).or_else(|| {
            self.queues.push(AsyncQueue { device, number, work: VecDeque::new(), view: View::NEW });
            Some(self.queues.len() - 1)
        })
    }

    fn end_work(&mut self) {
        let end = self.tick();
        if let Some(work) = self.queue.take().and_then(|queue| self.queues[queue].work.back_mut()) {
            work.end = end;
        }
    }

    pub(super) fn begin_work(&mut self, device: usize, queue: Queue) {
        self.end_work();
        self.queue = self.index(device, queue);
        self.work.clone_from(&self.host);
        if let Some(index) = self.queue {
            let queue = &mut self.queues[index];
            match queue.work.back_mut() {
                Some(last) if last.end == self.now => last.end = u64::MAX,
                _ => queue.work.push_back(self.now..u64::MAX),
            }
            self.work.join(&queue.view);
            self.work.see(index, u64::MAX);
            self.work.find_horizon(&self.queues);
            self.host.horizon = self.host.horizon.min(self.now);
        }
        self.work.horizon = self.work.horizon.min(self.now);
        self.loops.clear();
        self.own_since = self.now;
    }

    /// The queue of the present work, unless it is synchronous.
    pub(super) fn queue(&self) -> Option<u8> {
        self.queue.map(|index| self.queues[index].number)
    }

    /// `waiter`, or the host for the synchronous queue, waits for these queues of `source`, or for all of them.
    pub(super) fn wait(&mut self, waiter: (usize, Queue), source: usize, queues: Option<&[Queue]>) {
        self.end_work();
        let waiter = self.index(waiter.0, waiter.1);
        let mut view = waiter.map_or(&self.host, |index| &self.queues[index].view).clone();
        for (index, queue) in self.queues.iter().enumerate() {
            if queue.device == source && queues.is_none_or(|it| it.contains(&Queue::Async(queue.number))) {
                view.join(&queue.view);
                view.see(index, self.now);
            }
        }
        if let Some(index) = waiter {
            self.queues[index].view = view;
            return;
        }
        for (index, queue) in self.queues.iter_mut().enumerate() {
            while queue.work.pop_front_if(|work| work.end <= view.seen(index)).is_some() {}
        }
        view.find_horizon(&self.queues);
        self.host = view;
    }

    pub(super) fn begin_gangs(&mut self, place: Place) {
        self.gang_loops.clear();
        self.begin_loop(place, 0);
    }

    pub(super) fn end_gangs(&mut self) {
        self.loops.clear();
    }

    pub(super) fn begin_loop(&mut self, place: Place, levels: i64) {
        let start = self.tick();
        self.loops.push(Loop { place, levels, start, iteration: start });
        self.own_since = start;
    }

    #[inline]
    pub(super) fn next_iteration(&mut self) {
        self.own_since = self.tick();
        if let Some(innermost) = self.loops.last_mut() {
            innermost.iteration = self.now;
        }
    }

    pub(super) fn end_loop(&mut self) {
        let end = self.tick();
        if let Some(ended) = self.loops.pop().filter(|it| it.levels & GANG != 0 && self.loops.len() == 1) {
            self.gang_loops.push((ended.start..end, ended.place));
        }
        self.own_since = self.loops.last().map_or(end, |outer| outer.iteration);
    }

    #[inline]
    fn rival_loop(&self, time: u64) -> Option<&Loop> {
        self.loops.iter().find(|it| it.start <= time && time < it.iteration)
    }

    #[inline(never)]
    fn rival_queue(&self, view: &View, time: u64) -> Option<u8> {
        let holds = |&(index, queue): &(usize, &AsyncQueue)| {
            time >= view.seen(index) && queue.work_from(time).is_some_and(|work| work.start <= time)
        };
        self.queues.iter().enumerate().find(holds).map(|(_, queue)| queue.number)
    }

    #[inline]
    pub(super) fn meets_host(&self, earlier: Stamp) -> bool {
        earlier.time() >= self.host.horizon && self.rival_queue(&self.host, earlier.time()).is_some()
    }

    #[inline(always)]
    pub(super) fn meets_work(&self, earlier: Stamp) -> bool {
        let time = earlier.time();
        (self.work.horizon..self.own_since).contains(&time)
            && (self.rival_loop(time).is_some() || self.rival_queue(&self.work, time).is_some())
    }

    pub(super) fn rival(&self, earlier: Stamp, of_host: bool) -> Option<Rival> {
        let time = earlier.time();
        let Some(&rival) = self.rival_loop(time).filter(|_| !of_host) else {
            return self.rival_queue(if of_host { &self.host } else { &self.work }, time).map(Rival::Queue);
        };
        if rival.levels != 0 {
            return Some(Rival::Iteration(rival));
        }
        let is_same_loop = |running: &&Loop| {
            let was_there = |(times, place): &(Range<u64>, Place)| {
                times.contains(&time) && place.to_string() == running.place.to_string()
            };
            self.gang_loops.iter().any(was_there)
        };
        Some(
            self.loops
                .get(1)
                .filter(is_same_loop)
                .map_or(Rival::Gang(rival.place), |&it| Rival::Iteration(it)),
        )
    }
}
