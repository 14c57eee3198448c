//! `ACCC_PROFILE` and `ACCC_TRACE`. While both are off, all they cost is the test of one flag.

mod summary;
mod trace;

use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex, Once};
use std::time::{Duration, Instant};

pub(crate) use summary::Summary;
pub(crate) use trace::Trace;

use crate::accelerator::Queue;
use crate::device::Direction;
use crate::error::{Result, or_exit, warn};
use crate::lock;
use crate::records::{Place, Text, list};
use crate::section::Plane;
use crate::settings::settings;

/// Past this many remembered copies the memory starts afresh.
const FINGERPRINT_LIMIT: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) enum Activity {
    Kernel,
    Copy { direction: Direction, name: Text, bytes: usize },
}

/// Something that a device has done.
pub(crate) struct Span<'a> {
    pub(crate) place: Place,
    pub(crate) activity: Activity,
    pub(crate) device: &'a str,
    pub(crate) queue: Queue,
    /// Since the program started.
    pub(crate) start: Duration,
    pub(crate) duration: Duration,
}

struct Recorder {
    summary: Option<Summary>,
    trace: Option<Trace<std::io::BufWriter<std::fs::File>>>,
    /// What each range of the host held at its last copy to or from each device.
    fingerprints: BTreeMap<(usize, usize, String), u64>,
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static RECORDER: Mutex<Recorder> =
    Mutex::new(Recorder { summary: None, trace: None, fingerprints: BTreeMap::new() });

#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub(crate) fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

pub(crate) fn start() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| or_exit(Place::Routine("accc"), open));
}

fn open() -> Result {
    let trace = settings().trace.as_deref().map(Trace::create).transpose()?;
    if trace.is_some() || settings().profile {
        let mut recorder = lock(&RECORDER);
        (recorder.summary, recorder.trace) = (settings().profile.then(Summary::default), trace);
        now();
        IS_ON.store(true, Ordering::Relaxed);
        unsafe { libc::atexit(finish) };
    }
    Ok(())
}

/// The Fortran runtime and the drivers are gone by now, so work that nobody waited for stays out of the report.
extern "C" fn finish() {
    let mut recorder = lock(&RECORDER);
    let report = recorder.summary.take().map_or(String::new(), |summary| summary.report(now()));
    if let Some(Err(cause)) = recorder.trace.take().map(Trace::finish) {
        warn(&format!("the file of ACCC_TRACE is incomplete: {cause}"));
    }
    let _ = std::io::stderr().write_all(report.as_bytes());
}

pub(crate) fn record(span: &Span) {
    let Recorder { summary, trace, .. } = &mut *lock(&RECORDER);
    summary.iter_mut().for_each(|summary| summary.add(span));
    trace.iter_mut().for_each(|trace| trace.add(span));
}

/// Notes a copy whose bytes the host holds now, and whether the last copy of that range had the same ones.
pub(crate) fn compare(place: Place, device: &str, direction: Direction, name: Text, planes: &[Plane]) {
    let Some(Range { start, end }) = Plane::span(planes).filter(|_| settings().profile) else { return };
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for run in planes.iter().flat_map(|plane| plane.runs()) {
        hasher.update(list(run.start as *const u8, run.len() as i64));
    }
    let Recorder { summary: Some(summary), fingerprints, .. } = &mut *lock(&RECORDER) else { return };
    if fingerprints.len() > FINGERPRINT_LIMIT {
        fingerprints.clear();
    }
    if fingerprints.insert((start, end, device.to_owned()), hasher.digest()) == Some(hasher.digest()) {
        summary.add_repeat(place, direction, name, planes.iter().map(|plane| plane.bytes()).sum());
    }
}
