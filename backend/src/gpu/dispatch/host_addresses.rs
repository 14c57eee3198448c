//! The host's addresses of type records and procedures. Kernels read them from a table, which is copied at its first use.

use crate::gpu::Hardware;
use crate::names::mark;
use crate::rewrite::records::word_address;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Error, Kind, Linkage, Location, Module, Op, Type, Value};
use std::collections::BTreeSet;

const TABLE: &str = "accc.host_addresses";

fn declare(module: &Module, name: &str, words: usize, symbols: Attribute) -> Op {
    let ty = Type::array(Type::i64(), words as u64);
    let global = module.global(Location::unknown(), name, ty, Linkage::External, 8);
    global.mark("constant");
    global.set_attribute(mark::HOST_ADDRESSES, symbols);
    global
}

/// It leads to none of the symbol's code or contents.
pub(super) fn host_address(module: &Module, b: Builder, symbol: &str) -> Value {
    let name = format!("accc.on_host.{symbol}");
    if module.symbol(&name).is_none() {
        declare(module, &name, 0, Attribute::string(symbol));
    }
    b.address_of(&name)
}

/// The symbols whose addresses a table holds; none for any other global.
pub(crate) fn listed(global: Op) -> Vec<&'static str> {
    let symbols = global.attribute(mark::HOST_ADDRESSES).map(Attribute::elements).unwrap_or_default();
    symbols.into_iter().filter_map(Attribute::as_str).collect()
}

pub(crate) fn load_from_table(module: &Module, kernels: &[Op], _: Hardware) -> Result<(), Error> {
    let addresses =
        symbols::reachable(module, kernels).into_iter().flat_map(|it| it.find_all(Kind::ADDRESSOF));
    let meant = |op: Op| module.symbol(symbols::reference(op)?.1)?.text(mark::HOST_ADDRESSES);
    let uses: Vec<(Op, &str)> = addresses.filter_map(|op| Some((op, meant(op)?))).collect();
    let listed = Vec::from_iter(uses.iter().map(|it| it.1).collect::<BTreeSet<_>>());
    if listed.is_empty() {
        return Ok(());
    }
    let names: Vec<Attribute> = listed.iter().map(Attribute::string).collect();
    let table = declare(module, TABLE, listed.len(), Attribute::array(&names));
    table.set_attribute(mark::NAME, Attribute::string("the addresses of types and procedures"));
    for (op, symbol) in uses {
        let b = Builder::before(op);
        let address = b.load(
            Type::ptr(),
            word_address(b, b.address_of(TABLE), listed.partition_point(|&it| it < symbol)),
        );
        op.replace_with(&[address]);
    }
    // On emu the table and the device's functions share a module.
    for function in listed
        .iter()
        .filter_map(|name| module.symbol(name))
        .filter(|it| it.is(Kind::FUNC) && symbols::is_defined(*it))
    {
        symbols::rename(module, function, &format!("{}.device", symbols::name(function)));
    }
    Ok(())
}
