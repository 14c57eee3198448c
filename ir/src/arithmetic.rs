//! Constants, arithmetic and conversions. Integer arithmetic on constants is folded, so known shapes stay known.

use crate::{Attribute, Builder, Type, Value};

/// In the order of `arith.cmpi`'s predicates. The plain orderings are signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntTest {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    UnsignedLt,
    UnsignedLe,
    UnsignedGt,
    UnsignedGe,
}

/// With `arith.cmpf`'s numbers. Only `Ne` and `Unordered` hold for a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatTest {
    Eq = 1,
    Gt = 2,
    Ge = 3,
    Lt = 4,
    Le = 5,
    Ne = 13,
    Unordered = 14,
}

impl Builder {
    pub fn int(self, ty: Type, value: i64) -> Value {
        self.op("arith.constant").attribute("value", Attribute::int(ty, value)).value(ty)
    }

    pub fn bool(self, value: bool) -> Value {
        self.int(Type::i1(), value.into())
    }

    pub fn i32(self, value: i32) -> Value {
        self.int(Type::i32(), value.into())
    }

    pub fn i64(self, value: i64) -> Value {
        self.int(Type::i64(), value)
    }

    pub fn float(self, ty: Type, value: f64) -> Value {
        self.op("arith.constant").attribute("value", Attribute::float(ty, value)).value(ty)
    }

    /// All bits zero, for a number, a pointer or an aggregate.
    pub fn zero(self, ty: Type) -> Value {
        if ty.is_int() {
            self.int(ty, 0)
        } else if ty.is_float() {
            self.float(ty, 0.0)
        } else {
            self.op("llvm.mlir.zero").value(ty)
        }
    }

    pub fn null(self) -> Value {
        self.zero(Type::ptr())
    }

    pub fn undefined(self, ty: Type) -> Value {
        self.op("llvm.mlir.undef").value(ty)
    }

    fn folded(self, a: Value, b: Value, fold: impl Fn(i64, i64) -> Option<i64>) -> Option<Value> {
        Some(self.int(a.ty(), fold(a.as_int()?, b.as_int()?)?))
    }

    fn integer(self, name: &str, a: Value, b: Value, fold: impl Fn(i64, i64) -> Option<i64>) -> Value {
        self.folded(a, b, fold).unwrap_or_else(|| self.apply(name, &[a, b]))
    }

    /// Integers wrap; see [`Builder::no_overflow`]. Like the next three, it takes floating-point numbers too.
    pub fn add(self, a: Value, b: Value) -> Value {
        match (a.as_int(), b.as_int()) {
            _ if a.ty().is_float() => self.apply("arith.addf", &[a, b]),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.integer("arith.addi", a, b, i64::checked_add),
        }
    }

    pub fn sub(self, a: Value, b: Value) -> Value {
        match b.as_int() {
            _ if a.ty().is_float() => self.apply("arith.subf", &[a, b]),
            Some(0) => a,
            _ => self.integer("arith.subi", a, b, i64::checked_sub),
        }
    }

    pub fn mul(self, a: Value, b: Value) -> Value {
        match (a.as_int(), b.as_int()) {
            _ if a.ty().is_float() => self.apply("arith.mulf", &[a, b]),
            (Some(1), _) | (_, Some(0)) => b,
            (_, Some(1)) | (Some(0), _) => a,
            _ => self.integer("arith.muli", a, b, i64::checked_mul),
        }
    }

    /// Signed, towards zero.
    pub fn div(self, a: Value, b: Value) -> Value {
        match b.as_int() {
            _ if a.ty().is_float() => self.apply("arith.divf", &[a, b]),
            Some(1) => a,
            _ => self.integer("arith.divsi", a, b, i64::checked_div),
        }
    }

    pub fn rem(self, a: Value, b: Value) -> Value {
        self.integer("arith.remsi", a, b, i64::checked_rem)
    }

    /// `arith.addi`, `subi` or `muli` that promises no signed overflow, which lets LLVM widen subscripts.
    pub fn no_overflow(self, name: &str, a: Value, b: Value) -> Value {
        let plain = match name {
            "arith.addi" => self.add(a, b),
            "arith.subi" => self.sub(a, b),
            _ => self.mul(a, b),
        };
        if let Some(op) = plain.defined_by(name).filter(|_| plain != a && plain != b) {
            op.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<nsw>"));
        }
        plain
    }

    /// Of signed integers.
    pub fn min(self, a: Value, b: Value) -> Value {
        self.integer("arith.minsi", a, b, |a, b| Some(a.min(b)))
    }

