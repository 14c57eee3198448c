//! A statement from its first specifier to its status.

mod items;

use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering;

use accc_abi::io::UNIT_OUT_OF_RANGE;

use super::array::{Array, buffer};
use super::flush::{IS_AWAITING_INPUT, STANDARD_INPUT};
use super::inquire::{ASYNCHRONOUS, NO_SUCH_UNIT, Subject, exists};
use super::long_records::{self, LongRecord};
use super::{connection, decimal_comma, format};
use crate::descriptor::Descriptor;
use crate::error::Error;
use crate::libgfortran::{self, Block, Failure, Gate, Layout, Vector, inquire, open, status, transfer};
use crate::records::Place;
use crate::{lock, signals};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verb {
    Read,
    Write,
    Open,
    Close,
    Inquire,
    /// `inquire (iolength=)`.
    Measure,
    Backspace,
    Endfile,
    Rewind,
    Flush,
    Wait,
}

pub(crate) enum Form<'a> {
    Unformatted,
    List,
    Format(&'a [u8]),
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Specifying,
    /// The library has the unit locked.
    Transferring,
    Done,
}

/// Which failures the program takes care of.
#[derive(Default)]
pub(super) struct Handlers {
    pub(super) error: bool,
    pub(super) end_of_file: bool,
    pub(super) end_of_record: bool,
}

/// An internal file of several records, and a copy of it if it has gaps.
struct Records {
    array: Array,
    copy: Vec<u128>,
    descriptor: Vector,
}

pub(crate) type Source = (*const c_char, c_int);

pub(crate) struct Statement {
    block: Block,
    verb: Verb,
    stage: Stage,
    source: Source,
    pub(super) handlers: Handlers,
    failure: Option<Failure>,
    /// What `size=`, `iolength=` or `newunit=` gets.
    result: i64,
    is_formatted: bool,
    /// List-directed input under `decimal='comma'`.
    reads_commas: bool,
    /// The program has said that it will ask for `size=`.
    pub(super) wants_size: bool,
    /// The data edit descriptors that the items so far have taken.
    edits: usize,
    records: Option<Box<Records>>,
    long_record: Option<LongRecord>,
}

impl Statement {
    #[inline]
    pub(crate) fn new(verb: Verb, unit: i32, source: Source) -> Box<Self> {
        // Built in place, since it is large.
        Box::write(
            Box::new_uninit(),
            Self {
                block: Block::new(unit),
                verb,
                stage: Stage::Specifying,
                source,
                handlers: Handlers::default(),
                failure: None,
                result: 0,
                is_formatted: false,
                reads_commas: false,
                wants_size: false,
                edits: 0,
                records: None,
                long_record: None,
            },
        )
    }

    #[inline]
    pub(crate) fn transfer(verb: Verb, unit: i32, form: Form, source: Source) -> Box<Self> {
        let mut this = Self::new(verb, unit, source);
        this.is_formatted = !matches!(form, Form::Unformatted);
        if matches!(form, Form::Format(text) if verb == Verb::Write || format::omits_width(text)) {
            this.block.flags |= libgfortran::DEFAULT_WIDTHS;
        }
        match form {
            Form::Unformatted => {}
            Form::List => this.block.flags |= libgfortran::LIST_DIRECTED,
            Form::Format(text) => this.block.set_text(transfer::FORMAT, text),
        }
        this
    }

    pub(crate) fn flush_everything(source: Source) {
        let mut statement = Self::new(Verb::Flush, NO_SUCH_UNIT, source);
        statement.note(super::flush::flush_all());
        statement.goes_on();
    }

    pub(super) fn with_new_unit(mut self: Box<Self>) -> Box<Self> {
        self.block.set(open::NEWUNIT, &raw mut self.result as usize);
        self
    }

    pub(super) fn on_string(mut self: Box<Self>, address: usize, length: usize, kind: u8) -> Box<Self> {
        self.block.unit =
            if kind == 1 { libgfortran::INTERNAL_UNIT } else { libgfortran::WIDE_INTERNAL_UNIT };
        self.block.set_text(transfer::INTERNAL, std::ptr::slice_from_raw_parts(address as *const u8, length));
        self
    }

    pub(super) fn on_strings(mut self: Box<Self>, file: Descriptor) -> Box<Self> {
        let array = Array::of(file);
        let (element, count, mut address, mut copy) = (array.element, array.count(), array.base, Vec::new());
        if !array.is_contiguous() {
            copy = buffer(count * element.bytes);
            address = copy.as_mut_ptr() as usize;
            array.copy(array.runs(), address, false);
        }
        if !file.axes().is_empty() {
            let records = Box::new(Records { array, copy, descriptor: Vector::new(element, address, count) });
            self.block.set(transfer::RECORDS, &raw const records.descriptor as usize);
            self.records = Some(records);
        }
        self.on_string(address, element.length(), element.kind)
    }

