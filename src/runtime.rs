//! The runtime's libraries and headers: where they lie, and the words that link them.
//!
//! accc carries them, so that it works as one file. An installation has them in `PREFIX/lib/accc`; without one they are
//! unpacked once for each user.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use accc_backend::toolkit;

use crate::failure::{Failure, Result};
use crate::tools;

macro_rules! built {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))
    };
}

type File = (&'static str, &'static [u8]);

const ARCHIVE: File = built!("libaccc_runtime.a");
/// What libgfortran would otherwise take from libquadmath.
const QUAD: File = built!("libaccc_quad.a");
/// The names that the runtime itself gives to programs, one a line.
const INTERFACE: &str = include_str!(concat!(env!("OUT_DIR"), "/interface"));
/// Those that generated code takes from LLVM's library, after `_FortranA`.
const INTRINSICS: &str = "ArgumentCount CharacterCompareScalar1 CpuTime DateAndTime ErfcScaled* GetCommand* \
    GetEnvVariable Index1 Scan1 Selected* SystemClock* Verify1";
const HEADERS: &[File] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// It has no soname. A program that reaches it through a linker script, and so gets no run path, then records its
/// whole path; one that names it with `-l:` records only this.
pub const SHARED_LIBRARY: &str = "libaccc.so.1";
/// Meson, and makefiles, link a GNU compiler's objects with the `-lgfortran` that it points them to.
pub const GFORTRAN_FOLDER: &str = "gfortran";

/// How a program gets a library. It must be the copy that its shared libraries use.
#[derive(Clone, Copy, PartialEq)]
pub enum Linking {
    Own,
    Shared,
}

pub fn folder() -> Result<PathBuf> {
    let program = env::current_exe().map_err(Failure::cannot("find", Path::new("accc")))?;
    let installed = program.ancestors().nth(2).map(|prefix| prefix.join("lib/accc"));
    if let Some(installed) = installed.filter(|folder| folder.join(SHARED_LIBRARY).is_file()) {
        return Ok(installed);
    }
    let data =
        toolkit::data_folder().ok_or_else(|| Failure::new("accc's runtime needs a folder: set HOME"))?;
    let folder = data.join(concat!("runtime-", env!("ACCC_RUNTIME_HASH")));
    if !folder.is_dir() {
        let cannot = Failure::cannot("make a folder in", &data);
        fs::create_dir_all(&data).map_err(&cannot)?;
        let draft = tempfile::tempdir_in(&data).map_err(&cannot)?;
        install(&draft.path().join("runtime"))?;
        // Another accc may have been quicker.
        if let (Err(cause), false) = (fs::rename(draft.path().join("runtime"), &folder), folder.is_dir()) {
            return Err(cannot(cause));
        }
    }
    Ok(folder)
}

fn write(folder: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    fs::create_dir_all(folder).map_err(Failure::cannot("make", folder))?;
    files.iter().try_for_each(|(name, bytes)| crate::output::write(&folder.join(name), bytes))
}

pub fn write_archives(folder: &Path) -> Result<()> {
    write(folder, &[ARCHIVE, QUAD])
}

pub fn install(folder: &Path) -> Result<()> {
    let script = |way: &str| format!("INPUT({way}{SHARED_LIBRARY} AS_NEEDED(libgfortran.so.5 -lm))\n");
    write_archives(folder)?;
    write(folder, &[("libaccc.so", script("").as_bytes())])?;
    write(&folder.join(GFORTRAN_FOLDER), &[("libgfortran.so", script("../").as_bytes())])?;
    write(&folder.join("include"), HEADERS)?;

    let intrinsics: Vec<_> = INTRINSICS.split(' ').map(|name| format!("_FortranA{name}")).collect();
    let exported: Vec<_> = INTERFACE.lines().chain(intrinsics.iter().map(String::as_str)).collect();
    let exports = folder.join("exports");
    write(folder, &[("exports", format!("{{ global: {}; local: *; }};", exported.join("; ")).as_bytes())])?;
    let mut command = Command::new(tools::c_compiler()?);
    command.args(tools::linker_choice()?).args(["-shared", "-o"]).arg(folder.join(SHARED_LIBRARY));
    command.args(["-Wl,--gc-sections,-Bsymbolic,-z,nodelete,-z,defs,--as-needed", "-u", "accc_launch"]);
    command.args(intrinsics.iter().map(|name| format!("-Wl,--undefined-glob={name}")));
    command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(&exports);
    let linked = tools::run(command.args(libraries(folder, Linking::Own, Linking::Shared)?));
    fs::remove_file(&exports).map_err(Failure::cannot("remove", &exports))?;
    linked.map(drop)
}

/// What follows the objects in a link.
pub fn libraries(folder: &Path, runtime: Linking, io: Linking) -> Result<Vec<OsString>> {
    let joined = |option: &str| [option.as_ref(), folder.as_os_str()].join("".as_ref() as &std::ffi::OsStr);
    let mut words: Vec<OsString> = match runtime {
        Linking::Shared => vec![joined("-L"), joined("-Wl,-rpath,"), format!("-l:{SHARED_LIBRARY}").into()],
        // Rust's library has routines for reals of kind 16 and some of libm's too, but they know nothing of rounding
        // modes and flags.
        Linking::Own => {
            vec!["-lgcc".into(), "-lm".into(), folder.join(ARCHIVE.0).into(), "-l:libbacktrace.a".into()]
        }
    };
    match io {
        Linking::Own => words.extend(["-l:libgfortran.a".into(), folder.join(QUAD.0).into()]),
        Linking::Shared => words.push("-l:libgfortran.so.5".into()),
    }
    // Both libraries define `CFI_section` and its like. C is compiled with the header of libgfortran's.
    if runtime == Linking::Own {
        words.extend([tools::intrinsics_library()?.into(), "-ldl".into(), "-lpthread".into()]);
    }
    words.push("-lm".into());
    Ok(words)
}
