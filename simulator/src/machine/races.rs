//! Finds communication that the PTX memory model does not order, whatever order the threads happen to run in.
//!
//! Barriers order a block or a warp. A fence and then a strong write publish what a thread has seen; a strong read of
//! the same address and then a fence acquire it. A write that changes nothing can race with nothing.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::shadow::{Cell, Shadow, Spread, Stamp};
use crate::ptx::{Result, Sharing, WARP_SIZE};

/// Addresses, each with the time up to which its releases count.
pub(super) type Acquisitions = FxHashMap<u64, u32>;

/// What a thread's fences have done.
#[derive(Default)]
pub(super) struct Fences {
    /// At its last releasing fence: up to when it had seen its own accesses, its warp's and its block's.
    seen: Option<[u32; 3]>,
    observed: Acquisitions,
    pub(super) acquired: Acquisitions,
}

struct Release {
    /// Accesses before this time are published.
    seen: u32,
    time: u32,
}

/// By the threads whose accesses they publish. Oldest first.
type Releases = FxHashMap<(u32, u16, Spread), Vec<Release>>;

pub(super) struct History {
    start: u32,
    pub(super) now: u32,
    /// By address.
    releases: FxHashMap<u64, Releases>,
}

/// A thread that makes an access.
#[derive(Clone, Copy)]
pub(super) struct Witness<'a> {
    pub(super) block: u32,
    pub(super) thread: u16,
    /// The times of the last barriers of its warp and of its block.
    pub(super) barriers: [u32; 2],
    /// Its own, and those that barriers have passed on to it.
    pub(super) acquired: [&'a Acquisitions; 2],
}

fn team(block: u32, thread: u16, spread: Spread) -> (u32, u16, Spread) {
    let size = [1, WARP_SIZE as u16, u16::MAX, u16::MAX][spread as usize];
    (block, thread / size, spread)
}

const TEAMS: [Spread; 3] = [Spread::Thread, Spread::Warp, Spread::Block];

impl Witness<'_> {
    /// The smallest team that holds it and the stamp's threads.
    #[inline]
    fn distance(&self, stamp: &Stamp) -> Spread {
        let distance = match stamp.thread ^ self.thread {
            _ if stamp.block != self.block => Spread::Grid,
            0 => Spread::Thread,
            differing if (differing as usize) < WARP_SIZE => Spread::Warp,
            _ => Spread::Block,
        };
        distance.max(stamp.spread)
    }
}

impl History {
    pub(super) fn after(time: u32) -> Self {
        Self { start: time + 1, now: time + 1, releases: FxHashMap::default() }
    }

    /// A time after every access so far.
    pub(super) fn tick(&mut self) -> u32 {
        self.now += 1;
        self.now
    }

    #[inline]
    fn is_ordered(&self, stamp: &Stamp, witness: &Witness) -> bool {
        let [warp, block] = witness.barriers;
        stamp.time < self.start
            || match witness.distance(stamp) {
                Spread::Thread => true,
                Spread::Warp => stamp.time < warp.max(block),
                Spread::Block => stamp.time < block,
                Spread::Grid => false,
            }
            || !self.releases.is_empty() && self.is_acquired(stamp, witness)
    }

    fn is_acquired(&self, stamp: &Stamp, witness: &Witness) -> bool {
        witness.acquired.into_iter().flatten().any(|(address, &until)| {
            TEAMS.into_iter().filter(|&spread| spread >= stamp.spread).any(|spread| {
                let releases = self.releases[address].get(&team(stamp.block, stamp.thread, spread));
                let releases = releases.map_or(&[][..], Vec::as_slice);
                releases
                    .get(releases.partition_point(|it| it.seen <= stamp.time))
                    .is_some_and(|it| it.time <= until)
            })
        })
    }

    #[inline]
    fn stamp(&self, witness: &Witness, is_strong: bool) -> Stamp {
        Stamp {
            block: witness.block,
            thread: witness.thread,
            spread: Spread::Thread,
            is_strong,
            time: self.now,
        }
    }