    pub fn max(self, a: Value, b: Value) -> Value {
        self.integer("arith.maxsi", a, b, |a, b| Some(a.max(b)))
    }

    pub fn and(self, a: Value, b: Value) -> Value {
        self.integer("arith.andi", a, b, |a, b| Some(a & b))
    }

    pub fn or(self, a: Value, b: Value) -> Value {
        self.integer("arith.ori", a, b, |a, b| Some(a | b))
    }

    pub fn xor(self, a: Value, b: Value) -> Value {
        self.integer("arith.xori", a, b, |a, b| Some(a ^ b))
    }

    /// Flips every bit.
    pub fn not(self, a: Value) -> Value {
        self.xor(a, self.int(a.ty(), -1))
    }

    /// Of integers or pointers.
    pub fn compare(self, test: IntTest, a: Value, b: Value) -> Value {
        let known = a.as_int().zip(b.as_int()).and_then(|(a, b)| match test {
            IntTest::Eq => Some(a == b),
            IntTest::Ne => Some(a != b),
            IntTest::Lt => Some(a < b),
            IntTest::Le => Some(a <= b),
            IntTest::Gt => Some(a > b),
            IntTest::Ge => Some(a >= b),
            _ => None,
        });
        if let Some(known) = known {
            return self.bool(known);
        }
        let name = if a.ty().is_ptr() { "llvm.icmp" } else { "arith.cmpi" };
        self.op(name).operands(&[a, b]).attribute("predicate", Attribute::i64(test as i64)).value(Type::i1())
    }

    pub fn compare_floats(self, test: FloatTest, a: Value, b: Value) -> Value {
        self.op("arith.cmpf")
            .operands(&[a, b])
            .attribute("predicate", Attribute::i64(test as i64))
            .value(Type::i1())
    }

    /// Of an integer or a pointer.
    pub fn is_zero(self, a: Value) -> Value {
        self.compare(IntTest::Eq, a, self.zero(a.ty()))
    }

    pub fn is_not_zero(self, a: Value) -> Value {
        self.compare(IntTest::Ne, a, self.zero(a.ty()))
    }

    pub fn select(self, condition: Value, a: Value, b: Value) -> Value {
        match condition.as_int() {
            Some(0) => b,
            Some(_) => a,
            None => self.op("arith.select").operands(&[condition, a, b]).value(a.ty()),
        }
    }

    /// An operation with one operand and a result of another type.
    pub fn cast(self, name: &str, value: Value, to: Type) -> Value {
        if value.ty() == to { value } else { self.op(name).operands(&[value]).value(to) }
    }

    /// Keeps the number's value, between signed integers, `index` and floating point. An `i1` is 0 or 1.
    pub fn convert(self, value: Value, to: Type) -> Value {
        let from = value.ty();
        if from == to {
            return value;
        }
        if let Some(known) = value.as_int().filter(|_| !to.is_float()) {
            return self.int(to, known);
        }
        let name = match (from.int_bits(), to.int_bits()) {
            _ if from == Type::index() || to == Type::index() => "arith.index_cast",
            (Some(1), Some(_)) => "arith.extui",
            (Some(from), Some(to)) if from < to => "arith.extsi",
            (Some(_), Some(_)) => "arith.trunci",
            (Some(1), None) => "arith.uitofp",
            (Some(_), None) => "arith.sitofp",
            (None, Some(_)) => "arith.fptosi",
            (None, None) if from.float_bits() < to.float_bits() => "arith.extf",
            (None, None) => "arith.truncf",
        };
        self.cast(name, value, to)
    }

    pub fn to_i64(self, value: Value) -> Value {
        self.convert(value, Type::i64())
    }

    /// A field of a structure value.
    pub fn extract(self, structure: Value, field: usize) -> Value {
        let ty = structure.ty().fields().expect("a structure")[field];
        let position = Attribute::dense_i64(&[field as i64]);
        self.op("llvm.extractvalue").operands(&[structure]).attribute("position", position).value(ty)
    }

    /// `aggregate` with the member at `position` replaced.
    pub fn with_member(self, aggregate: Value, position: &[i64], member: Value) -> Value {
        let position = Attribute::dense_i64(position);
        self.op("llvm.insertvalue")
            .operands(&[aggregate, member])
            .attribute("position", position)
            .value(aggregate.ty())
    }

    /// A structure value of these fields.
    pub fn structure(self, fields: &[Value]) -> Value {
        let ty = Type::structure(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>());
        (0..)
            .zip(fields)
            .fold(self.undefined(ty), |whole, (index, &field)| self.with_member(whole, &[index], field))
    }
}
