//! Who last wrote and read each word of an area, or each byte where that makes a difference.

use std::ops::Range;

const PAGE_BYTES: usize = 1024;
const WORD_BYTES: usize = 4;

/// The threads that a stamp stands for: one, or several around it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Spread {
    #[default]
    Thread,
    Warp,
    Block,
    Grid,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Stamp {
    pub(super) block: u32,
    pub(super) thread: u16,
    pub(super) spread: Spread,
    pub(super) is_strong: bool,
    pub(super) time: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) write: Stamp,
    pub(super) read: Stamp,
    /// The reads by `ld.global.nc`.
    pub(super) promised_constant: Stamp,
}

#[derive(Default)]
pub(super) struct Shadow {
    /// A page is empty until it is used.
    pages: Vec<Vec<Cell>>,
}

impl Shadow {
    /// `bytes` lie within one page, as an aligned access does. Also gives the size of a cell.
    #[inline]
    pub(super) fn cells(&mut self, bytes: Range<usize>) -> (&mut [Cell], usize) {
        let number = bytes.start / PAGE_BYTES;
        if number >= self.pages.len() {
            self.pages.resize(number + 1, Vec::new());
        }
        let page = &mut self.pages[number];
        if page.is_empty() {
            *page = vec![Cell::default(); PAGE_BYTES / WORD_BYTES];
        }
        if page.len() < PAGE_BYTES && !(bytes.start | bytes.end).is_multiple_of(WORD_BYTES) {
            *page = page.iter().flat_map(|&cell| [cell; WORD_BYTES]).collect();
        }
        let (start, length) = (bytes.start % PAGE_BYTES, bytes.len());
        match page.len() {
            PAGE_BYTES => (&mut page[start..start + length], 1),
            _ => (&mut page[start / WORD_BYTES..(start + length) / WORD_BYTES], WORD_BYTES),
        }
    }
}
