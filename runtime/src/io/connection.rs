//! `open`, `close` and `rewind`.

use std::ffi::OsStr;
use std::io::Seek;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering};

use super::inquire::{ASYNCHRONOUS, NO_SUCH_UNIT, Subject, file_on, note_close};
use super::{flush, long_records};
use crate::libgfortran::{self, Block, Failure, close, inquire, open, status};
use crate::lock;

/// Until then no statement need ask for its unit's mode.
pub(super) static HAS_SEEN_DECIMAL: AtomicBool = AtomicBool::new(false);

/// Gives the unit's number.
pub(super) fn open(block: &mut Block) -> Result<i32, Failure> {
    // The library would end the program, even under `iostat=`.
    let conversions = ["native", "swap", "big_endian", "little_endian"];
    if block.has(open::CONVERT) && !conversions.iter().any(|it| block.says(open::CONVERT, it)) {
        return Err(Failure::new(status::BAD_OPTION, b"Bad CONVERT parameter in OPEN statement".to_vec()));
    }
    let is_asynchronous = block.says(open::ASYNCHRONOUS, "yes");
    let is_another = [open::FILE, open::NEWUNIT, open::STATUS].into_iter().any(|it| block.has(it));
    HAS_SEEN_DECIMAL.fetch_or(block.has(open::DECIMAL), Ordering::Relaxed);
    if is_asynchronous {
        block.unset(open::ASYNCHRONOUS);
    }
    // The library drops the old file in the middle of a record, and crashes if the new one then fails.
    if changes_file(block) {
        let mut old = Block::new(block.unit);
        if old.unit >= 0 { close(&mut old)? } else { _ = rewind(&mut old) }
    }
    let outcome = block.call(|block| unsafe { libgfortran::st_open(block) });
    let unit = block.unit;
    flush::note_open(unit);
    long_records::forget(unit);
    if is_another {
        note_close(unit);
    }
    if is_asynchronous && outcome.is_ok() {
        lock(&ASYNCHRONOUS).insert(unit);
    }
    outcome.map(|()| unit)
}

/// Whether this `open` will disconnect its unit from a file.
fn changes_file(block: &Block) -> bool {
    let names_file = block.has(open::FILE) && !block.has(open::NEWUNIT);
    let Some(Ok(old)) = names_file.then(|| file_on(block.unit)).flatten().map(|file| file.metadata()) else {
        return false;
    };
    let new = std::fs::metadata(OsStr::from_bytes(block.text(open::FILE).trim_ascii_end()));
    if new.is_ok_and(|new| (new.dev(), new.ino()) == (old.dev(), old.ino())) {
        return false;
    }
    // The library looks at the unit only if it finds no fault with the other specifiers.
    let mut trial = block.clone();
    trial.unit = NO_SUCH_UNIT;
    trial
        .call(|trial| unsafe { libgfortran::st_open(trial) })
        .is_err_and(|it| it.message.starts_with(b"Bad unit"))
}

pub(super) fn close(block: &mut Block) -> Result<(), Failure> {
    let unit = block.unit;
    let is_kept = !block.says(close::STATUS, "delete");
    let name = is_kept.then(|| Subject::Unit(unit).name()).flatten();
    long_records::forget(unit);
    note_close(unit);
    match (block.call(|block| unsafe { libgfortran::st_close(block) }), name) {
        (Err(Failure { status, message }), Some(name)) if status < status::CONFLICT => Err(Failure::new(
            status,
            [format!("Cannot close file '{name}': ").into_bytes(), message].concat(),
        )),
        // Nobody misses the end of a file that is deleted.
        (Err(Failure { status: libc::ENOSPC | libc::EDQUOT | libc::EFBIG, .. }), None) => Ok(()),
        (outcome, _) => outcome,
    }
}

/// The library would leave the unit locked if it could not seek.
pub(super) fn rewind(block: &mut Block) -> Result<(), Failure> {
    if let Some(Err(cause)) = file_on(block.unit).map(|mut file| file.stream_position())
        && Subject::Unit(block.unit).says(inquire::FORM, "FORMATTED")
    {
        return Err(cause.into());
    }
    block.call(|block| unsafe { libgfortran::st_rewind(block) })
}
