//! Arithmetic, conversions, and the elemental numeric intrinsics that every device has.

use crate::fortran::calls::argument::{is_optional, may_be_left_out};
use crate::fortran::intrinsics::subroutine::optional_value;
use crate::fortran::values::complex::{complex_arithmetic, complex_function};
use crate::fortran::values::wide::libm_suffix;
use crate::fortran::*;

/// Constant powers up to this one are multiplied out.
const LARGEST_UNROLLED_POWER: u64 = 1 << 16;

fn is_complex(value: Value) -> bool {
    value.ty().fields().is_some()
}

/// The function of C's math library for the type of the last argument.
pub fn libm(site: Site, name: &str, arguments: &[Value]) -> Value {
    let ty = arguments[arguments.len() - 1].ty();
    site.ask(&format!("{name}{}", libm_suffix(ty)), arguments, ty)
}

pub fn negate(b: Builder, value: Value) -> Value {
    if is_complex(value) {
        b.structure(&[0, 1].map(|part| negate(b, b.extract(value, part))))
    } else if value.ty().is_float() {
        b.apply("arith.negf", &[value])
    } else {
        b.sub(b.zero(value.ty()), value)
    }
}

/// A small whole number in a numeric type of the IR.
pub fn small_number(b: Builder, ty: IrType, number: i8) -> Value {
    match ty.fields() {
        Some(parts) => b.structure(&[small_number(b, parts[0], number), small_number(b, parts[0], 0)]),
        None if ty.is_float() => b.float(ty, number.into()),
        None => b.int(ty, number.into()),
    }
}

pub fn arithmetic(this: &mut Lowering, operator: BinaryOp, left: Value, right: Value) -> Lowered<Value> {
    // Random number generators count on integers to wrap; subscripts do not, and are faster if they cannot.
    let (b, exact) = (this.b, this.frame.in_subscript && left.ty().is_int());
    Ok(match operator {
        BinaryOp::Power if right.ty().is_int() => return whole_power(this, left, right),
        _ if is_complex(left) => complex_arithmetic(this.site(), operator, left, right),
        BinaryOp::Add if exact => b.plus(left, right),
        BinaryOp::Subtract if exact => b.minus(left, right),
        BinaryOp::Multiply if exact => b.times(left, right),
        BinaryOp::Add => b.add(left, right),
        BinaryOp::Subtract => b.sub(left, right),
        BinaryOp::Multiply => b.mul(left, right),
        BinaryOp::Divide => b.div(left, right),
        BinaryOp::Power => b.apply("math.powf", &[left, right]),
        BinaryOp::And => b.and(left, right),
        BinaryOp::Or => b.or(left, right),
        BinaryOp::Eqv => b.not(b.xor(left, right)),
        BinaryOp::Neqv => b.xor(left, right),
        BinaryOp::Concat => return this.unsupported("concatenating numbers"),
    })
}

/// Integers wrap, since the last squaring is not used.
fn multiply(site: Site, left: Value, right: Value) -> Value {
    if is_complex(left) {
        complex_arithmetic(site, BinaryOp::Multiply, left, right)
    } else {
        site.b.mul(left, right)
    }
}

/// By repeated squaring.
fn whole_power(this: &mut Lowering, base: Value, exponent: Value) -> Lowered<Value> {
    let (b, one) = (this.b, small_number(this.b, base.ty(), 1));
    let mut power = one;
    if let Some(mut left) =
        exponent.as_int().map(i64::unsigned_abs).filter(|&it| it <= LARGEST_UNROLLED_POWER)
    {
        let mut square = base;
        while left > 0 {
            if left & 1 == 1 {
                power = if power == one { square } else { multiply(this.site(), power, square) };
            }
            left >>= 1;
            if left > 0 {
                square = multiply(this.site(), square, square);
            }
        }
    } else {
        let (op, test, step) = b.open_while(&[one, base, b.apply("math.absi", &[b.to_i64(exponent)])]);
        b.within(test).loop_while(b.within(test).is_not_zero(test.argument(2)), &test.arguments());
        let (next, end) = this.inside(step, |this| {
            let (b, [power, square, left]) = (this.b, [0, 1, 2].map(|position| step.argument(position)));
            let odd = b.is_not_zero(b.and(left, b.i64(1)));
            let power = this.value_if(odd, |this| Ok(multiply(this.site(), power, square)), power)?;
            let left = b.apply("arith.shrui", &[left, b.i64(1)]);
            // A square that is not needed could overflow.
            let square = b.select(b.is_zero(left), one, square);
            Ok([power, multiply(this.site(), square, square), left])
        })?;
        end.scf_yield(&next);
        power = op.result();
    }
    let negative = b.compare(IntTest::Lt, exponent, b.zero(exponent.ty()));
    let inverse = |this: &mut Lowering| {
        let b = this.b;
        if base.ty().is_int() {
            return Ok(b.select(
                b.compare(IntTest::Eq, b.apply("math.absi", &[base]), one),
                power,
                b.zero(base.ty()),
            ));
        }
        arithmetic(this, BinaryOp::Divide, one, power)
    };
    this.value_if(negative, inverse, power)
}

