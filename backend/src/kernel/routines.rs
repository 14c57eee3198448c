//! Keeps what each `acc.routine` says on the function itself.

use super::Nest;
use crate::names::mark;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Kind, Module, Op};

pub(crate) fn record(module: &Module) {
    for routine in module.op().body().ops().into_iter().filter(|op| op.is(Kind::ACC_ROUTINE)) {
        if let Some(function) = routine.text("func_name").and_then(|name| module.symbol(name)) {
            let listed =
                |name: &str| routine.attribute(name).and_then(|list| list.elements().first().copied());
            let level = if listed("gang").or(listed("gangDim")).is_some() { "gang" } else { "below gang" };
            function.set_attribute(mark::ROUTINE, Attribute::string(level));
            if let Some(name) = listed("bindIdName").or(listed("bindStrName")).and_then(Attribute::as_str) {
                function.set_attribute(mark::BIND, Attribute::string(name));
            }
            function.remove_attribute("acc.routine_info");
        }
        routine.erase();
    }
}

pub(crate) fn is_routine(function: Op) -> bool {
    function.has(mark::ROUTINE)
}

/// The function that stands in for this one on a device.
pub(crate) fn bound_name(function: Op) -> Option<&'static str> {
    function.text(mark::BIND)
}

/// Whether code inside `scope` calls a function that spreads loops over the gangs.
pub(crate) fn calls_gang_routine(module: &Module, scope: Op) -> bool {
    let spreads = |function: Op| {
        function.text(mark::ROUTINE) == Some("gang")
            || Nest::inside(function).iter().any(|nest| nest.levels().gang.is_some())
    };
    scope.find_all(Kind::CALL).into_iter().filter_map(|call| symbols::callee(module, call)).any(spreads)
}

/// Makes the calls inside `scope` go to the functions that `bind` clauses name.
pub(crate) fn apply_bindings(module: &Module, scope: Op) {
    for call in scope.find_all(Kind::CALL) {
        let Some(callee) = symbols::callee(module, call) else { continue };
        let Some(name) = bound_name(callee).filter(|&name| name != symbols::name(callee)) else { continue };
        let bound = module.call(Builder::before(call), name, &call.operands(), callee.signature().1);
        if let Some((function, level)) = module.symbol(name).zip(callee.attribute(mark::ROUTINE)) {
            function.set_attribute(mark::ROUTINE, level);
        }
        call.replace_with(&bound.results());
    }
}
