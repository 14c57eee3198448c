//! The global memory of all cards. An address holds the number of its allocation, and the host cannot follow it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::shadow::Shadow;

/// What new memory holds. It is finite as a real of either kind: comparisons with a NaN would hide a wrong result.
pub(super) const GARBAGE: u32 = 0x41d5_a5a5;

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
    pub(super) bytes: Vec<u8>,
    pub(super) shadow: Shadow,
}

impl Area {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, shadow: Shadow::default() }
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
        let Some(allocation) = self.allocations.get_mut(number).and_then(|slot| slot.take_if(is_it)) else {
            return false;
        };
        self.used[card][origin as usize] -= allocation.area.bytes.len();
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
            let (&first, (owner, area)) = self.pinned.range_mut(..=address).next_back()?;
            let start = (address - first) as usize;
            let is_reachable = card.is_none_or(|card| card == *owner);
            return (is_reachable && start.checked_add(bytes)? <= area.bytes.len())
                .then_some((area, start..start + bytes));
        }
        let (number, offset) = split(address);
        let allocation = self.allocations.get_mut(number)?.as_mut()?;
        let start = offset.checked_sub(allocation.origin.alignment())? as usize;
        let is_reachable = card.is_none_or(|card| card == allocation.card);
        (is_reachable && start + bytes <= allocation.area.bytes.len())
            .then_some((&mut allocation.area, start..start + bytes))
    }

    pub(crate) fn bytes(&mut self, address: u64, count: usize) -> Option<&mut [u8]> {
        self.find(None, address, count).map(|(area, range)| &mut area.bytes[range])
    }
}

/// The number is out of range for any other address.
fn split(address: u64) -> (usize, u64) {
    (((address ^ DEVICE_BIT) >> OFFSET_BITS) as usize, address & ((1 << OFFSET_BITS) - 1))
}
