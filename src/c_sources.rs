//! C and C++ files go to the C compiler, since builds give them to the Fortran compiler as they would to gfortran.

use std::fs;
use std::path::Path;
use std::process::Command;

use accc_frontend::source::MacroOption;

use crate::arguments::Settings;
use crate::failure::{Failure, Result};
use crate::{runtime, tools};

/// `destination` is where the object will go, which a rule for make names.
pub fn compile(source: &Path, destination: &Path, settings: &Settings, scratch: &Path) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir_in(scratch).map_err(Failure::cannot("make a folder in", scratch))?;
    let (object, backend) = (folder.path().join("c.o"), &settings.backend);
    let mut command = Command::new(tools::c_compiler()?);
    command.args(["-c", "-fPIC", &format!("-O{}", backend.optimisation)]).args(&settings.c_flags);
    command.args(backend.line_tables.then_some("-g")).args(backend.large_data.then_some("-mcmodel=medium"));
    command.args(settings.source.macros.iter().map(|option| match option {
        MacroOption::Define(text) => format!("-D{text}"),
        MacroOption::Undefine(name) => format!("-U{name}"),
    }));
    for included in settings.source.include_folders.iter().chain([&runtime::folder()?.join("include")]) {
        command.arg("-I").arg(included);
    }
    if let Some(rule) = &settings.dependencies {
        command
            .args(["-MD", "-MF"])
            .arg(rule.file.clone().unwrap_or_else(|| destination.with_extension("d")));
        command
            .arg("-MT")
            .arg(rule.target.as_ref().map_or(destination, Path::new))
            .args(rule.phony.then_some("-MP"));
    }
    command.arg(Path::new(".").join(source)).arg("-o").arg(&object).env("TMPDIR", scratch);
    match command.status().map_err(Failure::cannot("run", Path::new("cc")))?.success() {
        true => fs::read(&object).map_err(Failure::cannot("read", &object)),
        false => Err(Failure::Reported),
    }
}
