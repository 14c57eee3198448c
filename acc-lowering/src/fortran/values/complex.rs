//! The code for the front end's formulas of complex arithmetic.

use accc_frontend::tree::complex::{self, RealNumber};

use crate::fortran::values::numeric::libm;
use crate::fortran::*;

/// A real number, with the position at which to compute with it.
#[derive(Clone, Copy)]
struct Real<'m>(Site<'m>, Value);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait for Real<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Real(self.0, self.0.b.$method(self.1, other.1))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Real<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Real(self.0, self.0.b.apply("arith.negf", &[self.1]))
    }
}

impl RealNumber for Real<'_> {
    type Truth = Value;

    fn like(self, number: f64) -> Self {
        Real(self.0, self.0.b.float(self.1.ty(), number))
    }

    fn apply(self, function: Intrinsic) -> Self {
        let name = if function == Intrinsic::Abs { "absf" } else { function.name() };
        Real(self.0, self.0.b.apply(format!("math.{name}"), &[self.1]))
    }

    fn with(self, function: Intrinsic, other: Self) -> Self {
        let operands = [self.1, other.1];
        let result = match function {
            Intrinsic::Hypot => libm(self.0, "hypot", &operands),
            Intrinsic::Sign => self.0.b.apply("math.copysign", &operands),
            _ => self.0.b.apply("math.atan2", &operands),
        };
        Real(self.0, result)
    }

    fn log_of_one_plus(self) -> Self {
        Real(self.0, self.0.b.apply("math.log1p", &[self.1]))
    }

    fn is_less(self, other: Self) -> Value {
        self.0.b.compare_floats(FloatTest::Lt, self.1, other.1)
    }

    fn is_zero(self) -> Value {
        self.0.b.compare_floats(FloatTest::Eq, self.1, self.like(0.0).1)
    }

    fn only_if(self, condition: Value, otherwise: Self) -> Self {
        Real(self.0, self.0.b.select(condition, self.1, otherwise.1))
    }
}

fn parts(site: Site, z: Value) -> (Real, Real) {
    (Real(site, site.b.extract(z, 0)), Real(site, site.b.extract(z, 1)))
}

fn whole(b: Builder, (x, y): (Real, Real)) -> Value {
    b.structure(&[x.1, y.1])
}

pub fn complex_arithmetic(site: Site, operator: BinaryOp, left: Value, right: Value) -> Value {
    let (z, w) = (parts(site, left), parts(site, right));
    whole(
        site.b,
        match operator {
            BinaryOp::Add => (z.0 + w.0, z.1 + w.1),
            BinaryOp::Subtract => (z.0 - w.0, z.1 - w.1),
            BinaryOp::Multiply => complex::product(z, w),
            BinaryOp::Divide => complex::quotient(z, w),
            _ => complex::power(z, w),
        },
    )
}

pub fn complex_function(site: Site, function: Intrinsic, z: Value) -> Value {
    let (x, y) = parts(site, z);
    match function {
        Intrinsic::Abs => x.with(Intrinsic::Hypot, y).1,
        Intrinsic::Aimag => y.1,
        _ => whole(site.b, complex::function(function, (x, y))),
    }
}
