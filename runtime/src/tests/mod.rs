//! Tests that drive the runtime as generated code would, with kernels written in Rust.

mod chains;
mod cpu;
mod data;
mod drivers;
#[cfg(target_arch = "x86_64")]
mod elementary;
mod emu;
mod geometry;
mod model;
mod output;
mod profile;
mod sections;
mod settings;

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;

use accc_abi::{Action, DeviceKernel, Dimension, Image, ImageKind, Kernel, Launch, Site};

use crate::accelerator::{Accelerator, Clause, Queue};
use crate::error::Result;
use crate::program;
use crate::records::{Place, Text};
use crate::section::Section;
use crate::settings::{EmuSettings, NAN_FILL};

const SYNC: Queue = Queue::Sync;

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

fn site(line: i64) -> *const Site {
    leak(Site { file: c"t.f90".as_ptr(), line, column: 1 })
}

fn line(line: i64) -> Place {
    Place::of(site(line))
}

fn emu_with(warp_size: usize, seed: u64) -> Accelerator {
    crate::emu::accelerator(
        EmuSettings { warp_size, seed, devices: 1, memory_bytes: 64 << 20, fill: NAN_FILL },
        0,
    )
}

fn emu() -> Accelerator {
    emu_with(32, 0)
}

/// An array of default integers that the runtime may write to at any time.
#[derive(Clone, Copy)]
struct Array {
    base: usize,
    length: usize,
}

impl Array {
    fn new(values: impl IntoIterator<Item = u32>) -> Self {
        let values = Vec::leak(values.into_iter().collect());
        Self { base: values.as_mut_ptr() as usize, length: values.len() }
    }

    fn values(self) -> Vec<u32> {
        (0..self.length).map(|index| unsafe { (self.base as *const u32).add(index).read() }).collect()
    }

    fn set(self, index: usize, value: u32) {
        assert!(index < self.length);
        unsafe { (self.base as *mut u32).add(index).write(value) }
    }

    /// `a(first + 1 : first + count)`.
    fn part(self, first: usize, count: usize) -> Section {
        let dimension = Dimension { first: first as i64, count: count as i64, stride: 4, lower_bound: 1 };
        Section {
            name: Text::new(c"a".as_ptr()),
            base: self.base,
            element_bytes: 4,
            dimensions: vec![dimension].into(),
        }
    }

    fn whole(self) -> Section {
        self.part(0, self.length)
    }

    /// As an assumed-shape dummy sees `a(first + 1 :: step)`.
    fn strided(self, first: usize, count: usize, step: i64) -> Section {
        let mut section = Section { base: self.base + 4 * first, ..self.part(0, count) };
        section.dimensions[0].stride *= step;
        section
    }
}

fn clause(action: Action, flags: i64, section: Section) -> Clause {
    Clause::new(action, flags, section, None)
}

/// Directives at fixed lines.
impl Accelerator {
    fn enter<const N: usize>(&self, queue: Queue, mut clauses: [Clause; N]) -> Result<[Clause; N]> {
        let place = line(10);
        self.with(place, |context| context.enter(queue, &mut clauses)).map_err(|error| error.at(place))?;
        Ok(clauses)
    }

    fn exit(&self, queue: Queue, clauses: &[Clause]) -> Result {
        self.with(line(20), |context| context.exit(queue, clauses))
    }

    fn update(&self, queue: Queue, action: Action, section: Section) -> Result {
        self.with(line(30), |context| context.update(queue, &[clause(action, 0, section)]))
    }

    fn copy_in(&self, queue: Queue, array: Array) -> usize {
        self.enter(queue, [clause(Action::CopyIn, 0, array.whole())]).unwrap()[0].device
    }

    fn has(&self, section: &Section) -> bool {
        self.with(line(40), |context| Ok(context.is_present(section))).unwrap()
    }

    /// Stands in for a kernel.
    fn write(&self, queue: Queue, device: usize, values: &[u32]) {
        let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_ne_bytes()).collect();
        self.with(line(50), |context| context.on_queue(queue, |it| it.upload(queue, device, &bytes)))
            .unwrap();
    }

    fn read(&self, device: usize, count: usize) -> Vec<u32> {
        let mut bytes = vec![0; 4 * count];
        self.fetch(line(60), SYNC, &mut bytes, device).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
    }
}

fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

fn launch_of(arguments: &[u64]) -> Launch {
    Launch {
        offload: 0,
        on_calling_thread: 0,
        queue: accc_abi::SYNC,
        arguments: arguments.as_ptr(),
        argument_count: arguments.len() as i64,
        gangs: 0,
        workers: 0,
        vector_length: 0,
        gang_iterations: -1,
        vector_iterations: -1,
        work: -1,
    }
}

fn region(name: &'static CStr) -> Kernel {
    extern "C" fn nothing(_: *const u64, _: *const *mut u8, _: i64, _: i64) {}
    Kernel {
        site: site(70),
        name: name.as_ptr(),
        levels: accc_abi::levels::GANG,
        run: nothing,
        finish: None,
        storage: std::ptr::null(),
        storage_count: 0,
        cache: AtomicUsize::new(0),
    }
}

fn device_kernel(name: &'static CStr, levels: i64) -> DeviceKernel {
    DeviceKernel {
        name: name.as_ptr(),
        levels,
        flags: 0,
        shared_bytes: 0,
        storage: std::ptr::null(),
        storage_count: 0,
        globals: std::ptr::null(),
        global_count: 0,
        lane: None,
        finish_lane: None,
        sizes: Default::default(),
        parameters: Default::default(),
    }
}

fn register(
    kind: ImageKind,
    architecture: &'static CStr,
    warp_size: i64,
    code: &'static [u8],
    kernel: &'static DeviceKernel,
) {
    program::add_image(leak(Image {
        kind,
        architecture: architecture.as_ptr(),
        warp_size,
        code: code.as_ptr(),
        code_bytes: code.len() as i64,
        kernels: kernel,
        kernel_count: 1,
    }));
}

/// The same cases on every run.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
