//! What is known of each element of memory. The emulated device's memory is in this process, so one table of pages
//! serves it and the host.

use std::ops::Range;

use super::order::History;
use super::places::PlaceNumber;

const PAGE_BITS: u32 = 12;
const PAGE_BYTES: usize = 1 << PAGE_BITS;
/// Two levels of these and a page make an address of 48 bits.
const TABLE_BITS: u32 = 18;
const TABLE_MASK: usize = (1 << TABLE_BITS) - 1;
/// A page starts with cells of this size, and splits them when an access is narrower.
const WIDEST_CELL_BITS: u32 = 3;

/// How an element stands to its other copies. From `Stale` on, a read of it is a mistake.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Untracked,
    /// Of a gang or worker, with no other copy.
    Private,
    /// The only current copy. The others are marked so.
    Owned,
    /// Current, as other copies may be.
    Shared,
    /// The other side has written it since.
    Stale,
    /// Device memory that nothing has written.
    Unwritten,
    /// Between the elements of a mapped subarray.
    Gap,
    /// Copied from unwritten memory.
    Garbage,
    /// Assigned from memory in one of those states.
    CopyOfUnset,
    /// The device's copy was newer, and was deleted.
    Dropped,
    /// A copy from the device replaced what the host wrote.
    HostWriteLost,
    DeviceWriteLost,
    /// A region wrote its own copy of this scalar, which no clause asked for.
    Discarded,
}

impl State {
    pub(super) fn is_wrong(self) -> bool {
        self >= State::Stale
    }

    pub(super) fn is_unset(self) -> bool {
        matches!(self, State::Unwritten | State::Garbage | State::CopyOfUnset)
    }
}

/// A state, and the write or copy that led to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mark {
    pub(super) state: State,
    place: [u8; 3],
}

impl Mark {
    pub(super) const UNTRACKED: Mark = Mark::plain(State::Untracked);
    pub(super) const SHARED: Mark = Mark::plain(State::Shared);

    pub(super) const fn plain(state: State) -> Self {
        Self { state, place: [0; 3] }
    }

    pub(super) fn new(state: State, place: PlaceNumber) -> Self {
        let [low, middle, high, _] = place.0.to_le_bytes();
        Self { state, place: [low, middle, high] }
    }

    /// Whether a copy made it equal to the other side, and neither has been written since.
    pub(super) fn is_copied(self) -> bool {
        self.state == State::Shared && self != Self::SHARED
    }

    pub(super) fn place(self) -> PlaceNumber {
        let [low, middle, high] = self.place;
        PlaceNumber(u32::from_le_bytes([low, middle, high, 0]))
    }
}

pub(super) struct Page {
    cell_bits: u32,
    marks: Vec<Mark>,
    /// Empty until a kernel or a queued copy comes here.
    histories: Vec<History>,
    /// What the host's wrong elements held when they became so. Empty until one does.
    snapshot: Vec<u8>,
}

impl Page {
    fn new() -> Self {
        let marks = vec![Mark::UNTRACKED; PAGE_BYTES >> WIDEST_CELL_BITS];
        Self { cell_bits: WIDEST_CELL_BITS, marks, histories: Vec::new(), snapshot: Vec::new() }
    }

    #[inline]
    pub(super) fn cell_bytes(&self) -> usize {
        1 << self.cell_bits
    }

    #[inline]
    fn index(&self, address: usize) -> usize {
        (address % PAGE_BYTES) >> self.cell_bits
    }

    /// The cells of exactly these bytes, which lie in this page.
    #[inline]
    pub(super) fn cells(&mut self, bytes: &Range<usize>) -> Range<usize> {
        let bits = (bytes.start | bytes.end).trailing_zeros();
        if bits < self.cell_bits {
            self.split(bits);
        }
        let first = self.index(bytes.start);
        first..first + (bytes.len() >> self.cell_bits)
    }

    #[cold]
    fn split(&mut self, bits: u32) {
        fn repeat<T: Copy>(cells: &[T], times: usize) -> Vec<T> {
            (0..cells.len() * times).map(|index| cells[index / times]).collect()
        }
        let parts = 1 << (self.cell_bits - bits);
        (self.marks, self.histories) = (repeat(&self.marks, parts), repeat(&self.histories, parts));
        self.cell_bits = bits;
    }

    #[inline]
    pub(super) fn mark(&self, address: usize) -> Mark {
        self.marks[self.index(address)]
    }

    #[inline(always)]
    pub(super) fn cell(&mut self, address: usize) -> (&mut Mark, Option<&mut History>) {
        let index = self.index(address);
        (&mut self.marks[index], self.histories.get_mut(index))
    }

    #[inline(always)]
    pub(super) fn keep_histories(&mut self) {
        if self.histories.is_empty() {
            self.start_histories();
        }
    }

    #[cold]
    fn start_histories(&mut self) {
        self.histories = vec![History::default(); self.marks.len()];
    }

    pub(super) fn histories(&mut self, bytes: &Range<usize>) -> &mut [History] {
        let cells = self.cells(bytes);
        self.histories.get_mut(cells).unwrap_or_default()
    }
}

