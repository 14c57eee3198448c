//! The runtime's libraries and headers: where they lie, and the words that link them.
//!
//! accc carries them, so that it works as one file. An installation has them in `PREFIX/lib/accc`; without one they are
//! unpacked once for each user.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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
/// An installation may have it beside the runtime.
pub const IO_LIBRARY: &str = "libgfortran.so.5";
/// Meson, and makefiles, link a GNU compiler's objects with the `-lgfortran` that it points them to.
pub const GFORTRAN_FOLDER: &str = "gfortran";

/// How a program gets a library. It must be the copy that its shared libraries use.
#[derive(Clone, Copy, PartialEq)]
pub enum Linking {
    Own,
    Shared,
}

/// The installation's folder, if it has this library.
pub fn folder_with(library: &str) -> Option<PathBuf> {
    Some(toolkit::installed(library)?.parent()?.to_owned())
}

pub fn folder() -> Result<PathBuf> {
    if let Some(installed) = folder_with(SHARED_LIBRARY) {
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
    let script = |way: &str| {
        let way_to_io = if folder.join(IO_LIBRARY).is_file() { way } else { "" };
        format!("INPUT({way}{SHARED_LIBRARY} AS_NEEDED({way_to_io}{IO_LIBRARY} -lm))\n")
    };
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
    command.args(["-Wl,-rpath,$ORIGIN", "-L"]).arg(folder);
    let linked = tools::run(command.args(libraries(folder, Linking::Own, Linking::Shared)?));
    fs::remove_file(&exports).map_err(Failure::cannot("remove", &exports))?;
    linked.map(drop)
}

/// The words that lead the linker, and later the loader, to the shared libraries in `folder`.
pub fn search_path(folder: &Path) -> Vec<OsString> {
    let joined = |option: &str| [option.as_ref(), folder.as_os_str()].join("".as_ref() as &std::ffi::OsStr);
    // `-Wl,` would split the name.
    match folder.to_string_lossy().contains(',') {
        true => vec![joined("-L"), "-Xlinker".into(), joined("-rpath=")],
        false => vec![joined("-L"), joined("-Wl,-rpath,")],
    }
}

/// What follows the objects in a link.
pub fn libraries(folder: &Path, runtime: Linking, io: Linking) -> Result<Vec<OsString>> {
    let mut words: Vec<OsString> = match runtime {
        Linking::Shared => [search_path(folder), vec![format!("-l:{SHARED_LIBRARY}").into()]].concat(),
        // Rust's library has routines for reals of kind 16 and some of libm's too, but they know nothing of rounding
        // modes and flags.
        Linking::Own => {
            vec![
                "-lgcc".into(),
                "-lm".into(),
                folder.join(ARCHIVE.0).into(),
                tools::gcc_archive("libbacktrace.a"),
            ]
        }
    };
    match io {
        Linking::Own => words.extend([tools::gcc_archive("libgfortran.a"), folder.join(QUAD.0).into()]),
        Linking::Shared => words.push(format!("-l:{IO_LIBRARY}").into()),
    }
    // Both libraries define `CFI_section` and its like. C is compiled with the header of libgfortran's.
    if runtime == Linking::Own {
        words.extend([tools::intrinsics_library()?.into(), "-ldl".into(), "-lpthread".into()]);
    }
    words.push("-lm".into());
    Ok(words)
}
