//! `accc doctor`: what is installed, what is missing, and how to get it.

use std::path::PathBuf;
use std::process::ExitCode;

use accc_backend::{Error, toolkit};

use crate::failure::Result;
use crate::{machine, output, tools};

pub fn run() -> Result<ExitCode> {
    let needed = [
        ("C compiler", tools::c_compiler()),
        ("linker", toolkit::lld()),
        ("input and output", tools::io_library()),
        ("intrinsics", tools::intrinsics_library()),
    ];
    let optional =
        [("NVIDIA library", toolkit::libdevice()), ("AMD libraries", toolkit::amd_device_libraries())];
    let gpus: Vec<_> = machine::gpus().iter().map(ToString::to_string).collect();
    let gpus = if gpus.is_empty() {
        "none; `-acc=emu` runs GPU code on the CPU".to_owned()
    } else {
        gpus.join(", ")
    };
    let report = format!(
        "Every program needs:\n{}\nGPU code needs:\n{}\nGPUs of this machine: {gpus}\n",
        needed.iter().map(row).collect::<String>(),
        optional.iter().map(row).collect::<String>(),
    );
    output::print(report.as_bytes())?;
    Ok(if needed.iter().all(|(_, found)| found.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn row((name, found): &(&str, std::result::Result<PathBuf, Error>)) -> String {
    match found {
        Ok(path) => format!("  found    {name:16} {}\n", path.display()),
        Err(error) => format!("  missing  {name:16} {}\n", error.message),
    }
}
