use std::arch::x86_64::__m256d;
use std::mem::transmute;

use crate::cpu::elementary::{accc_exp4, accc_log4, accc_pow4};

#[target_feature(enable = "avx2,fma")]
fn in_vectors(x: [f64; 4], y: [f64; 4]) -> [[f64; 4]; 3] {
    let [x, y] = unsafe { transmute::<[[f64; 4]; 2], [__m256d; 2]>([x, y]) };
    unsafe { transmute([accc_exp4(x), accc_log4(x), accc_pow4(x, y)]) }
}

fn assert_as_library(x: [f64; 4], y: [f64; 4]) {
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")) {
        return;
    }
    let found = unsafe { in_vectors(x, y) };
    for (lane, (x, y)) in x.into_iter().zip(y).enumerate() {
        let expected = [x.exp(), x.ln(), x.powf(y)];
        assert_eq!(found.map(|it| it[lane].to_bits()), expected.map(f64::to_bits), "{x:e}, {y:e}");
    }
}

#[test]
fn random_arguments_give_the_bits_of_the_library() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut within = |size: f64| (2.0 * random.f64() - 1.0) * size;
    for _ in 0..20_000 {
        let near_one = 1.0 + within(0.1) * within(1.0).powi(5);
        let x = [within(750.0), near_one, within(750.0).exp(), within(10.0).abs()];
        assert_as_library(x, [within(4.0).round(), within(150.0) / near_one.ln(), within(0.2), within(4.0)]);
    }
}

#[test]
fn unusual_arguments_give_the_bits_of_the_library() {
    let sizes = [
        0.0,
        5e-324,
        f64::MIN_POSITIVE,
        1e-200,
        0.5,
        1.0,
        2.0,
        3.0,
        709.7,
        745.0,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let all = || sizes.into_iter().flat_map(|it| [it, -it]);
    for (x, y) in all().flat_map(|x| all().map(move |y| (x, y))) {
        assert_as_library([x, 1.5, y, x], [y, x, 1.5, x]);
    }
}
