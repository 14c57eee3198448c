//! The parameters of a statement, and the calls that take them.
//!
//! A unit is locked from the start of a transfer to its end, and the program's own code runs in between. So each thread
//! has a list of the transfers that it is in.

use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

use super::layout::{Field, Slot, transfer};
use super::{Gate, st_read, st_read_done, st_write, st_write_done};

const SECOND_FLAGS: usize = 41;
const HAS_SECOND_FLAGS: u32 = 1 << 31;
const OUTCOME: u32 = 3;
const FAILED: u32 = 1;
const HAS_STATUS_AND_MESSAGE: u32 = 3 << 5;
pub(crate) const LIST_DIRECTED: u32 = 1 << 7;
pub(crate) const READS_NAMELIST: u32 = 1 << 8;
/// Allows `i`, `f` and `g` without a width. In input it also allows an exponent without digits.
pub(crate) const DEFAULT_WIDTHS: u32 = 1 << 27;
/// The units that stand for an internal file of each kind.
pub(crate) const INTERNAL_UNIT: i32 = -1;
pub(crate) const WIDE_INTERNAL_UNIT: i32 = -2;
/// Has room for the longest path.
const MESSAGE_BYTES: usize = 4400;

/// The parameters of a statement. It must not move once the library has seen it.
#[repr(C)]
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) flags: u32,
    pub(crate) unit: i32,
    file: *const c_char,
    line: c_int,
    message_bytes: usize,
    message: *mut u8,
    status_address: *mut i32,
    /// Most statements set few of them, and clearing the rest would show in the time of short records.
    words: [MaybeUninit<usize>; 62],
    // The library knows nothing of the rest.
    status: i32,
    /// Whether a subroutine for a derived type is running, whose statements may use the unit.
    pub(crate) has_child: bool,
    is_writing: bool,
    /// The transfer that this thread was in when this one began.
    outer: *mut Block,
    /// Of an external unit, during a transfer.
    gate: Option<&'static Gate>,
}

thread_local! {
    static INNERMOST: Cell<*mut Block> = const { Cell::new(null_mut()) };
    static MESSAGE: UnsafeCell<[u8; MESSAGE_BYTES]> = const { UnsafeCell::new([0; _]) };
}

pub(crate) struct Failure {
    pub(crate) status: i32,
    pub(crate) message: Vec<u8>,
}

impl Failure {
    pub(crate) fn new(status: i32, message: impl Into<Vec<u8>>) -> Self {
        Self { status, message: message.into() }
    }
}

impl Block {
    #[inline]
    pub(crate) fn new(unit: i32) -> Self {
        let mut words = [MaybeUninit::uninit(); _];
        words[usize::from(transfer::RECORDS.word)].write(0);
        Self {
            flags: HAS_STATUS_AND_MESSAGE,
            unit,
            file: std::ptr::null(),
            line: 0,
            message_bytes: MESSAGE_BYTES,
            message: MESSAGE.with(UnsafeCell::get).cast(),
            status_address: null_mut(),
            words,
            status: 0,
            has_child: false,
            is_writing: false,
            outer: null_mut(),
            gate: None,
        }
    }

    #[inline]
    pub(crate) fn set(&mut self, field: Field, word: usize) {
        self.words[usize::from(field.word) + usize::from(field.slot == Slot::LengthFirst)].write(word);
        if field.flag < 32 {
            self.flags |= 1 << field.flag;
        } else {
            self.flags |= HAS_SECOND_FLAGS;
            self.words[SECOND_FLAGS].write(1 << (field.flag - 32));
        }
    }

    /// The text must last as long as the statement.
    #[inline]
    pub(crate) fn set_text(&mut self, field: Field, text: *const [u8]) {
        self.set(field, text.cast::<u8>() as usize);
        self.words[usize::from(field.word) + usize::from(field.slot == Slot::AddressFirst)].write(text.len());
    }

    pub(crate) fn has(&self, field: Field) -> bool {
        self.flags & 1 << field.flag != 0
    }

    pub(crate) fn unset(&mut self, field: Field) {
        self.flags &= !(1 << field.flag);
    }

    /// Empty if it is not given.
    pub(crate) fn text(&self, field: Field) -> &[u8] {
        if !self.has(field) {
            return &[];
        }
        let [first, second] =
            [0, 1].map(|next| unsafe { self.words[usize::from(field.word) + next].assume_init() });
        let (address, bytes) =
            if field.slot == Slot::LengthFirst { (second, first) } else { (first, second) };
        crate::records::list(address as *const u8, bytes as i64)
    }

