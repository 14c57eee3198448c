//! The one interface of every device with memory of its own.

use std::time::Duration;

use accc_abi::{DeviceKernel, Image};

use crate::error::Result;
use crate::records::{Place, Static, Text};

macro_rules! handles {
    ($($name:ident),*) => {$(
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) struct $name(pub(crate) usize);
    )*};
}
handles!(Stream, Event, Stamp, Module, Function);

impl Stream {
    /// Its work waits for that of all others, and theirs for it.
    pub(crate) const DEFAULT: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) memory_bytes: usize,
    pub(crate) warp_size: usize,
    /// Threads that the whole card holds at once.
    pub(crate) resident_threads: usize,
    /// How many times over a launch may fill the card.
    pub(crate) waves: usize,
    pub(crate) shared_bytes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Device,
    /// Host memory that the device copies to and from while the host goes on.
    Pinned,
    /// It has one address on both sides, and moves to where it is used.
    Managed,
    /// The same for kernels, but it stays on the host.
    Overflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
    /// Also between two devices of one kind.
    WithinDevice,
}

/// `rows` runs of `width` bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub(crate) direction: Direction,
    pub(crate) to: usize,
    pub(crate) to_pitch: usize,
    pub(crate) from: usize,
    pub(crate) from_pitch: usize,
    pub(crate) width: usize,
    pub(crate) rows: usize,
}

impl Transfer {
    pub(crate) fn contiguous(direction: Direction, to: usize, from: usize, bytes: usize) -> Self {
        Self { direction, to, to_pitch: bytes, from, from_pitch: bytes, width: bytes, rows: 1 }
    }

    /// Each row's destination and source.
    pub(crate) fn each_row(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows).map(move |row| (self.to + row * self.to_pitch, self.from + row * self.from_pitch))
    }

    /// Both ends must be in this process's memory.
    pub(crate) unsafe fn run_on_host(self) {
        for (to, from) in self.each_row() {
            unsafe { std::ptr::copy(from as *const u8, to as *mut u8, self.width) }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub(crate) gangs: usize,
    pub(crate) workers: usize,
    pub(crate) lanes: usize,
    pub(crate) shared_bytes: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Main,
    Finish,
}

/// It must not call the device.
pub(crate) type HostWork = Box<dyn FnOnce() + Send>;

/// Any thread may call any method at any time. What takes a stream is queued on it, in order.
pub(crate) trait Device: Send + Sync {
    fn limits(&self) -> Limits;
    fn free_bytes(&self) -> Result<usize>;
    /// Makes it the card that other libraries use on this thread. No other method changes that.
    fn make_current(&self) -> Result {
        Ok(())
    }

    /// `None` when memory has run out.
    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<usize>>;
    fn free(&self, memory: Memory, address: usize) -> Result;
    fn copy(&self, stream: Stream, transfer: Transfer) -> Result;
    fn zero(&self, stream: Stream, address: usize, bytes: usize) -> Result;
    fn call(&self, stream: Stream, work: HostWork) -> Result;

    fn create_stream(&self) -> Result<Stream>;
    fn destroy_stream(&self, stream: Stream) -> Result;
    fn synchronize(&self, stream: Stream) -> Result;
    /// Also the streams of other libraries.
    fn synchronize_all(&self) -> Result {
        self.synchronize(Stream::DEFAULT)
    }
    fn is_idle(&self, stream: Stream) -> Result<bool>;
    /// The program is polling the stream, so its work has to end some day.
    fn hurry(&self, _stream: Stream) -> Result {
        Ok(())
    }

    /// Marks all that has been queued so far.
    fn record(&self, stream: Stream) -> Result<Event>;
    /// The event may be of another device of the same kind.
    fn await_event(&self, stream: Stream, event: Event) -> Result;
    /// Streams that wait for it still do.
    fn destroy_event(&self, event: Event) -> Result;

    /// Reads the device's clock when the stream gets there.
    fn stamp(&self, stream: Stream) -> Result<Stamp>;
    /// The streams must have passed both.
    fn time_between(&self, earlier: Stamp, later: Stamp) -> Result<Duration>;
    fn destroy_stamp(&self, stamp: Stamp) -> Result;

    fn load(&self, image: Static<Image>) -> Result<Module>;
    fn unload(&self, module: Module) -> Result;
    fn function(&self, module: Module, kernel: Static<DeviceKernel>, stage: Stage) -> Result<Function>;
    /// The parameters are captured before it returns.
    fn launch(
        &self,
        stream: Stream,
        place: Place,
        function: Function,
        grid: Grid,
        parameters: &[u64],
    ) -> Result;

    fn watcher(&self) -> Option<&dyn Watcher> {
        None
    }

    /// Called last, with all streams, modules and memory given back.
    fn close(&self) -> Result;
}

/// A device that checks accesses needs to know which pooled blocks are in use.
pub(crate) trait Watcher {
    /// Takes effect in the order of `stream`, or at once without one.
    fn lend(&self, stream: Option<Stream>, address: usize, bytes: usize, name: Text);
    fn reclaim(&self, stream: Stream, address: usize);
}

/// What is known of a device without opening it.
#[derive(Clone)]
pub(crate) struct Card {
    pub(crate) name: String,
    pub(crate) vendor: &'static str,
    pub(crate) driver: String,
    pub(crate) memory_bytes: usize,
    pub(crate) architecture: Architecture,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Architecture {
    /// The compute capability times ten.
    Sm(u32),
    Gfx(String),
    Emu {
        warp_size: usize,
    },
}

impl Architecture {
    /// Higher is better; `None` if the image cannot run here.
    pub(crate) fn suitability(&self, image: &Image) -> Option<u32> {
        use accc_abi::ImageKind::{AmdCodeObject, Emu, Ptx};
        let name = Text::new(image.architecture).read();
        match (self, image.kind) {
            (Self::Sm(capability), Ptx) => {
                // PTX runs on later cards too, unless a letter ties it to one.
                let version = name.strip_prefix("sm_")?;
                let digits = version.trim_end_matches(char::is_alphabetic);
                let needed: u32 = digits.parse().ok()?;
                (needed == *capability || needed < *capability && digits == version).then_some(needed)
            }
            (Self::Gfx(processor), AmdCodeObject) => (*processor == name).then_some(0),
            (Self::Emu { warp_size }, Emu) => {
                // Under the sanitizer a gang is one thread, and one image serves all warp sizes.
                (*warp_size as i64 == image.warp_size || crate::sanitizer::is_on())
                    .then_some(crate::program::is_for_sanitizer(image).into())
            }
            _ => None,
        }
    }
}

impl std::fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Sm(capability) => write!(formatter, "sm_{capability}"),
            Self::Gfx(processor) => formatter.write_str(processor),
            Self::Emu { warp_size } => write!(formatter, "emu with warps of {warp_size}"),
        }
    }
}
