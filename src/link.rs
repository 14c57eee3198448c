//! Links objects with the runtime and the Fortran libraries, through the C compiler.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use accc_backend::{Error, toolkit};

use crate::arguments::Settings;
use crate::failure::{Failure, Result, tell};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libaccc_runtime.a"));
/// What libgfortran would otherwise take from libquadmath.
const QUAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libaccc_quad.a"));
const RUNTIME_FILE: &str = "libaccc_runtime.a";
const QUAD_FILE: &str = "libaccc_quad.a";
/// The linker lists there the files that it has read.
const INPUTS_FILE: &str = "inputs.d";
const NO_IO_LIBRARY: &str = "libgfortran.a was not found: run `apt-get install libgfortran-12-dev`";

/// How a program gets libgfortran. It must be the copy that its shared libraries use, since each has its own units.
#[derive(Clone, Copy, PartialEq)]
enum IoLibrary {
    Own,
    Shared,
}

pub fn c_compiler() -> std::result::Result<PathBuf, Error> {
    which::which("cc").map_err(|_| Error::new("`cc` was not found: run `apt-get install gcc`"))
}

/// The words that make the C compiler link with LLVM's linker.
pub fn linker_choice() -> Result<[OsString; 3]> {
    Ok(["-fuse-ld=lld".into(), "-B".into(), toolkit::lld()?.with_file_name("").into()])
}

pub fn io_library() -> std::result::Result<PathBuf, Error> {
    let answer = Command::new(c_compiler()?).arg("-print-file-name=libgfortran.a").output();
    let path = answer.map(|answer| PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim_end()));
    path.ok().filter(|path| path.is_absolute()).ok_or_else(|| Error::new(NO_IO_LIBRARY))
}

/// LLVM's library, for the heavy intrinsics.
pub fn intrinsics_library() -> std::result::Result<PathBuf, Error> {
    let systems = fs::read_dir(Path::new(toolkit::LLVM_PREFIX).join("lib/clang/22/lib"))
        .into_iter()
        .flatten()
        .flatten();
    let library =
        systems.map(|system| system.path().join("libflang_rt.runtime.a")).find(|library| library.is_file());
    library.ok_or_else(|| {
        Error::new("libflang_rt.runtime.a was not found: run `apt-get install libflang-22-dev`")
    })
}

/// `operands` are the objects, libraries and linker options, in the user's order. The result is in `scratch`.
pub fn link(mut operands: Vec<OsString>, settings: &Settings, scratch: &Path) -> Result<PathBuf> {
    let linked = scratch.join("linked");
    for (file, bytes) in [(scratch.join(RUNTIME_FILE), RUNTIME), (scratch.join(QUAD_FILE), QUAD)] {
        fs::write(&file, bytes).map_err(Failure::cannot("write", &file))?;
    }
    // The archive's code cannot go into a shared library.
    let first_choice =
        if operands.iter().any(|it| it == "-shared") { IoLibrary::Shared } else { IoLibrary::Own };
    let mut remarks = run_linker(&operands, first_choice, &linked, settings)?;
    let library = if first_choice == IoLibrary::Own && loads_io_library(scratch)? {
        IoLibrary::Shared
    } else {
        first_choice
    };
    // Only the linker knows which members of archives are used, so the device IR is read from its result.
    let images = accc_backend::device_objects(&linked, &settings.backend)?;
    for (number, image) in images.iter().enumerate() {
        let object = scratch.join(format!("device-{number}.o"));
        fs::write(&object, image).map_err(Failure::cannot("write", &object))?;
        operands.push(object.into());
    }
    if !images.is_empty() || library != first_choice {
        remarks = run_linker(&operands, library, &linked, settings)?;
    }
    tell(&remarks);
    Ok(linked)
}

/// Whether one of the user's shared libraries needs libgfortran, itself or through others.
fn loads_io_library(scratch: &Path) -> Result<bool> {
    let list = scratch.join(INPUTS_FILE);
    let list = fs::read(&list).map_err(Failure::cannot("read", &list))?;
    let list = String::from_utf8_lossy(&list);
    // Each file has a rule of its own, in make's spelling.
    let files = list
        .lines()
        .filter_map(|line| line.strip_suffix(':'))
        .take_while(|file| !file.ends_with(RUNTIME_FILE));
    let shared: Vec<_> = files
        .filter(|file| file.ends_with(".so") || file.contains(".so."))
        .filter(|file| !file.contains("/libm.so") && !file.contains("/libmvec.so"))
        .map(|file| Path::new(".").join(file.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$")))
        .collect();
    if shared.is_empty() {
        return Ok(false);
    }
    // One library may lie beside another that needs it, where the loader would not look.
    let folders = shared.iter().filter_map(|file| file.parent().map(Path::to_owned));
    let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let search = env::join_paths(folders.chain(env::split_paths(&others))).unwrap_or_default();
    let needed = Command::new("ldd").args(&shared).env("LD_LIBRARY_PATH", search).output();
    let needed = needed.map_err(Failure::cannot("run", Path::new("ldd")))?;
    Ok(String::from_utf8_lossy(&needed.stdout).contains("libgfortran.so"))
}

/// Returns what the linker printed.
fn run_linker(
    operands: &[OsString],
    library: IoLibrary,
    linked: &Path,
    settings: &Settings,
) -> Result<String> {
    let compiler = c_compiler()?;
    let mut command = Command::new(&compiler);
    command.args(linker_choice()?).arg("-Wl,--gc-sections");
    // Rust's library has routines for reals of kind 16 and some of libm's too, but they know nothing of rounding modes and flags.
    command
        .args(operands)
        .args(["-lgcc", "-lm"])
        .arg(linked.with_file_name(RUNTIME_FILE))
        .arg("-l:libbacktrace.a");
    match library {
        IoLibrary::Own => command.arg("-l:libgfortran.a").arg(linked.with_file_name(QUAD_FILE)),
        IoLibrary::Shared => command.arg("-lgfortran"),
    };
    // Both libraries define `CFI_section` and its like. C is compiled with the header of libgfortran's.
    command.arg(intrinsics_library()?);
    command.args(["-Xlinker", "--dependency-file", "-Xlinker"]).arg(linked.with_file_name(INPUTS_FILE));
    command.args(["-Wl,--as-needed", "-lm", "-ldl", "-lpthread", "-o"]).arg(linked);
    // The C compiler's own temporary files go where ours do, and so are removed with them.
    command.envs(linked.parent().map(|scratch| ("TMPDIR", scratch)));
    if settings.verbose {
        tell(&format!("{command:?}\n"));
    }
    let result = command.output().map_err(Failure::cannot("run", &compiler))?;
    let printed = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
    if result.status.success() {
        return Ok(printed);
    }
    if printed.contains("undefined symbol: main\n") {
        return Err(Failure::new("no file holds a main program; `-c` compiles without linking"));
    }
    if printed.contains("unable to find library -l:libgfortran.a") {
        return Err(Failure::new(NO_IO_LIBRARY));
    }
    if printed.contains("R_X86_64_PC32 out of range") || printed.contains("GOTPCRELX out of range") {
        return Err(Failure::new("static data takes over 2 GB: compile every file with `-mcmodel=medium`"));
    }
    let causes: Vec<_> = printed.lines().filter(|line| !line.starts_with("collect2:")).collect();
    Err(Failure::new(format!("linking failed\n{}", causes.join("\n"))))
}
