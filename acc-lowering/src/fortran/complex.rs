//! Complex arithmetic and functions, in terms of real ones, so that they are the same on every device.

use super::*;

/// A real number, with the position at which to compute with it.
#[derive(Clone, Copy)]
struct Real(Builder, Value);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl std::ops::$trait for Real {
            type Output = Real;
            fn $method(self, other: Real) -> Real {
                Real(self.0, self.0.$method(self.1, other.1))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl std::ops::Neg for Real {
    type Output = Real;
    fn neg(self) -> Real {
        Real(self.0, self.0.apply("arith.negf", &[self.1]))
    }
}

impl Real {
    fn like(self, number: f64) -> Real {
        Real(self.0, self.0.float(self.1.ty(), number))
    }

    fn apply(self, function: &str) -> Real {
        Real(self.0, self.0.apply(&format!("math.{function}"), &[self.1]))
    }

    fn with(self, function: &str, other: Real) -> Real {
        Real(self.0, self.0.apply(&format!("math.{function}"), &[self.1, other.1]))
    }

    fn is(self, test: FloatTest, other: Real) -> Value {
        self.0.compare_floats(test, self.1, other.1)
    }

    fn only_if(self, condition: Value, otherwise: Real) -> Real {
        Real(self.0, self.0.select(condition, self.1, otherwise.1))
    }
}

type Parts = (Real, Real);

fn product((a, b): Parts, (c, d): Parts) -> Parts {
    (a * c - b * d, a * d + b * c)
}

/// Smith's method, which does not overflow in between.
fn quotient((a, b): Parts, (c, d): Parts) -> Parts {
    let steep = c.apply("absf").is(FloatTest::Lt, d.apply("absf"));
    let (large, small) = (d.only_if(steep, c), c.only_if(steep, d));
    let ratio = small / large;
    let scale = large + small * ratio;
    let real = (a * ratio + b).only_if(steep, a + b * ratio);
    (real / scale, (b * ratio - a).only_if(steep, b - a * ratio) / scale)
}

fn times_i((x, y): Parts) -> Parts {
    (-y, x)
}

fn over_i((x, y): Parts) -> Parts {
    (y, -x)
}

impl Lowering<'_> {
    fn parts(&self, z: Value) -> Parts {
        (Real(self.b, self.b.extract(z, 0)), Real(self.b, self.b.extract(z, 1)))
    }

    fn whole(&self, (x, y): Parts) -> Value {
        self.b.structure(&[x.1, y.1])
    }

    pub(super) fn complex_arithmetic(&self, operator: BinaryOp, left: Value, right: Value) -> Value {
        let (z, w) = (self.parts(left), self.parts(right));
        self.whole(match operator {
            BinaryOp::Add => (z.0 + w.0, z.1 + w.1),
            BinaryOp::Subtract => (z.0 - w.0, z.1 - w.1),
            BinaryOp::Multiply => product(z, w),
            BinaryOp::Divide => quotient(z, w),
            _ => {
                let power = self.function_of(Intrinsic::Exp, product(w, self.function_of(Intrinsic::Log, z)));
                let zero = z.0.like(0.0);
                let of_zero = self.b.and(z.0.is(FloatTest::Eq, zero), z.1.is(FloatTest::Eq, zero));
                let limit = zero
                    .like(1.0)
                    .only_if(self.b.and(w.0.is(FloatTest::Eq, zero), w.1.is(FloatTest::Eq, zero)), zero);
                (limit.only_if(of_zero, power.0), zero.only_if(of_zero, power.1))
            }
        })
    }

    pub(super) fn complex_function(&self, function: Intrinsic, z: Value) -> Value {
        let (x, y) = self.parts(z);
        match function {
            Intrinsic::Abs => self.modulus((x, y)).1,
            Intrinsic::Aimag => y.1,
            Intrinsic::Conjg => self.whole((x, -y)),
            _ => self.whole(self.function_of(function, (x, y))),
        }
    }

    fn modulus(&self, (x, y): Parts) -> Real {
        Real(self.b, self.libm("hypot", &[x.1, y.1]))
    }

    /// The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions".
    fn function_of(&self, function: Intrinsic, z: Parts) -> Parts {
        use Intrinsic::*;
        let ((x, y), of) = (z, |function, z| self.function_of(function, z));
        let [zero, half, one, two] = [0.0, 0.5, 1.0, 2.0].map(|number| x.like(number));
        match function {
            Exp => {
                let size = x.apply("exp");
                (size * y.apply("cos"), y.only_if(y.is(FloatTest::Eq, zero), size * y.apply("sin")))
            }
            Log => (self.modulus(z).apply("log"), y.with("atan2", x)),
            Sinh => (x.apply("sinh") * y.apply("cos"), x.apply("cosh") * y.apply("sin")),
            Cosh => (x.apply("cosh") * y.apply("cos"), x.apply("sinh") * y.apply("sin")),
            Tanh => {
                // Beyond this the result is 1 to the last digit, and squares would overflow.
                let far = x.like(42.0);
                let sinh =
                    far.with("copysign", x).only_if(x.apply("absf").is(FloatTest::Gt, far), x).apply("sinh");
                let tan = y.apply("tan");
                let secant_squared = one + tan * tan;
                let scale = one + secant_squared * sinh * sinh;
                (secant_squared * (one + sinh * sinh).apply("sqrt") * sinh / scale, tan / scale)
            }
            Sin => over_i(of(Sinh, times_i(z))),
            Cos => of(Cosh, times_i(z)),
            Tan => over_i(of(Tanh, times_i(z))),
            Asin | Acos => {
                let (s, t) = (of(Sqrt, (one - x, -y)), of(Sqrt, (one + x, y)));
                let height = (s.0 * t.1 - s.1 * t.0).apply("asinh");
                if function == Asin {
                    (x.with("atan2", s.0 * t.0 - s.1 * t.1), height)
                } else {
                    (two * s.0.with("atan2", t.0), -height)
                }
            }
            Acosh => {
                let (s, t) = (of(Sqrt, (x - one, y)), of(Sqrt, (x + one, y)));
                ((s.0 * t.0 + s.1 * t.1).apply("asinh"), two * s.1.with("atan2", t.0))
            }
            Asinh => over_i(of(Asin, times_i(z))),
            Atanh => {
                let excess = two * two * x / ((one - x) * (one - x) + y * y);
                (
                    half * half * excess.apply("log1p"),
                    half * (two * y).with("atan2", (one - x) * (one + x) - y * y),
                )
            }
            Atan => over_i(of(Atanh, times_i(z))),
            _ => {
                let larger = (half * self.modulus(z) + half * x.apply("absf")).apply("sqrt");
                let smaller = zero.only_if(larger.is(FloatTest::Eq, zero), half * y.apply("absf") / larger);
                let left = x.is(FloatTest::Lt, zero);
                (smaller.only_if(left, larger), larger.only_if(left, smaller).with("copysign", y))
            }
        }
    }
}
