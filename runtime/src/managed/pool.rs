//! The blocks of managed memory. A driver takes long to allocate it, and a page for each request.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::device::{Device, Memory};

/// A cache line, and what `aligned_alloc` is asked for.
pub(super) const ALIGNMENT: usize = 64;
/// Blocks up to this size are cut from chunks of [`SHARED_CHUNK`] bytes, which stay. Larger ones are chunks themselves.
const LARGEST_SMALL: usize = 256 << 10;
const SHARED_CHUNK: usize = 2 << 20;

/// What a driver has given.
pub(super) struct Chunk {
    pub(super) bytes: Range<usize>,
    pub(super) memory: Memory,
    pub(super) device: Arc<dyn Device>,
}

#[derive(Default)]
pub(super) struct Pool {
    /// By their starts.
    chunks: BTreeMap<usize, Chunk>,
    /// The rest of the newest chunk for small blocks.
    uncut: Range<usize>,
    /// The bytes that were asked for, by address.
    lent: BTreeMap<usize, usize>,
    /// By size.
    spare: BTreeMap<usize, Vec<usize>>,
    pub(super) large_spare_bytes: usize,
    /// Freed while a queue was busy. They still count as lent.
    held: Vec<usize>,
    pub(super) held_bytes: usize,
}

/// Eight sizes to each doubling, up to steps of a chunk. A block never ends where the next starts.
fn block_size(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 16).clamp(ALIGNMENT, SHARED_CHUNK);
    bytes.checked_add(1)?.checked_next_multiple_of(step)
}

impl Pool {
    /// The size of the chunk that [`Self::add`] needs, for a block of `bytes`.
    pub(super) fn chunk_size(bytes: usize) -> Option<usize> {
        block_size(bytes).and_then(|size| {
            if size <= LARGEST_SMALL { Some(SHARED_CHUNK) } else { size.checked_add(ALIGNMENT) }
        })
    }

    pub(super) fn take(&mut self, bytes: usize) -> Option<usize> {
        let size = block_size(bytes)?;
        let address = match self.spare.get_mut(&size).and_then(Vec::pop) {
            Some(address) => address,
            None if size <= LARGEST_SMALL.min(self.uncut.len()) => {
                self.uncut.start += size;
                self.uncut.start - size
            }
            None => return None,
        };
        self.large_spare_bytes -= if size > LARGEST_SMALL { size } else { 0 };
        self.lent.insert(address, bytes);
        Some(address)
    }

    /// Takes a block of `bytes` from a new chunk.
    pub(super) fn add(&mut self, chunk: Chunk, bytes: usize) -> Option<usize> {
        let usable = chunk.bytes.start.next_multiple_of(ALIGNMENT)..chunk.bytes.end;
        self.chunks.insert(chunk.bytes.start, chunk);
        match block_size(bytes)? {
            ..=LARGEST_SMALL => self.uncut = usable,
            size => self.keep(usable.start, size),
        }
        self.take(bytes)
    }

    fn keep(&mut self, address: usize, size: usize) {
        self.spare.entry(size).or_default().push(address);
        self.large_spare_bytes += if size > LARGEST_SMALL { size } else { 0 };
    }

    pub(super) fn chunk_at(&self, address: usize) -> Option<&Chunk> {
        self.chunks
            .range(..=address)
            .next_back()
            .map(|(_, chunk)| chunk)
            .filter(|it| it.bytes.contains(&address))
    }

    /// The bytes of the block that holds `address`, or ends there.
    pub(super) fn block_at(&self, address: usize) -> Option<Range<usize>> {
        let (&start, &bytes) = self.lent.range(..=address).next_back()?;
        (address <= start + bytes).then_some(start..start + bytes)
    }

    pub(super) fn hold(&mut self, block: Range<usize>) {
        self.held.push(block.start);
        self.held_bytes += block.len().max(ALIGNMENT);
    }

    pub(super) fn take_held(&mut self) -> Vec<usize> {
        self.held_bytes = 0;
        std::mem::take(&mut self.held)
    }

    pub(super) fn give_back(&mut self, address: usize) {
        if let Some(size) = self.lent.remove(&address).and_then(block_size) {
            self.keep(address, size);
        }
    }

    pub(super) fn take_spare_chunks(&mut self) -> Vec<Chunk> {
        self.large_spare_bytes = 0;
        let blocks = self.spare.split_off(&(LARGEST_SMALL + 1)).into_values().flatten();
        let starts: Vec<_> = blocks.filter_map(|block| Some(self.chunk_at(block)?.bytes.start)).collect();
        starts.iter().filter_map(|start| self.chunks.remove(start)).collect()
    }

    /// The managed memory that `device` has given.
    pub(super) fn bytes_from(&self, device: &Arc<dyn Device>) -> usize {
        let is_its = |chunk: &&Chunk| chunk.memory == Memory::Managed && Arc::ptr_eq(&chunk.device, device);
        self.chunks.values().filter(is_its).map(|chunk| chunk.bytes.len()).sum()
    }
}
