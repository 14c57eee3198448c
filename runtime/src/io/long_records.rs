//! Reads the unformatted records of 2 GiB and more that accc 0.1.0's programs wrote.
//!
//! Such a record lies whole between two copies of its length's low 32 bits. The library writes it as subrecords, where
//! a negative length says that another follows.

use std::collections::BTreeMap;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use super::inquire::{NO_SUCH_UNIT, Subject, file_on};
use crate::libgfortran::{self, Block, Class, Element, Failure, inquire, open, status};
use crate::lock;

const LONG: u64 = 1 << 31;
const MARKER: u64 = 4;

/// `None` for a file that cannot hold such a record.
static FILES: Mutex<BTreeMap<i32, Option<LargeFile>>> = Mutex::new(BTreeMap::new());
/// One of those, which spares most statements the lock.
static LAST_SMALL: AtomicI32 = AtomicI32::new(NO_SUCH_UNIT);
static HAS_SEEN_LARGE: AtomicBool = AtomicBool::new(false);

struct LargeFile {
    file: ManuallyDrop<File>,
    is_swapped: bool,
    /// Some of its bytes and their position, so that short records do not each cost a system call.
    window: (Vec<u8>, u64),
}

/// What is left to read of one.
pub(super) struct LongRecord {
    file: ManuallyDrop<File>,
    is_swapped: bool,
    bytes: Range<u64>,
}

/// For when the unit's file may have changed.
pub(super) fn forget(unit: i32) {
    if LAST_SMALL.load(Ordering::Relaxed) == unit {
        LAST_SMALL.store(NO_SUCH_UNIT, Ordering::Relaxed);
    }
    lock(&FILES).remove(&unit);
}

/// Writing adds no such record, but outdates a window.
#[inline]
pub(super) fn note_write(unit: i32) {
    if HAS_SEEN_LARGE.load(Ordering::Relaxed)
        && let Some(Some(file)) = lock(&FILES).get_mut(&unit)
    {
        file.window.0.clear();
    }
}

/// If the next record is a long one, or the last with `is_backward`, moves the unit past it.
#[inline]
pub(super) fn pass(unit: i32, is_backward: bool) -> Option<LongRecord> {
    if LAST_SMALL.load(Ordering::Relaxed) == unit { None } else { look(unit, is_backward) }
}

#[inline(never)]
fn look(unit: i32, is_backward: bool) -> Option<LongRecord> {
    // No lock of ours is held while the library waits for a unit.
    let known = lock(&FILES).remove(&unit);
    let mut file = known.or_else(|| LargeFile::on(unit, is_backward))?;
    let record = file.as_mut().and_then(|file| file.pass(unit, is_backward));
    match file {
        Some(_) => HAS_SEEN_LARGE.store(true, Ordering::Relaxed),
        None => LAST_SMALL.store(unit, Ordering::Relaxed),
    }
    lock(&FILES).insert(unit, file);
    record
}

impl LargeFile {
    /// `None` if the unit is not open. A `read` opens it.
    fn on(unit: i32, is_backward: bool) -> Option<Option<Self>> {
        let subject = Subject::Unit(unit);
        if !subject.is_open() {
            let mut block = (unit >= 0 && !is_backward).then(|| Block::new(unit))?;
            block.set_text(open::FORM, b"unformatted");
            block.call(|block| unsafe { libgfortran::st_open(block) }).ok()?;
        }
        let file = file_on(unit)?;
        let is_large = file.metadata().is_ok_and(|file| file.len() > LONG)
            && subject.says(inquire::ACCESS, "SEQUENTIAL")
            && subject.says(inquire::FORM, "UNFORMATTED")
            && subject.says(inquire::READ, "YES");
        let is_swapped = is_large && subject.says(inquire::CONVERT, "BIG_ENDIAN");
        Some(is_large.then(|| Self { file, is_swapped, window: Default::default() }))
    }

    fn marker(&mut self, position: u64) -> Option<u32> {
        let (bytes, start) = &mut self.window;
        if position < *start || position + MARKER > *start + bytes.len() as u64 {
            bytes.resize(8192, 0);
            *start = position;
            let count = self.file.read_at(bytes, position).unwrap_or(0);
            bytes.truncate(count);
        }
        let marker = u32::from_ne_bytes(*bytes[(position - *start) as usize..].first_chunk()?);
        Some(if self.is_swapped { marker.swap_bytes() } else { marker })
    }

    fn pass(&mut self, unit: i32, is_backward: bool) -> Option<LongRecord> {
        let position = u64::try_from(unsafe { libgfortran::ftell(&unit) }).ok()?;
        let near = self.marker(if is_backward { position.checked_sub(MARKER)? } else { position })?;
        let mut far = |length: u64| {
            self.marker(if is_backward {
                position.checked_sub(length + 2 * MARKER)?
            } else {
                position + MARKER + length
            })
        };
        let piece = (near as i32).unsigned_abs();
        if far(piece.into()).is_some_and(|marker| (marker as i32).unsigned_abs() == piece) {
            return None;
        }
        let lengths = (0..).map(|wraps: u64| u64::from(near) + (wraps << 32));
        let (length, _) = lengths.map_while(|it| Some((it, far(it)?))).find(|&(_, marker)| marker == near)?;
        let start = if is_backward { position - length - 2 * MARKER } else { position };
        let beyond = if is_backward { start } else { start + length + 2 * MARKER };
        unsafe { libgfortran::fseek_sub(&unit, &(beyond as i64), &libc::SEEK_SET, std::ptr::null_mut()) };
        let bytes = start + MARKER..start + MARKER + length;
        Some(LongRecord { file: file_on(unit)?, is_swapped: self.is_swapped, bytes })
    }
}

impl LongRecord {
    pub(super) fn read(&mut self, element: Element, address: usize, count: usize) -> Result<(), Failure> {
        let target = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, element.bytes * count) };
        if target.len() as u64 > self.bytes.end - self.bytes.start {
            return Err(Failure::new(status::SHORT_RECORD, "I/O past end of record on unformatted file"));
        }
        self.file.read_exact_at(target, self.bytes.start)?;
        self.bytes.start += target.len() as u64;
        let width = match element.class {
            Class::Character => element.kind.into(),
            Class::Complex => element.bytes / 2,
            _ => element.bytes,
        };
        if self.is_swapped {
            target.chunks_mut(width).for_each(<[u8]>::reverse);
        }
        Ok(())
    }
}
