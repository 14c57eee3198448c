//! Code that is generated while a program runs. A program need not export its symbols, so each object gives the runtime
//! the addresses that such code may want, and the code asks for them by name.

use crate::carry;
use crate::names::Callee;
use crate::rewrite::records::{constructor, static_record};
use crate::rewrite::symbols;
use accc_abi::entry;
use accc_ir::{Attribute, Builder, Kind, Linkage, Location, Module, Op, Type};

/// Puts an object's framed device IR in its section, and registers it. `shared` are the names in that IR.
pub(crate) fn register_unit(module: &Module, frame: &[u8], identity: i64, is_open: bool, shared: &[&str]) {
    let name = module.unused_name("device_ir");
    let ty = Type::array(Type::i8(), frame.len() as u64);
    let global = module.global(Location::unknown(), &name, ty, Linkage::Internal, 1);
    global.set_attribute("constant", Attribute::unit());
    global.set_attribute("value", Attribute::string(frame));
    global.set_attribute("section", Attribute::string(carry::SECTION));
    let has_address = |symbol: &Op| {
        !symbols::is_internal(*symbol) && (symbol.is(Kind::GLOBAL) || symbols::is_defined(*symbol))
    };
    let shared: Vec<_> = shared.iter().filter_map(|name| module.symbol(name)).filter(has_address).collect();
    let compiler = std::env::current_exe().unwrap_or_default();
    constructor(module, Location::unknown(), |b| {
        let addresses = |b: Builder| {
            let names = shared.iter().map(|&symbol| symbols::name(symbol));
            names.flat_map(|name| [module.c_string(b, name), b.address_of(name)]).collect()
        };
        let record = static_record(module, b, "unit", |b| {
            vec![
                b.address_of(&name),
                b.i64(frame.len() as i64),
                b.i64(identity),
                if is_open { module.c_string(b, &compiler.to_string_lossy()) } else { b.null() },
                static_record(module, b, "addresses", addresses),
                b.i64(shared.len() as i64),
            ]
        });
        entry::REGISTER_UNIT.call(module, b, &[record]);
    });
}

/// Replaces the address of each of the program's symbols by a question to the runtime. Records that hold one are filled
/// in when the code is loaded.
pub(super) fn ask_for_addresses(module: &Module) {
    let is_foreign = |address: &Op| {
        let symbol = symbols::reference(*address).and_then(|(_, name)| module.symbol(name));
        // The weak ones are the linker's own.
        symbol.is_some_and(|it| {
            !symbols::is_defined(it) && it.attribute("linkage") == Some(Linkage::External.attribute())
        })
    };
    let foreign =
        |scope: Op| scope.find_all(Kind::ADDRESSOF).into_iter().filter(is_foreign).collect::<Vec<_>>();
    let records =
        module.op().body().ops().into_iter().filter(|op| op.is(Kind::GLOBAL) && !foreign(*op).is_empty());
    for record in records.collect::<Vec<_>>() {
        record.remove_attribute("constant");
        constructor(module, Location::unknown(), |b| {
            let initialiser = record.body();
            let end = initialiser.terminator().expect("an initialiser returns its value");
            let value = end.operand(0);
            initialiser.ops().into_iter().filter(|&op| op != end).for_each(|op| _ = b.insert(op));
            b.store(value, b.address_of(symbols::name(record)));
            end.set_operand(0, Builder::before(end).op("llvm.mlir.zero").value(value.ty()));
        });
    }
    for address in foreign(module.op()) {
        let (b, name) = (Builder::before(address), address.text("global_name").unwrap_or_default());
        address.replace_with(&entry::HOST_ADDRESS.call(module, b, &[module.c_string(b, name)]).results());
    }
}
