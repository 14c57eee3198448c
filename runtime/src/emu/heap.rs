//! The emulated device's memory, and which of it is in use.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use accc_abi::targets::UNIFIED;

use crate::device::Memory;
use crate::error::{Result, error};
use crate::readable::accc_if_readable;
use crate::records::Text;
use crate::{managed, program};

/// Unused bytes around each block, so that an access just outside one is not inside the next.
const MARGIN: usize = 256;

pub(super) fn poison(address: usize, bytes: usize, fill: u32) {
    unsafe { std::slice::from_raw_parts_mut(address as *mut u32, bytes.div_ceil(4)) }.fill(fill);
}

struct Block {
    size: usize,
    /// The latest loan: which addresses, and to what.
    data: Range<usize>,
    name: Text,
    is_live: bool,
}

pub(super) struct Heap {
    free_bytes: usize,
    /// What new memory holds.
    pub(super) fill: u32,
    /// A kernel has logged a stop, so those behind it have nothing to work on.
    pub(super) has_stopped: bool,
    blocks: BTreeMap<usize, Block>,
    /// The blocks that device code may free.
    pub(super) of_device_code: BTreeSet<usize>,
}

impl Heap {
    pub(super) fn new(free_bytes: usize, fill: u32) -> Self {
        Self {
            free_bytes,
            fill,
            has_stopped: false,
            blocks: BTreeMap::new(),
            of_device_code: BTreeSet::new(),
        }
    }

    pub(super) fn free_bytes(&self) -> usize {
        self.free_bytes
    }

    pub(super) fn allocate(&mut self, memory: Memory, size: usize) -> Option<usize> {
        let left = if matches!(memory, Memory::Device | Memory::Managed) {
            self.free_bytes.checked_sub(size)?
        } else {
            self.free_bytes
        };
        let start =
            unsafe { libc::aligned_alloc(MARGIN, size.next_multiple_of(MARGIN) + 2 * MARGIN) } as usize;
        if start == 0 {
            return None;
        }
        self.free_bytes = left;
        let name = Text::new(std::ptr::null());
        self.blocks.insert(start + MARGIN, Block { size, data: 0..0, name, is_live: false });
        Some(start + MARGIN)
    }

    pub(super) fn free(&mut self, memory: Memory, address: usize) -> Result {
        let block = self.blocks.remove(&address);
        let block = block.ok_or_else(|| error!("{address:#x} is freed, but is not allocated"))?;
        if matches!(memory, Memory::Device | Memory::Managed) {
            self.free_bytes += block.size;
        }
        unsafe { libc::free((address - MARGIN) as *mut _) };
        Ok(())
    }

    /// `address` is in a block, at or near its start.
    pub(super) fn lend(&mut self, address: usize, bytes: usize, name: Text) {
        if let Some((&start, block)) = self.blocks.range_mut(..=address).next_back() {
            *block = Block { size: block.size, data: address..address + bytes, name, is_live: true };
            poison(start, block.data.end - start, self.fill);
        }
    }

    pub(super) fn reclaim(&mut self, address: usize) {
        self.blocks.entry(address).and_modify(|block| block.is_live = false);
    }

    /// The live data that holds all these bytes.
    pub(super) fn live_range(&self, address: usize, bytes: usize) -> Option<Range<usize>> {
        let (_, Block { data, is_live, .. }) = self.blocks.range(..=address).next_back()?;
        (*is_live && data.start <= address && address.checked_add(bytes)? <= data.end).then(|| data.clone())
    }

    /// The host's memory around these bytes, if kernels may use it.
    pub(super) fn shared_range(&self, address: usize, bytes: usize) -> Option<Range<usize>> {
        const PAGE: usize = 4096;
        let end = address.checked_add(bytes)?;
        if managed::is_pooled(address) {
            return managed::block_at(address).filter(|block| end <= block.end);
        }
        let is_shared = program::is_built_for(UNIFIED)
            && self.block_near(address).is_none()
            && !accc_if_readable(address as *mut u8, bytes).is_null();
        is_shared.then(|| address - address % PAGE..end.next_multiple_of(PAGE))
    }

    fn block_near(&self, address: usize) -> Option<(&usize, &Block)> {
        let nearest = self.blocks.range(..=address.saturating_add(MARGIN)).next_back();
        nearest.filter(|&(&start, block)| address < start + block.size + MARGIN)
    }

    /// Why `address` is not in live data, in words that follow "reads".
    pub(super) fn describe(&self, address: usize) -> String {
        match self.block_near(address) {
            Some((_, Block { is_live: false, name, .. })) => {
                format!("the device's copy of '{name}', which is deleted")
            }
            Some((_, Block { name, data, .. })) => {
                let (offset, bytes) = (address.wrapping_sub(data.start) as isize, data.len());
                format!("outside the device's copy of '{name}': at byte {offset} of {bytes}")
            }
            None if managed::is_pooled(address) => "managed memory that is not allocated".to_owned(),
            None => format!("{address:#x}, which is a host address or outside all device data"),
        }
    }

    pub(super) fn check_copy(&self, address: usize, bytes: usize) -> Result {
        match self.live_range(address, bytes) {
            Some(_) => Ok(()),
            None => Err(error!("a copy of {bytes} bytes reaches {}", self.describe(address))),
        }
    }
}
