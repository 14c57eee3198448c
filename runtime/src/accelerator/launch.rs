//! Finding, loading and launching kernels.

use std::collections::BTreeMap;

use accc_abi::kernel_flags::{HAS_FINISH, USES_LOG};
use accc_abi::{DeviceKernel, FINISH_LANES, Global, Kernel, Launch, Log};
use smallvec::SmallVec;

use super::geometry::{Placement, plan};
use super::{Accelerator, Context, Queue, Use};
use crate::device::{Architecture, Device, Function, Grid, Module, Stage};
use crate::error::{Result, error};
use crate::log::Output;
use crate::profile::Activity;
use crate::program::{self, Declaration};
use crate::records::{Place, Static, Text, list};
use crate::section::Section;
use crate::settings::settings;

#[derive(Clone, Copy)]
struct Loaded {
    description: Static<DeviceKernel>,
    main: Function,
    finish: Option<Function>,
}

#[derive(Default)]
pub(super) struct Code {
    /// By the address of the `Image`.
    modules: BTreeMap<usize, Module>,
    /// By the address of the `Kernel`.
    kernels: BTreeMap<usize, Loaded>,
    /// Device logs that are empty and not in use.
    spare_logs: Vec<usize>,
}

impl Code {
    fn find(&mut self, device: &dyn Device, architecture: &Architecture, kernel: &Kernel) -> Result<Loaded> {
        let key = std::ptr::from_ref(kernel) as usize;
        if let Some(&loaded) = self.kernels.get(&key) {
            return Ok(loaded);
        }
        let name = Text::new(kernel.name).as_c_str();
        let candidates = program::images().into_iter().filter_map(|image| {
            let suitability = architecture.suitability(&image)?;
            let kernels = list(image.kernels, image.kernel_count);
            Some((suitability, image, kernels.iter().find(|it| Text::new(it.name).as_c_str() == name)?))
        });
        let Some((_, image, description)) = candidates.max_by_key(|(suitability, ..)| *suitability) else {
            return Err(error!("this compute region has no code for {architecture}")
                .note("compile and link all files with the same -acc= and -gpu= options"));
        };
        let image_key = std::ptr::from_ref(image.0) as usize;
        let module = match self.modules.get(&image_key) {
            Some(&module) => module,
            None => *self.modules.entry(image_key).or_insert(device.load(image)?),
        };
        let description = Static(description);
        let function = |stage| device.function(module, description, stage);
        let finish = (description.flags & HAS_FINISH != 0).then(|| function(Stage::Finish)).transpose()?;
        Ok(*self.kernels.entry(key).or_insert(Loaded { description, main: function(Stage::Main)?, finish }))
    }

    pub(super) fn unload(&mut self, device: &dyn Device) -> Result {
        std::mem::take(self).modules.into_values().try_for_each(|module| device.unload(module))
    }
}

const LOG_HEADER: usize = size_of::<Log>();

impl Context {
    fn global_address(&mut self, global: &Global) -> Result<usize> {
        let section = Section::bytes(Text::new(global.name), global.host as usize, global.bytes as usize);
        if global.copy_if_absent != 0 && !self.is_present(&section) {
            let (place, section) = (self.place, section.clone());
            self.declare(&Declaration { place, section, copy_in: true, initial_value: None })?;
        }
        self.locate(&section).map_err(|error| {
            error.note(
                "a routine that this region calls uses it: name it in a `declare` directive or a data clause",
            )
        })
    }

    /// Unwritten records must read as zeros: that is how the end shows after one was dropped.
    fn clear_log(&mut self, queue: Queue, log: usize, dirty_bytes: usize) -> Result {
        self.zero(queue, log, LOG_HEADER + dirty_bytes)?;
        let capacity = settings().log_bytes as i64;
        self.upload(queue, log + std::mem::offset_of!(Log, capacity), &capacity.to_ne_bytes())
    }

    fn take_log(&mut self, queue: Queue) -> Result<usize> {
        if let Some(log) = self.code.spare_logs.pop() {
            return Ok(log);
        }
        let capacity = settings().log_bytes;
        let log =
            self.allocate(Text::new(c"the region's output".as_ptr()), LOG_HEADER + capacity, Use::Anyone)?;
        self.clear_log(queue, log, capacity)?;
        Ok(log)
    }

    /// Returns the log, if the kernel uses one.
    fn launch(&mut self, queue: Queue, loaded: Loaded, launch: &Launch) -> Result<Option<usize>> {
        let description = loaded.description;
        let plan = plan(self.device.limits(), &description, launch)?;
        let mut parameters = SmallVec::<[u64; 64]>::from_slice(list(launch.arguments, launch.argument_count));
        let mut scratch = SmallVec::<[usize; 4]>::new();
        for placement in plan.storage {
            parameters.push(match placement {
                Placement::Shared { offset } => offset as u64,
                Placement::Global { bytes } => {
                    let name = Text::new(c"the region's private and reduction variables".as_ptr());
                    let address = self.allocate(name, bytes, Use::Queue(queue))?;
                    scratch.push(address);
                    address as u64
                }
            });
        }
        for global in list(description.globals, description.global_count) {
            parameters.push(self.global_address(global)? as u64);
        }
        parameters.push(plan.grid.gangs as u64);
        let log = (description.flags & USES_LOG != 0).then(|| self.take_log(queue)).transpose()?;
        parameters.extend(log.map(|log| log as u64));

        let stream = self.issue(queue)?;
        self.queues.note_kernel(queue, self.place);
        self.timed(queue, Activity::Kernel, |context| {
            let Self { device, place, .. } = &*context;
            context.tell_sanitizer(|it| it.begin_gangs(queue));
            device.launch(stream, *place, loaded.main, plan.grid, &parameters)?;
            context.tell_sanitizer(|it| it.end_gangs());
            let Some(finish) = loaded.finish else { return Ok(()) };
            let shared_bytes = description.shared_bytes as usize;
            let grid = Grid { gangs: 1, workers: 1, lanes: FINISH_LANES as usize, shared_bytes };
            device.launch(stream, *place, finish, grid, &parameters)
        })?;
        scratch.into_iter().try_for_each(|address| self.free(address, queue))?;
        Ok(log)
    }
}

impl Accelerator {
    /// Returns what the kernel printed, and how it stopped.
    pub(crate) fn launch(&self, queue: Queue, kernel: &Kernel, launch: &Launch) -> Result<Option<Output>> {
        let place = Place::of(kernel.site);
        let log = self.with(place, |context| {
            let loaded = context.code.find(&*context.device, &self.card.architecture, kernel)?;
            context.launch(queue, loaded, launch)
        })?;
        match log {
            Some(log) => self.read_log(place, queue, log),
            None if queue == Queue::Sync => self.wait(Some(&[queue])).map(|()| None),
            None => Ok(None),
        }
    }

    fn read_log(&self, place: Place, queue: Queue, log: usize) -> Result<Option<Output>> {
        let mut used = [0; 8];
        self.fetch(place, queue, &mut used, log + std::mem::offset_of!(Log, used))?;
        let (used, capacity) = (usize::from_ne_bytes(used), settings().log_bytes);
        let mut records = vec![0; used.min(capacity)];
        self.fetch(place, queue, &mut records, log + LOG_HEADER)?;
        self.with(place, |context| {
            if used > 0 {
                context.clear_log(queue, log, records.len())?;
                context.drain(queue)?;
            }
            context.code.spare_logs.push(log);
            Ok(())
        })?;
        Ok((used > 0).then_some(Output { records, overflowed: used > capacity }))
    }
}
