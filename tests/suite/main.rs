//! Every test that runs the accc command. Adding a file to one of these folders adds its tests:
//!
//! | Folder | A file there |
//! |---|---|
//! | `samples/` | prints `ok` last on every device, and its GPU code assembles; the sanitizer reports nothing |
//! | `tests/openacc/` | is tested as a sample is, but may read stale data to see what a clause has done |
//! | `tests/openmp/` | is tested as those of `tests/openacc/` are |
//! | `tests/card/` | is tested as a sample is, but not through the acc IR or the sanitizer |
//! | `tests/regions/` | prints `ok` last on every device, with its files compiled one by one |
//! | `tests/cases/` | prints `ok` last on every device, at `-O3` |
//! | `tests/sanitizer/` | draws the reports that its `! <- WORDS` marks and its snapshot show |
//! | `tests/checks/` | stops at each line with a `! <- WORDS` mark, when the number of that mark is its argument |
//! | `tests/language/` | prints `ok` last on the host |
//! | `tests/ui/` | draws the diagnostics that its `! <- WORD` marks and its snapshot show |
//! | `tests/debugger/` | is a script for gdb, or a program that one looks into |
//! | `tests/ir/` | lowers to the acc operations of its snapshot |

mod amd;
mod builds;
mod c_convention;
mod c_descriptors;
mod c_routines;
mod card;
mod checks;
mod command_line;
mod debugger;
mod editor;
mod files;
mod generated;
mod gfortran;
mod gpu;
mod installation;
mod launches;
mod libraries;
mod linking;
mod long_procedures;
mod modules;
mod multicore;
mod programs;
mod robustness;
mod runtime;
mod sanitizer;
mod sharing;
mod snapshots;
mod support;
mod table;
mod tuning;
mod tutorial;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    if let [_, mode, folder, flags @ ..] = std::env::args().collect::<Vec<_>>().as_slice()
        && mode == "--table"
    {
        return table::print(folder.as_ref(), flags);
    }
    if let [_, mode, first, count, devices @ ..] = std::env::args().collect::<Vec<_>>().as_slice()
        && mode.starts_with("--generate")
    {
        let generator =
            if mode == "--generate-sequential" { generated::SEQUENTIAL } else { generated::PARALLEL };
        return generated::run_many(
            generator,
            first.parse().expect("a seed"),
            count.parse().expect("a count"),
            devices,
        );
    }
    if std::env::args().nth(1).is_some_and(|mode| mode == "--damage-samples") {
        println!("{} damaged samples were answered", robustness::damage_samples(1));
        return ExitCode::SUCCESS;
    }
    if let [_, mode, folder] = std::env::args().collect::<Vec<_>>().as_slice()
        && mode == "--mutate"
    {
        return sanitizer::mutants::print(folder.as_ref());
    }
    let trials = [
        programs::trials(),
        multicore::trials(),
        snapshots::trials(),
        command_line::trials(),
        builds::trials(),
        installation::trials(),
        linking::trials(),
        modules::trials(),
        gfortran::trials(),
        checks::trials(),
        c_convention::trials(),
        c_descriptors::trials(),
        c_routines::trials(),
        robustness::trials(),
        debugger::trials(),
        editor::trials(),
        editor::names::trials(),
        long_procedures::trials(),
        runtime::trials(),
        libraries::trials(),
        sharing::trials(),
        files::trials(),
        sanitizer::trials(),
        gpu::trials(),
        amd::trials(),
        tutorial::trials(),
        card::trials(),
        launches::trials(),
        tuning::trials(),
        generated::trials(),
    ]
    .into_iter()
    .flatten()
    .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
