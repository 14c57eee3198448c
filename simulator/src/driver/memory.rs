//! Allocations and copies.

use std::ffi::c_uint;

use super::entry::functions;
use super::state::{CARD_BYTES, Copy, Driver, Failure, Result, Work, require, status};
use crate::machine::memory::{Origin, garbage, is_device_address};

fn free_bytes(driver: &Driver, card: usize) -> usize {
    CARD_BYTES - driver.memory.used(card, Origin::Driver)
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub(crate) struct Rows {
    from: End,
    to: End,
    width: usize,
    rows: usize,
}

#[repr(C)]
struct End {
    x: usize,
    y: usize,
    memory_type: c_uint,
    host: usize,
    device: usize,
    array: usize,
    pitch: usize,
}

impl End {
    fn is_host(&self) -> bool {
        self.memory_type == 1
    }

    fn place(&self) -> (usize, usize) {
        (if self.is_host() { self.host } else { self.device } + self.y * self.pitch + self.x, self.pitch)
    }
}

/// With the numbers that the trace shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToDevice = 1,
    ToHost,
    WithinDevices,
}

fn queue_copy(driver: &mut Driver, card: usize, stream: usize, direction: Direction, copy: Copy) -> Result {
    let Copy { to: (to, to_pitch), from: (from, from_pitch), width, rows } = copy;
    require!(width > 0 && rows > 0);
    require!(rows == 1 || (to_pitch >= width && from_pitch >= width));
    require!(is_device_address(to as u64) == (direction != Direction::ToHost));
    require!(is_device_address(from as u64) == (direction != Direction::ToDevice));
    let host = if direction == Direction::ToDevice { from } else { to };
    let is_pinned =
        direction != Direction::WithinDevices && driver.memory.bytes(host as u64, width).is_some();
    driver.note(format_args!(
        "copy {}: {rows} x {width}{}",
        direction as u8,
        if is_pinned { " pinned" } else { "" }
    ));
    driver.queue(card, stream, Work::Copy(copy))
}

fn contiguous(to: usize, from: usize, width: usize) -> Copy {
    Copy { to: (to, 0), from: (from, 0), width, rows: 1 }
}

functions! {
    fn cuMemGetInfo_v2[driver, card](free: &mut usize, total: &mut usize) {
        (*free, *total) = (free_bytes(driver, card), CARD_BYTES);
    }

    fn cuMemAlloc_v2[driver, card](address: &mut u64, bytes: usize) {
        require!(bytes > 0);
        if bytes > free_bytes(driver, card) {
            return Err(Failure::Status(status::OUT_OF_MEMORY));
        }
        *address = driver.memory.allocate(card, Origin::Driver, garbage(bytes));
        driver.allocations += 1;
        driver.note(format_args!("allocate"));
    }

    // A real driver would give more, and then move pages to and fro.
    fn cuMemAllocManaged[driver, card](address: &mut u64, bytes: usize, flags: c_uint) {
        require!(bytes > 0 && flags == 1);
        require!(bytes <= free_bytes(driver, card) && driver.memory.managed_bytes(card) + bytes <= CARD_BYTES);
        *address = driver.memory.manage(card, garbage(bytes));
        driver.note(format_args!("allocate managed"));
    }

    fn cuMemFree_v2[driver, card](address: u64) {
        if driver.memory.free_managed(address) {
            return Ok(());
        }
        require!(driver.memory.free(card, Origin::Driver, address));
        driver.allocations -= 1;
    }

    fn cuMemHostAlloc[driver, card](address: &mut usize, bytes: usize, flags: c_uint) {
        require!(bytes > 0 && flags == 0);
        *address = driver.memory.pin(card, garbage(bytes)) as usize;
    }

    fn cuMemFreeHost[driver, card](address: usize) {
        require!(driver.memory.unpin(card, address as u64));
    }

    fn cuMemcpyHtoDAsync_v2[driver, card](to: usize, from: usize, bytes: usize, stream: usize) {
        queue_copy(driver, card, stream, Direction::ToDevice, contiguous(to, from, bytes))?;
    }

    fn cuMemcpyDtoHAsync_v2[driver, card](to: usize, from: usize, bytes: usize, stream: usize) {
        queue_copy(driver, card, stream, Direction::ToHost, contiguous(to, from, bytes))?;
    }

    fn cuMemcpyAsync[driver, card](to: usize, from: usize, bytes: usize, stream: usize) {
        queue_copy(driver, card, stream, Direction::WithinDevices, contiguous(to, from, bytes))?;
    }

    fn cuMemcpy2DAsync_v2[driver, card](rows: &Rows, stream: usize) {
        let direction = match (rows.from.is_host(), rows.to.is_host()) {
            (true, _) => Direction::ToDevice,
            (_, true) => Direction::ToHost,
            _ => Direction::WithinDevices,
        };
        let copy = Copy { to: rows.to.place(), from: rows.from.place(), width: rows.width, rows: rows.rows };
        queue_copy(driver, card, stream, direction, copy)?;
    }

    fn cuMemsetD8Async[driver, card](address: usize, value: u8, bytes: usize, stream: usize) {
        require!(is_device_address(address as u64));
        driver.queue(card, stream, Work::Fill { address, value, bytes })?;
    }
}
