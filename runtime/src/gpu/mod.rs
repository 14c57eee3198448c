//! NVIDIA and AMD cards.

mod cards;
mod driver;

use std::ffi::{CString, c_int, c_uint, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use accc_abi::{DeviceKernel, Image, ImageKind, kernel_flags};
pub(crate) use cards::{accelerators, find_driver};
pub(crate) use driver::{Driver, Vendor};
use smallvec::SmallVec;

use self::driver::{Call, CudaRows, CudaRowsEnd, NOT_READY, OUT_OF_MEMORY, Particular, Visit, call};
use crate::device::{
    Device, Direction, Event, Function, Grid, HostWork, Limits, Memory, Module, Stage, Stamp, Stream,
    Transfer,
};
use crate::error::{Result, error};
use crate::program;
use crate::records::{Place, Static, Text, list};

/// Below the largest pitch of either vendor.
const PITCH_LIMIT: usize = 1 << 30;

struct Gpu {
    driver: &'static Driver,
    handle: c_int,
    /// CUDA's primary context, which libraries such as cuBLAS share; or the card's number, for HIP.
    context: usize,
    limits: Limits,
    has_grown_heap: AtomicBool,
    has_grown_stack: AtomicBool,
}

impl Gpu {
    fn open(driver: &'static Driver, number: c_int, handle: c_int, limits: Limits) -> Result<Self> {
        let (has_grown_heap, has_grown_stack) = Default::default();
        let mut gpu =
            Self { driver, handle, context: number as usize, limits, has_grown_heap, has_grown_stack };
        if let Particular::Cuda(cuda) = &driver.particular {
            call!(driver, cuda.retain_context(&mut gpu.context, handle))?;
        }
        program::images().iter().try_for_each(|image| gpu.make_room_for(image))?;
        Ok(gpu)
    }

    /// Also for an image that comes after the card was opened.
    fn make_room_for(&self, image: &Image) -> Result {
        let (driver, limits) = (self.driver, &self.limits);
        // The default heap of 8 MB is small for automatic arrays. It cannot grow once any library's kernel has used
        // it, but may well do: a kernel that finds it full says so.
        let is_cuda = matches!(driver.particular, Particular::Cuda(_));
        if is_cuda && calls_malloc(image) && !self.has_grown_heap.swap(true, Ordering::Relaxed) {
            const HEAP_SIZE: c_int = 2;
            let api = self.bind()?;
            _ = call!(driver, api.set_limit(HEAP_SIZE, (limits.memory_bytes / 32).min(1 << 30)));
        }
        // The default stack of 1 kB holds a few calls. Every thread that the card could run gets the new size.
        if recurses(image) && !self.has_grown_stack.swap(true, Ordering::Relaxed) {
            const STACK_SIZE: c_int = 0;
            let (api, bytes) = (self.bind()?, limits.memory_bytes / 32 / limits.resident_threads.max(1));
            call!(
                driver,
                api.set_limit(STACK_SIZE, bytes.clamp(1 << 10, 16 << 10).next_multiple_of(1 << 10))
            )?;
        }
        Ok(())
    }

    /// Around every call: the thread may be new, or have another card as its own.
    fn bind(&self) -> Result<Visit<'static>> {
        self.driver.visit(self.context)
    }

    fn record_with(&self, stream: Stream, flags: c_uint) -> Result<Event> {
        let (api, mut event) = (self.bind()?, Event(0));
        call!(self.driver, api.create_event(&mut event, flags))?;
        call!(self.driver, api.record(event, stream)).map(|()| event)
    }

    fn copy_rows(&self, stream: Stream, transfer: Transfer) -> Result {
        let Transfer { direction, to, to_pitch, from, from_pitch, width, rows } = transfer;
        match &self.driver.particular {
            Particular::Cuda(cuda) => {
                let from = CudaRowsEnd::new(direction == Direction::ToDevice, from, from_pitch);
                let to = CudaRowsEnd::new(direction == Direction::ToHost, to, to_pitch);
                call!(self.driver, cuda.copy_rows(&CudaRows { from, to, width, rows }, stream))
            }
            Particular::Hip(hip) => {
                let kind = match direction {
                    Direction::ToDevice => 1,
                    Direction::ToHost => 2,
                    Direction::WithinDevice => 3,
                };
                call!(self.driver, hip.copy_rows(to, to_pitch, from, from_pitch, width, rows, kind, stream))
            }
        }
    }
}

