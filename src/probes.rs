//! Answers to what build systems ask of a compiler. They know a fixed list of compilers, so accc answers as gfortran.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use accc_frontend::source::GNU_VERSION;

use crate::failure::Result;
use crate::runtime::{self, Linking};
use crate::tools;

/// Meson knows a GNU compiler by the name of its makers.
pub fn version() -> String {
    format!(
        "accc {}\nIt takes the options of GNU Fortran {GNU_VERSION}, but is not from the Free Software Foundation.\n",
        env!("CARGO_PKG_VERSION")
    )
}

/// `None` if the option is no question.
pub fn answer(option: &str) -> Result<Option<String>> {
    let own = |name: &str| runtime::folder().map(|folder| format!("{}\n", folder.join(name).display()));
    let option = option.strip_prefix('-').filter(|rest| rest.starts_with('-')).unwrap_or(option);
    Ok(Some(match option {
        "-version" | "-V" => version(),
        "-dumpversion" | "-dumpfullversion" => format!("{GNU_VERSION}\n"),
        "-print-search-dirs" => {
            let first = format!("libraries: ={}/:", own(runtime::GFORTRAN_FOLDER)?.trim_end());
            ask_c_compiler(option)?.replacen("libraries: =", &first, 1)
        }
        "-print-file-name=libgfortran.so" => own(&format!("{}/libgfortran.so", runtime::GFORTRAN_FOLDER))?,
        _ if let Some(name) = option.strip_prefix("-print-file-name=")
            && (name.starts_with("include") || name.starts_with("libaccc")) =>
        {
            own(name)?
        }
        "-dumpmachine" | "-Wl,--version" | "-Wl,--help" => ask_c_compiler(option)?,
        _ if option.starts_with("-print-") && option != "-print-libs" => ask_c_compiler(option)?,
        _ => return Ok(None),
    }))
}

fn ask_c_compiler(question: &str) -> Result<String> {
    let mut command = Command::new(tools::c_compiler()?);
    if question.starts_with("-Wl,") {
        command.args(tools::linker_choice()?);
    }
    tools::run(command.arg(question))
}

/// The line of `-v` from which CMake and autoconf learn what a C++ link needs, and CMake where the system's libraries
/// are. It starts as a linker's command would. They keep only `-L`, `-l` and archives.
pub fn link_report(operands: &[OsString], is_static: bool) -> Result<String> {
    let folder = runtime::folder()?;
    let own = match is_static {
        true => runtime::libraries(&folder, Linking::Own, Linking::Own)?,
        false => vec![format!("-L{}", folder.display()).into(), "-laccc".into(), "-lm".into()],
    };
    let report = ask_c_compiler("-print-search-dirs")?;
    let listed = report.lines().find_map(|line| line.strip_prefix("libraries: =")).unwrap_or_default();
    let mut folders: Vec<PathBuf> = Vec::new();
    for folder in listed.split(':').filter_map(|folder| std::fs::canonicalize(folder).ok()) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    let given = operands.iter().map(|word| word.to_string_lossy().into_owned());
    let words: Vec<_> = given
        .filter(|word| word.starts_with("-L") || word.starts_with("-l"))
        .chain(own.iter().map(|word| word.to_string_lossy().into_owned()))
        .chain(folders.iter().map(|folder| format!("-L{}", folder.display())))
        .collect();
    Ok(format!("ld and other linkers need: {}\n", words.join(" ")))
}
