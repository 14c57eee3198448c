//! The emulated GPU: a small card that is as unforgiving as the programming model allows.

mod heap;
mod kernel;
mod lane;
mod streams;

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use accc_abi::{DeviceKernel, Image, LaneFunction};
pub(crate) use lane::is_in_kernel;
#[cfg(test)]
pub(crate) use lane::{
    accc_emu_access, accc_emu_allocate, accc_emu_barrier, accc_emu_exit, accc_emu_free, accc_emu_index,
    accc_emu_shared, accc_emu_shuffle,
};

use self::heap::Heap;
use self::streams::streams;
use crate::accelerator::Accelerator;
use crate::device::{
    Architecture, Card, Device, Direction, Event, Function, Grid, HostWork, Limits, Memory, Module, Stage,
    Stamp, Stream, Transfer, Watcher,
};
use crate::error::{Result, error};
use crate::records::{Place, Static, Text};
use crate::settings::EmuSettings;
use crate::{lock, sanitizer};

pub(crate) fn accelerator(settings: EmuSettings, number: usize) -> Accelerator {
    let EmuSettings { warp_size, memory_bytes, .. } = settings;
    let card = Card {
        name: format!("emulated GPU with warps of {warp_size}"),
        vendor: "accc",
        driver: env!("CARGO_PKG_VERSION").to_owned(),
        memory_bytes,
        architecture: Architecture::Emu { warp_size },
    };
    let open = move || {
        let heap = Arc::new(Mutex::new(Heap::new(memory_bytes, settings.fill)));
        let random = Mutex::new(fastrand::Rng::with_seed(settings.seed));
        Ok(Arc::new(Emu { settings, heap, random, entries: Mutex::default() }) as Arc<dyn Device>)
    };
    Accelerator::new(format!("emu device {number}"), card, Box::new(open))
}

struct Emu {
    settings: EmuSettings,
    /// Locked after the streams, never before.
    heap: Arc<Mutex<Heap>>,
    random: Mutex<fastrand::Rng>,
    /// A `Function` is an index here.
    entries: Mutex<Vec<Entry>>,
}

#[derive(Clone, Copy)]
struct Entry {
    lane: LaneFunction,
    synchronises: bool,
    image: Static<Image>,
}

impl Emu {
    fn queue(&self, stream: Stream, work: impl FnOnce(&mut Heap) -> Result + Send + 'static) {
        // The sanitizer follows the work as it is issued, and judges its order by itself.
        if sanitizer::is_on() {
            let outcome = work(&mut lock(&self.heap));
            return outcome.unwrap_or_else(|error| error.exit());
        }
        let heap = self.heap.clone();
        let outcome = streams().push(stream, Box::new(move || work(&mut lock(&heap))));
        outcome.unwrap_or_else(|error| error.exit());
    }
}

