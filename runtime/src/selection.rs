//! Which devices there are, and which one each thread uses.

use std::cell::Cell;
use std::sync::{LazyLock, Mutex, OnceLock};

use accc_abi::{DEFAULT_QUEUE, ImageKind, SYNC, device_type, targets};

use crate::accelerator::{Accelerator, Queue};
use crate::error::{Error, Result, error, warn};
use crate::gpu::{self, Vendor};
use crate::settings::{Wanted, settings};
use crate::{emu, lock, openmp, program};

/// `acc_async_default`: the default queue that a thread starts with.
const INITIAL_QUEUE: i64 = -3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Nvidia,
    Radeon,
    Emu,
    Multicore,
    Host,
}

impl Kind {
    pub(crate) const BY_PREFERENCE: [Self; 5] =
        [Self::Nvidia, Self::Radeon, Self::Emu, Self::Multicore, Self::Host];

    pub(crate) fn name(self) -> &'static str {
        ["nvidia", "radeon", "emu", "multicore", "host"][self as usize]
    }

    /// Its `acc_device_t`.
    pub(crate) fn code(self) -> i64 {
        use device_type::{EMU, HOST, MULTICORE, NVIDIA, RADEON};
        [NVIDIA, RADEON, EMU, MULTICORE, HOST][self as usize]
    }

    pub(crate) fn has_own_memory(self) -> bool {
        !matches!(self, Self::Multicore | Self::Host)
    }

    /// The kind that an `acc_device_t` stands for; `None` if it leaves a choice, and there is nothing to choose.
    pub(crate) fn find(code: i64) -> Result<Option<Self>> {
        Ok(match code {
            device_type::DEFAULT => initial().map(|choice| choice.kind),
            device_type::CURRENT => current_kind(),
            device_type::NOT_HOST => {
                current_kind().filter(|kind| kind.has_own_memory()).or_else(first_accelerator)
            }
            _ => match Self::BY_PREFERENCE.into_iter().find(|kind| kind.code() == code) {
                None => return Err(error!("{code} is not a device type")),
                found => found,
            },
        })
    }

    pub(crate) fn of(code: i64) -> Result<Self> {
        Self::find(code)?.ok_or_else(no_accelerator)
    }

    fn survey(self) -> &'static Survey {
        SURVEYS[self as usize].get_or_init(|| {
            Survey::take(self).unwrap_or_else(|cause| Survey::empty(cause.into_message(), false))
        })
    }

    pub(crate) fn count(self) -> usize {
        if self.has_own_memory() { self.survey().devices.len() } else { 1 }
    }
}

static SURVEYS: [OnceLock<Survey>; 3] = [const { OnceLock::new() }; 3];

struct Survey {
    devices: Vec<Accelerator>,
    /// Why there are none.
    obstacle: String,
    /// A card is there, but the program cannot use it.
    is_near_miss: bool,
}

impl Survey {
    fn empty(obstacle: String, is_near_miss: bool) -> Self {
        Self { devices: Vec::new(), obstacle, is_near_miss }
    }

    /// A driver is only loaded into a program that has code for it.
    fn take(kind: Kind) -> Result<Self> {
        let (image_kind, target, vendor, option) = match kind {
            Kind::Nvidia => (ImageKind::Ptx, targets::GPU, Some(Vendor::Nvidia), "-acc=gpu -gpu=sm_80"),
            Kind::Radeon => {
                (ImageKind::AmdCodeObject, targets::GPU, Some(Vendor::Amd), "-acc=gpu -gpu=gfx942")
            }
            _ => (ImageKind::Emu, targets::EMU, None, "-acc=emu"),
        };
        let images = program::images();
        // A program may move data without having any compute region.
        let needs_no_image = images.is_empty() && program::targets() & target != 0;
        if !needs_no_image && !images.iter().any(|image| image.kind == image_kind) {
            return Err(error!("this program has no code for it: build it with options such as {option}"));
        }
        let devices = match vendor {
            Some(vendor) => gpu::accelerators(gpu::find_driver(vendor)?)?,
            None => {
                (0..settings().emu.devices).map(|number| emu::accelerator(settings().emu, number)).collect()
            }
        };
        let Some(first) = devices.first() else { return Err(error!("the driver finds no card")) };
        if needs_no_image || devices.iter().any(has_code) {
            return Ok(Self { devices, ..Self::empty(String::new(), false) });
        }
        let architecture = &first.card.architecture;
        Ok(Self::empty(
            format!("this program has no code for {architecture}: build it with -gpu={architecture}"),
            true,
        ))
    }
}

