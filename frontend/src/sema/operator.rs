//! Intrinsic and defined operators.

use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, BinaryOperator, UnaryOperator};
use crate::tree::{BinaryOp, Comparison, ExprId, ExprKind, Length, Type, UnaryOp};

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Binary(BinaryOp),
    Compare(Comparison),
}

fn classify(operator: &BinaryOperator) -> (String, Option<Operation>) {
    use Operation::{Binary, Compare};
    let (spelling, operation) = match operator {
        BinaryOperator::Add => ("+", Binary(BinaryOp::Add)),
        BinaryOperator::Subtract => ("-", Binary(BinaryOp::Subtract)),
        BinaryOperator::Multiply => ("*", Binary(BinaryOp::Multiply)),
        BinaryOperator::Divide => ("/", Binary(BinaryOp::Divide)),
        BinaryOperator::Power => ("**", Binary(BinaryOp::Power)),
        BinaryOperator::Concatenate => ("//", Binary(BinaryOp::Concat)),
        BinaryOperator::And => (".and.", Binary(BinaryOp::And)),
        BinaryOperator::Or => (".or.", Binary(BinaryOp::Or)),
        BinaryOperator::Eqv => (".eqv.", Binary(BinaryOp::Eqv)),
        BinaryOperator::Neqv => (".neqv.", Binary(BinaryOp::Neqv)),
        BinaryOperator::Equal => ("==", Compare(Comparison::Eq)),
        BinaryOperator::NotEqual => ("/=", Compare(Comparison::Ne)),
        BinaryOperator::Less => ("<", Compare(Comparison::Lt)),
        BinaryOperator::LessEqual => ("<=", Compare(Comparison::Le)),
        BinaryOperator::Greater => (">", Compare(Comparison::Gt)),
        BinaryOperator::GreaterEqual => (">=", Compare(Comparison::Ge)),
        BinaryOperator::Defined(name) => return (format!(".{name}."), None),
    };
    (spelling.into(), Some(operation))
}

/// The type in which two numbers, two logicals or two strings are combined.
pub(super) fn common_type(left: Type, right: Type) -> Option<Type> {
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

impl Sema<'_> {
    pub(super) fn unary(
        &mut self,
        operator: &UnaryOperator,
        operand: &ast::Expr,
        span: Span,
    ) -> Checked<ExprId> {
        let operand = self.expr(operand)?;
        let ty = self.ty(operand);
        let (spelling, kind) = match operator {
            UnaryOperator::Plus => ("+".into(), ty.is_numeric().then_some(ExprKind::Parentheses(operand))),
            UnaryOperator::Minus => {
                ("-".into(), ty.is_numeric().then_some(ExprKind::Unary(UnaryOp::Negate, operand)))
            }
            UnaryOperator::Not => (
                ".not.".into(),
                matches!(ty, Type::Logical(_)).then_some(ExprKind::Unary(UnaryOp::Not, operand)),
            ),
            UnaryOperator::Defined(name) => (format!(".{name}."), None),
        };
        let Some(kind) = kind else { return self.defined_operator(&spelling, &[operand], span) };
        self.require_value(operand)?;
        Ok(self.make(kind, ty, self.rank(operand), span))
    }

    pub(super) fn binary(
        &mut self,
        operator: &BinaryOperator,
        left: &ast::Expr,
        right: &ast::Expr,
        span: Span,
    ) -> Checked<ExprId> {
        let (left, right) = (self.expr(left), self.expr(right));
        let (left, right) = (self.typed_like(left?, right?)?, self.typed_like(right?, left?)?);
        let (spelling, operation) = classify(operator);
        let Some(operation) = operation.filter(|&it| self.operand_type(it, left, right).is_some()) else {
            return self.defined_operator(&spelling, &[left, right], span);
        };
        let ranks = [self.rank(left), self.rank(right)];
        if ranks[0] != ranks[1]
            && !ranks.contains(&0)
            && let Some(call) =
                self.defined_operation(&format!("operator({spelling})"), &[left, right], span)?
        {
            return self.function_result(call, span);
        }
        self.operate(operation, left, right, span)
    }

    fn operand_type(&self, operation: Operation, left: ExprId, right: ExprId) -> Option<Type> {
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

    /// Applies an intrinsic operator.
    pub(super) fn operate(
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

    fn defined_operator(&mut self, spelling: &str, operands: &[ExprId], span: Span) -> Checked<ExprId> {
        if let Some(call) = self.defined_operation(&format!("operator({spelling})"), operands, span)? {
            return self.function_result(call, span);
        }
        self.require_complete()?;
        self.each(operands, |sema, &operand| sema.require_value(operand))?;
        let types: Vec<_> = operands.iter().map(|&operand| self.describe(operand)).collect();
        let mut error = Diagnostic::error(
            Code::TypeMismatch,
            span,
            format!("`{spelling}` does not apply to {}", types.join(" and ")),
        );
        if matches!(spelling, "==" | "/=")
            && operands.iter().all(|&it| matches!(self.ty(it), Type::Logical(_)))
        {
            error = error.with_help("compare logicals with `.eqv.` or `.neqv.`");
        }
        Err(self.report(error))
    }
}
