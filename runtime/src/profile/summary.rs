//! Totals for each source line.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::fmt::Write;
use std::time::Duration;

use super::{Activity, Span};
use crate::device::Direction;
use crate::records::{Place, Text};

/// A file and line, or a routine.
type Key = (&'static [u8], i64);

struct Line {
    place: Place,
    launches: u64,
    kernel_time: Duration,
    to_device: usize,
    to_host: usize,
    copy_time: Duration,
    /// Copies that changed nothing, and their bytes, by variable and whether they went to the host.
    repeats: BTreeMap<(&'static CStr, bool), (u64, usize)>,
}

#[derive(Default)]
pub(crate) struct Summary(BTreeMap<Key, Line>);

fn size(bytes: usize) -> String {
    match (bytes.max(1).ilog10() / 3).min(4) {
        0 => format!("{bytes} B"),
        unit => format!(
            "{:.1} {}B",
            bytes as f64 / 1e3f64.powi(unit as i32),
            ["k", "M", "G", "T"][unit as usize - 1]
        ),
    }
}

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

impl Summary {
    fn line(&mut self, place: Place) -> &mut Line {
        let key = match place {
            Place::Source(site) => (Text::new(site.file).as_c_str().to_bytes(), site.line),
            Place::Routine(name) => (name.as_bytes(), 0),
        };
        let (kernel_time, copy_time, repeats) = Default::default();
        self.0.entry(key).or_insert(Line {
            place,
            launches: 0,
            kernel_time,
            to_device: 0,
            to_host: 0,
            copy_time,
            repeats,
        })
    }

    pub(crate) fn add(&mut self, span: &Span) {
        let line = self.line(span.place);
        match span.activity {
            Activity::Kernel => {
                line.launches += 1;
                line.kernel_time += span.duration;
            }
            Activity::Copy { direction, bytes, .. } => {
                *if direction == Direction::ToHost { &mut line.to_host } else { &mut line.to_device } +=
                    bytes;
                line.copy_time += span.duration;
            }
        }
    }

    pub(crate) fn add_repeat(&mut self, place: Place, direction: Direction, name: Text, bytes: usize) {
        let repeats =
            self.line(place).repeats.entry((name.as_c_str(), direction == Direction::ToHost)).or_default();
        *repeats = (repeats.0 + 1, repeats.1 + bytes);
    }

    /// The dearest line comes first.
    pub(crate) fn report(&self, run_time: Duration) -> String {
        let mut lines: Vec<_> = self.0.values().collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.kernel_time + line.copy_time));
        let mut text = format!("accc profile of a run of {} ms\n", milliseconds(run_time));
        let mut row = |cells: [String; 6]| {
            let [launches, kernel_time, to_device, to_host, copy_time, place] = cells;
            let _ = writeln!(
                text,
                "{launches:>10}{kernel_time:>12}{to_device:>11}{to_host:>11}{copy_time:>12}  {place}"
            );
        };
        row(["launches", "kernel ms", "to device", "to host", "copy ms", "line"].map(String::from));
        for line in &lines {
            let shown = |is_used: bool, text: String| if is_used { text } else { "-".to_owned() };
            row([
                shown(line.launches > 0, line.launches.to_string()),
                shown(line.launches > 0, milliseconds(line.kernel_time)),
                shown(line.to_device > 0, size(line.to_device)),
                shown(line.to_host > 0, size(line.to_host)),
                shown(line.to_device + line.to_host > 0, milliseconds(line.copy_time)),
                line.place.to_string(),
            ]);
        }
        for line in lines {
            for (&(name, is_to_host), &(count, bytes)) in &line.repeats {
                let _ = writeln!(
                    text,
                    "{}: note: '{}' had not changed since its last copy in {count} of its copies to the {} ({})",
                    line.place,
                    name.to_string_lossy(),
                    if is_to_host { "host" } else { "device" },
                    size(bytes)
                );
            }
        }
        text
    }
}
