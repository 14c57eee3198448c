//! Conversions, and the intrinsic operators that apply them.

use super::Builder;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::fold;
use crate::source::Span;
use crate::tree::{
    ASSUMED_RANK, BinaryOp, Comparison, Entity, ExprId, ExprKind, Intrinsic, Length, Type, Value,
};

#[derive(Clone, Copy)]
pub enum Operation {
    Binary(BinaryOp),
    Compare(Comparison),
}

impl Builder {
    pub fn require_value(&mut self, id: ExprId) -> Checked<ExprId> {
        let fault = match self.ty(id) {
            Type::Procedure(_) => {
                "a procedure has no value; to call a function, add its arguments in parentheses"
            }
            _ if self.is_null(id) => "`null()` has no value",
            Type::Assumed => "an assumed-type argument has no value that can be used",
            _ if self.rank(id) == ASSUMED_RANK => {
                "an assumed-rank array can only be passed on or asked about"
            }
            _ if self.is_assumed_size(id) => {
                "the size of this assumed-size array is unknown; give its last upper bound"
            }
            _ => return Ok(id),
        };
        self.fail(Code::TypeMismatch, self.span(id), fault)
    }

    pub fn require_target(&mut self, id: ExprId) -> Checked<ExprId> {
        if self.is_target(id) || matches!(self.ty(id), Type::Procedure(_)) {
            return Ok(id);
        }
        self.fail(
            Code::Assignment,
            self.span(id),
            "a pointer can point only at a pointer's target, or at a variable with the `target` attribute",
        )
    }

    /// Converts as intrinsic assignment does. A string keeps its length.
    pub fn convert(&mut self, id: ExprId, ty: Type) -> Checked<ExprId> {
        let (from, span) = (self.ty(id), self.span(id));
        if self.bit_patterns.contains(&id)
            && let Some(&Value::Integer(bits)) = self.program.constant(id)
            && let Some(value) = fold::from_bits(bits, ty)
        {
            return Ok(self.make_constant(value, ty, span));
        }
        if self.holleriths.contains(&id) && ty.is_numeric() {
            return self.text_as_number(id, ty);
        }
        self.require_value(id)?;
        if self.accepts(ty, from) {
            return Ok(id);
        }
        if let (Type::Character(_, length), Type::Character(kind, _)) = (from, ty) {
            return Ok(self.make(ExprKind::Convert(id), Type::Character(kind, length), self.rank(id), span));
        }
        if !self.converts(from, ty) {
            return self.fail(
                Code::TypeMismatch,
                span,
                format!("cannot convert {} to {}", self.spell(from), self.spell(ty)),
            );
        }
        Ok(self.make(ExprKind::Convert(id), ty, self.rank(id), span))
    }

    /// The rank of an elemental operation, whose array operands must agree in shape.
    pub fn conform(&mut self, operands: &[ExprId]) -> Checked<u8> {
        let mut arrays = operands.iter().copied().filter(|&operand| self.rank(operand) > 0).peekable();
        let Some(first) = arrays.next() else { return Ok(0) };
        let wanted = if arrays.peek().is_some() { self.program.known_extents(first) } else { Vec::new() };
        let fault = arrays.find_map(|other| {
            if self.rank(other) != self.rank(first) {
                return Some((
                    other,
                    format!("this has rank {}, where rank {} is needed", self.rank(other), self.rank(first)),
                ));
            }
            wanted.iter().zip(self.program.known_extents(other)).enumerate().find_map(|(dimension, pair)| {
                match pair {
                    (&Some(wanted), Some(found)) if wanted != found => Some((
                        other,
                        format!(
                            "this has {found} elements in dimension {}, where {wanted} are needed",
                            dimension + 1
                        ),
                    )),
                    _ => None,
                }
            })
        });
        match fault {
            Some((other, message)) => self.fail(Code::TypeMismatch, self.span(other), message),
            None => Ok(self.rank(first)),
        }
    }

    pub fn complex(&mut self, re: ExprId, im: ExprId, kind: u8, span: Span) -> Checked<ExprId> {
        let rank = self.conform(&[re, im])?;
        let parts = each(self, [re, im], |this, part| this.convert(part, Type::Real(kind)).map(Some))?;
        Ok(self.make(ExprKind::Intrinsic(Intrinsic::Cmplx, parts), Type::Complex(kind), rank, span))
    }

    /// Applies an intrinsic operator.
    pub fn operate(
        &mut self,
        operation: Operation,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let Some(ty) = self.operand_type(operation, left, right) else {
            return self.expected(right, &self.spell(self.ty(left)));
        };
        let integer_power = matches!(
            (operation, self.ty(right), ty),
            (Operation::Binary(BinaryOp::Power), Type::Integer(_), Type::Real(_) | Type::Complex(_))
        );
        let left = self.convert(left, ty)?;
        let right = if integer_power { self.require_value(right)? } else { self.convert(right, ty)? };
        let rank = self.conform(&[left, right])?;
        let (kind, ty) = match (operation, self.ty(left), self.ty(right)) {
            (Operation::Compare(comparison), ..) => {
                (ExprKind::Compare(comparison, left, right), self.default_logical())
            }
            (
                Operation::Binary(op),
                Type::Character(kind, Length::Constant(a)),
                Type::Character(_, Length::Constant(b)),
            ) => (
                ExprKind::Binary(op, left, right),
                Type::Character(kind, Length::Constant(a.saturating_add(b))),
            ),
            (Operation::Binary(op), ..) => (ExprKind::Binary(op, left, right), ty),
        };
        Ok(self.make(kind, ty, rank, span))
    }

