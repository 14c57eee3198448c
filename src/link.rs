//! Links objects with the runtime and the Fortran library, through the C compiler.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use accc_backend::{Error, toolkit};

use crate::arguments::Settings;
use crate::failure::{Failure, Result, tell};

const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libaccc_runtime.a"));

pub fn c_compiler() -> std::result::Result<PathBuf, Error> {
    which::which("cc").map_err(|_| Error::new("`cc` was not found: run `apt-get install gcc`"))
}

/// LLVM's library for Fortran I/O and the heavy intrinsics.
pub fn fortran_library() -> std::result::Result<PathBuf, Error> {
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
    let (runtime, linked) = (scratch.join("libaccc_runtime.a"), scratch.join("linked"));
    fs::write(&runtime, RUNTIME).map_err(Failure::cannot("write", &runtime))?;
    let mut remarks = run_linker(&operands, &runtime, &linked, settings)?;
    // Only the linker knows which members of archives are used, so the device IR is read from its result.
    let images = accc_backend::device_objects(&linked, &settings.backend)?;
    for (number, image) in images.iter().enumerate() {
        let object = scratch.join(format!("device-{number}.o"));
        fs::write(&object, image).map_err(Failure::cannot("write", &object))?;
        operands.push(object.into());
    }
    if !images.is_empty() {
        remarks = run_linker(&operands, &runtime, &linked, settings)?;
    }
    tell(&remarks);
    Ok(linked)
}

/// Returns what the linker printed.
fn run_linker(operands: &[OsString], runtime: &Path, linked: &Path, settings: &Settings) -> Result<String> {
    let compiler = c_compiler()?;
    let mut command = Command::new(&compiler);
    command.arg("-fuse-ld=lld").arg("-B").arg(toolkit::lld()?.with_file_name("")).arg("-Wl,--gc-sections");
    for statement in ["BeginOpenUnit", "BeginOpenNewUnit", "SetRecl", "EndIoStatement"] {
        command.arg(format!("-Wl,--wrap=_FortranAio{statement}"));
    }
    command.arg("-Wl,--wrap=open,--wrap=unlink");
    // Rust's library has routines for reals of kind 16 too, but they know nothing of rounding modes and flags.
    command.args(operands).arg("-lgcc").arg(runtime).arg(fortran_library()?);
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
    if printed.contains("R_X86_64_PC32 out of range") || printed.contains("GOTPCRELX out of range") {
        return Err(Failure::new("static data takes over 2 GB: compile every file with `-mcmodel=medium`"));
    }
    let causes: Vec<_> = printed.lines().filter(|line| !line.starts_with("collect2:")).collect();
    Err(Failure::new(format!("linking failed\n{}", causes.join("\n"))))
}
