//! Procedures that have no text, and procedures as values.

use super::builder::Builder;
use super::context::Context;
use super::context::procedures::blank_procedure;
use super::context::scopes::Origin;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{self, Entity, ExprId, ExprKind, ProcId, Procedure, Shape, Storage, Type};

pub fn procedure_value(cx: &mut Context, id: ProcId, span: Span) -> ExprId {
    want(cx, id);
    note_address_taken(&mut cx.tree, id);
    cx.tree.make(ExprKind::Procedure(id), Type::Procedure(id), 0, span)
}

pub fn note_address_taken(tree: &mut Builder, id: ProcId) {
    if let Some(host) = tree[id].host {
        tree[host].has_closures = true;
    }
}

/// Whether a procedure's heading was free of errors.
pub fn is_sound(cx: &Context, procedure: ProcId) -> bool {
    !cx.procedures.definitions.get(&procedure).is_some_and(|definition| definition.broken)
}

pub fn is_built_in(cx: &Context, id: ProcId) -> bool {
    cx.procedures.definitions.get(&id).is_some_and(|it| cx.scopes.at(it.scope).origin == Origin::BuiltIn)
}

/// Notes that generated code will refer to a procedure.
pub fn want(cx: &mut Context, id: ProcId) {
    if is_built_in(cx, id) {
        cx.procedures.wanted.push(id);
    }
}

/// An external procedure of which only the type of the result, if any, is known.
pub fn implicit_procedure(tree: &mut Builder, name: &ast::Name, result: Option<Type>) -> ProcId {
    let blank = blank_procedure(&name.text, format!("{}_", name.text), name.span);
    let id = tree.procedures.push(Procedure { implicit_interface: true, ..blank });
    if let Some(ty) = result {
        tree[id].result = Some(scalar_of(tree, id, "result", ty, Storage::Result));
    }
    id
}

/// A variable of a procedure that has no text.
pub fn scalar_of(tree: &mut Builder, id: ProcId, name: &str, ty: Type, storage: Storage) -> tree::VarId {
    let entity = Entity::new(name, tree[id].span, ty, Shape::Scalar);
    tree.variables.push(tree::Variable::new(entity, storage, Some(id)))
}
