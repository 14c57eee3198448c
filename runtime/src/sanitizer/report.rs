//! The words of each report.

use std::fmt::Write as _;
use std::io::Write as _;

use super::Sanitizer;
use super::access::{Access, Side};
use super::blocks::{Block, Name};
use super::order::{Rival, Stamp};
use super::places::PlaceNumber;
use super::shadow::State;
use super::unset::Origin;
use crate::io::flush::flush_all;
use crate::managed;
use crate::records::{Place, Text};
use crate::settings::settings;

/// Who meets queued work, where it is not the program's own code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Actor {
    Copy,
    Deletion,
    Deallocation,
}

struct Report {
    place: PlaceNumber,
    /// With `place`, what makes two reports the same.
    kind: &'static str,
    message: String,
    notes: Vec<(Option<Place>, String)>,
    help: String,
}

impl Report {
    fn new(place: PlaceNumber, kind: &'static str, message: String, help: String) -> Self {
        Self { place, kind, message, notes: Vec::new(), help }
    }

    fn note(mut self, place: Option<Place>, note: impl Into<String>) -> Self {
        self.notes.push((place, note.into()));
        self
    }
}

fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

impl Access {
    /// `the host reads`.
    fn phrase(&self) -> String {
        format!("the {} {}", if self.side == Side::Host { "host" } else { "device" }, verb(self.writes()))
    }
}

/// The line itself, if the source is where it was when it was compiled.
fn quote(place: Place) -> Option<String> {
    let Place::Source(site) = place else { return None };
    let source = std::fs::read(&*Text::new(site.file).read()).ok()?;
    let line = source.split(|&byte| byte == b'\n').nth(usize::try_from(site.line).ok()?.checked_sub(1)?)?;
    Some(format!("{:>6} | {}\n", site.line, String::from_utf8_lossy(line).trim()))
}

impl Sanitizer {
    fn print(&mut self, report: Report) {
        if !self.reported.insert((report.place, report.kind)) {
            return;
        }
        let mut text = String::new();
        let error = (self.places.get(report.place), format!("error[{}]: {}", report.kind, report.message));
        let notes = report.notes.into_iter().filter(|(place, _)| place.is_some());
        for (place, words) in
            [error].into_iter().chain(notes.map(|(place, it)| (place, format!("note: {it}"))))
        {
            let place = place.unwrap_or(Place::Routine("accc"));
            let _ = write!(text, "{place}: {words}\n{}", quote(place).unwrap_or_default());
        }
        _ = flush_all();
        let _ = std::io::stderr().write_all(format!("{text}help: {}\n", report.help).as_bytes());
        if !settings().keep_going {
            end_in_failure();
        }
    }

    pub(super) fn name(&self, side: Side, address: usize) -> Name {
        if let Some((_, name)) = self.privates.iter().rfind(|(bytes, _)| bytes.contains(&address)) {
            return Name::of_private(*name);
        }
        let in_place = || Some((self.blocks.named_in_place(address)?.clone(), address));
        match (self.block_at(side, address).or_else(in_place), managed::block_at(address)) {
            (Some((block, host)), _) => block.name(host),
            (_, Some(block)) => Name::unnamed(format!(
                "byte {} of a managed allocation of {}",
                address - block.start,
                block.len()
            )),
            _ => Name::unnamed("data that is not mapped".to_owned()),
        }
    }

