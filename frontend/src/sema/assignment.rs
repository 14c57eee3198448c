//! Intrinsic, defined and pointer assignment.

use super::{Checked, Sema};
use crate::analysis::Path;
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Bounds, ExprId, ExprKind, PointerBounds, Scope, Stmt, StmtKind, Type};

pub(super) const ASSIGNMENT: &str = "assignment(=)";

impl Sema<'_> {
    pub(super) fn assignment(&mut self, target: ExprId, value: ExprId, span: Span) -> Checked<StmtKind> {
        let value = self.typed_like(value, target)?;
        let (to, from) = (self.ty(target), self.ty(value));
        let ranks_fit = self.rank(value) == 0 || self.rank(value) == self.rank(target);
        let plain = to.kind().is_some() && super::operator::common_type(to, from).is_some() && ranks_fit;
        if !plain
            && !matches!(to, Type::Procedure(_))
            && let Some(mut call) = self.defined_operation(ASSIGNMENT, &[target, value], span)?
        {
            // The right side is passed as a value, in case it is part of the left.
            let dummy = self.program.interface(&call).dummies.get(1).map(|&it| &self.program[it]);
            if dummy.is_some_and(|it| !it.is_descriptor()) && self.may_share_storage(target, value) {
                let copy = self.make(ExprKind::Parentheses(value), from, self.rank(value), self.span(value));
                call.arguments[1] = Some(copy);
            }
            return Ok(StmtKind::Call(call));
        }
        self.require_value(target)?;
        self.require_definable(target, false)?;
        self.require_value(value)?;
        if !ranks_fit || !self.converts(from, to) {
            self.require_complete()?;
            return self.fail(
                Code::TypeMismatch,
                span,
                format!("cannot assign {} to {}", self.describe(value), self.describe(target)),
            );
        }
        if to.is_polymorphic() && !self.is_allocatable(target) {
            return self.fail(
                Code::Assignment,
                self.span(target),
                "a polymorphic variable must be allocatable to be assigned to",
            );
        }
        let value = self.convert(value, to)?;
        self.conform(&[target, value])?;
        Ok(StmtKind::Assign { target, value })
    }

    fn may_share_storage(&self, first: ExprId, second: ExprId) -> bool {
        let program = &self.program;
        let path = |id| Some(Path::of(program, program.designator(id)?.base, Some(id), &self.selectors));
        match path(first).zip(path(second)) {
            Some((first, second)) => first.may_overlap(&second, program),
            None => self.is_target(first) && self.is_target(second),
        }
    }

    /// What stands after `=>` for a pointer of this type. Nothing needs to have declared a specific intrinsic.
    pub(super) fn pointer_target(&mut self, pointer: Type, written: &ast::Expr) -> Checked<ExprId> {
        match (pointer, super::designator::name_of(written)) {
            (Type::Procedure(_), Some(name))
                if self.find(&name.text).is_none() && self.is_intrinsic(&name.text) =>
            {
                let procedure = self.intrinsic_procedure(&name.text, name.span)?;
                Ok(self.procedure_value(procedure, name.span))
            }
            _ => self.expr(written),
        }
    }

    pub(super) fn is_target(&self, id: ExprId) -> bool {
        match self.program.designator(id) {
            Some(designator) => self.program[designator.base].target || self.pointers_in(designator) > 0,
            None => self.is_pointer(id),
        }
    }

    pub(super) fn require_target(&mut self, id: ExprId) -> Checked<ExprId> {
        if self.is_target(id) || matches!(self.ty(id), Type::Procedure(_)) {
            return Ok(id);
        }
        self.fail(
            Code::Assignment,
            self.span(id),
            "a pointer can point only at a pointer's target, or at a variable with the `target` attribute",
        )
    }

    fn changed_pointer(&mut self, written: &ast::Expr) -> Checked<ExprId> {
        let pointer = self.expr(written)?;
        if !self.is_pointer(pointer) {
            return self.fail(Code::Assignment, written.span, "this is not a pointer");
        }
        self.require_definable(pointer, true)
    }

    pub(super) fn pointer_assignment(
        &mut self,
        pointer: &ast::Expr,
        target: &ast::Expr,
    ) -> Checked<StmtKind> {
        let (written, ranges) = match &pointer.kind {
            ast::ExprKind::Apply { base, arguments } => (&**base, &arguments[..]),
            _ => (pointer, &[][..]),
        };
        let pointer = self.changed_pointer(written);
        let target = self.pointer_target(pointer.map_or(Type::Assumed, |it| self.ty(it)), target);
        let (pointer, target) = (pointer?, target?);
        let (ty, rank) = (self.ty(pointer), self.rank(pointer));
        if self.is_null(target) {
            return Ok(self.disassociate(pointer));
        }
        let bounds = self.pointer_bounds(ranges, rank)?;
        let ranks_fit = if matches!(bounds, PointerBounds::Remap(_)) {
            self.rank(target) > 0
        } else {
            self.rank(target) == rank
        };
        let untyped =
            self.ty(target) == Type::Unlimited && ty.derived().is_some_and(|id| self.program[id].sequence);
        if !ranks_fit || !(self.type_fits(ty, self.ty(target), false) || untyped) {
            return self.expected(target, &self.describe(pointer));
        }
        if self.is_assumed_size(target) {
            self.require_value(target)?;
        }
        Ok(StmtKind::PointerAssign { pointer, target: self.require_target(target)?, bounds })
    }

    fn pointer_bounds(&mut self, ranges: &[ast::Argument], rank: u8) -> Checked<PointerBounds> {
        let Some(first) = ranges.first() else { return Ok(PointerBounds::OfTarget) };
        let remaps = matches!(&first.value, ArgumentValue::Range(range) if range.upper.is_some());
        let pairs = self.each(ranges, |sema, argument| match &argument.value {
            ArgumentValue::Range(range)
                if let Some(lower) = &range.lower
                    && range.stride.is_none()
                    && range.upper.is_some() == remaps
                    && ranges.len() == usize::from(rank) =>
            {
                Ok((sema.integer_expr(lower)?, sema.optional_integer(&range.upper)?))
            }
            _ => sema.fail(
                Code::Syntax,
                argument.span,
                format!("expected {rank} bounds, all like `lower:` or all like `lower:upper`"),
            ),
        })?;
        Ok(match pairs.iter().map(|&(lower, upper)| Some(Bounds { lower, upper: upper? })).collect() {
            Some(bounds) => PointerBounds::Remap(bounds),
            None => PointerBounds::Lower(pairs.iter().map(|&(lower, _)| lower).collect()),
        })
    }

    fn disassociate(&mut self, pointer: ExprId) -> StmtKind {
        let target = self.null(self.ty(pointer), self.rank(pointer), self.span(pointer));
        StmtKind::PointerAssign { pointer, target, bounds: PointerBounds::OfTarget }
    }

    pub(super) fn nullify(&mut self, pointers: &[ast::Expr]) -> Checked<StmtKind> {
        let statements = self.each(pointers, |sema, written| {
            let pointer = sema.changed_pointer(written)?;
            Ok(Stmt { kind: sema.disassociate(pointer), span: written.span })
        })?;
        Ok(StmtKind::Block(Scope { variables: Vec::new(), statements }))
    }
}
