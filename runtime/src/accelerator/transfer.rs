//! Copies between host and device.
//!
//! A synchronous copy goes straight from or to the user's memory. An asynchronous one goes through pinned buffers:
//! pinning the user's own pages would leave the driver with stale ones when the array is deallocated.

use std::ops::Range;
use std::sync::Mutex;

use super::{Accelerator, Context, Queue, Use};
use crate::device::{Direction, Transfer};
use crate::error::Result;
use crate::lock;
use crate::profile::{self, Activity};
use crate::records::{Place, Text};
use crate::section::Plane;

const BUFFER_BYTES: usize = 8 << 20;

/// Host memory that queued copies, from any device, have yet to write.
static AWAITED: Mutex<Vec<Range<usize>>> = Mutex::new(Vec::new());
/// Past this the host waits for its queue, which keeps the list quick to search.
const AWAITED_LIMIT: usize = 4096;

fn is_awaited(span: &Range<usize>) -> bool {
    lock(&AWAITED).iter().any(|awaited| awaited.start < span.end && span.start < awaited.end)
}

/// Planes that share one pinned buffer, in which they lie packed.
#[derive(Default)]
struct Batch {
    planes: Vec<Plane>,
    bytes: usize,
}

impl Batch {
    fn split(planes: &[Plane]) -> Vec<Self> {
        let mut batches: Vec<Self> = Vec::new();
        let mut add = |plane: Plane| match batches.last_mut() {
            Some(batch) if batch.bytes + plane.bytes() <= BUFFER_BYTES => {
                batch.planes.push(plane);
                batch.bytes += plane.bytes();
            }
            _ => batches.push(Self { planes: vec![plane], bytes: plane.bytes() }),
        };
        for &plane in planes {
            let rows_at_once = (BUFFER_BYTES / plane.width).max(1);
            for row in (0..plane.rows).step_by(rows_at_once) {
                for column in (0..plane.width).step_by(BUFFER_BYTES) {
                    add(Plane {
                        start: plane.start + row * plane.pitch + column,
                        width: BUFFER_BYTES.min(plane.width - column),
                        rows: rows_at_once.min(plane.rows - row),
                        pitch: plane.pitch,
                    });
                }
            }
        }
        batches
    }

    fn span(&self) -> Range<usize> {
        Plane::span(&self.planes).unwrap_or(0..0)
    }

    /// From the buffer to the planes moved by `shift`, or back.
    fn transfers(&self, direction: Direction, buffer: usize, shift: usize) -> impl Iterator<Item = Transfer> {
        self.planes.iter().scan(buffer, move |next, &plane| {
            let packed = std::mem::replace(next, *next + plane.bytes());
            Some(between(direction, plane, shift, packed, plane.width))
        })
    }

    fn pack(&self, buffer: usize) {
        self.transfers(Direction::ToHost, buffer, 0).for_each(|transfer| unsafe { transfer.run_on_host() });
    }

    fn unpack(&self, buffer: usize) {
        self.transfers(Direction::ToDevice, buffer, 0).for_each(|transfer| unsafe { transfer.run_on_host() });
    }
}

/// The device's end is `plane` moved by `shift`.
fn between(direction: Direction, plane: Plane, shift: usize, host: usize, host_pitch: usize) -> Transfer {
    let Plane { width, rows, pitch, .. } = plane;
    let device = plane.start.wrapping_add(shift);
    if direction == Direction::ToHost {
        Transfer { direction, to: host, to_pitch: host_pitch, from: device, from_pitch: pitch, width, rows }
    } else {
        Transfer { direction, to: device, to_pitch: pitch, from: host, from_pitch: host_pitch, width, rows }
    }
}

impl Context {
    pub(crate) fn copy(&mut self, queue: Queue, transfer: Transfer) -> Result {
        if transfer.direction == Direction::WithinDevice {
            self.tell_sanitizer(|it| it.copy_within(queue, transfer));
        }
        let stream = self.issue(queue)?;
        self.copy_anywhere(stream, transfer)
    }

    pub(super) fn zero(&mut self, queue: Queue, address: usize, bytes: usize) -> Result {
        let stream = self.issue(queue)?;
        self.device.zero(stream, address, bytes)
    }

    /// Copies host `planes` to or from the device addresses that lie `shift` higher, with wrap-around.
    pub(crate) fn transfer(
        &mut self,
        queue: Queue,
        direction: Direction,
        name: Text,
        planes: &[Plane],
        shift: usize,
    ) -> Result {
        self.tell_sanitizer(|it| it.transfer(queue, direction, planes, shift));
        let bytes = planes.iter().map(|plane| plane.bytes()).sum();
        self.timed(queue, Activity::Copy { direction, name, bytes }, |it| {
            it.copy_planes(queue, direction, planes, shift)
        })?;
        if profile::is_on() { self.look_for_repeat(queue, direction, name, planes.to_vec()) } else { Ok(()) }
    }

