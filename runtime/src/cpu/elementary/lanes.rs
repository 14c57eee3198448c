//! Four doubles in one register. A condition is a lane of all ones or all zeros.

use std::arch::x86_64::*;
use std::mem::transmute;

use super::tables::ENTRIES;

#[target_feature(enable = "avx2,fma")]
pub(super) fn splat(value: f64) -> __m256d {
    _mm256_set1_pd(value)
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn magnitude(x: __m256d) -> __m256d {
    _mm256_andnot_pd(splat(-0.0), x)
}

#[target_feature(enable = "avx2,fma")]
pub(super) fn holds<const TEST: i32>(first: __m256d, second: __m256d) -> __m256d {
    _mm256_cmp_pd::<TEST>(first, second)
}

/// Of two conditions; or a number where a condition holds, and zero elsewhere.
#[target_feature(enable = "avx2,fma")]
pub(super) fn both(first: __m256d, second: __m256d) -> __m256d {
    _mm256_and_pd(first, second)
}

/// The constant term comes first. Even and odd powers are summed apart, which halves the wait.
#[target_feature(enable = "avx2,fma")]
#[inline]
pub(super) fn polynomial<const N: usize>(x: __m256d, coefficients: [f64; N]) -> __m256d {
    let square = _mm256_mul_pd(x, x);
    let mut sums = [splat(coefficients[N - 1]), splat(coefficients[N - 2])];
    for (at, &coefficient) in coefficients.iter().rev().skip(2).enumerate() {
        sums[at % 2] = _mm256_fmadd_pd(sums[at % 2], square, splat(coefficient));
    }
    _mm256_fmadd_pd(sums[N % 2], x, sums[1 - N % 2])
}

/// One pair of each row that the low bits of `rows` name. Gather instructions are slower.
#[target_feature(enable = "avx2,fma")]
#[inline]
pub(super) fn pairs<const N: usize>(
    table: &[[[f64; 2]; N]; ENTRIES],
    rows: __m256i,
    pair: usize,
) -> (__m256d, __m256d) {
    let rows: [usize; 4] = unsafe { transmute(rows) };
    let of = |lane: usize| table[rows[lane] % ENTRIES][pair].as_ptr();
    let (even, odd) = unsafe { (_mm256_loadu2_m128d(of(2), of(0)), _mm256_loadu2_m128d(of(3), of(1))) };
    (_mm256_unpacklo_pd(even, odd), _mm256_unpackhi_pd(even, odd))
}

/// `result` where it `is_done`, and what `scalar` makes of the arguments in the other lanes.
#[target_feature(enable = "avx2,fma")]
#[inline]
pub(super) fn or_else<const N: usize>(
    result: __m256d,
    is_done: __m256d,
    arguments: [__m256d; N],
    scalar: impl Fn([f64; N]) -> f64,
) -> __m256d {
    let (mut result, mut left) = (result, _mm256_movemask_pd(is_done) ^ 0b1111);
    while left != 0 {
        std::hint::cold_path();
        let lane = left.trailing_zeros() as usize % 4;
        let own = scalar(arguments.map(|all| unsafe { transmute::<__m256d, [f64; 4]>(all) }[lane]));
        let is_lane = holds::<_CMP_EQ_OQ>(_mm256_setr_pd(0.0, 1.0, 2.0, 3.0), splat(lane as f64));
        (result, left) = (_mm256_blendv_pd(result, splat(own), is_lane), left & (left - 1));
    }
    result
}
