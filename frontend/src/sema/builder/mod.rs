//! Adds expressions to the typed tree, folded where they can be, and reports faults. It knows no names.

pub mod conversion;

use std::collections::HashSet;
use std::ops::{Deref, DerefMut};

use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::{Checked, Reported};
use crate::sema::fold::Folder;
use crate::sema::fold::MAX_ELEMENTS;
use crate::source::Span;
use crate::tree::Kinds;
use crate::tree::{
    ASSUMED_RANK, Designator, ExprId, ExprKind, Intrinsic, IntrinsicClass, Length, Program, Type, Value,
    VarId,
};

/// The most elements that are folded where the program could compute them as well.
const EAGER_ELEMENTS: usize = 1 << 12;

#[derive(Default)]
pub struct Builder {
    pub program: Program,
    pub diagnostics: Vec<Diagnostic>,
    /// Those of the current scope.
    pub kinds: Kinds,
    /// Where a fault in a module from elsewhere is reported.
    last_use: Span,
    /// Constants written in binary, octal or hexadecimal, which take their type from where they stand.
    pub bit_patterns: HashSet<ExprId>,
    /// So do these strings, where a number is wanted.
    pub holleriths: HashSet<ExprId>,
    /// The source of numbers for loops, blocks and made-up names.
    counter: u32,
}

impl Deref for Builder {
    type Target = Program;
    fn deref(&self) -> &Program {
        &self.program
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Program {
        &mut self.program
    }
}

impl Builder {
    /// Notes a `use`, unless that is itself in a module from elsewhere.
    pub fn note_use(&mut self, span: Span) {
        if !span.is_nowhere() {
            self.last_use = span;
        }
    }

    pub fn report(&mut self, mut diagnostic: Diagnostic) -> Reported {
        if diagnostic.span.is_nowhere() {
            // The text is in a module file, and its warnings were given when it was compiled.
            if !diagnostic.is_error() {
                return Reported;
            }
            diagnostic.span = self.last_use;
        }
        diagnostic.labels.retain(|label| !label.span.is_nowhere());
        self.diagnostics.push(diagnostic);
        Reported
    }

    pub fn fail<T>(&mut self, code: Code, span: Span, message: impl Into<String>) -> Checked<T> {
        Err(self.report(Diagnostic::error(code, span, message)))
    }

    pub fn refuse<T>(&mut self, span: Span, what: impl std::fmt::Display) -> Checked<T> {
        Err(self.report(Diagnostic::unsupported(span, what)))
    }

    pub fn expected<T>(&mut self, found: ExprId, what: &str) -> Checked<T> {
        self.fail(
            Code::TypeMismatch,
            self.span(found),
            format!("expected {what}, found {}", self.describe(found)),
        )
    }

    pub fn next_number(&mut self) -> u32 {
        self.counter += 1;
        self.counter
    }

    pub fn default_integer(&self) -> Type {
        Type::Integer(self.kinds.integer)
    }

    pub fn default_logical(&self) -> Type {
        Type::Logical(self.kinds.integer)
    }

    pub fn default_real(&self) -> Type {
        Type::Real(self.kinds.real)
    }

    /// Adds an expression, folded if its operands are constants.
    pub fn make(&mut self, kind: ExprKind, ty: Type, rank: u8, span: Span) -> ExprId {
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

    pub fn fold_fully(&mut self, id: ExprId) -> ExprId {
        self.fold_within(id, MAX_ELEMENTS)
    }

    fn fold_within(&mut self, id: ExprId, limit: usize) -> ExprId {
        match Folder::new(&self.program, limit).wrapping(self.kinds.wraps).value(id) {
            Some(value) => self.make_constant(value, self.ty(id), self.span(id)),
            None => id,
        }
    }

    pub fn make_constant(&mut self, value: Value, ty: Type, span: Span) -> ExprId {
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

    pub fn integer_constant(&mut self, value: i64, span: Span) -> ExprId {
        let ty = if i32::try_from(value).is_ok() { self.default_integer() } else { Type::Integer(8) };
        self.make_constant(Value::Integer(value.into()), ty, span)
    }

    pub fn string_constant(&mut self, text: &str, span: Span) -> ExprId {
        self.make_constant(
            Value::string(&crate::source::bytes_of(text)),
            Type::Character(1, Length::Assumed),
            span,
        )
    }

    /// `null()`, typed like what receives it.
    pub fn null(&mut self, ty: Type, rank: u8, span: Span) -> ExprId {
        self.make(ExprKind::Constant(Value::Null), ty, if rank == ASSUMED_RANK { 0 } else { rank }, span)
    }

    pub fn variable_expr(&mut self, id: VarId, span: Span) -> ExprId {
        let (ty, rank) = (self.program[id].ty, self.program[id].rank());
        self.make(ExprKind::Designator(Designator { base: id, steps: Vec::new() }), ty, rank, span)
    }

    pub fn constant_value(&mut self, id: ExprId) -> Checked<Value> {
        let mut folder = Folder::new(&self.program, MAX_ELEMENTS).wrapping(self.kinds.wraps);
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

    pub fn integer_value(&mut self, id: ExprId) -> Checked<i64> {
        match self.constant_value(id)? {
            Value::Integer(value) if let Ok(value) = i64::try_from(value) => Ok(value),
            _ => self.expected(id, "an integer scalar that fits 64 bits"),
        }
    }

    pub fn check_constant_size(&mut self, elements: u64, span: Span) -> Checked<()> {
        if elements > MAX_ELEMENTS as u64 {
            return self.fail(
                Code::Limit,
                span,
                format!("a constant may have at most {MAX_ELEMENTS} elements"),
            );
        }
        Ok(())
    }
}
