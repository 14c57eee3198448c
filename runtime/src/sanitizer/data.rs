//! What mapping, copying and freeing do to the shadow.

use std::ops::Range;
use std::rc::Rc;

use accc_abi::sanitizer::access::WRITE;

use super::Sanitizer;
use super::access::{Access, Side};
use super::blocks::{Block, moved};
use super::order::Stamp;
use super::places::PlaceNumber;
use super::report::Actor;
use super::shadow::{Mark, State, by_page, memory};
use crate::records::{Place, Text};
use crate::section::Section;

/// One contiguous run of a transfer.
pub(super) struct Copy {
    pub(super) from: (Side, Range<usize>),
    pub(super) to: (Side, Range<usize>),
    pub(super) place: PlaceNumber,
}

impl Sanitizer {
    pub(super) fn add_block(&mut self, block: Block) {
        let (device, unwritten) = (block.device.clone(), Mark::plain(State::Unwritten));
        let is_borrowed = self.blocks.allocation(device.start).is_some();
        if !is_borrowed && block.sections.iter().any(Section::has_gaps) {
            self.shadow.reset(device.clone(), Mark::plain(State::Gap));
            for run in block.sections.iter().flat_map(Section::planes).flat_map(|plane| plane.runs()) {
                self.shadow.fill(moved(&run, block.shift), unwritten);
            }
        } else if !is_borrowed {
            self.shadow.reset(device.clone(), unwritten);
        }
        if block.is_mapping() {
            // The next write on either side must find the other, unless that is unwritten.
            let joined = if is_borrowed { Mark::SHARED } else { Mark::plain(State::Owned) };
            self.shadow.change(block.host(), |mark| match mark.state {
                State::Untracked | State::Owned => joined,
                _ => mark,
            });
            self.shadow.change(device, |mark| if mark.state == State::Owned { Mark::SHARED } else { mark });
        }
        self.blocks.insert(block);
    }

    pub(super) fn remove_block(&mut self, block: &Rc<Block>, place: PlaceNumber) {
        let wrong = if block.is_mapping() { self.unexcused(Side::Host, block.host()) } else { Vec::new() };
        for (run, mark) in wrong.into_iter().filter(|(_, mark)| mark.state == State::Stale) {
            // Another device may hold the newer value.
            if !self.shadow.mark(run.start.wrapping_add(block.shift)).state.is_wrong() {
                self.lose(run, mark, State::Dropped, place);
            }
        }
        self.blocks.remove(block);
        if self.blocks.allocation(block.device.start).is_some() {
            self.shadow
                .change(block.device.clone(), |it| if it.state == State::Stale { Mark::SHARED } else { it });
        } else {
            self.shadow.reset(block.device.clone(), Mark::UNTRACKED);
            self.foreign.forget(block.device.clone());
        }
    }

    pub(super) fn share(&mut self, bytes: Range<usize>, clause: Option<(&Section, Place)>) {
        let Some((section, place)) = clause else {
            return self.shadow.reset(bytes, Mark::plain(State::Owned));
        };
        if self.blocks.in_place.get(&bytes.start).is_none_or(|known| known.device.end < bytes.end) {
            self.shadow.change(bytes.clone(), |it| {
                if it == Mark::UNTRACKED { Mark::plain(State::Owned) } else { it }
            });
        }
        let (sections, since) = (vec![section.clone()], self.order.now());
        let block = Block { device_number: 0, device: bytes, shift: 0, sections, place, since };
        self.blocks.in_place.insert(block.device.start, Rc::new(block));
    }

    /// The write that `stale` names is lost at `place`.
    fn lose(&mut self, bytes: Range<usize>, stale: Mark, state: State, place: PlaceNumber) -> Mark {
        let lost = Mark::new(state, stale.place());
        self.losses.insert(stale.place(), (place, self.order.now()));
        self.shadow.fill(bytes, lost);
        lost
    }

