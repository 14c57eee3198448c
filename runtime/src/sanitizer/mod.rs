//! `-fsanitize=acc`: finds reads that would give another value on shared memory, and accesses that nothing orders.
//!
//! Instrumented code reports its accesses through [`entry`]. The rest of the runtime reports here what the directives
//! do, before it does it; in a program without the option that costs the test of one flag.

mod access;
mod blocks;
mod data;
mod entry;
mod foreign;
mod order;
mod places;
mod report;
mod shadow;
mod unset;

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use accc_abi::sanitizer::access::{BULK, WRITE};
use rustc_hash::{FxHashMap, FxHashSet};

use self::access::{Access, Side};
use self::blocks::{Block, Blocks, moved};
use self::data::Copy;
use self::foreign::Foreign;
use self::order::Order;
use self::places::{PlaceNumber, Places};
use self::report::Actor;
use self::shadow::{Mark, Shadow, State};
use crate::accelerator::Queue;
use crate::device::{Direction, Transfer};
use crate::error::error;
use crate::records::{Place, Text};
use crate::section::{Plane, Section};

pub(crate) struct Sanitizer {
    shadow: Shadow,
    order: Order,
    blocks: Blocks,
    places: Places,
    /// The titles of the devices, which give them their numbers.
    devices: Vec<String>,
    /// The private data of the running gang that is being watched.
    privates: Vec<(Range<usize>, Text)>,
    /// For each write that was lost, the directive that lost it last, and when.
    losses: FxHashMap<PlaceNumber, (PlaceNumber, u64)>,
    /// The names of the scalars that are `State::Discarded`.
    discarded: FxHashMap<usize, Text>,
    /// By the place of each assignment that has copied unset data.
    origins: FxHashMap<PlaceNumber, unset::Origin>,
    foreign: Foreign,
    /// Where the program last called a routine of the API, and its name for the data, which may be null.
    routine_call: Option<(Place, Text)>,
    reported: FxHashSet<(PlaceNumber, &'static str)>,
}

static IS_ON: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Only the first thread has one, which spares each access a lock.
    static SANITIZER: Cell<*mut Sanitizer> = const { Cell::new(std::ptr::null_mut()) };
}

#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// False if it was on already.
fn start() -> bool {
    if IS_ON.swap(true, Ordering::Relaxed) {
        return false;
    }
    SANITIZER.set(Box::leak(Box::new(Sanitizer {
        shadow: Shadow::new(),
        order: Order::new(),
        blocks: Blocks::default(),
        places: Places::default(),
        devices: Vec::new(),
        privates: Vec::new(),
        losses: FxHashMap::default(),
        discarded: FxHashMap::default(),
        origins: FxHashMap::default(),
        foreign: Foreign::default(),
        routine_call: None,
        reported: FxHashSet::default(),
    })));
    true
}

#[inline(always)]
fn if_checking(action: impl FnOnce(&mut Sanitizer)) {
    // SAFETY: no action comes back here, so the reference is the only one.
    if let Some(sanitizer) = unsafe { SANITIZER.get().as_mut() } {
        action(sanitizer);
    }
}

/// What the caller of the running routine of the API calls its data.
pub(crate) fn data_name() -> Option<Text> {
    let mut name = None;
    if_checking(|it| name = it.routine_call.map(|(_, name)| name));
    name.filter(|name| !name.as_c_str().is_empty())
}

/// Kernels use these bytes of the host's in place. A clause gives them a name.
pub(crate) fn share(bytes: Range<usize>, clause: Option<(&Section, Place)>) {
    if_checking(|it| it.share(bytes, clause));
}

pub(crate) fn unshare(bytes: Range<usize>) {
    if_checking(|it| it.free(bytes, None));
}

/// A directive or routine that acts on a device.
pub(crate) struct Event<'a> {
    sanitizer: &'a mut Sanitizer,
    device: usize,
    place: Place,
}

/// `device` is its title.
#[inline]
pub(crate) fn tell(device: &str, place: Place, action: impl FnOnce(Event)) {
    if !is_on() {
        return;
    }
    if SANITIZER.get().is_null() {
        error!("-fsanitize=acc checks only programs whose main thread alone uses the device")
            .at(place)
            .exit();
    }
    if_checking(|sanitizer| {
        let device = sanitizer.device_number(device);
        let call = sanitizer.routine_call.filter(|_| matches!(place, Place::Routine(_)));
        let place = call.map_or(place, |(place, _)| place);
        action(Event { sanitizer, device, place });
    });
}

impl Sanitizer {
    fn device_number(&mut self, title: &str) -> usize {
        self.devices.iter().position(|known| known == title).unwrap_or_else(|| {
            self.devices.push(title.to_owned());
            self.devices.len() - 1
        })
    }
}

