//! `init`, `shutdown`, `set` and `wait`, for the directives and the routines alike.

use std::sync::Once;

use accc_abi::{SYNC, UNSPECIFIED, device_type};
use smallvec::SmallVec;

use crate::accelerator::{Accelerator, PLAYING, Queue};
use crate::cpu;
use crate::error::{Result, has_failed};
use crate::records::Place;
use crate::selection::{self, Choice, Kind, current};

/// Without a type, and for `device_type(*)`, the current one.
fn kind_of(code: i64) -> Result<Kind> {
    match code {
        UNSPECIFIED | device_type::ALL | device_type::NONE => Ok(current().kind),
        _ => Kind::of(code),
    }
}

pub(crate) fn device(code: i64, number: i64) -> Result<Choice> {
    let kind = kind_of(code)?;
    if number == UNSPECIFIED { Choice::last_of(kind) } else { Choice::numbered(kind, number) }
}

/// Makes it the thread's device, for other libraries too.
pub(crate) fn choose(place: Place, code: i64, number: i64) -> Result {
    let choice = device(code, number)?;
    match choice.accelerator {
        Some(accelerator) if number == UNSPECIFIED => accelerator.make_current_for_now(place),
        _ => open(place, choice)?,
    }
    choice.select();
    Ok(())
}

/// Only that one: a context on every card would take memory from the other ranks of a job.
fn open(place: Place, choice: Choice) -> Result {
    choice.accelerator.map_or(Ok(()), |accelerator| accelerator.with_current(place, |_| Ok(())))?;
    selection::known_accelerators().try_for_each(Accelerator::shut_down_if_tentative)
}

pub(crate) fn init(place: Place, code: i64, number: i64) -> Result {
    let choice = device(code, number)?;
    choice.select();
    if choice.kind == Kind::Multicore {
        cpu::team();
    }
    open(place, choice)
}

pub(crate) fn shut_down(code: i64, number: i64) -> Result {
    if code == device_type::ALL && number == UNSPECIFIED {
        return selection::known_accelerators().try_for_each(|accelerator| accelerator.shut_down());
    }
    let Choice { kind, number: chosen, .. } = device(code, number)?;
    let mut numbers = if number == UNSPECIFIED { 0..kind.count() } else { chosen..chosen + 1 };
    numbers.try_for_each(|number| Choice::new(kind, number)?.accelerator.map_or(Ok(()), |it| it.shut_down()))
}

/// Those of the numbers that name async queues.
pub(crate) fn async_queues(numbers: &[i64]) -> Result<SmallVec<[Queue; 16]>> {
    numbers
        .iter()
        .map(|&number| selection::queue(number))
        .filter(|it| !matches!(it, Ok(Queue::Sync)))
        .collect()
}

/// `queue` of `waiter` waits for `queues` of `source`, or for all of them.
pub(crate) fn wait(
    place: Place,
    waiter: Choice,
    queue: i64,
    source: Choice,
    queues: Option<&[i64]>,
) -> Result {
    let Some((waiter, source)) = waiter.accelerator.zip(source.accelerator) else { return Ok(()) };
    let queues = queues.map(async_queues).transpose()?;
    waiter.wait_on(place, selection::queue(queue)?, source, queues.as_deref())?;
    // Those queues may have waited for another device's.
    if queue == SYNC { play_back() } else { Ok(()) }
}

fn play_back() -> Result {
    selection::known_accelerators().try_for_each(Accelerator::play_back)
}

/// Async regions print and stop even if the program never waits for them.
pub(crate) fn wait_for_logs_at_exit() {
    extern "C" fn finish() {
        // If it is held, their output is what ends the program.
        if PLAYING.try_lock().is_ok() {
            let waited = selection::known_accelerators().try_for_each(Accelerator::wait_for_logs);
            if let Some(error) = waited.err().filter(|_| !has_failed()) {
                error.exit()
            }
        }
    }
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| _ = unsafe { libc::atexit(finish) });
}

pub(crate) fn test(device: Choice, queues: Option<&[i64]>) -> Result<bool> {
    let Some(accelerator) = device.accelerator else { return Ok(true) };
    let is_idle = accelerator.test(queues.map(async_queues).transpose()?.as_deref())?;
    play_back().map(|()| is_idle)
}
