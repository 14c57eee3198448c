//! Streams that hold their work back until something waits for it, so that a missing `wait` changes the result.
//!
//! All emulated devices share them, because one may wait for another. Work runs under their lock, a piece at a time.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard};

use crate::device::{Event, Stream};
use crate::error::{Result, error};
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
    /// Stream 0 is the default one, whose work is done as it is queued.
    pub(super) fn create(&mut self) -> Stream {
        self.backlogs.resize_with(self.backlogs.len().max(1), Backlog::default);
        self.backlogs.push(Backlog::default());
        Stream(self.backlogs.len() - 1)
    }

    fn exists(&self, stream: Stream) -> bool {
        stream.0 < self.backlogs.len().max(1)
    }

    fn add(&mut self, stream: Stream, step: Step) -> Result {
        match step {
            _ if !self.exists(stream) => return Err(error!("{} is not a stream", stream.0 as isize)),
            Step::Run(work) if stream == Stream::DEFAULT => {
                return self.run_everything().and_then(|()| work());
            }
            Step::Await(mark) if stream == Stream::DEFAULT => return self.reach(mark),
            _ => self.backlogs[stream.0].steps.push_back(step),
        }
        Ok(())
    }

    pub(super) fn push(&mut self, stream: Stream, work: Work) -> Result {
        self.add(stream, Step::Run(work))
    }

    pub(super) fn is_idle(&self, stream: Stream) -> bool {
        self.backlogs.get(stream.0).is_none_or(|backlog| backlog.steps.is_empty())
    }

    fn end(&self, stream: Stream) -> Mark {
        let steps = self.backlogs.get(stream.0).map_or(0, |it| it.done + it.steps.len() as u64);
        Mark { stream: stream.0, steps }
    }

    pub(super) fn record(&mut self, stream: Stream) -> Event {
        let event = self.events.last_key_value().map_or(0, |(last, _)| last + 1);
        self.events.insert(event, self.end(stream));
        Event(event)
    }

    pub(super) fn await_event(&mut self, stream: Stream, event: Event) -> Result {
        self.add(stream, Step::Await(self.events[&event.0]))
    }

    pub(super) fn destroy_event(&mut self, event: Event) {
        self.events.remove(&event.0);
    }

    pub(super) fn run_all(&mut self, stream: Stream) -> Result {
        if stream == Stream::DEFAULT { self.run_everything() } else { self.reach(self.end(stream)) }
    }

    fn run_everything(&mut self) -> Result {
        (1..self.backlogs.len()).try_for_each(|stream| self.run_all(Stream(stream)))
    }

    pub(super) fn run_one(&mut self, stream: Stream) -> Result {
        let end = self.end(stream);
        let done = self.backlogs.get(stream.0).map_or(0, |backlog| backlog.done);
        self.reach(Mark { steps: end.steps.min(done + 1), ..end })
    }

    /// A mark only ever waits for older ones, so this ends.
    fn reach(&mut self, goal: Mark) -> Result {
        let is_reached =
            |backlogs: &[Backlog], mark: Mark| mark.steps == 0 || backlogs[mark.stream].done >= mark.steps;
        let mut goals: Vec<_> = Some(goal).filter(|goal| goal.steps > 0).into_iter().collect();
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
