//! `-g`: what gdb shows, and that the code stays as it is.
//!
//! A script of `tests/debugger/` has a command on each line. `@NAME` is the line of a program there with the comment
//! `! @NAME`, and a comment after a command is what it must print, with `...` for any text.

use std::fs;

use libtest_mimic::Trial;

use crate::programs::ptxas;
use crate::support::{Folder, Program, outcome, project, trial, trials};

pub fn trials() -> Vec<Trial> {
    let sessions = [
        ("host", "host", "-g"),
        ("optimised", "host", "-g -O2"),
        ("kernels", "kernels", "-g -acc=host"),
        ("kernels", "kernels", "-g -acc=multicore"),
        ("kernels", "kernels", "-g -acc=emu"),
        ("threads", "threads", "-g -fopenmp"),
    ];
    let sessions = sessions.map(|(script, program, flags)| {
        trial(format!("debugger::{script}{}", flags.replace(' ', "")), move || {
            let folder = sources();
            folder.run(&format!("accc {flags} -c grid.f90")).expect_success();
            folder.run(&format!("accc {flags} {program}.f90 grid.o")).expect_success();
            debug(&folder, script);
        })
    });
    let others = trials!["debugger":
        acc_ir_keeps_the_variables,
        optimised_code_stays_as_it_is,
        gpu_code_has_lines,
    ];
    sessions.into_iter().chain(others).collect()
}

fn sources() -> Folder {
    let folder = Folder::with(&[]);
    for program in Program::all_in(&project("tests/debugger")) {
        folder.write(&format!("{}.f90", program.name), program.text);
    }
    folder
}

fn with_lines(command: &str, programs: &[Program]) -> String {
    let place = |mark: &str| {
        programs.iter().find_map(|program| {
            let line = program.text.lines().position(|it| it.ends_with(&format!("! {mark}")))?;
            Some(format!("{}.f90:{}", program.name, line + 1))
        })
    };
    let words = command
        .split(' ')
        .map(|word| if word.starts_with('@') { place(word).expect(word) } else { word.into() });
    words.collect::<Vec<_>>().join(" ")
}

fn fits(text: &str, pattern: &str) -> bool {
    let Some((first, later)) = pattern.split_once("...") else { return text == pattern };
    text.strip_prefix(first)
        .is_some_and(|rest| (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|it| fits(it, later))))
}

fn debug(folder: &Folder, script: &str) {
    const SEPARATOR: &str = "~~~";
    let script = fs::read_to_string(project(&format!("tests/debugger/{script}.gdb"))).unwrap();
    let programs = Program::all_in(&project("tests/debugger"));
    let mut steps: Vec<(String, Option<&str>)> = Vec::new();
    for line in script.lines().filter(|it| !it.is_empty()) {
        match line.strip_prefix("# ") {
            Some(expected) => steps.last_mut().unwrap().1 = Some(expected),
            None => steps.push((with_lines(line, &programs), None)),
        }
    }
    let mut gdb = folder.command("gdb");
    gdb.args(["-batch", "-nx", "a.out"]).env_remove("DEBUGINFOD_URLS");
    for (command, _) in &steps {
        gdb.args(["-ex", &format!("echo {SEPARATOR}"), "-ex", command]);
    }
    let session = outcome(&mut gdb);
    let answers: Vec<&str> = session.stdout.split(SEPARATOR).skip(1).map(str::trim).collect();
    assert_eq!(answers.len(), steps.len(), "{session}");
    for ((command, expected), answer) in steps.iter().zip(answers) {
        let value = answer.split_once(" = ").filter(|_| answer.starts_with('$')).map_or(answer, |it| it.1);
        assert!(
            expected.is_none_or(|it| fits(value, it)),
            "`{command}` gave {value:?}, not {expected:?}, in {session}"
        );
    }
}

fn acc_ir_keeps_the_variables() {
    let folder = sources();
    for name in ["grid", "kernels"] {
        folder.run(&format!("accc -g --emit=acc {name}.f90 -o {name}.mlir")).expect_success();
        folder
            .run(&format!("mlir-opt-22 --mlir-print-debuginfo {name}.mlir -o checked-{name}.mlir"))
            .expect_success();
    }
    folder.run("accc -g -acc=multicore checked-grid.mlir checked-kernels.mlir").expect_success();
    debug(&folder, "kernels");
    folder.run("accc -O2 -acc=emu grid.mlir kernels.mlir").expect_success();
    folder.run("./a.out").expect_ok();
    folder.write("grid.mlir", folder.read("grid.mlir").replace("\\22scope\\22:", "\\22scope\\22:99"));
    folder.run("accc -g -c grid.mlir").expect_failure(1, "`accc.debug` is damaged");
}

fn optimised_code_stays_as_it_is() {
    let folder = sources();
    for name in ["grid", "host", "kernels", "threads"] {
        let [without, with] = ["", "-g"].map(|flag| {
            folder.run(&format!("accc -O2 {flag} -acc=multicore -fopenmp -c {name}.f90")).expect_success();
            folder.run(&format!("objdump -d {name}.o")).expect_success()
        });
        assert!(with.contains("ret") && with == without, "-g changes the code of {name}.f90");
    }
}

fn gpu_code_has_lines() {
    let folder = sources();
    folder.write("p.f90", fs::read(project("samples/jacobi.f90")).unwrap());
    let line = folder.read("p.f90").lines().position(|it| it.contains("next(i, j) = ")).unwrap() + 1;
    let code = |flags: &str| folder.run(&format!("accc {flags} p.f90 -o -")).expect_success();
    let instructions = |text: &str| -> Vec<String> {
        let lines = text.lines().filter_map(|it| it.strip_prefix('\t')?.split("//").next());
        lines
            .filter(|it| it.starts_with(|first: char| first == '@' || first.is_lowercase()))
            .map(String::from)
            .collect()
    };
    for target in ["-gpu=gfx942 --emit=amdgcn", "-gpu=sm_90 --emit=ptx"] {
        let [without, with] = ["", "-g"].map(|flag| code(&format!("-O2 {flag} {target}")));
        let mut lines =
            with.lines().filter_map(|it| it.trim().strip_prefix(".loc")?.split_whitespace().nth(1));
        assert!(lines.any(|it| it == line.to_string()), "{with}");
        assert_eq!(instructions(&with).len(), instructions(&without).len());
        folder.write("p.txt", with);
    }
    // For that target ptxas would not optimise.
    assert!(!folder.read("p.txt").contains(", debug"));
    outcome(folder.command(ptxas()).args(["-arch=sm_90", "-lineinfo", "p.txt"])).expect_success();

    folder.add_simulator();
    folder.run("accc -g -acc=gpu -gpu=sm_90,gfx942 grid.f90 kernels.f90").expect_success();
    folder.run("env LD_LIBRARY_PATH=. ACC_DEVICE_TYPE=nvidia ./a.out").expect_ok();
}
