//! Streams and events.

use std::ffi::{c_uint, c_void};

use super::entry::functions;
use super::state::{DEFAULT_STREAM, Driver, Event, Failure, Mark, Result, Stream, Work, require, status};

fn mark_of(driver: &mut Driver, event: usize) -> Result<Mark> {
    driver.events.of_any_card(event)?.1.mark.ok_or(Failure::BrokenRule("the event has been recorded"))
}

functions! {
    fn cuStreamCreate[driver, card](stream: &mut usize, flags: c_uint) {
        require!(flags <= 1);
        *stream = driver.streams.add(card, Stream::default());
    }

    fn cuStreamDestroy_v2[driver, card](stream: usize) {
        require!(driver.streams.remove(card, stream)?.waiting.is_empty());
    }

    fn cuStreamSynchronize[driver, card](stream: usize) {
        let end = driver.end_of(card, stream)?;
        driver.note(format_args!("synchronize"));
        driver.run_to(end)?;
    }

    fn cuCtxSynchronize[driver, card]() {
        driver.end_of(card, DEFAULT_STREAM)?;
    }

    // Each look finds the stream one step further.
    fn cuStreamQuery[driver, card](stream: usize) {
        let end = driver.end_of(card, stream)?;
        if !driver.has_passed(end) {
            let steps = driver.streams.get(card, stream)?.done + 1;
            driver.run_to(Mark { stream, steps })?;
            return Err(Failure::Status(status::NOT_READY));
        }
    }

    fn cuLaunchHostFunc[driver, card](stream: usize, function: extern "C" fn(*mut c_void), argument: usize) {
        driver.queue(card, stream, Work::Callback(function, argument))?;
    }

    fn cuEventCreate[driver, card](event: &mut usize, flags: c_uint) {
        const DISABLE_TIMING: c_uint = 2;
        require!(flags <= 3);
        *event = driver.events.add(card, Event { is_timed: flags & DISABLE_TIMING == 0, mark: None });
    }

    fn cuEventDestroy_v2[driver, card](event: usize) {
        driver.events.remove(card, event)?;
    }

    fn cuEventRecord[driver, card](event: usize, stream: usize) {
        driver.events.get(card, event)?.mark = Some(driver.end_of(card, stream)?);
    }

    fn cuEventElapsedTime[driver, card](milliseconds: &mut f32, start: usize, end: usize) {
        *milliseconds = 1.0;
        for event in [start, end] {
            require!(driver.events.get(card, event)?.is_timed);
            let mark = mark_of(driver, event)?;
            if !driver.has_passed(mark) {
                return Err(Failure::Status(status::NOT_READY));
            }
        }
    }

    fn cuStreamWaitEvent[driver, card](stream: usize, event: usize, flags: c_uint) {
        require!(flags == 0);
        let mark = mark_of(driver, event)?;
        driver.note(format_args!("await"));
        driver.queue(card, stream, Work::Await(mark))?;
    }
}
