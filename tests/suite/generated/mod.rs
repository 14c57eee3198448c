//! Seeded random programs, each of which must print the same under gfortran without OpenACC and under accc on every
//! device. `--generate FIRST COUNT` runs more of them than the tests do.

mod program;
mod statements;

use std::process::ExitCode;

use libtest_mimic::Trial;
use rayon::prelude::*;

use crate::programs::{CPU_DEVICES, DEVICES};
use crate::support::{Folder, trial};
use program::Node;

const SEEDS_IN_THE_TESTS: u64 = 12;

pub fn trials() -> Vec<Trial> {
    let check = |seed| move || assert_eq!(shrunk_failure(seed), None, "seed {seed}");
    (0..SEEDS_IN_THE_TESTS).map(|seed| trial(format!("generated::seed_{seed}"), check(seed))).collect()
}

pub fn run_many(first: u64, count: u64) -> ExitCode {
    let report = |seed| shrunk_failure(seed).inspect(|report| println!("! seed {seed}\n{report}")).is_some();
    let failed = (first..first + count).into_par_iter().filter(|&seed| report(seed)).count();
    println!("{} passed, {failed} failed", count as usize - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// The smallest part of the seed's program that still fails, and how.
fn shrunk_failure(seed: u64) -> Option<String> {
    let mut program = program::generate(seed);
    let mut failure = disagreement(&program, seed)?;
    let mut candidate = 0;
    while let Some(smaller) = program.without(candidate) {
        match disagreement(&smaller, seed) {
            Some(still) => (program, failure) = (smaller, still),
            None => candidate += 1,
        }
    }
    Some(format!("{program}\n{failure}"))
}

fn disagreement(program: &Node, seed: u64) -> Option<String> {
    let folder = Folder::with(&[("p.f90", &program.to_string())]);
    folder.run("gfortran -fcheck=bounds -ffree-line-length-none p.f90 -o oracle").expect_success();
    let expected = folder.run("./oracle").expect_success();
    // The programs are right, so a report of the sanitizer is a false one.
    let checked = folder.run("accc run -O0 -fsanitize=acc p.f90");
    if !checked.succeeded() || checked.stdout != expected {
        return Some(format!("expected\n{expected}from {checked}"));
    }
    ["-O0", "-O3"].into_iter().find_map(|level| {
        let built = folder.run(&format!("accc {level} {CPU_DEVICES} p.f90"));
        if !built.succeeded() {
            return Some(built.to_string());
        }
        DEVICES.into_iter().find_map(|device| {
            let warp = device.warp.unwrap_or("32");
            let found = folder.run(&format!(
                "env ACC_DEVICE_TYPE={} ACCC_EMU_WARP={warp} ACCC_EMU_SEED={seed} ./a.out",
                device.name
            ));
            (!found.succeeded() || found.stdout != expected)
                .then(|| format!("at {level}, expected\n{expected}from {found}"))
        })
    })
}
