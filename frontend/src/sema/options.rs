//! The options that bear on what a program means.

use std::path::PathBuf;

use super::outline::ModuleSource;
use crate::diagnostic::Code;
use crate::tree::Kinds;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Searched in order for module files.
    pub module_paths: Vec<PathBuf>,
    /// Modules that need no file, and are taken before any file. With them, no module file is made.
    pub module_sources: Vec<ModuleSource>,
    pub kinds: Kinds,
    pub implicit_none: bool,
    /// Local variables of more bytes than this are saved: 0 for `-fno-automatic`.
    pub largest_automatic: Option<u64>,
    /// The year of a standard. Names that it lacks, such as `rand`, mean external procedures unless declared `intrinsic`.
    pub standard: Option<u16>,
    /// Runs `do concurrent` on the device without a directive.
    pub stdpar: bool,
    /// What OpenACC forbids is an error, even where its meaning is clear.
    pub very_strict: bool,
    /// Those of [`Code::LINTS`] that are wanted.
    pub lints: Vec<Code>,
    /// Fills in the program's [`Names`](crate::tree::Names).
    pub keeps_names: bool,
}
