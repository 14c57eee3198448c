//! Operators and elemental intrinsics on scalars.

use std::cmp::Ordering;

use super::{complex, wide};
use crate::tree::Intrinsic::{self, *};
use crate::tree::Value::{Character, Complex, Integer, Logical, Real};
use crate::tree::{BLANK, BinaryOp, Comparison, Type, UnaryOp, Value, Wide};

fn width(ty: Type) -> u32 {
    8 * u32::from(ty.kind().unwrap_or(16))
}

/// The low bits of a pattern, as a signed number of this type.
fn wrap(bits: u128, ty: Type) -> Value {
    let spare = 128 - width(ty);
    Integer((bits << spare) as i128 >> spare)
}

/// `None` if it does not fit.
pub(in crate::sema) fn integer(value: i128, ty: Type) -> Option<Value> {
    Some(wrap(value as u128, ty)).filter(|wrapped| *wrapped == Integer(value))
}

pub(in crate::sema) fn from_bits(bits: i128, ty: Type) -> Option<Value> {
    match ty {
        Type::Integer(_) => Some(wrap(bits as u128, ty)),
        Type::Real(4) => Some(Real(f32::from_bits(bits as u32).into())),
        Type::Real(8) => Some(Real(f64::from_bits(bits as u64))),
        Type::Real(kind) => Some(Value::Wide(Wide::from_bits(bits as u128, kind))),
        _ => None,
    }
}

fn round(value: f64, ty: Type) -> f64 {
    if ty.kind() == Some(4) { (value as f32).into() } else { value }
}

pub(super) fn convert(value: &Value, ty: Type) -> Option<Value> {
    match (value, ty) {
        _ if ty.is_wide() || wide::is_wide(value) => wide::convert(value, ty),
        (&Integer(value), Type::Integer(_)) => integer(value, ty),
        (&Integer(value), Type::Logical(_)) => Some(Logical(value != 0)),
        // Going through the wider real would round twice.
        (&Integer(value), Type::Real(4) | Type::Complex(4)) => convert(&Real((value as f32).into()), ty),
        (&Integer(value), _) => convert(&Real(value as f64), ty),
        (&Real(value) | &Complex(value, _), Type::Integer(_)) => {
            integer((value.abs() < 1.7e38).then_some(value as i128)?, ty)
        }
        (&Real(value) | &Complex(value, _), Type::Real(_)) => Some(Real(round(value, ty))),
        (&Real(re), Type::Complex(_)) => Some(Complex(round(re, ty), 0.0)),
        (&Complex(re, im), Type::Complex(_)) => Some(Complex(round(re, ty), round(im, ty))),
        (Character(text), Type::Character(1, _)) => {
            Some(Character(text.iter().map(|&code| if code > 0xff { b'?'.into() } else { code }).collect()))
        }
        (Character(_), _) => Some(value.clone()),
        (&Logical(value), Type::Integer(_)) => Some(Integer(value.into())),
        (&Logical(value), _) => Some(Logical(value)),
        _ => None,
    }
}

pub(super) fn unary(op: UnaryOp, value: &Value, ty: Type) -> Option<Value> {
    match (op, value) {
        _ if ty.is_wide() => wide::negated(value, ty),
        (UnaryOp::Not, Logical(value)) => Some(Logical(!value)),
        (UnaryOp::Negate, Integer(value)) => integer(value.checked_neg()?, ty),
        (UnaryOp::Negate, Real(value)) => Some(Real(-value)),
        (UnaryOp::Negate, Complex(re, im)) => Some(Complex(-re, -im)),
        _ => None,
    }
}

fn arithmetic(op: BinaryOp, a: f64, b: f64) -> Option<f64> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Subtract => Some(a - b),
        BinaryOp::Multiply => Some(a * b),
        BinaryOp::Divide => Some(a / b),
        _ => None,
    }
}

