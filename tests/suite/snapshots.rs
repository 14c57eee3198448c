//! Diagnostics and acc operations. `INSTA_UPDATE=always` rewrites the snapshots; it cannot hide a lost diagnostic,
//! since each is also marked in the source.

use std::collections::HashMap;

use accc_frontend::diagnostic::Code;
use libtest_mimic::Trial;

use crate::support::{ACCC, Folder, Outcome, Program, outcome, project, trial};

const MARK: &str = "! <- ";

pub fn trials() -> Vec<Trial> {
    let ui = Program::all_in(&project("tests/ui")).into_iter();
    let ir = Program::all_in(&project("tests/ir")).into_iter();
    let ui =
        ui.map(|program| trial(format!("ui::{}", program.name), move || draws_its_diagnostics(&program)));
    let ir =
        ir.map(|program| trial(format!("ir::{}", program.name), move || lowers_to_its_operations(&program)));
    let whole = [
        trial("ui::every_code_has_a_test", every_code_has_a_test),
        trial("ui::every_code_is_explained_by_examples", every_code_is_explained_by_examples),
    ];
    ui.chain(ir).chain(whole).collect()
}

/// The words of each mark, with its line.
pub fn marks(text: &str) -> Vec<(usize, &str)> {
    let lines = (1..).zip(text.lines());
    lines.flat_map(|(number, line)| line.split(MARK).skip(1).map(move |word| (number, word.trim()))).collect()
}

pub fn snapshot(folder: &str, name: &str, text: &str) {
    let path = project(folder).join("snapshots");
    insta::with_settings!({ snapshot_path => path, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Runs where the source is, so that no message holds a folder's name.
fn lower(program: &Program, flags: &[&str]) -> Outcome {
    let (modules, source) = (Folder::with(&[]), &program.files[0]);
    let mut command = modules.command(ACCC);
    command.current_dir(source.parent().unwrap()).args(["--emit=acc", "-J"]).arg(modules.path(""));
    outcome(command.args(program.setting("flags")).args(flags).arg(source.file_name().unwrap()))
}

fn draws_its_diagnostics(program: &Program) {
    let short = lower(program, &["--error-format=short", "-o/dev/null"]);
    let reported: Vec<(usize, &str)> = short
        .stderr
        .lines()
        .map(|line| match line.splitn(4, ':').collect::<Vec<_>>().as_slice() {
            [_, number, _, message] if number.parse::<usize>().is_ok() => (number.parse().unwrap(), *message),
            _ => panic!("a message has no location: {short}"),
        })
        .collect();
    let marks = marks(&program.text);
    for (line, word) in &marks {
        assert!(
            reported.iter().any(|(at, message)| at == line && message.contains(word)),
            "nothing says {word:?} at line {line}: {short}"
        );
    }
    for (line, message) in reported.iter().filter(|(_, message)| !message.starts_with(" remark:")) {
        assert!(marks.iter().any(|(at, _)| at == line), "line {line} has no `{MARK}WORD` mark for{message}");
    }
    let has_errors = reported.iter().any(|(_, message)| message.starts_with(" error:"));
    assert_eq!(short.status, Some(i32::from(has_errors)), "{short}");
    snapshot("tests/ui", &program.name, &lower(program, &[]).stderr);
}

fn every_code_has_a_test() {
    let files = std::fs::read_dir(project("tests/ui/snapshots")).unwrap();
    let shown: String = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let untested: Vec<_> = Code::ALL
        .iter()
        .map(|code| code.name())
        .filter(|name| !shown.contains(&format!("[{name}]: ")))
        .collect();
    assert!(untested.is_empty(), "no file in tests/ui draws {untested:?}");
}

fn every_code_is_explained_by_examples() {
    let folder = Folder::with(&[]);
    for code in Code::ALL.iter().map(|code| code.name()) {
        let text = folder.run(&format!("accc explain {code}")).expect_success();
        let (_, examples) = text.split_once("\nWrong:\n").unwrap();
        let (wrong, right) = examples.split_once("\nRight:\n").unwrap();
        folder.write("wrong.F90", wrong);
        folder.write("right.F90", right);
        let drawn = folder.run("accc -fsyntax-only -Minfo -Wall --error-format=json wrong.F90");
        assert!(drawn.stderr.contains(&format!("\"code\":\"{code}\"")), "no `{code}` from {drawn}");
        let quiet = folder.run(&format!("accc -fsyntax-only -W{code} right.F90"));
        assert!(quiet.succeeded() && quiet.stderr.is_empty(), "the right example of `{code}`: {quiet}");
    }
    folder.run("accc explain E0308").expect_failure(2, "is not a diagnostic code");
}

fn lowers_to_its_operations(program: &Program) {
    let folder = Folder::with(&[("lowered.mlir", &lower(program, &[]).expect_success())]);
    let verified = folder.run("mlir-opt-22 lowered.mlir").expect_success();
    let is_acc = |line: &&str| {
        line.starts_with("acc.") || line.contains(" = acc.") || line.starts_with("} attributes")
    };
    let operations: Vec<_> = verified.lines().map(str::trim).filter(is_acc).collect();
    assert!(!operations.is_empty(), "there are no acc operations");
    snapshot("tests/ir", &program.name, &renumbered(&operations.join("\n")));
}

/// Numbers values by their first appearance, so that a change in the code between operations does not show.
fn renumbered(text: &str) -> String {
    let mut numbers = HashMap::new();
    let mut pieces = text.split('%');
    let mut result = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(
            piece.find(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c)).unwrap_or(piece.len()),
        );
        let next = numbers.len();
        match name
            .strip_prefix('c')
            .is_some_and(|value| value.starts_with(|c: char| c.is_ascii_digit() || c == '-'))
        {
            // `%c4_i32_7` is the seventh clash of names, and has the value 4.
            true => result += &format!("%{}{rest}", name.split('_').next().unwrap_or(name)),
            false => result += &format!("%{}{rest}", numbers.entry(name).or_insert(next)),
        }
    }
    result
}
