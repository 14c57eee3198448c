//! What data clauses do.
//!
//! The clauses of one directive act together, whatever their order: overlapping data gets one mapping, each clause makes
//! its own copies, and pointers are attached after their parents are mapped and detached before those are copied back.

use std::ops::Range;

use accc_abi::Action;
use accc_abi::clause_flags::{
    ALWAYS_IN, ALWAYS_OUT, CAPTURE, FINALIZE, IF_PRESENT, IMPLICIT, MAY_DANGLE, ONE_COUNT, SELDOM_TOUCHED,
    STRUCTURED, ZERO,
};
use accc_abi::targets::IMPLIED;
use smallvec::SmallVec;

use super::pool::WIDEST_ALIGNMENT;
use super::present::{Lifetime, Mapping};
use super::sharing::is_on_host;
use super::{Context, Pointer, Queue, Use};
use crate::device::Direction;
use crate::error::{Error, Result, error};
use crate::program::Declaration;
use crate::readable::accc_if_readable;
use crate::records::Place;
use crate::section::{Plane, Section};
use crate::{managed, program, sanitizer};

/// Up to this size, a kernel's few accesses over the bus cost less than copies there and back.
const LARGEST_PINNED: usize = 512;

pub(crate) struct Clause {
    pub(crate) action: Action,
    pub(crate) flags: i64,
    pub(crate) section: Section,
    pub(crate) pointer: Option<Pointer>,
    /// Set on entry, and read at a structured exit.
    pub(crate) entered: Entered,
    /// Set on entry: where the section's base is on the device.
    pub(crate) device: usize,
}

/// What the entry of a clause has counted.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entered {
    /// The start of the mapping.
    pub(crate) mapping: Option<usize>,
    pub(crate) attached: bool,
}

impl Clause {
    pub(crate) fn new(action: Action, flags: i64, section: Section, pointer: Option<Pointer>) -> Self {
        Self { action, flags, device: section.base, section, pointer, entered: Entered::default() }
    }

    pub(super) fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn count_up(&self, mapping: &mut Mapping) {
        match (self.has(STRUCTURED), self.has(ONE_COUNT)) {
            (true, true) => mapping.regions += 1,
            (true, false) => mapping.structured += 1,
            (false, _) => mapping.dynamic += 1,
        }
    }

    fn count_down(&self, mapping: &mut Mapping) {
        // To OpenMP, its regions and the dynamic references are one count.
        let takes_region = mapping.regions > 0 && (self.has(STRUCTURED) || mapping.dynamic == 0);
        match (self.has(STRUCTURED), self.has(ONE_COUNT)) {
            (_, true) if takes_region => mapping.regions -= 1,
            (true, false) => mapping.structured = mapping.structured.saturating_sub(1),
            _ => mapping.dynamic = mapping.dynamic.saturating_sub(1),
        }
    }

    fn allocates(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyIn | Action::CopyOut | Action::Create)
    }

    /// `zero` does nothing on shared memory, which a program that counts on copies does not expect.
    fn needs_own_copy(&self) -> bool {
        self.has(CAPTURE) || self.has(ZERO) && program::is_built_for(IMPLIED)
    }

    pub(super) fn copies_in(&self) -> bool {
        matches!(self.action, Action::Copy | Action::CopyIn)
    }
}

/// The starts of the mappings that one of OpenMP's directives has counted.
#[derive(Default)]
struct Counted(SmallVec<[usize; 16]>);

impl Counted {
    fn is_due(&mut self, clause: &Clause, start: usize) -> bool {
        let is_due = !self.0.contains(&start);
        self.0.extend((is_due && clause.has(ONE_COUNT)).then_some(start));
        is_due
    }
}

