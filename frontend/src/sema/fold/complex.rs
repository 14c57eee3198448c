//! Complex numbers of every kind, by the formulas that the program runs, in quadruple precision.

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Quad;

use super::wide::{elementary, number, parts, widened};
use crate::tree::complex::{self, RealNumber};
use crate::tree::{BinaryOp, Intrinsic, Type, Value};

#[derive(Clone, Copy)]
struct Real(Quad);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait for Real {
            type Output = Real;

            fn $method(self, other: Real) -> Real {
                Real(self.0.$method(other.0).value)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        Real(-self.0)
    }
}

/// What cannot be computed is a NaN.
impl RealNumber for Real {
    type Truth = bool;

    fn like(self, number: f64) -> Real {
        Real(widened(number))
    }

    fn apply(self, function: Intrinsic) -> Real {
        self.with(function, self)
    }

    fn with(self, function: Intrinsic, other: Real) -> Real {
        Real(elementary(function, self.0, other.0).unwrap_or(Quad::NAN))
    }

    fn log_of_one_plus(self) -> Real {
        let sum = self.like(1.0) + self;
        let added = sum - self.like(1.0);
        if added.is_zero() { self } else { sum.apply(Intrinsic::Log) * (self / added) }
    }

    fn is_less(self, other: Real) -> bool {
        self.0 < other.0
    }

    fn is_zero(self) -> bool {
        self.0.is_zero()
    }

    fn only_if(self, condition: bool, otherwise: Real) -> Real {
        if condition { self } else { otherwise }
    }
}

fn pair(value: &Value) -> Option<(Real, Real)> {
    parts(value).map(|(re, im)| (Real(re), Real(im)))
}

/// A NaN may only say that a function could not be computed, so it is left to the run time.
fn unless_nan((re, im): (Real, Real), ty: Type) -> Option<Value> {
    number((re.0, im.0), ty).filter(|_| !re.0.is_nan() && !im.0.is_nan())
}

pub(super) fn binary(op: BinaryOp, left: &Value, right: &Value, ty: Type) -> Option<Value> {
    let (z, w) = (pair(left)?, pair(right)?);
    let (re, im) = match (op, right) {
        (BinaryOp::Add, _) => (z.0 + w.0, z.1 + w.1),
        (BinaryOp::Subtract, _) => (z.0 - w.0, z.1 - w.1),
        (BinaryOp::Multiply, _) => complex::product(z, w),
        (BinaryOp::Divide, _) => complex::quotient(z, w),
        (BinaryOp::Power, &Value::Integer(exponent)) => whole_power(z, exponent),
        (BinaryOp::Power, _) => return unless_nan(complex::power(z, w), ty),
        _ => return None,
    };
    number((re.0, im.0), ty)
}

fn whole_power(mut square: (Real, Real), exponent: i128) -> (Real, Real) {
    let one = (square.0.like(1.0), square.0.like(0.0));
    let (mut power, mut left) = (None, exponent.unsigned_abs());
    while left > 0 {
        if left & 1 == 1 {
            power = Some(power.map_or(square, |power| complex::product(power, square)));
        }
        (square, left) = (complex::product(square, square), left >> 1);
    }
    let power = power.unwrap_or(one);
    if exponent < 0 { complex::quotient(one, power) } else { power }
}

pub(super) fn intrinsic(intrinsic: Intrinsic, argument: &Value, ty: Type) -> Option<Value> {
    let (x, y) = pair(argument)?;
    let result = match intrinsic {
        Intrinsic::Aimag => return number((y.0, Quad::ZERO), ty),
        Intrinsic::Conjg => return number((x.0, -y.0), ty),
        Intrinsic::Abs => (x.with(Intrinsic::Hypot, y), x.like(0.0)),
        _ => complex::function(intrinsic, (x, y)),
    };
    unless_nan(result, ty)
}
