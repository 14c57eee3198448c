//! Async queues as streams.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Accelerator, Context};
use crate::device::{Device, Event, Stream};
use crate::error::{Error, Result};
use crate::records::Place;
use crate::sanitizer;

/// Queue numbers that differ by this share a stream, which only adds order.
const STREAMS: u64 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Queue {
    Sync,
    Async(u8),
}

impl Queue {
    pub(crate) fn numbered(number: u64) -> Self {
        Self::Async((number % STREAMS) as u8)
    }
}

/// A point in a queue: all work that was issued before it.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub(super) queue: Queue,
    issued: u64,
}

struct Progress {
    stream: Stream,
    issued: u64,
    /// As far as the host knows.
    completed: u64,
    last_kernel: Option<Place>,
    /// The program has the stream, and may queue work that is not counted here.
    is_shared: bool,
    /// The stream is the program's to destroy.
    is_borrowed: bool,
}

#[derive(Default)]
pub(super) struct Queues(BTreeMap<Queue, Progress>);

impl Queues {
    /// `None` if the queue is known to be idle.
    pub(super) fn ticket(&self, queue: Queue) -> Option<Ticket> {
        let progress = self.0.get(&queue).filter(|it| it.completed < it.issued || it.is_shared)?;
        Some(Ticket { queue, issued: progress.issued })
    }

    pub(super) fn all_tickets(&self) -> SmallVec<[Ticket; 2]> {
        self.0.keys().filter_map(|&queue| self.ticket(queue)).collect()
    }

    /// `None` means all async queues.
    fn tickets(&self, queues: Option<&[Queue]>) -> SmallVec<[Ticket; 2]> {
        match queues {
            Some(queues) => queues.iter().filter_map(|&queue| self.ticket(queue)).collect(),
            None => self.all_tickets().into_iter().filter(|ticket| ticket.queue != Queue::Sync).collect(),
        }
    }

    pub(super) fn with_stream(&self, stream: Stream) -> Option<Queue> {
        self.0.iter().find(|(_, progress)| progress.stream == stream).map(|(&queue, _)| queue)
    }

    pub(super) fn has_passed(&self, ticket: Ticket) -> bool {
        self.0[&ticket.queue].completed >= ticket.issued
    }

    pub(super) fn note_kernel(&mut self, queue: Queue, place: Place) {
        self.0.entry(queue).and_modify(|progress| progress.last_kernel = Some(place));
    }

    pub(super) fn destroy(&mut self, device: &dyn Device) -> Result {
        std::mem::take(&mut self.0)
            .values()
            .filter(|it| !it.is_borrowed)
            .try_for_each(|it| device.destroy_stream(it.stream))
    }
}

/// A wait that needs no lock.
struct Wait {
    device: Arc<dyn Device>,
    stream: Stream,
    ticket: Ticket,
    last_kernel: Option<Place>,
}

impl Wait {
    fn block(&self) -> Result {
        self.device.synchronize(self.stream).map_err(|error| self.blame(error))
    }

    /// A GPU reports a kernel's fault at some later call.
    fn blame(&self, error: Error) -> Error {
        match self.last_kernel {
            Some(place) if self.device.watcher().is_none() => {
                error.note(format!("the last compute region on this queue was at {place}"))
            }
            _ => error,
        }
    }
}

impl Context {
    /// The stream on which the caller is about to queue work.
    pub(super) fn issue(&mut self, queue: Queue) -> Result<Stream> {
        if let Some(progress) = self.queues.0.get_mut(&queue) {
            progress.issued += 1;
            return Ok(progress.stream);
        }
        let stream = self.device.create_stream()?;
        self.queues.0.insert(
            queue,
            Progress {
                stream,
                issued: 1,
                completed: 0,
                last_kernel: None,
                is_shared: false,
                is_borrowed: false,
            },
        );
        Ok(stream)
    }

    pub(crate) fn share_stream(&mut self, queue: Queue) -> Result<Stream> {
        let stream = self.issue(queue)?;
        self.queues.0.entry(queue).and_modify(|progress| progress.is_shared = true);
        Ok(stream)
    }

    /// The queue's old stream stays, since a library may have it.
    pub(crate) fn adopt_stream(&mut self, queue: Queue, stream: Stream) -> Result {
        self.issue(queue)?;
        self.drain(queue)?;
        self.queues
            .0
            .entry(queue)
            .and_modify(|it| (it.stream, it.is_shared, it.is_borrowed) = (stream, true, true));
        Ok(())
    }

    fn pass(&mut self, ticket: Ticket) -> Result {
        self.queues.0.entry(ticket.queue).and_modify(|it| it.completed = it.completed.max(ticket.issued));
        self.read_times(ticket.queue)
    }

