//! `--mutate FOLDER`: takes one data clause, `update`, `wait` or `atomic` at a time from right programs, or weakens a
//! clause, and counts how many of the mutants that go wrong on emu the sanitizer reports.

use std::path::Path;
use std::process::ExitCode;

use rayon::prelude::*;

use super::{EMU, SANITIZE, runs_on_emu};
use crate::programs::{build, run, try_build};
use crate::support::{Folder, Program, project};

const PERCENT_TO_REPORT: usize = 95;
const SEEDS: [&str; 3] = ["1", "2", "3"];
const SENTINEL: &str = "!$acc";

/// Each clause that may be removed, and those that move less in its place.
const CLAUSES: [(&str, &[&str]); 6] = [
    ("copy", &["copyin", "copyout"]),
    ("copyin", &["create"]),
    ("copyout", &["create", "delete"]),
    ("create", &[]),
    ("present", &[]),
    ("wait", &[]),
];

struct Mutant {
    file: usize,
    line: usize,
    is_removal: bool,
    change: String,
    text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// The compiler refuses it, or it runs as before.
    Harmless,
    /// By the sanitizer.
    Reported,
    /// By the runtime, with or without the sanitizer: `not present`, for one.
    Stopped,
    Missed,
}

/// Continued directives become one line, and the lines keep their numbers.
fn joined_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for index in (1..lines.len()).rev() {
        let head = lines[index - 1].strip_suffix('&').filter(|head| head.trim_start().starts_with(SENTINEL));
        if let Some((head, tail)) = head.zip(lines[index].trim_start().strip_prefix(SENTINEL)) {
            lines[index - 1] = format!("{head} {}", tail.trim_start().trim_start_matches('&'));
            lines[index].clear();
        }
    }
    lines
}

/// A directive's words, each with its parentheses.
fn words(directive: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = move |character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0 && matches!(character, ' ' | ',')
    };
    directive.split(separates).filter(|word| !word.is_empty()).collect()
}

fn keyword(word: &str) -> &str {
    word.split('(').next().unwrap_or(word)
}

/// What each mutation does, whether it is a removal, and the line that it leaves.
fn mutations(line: &str) -> Vec<(String, bool, String)> {
    let whole = || vec![(format!("without `{}`", line.trim()), true, String::new())];
    let Some(words) = line.trim_start().strip_prefix(SENTINEL).map(words) else {
        let is_needed =
            ["call acc_wait", "call acc_update"].iter().any(|it| line.trim_start().starts_with(it));
        return if is_needed { whole() } else { Vec::new() };
    };
    let is_standalone = words.first().is_some_and(|it| matches!(keyword(it), "update" | "wait" | "atomic"));
    let mut found = if is_standalone { whole() } else { Vec::new() };
    for (index, word) in words.iter().enumerate().skip(1) {
        let Some((name, weaker)) = CLAUSES.iter().find(|(name, _)| *name == keyword(word)) else { continue };
        let with = |new: &str| {
            format!("{SENTINEL} {} {new} {}", words[..index].join(" "), words[index + 1..].join(" "))
        };
        let moves_data =
            |word: &&&str| word.contains('(') && !matches!(keyword(word), "async" | "wait" | "if");
        let is_all_it_does = matches!(words[0], "enter" | "exit" | "declare")
            && *name != "wait"
            && words.iter().filter(moves_data).count() == 1;
        found.push((
            format!("without `{word}`"),
            true,
            if is_all_it_does { String::new() } else { with("") },
        ));
        for new in
            weaker.iter().filter(|&&new| *name != "copyout" || (new == "delete") == (words[0] == "exit"))
        {
            found.push((format!("`{new}` for `{word}`"), false, with(&word.replacen(name, new, 1))));
        }
    }
    found
}

