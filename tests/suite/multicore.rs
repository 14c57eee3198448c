//! Each optimisation for CPU cores: that it happens, and that it holds back.

use libtest_mimic::Trial;

use crate::support::{Folder, trials};

pub fn trials() -> Vec<Trial> {
    trials!["multicore":
        remarks_say_what_is_fused,
        fused_rows_are_interleaved,
        kernels_have_versions_that_agree,
        a_reduction_into_shared_data_is_not_called_independent,
        sums_keep_their_order_in_every_version,
        strips_are_made_where_they_pay,
        functions_are_vectorised_and_keep_their_results,
        twins_share_their_code,
        chosen_subscripts_are_vectorised,
        work_arrays_shrink_unless_they_are_read_again,
        routines_of_other_files_are_inlined,
        dummy_arrays_are_distinct_unless_they_may_overlap,
    ]
}

fn output(source: &str, flags: &str) -> String {
    let ran = Folder::with(&[("p.f90", source)]).run(&format!("accc -acc=multicore {flags} p.f90"));
    ran.stderr.clone() + &ran.expect_success()
}

fn printed(source: &str, flags: &str) -> String {
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run(&format!("accc -acc=multicore {flags} p.f90")).expect_success();
    folder.run("./a.out").expect_success()
}

fn remarks_say_what_is_fused() {
    let second = |body: &str, between: &str| {
        let source = format!(
            "subroutine s(a, b, n)\nreal a(n, n), b(n, n)\n\
             !$acc parallel loop\ndo j = 1, n\nb(:, j) = a(:, j)\nend do\n{between}\n\
             !$acc parallel loop\ndo j = 2, n\n{body}\nend do\nend"
        );
        let remarks = output(&source, "-O2 -c -Minfo");
        remarks.lines().rfind(|line| line.contains("neighbours")).unwrap_or("alone").to_owned()
    };
    let stencil = "a(:, j) = b(:, j - 1)";
    for (body, between, words) in [
        (stencil, "", "cores, fused with"),
        (stencil, "a(1, 1) = 0", "cores, fused with"),
        (stencil, "call other(a)", "alone"),
        ("print *, b(1, j)", "", "not fused with its neighbours: it calls a procedure"),
        ("do i = 1, j\na(i, j) = 0\nend do", "", "not fused with its neighbours: its iterations differ"),
    ] {
        let remark = second(body, between);
        assert!(remark.contains(words), "{body} after {between:?}: {remark}");
    }
}

/// No valid program can tell, so this one faults in the second loop, and looks at how far the first has come.
fn fused_rows_are_interleaved() {
    let source = "module m\nreal :: a(256, 4000) = 0, b(256, 4000) = 0\ncontains\nsubroutine report\n\
        print '(l1)', a(1, 4000) == 0\ncall exit(0)\nend subroutine\nend module\n\
        use m\ninteger :: zero(4000)\nzero = command_argument_count()\ncall signal(8, report)\n\
        !$acc parallel loop\ndo j = 1, 4000\na(:, j) = 1\nend do\n\
        !$acc parallel loop\ndo j = 1, 4000\nb(:, j) = a(:, j) + j/zero(j)\nend do\nprint *, sum(b)\nend";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -O2 -acc=host p.f90").expect_success();
    assert_eq!(folder.run("./a.out").expect_success(), "T\n");
    assert_eq!(folder.run("env ACCC_FUSION_KB=1000000 ./a.out").expect_success(), "F\n");
}

