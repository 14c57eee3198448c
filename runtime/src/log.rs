//! Carries out on the host the output and stops that a kernel recorded.

use std::ffi::c_int;

use accc_abi::{LogKind, LogRecord};

use crate::ending;
use crate::error::{Result, error};
use crate::io::statement::{Form, Statement, Verb};
use crate::libgfortran::{Class, Element};
use crate::records::Place;

pub(crate) struct Output {
    pub(crate) records: Vec<u8>,
    pub(crate) overflowed: bool,
}

struct Record<'a> {
    kind: LogKind,
    thread: i64,
    value: i64,
    payload: &'a [u8],
}

/// Stops at the first record that was never written.
fn parse(mut bytes: &[u8]) -> Vec<Record<'_>> {
    use LogKind::*;
    const KINDS: [LogKind; 12] = [
        BeginOutput,
        Integer,
        Real,
        Complex,
        Logical,
        Text,
        EndOutput,
        Stop,
        ErrorStop,
        Fault,
        Advance,
        BeginFlush,
    ];
    let next = || {
        let (header, rest) = bytes.split_at_checked(size_of::<LogRecord>())?;
        let [kind, thread, value, length] =
            std::array::from_fn(|index| i64::from_ne_bytes(header.as_chunks().0[index]));
        let kind = KINDS.into_iter().find(|&known| known as i64 == kind)?;
        let payload = rest.get(..usize::try_from(length).ok()?)?;
        bytes = rest.get(payload.len().next_multiple_of(8)..).unwrap_or_default();
        Some(Record { kind, thread, value, payload })
    };
    std::iter::from_fn(next).collect()
}

impl Output {
    /// Prints thread by thread, so that the order does not vary from run to run. Does not return after a stop.
    pub(crate) fn replay(&self, place: Place) -> Result {
        let mut records = parse(&self.records);
        records.sort_by_key(|record| record.thread);
        for thread in records.chunk_by(|one, other| one.thread == other.thread) {
            // A function in an output list may print too; its statement ends first.
            let mut open: Vec<Vec<&Record>> = Vec::new();
            for record in thread {
                match record.kind {
                    LogKind::BeginOutput | LogKind::BeginFlush => open.push(vec![record]),
                    LogKind::EndOutput => open.pop().map_or(Ok(()), |statement| print(place, &statement))?,
                    LogKind::Stop | LogKind::ErrorStop | LogKind::Fault => {}
                    _ => open.last_mut().into_iter().for_each(|statement| statement.push(record)),
                }
            }
        }
        let first = |kind| records.iter().find(|record| record.kind == kind);
        if let Some(fault) = first(LogKind::Fault) {
            let error = error!("{}", String::from_utf8_lossy(fault.payload));
            return Err(if fault.value > 0 { error.note(format!("at line {}", fault.value)) } else { error });
        }
        if let Some(Record { kind, value, payload, .. }) = first(LogKind::ErrorStop).or(first(LogKind::Stop))
        {
            let is_error = *kind == LogKind::ErrorStop;
            match payload {
                [] => ending::stop(*value as c_int, is_error, !is_error && *value == 0),
                text => ending::stop_with_text(text.as_ptr(), text.len(), is_error, false),
            }
        }
        if self.overflowed {
            return Err(error!("this compute region printed more than the device's buffer holds")
                .note("the rest is lost; set ACCC_OUTPUT_MB to the megabytes that it needs"));
        }
        Ok(())
    }
}

fn print(place: Place, records: &[&Record]) -> Result {
    let Some((begin, items)) = records.split_first() else { return Ok(()) };
    let source = match place {
        Place::Source(site) => (site.file, site.line as c_int),
        Place::Routine(_) => (std::ptr::null(), 0),
    };
    if begin.kind == LogKind::BeginFlush {
        Statement::flush_everything(source);
        return Ok(());
    }
    let form = if begin.payload.is_empty() { Form::List } else { Form::Format(begin.payload) };
    let mut statement = Statement::transfer(Verb::Write, begin.value as c_int, form, source);
    let printed = items.iter().try_for_each(|item| print_item(&mut statement, item));
    statement.end();
    printed
}

fn print_item(statement: &mut Statement, item: &Record) -> Result {
    if item.kind == LogKind::Advance {
        statement.specify("ADVANCE", item.payload);
        return Ok(());
    }
    let bytes = item.value.max(0) as usize;
    let (class, kind) = match (item.kind, bytes) {
        (LogKind::Integer, 1 | 2 | 4 | 8 | 16) => (Class::Integer, bytes),
        (LogKind::Logical, 1 | 2 | 4 | 8 | 16) => (Class::Logical, bytes),
        (LogKind::Real, 4 | 8) => (Class::Real, bytes),
        (LogKind::Complex, 8 | 16) => (Class::Complex, bytes / 2),
        (LogKind::Text, _) => (Class::Character, 1),
        (kind, _) => return Err(error!("device code cannot print {kind:?} values of {bytes} bytes")),
    };
    let count = item.payload.len().checked_div(bytes).unwrap_or(1);
    statement.values(Element { class, kind: kind as u8, bytes }, item.payload.as_ptr() as usize, count);
    Ok(())
}
