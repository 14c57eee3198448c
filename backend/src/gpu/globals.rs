//! Module and saved variables in device routines. Their device copies are found in the present table at each launch
//! and handed down as parameters, so they work alike on every device, with any number of devices and images.

use super::services::LOG;
use crate::names::mark;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Type, Value};
use std::collections::HashMap;

#[derive(Clone)]
pub(crate) struct Global {
    pub(crate) symbol: &'static str,
    /// As the user spells it.
    pub(crate) name: &'static str,
    pub(crate) bytes: i64,
    pub(crate) copy_if_absent: bool,
    /// If there are any, it is the image's own table of these symbols' addresses.
    pub(crate) addresses: Vec<&'static str>,
}

/// For each function, the globals that it or its callees use, with the parameters that hold their addresses.
pub(super) struct Needs(HashMap<Op, Vec<(Global, Value)>>);

impl Needs {
    /// The variables of a kernel, and apart from them its log.
    pub(super) fn of(&self, kernel: Op) -> (Vec<(Global, Value)>, Option<Value>) {
        let (log, variables): (Vec<_>, Vec<_>) =
            self.0[&kernel].iter().cloned().partition(|(global, _)| global.symbol == LOG);
        (variables, log.first().map(|&(_, address)| address))
    }
}

fn lives_on_host(symbol: Op) -> bool {
    symbols::is_variable(symbol) || (symbol.is(Kind::GLOBAL) && !symbols::is_defined(symbol))
}

fn describe(global: Op) -> Global {
    let symbol = symbols::name(global);
    Global {
        symbol,
        name: global.text(mark::NAME).unwrap_or(symbol),
        bytes: global.attribute("global_type").and_then(Attribute::as_type).map_or(0, Type::size) as i64,
        copy_if_absent: global.has(mark::SAVED) || global.has("constant"),
        addresses: super::dispatch::host_addresses(global),
    }
}

pub(super) fn pass_as_parameters(module: &Module, roots: &[Op]) -> Result<Needs, Error> {
    let users: Vec<Op> = symbols::reachable(module, roots)
        .into_iter()
        .filter(|&op| !lives_on_host(op) && symbols::is_defined(op))
        .collect();
    let used: Vec<Vec<Op>> = users
        .iter()
        .map(|&user| {
            symbols::reachable(module, &[user]).into_iter().filter(|&op| lives_on_host(op)).collect()
        })
        .collect();
    let mut needs = HashMap::new();
    for (&user, globals) in users.iter().zip(used) {
        if !user.is(Kind::FUNC) && !globals.is_empty() {
            return Err(Error::at(
                user.location(),
                "device code cannot use a constant that points to a variable",
            ));
        }
        needs.insert(
            user,
            globals
                .into_iter()
                .map(|global| (describe(global), user.body().add_argument(Type::ptr())))
                .collect::<Vec<_>>(),
        );
    }
    for &function in users.iter().filter(|user| !needs[user].is_empty()) {
        let address = |symbol: &str| {
            needs[&function].iter().find(|(global, _)| global.symbol == symbol).map(|&(_, address)| address)
        };
        for op in function.walk() {
            let Some((_, symbol)) = symbols::reference(op) else { continue };
            let passed = module
                .symbol(symbol)
                .and_then(|callee| needs.get(&callee))
                .filter(|passed| !passed.is_empty());
            match (address(symbol), passed) {
                (Some(address), _) => op.replace_with(&[address]),
                (None, Some(passed)) if op.is(Kind::CALL) => {
                    let addresses = passed.iter().filter_map(|(global, _)| address(global.symbol));
                    let arguments: Vec<Value> = op.operands().into_iter().chain(addresses).collect();
                    let result = op.results().first().map(|result| result.ty());
                    op.replace_with(&Builder::before(op).call(symbol, &arguments, result).results());
                }
                (None, _) => {}
            }
        }
        retype(function);
    }
    Ok(Needs(needs))
}

fn retype(function: Op) {
    let types: Vec<Type> = function.body().arguments().into_iter().map(Value::ty).collect();
    let mut promises = function.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    promises.resize(types.len(), Attribute::dictionary(&[]));
    function
        .set_attribute("function_type", Attribute::of_type(Type::function(&types, function.signature().1)));
    function.set_attribute("arg_attrs", Attribute::array(&promises));
}
