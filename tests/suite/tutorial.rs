//! Follows `docs/tutorial.md`: writes its program, makes its edits, and runs its commands.

use std::path::Path;

use libtest_mimic::Trial;

use crate::support::{ACCC, Folder, outcome, project, trial};

const PROGRAM: &str = "plate.f90";

pub fn trials() -> Vec<Trial> {
    vec![trial("tutorial", follow)]
}

fn follow() {
    let (page, folder) = (std::fs::read_to_string(project("docs/tutorial.md")).unwrap(), Folder::with(&[]));
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("fortran", text) => folder.write(PROGRAM, text),
            ("diff", text) => apply(&folder, text),
            ("console", text) => {
                for session in format!("\n{text}").split("\n$ ").skip(1) {
                    let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
                    run(&folder, command, shown);
                    commands += 1;
                }
            }
            (kind, _) => panic!("a block of `{kind}` would go untested"),
        }
    }
    assert!(commands > 0);
}

fn apply(folder: &Folder, diff: &str) {
    let side = |other| {
        diff.lines()
            .filter(|line| !line.starts_with(other))
            .map(|line| format!("\n{}", &line[1..]))
            .collect::<String>()
    };
    let (text, old) = (folder.read(PROGRAM), side('+'));
    assert_eq!(text.matches(&old).count(), 1, "{diff}");
    folder.write(PROGRAM, text.replace(&old, &side('-')));
}

/// In what is shown, `...` stands for any lines.
fn run(folder: &Folder, command: &str, shown: &str) {
    let path = format!("{}:{}", Path::new(ACCC).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let printed =
        outcome(folder.command("sh").env("PATH", path).arg("-c").arg(format!("{command} 2>&1"))).stdout;
    let (actual, expected) = (without_times(&printed), without_times(shown));
    let mut rest = actual.as_str();
    for (index, piece) in expected.split("...\n").enumerate() {
        let at = rest.find(piece).filter(|&at| index > 0 || at == 0);
        rest = &rest[at.unwrap_or_else(|| panic!("`{command}` did not print\n{piece}but\n{printed}"))
            + piece.len()..];
    }
    assert!(rest.is_empty() || expected.ends_with("...\n"), "`{command}` also printed\n{rest}");
}

/// Times have three decimals, and their width moves the columns.
fn without_times(text: &str) -> String {
    let is_time =
        |word: &str| word.parse::<f64>().is_ok() && word.split_once('.').is_some_and(|it| it.1.len() == 3);
    let line = |line: &str| {
        line.split_whitespace().filter(|word| !is_time(word)).collect::<Vec<_>>().join(" ") + "\n"
    };
    text.lines().map(line).collect()
}