    pub(super) fn report_read(&mut self, access: &Access, address: usize) {
        let mark = self.shadow.mark(address);
        let Name { element, variable } = match self.discarded.get(&address) {
            Some(name) if mark.state == State::Discarded => Name::of_scalar(*name),
            _ => self.name(access.side, address),
        };
        let block = self.block_at(access.side, address).map(|(block, _)| block);
        // The mark names the write that made it stale; the other copy knows the last one.
        let shift = block.as_ref().map_or(0, |block| block.shift);
        let other = self.shadow.mark(address.wrapping_add(if access.side == Side::Host {
            shift
        } else {
            shift.wrapping_neg()
        }));
        let last = Some(other).filter(|it| mark.state == State::Stale && it.state == State::Owned);
        let cause = last.and_then(|it| self.places.get(it.place())).or(self.places.get(mark.place()));
        let loss = self.losses.get(&mark.place()).and_then(|&(place, _)| self.places.get(place));
        let report = |kind, rest: &str, help| {
            Report::new(access.place, kind, format!("{} {element}, {rest}", access.phrase()), help)
        };
        let (to_host, to_device) =
            (format!("`!$acc update self({variable})`"), format!("`!$acc update device({variable})`"));
        let report = match (mark.state, access.side) {
            (State::Gap, _) => return self.report_gap(access, address),
            (State::Stale, Side::Host) => {
                report("stale", "which is newer on the device", format!("add {to_host} between the two"))
                    .note(cause, "the device wrote it here")
            }
            (State::Stale, Side::Device) => {
                report("stale", "which is newer on the host", format!("add {to_device} between the two"))
                    .note(cause, "the host wrote it here")
            }
            (State::Unwritten, _) => {
                let help =
                    format!("map it with `copyin({variable})` or `copy({variable})`, or add {to_device}");
                report("unwritten", "which was never written on the device", help)
                    .note(block.map(|block| block.place), "it was created here, without a copy")
            }
            (State::Garbage, _) => {
                let help = format!("map it with `copy({variable})`, or copy only the part that is written");
                report("unwritten", "which a copy filled with data that was never written", help)
                    .note(cause, "the copy is made here")
            }
            (State::CopyOfUnset, _) => {
                let Origin { side, block, variable, mark: source } = self.origins[&mark.place()].clone();
                let who = if side == Side::Host { "host" } else { "device" };
                let message = format!(
                    "the {who} copies a part of '{variable}' that was never written, and the copy is used"
                );
                let help = format!(
                    "map it with `copyin({variable})` or `copy({variable})`, or write that part first"
                );
                let (cause, words) = match source.state {
                    State::Unwritten => {
                        (block.map(|block| block.place), "it was created here, without a copy")
                    }
                    _ => (self.places.get(source.place()), "this copy filled it from such data"),
                };
                Report::new(mark.place(), "unwritten", message, help)
                    .note(self.places.get(access.place), format!("{} the copy here", access.phrase()))
                    .note(cause, words)
            }
            (State::Dropped, _) => {
                let help =
                    format!("use `copy({variable})` or `copyout({variable})` there, or add {to_host} before");
                report("dropped", "whose newest value was dropped on the device", help)
                    .note(cause, "the device wrote it here")
                    .note(loss, "this directive deletes the device's copy, without copying it back")
            }
            (State::Discarded, _) => {
                let help = format!(
                    "add `copy({variable})` or a `reduction` there; `firstprivate({variable})` says that the old value is meant"
                );
                report("dropped", "whose new value a region kept to itself", help)
                    .note(cause, "this region writes a copy of its own, because no clause names the scalar")
            }
            (lost, _) => {
                let (writer, mend) =
                    if lost == State::HostWriteLost { ("host", to_device) } else { ("device", to_host) };
                report(
                    "overwritten",
                    "whose newest value a copy has overwritten",
                    format!("add {mend} after the write"),
                )
                .note(cause, format!("the {writer} wrote it here"))
                .note(loss, format!("this directive copies the older value to the {writer}"))
            }
        };
        self.print(report);
    }

    pub(super) fn report_gap(&mut self, access: &Access, address: usize) {
        if let Some(block) = self.blocks.on_device(address).cloned() {
            self.report_outside(access, address, &block);
        }
    }

