//! The heap of a program whose devices share what it allocates.
//!
//! Every `free` of the process comes here, on any thread. So no driver is called, and no other lock taken, with the
//! pool's lock held.

mod entry;
mod pool;

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, Once};

use accc_abi::targets::{IMPLIED, UNIFIED};

use self::pool::{Chunk, Pool};
use crate::accelerator::Accelerator;
use crate::device::{Device, Memory};
use crate::error::{Result, error, warn};
use crate::selection::{known_accelerators, likely_accelerator};
use crate::{lock, program, sanitizer};

/// With more than this held back for busy queues, the host waits for them.
const MOST_HELD: usize = 256 << 20;

/// All chunks lie between these.
static LOWEST: AtomicUsize = AtomicUsize::new(usize::MAX);
static HIGHEST: AtomicUsize = AtomicUsize::new(0);

/// `None` for the blocks that the pool's own tables free.
fn with_pool<T>(action: impl FnOnce(&mut Pool) -> T) -> Option<T> {
    static POOL: LazyLock<Mutex<Pool>> = LazyLock::new(Mutex::default);
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    (!IS_INSIDE.replace(true)).then(|| {
        let result = action(&mut lock(&POOL));
        IS_INSIDE.set(false);
        result
    })
}

#[inline]
fn look_up<T>(address: usize, find: impl FnOnce(&Pool) -> Option<T>) -> Option<T> {
    let may_be_managed = (LOWEST.load(Ordering::Relaxed)..HIGHEST.load(Ordering::Relaxed)).contains(&address);
    may_be_managed.then(|| with_pool(|pool| find(pool))?)?
}

/// The allocation that holds `address`, or ends there.
#[inline]
pub(crate) fn block_at(address: usize) -> Option<Range<usize>> {
    look_up(address, |pool| pool.block_at(address))
}

/// Whether it is in the pool, in use or not.
pub(crate) fn is_pooled(address: usize) -> bool {
    look_up(address, |pool| pool.chunk_at(address).map(drop)).is_some()
}

/// Whether devices use this address of the host's as it is.
#[inline]
pub(crate) fn is_shared(address: usize) -> bool {
    program::is_built_for(UNIFIED) || block_at(address).is_some()
}

/// 0 if there is no room; `None` if the C library is to serve.
fn allocate(bytes: usize) -> Option<usize> {
    let accelerator = likely_accelerator()?;
    let address = match with_pool(|pool| pool.take(bytes))? {
        Some(address) => address,
        None => grow(accelerator, bytes).unwrap_or_else(|error| error.exit())?,
    };
    if address != 0 {
        sanitizer::share(address..address + bytes, None);
    }
    Some(address)
}

fn grow(accelerator: &'static Accelerator, bytes: usize) -> Result<Option<usize>> {
    let Some(size) = Pool::chunk_size(bytes) else { return Ok(Some(0)) };
    let source = source(accelerator)?;
    let mut chunk = source.chunk(size)?;
    if chunk.is_none() {
        reclaim(true);
        if let Some(address) = with_pool(|pool| pool.take(bytes)).flatten() {
            return Ok(Some(address));
        }
        release_spare();
        chunk = source.chunk(size)?;
    }
    if chunk.is_none() {
        static WARNING: Once = Once::new();
        let card = &accelerator.card.name;
        WARNING.call_once(|| {
            warn(&format!("{card} has no room for more managed memory; the rest stays on the host"))
        });
        if program::is_built_for(IMPLIED | UNIFIED) {
            return Ok(None);
        }
        chunk = source.allocate(Memory::Overflow, size)?;
    }
    let Some(chunk) = chunk else { return Ok(Some(0)) };
    LOWEST.fetch_min(chunk.bytes.start, Ordering::Relaxed);
    HIGHEST.fetch_max(chunk.bytes.end, Ordering::Relaxed);
    Ok(with_pool(|pool| pool.add(chunk, bytes)).flatten())
}

/// A card that is opened for good, since its managed memory would end with a shutdown.
#[derive(Clone)]
struct Source {
    device: Arc<dyn Device>,
    /// What it had free at first. A driver goes on counting managed memory as free until that has moved in.
    budget: usize,
}

fn source(accelerator: &'static Accelerator) -> Result<Source> {
    static SOURCES: Mutex<Vec<(&Accelerator, Source)>> = Mutex::new(Vec::new());
    let mut sources = lock(&SOURCES);
    if let Some((_, source)) = sources.iter().find(|(known, _)| std::ptr::eq(*known, accelerator)) {
        return Ok(source.clone());
    }
    let device = accelerator.open_apart()?;
    let source = Source { budget: device.free_bytes()?, device };
    sources.push((accelerator, source.clone()));
    Ok(source)
}

impl Source {
    fn chunk(&self, size: usize) -> Result<Option<Chunk>> {
        let taken = with_pool(|pool| pool.bytes_from(&self.device)).unwrap_or(0);
        let room = self.budget.saturating_sub(taken).min(self.device.free_bytes()?);
        if size <= room { self.allocate(Memory::Managed, size) } else { Ok(None) }
    }

    fn allocate(&self, memory: Memory, size: usize) -> Result<Option<Chunk>> {
        let chunk = |start| Chunk { bytes: start..start + size, memory, device: self.device.clone() };
        Ok(self.device.allocate(memory, size)?.map(chunk))
    }
}

/// False if the block is the C library's. Queued work may still use it, as it may after a driver's own `free`.
fn free(address: usize) -> bool {
    let Some((block, memory)) = look_up(address, |pool| {
        Some((pool.block_at(address), pool.chunk_at(address)?.device.limits().memory_bytes))
    }) else {
        return false;
    };
    let Some(block) = block.filter(|block| block.start == address) else {
        error!("managed memory is freed that is not allocated").exit()
    };
    sanitizer::unshare(block.clone());
    let held = with_pool(|pool| {
        pool.hold(block);
        pool.held_bytes
    });
    reclaim(held > Some(MOST_HELD));
    if with_pool(|pool| pool.large_spare_bytes) > Some(memory / 8) {
        release_spare();
    }
    true
}

fn reclaim(waits: bool) {
    let held = with_pool(|pool| pool.held_bytes);
    if !waits && !known_accelerators().all(Accelerator::is_quiet) || held == Some(0) {
        return;
    }
    // Another thread may have freed some of them since that look.
    let blocks = with_pool(Pool::take_held).unwrap_or_default();
    known_accelerators().try_for_each(Accelerator::drain).unwrap_or_else(|error| error.exit());
    with_pool(|pool| blocks.iter().for_each(|&block| pool.give_back(block)));
}

fn release_spare() {
    for Chunk { bytes, memory, device } in with_pool(Pool::take_spare_chunks).unwrap_or_default() {
        // It fails only where the driver has ended, with the program.
        _ = device.free(memory, bytes.start);
    }
}