pub(super) fn binary(op: BinaryOp, left: &Value, right: &Value, ty: Type) -> Option<Value> {
    use BinaryOp::{Add, And, Concat, Divide, Eqv, Multiply, Neqv, Or, Power, Subtract};
    Some(match (op, left, right) {
        _ if matches!(ty, Type::Complex(_)) => complex::binary(op, left, right, ty)?,
        _ if ty.is_wide() => wide::binary(op, left, right, ty)?,
        (Add, Integer(a), Integer(b)) => integer(a.checked_add(*b)?, ty)?,
        (Subtract, Integer(a), Integer(b)) => integer(a.checked_sub(*b)?, ty)?,
        (Multiply, Integer(a), Integer(b)) => integer(a.checked_mul(*b)?, ty)?,
        (Divide, Integer(a), Integer(b)) => integer(a.checked_div(*b)?, ty)?,
        (Power, &Integer(a @ (1 | -1)), Integer(b)) => Integer(if b % 2 == 0 { 1 } else { a }),
        (Power, &Integer(a), Integer(..0)) => (a != 0).then_some(Integer(0))?,
        (Power, Integer(a), Integer(b)) => integer(a.checked_pow(u32::try_from(*b).ok()?)?, ty)?,
        (Power, Real(a), Integer(b)) => Real(round(a.powf(*b as f64), ty)),
        (Power, Real(a), Real(b)) => Real(round(a.powf(*b), ty)),
        (_, Real(a), Real(b)) => Real(round(arithmetic(op, *a, *b)?, ty)),

        (And, Logical(a), Logical(b)) => Logical(a & b),
        (Or, Logical(a), Logical(b)) => Logical(a | b),
        (Eqv, Logical(a), Logical(b)) => Logical(a == b),
        (Neqv, Logical(a), Logical(b)) => Logical(a != b),
        (Concat, Character(a), Character(b)) if a.len() + b.len() <= super::MAX_ELEMENTS => {
            Character([&a[..], b].concat().into())
        }
        _ => return None,
    })
}

pub(in crate::sema) fn compare(comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    let order = match (left, right) {
        _ if wide::is_wide(left) => wide::order(left, right),
        (Integer(a), Integer(b)) => a.partial_cmp(b),
        (Real(a), Real(b)) => a.partial_cmp(b),
        (Logical(a), Logical(b)) => a.partial_cmp(b),
        (Complex(..), Complex(..)) => (left == right).then_some(Ordering::Equal),
        (Character(a), Character(b)) => {
            let length = a.len().max(b.len());
            let padded = |text: &[u32]| {
                text.iter().copied().chain(std::iter::repeat(BLANK)).take(length).collect::<Vec<_>>()
            };
            padded(a).partial_cmp(&padded(b))
        }
        _ => return None,
    };
    Some(order.map_or(comparison == Comparison::Ne, |order| match comparison {
        Comparison::Eq => order.is_eq(),
        Comparison::Ne => order.is_ne(),
        Comparison::Lt => order.is_lt(),
        Comparison::Le => order.is_le(),
        Comparison::Gt => order.is_gt(),
        Comparison::Ge => order.is_ge(),
    }))
}

/// `operand` is the type of the first argument, and `ty` that of the result.
pub(super) fn intrinsic(
    intrinsic: Intrinsic,
    arguments: &[&Value],
    operand: Type,
    ty: Type,
) -> Option<Value> {
    match (intrinsic, arguments) {
        (Merge, [when_true, when_false, Logical(mask)]) => {
            Some((*if *mask { when_true } else { when_false }).clone())
        }
        (Max | Min, [first, rest @ ..]) => {
            let better = if intrinsic == Max { Comparison::Gt } else { Comparison::Lt };
            let best = rest.iter().try_fold(*first, |best, &next| {
                // A number is preferred to a NaN.
                Some(if compare(better, next, best)? || compare(Comparison::Ne, best, best)? {
                    next
                } else {
                    best
                })
            })?;
            let longest =
                arguments.iter().map(|it| if let Character(text) = it { text.len() } else { 0 }).max()?;
            Some(super::with_length(best, longest))
        }
        (_, [z]) if matches!(operand, Type::Complex(_)) => complex::intrinsic(intrinsic, z, ty),
        (Nearest, [Real(x), Value::Wide(direction)]) => {
            of_reals(Nearest, *x, if direction.bits(16) >> 127 == 1 { -1.0 } else { 1.0 }, operand, ty)
        }
        _ if ty.is_wide() || operand.is_wide() => wide::intrinsic(intrinsic, arguments, operand, ty),
        (BesselJn, [Integer(order), Real(x)]) => {
            Some(Real(round(libm::jn(i32::try_from(*order).ok()?, *x), ty)))
        }
        (BesselYn, [Integer(order), Real(x)]) => {
            Some(Real(round(libm::yn(i32::try_from(*order).ok()?, *x), ty)))
        }
        (_, [Integer(_), ..]) => {
            let values = arguments.iter().map(|it| if let Integer(value) = it { Some(*value) } else { None });
            of_integers(intrinsic, &values.collect::<Option<Vec<_>>>()?, operand, ty)
        }
        (Cmplx, [Real(re), Real(im)]) => Some(Complex(*re, *im)),
        (_, [Real(x)]) => of_reals(intrinsic, *x, 0.0, operand, ty),
        (_, [Real(x), Real(y)]) => of_reals(intrinsic, *x, *y, operand, ty),
        (_, [Real(x), Integer(y)]) => of_reals(intrinsic, *x, *y as f64, operand, ty),

        (_, [Character(text), rest @ ..]) => of_string(intrinsic, text, rest, ty),
        _ => None,
    }
}