    pub(super) fn report_outside(&mut self, access: &Access, address: usize, block: &Block) {
        let Name { element, variable } = block.name(address.wrapping_sub(block.shift));
        let mapped: Vec<String> = block.sections.iter().map(ToString::to_string).collect();
        let (note, help) = match block.is_mapping() {
            true => (
                format!("this maps {}", mapped.join("; ")),
                format!("map a section of '{variable}' that holds it"),
            ),
            false => (format!("this allocates {} bytes", block.device.len()), "allocate more".to_owned()),
        };
        let message = format!("{} {element}, which is outside its data on the device", access.phrase());
        self.print(Report::new(access.place, "outside", message, help).note(Some(block.place), note));
    }

    pub(super) fn report_race(&mut self, access: &Access, address: usize, earlier: Stamp, rival: Rival) {
        let Name { element, variable } = self.name(access.side, address);
        let (phrase, other) = (access.phrase(), verb(earlier.writes()));
        let is_private = self.shadow.mark(address).state == State::Private;
        let (whom, help, construct) = match rival {
            Rival::Queue(number) => {
                return self.report_queue(
                    access,
                    format!("{phrase} {element}"),
                    earlier,
                    number,
                    access.side == Side::Host,
                );
            }
            Rival::Iteration(rival) => {
                let atomic = if is_private { "" } else { "`!$acc atomic`, " };
                let help = format!(
                    "add {atomic}`private({variable})` or a `reduction`; if an iteration needs another's result, mark the loop `seq`"
                );
                ("iteration", help, (rival.place, "this loop runs in parallel"))
            }
            Rival::Gang(region) => {
                let help =
                    "gangs never wait for each other: end the region between the two, or add `!$acc atomic`";
                ("gang", help.to_owned(), (region, "this region has several gangs"))
            }
        };
        let report = Report::new(
            access.place,
            "race",
            format!("{phrase} {element}, which another {whom} {other}"),
            help,
        )
        .note(self.places.get(earlier.place()), format!("the other {whom} {other} it here"))
        .note(Some(construct.0), construct.1);
        self.print(report);
    }

    pub(super) fn report_unwaited(&mut self, actor: Actor, access: &Access, earlier: Stamp) {
        let is_host = actor == Actor::Deallocation;
        let Some(Rival::Queue(number)) = self.order.rival(earlier, is_host) else { return };
        let element = self.name(access.side, access.address).element;
        let subject = match actor {
            Actor::Copy => {
                let side = if access.side == Side::Host { "host" } else { "device" };
                format!("a copy {} {element} on the {side}", verb(access.writes()))
            }
            Actor::Deletion => format!("{element} is deleted on the device"),
            Actor::Deallocation => format!("{element} is deallocated"),
        };
        self.report_queue(access, subject, earlier, number, is_host);
    }

    pub(super) fn report_queue(
        &mut self,
        access: &Access,
        subject: String,
        earlier: Stamp,
        number: u8,
        is_host: bool,
    ) {
        let help = match self.order.queue().filter(|_| !is_host) {
            Some(own) => format!("add `!$acc wait({number}) async({own})` between the two"),
            None => format!("add `!$acc wait({number})` between the two"),
        };
        let message = format!(
            "{subject}, while queue {number} may still {} it",
            if earlier.writes() { "write" } else { "read" }
        );
        let note = format!("this is queued with async({number}), and nothing has waited for it");
        self.print(
            Report::new(access.place, "unwaited", message, help).note(self.places.get(earlier.place()), note),
        );
    }

    pub(super) fn report_freed(&mut self, block: &Block, place: PlaceNumber) {
        let variable = block.name(block.host().start).variable;
        let message = format!("'{variable}' is deallocated while it is present on the device");
        let help = format!("add `!$acc exit data delete({variable})` before, or end its data region first");
        self.print(
            Report::new(place, "deallocated", message, help).note(Some(block.place), "it was mapped here"),
        );
    }
}

/// The report may come in the middle of an I/O statement, whose unit the Fortran library could not close.
pub(super) fn end_in_failure() -> ! {
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(1)
    }
}
