//! Tells LLVM that the data of a static allocatable is neither another's, nor a part of a static or local variable.
//!
//! Each gets an alias class below that of its type. Dummies and pointers keep the type's, and so may still be any of them.

use std::collections::HashMap;

use super::alias_class::{class, subclass, tag};
use super::effects::{is_load, is_store, root};
use super::symbols;
use crate::names::mark;
use accc_ir::{Kind, Module, Op, Value};

/// For one file's host code. A class holds for a whole function, so memory may change its owner only in a call that LLVM cannot see.
pub(crate) fn tell_apart(module: &Module) {
    let owners = module.op().body().ops().into_iter().filter(|op| op.has(mark::SOLE_OWNER));
    let owners: Vec<&str> = owners.map(symbols::name).collect();
    if owners.is_empty() || module.op().has(mark::MOVES_ALLOCATIONS) {
        return;
    }
    let types = ["real", "integer"].map(|name| (name, tag(&class(name))));
    let mut tags = HashMap::new();
    for op in module.op().walk().into_iter().filter(|&op| is_load(op) || is_store(op)) {
        let Some(&(ty, _)) = types.iter().find(|it| op.attribute("tbaa") == Some(it.1)) else { continue };
        if let Some(owner) = owner(root(op.operand(usize::from(is_store(op)))), &owners) {
            let own = tags
                .entry((ty, owner))
                .or_insert_with(|| tag(&subclass(&class(ty), &format!("{ty} of {owner}"))));
            op.set_attribute("tbaa", *own);
        }
    }
}

fn owner(pointer: Value, owners: &[&'static str]) -> Option<&'static str> {
    let op: Op = pointer.definition()?;
    match op.kind() {
        Kind::ADDRESSOF | Kind::ALLOCA => Some("a variable"),
        // A descriptor starts with its data's address.
        Kind::LOAD => {
            let (_, name) = symbols::reference(op.operand(0).defined_by(Kind::ADDRESSOF)?)?;
            owners.contains(&name).then_some(name)
        }
        _ => None,
    }
}