impl Device for Emu {
    fn limits(&self) -> Limits {
        let EmuSettings { warp_size, memory_bytes, .. } = self.settings;
        // So small that modest loops already give each lane several iterations.
        Limits { memory_bytes, warp_size, resident_threads: 640, waves: 2, shared_bytes: 48 << 10 }
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(lock(&self.heap).free_bytes())
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<usize>> {
        Ok(lock(&self.heap).allocate(memory, bytes))
    }

    fn free(&self, memory: Memory, address: usize) -> Result {
        lock(&self.heap).free(memory, address)
    }

    fn copy(&self, stream: Stream, transfer: Transfer) -> Result {
        self.queue(stream, move |heap| {
            let reach = |pitch| (transfer.rows - 1) * pitch + transfer.width;
            // The target of a copy between devices is in the other one's heap.
            match transfer.direction {
                Direction::ToDevice => heap.check_copy(transfer.to, reach(transfer.to_pitch))?,
                _ => heap.check_copy(transfer.from, reach(transfer.from_pitch))?,
            }
            unsafe { transfer.run_on_host() };
            Ok(())
        });
        Ok(())
    }

    fn zero(&self, stream: Stream, address: usize, bytes: usize) -> Result {
        self.queue(stream, move |heap| {
            heap.check_copy(address, bytes).map(|()| unsafe { (address as *mut u8).write_bytes(0, bytes) })
        });
        Ok(())
    }

    fn call(&self, stream: Stream, work: HostWork) -> Result {
        self.queue(stream, move |_| {
            work();
            Ok(())
        });
        Ok(())
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(streams().create())
    }

    fn destroy_stream(&self, stream: Stream) -> Result {
        streams().run_all(stream)
    }

    fn synchronize(&self, stream: Stream) -> Result {
        streams().run_all(stream)
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        Ok(streams().is_idle(stream))
    }

    fn hurry(&self, stream: Stream) -> Result {
        streams().run_one(stream)
    }

    fn record(&self, stream: Stream) -> Result<Event> {
        if stream == Stream::DEFAULT {
            self.synchronize(stream)?;
        }
        Ok(streams().record(stream))
    }

    fn await_event(&self, stream: Stream, event: Event) -> Result {
        streams().await_event(stream, event)
    }

    fn destroy_event(&self, event: Event) -> Result {
        streams().destroy_event(event);
        Ok(())
    }

    /// A stamp is a counted reference to the time, which the stream fills in.
    fn stamp(&self, stream: Stream) -> Result<Stamp> {
        let time = Arc::new(OnceLock::<Instant>::new());
        let stamp = Stamp(Arc::into_raw(time.clone()) as usize);
        self.call(stream, Box::new(move || _ = time.set(Instant::now()))).map(|()| stamp)
    }

    fn time_between(&self, earlier: Stamp, later: Stamp) -> Result<Duration> {
        let time = |stamp: Stamp| unsafe { &*(stamp.0 as *const OnceLock<Instant>) }.get();
        let (earlier, later) =
            time(earlier).zip(time(later)).ok_or_else(|| error!("the work is not over yet"))?;
        Ok(*later - *earlier)
    }

    fn destroy_stamp(&self, stamp: Stamp) -> Result {
        drop(unsafe { Arc::from_raw(stamp.0 as *const OnceLock<Instant>) });
        Ok(())
    }

    fn load(&self, image: Static<Image>) -> Result<Module> {
        Ok(Module(std::ptr::from_ref(image.0) as usize))
    }

    fn unload(&self, _: Module) -> Result {
        Ok(())
    }

    fn function(&self, module: Module, kernel: Static<DeviceKernel>, stage: Stage) -> Result<Function> {
        let lane = if stage == Stage::Main { kernel.lane } else { kernel.finish_lane };
        let lane = lane.ok_or_else(|| error!("the emu image has no code for {}", Text::new(kernel.name)))?;
        let synchronises = stage == Stage::Finish || kernel.flags & accc_abi::kernel_flags::SYNCHRONISES != 0;
        let mut entries = lock(&self.entries);
        entries.push(Entry { lane, synchronises, image: Static(unsafe { &*(module.0 as *const Image) }) });
        Ok(Function(entries.len() - 1))
    }

    fn launch(
        &self,
        stream: Stream,
        place: Place,
        function: Function,
        grid: Grid,
        parameters: &[u64],
    ) -> Result {
        let launch = kernel::Launch {
            entry: lock(&self.entries)[function.0],
            grid,
            warp_size: self.settings.warp_size,
            parameters: parameters.to_vec(),
            seed: lock(&self.random).u64(..),
            fill: self.settings.fill,
        };
        self.queue(stream, move |heap| launch.run(heap).map_err(|error| error.at(place)));
        Ok(())
    }

    fn watcher(&self) -> Option<&dyn Watcher> {
        Some(self)
    }

    fn close(&self) -> Result {
        Ok(())
    }
}

impl Watcher for Emu {
    fn lend(&self, stream: Option<Stream>, address: usize, bytes: usize, name: Text) {
        match stream {
            Some(stream) => self.queue(stream, move |heap| {
                heap.lend(address, bytes, name);
                Ok(())
            }),
            None => lock(&self.heap).lend(address, bytes, name),
        }
    }

    fn reclaim(&self, stream: Stream, address: usize) {
        self.queue(stream, move |heap| {
            heap.reclaim(address);
            Ok(())
        });
    }
}
