//! Data that kernels use in place: managed or unified memory, and what is on the device already.

use std::collections::BTreeMap;
use std::ops::Range;

use accc_abi::Action;
use accc_abi::clause_flags::{IF_PRESENT, IMPLICIT};
use accc_abi::targets::UNIFIED;

use super::{Clause, Context, Queue};
use crate::device::{Direction, Stream, Transfer};
use crate::error::Result;
use crate::readable::accc_if_readable;
use crate::{managed, program, sanitizer};

/// A pointer in shared memory whose target has a copy on the device. It leads there only while a kernel runs.
struct Detour {
    count: u64,
    host: usize,
    device: usize,
}

#[derive(Default)]
pub(super) struct Sharing {
    /// By the pointer's address.
    detours: BTreeMap<usize, Detour>,
    /// The ends of the shared data that queued kernels may write, by its starts.
    queued_writes: BTreeMap<usize, usize>,
}

impl Sharing {
    pub(super) fn attach(&mut self, pointer: usize, shift: usize) {
        let host = unsafe { *(pointer as *const usize) };
        let count = self.detours.get(&pointer).map_or(0, |it| it.count) + 1;
        self.detours.insert(pointer, Detour { count, host, device: host.wrapping_add(shift) });
    }

    pub(super) fn detach(&mut self, pointer: usize, finalize: bool) {
        self.detours.entry(pointer).and_modify(|it| it.count = if finalize { 0 } else { it.count - 1 });
        self.detours.extract_if(pointer..=pointer, |_, it| it.count == 0).for_each(drop);
    }

    pub(super) fn has_detours(&self) -> bool {
        !self.detours.is_empty()
    }

    /// Turns each pointer that still has the other side's address.
    pub(super) fn turn_detours(&self, direction: Direction) {
        for (&pointer, &Detour { host, device, .. }) in self.detours.iter().filter(|(at, _)| is_on_host(**at))
        {
            let (old, new) = if direction == Direction::ToDevice { (host, device) } else { (device, host) };
            let pointer = unsafe { &mut *(pointer as *mut usize) };
            if *pointer == old {
                *pointer = new;
            }
        }
    }
}

/// Whether an address that kernels use is one that the host can follow.
pub(super) fn is_on_host(address: usize) -> bool {
    managed::block_at(address).is_some()
        || program::is_built_for(UNIFIED) && !accc_if_readable(address as *mut u8, 1).is_null()
}

impl Context {
    /// Whether it needs no mapping, and has none.
    pub(super) fn is_in_place(&self, span: &Range<usize>) -> bool {
        (managed::is_shared(span.start) || self.is_device_memory(span.start))
            && self.table.overlapping(span).next().is_none()
    }

    pub(crate) fn is_device_memory(&self, address: usize) -> bool {
        self.pools.holds(address)
    }

    pub(super) fn enter_in_place(&mut self, queue: Queue, clause: &Clause, span: Range<usize>) -> Result {
        if self.is_device_memory(span.start) {
            return Ok(());
        }
        sanitizer::share(span.clone(), Some((&clause.section, self.place)));
        let writes = &mut self.sharing.queued_writes;
        if self.queues.all_tickets().is_empty() {
            writes.clear();
        }
        match clause.action {
            // The host looks for a scalar that `kernels` reads, and will then take its value itself.
            Action::UseDevice if clause.flags & IF_PRESENT != 0 && clause.section.dimensions.is_empty() => {
                let is_being_written = writes.range(..span.end).any(|(_, &end)| end > span.start);
                if is_being_written {
                    self.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, Some(&[queue])));
                    self.drain(queue)?;
                }
            }
            Action::CopyIn if clause.flags & IMPLICIT != 0 => {}
            _ if queue != Queue::Sync => {
                _ = writes.entry(span.start).and_modify(|end| *end = span.end.max(*end)).or_insert(span.end)
            }
            _ => {}
        }
        Ok(())
    }

    /// Either end that should be the device's may be shared memory, which is the host's to a driver.
    pub(super) fn copy_anywhere(&self, stream: Stream, transfer: Transfer) -> Result {
        let is_shared = |address| !self.is_device_memory(address) && is_on_host(address);
        let from_host = transfer.direction == Direction::ToDevice || is_shared(transfer.from);
        let direction = match (from_host, transfer.direction == Direction::ToHost || is_shared(transfer.to)) {
            (true, true) => {
                return self.device.call(stream, Box::new(move || unsafe { transfer.run_on_host() }));
            }
            (true, false) => Direction::ToDevice,
            (false, true) => Direction::ToHost,
            (false, false) => Direction::WithinDevice,
        };
        self.device.copy(stream, Transfer { direction, ..transfer })
    }
}
