//! The logs in which kernels record their output and their stops. They are pinned memory, so the host looks at one
//! without a call to the driver, and an async launch need not be waited for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, Mutex};

use accc_abi::Log;

use super::queues::Ticket;
use super::{Accelerator, Context, Queue};
use crate::error::Result;
use crate::lock;
use crate::log::Output;
use crate::records::{Place, Text};
use crate::settings::settings;

/// For a kernel that cannot print. Only its first record matters.
const STOP_LOG_BYTES: usize = 64 << 10;
/// With so many queues at work on kernels that can print, the host waits in place of pinning more.
const MOST_PRINT_LOGS: usize = 8;
/// The host waits after so many launches, or a loop that only a `stop` ends would queue work for ever.
const MOST_UNCHECKED: usize = 1024;

/// Held from taking output to printing it, so that a wait returns only after what it waited for is printed.
pub(crate) static PLAYING: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy)]
pub(super) struct PinnedLog(pub(super) usize);

impl PinnedLog {
    /// A kernel may be running.
    fn used(self) -> usize {
        unsafe { AtomicI64::from_ptr(&raw mut (*(self.0 as *mut Log)).used) }.load(Ordering::Acquire) as usize
    }

    /// No kernel is using it. Unwritten records must read as zeros: that is how the end shows after one was dropped.
    fn take(self) -> Option<Output> {
        let (used, header) = (self.used(), self.0 as *mut Log);
        (used > 0).then(|| unsafe {
            let capacity = (*header).capacity as usize;
            let written = std::slice::from_raw_parts_mut(header.add(1).cast::<u8>(), used.min(capacity));
            let output = Output { records: written.to_vec(), overflowed: used > capacity };
            written.fill(0);
            (*header).used = 0;
            output
        })
    }
}

#[derive(Default)]
pub(super) struct Logs {
    /// For kernels that can print, each with the work after which it is empty. The oldest is first.
    spare: VecDeque<(PinnedLog, Option<Ticket>)>,
    /// What the queues have taken out of those.
    printed: Arc<Mutex<VecDeque<(Place, Output)>>>,
    /// Those of kernels that can only stop, by address, from their launch on a queue until that is known to be over.
    watched: BTreeMap<(usize, Queue), (Place, Ticket)>,
    unchecked: usize,
}

impl Context {
    fn new_log(&mut self, bytes: usize) -> Result<PinnedLog> {
        let log = self.allocate_for_both(Text::new(c"the region's output".as_ptr()), bytes)?;
        let capacity = (bytes - size_of::<Log>()) as i64;
        unsafe {
            (log as *mut u8).write_bytes(0, bytes);
            (log as *mut Log).write(Log { used: 0, capacity });
        }
        Ok(PinnedLog(log))
    }

    /// All launches of one kernel can share it: the first record ends the program.
    pub(super) fn new_stop_log(&mut self) -> Result<PinnedLog> {
        self.new_log(STOP_LOG_BYTES)
    }

    pub(super) fn take_print_log(&mut self, queue: Queue) -> Result<PinnedLog> {
        let is_free = |user: Ticket| user.queue == queue || self.queues.has_passed(user);
        let found = self.logs.spare.iter().position(|&(_, user)| user.is_none_or(is_free));
        let oldest = (self.logs.spare.len() >= MOST_PRINT_LOGS).then_some(0);
        let Some((log, user)) = found.or(oldest).and_then(|at| self.logs.spare.remove(at)) else {
            return self.new_log(settings().log_bytes);
        };
        user.filter(|_| found.is_none()).map_or(Ok(()), |user| self.drain(user.queue))?;
        Ok(log)
    }

    /// After an async launch. Returns whether the host should wait for it all the same.
    pub(super) fn read_log_later(&mut self, queue: Queue, log: PinnedLog, can_print: bool) -> Result<bool> {
        let (place, stream) = (self.place, self.issue(queue)?);
        let ticket = self.queues.ticket(queue).expect("work was just issued");
        if can_print {
            let printed = self.logs.printed.clone();
            let empty = move || lock(&printed).extend(log.take().map(|output| (place, output)));
            self.device.call(stream, Box::new(empty))?;
            self.logs.spare.push_back((log, Some(ticket)));
        } else {
            self.logs.watched.insert((log.0, queue), (place, ticket));
        }
        self.logs.unchecked = (self.logs.unchecked + 1) % MOST_UNCHECKED;
        Ok(self.logs.unchecked == 0)
    }

    /// After a launch that has been waited for.
    pub(super) fn read_log(&mut self, log: PinnedLog, can_print: bool) -> Option<Output> {
        self.logs.spare.extend(can_print.then_some((log, None)));
        log.take()
    }

    /// The queues on which a kernel with a log may be at work.
    fn queues_with_logs(&self) -> Vec<Queue> {
        let printing = self.logs.spare.iter().filter_map(|&(_, user)| user);
        let tickets = printing.chain(self.logs.watched.values().map(|&(_, ticket)| ticket));
        tickets.filter(|&ticket| !self.queues.has_passed(ticket)).map(|ticket| ticket.queue).collect()
    }

    /// What async kernels have recorded so far. A stop comes last.
    fn take_queued_output(&mut self) -> Vec<(Place, Output)> {
        let Self { logs, queues, .. } = self;
        let mut stopped = Vec::new();
        logs.watched.retain(|&(log, queue), &mut (place, ticket)| {
            stopped.extend((PinnedLog(log).used() > 0).then_some((PinnedLog(log), queue, place)));
            !queues.has_passed(ticket)
        });
        // The stop is what to report, even if a later kernel has faulted for want of its results.
        stopped.iter().for_each(|&(_, queue, _)| _ = self.drain(queue));
        let stops = stopped.into_iter().filter_map(|(log, _, place)| Some((place, log.take()?)));
        lock(&self.logs.printed).drain(..).chain(stops).collect()
    }
}

impl Accelerator {
    /// Carries out what async kernels have recorded. Does not return after a stop.
    pub(crate) fn play_back(&self) -> Result {
        if !self.has_queued_logs.load(Ordering::Relaxed) {
            return Ok(());
        }
        let _turn = lock(&PLAYING);
        let outputs = self.if_open(Context::take_queued_output).unwrap_or_default();
        outputs
            .into_iter()
            .try_for_each(|(place, output)| output.replay(place).map_err(|error| error.at(place)))
    }

    /// Loses no output of work that the program has not waited for.
    pub(crate) fn wait_for_logs(&self) -> Result {
        if !self.has_queued_logs.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.wait(Some(&self.if_open(|context| context.queues_with_logs()).unwrap_or_default()))
    }
}
