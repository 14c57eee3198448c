//! Scalar expressions, and one element of an elemental expression.

use crate::fortran::arrays::array::{copied, place};
use crate::fortran::arrays::constructor::structure_constructor;
use crate::fortran::calls::argument::may_be_absent;
use crate::fortran::calls::call::procedure_call;
use crate::fortran::calls::host::procedure_address;
use crate::fortran::checks::association::existing;
use crate::fortran::checks::shapes::check_length;
use crate::fortran::intrinsics::bits::bit_intrinsic;
use crate::fortran::intrinsics::inquiry::inquiry;
use crate::fortran::intrinsics::library::library_intrinsic;
use crate::fortran::intrinsics::reduction::{dot_product, matmul, reduction};
use crate::fortran::intrinsics::transform::transformation;
use crate::fortran::values::character::{character_intrinsic, concatenation, converted_string, string_order};
use crate::fortran::values::global::constant_place;
use crate::fortran::values::numeric::{arithmetic, converted, negate, numeric_intrinsic};
use crate::fortran::values::wide::wide_constant;
use crate::fortran::*;

/// A reference to an intrinsic function, with the type and rank of its result.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub intrinsic: Intrinsic,
    pub arguments: &'a [Option<ExprId>],
    pub ty: Type,
    pub rank: u8,
}

impl Invocation<'_> {
    /// An argument that cannot be left out.
    pub fn at(&self, position: usize) -> ExprId {
        self.arguments[position].expect("analysis refuses a reference without a required argument")
    }

    pub fn named(&self, keyword: &str) -> Option<ExprId> {
        *self.arguments.get(self.intrinsic.position(keyword)?)?
    }
}

impl<'a> Lowering<'a> {
    /// Temporaries that the result lies in last until the end of the scope.
    pub fn evaluate(&mut self, expr: ExprId) -> Lowered<Datum> {
        match self.frame.overrides.get(&expr) {
            Some(datum) => Ok(datum.clone()),
            None => self.compute(expr),
        }
    }

    /// A number, a logical as `i1`, or a procedure's address.
    pub fn value(&mut self, expr: ExprId) -> Lowered<Value> {
        existing(self, expr).map(|datum| self.value_of(&datum))
    }

    /// Like [`Self::value`], and leaves no temporary behind.
    pub fn condition(&mut self, expr: ExprId) -> Lowered<Value> {
        self.scoped(|this| this.value(expr))
    }

    /// An integer of any kind, as an `i64`.
    pub fn index(&mut self, expr: ExprId) -> Lowered<Value> {
        let outer = std::mem::replace(&mut self.frame.in_subscript, true);
        let value = self.value(expr);
        self.frame.in_subscript = outer;
        Ok(self.b.to_i64(value?))
    }

    pub fn index_or(&mut self, expr: Option<ExprId>, default: Value) -> Lowered<Value> {
        expr.map_or(Ok(default), |expr| self.index(expr))
    }

    pub fn with_overrides<T>(
        &mut self,
        overrides: Vec<(ExprId, Datum)>,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let replace = |(id, datum)| (id, self.frame.overrides.insert(id, datum));
        let outer: Vec<_> = overrides.into_iter().map(replace).collect();
        let result = body(self);
        for (id, datum) in outer.into_iter().rev() {
            match datum {
                Some(datum) => self.frame.overrides.insert(id, datum),
                None => self.frame.overrides.remove(&id),
            };
        }
        result
    }

