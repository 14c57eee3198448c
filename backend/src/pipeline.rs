//! The passes from the acc IR to kernels, and from a program's kernels to the gpu dialect, in their order.

use crate::data::{self, Construct};
use crate::gpu::{self, DeviceProgram, Hardware, services, unchanged};
use crate::kernel::verify::{Form, verify};
use crate::kernel::{
    Kernel, Launch, atomics, compute, estimate, fusion, launch, loops, neighbours, order, outline, partials,
    privates, routines, scalars, split, tally, work_arrays,
};
use crate::names::Callee;
use crate::rewrite::motion::remove_unused;
use crate::rewrite::{common, notes, records, symbols};
use crate::target::Target;
use crate::{Options, arithmetic, carry, debug, sanitize};
use accc_abi::entry;
use accc_ir::{Dialect, Error, Kind, Module, Op};

/// One module on its way through [`TO_KERNELS`].
struct Unit<'a> {
    module: &'a Module,
    options: &'a Options,
    has_device_code: bool,
    /// Those that have directives.
    functions: Vec<Op>,
    constructs: Vec<Construct>,
    /// In the order of the source.
    launches: Vec<Launch>,
}

/// What a pass works on.
enum Scope {
    Unit(fn(&mut Unit) -> Result<(), Error>),
    Function(fn(&Module, Op) -> Result<(), Error>),
    Launch(fn(&Module, &mut Launch)),
}

/// Each pass with its name, and the form that it leaves. A region's analysis looks into the routines that it calls, so
/// every pass is done with the whole module before the next begins.
const TO_KERNELS: &[(&str, Form, Scope)] = &[
    ("prepare-module", Form::Directives, Scope::Unit(prepare_module)),
    ("find-work-arrays", Form::Directives, Scope::Unit(find_work_arrays)),
    ("lower-atomics", Form::Directives, Scope::Function(atomics::lower)),
    ("normalise-loops", Form::Nests, Scope::Function(loops::normalise)),
    ("lower-data", Form::Nests, Scope::Unit(lower_data)),
    ("open-constructs", Form::Launches, Scope::Unit(open_constructs)),
    ("split-kernels", Form::Launches, Scope::Unit(split_kernels)),
    ("fuse", Form::Launches, Scope::Unit(fuse)),
    ("shrink-work-arrays", Form::Launches, Scope::Launch(work_arrays::shrink)),
    ("take-sizes-from-loops", Form::Launches, Scope::Launch(launch::take_sizes_from_loops)),
    ("follow-memory", Form::Launches, Scope::Launch(order::follow_memory)),
    ("estimate", Form::Launches, Scope::Unit(estimate)),
    ("lift-reductions", Form::Launches, Scope::Unit(lift_reductions)),
    ("expand-partials", Form::Launches, Scope::Launch(partials::expand)),
    ("join-finishes", Form::Launches, Scope::Unit(join_finishes)),
    ("size-privates", Form::Launches, Scope::Launch(privates::size_on_host)),
    ("find-tallies", Form::Launches, Scope::Launch(tally::find)),
    ("leave-scalars-on-device", Form::Launches, Scope::Unit(leave_scalars_on_device)),
    ("outline", Form::Kernels, Scope::Unit(outline)),
];

/// It takes a linked program's kernel form, with its entry points, and leaves that form.
type DevicePass = fn(&Module, &[Op], Hardware) -> Result<(), Error>;

const FOR_GPUS: &[(&str, DevicePass)] = &[
    ("resolve-calls", services::resolve_calls),
    ("load-host-addresses", gpu::dispatch::load_from_table),
    ("inline-parallel-routines", gpu::routines::inline_parallel),
    ("take-in-finishes", gpu::last_gang::take_in_finishes),
    ("expose-arrays", gpu::routines::expose_arrays),
    ("contract-work-arrays", gpu::work_arrays::contract),
    ("mark-unchanged-loads", unchanged::mark_loads),
    ("stage-tiles", gpu::tiles::stage),
    ("add-flat-forms", gpu::dense::add_flat_forms),
    ("add-kernels-by-lanes", gpu::by_lanes::add_kernels),
];

/// Leaves no directive: only calls to the runtime, kernels, and the nests of device routines.
pub(crate) fn make_kernels(module: &Module, options: &Options, has_device_code: bool) -> Result<(), Error> {
    debug::prepare(module, options)?;
    crate::threads::lower(module, options)?;
    let has_directives = |function: &Op| function.walk().into_iter().any(is_of_acc_dialect);
    let functions = symbols::functions(module).into_iter().filter(has_directives).collect();
    let mut unit =
        Unit { module, options, has_device_code, functions, constructs: Vec::new(), launches: Vec::new() };
    for (name, form, scope) in TO_KERNELS {
        match scope {
            Scope::Unit(pass) => pass(&mut unit)?,
            Scope::Function(pass) => {
                unit.functions.iter().try_for_each(|&function| pass(module, function))?
            }
            Scope::Launch(pass) => unit.launches.iter_mut().for_each(|launch| pass(module, launch)),
        }
        check(name, || {
            verify(module, &[unit.functions.clone(), Kernel::entry_points(module)].concat(), *form)
        })?;
    }
    Ok(())
}

