//! `exp`, `log` and `pow` of four doubles at a time, with the C library's results to the last bit.
//!
//! Each is worked out to some 60 bits. glibc's functions are off by little more than half a unit in the last place, so
//! they can round the wrong way only where the true value is close to halfway between two doubles. Those lanes, a few in
//! a hundred, and all unusual arguments are left to the library. Margins below are in units in the last place.

mod lanes;
mod tables;

use std::arch::x86_64::*;

use lanes::{both, holds, magnitude, or_else, pairs, polynomial, splat};
use tables::{ENTRIES, LN2, LOGARITHMS, LOWEST_CELL, POWERS};

/// glibc's 0.009, and 0.004 for the two roundings of 2^-62 here.
const EXP_MARGIN: f64 = 0.014;
/// glibc's is 0.019 on processors that fuse products with sums, which alone run this.
const LOG_MARGIN: f64 = 0.02;
/// For each unit of `y*log(x)`, a logarithm that is off by 2^-64, here and in glibc together.
const POW_MARGIN: f64 = 1.0 / 2048.0;
const LARGEST_POW_LOGARITHM: f64 = 128.0;
/// Anything smaller is taken for zero, whose powers do not underflow.
const NEGLIGIBLE: f64 = 1e-30;

/// A number, and what was lost in rounding it.
#[derive(Clone, Copy)]
struct Rounded {
    value: __m256d,
    rest: __m256d,
}

/// A rest that may grow by this factor without changing the rounding is `margin` away from halfway.
const fn growth(margin: f64) -> f64 {
    0.5 / (0.5 - margin)
}

impl Rounded {
    /// `large` is zero, or of no lower exponent than `small`.
    #[target_feature(enable = "avx2,fma")]
    fn sum(large: __m256d, small: __m256d) -> Rounded {
        let value = _mm256_add_pd(large, small);
        Rounded { value, rest: _mm256_add_pd(_mm256_sub_pd(large, value), small) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn product(first: __m256d, second: __m256d) -> Rounded {
        let value = _mm256_mul_pd(first, second);
        Rounded { value, rest: _mm256_fmsub_pd(first, second, value) }
    }

    #[target_feature(enable = "avx2,fma")]
    fn is_certain(self, growth: __m256d) -> __m256d {
        holds::<_CMP_EQ_OQ>(_mm256_fmadd_pd(self.rest, growth, self.value), self.value)
    }
}

/// Of an argument below 700 in size. Also gives the lanes that are certain.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn exponential(x: Rounded, growth: __m256d) -> (__m256d, __m256d) {
    // x = steps*ln2/128 + r. Adding this leaves a whole number in the low bits.
    let whole = splat((3u64 << 51) as f64);
    let shifted = _mm256_fmadd_pd(x.value, splat(ENTRIES as f64 / std::f64::consts::LN_2), whole);
    let (steps, bits) = (_mm256_sub_pd(shifted, whole), _mm256_castpd_si256(shifted));
    let [high, low] = LN2.map(|part| part / ENTRIES as f64);
    let r = _mm256_add_pd(
        _mm256_fnmadd_pd(steps, splat(high), x.value),
        _mm256_fnmadd_pd(steps, splat(low), x.rest),
    );

    let (power, correction) = pairs(&POWERS, bits, 0);
    let series = polynomial(r, [1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
    let small = _mm256_fmadd_pd(_mm256_mul_pd(r, r), series, _mm256_fmadd_pd(correction, r, correction));
    let excess = _mm256_add_pd(r, small);
    let value = _mm256_fmadd_pd(power, excess, power);
    let rest = _mm256_fmadd_pd(power, excess, _mm256_sub_pd(power, value));

    let exponent = _mm256_slli_epi64::<52>(_mm256_srli_epi64::<7>(bits));
    let scaled = _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(value), exponent));
    (scaled, Rounded { value, rest }.is_certain(growth))
}

/// Of a positive normal number, with a relative error below 2^-65.
#[target_feature(enable = "avx2,fma")]
#[inline]
fn logarithm(x: __m256d) -> Rounded {
    // x = 2^k * z, with z in one of the table's cells around 1. The bias keeps k from being negative.
    let bits = _mm256_castpd_si256(x);
    let biased = _mm256_add_epi64(bits, _mm256_set1_epi64x((1f64.to_bits() - LOWEST_CELL) as i64));
    let (cell, exponent) = (_mm256_srli_epi64::<45>(biased), _mm256_srli_epi64::<52>(biased));
    let z = _mm256_add_epi64(
        _mm256_sub_epi64(bits, _mm256_slli_epi64::<52>(exponent)),
        _mm256_castpd_si256(splat(1.0)),
    );
    let whole = (1u64 << 52) as f64;
    let k = _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(exponent), splat(whole)), splat(whole + 1023.0));

    let ((inverse, _), (high, low)) = (pairs(&LOGARITHMS, cell, 0), pairs(&LOGARITHMS, cell, 1));
    // Exact, since the inverse has only eight bits; and so is the sum of the two high parts.
    let r = _mm256_fmsub_pd(_mm256_castsi256_pd(z), inverse, splat(1.0));
    let linear = Rounded::sum(_mm256_fmadd_pd(k, splat(LN2[0]), high), r);
    let square = Rounded::product(_mm256_mul_pd(r, splat(-0.5)), r);
    let quadratic = Rounded::sum(linear.value, square.value);
    let series = polynomial(r, [3.0, -4.0, 5.0, -6.0, 7.0, -8.0, 9.0].map(|n| -2.0 / n));
    let rests = _mm256_add_pd(
        _mm256_add_pd(_mm256_fmadd_pd(k, splat(LN2[1]), low), square.rest),
        _mm256_add_pd(linear.rest, quadratic.rest),
    );
    Rounded::sum(quadratic.value, _mm256_fmadd_pd(_mm256_mul_pd(square.value, r), series, rests))
}