fn recurses(image: &Image) -> bool {
    list(image.kernels, image.kernel_count).iter().any(|kernel| kernel.flags & kernel_flags::RECURSES != 0)
}

fn calls_malloc(image: &Image) -> bool {
    image.kind == ImageKind::Ptx
        && list(image.code, image.code_bytes).windows(7).any(|text| text == b" malloc")
}

impl Device for Gpu {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn make_current(&self) -> Result {
        self.driver.set_context(self.context)
    }

    fn free_bytes(&self) -> Result<usize> {
        let (api, mut free, mut total) = (self.bind()?, 0, 0);
        call!(self.driver, api.memory_info(&mut free, &mut total)).map(|()| free)
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Option<usize>> {
        let (api, mut address) = (self.bind()?, 0);
        const ATTACH_GLOBAL: c_uint = 1;
        // AMD's atomics work only on coarse-grained memory, which is coherent between kernels but not during one.
        const HIP_NON_COHERENT: c_uint = 1 << 31;
        const HIP_COARSE_GRAIN: c_int = 100;
        let hip = if let Particular::Hip(hip) = &self.driver.particular { Some(hip) } else { None };
        let with_flags =
            |call: &Call<unsafe extern "C" fn(*mut usize, usize, c_uint) -> c_int>, address, flags| {
                (call.name, unsafe { (call.function)(address, bytes, flags) })
            };
        let (name, status) = match memory {
            Memory::Device => (api.allocate.name, unsafe { (api.allocate.function)(&mut address, bytes) }),
            Memory::Managed => with_flags(&api.allocate_managed, &raw mut address, ATTACH_GLOBAL),
            Memory::Overflow if hip.is_some() => {
                with_flags(&api.allocate_pinned, &raw mut address, HIP_NON_COHERENT)
            }
            Memory::Pinned | Memory::Overflow => with_flags(&api.allocate_pinned, &raw mut address, 0),
        };
        if status == OUT_OF_MEMORY {
            return Ok(None);
        }
        self.driver.check(name, status)?;
        if let Some(hip) = hip.filter(|_| memory == Memory::Managed) {
            call!(self.driver, hip.advise(address, bytes, HIP_COARSE_GRAIN, self.context as c_int))?;
        }
        Ok(Some(address))
    }

    fn free(&self, memory: Memory, address: usize) -> Result {
        let api = self.bind()?;
        match memory {
            Memory::Device | Memory::Managed => call!(self.driver, api.free(address)),
            Memory::Pinned | Memory::Overflow => call!(self.driver, api.free_pinned(address)),
        }
    }

    fn copy(&self, stream: Stream, transfer: Transfer) -> Result {
        let api = self.bind()?;
        if transfer.rows > 1 && transfer.to_pitch.max(transfer.from_pitch) <= PITCH_LIMIT {
            return self.copy_rows(stream, transfer);
        }
        transfer.each_row().try_for_each(|(to, from)| match transfer.direction {
            Direction::ToDevice => call!(self.driver, api.to_device(to, from, transfer.width, stream)),
            Direction::ToHost => call!(self.driver, api.to_host(to, from, transfer.width, stream)),
            Direction::WithinDevice => {
                call!(self.driver, api.within_device(to, from, transfer.width, stream))
            }
        })
    }

    fn zero(&self, stream: Stream, address: usize, bytes: usize) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.set(address, 0, bytes, stream))
    }

    fn call(&self, stream: Stream, work: HostWork) -> Result {
        extern "C" fn run(work: *mut c_void) {
            (unsafe { Box::from_raw(work.cast::<HostWork>()) })();
        }
        let api = self.bind()?;
        call!(self.driver, api.call_host(stream, run, Box::into_raw(Box::new(work)).cast()))
    }

    fn create_stream(&self) -> Result<Stream> {
        // Not the non-blocking kind, so that library calls on the default stream stay in order with ours.
        let (api, mut stream) = (self.bind()?, Stream(0));
        call!(self.driver, api.create_stream(&mut stream, 0)).map(|()| stream)
    }

    fn destroy_stream(&self, stream: Stream) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.destroy_stream(stream))
    }

    fn synchronize(&self, stream: Stream) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.synchronize(stream))
    }

    fn synchronize_all(&self) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.synchronize_all())
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        let api = self.bind()?;
        let status = unsafe { (api.query.function)(stream) };
        if status == NOT_READY { Ok(false) } else { self.driver.check(api.query.name, status).map(|()| true) }
    }

    fn record(&self, stream: Stream) -> Result<Event> {
        const DISABLE_TIMING: c_uint = 2;
        self.record_with(stream, DISABLE_TIMING)
    }

    fn await_event(&self, stream: Stream, event: Event) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.await_event(stream, event, 0))
    }

    fn destroy_event(&self, event: Event) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.destroy_event(event))
    }

    fn stamp(&self, stream: Stream) -> Result<Stamp> {
        self.record_with(stream, 0).map(|event| Stamp(event.0))
    }

    fn time_between(&self, earlier: Stamp, later: Stamp) -> Result<Duration> {
        let (api, mut milliseconds) = (self.bind()?, 0.0);
        call!(self.driver, api.milliseconds_between(&mut milliseconds, Event(earlier.0), Event(later.0)))?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }

    fn destroy_stamp(&self, stamp: Stamp) -> Result {
        self.destroy_event(Event(stamp.0))
    }

    fn load(&self, image: Static<Image>) -> Result<Module> {
        const ERROR_LOG_AND_ITS_SIZE: [c_int; 2] = [5, 6];
        self.make_room_for(&image)?;
        let (api, mut module) = (self.bind()?, Module(0));
        let mut log = vec![0u8; 4096];
        let (mut options, mut values) = (ERROR_LOG_AND_ITS_SIZE, [log.as_mut_ptr() as usize, log.len() - 1]);
        let count = if image.kind == ImageKind::Ptx { 2 } else { 0 };
        let loaded = call!(
            self.driver,
            api.load(&mut module, image.code, count, options.as_mut_ptr(), values.as_mut_ptr())
        );
        loaded.map(|()| module).map_err(|error| {
            let error = error.note(format!("while loading the code for {}", Text::new(image.architecture)));
            cards::text_in(&log).lines().fold(error, |error, line| error.note(line))
        })
    }

    fn unload(&self, module: Module) -> Result {
        let api = self.bind()?;
        call!(self.driver, api.unload(module))
    }

    fn function(&self, module: Module, kernel: Static<DeviceKernel>, stage: Stage) -> Result<Function> {
        let suffix = if stage == Stage::Finish { "_finish" } else { "" };
        let name = CString::new(format!("{}{suffix}", Text::new(kernel.name))).unwrap_or_default();
        let (api, mut function) = (self.bind()?, Function(0));
        call!(self.driver, api.function(&mut function, module, name.as_ptr())).map(|()| function)
    }

    fn launch(&self, stream: Stream, _: Place, function: Function, grid: Grid, parameters: &[u64]) -> Result {
        let most_gangs = match self.driver.particular {
            Particular::Cuda(_) => i32::MAX as usize,
            Particular::Hip(_) => u32::MAX as usize / (grid.workers * grid.lanes),
        };
        if grid.gangs > most_gangs {
            return Err(error!("{} gangs are asked for; this device takes at most {most_gangs}", grid.gangs));
        }
        let [gangs, lanes, workers, shared] =
            [grid.gangs, grid.lanes, grid.workers, grid.shared_bytes].map(|number| number as c_uint);
        let addresses: SmallVec<[*const u64; 64]> = parameters.iter().map(std::ptr::from_ref).collect();
        let (api, addresses, no_extras) = (self.bind()?, addresses.as_ptr(), std::ptr::null());
        call!(
            self.driver,
            api.launch(function, gangs, 1, 1, lanes, workers, 1, shared, stream, addresses, no_extras)
        )
    }

    fn close(&self) -> Result {
        match &self.driver.particular {
            Particular::Cuda(cuda) => call!(self.driver, cuda.release_context(self.handle)),
            Particular::Hip(_) => Ok(()),
        }
    }
}