    fn wait_for(&self, ticket: Ticket) -> Wait {
        let Progress { stream, last_kernel, .. } = self.queues.0[&ticket.queue];
        Wait { device: self.device.clone(), stream, ticket, last_kernel }
    }

    pub(super) fn drain(&mut self, queue: Queue) -> Result {
        if let Some(ticket) = self.queues.ticket(queue) {
            self.wait_for(ticket).block()?;
            self.pass(ticket)?;
        }
        Ok(())
    }

    pub(super) fn drain_all(&mut self) -> Result {
        self.queues.all_tickets().into_iter().try_for_each(|ticket| self.drain(ticket.queue))
    }

    /// Runs `action`, and waits for what it has queued if that is synchronous.
    pub(crate) fn on_queue<T>(
        &mut self,
        queue: Queue,
        action: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let issued = |context: &Self| context.queues.ticket(Queue::Sync).map(|ticket| ticket.issued);
        let before = issued(self);
        let result = action(self)?;
        if queue == Queue::Sync && issued(self) != before {
            self.drain(queue)?;
        }
        Ok(result)
    }

    /// Finds out, without waiting, whether the queue has run dry.
    pub(super) fn poll(&mut self, queue: Queue) -> Result<bool> {
        let Some(ticket) = self.queues.ticket(queue) else { return Ok(true) };
        let wait = self.wait_for(ticket);
        let is_idle = self.device.is_idle(wait.stream).map_err(|error| wait.blame(error))?;
        if is_idle {
            self.pass(ticket)?;
        }
        Ok(is_idle)
    }

    fn record(&mut self, queues: Option<&[Queue]>, except: Option<Queue>) -> Result<Vec<Event>> {
        let tickets = self.queues.tickets(queues).into_iter().filter(|ticket| Some(ticket.queue) != except);
        tickets.map(|ticket| self.device.record(self.queues.0[&ticket.queue].stream)).collect()
    }
}

/// In these, `None` for `queues` means all of them. A device that is not open has nothing to wait for.
impl Accelerator {
    fn block(&self, wait: &Wait) -> Result {
        wait.block()?;
        // Another thread may have shut the device down meanwhile.
        let pass = |context: &mut Context| {
            Arc::ptr_eq(&context.device, &wait.device).then(|| context.pass(wait.ticket))
        };
        self.if_open(pass).flatten().unwrap_or(Ok(()))
    }

    /// The host waits.
    pub(crate) fn wait(&self, queues: Option<&[Queue]>) -> Result {
        let waits = self.if_open(|context| {
            context
                .queues
                .tickets(queues)
                .into_iter()
                .map(|ticket| context.wait_for(ticket))
                .collect::<Vec<_>>()
        });
        let waited = waits.iter().flatten().try_for_each(|wait| self.block(wait));
        self.play_back().and(waited)
    }

    /// `queue` of this device waits for `queues` of `source`; the host does not, unless `queue` is synchronous.
    pub(crate) fn wait_on(
        &self,
        place: Place,
        queue: Queue,
        source: &Self,
        queues: Option<&[Queue]>,
    ) -> Result {
        sanitizer::tell(&self.title, place, |it| it.wait(queue, &source.title, queues));
        if queue == Queue::Sync {
            return source.wait(queues);
        }
        let itself = std::ptr::eq(self, source).then_some(queue);
        let recorded = source.if_open(|context| (context.device.clone(), context.record(queues, itself)));
        let Some((owner, events)) = recorded else { return Ok(()) };
        for event in events? {
            self.with(place, |context| {
                let stream = context.issue(queue)?;
                context.device.await_event(stream, event)
            })?;
            owner.destroy_event(event)?;
        }
        Ok(())
    }

    /// Like [`Self::test`], but it hurries nothing, and the program learns nothing.
    pub(crate) fn is_quiet(&self) -> bool {
        let poll = |context: &mut Context| {
            context.queues.all_tickets().iter().all(|ticket| context.poll(ticket.queue).unwrap_or(false))
        };
        self.if_open(poll).unwrap_or(true)
    }

    /// Waits for all queues, unknown to the program.
    pub(crate) fn drain(&self) -> Result {
        self.if_open(Context::drain_all).unwrap_or(Ok(()))
    }

    /// Whether the queues are idle.
    pub(crate) fn test(&self, queues: Option<&[Queue]>) -> Result<bool> {
        let test = |context: &mut Context| {
            let mut all_idle = true;
            for ticket in context.queues.tickets(queues) {
                if !context.poll(ticket.queue)? {
                    all_idle = false;
                    context.device.hurry(context.queues.0[&ticket.queue].stream)?;
                }
            }
            if all_idle {
                context.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, queues));
            }
            Ok(all_idle)
        };
        let tested = self.if_open(test).unwrap_or(Ok(true));
        self.play_back().and(tested)
    }
}
