//! Conversions between reals and integers of 128 bits, for which LLVM would call a library that NVIDIA's cards lack.

use accc_ir::{Builder, FloatTest, IntTest, Module, Type, Value};

pub(super) fn expand(code: &Module) {
    let wide = Type::int(128);
    for op in code.op().walk() {
        let b = || Builder::before(op);
        match op.name() {
            "arith.sitofp" if op.operand(0).ty() == wide => {
                op.replace_with(&[to_real(b(), op.operand(0), op.result().ty())])
            }
            "arith.fptosi" if op.result().ty() == wide => op.replace_with(&[to_integer(b(), op.operand(0))]),
            _ => {}
        }
    }
}

/// The leading 64 bits, with the last of them set if any below it is, round as the whole number does.
fn to_real(b: Builder, number: Value, ty: Type) -> Value {
    let (wide, word) = (number.ty(), Type::i64());
    let is_negative = b.compare(IntTest::Lt, number, b.zero(wide));
    let size = b.select(is_negative, b.sub(b.zero(wide), number), number);
    let high = b.convert(b.apply("arith.shrui", &[size, b.int(wide, 64)]), word);
    let dropped = b.sub(b.i64(64), b.apply("math.ctlz", &[high]));
    let leading = b.apply("arith.shrui", &[size, b.convert(dropped, wide)]);
    let is_inexact =
        b.compare(IntTest::Ne, b.apply("arith.shli", &[leading, b.convert(dropped, wide)]), size);
    let rounded = b.cast("arith.uitofp", b.or(b.convert(leading, word), b.convert(is_inexact, word)), ty);
    let half = b.div(dropped, b.i64(2));
    let scale = |real, bits| b.mul(real, b.convert(b.apply("arith.shli", &[b.i64(1), bits]), ty));
    let real = scale(scale(rounded, half), b.sub(dropped, half));
    b.select(is_negative, b.apply("arith.negf", &[real]), real)
}

fn to_integer(b: Builder, real: Value) -> Value {
    let (wide, double) = (Type::int(128), Type::f64());
    let (real, base) = (b.convert(real, double), b.float(double, 2f64.powi(64)));
    let size = b.apply("math.absf", &[real]);
    let high = b.apply("math.trunc", &[b.div(size, base)]);
    let [high, low] = [high, b.sub(size, b.mul(high, base))]
        .map(|part| b.cast("arith.extui", b.cast("arith.fptoui", part, Type::i64()), wide));
    let number = b.or(b.apply("arith.shli", &[high, b.int(wide, 64)]), low);
    b.select(b.compare_floats(FloatTest::Lt, real, b.zero(double)), b.sub(b.zero(wide), number), number)
}
