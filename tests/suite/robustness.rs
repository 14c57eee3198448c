//! Whatever the input and whatever goes wrong, accc says why, and loses and leaves nothing.

use std::panic::catch_unwind;
use std::process::{Command, Stdio};

use accc_frontend::diagnostic::{Format, render};
use accc_frontend::{sema, syntax};
use libtest_mimic::Trial;

use crate::command_line::{BROKEN, HELLO};
use crate::support::{ACCC, Folder, Outcome, Program, outcome, project};

pub fn trials() -> Vec<Trial> {
    crate::support::trials![
        "robustness":
        an_input_is_never_overwritten,
        a_failure_leaves_the_old_output,
        a_full_disk_leaves_the_old_output,
        an_interrupt_leaves_no_temporary_file,
        a_crash_is_reported_as_an_internal_error,
        source_may_be_saved_in_any_usual_way,
        what_is_past_a_limit_is_refused,
        what_is_just_within_the_limits_compiles,
        some_lines_of_the_samples_may_be_cut_or_deleted,
    ]
}

fn an_input_is_never_overwritten() {
    let folder = Folder::with(&[
        ("main.F90", "#include \"part.h\"\nend\n"),
        ("part.h", "n = 1\n"),
        ("old.o", "object"),
        HELLO,
    ]);
    std::os::unix::fs::symlink("main.F90", folder.path("alias")).unwrap();
    for line in [
        "accc -E main.F90 -o ./main.F90",
        "accc main.F90 -o alias",
        "accc main.F90 -o part.h",
        "accc main.F90 old.o -o old.o",
    ] {
        folder.run(line).expect_failure(2, "would overwrite the input");
    }
    folder.run("accc -o hello.f90 main.F90").expect_failure(2, "has the name of a Fortran source");
    assert_eq!(
        [folder.read("part.h"), folder.read("old.o"), folder.read("hello.f90")],
        ["n = 1\n", "object", HELLO.1]
    );
}

fn a_failure_leaves_the_old_output() {
    let folder = Folder::with(&[BROKEN, ("unlinked.f90", "call nowhere\nend"), ("program", "old")]);
    folder.run("env TMPDIR=. {accc} broken.f90 -o program").expect_failure(1, "expected an expression");
    folder.run("env TMPDIR=. {accc} unlinked.f90 -o program").expect_failure(1, "undefined symbol: nowhere_");
    assert_eq!(folder.read("program"), "old");
    assert_eq!(folder.names(), ["broken.f90", "program", "unlinked.f90"]);
}

/// Runs accc after a command of the shell, such as `ulimit`.
fn after(folder: &Folder, setting: &str, arguments: &str) -> Outcome {
    let script = format!("{setting} && TMPDIR=. exec \"$0\" {arguments}");
    outcome(folder.command("sh").args(["-c", &script, ACCC]))
}

fn a_full_disk_leaves_the_old_output() {
    let folder = Folder::with(&[HELLO, ("m.f90", "module m\nend"), ("m.mod", "old"), ("output", "old")]);
    for arguments in ["-c hello.f90 -o output", "hello.f90 -o output", "-fsyntax-only m.f90"] {
        after(&folder, "ulimit -f 0", arguments).expect_failure(1, "cannot write");
    }
    folder.run("accc -c hello.f90 -o /dev/full").expect_failure(1, "No space left");
    assert_eq!([folder.read("output"), folder.read("m.mod")], ["old", "old"]);
    assert_eq!(folder.names(), ["hello.f90", "m.f90", "m.mod", "output"]);
}

/// Sends a signal to an accc that is at work, and checks that it leaves nothing behind.
fn signalled(signal: &str) -> std::process::Output {
    let folder = Folder::with(&[]);
    folder.run("mkfifo slow.f90").expect_success();
    let mut accc = Command::new(ACCC);
    accc.arg("slow.f90").env("TMPDIR", ".").current_dir(folder.path("")).stderr(Stdio::piped());
    let accc = accc.spawn().unwrap();
    // This returns once accc is reading, and so has made its folder.
    let _writer = std::fs::File::create(folder.path("slow.f90")).unwrap();
    assert_eq!(folder.names().len(), 2);
    outcome(folder.command("sh").args(["-c", &format!("kill -{signal} {}", accc.id())])).expect_success();
    let ended = accc.wait_with_output().unwrap();
    assert_eq!(folder.names(), ["slow.f90"]);
    ended
}

fn an_interrupt_leaves_no_temporary_file() {
    assert_eq!(signalled("TERM").status.code(), None);
}

fn a_crash_is_reported_as_an_internal_error() {
    let ended = signalled("SEGV");
    let report = String::from_utf8(ended.stderr).unwrap();
    assert_eq!(ended.status.code(), Some(70));
    assert!(report.contains("internal error: SIGSEGV") && report.contains("Please report it"), "{report}");
}

/// The program that a file gives, without the positions in it.
fn lowered(name: &str, bytes: &[u8]) -> String {
    let folder = Folder::with(&[]);
    folder.write(name, bytes);
    let assembly =
        outcome(folder.command(ACCC).args(["-O0", "-noacc", "--emit=llvm", name])).expect_success();
    assembly.lines().filter(|line| !line.contains(".f90") && !line.contains(".F")).collect()
}

