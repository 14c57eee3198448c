//! What a kernel calls while one of its lanes runs.

use std::cell::Cell;
use std::ops::Range;

use accc_abi::{EmuIndex, Site};
use corosensei::Yielder;

use super::heap::Heap;
use crate::device::{Grid, Memory};
use crate::error::{Error, error};
use crate::records::{Place, Text};

/// Why a lane hands control back.
pub(super) enum Pause {
    Meeting(Meeting),
    Fault(Error),
    /// The kernel has logged a stop.
    Exit,
}

#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub(super) kind: MeetingKind,
    pub(super) site: *const Site,
    /// For a shuffle: what the lane offers, and whose offer it wants.
    pub(super) value: i32,
    pub(super) source: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MeetingKind {
    Barrier,
    WarpBarrier,
    Shuffle,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bytes {
    start: usize,
    length: usize,
}

impl Bytes {
    pub(super) fn new(range: Range<usize>) -> Self {
        Self { start: range.start, length: range.len() }
    }

    #[inline]
    fn hold(self, address: usize, bytes: usize) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset < self.length && bytes <= self.length - offset
    }
}

const SITE_SETS: usize = 64;
const WAYS: usize = 4;

/// The launch that is running, and its current lane. Scheduler and lanes take turns with it.
pub(super) struct Running {
    pub(super) grid: Grid,
    pub(super) heap: *mut Heap,
    pub(super) shared: Bytes,
    pub(super) read_only: [Bytes; 2],
    pub(super) block: Cell<usize>,
    pub(super) thread: Cell<usize>,
    pub(super) stack: Cell<Bytes>,
    pub(super) yielder: Cell<*const Yielder<i32, Pause>>,
    /// The device data that each group of source places touched last.
    pub(super) recent: Recent,
}

pub(super) struct Recent([[Cell<Bytes>; WAYS]; SITE_SETS]);

impl Default for Recent {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Default::default()))
    }
}

thread_local! {
    pub(super) static RUNNING: Cell<*const Running> = const { Cell::new(std::ptr::null()) };
}

pub(crate) fn is_in_kernel() -> bool {
    !RUNNING.get().is_null()
}

/// Only kernels call this, and they only run inside a launch.
#[inline]
fn running<'a>() -> &'a Running {
    unsafe { &*RUNNING.get() }
}

fn pause(reason: Pause) -> i32 {
    let running = running();
    let yielder = running.yielder.get();
    let answer = unsafe { &*yielder }.suspend(reason);
    running.yielder.set(yielder);
    answer
}

fn abandon(reason: Pause) -> ! {
    pause(reason);
    unreachable!("an abandoned lane is never resumed")
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_index(which: EmuIndex) -> i64 {
    let Running { grid, block, thread, .. } = running();
    (match which {
        EmuIndex::ThreadX => thread.get() % grid.lanes,
        EmuIndex::ThreadY => thread.get() / grid.lanes,
        EmuIndex::BlockSizeX => grid.lanes,
        EmuIndex::BlockSizeY => grid.workers,
        EmuIndex::Block => block.get(),
        EmuIndex::Blocks => grid.gangs,
    }) as i64
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_shared() -> *mut u8 {
    running().shared.start as *mut u8
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_barrier(site: *const Site) {
    pause(Pause::Meeting(Meeting { kind: MeetingKind::Barrier, site, value: 0, source: 0 }));
}

#[unsafe(no_mangle)]
extern "C" fn accc_emu_warp_barrier(site: *const Site) {
    pause(Pause::Meeting(Meeting { kind: MeetingKind::WarpBarrier, site, value: 0, source: 0 }));
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_shuffle(site: *const Site, value: i32, source: i32) -> i32 {
    pause(Pause::Meeting(Meeting { kind: MeetingKind::Shuffle, site, value, source }))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_access(
    site: *const Site,
    address: usize,
    bytes: usize,
    alignment: usize,
    is_write: i64,
) {
    let running = running();
    if address & (alignment - 1) != 0 {
        fault(
            site,
            is_write != 0,
            &format!("{bytes} bytes at an address that is not a multiple of {alignment}"),
        );
    }
    let recent = &running.recent.0[site as usize / size_of::<Site>() % SITE_SETS];
    let is_known = recent.iter().any(|range| range.get().hold(address, bytes))
        || running.stack.get().hold(address, bytes)
        || running.shared.hold(address, bytes);
    if !is_known {
        look_up(recent, site, address, bytes, is_write != 0);
    }
}

#[inline(never)]
fn look_up(recent: &[Cell<Bytes>; WAYS], site: *const Site, address: usize, bytes: usize, is_write: bool) {
    let running = running();
    let is_constant = running.read_only.iter().any(|range| range.hold(address, bytes));
    if bytes == 0 || is_constant && !is_write {
        return;
    }
    let heap = unsafe { &*running.heap };
    if let Some(range) =
        heap.live_range(address, bytes).or_else(|| heap.shared_range(address, bytes).filter(|_| !is_constant))
    {
        recent.iter().fold(Bytes::new(range), |newer, way| way.replace(newer));
        return;
    }
    fault(site, is_write, &if is_constant { "a constant".to_owned() } else { heap.describe(address) })
}

#[cold]
fn fault(site: *const Site, is_write: bool, target: &str) -> ! {
    let running = running();
    let (thread, lanes) = (running.thread.get(), running.grid.lanes);
    let error = error!("device code {} {target}", if is_write { "writes" } else { "reads" }).note(format!(
        "in gang {}, worker {}, lane {}",
        running.block.get(),
        thread / lanes,
        thread % lanes
    ));
    abandon(Pause::Fault(if site.is_null() { error } else { error.at(Place::of(site)) }))
}

/// Null when the device is full.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_allocate(bytes: i64) -> usize {
    let (heap, bytes) = (unsafe { &mut *running().heap }, bytes.max(0) as usize);
    let Some(address) = heap.allocate(Memory::Device, bytes) else { return 0 };
    heap.lend(address, bytes, Text::new(c"an array that device code allocated".as_ptr()));
    heap.of_device_code.insert(address);
    address
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_free(address: usize) {
    if address == 0 {
        return;
    }
    let running = running();
    if !unsafe { &mut *running.heap }.of_device_code.remove(&address) {
        abandon(Pause::Fault(error!("{}", accc_abi::FOREIGN_FREE)))
    }
    for range in running.recent.0.iter().flatten().filter(|range| range.get().start == address) {
        range.take();
    }
    if let Err(error) = unsafe { &mut *running.heap }.free(Memory::Device, address) {
        abandon(Pause::Fault(error))
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn accc_emu_exit() -> ! {
    abandon(Pause::Exit)
}

impl Bytes {
    pub(super) fn poison(self, fill: u32) {
        super::heap::poison(self.start, self.length, fill);
    }
}
