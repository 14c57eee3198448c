//! Kernels in the gpu dialect, the same for NVIDIA, AMD and the emulator: a gang is a block, a worker is a row of
//! threads along y, and a vector lane is a thread along x.

mod addresses;
mod array_reductions;
mod barriers;
pub(crate) mod by_lanes;
mod contention;
pub(crate) mod dense;
mod derive;
pub(crate) mod dispatch;
mod division;
mod globals;
mod guesses;
mod heap;
pub(crate) mod last_gang;
mod loops;
mod marching;
mod memory;
mod recurrences;
mod reductions;
pub(crate) mod routines;
mod sections;
pub(crate) mod services;
mod single_lane;
mod staging;
mod teams;
mod temporaries;
pub(crate) mod tiles;
pub(crate) mod unchanged;
pub(crate) mod work_arrays;

pub(crate) use barriers::synchronises;
pub(crate) use derive::Derivation;
pub(crate) use globals::Global;
pub(crate) use single_lane::lower_warp_regions;

use crate::debug;
use crate::kernel::{Kernel, Levels, Nest, Storage, atomics, bind_gangs};
use crate::rewrite::effects::accesses;
use crate::rewrite::forward::forward_stores;
use crate::rewrite::motion::{hoist_allocas, remove_dead_code};
use crate::rewrite::symbols;
use accc_abi::{Owner, kernel_flags};
use accc_ir::{Attribute, Builder, Error, Kind, Location, Module, Op, Type, Value};
use memory::Memory;
use teams::Block;

/// What the lowering needs to know of a GPU.
#[derive(Clone, Copy)]
pub(crate) struct Hardware {
    pub(crate) warp_size: i64,
    /// Its `acc_device_t`.
    pub(crate) device_type: i64,
    /// Statements must run, and use memory, just as the program has them: for the sanitizer, or for a debugger.
    pub(crate) is_plain: bool,
}

/// A `gpu.module`, and what the runtime must know of its kernels.
pub(crate) struct DeviceProgram {
    pub(crate) container: Module,
    pub(crate) code: Module,
    /// The functions of its kernels' derivations, and what a debugger is told about `code`.
    pub(crate) host: Module,
    pub(crate) kernels: Vec<DeviceKernel>,
    is_plain: bool,
}

pub(crate) struct DeviceKernel {
    pub(crate) name: String,
    pub(crate) levels: i64,
    pub(crate) flags: i64,
    pub(crate) shared_bytes: i64,
    pub(crate) storage: Vec<Storage>,
    pub(crate) globals: Vec<Global>,
    pub(crate) sizes: Derivation,
    pub(crate) parameters: Derivation,
    /// Each lane works through an array of its own, or along a stride.
    pub(crate) walks_columns: bool,
}

impl DeviceProgram {
    /// Leaves threads little of the arithmetic of addresses. Views are gone afterwards, so a target calls it late.
    pub(crate) fn spare_threads_arithmetic(&mut self) {
        for kernel in self.kernels.iter_mut().filter(|_| !self.is_plain) {
            let function = self.code.symbol(&kernel.name).expect("a kernel is defined");
            derive::take_block_shape(function);
            kernel.walks_columns |= addresses::regroup(&self.code, function);
            kernel.parameters = derive::parameters(&self.host, function);
        }
    }
}

/// A function on its way to become an entry point, with the parameters that it has gained.
struct Entry {
    function: Op,
    arguments: Vec<Value>,
    gangs: Value,
    memory: Memory,
    levels: i64,
    /// Those of the runtime's flags that say what geometry suits it.
    wishes: i64,
    sizes: Derivation,
}

