//! What regions ask of the driver, and how much their threads contend, as the simulator counts it.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, Outcome, trials};

pub fn trials() -> Vec<Trial> {
    trials!["launches":
        a_reduction_is_one_launch_and_one_wait,
        updates_are_combined_in_the_block,
        lanes_share_what_all_of_them_read,
        stencils_march_and_whole_arrays_are_flat,
        present_scalars_stay_on_the_device,
        async_regions_print_and_stop_without_blocking,
    ]
}

/// A program that runs one of `cases`, chosen by the number of its arguments.
struct Cases(Folder);

impl Cases {
    fn build(start: &str, cases: &[&str], end: &str) -> Self {
        let cases: String =
            cases.iter().enumerate().map(|(at, case)| format!("case ({at})\n{case}\n")).collect();
        let source =
            format!("{start}\nselect case (command_argument_count())\n{cases}end select\n{end}\nend");
        let folder = Folder::with(&[("p.f90", &source)]);
        folder.add_simulator();
        folder.run("accc -acc=gpu,emu -gpu=sm_90 p.f90").expect_success();
        Self(folder)
    }

    fn run(&self, case: usize, settings: &str) -> Outcome {
        self.0.run(&format!("env LD_LIBRARY_PATH=. {settings} ./a.out{}", " x".repeat(case)))
    }

    /// The launches, copies to the device, copies to the host, and waits.
    fn requests(&self, case: usize) -> [usize; 4] {
        let ran = self.run(case, "MOCK_GPU=");
        assert!(ran.succeeded(), "{ran}");
        let trace = &ran.stderr[ran.stderr.find("load ").unwrap()..];
        ["launch ", "copy 1", "copy 2", "synchronize"].map(|event| trace.matches(event).count())
    }

    fn first_launch(&self, case: usize) -> Value {
        self.run(case, &format!("ACCC_SIM_COUNTS=counts{case}")).expect_success();
        serde_json::from_str(self.0.read(&format!("counts{case}")).lines().next().unwrap()).unwrap()
    }
}

const DATA: &str = "
      real(8) :: a(4096), h(8), s, t
      integer :: i, n, counts(4000)
      a = [(sin(1d0*i), i = 1, 4096)]; s = 0; t = 0; h = 0; n = 4096; counts = 0
      !$acc enter data copyin(a)";

fn a_reduction_is_one_launch_and_one_wait() {
    let cases = [
        "!$acc parallel loop reduction(+:s) reduction(max:t)\ndo i = 1, n\ns = s + a(i); t = max(t, a(i))\nend do",
        "!$acc kernels\ns = sum(a)/n\n!$acc end kernels",
        // Every thread reads `t`, so it is set first, and in the card's own memory.
        "!$acc kernels\nt = a(1)\ns = sum(a*t)\n!$acc end kernels",
        // Gangs of one thread leave the fold to a block.
        "!$acc parallel loop gang reduction(+:s)\ndo i = 1, n\ns = s + a(i)\nend do",
    ];
    let cases = Cases::build(DATA, &cases, "print '(z16)', s, t");
    assert_eq!([0, 1].map(|case| cases.requests(case)), [[1, 0, 0, 1]; 2]);
    assert_eq!([2, 3].map(|case| cases.requests(case)[..3].to_vec()), [[2, 0, 1], [2, 0, 0]]);
    let sums = [1, 2, 3].map(|seed| cases.run(0, &format!("ACCC_SIM_SEED={seed}")).expect_success());
    assert!(sums.iter().all(|sum| *sum == sums[0]), "{sums:?}");
}

fn updates_are_combined_in_the_block() {
    let atomic = |second: &str| {
        format!(
            "!$acc parallel loop copy(h)\ndo i = 1, n\n!$acc atomic\nh(1) = h(1) + a(i)\n!$acc atomic\n{second}\nend do"
        )
    };
    let reduction = |array: &str, index: &str| {
        format!(
            "!$acc parallel loop reduction(+:{array})\ndo i = 1, n\n{array}({index}) = {array}({index}) + 1\nend do"
        )
    };
    let cases = [
        atomic("h(2) = max(h(2), a(i))"),
        atomic("h(1) = max(h(1), a(i))"),
        reduction("h", "1 + mod(i, 8)"),
        reduction("counts", "1 + mod(i, 4000)"),
    ];
    let cases = Cases::build(DATA, &cases.each_ref().map(String::as_str), "");
    let [apart, mixed, reals, integers] = [0, 1, 2, 3].map(|case| cases.first_launch(case));
    let count = |value: &Value| value.as_u64().unwrap();
    assert!(count(&apart["atomics"]) < 4096 / 16 && count(&mixed["atomics"]) >= 4096, "{apart}\n{mixed}");
    assert!(count(&reals["global_stores"]["sectors"]) < 4096 / 16, "{reals}");
    // A copy for each of the 4,096 threads would be 500 sectors.
    assert!(count(&integers["global_stores"]["sectors"]) < 4096 * 16, "{integers}");
}

