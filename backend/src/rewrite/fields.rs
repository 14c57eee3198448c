//! Gives each field of a record on the stack a variable of its own, so that stores to it can be forwarded.

use super::effects::{accesses, is_load, is_store};
use super::polynomial::Expander;
use super::shape::{accessed_type, redirect};
use accc_ir::{Builder, Kind, Module, Op, Type};
use std::collections::BTreeMap;

/// A descriptor of any rank has fewer.
const MOST_FIELDS: usize = 64;

pub(crate) fn split_records(module: &Module, scope: Op) {
    for alloca in scope.find_all(Kind::ALLOCA).into_iter().filter(|op| op.operand(0).as_int().is_some()) {
        for (ty, ops) in
            fields(module, alloca).filter(|fields| fields.len() > 1).unwrap_or_default().into_values()
        {
            let variable = Builder::before(alloca).alloca(ty);
            ops.into_iter().for_each(|op| redirect(op, variable));
        }
    }
}

/// By offset. `None` unless all accesses are at constant offsets, and any two that overlap are alike.
fn fields(module: &Module, alloca: Op) -> Option<BTreeMap<i64, (Type, Vec<Op>)>> {
    let found = accesses(module, alloca.result())?;
    let (mut fields, mut expander) = (BTreeMap::new(), Expander::default());
    for op in [found.readers, found.writers].concat() {
        let (base, offset) = (is_load(op) || is_store(op)).then(|| expander.access(op))??;
        let (ty, ops) = fields.entry(offset.as_constant()?).or_insert((accessed_type(op), Vec::new()));
        if base != alloca.result() || *ty != accessed_type(op) {
            return None;
        }
        ops.push(op);
    }
    let ends = fields.iter().map(|(offset, (ty, _))| offset + ty.size() as i64);
    let are_apart = ends.zip(fields.keys().skip(1)).all(|(end, &next)| end <= next);
    (are_apart && fields.len() <= MOST_FIELDS).then_some(fields)
}
