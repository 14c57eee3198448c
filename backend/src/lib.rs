//! Turns acc IR into runtime calls, kernels and objects.

mod arithmetic;
mod carry;
mod data;
mod gpu;
mod kernel;
mod multicore;
mod names;
mod options;
mod pipeline;
mod remark;
mod rewrite;
mod sanitize;
mod target;
pub mod toolkit;
mod wide_constants;

pub use accc_ir::{Error, Module, on_crash};
pub use options::{Gpu, Options, Output, Targets};
pub use remark::Remark;

use crate::names::mark;
use accc_abi::entry;
use accc_ir::{Attribute, Linkage, Type};
use multicore::across_files::{self, Carried};
use object::{Object, ObjectSection};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;
use target::{Target, host};

/// The latest `accc.format` of the acc IR.
const FORMAT: i64 = 2;

/// Marks an object that has checks but no kernels. No symbol of the runtime can: a shared library exports them all.
const SANITIZED_SECTION: &str = ".accc.sanitized";

/// Reads a file that `--emit=acc` wrote.
pub fn read_acc_ir(text: &[u8], file: &str) -> Result<Module, Error> {
    let module = Module::parse(&wide_constants::in_hexadecimal(text), file)?;
    match module.op().attribute(mark::FORMAT).and_then(Attribute::as_int) {
        Some(1..=FORMAT) => Ok(module),
        Some(format) => {
            Err(Error::new(format!("{file} has acc IR of format {format}; this accc reads up to {FORMAT}")))
        }
        None => Err(Error::new(format!("{file} is not accc's acc IR: its module has no `accc.format`"))),
    }
}

pub struct Compiled {
    pub bytes: Vec<u8>,
    pub remarks: Vec<Remark>,
}

/// Compiles one verified module, on the thread that made it. An object is position-independent and carries its device IR.
pub fn compile(module: Module, options: &Options, output: Output) -> Result<Compiled, Error> {
    let mut remarks = Vec::new();
    Ok(Compiled { bytes: generate(module, options, output, &mut remarks)?, remarks })
}

fn generate(
    module: Module,
    options: &Options,
    output: Output,
    remarks: &mut Vec<Remark>,
) -> Result<Vec<u8>, Error> {
    let shows_device_code = matches!(output, Output::Gpu | Output::Ptx | Output::Amdgcn);
    let has_device_code = shows_device_code || options.targets.need_device_code();
    pipeline::make_kernels(&module, options, has_device_code)?;
    if output == Output::Kernel {
        for kernel in kernel::Kernel::all(&module) {
            module.global(kernel.0.location(), &kernel.record_name(), Type::i8(), Linkage::External, 8);
        }
        return Ok(module.to_text(false).into_bytes());
    }
    module.free_erased();
    let device_ir = has_device_code.then(|| carry::extract(&module)).flatten();
    if shows_device_code {
        return device_text(device_ir.as_deref(), options, output);
    }

    let is_tuned = multicore::is_tuned(options) && !arithmetic::is_exact_in_exceptions(&module, options);
    let carried = if is_tuned && output != Output::Llvm { Carried::of(&module) } else { Carried::default() };
    *remarks = multicore::lower(&module, options);
    carried.let_records_give_way(&module);
    if options.sanitize {
        sanitize::host::instrument(&module);
    }
    module.free_erased();
    let machine = host::machine(options)?;
    let llvm = host::optimised(&module, options, &machine)?;
    let for_devices = device_ir.filter(|_| output != Output::Llvm).map(|bytecode| (carry::SECTION, bytecode));
    let mark = (options.sanitize && for_devices.is_none()).then(|| (SANITIZED_SECTION, vec![1]));
    let framed = carried
        .sections
        .into_iter()
        .chain(for_devices)
        .map(|(name, bytecode)| (name, carry::frame(&bytecode, options)));
    llvm.embed(&framed.chain(mark).collect::<Vec<_>>())?;
    match output {
        Output::Llvm => Ok(llvm.to_text().into_bytes()),
        Output::Assembly => llvm.to_assembly(),
        _ => llvm.to_object(),
    }
}

fn device_text(device_ir: Option<&[u8]>, options: &Options, output: Output) -> Result<Vec<u8>, Error> {
    let fits = |gpu: &&Gpu| {
        matches!(
            (output, gpu),
            (Output::Gpu, _) | (Output::Ptx, Gpu::Nvidia(_)) | (Output::Amdgcn, Gpu::Amd(_))
        )
    };
    let default = if output == Output::Amdgcn { Gpu::Amd("gfx942".to_owned()) } else { Gpu::Nvidia(90) };
    let gpu = options.targets.gpus.iter().find(fits).unwrap_or(&default);
    let mut program = pipeline::make_device_program(&Target::Gpu(gpu.clone()), device_ir.into_iter())?;
    if output == Output::Gpu {
        Ok(program.container.to_text(false).into_bytes())
    } else {
        target::assembly(gpu, &mut program)
    }
}

/// Generates the device code for the IR that a linked executable or shared library carries, for the targets of
/// `options` and of its objects, and the CPU's kernels that inline routines of other files.
/// The results are more objects, with which to link again.
pub fn device_objects(linked: &Path, options: &Options) -> Result<Vec<Vec<u8>>, Error> {
    let unreadable =
        |error: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {error}", linked.display()));
    let bytes = std::fs::read(linked).map_err(|error| unreadable(&error))?;
    let file = object::File::parse(&*bytes).map_err(|error| unreadable(&error))?;
    let units_in = |name| {
        let section = file.section_by_name(name).map(|section| section.data()).transpose();
        carry::units(section.map_err(|error| unreadable(&error))?.unwrap_or_default())
    };
    let (units, routines) = (units_in(carry::SECTION)?, units_in(across_files::ROUTINES)?);

    // A program that only calls the API still needs an image for each of its devices.
    let uses_openacc = !units.is_empty() || file.symbol_by_name(entry::REGISTER_TARGETS.name).is_some();
    let all_options = || units.iter().map(|unit| &unit.options).chain([options]);
    let mut targets: BTreeSet<Target> =
        all_options().flat_map(Target::all_of).filter(|_| uses_openacc).collect();
    // An object without kernels carries no options.
    let has_checked_host_code = file.section_by_name(SANITIZED_SECTION).is_some();
    if targets.contains(&Target::Sanitizer) || uses_openacc && has_checked_host_code {
        targets = BTreeSet::from([Target::Sanitizer]);
    }
    let optimisation = all_options().map(|options| options.optimisation).max().unwrap_or_default();
    let bytecode: Vec<&[u8]> = units.iter().map(|unit| unit.bytecode).collect();
    let images = targets.into_par_iter().map(|target| {
        target.object(pipeline::make_device_program(&target, bytecode.iter().copied())?, optimisation)
    });
    let for_cpus = units_in(across_files::KERNELS)?.into_par_iter().filter_map(|unit| {
        let module = across_files::lower_again(&unit, &routines).transpose()?;
        Some(module.and_then(|module| host::object(&module, &unit.options)))
    });
    images.chain(for_cpus).collect()
}
