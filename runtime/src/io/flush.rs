//! Writes out the buffers of every unit.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};

use super::inquire::Subject;
use crate::libgfortran::{self, Failure, noting_lost_data};

pub(super) const STANDARD_INPUT: i32 = 5;
const FIRST_NEW_UNIT: i32 = -10;
/// Room for the units that gfortran's libraries open, of which the runtime does not hear.
const MARGIN: i32 = 100;
/// Where the units from 0 on must be tried one by one.
const LAST_COMMON_UNIT: i32 = 9999;

static LOWEST_UNIT: AtomicI32 = AtomicI32::new(FIRST_NEW_UNIT);
/// That unit may then stay locked for any time.
pub(super) static IS_AWAITING_INPUT: AtomicBool = AtomicBool::new(false);

pub(super) fn note_open(unit: i32) {
    LOWEST_UNIT.fetch_min(unit, Relaxed);
}

/// Passes over the units that this thread has locked. It takes nothing from the heap unless it fails.
pub(crate) fn flush_all() -> Result<(), Failure> {
    let is_free = |&unit: &i32| {
        !(unit == STANDARD_INPUT && IS_AWAITING_INPUT.load(Relaxed))
            && libgfortran::transfers().all(|it| it.unit != unit)
    };
    let flush = |unit: *const i32| noting_lost_data(|| unsafe { libgfortran::flush_i4(unit) });
    let keep_first = |outcome: std::io::Result<()>, unit| outcome.and(flush(&unit));
    // The library's own way waits for every lock, and leaves out the negative units.
    let outcome = if IS_AWAITING_INPUT.load(Relaxed) || libgfortran::transfers().any(|it| it.unit >= 0) {
        (0..=LAST_COMMON_UNIT).filter(is_free).fold(Ok(()), keep_first)
    } else {
        flush(std::ptr::null())
    };
    let negative = (LOWEST_UNIT.load(Relaxed) - MARGIN..=FIRST_NEW_UNIT).filter(is_free);
    Ok(negative.filter(|&unit| Subject::Unit(unit).is_open()).fold(outcome, keep_first)?)
}
