//! Seeded random programs, each of which must print the same under gfortran without OpenACC and under accc on every
//! device. `--generate FIRST COUNT [DEVICE... LEVEL]` runs more of them than the tests do.

mod program;
mod statements;

use std::process::ExitCode;

use libtest_mimic::Trial;
use rayon::prelude::*;

use crate::programs::{ALL_DEVICES, DEVICES};
use crate::support::{Folder, trial};
use program::Node;

const SEEDS_IN_THE_TESTS: u64 = 12;

pub fn trials() -> Vec<Trial> {
    let check = |seed| move || assert_eq!(shrunk_failure(seed, &[]), None, "seed {seed}");
    (0..SEEDS_IN_THE_TESTS).map(|seed| trial(format!("generated::seed_{seed}"), check(seed))).collect()
}

pub fn run_many(first: u64, count: u64, only: &[String]) -> ExitCode {
    let report =
        |seed| shrunk_failure(seed, only).inspect(|report| println!("! seed {seed}\n{report}")).is_some();
    let failed = (first..first + count).into_par_iter().filter(|&seed| report(seed)).count();
    println!("{} passed, {failed} failed", count as usize - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The smallest part of the seed's program that still fails, and how.
fn shrunk_failure(seed: u64, only: &[String]) -> Option<String> {
    let mut program = program::generate(seed);
    let mut failure = disagreement(&program, seed, only)?;
    let mut candidate = 0;
    while let Some(smaller) = program.without(candidate) {
        match disagreement(&smaller, seed, only) {
            Some(still) => (program, failure) = (smaller, still),
            None => candidate += 1,
        }
    }
    Some(format!("{program}\n{failure}"))
}

/// `only` is empty, or holds some devices and then one level of optimisation, to save time.
fn disagreement(program: &Node, seed: u64, only: &[String]) -> Option<String> {
    let folder = Folder::with(&[("p.f90", &program.to_string())]);
    folder.add_simulator();
    folder.run("gfortran -fcheck=bounds -ffree-line-length-none p.f90 -o oracle").expect_success();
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
        let built = folder.run(&format!("accc {level} {targets} p.f90"));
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
    let checked = only.is_empty().then(|| differs("accc run -O0 -fsanitize=acc p.f90"));
    checked.flatten().or_else(|| levels.iter().find_map(at_level))
}