/// `bge` and its like, each of whose arguments is an unsigned number of its own kind.
pub(super) fn compare_bits(intrinsic: Intrinsic, arguments: &[&Value], types: &[Type]) -> Option<Value> {
    let (&[&Integer(a), &Integer(b)], &[of_a, of_b]) = (arguments, types) else { return None };
    let bits = |value: i128, ty| value as u128 & u128::MAX >> (128 - width(ty));
    let order = bits(a, of_a).cmp(&bits(b, of_b));
    Some(Logical(match intrinsic {
        Bge => order.is_ge(),
        Bgt => order.is_gt(),
        Ble => order.is_le(),
        _ => order.is_lt(),
    }))
}

fn of_integers(intrinsic: Intrinsic, arguments: &[i128], operand: Type, ty: Type) -> Option<Value> {
    let size = width(if matches!(intrinsic, Maskl | Maskr) { ty } else { operand });
    let count = |value: i128| u32::try_from(value).ok().filter(|&count| count <= size);
    let ones = |count: u32| u128::MAX.unbounded_shr(128 - count);
    let bits = |value: i128| value as u128 & ones(size);
    let bit = |position: i128| {
        count(position).filter(|&position| position < size).map(|position| 1u128 << position)
    };
    let pattern = match (intrinsic, arguments) {
        (Abs, &[a]) => return integer(a.checked_abs()?, ty),
        (Achar, &[code]) => return Some(Character([(code as u128 & ones(width(ty))) as u32].into())),
        (Dim, &[a, b]) => return integer(a.checked_sub(b)?.max(0), ty),
        (Mod, &[a, p]) => a.checked_rem(p)? as u128,
        (Modulo, &[a, p]) => a.checked_rem(p)?.checked_add(p)?.checked_rem(p)? as u128,
        (Sign, &[a, b]) => return integer(a.checked_abs()? * if b < 0 { -1 } else { 1 }, ty),
        (Btest, &[i, position]) => return Some(Logical(bits(i) & bit(position)? != 0)),
        (Iand, &[a, b]) => bits(a & b),
        (Ior, &[a, b]) => bits(a | b),
        (Ieor, &[a, b]) => bits(a ^ b),
        (Not, &[i]) => bits(!i),
        (Ibclr, &[i, position]) => bits(i) & !bit(position)?,
        (Ibset, &[i, position]) => bits(i) | bit(position)?,
        (Ibits, &[i, position, length]) => bits(i).unbounded_shr(count(position)?) & ones(count(length)?),
        (Ishft, &[i, shift @ ..0]) => bits(i).unbounded_shr(count(shift.checked_neg()?)?),
        (Ishft | Shiftl, &[i, shift]) => bits(i).unbounded_shl(count(shift)?),
        (Shiftr, &[i, shift]) => bits(i).unbounded_shr(count(shift)?),
        (Shifta, &[i, shift]) => i.unbounded_shr(count(shift)?) as u128,
        (Ishftc, &[i, shift, ref rest @ ..]) => {
            let field = rest.first().map_or(Some(size), |&field| count(field))?;
            let (shift, low) = (shift.checked_rem_euclid(field.into())? as u32, bits(i) & ones(field));
            bits(i) & !ones(field) | (low << shift | low.unbounded_shr(field - shift)) & ones(field)
        }
        (Dshiftl, &[i, j, shift]) => {
            bits(i).unbounded_shl(count(shift)?) | bits(j).unbounded_shr(size - count(shift)?)
        }
        (Dshiftr, &[i, j, shift]) => {
            bits(i).unbounded_shl(size - count(shift)?) | bits(j).unbounded_shr(count(shift)?)
        }
        (MergeBits, &[i, j, mask]) => bits(i & mask | j & !mask),
        (Maskr, &[length]) => ones(count(length)?),
        (Maskl, &[length]) => !ones(size - count(length)?),
        (Leadz, &[i]) => (bits(i).leading_zeros() - (128 - size)).into(),
        (Trailz, &[i]) => bits(i).trailing_zeros().min(size).into(),
        (Popcnt, &[i]) => bits(i).count_ones().into(),
        (Poppar, &[i]) => (bits(i).count_ones() % 2).into(),
        _ => return None,
    };
    Some(wrap(pattern, ty))
}

