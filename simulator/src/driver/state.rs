//! All that the driver holds, and the running of queued work.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::Write;

use serde_json::{Value, json};

use crate::machine::memory::{GlobalMemory, is_device_address};
use crate::machine::{self, Launch, Limits};
use crate::ptx::Module;
use crate::settings::Settings;

pub(super) const DEFAULT_STREAM: usize = 0;
pub(super) const CARDS: usize = 2;
pub(super) const CARD_BYTES: usize = 1 << 30;

/// `CUresult`.
pub(super) mod status {
    pub(crate) const INVALID_VALUE: i32 = 1;
    pub(crate) const OUT_OF_MEMORY: i32 = 2;
    pub(crate) const INVALID_CONTEXT: i32 = 201;
    pub(crate) const INVALID_PTX: i32 = 218;
    pub(crate) const NOT_FOUND: i32 = 500;
    pub(crate) const NOT_READY: i32 = 600;
    pub(crate) const LAUNCH_FAILED: i32 = 719;
    pub(crate) const BROKEN_RULE: i32 = 999;
}

pub(super) enum Failure {
    Status(c_int),
    BrokenRule(&'static str),
}

pub(super) type Result<T = ()> = std::result::Result<T, Failure>;

macro_rules! require {
    ($rule:expr) => {
        let holds: bool = $rule;
        if !holds {
            return Err($crate::driver::state::Failure::BrokenRule(stringify!($rule)));
        }
    };
}
pub(super) use require;

#[derive(Default)]
pub(super) struct Card {
    pub(super) retained: usize,
    pub(super) limits: Limits,
    /// From then on the heap's size is fixed.
    pub(super) has_heap: bool,
    /// A kernel's fault ends its context.
    pub(super) has_faulted: bool,
}

/// Things that a handle names. They belong to the card on which they were made.
pub(super) struct Table<T>(Vec<Option<(usize, T)>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Table<T> {
    pub(super) fn add(&mut self, card: usize, item: T) -> usize {
        self.0.push(Some((card, item)));
        self.0.len()
    }

    pub(super) fn of_any_card(&mut self, handle: usize) -> Result<&mut (usize, T)> {
        let entry = self.0.get_mut(handle.wrapping_sub(1)).and_then(Option::as_mut);
        entry.ok_or(Failure::BrokenRule("the handle names something that exists"))
    }

    pub(super) fn get(&mut self, card: usize, handle: usize) -> Result<&mut T> {
        let (owner, item) = self.of_any_card(handle)?;
        require!(*owner == card);
        Ok(item)
    }

    pub(super) fn remove(&mut self, card: usize, handle: usize) -> Result<T> {
        self.get(card, handle)?;
        Ok(self.0[handle - 1].take().expect("it was just found").1)
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().flatten().count()
    }
}

#[derive(Default)]
pub(super) struct Stream {
    pub(super) waiting: VecDeque<Work>,
    pub(super) done: usize,
}

/// How much of a stream's work.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) stream: usize,
    pub(super) steps: usize,
}

pub(super) struct Event {
    pub(super) is_timed: bool,
    pub(super) mark: Option<Mark>,
}

/// `rows` runs of `width` bytes. Each end is an address and a pitch.
pub(super) struct Copy {
    pub(super) to: (usize, usize),
    pub(super) from: (usize, usize),
    pub(super) width: usize,
    pub(super) rows: usize,
}

pub(super) enum Work {
    Copy(Copy),
    Fill { address: usize, value: u8, bytes: usize },
    Callback(extern "C" fn(*mut c_void), usize),
    Await(Mark),
    Launch { module: usize, launch: Launch },
}

pub(super) struct Loaded {
    pub(super) module: Module,
    pub(super) variables: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Driver {
    pub(super) is_initialised: bool,
    pub(super) settings: Settings,
    pub(super) cards: [Card; CARDS],
    pub(super) memory: GlobalMemory,
    pub(super) allocations: usize,
    pub(super) streams: Table<Stream>,
    pub(super) events: Table<Event>,
    pub(super) modules: Table<Loaded>,
    /// A module's handle, and an index there.
    pub(super) functions: Table<(usize, usize)>,
    /// A function that fails, and with what status.
    pub(super) failing: Option<(String, c_int)>,
    pub(super) trace: String,
    pub(super) calls: BTreeMap<&'static str, u64>,
}

impl Driver {
    pub(super) fn note(&mut self, event: std::fmt::Arguments) {
        self.trace += &format!("{event}\n");
    }

