//! Which version of a kernel this processor runs.

use std::sync::LazyLock;

use accc_abi::vectors;

use crate::settings::settings;

#[cfg(target_arch = "x86_64")]
fn widest() -> i64 {
    macro_rules! has {
        ($($feature:tt),*) => { $(is_x86_feature_detected!($feature))&&* };
    }
    match (
        has!("avx2", "bmi1", "bmi2", "fma", "lzcnt", "popcnt"),
        has!("avx512f", "avx512bw", "avx512dq", "avx512vl"),
    ) {
        (true, true) => vectors::AVX512,
        (true, false) => vectors::AVX2,
        (false, _) => vectors::BASELINE,
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn widest() -> i64 {
    vectors::BASELINE
}

#[unsafe(no_mangle)]
extern "C" fn accc_vectors() -> i64 {
    static BITS: LazyLock<i64> = LazyLock::new(|| widest().min(settings().vector_bits));
    *BITS
}
