//! Conversions between reals and integers of 128 bits, for which LLVM would call a library that NVIDIA's cards lack.

use accc_ir::{Builder, FloatTest, IntTest, Kind, Module, Type, Value};

pub(super) fn expand(code: &Module) {
    let wide = Type::int(128);
    for op in code.op().walk() {
        let b = || Builder::before(op);
        match op.kind() {
            Kind::SITOFP if op.operand(0).ty() == wide => {
                op.replace_with(&[to_real(b(), op.operand(0), op.result().ty())])
            }
            Kind::FPTOSI if op.result().ty() == wide => op.replace_with(&[to_integer(b(), op.operand(0))]),
            _ => {}
        }
    }
}

/// The leading 64 bits, with the last of them set if any below it is, round as the whole number does.
fn to_real(b: Builder, number: Value, ty: Type) -> Value {
    let (wide, word) = (number.ty(), Type::i64());
    let is_negative = b.compare(IntTest::Lt, number, b.zero(wide));
    let size = b.select(is_negative, b.sub(b.zero(wide), number), number);
    let high = b.convert(b.apply(Kind::SHRUI, &[size, b.int(wide, 64)]), word);
    let dropped = b.sub(b.i64(64), b.apply(Kind::MATH_CTLZ, &[high]));
    let leading = b.apply(Kind::SHRUI, &[size, b.convert(dropped, wide)]);
    let is_inexact = b.compare(IntTest::Ne, b.apply(Kind::SHLI, &[leading, b.convert(dropped, wide)]), size);
    let rounded = b.cast(Kind::UITOFP, b.or(b.convert(leading, word), b.convert(is_inexact, word)), ty);
    let half = b.div(dropped, b.i64(2));
    let scale = |real, bits| b.mul(real, b.convert(b.apply(Kind::SHLI, &[b.i64(1), bits]), ty));
    let real = scale(scale(rounded, half), b.sub(dropped, half));
    b.select(is_negative, b.apply(Kind::NEGF, &[real]), real)
}

fn to_integer(b: Builder, real: Value) -> Value {
    let (wide, double) = (Type::int(128), Type::f64());
    let (real, base) = (b.convert(real, double), b.float(double, 2f64.powi(64)));
    let size = b.apply(Kind::MATH_ABSF, &[real]);
    let high = b.apply(Kind::MATH_TRUNC, &[b.div(size, base)]);
    let [high, low] = [high, b.sub(size, b.mul(high, base))]
        .map(|part| b.cast(Kind::EXTUI, b.cast(Kind::FPTOUI, part, Type::i64()), wide));
    let number = b.or(b.apply(Kind::SHLI, &[high, b.int(wide, 64)]), low);
    b.select(b.compare_floats(FloatTest::Lt, real, b.zero(double)), b.sub(b.zero(wide), number), number)
}