/// Lowers the linked device IR of a program, whose kernels hold all their nests themselves.
pub(crate) fn lower(module: &Module, hardware: Hardware) -> Result<DeviceProgram, Error> {
    let kernels = Kernel::all(module);
    let roots = Kernel::entry_points(module);
    let host = Module::new(Location::unknown());
    let mut lowered = Vec::new();
    for kernel in kernels {
        let finish = kernel
            .finish(module)
            .map(|finish| spread(module, &host, kernel, finish, hardware))
            .transpose()?;
        lowered.push((spread(module, &host, kernel, kernel.0, hardware)?, finish));
    }
    let needs = globals::pass_as_parameters(module, &roots)?;

    let container = Module::new(Location::unknown());
    container.op().mark("gpu.container_module");
    let code = container
        .builder(Location::unknown())
        .op(Kind::GPU_MODULE)
        .attribute("sym_name", Attribute::string("kernels"));
    let code = container.add(code.regions(1).build());
    code.region(0).add_block(&[]);
    let code = Module::of(code);
    for symbol in symbols::reachable(module, &roots).into_iter().skip(roots.len()) {
        if symbols::is_defined(symbol) {
            symbol.set_attribute("linkage", accc_ir::Linkage::Internal.attribute());
        }
        if symbol.is(Kind::FUNC) && symbols::is_defined(symbol) {
            hoist_allocas(symbol);
        }
        code.add(symbol);
    }
    let kernels =
        lowered.into_iter().map(|(main, finish)| define_kernel(&code, main, finish, &needs)).collect();
    debug::carry(module, &code, &host);
    Ok(DeviceProgram { container, code, host, kernels, is_plain: hardware.is_plain })
}

/// Spreads `function`, a kernel or its finish, over the threads of a grid.
fn spread(
    module: &Module,
    host: &Module,
    kernel: Kernel,
    function: Op,
    hardware: Hardware,
) -> Result<Entry, Error> {
    forward_stores(module, function);
    remove_dead_code(function);
    let arguments = function.body().arguments();
    let block = Block::new(function, hardware)?;
    let levels = Levels::bits(&Nest::inside(function).into_iter().map(Nest::levels).collect::<Vec<_>>());
    let gangs = function.body().add_argument(Type::i64());
    let mut memory = Memory::new(&block, &arguments, kernel.partials());
    let position = bind_gangs(function, block.start, block.gang, gangs, &memory.parameters);

    memory.bind_counter();
    let are_gangs_dear = contention::combine(module, &block, &mut memory);
    reductions::lower(module, &block, &mut memory)?;
    if !hardware.is_plain && function == kernel.0 {
        temporaries::take_off_the_heap(module, &block, &mut memory, gangs);
    }
    memory.place_private_data(module)?;
    let derived = &memory.arguments[arguments.len()..];
    let sizes =
        if derived.is_empty() { Derivation::default() } else { Derivation::define(host, function, derived) };
    single_lane::confine_side_effects(module, &block, &mut memory);
    barriers::remove_needless(&block, &memory);
    let stages = !hardware.is_plain && staging::stage(&block, &mut memory);
    let marches = !hardware.is_plain && marching::march(&block, position);
    if !hardware.is_plain {
        guesses::add_likely_forms(&block);
    }
    loops::lower(module, &block, position);
    hoist_allocas(function);
    remove_dead_code(function);
    let wishes = [
        (kernel_flags::GANGS_ARE_DEAR, are_gangs_dear),
        (kernel_flags::SHARES_LOADS, stages),
        (kernel_flags::MARCHES, marches),
    ];
    let wishes = wishes.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).sum();
    Ok(Entry { function, arguments, gangs, memory, levels, wishes, sizes })
}

