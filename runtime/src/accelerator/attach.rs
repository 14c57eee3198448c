//! Pointers and descriptors that lie in mapped data, and lead to other mapped data.

use std::ops::Range;

use super::present::Mapping;
use super::{Context, Queue};
use crate::descriptor::Descriptor;
use crate::error::Result;
use crate::managed;
use crate::records::{Text, list};
use crate::section::{Plane, Section};

/// A descriptor or C pointer in host memory. Both start with the address that they lead to.
#[derive(Clone, Copy)]
pub(crate) enum Pointer {
    Fortran(Descriptor),
    C(*const usize),
}

impl Pointer {
    fn address(self) -> usize {
        match self {
            Self::Fortran(descriptor) => descriptor.0 as usize,
            Self::C(pointer) => pointer as usize,
        }
    }

    fn host_bytes<'a>(self) -> &'a [u8] {
        let bytes = match self {
            Self::Fortran(descriptor) => descriptor.bytes_with_type(),
            Self::C(_) => size_of::<usize>(),
        };
        list(self.address() as *const u8, bytes as i64)
    }

    pub(crate) fn target(self, name: Text) -> Section {
        match self {
            Self::Fortran(descriptor) => descriptor.section(name),
            Self::C(pointer) => Section::bytes(name, unsafe { *pointer }, 1),
        }
    }
}

pub(super) struct Attachment {
    count: u64,
    /// What the device's copy of the pointer holds.
    value: Vec<u8>,
}

impl Mapping {
    /// Device code has given the pointer at `address` this value, which no copy in either direction may spoil.
    pub(super) fn keep_attached(&mut self, address: usize, value: Vec<u8>) {
        let count = self.details.attachments.get(&address).map_or(0, |it| it.count) + 1;
        self.details.attachments.insert(address, Attachment { count, value });
    }

    /// The planes of `section` less the attached pointers, which differ between host and device and must stay so.
    pub(super) fn planes_to_copy(&self, section: &Section) -> Vec<Plane> {
        let holes_in = |bytes: Range<usize>| {
            let first =
                self.details.attachments.range(..=bytes.start).next_back().map_or(bytes.start, |(&at, _)| at);
            let holes =
                self.details.attachments.range(first..bytes.end).map(|(&at, it)| at..at + it.value.len());
            holes.filter(move |hole| hole.end > bytes.start)
        };
        let mut planes = Vec::new();
        for plane in section.planes() {
            if holes_in(plane.start..plane.end()).next().is_none() {
                planes.push(plane);
                continue;
            }
            for run in plane.runs() {
                let mut next = run.start;
                for hole in holes_in(run.clone()).chain(std::iter::once(run.end..run.end)) {
                    if next < hole.start {
                        planes.push(Plane::contiguous(next..hole.start));
                    }
                    next = next.max(hole.end);
                }
            }
        }
        planes
    }
}

impl Context {
    /// Gives the device's copy of `pointer` the host's bounds, and its address moved by `shift`.
    /// False if the pointer is not on the device.
    ///
    /// The specification restarts the count when the target changes. Here it goes on, so that swapped pointers stay
    /// attached after the region that noticed the swap.
    pub(super) fn attach(&mut self, queue: Queue, pointer: Pointer, shift: usize) -> Result<bool> {
        let address = pointer.address();
        let Some(parent) = self.table.containing_mut(address) else {
            let needs_detour = shift != 0 && managed::is_shared(address);
            if needs_detour {
                self.sharing.attach(address, shift);
            }
            return Ok(needs_detour);
        };
        let mut value = pointer.host_bytes().to_vec();
        if !parent.covers(&(address..address + value.len())) {
            return Ok(false);
        }
        if let Some(base) = value.first_chunk_mut() {
            *base = usize::from_ne_bytes(*base).wrapping_add(shift).to_ne_bytes();
        }
        let device = address.wrapping_add(parent.shift());
        let attachment =
            parent.details.attachments.entry(address).or_insert(Attachment { count: 0, value: Vec::new() });
        attachment.count += 1;
        if attachment.value != value {
            attachment.value.clone_from(&value);
            self.upload(queue, device, &value)?;
        }
        self.tell_sanitizer(|it| it.define(device..device + value.len()));
        Ok(true)
    }

    /// If a `declare link` descriptor lies at `address`, leads it to its data, however that came to the device.
    pub(super) fn follow_link(&mut self, queue: Queue, address: usize) -> Result {
        if !self.table.containing(address).is_some_and(|it| it.is_link) {
            return Ok(());
        }
        let pointer = Pointer::Fortran(Descriptor(address as *const _));
        let data = pointer.target(Text::new(std::ptr::null())).span();
        let shift = data.and_then(|span| self.table.overlapping(&span).next()).map_or(0, Mapping::shift);
        self.attach(queue, pointer, shift).map(drop)
    }

    /// When the count runs out, the device's copy gets the host's value, which a copy back then leaves as it is.
    pub(super) fn detach(&mut self, queue: Queue, pointer: Pointer, finalize: bool) -> Result {
        let address = pointer.address();
        self.sharing.detach(address, finalize);
        let Some(parent) = self.table.containing_mut(address) else { return Ok(()) };
        let Some(attachment) = parent.details.attachments.get_mut(&address) else { return Ok(()) };
        attachment.count -= 1;
        if attachment.count > 0 && !finalize {
            return Ok(());
        }
        let bytes = attachment.value.len();
        parent.details.attachments.remove(&address);
        let device = address.wrapping_add(parent.shift());
        self.tell_sanitizer(|it| it.define(device..device + bytes));
        self.upload(queue, device, list(address as *const u8, bytes as i64))
    }
}
