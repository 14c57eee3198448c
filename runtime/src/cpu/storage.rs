//! Where a launch's partial results and private arrays lie in one block of memory.

use accc_abi::{Kernel, Owner};
use smallvec::SmallVec;

use crate::records::{copy_bytes, list};

#[repr(align(64))]
pub(super) struct CacheLine(#[expect(dead_code, reason = "only generated code reads it")] [u8; 64]);

pub(super) struct Layout {
    /// Of each storage: the lines that all threads have in common, and those of each.
    lines: SmallVec<[(usize, usize); 8]>,
    threads: usize,
}

impl Layout {
    pub(super) fn new(kernel: &Kernel, arguments: &[u64], gangs: usize, threads: usize) -> Layout {
        let lines = list(kernel.storage, kernel.storage_count).iter().map(|storage| {
            let bytes = copy_bytes(storage, arguments);
            match storage.owner {
                Owner::Thread => (0, bytes.div_ceil(size_of::<CacheLine>())),
                _ => (bytes.saturating_mul(gangs).div_ceil(size_of::<CacheLine>()), 0),
            }
        });
        Layout { lines: lines.collect(), threads }
    }

    pub(super) fn lines(&self) -> usize {
        self.lines
            .iter()
            .map(|(common, own)| common + own.saturating_mul(self.threads))
            .fold(0, usize::saturating_add)
    }

    /// A list for each thread.
    pub(super) fn addresses(&self, mut next: *mut CacheLine) -> SmallVec<[*mut u8; 16]> {
        let count = self.lines.len();
        let mut storage = SmallVec::from_elem(std::ptr::null_mut(), count * self.threads);
        for (index, &(common, own)) in self.lines.iter().enumerate() {
            (0..self.threads)
                .for_each(|thread| storage[thread * count + index] = next.wrapping_add(thread * own).cast());
            next = next.wrapping_add(common + own * self.threads);
        }
        storage
    }
}