impl Context {
    pub(crate) fn enter(&mut self, queue: Queue, clauses: &mut [Clause]) -> Result {
        self.follow_host()?;
        self.on_queue(queue, |context| {
            clauses.iter_mut().for_each(|clause| context.spare_dangling(clause));
            let created = context.map_absent(queue, clauses)?;
            let mut shifts = SmallVec::<[Option<usize>; 16]>::new();
            let mut counted = Counted::default();
            for clause in clauses.iter_mut() {
                shifts.push(context.enter_one(queue, clause, &created)?);
                let start = clause.entered.mapping.filter(|&start| counted.is_due(clause, start));
                if let Some(mapping) = start.and_then(|start| context.table.containing_mut(start)) {
                    clause.count_up(mapping);
                }
            }
            for (clause, shift) in clauses.iter_mut().zip(shifts) {
                let Some(shift) = shift else { continue };
                clause.device = clause.section.base.wrapping_add(shift);
                if let Some(pointer) = clause.pointer.filter(|_| clause.action != Action::UseDevice) {
                    clause.entered.attached = context.attach(queue, pointer, shift)?;
                }
            }
            Ok(())
        })
    }

    /// A region may name a pointer that it never follows, and whose target is gone.
    fn spare_dangling(&self, clause: &mut Clause) {
        let is_guessed = clause.has(IMPLICIT) && clause.pointer.is_some() && clause.allocates();
        if let Some(span) = clause.section.span().filter(|_| is_guessed)
            && self.table.overlapping(&span).next().is_none()
            && !self.is_in_place(&span)
            && accc_if_readable(span.start as *mut u8, span.len()).is_null()
        {
            clause.action = Action::NoCreate;
        }
    }

    /// Returns the starts of the new mappings, in rising order.
    fn map_absent(&mut self, queue: Queue, clauses: &[Clause]) -> Result<Vec<usize>> {
        let mut absent: Vec<(Range<usize>, &Clause)> = (clauses.iter().filter(|clause| clause.allocates()))
            .filter_map(|clause| Some((clause.section.span()?, clause)))
            .filter(|(span, _)| self.table.overlapping(span).next().is_none())
            .filter(|(span, clause)| clause.needs_own_copy() || !self.is_in_place(span))
            .collect();
        absent.sort_by_key(|(span, _)| span.start);
        let mut groups: Vec<(Range<usize>, Vec<&Clause>)> = Vec::new();
        for (span, clause) in absent {
            match groups.last_mut() {
                Some((union, members)) if span.start < union.end => {
                    union.end = union.end.max(span.end);
                    members.push(clause);
                }
                _ => groups.push((span, vec![clause])),
            }
        }
        for (span, members) in &groups {
            let is_zeroed = members.iter().any(|clause| clause.has(ZERO));
            // `enter data create async` queues nothing, so other queues use its data without waiting.
            let is_ordered = is_zeroed || members.iter().any(|it| it.copies_in() || it.has(STRUCTURED));
            let sections = members.iter().map(|clause| clause.section.clone()).collect();
            if let [only] = members[..]
                && queue == Queue::Sync
                && only.has(SELDOM_TOUCHED)
                && !only.has(MAY_DANGLE)
                && span.len() <= LARGEST_PINNED
                && !(is_zeroed || sanitizer::is_on())
            {
                let skew = span.start % WIDEST_ALIGNMENT;
                let device = self.allocate_for_both(only.section.name, skew + span.len())? + skew;
                self.table.insert(Mapping {
                    is_pinned: true,
                    ..Mapping::new(span.clone(), device, self.place, sections)
                });
                continue;
            }
            let first_use = if is_ordered { Use::Queue(queue) } else { Use::Anyone };
            let device = self.map(span.clone(), sections, first_use, Lifetime::Counted)?;
            if let ([only], Place::Source(_)) = (&members[..], self.place) {
                self.followed.offer(only);
            }
            if is_zeroed {
                self.tell_sanitizer(|it| it.define(device..device + span.len()));
                self.zero(queue, device, span.len())?;
            }
        }
        Ok(groups.into_iter().map(|(span, _)| span.start).collect())
    }

    fn map(
        &mut self,
        span: Range<usize>,
        sections: Vec<Section>,
        first_use: Use,
        lifetime: Lifetime,
    ) -> Result<usize> {
        let Some(device) =
            self.try_allocate(sections[0].name, span.len(), span.start % WIDEST_ALIGNMENT, first_use)?
        else {
            let error = self.out_of_memory(&format_args!("'{}'", sections[0].variable()), span.len());
            return Err(error.note(format!("needed:  {}", sections[0])));
        };
        self.tell_sanitizer(|it| it.create(span.clone(), device, &sections));
        self.table.insert(Mapping { lifetime, ..Mapping::new(span, device, self.place, sections) });
        Ok(device)
    }