    fn look_for_repeat(
        &mut self,
        queue: Queue,
        direction: Direction,
        name: Text,
        planes: Vec<Plane>,
    ) -> Result {
        let is_on_host =
            direction == Direction::ToDevice && !Plane::span(&planes).is_some_and(|it| is_awaited(&it));
        let (place, device) = (self.place, self.title.clone());
        let compare = move || profile::compare(place, &device, direction, name, &planes);
        if is_on_host {
            compare();
            return Ok(());
        }
        let stream = self.issue(queue)?;
        self.device.call(stream, Box::new(compare))
    }

    fn copy_planes(&mut self, queue: Queue, direction: Direction, planes: &[Plane], shift: usize) -> Result {
        if queue == Queue::Sync {
            let direct = |&plane: &Plane| between(direction, plane, shift, plane.start, plane.pitch);
            return planes.iter().map(direct).try_for_each(|transfer| self.copy(queue, transfer));
        }
        Batch::split(planes).into_iter().try_for_each(|batch| match direction {
            Direction::ToHost => self.queue_download(queue, batch, shift),
            _ => self.queue_upload(queue, batch, shift),
        })
    }

    /// Like a synchronous `transfer`, for a device's copy that is in pinned memory.
    pub(super) fn copy_pinned(&mut self, direction: Direction, planes: &[Plane], shift: usize) -> Result {
        if direction == Direction::ToHost {
            self.drain(Queue::Sync)?;
        }
        for &plane in planes {
            unsafe { between(direction, plane, shift, plane.start, plane.pitch).run_on_host() }
        }
        Ok(())
    }

    /// The bytes are captured before it returns, on any queue.
    pub(crate) fn upload(&mut self, queue: Queue, to: usize, bytes: &[u8]) -> Result {
        if bytes.is_empty() {
            return Ok(());
        }
        let from = bytes.as_ptr() as usize;
        let batches = Batch::split(&[Plane::contiguous(from..from + bytes.len())]);
        batches.iter().try_for_each(|batch| self.capture(queue, batch, to.wrapping_sub(from)))
    }

    fn capture(&mut self, queue: Queue, batch: &Batch, shift: usize) -> Result {
        let buffer = self.allocate_pinned(batch.bytes, Use::Anyone)?;
        batch.pack(buffer);
        batch
            .transfers(Direction::ToDevice, buffer, shift)
            .try_for_each(|transfer| self.copy(queue, transfer))?;
        self.free_pinned(buffer, queue);
        Ok(())
    }

    /// Reads the host's data now, which forgives a program that changes or frees it too early. Only data that a queued
    /// copy has yet to deliver is read in the queue's order.
    fn queue_upload(&mut self, queue: Queue, batch: Batch, shift: usize) -> Result {
        if !is_awaited(&batch.span()) {
            return self.capture(queue, &batch, shift);
        }
        let buffer = self.allocate_pinned(batch.bytes, Use::Queue(queue))?;
        let transfers: Vec<_> = batch.transfers(Direction::ToDevice, buffer, shift).collect();
        let stream = self.issue(queue)?;
        self.device.call(stream, Box::new(move || batch.pack(buffer)))?;
        transfers.into_iter().try_for_each(|transfer| self.copy(queue, transfer))?;
        self.free_pinned(buffer, queue);
        Ok(())
    }

    fn queue_download(&mut self, queue: Queue, batch: Batch, shift: usize) -> Result {
        let buffer = self.allocate_pinned(batch.bytes, Use::Queue(queue))?;
        batch
            .transfers(Direction::ToHost, buffer, shift)
            .try_for_each(|transfer| self.copy(queue, transfer))?;
        let span = batch.span();
        lock(&AWAITED).push(span.clone());
        let deliver = move || {
            batch.unpack(buffer);
            let mut awaited = lock(&AWAITED);
            if let Some(index) = awaited.iter().position(|other| *other == span) {
                awaited.swap_remove(index);
            }
        };
        let stream = self.issue(queue)?;
        self.device.call(stream, Box::new(deliver))?;
        self.free_pinned(buffer, queue);
        let is_backed_up = lock(&AWAITED).len() > AWAITED_LIMIT;
        if is_backed_up { self.drain(queue) } else { Ok(()) }
    }
}

impl Accelerator {
    /// Waits for `queue`, then reads device memory.
    pub(crate) fn fetch(&self, place: Place, queue: Queue, to: &mut [u8], from: usize) -> Result {
        if to.is_empty() {
            return self.wait(Some(&[queue]));
        }
        let buffer = self.with(place, |context| {
            context.tell_sanitizer(|it| it.fetch(queue, from..from + to.len()));
            let buffer = context.allocate_pinned(to.len(), Use::Queue(queue))?;
            context.copy(queue, Transfer::contiguous(Direction::ToHost, buffer, from, to.len()))?;
            Ok(buffer)
        })?;
        self.wait(Some(&[queue]))?;
        to.copy_from_slice(unsafe { std::slice::from_raw_parts(buffer as *const u8, to.len()) });
        self.if_open(|context| context.free_pinned(buffer, queue));
        Ok(())
    }
}
