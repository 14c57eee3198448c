//! The device IR that an object carries: taking it out of a module, framing it, and joining it at the final link.

use crate::gpu::dispatch;
use crate::kernel::{Kernel, routines};
use crate::names::mark;
use crate::rewrite::symbols;
use crate::{Options, debug};
use accc_ir::{Attribute, Builder, Error, Kind, Linkage, Location, Module, Op, Type};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};

/// The linker joins the objects' sections of this name end to end.
pub(crate) const SECTION: &str = ".accc.device";
const FORMAT: u32 = 2;

/// By their names: [`crate::device_code`] says what the two sorts are.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Kernels {
    pub(crate) closed: Vec<String>,
    pub(crate) open: Vec<String>,
    /// Those of the open ones that choose among all the types or procedures of a program.
    pub(crate) dispatching: Vec<String>,
}

impl Kernels {
    pub(crate) fn is_empty(&self) -> bool {
        self.closed.is_empty() && self.open.is_empty()
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    options: Options,
    kernels: Kernels,
    /// Of the MLIR bytecode that follows.
    bytes: usize,
}

/// One object's share.
pub(crate) struct Unit<'a> {
    pub(crate) options: Options,
    pub(crate) kernels: Kernels,
    pub(crate) bytecode: &'a [u8],
}

/// The module's kernels and device routines with all that they use, as bytecode, and the names in it; `None` if it
/// has neither.
pub(crate) fn extract(module: &Module) -> Option<(Vec<u8>, Vec<&'static str>)> {
    let kernels = Kernel::entry_points(module).into_iter();
    let routines = symbols::functions(module).into_iter().filter(|&function| routines::is_routine(function));
    let mut roots: Vec<Op> = kernels.chain(routines).collect();
    let declarations = module.op().body().ops().into_iter();
    roots.extend(
        declarations
            .filter_map(|function| module.symbol(routines::bound_name(function)?))
            .filter(|&op| symbols::is_defined(op) && !routines::is_routine(op)),
    );
    dispatch::add_candidates(module, &mut roots);
    let device = copy(module, &roots)
        .or_else(|| dispatch::has_types(module).then(|| Module::new(Location::unknown())))?;
    dispatch::add_types(module, &device);
    device.op().body().ops().into_iter().for_each(drop_host_conventions);
    Some((device.to_bytecode(), device.op().body().ops().into_iter().map(symbols::name).collect()))
}

/// `roots` with all that they use. Variables stay in `module`.
pub(crate) fn copy(module: &Module, roots: &[Op]) -> Option<Module> {
    if roots.is_empty() {
        return None;
    }
    let device = Module::new(Location::unknown());
    for symbol in symbols::reachable(module, roots) {
        let copy = device.add(symbol.duplicate());
        if symbols::is_variable(symbol) {
            // Code that is generated at the link names it.
            if symbols::is_internal(symbol) {
                symbol.set_attribute("linkage", Linkage::External.attribute());
            }
            symbols::make_declaration(copy);
        }
    }
    debug::carry(module, &device, &device);
    Some(device)
}

/// On a device, what C passes on the stack is passed by its address. The callee works on a copy either way.
fn drop_host_conventions(symbol: Op) {
    let is_convention = |list: Attribute| {
        ["llvm.byval", "llvm.sret", "llvm.signext"].iter().any(|name| list.to_string().contains(name))
    };
    for op in symbol.find_all(Kind::CALL).into_iter().chain([symbol]) {
        if op.attribute("arg_attrs").is_some_and(is_convention) {
            op.remove_attribute("arg_attrs");
        }
    }
}

pub(crate) fn identity(bytecode: &[u8]) -> i64 {
    xxhash_rust::xxh3::xxh3_64(bytecode) as i64
}

/// A line of JSON, then the bytecode.
pub(crate) fn frame(bytecode: &[u8], options: &Options, kernels: Kernels) -> Vec<u8> {
    let header = Header { format: FORMAT, options: options.clone(), kernels, bytes: bytecode.len() };
    [serde_json::to_vec(&header).expect("options are plain data"), vec![b'\n'], bytecode.to_vec()].concat()
}

pub(crate) fn units(mut section: &[u8]) -> Result<Vec<Unit<'_>>, Error> {
    let mut units = Vec::new();
    while !section.is_empty() {
        let unit = section.iter().position(|&byte| byte == b'\n').and_then(|end| {
            let header = serde_json::from_slice::<Header>(&section[..end])
                .ok()
                .filter(|header| header.format == FORMAT)?;
            let bytecode;
            (bytecode, section) = section[end + 1..].split_at_checked(header.bytes)?;
            Some(Unit { options: header.options, kernels: header.kernels, bytecode })
        });
        units.push(unit.ok_or_else(|| {
            Error::new(
                "an object's device code is damaged, or from another release of accc: compile it again",
            )
        })?);
    }
    Ok(units)
}

pub(crate) fn link<'a>(units: impl Iterator<Item = &'a [u8]>) -> Result<Module, Error> {
    link_with(units, |_, _| {})
}

/// `note` is given each symbol, with the number of its unit.
pub(crate) fn link_with<'a>(
    units: impl Iterator<Item = &'a [u8]>,
    note: impl Fn(usize, Op),
) -> Result<Module, Error> {
    Builder::load_device_dialects();
    let program = Module::new(Location::unknown());
    for (number, bytecode) in units.enumerate() {
        let unit = Module::parse(bytecode, "device code")?;
        keep_internals_apart(&unit, number);
        debug::carry(&unit, &unit, &program);
        for symbol in unit.op().body().ops() {
            note(number, symbol);
            let (kept, dropped) = match program.symbol(symbols::name(symbol)) {
                Some(known) if says_more(known) >= says_more(symbol) => (known, Some(symbol)),
                known => (symbol, known),
            };
            for (name, value) in
                dropped.into_iter().flat_map(Op::attributes).filter(|(name, _)| mark::is_mark(name))
            {
                kept.set_attribute(name, value);
            }
            program.add(kept);
        }
    }
    drop_bindings(&program);
    dispatch::resolve(&program);
    Ok(program)
}

/// A record of stored acc IR, which has no `accc.type`, need not bring along its bindings and all that they use.
fn drop_bindings(program: &Module) {
    let records = program.op().body().ops().into_iter().filter(|symbol| symbol.is(Kind::GLOBAL));
    for address in records.flat_map(Op::walk).filter(|op| op.has(mark::BINDING)) {
        address.replace_with(&[Builder::before(address).null()]);
    }
}

/// A definition says more than a declaration, and a larger declaration of a variable more than a smaller.
fn says_more(symbol: Op) -> (bool, u64) {
    (
        symbols::is_defined(symbol),
        symbol.attribute("global_type").and_then(Attribute::as_type).map_or(0, Type::size),
    )
}

fn keep_internals_apart(unit: &Module, number: usize) {
    let entries: HashSet<Op> = Kernel::entry_points(unit).into_iter().collect();
    let mut renamed = HashMap::new();
    for symbol in unit
        .op()
        .body()
        .ops()
        .into_iter()
        .filter(|symbol| symbols::is_internal(*symbol) && !entries.contains(symbol))
    {
        let name = format!("{}.in{number}", symbols::name(symbol));
        renamed.insert(symbols::name(symbol), Attribute::symbol(&name));
        symbol.set_attribute("sym_name", Attribute::string(name));
    }
    symbols::redirect(unit.op(), |name| renamed.get(name).copied());
}