    /// Returns what moves the clause's addresses to the device, or `None` if its data stays on the host.
    fn enter_one(&mut self, queue: Queue, clause: &mut Clause, created: &[usize]) -> Result<Option<usize>> {
        if clause.action == Action::Attach
            && let Some(pointer) = clause.pointer
        {
            clause.section = pointer.target(clause.section.name);
        }
        let section = &clause.section;
        let Some(span) = section.span() else {
            let inside = self.table.containing(section.first_element()).filter(|_| section.base != 0);
            return Ok(Some(inside.map_or(0, Mapping::shift)));
        };
        if self.is_in_place(&span) {
            return self.enter_in_place(queue, clause, span).map(|()| Some(0));
        }
        let takes_part = clause.has(IMPLICIT) || matches!(clause.action, Action::Attach | Action::UseDevice);
        let Some(mapping) = self.find(section, &span, takes_part)? else {
            let may_be_absent =
                matches!(clause.action, Action::NoCreate | Action::Attach) || clause.has(IF_PRESENT);
            return if may_be_absent { Ok(None) } else { Err(self.not_present(section)) };
        };
        let (start, shift) = (mapping.host.start, mapping.shift());
        if matches!(clause.action, Action::Attach | Action::UseDevice) {
            return Ok(Some(shift));
        }
        let is_new = created.binary_search(&start).is_ok();
        if clause.copies_in() && (is_new || clause.has(ALWAYS_IN)) {
            self.copy_section(queue, Direction::ToDevice, section, start)?;
        }
        if is_new && clause.has(MAY_DANGLE) {
            self.keep_first_values(queue, start)?;
        }
        clause.entered.mapping = Some(start);
        Ok(Some(shift))
    }

    /// The mapping that holds `section`, or with `takes_part` the only one that holds some of it.
    fn find(&self, section: &Section, span: &Range<usize>, takes_part: bool) -> Result<Option<&Mapping>> {
        let mut overlapping = self.table.overlapping(span);
        let Some(mapping) = overlapping.next() else { return Ok(None) };
        let shares_data = || {
            mapping.holds(span.start)
                || mapping.holds(span.end - 1)
                || section.holds(mapping.host.start)
                || section.holds(mapping.host.end - 1)
        };
        if mapping.covers(span) || takes_part && overlapping.next().is_none() && shares_data() {
            return Ok(Some(mapping));
        }
        let error = error!("'{}' is partially present on {}", section.variable(), self.title)
            .note(format!("needed:  {section}"));
        let mappings: Vec<_> = self.table.overlapping(span).take(4).collect();
        Err(mappings.iter().rev().fold(error, |error, mapping| error.note(format!("present: {mapping}"))))
    }

    fn not_present(&self, section: &Section) -> Error {
        error!("'{}' is not present on {}", section.variable(), self.title)
            .note(format!("needed:  {section}"))
    }

    /// An implicit clause may name more than its mapping holds; what was mapped is then all there is to copy.
    fn planes_within(&self, section: &Section, start: usize) -> Vec<Plane> {
        let Some(mapping) = self.table.containing(start) else { return Vec::new() };
        if section.span().is_some_and(|span| mapping.covers(&span)) {
            return mapping.planes_to_copy(section);
        }
        mapping.details.sections.iter().flat_map(|section| mapping.planes_to_copy(section)).collect()
    }