/// The parts of `bytes` that lie in one page each.
pub(super) fn by_page(bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let piece = move |start: usize| {
        (start < bytes.end).then(|| start..((start | (PAGE_BYTES - 1)) + 1).min(bytes.end))
    };
    std::iter::successors(piece(bytes.start), move |last| piece(last.end))
}

type Table<T> = [Option<Box<T>>; 1 << TABLE_BITS];

/// The system supplies its pages only as they are touched.
fn empty_table<T>() -> Box<Table<T>> {
    // SAFETY: zeros are `None`.
    unsafe { Box::new_zeroed().assume_init() }
}

pub(super) struct Shadow(Box<Table<Table<Page>>>);

impl Shadow {
    pub(super) fn new() -> Self {
        Self(empty_table())
    }

    #[inline]
    pub(super) fn page(&mut self, address: usize) -> Option<&mut Page> {
        let number = address >> PAGE_BITS;
        self.0[number >> TABLE_BITS & TABLE_MASK].as_mut()?[number & TABLE_MASK].as_deref_mut()
    }

    fn slot(&mut self, address: usize) -> &mut Option<Box<Page>> {
        let number = address >> PAGE_BITS;
        &mut self.0[number >> TABLE_BITS & TABLE_MASK].get_or_insert_with(empty_table)[number & TABLE_MASK]
    }

    pub(super) fn new_or_old_page(&mut self, address: usize) -> &mut Page {
        self.slot(address).get_or_insert_with(|| Box::new(Page::new()))
    }

    pub(super) fn mark(&mut self, address: usize) -> Mark {
        self.page(address).map_or(Mark::UNTRACKED, |page| page.mark(address))
    }

    pub(super) fn history(&mut self, address: usize) -> History {
        self.page(address).and_then(|page| page.cell(address).1.copied()).unwrap_or_default()
    }

    pub(super) fn has_pages(&mut self, bytes: Range<usize>) -> bool {
        by_page(bytes).any(|piece| self.page(piece.start).is_some())
    }

    pub(super) fn change(&mut self, bytes: Range<usize>, change: impl Fn(Mark) -> Mark) {
        for piece in by_page(bytes) {
            let page = self.new_or_old_page(piece.start);
            let cells = page.cells(&piece);
            page.marks[cells].iter_mut().for_each(|mark| *mark = change(*mark));
        }
    }

    pub(super) fn fill(&mut self, bytes: Range<usize>, mark: Mark) {
        self.change(bytes, |_| mark);
    }

    /// Marks the bytes as new memory, which nobody has touched.
    pub(super) fn reset(&mut self, bytes: Range<usize>, mark: Mark) {
        for piece in by_page(bytes) {
            if mark == Mark::UNTRACKED && (piece.len() == PAGE_BYTES || self.page(piece.start).is_none()) {
                *self.slot(piece.start) = None;
                continue;
            }
            self.fill(piece.clone(), mark);
            self.new_or_old_page(piece.start).histories(&piece).fill(History::default());
        }
    }

    /// The cells among `bytes` whose marks are wrong, with neighbours of equal marks as one run.
    pub(super) fn wrong_runs(&mut self, bytes: Range<usize>) -> Vec<(Range<usize>, Mark)> {
        let mut runs: Vec<(Range<usize>, Mark)> = Vec::new();
        for piece in by_page(bytes) {
            let Some(page) = self.page(piece.start) else { continue };
            let cells = page.cells(&piece);
            let starts = piece.step_by(page.cell_bytes());
            for (start, &mark) in starts.zip(&page.marks[cells]).filter(|(_, mark)| mark.state.is_wrong()) {
                let end = start + page.cell_bytes();
                match runs.last_mut() {
                    Some((run, same)) if run.end == start && *same == mark => run.end = end,
                    _ => runs.push((start..end, mark)),
                }
            }
        }
        runs
    }

    /// Remembers that the host's `bytes` hold, or are about to hold, the bytes at `from`.
    pub(super) fn take_snapshot(&mut self, bytes: Range<usize>, from: usize) {
        for piece in by_page(bytes.clone()) {
            let page = self.new_or_old_page(piece.start);
            page.snapshot.resize(PAGE_BYTES, 0);
            let source = memory(from + (piece.start - bytes.start), piece.len());
            page.snapshot[piece.start % PAGE_BYTES..][..piece.len()].copy_from_slice(source);
        }
    }

    /// Whether the host's cell has changed since its snapshot.
    pub(super) fn has_changed(&mut self, cell: &Range<usize>) -> bool {
        let snapshot = self.page(cell.start).and_then(|page| page.snapshot.get(cell.start % PAGE_BYTES..));
        snapshot.and_then(|it| it.get(..cell.len())).is_some_and(|it| it != memory(cell.start, cell.len()))
    }
}

/// The program's own bytes.
pub(super) fn memory<'a>(address: usize, bytes: usize) -> &'a [u8] {
    crate::records::list(address as *const u8, bytes as i64)
}