pub fn converted(b: Builder, value: Value, to: Type) -> Value {
    match to {
        Type::Logical(_) => from_stored(b, value, to),
        Type::Complex(kind) => {
            let part = stored_type(Type::Real(kind));
            if is_complex(value) {
                return b.structure(&[0, 1].map(|index| b.convert(b.extract(value, index), part)));
            }
            b.structure(&[b.convert(value, part), b.zero(part)])
        }
        _ => b.convert(if is_complex(value) { b.extract(value, 0) } else { value }, stored_type(to)),
    }
}

/// Of two integers or reals. A number is preferred to a NaN.
fn extreme(b: Builder, largest: bool, left: Value, right: Value) -> Value {
    if left.ty().is_int() {
        return if largest { b.max(left, right) } else { b.min(left, right) };
    }
    b.apply(if largest { "arith.maxnumf" } else { "arith.minnumf" }, &[left, right])
}

/// What a reduction makes of its result so far and one more value. Logicals are `i1`.
pub fn combine(site: Site, operation: ReduceOp, ty: Type, so_far: Value, value: Value) -> Value {
    let b = site.b;
    match operation {
        ReduceOp::Add if matches!(ty, Type::Complex(_)) => {
            complex_arithmetic(site, BinaryOp::Add, so_far, value)
        }
        ReduceOp::Add => b.add(so_far, value),
        ReduceOp::Multiply => multiply(site, so_far, value),
        ReduceOp::Max | ReduceOp::Greater => extreme(site.b, true, so_far, value),
        ReduceOp::Min | ReduceOp::Less => extreme(site.b, false, so_far, value),
        ReduceOp::Iand | ReduceOp::And => b.and(so_far, value),
        ReduceOp::Ior | ReduceOp::Or => b.or(so_far, value),
        ReduceOp::Ieor | ReduceOp::Neqv => b.xor(so_far, value),
        ReduceOp::Eqv => b.not(b.xor(so_far, value)),
    }
}

/// The value that changes nothing in [`combine`].
pub fn identity(this: &Lowering, operation: ReduceOp, ty: Type) -> Value {
    let stored = stored_type(ty);
    match (operation, ty) {
        (ReduceOp::And | ReduceOp::Eqv, _) => this.b.bool(true),
        (ReduceOp::Or | ReduceOp::Neqv, _) => this.b.bool(false),
        (ReduceOp::Max, Type::Integer(kind)) => this.integer_constant(stored, i128::MIN >> (128 - 8 * kind)),
        (ReduceOp::Min, Type::Integer(kind)) => this.integer_constant(stored, i128::MAX >> (128 - 8 * kind)),
        (ReduceOp::Max | ReduceOp::Greater, _) => this.b.float(stored, f64::NEG_INFINITY),
        (ReduceOp::Min | ReduceOp::Less, _) => this.b.float(stored, f64::INFINITY),
        (ReduceOp::Multiply, _) => small_number(this.b, stored, 1),
        (ReduceOp::Iand, _) => small_number(this.b, stored, -1),
        (ReduceOp::Add | ReduceOp::Ior | ReduceOp::Ieor, _) => small_number(this.b, stored, 0),
    }
}