fn kernels_have_versions_that_agree() {
    let source = "real :: a(9999), b(9999), total, most, other\n\
        a = [(sin(1.0*i), i = 1, 9999)]; total = 0; most = 0\n\
        !$acc parallel loop\ndo i = 1, 9999\nb(i) = a(i)*a(i) + a(i)/3\nend do\n\
        !$acc parallel loop reduction(+:total)\ndo i = 1, 9999\ntotal = total + b(i)\nend do\n\
        !$acc parallel loop reduction(max:most)\ndo i = 1, 9999\nmost = max(most, b(i))\nend do\n\
        other = 0\n!$acc parallel loop reduction(+:other)\ndo i = 2, 9999\n\
        other = other + sqrt(b(i)**2 + 1)/a(i) - b(i - 1) + a(i - 1)\nend do\n\
        print '(z8)', total, most, other, iparity(transfer(b, [0]))\nend";
    let versions = |flags: &str| output(source, &format!("-S -o - {flags}")).matches(".avx2:").count();
    assert_eq!(["-O2", "-O2 -ffast-math", "-O2 -march=x86-64-v2", "-O1"].map(versions), [4, 4, 0, 0]);
    let assembly = output(source, "-S -o - -O2");
    let is_baseline =
        |function: &&str| !function.lines().any(|line| line.contains(".avx") && line.contains(':'));
    assert!(!assembly.split(".Lfunc_end").filter(is_baseline).any(|function| function.contains("ymm")));
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -O2 -acc=multicore p.f90").expect_success();
    let [narrow, middle, wide] = [128, 256, 512]
        .map(|bits| folder.run(&format!("env ACCC_VECTOR_BITS={bits} ./a.out")).expect_success());
    assert_eq!([&middle, &wide], [&narrow; 2]);
}

/// Terms that cancel show any change of order, and each length leaves another remainder.
fn sums_keep_their_order_in_every_version() {
    let source = "real(8) :: v(99), s\nv = [(cos(3d0*i), i = 1, 99)]\ndo n = 1, 99\ns = 0\n\
        !$acc parallel loop reduction(+:s)\ndo i = 1, n\ns = s + v(i)\nend do\nprint '(z16)', s\nend do\nend";
    let folder = Folder::with(&[("p.f90", source)]);
    folder.run("accc -O2 -acc=multicore p.f90").expect_success();
    let sums = |bits| folder.run(&format!("env ACCC_VECTOR_BITS={bits} ./a.out")).expect_success();
    assert_eq!(sums(128), sums(256));
}

/// Lanes would overwrite each other's sums, which running shows only with AVX-512.
fn a_reduction_into_shared_data_is_not_called_independent() {
    let source = "integer :: rows(40, 3)\nrows = 0\n!$acc parallel loop gang\ndo j = 1, 40\n\
        !$acc loop vector reduction(+:rows(j, :))\ndo i = 1, 99\n\
        rows(j, mod(i, 3) + 1) = rows(j, mod(i, 3) + 1) + 1\nend do\nend do\nprint *, rows\nend";
    let is_promised = |source: &str| output(source, "-O3 --emit=llvm -o -").contains("llvm.access.group");
    let independent = source
        .replace(" reduction(+:rows(j, :))", "")
        .replace("mod(i, 3) + 1", "i")
        .replace("(40, 3)", "(40, 99)");
    assert_eq!([source, &independent].map(is_promised), [false, true]);
}

fn is_vectorised(source: &str) -> bool {
    output(source, "-O3 -march=x86-64-v3 -S -o -")
        .lines()
        .any(|line| line.contains("vmulpd") && line.contains("ymm"))
}

fn strips_are_made_where_they_pay() {
    for directive in ["parallel loop gang vector", "routine vector\n!$acc loop vector"] {
        let source = |element: &str| {
            format!(
                "subroutine s(a, n, m)\nreal(8) a(n, n)\n!$acc {directive}\ndo i = 1, n\n\
             !$acc loop seq\ndo k = 2, m\n{} = {}*3\nend do\nend do\nend",
                element.replace('#', "k"),
                element.replace('#', "k - 1")
            )
        };
        assert_eq!(["a(i, #)", "a(#, i)"].map(|it| is_vectorised(&source(it))), [true, false], "{directive}");
    }
}

fn functions_are_vectorised_and_keep_their_results() {
    let source = "real(8) x(4001), y(4001)\nx = [(i/97d0, i = 1, 4001)] + command_argument_count()\n\
        !$acc parallel loop\ndo i = 1, 4001\ny(i) = exp(-x(i))*log(x(i))*x(i)**0.3d0\nend do\n\
        print '(z16)', iparity(transfer(y, [0_8]))\nend";
    let assembly = output(source, "-O2 -S -o -");
    assert!(["accc_exp4", "accc_log4", "accc_pow4"].iter().all(|name| assembly.contains(name)));
    let [plain, tuned] = ["-O0", "-O2"].map(|level| printed(source, level));
    assert_eq!(plain, tuned);
}

