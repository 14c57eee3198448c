//! Inlines device routines of other files. An object carries its routines, and the kernels whose vector loops call
//! routines that it lacks. The final link compiles those kernels again, and their records then replace the objects' own.

use super::routines::inline_into_vector_loops;
use crate::Options;
use crate::carry::{self, Unit};
use crate::kernel::routines::is_routine;
use crate::kernel::{Kernel, Nest};
use crate::rewrite::symbols;
use accc_ir::{Attribute, Error, Kind, Linkage, Module, Op};
use std::collections::HashSet;

pub(crate) const KERNELS: &str = ".accc.kernels";
pub(crate) const ROUTINES: &str = ".accc.routines";

/// What a module leaves for the link.
#[derive(Default)]
pub(crate) struct Carried {
    /// Each section with its bytecode.
    pub(crate) sections: Vec<(&'static str, Vec<u8>)>,
    records: Vec<String>,
}

impl Carried {
    /// To be called before the kernels are lowered.
    pub(crate) fn of(module: &Module) -> Carried {
        let kernels: Vec<Kernel> =
            Kernel::all(module).into_iter().filter(|&it| calls_other_file(module, it)).collect();
        let is_offered = |&it: &Op| is_routine(it) && symbols::is_defined(it) && !symbols::is_internal(it);
        let routines = symbols::functions(module).into_iter().filter(is_offered).collect();
        let roots = [(KERNELS, functions_of(module, &kernels)), (ROUTINES, routines)];
        let pack =
            |(section, roots): (_, Vec<Op>)| Some((section, carry::copy(module, &roots)?.to_bytecode()));
        Carried { sections: roots.into_iter().filter_map(pack).collect(), records: record_names(&kernels) }
    }

    /// To be called afterwards.
    pub(crate) fn let_records_give_way(&self, module: &Module) {
        publish(module, &self.records, Linkage::Weak);
    }
}

fn calls_other_file(module: &Module, kernel: Kernel) -> bool {
    let vector_loops = Nest::inside(kernel.0).into_iter().filter(|nest| nest.levels().vector);
    let calls = vector_loops.flat_map(|nest| nest.0.find_all(Kind::CALL));
    let callees: Vec<Op> = calls.filter_map(|call| symbols::callee(module, call)).collect();
    symbols::reachable(module, &callees).into_iter().any(|it| is_routine(it) && !symbols::is_defined(it))
}

fn functions_of(module: &Module, kernels: &[Kernel]) -> Vec<Op> {
    kernels.iter().flat_map(|kernel| std::iter::once(kernel.0).chain(kernel.finish(module))).collect()
}

fn record_names(kernels: &[Kernel]) -> Vec<String> {
    kernels.iter().map(|kernel| kernel.record_name()).collect()
}

/// Within one executable or shared library.
fn publish(module: &Module, records: &[String], linkage: Linkage) {
    for record in records.iter().filter_map(|name| module.symbol(name)) {
        record.set_attribute("linkage", linkage.attribute());
        record.set_attribute("visibility_", Attribute::i64(HIDDEN));
    }
}

const HIDDEN: i64 = 1;

/// The kernels of `unit` that have something to inline, lowered. A routine that was compiled with other options may be
/// meant to round otherwise, and stays where it is.
pub(crate) fn lower_again(unit: &Unit, routines: &[Unit]) -> Result<Option<Module>, Error> {
    let is_alike = |other: &&Unit| {
        Options { line_tables: unit.options.line_tables, ..other.options.clone() } == unit.options
    };
    let alike = routines.iter().filter(is_alike);
    let module = carry::link(std::iter::once(unit).chain(alike).map(|it| it.bytecode))?;
    let mut kernels = Kernel::all(&module);
    kernels.retain(|kernel| inline_into_vector_loops(&module, kernel.0));
    if kernels.is_empty() {
        return Ok(None);
    }
    let symbols = module.op().body().ops();
    let is_defined_once = |symbol: &&Op| symbol.attribute("linkage") == Some(Linkage::External.attribute());
    symbols.iter().filter(is_defined_once).for_each(|&symbol| symbols::make_declaration(symbol));
    let needed: HashSet<Op> =
        symbols::reachable(&module, &functions_of(&module, &kernels)).into_iter().collect();
    symbols.into_iter().filter(|symbol| !needed.contains(symbol)).for_each(Op::erase);
    let records = record_names(&kernels);
    super::lower(&module, &unit.options);
    publish(&module, &records, Linkage::External);
    Ok(Some(module))
}
