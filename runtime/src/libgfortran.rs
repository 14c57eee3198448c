//! GCC's Fortran library, which holds the program's one table of units: its interface, and the locks that go with it.
//!
//! A unit is locked from the start of a transfer to its end, and the program's own code runs in between.

use std::cell::{Cell, UnsafeCell};
use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

macro_rules! library {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)?;)*) => {
        #[cfg_attr(test, link(name = "gfortran"), allow(dead_code))]
        unsafe extern "C" {
            $(#[link_name = concat!("_gfortran_", stringify!($name))] pub(crate) fn $name($($parameters)*) $(-> $result)?;)*
        }
    };
}

library! {
    fn st_open(block: *mut Block);
    fn st_close(block: *mut Block);
    fn st_inquire(block: *mut Block);
    fn st_rewind(block: *mut Block);
    fn st_backspace(block: *mut Block);
    fn st_endfile(block: *mut Block);
    fn st_flush(block: *mut Block);
    fn st_read(block: *mut Block);
    fn st_read_done(block: *mut Block);
    fn st_write(block: *mut Block);
    fn st_write_done(block: *mut Block);
    fn transfer_array(block: *mut Block, values: *const Vector, kind: c_int, length: usize);
    fn transfer_derived(block: *mut Block, object: *const [usize; 2], subroutine: usize);
    fn st_set_nml_dtio_var(
        block: *mut Block, address: usize, name: *const u8, kind: c_int, length: usize, ty: Dtype, subroutine: usize, table: usize
    );
    fn st_set_nml_var_dim(block: *mut Block, dimension: c_int, stride: i64, lower: i64, upper: i64);
    fn flush_i4(unit: *const c_int);
    fn fnum_i4(unit: &c_int) -> c_int;
    fn ftell(unit: &c_int) -> i64;
    fn fseek_sub(unit: &c_int, offset: &i64, whence: &c_int, status: *mut c_int);
    fn set_args(count: c_int, words: *const *const c_char);
    fn set_options(count: c_int, options: *const c_int);
    fn stop_numeric(code: c_int, quiet: bool) -> !;
    fn stop_string(text: *const u8, bytes: usize, quiet: bool) -> !;
    fn error_stop_numeric(code: c_int, quiet: bool) -> !;
    fn error_stop_string(text: *const u8, bytes: usize, quiet: bool) -> !;
}

/// Values of `iostat`. A failure of the system has its `errno`.
pub(crate) mod status {
    pub(crate) const END_OF_FILE: i32 = -1;
    pub(crate) const END_OF_RECORD: i32 = -2;
    pub(crate) const CONFLICT: i32 = 5001;
    pub(crate) const BAD_OPTION: i32 = 5002;
    pub(crate) const BAD_UNIT: i32 = 5005;
    pub(crate) const SHORT_RECORD: i32 = 5016;
}

#[repr(u8)]
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Class {
    Integer = 1,
    Logical,
    Real,
    Complex,
    Derived,
    Character,
}

#[derive(Clone, Copy)]
pub(crate) struct Element {
    pub(crate) class: Class,
    pub(crate) kind: u8,
    pub(crate) bytes: usize,
}

impl Element {
    /// In characters; 0 for what is not a string.
    pub(crate) fn length(self) -> usize {
        if self.class == Class::Character { self.bytes >> self.kind.ilog2() } else { 0 }
    }

    pub(crate) fn dtype(self, rank: u8) -> Dtype {
        Dtype { bytes: self.bytes, version: 0, rank, class: self.class, attribute: 0 }
    }
}

#[repr(C)]
pub(crate) struct Dtype {
    bytes: usize,
    version: i32,
    rank: u8,
    class: Class,
    attribute: i16,
}

/// The library's descriptor of a list.
#[repr(C)]
pub(crate) struct Vector {
    pub(crate) base: usize,
    offset: isize,
    ty: Dtype,
    span: usize,
    stride: isize,
    pub(crate) bounds: [i64; 2],
}

impl Vector {
    pub(crate) fn new(element: Element, base: usize, count: usize) -> Self {
        Self {
            base,
            offset: -1,
            ty: element.dtype(1),
            span: element.bytes,
            stride: 1,
            bounds: [1, count as i64],
        }
    }
}

/// How a specifier lies in a [`Block`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Slot {
    /// A number, or the address of one of 8 bytes.
    Word,
    /// The address of a number of 4 bytes.
    Small,
    AddressFirst,
    LengthFirst,
}

/// Where a specifier lies, and the flag that says it is given. Flags from 32 on are in a second word,
/// and a block may have one of those.
#[derive(Clone, Copy)]
pub(crate) struct Field {
    pub(crate) slot: Slot,
    word: u8,
    flag: u8,
}

pub(crate) type Layout = &'static [(&'static str, Field)];

