//! The intrinsics that work on the bits of integers.

use crate::fortran::checks::bits::check_bit_arguments;
use crate::fortran::intrinsics::library::refuse;
use crate::fortran::intrinsics::subroutine::optional_value;
use crate::fortran::*;

/// Shifts that are defined for a count as large as the width, as Fortran's are.
#[derive(Clone, Copy)]
struct Shifter {
    b: Builder,
    ty: IrType,
}

impl Shifter {
    fn number(self, value: i64) -> Value {
        self.b.int(self.ty, value)
    }

    fn width(self) -> Value {
        self.number(self.ty.int_bits().unwrap_or(0).into())
    }

    fn shift(self, name: &str, value: Value, count: Value) -> Value {
        let (b, count) = (self.b, self.b.convert(count, self.ty));
        let within = b.compare(IntTest::UnsignedLt, count, self.width());
        b.select(within, b.apply(name, &[value, count]), self.number(0))
    }

    fn left(self, value: Value, count: Value) -> Value {
        self.shift("arith.shli", value, count)
    }

    fn right(self, value: Value, count: Value) -> Value {
        self.shift("arith.shrui", value, count)
    }

    /// For a count below the width. Others wrap around, as the processor's own do.
    fn left_within(self, value: Value, count: Value) -> Value {
        let b = self.b;
        b.apply("arith.shli", &[value, b.and(b.convert(count, self.ty), self.rest(self.number(1)))])
    }

    fn bit(self, position: Value) -> Value {
        self.left_within(self.number(1), position)
    }

    fn low_bits(self, count: Value) -> Value {
        self.b.not(self.left(self.number(-1), count))
    }

    /// The width less `count`.
    fn rest(self, count: Value) -> Value {
        self.b.sub(self.width(), self.b.convert(count, self.ty))
    }

    /// Rotates the lowest `size` bits to the left.
    fn rotate(self, value: Value, count: Value, size: Value) -> Value {
        let b = self.b;
        let [count, size] = [count, size].map(|it| b.convert(it, self.ty));
        let count = b.select(b.compare(IntTest::Lt, count, self.number(0)), b.add(count, size), count);
        let mask = self.low_bits(size);
        let field = b.and(value, mask);
        let turned = b.or(self.left(field, count), self.right(field, b.sub(size, count)));
        b.or(b.and(turned, mask), b.and(value, b.not(mask)))
    }
}

/// Compares as unsigned numbers, the narrower padded with zeros.
fn compare_bits(b: Builder, test: IntTest, i: Value, j: Value) -> Value {
    let wider = if i.ty().int_bits() < j.ty().int_bits() { j.ty() } else { i.ty() };
    b.compare(test, b.cast("arith.extui", i, wider), b.cast("arith.extui", j, wider))
}

pub fn bit_intrinsic<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    let mut arguments = Vec::new();
    for (position, &argument) in call.arguments.iter().enumerate() {
        arguments.push(match (call.intrinsic, position) {
            (Intrinsic::Ishftc, 2) => {
                optional_value(this, argument, Shifter { b: this.b, ty: stored_type(call.ty) }.width())?
            }
            _ => this.value(call.at(position))?,
        });
    }
    check_bit_arguments(this, call, &arguments)?;
    bit_operation(this.b, call.intrinsic, &arguments, call.ty).map_or_else(|| refuse(this, call), Ok)
}

fn bit_operation(b: Builder, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Option<Value> {
    use Intrinsic::*;
    let result = stored_type(ty);
    let s =
        Shifter { b, ty: if matches!(intrinsic, Maskl | Maskr) { result } else { arguments.first()?.ty() } };
    let count = |name, i| b.convert(b.apply(name, &[i]), result);
    Some(match (intrinsic, arguments) {
        (Bge, &[i, j]) => compare_bits(b, IntTest::UnsignedGe, i, j),
        (Bgt, &[i, j]) => compare_bits(b, IntTest::UnsignedGt, i, j),
        (Ble, &[i, j]) => compare_bits(b, IntTest::UnsignedLe, i, j),
        (Blt, &[i, j]) => compare_bits(b, IntTest::UnsignedLt, i, j),
        (Btest, &[i, position]) => b.is_not_zero(b.and(i, s.bit(position))),
        (Dshiftl, &[i, j, shift]) => b.or(s.left(i, shift), s.right(j, s.rest(shift))),
        (Dshiftr, &[i, j, shift]) => b.or(s.left(i, s.rest(shift)), s.right(j, shift)),
        (Iand, &[i, j]) => b.and(i, j),
        (Ibclr, &[i, position]) => b.and(i, b.not(s.bit(position))),
        (Ibits, &[i, position, length]) => b.and(s.right(i, position), s.low_bits(length)),
        (Ibset, &[i, position]) => b.or(i, s.bit(position)),
        (Ieor, &[i, j]) => b.xor(i, j),
        (Ior, &[i, j]) => b.or(i, j),
        (Ishft, &[i, shift]) => {
            let zero = b.zero(shift.ty());
            b.select(b.compare(IntTest::Lt, shift, zero), s.right(i, b.sub(zero, shift)), s.left(i, shift))
        }
        (Ishftc, &[i, shift, size]) => s.rotate(i, shift, size),
        (Leadz, &[i]) => count("math.ctlz", i),
        (Maskl, &[length]) => {
            b.select(b.is_zero(length), s.number(0), s.left_within(s.number(-1), s.rest(length)))
        }
        (Maskr, &[length]) => s.low_bits(length),
        (MergeBits, &[i, j, mask]) => b.or(b.and(i, mask), b.and(j, b.not(mask))),
        (Not, &[i]) => b.not(i),
        (Popcnt, &[i]) => count("math.ctpop", i),
        (Poppar, &[i]) => b.and(count("math.ctpop", i), b.int(result, 1)),
        (Shifta, &[i, shift]) => {
            b.apply("arith.shrsi", &[i, b.min(b.convert(shift, s.ty), s.rest(s.number(1)))])
        }
        (Shiftl, &[i, shift]) => s.left(i, shift),
        (Shiftr, &[i, shift]) => s.right(i, shift),
        (Trailz, &[i]) => count("math.cttz", i),
        _ => return None,
    })
}
