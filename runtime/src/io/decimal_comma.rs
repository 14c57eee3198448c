//! Under `decimal='comma'` the library takes the comma of a value such as `,5` for a separator if it starts a record.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering;

use super::connection;
use super::inquire::{Subject, file_on};
use crate::libgfortran::{self, Block, inquire, open, transfer};

#[inline]
pub(super) fn is_used(statement: &Block) -> bool {
    if statement.has(transfer::DECIMAL) {
        return statement.says(transfer::DECIMAL, "comma");
    }
    connection::HAS_SEEN_DECIMAL.load(Ordering::Relaxed)
        && !statement.has(transfer::INTERNAL)
        && Subject::Unit(statement.unit).says(inquire::DECIMAL, "COMMA")
}

/// Reads from a position of its own, since the library relies on the descriptor's.
struct Positioned<'a>(&'a File, u64);

impl Read for Positioned<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> std::io::Result<usize> {
        self.0.read_at(bytes, self.1).inspect(|&count| self.1 += count as u64)
    }
}

/// A file's text up to the end of a namelist group, with a zero before each such value. It stands in for the file.
pub(super) struct MendedGroup {
    pub(super) unit: i32,
    original: i32,
    start: i64,
}

impl MendedGroup {
    /// `None` if there is nothing to mend.
    pub(super) fn next_on(original: i32, group: &[u8], is_utf8: bool) -> Option<Self> {
        let file = file_on(original).filter(|file| file.metadata().is_ok_and(|it| it.is_file()))?;
        let start = unsafe { libgfortran::ftell(&original) };
        unsafe { libgfortran::flush_i4(&original) };
        let (mut text, mut is_inside, mut is_mended) = (Vec::new(), false, false);
        for mut line in
            BufReader::new(Positioned(&file, start.try_into().ok()?)).split(b'\n').map_while(Result::ok)
        {
            let name = line
                .trim_ascii_start()
                .strip_prefix(b"&")
                .and_then(|it| it.split(u8::is_ascii_whitespace).next());
            if is_inside && name.is_some_and(|name| !name.eq_ignore_ascii_case(b"end")) {
                break;
            }
            is_inside |= name.is_some_and(|name| name.eq_ignore_ascii_case(group));
            let indent = line.len() - line.trim_ascii_start().len();
            if indent > 0
                && matches!(line[indent..], [b',', b'0'..=b'9', ..])
                && text.trim_ascii_end().ends_with(b"=")
            {
                (line[indent - 1], is_mended) = (b'0', true);
            }
            text.extend(line.into_iter().chain(*b"\n"));
        }
        let descriptor =
            is_mended.then(|| unsafe { libc::memfd_create(c"namelist".as_ptr(), libc::MFD_CLOEXEC) })?;
        let mut copy = (descriptor >= 0).then(|| unsafe { File::from_raw_fd(descriptor) })?;
        copy.write_all(&text).ok()?;
        let (path, mut unit, mut block) =
            (format!("/proc/self/fd/{}", copy.as_raw_fd()), 0_i32, Block::new(0));
        block.set(open::NEWUNIT, &raw mut unit as usize);
        block.set_text(open::FILE, path.as_bytes());
        block.set_text(open::DECIMAL, b"comma");
        block.set_text(open::ENCODING, if is_utf8 { &b"utf-8"[..] } else { b"default" });
        Some(Self { unit: connection::open(&mut block).ok()?, original, start })
    }

    /// Moves the file past what was read, and gives its unit.
    pub(super) fn close(self) -> i32 {
        let end = self.start + unsafe { libgfortran::ftell(&self.unit) };
        unsafe { libgfortran::fseek_sub(&self.original, &end, &libc::SEEK_SET, std::ptr::null_mut()) };
        _ = connection::close(&mut Block::new(self.unit));
        self.original
    }
}
