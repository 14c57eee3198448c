//! That each optimisation of GPU code fires, and that it holds back, by the simulator's counts. The programs check their own
//! results, and `tests/card/` runs them on the other devices.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, trials};

pub fn trials() -> Vec<Trial> {
    trials!["tuning":
        addresses_cost_little,
        counters_are_narrow_where_they_cannot_wrap,
        columns_need_no_heap,
        work_arrays_become_variables,
        tiles_and_outer_loops_use_the_card,
        loops_of_kernels_share_a_launch,
    ]
}

struct Run {
    launches: Vec<Value>,
    ptx: String,
}

impl Run {
    fn of(source: &str) -> Run {
        let folder = Folder::with(&[("p.f90", source)]);
        folder.add_simulator();
        folder.run("accc -O1 -acc=gpu -gpu=sm_90 p.f90").expect_success();
        assert_eq!(
            folder.run("env LD_LIBRARY_PATH=. ACCC_SIM_COUNTS=counts ./a.out").expect_success(),
            "ok\n"
        );
        let launches =
            folder.read("counts").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let ptx = String::from_utf8_lossy(&std::fs::read(folder.path("a.out")).unwrap()).into_owned();
        Run { launches, ptx }
    }

    /// One number from each launch of the subroutine's region.
    fn each(&self, subroutine: &str, field: &str) -> Vec<u64> {
        let is_its = |launch: &&Value| {
            launch["kernel"].as_str().is_some_and(|it| it.contains(&format!("P{subroutine}_line")))
        };
        self.launches
            .iter()
            .filter(is_its)
            .map(|launch| launch.pointer(field).unwrap().as_u64().unwrap())
            .collect()
    }

    fn count(&self, subroutine: &str, field: &str) -> u64 {
        self.each(subroutine, field)[0]
    }

    /// For a request of its stores, or of its loads.
    fn sectors(&self, subroutine: &str, traffic: &str) -> u64 {
        let count = |what: &str| self.count(subroutine, &format!("/global_{traffic}/{what}"));
        count("sectors").div_ceil(count("requests"))
    }

    fn code(&self, subroutine: &str) -> &str {
        let is_its = |entry: &&str| {
            entry.lines().next().is_some_and(|name| name.contains(&format!("P{subroutine}_line")))
        };
        self.ptx.split(".entry").skip(1).find(is_its).unwrap().split("\n}").next().unwrap()
    }
}

fn addresses_cost_little() {
    let run = Run::of(include_str!("../card/addresses_and_indices.f90"));
    assert!(!run.code("number").contains("div.") && !run.code("number").contains("global.b32"));
    assert!(run.count("stencil", "/thread_instructions") < 85 * 33 * 17 * 9);
    assert_eq!(["promised", "unpromised"].map(|name| run.code(name).contains("ld.global.nc")), [true, false]);
    // The second guess is stale, and the kernel divides.
    let [right, stale] = run.each("guessed", "/thread_instructions")[..] else { panic!() };
    assert!(right < stale && run.code("guessed").contains("div."));
    assert_eq!(run.each("guessed", "/grid/0"), [128, 128]);
    // Only a nest of lanes has a second form for the guess.
    assert_eq!(
        ["guessed", "guessed_for_gangs"].map(|name| run.code(name).matches("st.global").count()),
        [2, 1]
    );
    assert_eq!([run.count("guessed", "/barriers"), run.count("overwritten", "/barriers")], [0, 1]);
}

fn counters_are_narrow_where_they_cannot_wrap() {
    let run = Run::of(include_str!("../card/narrow_counters.f90"));
    let is_wide = |name: &str| ["setp.lt.s64", "setp.lt.u64"].iter().any(|it| run.code(name).contains(it));
    assert_eq!(["from_1", "between", "long", "given_gangs"].map(is_wide), [false, true, true, true]);
}

fn columns_need_no_heap() {
    let run = Run::of(include_str!("../card/columns_in_routines.f90"));
    let warps = 160 / 32;
    for in_place in ["strided", "planes"] {
        assert!(
            run.count(in_place, "/global_stores/requests") <= 20 * warps
                && run.count(in_place, "/local/requests") == 0,
            "{in_place}"
        );
    }
    for copied in ["ragged", "overlapping"] {
        assert!(
            run.count(copied, "/global_stores/requests") + run.count(copied, "/local/requests") > 30 * warps,
            "{copied}"
        );
    }
    for name in ["strided", "planes", "ragged", "overlapping", "automatic", "private_arrays"] {
        assert_eq!(run.count(name, "/mallocs"), 0, "{name}");
    }
    assert_eq!(run.each("sometimes", "/mallocs"), [0, 2, 0]);
    assert_eq!(run.each("by_given_gangs", "/mallocs"), [0, 160]);
    assert_eq!(run.count("uneven", "/mallocs"), 160);
    assert_eq!(run.count("recurrence", "/global_loads/requests"), (2 + 19) * warps);
    for interleaved in ["automatic", "private_arrays"] {
        assert!(run.sectors(interleaved, "stores") <= 8, "{interleaved}");
    }
    assert!(run.sectors("private_in_one_piece", "stores") > 16);
}

fn work_arrays_become_variables() {
    let run = Run::of(include_str!("../card/work_arrays.f90"));
    assert_eq!(run.count("through_routine", "/local/requests"), 0);
    assert_eq!(run.count("sized_late", "/global_stores/requests"), 3 * 40);
    for kept in [
        "looks_ahead",
        "needs_total",
        "shifts",
        "stands_still",
        "shorter",
        "set_sometimes",
        "patched",
        "aliased",
    ] {
        assert!(run.count(kept, "/local/requests") > 0, "{kept}");
    }
}

fn tiles_and_outer_loops_use_the_card() {
    let run = Run::of(include_str!("../card/tiles_and_outer_loops.f90"));
    for copied in ["reads_across", "writes_across"] {
        assert!(run.sectors(copied, "loads").max(run.sectors(copied, "stores")) <= 10, "{copied}");
    }
    assert_eq!(run.count("not_copied", "/shared_requests"), 0);
    // Rows of 24 do not fit a warp, so their threads change columns.
    let [by_rows, filled_out] = ["even_rows", "odd_rows"].map(|name| run.count(name, "/warp_instructions"));
    assert!(5 * by_rows < 4 * filled_out, "{by_rows} {filled_out}");
    assert_eq!(run.count("outer_only", "/grid/0"), 8000_u64.div_ceil(128));
    assert_eq!(run.count("carried_between", "/grid/0"), 20);
}

fn loops_of_kernels_share_a_launch() {
    let run = Run::of(include_str!("../card/fused_in_kernels.f90"));
    let launches = ["array_syntax", "pointwise", "shifted", "broadcast", "summed_first", "aliased"]
        .map(|name| run.each(name, "/grid/0").len());
    assert_eq!(launches, [1, 1, 2, 2, 2, 2]);
}
