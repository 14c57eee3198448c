//! glibc's vector versions of the mathematical functions. They may be off by 4 units in the last place, so only
//! `-ffast-math` uses them.

use accc_ir::VectorVariant;

const OF_ONE: [&str; 14] = [
    "exp", "exp2", "log", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
    "tanh",
];
const OF_TWO: [&str; 2] = ["pow", "atan2"];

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
    for (name, parameters) in
        OF_ONE.map(|name| (name, "v")).into_iter().chain(OF_TWO.map(|name| (name, "vv")))
    {
        for (bits, suffix) in [(32, "f"), (64, "")] {
            for &(letter, bytes) in &sets {
                let lanes = 8 * bytes / bits;
                let vector = format!("_ZGV{letter}N{lanes}{parameters}_{name}{suffix}");
                variants.push(VectorVariant { scalar: format!("llvm.{name}.f{bits}"), vector, lanes });
            }
        }
    }
    variants
}
