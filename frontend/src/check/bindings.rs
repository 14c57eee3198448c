//! Overriding (Fortran 2018, 7.5.7.3), and deferred bindings, which only abstract types have (7.5.2.1).

use std::collections::HashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::{Binding, ProcId, Program, TypeId};

pub(super) fn check(program: &Program, id: TypeId, broken: &HashSet<ProcId>) -> Vec<Diagnostic> {
    let (ty, mut found) = (&program[id], Vec::new());
    if let Some(missing) =
        ty.bindings.iter().find(|it| it.deferred && !ty.is_abstract && !ty.span.is_nowhere())
    {
        let message =
            format!("type `{}` must be abstract, or bind a procedure to `{}`", ty.name, missing.name);
        found.push(Diagnostic::error(Code::Declaration, ty.span, message));
    }
    let Some(parent) = ty.parent.map(|parent| &program[parent]) else { return found };
    for (slot, binding) in ty.bindings.iter().enumerate().filter(|(_, it)| !it.span.is_nowhere()) {
        match parent.bindings.get(slot) {
            Some(old) if broken.contains(&old.procedure) || broken.contains(&binding.procedure) => {}
            Some(old) => found.extend(misfit(program, old, binding)),
            None if parent.bindings.iter().any(|it| it.name == binding.name) => {
                let (name, parent) = (&binding.name, &parent.name);
                let message = format!(
                    "this does not override `{name}` of type `{parent}`, which is private to its module"
                );
                let warning = Diagnostic::warning(Code::Declaration, binding.span, message);
                found.push(warning.with_help("to override it, make it `public` or `deferred`"));
            }
            None => {}
        }
    }
    found
}

fn misfit(program: &Program, overridden: &Binding, binding: &Binding) -> Option<Diagnostic> {
    let [old, new] = [overridden, binding].map(|it| &program[it.procedure]);
    let [old_form, new_form] = [old, new].map(|it| (it.dummies.len(), it.result.is_some()));
    let fault = match () {
        _ if old.implicit_interface || new.implicit_interface => return None,
        _ if old_form != new_form => "must have the same interface as the binding that it overrides",
        _ if old.pure && !new.pure => "must be pure, like the binding that it overrides",
        _ => return None,
    };
    Some(Diagnostic::error(Code::Declaration, binding.span, format!("`{}` {fault}", binding.name)))
}