    fn field(&self, keyword: &str) -> libgfortran::Field {
        let layout: Layout = match self.verb {
            Verb::Open => libgfortran::OPEN,
            Verb::Close => libgfortran::CLOSE,
            Verb::Inquire => libgfortran::INQUIRE,
            _ => libgfortran::TRANSFER,
        };
        layout.iter().find(|(known, _)| *known == keyword).expect("the front end checks specifiers").1
    }

    /// The text must last as long as the statement.
    pub(crate) fn specify(&mut self, keyword: &str, text: &[u8]) {
        self.block.set_text(self.field(keyword), text);
    }

    pub(super) fn specify_number(&mut self, keyword: &str, number: i64) {
        self.block.set(self.field(keyword), number as usize);
    }

    fn is_transfer(&self) -> bool {
        matches!(self.verb, Verb::Read | Verb::Write)
    }

    fn is_internal(&self) -> bool {
        self.is_transfer() && self.block.has(transfer::INTERNAL)
    }

    /// Keeps the first failure.
    #[inline]
    pub(super) fn note(&mut self, outcome: Result<(), Failure>) {
        if let Err(failure) = outcome {
            self.failure.get_or_insert(failure);
        }
    }

    /// Whether the statement may go on. A failure that the program does not handle ends it.
    #[inline]
    pub(super) fn goes_on(&mut self) -> bool {
        if self.failure.is_some() {
            self.check_handled();
        }
        self.failure.is_none()
    }

    #[cold]
    fn check_handled(&mut self) {
        let Some(failure) = &self.failure else { return };
        let is_handled = match (failure.status, self.verb) {
            (status::END_OF_FILE, Verb::Read) => self.handlers.end_of_file,
            (status::END_OF_RECORD, Verb::Read) => self.handlers.end_of_record,
            _ => self.handlers.error,
        };
        if is_handled {
            return;
        }
        let unit = self.block.unit;
        let message = String::from_utf8_lossy(&failure.message).into_owned();
        libgfortran::take_over();
        let subject = match self.verb {
            _ if self.is_internal() => Some("in an internal file".to_owned()),
            Verb::Open if self.block.has(open::FILE) => {
                let name = format!(
                    "file '{}'",
                    String::from_utf8_lossy(self.block.text(open::FILE).trim_ascii_end())
                );
                Some(name).filter(|name| !message.contains(name))
            }
            _ if unit == UNIT_OUT_OF_RANGE || unit == NO_SUCH_UNIT => None,
            _ => Some(match Subject::Unit(unit).name() {
                Some(name) => format!("unit {unit}, file '{name}'"),
                None => format!("unit {unit}"),
            }),
        };
        subject
            .into_iter()
            .fold(Error::new(message), Error::note)
            .at(Place::line(self.source.0, self.source.1))
            .exit()
    }

    /// Says whether this is a child's statement. The library would wait for ever for a unit that this thread has locked.
    #[inline(always)]
    fn check_unit(&mut self) -> Result<bool, Failure> {
        libgfortran::wait_if_ending();
        let unit = self.block.unit;
        if self.is_internal() {
            return Ok(false);
        }
        match libgfortran::transfers().find(|outer| outer.unit == unit) {
            Some(outer) if outer.has_child => return Ok(true),
            Some(_) => {
                let message = "a function in an input or output list uses that statement's unit";
                return Err(Failure::new(status::CONFLICT, message));
            }
            None => {}
        }
        if unit == UNIT_OUT_OF_RANGE && self.verb != Verb::Inquire {
            return Err(Failure::new(status::BAD_UNIT, "Unit number in I/O statement too large"));
        }
        if !exists(unit) {
            self.block.unit = NO_SUCH_UNIT;
        }
        Ok(false)
    }

    /// Carries out all but the items, once the specifiers are known.
    #[inline]
    pub(super) fn start(&mut self) {
        if self.stage == Stage::Specifying {
            self.stage = Stage::Done;
            match self.check_unit() {
                Ok(is_child) if self.is_transfer() => self.begin_transfer(is_child),
                outcome => {
                    let gate = Gate::enter(self.block.unit);
                    let outcome = outcome.and_then(|_| self.carry_out());
                    gate.leave();
                    self.note(outcome);
                }
            }
        }
    }

