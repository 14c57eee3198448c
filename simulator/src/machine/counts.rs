//! What a launch did, for work on speed without a card.

use serde::Serialize;

#[derive(Default, Serialize)]
pub(crate) struct Counts {
    /// Each counts once for a warp, however many of its lanes take part.
    pub(crate) warp_instructions: u64,
    pub(crate) thread_instructions: u64,
    pub(crate) global_loads: Traffic,
    pub(crate) global_stores: Traffic,
    pub(crate) local: Traffic,
    pub(crate) shared_requests: u64,
    /// Once for a block.
    pub(crate) barriers: u64,
    /// These two count each thread's.
    pub(crate) atomics: u64,
    pub(crate) mallocs: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct Traffic {
    /// One for an instruction of a warp.
    pub(crate) requests: u64,
    /// The different pieces of 32 bytes that each request touched.
    pub(crate) sectors: u64,
}

impl Traffic {
    pub(super) fn add_request(&mut self, addresses: impl Iterator<Item = u64>) {
        let mut sectors: Vec<u64> = addresses.map(|address| address / 32).collect();
        sectors.sort_unstable();
        sectors.dedup();
        self.requests += u64::from(!sectors.is_empty());
        self.sectors += sectors.len() as u64;
    }
}
