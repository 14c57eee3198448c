//! What AMD's code objects show. No test here runs them.

use libtest_mimic::Trial;

use crate::programs::build;
use crate::support::{Folder, Program, project, trials};

pub fn trials() -> Vec<Trial> {
    trials!["amd":
        the_lock_is_fenced_and_given_back_within_its_loop,
        singles_are_exact_unless_math_is_fast,
        buffers_serve_arrays_that_are_known_to_fit,
        long_private_arrays_leave_registers_free,
    ]
}

const CHIPS: [&str; 3] = ["gfx90a", "gfx942", "gfx1100"];

/// Each code object is one that ROCm 6.0 loads, and has a stack of known size unless it cannot.
pub fn links_soundly(program: &Program) {
    // The start of a 64-bit ELF file for AMD's HSA. The version follows.
    const START: &[u8] = b"\x7fELF\x02\x01\x01\x40";
    const VERSION_5: u8 = 3;
    // A key of the metadata, and `true` in MessagePack.
    const DYNAMIC_STACK: &[u8] = b".uses_dynamic_stack\xc3";
    let folder = build(program, &["-O3", "-acc=gpu", &format!("-gpu={}", CHIPS.join(","))]);
    let executable = std::fs::read(folder.path("program")).unwrap();
    let versions = executable.windows(START.len() + 1).filter_map(|bytes| bytes.strip_prefix(START));
    let versions: Vec<_> = versions.collect();
    assert!(
        versions.len() % CHIPS.len() == 0 && versions.iter().all(|it| *it == [VERSION_5]),
        "{versions:?}"
    );
    assert!(!program.launches() || !versions.is_empty(), "the executable holds no code object");
    let is_dynamic = executable.windows(DYNAMIC_STACK.len()).any(|bytes| bytes == DYNAMIC_STACK);
    assert!(!is_dynamic || program.text.contains("recursive"), "a kernel has a dynamic stack");
}

fn assembly(source: &str, options: &str) -> String {
    Folder::with(&[("p.f90", source)])
        .run(&format!("accc -O3 --emit=amdgcn {options} p.f90"))
        .expect_success()
}

fn the_lock_is_fenced_and_given_back_within_its_loop() {
    let source = std::fs::read_to_string(project("tests/card/complex_atomic.f90")).unwrap();
    let code = assembly(&source, "-gpu=gfx942");
    let steps = ["atomic_swap", "buffer_inv sc1", "_load_", "_store_", "buffer_wbl2 sc1"];
    let mut rest = code.as_str();
    for step in steps {
        rest = rest.split_once(step).unwrap_or_else(|| panic!("no `{step}` in its place in\n{code}")).1;
    }
    // Lanes that leave a loop are masked off until all have left, so the winner must not leave before it has let go.
    assert!(
        !code[code.find(steps[0]).unwrap()..code.len() - rest.len()].contains("s_andn2_b64 exec"),
        "{code}"
    );
}

fn singles_are_exact_unless_math_is_fast() {
    let source = "real :: a(99), b(99)\n!$acc kernels\na = sqrt(a)/b\n!$acc end kernels\nprint *, a\nend";
    for chip in CHIPS {
        let [exact, fast] = ["", "-ffast-math"].map(|flag| assembly(source, &format!("-gpu={chip} {flag}")));
        // The hardware's quotient and root are each mended in further steps, the root after scaling by 2^32.
        for sign in ["v_div_fixup_f32", "0x4f800000"] {
            assert!(exact.contains(sign) && !fast.contains(sign), "{sign}\n{exact}\n{fast}");
        }
        assert!(exact.contains(".amdhsa_float_denorm_mode_32 3"), "{exact}");
    }
}

fn buffers_serve_arrays_that_are_known_to_fit() {
    let stores = |shape: &str| {
        let source = format!(
            "subroutine s(a, n)\nreal :: a({shape})\n!$acc parallel loop present(a(:n))\ndo i = 1, n\na(i) = i\nend do\nend"
        );
        let code = assembly(&source, "-gpu=gfx942");
        ["buffer_store", "global_store"].map(|instruction| code.contains(instruction))
    };
    assert_eq!([stores("1000"), stores("n")], [[true, false], [true; 2]]);
    assert_eq!(["2**29", "1", "*"].map(stores), [[false, true]; 3]);
}

fn long_private_arrays_leave_registers_free() {
    let usage = |levels: usize| {
        let source = format!(
            "subroutine s(a, n)
            real(8) :: a(n, {levels}), u({levels}), v({levels})
            !$acc parallel loop gang vector private(u, v)
            do i = 1, n
              do k = 1, {levels}; u(k) = a(i, k); v(k) = 1/u(k); end do
              do k = 2, {levels}; u(k) = u(k)*u(k - 1); end do
              do k = {levels}, 1, -1; a(i, k) = u(k) + v(k)*u({levels}); end do
            end do
            end"
        );
        let code = assembly(&source, "-gpu=gfx942");
        [".vgpr_count:", ".private_segment_fixed_size:"].map(|key| {
            code.split_once(key).unwrap().1.split_whitespace().next().unwrap().parse::<usize>().unwrap()
        })
    };
    let ([registers, _], [_, scratch]) = (usage(64), usage(8));
    assert!(registers <= 128 && scratch == 0, "{registers} registers; {scratch} bytes");
}