    /// Checks that the present work may read or write `bytes` as a whole, and notes that it does.
    pub(super) fn claim(
        &mut self,
        actor: Actor,
        (side, bytes): &(Side, Range<usize>),
        place: PlaceNumber,
        flags: i64,
    ) {
        let stamp = Stamp::new(self.order.now(), place, flags);
        let is_host = actor == Actor::Deallocation;
        let is_queued = !is_host && self.order.queue().is_some();
        for piece in by_page(bytes.clone()) {
            let (order, Some(page)) = (&self.order, self.shadow.page(piece.start)) else { continue };
            if is_queued {
                page.keep_histories();
            }
            let meets = |earlier| if is_host { order.meets_host(earlier) } else { order.meets_work(earlier) };
            let mut conflict = None;
            let histories = page.histories(&piece);
            let size = piece.len() / histories.len().max(1);
            for (address, history) in piece.step_by(size).zip(histories) {
                conflict = conflict.or(history.add(stamp, meets).map(|earlier| (address, earlier)));
            }
            if let Some((address, earlier)) = conflict {
                let access = Access { side: *side, place, address, bytes: size, flags, new: 0 };
                self.report_unwaited(actor, &access, earlier);
            }
        }
    }

    /// Called before the bytes move.
    pub(super) fn copy(&mut self, Copy { from, to, place }: Copy) {
        let ((from_side, source), (to_side, target)) = (from.clone(), to.clone());
        let shift = target.start.wrapping_sub(source.start);
        let changes = memory(source.start, source.len()) != memory(target.start, target.len());
        self.claim(Actor::Copy, &from, place, 0);
        self.claim(Actor::Copy, &to, place, if changes { WRITE } else { 0 });

        let wrong = self.unexcused(from_side, source.clone());
        let on_device = if to_side == Side::Device {
            (target.start, shift)
        } else {
            (source.start, shift.wrapping_neg())
        };
        let is_within_mapping = from_side != to_side
            && self.blocks.mapping(on_device.0).is_some_and(|it| it.shift == on_device.1);
        if !is_within_mapping {
            self.outdate_others(to_side, &target, place);
            self.shadow.fill(target, Mark::new(State::Owned, place));
        } else {
            if to_side == Side::Host && changes && self.blocks.over(&target).count() > 1 {
                self.outdate_others(Side::Host, &target, place);
            }
            self.shadow.fill(source, Mark::new(State::Shared, place));
            self.shadow.fill(target, Mark::new(State::Shared, place));
        }
        for (run, mark) in wrong {
            self.shadow.fill(run.clone(), mark);
            let carried = match mark.state {
                State::Stale if is_within_mapping => {
                    let state =
                        if to_side == Side::Host { State::HostWriteLost } else { State::DeviceWriteLost };
                    self.lose(run.clone(), mark, state, place)
                }
                State::Stale => {
                    let (address, bytes) = (run.start, run.len());
                    self.report_read(
                        &Access { side: from_side, place, address, bytes, flags: 0, new: 0 },
                        address,
                    );
                    continue;
                }
                State::Unwritten | State::Gap => Mark::new(State::Garbage, place),
                _ => mark,
            };
            self.shadow.fill(moved(&run, shift), carried);
            if to_side == Side::Host {
                self.shadow.take_snapshot(moved(&run, shift), run.start);
            }
        }
    }

    pub(super) fn discard(&mut self, scalar: Range<usize>, name: Text, place: PlaceNumber) {
        self.discarded.insert(scalar.start, name);
        self.shadow.take_snapshot(scalar.clone(), scalar.start);
        self.shadow.fill(scalar, Mark::new(State::Discarded, place));
    }

    /// The scalar at `address`, if a region has discarded its value, may be used all the same.
    pub(super) fn forgive_discard(&mut self, address: usize, bytes: usize) {
        if self.shadow.mark(address).state == State::Discarded {
            self.shadow.change(address..address + bytes, |it| {
                if it.state == State::Discarded { Mark::SHARED } else { it }
            });
        }
    }

    /// Without a place, the program is ending, and what it leaves on the device is no mistake.
    pub(super) fn free(&mut self, host: Range<usize>, place: Option<PlaceNumber>) {
        if let Some(place) = place {
            let mapped = self.blocks.over(&host).next().cloned();
            mapped.into_iter().for_each(|block| self.report_freed(&block, place));
            self.claim(Actor::Deallocation, &(Side::Host, host.clone()), place, WRITE);
        }
        self.blocks.forget_past(&host);
        self.blocks.in_place.extract_if(host.clone(), |_, _| true).for_each(drop);
        self.foreign.forget(host.clone());
        self.shadow.reset(host, Mark::UNTRACKED);
    }
}