macro_rules! layouts {
    ($($table:ident $module:ident { $($name:ident $slot:ident $word:literal $flag:literal,)* })*) => {$(
        pub(crate) mod $module {
            $(pub(crate) const $name: super::Field = super::Field { slot: super::Slot::$slot, word: $word, flag: $flag };)*
        }
        pub(crate) const $table: Layout = &[$((stringify!($name), $module::$name),)*];
    )*};
}

layouts! {
    OPEN open {
        RECL Word 0 7, FILE LengthFirst 1 8, STATUS AddressFirst 3 9, ACCESS LengthFirst 5 10, FORM AddressFirst 7 11,
        BLANK LengthFirst 9 12, POSITION AddressFirst 11 13, ACTION LengthFirst 13 14, DELIM AddressFirst 15 15,
        PAD LengthFirst 17 16, CONVERT AddressFirst 19 17, DECIMAL LengthFirst 21 18, ENCODING AddressFirst 23 19,
        ROUND LengthFirst 25 20, SIGN AddressFirst 27 21, ASYNCHRONOUS LengthFirst 29 22, NEWUNIT Small 31 23,
    }
    CLOSE close {
        STATUS AddressFirst 0 7,
    }
    TRANSFER transfer {
        ADVANCE LengthFirst 6 13, REC Word 0 9, POS Word 13 17, SIZE Word 1 10, RECORDS Word 3 14, FORMAT AddressFirst 4 12,
        INTERNAL AddressFirst 8 14, GROUP LengthFirst 10 15, ASYNCHRONOUS AddressFirst 14 18, BLANK LengthFirst 16 19,
        DECIMAL AddressFirst 18 20, DELIM LengthFirst 20 21, PAD AddressFirst 22 22, ROUND LengthFirst 24 23,
        SIGN AddressFirst 26 24,
    }
    INQUIRE inquire {
        EXIST Small 0 7, OPENED Small 1 8, NUMBER Small 2 9, NAMED Small 3 10, NEXTREC Word 4 11, RECL Word 5 12,
        POS Word 6 13, FILE AddressFirst 7 14, ACCESS LengthFirst 9 15, FORM AddressFirst 11 16, BLANK LengthFirst 13 17,
        POSITION AddressFirst 15 18, ACTION LengthFirst 17 19, DELIM AddressFirst 19 20, PAD LengthFirst 21 21,
        NAME AddressFirst 23 22, SEQUENTIAL LengthFirst 25 23, DIRECT AddressFirst 27 24, FORMATTED LengthFirst 29 25,
        UNFORMATTED AddressFirst 31 26, READ LengthFirst 33 27, WRITE AddressFirst 35 28, READWRITE LengthFirst 37 29,
        CONVERT AddressFirst 39 30, ASYNCHRONOUS AddressFirst 42 32, DECIMAL LengthFirst 44 33, ENCODING AddressFirst 46 34,
        ROUND LengthFirst 48 35, SIGN AddressFirst 50 36, PENDING Small 52 37, SIZE Word 53 38, STREAM AddressFirst 55 40,
        SHARE LengthFirst 57 41,
    }
}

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
        self.outer = INNERMOST.replace(self);
        self.call(|block| unsafe { if is_writing { st_write(block) } else { st_read(block) } })
    }

    #[inline]
    pub(crate) fn end(&mut self) -> Result<(), Failure> {
        let done = if self.is_writing { st_write_done } else { st_read_done };
        let outcome = self.call(|block| unsafe { done(block) });
        INNERMOST.set(self.outer);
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

/// The thread that is ending the program, or 0.
static ENDER: AtomicI32 = AtomicI32::new(0);

pub(crate) fn ender() -> i32 {
    ENDER.load(Ordering::Relaxed)
}

/// Whether this is the first thread that wants to end the program.
pub(crate) fn claim_ending() -> bool {
    let this = unsafe { libc::gettid() };
    ENDER
        .compare_exchange(0, this, Ordering::SeqCst, Ordering::SeqCst)
        .err()
        .is_none_or(|first| first == this)
}

/// Unlocks this thread's units, and returns only on the thread that ends the program.
pub(crate) fn take_over() {
    let is_first = claim_ending();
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
    }
    if !is_first {
        loop {
            unsafe { libc::pause() };
        }
    }
}

/// The library frees its units at the exit, so no other thread may start a statement from then on.
#[inline]
pub(crate) fn wait_if_ending() {
    if ender() != 0 && !claim_ending() {
        take_over();
    }
}

/// A constructor may fail before the library's has run, and the library's destructor would then crash.
pub(crate) fn exit(status: c_int) -> ! {
    unsafe {
        if [0, 6].iter().any(|unit| fnum_i4(unit) >= 0) {
            libc::exit(status)
        }
        libc::fflush(null_mut());
        libc::_exit(status)
    }
}
