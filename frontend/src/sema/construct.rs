//! The constructs that bring names of their own, and those of array assignment.

use super::designator::name_of;
use super::scope::{Meaning, ScopeKind, State};
use super::{Checked, Sema};
use crate::diagnostic::Code;
use crate::source::Span;
use crate::syntax::ast::{self, Locality, RankGuard, ReductionOperator, TypeGuard};
use crate::tree::{
    ASSUMED_RANK, Arm, Block, Concurrent, DoConcurrent, Entity, ExprId, Guard, LoopId, PointerBounds,
    ReduceOp, Scope, Shape, Stmt, StmtKind, Storage, Type, VarId,
};

fn shape_of_rank(rank: u8) -> Shape {
    match rank {
        0 => Shape::Scalar,
        ASSUMED_RANK => Shape::AssumedRank,
        _ => Shape::Deferred(rank),
    }
}

impl Sema<'_> {
    pub(super) fn block_construct(
        &mut self,
        declarations: &[ast::Declaration],
        body: &[ast::Statement],
        span: Span,
    ) -> StmtKind {
        let (kind, declarations) = (ast::UnitKind::Program, declarations.to_vec());
        let unit = self.units.alloc(ast::Unit {
            kind,
            name: None,
            declarations,
            body: Vec::new(),
            contains: Vec::new(),
            span,
            end: span,
        });
        let part = format!("B{}", self.next_number());
        let scope = self.new_scope(ScopeKind::Block, &part);
        self.within(scope, |sema| {
            sema.collect_unit(unit);
            sema.finish_declarations();
            let statements = sema.block(body);
            StmtKind::Block(Scope { variables: sema.here().variables.clone(), statements })
        })
    }

    pub(super) fn associate(
        &mut self,
        associations: &[(ast::Name, ast::Expr)],
        body: &[ast::Statement],
    ) -> Checked<StmtKind> {
        let selectors: Vec<_> = associations.iter().map(|(_, selector)| self.value(selector)).collect();
        self.in_construct(|sema| {
            let names = sema.each(associations.iter().zip(selectors), |sema, ((name, _), selector)| {
                sema.define(name, State::Failed);
                let selector = selector?;
                Ok((
                    sema.associate_name(
                        name,
                        selector,
                        sema.ty(selector),
                        shape_of_rank(sema.rank(selector)),
                    ),
                    selector,
                ))
            });
            let body = sema.block(body);
            Ok(StmtKind::Associate { names: names?, body })
        })
    }

    fn associate_name(&mut self, name: &ast::Name, selector: ExprId, ty: Type, shape: Shape) -> VarId {
        let id = self.unlisted_variable(Entity::new(&name.text, name.span, ty, shape), Storage::Associate);
        self.program[id].target = self.is_target(selector);
        self.selectors.insert(id, selector);
        // The pointers inside a fixed object may still be followed, which `why_fixed` sees for itself.
        if self.why_fixed(selector, false).is_some() {
            self.protected.insert(id, None);
        }
        self.bind(name, Meaning::Variable(id));
        id
    }

    fn selector(&mut self, selector: &ast::Selector) -> Checked<(ast::Name, ExprId)> {
        let value = self.expr(&selector.value)?;
        match selector.name.clone().or(name_of(&selector.value)) {
            Some(name) => Ok((name, value)),
            None => self.fail(
                Code::Syntax,
                selector.value.span,
                "this selector needs a name, as in `name => selector`",
            ),
        }
    }

    pub(super) fn select_type(
        &mut self,
        selector: &ast::Selector,
        guards: &[ast::Guard<TypeGuard>],
    ) -> Checked<StmtKind> {
        let (name, selector) = self.selector(selector)?;
        let declared = self.ty(selector);
        if !declared.is_polymorphic() {
            return self.expected(selector, "something polymorphic");
        }
        let mut arms = self.each(guards, |sema, written| {
            let (guard, ty) = match &written.test {
                TypeGuard::TypeIs(spec) => {
                    sema.type_spec(spec).map(|ty| (Guard::Type(ty.without_length()), ty.without_length()))?
                }
                TypeGuard::ClassIs(name) => {
                    sema.type_named(name).map(|id| (Guard::Class(id), Type::Class(id)))?
                }
                TypeGuard::Default => (Guard::Default, declared),
            };
            if !sema.accepts(declared, ty) {
                return sema.fail(
                    Code::TypeMismatch,
                    written.span,
                    format!("{} cannot be {}", sema.spell(declared), sema.spell(ty)),
                );
            }
            Ok(sema.in_construct(|sema| {
                let name = sema.associate_name(&name, selector, ty, shape_of_rank(sema.rank(selector)));
                Arm { guard, name, body: sema.block(&written.body) }
            }))
        })?;
        arms.sort_by_key(|arm| match arm.guard {
            Guard::Class(id) => {
                (1, usize::MAX - std::iter::successors(Some(id), |&it| self.program[it].parent).count())
            }
            Guard::Default => (2, 0),
            _ => (0, 0),
        });
        Ok(StmtKind::Select { selector, arms })
    }

    pub(super) fn select_rank(
        &mut self,
        selector: &ast::Selector,
        guards: &[ast::Guard<RankGuard>],
    ) -> Checked<StmtKind> {
        let (name, selector) = self.selector(selector)?;
        if self.rank(selector) != ASSUMED_RANK {
            return self.expected(selector, "an assumed-rank array");
        }
        let mut arms = self.each(guards, |sema, written| {
            let (guard, shape) = match &written.test {
                RankGuard::Rank(rank) => match sema.constant_integer(rank)? {
                    rank @ 0..=15 => (Guard::Rank(rank as u8), shape_of_rank(rank as u8)),
                    _ => return sema.fail(Code::Constant, rank.span, "a rank is between 0 and 15"),
                },
                RankGuard::AssumedSize => (
                    Guard::AssumedSize,
                    Shape::AssumedSize {
                        leading: Vec::new(),
                        last_lower: sema.integer_constant(1, written.span),
                    },
                ),
                RankGuard::Default => (Guard::Default, Shape::AssumedRank),
            };
            Ok(sema.in_construct(|sema| {
                let name = sema.associate_name(&name, selector, sema.ty(selector), shape);
                (sema.program[name].entity.allocatable, sema.program[name].entity.pointer) =
                    (sema.is_allocatable(selector), sema.is_pointer(selector));
                Arm { guard, name, body: sema.block(&written.body) }
            }))
        })?;
        arms.sort_by_key(|arm| {
            (matches!(arm.guard, Guard::Default), !matches!(arm.guard, Guard::AssumedSize))
        });
        Ok(StmtKind::Select { selector, arms })
    }

    pub(super) fn where_construct(
        &mut self,
        branches: &[ast::Branch],
        otherwise: &[ast::Statement],
    ) -> Checked<StmtKind> {
        let branches = self.branches(branches, |sema, mask| {
            let mask = sema.value(mask)?;
            if matches!(sema.ty(mask), Type::Logical(_)) && sema.rank(mask) > 0 {
                Ok(mask)
            } else {
                sema.expected(mask, "a logical array")
            }
        });
        let (otherwise, branches) = (self.block(otherwise), branches?);
        let mut arrays: Vec<_> = branches.iter().map(|branch| branch.condition).collect();
        for statement in branches.iter().flat_map(|branch| &branch.body).chain(&otherwise) {
            let array = match &statement.kind {
                StmtKind::Assign { target, .. } => Some(*target),
                StmtKind::Call(call) if self.program.interface(call).elemental => {
                    call.arguments.first().copied().flatten()
                }
                StmtKind::Where { branches, .. } => branches.first().map(|branch| branch.condition),
                _ => None,
            };
            match array.filter(|&array| self.rank(array) > 0) {
                Some(array) => arrays.push(array),
                None => {
                    return self.fail(
                        Code::Misplaced,
                        statement.span,
                        "only assignments to arrays can stand in a `where`",
                    );
                }
            }
        }
        self.conform(&arrays)?;
        Ok(StmtKind::Where { branches, otherwise })
    }

    /// Brings the indices into the current scope.
    fn concurrent_header(&mut self, header: &ast::ConcurrentHeader) -> Checked<Concurrent> {
        let ty = header.index_type.as_ref().map(|spec| self.type_spec(spec)).transpose()?;
        let controls = self.each(&header.controls, |sema, control| {
            let variable = sema.index_variable(&control.variable, ty)?;
            sema.protected.insert(variable, None);
            sema.loop_control(variable, control)
        })?;
        for (written, control) in header.controls.iter().zip(&controls) {
            self.bind(&written.variable, Meaning::Variable(control.variable));
        }
        Ok(Concurrent {
            controls,
            mask: header.mask.as_ref().map(|mask| self.logical_expr(mask)).transpose()?,
        })
    }

    pub(super) fn forall(
        &mut self,
        header: &ast::ConcurrentHeader,
        body: &[ast::Statement],
    ) -> Checked<StmtKind> {
        self.in_construct(|sema| {
            let (header, body) = (sema.concurrent_header(header)?, sema.block(body));
            let allowed = |it: &&Stmt| {
                matches!(
                    it.kind,
                    StmtKind::Assign { .. }
                        | StmtKind::PointerAssign { .. }
                        | StmtKind::Call(_)
                        | StmtKind::Where { .. }
                        | StmtKind::Forall { .. }
                )
            };
            match body.iter().find(|statement| !allowed(statement)) {
                Some(other) => {
                    sema.fail(Code::Misplaced, other.span, "only assignments can stand in a `forall`")
                }
                None => Ok(StmtKind::Forall { header, body }),
            }
        })
    }

    pub(super) fn do_concurrent(
        &mut self,
        id: LoopId,
        header: &ast::ConcurrentHeader,
        locality: &[Locality],
        body: &[ast::Statement],
        span: Span,
    ) -> Checked<StmtKind> {
        self.in_construct(|sema| {
            let header = sema.concurrent_header(header)?;
            let (mut reductions, mut copies) = (Vec::new(), Vec::new());
            for specifier in locality {
                match specifier {
                    Locality::Shared(names) => _ = sema.each(names, Self::variable_named)?,
                    Locality::DefaultNone => {}
                    Locality::Reduce(operator, names) => reductions.extend(
                        sema.each(names, Self::variable_named)?
                            .into_iter()
                            .map(|it| (reduce_op(*operator), it)),
                    ),
                    Locality::Local(names) | Locality::LocalInit(names) => {
                        let initialised = matches!(specifier, Locality::LocalInit(_));
                        copies.extend(
                            sema.each(names, |sema, name| sema.local_copy(name, initialised))?
                                .into_iter()
                                .flatten(),
                        );
                    }
                }
            }
            let mut body: Block = copies.into_iter().chain(sema.block(body)).collect();
            if !sema.here().variables.is_empty() {
                body = vec![Stmt {
                    kind: StmtKind::Block(Scope {
                        variables: sema.here().variables.clone(),
                        statements: body,
                    }),
                    span,
                }];
            }
            Ok(StmtKind::DoConcurrent(Box::new(DoConcurrent { id, header, reductions, body })))
        })
    }

    /// Hides a variable behind one like it, and gives the statement that copies its value if that is wanted.
    fn local_copy(&mut self, name: &ast::Name, initialised: bool) -> Checked<Option<Stmt>> {
        let outer = self.variable_named(name)?;
        let (mut entity, original) =
            (self.program[outer].entity.clone(), self.variable_expr(outer, name.span));
        if entity.allocatable || (entity.ty.is_polymorphic() && !entity.pointer) {
            return self.fail(
                Code::Declaration,
                name.span,
                format!(
                    "`{}` is allocatable or polymorphic, so it cannot be local to an iteration",
                    name.text
                ),
            );
        }
        if !entity.pointer && self.program.entity_layout(&entity).is_none() {
            (entity.ty, entity.shape) = self.like(original)?;
        }
        let (pointer, inner) = (entity.pointer, self.add_variable(entity, Storage::Local));
        self.program[inner].target = self.program[outer].target;
        self.bind(name, Meaning::Variable(inner));
        let copy = self.variable_expr(inner, name.span);
        let kind = match pointer {
            true => {
                StmtKind::PointerAssign { pointer: copy, target: original, bounds: PointerBounds::OfTarget }
            }
            false => StmtKind::Assign { target: copy, value: original },
        };
        Ok(initialised.then_some(Stmt { kind, span: name.span }))
    }

    /// The declaration of an automatic variable with another's length and bounds.
    fn like(&mut self, model: ExprId) -> Checked<(Type, Shape)> {
        use crate::tree::{Bounds, Intrinsic, Length};
        let span = self.span(model);
        let ty = match self.ty(model) {
            Type::Character(kind, Length::Assumed) => {
                Type::Character(kind, Length::Expr(self.apply_intrinsic(Intrinsic::Len, &[model], span)?))
            }
            other => other,
        };
        self.require_value(model)?;
        let bounds = self.each(1..=self.rank(model), |sema, dimension| {
            let arguments = [model, sema.integer_constant(dimension.into(), span)];
            Ok(Bounds {
                lower: sema.apply_intrinsic(Intrinsic::Lbound, &arguments, span)?,
                upper: sema.apply_intrinsic(Intrinsic::Ubound, &arguments, span)?,
            })
        })?;
        Ok((ty, if bounds.is_empty() { Shape::Scalar } else { Shape::Explicit(bounds) }))
    }
}

pub(super) fn reduce_op(operator: ReductionOperator) -> ReduceOp {
    match operator {
        ReductionOperator::Add | ReductionOperator::Subtract => ReduceOp::Add,
        ReductionOperator::Multiply => ReduceOp::Multiply,
        ReductionOperator::Max => ReduceOp::Max,
        ReductionOperator::Min => ReduceOp::Min,
        ReductionOperator::Iand => ReduceOp::Iand,
        ReductionOperator::Ior => ReduceOp::Ior,
        ReductionOperator::Ieor => ReduceOp::Ieor,
        ReductionOperator::And => ReduceOp::And,
        ReductionOperator::Or => ReduceOp::Or,
        ReductionOperator::Eqv => ReduceOp::Eqv,
        ReductionOperator::Neqv => ReduceOp::Neqv,
    }
}
