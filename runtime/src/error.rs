//! Errors, and how they end the program.

use std::fmt;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::io::flush::flush_all;
use crate::libgfortran;
use crate::records::Place;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// Whether an error is ending the program.
pub(crate) fn has_failed() -> bool {
    HAS_FAILED.load(Ordering::Relaxed)
}

/// Boxed, so that results travel in registers.
pub(crate) struct Error(Box<Details>);

struct Details {
    message: String,
    notes: Vec<String>,
    place: Option<Place>,
}

macro_rules! error {
    ($($message:tt)*) => { $crate::error::Error::new(format!($($message)*)) };
}
pub(crate) use error;

impl Error {
    #[cold]
    pub(crate) fn new(message: String) -> Self {
        Self(Box::new(Details { message, notes: Vec::new(), place: None }))
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// The first place stays: a kernel's fault is reported at its line, not at the wait that ran it.
    pub(crate) fn at(mut self, place: Place) -> Self {
        self.0.place.get_or_insert(place);
        self
    }

    pub(crate) fn into_message(self) -> String {
        self.0.message
    }

    #[cold]
    pub(crate) fn exit(self) -> ! {
        libgfortran::take_over();
        HAS_FAILED.store(true, Ordering::Relaxed);
        _ = flush_all();
        let _ = std::io::stderr().write_all(format!("{self}\n").as_bytes());
        libgfortran::exit(1)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Details { message, notes, place } = &*self.0;
        write!(formatter, "{}: error: {message}", place.unwrap_or(Place::Routine("accc")))?;
        notes.iter().try_for_each(|note| write!(formatter, "\n  {note}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

pub(crate) fn warn(message: &str) {
    let _ = std::io::stderr().write_all(format!("accc: warning: {message}\n").as_bytes());
}

/// Does the work of an entry point, whose caller has no way to handle a failure.
#[inline]
pub(crate) fn or_exit<T>(place: Place, work: impl FnOnce() -> Result<T>) -> T {
    work().unwrap_or_else(|error| error.at(place).exit())
}
