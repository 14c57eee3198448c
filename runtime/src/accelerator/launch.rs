//! Finding, loading and launching kernels.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;

use accc_abi::clause_flags::STRUCTURED;
use accc_abi::kernel_flags::{HAS_FINISH, PRINTS, USES_LOG};
use accc_abi::targets::{IMPLIED, MANAGED};
use accc_abi::{Action, BY_LANES_SUFFIX, DeviceKernel, FINISH_LANES, Global, Kernel, Launch};
use smallvec::SmallVec;

use super::geometry::{Placement, keeps_lanes_busy, plan};
use super::logs::PinnedLog;
use super::{Accelerator, Clause, Context, Queue, Use};
use crate::device::{Architecture, Device, Direction, Function, Grid, Module, Stage};
use crate::error::{Result, error};
use crate::late_code;
use crate::log::Output;
use crate::profile::Activity;
use crate::program::{self, Declaration};
use crate::records::{Place, Static, Text, derive, list};
use crate::sanitizer;
use crate::section::Section;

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
    /// By the address of the `Kernel`. The second is the one by lanes.
    kernels: BTreeMap<usize, (Loaded, Option<Loaded>)>,
    /// By the address of the `DeviceKernel`.
    stop_logs: BTreeMap<usize, PinnedLog>,
    /// Where the gangs of each queue's kernels count themselves off.
    counters: BTreeMap<Queue, usize>,
}

impl Code {
    fn find(
        &mut self,
        device: &dyn Device,
        architecture: &Architecture,
        kernel: &Kernel,
        launch: &Launch,
    ) -> Result<Loaded> {
        let key = std::ptr::from_ref(kernel) as usize;
        let (plain, by_lanes) = match self.kernels.get(&key) {
            Some(&known) => known,
            None => self
                .load(device, architecture, kernel)
                .inspect(|&found| _ = self.kernels.insert(key, found))?,
        };
        Ok(by_lanes.filter(|_| keeps_lanes_busy(device.limits(), launch)).unwrap_or(plain))
    }

    fn load(
        &mut self,
        device: &dyn Device,
        architecture: &Architecture,
        kernel: &Kernel,
    ) -> Result<(Loaded, Option<Loaded>)> {
        let name = Text::new(kernel.name).as_c_str();
        let home = late_code::home(kernel);
        let search = || {
            let candidates = program::images().into_iter().filter_map(|image| {
                let suitability = architecture.suitability(&image)?;
                let kernels = list(image.kernels, image.kernel_count);
                let description = kernels.iter().find(|it| Text::new(it.name).as_c_str() == name)?;
                (late_code::home(image.0) == home).then_some((suitability, image, description))
            });
            // Of equals the last is taken, which was made for more of the program.
            candidates.max_by_key(|(suitability, ..)| *suitability)
        };
        if search().is_none() {
            let usable =
                program::images().into_iter().filter(|image| architecture.suitability(image).is_some());
            let model = usable.max_by_key(|image| architecture.suitability(image));
            model.map_or(Ok(()), |model| late_code::make(home, &model))?;
        }
        let Some((_, image, description)) = search() else {
            return Err(error!("this compute region has no code for {architecture}")
                .note("compile and link all files with the same -acc= and -gpu= options"));
        };
        let image_key = std::ptr::from_ref(image.0) as usize;
        let module = match self.modules.get(&image_key) {
            Some(&module) => module,
            None => *self.modules.entry(image_key).or_insert(device.load(image)?),
        };
        let load = |description: &'static DeviceKernel| {
            let function = |stage| device.function(module, Static(description), stage);
            let finish =
                (description.flags & HAS_FINISH != 0).then(|| function(Stage::Finish)).transpose()?;
            Ok(Loaded { description: Static(description), main: function(Stage::Main)?, finish })
        };
        let other_name = [name.to_bytes(), BY_LANES_SUFFIX.as_bytes()].concat();
        let is_by_lanes = |it: &&DeviceKernel| Text::new(it.name).as_c_str().to_bytes() == other_name;
        let by_lanes = list(image.kernels, image.kernel_count).iter().find(is_by_lanes);
        Ok((load(description)?, by_lanes.map(load).transpose()?))
    }

    pub(super) fn unload(&mut self, device: &dyn Device) -> Result {
        std::mem::take(self).modules.into_values().try_for_each(|module| device.unload(module))
    }
}

impl Context {
    fn global_address(&mut self, queue: Queue, global: &Global) -> Result<usize> {
        let section = Section::bytes(Text::new(global.name), global.host as usize, global.bytes as usize);
        if global.copy_if_absent != 0 && !self.is_present(&section) {
            let (place, section) = (self.place, section.clone());
            self.declare(&Declaration {
                place,
                section,
                copy_in: true,
                is_link: false,
                initial_value: None,
            })?;
        }
        self.follow_link(queue, section.base)?;
        self.locate(&section).map_err(|error| {
            error.note(
                "a routine that this region calls uses it: name it in a `declare` directive or a data clause",
            )
        })
    }

