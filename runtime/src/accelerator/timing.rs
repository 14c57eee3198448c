//! Times queued work by the device's own clock, for the profile.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::queues::Ticket;
use super::{Context, Queue};
use crate::device::{Device, Stamp};
use crate::error::Result;
use crate::profile::{self, Activity, Span};
use crate::records::Place;

/// With this much work not yet read off in one queue, the host waits for it.
const UNREAD_LIMIT: usize = 10_000;

struct Timed {
    place: Place,
    activity: Activity,
    start: Stamp,
    end: Stamp,
    ticket: Option<Ticket>,
}

/// A stamp, and when the host's clock had it. A GPU's intervals are in single precision, so each queue measures from its
/// own latest stamp, and its spans cannot overlap.
#[derive(Clone, Copy)]
struct Reference(Stamp, Duration);

#[derive(Default)]
pub(super) struct Timing(BTreeMap<Queue, (Reference, VecDeque<Timed>)>);

impl Timing {
    pub(super) fn destroy(&mut self, device: &dyn Device) -> Result {
        std::mem::take(&mut self.0)
            .values()
            .try_for_each(|(Reference(stamp, _), _)| device.destroy_stamp(*stamp))
    }
}

impl Context {
    pub(super) fn timed(
        &mut self,
        queue: Queue,
        activity: Activity,
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        if !profile::is_on() {
            return work(self);
        }
        if !self.timing.0.contains_key(&queue) {
            // The synchronous queue can be waited for without disturbing the program.
            let stream = self.issue(Queue::Sync)?;
            let stamp = self.device.stamp(stream)?;
            self.drain(Queue::Sync)?;
            self.timing.0.insert(queue, (Reference(stamp, profile::now()), VecDeque::new()));
        }
        let stream = self.issue(queue)?;
        let start = self.device.stamp(stream)?;
        work(self)?;
        self.issue(queue)?;
        let (end, ticket) = (self.device.stamp(stream)?, self.queues.ticket(queue));
        let Some((_, unread)) = self.timing.0.get_mut(&queue) else { return Ok(()) };
        unread.push_back(Timed { place: self.place, activity, start, end, ticket });
        if unread.len() > UNREAD_LIMIT { self.drain(queue) } else { Ok(()) }
    }

    /// Hands the queue's finished work to the profile.
    pub(super) fn read_times(&mut self, queue: Queue) -> Result {
        let Some((reference, unread)) = self.timing.0.get_mut(&queue) else { return Ok(()) };
        while let Some(timed) =
            unread.pop_front_if(|it| it.ticket.is_none_or(|ticket| self.queues.has_passed(ticket)))
        {
            let Timed { place, activity, .. } = timed;
            let start = reference.1 + self.device.time_between(reference.0, timed.start)?;
            let duration = self.device.time_between(timed.start, timed.end)?;
            profile::record(&Span { place, activity, device: &self.title, queue, start, duration });
            self.device.destroy_stamp(timed.start)?;
            self.device
                .destroy_stamp(std::mem::replace(reference, Reference(timed.end, start + duration)).0)?;
        }
        Ok(())
    }
}