impl Event<'_> {
    fn begin_work(&mut self, queue: Queue) -> PlaceNumber {
        self.sanitizer.order.begin_work(self.device, queue);
        self.sanitizer.places.number(self.place)
    }

    /// A mapping of `host`; or without sections, and with `host` as the device's addresses, an `acc_malloc`.
    pub(crate) fn create(self, host: Range<usize>, device: usize, sections: &[Section]) {
        let (shift, since) = (device.wrapping_sub(host.start), self.sanitizer.order.tick());
        let (device_number, place, sections) = (self.device, self.place, sections.to_vec());
        self.sanitizer.add_block(Block {
            device_number,
            device: moved(&host, shift),
            shift,
            sections,
            place,
            since,
        });
    }

    /// Memory for the compiler's own use.
    pub(crate) fn lend(self, device: usize) {
        self.sanitizer.blocks.scratch.insert(device);
    }

    /// Drivers make a synchronous deletion wait for the queues, and programs rely on it.
    pub(crate) fn delete(mut self, queue: Queue, device: usize) {
        let Some(block) = self.sanitizer.blocks.on_device(device).cloned() else { return };
        let place = self.begin_work(queue);
        if queue != Queue::Sync {
            self.sanitizer.claim(Actor::Deletion, &(Side::Device, block.device.clone()), place, WRITE);
        }
        self.sanitizer.remove_block(&block, place);
    }

    pub(crate) fn shut_down(mut self) {
        let place = self.begin_work(Queue::Sync);
        self.sanitizer.order.wait((self.device, Queue::Sync), self.device, None);
        for block in self.sanitizer.blocks.of_device(self.device) {
            self.sanitizer.remove_block(&block, place);
        }
    }

    /// Between host `planes` and the device addresses that lie `shift` higher.
    pub(crate) fn transfer(mut self, queue: Queue, direction: Direction, planes: &[Plane], shift: usize) {
        let place = self.begin_work(queue);
        for run in planes.iter().flat_map(|plane| plane.runs()) {
            let (device, host) = ((Side::Device, moved(&run, shift)), (Side::Host, run));
            // emu refuses the copy.
            if !self.sanitizer.blocks.holds(&device.1) {
                return;
            }
            let (from, to) = if direction == Direction::ToHost { (device, host) } else { (host, device) };
            self.sanitizer.copy(Copy { from, to, place });
        }
    }

    pub(crate) fn copy_within(mut self, queue: Queue, Transfer { to, from, width, .. }: Transfer) {
        let place = self.begin_work(queue);
        let [from, to] = [from, to].map(|start| (Side::Device, start..start + width));
        if self.sanitizer.blocks.holds(&from.1) && self.sanitizer.blocks.holds(&to.1) {
            self.sanitizer.copy(Copy { from, to, place });
        }
    }

    /// Device memory gets a value that rightly differs from the host's: zeros, or an attached pointer.
    pub(crate) fn define(self, device: Range<usize>) {
        self.sanitizer.trust(Side::Device, device);
    }

    /// `declare` data starts with its initial value, which the host may have changed by now.
    pub(crate) fn initialise(self, device: Range<usize>) {
        self.sanitizer.shadow.fill(device, Mark::plain(State::Stale));
    }

    /// The runtime reads a value for a region: from the host to capture it, or from the device to steer the host.
    pub(crate) fn capture(self, host: &[u8]) {
        let place = self.sanitizer.places.number(self.place);
        let (address, bytes) = (host.as_ptr() as usize, host.len());
        self.sanitizer.access(Access { side: Side::Host, place, address, bytes, flags: BULK, new: 0 });
    }

    pub(crate) fn fetch(mut self, queue: Queue, device: Range<usize>) {
        let (place, address, bytes) = (self.begin_work(queue), device.start, device.len());
        self.sanitizer.access(Access { side: Side::Device, place, address, bytes, flags: 0, new: 0 });
    }

    pub(crate) fn begin_gangs(mut self, queue: Queue) {
        self.sanitizer.find_foreign_writes();
        self.begin_work(queue);
        self.sanitizer.order.begin_gangs(self.place);
    }

    pub(crate) fn end_gangs(self) {
        self.sanitizer.order.end_gangs();
        for (bytes, _) in std::mem::take(&mut self.sanitizer.privates) {
            self.sanitizer.shadow.fill(bytes, Mark::UNTRACKED);
        }
    }

    /// `queue` waits for `queues` of the device titled `source`, or for all of them.
    pub(crate) fn wait(self, queue: Queue, source: &str, queues: Option<&[Queue]>) {
        let source = self.sanitizer.device_number(source);
        self.sanitizer.order.wait((self.device, queue), source, queues);
    }
}