fn twins_share_their_code() {
    let source = "real a(999), b(999), c(999)\na = 1; b = 2; c = 3\n\
        !$acc kernels\na = 2*a\n!$acc end kernels\n!$acc kernels\nb = 2*b\n!$acc end kernels\n\
        !$acc kernels\nc = 3*c\n!$acc end kernels\nprint '(3i2)', nint([a(9), b(9), c(9)])\nend";
    let kernels = |flags| output(source, flags).lines().filter(|line| line.ends_with("_1.avx2:")).count();
    assert_eq!(["-O2 -S -o -", "-O2 -g -S -o -"].map(kernels), [2, 3]);
    assert_eq!(printed(source, "-O2"), " 2 4 9\n");
}

fn chosen_subscripts_are_vectorised() {
    let source = |donor: &str| {
        format!(
            "subroutine s(a, b, u, n)\nreal(8) a(n, n), b(0:n, 0:n), u(n, n)\n!$acc kernels\ndo j = 1, n\ndo i = 1, n\n\
             k = j\nif (u(i, j) > 0) k = {donor}\na(i, j) = b(i, k)*3\nend do\nend do\n!$acc end kernels\nend"
        )
    };
    let blends = |donor| {
        output(&source(donor), "-O3 -march=x86-64-v3 -S -o -")
            .lines()
            .any(|line| line.contains("vblendvpd") && line.contains("ymm"))
    };
    assert_eq!(["j - 1", "i"].map(blends), [true, false]);
}

fn work_arrays_shrink_unless_they_are_read_again() {
    let stores = |second: &str, after: &str| {
        let source = format!(
            "subroutine s(a, n)\nreal a(n), w(n)\n!$acc kernels\nw = 2*a\n{second}\n!$acc end kernels\n{after}\nend"
        );
        output(&source, "-O2 --emit=kernel -o -").matches("memref.store").count()
    };
    assert_eq!(stores("a = w*w", ""), 1);
    assert_eq!(stores("a = w(n:1:-1)", ""), 2);
    for after in ["a(1) = w(2)", "call other(w)", "!$acc kernels\na(1) = w(2)\n!$acc end kernels"] {
        assert!(stores("a = w*w", after) >= 2, "{after}");
    }
}

fn routines_of_other_files_are_inlined() {
    let folder = Folder::with(&[
        (
            "m.f90",
            "module m\ncontains\nelemental function f(x)\n!$acc routine seq\nvalue x\nf = 2*x\nend function\nend",
        ),
        (
            "p.f90",
            "use m\nreal :: a(999)\na = command_argument_count() + 1\n!$acc parallel loop\ndo i = 1, 999\na(i) = f(a(i))\nend do\nprint '(i0)', nint(sum(a))\nend",
        ),
    ]);

    // The link adds a second copy of the kernel.
    for (level, copies) in [("-O2", 2), ("-O1", 1), ("-O2 -ffast-math", 1)] {
        folder.run(&format!("accc -c -acc=multicore {level} m.f90")).expect_success();
        folder.run("accc -O2 -acc=multicore p.f90 m.o").expect_success();
        assert_eq!(folder.run("./a.out").expect_success(), "1998\n");
        assert_eq!(
            folder.run("nm a.out").expect_success().matches("_line4_1.gang").count(),
            copies,
            "{level}"
        );
    }
}

fn dummy_arrays_are_distinct_unless_they_may_overlap() {
    let loads_again = |attribute: &str, call: &str| {
        let source = format!(
            "function f(a, b)\nreal{attribute} :: a(:), b(:)\na(1) = 2\nb(1) = 3\n{call}\nf = a(1)\nend"
        );
        output(&source.replace("(:)", "(*)"), "-O2 --emit=llvm -o -").contains("load float")
    };
    assert!(!loads_again("", ""));
    assert!(loads_again(", target", "") && loads_again("", "call other"));
}