    pub(super) fn queue(&mut self, card: usize, stream: usize, work: Work) -> Result {
        if stream == DEFAULT_STREAM {
            return self.end_of(card, stream).and_then(|_| self.run(work));
        }
        self.streams.get(card, stream).map(|stream| stream.waiting.push_back(work))
    }

    /// The default stream's work runs at once, after that of all the card's others.
    pub(super) fn end_of(&mut self, card: usize, stream: usize) -> Result<Mark> {
        if stream == DEFAULT_STREAM {
            for other in 1..=self.streams.0.len() {
                self.end_of(card, other).map_or(Ok(()), |end| self.run_to(end))?;
            }
            return Ok(Mark { stream, steps: 0 });
        }
        self.streams.get(card, stream).map(|it| Mark { stream, steps: it.done + it.waiting.len() })
    }

    /// A stream that is gone had finished its work.
    pub(super) fn has_passed(&mut self, mark: Mark) -> bool {
        self.streams.of_any_card(mark.stream).ok().is_none_or(|(_, stream)| stream.done >= mark.steps)
    }

    pub(super) fn run_to(&mut self, mark: Mark) -> Result {
        while !self.has_passed(mark) {
            let (_, stream) = self.streams.of_any_card(mark.stream)?;
            stream.done += 1;
            stream.waiting.pop_front().map_or(Ok(()), |work| self.run(work))?;
        }
        Ok(())
    }

    fn bytes(&mut self, address: usize, count: usize) -> Result<*mut u8> {
        if !is_device_address(address as u64) {
            return Ok(address as *mut u8);
        }
        let bytes = self.memory.bytes(address as u64, count);
        bytes.map(<[u8]>::as_mut_ptr).ok_or(Failure::BrokenRule("a copy stays within an allocation"))
    }

    fn run(&mut self, work: Work) -> Result {
        match work {
            Work::Copy(Copy { to, from, width, rows }) => {
                for row in 0..rows {
                    let [to, from] =
                        [to, from].map(|(address, pitch)| self.bytes(address + row * pitch, width));
                    unsafe { to?.copy_from(from?, width) }
                }
            }
            Work::Fill { address, value, bytes } => unsafe {
                self.bytes(address, bytes)?.write_bytes(value, bytes)
            },
            Work::Callback(function, argument) => function(argument as *mut c_void),
            Work::Await(mark) => self.run_to(mark)?,
            Work::Launch { module, launch } => {
                let module = &self.modules.get(launch.card, module)?.module;
                let counts =
                    machine::run(module, &launch, &mut self.memory, &self.settings).map_err(|fault| {
                        eprintln!("simulator: {fault}");
                        self.cards[launch.card].has_faulted = true;
                        Failure::Status(status::LAUNCH_FAILED)
                    })?;
                let mut line = json!(counts);
                line["kernel"] = json!(module.functions[launch.kernel].name);
                (line["grid"], line["block"]) = (json!(launch.grid), json!(launch.block));
                self.report(&line)?;
            }
        }
        Ok(())
    }

    /// Adds a line to the file of counts.
    pub(super) fn report(&self, line: &Value) -> Result {
        let Some(path) = &self.settings.counts else { return Ok(()) };
        let file = File::options().append(true).create(true).open(path);
        file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())).map_err(|cause| {
            eprintln!("simulator: cannot write {}: {cause}", path.display());
            Failure::Status(status::INVALID_VALUE)
        })
    }
}
