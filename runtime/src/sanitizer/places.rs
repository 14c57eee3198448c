//! Small numbers for places in the source, so that one fits beside each element.

use rustc_hash::FxHashMap;

use crate::records::Place;

/// 0 is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct PlaceNumber(pub(super) u32);

impl PlaceNumber {
    pub(super) const BITS: u32 = 20;
}

#[derive(Default)]
pub(super) struct Places {
    list: Vec<Place>,
    /// By the address of the site, or of the routine's name.
    numbers: FxHashMap<usize, PlaceNumber>,
}

impl Places {
    pub(super) fn number(&mut self, place: Place) -> PlaceNumber {
        let key = match place {
            Place::Source(site) => std::ptr::from_ref(site.0) as usize,
            Place::Routine(name) => name.as_ptr() as usize,
        };
        *self.numbers.entry(key).or_insert_with(|| {
            self.list.push(place);
            PlaceNumber(if self.list.len() < 1 << PlaceNumber::BITS { self.list.len() as u32 } else { 0 })
        })
    }

    pub(super) fn get(&self, number: PlaceNumber) -> Option<Place> {
        self.list.get((number.0 as usize).checked_sub(1)?).copied()
    }
}
