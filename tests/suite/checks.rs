//! The options that find mistakes, and those that say how exact arithmetic is.

use libtest_mimic::Trial;

use crate::programs::{CPU_DEVICES, build};
use crate::support::{Folder, Program, project, trial};

pub fn trials() -> Vec<Trial> {
    let mut trials = crate::support::trials![
        "checks":
        each_check_has_its_own_flag,
        a_copied_argument_draws_one_warning,
        traps_stop_every_thread_and_only_what_runs,
        products_fuse_only_within_an_expression,
        a_standard_leaves_other_names_to_the_program,
    ];
    for program in Program::all_in(&project("tests/checks")) {
        trials.push(trial(format!("checks::{}", program.name), move || stops_at_each_mark(&program)));
    }
    trials
}

fn stops_at_each_mark(program: &Program) {
    let folder = build(program, &["-O1", "-fcheck=all", CPU_DEVICES]);
    let marks =
        (1..).zip(program.text.lines()).filter_map(|(line, text)| Some((line, text.split_once("! <- ")?.1)));
    for device in program.setting("devices") {
        let run = |number| folder.run(&format!("env ACC_DEVICE_TYPE={device} ./program {number}"));
        run(0).expect_ok();
        for (number, (line, words)) in (1..).zip(marks.clone()) {
            let stopped = run(number);
            let places = [format!(".f90:{line}"), format!("at line {line}")];
            assert!(
                places.iter().any(|place| stopped.stderr.contains(place)),
                "line {line} is not named by {stopped}"
            );
            stopped.expect_failure(1, words);
        }
    }
}

fn each_check_has_its_own_flag() {
    let text =
        "real :: a(3, 2) = 1\ni = 4 + command_argument_count()\nif (a(i, 1) == 1) print '(a)', 'ok'\nend";
    let folder = Folder::with(&[("past.f90", text)]);
    for flag in ["-fcheck=bounds", "-Mbounds"] {
        folder.run(&format!("accc run -O0 past.f90 {flag}")).expect_failure(1, "past.f90:3: error");
    }
    folder.run("accc run -O0 past.f90 -fcheck=all,no-bounds -Mchkptr").expect_ok();
    folder.run("accc past.f90 -fcheck=spelling").expect_failure(2, "recursion");
}

fn a_copied_argument_draws_one_warning() {
    let text = "real a(4, 4)\ndo i = 1, 4\ncall clear(a(i, :))\ncall clear(a(:, i))\nend do\nend\n\
        subroutine clear(row)\nreal row(4)\nrow = 0\nend";
    let ran = Folder::with(&[("rows.f90", text)]).run("accc run -O0 -fcheck=array-temps rows.f90");
    assert_eq!(ran.stderr, "rows.f90:3: warning: `a(i, :)` has gaps, so a copy of it is passed\n");
}

fn traps_stop_every_thread_and_only_what_runs() {
    let text = "real :: a(400000), unset
        integer :: step
        complex :: zero
        a = 0
        a(::2) = 2
        zero = a(2)
        where (a /= 0) a = 1/a
        do i = 1, size(a)
          if (a(i) > 0) a(i) = sqrt(-a(2) + 1/a(i))
        end do
        if (exponent(a(2)) /= 0 .or. sqrt(zero) /= 0 .or. zero**(2.0, 0.0) /= 0) error stop
        if (command_argument_count() == 1) a(1) = 2*unset
        last = 10*command_argument_count()
        do step = 1, 20
          !$acc parallel loop
          do i = 1, size(a)
            if (last < 0) then
              do j = 1, int(1/real(last)); a(i) = a(i) + j; end do
            end if
            if (i == size(a) .and. step == last) a(i) = 1/a(i)
          end do
        end do
        end";
    let folder = Folder::with(&[("traps.f90", text)]);
    for flags in ["-O3 -ffpe-trap=invalid,zero,overflow -finit-real=snan", "-O0 -Ktrap=fp -Minit-real=snan"] {
        folder.run(&format!("accc -acc=multicore -march=native {flags} traps.f90")).expect_success();
        folder.run("env ACC_NUM_CORES=4 ./a.out").expect_success();
        for arguments in ["unset", "on thread"] {
            let ran = folder.run(&format!("env ACC_NUM_CORES=4 ./a.out {arguments}"));
            assert!(!ran.succeeded() && ran.stderr.contains("SIGFPE"), "{ran}");
        }
    }
}

fn products_fuse_only_within_an_expression() {
    let kernel = |statements: &str| {
        format!(
            "subroutine s(a, b, c)\nreal(8) a(99), b(99), c(99), t\n!$acc parallel loop\ndo i = 1, 99\n{statements}\nend do\nend"
        )
    };
    let rounded = "t = a(i)*b(i)\nc(i) = (a(i)*a(i)) - (-b(i)*b(i)) + (t) + c(i)";
    let folder =
        Folder::with(&[("fused.f90", &kernel("c(i) = c(i) - a(i)*b(i)")), ("rounded.f90", &kernel(rounded))]);
    for (output, instruction) in
        [("-S -o - -mavx2 -mfma", "vf"), ("--emit=ptx", "fma.rn"), ("--emit=amdgcn", "v_fma")]
    {
        let fuses = |rest: &str| {
            let code = folder.run(&format!("accc {output} {rest}")).expect_success();
            // NVIDIA's assembler fuses a product that names no rounding.
            code.contains(instruction) || code.contains("mul.f64")
        };
        assert!(fuses("fused.f90"), "{output}");
        assert!(!fuses("rounded.f90") && !fuses("rounded.f90 -ffp-contract=fast"), "{output}");
        for flag in ["-ffp-contract=off", "-Mnofma", "-Kieee -Ofast", "-gpu=nofma"] {
            assert!(!fuses(&format!("fused.f90 {flag}")), "{output} {flag}");
        }
    }
}

fn a_standard_leaves_other_names_to_the_program() {
    let folder = Folder::with(&[(
        "own.f90",
        "if (second() == -1) print '(a)', 'ok'\nend\nfunction second()\nsecond = -1\nend",
    )]);
    folder.run("accc run -O0 -std=f2018 own.f90").expect_ok();
    assert_eq!(folder.run("accc run -O0 -std=f2018 -fall-intrinsics own.f90").expect_success(), "");
    folder.write(
        "old.f90",
        "if (hypot(3., 4.) == 7) call abort\nend\nfunction hypot(x, y)\nhypot = x + y\nend\nsubroutine abort\nprint '(a)', 'ok'\nend",
    );
    folder.run("accc run -O0 -std=f95 old.f90").expect_ok();
    assert_eq!(folder.run("accc run -O0 -std=f2008 old.f90").expect_success(), "");
}
