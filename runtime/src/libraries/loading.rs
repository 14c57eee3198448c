//! Shared libraries that are loaded when they are first used.

use std::sync::OnceLock;

use libloading::os::unix::Library as Loaded;

use crate::error::{Result, error};

pub(super) struct Library {
    /// In order of preference.
    files: &'static [&'static str],
    /// How to get it.
    help: &'static str,
    loaded: OnceLock<Option<Loaded>>,
}

/// A C function whose parameters are all integers or addresses.
#[derive(Clone, Copy)]
pub(super) struct Function(usize);

/// Those of the longest signature.
pub(super) const MOST_WORDS: usize = 18;
pub(super) type Words = [usize; MOST_WORDS];

/// What a function leaves in the first two vector registers: any real or complex number, as its bytes in memory.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub(super) struct Pair(pub(super) f64, pub(super) f64);

impl Library {
    pub(super) const fn new(files: &'static [&'static str], help: &'static str) -> Self {
        Self { files, help, loaded: OnceLock::new() }
    }

    /// The program's own comes first, if it has been linked with one.
    pub(super) fn function(&self, name: &str) -> Result<Function> {
        let find = |library: &Loaded| {
            unsafe { library.get::<usize>(name.as_bytes()) }.ok().map(|it| Function(it.into_raw() as usize))
        };
        if self.loaded.get().is_none()
            && let Some(function) = find(&Loaded::this())
        {
            return Ok(function);
        }
        let loaded =
            self.loaded.get_or_init(|| self.files.iter().find_map(|file| unsafe { Loaded::new(file) }.ok()));
        let library =
            loaded.as_ref().ok_or_else(|| error!("cannot load {}", self.files[0]).note(self.help))?;
        find(library).ok_or_else(|| error!("{} has no function {name}", self.files[0]))
    }
}

impl Function {
    /// Under the System V convention a function never sees the words that follow its own.
    pub(super) unsafe fn call<R>(self, arguments: &[usize]) -> R {
        let mut words: Words = [0; _];
        words[..arguments.len()].copy_from_slice(arguments);
        let [a, b, c, d, e, f, rest @ ..] = words;
        /// A structure this large is passed on the stack, as further words would be.
        #[repr(C)]
        struct OnStack([usize; MOST_WORDS - 6]);
        let function: extern "C" fn(usize, usize, usize, usize, usize, usize, OnStack) -> R =
            unsafe { std::mem::transmute(self.0) };
        function(a, b, c, d, e, f, OnStack(rest))
    }
}
