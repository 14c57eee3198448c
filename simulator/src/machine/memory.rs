//! The global memory of all cards. An address holds the number of its allocation, and the host cannot follow it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::shadow::Shadow;

/// What new memory holds. It is finite as a real of either kind: comparisons with a NaN would hide a wrong result.
pub(super) const GARBAGE: u32 = 0x41d5_a5a5;

const PAGE_BYTES: usize = 4096;
const DEVICE_BIT: u64 = 1 << 62;
const OFFSET_BITS: u32 = 36;
/// So many freed allocations keep their addresses to themselves.
const QUARANTINE: usize = 1 << 12;

pub(crate) fn is_device_address(address: u64) -> bool {
    address >> 60 == DEVICE_BIT >> 60
}

pub(crate) fn garbage(bytes: usize) -> Vec<u8> {
    let mut contents = GARBAGE.to_le_bytes().repeat(bytes.div_ceil(4));
    contents.truncate(bytes);
    contents
}

/// Bytes that several threads can reach.
pub(super) struct Area {
    pub(super) bytes: Bytes,
    pub(super) shadow: Shadow,
}

pub(super) enum Bytes {
    Own(Vec<u8>),
    /// The address of a page of the program's ordinary memory.
    Page(u64),
}

impl Bytes {
    #[inline]
    pub(super) fn get(&mut self) -> &mut [u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Page(address) => unsafe { std::slice::from_raw_parts_mut(*address as *mut u8, PAGE_BYTES) },
        }
    }
}

fn is_mapped(page: u64) -> bool {
    unsafe extern "C" {
        fn mincore(address: u64, bytes: usize, residence: *mut u8) -> i32;
    }
    unsafe { mincore(page, PAGE_BYTES, &mut 0) == 0 }
}

impl Area {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes: Bytes::Own(bytes), shadow: Shadow::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Driver,
    Module,
    /// `malloc` in device code.
    Heap,
}

impl Origin {
    /// An allocation has this alignment and no more.
    fn alignment(self) -> u64 {
        if self == Self::Heap { 16 } else { 256 }
    }
}

struct Allocation {
    area: Area,
    card: usize,
    origin: Origin,
}

#[derive(Default)]
pub(crate) struct GlobalMemory {
    allocations: Vec<Option<Allocation>>,
    freed: VecDeque<usize>,
    /// Host memory that a card reaches, by its address and with that card.
    pinned: BTreeMap<u64, (usize, Area)>,
    /// Memory that the host and all cards reach, by its address and with the card that it counts against.
    managed: BTreeMap<u64, (usize, Area)>,
    /// Cards reach all of the host's memory.
    pub(crate) is_unified: bool,
    host_pages: BTreeMap<u64, Area>,
    /// By card and origin.
    used: Vec<[usize; 3]>,
    /// It only rises, so the stamps that earlier launches left in the shadows need no clearing.
    pub(super) clock: u32,
}

impl GlobalMemory {
    pub(crate) fn used(&self, card: usize, origin: Origin) -> usize {
        self.used.get(card).map_or(0, |used| used[origin as usize])
    }

    pub(crate) fn allocate(&mut self, card: usize, origin: Origin, contents: Vec<u8>) -> u64 {
        self.used.resize(self.used.len().max(card + 1), [0; 3]);
        self.used[card][origin as usize] += contents.len();
        let reused = if self.freed.len() > QUARANTINE { self.freed.pop_front() } else { None };
        let number = reused.unwrap_or_else(|| {
            self.allocations.push(None);
            self.allocations.len() - 1
        });
        self.allocations[number] = Some(Allocation { area: Area::new(contents), card, origin });
        DEVICE_BIT | (number as u64) << OFFSET_BITS | origin.alignment()
    }

    /// False unless `address` is the start of such an allocation.
    pub(crate) fn free(&mut self, card: usize, origin: Origin, address: u64) -> bool {
        let (number, offset) = split(address);
        let is_it =
            |it: &mut Allocation| it.card == card && it.origin == origin && offset == origin.alignment();
        let Some(mut allocation) = self.allocations.get_mut(number).and_then(|slot| slot.take_if(is_it))
        else {
            return false;
        };
        self.used[card][origin as usize] -= allocation.area.bytes.get().len();
        self.freed.push_back(number);
        true
    }

    pub(crate) fn pin(&mut self, card: usize, mut contents: Vec<u8>) -> u64 {
        let address = contents.as_mut_ptr() as u64;
        self.pinned.insert(address, (card, Area::new(contents)));
        address
    }

    pub(crate) fn unpin(&mut self, card: usize, address: u64) -> bool {
        self.pinned.remove(&address).is_some_and(|(owner, _)| owner == card)
    }

    pub(crate) fn manage(&mut self, card: usize, mut contents: Vec<u8>) -> u64 {
        let address = contents.as_mut_ptr() as u64;
        self.managed.insert(address, (card, Area::new(contents)));
        address
    }

    pub(crate) fn free_managed(&mut self, address: u64) -> bool {
        self.managed.remove(&address).is_some()
    }

    pub(crate) fn managed_bytes(&mut self, card: usize) -> usize {
        self.managed
            .values_mut()
            .filter(|(owner, _)| *owner == card)
            .map(|(_, area)| area.bytes.get().len())
            .sum()
    }

    fn find_on_host(
        &mut self,
        card: Option<usize>,
        address: u64,
        bytes: usize,
    ) -> Option<(&mut Area, Range<usize>)> {
        for (table, is_for_all) in [(&mut self.pinned, false), (&mut self.managed, true)] {
            if let Some((&first, (owner, area))) = table.range_mut(..=address).next_back()
                && let start = (address - first) as usize
                && start.checked_add(bytes)? <= area.bytes.get().len()
            {
                let is_reachable = is_for_all || card.is_none_or(|card| card == *owner);
                return is_reachable.then_some((area, start..start + bytes));
            }
        }
        let start = address as usize % PAGE_BYTES;
        let page = address - start as u64;
        let is_reachable =
            self.is_unified && card.is_some() && start + bytes <= PAGE_BYTES && is_mapped(page);
        let new = || Area { bytes: Bytes::Page(page), shadow: Shadow::default() };
        is_reachable.then(|| (self.host_pages.entry(page).or_insert_with(new), start..start + bytes))
    }

    pub(crate) fn pinned_blocks(&self) -> usize {
        self.pinned.len()
    }

    /// The area that holds all these bytes, and where. A card reaches only its own memory.
    #[inline]
    pub(super) fn find(
        &mut self,
        card: Option<usize>,
        address: u64,
        bytes: usize,
    ) -> Option<(&mut Area, Range<usize>)> {
        if !is_device_address(address) {
            return self.find_on_host(card, address, bytes);
        }
        let (number, offset) = split(address);
        let allocation = self.allocations.get_mut(number)?.as_mut()?;
        let start = offset.checked_sub(allocation.origin.alignment())? as usize;
        let is_reachable = card.is_none_or(|card| card == allocation.card);
        (is_reachable && start + bytes <= allocation.area.bytes.get().len())
            .then_some((&mut allocation.area, start..start + bytes))
    }

    pub(crate) fn bytes(&mut self, address: u64, count: usize) -> Option<&mut [u8]> {
        self.find(None, address, count).map(|(area, range)| &mut area.bytes.get()[range])
    }
}

/// The number is out of range for any other address.
fn split(address: u64) -> (usize, u64) {
    (((address ^ DEVICE_BIT) >> OFFSET_BITS) as usize, address & ((1 << OFFSET_BITS) - 1))
}
