//! The present table: which host bytes have a copy on the device.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::attach::Attachment;
use crate::records::Place;
use crate::section::Section;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    Counted,
    /// `declare` data, which stays for as long as the device is open.
    Permanent,
    /// The user's own device memory, from `acc_map_data` until `acc_unmap_data`.
    Borrowed,
}

pub(super) struct Mapping {
    pub(super) host: Range<usize>,
    pub(super) device: usize,
    pub(super) lifetime: Lifetime,
    pub(super) has_gaps: bool,
    /// The device's copy is in pinned memory.
    pub(super) is_pinned: bool,
    /// See [`crate::program::Declaration::is_link`].
    pub(super) is_link: bool,
    /// Of OpenMP's `target data`. OpenMP's `exit data` may take them away, but OpenACC's may not.
    pub(super) regions: u32,
    pub(super) structured: u64,
    pub(super) dynamic: u64,
    pub(super) details: Box<Details>,
}

/// What a look-up seldom needs. Without it, a mapping and its key fit a cache line.
pub(super) struct Details {
    pub(super) place: Place,
    /// Of the clauses that made it. Never empty. They overlap.
    pub(super) sections: Vec<Section>,
    /// The pointers in it, by host address.
    pub(super) attachments: BTreeMap<usize, Attachment>,
    /// Where the device keeps what was copied in, if the host's memory may have been freed.
    pub(super) first_values: Option<usize>,
}

impl Mapping {
    pub(super) fn new(host: Range<usize>, device: usize, place: Place, sections: Vec<Section>) -> Self {
        let has_gaps = sections.iter().any(Section::has_gaps);
        Self {
            host,
            device,
            lifetime: Lifetime::Counted,
            has_gaps,
            is_pinned: false,
            is_link: false,
            regions: 0,
            structured: 0,
            dynamic: 0,
            details: Box::new(Details { place, sections, attachments: BTreeMap::new(), first_values: None }),
        }
    }

    /// What turns a host address into a device address, with wrap-around.
    pub(super) fn shift(&self) -> usize {
        self.device.wrapping_sub(self.host.start)
    }

    pub(super) fn is_unused(&self) -> bool {
        self.lifetime == Lifetime::Counted && self.regions == 0 && self.structured == 0 && self.dynamic == 0
    }

    /// False between the elements of a strided subarray, where the device has room but no data.
    pub(super) fn holds(&self, address: usize) -> bool {
        self.host.contains(&address)
            && (!self.has_gaps || self.details.sections.iter().any(|section| section.holds(address)))
    }

    pub(super) fn covers(&self, span: &Range<usize>) -> bool {
        self.holds(span.start) && self.holds(span.end - 1)
    }
}

impl fmt::Display for Mapping {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.details.sections.iter().try_for_each(|section| write!(formatter, "{section}, "))?;
        match self.details.place {
            Place::Source(_) => write!(formatter, "mapped at {}", self.details.place),
            Place::Routine(name) => write!(formatter, "mapped by {name}"),
        }
    }
}

/// Mappings by their first host address. They do not overlap.
///
/// Most look-ups name a whole variable, and so the start of a mapping. The hash map finds those in constant time.
#[derive(Default)]
pub(super) struct Table {
    mappings: FxHashMap<usize, Mapping>,
    starts: BTreeSet<usize>,
    /// The start of each mapping on the device, and on the host.
    by_device: BTreeSet<(usize, usize)>,
}

impl Table {
    /// From the highest address down.
    pub(super) fn overlapping(&self, span: &Range<usize>) -> impl Iterator<Item = &Mapping> + use<'_> {
        let Range { start, end } = *span;
        let holder = self.mappings.get(&start).filter(|mapping| mapping.host.end >= end);
        let others =
            holder.is_none().then(|| self.starts.range(..end).rev().map(|start| &self.mappings[start]));
        holder.into_iter().chain(others.into_iter().flatten().take_while(move |it| it.host.end > start))
    }

    pub(super) fn containing(&self, address: usize) -> Option<&Mapping> {
        self.overlapping(&(address..address.saturating_add(1))).next()
    }

    pub(super) fn containing_mut(&mut self, address: usize) -> Option<&mut Mapping> {
        let start = self.containing(address)?.host.start;
        self.mappings.get_mut(&start)
    }

    pub(super) fn host_address(&self, device: usize) -> Option<usize> {
        let (_, start) = self.by_device.range(..=(device, usize::MAX)).next_back()?;
        let mapping = &self.mappings[start];
        Some(device.wrapping_sub(mapping.shift())).filter(|host| mapping.host.contains(host))
    }

    pub(super) fn insert(&mut self, mapping: Mapping) {
        self.starts.insert(mapping.host.start);
        self.by_device.insert((mapping.device, mapping.host.start));
        self.mappings.insert(mapping.host.start, mapping);
    }

    pub(super) fn remove(&mut self, start: usize) -> Option<Mapping> {
        self.starts.remove(&start);
        self.mappings.remove(&start).inspect(|mapping| _ = self.by_device.remove(&(mapping.device, start)))
    }

    pub(super) fn largest(&self, count: usize) -> impl Iterator<Item = &Mapping> {
        let mut mappings: Vec<_> = self.mappings.values().collect();
        mappings.sort_by_key(|mapping| (std::cmp::Reverse(mapping.host.len()), mapping.host.start));
        mappings.into_iter().take(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::Text;

    #[test]
    fn the_table_agrees_with_a_list() {
        const SHIFT: usize = 1 << 20;
        let (mut table, mut list) = (Table::default(), Vec::<Range<usize>>::new());
        let mut random = fastrand::Rng::with_seed(1);
        for step in 0..6000 {
            let start = random.usize(1..20_000);
            let span = start..start + random.usize(1..40);
            let mut expected: Vec<_> =
                list.iter().filter(|it| it.start < span.end && start < it.end).collect();
            expected.sort_by_key(|it| std::cmp::Reverse(it.start));
            assert_eq!(table.overlapping(&span).map(|it| &it.host).collect::<Vec<_>>(), expected);
            let holder = expected.iter().copied().find(|it| it.contains(&start));
            assert_eq!(table.containing(start).map(|it| &it.host), holder);
            assert_eq!(table.host_address(start + SHIFT), holder.map(|_| start));
            if step % 3000 < 2000 && expected.is_empty() {
                let section = Section::bytes(Text::new(std::ptr::null()), start, span.len());
                table.insert(Mapping::new(
                    span.clone(),
                    start + SHIFT,
                    Place::Routine("test"),
                    vec![section],
                ));
                list.push(span);
            } else if step % 3000 >= 2000 && !list.is_empty() {
                let gone = list.swap_remove(random.usize(..list.len()));
                assert_eq!(table.remove(gone.start).map(|it| it.host), Some(gone));
            }
        }
    }
}
