//! What each way into a procedure with `entry` statements knows of the others.

use super::collect::declare;
use crate::sema::checked::Checked;
use crate::sema::context::Context;
use crate::sema::context::procedures::entries;
use crate::sema::context::symbol::{Declared, Meaning, Role, SymbolId};
use crate::syntax::ast::{self, UnitKind};
use crate::tree::{ProcId, Storage};

/// Their dummies are absent here. Gives their results.
pub fn declare_other_entries<'a>(cx: &mut Context<'a>, unit: &'a ast::Unit) -> Vec<SymbolId> {
    let mut results = Vec::new();
    for (name, heading) in entries(unit).map_or(&[][..], |entries| &entries.all) {
        for dummy in &heading.dummies {
            if let ast::Dummy::Name(dummy) = dummy
                && !cx.scopes.here().names.contains_key(&dummy.text)
            {
                let _ = declare(cx, dummy, Declared { role: Role::Dummy, ..Declared::default() });
            }
        }
        let result = heading.result.as_ref().unwrap_or(name);
        if matches!(unit.kind, UnitKind::Function(_)) && !cx.scopes.here().names.contains_key(&result.text) {
            let declared = Declared {
                role: Role::Result,
                type_spec: heading.result_type.as_ref(),
                ..Declared::default()
            };
            results.extend(declare(cx, result, declared));
        }
    }
    results
}

/// Results of one type are one variable. Giving a value to one of another type leaves ours undefined.
pub fn share_result(cx: &mut Context, function: ProcId, others: &[SymbolId]) -> Checked<()> {
    let Some(result) = cx.tree[function].result else { return Ok(()) };
    for &symbol in others {
        let Meaning::Variable(other) = cx.meaning(symbol, cx.tree[function].span)? else {
            continue;
        };
        cx.tree[other].storage = Storage::Local;
        if cx.tree[other].ty.without_length() == cx.tree[result].ty.without_length() {
            cx.scopes.publish(symbol, Meaning::Variable(result));
        }
    }
    Ok(())
}

/// What starts the link names of the procedures inside `host`, which is the current scope's.
pub fn internal_prefix(cx: &Context, host: ProcId) -> String {
    match cx.scopes.here().unit.and_then(entries).and_then(|entries| entries.start) {
        Some(_) => format!("{}N{}", cx.scopes.here().prefix, cx.tree[host].name),
        None => cx.scopes.here().prefix.clone(),
    }
}
