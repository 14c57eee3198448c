//! Programs repeat a loop for each of their fields. Kernels that differ only in their arguments are compiled once.

use crate::rewrite::symbols;
use accc_ir::{Attribute, Module, Op};
use std::collections::HashMap;

/// `functions` are internal, and nothing compares their addresses.
pub(super) fn merge(module: &Module, functions: Vec<Op>) {
    let (mut first_of_text, mut stand_ins) = (HashMap::new(), HashMap::new());
    for function in functions {
        let (name, copy) = (symbols::name(function), function.duplicate());
        copy.set_attribute("sym_name", Attribute::string("kernel"));
        let first = *first_of_text.entry(copy.to_string()).or_insert(name);
        copy.erase();
        if first != name {
            stand_ins.insert(name, first);
            function.erase();
        }
    }
    if !stand_ins.is_empty() {
        symbols::redirect(module.op(), |name| stand_ins.get(name).map(|first| Attribute::symbol(first)));
    }
}