    /// Evaluates the operation itself. If it is elemental, overrides stand for its array operands.
    pub fn compute(&mut self, expr: ExprId) -> Lowered<Datum> {
        let program = self.program;
        let &Expr { ref kind, ty, rank, .. } = &program[expr];
        if self.frame.on_device && ty.is_wide() {
            return self.unsupported("reals of kinds 10 and 16 in device code");
        }
        Ok(Datum::Value(match *kind {
            ExprKind::Constant(Constant::Null) if !matches!(ty, Type::Procedure(_)) => {
                let extents = vec![self.b.i64(0); if rank == ASSUMED_RANK { 0 } else { rank.into() }];
                return Ok(Datum::Place(self.place_at(ty, self.b.null()).with_extents(self.b, &extents)));
            }
            ExprKind::Constant(ref value) => return self.constant(value, ty),
            ExprKind::Designator(ref designator) => match self.frame.bindings.get(&designator.base) {
                Some(&Binding::Value(value)) if designator.steps.is_empty() => value,
                _ => return self.designator(designator).map(Datum::Place),
            },
            ExprKind::Unary(operator, operand) => {
                let operand = self.value(operand)?;
                if operator == UnaryOp::Not { self.b.not(operand) } else { negate(self.b, operand) }
            }
            ExprKind::Binary(BinaryOp::Concat, ..) => return concatenation(self, expr).map(Datum::Place),
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.logical(operator, left, right)?
            }
            ExprKind::Binary(operator, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                arithmetic(self, operator, left, right)?
            }
            ExprKind::Compare(comparison, left, right) => self.scoped(|this| {
                let operands = (existing(this, left)?, existing(this, right)?);
                this.compare(comparison, program[left].ty, &operands.0, &operands.1)
            })?,
            ExprKind::Convert(operand) if !is_value_type(ty) => {
                return converted_string(self, operand, ty).map(Datum::Place);
            }
            ExprKind::Convert(operand) => {
                let value = self.value(operand)?;
                converted(self.b, value, ty)
            }
            ExprKind::Parentheses(operand) if is_value_type(ty) => {
                let value = self.value(operand)?;
                for name in ["arith.addf", "arith.subf", "arith.mulf", "arith.negf"] {
                    value
                        .defined_by(name)
                        .inspect(|op| op.set_attribute("accc.parenthesised", Attribute::unit()));
                }
                value
            }
            ExprKind::Parentheses(operand) => {
                let operand = Array::of(ty, self.evaluate(operand)?);
                return copied(self, &operand).map(Datum::Place);
            }
            ExprKind::Reusing { ref once, value } => {
                let evaluated =
                    once.iter().map(|&part| Ok((part, self.evaluate(part)?))).collect::<Lowered<_>>()?;
                return self.with_overrides(evaluated, |this| this.evaluate(value));
            }
            ExprKind::Call(ref call) => {
                let result = procedure_call(self, call)?;
                return result.map_or_else(|| self.unsupported("a subroutine in an expression"), Ok);
            }
            ExprKind::Intrinsic(intrinsic, ref arguments) => {
                return self.intrinsic(Invocation { intrinsic, arguments, ty, rank });
            }
            ExprKind::Array { .. } => return place(self, expr).map(Datum::Place),
            ExprKind::Structure(ref values) => {
                return structure_constructor(self, ty, values).map(Datum::Place);
            }
            ExprKind::Procedure(id) => procedure_address(self, id)?,
        }))
    }

    pub fn constant(&mut self, value: &Constant, ty: Type) -> Lowered<Datum> {
        let b = self.b;
        Ok(Datum::Value(match *value {
            Constant::Integer(number) => self.integer_constant(stored_type(ty), number),
            Constant::Real(number) => b.float(stored_type(ty), number),
            Constant::Complex(real, imaginary) => {
                let part = stored_type(Type::Real(ty.kind().unwrap_or(4)));
                b.structure(&[b.float(part, real), b.float(part, imaginary)])
            }
            Constant::Wide(number) => wide_constant(self.b, number, ty),
            Constant::WideComplex(ref parts) => {
                b.structure(&parts.map(|part| wide_constant(self.b, part, ty)))
            }
            Constant::Logical(truth) => b.bool(truth),
            Constant::Null => b.null(),
            Constant::Procedure(id) => procedure_address(self, id)?,
            _ => return constant_place(self, value, ty).map(Datum::Place),
        }))
    }

    pub fn integer_constant(&self, ty: IrType, number: i128) -> Value {
        // Under `-fno-range-check` it may have more bits than its type.
        let spare = 128 - ty.int_bits().unwrap_or(128);
        let number = number << spare >> spare;
        match i64::try_from(number) {
            Ok(number) => self.b.int(ty, number),
            Err(_) => self
                .b
                .op("llvm.mlir.constant")
                .attribute("value", Attribute::parse(&format!("{number} : i128")))
                .value(ty),
        }
    }

    /// Programs write `i <= n .and. a(i) > 0`, so a right operand that could fault is evaluated only if it matters.
    fn logical(&mut self, operator: BinaryOp, left: ExprId, right: ExprId) -> Lowered<Value> {
        let left = self.value(left)?;
        let mut harmless = true;
        self.program.walk_expr(right, &mut |part| {
            harmless &= match &self.program[part].kind {
                ExprKind::Designator(designator) => designator.steps.is_empty() && !may_be_absent(self, part),
                ExprKind::Binary(BinaryOp::Divide, ..) | ExprKind::Call(_) | ExprKind::Intrinsic(..) => false,
                _ => true,
            }
        });
        let both = operator == BinaryOp::And;
        if harmless
            || self.frame.overrides.contains_key(&right)
            || self.frame.parallel && self.frame.on_device
        {
            let right = self.value(right)?;
            return Ok(if both { self.b.and(left, right) } else { self.b.or(left, right) });
        }
        let undecided = if both { left } else { self.b.not(left) };
        self.value_if(undecided, |this| this.value(right), self.b.bool(!both))
    }

    /// Of two scalars of type `ty`.
    pub fn compare(
        &mut self,
        comparison: Comparison,
        ty: Type,
        left: &Datum,
        right: &Datum,
    ) -> Lowered<Value> {
        let (integers, floats) = match comparison {
            Comparison::Eq => (IntTest::Eq, FloatTest::Eq),
            Comparison::Ne => (IntTest::Ne, FloatTest::Ne),
            Comparison::Lt => (IntTest::Lt, FloatTest::Lt),
            Comparison::Le => (IntTest::Le, FloatTest::Le),
            Comparison::Gt => (IntTest::Gt, FloatTest::Gt),
            Comparison::Ge => (IntTest::Ge, FloatTest::Ge),
        };
        if let (Type::Character(..), Datum::Place(left), Datum::Place(right)) = (ty, left, right) {
            let order = string_order(self, left, right)?;
            return Ok(self.b.compare(integers, order, self.b.zero(order.ty())));
        }
        let (b, left, right) = (self.b, self.value_of(left), self.value_of(right));
        Ok(match ty {
            Type::Real(_) => b.compare_floats(floats, left, right),
            Type::Complex(_) => {
                let [real, imaginary] = [0, 1]
                    .map(|part| b.compare_floats(floats, b.extract(left, part), b.extract(right, part)));
                if comparison == Comparison::Eq { b.and(real, imaginary) } else { b.or(real, imaginary) }
            }
            _ => b.compare(integers, left, right),
        })
    }

    fn intrinsic(&mut self, call: Invocation<'a>) -> Lowered<Datum> {
        use Intrinsic::*;
        let of_strings = matches!(call.ty, Type::Character(..));
        match call.intrinsic {
            Merge => self.merge(call),
            Achar | Adjustl | Adjustr | Iachar | Index | LenTrim | Scan | Verify => {
                character_intrinsic(self, call)
            }
            Max | Min if of_strings => character_intrinsic(self, call),
            Bge | Bgt | Ble | Blt | Btest | Dshiftl | Dshiftr | Iand | Ibclr | Ibits | Ibset | Ieor | Ior
            | Ishft | Ishftc | Leadz | Maskl | Maskr | MergeBits | Not | Popcnt | Poppar | Shifta
            | Shiftl | Shiftr | Trailz => bit_intrinsic(self, call).map(Datum::Value),
            BesselJ0 | BesselJ1 | BesselJn | BesselY0 | BesselY1 | BesselYn | ErfcScaled | Exponent
            | Fraction | Nearest | Rrspacing | Scale | SetExponent | Spacing => {
                library_intrinsic(self, call).map(Datum::Value)
            }
            other => match other.class() {
                IntrinsicClass::Inquiry => inquiry(self, call),
                IntrinsicClass::Transformational => self.transformational(call)?.element(self, &[]),
                _ => numeric_intrinsic(self, call).map(Datum::Value),
            },
        }
    }

    pub fn transformational(&mut self, call: Invocation<'a>) -> Lowered<Array<'a>> {
        use Intrinsic::*;
        match call.intrinsic {
            All | Any | Count | Findloc | Iall | Iany | Iparity | Maxloc | Maxval | Minloc | Minval
            | Norm2 | Parity | Product | Sum => reduction(self, call),
            DotProduct => dot_product(self, call).map(|value| Array::of(call.ty, Datum::Value(value))),
            Matmul => matmul(self, call),
            _ => transformation(self, call),
        }
    }

    /// Programs write `merge(x, 0, present(x))`, so only the chosen number is evaluated.
    fn merge(&mut self, call: Invocation<'a>) -> Lowered<Datum> {
        let mask = self.value(call.at(2))?;
        if is_value_type(call.ty) && !(self.frame.parallel && self.frame.on_device) {
            let ty = if matches!(call.ty, Type::Logical(_)) { IrType::i1() } else { stored_type(call.ty) };
            let source = |position| move |this: &mut Self| Ok(vec![this.value(call.at(position))?]);
            return Ok(Datum::Value(self.choose(mask, &[ty], source(0), source(1))?[0]));
        }
        let (first, second) = (self.evaluate(call.at(0))?, self.evaluate(call.at(1))?);
        match (&first, &second) {
            (Datum::Place(first), Datum::Place(second)) if !is_value_type(call.ty) => {
                check_length(self, (call.at(1), second), "the other source of `merge`", first.size)?;
                let chosen =
                    Array::stored(first.moved_to(self.b.select(mask, first.address, second.address)));
                copied(self, &chosen).map(Datum::Place)
            }
            _ => Ok(Datum::Value(self.b.select(mask, self.value_of(&first), self.value_of(&second)))),
        }
    }
}
