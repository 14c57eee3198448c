//! Streams that hold their work back until something waits for it, so that a missing `wait` changes the result.
//!
//! All emulated devices share them, because one may wait for another. Work runs under their lock, a piece at a time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard};

use crate::device::{Event, Stream};
use crate::error::Result;
use crate::lock;

type Work = Box<dyn FnOnce() -> Result + Send>;

/// Reached when the stream has done that many steps.
#[derive(Clone, Copy)]
struct Mark {
    stream: usize,
    steps: u64,
}

enum Step {
    Run(Work),
    Await(Mark),
}

#[derive(Default)]
struct Backlog {
    steps: VecDeque<Step>,
    done: u64,
}

pub(super) struct Streams {
    backlogs: Vec<Backlog>,
    events: BTreeMap<usize, Mark>,
}

pub(super) fn streams() -> MutexGuard<'static, Streams> {
    static STREAMS: Mutex<Streams> = Mutex::new(Streams { backlogs: Vec::new(), events: BTreeMap::new() });
    lock(&STREAMS)
}

impl Streams {
    pub(super) fn create(&mut self) -> Stream {
        self.backlogs.push(Backlog::default());
        Stream(self.backlogs.len() - 1)
    }

    pub(super) fn push(&mut self, stream: Stream, work: Work) {
        self.backlogs[stream.0].steps.push_back(Step::Run(work));
    }

    pub(super) fn is_idle(&self, stream: Stream) -> bool {
        self.backlogs[stream.0].steps.is_empty()
    }

    fn end(&self, stream: Stream) -> Mark {
        let backlog = &self.backlogs[stream.0];
        Mark { stream: stream.0, steps: backlog.done + backlog.steps.len() as u64 }
    }

    pub(super) fn record(&mut self, stream: Stream) -> Event {
        let event = self.events.last_key_value().map_or(0, |(last, _)| last + 1);
        self.events.insert(event, self.end(stream));
        Event(event)
    }

    pub(super) fn await_event(&mut self, stream: Stream, event: Event) {
        self.backlogs[stream.0].steps.push_back(Step::Await(self.events[&event.0]));
    }

    pub(super) fn destroy_event(&mut self, event: Event) {
        self.events.remove(&event.0);
    }

    pub(super) fn run_all(&mut self, stream: Stream) -> Result {
        self.reach(self.end(stream))
    }

    pub(super) fn run_one(&mut self, stream: Stream) -> Result {
        let end = self.end(stream);
        self.reach(Mark { steps: end.steps.min(self.backlogs[stream.0].done + 1), ..end })
    }

    /// A mark only ever waits for older ones, so this ends.
    fn reach(&mut self, goal: Mark) -> Result {
        let is_reached = |backlogs: &[Backlog], mark: Mark| backlogs[mark.stream].done >= mark.steps;
        let mut goals = vec![goal];
        while let Some(&goal) = goals.last() {
            match self.backlogs[goal.stream].steps.front() {
                _ if is_reached(&self.backlogs, goal) => drop(goals.pop()),
                Some(&Step::Await(mark)) if !is_reached(&self.backlogs, mark) => goals.push(mark),
                _ => {
                    let backlog = &mut self.backlogs[goal.stream];
                    backlog.done += 1;
                    if let Some(Step::Run(work)) = backlog.steps.pop_front() {
                        work()?;
                    }
                }
            }
        }
        Ok(())
    }
}