    #[inline(never)]
    fn carry_out(&mut self) -> Result<(), Failure> {
        let unit = self.block.unit;
        let call = match self.verb {
            Verb::Open => return connection::open(&mut self.block).map(|unit| self.result = unit.into()),
            Verb::Close => return connection::close(&mut self.block),
            Verb::Read | Verb::Write | Verb::Inquire | Verb::Measure | Verb::Wait => return Ok(()),
            Verb::Backspace if long_records::pass(unit, true).is_some() => return Ok(()),
            Verb::Backspace => libgfortran::st_backspace,
            Verb::Endfile => libgfortran::st_endfile,
            Verb::Rewind => return connection::rewind(&mut self.block),
            Verb::Flush => libgfortran::st_flush,
        };
        if self.verb == Verb::Endfile {
            long_records::forget(unit);
        }
        self.block.call(|block| unsafe { call(block) })
    }

    #[inline]
    fn begin_transfer(&mut self, is_child: bool) {
        let unit = self.block.unit;
        if self.block.says(transfer::ASYNCHRONOUS, "yes") && lock(&ASYNCHRONOUS).contains(&unit) {
            self.block.unset(transfer::ASYNCHRONOUS);
        }
        if self.verb == Verb::Read && self.is_formatted && !is_child {
            self.reads_commas =
                self.block.flags & libgfortran::LIST_DIRECTED != 0 && decimal_comma::is_used(&self.block);
            if self.block.says(transfer::ADVANCE, "no") {
                self.block.set(transfer::SIZE, &raw mut self.result as usize);
            } else if self.wants_size {
                return self.begin_counting();
            }
        }
        if !self.is_formatted && !is_child && !self.block.has(transfer::REC) && !self.block.has(transfer::POS)
        {
            if self.verb == Verb::Write {
                long_records::note_write(unit);
            } else if let Some(record) = long_records::pass(unit, false) {
                self.long_record = Some(record);
                return;
            }
        }
        self.stage = Stage::Transferring;
        self.note_input(true);
        let outcome = self.block.begin(self.verb == Verb::Write);
        self.note(outcome);
    }

    /// The library refuses `size=` in a `read` that advances, but only after it has cleared its unit's count.
    #[cold]
    fn begin_counting(&mut self) {
        let (unstarted, size) = (self.block.clone(), &raw mut self.result as usize);
        let outcome = loop {
            let mut refused = unstarted.clone();
            refused.set(transfer::SIZE, size);
            _ = (refused.begin(false), refused.end());
            self.block = unstarted.clone();
            let outcome = self.block.begin(false);
            // Another thread may have taken the number that an internal file had.
            if self.block.unit == refused.unit {
                break outcome;
            }
            self.block.give_up();
            _ = self.block.end();
        };
        self.block.set(transfer::SIZE, size);
        self.stage = Stage::Transferring;
        self.note(outcome);
    }

    fn note_input(&self, is_awaited: bool) {
        if self.block.unit == STANDARD_INPUT {
            IS_AWAITING_INPUT.store(is_awaited, Ordering::Relaxed);
        }
    }

    /// What `inquire` asks about.
    pub(super) fn subject(&mut self) -> Option<Subject> {
        self.start();
        let by_file = self.block.has(inquire::FILE).then(|| Subject::File(self.block.text(inquire::FILE)));
        self.failure.is_none().then(|| by_file.unwrap_or(Subject::Unit(self.block.unit)))
    }

    #[inline]
    fn finish(&mut self) {
        self.start();
        if self.stage != Stage::Transferring {
            return;
        }
        if self.failure.is_some() && self.block.is_sound() {
            self.block.give_up();
        }
        let outcome = self.block.end();
        self.note_input(false);
        self.stage = Stage::Done;
        self.note(outcome);
        if let Some(Records { array, copy, .. }) = self.records.as_deref()
            && self.verb == Verb::Write
            && !copy.is_empty()
        {
            array.copy(array.runs(), copy.as_ptr() as usize, true);
        }
    }

    /// `None` after a failure.
    pub(super) fn result(&mut self) -> Option<i64> {
        self.finish();
        if self.verb == Verb::Read && !self.block.has(transfer::SIZE) {
            self.note(Err(Failure::new(
                status::CONFLICT,
                "`size=` without `advance='no'` needs this file compiled again from its source",
            )));
        }
        (self.goes_on() || self.verb == Verb::Read).then_some(self.result)
    }

    pub(super) fn message(&mut self) -> Option<&[u8]> {
        self.finish();
        self.failure.as_ref().map(|failure| &failure.message[..])
    }

    /// Gives its `iostat`.
    #[inline]
    pub(crate) fn end(mut self: Box<Self>) -> i32 {
        self.finish();
        self.goes_on();
        signals::obey_request();
        self.failure.as_ref().map_or(0, |failure| failure.status)
    }
}
