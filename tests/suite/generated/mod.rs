//! Seeded random programs, each of which must print the same under gfortran without OpenACC and under accc on every
//! device. `--generate FIRST COUNT [DEVICE... LEVEL]` runs more of them than the tests do, and `--generate-sequential`
//! likewise. With `ACCC_UNDER_TEST=PATH`, they judge that compiler.

mod bench;
mod program;
mod sequential;
mod statements;
mod steps;

use std::ops::Range;
use std::process::ExitCode;

use libtest_mimic::Trial;
use rayon::prelude::*;

use crate::support::trial;
use bench::Bench;
use program::Node;

#[derive(Clone, Copy)]
pub struct Generator {
    name: &'static str,
    generate: fn(u64) -> Node,
    /// The files of `library/` that its programs use. With any, a program is the subroutine `seed_N`.
    library: &'static [&'static str],
    /// How many programs share an executable.
    batch: u64,
    seeds_in_the_tests: u64,
}

pub const PARALLEL: Generator =
    Generator { name: "seed", generate: program::generate, library: &[], batch: 1, seeds_in_the_tests: 12 };
pub const SEQUENTIAL: Generator = Generator {
    name: "sequential",
    generate: sequential::generate,
    library: &sequential::LIBRARY,
    batch: 25,
    seeds_in_the_tests: 12,
};

impl Generator {
    fn batches(self, first: u64, count: u64) -> Vec<Range<u64>> {
        let end = first + count;
        (first..end).step_by(self.batch as usize).map(|start| start..end.min(start + self.batch)).collect()
    }
}

pub fn trials() -> Vec<Trial> {
    let of = |generator: Generator| {
        generator.batches(0, generator.seeds_in_the_tests).into_iter().map(move |seeds| {
            trial(format!("generated::{}_{}", generator.name, seeds.start), move || {
                let reports = failures(generator, &Bench::new(generator.library, &[]), seeds);
                assert!(reports.is_empty(), "{}", reports.concat());
            })
        })
    };
    [PARALLEL, SEQUENTIAL].into_iter().flat_map(of).collect()
}

pub fn run_many(generator: Generator, first: u64, count: u64, only: &[String]) -> ExitCode {
    let bench = Bench::new(generator.library, only);
    let reports =
        generator.batches(first, count).into_par_iter().flat_map(|it| failures(generator, &bench, it));
    let failed = reports.inspect(|report| println!("{report}")).count();
    println!("{} passed, {failed} failed", count as usize - failed);
    if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// A report for each seed that fails. A batch that fails is halved until the seeds at fault stand alone.
fn failures(generator: Generator, bench: &Bench, seeds: Range<u64>) -> Vec<String> {
    let programs: Vec<_> = seeds.clone().map(|seed| (seed, (generator.generate)(seed))).collect();
    let Some(failure) = bench.disagreement(&programs) else { return Vec::new() };
    if let [(seed, program)] = &programs[..] {
        return vec![shrunk(bench, *seed, program.clone(), failure)];
    }
    let middle = seeds.start.midpoint(seeds.end);
    let reports =
        [seeds.start..middle, middle..seeds.end].map(|half| failures(generator, bench, half)).concat();
    if reports.is_empty() { vec![format!("! seeds {seeds:?}, only together\n{failure}")] } else { reports }
}

/// The smallest part of the seed's program that still fails, and how.
fn shrunk(bench: &Bench, seed: u64, mut program: Node, mut failure: String) -> String {
    let mut candidate = 0;
    while let Some(smaller) = program.without(candidate) {
        match bench.disagreement(&[(seed, smaller.clone())]) {
            Some(still) => (program, failure) = (smaller, still),
            None => candidate += 1,
        }
    }
    format!("! seed {seed}\n{program}\n{failure}")
}
