//! Seeded random programs, each of which must print the same under gfortran without OpenACC and under accc on every
//! device. `--generate FIRST COUNT [DEVICE... LEVEL]` runs more of them than the tests do, and `--generate-sequential` likewise.

mod program;
mod sequential;
mod statements;

use std::process::ExitCode;

use libtest_mimic::Trial;
use rayon::prelude::*;

use crate::programs::{ALL_DEVICES, DEVICES};
use crate::support::{Folder, trial};
use program::Node;

#[derive(Clone, Copy)]
pub struct Generator {
    name: &'static str,
    generate: fn(u64) -> Node,
    /// A file that is compiled first.
    library: Option<&'static str>,
    seeds_in_the_tests: u64,
}

pub const PARALLEL: Generator =
    Generator { name: "seed", generate: program::generate, library: None, seeds_in_the_tests: 12 };
pub const SEQUENTIAL: Generator = Generator {
    name: "sequential",
    generate: sequential::generate,
    library: Some(sequential::LIBRARY),
    seeds_in_the_tests: 6,
};

pub fn trials() -> Vec<Trial> {
    let of = |generator: Generator| {
        let check = move |seed| move || assert_eq!(shrunk_failure(generator, seed, &[]), None, "seed {seed}");
        (0..generator.seeds_in_the_tests)
            .map(move |seed| trial(format!("generated::{}_{seed}", generator.name), check(seed)))
    };
    [PARALLEL, SEQUENTIAL].into_iter().flat_map(of).collect()
}

pub fn run_many(generator: Generator, first: u64, count: u64, only: &[String]) -> ExitCode {
    let report = |seed| {
        shrunk_failure(generator, seed, only).inspect(|report| println!("! seed {seed}\n{report}")).is_some()
    };
    let failed = (first..first + count).into_par_iter().filter(|&seed| report(seed)).count();
    println!("{} passed, {failed} failed", count as usize - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The smallest part of the seed's program that still fails, and how.
fn shrunk_failure(generator: Generator, seed: u64, only: &[String]) -> Option<String> {
    let mut program = (generator.generate)(seed);
    let mut failure = disagreement(&program, generator.library, seed, only)?;
    let mut candidate = 0;
    while let Some(smaller) = program.without(candidate) {
        match disagreement(&smaller, generator.library, seed, only) {
            Some(still) => (program, failure) = (smaller, still),
            None => candidate += 1,
        }
    }
    Some(format!("{program}\n{failure}"))
}

/// `only` is empty, or holds some devices and then one level of optimisation, to save time.
fn disagreement(program: &Node, library: Option<&str>, seed: u64, only: &[String]) -> Option<String> {
    let folder = Folder::with(&[("p.f90", &program.to_string())]);
    folder.add_simulator();
    library.inspect(|text| folder.write("library.f90", text));
    let files = if library.is_some() { "library.f90 p.f90" } else { "p.f90" };
    folder
        .run(&format!("gfortran -fcheck=bounds -ffree-line-length-none {files} -o oracle"))
        .expect_success();
    _ = std::fs::remove_file(folder.path("library.mod"));
    let expected = folder.run("./oracle").expect_success();
    let differs = |line: &str| {
        let found = folder.run(line);
        (!found.succeeded() || found.stdout != expected).then(|| format!("expected\n{expected}from {found}"))
    };
    let (levels, targets) = match only {
        [] => (vec!["-O0", "-O3"], ALL_DEVICES.join(" ")),
        [devices @ .., level] => {
            (vec![level.as_str()], format!("-acc={} -gpu=sm_90", devices.join(",").replace("nvidia", "gpu")))
        }
    };
    let at_level = |level: &&str| {
        let built = folder.run(&format!("accc {level} {targets} {files}"));
        if !built.succeeded() {
            return Some(built.to_string());
        }
        let mut devices = DEVICES
            .into_iter()
            .filter(|device| only.is_empty() || only.iter().any(|name| name == device.name));
        let report = devices.find_map(|device| {
            differs(&format!("env {} ./a.out", device.settings(&seed.to_string()).join(" ")))
        });
        report.map(|report| format!("at {level}, {report}"))
    };
    // The programs are right, so a report of the sanitizer is a false one.
    let checked = only.is_empty().then(|| differs(&format!("accc run -O0 -fsanitize=acc {files}")));
    checked.flatten().or_else(|| levels.iter().find_map(at_level))
}
