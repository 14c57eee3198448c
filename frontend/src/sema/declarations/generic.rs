//! The specifics that a scope adds to generics.

use crate::sema::calls::specific_meaning;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::scopes::Specific;
use crate::sema::context::symbol::{Meaning, State};
use crate::sema::expressions::procedure_name::interface_named;
use crate::sema::procedures::is_built_in;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{self, Generic};

pub fn resolve_specifics(cx: &mut Context) {
    let here = cx.scopes.current;
    let is_own = |it: &Specific| matches!(it, Specific::Written { scope, .. } if *scope == here);
    let extended = cx.scopes.here().generics.iter().filter(|(_, specifics)| specifics.iter().any(is_own));
    let mut extended: Vec<_> = extended.map(|(name, specifics)| (name.clone(), specifics.clone())).collect();
    extended.sort_by(|a, b| a.0.cmp(&b.0));
    for (name, mut specifics) in extended {
        let mut resolved: Vec<_> =
            specifics.iter_mut().filter_map(|it| resolve(cx, it).ok().flatten()).collect();
        resolved.retain(|it| !is_built_in(cx, it.procedure));
        cx.tree.generics.push(Generic { name: name.clone(), specifics: resolved });
        cx.scopes.here_mut().generics.insert(name, specifics);
    }
}

fn resolve(cx: &mut Context, specific: &mut Specific) -> Checked<Option<tree::Specific>> {
    let (procedure, span) = match *specific {
        Specific::Written { scope, name } if scope == cx.scopes.current => {
            let procedure = interface_named(cx, name)?;
            if cx.procedures.intrinsic_procedures.get(&cx.tree[procedure].name) == Some(&procedure) {
                // The name itself goes on meaning the intrinsic.
                let hidden = ast::Name { text: format!("{} specific", name.text), span: name.span };
                *specific = Specific::Symbol(
                    cx.scopes.define(&hidden, State::Resolved(Meaning::Procedure(procedure))),
                );
            }
            (procedure, name.span)
        }
        other => match specific_meaning(cx, other, Span::default())? {
            Meaning::Procedure(procedure) => (procedure, Span::default()),
            _ => return Ok(None),
        },
    };
    Ok(Some(tree::Specific { procedure, passed: None, span }))
}
