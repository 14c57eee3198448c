//! References between a module's symbols.

use accc_ir::{Attribute, Kind, Linkage, Module, Op};
use std::collections::{HashMap, HashSet};

/// The attribute by which `op` names a symbol, and the symbol.
pub(crate) fn reference(op: Op) -> Option<(&'static str, &'static str)> {
    let attribute = match op.kind() {
        Kind::CALL => "callee",
        Kind::ADDRESSOF => "global_name",
        _ => return None,
    };
    Some((attribute, op.text(attribute)?))
}

pub(crate) fn name(symbol: Op) -> &'static str {
    symbol.text("sym_name").unwrap_or_default()
}

pub(crate) fn is_variable(symbol: Op) -> bool {
    symbol.is(Kind::GLOBAL) && !symbol.has("constant")
}

pub(crate) fn is_defined(symbol: Op) -> bool {
    symbol.has("value") || !symbol.blocks().is_empty()
}

pub(crate) fn is_internal(symbol: Op) -> bool {
    let linkage = symbol.attribute("linkage");
    linkage == Some(Linkage::Internal.attribute())
        || linkage == Some(Attribute::parse("#llvm.linkage<private>"))
}

pub(crate) fn functions(module: &Module) -> Vec<Op> {
    let is_function = |op: &Op| matches!(op.kind(), Kind::FUNC | Kind::GPU_FUNC);
    module.op().body().ops().into_iter().filter(|op| is_function(op) && is_defined(*op)).collect()
}

/// The function that a direct call calls.
pub(crate) fn callee(module: &Module, call: Op) -> Option<Op> {
    module.symbol(call.text("callee").filter(|_| call.is(Kind::CALL))?)
}

/// `roots` and all that they refer to, in order of discovery. What a variable starts out with is not followed.
pub(crate) fn reachable(module: &Module, roots: &[Op]) -> Vec<Op> {
    let mut found = roots.to_vec();
    let mut seen: HashSet<Op> = found.iter().copied().collect();
    let mut next = 0;
    while let Some(&symbol) = found.get(next) {
        next += 1;
        if !is_variable(symbol) {
            let named = symbol.walk().into_iter().filter_map(|op| module.symbol(reference(op)?.1));
            found.extend(named.filter(|&other| seen.insert(other)));
        }
    }
    found
}

/// Whether `root` leads to a function that may call itself.
pub(crate) fn reaches_recursion(module: &Module, root: Op) -> bool {
    fn visit(module: &Module, function: Op, is_open: &mut HashMap<Op, bool>) -> bool {
        if let Some(&known) = is_open.get(&function) {
            return known;
        }
        is_open.insert(function, true);
        let mut callees = function.find_all(Kind::CALL).into_iter().filter_map(|call| callee(module, call));
        let recurses = callees.any(|callee| visit(module, callee, is_open));
        is_open.insert(function, false);
        recurses
    }
    visit(module, root, &mut HashMap::new())
}

/// Points the references inside `scope` at the symbols that `new` gives for their names.
pub(crate) fn redirect(scope: Op, new: impl Fn(&str) -> Option<Attribute>) {
    for op in scope.walk() {
        if let Some((attribute, symbol)) =
            reference(op).and_then(|(attribute, name)| Some((attribute, new(name)?)))
        {
            op.set_attribute(attribute, symbol);
        }
    }
}

pub(crate) fn rename(module: &Module, symbol: Op, new: &str) -> Op {
    let old = name(symbol);
    redirect(module.op(), |name| (name == old).then(|| Attribute::symbol(new)));
    symbol.set_attribute("sym_name", Attribute::string(new));
    if module.symbol(new).is_some() {
        symbol.erase();
        return module.symbol(new).unwrap_or(symbol);
    }
    module.add(symbol)
}

pub(crate) fn make_declaration(symbol: Op) {
    symbol.remove_attribute("value");
    symbol.blocks().into_iter().for_each(|block| block.erase());
    symbol.set_attribute("linkage", Linkage::External.attribute());
}
