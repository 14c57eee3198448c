//! `-fsanitize=acc`. A file of `tests/sanitizer` is linked with `foreign.c`; `! <- WORDS` marks each line to report.

pub mod mutants;

use std::collections::BTreeSet;

use libtest_mimic::Trial;

use crate::programs::{DEVICES, Device, build, run};
use crate::snapshots::{marks, snapshot};
use crate::support::{Folder, Program, outcome, project, trial};

const SANITIZE: &str = "-fsanitize=acc";
const EMU: Device = DEVICES[2];

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![
        trial("sanitizer::the_first_report_ends_the_program", the_first_report_ends_the_program),
        trial("sanitizer::files_are_compiled_apart", files_are_compiled_apart),
        trial("sanitizer::mutants", mutants::of_a_few_samples_are_reported),
    ];
    for program in Program::all_in(&project("tests/sanitizer")) {
        trials.push(trial(format!("sanitizer::{}", program.name), move || draws_its_reports(&program)));
    }
    for program in Program::all_in(&project("samples")).into_iter().filter(runs_on_emu) {
        trials.push(trial(format!("samples::{}::sanitizer", program.name), move || {
            run(&build(&program, &["-O0", SANITIZE]), &program, EMU, "1").expect_ok();
        }));
    }
    trials
}

fn runs_on_emu(program: &Program) -> bool {
    let only = program.setting("devices");
    only.is_empty() || only.contains(&EMU.name)
}

fn draws_its_reports(program: &Program) {
    let file = format!("{}.f90", program.name);
    let folder = Folder::with(&[(&file, &program.text)]);
    outcome(folder.command("cc").arg("-c").arg(project("tests/sanitizer/foreign.c"))).expect_success();
    let marks = marks(&program.text);
    for level in ["-O0", "-O2"] {
        let flags = program.setting("flags").join(" ");
        folder.run(&format!("accc -w {level} {SANITIZE} {flags} {file} foreign.o")).expect_success();
        let ran = folder.run("env ACCC_KEEP_GOING=1 ./a.out");
        let errors = ran.stderr.lines().filter_map(|line| line.strip_prefix(&file)?.split_once(": error["));
        let errors: Vec<(usize, &str)> = errors.map(|(at, text)| (at[1..].parse().unwrap(), text)).collect();
        let lines = |list: &[(usize, &str)]| list.iter().map(|(line, _)| *line).collect::<BTreeSet<_>>();
        assert_eq!(lines(&errors), lines(&marks), "{ran}");
        for (line, words) in &marks {
            let is_said = errors.iter().any(|(at, text)| at == line && text.contains(words));
            assert!(is_said, "nothing says {words:?} at line {line}: {ran}");
        }
        if marks.is_empty() {
            ran.expect_ok();
        } else {
            assert_eq!(ran.status, Some(1), "{ran}");
            snapshot("tests/sanitizer", &program.name, &ran.stderr);
        }
    }
}

const WRITES_ON_THE_DEVICE: &str = "subroutine fill(a)
    integer :: a(10)
    !$acc kernels copyin(a)
    a = 1
    !$acc end kernels
    end";

const READS_ON_THE_HOST: &str = "integer :: a(10) = 0
    call fill(a)
    print '(a)', 'before'
    print '(i0)', a(2)
    print '(i0)', a(3)
    end";

fn the_first_report_ends_the_program() {
    let folder = Folder::with(&[("fill.f90", WRITES_ON_THE_DEVICE), ("main.f90", READS_ON_THE_HOST)]);
    let ran = folder.run(&format!("accc run {SANITIZE} fill.f90 main.f90"));
    assert_eq!((ran.stdout.as_str(), ran.stderr.matches("error[").count()), ("before\n", 1), "{ran}");
    ran.expect_failure(1, "main.f90:4: error[dropped]");
}

/// The link needs no option, and the kernels of a file that was compiled for plain emu are checked too.
fn files_are_compiled_apart() {
    let folder = Folder::with(&[("fill.f90", WRITES_ON_THE_DEVICE), ("main.f90", READS_ON_THE_HOST)]);
    folder.run("accc -c -acc=emu fill.f90").expect_success();
    folder.run(&format!("accc -c {SANITIZE} main.f90")).expect_success();
    folder.run("accc main.o fill.o").expect_success();
    folder.run("./a.out").expect_failure(1, "main.f90:4: error[dropped]");
}