/// The comparisons are quiet, so that a NaN raises nothing.
#[target_feature(enable = "avx2,fma")]
fn is_between(low: f64, x: __m256d, high: f64) -> __m256d {
    both(holds::<_CMP_GE_OQ>(x, splat(low)), holds::<_CMP_LE_OQ>(x, splat(high)))
}

#[target_feature(enable = "avx2,fma")]
#[unsafe(no_mangle)]
#[expect(improper_ctypes_definitions, reason = "generated code passes vectors in registers, as C does")]
pub(crate) extern "C" fn accc_exp4(x: __m256d) -> __m256d {
    let is_usual = holds::<_CMP_LT_OQ>(magnitude(x), splat(700.0));
    let value = both(x, both(is_usual, holds::<_CMP_GT_OQ>(magnitude(x), splat(NEGLIGIBLE))));
    let (result, is_certain) = exponential(Rounded { value, rest: splat(-0.0) }, splat(growth(EXP_MARGIN)));
    or_else(result, both(is_usual, is_certain), [x], |[x]| x.exp())
}

#[target_feature(enable = "avx2,fma")]
#[unsafe(no_mangle)]
#[expect(improper_ctypes_definitions, reason = "generated code passes vectors in registers, as C does")]
pub(crate) extern "C" fn accc_log4(x: __m256d) -> __m256d {
    let is_usual = is_between(f64::MIN_POSITIVE, x, f64::MAX);
    let result = logarithm(_mm256_blendv_pd(splat(1.0), x, is_usual));
    or_else(result.value, both(is_usual, result.is_certain(splat(growth(LOG_MARGIN)))), [x], |[x]| x.ln())
}

#[target_feature(enable = "avx2,fma")]
#[unsafe(no_mangle)]
#[expect(improper_ctypes_definitions, reason = "generated code passes vectors in registers, as C does")]
pub(crate) extern "C" fn accc_pow4(x: __m256d, y: __m256d) -> __m256d {
    let is_usual = both(
        is_between(f64::MIN_POSITIVE, x, f64::MAX),
        is_between(NEGLIGIBLE, magnitude(y), 1.0 / NEGLIGIBLE),
    );
    let (log, factor) = (logarithm(_mm256_blendv_pd(splat(1.0), x, is_usual)), both(y, is_usual));
    let product = Rounded::product(factor, log.value);
    let is_modest = holds::<_CMP_LT_OQ>(magnitude(product.value), splat(LARGEST_POW_LOGARITHM));
    let value = both(product.value, is_modest);
    let rest = both(_mm256_fmadd_pd(factor, log.rest, product.rest), is_modest);
    // The growth is convex in the margin, so this line lies above it.
    let (least, most) = (growth(EXP_MARGIN), growth(EXP_MARGIN + POW_MARGIN * LARGEST_POW_LOGARITHM));
    let growth =
        _mm256_fmadd_pd(magnitude(value), splat((most - least) / LARGEST_POW_LOGARITHM), splat(least));
    let (result, is_certain) = exponential(Rounded { value, rest }, growth);

    // Physics takes many powers of nothing.
    let is_zero = _mm256_castsi256_pd(_mm256_cmpeq_epi64(_mm256_castpd_si256(x), _mm256_setzero_si256()));
    let is_zero = both(is_zero, holds::<_CMP_GT_OQ>(y, splat(0.0)));
    let is_done = _mm256_or_pd(is_zero, both(both(is_usual, is_modest), is_certain));
    or_else(_mm256_andnot_pd(is_zero, result), is_done, [x, y], |[x, y]| x.powf(y))
}
