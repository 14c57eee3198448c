//! A stream-ordered pool of device memory and pinned host memory.
//!
//! A block is given back while queued work may still use it. The same queue can have it again at once; any other user
//! gets it only when that work is known to be over.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use super::queues::Ticket;
use super::{Context, Queue};
use crate::device::{Device, Memory};
use crate::error::{Error, Result, error};
use crate::records::Text;

/// With this much pinned memory in flight the host waits, in place of pinning more.
const PINNED_BYTES: usize = 256 << 20;
const PINNED_BLOCKS: usize = 256;

/// Of any type. Data keeps its place relative to this, since a mapping may start in the middle of a structure.
pub(super) const WIDEST_ALIGNMENT: usize = 16;

/// Who touches a new block first.
#[derive(Clone, Copy)]
pub(crate) enum Use {
    Queue(Queue),
    Anyone,
}

struct Spare {
    address: usize,
    /// Work that may still use it.
    users: SmallVec<[Ticket; 2]>,
}

#[derive(Default)]
struct Pool {
    /// Sizes by address.
    lent: BTreeMap<usize, usize>,
    /// By size, oldest first.
    spare: BTreeMap<usize, VecDeque<Spare>>,
    spare_bytes: usize,
    spare_blocks: usize,
}

#[derive(Default)]
pub(super) struct Pools([Pool; 2]);

impl Pools {
    fn of(&mut self, memory: Memory) -> &mut Pool {
        &mut self.0[memory as usize]
    }

    pub(super) fn spare_bytes(&self, memory: Memory) -> usize {
        self.0[memory as usize].spare_bytes
    }

    pub(super) fn is_lent(&self, address: usize) -> bool {
        self.0[Memory::Device as usize].lent.contains_key(&address)
    }

    pub(super) fn holds(&self, address: usize) -> bool {
        let block = self.0[Memory::Device as usize].lent.range(..=address).next_back();
        block.is_some_and(|(start, size)| address < start + size)
    }

    /// All queues must be idle.
    fn release_spare(&mut self, device: &dyn Device, memory: Memory) -> Result {
        let pool = self.of(memory);
        (pool.spare_bytes, pool.spare_blocks) = (0, 0);
        std::mem::take(&mut pool.spare).values().flatten().try_for_each(|it| device.free(memory, it.address))
    }

    pub(super) fn release_all(&mut self, device: &dyn Device) -> Result {
        [Memory::Device, Memory::Pinned].into_iter().try_for_each(|memory| {
            self.release_spare(device, memory)?;
            std::mem::take(&mut self.of(memory).lent)
                .keys()
                .try_for_each(|&address| device.free(memory, address))
        })
    }
}

/// Eight sizes to each doubling, and steps of the driver's own 2 MiB above 16 MiB.
fn block_size(bytes: usize) -> Option<usize> {
    let step = (bytes.checked_next_power_of_two()? / 16).clamp(512, 2 << 20);
    bytes.max(1).checked_next_multiple_of(step)
}

impl Context {
    /// Also says whether queued work may still use the block.
    fn take_spare(&mut self, memory: Memory, size: usize, first_use: Use) -> Option<(usize, bool)> {
        /// Enough to find a queue's own block among those of the other queues.
        const NEWEST: usize = 32;
        let (pool, queues) = (self.pools.of(memory), &self.queues);
        let blocks = pool.spare.get_mut(&size)?;
        let in_order = |ticket: &Ticket| matches!(first_use, Use::Queue(queue) if queue == ticket.queue);
        let mut candidates = (0..blocks.len()).rev().take(NEWEST).chain(0..blocks.len().min(1));
        let index = candidates
            .find(|&index| blocks[index].users.iter().all(|it| in_order(it) || queues.has_passed(*it)))?;
        let block = blocks.remove(index)?;
        pool.spare_bytes -= size;
        pool.spare_blocks -= 1;
        Some((block.address, block.users.iter().any(|&ticket| !queues.has_passed(ticket))))
    }

    fn find_block(&mut self, memory: Memory, size: usize, first_use: Use) -> Result<Option<(usize, bool)>> {
        if let Some(found) = self.take_spare(memory, size, first_use) {
            return Ok(Some(found));
        }
        for ticket in self.queues.all_tickets() {
            self.poll(ticket.queue)?;
        }
        if let Some(found) = self.take_spare(memory, size, first_use) {
            return Ok(Some(found));
        }
        let pool = self.pools.of(memory);
        let is_hoarding = match memory {
            Memory::Device => pool.spare_bytes > self.device.limits().memory_bytes / 8,
            _ => pool.spare_bytes > PINNED_BYTES || pool.spare_blocks > PINNED_BLOCKS,
        };
        if !is_hoarding && let Some(address) = self.device.allocate(memory, size)? {
            return Ok(Some((address, false)));
        }
        self.drain_all()?;
        if let Some(found) = self.take_spare(memory, size, first_use) {
            return Ok(Some(found));
        }
        self.pools.release_spare(&*self.device, memory)?;
        Ok(self.device.allocate(memory, size)?.map(|address| (address, false)))
    }

