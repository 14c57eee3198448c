//! Complex arithmetic and functions in terms of real ones, so that they are the same in a constant and on every device.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Intrinsic::{self, *};

/// A real number, or the code that computes one.
pub trait RealNumber:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    type Truth: Copy;

    /// A number of the same kind.
    fn like(self, number: f64) -> Self;
    fn apply(self, function: Intrinsic) -> Self;
    /// `atan2`, `hypot` or `sign`.
    fn with(self, function: Intrinsic, other: Self) -> Self;
    fn log_of_one_plus(self) -> Self;
    fn is_less(self, other: Self) -> Self::Truth;
    fn is_zero(self) -> Self::Truth;
    fn only_if(self, condition: Self::Truth, otherwise: Self) -> Self;
}

pub fn product<R: RealNumber>((a, b): (R, R), (c, d): (R, R)) -> (R, R) {
    (a * c - b * d, a * d + b * c)
}

/// Smith's method, which does not overflow in between.
pub fn quotient<R: RealNumber>((a, b): (R, R), (c, d): (R, R)) -> (R, R) {
    let steep = c.apply(Abs).is_less(d.apply(Abs));
    let (large, small) = (d.only_if(steep, c), c.only_if(steep, d));
    let ratio = small / large;
    let scale = large + small * ratio;
    let real = (a * ratio + b).only_if(steep, a + b * ratio);
    (real / scale, (b * ratio - a).only_if(steep, b - a * ratio) / scale)
}

pub fn power<R: RealNumber>(z: (R, R), w: (R, R)) -> (R, R) {
    let size = |(x, y): (R, R)| x.apply(Abs) + y.apply(Abs);
    let (zero, of_zero) = (z.0.like(0.0), size(z).is_zero());
    // What is computed and then not chosen must raise no exception either.
    let power = function(Exp, product(w, function(Log, (zero.like(1.0).only_if(of_zero, z.0), z.1))));
    let limit = zero.like(1.0).only_if(size(w).is_zero(), zero);
    (limit.only_if(of_zero, power.0), zero.only_if(of_zero, power.1))
}

fn times_i<R: RealNumber>((x, y): (R, R)) -> (R, R) {
    (-y, x)
}

fn over_i<R: RealNumber>((x, y): (R, R)) -> (R, R) {
    (y, -x)
}

/// One whose result is complex. The inverse functions follow Kahan's "Branch Cuts for Complex Elementary Functions".
pub fn function<R: RealNumber>(which: Intrinsic, z: (R, R)) -> (R, R) {
    let (x, y) = z;
    let [zero, half, one, two] = [0.0, 0.5, 1.0, 2.0].map(|number| x.like(number));
    match which {
        Conjg => (x, -y),
        Exp => {
            let size = x.apply(Exp);
            (size * y.apply(Cos), y.only_if(y.is_zero(), size * y.apply(Sin)))
        }
        Log => (x.with(Hypot, y).apply(Log), y.with(Atan2, x)),
        Sinh => (x.apply(Sinh) * y.apply(Cos), x.apply(Cosh) * y.apply(Sin)),
        Cosh => (x.apply(Cosh) * y.apply(Cos), x.apply(Sinh) * y.apply(Sin)),
        Tanh => {
            // Beyond this the result is 1 to the last digit, and squares would overflow.
            let far = x.like(42.0);
            let sinh = far.with(Sign, x).only_if(far.is_less(x.apply(Abs)), x).apply(Sinh);
            let tan = y.apply(Tan);
            let secant_squared = one + tan * tan;
            let scale = one + secant_squared * sinh * sinh;
            (secant_squared * (one + sinh * sinh).apply(Sqrt) * sinh / scale, tan / scale)
        }
        Sin => over_i(function(Sinh, times_i(z))),
        Cos => function(Cosh, times_i(z)),
        Tan => over_i(function(Tanh, times_i(z))),
        Asin | Acos => {
            let (s, t) = (function(Sqrt, (one - x, -y)), function(Sqrt, (one + x, y)));
            let height = (s.0 * t.1 - s.1 * t.0).apply(Asinh);
            if which == Asin {
                (x.with(Atan2, s.0 * t.0 - s.1 * t.1), height)
            } else {
                (two * s.0.with(Atan2, t.0), -height)
            }
        }
        Acosh => {
            let (s, t) = (function(Sqrt, (x - one, y)), function(Sqrt, (x + one, y)));
            ((s.0 * t.0 + s.1 * t.1).apply(Asinh), two * s.1.with(Atan2, t.0))
        }
        Asinh => over_i(function(Asin, times_i(z))),
        Atanh => {
            // Below zero the logarithm's argument would cancel.
            let size = x.apply(Abs);
            let excess = two * two * size / ((one - size) * (one - size) + y * y);
            (
                (half * half * excess.log_of_one_plus()).with(Sign, x),
                half * y.with(Atan2, half * ((one - x) * (one + x) - y * y)),
            )
        }
        Atan => over_i(function(Atanh, times_i(z))),
        _ => {
            let larger = ((half * x).with(Hypot, half * y) + half * x.apply(Abs)).apply(Sqrt);
            let smaller = half * y.apply(Abs) / one.only_if(larger.is_zero(), larger);
            let left = x.is_less(zero);
            (smaller.only_if(left, larger), larger.only_if(left, smaller).with(Sign, y))
        }
    }
}
