//! `where`, `forall` and `do concurrent`.

use super::Statements;
use crate::diagnostic::Code;
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::directives::clause::reduce_op;
use crate::sema::expressions::loop_control::loop_control;
use crate::sema::expressions::type_spec::type_spec;
use crate::sema::expressions::{logical_expr, value_expr};
use crate::sema::intrinsics::apply_intrinsic;
use crate::source::Span;
use crate::syntax::ast::{self, Locality};
use crate::tree::{
    Block, Concurrent, DoConcurrent, ExprId, LoopId, PointerBounds, Scope, Shape, Stmt, StmtKind, Storage,
    Type,
};

impl Statements<'_, '_> {
    pub fn where_construct(
        &mut self,
        branches: &[ast::Branch],
        otherwise: &[ast::Statement],
    ) -> Checked<StmtKind> {
        let branches = self.branches(branches, |cx, mask| {
            let mask = value_expr(cx, mask)?;
            if matches!(cx.tree.ty(mask), Type::Logical(_)) && cx.tree.rank(mask) > 0 {
                Ok(mask)
            } else {
                cx.tree.expected(mask, "a logical array")
            }
        });
        let (otherwise, branches) = (self.block(otherwise), branches?);
        let mut arrays: Vec<_> = branches.iter().map(|branch| branch.condition).collect();
        for statement in branches.iter().flat_map(|branch| &branch.body).chain(&otherwise) {
            let array = match &statement.kind {
                StmtKind::Assign { target, .. } => Some(*target),
                StmtKind::Call(call) if self.cx.tree.interface(call).elemental => {
                    call.arguments.first().copied().flatten()
                }
                StmtKind::Where { branches, .. } => branches.first().map(|branch| branch.condition),
                _ => None,
            };
            match array.filter(|&array| self.cx.tree.rank(array) > 0) {
                Some(array) => arrays.push(array),
                None => {
                    return self.cx.tree.fail(
                        Code::Misplaced,
                        statement.span,
                        "only assignments to arrays can stand in a `where`",
                    );
                }
            }
        }
        self.cx.tree.conform(&arrays)?;
        Ok(StmtKind::Where { branches, otherwise })
    }

    pub fn forall(&mut self, header: &ast::ConcurrentHeader, body: &[ast::Statement]) -> Checked<StmtKind> {
        self.in_construct(|this| {
            let (header, body) = (concurrent_header(this.cx, header)?, this.block(body));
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
                    this.cx.tree.fail(Code::Misplaced, other.span, "only assignments can stand in a `forall`")
                }
                None => Ok(StmtKind::Forall { header, body }),
            }
        })
    }

    pub fn do_concurrent(
        &mut self,
        id: LoopId,
        header: &ast::ConcurrentHeader,
        locality: &[Locality],
        body: &[ast::Statement],
        span: Span,
    ) -> Checked<StmtKind> {
        self.in_construct(|this| {
            let header = concurrent_header(this.cx, header)?;
            let (mut reductions, mut copies) = (Vec::new(), Vec::new());
            for specifier in locality {
                match specifier {
                    Locality::Shared(names) => _ = each(this.cx, names, Context::variable_named)?,
                    Locality::DefaultNone => {}
                    Locality::Reduce(operator, names) => reductions.extend(
                        each(this.cx, names, Context::variable_named)?
                            .into_iter()
                            .map(|it| (reduce_op(*operator), it)),
                    ),
                    Locality::Local(names) | Locality::LocalInit(names) => {
                        let initialised = matches!(specifier, Locality::LocalInit(_));
                        copies.extend(
                            each(this, names, |this, name| local_copy(this.cx, name, initialised))?
                                .into_iter()
                                .flatten(),
                        );
                    }
                }
            }
            let mut body: Block = copies.into_iter().chain(this.block(body)).collect();
            if !this.cx.scopes.here().variables.is_empty() {
                body = vec![Stmt {
                    kind: StmtKind::Block(Scope {
                        variables: this.cx.scopes.here().variables.clone(),
                        statements: body,
                    }),
                    span,
                }];
            }
            Ok(StmtKind::DoConcurrent(Box::new(DoConcurrent { id, header, reductions, body })))
        })
    }
}

/// Brings the indices into the current scope.
fn concurrent_header(cx: &mut Context, header: &ast::ConcurrentHeader) -> Checked<Concurrent> {
    let ty = header.index_type.as_ref().map(|spec| type_spec(cx, spec)).transpose()?;
    let controls = each(cx, &header.controls, |cx, control| {
        let variable = cx.index_variable(&control.variable, ty)?;
        cx.constructs.protected.insert(variable, None);
        loop_control(cx, variable, control)
    })?;
    for (written, control) in header.controls.iter().zip(&controls) {
        cx.scopes.bind(&written.variable, Meaning::Variable(control.variable));
    }
    Ok(Concurrent { controls, mask: header.mask.as_ref().map(|mask| logical_expr(cx, mask)).transpose()? })
}

/// Hides a variable behind one like it, and gives the statement that copies its value if that is wanted.
fn local_copy(cx: &mut Context, name: &ast::Name, initialised: bool) -> Checked<Option<Stmt>> {
    let outer = cx.variable_named(name)?;
    let (mut entity, original) = (cx.tree[outer].entity.clone(), cx.tree.variable_expr(outer, name.span));
    if entity.allocatable || (entity.ty.is_polymorphic() && !entity.pointer) {
        return cx.tree.fail(
            Code::Declaration,
            name.span,
            format!("`{}` is allocatable or polymorphic, so it cannot be local to an iteration", name.text),
        );
    }
    if !entity.pointer && cx.tree.entity_layout(&entity).is_none() {
        (entity.ty, entity.shape) = like(cx, original)?;
    }
    let (pointer, inner) = (entity.pointer, cx.add_variable(entity, Storage::Local));
    cx.tree[inner].target = cx.tree[outer].target;
    cx.scopes.bind(name, Meaning::Variable(inner));
    let copy = cx.tree.variable_expr(inner, name.span);
    let kind = match pointer {
        true => StmtKind::PointerAssign { pointer: copy, target: original, bounds: PointerBounds::OfTarget },
        false => StmtKind::Assign { target: copy, value: original },
    };
    Ok(initialised.then_some(Stmt { kind, span: name.span }))
}

/// The declaration of an automatic variable with another's length and bounds.
fn like(cx: &mut Context, model: ExprId) -> Checked<(Type, Shape)> {
    use crate::tree::{Bounds, Intrinsic, Length};
    let span = cx.tree.span(model);
    let ty = match cx.tree.ty(model) {
        Type::Character(kind, Length::Assumed) => {
            Type::Character(kind, Length::Expr(apply_intrinsic(cx, Intrinsic::Len, &[model], span)?))
        }
        other => other,
    };
    cx.tree.require_value(model)?;
    let bounds = each(cx, 1..=cx.tree.rank(model), |cx, dimension| {
        let arguments = [model, cx.tree.integer_constant(dimension.into(), span)];
        Ok(Bounds {
            lower: apply_intrinsic(cx, Intrinsic::Lbound, &arguments, span)?,
            upper: apply_intrinsic(cx, Intrinsic::Ubound, &arguments, span)?,
        })
    })?;
    Ok((ty, if bounds.is_empty() { Shape::Scalar } else { Shape::Explicit(bounds) }))
}