    #[inline]
    pub(crate) fn says(&self, field: Field, word: &str) -> bool {
        self.has(field) && self.text(field).trim_ascii_end().eq_ignore_ascii_case(word.as_bytes())
    }

    pub(crate) fn is_sound(&self) -> bool {
        self.flags & OUTCOME == 0
    }

    /// Makes the library pass over the rest of the statement.
    pub(crate) fn give_up(&mut self) {
        self.flags = self.flags & !OUTCOME | FAILED;
    }

    /// Makes list-directed input take a comma that comes next as part of a value. These bits are the library's private
    /// state: it is made to see a later item at the start of a record, just after a separator.
    pub(crate) fn keep_next_comma(&mut self) {
        const WORD: usize = 35;
        const FIRST_ITEM: usize = 1 << 1;
        const AT_END_OF_LINE: usize = 1 << 7;
        const AFTER_SEPARATOR: usize = 1 << 8;
        let bits = unsafe { self.words[WORD].assume_init_mut() };
        if *bits & FIRST_ITEM != 0 {
            *bits = *bits & !FIRST_ITEM | AT_END_OF_LINE;
        }
        *bits |= AFTER_SEPARATOR;
    }

    /// Makes one call of the library, and says how it failed.
    #[inline]
    pub(crate) fn call(&mut self, call: impl FnOnce(*mut Self)) -> Result<(), Failure> {
        self.status_address = &raw mut self.status;
        let written = noting_lost_data(|| call(self));
        if self.is_sound() && written.is_ok() { Ok(()) } else { Err(self.failure(written)) }
    }

    #[cold]
    fn failure(&self, written: std::io::Result<()>) -> Failure {
        match written {
            Err(cause) if self.is_sound() => cause.into(),
            _ => Failure::new(
                self.status,
                crate::records::list(self.message, MESSAGE_BYTES as i64).trim_ascii_end(),
            ),
        }
    }

    /// Begins a transfer, which must be ended even if this fails.
    #[inline]
    pub(crate) fn begin(&mut self, is_writing: bool) -> Result<(), Failure> {
        self.is_writing = is_writing;
        self.gate = (!self.has(transfer::INTERNAL)).then(|| Gate::enter(self.unit));
        self.outer = INNERMOST.replace(self);
        self.call(|block| unsafe { if is_writing { st_write(block) } else { st_read(block) } })
    }

    #[inline]
    pub(crate) fn end(&mut self) -> Result<(), Failure> {
        let done = if self.is_writing { st_write_done } else { st_read_done };
        let outcome = self.call(|block| unsafe { done(block) });
        INNERMOST.set(self.outer);
        self.gate.inspect(|gate| gate.leave());
        outcome
    }
}

impl From<std::io::Error> for Failure {
    #[cold]
    fn from(cause: std::io::Error) -> Self {
        let text = cause.to_string();
        Self::new(
            cause.raw_os_error().unwrap_or(libc::EIO),
            text.split(" (os error").next().unwrap_or_default(),
        )
    }
}

pub(crate) fn clear_errno() {
    unsafe { *libc::__errno_location() = 0 }
}

/// The library ignores a failure to write out a buffer. Only `errno` shows it.
#[inline]
pub(crate) fn noting_lost_data(work: impl FnOnce()) -> std::io::Result<()> {
    let errno = unsafe { libc::__errno_location() };
    unsafe { *errno = 0 };
    work();
    match unsafe { *errno } {
        code @ (libc::ENOSPC | libc::EDQUOT | libc::EFBIG | libc::EIO | libc::EPIPE) => {
            Err(std::io::Error::from_raw_os_error(code))
        }
        _ => Ok(()),
    }
}

/// The transfers that this thread is in, from the innermost.
pub(crate) fn transfers<'a>() -> impl Iterator<Item = &'a mut Block> {
    let mut next = INNERMOST.get();
    std::iter::from_fn(move || unsafe { next.as_mut() }.inspect(|block| next = block.outer))
}

pub(crate) fn is_writing() -> bool {
    transfers().any(|block| block.is_writing)
}

/// Unlocks this thread's units.
pub(super) fn abandon_transfers() {
    // Only a parent has its unit locked.
    let is_child = |block: &Block| {
        unsafe { block.outer.as_ref() }.is_some_and(|it| it.has_child && it.unit == block.unit)
    };
    for block in transfers() {
        INNERMOST.set(block.outer);
        if !is_child(block) {
            block.give_up();
            unsafe { if block.is_writing { st_write_done(block) } else { st_read_done(block) } }
        }
        block.gate.inspect(|gate| gate.leave());
    }
}