    #[inline]
    fn require_order(&self, earlier: &Stamp, did: &str, witness: &Witness, is_strong: bool) -> Result {
        if is_strong && earlier.is_strong || self.is_ordered(earlier, witness) {
            Ok(())
        } else {
            Err(race(earlier, did))
        }
    }

    #[inline]
    pub(super) fn read(
        &self,
        shadow: &mut Shadow,
        bytes: Range<usize>,
        sharing: Sharing,
        witness: &Witness,
    ) -> Result {
        let is_strong = sharing == Sharing::Strong;
        for Cell { write, read, promised_constant } in shadow.cells(bytes).0 {
            if sharing == Sharing::ReadOnly {
                if write.time >= self.start {
                    return Err("ld.global.nc reads data that this launch has written".to_owned());
                }
                let spread = if promised_constant.time < self.start {
                    Spread::Thread
                } else {
                    witness.distance(promised_constant)
                };
                *promised_constant = Stamp { spread, ..self.stamp(witness, false) };
                continue;
            }
            if write.spread == Spread::Thread {
                self.require_order(write, "wrote", witness, is_strong)?;
            }
            // One stamp stands for all the reads that nothing orders. Weak ones matter more.
            match self.is_ordered(read, witness) {
                true => *read = self.stamp(witness, is_strong),
                false if is_strong && !read.is_strong => {}
                false if read.is_strong && !is_strong => *read = self.stamp(witness, false),
                false => *read = Stamp { spread: witness.distance(read), ..self.stamp(witness, is_strong) },
            }
        }
        Ok(())
    }

    /// `changed` has a bit for each of the bytes that gets another value.
    #[inline]
    pub(super) fn write(
        &self,
        shadow: &mut Shadow,
        bytes: Range<usize>,
        changed: u32,
        is_strong: bool,
        witness: &Witness,
    ) -> Result {
        let (cells, size) = shadow.cells(bytes);
        for (position, Cell { write, read, promised_constant }) in cells.iter_mut().enumerate() {
            if changed >> (position * size) & ((1 << size) - 1) == 0 {
                // Threads that all store one value may each read it back. The stamp's spread says so.
                if !is_strong && !self.is_ordered(write, witness) {
                    write.spread = witness.distance(write);
                }
                continue;
            }
            // A thread may replace what only it has read: programs pass one array as both input and output.
            if promised_constant.time >= self.start && witness.distance(promised_constant) != Spread::Thread {
                return Err("a store changes data that another thread has read with ld.global.nc".to_owned());
            }
            self.require_order(write, "wrote", witness, is_strong)?;
            self.require_order(read, "read", witness, is_strong)?;
            *write = self.stamp(witness, is_strong);
        }
        Ok(())
    }

    pub(super) fn fence(
        &mut self,
        fences: &mut Fences,
        [warp, block]: [u32; 2],
        acquires: bool,
        releases: bool,
    ) {
        if acquires {
            fences.acquired.extend(fences.observed.drain());
        }
        if releases {
            fences.seen = Some([self.tick(), warp, block]);
        }
    }

    /// A strong read of `address`.
    pub(super) fn observe(&self, fences: &mut Fences, address: u64) {
        if self.releases.contains_key(&address) {
            fences.observed.insert(address, self.now);
        }
    }

    /// A strong write to `address`.
    pub(super) fn publish(&mut self, fences: &Fences, block: u32, thread: u16, address: u64) {
        let Some(seen) = fences.seen else { return };
        let time = self.tick();
        for (spread, seen) in TEAMS.into_iter().zip(seen) {
            let releases =
                self.releases.entry(address).or_default().entry(team(block, thread, spread)).or_default();
            if releases.last().is_none_or(|last| last.seen < seen) {
                releases.push(Release { seen, time });
            }
        }
    }
}

#[cold]
fn race(earlier: &Stamp, did: &str) -> String {
    let others = if earlier.spread == Spread::Thread { "" } else { ", among others," };
    format!(
        "a race: thread {} of block {}{others} {did} this data, with no barrier or fence in between",
        earlier.thread, earlier.block
    )
}
