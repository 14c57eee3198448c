//! A region may name a pointer that it never follows, and whose target has been freed. Copying that back would
//! damage the host's heap. A region that changed any of the data did follow the pointer, so only then is it copied.

use super::{Context, Queue, Use};
use crate::device::{Direction, Transfer};
use crate::error::Result;

/// The search for a change reads more at each step, so that an early one costs little.
const FIRST_STEP: usize = 4096;
const LONGEST_STEP: usize = 8 << 20;

impl Context {
    /// For the mapping that starts there, once it has been copied in.
    pub(super) fn keep_first_values(&mut self, queue: Queue, start: usize) -> Result {
        let Some(mapping) = self.table.containing(start) else { return Ok(()) };
        let (name, data, bytes) = (mapping.details.sections[0].name, mapping.device, mapping.host.len());
        let kept = match mapping.details.first_values {
            Some(kept) => kept,
            None => self.allocate(name, bytes, Use::Queue(queue))?,
        };
        self.table.containing_mut(start).into_iter().for_each(|it| it.details.first_values = Some(kept));
        // The sanitizer is not told: this is no use of the data.
        let stream = self.issue(queue)?;
        self.device.copy(stream, Transfer::contiguous(Direction::WithinDevice, kept, data, bytes))
    }

    /// Waits for `queue`, if there is anything to compare.
    pub(super) fn has_first_values(&mut self, queue: Queue, start: usize) -> Result<bool> {
        let Some(mapping) = self.table.containing(start) else { return Ok(false) };
        let Some(kept) = mapping.details.first_values else { return Ok(false) };
        let (data, bytes, mut done) = (mapping.device, mapping.host.len(), 0);
        while done < bytes {
            let step = (7 * done).clamp(FIRST_STEP, LONGEST_STEP).min(bytes - done);
            let mut sides = [vec![0u8; step], vec![0u8; step]];
            for (to, from) in sides.iter_mut().zip([kept, data]) {
                let transfer =
                    Transfer::contiguous(Direction::ToHost, to.as_mut_ptr() as usize, from + done, step);
                self.copy(queue, transfer)?;
            }
            self.drain(queue)?;
            if sides[0] != sides[1] {
                return Ok(false);
            }
            done += step;
        }
        Ok(true)
    }
}