    pub fn operand_type(&self, operation: Operation, left: ExprId, right: ExprId) -> Option<Type> {
        let ty = common_type(self.ty(left), self.ty(right))?;
        let applies = match operation {
            Operation::Binary(BinaryOp::Concat) => matches!(ty, Type::Character(..)),
            Operation::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Eqv | BinaryOp::Neqv) => {
                matches!(ty, Type::Logical(_))
            }
            Operation::Binary(_) => ty.is_numeric(),
            Operation::Compare(Comparison::Eq | Comparison::Ne) => !matches!(ty, Type::Logical(_)),
            Operation::Compare(_) => !matches!(ty, Type::Logical(_) | Type::Complex(_)),
        };
        applies.then_some(ty)
    }

    /// Converts a scalar as assignment would, length included.
    pub fn coerce(&mut self, value: ExprId, ty: Type) -> Checked<ExprId> {
        let (value, span) = (self.convert(value, ty)?, self.span(value));
        let Type::Character(_, Length::Constant(length)) = ty else { return Ok(value) };
        if self.ty(value) == ty {
            return Ok(value);
        }
        self.check_constant_size(length, span)?;
        let blanks = self.make_constant(Value::string(&vec![b' '; length as usize]), ty, span);
        let padded = self.operate(Operation::Binary(BinaryOp::Concat), value, blanks, span)?;
        Ok(self.transfer(padded, blanks))
    }

    /// The number whose bytes are the text, cut or padded with blanks.
    pub fn text_as_number(&mut self, text: ExprId, ty: Type) -> Checked<ExprId> {
        let (span, size) = (self.span(text), self.program.layout(ty).map_or(0, |layout| layout.size));
        let (text, zero) =
            (self.coerce(text, Type::Character(1, Length::Constant(size)))?, self.integer_constant(0, span));
        let mold = self.convert(zero, ty)?;
        Ok(self.transfer(text, mold))
    }

    /// Of scalars.
    fn transfer(&mut self, source: ExprId, mold: ExprId) -> ExprId {
        let kind = ExprKind::Intrinsic(Intrinsic::Transfer, vec![Some(source), Some(mold), None]);
        self.make(kind, self.ty(mold), 0, self.span(source))
    }

    /// A Hollerith constant has the type of a number that it meets.
    pub fn typed_like(&mut self, operand: ExprId, other: ExprId) -> Checked<ExprId> {
        if self.holleriths.contains(&operand) && self.ty(other).is_numeric() {
            return self.text_as_number(operand, self.ty(other));
        }
        Ok(operand)
    }

    /// Checks a value's shape against an entity's, and gives its strings the entity's length.
    pub fn fit(&mut self, value: Value, entity: &Entity, span: Span) -> Checked<Value> {
        let bounds = self.program.constant_bounds(&entity.shape).unwrap_or_default();
        let wanted: Vec<i64> = bounds.iter().map(|&(_, extent)| extent).collect();
        if !value.extents().is_empty() && value.extents() != wanted {
            let message = format!(
                "`{}` has shape {wanted:?}, but its value has shape {:?}",
                entity.name,
                value.extents()
            );
            return self.fail(Code::TypeMismatch, span, message);
        }
        match entity.ty {
            Type::Character(_, Length::Constant(length)) => {
                self.check_constant_size(length.saturating_mul(value.elements().len() as u64) / 16, span)?;
                Ok(fold::with_length(&value, length as usize))
            }
            _ => Ok(value),
        }
    }

    pub fn with_kind(&mut self, ty: Type, written: ExprId) -> Checked<Type> {
        let kind = self.integer_value(written)?;
        let byte = kind as u8;
        let (name, known, typed): (_, &[i64], _) = match ty {
            Type::Integer(_) => ("integer", &[1, 2, 4, 8, 16], Type::Integer(byte)),
            Type::Logical(_) => ("logical", &[1, 2, 4, 8, 16], Type::Logical(byte)),
            Type::Real(_) => ("real", &[4, 8, 10, 16], Type::Real(byte)),
            Type::Complex(_) => ("complex", &[4, 8, 10, 16], Type::Complex(byte)),
            Type::Character(_, length) => ("character", &[1, 4], Type::Character(byte, length)),
            _ => return Ok(ty),
        };
        if !known.contains(&kind) {
            return self.fail(
                Code::Declaration,
                self.span(written),
                format!("there is no {name} of kind {kind}"),
            );
        }
        Ok(self.kinds.promoted(typed))
    }
}

/// The type in which two numbers, two logicals or two strings are combined.
pub fn common_type(left: Type, right: Type) -> Option<Type> {
    use Type::{Character, Complex, Integer, Logical, Real};
    Some(match (left, right) {
        (Integer(a), Integer(b)) => Integer(a.max(b)),
        (Logical(a), Logical(b)) => Logical(a.max(b)),
        (Real(a), Real(b)) => Real(a.max(b)),
        (Complex(a), Complex(b) | Real(b)) | (Real(a), Complex(b)) => Complex(a.max(b)),
        (Integer(_), wider @ (Real(_) | Complex(_))) | (wider @ (Real(_) | Complex(_)), Integer(_)) => wider,
        (Character(a, _), Character(b, _)) if a == b => left.without_length(),
        _ => return None,
    })
}
