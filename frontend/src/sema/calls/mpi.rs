//! Calls that do not fit the interfaces of the library's `mpi` module. Through `mpif.h` they work, so programs have them.

use super::actual::Actual;
use super::argument::match_arguments;
use super::{Candidate, checked_call};
use crate::diagnostic::{Code, Diagnostic};
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Call, Callee, Procedure};

/// The call through an implicit interface, with a warning, if `name` is such a procedure and no generic fits.
pub fn unchecked_call(
    cx: &mut Context,
    name: &ast::Name,
    actuals: &[Actual],
    span: Span,
) -> Checked<Option<Call>> {
    let key = cx.scopes.find(&name.text).and_then(|it| cx.scopes.symbol(it).key.as_ref());
    if key.and_then(|it| it.gfortran_module()) != Some("mpi") || actuals.iter().any(|it| it.keyword.is_some())
    {
        return Ok(None);
    }
    let Some(Meaning::Procedure(id)) = cx.lookup(&name.text, name.span)? else { return Ok(None) };
    let procedure = cx.tree[id].clone();
    if procedure.implicit_interface || procedure.bind_c || procedure.needs_adapter() {
        return Ok(None);
    }
    let Err(misfit) = match_arguments(&cx.tree, id, Vec::new(), actuals, false, span) else {
        // Only the choice among a generic's specifics forbids sequence association.
        return checked_call(cx, Candidate { callee: Callee::Direct(id), object: None }, actuals, span)
            .map(Some);
    };
    cx.tree.report(Diagnostic::warning(Code::Argument, misfit.span, misfit.message.clone()));
    let implicit =
        cx.tree.procedures.push(Procedure { implicit_interface: true, dummies: Vec::new(), ..procedure });
    checked_call(cx, Candidate { callee: Callee::Direct(implicit), object: None }, actuals, span).map(Some)
}
