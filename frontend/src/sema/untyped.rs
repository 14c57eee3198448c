//! What older programs do to get around types: Hollerith constants, text kept in numbers, `%val` and `%ref`.

use super::argument::Actual;
use super::operator::Operation;
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::tree::{
    BinaryOp, Callee, ExprId, ExprKind, Intrinsic, Item, Length, Procedure, Shape, Storage, Type, Variable,
};

/// How a call says that an argument is passed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passed {
    AsUsual,
    /// `%val`
    ByValue,
    /// `%ref`: a string's length is not passed.
    ByAddress,
}

impl Passed {
    /// Why a dummy cannot take an argument that is passed so.
    pub(super) fn misfit(self, dummy: &Variable) -> Option<&'static str> {
        match (self, dummy.value) {
            (Passed::ByValue, false) => Some("is not `value`, so it cannot take `%val`"),
            (Passed::ByAddress, true) => Some("is `value`, so it cannot take `%ref`"),
            _ => None,
        }
    }
}

impl Sema<'_> {
    /// The number whose bytes are the text, cut or padded with blanks.
    pub(super) fn text_as_number(&mut self, text: ExprId, ty: Type) -> Checked<ExprId> {
        let (span, size) = (self.span(text), self.program.layout(ty).map_or(0, |layout| layout.size));
        let (text, zero) =
            (self.coerce(text, Type::Character(1, Length::Constant(size)))?, self.integer_constant(0, span));
        let mold = self.convert(zero, ty)?;
        self.apply_intrinsic(Intrinsic::Transfer, &[text, mold], span)
    }

    /// A Hollerith constant has the type of a number that it meets.
    pub(super) fn typed_like(&mut self, operand: ExprId, other: ExprId) -> Checked<ExprId> {
        if self.holleriths.contains(&operand) && self.ty(other).is_numeric() {
            return self.text_as_number(operand, self.ty(other));
        }
        Ok(operand)
    }

    /// The characters of a format that is kept in an array of numbers, from the element that is named.
    pub(super) fn format_in_numbers(&mut self, format: ExprId) -> Checked<ExprId> {
        let span = self.span(format);
        let array = match self.program.designator(format).map(|it| it.base) {
            _ if self.rank(format) > 0 => format,
            Some(base) if self.program[base].rank() > 0 => self.variable_expr(base, span),
            _ => return self.expected(format, "a format: a string, a label or `*`"),
        };
        let blank = self.string_constant(" ", span);
        let mold = self.make(
            ExprKind::Array { items: vec![Item::Value(blank)], length: None },
            self.ty(blank),
            1,
            span,
        );
        let characters = self.apply_intrinsic(Intrinsic::Transfer, &[array, mold], span)?;
        if array == format {
            return Ok(characters);
        }
        let addresses =
            self.each([format, array], |sema, it| sema.apply_intrinsic(Intrinsic::Loc, &[it], span))?;
        let skipped =
            self.operate(Operation::Binary(BinaryOp::Subtract), addresses[0], addresses[1], span)?;
        self.apply_intrinsic(Intrinsic::Eoshift, &[characters, skipped], span)
    }

    /// A Hollerith constant is passed as an array of numbers would be, in whole words.
    pub(super) fn untyped_actual(&mut self, actual: &Actual) -> Checked<Actual> {
        match self.ty(actual.value) {
            Type::Character(kind, Length::Constant(length)) if self.holleriths.contains(&actual.value) => {
                let value = self.coerce(
                    actual.value,
                    Type::Character(kind, Length::Constant(length.next_multiple_of(8))),
                )?;
                Ok(Actual { value, passed: Passed::ByAddress, ..actual.clone() })
            }
            _ => Ok(actual.clone()),
        }
    }

    /// A callee of implicit interface, with the interface that passes these arguments as the call says.
    pub(super) fn with_interface_for(&mut self, callee: Callee, actuals: &[Actual]) -> Checked<Callee> {
        let implicit = self.program[callee.interface()].clone();
        let interface = self.program.procedures.push(Procedure { implicit_interface: false, ..implicit });
        for actual in actuals {
            let (ty, rank) = (self.ty(actual.value).without_length(), self.rank(actual.value));
            let by_value = actual.passed == Passed::ByValue && !matches!(ty, Type::Procedure(_));
            if by_value && (rank > 0 || !ty.is_numeric() && !matches!(ty, Type::Logical(_))) {
                return self.fail(
                    Code::Argument,
                    self.span(actual.value),
                    "`%val` takes a scalar number or logical",
                );
            }
            let keeps_type = by_value
                || matches!(
                    (ty, actual.passed),
                    (Type::Procedure(_), _) | (Type::Character(..), Passed::AsUsual)
                );
            let dummy = self.scalar_of(
                interface,
                "argument",
                if keeps_type { ty } else { Type::Assumed },
                Storage::Dummy,
            );
            if rank > 0 {
                let last_lower = self.integer_constant(1, self.span(actual.value));
                self.program[dummy].entity.shape = Shape::AssumedSize { leading: Vec::new(), last_lower };
            }
            self.program[dummy].value = by_value;
            self.program[interface].dummies.push(dummy);
        }
        Ok(match callee {
            Callee::Indirect { pointer, .. } => Callee::Indirect { pointer, interface },
            _ => Callee::Direct(interface),
        })
    }
}
