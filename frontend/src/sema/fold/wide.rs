//! Reals of kinds 10 and 16, computed in software.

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

pub(super) fn widened(value: f64) -> Quad {
    Double::from_bits(value.to_bits().into()).convert(&mut false).value
}

/// Any number, as a complex one.
pub(super) fn parts(value: &Value) -> Option<Parts> {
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
pub(super) fn number((re, im): Parts, ty: Type) -> Option<Value> {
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
    let (a, c) = (parts(left)?.0, parts(right)?.0);
    let result = match op {
        BinaryOp::Add => (a + c).value,
        BinaryOp::Subtract => (a - c).value,
        BinaryOp::Multiply => (a * c).value,
        BinaryOp::Divide => (a / c).value,
        BinaryOp::Power if c.is_zero() => whole(1),
        BinaryOp::Power => function(a, c, |x, y, constants| match right {
            Value::Integer(power) => {
                let size = x.powi(power.unsigned_abs() as usize, WORKING_BITS, NEAREST);
                Some(if *power < 0 { size.reciprocal(WORKING_BITS, NEAREST) } else { size })
            }
            // An exact result has no rounding to decide, and the library would search for one without end.
            _ => Some(x.pow(y, WORKING_BITS, RoundingMode::None, constants)),
        })?,
        _ => return None,
    };
    number((result, Quad::ZERO), ty)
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

/// A function of `x`, or of `x` and `y`, whose result does not depend on their kind.
pub(super) fn elementary(intrinsic: Intrinsic, x: Quad, y: Quad) -> Option<Quad> {
    // The library's numbers have no signed zero, and it is slow to find that a result is 0 or 1.
    Some(match intrinsic {
        Abs => x.abs(),
        Sign => x.copy_sign(y),
        Asin | Asinh | Atan | Atanh | Sin | Sinh | Sqrt | Tan | Tanh if x.is_zero() => x,
        Atan2 if x.is_nan() || y.is_nan() => return None,
        Atan2 if x.is_zero() && y.is_negative() => elementary(Acos, whole(-1), y)?.copy_sign(x),
        Atan2 if x.is_zero() => x,
        Atan2 if y.is_zero() => elementary(Acos, whole(0), y)?.copy_sign(x),
        // Far beyond the largest exponent, where the library would compute digits for ever.
        Cosh | Exp | Sinh if x.abs() > whole(1 << 16) => return None,
        Tanh if x.abs() > whole(1 << 8) => whole(1).copy_sign(x),
        _ => function(x, y, |x, y, constants| transcendental(intrinsic, x, y, constants))?,
    })
}

/// `operand` is the type of the first argument, and `ty` that of the result.
pub(super) fn intrinsic(
    intrinsic: Intrinsic,
    arguments: &[&Value],
    operand: Type,
    ty: Type,
) -> Option<Value> {
    let (x, y) = (parts(arguments.first()?)?.0, parts(arguments.last()?)?.0);
    let rounded = |how| x.round_to_integral(how).value;
    let mut exponent = 0;
    let fraction = x.frexp(&mut exponent);
    let power = || y.to_i128(32).value as i32;
    let real = match intrinsic {
        Cmplx => return number((x, y), ty),
        _ if !x.is_finite() => return None,
        Aint => rounded(Round::TowardZero),
        Anint | Nint => rounded(Round::NearestTiesToAway),
        Ceiling => rounded(Round::TowardPositive),
        Floor => rounded(Round::TowardNegative),
        Dim if x > y => (x - y).value,
        Dim => Quad::ZERO,
        Exponent => whole(exponent.into()),
        Fraction => fraction,
        Mod | Modulo if !y.is_zero() => match x.c_fmod(y).value {
            rest if intrinsic == Mod => rest,
            rest if rest.is_zero() || rest.is_negative() == y.is_negative() => rest.copy_sign(y),
            rest => (rest + y).value,
        },
        Nearest if operand.kind() == Some(10) => {
            let narrow: X87DoubleExtended = x.convert(&mut false).value;
            neighbour(narrow, y).convert(&mut false).value
        }
        Nearest => neighbour(x, y),
        Rrspacing => fraction.abs().scalbn(digits(ty)),
        Scale => x.scalbn(power()),
        SetExponent => fraction.scalbn(power()),
        Spacing if x.is_zero() => Quad::smallest_normalized(),
        Spacing => whole(1).scalbn(exponent - digits(ty)).max(Quad::smallest_normalized()),
        _ => elementary(intrinsic, x, y)?,
    };
    number((real, Quad::ZERO), ty)
}

fn neighbour<F: Float>(x: F, direction: Quad) -> F {
    if direction.is_negative() { x.next_down().value } else { x.next_up().value }
}
