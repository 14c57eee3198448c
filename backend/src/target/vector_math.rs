//! glibc's vector versions of the mathematical functions. They may be off by 4 units in the last place, so only
//! `-ffast-math` uses them.

use accc_ir::VectorVariant;

const OF_ONE: [&str; 14] = [
    "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
    "tanh",
];
const OF_TWO: [&str; 2] = ["pow", "atan2"];
/// Operations of the math dialect that LLVM has no instruction for, or only one that loses accuracy.
pub(super) const FROM_LIBM: [&str; 8] = ["erf", "erfc", "cbrt", "asinh", "acosh", "atanh", "expm1", "log1p"];

/// The letters of the x86-64 vector function ABI that `cpu` can call, with their widths in bytes.
fn instruction_sets(cpu: Option<&str>) -> Vec<(char, u32)> {
    #[cfg(target_arch = "x86_64")]
    {
        let (avx2, avx512) = match cpu {
            Some("native") => (is_x86_feature_detected!("avx2"), is_x86_feature_detected!("avx512dq")),
            Some(
                "x86-64-v4" | "skylake-avx512" | "cascadelake" | "icelake-server" | "sapphirerapids"
                | "znver4" | "znver5",
            ) => (true, true),
            Some(
                "x86-64-v3" | "haswell" | "broadwell" | "skylake" | "alderlake" | "znver1" | "znver2"
                | "znver3",
            ) => (true, false),
            _ => (false, false),
        };
        [(true, 'b', 16), (avx2, 'd', 32), (avx512, 'e', 64)]
            .into_iter()
            .filter_map(|(has, letter, bytes)| has.then_some((letter, bytes)))
            .collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let _ = cpu;
        Vec::new()
    }
}

pub(super) fn variants(cpu: Option<&str>) -> Vec<VectorVariant> {
    let sets = instruction_sets(cpu);
    let mut variants = Vec::new();
    let families: [(&[&str], _, _); 4] =
        [(&OF_ONE, "v", true), (&OF_TWO, "vv", true), (&FROM_LIBM, "v", false), (&["hypot"], "vv", false)];
    let functions = families.into_iter().flat_map(|(names, parameters, is_intrinsic)| {
        names.iter().map(move |name| (name, parameters, is_intrinsic))
    });
    for (name, parameters, is_intrinsic) in functions {
        for (bits, suffix) in [(32, "f"), (64, "")] {
            for &(letter, bytes) in &sets {
                let lanes = 8 * bytes / bits;
                let vector = format!("_ZGV{letter}N{lanes}{parameters}_{name}{suffix}");
                let scalar =
                    if is_intrinsic { format!("llvm.{name}.f{bits}") } else { format!("{name}{suffix}") };
                variants.push(VectorVariant { scalar, vector, lanes });
            }
        }
    }
    variants
}
