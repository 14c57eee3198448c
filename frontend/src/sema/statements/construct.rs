//! The constructs that bring names of their own.

use super::Statements;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::scopes::ScopeKind;
use crate::sema::context::symbol::{Meaning, State};
use crate::sema::declarations::{collect_unit, finish_declarations};
use crate::sema::definable::why_fixed;
use crate::sema::expressions::designator::name_of;
use crate::sema::expressions::type_spec::type_spec;
use crate::sema::expressions::{constant_integer, resolve_expr, value_expr};
use crate::source::Span;
use crate::syntax::ast::{self, RankGuard, TypeGuard};
use crate::tree::{ASSUMED_RANK, Arm, Entity, ExprId, Guard, Scope, Shape, StmtKind, Storage, Type, VarId};

impl Statements<'_, '_> {
    pub fn block_construct(
        &mut self,
        declarations: &[ast::Declaration],
        body: &[ast::Statement],
        span: Span,
    ) -> StmtKind {
        let (kind, declarations) = (ast::UnitKind::Program, declarations.to_vec());
        let unit = self.cx.store.units.alloc(ast::Unit {
            kind,
            name: None,
            declarations,
            body: Vec::new(),
            contains: Vec::new(),
            span,
            end: span,
        });
        let part = format!("B{}", self.cx.tree.next_number());
        let scope = self.cx.scopes.new_scope(ScopeKind::Block, &part);
        self.within(scope, |this| {
            collect_unit(this.cx, unit);
            let earlier = this.cx.tree.declares.len();
            finish_declarations(this.cx);
            this.cx.tree.declares[earlier..].iter_mut().for_each(|declared| declared.block = Some(span));
            let statements = this.block(body);
            StmtKind::Block(Scope { variables: this.cx.scopes.here().variables.clone(), statements })
        })
    }

    pub fn associate(
        &mut self,
        associations: &[(ast::Name, ast::Expr)],
        body: &[ast::Statement],
    ) -> Checked<StmtKind> {
        let selectors: Vec<_> =
            associations.iter().map(|(_, selector)| value_expr(self.cx, selector)).collect();
        self.in_construct(|this| {
            let names = each(this, associations.iter().zip(selectors), |this, ((name, _), selector)| {
                this.cx.scopes.define(name, State::Failed);
                let selector = selector?;
                Ok((
                    associate_name(
                        this.cx,
                        name,
                        selector,
                        this.cx.tree.ty(selector),
                        shape_of_rank(this.cx.tree.rank(selector)),
                    ),
                    selector,
                ))
            });
            let body = this.block(body);
            Ok(StmtKind::Associate { names: names?, body })
        })
    }

    pub fn select_type(
        &mut self,
        selector: &ast::Selector,
        guards: &[ast::Guard<TypeGuard>],
    ) -> Checked<StmtKind> {
        let (name, selector) = named_selector(self.cx, selector)?;
        let declared = self.cx.tree.ty(selector);
        if !declared.is_polymorphic() {
            return self.cx.tree.expected(selector, "something polymorphic");
        }
        let mut arms = each(self, guards, |this, written| {
            let (guard, ty) = match &written.test {
                TypeGuard::TypeIs(spec) => type_spec(this.cx, spec)
                    .map(|ty| (Guard::Type(ty.without_length()), ty.without_length()))?,
                TypeGuard::ClassIs(name) => {
                    this.cx.type_named(name).map(|id| (Guard::Class(id), Type::Class(id)))?
                }
                TypeGuard::Default => (Guard::Default, declared),
            };
            if !this.cx.tree.accepts(declared, ty) {
                return this.cx.tree.fail(
                    Code::TypeMismatch,
                    written.span,
                    format!("{} cannot be {}", this.cx.tree.spell(declared), this.cx.tree.spell(ty)),
                );
            }
            Ok(this.in_construct(|this| {
                let name =
                    associate_name(this.cx, &name, selector, ty, shape_of_rank(this.cx.tree.rank(selector)));
                Arm { guard, name, body: this.block(&written.body) }
            }))
        })?;
        arms.sort_by_key(|arm| match arm.guard {
            Guard::Class(id) => {
                (1, usize::MAX - std::iter::successors(Some(id), |&it| self.cx.tree[it].parent).count())
            }
            Guard::Default => (2, 0),
            _ => (0, 0),
        });
        Ok(StmtKind::Select { selector, arms })
    }

    pub fn select_rank(
        &mut self,
        selector: &ast::Selector,
        guards: &[ast::Guard<RankGuard>],
    ) -> Checked<StmtKind> {
        let (name, selector) = named_selector(self.cx, selector)?;
        if self.cx.tree.rank(selector) != ASSUMED_RANK {
            return self.cx.tree.expected(selector, "an assumed-rank array");
        }
        let mut arms = each(self, guards, |this, written| {
            let (guard, shape) = match &written.test {
                RankGuard::Rank(rank) => match constant_integer(this.cx, rank)? {
                    rank @ 0..=15 => (Guard::Rank(rank as u8), shape_of_rank(rank as u8)),
                    _ => return this.cx.tree.fail(Code::Constant, rank.span, "a rank is between 0 and 15"),
                },
                RankGuard::AssumedSize => (
                    Guard::AssumedSize,
                    Shape::AssumedSize {
                        leading: Vec::new(),
                        last_lower: this.cx.tree.integer_constant(1, written.span),
                    },
                ),
                RankGuard::Default => (Guard::Default, Shape::AssumedRank),
            };
            Ok(this.in_construct(|this| {
                let name = associate_name(this.cx, &name, selector, this.cx.tree.ty(selector), shape);
                (this.cx.tree[name].entity.allocatable, this.cx.tree[name].entity.pointer) =
                    (this.cx.tree.is_allocatable(selector), this.cx.tree.is_pointer(selector));
                Arm { guard, name, body: this.block(&written.body) }
            }))
        })?;
        arms.sort_by_key(|arm| {
            (matches!(arm.guard, Guard::Default), !matches!(arm.guard, Guard::AssumedSize))
        });
        Ok(StmtKind::Select { selector, arms })
    }
}

fn shape_of_rank(rank: u8) -> Shape {
    match rank {
        0 => Shape::Scalar,
        ASSUMED_RANK => Shape::AssumedRank,
        _ => Shape::Deferred(rank),
    }
}

fn associate_name(cx: &mut Context, name: &ast::Name, selector: ExprId, ty: Type, shape: Shape) -> VarId {
    let id = cx.unlisted_variable(Entity::new(&name.text, name.span, ty, shape), Storage::Associate);
    cx.tree[id].target = cx.tree.is_target(selector);
    cx.constructs.selectors.insert(id, selector);
    // The pointers inside a fixed object may still be followed, which `why_fixed` sees for itself.
    if why_fixed(cx, selector, false).is_some() {
        cx.constructs.protected.insert(id, None);
    }
    cx.scopes.bind(name, Meaning::Variable(id));
    id
}

fn named_selector(cx: &mut Context, selector: &ast::Selector) -> Checked<(ast::Name, ExprId)> {
    let value = resolve_expr(cx, &selector.value)?;
    match selector.name.clone().or(name_of(&selector.value)) {
        Some(name) => Ok((name, value)),
        None => cx.tree.fail(
            Code::Syntax,
            selector.value.span,
            "this selector needs a name, as in `name => selector`",
        ),
    }
}