/// The sine and cosine, from the nearest right angle, so that those are exact.
fn of_degrees(angle: f64) -> (f64, f64) {
    let angle = angle % 360.0;
    let quarters = (angle / 90.0).round();
    let (sine, cosine) = (angle - 90.0 * quarters).to_radians().sin_cos();
    (0..quarters as i32 & 3).fold((sine, cosine), |(sine, cosine), _| (cosine, 0.0 - sine))
}

fn of_reals(intrinsic: Intrinsic, x: f64, y: f64, operand: Type, ty: Type) -> Option<Value> {
    let single = operand == Type::Real(4);
    let (digits, tiny) = if single { (24, f32::MIN_POSITIVE.into()) } else { (53, f64::MIN_POSITIVE) };
    let (fraction, exponent) = libm::frexp(x);
    let result = match intrinsic {
        Abs => x.abs(),
        Acos => x.acos(),
        Acosh => libm::acosh(x),
        Aint => x.trunc(),
        Anint | Nint => x.round(),
        Asin => x.asin(),
        Asinh => libm::asinh(x),
        Atan => x.atan(),
        Atan2 => x.atan2(y),
        Atanh => libm::atanh(x),
        BesselJ0 => libm::j0(x),
        BesselJ1 => libm::j1(x),
        BesselY0 => libm::y0(x),
        BesselY1 => libm::y1(x),
        Ceiling => x.ceil(),
        Cos => x.cos(),
        Cosh => x.cosh(),
        Sind => of_degrees(x).0,
        Cosd => of_degrees(x).1,
        Tand => of_degrees(x).0 / of_degrees(x).1,
        Dim if x > y => x - y,
        Dim => 0.0,
        Erf => libm::erf(x),
        Erfc => libm::erfc(x),
        ErfcScaled if x < 25.0 => (x * x).exp() * (1.0 + x.mul_add(x, -(x * x))) * libm::erfc(x),
        ErfcScaled => {
            let series = (1..10).rfold(1.0, |sum, term| 1.0 - sum * (f64::from(term) - 0.5) / (x * x));
            series * std::f64::consts::FRAC_2_SQRT_PI / 2.0 / x
        }
        Exp => x.exp(),
        Exponent => exponent.into(),
        Floor => x.floor(),
        Fraction => fraction,
        Gamma => libm::tgamma(x),
        Hypot => x.hypot(y),
        Log => x.ln(),
        Log10 => x.log10(),
        LogGamma => libm::lgamma(x),
        Mod => x % y,
        Modulo if x % y != 0.0 && (x < 0.0) != (y < 0.0) => x % y + y,
        Modulo => (x % y).copysign(y),
        Nearest if single => libm::nextafterf(x as f32, f32::INFINITY.copysign(y as f32)).into(),
        Nearest => libm::nextafter(x, f64::INFINITY.copysign(y)),
        Rrspacing => libm::ldexp(fraction.abs(), digits),
        Scale => libm::ldexp(x, y as i32),
        SetExponent => libm::ldexp(fraction, y as i32),
        Sign => x.copysign(y),
        Sin => x.sin(),
        Sinh => x.sinh(),
        Spacing if x == 0.0 => tiny,
        Spacing => libm::ldexp(1.0, exponent - digits).max(tiny),
        Sqrt => x.sqrt(),
        Tan => x.tan(),
        Tanh => x.tanh(),
        _ => return None,
    };
    convert(&Real((x.is_finite() && !result.is_nan()).then_some(result)?), ty)
}

pub(super) fn trimmed(text: &[u32]) -> &[u32] {
    &text[..text.iter().rposition(|&code| code != BLANK).map_or(0, |last| last + 1)]
}

fn of_string(intrinsic: Intrinsic, text: &[u32], rest: &[&Value], ty: Type) -> Option<Value> {
    let mut moved = text.to_vec();
    let number = match (intrinsic, rest) {
        (Adjustl | Adjustr, []) => {
            match intrinsic {
                Adjustl => moved.rotate_left(text.iter().take_while(|&&code| code == BLANK).count()),
                _ => moved.rotate_left(trimmed(text).len()),
            }
            return Some(Character(moved.into()));
        }
        (Iachar, []) => return Some(wrap((*text.first()?).into(), ty)),
        (LenTrim, []) => trimmed(text).len(),
        (Index | Scan | Verify, [Character(other), back @ ..]) => {
            let mut hits = (0..=text.len()).filter(|&at| match intrinsic {
                Index => text[at..].starts_with(other),
                _ => text.get(at).is_some_and(|code| other.contains(code) == (intrinsic == Scan)),
            });
            if back == [&Logical(true)] { hits.next_back() } else { hits.next() }.map_or(0, |at| at + 1)
        }
        _ => return None,
    };
    integer(number as i128, ty)
}
