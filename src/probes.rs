//! Answers to what build systems ask of a compiler. They know a fixed list of compilers, so accc answers as gfortran.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use accc_frontend::source::GNU_VERSION;

use crate::failure::{Failure, Result};
use crate::link;

/// Meson knows a GNU compiler by the name of its makers.
pub fn version() -> String {
    format!(
        "accc {}\nIt takes the options of GNU Fortran {GNU_VERSION}, but is not from the Free Software Foundation.\n",
        env!("CARGO_PKG_VERSION")
    )
}

/// The answer to an option that asks for a fact about accc.
pub fn answer(word: &str) -> Option<String> {
    match word {
        "--version" | "-V" => Some(version()),
        "-dumpversion" | "-dumpfullversion" => Some(format!("{GNU_VERSION}\n")),
        _ => None,
    }
}

/// Whether the option asks about the machine, its libraries or its linker.
pub fn is_for_c_compiler(word: &str) -> bool {
    let word = word.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(word);
    word.starts_with("-print-") && word != "-print-libs"
        || matches!(word, "-dumpmachine" | "-Wl,--version" | "-Wl,--help")
}

pub fn ask_c_compiler(question: OsString) -> Result<ExitCode> {
    let compiler = link::c_compiler()?;
    let mut command = Command::new(&compiler);
    if question.to_string_lossy().starts_with("-Wl,") {
        command.args(link::linker_choice()?);
    }
    let status = command.arg(question).status().map_err(Failure::cannot("run", &compiler))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