/// The gpu dialect for these objects' device IR.
pub(crate) fn make_device_program<'a>(
    target: &Target,
    optimisation: u8,
    units: impl Iterator<Item = &'a [u8]>,
) -> Result<DeviceProgram, Error> {
    let (module, hardware) = (&carry::link(units)?, target.hardware(optimisation));
    if !hardware.is_plain {
        drop_notes(module);
    }
    if *target == Target::Sanitizer {
        sanitize::device::serialise(module);
    }
    for (name, pass) in FOR_GPUS {
        pass(module, &Kernel::entry_points(module), hardware)?;
        check(name, || verify(module, &symbols::functions(module), Form::Kernels))?;
    }
    let program = gpu::lower(module, hardware)?;
    check("spread", || program.container.verify())?;
    Ok(program)
}

/// Such code has only lines for a debugger.
fn drop_notes(module: &Module) {
    for function in
        symbols::functions(module).into_iter().filter(|it| it.walk().into_iter().any(notes::is_note))
    {
        let shown =
            function.walk().into_iter().filter(|&op| notes::is_note(op)).flat_map(Op::operands).collect();
        notes::remove_all(function);
        remove_unused(shown);
    }
}

fn check(pass: &str, rules: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
    let outcome = if cfg!(debug_assertions) { rules() } else { Ok(()) };
    outcome.map_err(|error| Error { message: format!("after the pass {pass}: {}", error.message), ..error })
}

fn is_of_acc_dialect(op: Op) -> bool {
    op.kind().dialect() == Dialect::Acc
}

fn prepare_module(unit: &mut Unit) -> Result<(), Error> {
    let Unit { module, options, .. } = *unit;
    arithmetic::relax(module, options);
    register_targets(module, options.targets.bits());
    if options.sanitize {
        sanitize::host::announce_discarded_scalars(module);
    }
    routines::record(module);
    unit.functions.iter().copied().for_each(loops::drop_cache_hints);
    unit.functions.iter().copied().for_each(common::share_specifications);
    data::lower_module_data(module, unit.has_device_code)
}

/// Only code that uses OpenACC makes a program link the runtime.
fn register_targets(module: &Module, targets: i64) {
    let uses_openacc = |op: Op| {
        is_of_acc_dialect(op) || ["acc_", "accc_"].iter().any(|prefix| symbols::name(op).starts_with(prefix))
    };
    if targets != 0 && module.op().walk().into_iter().any(uses_openacc) {
        records::constructor(module, module.op().location(), |b| {
            let inside = records::static_record(module, b, "anchor", |b| vec![b.i64(0)]);
            entry::REGISTER_TARGETS.call(module, b, &[b.i64(targets), inside]);
        });
    }
}

fn lower_data(unit: &mut Unit) -> Result<(), Error> {
    for &function in &unit.functions {
        unit.constructs.extend(data::lower(unit.module, function, unit.has_device_code)?);
    }
    Ok(())
}

fn open_constructs(unit: &mut Unit) -> Result<(), Error> {
    let launches = unit.constructs.drain(..).map(|construct| compute::open(unit.module, construct));
    unit.launches = launches.collect::<Result<_, _>>()?;
    Ok(())
}

fn split_kernels(unit: &mut Unit) -> Result<(), Error> {
    unit.launches = unit.launches.drain(..).flat_map(|launch| split::split(unit.module, launch)).collect();
    Ok(())
}

impl Unit<'_> {
    /// The sanitizer judges loops and data as the program has them.
    fn may_fuse(&self) -> bool {
        self.options.optimisation >= 1 && !self.options.sanitize
    }
}

fn find_work_arrays(unit: &mut Unit) -> Result<(), Error> {
    unit.functions.iter().filter(|_| unit.may_fuse()).copied().for_each(work_arrays::find);
    Ok(())
}

fn fuse(unit: &mut Unit) -> Result<(), Error> {
    if unit.may_fuse() {
        fusion::fuse(&mut unit.launches, unit.has_device_code);
    }
    Ok(())
}

fn estimate(unit: &mut Unit) -> Result<(), Error> {
    // The sanitizer would take a guess for the program's own read of stale data.
    let may_guess = !unit.options.sanitize;
    unit.launches.iter_mut().for_each(|launch| estimate::estimate(unit.module, launch, may_guess));
    Ok(())
}

fn lift_reductions(unit: &mut Unit) -> Result<(), Error> {
    unit.launches.iter().try_for_each(|launch| partials::lift_from_loops(unit.module, launch))
}

/// The sanitizer judges statements and copies as the program has them.
fn join_finishes(unit: &mut Unit) -> Result<(), Error> {
    if !unit.options.sanitize {
        neighbours::join_finishes(unit.module, &mut unit.launches);
        neighbours::find_seldom_touched(unit.module, &unit.launches);
    }
    Ok(())
}

fn leave_scalars_on_device(unit: &mut Unit) -> Result<(), Error> {
    unit.functions.iter().filter(|_| !unit.options.sanitize).copied().for_each(scalars::leave_on_device);
    Ok(())
}

fn outline(unit: &mut Unit) -> Result<(), Error> {
    let module = unit.module;
    unit.launches.drain(..).for_each(|launch| outline::outline(module, &launch));
    unit.functions.iter().for_each(|&function| privates::keep_off_the_stack(module, function));
    for symbol in module.op().body().ops() {
        match symbol.kind() {
            Kind::ACC_PRIVATE_RECIPE | Kind::ACC_FIRSTPRIVATE_RECIPE | Kind::ACC_REDUCTION_RECIPE => {
                symbol.erase()
            }
            _ => data::remove_leftovers(symbol),
        }
    }
    Ok(())
}