fn has_code(device: &Accelerator) -> bool {
    program::images().iter().any(|image| device.card.architecture.suitability(image).is_some())
}

fn first_accelerator() -> Option<Kind> {
    Kind::BY_PREFERENCE.into_iter().find(|kind| kind.has_own_memory() && kind.count() > 0)
}

fn no_accelerator() -> Error {
    let error = error!("no device other than the host is available");
    [Kind::Nvidia, Kind::Radeon]
        .iter()
        .fold(error, |error, kind| error.note(format!("{}: {}", kind.name(), kind.survey().obstacle)))
}

/// The devices that have been looked at so far.
pub(crate) fn known_accelerators() -> impl Iterator<Item = &'static Accelerator> {
    SURVEYS.iter().filter_map(OnceLock::get).flat_map(|survey| &survey.devices)
}

#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub(crate) kind: Kind,
    pub(crate) number: usize,
    /// `None` where memory is shared.
    pub(crate) accelerator: Option<&'static Accelerator>,
}

impl Choice {
    const HOST: Self = Self { kind: Kind::Host, number: 0, accelerator: None };

    pub(crate) fn new(kind: Kind, number: usize) -> Result<Self> {
        let name = kind.name();
        match kind.count() {
            0 => Err(error!("no {name} device is available").note(&kind.survey().obstacle)),
            // Each rank of a job picks the device with its own number, and all share the cores.
            _ if !kind.has_own_memory() => Ok(Self { kind, ..Self::HOST }),
            count if number >= count => {
                let error =
                    error!("there is no {name} device {number}: they are numbered from 0 to {}", count - 1);
                Err(if kind == Kind::Emu {
                    error.note(format!("set ACCC_EMU_DEVICES={} or more", number + 1))
                } else {
                    error
                })
            }
            _ => Ok(Self {
                kind,
                number,
                accelerator: kind.has_own_memory().then(|| &kind.survey().devices[number]),
            }),
        }
    }

    /// A negative number means the kind's default device.
    pub(crate) fn numbered(kind: Kind, number: i64) -> Result<Self> {
        Self::new(kind, usize::try_from(number).unwrap_or_else(|_| default_number(kind)))
    }

    /// The device of that kind that this thread chose last.
    pub(crate) fn last_of(kind: Kind) -> Result<Self> {
        Self::new(kind, number_of(kind))
    }

    pub(crate) fn select(self) {
        THREAD.with(|thread| {
            thread.numbers[self.kind as usize].set(Some(self.number));
            thread.device.set(Some(self));
        });
        if openmp::has_threads() && !openmp::in_parallel() {
            *lock(&OUTSIDE_TEAMS) = Some(self);
        }
    }
}

/// Job scripts set `ACC_DEVICE_NUM` for the GPUs of each rank. It does not stop the program on the host.
fn default_number(kind: Kind) -> usize {
    match kind {
        Kind::Multicore | Kind::Host => 0,
        _ => {
            settings().device_number.or_else(|| kind.survey().devices.iter().position(has_code)).unwrap_or(0)
        }
    }
}

pub(crate) fn number_of(kind: Kind) -> usize {
    THREAD.with(|thread| thread.numbers[kind as usize].get()).unwrap_or_else(|| default_number(kind))
}

