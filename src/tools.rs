//! The system's C compiler, and GCC's and LLVM's libraries: those that come with accc, or else the system's.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use accc_backend::{Error, toolkit};

use crate::failure::{Failure, Result};

pub const NO_IO_LIBRARY: &str = "libgfortran.a was not found: run `apt-get install libgfortran-12-dev`";

pub fn c_compiler() -> std::result::Result<PathBuf, Error> {
    which::which("cc").map_err(|_| Error::new("`cc` was not found: install gcc, or load its module"))
}

/// The words that make the C compiler link with LLVM's linker.
pub fn linker_choice() -> Result<Vec<OsString>> {
    let mut words = vec!["-B".into(), toolkit::lld()?.with_file_name("").into()];
    // GCC 8 lacks the option, so the archive's linker is called `ld` too.
    words.extend(toolkit::installed("bin/ld").is_none().then(|| "-fuse-ld=lld".into()));
    Ok(words)
}

/// They lie apart from the shared libraries, where no `-l` finds them.
fn installed_archive(name: &str) -> Option<PathBuf> {
    toolkit::installed(&format!("archives/{name}"))
}

/// The word that links one of GCC's static libraries.
pub fn gcc_archive(name: &str) -> OsString {
    installed_archive(name).map_or_else(|| format!("-l:{name}").into(), PathBuf::into_os_string)
}

pub fn io_library() -> std::result::Result<PathBuf, Error> {
    if let Some(library) = installed_archive("libgfortran.a") {
        return Ok(library);
    }
    let answer = Command::new(c_compiler()?).arg("-print-file-name=libgfortran.a").output();
    let path = answer.map(|answer| PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim_end()));
    path.ok().filter(|path| path.is_absolute()).ok_or_else(|| Error::new(NO_IO_LIBRARY))
}

/// LLVM's library, for the heavy intrinsics.
pub fn intrinsics_library() -> std::result::Result<PathBuf, Error> {
    const NAME: &str = "libflang_rt.runtime.a";
    let systems = fs::read_dir(Path::new(toolkit::LLVM_PREFIX).join("lib/clang/22/lib"))
        .into_iter()
        .flatten()
        .flatten();
    let library = installed_archive(NAME)
        .or_else(|| systems.map(|system| system.path().join(NAME)).find(|library| library.is_file()));
    library.ok_or_else(|| {
        Error::new("libflang_rt.runtime.a was not found: run `apt-get install libflang-22-dev`")
    })
}

/// Returns the standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let program = PathBuf::from(command.get_program());
    let result = command.output().map_err(Failure::cannot("run", &program))?;
    let [printed, errors] = [&result.stdout, &result.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match result.status.success() {
        true => Ok(printed.into_owned()),
        false => Err(Failure::new(format!("`{}` failed\n{}", program.display(), errors.trim_end()))),
    }
}