    /// Also gives the queue that has to run before the block is the caller's.
    fn borrow(
        &mut self,
        memory: Memory,
        bytes: usize,
        first_use: Use,
    ) -> Result<Option<(usize, Option<Queue>)>> {
        let Some(size) = block_size(bytes) else { return Ok(None) };
        let Some((address, is_in_use)) = self.find_block(memory, size, first_use)? else { return Ok(None) };
        self.pools.of(memory).lent.insert(address, size);
        Ok(Some(match first_use {
            Use::Queue(queue) if is_in_use => (address, Some(queue)),
            _ => (address, None),
        }))
    }

    /// `None` when device memory has run out. The data starts `skew` bytes past an address that suits any type.
    pub(crate) fn try_allocate(
        &mut self,
        name: Text,
        bytes: usize,
        skew: usize,
        first_use: Use,
    ) -> Result<Option<usize>> {
        let block = self.borrow(Memory::Device, bytes.saturating_add(skew), first_use)?;
        let Some((block, after)) = block else { return Ok(None) };
        let stream = after.map(|queue| self.issue(queue)).transpose()?;
        if let Some(watcher) = self.device.watcher() {
            watcher.lend(stream, block + skew, bytes, name);
        }
        Ok(Some(block + skew))
    }

    pub(crate) fn allocate(&mut self, name: Text, bytes: usize, first_use: Use) -> Result<usize> {
        let address =
            self.try_allocate(name, bytes, 0, first_use)?.ok_or_else(|| self.out_of_memory(&name, bytes))?;
        self.tell_sanitizer(|it| it.lend(address));
        Ok(address)
    }

    pub(super) fn out_of_memory(&self, what: &dyn std::fmt::Display, bytes: usize) -> Error {
        let error = error!("out of memory on {}: no room for {what} ({bytes} bytes)", self.title);
        let Ok(free) = self.free_bytes() else { return error };
        let error = error.note(format!("{free} of {} bytes are free", self.device.limits().memory_bytes));
        self.table.largest(3).fold(error, |error, mapping| error.note(format!("present: {mapping}")))
    }

    pub(super) fn allocate_pinned(&mut self, bytes: usize, first_use: Use) -> Result<usize> {
        let block = self.borrow(Memory::Pinned, bytes.next_power_of_two().max(4096), first_use)?;
        Ok(block.ok_or_else(|| error!("cannot pin {bytes} bytes of host memory for {}", self.title))?.0)
    }

    /// Pinned memory that kernels use too. Each of their accesses crosses the bus.
    pub(super) fn allocate_for_both(&mut self, name: Text, bytes: usize) -> Result<usize> {
        let address = self.allocate_pinned(bytes, Use::Anyone)?;
        self.device.watcher().inspect(|watcher| watcher.lend(None, address, bytes, name));
        self.tell_sanitizer(|it| it.lend(address));
        Ok(address)
    }

    fn give_back(&mut self, memory: Memory, address: usize, users: SmallVec<[Ticket; 2]>) {
        let pool = self.pools.of(memory);
        if let Some(size) = pool.lent.remove(&address) {
            pool.spare.entry(size).or_default().push_back(Spare { address, users });
            pool.spare_bytes += size;
            pool.spare_blocks += 1;
        }
    }

    pub(super) fn free_pinned(&mut self, address: usize, queue: Queue) {
        self.give_back(Memory::Pinned, address, self.queues.ticket(queue).into_iter().collect());
    }

    /// Frees device memory that only `queue` may still use.
    pub(crate) fn free(&mut self, address: usize, queue: Queue) -> Result {
        let stream = self.device.watcher().is_some().then(|| self.issue(queue)).transpose()?;
        if let Some((watcher, stream)) = self.device.watcher().zip(stream) {
            watcher.reclaim(stream, address);
        }
        self.give_back(Memory::Device, address, self.queues.ticket(queue).into_iter().collect());
        Ok(())
    }

    /// Frees the user's data. Programs delete data without waiting for the queues that read it, because the drivers'
    /// own `free` waits; so a synchronous one holds the block back until those queues have moved on.
    pub(crate) fn free_data(&mut self, address: usize, queue: Queue) -> Result {
        let (address, users) = (address - address % WIDEST_ALIGNMENT, self.queues.all_tickets());
        if queue != Queue::Sync || users.iter().all(|ticket| ticket.queue == queue) {
            return self.free(address, queue);
        }
        self.give_back(Memory::Device, address, users);
        Ok(())
    }
}
