//! What an object carries so that any object's device code may dispatch to it.

use super::{called_from, fields, records};
use crate::gpu::services;
use crate::kernel::routines;
use crate::names::mark;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Kind, Linkage, Module, Op};

fn is_for_devices(function: Op) -> bool {
    routines::is_routine(function) || function.has(mark::CANDIDATE)
}

/// One that the compiler made to initialise, copy or destroy objects, unless it leads to what only the host can do.
fn is_of_a_type(module: &Module, function: Op) -> bool {
    let is_there =
        |it: Op| symbols::is_defined(it) || routines::is_routine(it) || services::is_on_every_device(it);
    function.attribute("linkage") == Some(Linkage::LinkOnce.attribute())
        && called_from(module, function).into_iter().all(is_there)
}

fn functions_named_in(module: &Module, users: Vec<Op>) -> impl Iterator<Item = Op> {
    let addresses =
        users.into_iter().filter(|it| it.is(Kind::FUNC)).flat_map(|it| it.find_all(Kind::ADDRESSOF));
    addresses.filter_map(|it| module.symbol(symbols::reference(it)?.1)).filter(|it| it.is(Kind::FUNC))
}

/// Adds to the `roots` of an object's device code the functions that any device code may be led to.
pub(crate) fn add_candidates(module: &Module, roots: &mut Vec<Op>) {
    let function_named = |name: &str| module.symbol(name).filter(|it| it.is(Kind::FUNC));
    let pointed_to: Vec<Op> =
        functions_named_in(module, symbols::functions(module)).filter(|&it| is_for_devices(it)).collect();
    pointed_to.iter().for_each(|function| function.mark(mark::POINTED_TO));
    for function in records(module).into_iter().flat_map(fields).filter_map(function_named) {
        if !is_for_devices(function) && is_of_a_type(module, function) {
            function.mark(mark::CANDIDATE);
        }
    }
    let is_new = |it: &Op| (it.has(mark::CANDIDATE) || it.has(mark::POINTED_TO)) && !roots.contains(it);
    let added: Vec<Op> = module.op().body().ops().into_iter().filter(is_new).collect();
    roots.extend(added);
    // An image names their addresses. Files that have one of the same name have the same function.
    let compared = functions_named_in(module, symbols::reachable(module, roots)).chain(pointed_to);
    for function in compared.filter(|&it| symbols::is_internal(it)) {
        function.set_attribute("linkage", Attribute::parse("#llvm.linkage<weak_odr>"));
    }
}

pub(crate) fn has_types(module: &Module) -> bool {
    !records(module).is_empty()
}

/// The marks on the records say all that a device needs of them.
pub(crate) fn add_types(module: &Module, device: &Module) {
    records(module).into_iter().for_each(|record| symbols::make_declaration(device.add(record.duplicate())));
}
