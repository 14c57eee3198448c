//! Names that must mean a procedure.

use super::call::callable;
use crate::diagnostic::Code;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::symbol::{Meaning, ScopeId};
use crate::sema::intrinsics::names::is_intrinsic;
use crate::sema::intrinsics::procedure::intrinsic_procedure;
use crate::syntax::ast;
use crate::tree::{ProcId, Type};

pub fn interface_named(cx: &mut Context, name: &ast::Name) -> Checked<ProcId> {
    match cx.lookup(&name.text, name.span)? {
        Some(Meaning::Procedure(procedure)) => Ok(procedure),
        Some(Meaning::Variable(id)) if let Type::Procedure(interface) = cx.tree[id].ty => Ok(interface),
        Some(Meaning::Intrinsic(intrinsic)) => intrinsic_procedure(cx, &intrinsic, name.span),
        None if is_intrinsic(&name.text) => intrinsic_procedure(cx, &name.text, name.span),
        Some(_) => cx.tree.fail(Code::Declaration, name.span, format!("`{}` is not a procedure", name.text)),
        None => cx.undeclared(name, "procedure "),
    }
}

/// The procedure that a directive names.
pub fn procedure_named(cx: &mut Context, name: &ast::Name) -> Checked<ProcId> {
    if let Some(current) = cx.scopes.current_procedure().filter(|&id| cx.tree[id].name == name.text) {
        return Ok(current);
    }
    if let Some(&defined) =
        cx.procedures.externals.get(&name.text).filter(|_| cx.scopes.current == ScopeId::FILE)
    {
        return Ok(defined);
    }
    match callable(cx, name, false)? {
        Meaning::Procedure(procedure) => Ok(procedure),
        Meaning::Variable(id) if let Type::Procedure(interface) = cx.tree[id].ty => Ok(interface),
        _ => cx.tree.fail(Code::Declaration, name.span, format!("`{}` is not a procedure", name.text)),
    }
}