    fn counter(&mut self, queue: Queue) -> Result<usize> {
        if let Some(&counter) = self.code.counters.get(&queue) {
            return Ok(counter);
        }
        let counter =
            self.allocate(Text::new(c"the count of finished gangs".as_ptr()), 4, Use::Queue(queue))?;
        self.zero(queue, counter, 4)?;
        Ok(*self.code.counters.entry(queue).or_insert(counter))
    }

    fn log_for(&mut self, queue: Queue, kernel: &DeviceKernel) -> Result<PinnedLog> {
        let key = std::ptr::from_ref(kernel) as usize;
        match self.code.stop_logs.get(&key) {
            _ if kernel.flags & PRINTS != 0 => self.take_print_log(queue),
            Some(&log) => Ok(log),
            None => self.new_stop_log().inspect(|&log| _ = self.code.stop_logs.insert(key, log)),
        }
    }

    /// Where allocations are shared, so should be the module variables that lead to them, and no directive says so.
    fn absent_globals(&self, kernel: &DeviceKernel) -> Vec<Clause> {
        let globals = list(kernel.globals, kernel.global_count).iter();
        let wanted = globals.filter(|it| it.copy_if_absent == 0 && program::is_built_for(MANAGED));
        let sections =
            wanted.map(|it| Section::bytes(Text::new(it.name), it.host as usize, it.bytes as usize));
        let absent = sections.filter(|section| !self.is_present(section));
        absent.map(|section| Clause::new(Action::Copy, STRUCTURED, section, None)).collect()
    }

    /// Lends the kernel the host's variables and pointers that it needs, and waits to take them back.
    fn launch_in_place(
        &mut self,
        queue: Queue,
        loaded: Loaded,
        launch: &Launch,
    ) -> Result<Option<PinnedLog>> {
        self.follow_host()?;
        let mut globals = self.absent_globals(&loaded.description);
        if globals.is_empty() && !self.sharing.has_detours() {
            return self.launch(queue, loaded, launch);
        }
        self.drain_all()?;
        self.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, None));
        self.enter(Queue::Sync, &mut globals)?;
        self.sharing.turn_detours(Direction::ToDevice);
        let log = self.launch(queue, loaded, launch)?;
        self.drain(queue)?;
        self.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, Some(&[queue])));
        self.sharing.turn_detours(Direction::ToHost);
        self.exit(Queue::Sync, &globals).map(|()| log)
    }

    /// Returns the log, if the kernel uses one.
    fn launch(&mut self, queue: Queue, loaded: Loaded, launch: &Launch) -> Result<Option<PinnedLog>> {
        let description = loaded.description;
        let plan = plan(self.device.limits(), &description, launch)?;
        let mut parameters = SmallVec::<[u64; 64]>::from_slice(list(launch.arguments, launch.argument_count));
        let mut scratch = SmallVec::<[usize; 4]>::new();
        for placement in plan.storage {
            parameters.push(match placement {
                Placement::Counter => self.counter(queue)? as u64,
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
            parameters.push(self.global_address(queue, global)? as u64);
        }
        parameters.push(plan.grid.gangs as u64);
        let log =
            (description.flags & USES_LOG != 0).then(|| self.log_for(queue, description.0)).transpose()?;
        parameters.extend(log.map(|log| log.0 as u64));

        let shape = [plan.grid.lanes as u64, plan.grid.workers as u64];
        let derived = derive(description.parameters, &[&parameters, &shape]);

        let stream = self.issue(queue)?;
        self.queues.note_kernel(queue, self.place);
        self.timed(queue, Activity::Kernel, |context| {
            let Self { device, place, .. } = &*context;
            context.tell_sanitizer(|it| it.begin_gangs(queue));
            device.launch(stream, *place, loaded.main, plan.grid, derived.as_ref().unwrap_or(&parameters))?;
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
    /// Returns what a synchronous kernel printed, and how it stopped.
    pub(crate) fn launch(&self, queue: Queue, kernel: &Kernel, launch: &Launch) -> Result<Option<Output>> {
        // Under the sanitizer a kernel has run by the time it is queued.
        let (place, reads_at_once) = (Place::of(kernel.site), queue == Queue::Sync || sanitizer::is_on());
        let (log, waits) = self.with(place, |context| {
            let loaded = context.code.find(&*context.device, &self.card.architecture, kernel, launch)?;
            let can_print = loaded.description.flags & PRINTS != 0;
            Ok(match context.launch_in_place(queue, loaded, launch)? {
                None => (None, queue == Queue::Sync),
                Some(log) if reads_at_once => (Some((log, can_print)), true),
                Some(log) => {
                    self.has_queued_logs.store(true, Ordering::Relaxed);
                    (None, context.read_log_later(queue, log, can_print)?)
                }
            })
        })?;
        // A program that counts on copies may change its data as soon as the work is queued.
        if program::is_built_for(IMPLIED) {
            self.wait_on(place, Queue::Sync, self, Some(&[queue]))?;
        } else if waits {
            self.wait(Some(&[queue]))?;
        }
        Ok(log.and_then(|(log, can_print)| self.if_open(|context| context.read_log(log, can_print))?))
    }
}
