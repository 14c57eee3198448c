//! Code that announces none of its accesses, such as MPI. It may keep an address, and write through it in any later call.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::Sanitizer;
use super::access::{Access, Side};
use super::blocks::{Block, moved};
use super::order::{Rival, Stamp};
use super::places::PlaceNumber;
use super::shadow::{Mark, State, by_page, memory};

const WIDEST_SCALAR: usize = 16;

#[derive(Default)]
pub(super) struct Foreign {
    /// What it has been given, and by which call last.
    addresses: BTreeMap<usize, PlaceNumber>,
    last_call: u64,
    /// Whether the data that it can reach has been searched for its writes since.
    is_searched: bool,
}

impl Foreign {
    pub(super) fn forget(&mut self, bytes: Range<usize>) {
        self.addresses.extract_if(bytes, |_, _| true).for_each(drop);
    }
}

impl Sanitizer {
    pub(super) fn call_foreign(&mut self, place: PlaceNumber, address: usize) {
        (self.foreign.last_call, self.foreign.is_searched) = (self.order.tick(), false);
        self.foreign.addresses.insert(address, place);
        self.forgive_discard(address, WIDEST_SCALAR);
    }

    pub(super) fn may_be_foreign(&self, side: Side, address: usize, wrong_since: u64) -> bool {
        if self.foreign.last_call <= wrong_since {
            return false;
        }
        self.block_at(side, address).is_some_and(|(block, host)| {
            let lowest = address.saturating_sub(host.wrapping_sub(block.lowest_host_address()));
            self.foreign.last_call > block.since
                && self.foreign.addresses.range(lowest..=address).next().is_some()
        })
    }

    /// Outdates the device's copy of what foreign code has changed on the host.
    pub(super) fn find_foreign_writes(&mut self) {
        if std::mem::replace(&mut self.foreign.is_searched, true) {
            return;
        }
        let given =
            self.foreign.addresses.keys().flat_map(|&it| self.blocks.over(&(it..it.saturating_add(1))));
        let blocks: BTreeMap<usize, Rc<Block>> = given.map(|it| (it.device.start, it.clone())).collect();
        for block in blocks.into_values() {
            // With both addresses, it may have written either copy.
            if self.foreign.addresses.range(block.device.clone()).next().is_none() {
                by_page(block.host()).for_each(|piece| self.find_writes_in_page(&block, piece));
            }
        }
    }

    fn find_writes_in_page(&mut self, block: &Block, piece: Range<usize>) {
        let differs = |bytes: &Range<usize>| {
            memory(bytes.start, bytes.len()) != memory(bytes.start.wrapping_add(block.shift), bytes.len())
        };
        let Some(page) = self.shadow.page(piece.start).filter(|_| differs(&piece)) else { return };
        page.cells(&piece);
        let size = page.cell_bytes();
        for cell in piece.step_by(size).map(|start| start..start + size) {
            let mark = self.shadow.mark(cell.start);
            let is_written = match mark.state {
                State::Stale => self.shadow.has_changed(&cell),
                _ => mark.is_copied() && self.shadow.mark(moved(&cell, block.shift).start).is_copied(),
            };
            if is_written && differs(&cell) {
                let nearest = self.foreign.addresses.range(block.host().start..cell.end).next_back();
                let Some((_, &place)) = nearest else { continue };
                self.outdate_others(Side::Host, &cell, place);
                self.shadow.fill(cell, Mark::new(State::Owned, place));
            }
        }
    }

    /// MPI is about to send a buffer. How much of it depends on a type that only MPI knows, so its start stands for it.
    pub(super) fn send(&mut self, place: PlaceNumber, address: usize) {
        let Some(size) = self.shadow.page(address).map(|page| page.cell_bytes()) else { return };
        let side = if self.blocks.on_device(address).is_some() { Side::Device } else { Side::Host };
        let cell = address..(address | (size - 1)) + 1;
        let access = Access { side, place, address, bytes: cell.len(), flags: 0, new: 0 };
        let stamp = Stamp::new(self.order.now(), place, 0);
        if let Some(earlier) = self.shadow.history(address).conflict(stamp, |it| self.order.meets_host(it))
            && let Some(Rival::Queue(number)) = self.order.rival(earlier, true)
        {
            let subject = format!("MPI sends {}", self.name(side, address).element);
            self.report_queue(&access, subject, earlier, number, true);
        }
        let may_have_received = self.foreign.addresses.contains_key(&address);
        if self.shadow.mark(address).state == State::Stale
            && !self.holds_right_value(side, &cell)
            && !may_have_received
        {
            self.report_read(&access, address);
        }
    }
}
