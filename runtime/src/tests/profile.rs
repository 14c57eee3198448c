use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::device::Direction;
use crate::profile::{Activity, Span, Summary, Trace};

fn spans() -> [Span<'static>; 4] {
    let name = Text::new(c"a(\"\\)".as_ptr());
    let copy = |direction, bytes| Activity::Copy { direction, name, bytes };
    let span = |at, activity, queue, milliseconds| {
        let [start, duration] = [1, milliseconds].map(Duration::from_millis);
        Span { place: line(at), activity, device: "emu device 0", queue, start, duration }
    };
    [
        span(3, copy(Direction::ToDevice, 1_500_000), SYNC, 2),
        span(3, copy(Direction::ToHost, 8), SYNC, 1),
        span(9, Activity::Kernel, Queue::numbered(4), 5),
        span(9, Activity::Kernel, Queue::numbered(4), 6),
    ]
}

#[test]
fn the_summary_totals_each_line_with_the_dearest_first() {
    let mut summary = Summary::default();
    spans().iter().for_each(|span| summary.add(span));
    summary.add_repeat(line(3), Direction::ToHost, Text::new(c"b".as_ptr()), 8);
    let expected = "\
accc profile of a run of 20.000 ms
  launches   kernel ms  to device    to host     copy ms  line
         2      11.000          -          -           -  t.f90:9
         -           -     1.5 MB        8 B       3.000  t.f90:3
t.f90:3: note: 'b' had not changed since its last copy in 1 of its copies to the host (8 B)
";
    assert_eq!(summary.report(Duration::from_millis(20)), expected);
}

#[test]
fn the_trace_is_json_with_a_track_for_each_queue() {
    let mut text = Vec::new();
    let mut trace = Trace::new(&mut text);
    spans().iter().for_each(|span| trace.add(span));
    trace.finish().unwrap();
    let events: Vec<Value> = serde_json::from_slice(&text).unwrap();
    let track = |event: &Value| {
        let is_its_name = |other: &&Value| other["name"] == "thread_name" && other["tid"] == event["tid"];
        events.iter().find(is_its_name).unwrap()["args"]["name"].clone()
    };
    let shown =
        events.iter().filter(|event| event["ph"] == "X").map(|it| json!([track(it), it["name"], it["dur"]]));
    let expected = json!([
        ["sync", "a(\"\\) to device", 2000.0],
        ["sync", "a(\"\\) to host", 1000.0],
        ["async(4)", "t.f90:9", 5000.0],
        ["async(4)", "t.f90:9", 6000.0]
    ]);
    assert_eq!(Value::from_iter(shown), expected);
}

#[test]
fn a_trace_that_does_not_fit_says_so() {
    let mut room = [0; 40];
    let mut trace = Trace::new(&mut room[..]);
    spans().iter().for_each(|span| trace.add(span));
    assert!(trace.finish().is_err());
}