fn choose() -> Result<Choice> {
    let built_for = program::targets();
    if built_for == 0 && settings().device_type.is_none() {
        return Ok(Choice::HOST);
    }
    let has_multicore = built_for & targets::MULTICORE != 0;
    let kind = match settings().device_type {
        Some(Wanted::Kind(Kind::Multicore)) if !has_multicore => {
            return Err(
                error!("no multicore device is available").note("build this program with -acc=multicore")
            );
        }
        Some(Wanted::Kind(kind)) => kind,
        Some(Wanted::NotHost) => first_accelerator().ok_or_else(no_accelerator)?,
        None => match first_accelerator() {
            Some(kind) => kind,
            None if built_for & (targets::MULTICORE | targets::HOST) == 0 => {
                return Err(
                    no_accelerator().note("to run on one core all the same, set ACC_DEVICE_TYPE=host")
                );
            }
            None => {
                for survey in SURVEYS.iter().filter_map(OnceLock::get).filter(|survey| survey.is_near_miss) {
                    warn(&format!("running on the CPU, because {}", survey.obstacle));
                }
                if has_multicore { Kind::Multicore } else { Kind::Host }
            }
        },
    };
    Choice::numbered(kind, -1).map_err(|error| error.note("ACC_DEVICE_TYPE or ACC_DEVICE_NUM asks for it"))
}

/// Without one the program can still ask what there is, and choose for itself.
fn initial() -> Option<Choice> {
    static INITIAL: LazyLock<Option<Choice>> = LazyLock::new(|| choose().ok());
    *INITIAL
}

/// OpenACC's internal control variables.
struct Thread {
    device: Cell<Option<Choice>>,
    numbers: [Cell<Option<usize>>; 5],
    default_queue: Cell<i64>,
}

/// The last choice made outside OpenMP's teams. Their threads follow it until they make their own.
static OUTSIDE_TEAMS: Mutex<Option<Choice>> = Mutex::new(None);

fn inherited() -> Option<Choice> {
    openmp::in_parallel().then(|| *lock(&OUTSIDE_TEAMS)).flatten()
}

thread_local! { static THREAD: Thread = const {
        Thread { device: Cell::new(None), numbers: [const { Cell::new(None) }; 5], default_queue: Cell::new(0) }
    };
}

#[inline]
pub(crate) fn current() -> Choice {
    #[cold]
    fn first_use() -> Choice {
        let choice =
            inherited().or_else(initial).map_or_else(choose, Ok).unwrap_or_else(|error| error.exit());
        if !openmp::in_parallel() {
            choice.select();
        }
        choice
    }
    THREAD.with(|thread| thread.device.get()).unwrap_or_else(first_use)
}

/// For inquiries, which do not end a program that has no device.
pub(crate) fn current_kind() -> Option<Kind> {
    THREAD.with(|thread| thread.device.get()).or_else(inherited).or_else(initial).map(|choice| choice.kind)
}

/// The device for memory that must serve whichever the program uses later.
pub(crate) fn likely_accelerator() -> Option<&'static Accelerator> {
    THREAD.with(|thread| thread.device.get()).and_then(|it| it.accelerator).or_else(|| initial()?.accelerator)
}

/// For the threads that run gangs.
pub(crate) fn become_helper() {
    Choice { kind: Kind::Multicore, ..Choice::HOST }.select();
}

/// For a thread of OpenMP's, while it runs gangs.
pub(crate) fn as_helper(gangs: impl FnOnce()) {
    let own =
        THREAD.with(|thread| thread.device.replace(Some(Choice { kind: Kind::Multicore, ..Choice::HOST })));
    gangs();
    THREAD.with(|thread| thread.device.set(own));
}

pub(crate) fn default_queue() -> i64 {
    THREAD.with(|thread| thread.default_queue.get())
}

pub(crate) fn set_default_queue(number: i64) -> Result {
    queue(number)?;
    match number {
        DEFAULT_QUEUE => {}
        INITIAL_QUEUE => THREAD.with(|thread| thread.default_queue.set(0)),
        _ => THREAD.with(|thread| thread.default_queue.set(number)),
    }
    Ok(())
}

/// The queue that an async argument stands for.
pub(crate) fn queue(number: i64) -> Result<Queue> {
    match number {
        SYNC => Ok(Queue::Sync),
        DEFAULT_QUEUE => queue(default_queue()),
        INITIAL_QUEUE => queue(0),
        0.. => Ok(Queue::numbered(number as u64)),
        _ => Err(error!("{number} is not an async queue: their numbers are not negative")),
    }
}