fn define_kernel(code: &Module, main: Entry, finish: Option<Entry>, needs: &globals::Needs) -> DeviceKernel {
    let name = symbols::name(main.function).to_owned();
    let (globals, log) = needs.of(main.function);
    let facts = [
        (kernel_flags::SYNCHRONISES, main.function.walk().into_iter().any(synchronises)),
        (kernel_flags::HAS_FINISH, finish.is_some()),
        (kernel_flags::USES_LOG, log.is_some()),
        (kernel_flags::PRINTS, log.is_some() && services::can_print(code, main.function)),
        (main.wishes, true),
        (kernel_flags::RECURSES, symbols::reaches_recursion(code, main.function)),
    ];
    let kernel = DeviceKernel {
        name,
        levels: main.levels,
        flags: facts.into_iter().filter_map(|(flag, holds)| holds.then_some(flag)).sum(),
        shared_bytes: main
            .memory
            .shared_bytes
            .max(finish.as_ref().map_or(0, |finish| finish.memory.shared_bytes)),
        storage: main.memory.storage.clone(),
        globals: globals.iter().map(|(global, _)| global.clone()).collect(),
        sizes: main.sizes.clone(),
        parameters: Derivation::default(),
        walks_columns: main.memory.storage.iter().any(|storage| storage.owner == Owner::Lane),
    };
    let addresses: Vec<Value> = globals.into_iter().map(|(_, address)| address).collect();
    if let Some(finish) = finish {
        // It takes the kernel's parameters, though it uses only some.
        let unused = |count: usize| {
            (0..count).map(|_| finish.function.body().add_argument(Type::ptr())).collect::<Vec<_>>()
        };
        let others = unused(main.memory.storage.len() - finish.memory.storage.len() + addresses.len());
        define_entry(code, &finish, &others, unused(log.iter().len()).pop());
    }
    define_entry(code, &main, &addresses, log);
    kernel
}

/// Whether one thread may rely on what another has stored.
fn threads_communicate(code: &Module, function: Op) -> bool {
    let mut ops = symbols::reachable(code, &[function]).into_iter().flat_map(Op::walk);
    ops.any(|op| synchronises(op) || atomics::is_ordered(op))
}

pub(crate) fn kernel_type(parameters: &[Type]) -> Type {
    Type::parse(&format!("({}) -> ()", parameters.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")))
}

/// A `gpu.func` with the entry's body, and its parameters in the runtime's order.
fn define_entry(code: &Module, entry: &Entry, globals: &[Value], log: Option<Value>) {
    let old =
        [&entry.arguments[..], &entry.memory.parameters, globals, &[entry.gangs], log.as_slice()].concat();
    let types: Vec<Type> = old.iter().map(|parameter| parameter.ty()).collect();
    let mut promises = entry.function.attribute("arg_attrs").map(Attribute::elements).unwrap_or_default();
    promises.resize(types.len(), Attribute::dictionary(&[]));
    for (promise, storage) in promises[entry.arguments.len()..].iter_mut().zip(&entry.memory.storage) {
        if storage.owner == Owner::Lane {
            *promise = Attribute::parse("{llvm.noalias}");
        }
    }
    // `noalias` also says that no other thread writes the data, so LLVM would carry it across barriers in registers.
    if threads_communicate(code, entry.function) {
        let is_only_read =
            |parameter: Value| accesses(code, parameter).is_some_and(|found| found.writers.is_empty());
        for (promise, _) in promises.iter_mut().zip(&old).filter(|&(_, &parameter)| !is_only_read(parameter))
        {
            *promise = Attribute::dictionary(&[]);
        }
    }
    let function = code
        .builder(entry.function.location())
        .op(Kind::GPU_FUNC)
        .attribute("sym_name", Attribute::string(symbols::name(entry.function)))
        .attribute("function_type", Attribute::of_type(kernel_type(&types)))
        .attribute("arg_attrs", Attribute::array(&promises))
        .attribute("gpu.kernel", Attribute::unit())
        .regions(1)
        .build();
    let body = code.add(function).region(0).add_block(&types);
    old.into_iter().zip(body.arguments()).for_each(|(old, new)| old.replace_uses(new));
    let b: Builder = body.builder(function.location());
    entry.function.body().ops().into_iter().filter(|op| !op.is(Kind::RETURN)).for_each(|op| _ = b.insert(op));
    b.op(Kind::GPU_RETURN).build();
}
