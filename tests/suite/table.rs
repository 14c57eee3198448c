//! `--table FOLDER [FLAGS]`: runs any folder of programs that report a failure by their exit status.

use std::path::Path;
use std::process::ExitCode;

use rayon::prelude::*;

use crate::programs::{ALL_DEVICES, DEVICES, run, try_build};
use crate::support::{Outcome, Program};

const STATUS_OF_TIMEOUT: i32 = 124;

pub fn print(folder: &Path, flags: &[String]) -> ExitCode {
    let programs = Program::all_in(folder);
    let flags: Vec<_> = ALL_DEVICES
        .into_iter()
        .chain(["--error-format=short"])
        .chain(flags.iter().map(String::as_str))
        .collect();
    let width = programs.iter().map(|program| program.name.len()).max().unwrap_or(0).max("passed".len());
    let print_row = |name: &str, cells: &[String], note: &str| {
        let cells: String = cells.iter().map(|cell| format!("  {cell:12}")).collect();
        println!("{}", format!("{name:width$}{cells}  {note}").trim_end());
    };
    print_row(
        "",
        &DEVICES.map(|device| format!("{} {:.5}", device.name, device.warps.unwrap_or_default().1)),
        "",
    );
    let mut passed = [0; DEVICES.len()];
    for batch in programs.chunks(8 * rayon::current_num_threads()) {
        let rows: Vec<_> = batch.par_iter().map(|program| row(program, &flags)).collect();
        for (program, (cells, note)) in batch.iter().zip(rows) {
            print_row(&program.name, &cells, &note);
            passed.iter_mut().zip(&cells).for_each(|(count, cell)| *count += usize::from(cell == "ok"));
        }
    }
    print_row("passed", &passed.map(|count| format!("{count}/{}", programs.len())), "");
    if passed.iter().all(|&count| count == programs.len()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A cell for each device, and the first complaint.
fn row(program: &Program, flags: &[&str]) -> ([String; DEVICES.len()], String) {
    let complaint = |outcome: &Outcome| {
        outcome
            .stderr
            .lines()
            .find(|line| !line.trim().is_empty() && !line.contains(": warning: "))
            .unwrap_or("")
            .to_owned()
    };
    let (folder, built) = try_build(program, flags);
    if !built.succeeded() {
        return (
            DEVICES.map(|_| if built.status == Some(1) { "refused" } else { "not built" }.to_owned()),
            complaint(&built),
        );
    }
    let outcomes = DEVICES.map(|device| run(&folder, program, device, "1"));
    let note = outcomes.iter().find(|outcome| !outcome.succeeded()).map(complaint).unwrap_or_default();
    let cells = outcomes.map(|outcome| match outcome.status {
        Some(0) => "ok".to_owned(),
        Some(STATUS_OF_TIMEOUT) => "hung".to_owned(),
        Some(status) => format!("exit {status}"),
        None => "crashed".to_owned(),
    });
    (cells, note)
}
