//! The arguments that a call can take.

use super::describe::{entity_text, variable_text};
use super::place::{analysed, callees, enter_scope_at, lineage};
use crate::sema::context::Context;
use crate::sema::context::symbol::Meaning;
use crate::sema::options::Options;
use crate::source::Span;
use crate::syntax::Parsed;
use crate::tree::{Intrinsic, TypeId};

pub struct Signature {
    pub name: String,
    /// The keyword of each, and its declaration if it has one.
    pub arguments: Vec<(String, Option<String>)>,
}

/// One for each procedure or constructor that `a%b(`, given as `[a, b]`, may mean at `place`.
pub fn signatures_at(parsed: &Parsed, options: &Options, place: Span, callee: &[String]) -> Vec<Signature> {
    analysed(parsed, options, |cx| {
        enter_scope_at(cx, place);
        let mut signatures = Vec::new();
        for (id, object) in callees(cx, callee) {
            let written = cx.tree[id].dummies.iter().enumerate().filter(|&(at, _)| Some(at) != object);
            let arguments =
                written.map(|(_, &it)| (cx.tree[it].name.clone(), Some(variable_text(&cx.tree, it))));
            let signature = Signature { name: cx.tree[id].name.clone(), arguments: arguments.collect() };
            signatures.extend((!cx.tree[id].implicit_interface).then_some(signature));
        }
        if let [name] = callee {
            signatures.extend(built_in(cx, name));
        }
        signatures
    })
}

/// Of a structure's constructor, or of an intrinsic.
fn built_in(cx: &mut Context, name: &str) -> Option<Signature> {
    let arguments = match cx.lookup(name, Span::default()).ok()? {
        Some(Meaning::Type(ty)) => {
            let types: Vec<_> = lineage(&cx.tree, ty).collect();
            let own = |&ty: &TypeId| cx.tree[ty].components.iter().skip(cx.tree[ty].parent.iter().count());
            let components = types.iter().rev().flat_map(own);
            components.map(|it| (it.name.clone(), Some(entity_text(&cx.tree, it, &[])))).collect()
        }
        Some(Meaning::Intrinsic(_)) | None => {
            Intrinsic::from_name(name)?.written_parameters().map(|it| (it.keyword.into(), None)).collect()
        }
        Some(_) => return None,
    };
    Some(Signature { name: name.into(), arguments })
}
