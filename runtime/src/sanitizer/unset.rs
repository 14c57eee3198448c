//! A plain copy of data that was never set, such as the corners of a halo, is a mistake only once the copy is used.

use std::ops::Range;
use std::rc::Rc;

use super::Sanitizer;
use super::access::{Access, Side};
use super::blocks::{Block, moved};
use super::places::PlaceNumber;
use super::shadow::{Mark, State};

/// What an assignment has copied that was never set.
#[derive(Clone)]
pub(super) struct Origin {
    pub(super) side: Side,
    pub(super) block: Option<Rc<Block>>,
    pub(super) variable: String,
    pub(super) mark: Mark,
}

impl Sanitizer {
    fn side_of(&self, address: usize) -> Side {
        if self.blocks.on_device(address).is_some() { Side::Device } else { Side::Host }
    }

    /// The unset runs among `bytes`, which the assignment at `place` copies, each with the place of its first copy.
    pub(super) fn unset_runs(
        &mut self,
        place: PlaceNumber,
        bytes: Range<usize>,
    ) -> Vec<(Range<usize>, PlaceNumber)> {
        if self.shadow.wrong_runs(bytes.clone()).is_empty() {
            return Vec::new();
        }
        let (side, mut runs) = (self.side_of(bytes.start), Vec::new());
        for (run, mark) in self.unexcused(side, bytes).into_iter().filter(|(_, mark)| mark.state.is_unset()) {
            if mark.state != State::CopyOfUnset {
                let block = self.block_at(side, run.start).map(|(block, _)| block);
                let variable = self.name(side, run.start).variable;
                self.origins.insert(place, Origin { side, block, variable, mark });
            }
            runs.push((run, if mark.state == State::CopyOfUnset { mark.place() } else { place }));
        }
        runs
    }

    /// `bytes` have just been announced as written, and will hold what is at `new`.
    /// A kernel's own memory keeps no state.
    pub(super) fn pass_on(&mut self, bytes: Range<usize>, new: usize, first_copy: PlaceNumber) {
        let mark = Mark::new(State::CopyOfUnset, first_copy);
        let is_watched = match self.shadow.mark(bytes.start).state {
            State::Untracked => !crate::emu::is_in_kernel(),
            state => !matches!(state, State::Private | State::Gap),
        };
        if is_watched {
            self.shadow.take_snapshot(bytes.clone(), new);
            self.shadow.fill(bytes, mark);
        }
    }

    /// The write of a copy of whole objects.
    pub(super) fn copy_objects(&mut self, access: Access) {
        let runs = self.unset_runs(access.place, access.new..access.new + access.bytes);
        self.access(access);
        for (run, first_copy) in runs {
            self.pass_on(moved(&run, access.address.wrapping_sub(access.new)), run.start, first_copy);
        }
    }
}
