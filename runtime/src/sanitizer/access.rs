//! What a read or a write finds, and what it changes.

use std::ops::Range;
use std::rc::Rc;

use accc_abi::sanitizer::access::{BULK, COPY, COPY_BACK, FOLD, WRITE};
use smallvec::SmallVec;

use super::Sanitizer;
use super::blocks::{Block, moved};
use super::order::{Rival, Stamp};
use super::places::PlaceNumber;
use super::shadow::{Mark, State, by_page, memory};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Host,
    Device,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) side: Side,
    pub(super) place: PlaceNumber,
    pub(super) address: usize,
    pub(super) bytes: usize,
    pub(super) flags: i64,
    /// Where the bytes that a write stores are, or 0.
    pub(super) new: usize,
}

impl Access {
    pub(super) fn writes(&self) -> bool {
        self.flags & WRITE != 0
    }

    /// Whether it stores what the cell holds already.
    fn is_silent(&self, cell: &Range<usize>) -> bool {
        self.new != 0
            && memory(self.new + (cell.start - self.address), cell.len()) == memory(cell.start, cell.len())
    }
}

impl Sanitizer {
    #[inline(always)]
    pub(super) fn access(&mut self, access: Access) {
        let Access { address, bytes, .. } = access;
        let page = self.shadow.page(address);
        // An aligned access of a few bytes lies in one page.
        let is_small = bytes <= 8 && bytes.is_power_of_two() && address & (bytes - 1) == 0;
        match page {
            None if is_small => {}
            Some(page) if is_small && bytes == page.cell_bytes() => {
                self.access_cell(&access, address..address + bytes)
            }
            _ => self.access_cells(&access),
        }
    }

    #[inline(never)]
    fn access_cells(&mut self, access: &Access) {
        for piece in by_page(access.address..access.address.saturating_add(access.bytes)) {
            let Some(page) = self.shadow.page(piece.start) else { continue };
            page.cells(&piece);
            let size = page.cell_bytes();
            piece.step_by(size).for_each(|start| self.access_cell(access, start..start + size));
        }
    }

    #[inline(always)]
    fn access_cell(&mut self, access: &Access, cell: Range<usize>) {
        let Some(page) = self.shadow.page(cell.start) else { return };
        let state = page.mark(cell.start).state;
        if state == State::Untracked || state == State::Gap && access.flags & FOLD != 0 {
            return;
        }
        if access.side == Side::Device {
            page.keep_histories();
        }
        let (order, (mark, history)) = (&self.order, page.cell(cell.start));
        let stamp = Stamp::new(order.now(), access.place, access.flags);
        let conflict = history.and_then(|history| match access.side {
            Side::Host => history.conflict(stamp, |earlier| order.meets_host(earlier)),
            Side::Device => history.add(stamp, |earlier| order.meets_work(earlier)),
        });
        if access.writes() && state == State::Owned {
            *mark = Mark::new(state, access.place);
        }
        if let Some(earlier) = conflict {
            self.judge_conflict(*access, cell.clone(), earlier);
        }
        if access.writes() && state > State::Owned {
            self.take_ownership(*access, cell, state);
        } else if state.is_wrong() && !(state.is_unset() && access.flags & COPY != 0) {
            self.judge_read(*access, cell);
        }
    }

    #[cold]
    fn judge_conflict(&mut self, access: Access, cell: Range<usize>, earlier: Stamp) {
        if access.is_silent(&cell) {
            return;
        }
        let is_private = self.shadow.mark(cell.start).state == State::Private;
        match self.order.rival(earlier, access.side == Side::Host) {
            // Each gang has its own copy, and runs its share of such a loop in order.
            Some(Rival::Iteration(rival)) if is_private && !rival.divides_gang() => {}
            Some(rival) => self.report_race(&access, cell.start, earlier, rival),
            None => {}
        }
    }

    #[cold]
    fn judge_read(&mut self, access: Access, cell: Range<usize>) {
        let is_padding = access.flags & BULK != 0 && self.may_be_padding(access.side, cell.start);
        if !is_padding && !self.excuse(access.side, &cell) {
            self.report_read(&access, cell.start);
        }
    }

    /// Whether the cell was never written, while other parts of its element were.
    fn may_be_padding(&mut self, side: Side, address: usize) -> bool {
        let is_undefined = |mark: Mark| mark.state.is_unset();
        let Some((block, host)) =
            self.block_at(side, address).filter(|_| is_undefined(self.shadow.mark(address)))
        else {
            return false;
        };
        let Some(section) = block.sections.iter().find(|section| section.holds(host)) else { return true };
        let into_element = host.wrapping_sub(section.span().unwrap_or(0..0).start) % section.element_bytes;
        let element = address - into_element..address - into_element + section.element_bytes;
        let undefined = self.shadow.wrong_runs(element).into_iter().filter(|&(_, mark)| is_undefined(mark));
        undefined.map(|(run, _)| run.len()).sum::<usize>() < section.element_bytes
    }

