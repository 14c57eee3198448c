//! Expressions: literals, conversions and folding. Operators, designators and calls have files of their own.

use super::fold::{self, Folder};
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{ASSUMED_RANK, ExprId, ExprKind, Intrinsic, IntrinsicClass, Length, Shape, Type, Value};

/// The most elements that are folded where the program could compute them as well.
const EAGER_ELEMENTS: usize = 1 << 12;
/// The most elements that a constant may have.
pub(super) const MAX_ELEMENTS: usize = 1 << 22;

impl Sema<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Integer { value, kind } => {
                self.integer_literal(*value, false, kind.as_deref(), span)
            }
            ast::ExprKind::Real { digits, exponent, kind } => {
                self.real_literal(digits, *exponent, kind.as_deref(), span)
            }
            ast::ExprKind::Boz(bits) => {
                let kind = [4, 8].into_iter().find(|kind| bits >> (8 * kind - 1) == 0).unwrap_or(16);
                let id = self.constant(Value::Integer(*bits as i128), Type::Integer(kind), span);
                self.bit_patterns.insert(id);
                Ok(id)
            }
            ast::ExprKind::Logical { value, kind } => {
                let ty = self.of_kind(self.default_logical(), kind.as_deref())?;
                Ok(self.constant(Value::Logical(*value), ty, span))
            }
            ast::ExprKind::String { value, kind } => {
                let ty = self.of_kind(Type::Character(1, Length::Assumed), kind.as_deref())?;
                let codes = crate::source::codes_of(value);
                if ty.kind() == Some(1) && codes.iter().any(|&code| code > u8::MAX.into()) {
                    return self.fail(Code::Constant, span, "a character here needs a string of kind 4");
                }
                Ok(self.constant(Value::Character(codes.into()), ty, span))
            }
            ast::ExprKind::Hollerith(text) => {
                let id = self.string_constant(text, span);
                self.holleriths.insert(id);
                Ok(id)
            }
            ast::ExprKind::Complex(re, im) => {
                let parts = self.each([re, im], |sema, part| {
                    sema.scalar(part, "an integer or real", |ty| {
                        matches!(ty, Type::Integer(_) | Type::Real(_))
                    })
                })?;
                let kinds = parts
                    .iter()
                    .map(|&part| self.ty(part))
                    .filter(|ty| matches!(ty, Type::Real(_)))
                    .filter_map(Type::kind);
                self.complex(parts[0], parts[1], kinds.max().unwrap_or(self.here().kinds.real), span)
            }
            ast::ExprKind::Name(_) | ast::ExprKind::Apply { .. } | ast::ExprKind::Component { .. } => {
                self.reference(expr)
            }
            ast::ExprKind::Parenthesised(inner) => {
                let inner = self.value(inner)?;
                Ok(self.make(ExprKind::Parentheses(inner), self.ty(inner), self.rank(inner), span))
            }
            ast::ExprKind::Unary { operator: ast::UnaryOperator::Minus, operand }
                if let ast::ExprKind::Integer { value, kind } = &operand.kind =>
            {
                self.integer_literal(*value, true, kind.as_deref(), span)
            }
            ast::ExprKind::Unary { operator, operand } => self.unary(operator, operand, span),
            ast::ExprKind::Binary { operator, left, right } => self.binary(operator, left, right, span),
            ast::ExprKind::Array { element_type, items } => {
                self.array_constructor(element_type.as_deref(), items, span)
            }
            ast::ExprKind::ImpliedDo { .. } => {
                self.fail(Code::Misplaced, span, "an implied do is not allowed here")
            }
        }
    }

    /// An expression that has a value: not a procedure, `null()`, or an array whose shape is unknown.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        let id = self.expr(expr)?;
        self.require_value(id)
    }

    pub(super) fn require_value(&mut self, id: ExprId) -> Checked<ExprId> {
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

    pub(super) fn is_assumed_size(&self, id: ExprId) -> bool {
        self.program
            .whole_variable(id)
            .is_some_and(|it| matches!(self.program[it].shape, Shape::AssumedSize { .. }))
    }

    pub(super) fn is_null(&self, id: ExprId) -> bool {
        self.program.constant(id) == Some(&Value::Null)
    }

    pub(super) fn scalar(
        &mut self,
        expr: &ast::Expr,
        what: &str,
        fits: impl Fn(Type) -> bool,
    ) -> Checked<ExprId> {
        let id = self.expr(expr)?;
        if !fits(self.ty(id)) || self.rank(id) != 0 || self.is_null(id) {
            return self.expected(id, &format!("{what} scalar"));
        }
        Ok(id)
    }

    pub(super) fn expected<T>(&mut self, found: ExprId, what: &str) -> Checked<T> {
        self.fail(
            Code::TypeMismatch,
            self.span(found),
            format!("expected {what}, found {}", self.describe(found)),
        )
    }

    pub(super) fn integer_expr(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        self.scalar(expr, "an integer", |ty| matches!(ty, Type::Integer(_)))
    }

    pub(super) fn logical_expr(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        self.scalar(expr, "a logical", |ty| matches!(ty, Type::Logical(_)))
    }

    pub(super) fn string_expr(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        self.scalar(expr, "a character", |ty| matches!(ty, Type::Character(..)))
    }

    pub(super) fn constant_integer(&mut self, expr: &ast::Expr) -> Checked<i64> {
        let id = self.integer_expr(expr)?;
        self.integer_value(id)
    }

    pub(super) fn integer_value(&mut self, id: ExprId) -> Checked<i64> {
        match self.constant_value(id)? {
            Value::Integer(value) if let Ok(value) = i64::try_from(value) => Ok(value),
            _ => self.expected(id, "an integer scalar that fits 64 bits"),
        }
    }

    pub(super) fn constant_value(&mut self, id: ExprId) -> Checked<Value> {
        let mut folder = Folder::new(&self.program, MAX_ELEMENTS).wrapping(self.here().kinds.wraps);
        if let Some(value) = folder.value(id) {
            return Ok(value);
        }
        let culprit = folder.culprit.unwrap_or(id);
        let expr = &self.program[culprit];
        let message = match &expr.kind {
            ExprKind::Designator(it) if !self.is_named_constant(it.base) => {
                format!("a constant is needed here, but `{}` is a variable", self.program[it.base].name)
            }
            ExprKind::Designator(_) => "this is out of the constant's bounds".into(),
            ExprKind::Call(_) => {
                "a constant is needed here, so only intrinsic functions can be called".into()
            }
            kind if folder.too_large
                || matches!((kind, expr.ty), (ExprKind::Binary(..), Type::Character(..))) =>
            {
                return self.check_constant_size(u64::MAX, expr.span).map(|()| Value::Undefined);
            }
            ExprKind::Intrinsic(it, _) => format!("cannot compute this `{}` as a constant", it.name()),
            ExprKind::Binary(..) | ExprKind::Convert(_) | ExprKind::Unary(..) => {
                format!("this constant overflows {}, or divides by zero", self.spell(expr.ty))
            }
            _ => "a constant is needed here".into(),
        };
        self.fail(Code::Constant, expr.span, message)
    }

    pub(super) fn check_constant_size(&mut self, elements: u64, span: Span) -> Checked<()> {
        if elements > MAX_ELEMENTS as u64 {
            return self.fail(
                Code::Limit,
                span,
                format!("a constant may have at most {MAX_ELEMENTS} elements"),
            );
        }
        Ok(())
    }

    pub(super) fn ty(&self, id: ExprId) -> Type {
        self.program[id].ty
    }

    pub(super) fn rank(&self, id: ExprId) -> u8 {
        self.program[id].rank
    }

    pub(super) fn span(&self, id: ExprId) -> Span {
        self.program[id].span
    }

    /// Adds an expression, folded if its operands are constants.
    pub(super) fn make(&mut self, kind: ExprKind, ty: Type, rank: u8, span: Span) -> ExprId {
        let mut promising = true;
        match &kind {
            ExprKind::Call(_) | ExprKind::Procedure(_) | ExprKind::Constant(_) | ExprKind::Designator(_) => {
                promising = false
            }
            // The C library is closer to the true value than the folder is.
            ExprKind::Intrinsic(Intrinsic::Gamma, _) if ty == Type::Real(8) => promising = false,
            ExprKind::Array { .. } | ExprKind::Structure(_) | ExprKind::Intrinsic(Intrinsic::Transfer, _) => {
            }
            ExprKind::Intrinsic(intrinsic, _) if intrinsic.class() == IntrinsicClass::Inquiry => {}
            _ => kind.for_each_child(&mut |child| promising &= self.program.constant(child).is_some()),
        }
        let ty = if matches!(ty, Type::Character(_, Length::Constant(_))) { ty } else { ty.without_length() };
        let id = self.program.add_expr(kind, ty, rank, span);
        if promising { self.fold_within(id, EAGER_ELEMENTS) } else { id }
    }

    pub(super) fn fold_fully(&mut self, id: ExprId) -> ExprId {
        self.fold_within(id, MAX_ELEMENTS)
    }

    fn fold_within(&mut self, id: ExprId, limit: usize) -> ExprId {
        match Folder::new(&self.program, limit).wrapping(self.here().kinds.wraps).value(id) {
            Some(value) => self.constant(value, self.ty(id), self.span(id)),
            None => id,
        }
    }

    pub(super) fn constant(&mut self, value: Value, ty: Type, span: Span) -> ExprId {
        let ty = match (ty, value.elements().first()) {
            (Type::Character(kind, _), Some(Value::Character(text))) => {
                Type::Character(kind, Length::Constant(text.len() as u64))
            }
            (Type::Character(kind, Length::Assumed), None) => Type::Character(kind, Length::Constant(0)),
            _ => ty,
        };
        let rank = value.extents().len() as u8;
        self.program.add_expr(ExprKind::Constant(value), ty, rank, span)
    }

    pub(super) fn integer_constant(&mut self, value: i64, span: Span) -> ExprId {
        let ty = if i32::try_from(value).is_ok() { self.default_integer() } else { Type::Integer(8) };
        self.constant(Value::Integer(value.into()), ty, span)
    }

    pub(super) fn string_constant(&mut self, text: &str, span: Span) -> ExprId {
        self.constant(
            Value::string(&crate::source::bytes_of(text)),
            Type::Character(1, Length::Assumed),
            span,
        )
    }

    /// `null()`, typed like what receives it.
    pub(super) fn null(&mut self, ty: Type, rank: u8, span: Span) -> ExprId {
        self.make(ExprKind::Constant(Value::Null), ty, if rank == ASSUMED_RANK { 0 } else { rank }, span)
    }

    pub(super) fn complex(&mut self, re: ExprId, im: ExprId, kind: u8, span: Span) -> Checked<ExprId> {
        let rank = self.conform(&[re, im])?;
        let parts = self.each([re, im], |sema, part| sema.convert(part, Type::Real(kind)).map(Some))?;
        Ok(self.make(ExprKind::Intrinsic(Intrinsic::Cmplx, parts), Type::Complex(kind), rank, span))
    }

    fn integer_literal(
        &mut self,
        digits: u128,
        negative: bool,
        kind: Option<&ast::Expr>,
        span: Span,
    ) -> Checked<ExprId> {
        let ty = self.of_kind(self.default_integer(), kind)?;
        let value = if negative { 0i128.checked_sub_unsigned(digits) } else { i128::try_from(digits).ok() };
        let range = if self.here().kinds.wraps { Type::Integer(16) } else { ty };
        self.literal(value.and_then(|value| fold::integer(value, range)), ty, span)
    }

    fn real_literal(
        &mut self,
        digits: &str,
        exponent: ast::Exponent,
        kind: Option<&ast::Expr>,
        span: Span,
    ) -> Checked<ExprId> {
        let ty = match exponent {
            ast::Exponent::E => self.of_kind(self.default_real(), kind)?,
            ast::Exponent::D => Type::Real(self.here().kinds.double()),
            ast::Exponent::Q => Type::Real(16),
        };
        if ty.is_wide() {
            return self.literal(fold::wide_literal(digits, ty), ty, span);
        }
        let value = if ty == Type::Real(4) { digits.parse::<f32>().map(f64::from) } else { digits.parse() };
        self.literal(
            value.ok().filter(|value| value.is_finite() || self.here().kinds.wraps).map(Value::Real),
            ty,
            span,
        )
    }

    fn literal(&mut self, value: Option<Value>, ty: Type, span: Span) -> Checked<ExprId> {
        match value {
            Some(value) => Ok(self.constant(value, ty, span)),
            None => self.fail(Code::Constant, span, format!("this number does not fit {}", self.spell(ty))),
        }
    }

    /// Whether intrinsic assignment can store a `from` in a `to`.
    pub(super) fn converts(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            (Type::Logical(_), Type::Logical(_) | Type::Integer(_))
            | (Type::Integer(_), Type::Logical(_))
            | (Type::Character(..), Type::Character(..)) => true,
            _ => (from.is_numeric() && to.is_numeric()) || self.accepts(to, from),
        }
    }

    /// Converts as intrinsic assignment does. A string keeps its length.
    pub(super) fn convert(&mut self, id: ExprId, ty: Type) -> Checked<ExprId> {
        let (from, span) = (self.ty(id), self.span(id));
        if self.bit_patterns.contains(&id)
            && let Some(&Value::Integer(bits)) = self.program.constant(id)
            && let Some(value) = fold::from_bits(bits, ty)
        {
            return Ok(self.constant(value, ty, span));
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
    pub(super) fn conform(&mut self, operands: &[ExprId]) -> Checked<u8> {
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
}