    pub(crate) fn exit(&mut self, queue: Queue, clauses: &[Clause]) -> Result {
        self.on_queue(queue, |context| {
            let mut released = SmallVec::<[(usize, &Clause); 16]>::new();
            let mut counted = Counted::default();
            for clause in clauses {
                if let Some(pointer) =
                    clause.pointer.filter(|_| clause.entered.attached || !clause.has(STRUCTURED))
                {
                    context.detach(queue, pointer, clause.has(FINALIZE))?;
                }
                if clause.action == Action::Delete && clause.has(IMPLICIT) {
                    released
                        .extend(context.abandon(&clause.section).into_iter().map(|start| (start, clause)));
                } else {
                    released.extend(context.count_down(clause, &mut counted)?.map(|start| (start, clause)));
                }
            }
            let is_unused =
                |context: &Self, start| context.table.containing(start).is_some_and(Mapping::is_unused);
            for &(start, clause) in &released {
                if matches!(clause.action, Action::Copy | Action::CopyOut)
                    && (clause.has(ALWAYS_OUT) || is_unused(context, start))
                    && !(clause.has(MAY_DANGLE) && context.has_first_values(queue, start)?)
                {
                    context.copy_section(queue, Direction::ToHost, &clause.section, start)?;
                }
            }
            released.retain(|(start, _)| is_unused(context, *start));
            for (start, _) in released {
                if let Some(mapping) = context.table.remove(start) {
                    context.followed.forget(start);
                    context.tell_sanitizer(|it| it.delete(queue, mapping.device));
                    mapping.details.first_values.map_or(Ok(()), |kept| context.free(kept, queue))?;
                    match mapping.is_pinned {
                        true => {
                            context.free_pinned(mapping.device - mapping.device % WIDEST_ALIGNMENT, queue)
                        }
                        false => context.free_data(mapping.device, queue)?,
                    }
                }
            }
            Ok(())
        })
    }

    /// The variable's life is over, so no `exit data` can come for its parts. Returns the starts of their mappings.
    fn abandon(&mut self, variable: &Section) -> Vec<usize> {
        let Some(span) = variable.span() else { return Vec::new() };
        let starts: Vec<_> = self.table.overlapping(&span).map(|mapping| mapping.host.start).collect();
        for &start in &starts {
            if let Some(mapping) = self.table.containing_mut(start) {
                mapping.dynamic = 0;
            }
        }
        starts
    }

    /// Returns the start of the clause's mapping.
    fn count_down(&mut self, clause: &Clause, counted: &mut Counted) -> Result<Option<usize>> {
        let start = match clause.section.span() {
            // An `exit data` in the construct may have taken the data away, and an `enter data` brought it back.
            Some(span) if clause.has(STRUCTURED) && clause.has(ONE_COUNT) => {
                let holder = self.table.containing(span.start).filter(|mapping| mapping.covers(&span));
                holder.map(|mapping| mapping.host.start)
            }
            _ if clause.has(STRUCTURED) => clause.entered.mapping,
            Some(span) if !matches!(clause.action, Action::Detach | Action::UseDevice) => {
                // Deleting a whole array of which a part was mapped is common, and loses nothing.
                let takes_part = clause.action == Action::Delete;
                self.find(&clause.section, &span, takes_part)?.map(|mapping| mapping.host.start)
            }
            _ => None,
        };
        let Some(mapping) = start.and_then(|start| self.table.containing_mut(start)) else { return Ok(None) };
        if clause.has(FINALIZE) {
            (mapping.dynamic, mapping.regions) = (0, if clause.has(ONE_COUNT) { 0 } else { mapping.regions });
        } else if counted.is_due(clause, mapping.host.start) {
            clause.count_down(mapping);
        }
        Ok(Some(mapping.host.start))
    }

    fn copy_section(
        &mut self,
        queue: Queue,
        direction: Direction,
        section: &Section,
        start: usize,
    ) -> Result {
        let planes = self.planes_within(section, start);
        self.followed.note_copy(start, direction, &planes);
        let (shift, is_pinned) =
            self.table.containing(start).map_or((0, false), |it| (it.shift(), it.is_pinned));
        if is_pinned {
            return self.copy_pinned(direction, &planes, shift);
        }
        self.transfer(queue, direction, section.name, &planes, shift)
    }

    pub(crate) fn update(&mut self, queue: Queue, clauses: &[Clause]) -> Result {
        self.on_queue(queue, |context| {
            for clause in clauses {
                let section = &clause.section;
                let Some(span) = section.span().filter(|span| !context.is_in_place(span)) else { continue };
                let starts: SmallVec<[usize; 1]> = if clause.has(IMPLICIT) {
                    context.table.overlapping(&span).map(|it| it.host.start).collect()
                } else {
                    context.find(section, &span, false)?.map(|it| it.host.start).into_iter().collect()
                };
                if starts.is_empty() && !clause.has(IF_PRESENT) {
                    return Err(context.not_present(section));
                }
                let direction =
                    if clause.action == Action::UpdateHost { Direction::ToHost } else { Direction::ToDevice };
                starts
                    .into_iter()
                    .try_for_each(|start| context.copy_section(queue, direction, section, start))?;
            }
            Ok(())
        })
    }

