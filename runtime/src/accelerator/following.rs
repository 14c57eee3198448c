//! Beside managed memory, the device's copies of scalars and structures follow the host's changes.
//!
//! Such programs copy a structure in once, and go on to set its sizes and allocate its components. A program that is also
//! right on shared memory cannot tell the difference.

use std::collections::BTreeMap;

use accc_abi::clause_flags::{CAPTURE, IMPLICIT};
use accc_abi::targets::{IMPLIED, MANAGED};

use super::{Clause, Context, Queue};
use crate::device::Direction;
use crate::error::Result;
use crate::program;
use crate::records::list;
use crate::section::{Plane, Section};

/// Each is compared before every region.
const LARGEST: usize = 64 << 10;

/// The host's bytes as they were last sent, by the start of their mapping.
#[derive(Default)]
pub(super) struct Followed(BTreeMap<usize, Vec<u8>>);

fn on_host<'a>(start: usize, bytes: usize) -> &'a [u8] {
    list(start as *const u8, bytes as i64)
}

impl Followed {
    /// For a directive's clause that alone has made a new mapping.
    pub(super) fn offer(&mut self, clause: &Clause) {
        let Section { base, element_bytes, ref dimensions, .. } = clause.section;
        if program::is_built_for(MANAGED)
            && !program::is_built_for(IMPLIED)
            && clause.copies_in()
            && !clause.has(IMPLICIT | CAPTURE)
            && clause.pointer.is_none()
            && dimensions.is_empty()
            && element_bytes <= LARGEST
        {
            self.0.insert(base, on_host(base, element_bytes).to_vec());
        }
    }

    /// A copy to the host may land at any time, and would pass for the host's own change.
    pub(super) fn note_copy(&mut self, start: usize, direction: Direction, planes: &[Plane]) {
        if direction == Direction::ToHost {
            self.forget(start);
        } else if let Some(sent) = self.0.get_mut(&start) {
            for run in planes.iter().flat_map(|plane| plane.runs()) {
                sent[run.start - start..run.end - start].copy_from_slice(on_host(run.start, run.len()));
            }
        }
    }

    pub(super) fn forget(&mut self, start: usize) {
        self.0.remove(&start);
    }

    /// Only the bytes that differ, since the device may have changed their neighbours.
    fn take_changes(&mut self) -> Vec<(usize, usize)> {
        let mut changes = Vec::new();
        for (&start, sent) in &mut self.0 {
            let now = on_host(start, sent.len());
            if now != sent {
                let is_changed: Vec<bool> = now.iter().zip(&*sent).map(|(new, old)| new != old).collect();
                let mut address = start;
                for run in is_changed.chunk_by(bool::eq) {
                    changes.extend(run[0].then_some((address, run.len())));
                    address += run.len();
                }
                sent.copy_from_slice(now);
            }
        }
        changes
    }
}

impl Context {
    /// Queued work still sees the old values, and all later work the new ones.
    pub(super) fn follow_host(&mut self) -> Result {
        let changes = self.followed.take_changes();
        if changes.is_empty() {
            return Ok(());
        }
        self.drain_all()?;
        self.tell_sanitizer(|it| it.wait(Queue::Sync, &self.title, None));
        self.on_queue(Queue::Sync, |context| {
            for (address, bytes) in changes {
                let Some(mapping) = context.table.containing(address) else { continue };
                let (name, shift) = (mapping.details.sections[0].name, mapping.shift());
                let planes = mapping.planes_to_copy(&Section::bytes(name, address, bytes));
                context.transfer(Queue::Sync, Direction::ToDevice, name, &planes, shift)?;
            }
            Ok(())
        })
    }
}
