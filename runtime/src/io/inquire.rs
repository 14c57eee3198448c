//! Questions about a unit or a file, one at a time.

use std::collections::BTreeSet;
use std::fs::File;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::libgfortran::{self, Block, Failure, Field, Slot, inquire};
use crate::lock;

/// A negative number that is never a unit.
pub(super) const NO_SUCH_UNIT: i32 = -3;

/// The units that were opened for asynchronous transfers. The library is not told: its thread would outlive an item's
/// temporary copy, so every transfer is done at once.
pub(super) static ASYNCHRONOUS: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

#[derive(Clone, Copy)]
pub(super) enum Subject {
    Unit(i32),
    File(*const [u8]),
}

impl Subject {
    fn ask(self, question: impl FnOnce(&mut Block)) -> Result<(), Failure> {
        let mut block = Block::new(0);
        match self {
            Self::Unit(unit) => block.unit = unit,
            Self::File(name) => block.set_text(inquire::FILE, name),
        }
        question(&mut block);
        block.call(|block| unsafe { libgfortran::st_inquire(block) })
    }

    /// Also for a logical answer.
    pub(super) fn number(self, field: Field) -> Result<i64, Failure> {
        let mut answer = 0;
        self.ask(|block| block.set(field, &raw mut answer as usize))?;
        Ok(if field.slot == Slot::Small { (answer as i32).into() } else { answer })
    }

    /// An answer that is undefined leaves the string as it is.
    pub(super) fn text(self, field: Field, answer: *mut [u8]) -> Result<(), Failure> {
        self.ask(|block| block.set_text(field, answer))
    }

    pub(super) fn says(self, field: Field, word: &str) -> bool {
        let mut answer = [b' '; 16];
        self.text(field, &mut answer).is_ok() && answer.trim_ascii_end() == word.as_bytes()
    }

    /// The library keeps the negative units that internal files have used. It takes them for open ones, and crashes if it
    /// is asked their names. Only their sharing mode, which nothing has set, tells them apart.
    fn is_left_over(self) -> bool {
        self.says(inquire::SHARE, "DENYRW")
    }

    pub(super) fn is_open(self) -> bool {
        self.number(inquire::OPENED).is_ok_and(|opened| opened != 0) && !self.is_left_over()
    }

    pub(super) fn name(self) -> Option<String> {
        self.number(inquire::NAMED).ok().filter(|&named| named != 0 && !self.is_left_over())?;
        let mut name = [b' '; libc::PATH_MAX as usize];
        self.text(inquire::NAME, &mut name).ok()?;
        Some(String::from_utf8_lossy(name.trim_ascii_end()).into_owned()).filter(|name| !name.is_empty())
    }

    pub(super) fn is_asynchronous(self) -> bool {
        self.number(inquire::NUMBER).is_ok_and(|unit| lock(&ASYNCHRONOUS).contains(&(unit as i32)))
    }
}

/// The file of a unit that is open.
pub(super) fn file_on(unit: i32) -> Option<ManuallyDrop<File>> {
    let descriptor = unsafe { libgfortran::fnum_i4(&unit) };
    (descriptor >= 0).then(|| ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) }))
}

/// A bit for each of the first negative units that has been found open.
static FOUND_OPEN: AtomicU64 = AtomicU64::new(0);

fn bit(unit: i32) -> u64 {
    1_u64.checked_shl(unit.wrapping_neg() as u32).unwrap_or(0)
}

pub(super) fn note_close(unit: i32) {
    FOUND_OPEN.fetch_and(!bit(unit), Ordering::Relaxed);
    lock(&ASYNCHRONOUS).remove(&unit);
}

/// A negative number is a unit only from its `newunit=` to its `close`.
#[inline]
pub(super) fn exists(unit: i32) -> bool {
    if unit >= 0 || FOUND_OPEN.load(Ordering::Relaxed) & bit(unit) != 0 {
        return true;
    }
    let is_open = Subject::Unit(unit).is_open();
    FOUND_OPEN.fetch_or(if is_open { bit(unit) } else { 0 }, Ordering::Relaxed);
    is_open
}