/// The sine and cosine, from the nearest right angle, so that those are exact.
fn of_degrees(site: Site, angle: Value) -> (Value, Value) {
    let (b, number) = (site.b, |value| site.b.float(angle.ty(), value));
    let angle = libm(site, "fmod", &[angle, number(360.0)]);
    let quarters = b.apply("math.round", &[b.div(angle, number(90.0))]);
    let degree = b.div(b.apply("math.acos", &[number(-1.0)]), number(180.0));
    let degree = if angle.ty().float_bits() > Some(64) { degree } else { number(1f64.to_radians()) };
    let rest = b.mul(b.sub(angle, b.mul(quarters, number(90.0))), degree);
    let [sine, cosine] = ["math.sin", "math.cos"].map(|name| b.apply(name, &[rest]));
    let turned = |bit| b.is_not_zero(b.and(b.convert(quarters, IrType::i32()), b.i32(bit)));
    let opposite = |value| b.sub(number(0.0), value);
    let (sine, cosine) = (b.select(turned(1), cosine, sine), b.select(turned(1), opposite(sine), cosine));
    (b.select(turned(2), opposite(sine), sine), b.select(turned(2), opposite(cosine), cosine))
}

pub fn numeric_intrinsic<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    use Intrinsic::*;
    let first = this.value(call.at(0))?;
    let mut values = vec![first];
    for (position, &argument) in call.arguments.iter().flatten().enumerate().skip(1) {
        // An absent argument of `max` or `min` changes nothing.
        let optional = is_optional(this, argument) || position > 1 && may_be_left_out(this, argument);
        values.push(if optional {
            optional_value(this, Some(argument), first)?
        } else {
            this.value(argument)?
        });
    }
    if is_complex(first) {
        return Ok(complex_function(this.site(), call.intrinsic, first));
    }
    let (b, second, integers) = (this.b, values[values.len() - 1], first.ty().is_int());
    let zero = b.zero(first.ty());
    let is_negative = |x| {
        if integers { b.compare(IntTest::Lt, x, zero) } else { b.compare_floats(FloatTest::Lt, x, zero) }
    };
    let rounded = |how| b.convert(b.apply(how, &[first]), stored_type(call.ty));
    let remainder = || if integers { b.rem(first, second) } else { libm(this.site(), "fmod", &values) };
    Ok(match call.intrinsic {
        Abs => b.apply(if integers { "math.absi" } else { "math.absf" }, &values),
        Aint => rounded("math.trunc"),
        Anint | Nint => rounded("math.round"),
        Ceiling => rounded("math.ceil"),
        Floor => rounded("math.floor"),
        Cmplx => b.structure(&values),
        Dim => extreme(this.b, true, b.sub(first, second), zero),
        Sind => of_degrees(this.site(), first).0,
        Cosd => of_degrees(this.site(), first).1,
        Tand => {
            let (sine, cosine) = of_degrees(this.site(), first);
            b.div(sine, cosine)
        }
        Gamma => libm(this.site(), "tgamma", &values),
        LogGamma => libm(this.site(), "lgamma", &values),
        IeeeFma => b.apply("math.fma", &values),
        Hypot => libm(this.site(), "hypot", &values),
        Max | Min => {
            values[1..].iter().fold(first, |best, &value| extreme(this.b, call.intrinsic == Max, best, value))
        }
        Mod => remainder(),
        Modulo => {
            let remainder = remainder();
            let adjusted = b.select(
                b.xor(is_negative(remainder), is_negative(second)),
                b.add(remainder, second),
                remainder,
            );
            if integers {
                b.select(b.is_zero(remainder), zero, adjusted)
            } else {
                b.select(
                    b.compare_floats(FloatTest::Eq, remainder, zero),
                    b.apply("math.copysign", &[zero, second]),
                    adjusted,
                )
            }
        }
        Sign if integers => {
            let size = b.apply("math.absi", &[first]);
            b.select(is_negative(second), negate(this.b, size), size)
        }
        Sign if this.options.unsigned_zero => b.apply("math.copysign", &[first, b.add(second, zero)]),
        Sign => b.apply("math.copysign", &values),
        Acos | Acosh | Asin | Asinh | Atan | Atan2 | Atanh | Cos | Cosh | Erf | Erfc | Exp | Log | Log10
        | Sin | Sinh | Sqrt | Tan | Tanh => b.apply(format!("math.{}", call.intrinsic.name()), &values),
        other => return this.unsupported(format_args!("`{}` of these arguments", other.name())),
    })
}