fn lanes_share_what_all_of_them_read() {
    let pairs = |clauses: &str, outer: &str, term: &str| {
        format!(
            "!$acc parallel loop {clauses}\ndo i = 1, {outer}\ns = 0\n!$acc loop reduction(+:s)\ndo j = 1, 256
            s = s + {term}\nend do\nb(i) = s\nend do"
        )
    };
    let cases = [
        pairs("", "1280", "a(j)*a(i)"),
        // Too few lanes; the program's own number of gangs; and each gang's own data.
        pairs("", "64", "a(j)*a(i)"),
        pairs("num_gangs(16)", "1280", "a(j)*a(i)"),
        pairs("", "1280", "a(j)*a(i + j)"),
    ];
    let cases = Cases::build(&format!("real(8) :: b(1280){DATA}"), &cases.each_ref().map(String::as_str), "");
    let launches = [0, 1, 2, 3].map(|case| cases.first_launch(case));
    let are_by_lanes = launches.each_ref().map(|it| it["kernel"].as_str().unwrap().ends_with("_by_lanes"));
    assert_eq!(are_by_lanes, [true, false, false, false]);
    // Each of ten blocks reads its own elements and the tile once.
    assert_eq!(launches[0]["global_loads"]["sectors"], 10 * (128 + 256) * 8 / 32);
}

fn stencils_march_and_whole_arrays_are_flat() {
    let start = "real, allocatable :: u(:, :), v(:, :)\nn = 384 + command_argument_count()/9\nallocate (u(n, n), v(n, n))\nu = 1";
    let stencil = |rows: &str, shift: &str| {
        format!(
            "!$acc parallel loop collapse(2)\ndo j = 2, {rows}\ndo i = 1, n\nv(i, j) = u(i, j - 1) + u({shift})\nend do\nend do"
        )
    };
    let sum = |array: &str| format!("!$acc kernels\ns = sum({array})\n!$acc end kernels");
    // After the first: too little work for it, and neighbours that the next row does not share.
    let cases = [
        stencil("n", "i, j"),
        stencil("33", "i, j"),
        stencil("n", "n + 1 - i, j"),
        sum("u"),
        sum("u(2:, :)"),
    ];
    let cases = Cases::build(start, &cases.each_ref().map(String::as_str), "print *, s");
    let [long, short, apart, whole, part] = [0, 1, 2, 3, 4].map(|case| cases.first_launch(case));
    let loads = |launch: &Value, rows: f64| {
        launch["global_loads"]["requests"].as_f64().unwrap() / (rows * 384.0 / 32.0)
    };
    assert!(loads(&long, 383.0) < 1.2, "{long}");
    assert_eq!([loads(&short, 32.0), loads(&apart, 383.0)], [2.0; 2]);
    let instructions = |launch: &Value| launch["warp_instructions"].as_u64().unwrap();
    assert!(instructions(&whole) + 3 * 384 * 384 / 32 < instructions(&part), "{whole}\n{part}");
}

fn present_scalars_stay_on_the_device() {
    let start = format!(
        "{DATA}\n!$acc enter data copyin(s, n)\n!$acc serial present(s, n)\ns = 3; n = 9\n!$acc end serial"
    );
    let region = |body: &str| format!("!$acc kernels async\n{body}\n!$acc end kernels");
    let cases = [region("a = 2*s + t + n"), region("a(:n) = 15"), region("if (s > 0) a = 15")];
    let end = "!$acc update self(a) async\n!$acc wait\nif (a(9) /= 15) error stop 1";
    let cases = Cases::build(&start, &cases.each_ref().map(String::as_str), end);
    // The host itself needs a bound, and a condition.
    assert_eq!([0, 1, 2].map(|case| cases.requests(case)[2..].to_vec()), [[1, 2], [2, 3], [2, 3]]);
}

fn async_regions_print_and_stop_without_blocking() {
    let start = "integer :: a(64), i, step\na = 0\n!$acc enter data copyin(a)";
    let end = "contains
      subroutine tell(i, step)
        integer :: i, step
        if (i == 7) print '(i0)', step
      end subroutine
      subroutine check(i, step)
        integer :: i, step
        if (i == 7 .and. step > 1) error stop step
      end subroutine
      subroutine flood(i)
        print '(a)', repeat(' ', 10000)
      end subroutine";
    let steps = |statement: &str| {
        format!(
            "do step = 1, 3\n!$acc parallel loop async\ndo i = 1, 64\n{statement}\nend do\nend do\nprint '(a)', 'queued'"
        )
    };
    let spin = "!$acc serial async\ndo while (a(1) < 3)\na(2) = 1 - a(2)\nend do\n!$acc end serial";
    let cases = [
        format!("{}\n!$acc wait\nprint '(a)', 'done'", steps("call tell(i, step)")),
        steps("call tell(i, step)"),
        format!("{}\n{spin}\n!$acc wait\nprint '(a)', 'done'", steps("call check(i, step); a(i) = step")),
        steps("call tell(i, step); call check(i, step)"),
        steps("call flood(i)"),
    ];
    let cases = Cases::build(start, &cases.each_ref().map(String::as_str), end);
    assert_eq!(cases.requests(0), [3, 0, 0, 1]);
    for device in ["ACC_DEVICE_TYPE=nvidia", "ACC_DEVICE_TYPE=emu"] {
        assert_eq!(cases.run(0, device).expect_success(), "queued\n1\n2\n3\ndone\n");
        assert_eq!(cases.run(1, device).expect_success(), "queued\n1\n2\n3\n");
        for (case, printed) in [(2, "queued\n"), (3, "queued\n1\n2\n")] {
            let ran = cases.run(case, device);
            assert_eq!((ran.status, ran.stdout.as_str()), (Some(2), printed), "{ran}");
        }
    }
    // Each region has all the room, however many are queued.
    assert_eq!(
        cases.run(4, "ACC_DEVICE_TYPE=emu ACCC_OUTPUT_MB=1").expect_success().lines().count(),
        1 + 3 * 64
    );
}
