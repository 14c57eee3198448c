//! A Chrome trace: a process for each device, and a track for each of its queues.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use serde_json::{Value, json};

use super::{Activity, Span};
use crate::accelerator::Queue;
use crate::device::Direction;
use crate::error::{Result, error};

pub(crate) struct Trace<W> {
    output: W,
    /// With the queues that have a track.
    devices: Vec<(String, Vec<Queue>)>,
    separator: &'static str,
    /// The first failure. A full disk should not end the computation.
    outcome: io::Result<()>,
}

impl Trace<BufWriter<File>> {
    /// `%p` stands for the process's number, so that the ranks of a job get a file each.
    pub(super) fn create(pattern: &str) -> Result<Self> {
        let path = pattern.replace("%p", &std::process::id().to_string());
        let file =
            File::create(&path).map_err(|cause| error!("cannot write '{path}' for ACCC_TRACE: {cause}"))?;
        Ok(Self::new(BufWriter::new(file)))
    }
}

impl<W: Write> Trace<W> {
    pub(crate) fn new(mut output: W) -> Self {
        let outcome = output.write_all(b"[");
        Self { output, devices: Vec::new(), separator: "", outcome }
    }

    fn write(&mut self, event: &Value) {
        if self.outcome.is_ok() {
            self.outcome = write!(self.output, "{}\n{event}", std::mem::replace(&mut self.separator, ","));
        }
    }

    /// Its process and thread numbers.
    fn track(&mut self, device: &str, queue: Queue) -> (usize, usize) {
        let index = self.devices.iter().position(|(name, _)| name == device).unwrap_or_else(|| {
            self.devices.push((device.to_owned(), Vec::new()));
            self.write(&json!({"ph": "M", "name": "process_name", "pid": self.devices.len(), "args": {"name": device}}));
            self.devices.len() - 1
        });
        // Viewers want thread numbers that no other process has.
        let (pid, first) = (index + 1, (index + 1) * 1000);
        let tid = if let Queue::Async(number) = queue { first + 1 + usize::from(number) } else { first };
        if !self.devices[index].1.contains(&queue) {
            self.devices[index].1.push(queue);
            let name =
                if let Queue::Async(number) = queue { format!("async({number})") } else { "sync".to_owned() };
            self.write(
                &json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}),
            );
        }
        (pid, tid)
    }

    pub(crate) fn add(&mut self, span: &Span) {
        let (pid, tid) = self.track(span.device, span.queue);
        let line = span.place.to_string();
        let (category, name, details) = match span.activity {
            Activity::Kernel => ("kernel", line, json!({})),
            Activity::Copy { direction, name, bytes } => {
                let side = if direction == Direction::ToHost { "host" } else { "device" };
                ("copy", format!("{name} to {side}"), json!({"line": line, "bytes": bytes}))
            }
        };
        let [start, duration] = [span.start, span.duration].map(|time| time.as_nanos() as f64 / 1e3);
        self.write(&json!({
            "ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": start, "dur": duration, "args": details
        }));
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.outcome.and_then(|()| self.output.write_all(b"\n]\n")).and_then(|()| self.output.flush())
    }
}
