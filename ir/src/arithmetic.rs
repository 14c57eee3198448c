//! Constants, arithmetic and conversions. Integer arithmetic on constants is folded, so known shapes stay known.

use crate::{Attribute, Builder, Kind, Type, Value};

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
        self.op(Kind::CONSTANT).attribute("value", Attribute::int(ty, value)).value(ty)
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
        self.op(Kind::CONSTANT).attribute("value", Attribute::float(ty, value)).value(ty)
    }

    /// All bits zero, for a number, a pointer or an aggregate.
    pub fn zero(self, ty: Type) -> Value {
        if ty.is_int() {
            self.int(ty, 0)
        } else if ty.is_float() {
            self.float(ty, 0.0)
        } else {
            self.op(Kind::ZERO).value(ty)
        }
    }

    pub fn null(self) -> Value {
        self.zero(Type::ptr())
    }

    pub fn undefined(self, ty: Type) -> Value {
        self.op(Kind::UNDEF).value(ty)
    }

    fn folded(self, a: Value, b: Value, fold: impl Fn(i64, i64) -> Option<i64>) -> Option<Value> {
        Some(self.int(a.ty(), fold(a.as_int()?, b.as_int()?)?))
    }

    fn integer(self, name: Kind, a: Value, b: Value, fold: impl Fn(i64, i64) -> Option<i64>) -> Value {
        self.folded(a, b, fold).unwrap_or_else(|| self.apply(name, &[a, b]))
    }

    /// Integers wrap; see [`Builder::no_overflow`]. Like the next three, it takes floating-point numbers too.
    pub fn add(self, a: Value, b: Value) -> Value {
        match (a.as_int(), b.as_int()) {
            _ if a.ty().is_float() => self.apply(Kind::ADDF, &[a, b]),
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.integer(Kind::ADDI, a, b, i64::checked_add),
        }
    }

    pub fn sub(self, a: Value, b: Value) -> Value {
        match b.as_int() {
            _ if a.ty().is_float() => self.apply(Kind::SUBF, &[a, b]),
            Some(0) => a,
            _ => self.integer(Kind::SUBI, a, b, i64::checked_sub),
        }
    }

    pub fn mul(self, a: Value, b: Value) -> Value {
        match (a.as_int(), b.as_int()) {
            _ if a.ty().is_float() => self.apply(Kind::MULF, &[a, b]),
            (Some(1), _) | (_, Some(0)) => b,
            (_, Some(1)) | (Some(0), _) => a,
            _ => self.integer(Kind::MULI, a, b, i64::checked_mul),
        }
    }

    /// Signed, towards zero.
    pub fn div(self, a: Value, b: Value) -> Value {
        match b.as_int() {
            _ if a.ty().is_float() => self.apply(Kind::DIVF, &[a, b]),
            Some(1) => a,
            Some(-1) => self.sub(self.int(a.ty(), 0), a),
            _ => self.integer(Kind::DIVSI, a, b, i64::checked_div),
        }
    }

    pub fn rem(self, a: Value, b: Value) -> Value {
        self.integer(Kind::REMSI, a, b, i64::checked_rem)
    }

    /// `arith.addi`, `subi` or `muli` that promises no signed overflow, which lets LLVM widen subscripts.
    pub fn no_overflow(self, name: impl AsRef<str>, a: Value, b: Value) -> Value {
        let plain = match name.as_ref() {
            name if name == Kind::ADDI.0 => self.add(a, b),
            name if name == Kind::SUBI.0 => self.sub(a, b),
            _ => self.mul(a, b),
        };
        if let Some(op) = plain.defined_by(name).filter(|_| plain != a && plain != b) {
            op.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<nsw>"));
        }
        plain
    }

    /// Of signed integers.
    pub fn min(self, a: Value, b: Value) -> Value {
        self.integer(Kind::MINSI, a, b, |a, b| Some(a.min(b)))
    }

    pub fn max(self, a: Value, b: Value) -> Value {
        self.integer(Kind::MAXSI, a, b, |a, b| Some(a.max(b)))
    }

    pub fn and(self, a: Value, b: Value) -> Value {
        self.integer(Kind::ANDI, a, b, |a, b| Some(a & b))
    }

    pub fn or(self, a: Value, b: Value) -> Value {
        self.integer(Kind::ORI, a, b, |a, b| Some(a | b))
    }

    pub fn xor(self, a: Value, b: Value) -> Value {
        self.integer(Kind::XORI, a, b, |a, b| Some(a ^ b))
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
        let name = if a.ty().is_ptr() { Kind::ICMP } else { Kind::CMPI };
        self.op(name).operands(&[a, b]).attribute("predicate", Attribute::i64(test as i64)).value(Type::i1())
    }

    pub fn compare_floats(self, test: FloatTest, a: Value, b: Value) -> Value {
        self.op(Kind::CMPF)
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
            None => self.op(Kind::SELECT).operands(&[condition, a, b]).value(a.ty()),
        }
    }

    /// An operation with one operand and a result of another type.
    pub fn cast(self, name: impl AsRef<str>, value: Value, to: Type) -> Value {
        if value.ty() == to { value } else { self.op(name.as_ref()).operands(&[value]).value(to) }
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
            _ if from == Type::index() || to == Type::index() => Kind::INDEX_CAST,
            (Some(1), Some(_)) => Kind::EXTUI,
            (Some(from), Some(to)) if from < to => Kind::EXTSI,
            (Some(_), Some(_)) => Kind::TRUNCI,
            (Some(1), None) => Kind::UITOFP,
            (Some(_), None) => Kind::SITOFP,
            (None, Some(_)) => Kind::FPTOSI,
            (None, None) if from.float_bits() < to.float_bits() => Kind::EXTF,
            (None, None) => Kind::TRUNCF,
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
        self.op(Kind::EXTRACTVALUE).operands(&[structure]).attribute("position", position).value(ty)
    }

    /// `aggregate` with the member at `position` replaced.
    pub fn with_member(self, aggregate: Value, position: &[i64], member: Value) -> Value {
        let position = Attribute::dense_i64(position);
        self.op(Kind::INSERTVALUE)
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

impl crate::Module {
    /// Takes back every promise of [`Builder::no_overflow`].
    pub fn allow_overflow(&self) {
        for op in self
            .op()
            .walk()
            .into_iter()
            .filter(|op| [Kind::ADDI, Kind::SUBI, Kind::MULI].contains(&op.kind()))
        {
            op.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<none>"));
        }
    }
}