    /// Several objects may declare the same data, such as a common block.
    pub(super) fn declare(&mut self, declaration: &Declaration) -> Result {
        let section = &declaration.section;
        let Some(span) = section.span().filter(|span| !self.is_in_place(span)) else { return Ok(()) };
        if self.find(section, &span, false)?.is_some() {
            if let Some(mapping) = self.table.containing_mut(span.start) {
                mapping.lifetime = Lifetime::Permanent;
            }
            return Ok(());
        }
        let device = self.map(span.clone(), vec![section.clone()], Use::Anyone, Lifetime::Permanent)?;
        if let Some(mapping) = self.table.containing_mut(span.start) {
            mapping.is_link = declaration.is_link;
        }
        self.on_queue(Queue::Sync, |context| match &declaration.initial_value {
            Some(bytes) => {
                context.tell_sanitizer(|it| it.initialise(device..device + bytes.len()));
                context.upload(Queue::Sync, device, bytes)
            }
            None if declaration.copy_in => {
                context.copy_section(Queue::Sync, Direction::ToDevice, section, span.start)
            }
            None => Ok(()),
        })
    }

    /// Where the section's base is on the device. It must be present.
    pub(crate) fn locate(&self, section: &Section) -> Result<usize> {
        let Some(span) = section.span() else { return Ok(0) };
        if self.is_in_place(&span) {
            return Ok(section.base);
        }
        let mapping = self.find(section, &span, false)?.ok_or_else(|| self.not_present(section))?;
        Ok(section.base.wrapping_add(mapping.shift()))
    }

    /// An empty section is present if its first element would be.
    pub(crate) fn is_present(&self, section: &Section) -> bool {
        let first = section.first_element();
        let span = section.span().unwrap_or(first..first.saturating_add(1));
        self.table.containing(span.start).is_some_and(|mapping| mapping.covers(&span))
            || self.is_in_place(&span)
    }

    pub(crate) fn device_address(&self, host: usize) -> Option<usize> {
        let mapped = self.table.containing(host).map(|mapping| host.wrapping_add(mapping.shift()));
        mapped.or_else(|| managed::is_shared(host).then_some(host))
    }

    pub(crate) fn host_address(&self, device: usize) -> Option<usize> {
        self.table
            .host_address(device)
            .or_else(|| (is_on_host(device) && !self.is_device_memory(device)).then_some(device))
    }

    pub(crate) fn map_user_memory(&mut self, section: Section, device: usize) -> Result {
        let Some(span) = section.span().filter(|_| device != 0) else {
            return Err(error!("the host and device addresses must not be null, nor the size 0"));
        };
        if let Some(mapping) = self.table.overlapping(&span).next() {
            return Err(
                error!("the data is already present on {}", self.title).note(format!("present: {mapping}"))
            );
        }
        self.tell_sanitizer(|it| it.create(span.clone(), device, std::slice::from_ref(&section)));
        let mapping = Mapping::new(span, device, self.place, vec![section]);
        self.table.insert(Mapping { lifetime: Lifetime::Borrowed, ..mapping });
        Ok(())
    }

    pub(crate) fn unmap_user_memory(&mut self, host: usize) -> Result {
        match self
            .table
            .containing(host)
            .filter(|it| it.host.start == host && it.lifetime == Lifetime::Borrowed)
        {
            None => return Err(error!("the address was not mapped by acc_map_data")),
            Some(mapping) if mapping.structured > 0 || mapping.regions > 0 => {
                return Err(error!("a data region still uses the data").note(format!("present: {mapping}")));
            }
            Some(mapping) => self.tell_sanitizer(|it| it.delete(Queue::Sync, mapping.device)),
        }
        self.table.remove(host);
        Ok(())
    }

    pub(crate) fn free_user_memory(&mut self, device: usize) -> Result {
        if !self.pools.is_lent(device) {
            return Err(error!(
                "the address did not come from acc_malloc on {}, or is already freed",
                self.title
            ));
        }
        self.tell_sanitizer(|it| it.delete(Queue::Sync, device));
        self.on_queue(Queue::Sync, |context| context.free_data(device, Queue::Sync))
    }
}