fn source_may_be_saved_in_any_usual_way() {
    let free = "#define TWICE(x) \\\n  2*x\nsubroutine s(a, n) ! note\n  character(4) :: a\n  n = TWICE(n) + &\n  & 1\n  a = '12&\n  &34'\nend\n";
    let fixed = "c note\n      subroutine s(a, n)\n      character*4 a\n      n = 2*n +\n     1 1\n      a = '1234'\n      end\n";
    for (extension, text, indent) in [("F90", free, "  "), ("F", fixed, "      ")] {
        let expected = lowered(&format!("plain.{extension}"), text.as_bytes());
        let (before, after) = text.split_once("note").unwrap();
        let upper = text.to_uppercase().replace("#DEFINE", "#define");
        let saved: [Vec<u8>; 8] = [
            text.replace('\n', "\r\n").into(),
            text.replace('\n', "\r").into(),
            format!("\u{feff}{text}").into(),
            text.replace(&format!("\n{indent}"), "\n\t").into(),
            upper.into(),
            text.replace("note", "café 𝛑").into(),
            [before.as_bytes(), b"caf\xe9", after.as_bytes()].concat(),
            text.trim_end().into(),
        ];
        for bytes in saved {
            let found = lowered(&format!("my files/été 1.{extension}"), &bytes);
            assert_eq!(found, expected, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

/// `line` gives the text that defines each name from the one before.
fn doubling(first: &str, line: impl Fn(usize) -> String, last: &str) -> String {
    [first.to_owned(), (1..=50).map(line).collect(), last.to_owned()].concat()
}

fn within_2_gb(text: &str) -> Outcome {
    let folder = Folder::with(&[("a.F90", text)]);
    after(&folder, "ulimit -v 2000000", "-O0 -c --error-format=json a.F90")
}

fn what_is_past_a_limit_is_refused() {
    for text in [
        format!("x = {}1", "(".repeat(201)),
        format!("x = 1{}", " + y".repeat(5_001)),
        "if (x > 0) then\n".repeat(201),
        format!("#if {}", "(".repeat(201)),
        "#include \"a.F90\"\n".repeat(2),
        "\n".repeat(1_000_001),
        doubling("#define M0\n", |n| format!("#define M{n} M{0} M{0}\n", n - 1), "M50"),
        doubling("type t0\nend type\n", |n| format!("type t{n}\ntype(t{}) a, b\nend type\n", n - 1), ""),
        (0..300).map(|n| format!("integer, parameter :: p{n} = p{}\n", n + 1)).collect(),
        "integer, parameter :: a(*) = [(i, i = 1, 2000000000)]".into(),
        "integer, parameter :: a(200, 200) = 1, b = sum(matmul(a, a))".into(),
        "character(*), parameter :: s = repeat('x', 2000000000)".into(),
        "real :: a(200000000) = 1".into(),
    ] {
        within_2_gb(&(text + "\nend")).expect_failure(1, "\"code\":\"limit\"");
    }
    let folder = Folder::with(&[]);
    std::os::unix::fs::symlink("/dev/zero", folder.path("endless.f90")).unwrap();
    after(&folder, "ulimit -v 2000000", "endless.f90").expect_failure(1, "a source file may come to");
}

fn what_is_just_within_the_limits_compiles() {
    let [opened, ended] = ["if (x > 0) then\n", "end if\n"].map(|line| line.repeat(195));
    let [left, right] = ["(", ")"].map(|bracket| bracket.repeat(195));
    let sum = " + y".repeat(4_500);
    within_2_gb(&format!("{opened}!$acc serial\nx = {left}x{sum}{right}\n!$acc end serial\n{ended}end"))
        .expect_success();
}

fn some_lines_of_the_samples_may_be_cut_or_deleted() {
    damage_samples(40);
}

/// At one line in `spacing`: deletes the line, cuts it short, and cuts the file off there. The front end must answer
/// with a program or with errors that have a place. Returns how many texts were tried.
pub fn damage_samples(spacing: usize) -> usize {
    let mut random = fastrand::Rng::with_seed(1);
    let mut tried = 0;
    for path in Program::all_in(&project("samples")).into_iter().flat_map(|program| program.files) {
        let (name, text) = (path.to_string_lossy(), std::fs::read_to_string(&path).unwrap());
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        for number in (random.usize(..spacing)..lines.len()).step_by(spacing) {
            let (before, line, after) =
                (lines[..number].concat(), lines[number], lines[number + 1..].concat());
            let indent = line.len() - line.trim_start().len();
            let part = &line[..line.floor_char_boundary(random.usize(indent..=line.len()))];
            for damaged in
                [format!("{before}{after}"), format!("{before}{part}\n{after}"), format!("{before}{part}")]
            {
                assert!(
                    catch_unwind(|| check(&name, &damaged)).is_ok(),
                    "at {name}:{}, in:\n{damaged}",
                    number + 1
                );
                tried += 1;
            }
        }
    }
    tried
}

fn check(name: &str, text: &str) {
    let analysis = sema::analyse(syntax::parse_text(name, text, &Default::default()), &Default::default());
    let mut errors = analysis.diagnostics.iter().filter(|it| it.is_error());
    assert_eq!(analysis.program.is_none(), errors.clone().count() > 0);
    assert!(errors.all(|error| !error.span.is_nowhere()));
    render(&analysis.diagnostics, &analysis.sources, Format::Human { colour: false });
}