    /// With the host's address of the same data.
    pub(super) fn block_at(&self, side: Side, address: usize) -> Option<(Rc<Block>, usize)> {
        match side {
            Side::Host => self.blocks.on_host(address).map(|block| (block.clone(), address)),
            Side::Device => {
                self.blocks.on_device(address).map(|it| (it.clone(), address.wrapping_sub(it.shift)))
            }
        }
    }

    /// The copies of `bytes` on the other side, each with what leads there from `bytes`.
    fn other_copies(&self, side: Side, bytes: &Range<usize>) -> SmallVec<[(Range<usize>, usize); 2]> {
        let within = |whole: Range<usize>, shift: usize| {
            (moved(&(bytes.start.max(whole.start)..bytes.end.min(whole.end)), shift), shift)
        };
        match side {
            Side::Host => self.blocks.over(bytes).map(|block| within(block.host(), block.shift)).collect(),
            Side::Device => (self.blocks.mapping(bytes.start).into_iter())
                .map(|block| within(block.device.clone(), block.shift.wrapping_neg()))
                .collect(),
        }
    }

    #[inline(never)]
    fn take_ownership(&mut self, access: Access, cell: Range<usize>, state: State) {
        if state == State::Gap {
            return self.report_gap(&access, cell.start);
        }
        if access.is_silent(&cell) {
            if state == State::Shared {
                return;
            } else if access.flags & COPY_BACK != 0 {
                return self.trust(access.side, cell);
            }
        }
        self.outdate_others(access.side, &cell, access.place);
        self.shadow.fill(cell, Mark::new(State::Owned, access.place));
    }

    /// `side` is about to write `bytes`.
    pub(super) fn outdate_others(&mut self, side: Side, bytes: &Range<usize>, place: PlaceNumber) {
        for (other, _) in self.other_copies(side, bytes) {
            if side == Side::Device {
                self.shadow.take_snapshot(other.clone(), other.start);
            }
            self.shadow.change(other, |mark| match mark.state {
                State::Gap => mark,
                _ => Mark::new(State::Stale, place),
            });
        }
    }

    /// Takes `bytes` for current, and lets the next write to another copy find them.
    pub(super) fn trust(&mut self, side: Side, bytes: Range<usize>) {
        for (other, _) in self.other_copies(side, &bytes) {
            self.shadow.change(other, |mark| if mark.state == State::Owned { Mark::SHARED } else { mark });
        }
        self.shadow.fill(bytes, Mark::SHARED);
    }

    /// Whether a wrong cell equals its newer copy, or has been changed by code that announces nothing.
    pub(super) fn holds_right_value(&mut self, side: Side, cell: &Range<usize>) -> bool {
        let equals = |(other, shift): &(Range<usize>, usize)| {
            memory(other.start, other.len()) == memory(other.start.wrapping_sub(*shift), other.len())
        };
        side == Side::Host && self.shadow.has_changed(cell)
            || self.shadow.mark(cell.start).state == State::Stale
                && self.other_copies(side, cell).iter().any(equals)
    }

    /// Clears a wrong cell if it holds the right value all the same, or if foreign code may have written it.
    pub(super) fn excuse(&mut self, side: Side, cell: &Range<usize>) -> bool {
        let mark = self.shadow.mark(cell.start);
        let state = mark.state;
        let wrong_since = match state {
            State::Stale => {
                let newer = self.other_copies(side, cell).into_iter();
                newer.map(|(other, _)| self.shadow.history(other.start).write.time()).max()
            }
            _ => self.losses.get(&mark.place()).map(|&(_, time)| time),
        };
        let is_excused = self.holds_right_value(side, cell)
            || state != State::Gap && self.may_be_foreign(side, cell.start, wrong_since.unwrap_or(0));
        if is_excused {
            self.trust(side, cell.clone());
        }
        is_excused
    }

    /// The wrong runs among `bytes` that have no excuse.
    pub(super) fn unexcused(&mut self, side: Side, bytes: Range<usize>) -> Vec<(Range<usize>, Mark)> {
        for (run, mark) in self.shadow.wrong_runs(bytes.clone()) {
            let has_only_foreign_excuses = side == Side::Device && mark.state != State::Stale;
            if has_only_foreign_excuses && !self.may_be_foreign(side, run.end - 1, 0) {
                continue;
            }
            for piece in by_page(run) {
                let size = self.shadow.new_or_old_page(piece.start).cell_bytes();
                piece.step_by(size).for_each(|start| _ = self.excuse(side, &(start..start + size)));
            }
        }
        self.shadow.wrong_runs(bytes)
    }
}
