//! Vector versions of the mathematical functions. glibc's may be off by 4 units in the last place, so only `-ffast-math`
//! uses them. The runtime's own few give what the scalar functions give.

use crate::Options;
use accc_ir::VectorVariant;

const OF_ONE: [&str; 14] = [
    "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
    "tanh",
];
const OF_TWO: [&str; 2] = ["pow", "atan2"];
/// Operations of the math dialect that LLVM has no instruction for, or only one that loses accuracy.
pub(super) const FROM_LIBM: [&str; 8] = ["erf", "erfc", "cbrt", "asinh", "acosh", "atanh", "expm1", "log1p"];

/// glibc added the vector versions of all others in 2.35.
const IN_OLD_GLIBC: [&str; 5] = ["exp", "log", "sin", "cos", "pow"];

/// Whether all code may use AVX2 with fused products, and AVX-512.
fn wide_vectors(options: &Options) -> (bool, bool) {
    let (narrow, wide) = match options.cpu.as_deref() {
        #[cfg(target_arch = "x86_64")]
        Some("native") => (
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            is_x86_feature_detected!("avx512dq"),
        ),
        Some(
            "x86-64-v4" | "skylake-avx512" | "cascadelake" | "icelake-server" | "sapphirerapids" | "znver4"
            | "znver5",
        ) => (true, true),
        Some(
            "x86-64-v3" | "haswell" | "broadwell" | "skylake" | "alderlake" | "znver1" | "znver2" | "znver3",
        ) => (true, false),
        _ => (["avx2", "fma"].iter().all(|&name| options.extensions.iter().any(|it| it == name)), false),
    };
    let mut taken_away = options.extensions.iter().filter(|it| it.starts_with('-'));
    (narrow && taken_away.clone().all(|it| it.starts_with("-avx512")), wide && taken_away.next().is_none())
}

pub(super) fn variants(options: &Options) -> Vec<VectorVariant> {
    if !cfg!(target_arch = "x86_64") {
        return Vec::new();
    }
    // Otherwise only a kernel's wider versions may call them.
    let (has_avx2, has_avx512) = wide_vectors(options);
    let (avx2, avx512) = ((!has_avx2).then_some("+avx2"), (!has_avx512).then_some("+avx512dq"));
    if options.fast_math {
        return from_glibc([('b', 16, None), ('d', 32, avx2), ('e', 64, avx512)]);
    }
    let own = |name| VectorVariant {
        scalar: format!("llvm.{name}.f64"),
        vector: format!("accc_{name}4"),
        lanes: 4,
        needs: avx2,
    };
    ["exp", "log", "pow"].map(own).into()
}

/// Each set has its letter in the x86-64 vector function ABI, and its width in bytes.
fn from_glibc(sets: [(char, u32, Option<&'static str>); 3]) -> Vec<VectorVariant> {
    let mut variants = Vec::new();
    let families: [(&[&str], _, _); 4] =
        [(&OF_ONE, "v", true), (&OF_TWO, "vv", true), (&FROM_LIBM, "v", false), (&["hypot"], "vv", false)];
    let functions = families.into_iter().flat_map(|(names, parameters, is_intrinsic)| {
        names.iter().map(move |name| (name, parameters, is_intrinsic))
    });
    let has_all = accc_ir::glibc_version() >= (2, 35);
    for (name, parameters, is_intrinsic) in
        functions.filter(|(name, ..)| has_all || IN_OLD_GLIBC.contains(name))
    {
        for (bits, suffix) in [(32, "f"), (64, "")] {
            for (letter, bytes, needs) in sets {
                let lanes = 8 * bytes / bits;
                let vector = format!("_ZGV{letter}N{lanes}{parameters}_{name}{suffix}");
                let scalar =
                    if is_intrinsic { format!("llvm.{name}.f{bits}") } else { format!("{name}{suffix}") };
                variants.push(VectorVariant { scalar, vector, lanes, needs });
            }
        }
    }
    variants
}
