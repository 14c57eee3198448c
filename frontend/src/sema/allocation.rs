//! `allocate` and `deallocate`.

use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::syntax::ast::{self, ArgumentValue};
use crate::tree::{Allocate, Allocation, Bounds, ExprId, Length, Status, StmtKind, Type};

impl Sema<'_> {
    pub(super) fn allocate(
        &mut self,
        spec: Option<&ast::TypeSpec>,
        objects: &[ast::Expr],
        options: &[ast::Argument],
    ) -> Checked<StmtKind> {
        let ty = spec.map(|spec| self.type_spec(spec)).transpose()?;
        let options = self.allocation_options("allocate", &["stat", "errmsg", "source", "mold"], options)?;
        let (status, model) = (Status { stat: options[0], message: options[1] }, options[2].or(options[3]));
        if let Some(model) = model.filter(|_| ty.is_some() || (options[2].is_some() && options[3].is_some()))
        {
            return self.fail(
                Code::Argument,
                self.span(model),
                "`allocate` takes only one of a type, `source` and `mold`",
            );
        }
        model.map(|model| self.require_value(model)).transpose()?;
        let objects = self.each(objects, |sema, object| sema.allocation(object, ty, model))?;
        let ty = ty.filter(|ty| !matches!(ty, Type::Character(_, Length::Assumed)));
        Ok(StmtKind::Allocate(Box::new(Allocate { objects, ty, model, copy: options[2].is_some(), status })))
    }

    pub(super) fn deallocate(
        &mut self,
        objects: &[ast::Expr],
        options: &[ast::Argument],
    ) -> Checked<StmtKind> {
        let objects = self.each(objects, Self::allocatable_object);
        let options = self.allocation_options("deallocate", &["stat", "errmsg"], options)?;
        Ok(StmtKind::Deallocate {
            objects: objects?,
            status: Status { stat: options[0], message: options[1] },
        })
    }

    /// The first two keywords are `stat` and `errmsg`.
    fn allocation_options(
        &mut self,
        statement: &str,
        keywords: &[&str],
        options: &[ast::Argument],
    ) -> Checked<Vec<Option<ExprId>>> {
        let actuals = self.actuals(options)?;
        let values =
            self.arrange(statement, keywords, Vec::new(), &actuals).map_err(|error| self.report(error))?;
        for (position, value) in
            values.iter().take(2).enumerate().filter_map(|(position, value)| Some((position, (*value)?)))
        {
            match (position, self.ty(value), self.rank(value)) {
                (0, Type::Integer(_), 0) | (1, Type::Character(..), 0) => {
                    self.require_definable(value, false)?
                }
                _ => return self.expected(value, ["an integer scalar", "a character scalar"][position]),
            };
        }
        Ok(values)
    }

    fn allocatable_object(&mut self, written: &ast::Expr) -> Checked<ExprId> {
        let object = self.expr(written)?;
        if !self.whole_entity(object).is_some_and(|entity| entity.is_descriptor()) {
            return self.fail(Code::Assignment, written.span, "this is neither allocatable nor a pointer");
        }
        self.require_definable(object, true)
    }

    fn allocation(
        &mut self,
        written: &ast::Expr,
        ty: Option<Type>,
        model: Option<ExprId>,
    ) -> Checked<Allocation> {
        let (object, dimensions) = match &written.kind {
            ast::ExprKind::Apply { base, arguments } => (self.allocatable_object(base)?, &arguments[..]),
            _ => (self.allocatable_object(written)?, &[][..]),
        };
        let bounds = self.each(dimensions, |sema, dimension| match &dimension.value {
            ArgumentValue::Expr(upper) => {
                Ok(Bounds { lower: sema.integer_constant(1, upper.span), upper: sema.integer_expr(upper)? })
            }
            ArgumentValue::Range(range)
                if let ast::Range { lower: Some(lower), upper: Some(upper), stride: None } = &**range =>
            {
                Ok(Bounds { lower: sema.integer_expr(lower)?, upper: sema.integer_expr(upper)? })
            }
            _ => sema.fail(Code::Syntax, dimension.span, "expected `upper` or `lower:upper`"),
        })?;
        let (rank, declared) =
            (self.rank(object), self.whole_entity(object).map_or(self.ty(object), |entity| entity.ty));
        let model_rank = model.map_or(0, |model| self.rank(model));
        let needs_type = matches!(declared, Type::Unlimited | Type::Character(_, Length::Deferred))
            || declared.derived().is_some_and(|id| self.program[id].is_abstract);
        let fault = match ty.or(model.map(|model| self.ty(model))) {
            _ if bounds.len() != usize::from(rank) && !(bounds.is_empty() && model_rank == rank) => {
                format!("has rank {rank}, so it needs {rank} bounds, not {}", bounds.len())
            }
            _ if model_rank != 0 && model_rank != rank => {
                format!("has rank {rank}, but its source or mold has rank {model_rank}")
            }
            Some(given) if !self.accepts(declared, given) => {
                format!("is {}, so it cannot be allocated as {}", self.spell(declared), self.spell(given))
            }
            None if needs_type => "needs a type, `source` or `mold` to be allocated".into(),
            _ => return Ok(Allocation { object, bounds }),
        };
        self.fail(Code::TypeMismatch, written.span, format!("this {fault}"))
    }
}
