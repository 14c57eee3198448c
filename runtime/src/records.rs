//! Views of the static records that generated code points to.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::fmt;

use accc_abi::{Derivation, Site, Storage};
use smallvec::SmallVec;

/// A record in the program's constant data, which any thread may read.
pub(crate) struct Static<T: 'static>(pub(crate) &'static T);

// SAFETY: the records' pointers lead only to other constant data.
unsafe impl<T> Send for Static<T> {}
unsafe impl<T> Sync for Static<T> {}

impl<T> Clone for Static<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Static<T> {}

impl<T> std::ops::Deref for Static<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

/// A static text that ends in a NUL. It is only read when a message needs it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Text(usize);

impl Text {
    pub(crate) fn new(text: *const c_char) -> Self {
        Self(text as usize)
    }

    pub(crate) fn as_c_str(self) -> &'static CStr {
        if self.0 == 0 { c"" } else { unsafe { CStr::from_ptr(self.0 as *const c_char) } }
    }

    pub(crate) fn read(self) -> Cow<'static, str> {
        self.as_c_str().to_string_lossy()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.read())
    }
}

/// Who asked for something.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Source(Static<Site>),
    Routine(&'static str),
}

impl Place {
    pub(crate) fn of(site: *const Site) -> Self {
        unsafe { site.as_ref() }.map_or(Self::Routine("accc"), |site| Self::Source(Static(site)))
    }

    /// For an error that ends the program, since the record is never freed.
    pub(crate) fn line(file: *const c_char, line: i32) -> Self {
        if file.is_null() {
            return Self::of(std::ptr::null());
        }
        Self::of(Box::leak(Box::new(Site { file, line: line.into(), column: 0 })))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Source(site) => write!(formatter, "{}:{}", Text::new(site.file), site.line),
            Self::Routine(name) => formatter.write_str(name),
        }
    }
}

/// An empty list may have a null address.
pub(crate) fn list<'a, T>(first: *const T, count: i64) -> &'a [T] {
    if count <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

/// The distance between two copies of `storage`.
pub(crate) fn copy_bytes(storage: &Storage, arguments: &[u64]) -> usize {
    let bytes = usize::try_from(storage.size_argument).map_or(storage.bytes, |index| arguments[index] as i64);
    (bytes.max(0) as usize).next_multiple_of(accc_abi::COPY_ALIGNMENT as usize)
}

/// What `derivation` computes from the parts of `given`, if there is one.
pub(crate) fn derive(derivation: Derivation, given: &[&[u64]]) -> Option<SmallVec<[u64; 64]>> {
    let function = derivation.function?;
    let mut words = SmallVec::<[u64; 64]>::new();
    given.iter().for_each(|part| words.extend_from_slice(part));
    let mut derived = SmallVec::from_elem(0, derivation.count as usize);
    unsafe { function(words.as_ptr(), derived.as_mut_ptr()) };
    Some(derived)
}
