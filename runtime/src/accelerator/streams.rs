//! Streams that the program names itself, to libraries. One of them may be a queue's.

use std::sync::Arc;

use super::{Accelerator, Context, Queue};
use crate::device::{Device, HostWork, Stream};
use crate::error::Result;
use crate::records::Place;

impl Context {
    pub(crate) fn device(&self) -> Arc<dyn Device> {
        self.device.clone()
    }

    pub(crate) fn call_on(&mut self, stream: Stream, work: HostWork) -> Result {
        if stream == Stream::DEFAULT {
            self.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, None));
        }
        self.device.call(stream, work)
    }
}

impl Accelerator {
    pub(crate) fn queue_of(&self, stream: Stream) -> Option<Queue> {
        self.if_open(|context| context.queues.with_stream(stream))?
    }

    /// The host waits.
    pub(crate) fn finish_stream(&self, place: Place, stream: Stream) -> Result {
        self.with(place, |context| Ok(context.device()))?.synchronize(stream)?;
        match self.queue_of(stream) {
            _ if stream == Stream::DEFAULT => self.wait_on(place, Queue::Sync, self, None),
            Some(queue) => self.wait_on(place, Queue::Sync, self, Some(&[queue])),
            None => Ok(()),
        }
    }

    /// `later` waits for all that `earlier`, a stream of `owner`, has been given so far.
    pub(crate) fn order_streams(
        &self,
        place: Place,
        later: Stream,
        owner: &dyn Device,
        earlier: Stream,
    ) -> Result {
        // The sanitizer knows no other streams than the queues', so for those the host stands in.
        let (waiter, source) = (self.queue_of(later).unwrap_or(Queue::Sync), self.queue_of(earlier));
        let event = owner.record(earlier)?;
        self.with(place, |context| {
            let sources = source.as_ref().map(std::slice::from_ref);
            context.tell_sanitizer(|it| it.wait(waiter, &context.title, sources));
            context.device.await_event(later, event)
        })?;
        owner.destroy_event(event)
    }
}