fn mutants(program: &Program) -> Vec<Mutant> {
    let mut mutants = Vec::new();
    for (file, path) in program.files.iter().enumerate() {
        let lines = joined_lines(&accc_frontend::source::read(path).unwrap());
        for (index, line) in lines.iter().enumerate() {
            for (change, is_removal, new) in mutations(line) {
                let mut changed = lines.clone();
                changed[index] = new;
                if line.contains("$acc atomic") {
                    let end = changed[index + 1..].iter_mut().find(|it| it.contains(SENTINEL));
                    end.filter(|it| it.contains("end atomic")).into_iter().for_each(String::clear);
                }
                mutants.push(Mutant { file, line: index + 1, is_removal, change, text: changed.join("\n") });
            }
        }
    }
    mutants
}

fn fate(original: &Program, expected: &str, mutant: &Mutant) -> Fate {
    let (folder, mut program) = (Folder::with(&[]), original.clone());
    let name = original.files[mutant.file].file_name().unwrap().to_string_lossy();
    folder.write(&name, &mutant.text);
    program.files[mutant.file] = folder.path(&name);
    let (plain, built) = try_build(&program, &["-O0", "-acc=emu"]);
    let goes_wrong = |seed: &&str| {
        let ran = run(&plain, &program, EMU, seed);
        !ran.succeeded() || ran.stdout != expected
    };
    if !built.succeeded() || !SEEDS.iter().any(goes_wrong) {
        return Fate::Harmless;
    }
    match run(&build(&program, &["-O0", SANITIZE]), &program, EMU, SEEDS[0]) {
        ran if ran.stderr.contains(": error[") => Fate::Reported,
        ran if ran.stderr.contains(": error: ") => Fate::Stopped,
        _ => Fate::Missed,
    }
}

fn fates(program: &Program) -> Vec<(Mutant, Fate)> {
    let mutants = mutants(program);
    if mutants.is_empty() {
        return Vec::new();
    }
    let expected = run(&build(program, &["-O0", "-acc=emu"]), program, EMU, SEEDS[0]).expect_success();
    let fates: Vec<Fate> = mutants.par_iter().map(|mutant| fate(program, &expected, mutant)).collect();
    mutants.into_iter().zip(fates).collect()
}

pub fn print(folder: &Path) -> ExitCode {
    let mut all = Vec::new();
    for program in Program::all_in(folder).iter().filter(|program| runs_on_emu(program)) {
        for (mutant, fate) in fates(program) {
            if fate == Fate::Missed {
                println!(
                    "{}:{}: missed: {}",
                    program.files[mutant.file].display(),
                    mutant.line,
                    mutant.change
                );
            }
            all.push((mutant.is_removal, fate));
        }
    }
    println!("{:10}{:>9}{:>10}{:>10}{:>9}{:>8}", "", "mutants", "harmless", "reported", "stopped", "missed");
    let mut passes = true;
    for (title, is_removal) in [("removed", true), ("weakened", false)] {
        let [harmless, reported, stopped, missed] =
            [Fate::Harmless, Fate::Reported, Fate::Stopped, Fate::Missed]
                .map(|fate| all.iter().filter(|&&it| it == (is_removal, fate)).count());
        let wrong = reported + stopped + missed;
        println!("{title:10}{:9}{harmless:10}{reported:10}{stopped:9}{missed:8}", harmless + wrong);
        passes &= 100 * (reported + stopped) >= PERCENT_TO_REPORT * wrong;
    }
    if passes { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub(super) fn of_a_few_samples_are_reported() {
    let samples = Program::all_in(&project("samples"));
    let chosen = samples.iter().filter(|sample| matches!(sample.name.as_str(), "jacobi" | "queue_routines"));
    let all: Vec<_> = chosen.flat_map(fates).collect();
    let missed: Vec<_> =
        all.iter().filter(|(_, fate)| *fate == Fate::Missed).map(|(it, _)| &it.change).collect();
    // After that one the sample only sees `acc_async_test_all` fail, and touches no data early.
    assert_eq!(missed, ["without `call acc_wait_all()`"]);
    assert!(all.iter().filter(|(_, fate)| *fate == Fate::Reported).count() >= 8);
}
