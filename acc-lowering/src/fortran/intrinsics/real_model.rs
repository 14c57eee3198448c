//! The intrinsics that take a real apart, made of functions that every device's libm has.

use crate::fortran::values::wide::libm_suffix;
use crate::fortran::*;

const WIDE_MIN_EXP: i32 = -16381;

/// `None` for any other intrinsic. The result of `exponent` is an `i32`.
pub fn real_model_intrinsic(site: Site, intrinsic: Intrinsic, arguments: &[Value]) -> Option<Value> {
    let (b, x) = (site.b, arguments[0]);
    let (digits, least_exponent) = match x.ty().float_bits()? {
        32 => (f32::MANTISSA_DIGITS, f32::MIN_EXP),
        64 => (f64::MANTISSA_DIGITS, f64::MIN_EXP),
        80 => (64, WIDE_MIN_EXP),
        _ => (113, WIDE_MIN_EXP),
    };
    let suffix = libm_suffix(x.ty());
    let libm = |name: &str, arguments: &[Value], ty| site.ask(&format!("{name}{suffix}"), arguments, ty);
    let real = |value: f64| b.float(x.ty(), value);
    let scaled = |value: Value, power: Value| {
        let power = b.max(b.min(b.to_i64(power), b.i64(i32::MAX.into())), b.i64(i32::MIN.into()));
        libm("ldexp", &[value, b.convert(power, IrType::i32())], x.ty())
    };
    let is_zero = || b.compare_floats(FloatTest::Eq, x, real(0.0));
    let if_finite = |value: Value, otherwise: Value| {
        let magnitude = b.apply("math.absf", &[x]);
        b.select(b.compare_floats(FloatTest::Lt, magnitude, real(f64::INFINITY)), value, otherwise)
    };
    // `ilogb` of the others would raise the invalid flag.
    let ordinary = || if_finite(b.select(is_zero(), real(1.0), x), real(1.0));
    let exponent =
        || b.select(is_zero(), b.i32(0), b.add(libm("ilogb", &[ordinary()], IrType::i32()), b.i32(1)));
    let fraction = || if_finite(scaled(x, b.sub(b.i32(0), exponent())), real(f64::NAN));
    let digits = b.i32(digits as i32);
    Some(match intrinsic {
        Intrinsic::Exponent => if_finite(exponent(), b.i32(i32::MAX)),
        Intrinsic::Fraction => fraction(),
        Intrinsic::SetExponent => scaled(fraction(), arguments[1]),
        Intrinsic::Scale => scaled(x, arguments[1]),
        Intrinsic::Rrspacing => scaled(b.apply("math.absf", &[fraction()]), digits),
        Intrinsic::Spacing => {
            let least = b.i32(least_exponent - 1);
            let last_place = b.select(is_zero(), least, b.max(b.sub(exponent(), digits), least));
            if_finite(scaled(real(1.0), last_place), real(f64::NAN))
        }
        Intrinsic::Nearest => {
            let upwards = b.compare_floats(FloatTest::Gt, arguments[1], b.zero(arguments[1].ty()));
            let goal = b.select(upwards, real(f64::INFINITY), real(f64::NEG_INFINITY));
            libm("nextafter", &[x, goal], x.ty())
        }
        _ => return None,
    })
}
