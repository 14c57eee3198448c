//! OpenMP's directives: those for the host become constructs of their own, and `target` is respelt as OpenACC.

mod copies;
pub mod declarative;
pub mod doacross;
pub mod host;
pub mod table;
pub mod target;
mod target_copies;
pub mod target_data;
pub mod target_guard;
pub mod target_region;
pub mod target_schedule;
mod target_teams;

use std::collections::HashMap;

use crate::analysis::{Accesses, Survey, mentions};
use crate::sema::checked::{Checked, each};
use crate::sema::context::Context;
use crate::sema::directives::object::common_members;
use crate::sema::directives::value::{clause_error, word};
use crate::source::Span;
use crate::syntax::ast::{self, ClauseArgument, ClauseValue};
use crate::tree::{Block, LoopControl, Program, Scope, Stmt, StmtKind, VarId};

/// The whole variables of a list, with the members of its common blocks. Named constants are left out.
fn variables(cx: &mut Context, list: &[ClauseArgument]) -> Checked<Vec<(VarId, Span)>> {
    use crate::sema::context::symbol::Meaning;
    let lists = each(cx, list, |cx, argument| {
        let span = argument.span;
        let found = match (&argument.value, word(argument)) {
            (ClauseValue::CommonBlock(name), _) => common_members(cx, name)?,
            (_, Some(text)) => match cx.lookup_or_imply(&ast::Name { text: text.into(), span })? {
                Meaning::Variable(id) => vec![id],
                Meaning::Constant(_) | Meaning::Procedure(_) => Vec::new(),
                _ => return Err(clause_error(&mut cx.tree, span, format!("`{text}` is not a variable"))),
            },
            _ => return cx.tree.refuse(span, "a part of a variable in this OpenMP clause"),
        };
        Ok(found.into_iter().map(|id| (id, span)).collect::<Vec<_>>())
    })?;
    Ok(lists.concat())
}

fn accesses(program: &Program, block: &[Stmt]) -> Accesses {
    Survey { program, selectors: &HashMap::new() }.accesses(block)
}

/// The one of `choices` that `text` is.
fn one_of(
    cx: &mut Context,
    text: Option<&str>,
    choices: &[&'static str],
    span: Span,
) -> Checked<&'static str> {
    let found = choices.iter().find(|&&choice| Some(choice) == text);
    found.copied().ok_or_else(|| {
        clause_error(&mut cx.tree, span, format!("accc takes one of these here: {}", choices.join(", ")))
    })
}

/// How many loops of a nest come before the first whose bounds depend on an outer one.
fn rectangular_depth(program: &Program, loops: &[LoopControl]) -> usize {
    let depends = |(level, control): (usize, &LoopControl)| {
        let is_outer = |it| loops[..level].iter().any(|outer| outer.variable == it);
        [control.start, control.end, control.step].iter().any(|&it| mentions(program, it, &is_outer))
    };
    loops.iter().enumerate().position(depends).unwrap_or(loops.len())
}

/// One statement for them all.
pub fn joined(mut statements: Block) -> StmtKind {
    match statements.len() {
        1 => statements.remove(0).kind,
        _ => StmtKind::Block(Scope { variables: Vec::new(), statements }),
    }
}
