//! Reals and complex numbers of kinds 10 and 16, computed in software.

use std::cmp::Ordering;

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign as Side};
use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::scalar::integer;
use crate::tree::Intrinsic::{self, *};
use crate::tree::{BinaryOp, Type, Value, Wide};

/// The bits with which functions are computed before they are rounded.
const WORKING_BITS: usize = 192;

type Parts = (Quad, Quad);

pub(super) fn is_wide(value: &Value) -> bool {
    matches!(value, Value::Wide(_) | Value::WideComplex(_))
}

fn whole(number: i128) -> Quad {
    Quad::from_i128(number).value
}

fn widened(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// Any number, as a complex one.
fn parts(value: &Value) -> Option<Parts> {
    Some(match value {
        Value::Integer(value) => (whole(*value), Quad::ZERO),
        Value::Real(value) => (widened(*value), Quad::ZERO),
        Value::Complex(re, im) => (widened(*re), widened(*im)),
        Value::Wide(value) => (value.quad(), Quad::ZERO),
        Value::WideComplex(parts) => (parts[0].quad(), parts[1].quad()),
        _ => return None,
    })
}

/// A number of any type.
fn number((re, im): Parts, ty: Type) -> Option<Value> {
    let narrow = |part: Quad, kind| -> f64 {
        let (single, double): (Single, Double) =
            (part.convert(&mut false).value, part.convert(&mut false).value);
        if kind == 4 {
            f32::from_bits(single.to_bits() as u32).into()
        } else {
            f64::from_bits(double.to_bits() as u64)
        }
    };
    Some(match ty {
        Type::Integer(_) => integer(re.is_finite().then(|| re.to_i128(128).value)?, ty)?,
        Type::Real(kind @ (4 | 8)) => Value::Real(narrow(re, kind)),
        Type::Complex(kind @ (4 | 8)) => Value::Complex(narrow(re, kind), narrow(im, kind)),
        Type::Real(kind) => Value::Wide(Wide::rounded(re, kind)),
        Type::Complex(kind) => Value::WideComplex([re, im].map(|part| Wide::rounded(part, kind)).into()),
        _ => return None,
    })
}

pub(super) fn convert(value: &Value, ty: Type) -> Option<Value> {
    number(parts(value)?, ty)
}

/// `None` if it overflows.
pub(in crate::sema) fn literal(digits: &str, ty: Type) -> Option<Value> {
    let value: Quad = match ty {
        Type::Real(10) => digits.parse::<X87DoubleExtended>().ok()?.convert(&mut false).value,
        _ => digits.parse().ok()?,
    };
    number((value, Quad::ZERO), ty).filter(|_| value.is_finite())
}

fn digits(ty: Type) -> i32 {
    (if ty.kind() == Some(10) { X87DoubleExtended::PRECISION } else { Quad::PRECISION }) as i32
}

/// `huge`, `tiny` or `epsilon`.
pub(super) fn limit(intrinsic: Intrinsic, ty: Type) -> Option<Value> {
    let epsilon = whole(1).scalbn(1 - digits(ty));
    let value = match intrinsic {
        Huge => (whole(2) - epsilon).value.scalbn(Quad::MAX_EXP),
        Tiny => Quad::smallest_normalized(),
        _ => epsilon,
    };
    number((value, Quad::ZERO), ty)
}

pub(super) fn negated(value: &Value, ty: Type) -> Option<Value> {
    parts(value).and_then(|(re, im)| number((-re, -im), ty))
}

pub(super) fn order(left: &Value, right: &Value) -> Option<Ordering> {
    let (left, right) = (parts(left)?, parts(right)?);
    left.0.partial_cmp(&right.0).filter(|_| left.1 == right.1)
}

pub(super) fn binary(op: BinaryOp, left: &Value, right: &Value, ty: Type) -> Option<Value> {
    let ((a, b), (c, d), real) = (parts(left)?, parts(right)?, matches!(ty, Type::Real(_)));
    let result = match op {
        BinaryOp::Add => ((a + c).value, (b + d).value),
        BinaryOp::Subtract => ((a - c).value, (b - d).value),
        BinaryOp::Multiply if real => ((a * c).value, b),
        BinaryOp::Multiply => (((a * c).value - (b * d).value).value, ((a * d).value + (b * c).value).value),
        BinaryOp::Divide if d.is_zero() => ((a / c).value, (b / c).value),
        BinaryOp::Divide => {
            let conjugate = number((c, -d), ty)?;
            let [above, below] = [left, right].map(|it| binary(BinaryOp::Multiply, it, &conjugate, ty));
            let (above, below) = (parts(&above?)?, parts(&below?)?.0);
            ((above.0 / below).value, (above.1 / below).value)
        }
        BinaryOp::Power if !real && let Value::Integer(power @ 0..=64) = *right => {
            return (0..power).try_fold(number((whole(1), Quad::ZERO), ty)?, |product, _| {
                binary(BinaryOp::Multiply, &product, left, ty)
            });
        }
        BinaryOp::Power if real => (
            function(a, c, |x, y, constants| match right {
                Value::Integer(power) => {
                    let size = x.powi(power.unsigned_abs() as usize, WORKING_BITS, NEAREST);
                    Some(if *power < 0 { size.reciprocal(WORKING_BITS, NEAREST) } else { size })
                }
                // An exact result has no rounding to decide, and the library would search for one without end.
                _ => Some(x.pow(y, WORKING_BITS, RoundingMode::None, constants)),
            })?,
            b,
        ),
        _ => return None,
    };
    number(result, ty)
}

const NEAREST: RoundingMode = RoundingMode::ToEven;

/// Of finite numbers, and `None` unless the result is one.
fn function(
    x: Quad,
    y: Quad,
    compute: impl FnOnce(&BigFloat, &BigFloat, &mut Consts) -> Option<BigFloat>,
) -> Option<Quad> {
    let big = |value: Quad| {
        let mut exponent = 0;
        let mantissa = value.abs().frexp(&mut exponent).scalbn(128).to_u128(128).value;
        let sign = if value.is_negative() { Side::Neg } else { Side::Pos };
        value
            .is_finite()
            .then(|| BigFloat::from_words(&[mantissa as u64, (mantissa >> 64) as u64], sign, exponent))
    };
    let result = compute(&big(x)?, &big(y)?, &mut Consts::new().ok()?)?;
    let (words, _, sign, exponent, _) = result.as_raw_parts()?;
    let mut from_top = words.iter().rev().map(|&word| u128::from(word));
    let top = from_top.next().unwrap_or(0) << 64 | from_top.next().unwrap_or(0);
    let size = Quad::from_u128(top | u128::from(from_top.any(|word| word != 0)))
        .value
        .scalbn(exponent.saturating_sub(128));
    size.is_finite().then_some(if sign == Side::Neg { -size } else { size })
}

fn transcendental(
    intrinsic: Intrinsic,
    x: &BigFloat,
    y: &BigFloat,
    constants: &mut Consts,
) -> Option<BigFloat> {
    let (bits, mode) = (WORKING_BITS, RoundingMode::None);
    let method = match intrinsic {
        Sqrt => return Some(x.sqrt(bits, mode)),
        Hypot => return Some(x.mul_full_prec(x).add(&y.mul_full_prec(y), bits, mode).sqrt(bits, mode)),
        Atan2 => {
            let (angle, pi) = (x.div(y, bits, mode).atan(bits, mode, constants), constants.pi(bits, mode));
            let turn = if x.is_negative() { pi.neg() } else { pi };
            return Some(if y.is_negative() { angle.add(&turn, bits, mode) } else { angle });
        }
        Acos => BigFloat::acos,
        Acosh => BigFloat::acosh,
        Asin => BigFloat::asin,
        Asinh => BigFloat::asinh,
        Atan => BigFloat::atan,
        Atanh => BigFloat::atanh,
        Cos => BigFloat::cos,
        Cosh => BigFloat::cosh,
        Exp => BigFloat::exp,
        Log => BigFloat::ln,
        Log10 => BigFloat::log10,
        Sin => BigFloat::sin,
        Sinh => BigFloat::sinh,
        Tan => BigFloat::tan,
        Tanh => BigFloat::tanh,
        _ => return None,
    };
    Some(method(x, bits, mode, constants))
}

/// `operand` is the type of the first argument, and `ty` that of the result.
pub(super) fn intrinsic(
    intrinsic: Intrinsic,
    arguments: &[&Value],
    operand: Type,
    ty: Type,
) -> Option<Value> {
    let ((x, im), (y, _)) = (parts(arguments.first()?)?, parts(arguments.last()?)?);
    let rounded = |how| x.round_to_integral(how).value;
    let mut exponent = 0;
    let fraction = x.frexp(&mut exponent);
    let real = match (intrinsic, operand) {
        (Cmplx, _) => return number((x, y), ty),
        (Conjg, _) => return number((x, -im), ty),
        (Aimag, _) => im,
        (Abs, Type::Complex(_)) => function(x, im, |x, y, constants| transcendental(Hypot, x, y, constants))?,
        (_, Type::Complex(_)) => return None,
        _ if !x.is_finite() => return None,
        (Abs, _) => x.abs(),
        (Aint, _) => rounded(Round::TowardZero),
        (Anint | Nint, _) => rounded(Round::NearestTiesToAway),
        (Ceiling, _) => rounded(Round::TowardPositive),
        (Floor, _) => rounded(Round::TowardNegative),
        (Dim, _) => (x - y).value.max(Quad::ZERO),
        (Exponent, _) => whole(exponent.into()),
        (Fraction, _) => fraction,
        (Mod, _) if !y.is_zero() => x.c_fmod(y).value,
        (Scale, _) => x.scalbn(y.to_i128(32).value as i32),
        (Sign, _) => x.copy_sign(y),
        (Spacing, _) if !x.is_zero() => {
            whole(1).scalbn(exponent - digits(ty)).max(Quad::smallest_normalized())
        }
        _ => function(x, y, |x, y, constants| transcendental(intrinsic, x, y, constants))?,
    };
    number((real, Quad::ZERO), ty)
}
