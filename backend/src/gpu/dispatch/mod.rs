//! Calls whose callee is chosen at run time, and questions about dynamic types.
//!
//! Data keeps the host's addresses of type records and procedures, so it can be copied as it is. Device code never
//! follows those. It compares them with the addresses of all that the link has for it, and then calls directly.

mod candidates;
mod host_addresses;
mod switches;

pub(crate) use candidates::{add_candidates, add_types, has_types};
pub(super) use host_addresses::listed as host_addresses;
pub(crate) use host_addresses::load_from_table;
pub(crate) use switches::resolve;

use crate::names::mark;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Kind, Module, Op};
use std::collections::HashSet;

/// The field of a type's record that holds its parent's.
const PARENT: usize = 1;

/// The symbols in a type's record; an empty name is null.
fn fields(record: Op) -> Vec<&'static str> {
    let listed = record.attribute(mark::TYPE).map(Attribute::elements).unwrap_or_default();
    listed.into_iter().map(|it| it.as_str().unwrap_or_default()).collect()
}

fn records(module: &Module) -> Vec<Op> {
    module.op().body().ops().into_iter().filter(|it| it.has(mark::TYPE)).collect()
}

/// `function`, and all that it leads to by direct calls.
fn called_from(module: &Module, function: Op) -> Vec<Op> {
    let (mut found, mut seen, mut next) = (vec![function], HashSet::from([function]), 0);
    while let Some(&caller) = found.get(next) {
        next += 1;
        let callees =
            caller.find_all(Kind::CALL).into_iter().filter_map(|call| symbols::callee(module, call));
        found.extend(callees.filter(|&it| seen.insert(it)));
    }
    found
}
