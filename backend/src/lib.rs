//! Turns acc IR into runtime calls, kernels and objects.

mod arithmetic;
mod cache;
mod carry;
mod data;
mod debug;
pub mod device_code;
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
mod threads;
pub mod toolkit;
mod wide_constants;

pub use accc_ir::{Error, Module, on_crash};
pub use options::{Gpu, Options, Output, Sharing, Targets};
pub use remark::Remark;

use crate::names::mark;

use accc_ir::{Attribute, Linkage, Type};
use device_code::SANITIZED_SECTION;
use multicore::across_files::Carried;
use target::{Target, host};

/// The latest `accc.format` of the acc IR.
const FORMAT: i64 = 2;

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
    /// More objects, with device code, that belong with an object.
    pub images: Vec<Vec<u8>>,
    pub remarks: Vec<Remark>,
}

/// Compiles one verified module, on the thread that made it. An object is position-independent and carries its device IR.
pub fn compile(module: Module, options: &Options, output: Output) -> Result<Compiled, Error> {
    let (mut remarks, mut closed) = (Vec::new(), None);
    let bytes = generate(module, options, output, &mut remarks, &mut closed)?;
    // The module is done with, so this thread is free for other work.
    let images = closed.map(|closed| device_code::at_compilation(&closed, options)).transpose()?;
    Ok(Compiled { bytes, images: images.unwrap_or_default(), remarks })
}

fn generate(
    module: Module,
    options: &Options,
    output: Output,
    remarks: &mut Vec<Remark>,
    closed: &mut Option<device_code::Batch>,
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
        return device_text(device_ir.as_ref().map(|it| &it.0[..]), options, output);
    }

    let is_tuned = multicore::is_tuned(options) && !arithmetic::is_exact_in_exceptions(&module, options);
    let carried = if is_tuned && output != Output::Llvm { Carried::of(&module) } else { Carried::default() };
    *remarks = multicore::lower(&module, options);
    carried.let_records_give_way(&module);
    if options.sanitize {
        sanitize::host::instrument(&module);
    }
    let for_devices = device_ir.filter(|_| output != Output::Llvm);
    if let Some((bytecode, names)) = &for_devices {
        let (mut kernels, batch) = device_code::sort(bytecode)?;
        match output {
            Output::Object => *closed = Some(batch).filter(|_| !kernels.is_empty()),
            _ => kernels.open.append(&mut kernels.closed),
        }
        let is_open = !kernels.open.is_empty();
        let frame = carry::frame(bytecode, options, kernels);
        target::late::register_unit(&module, &frame, carry::identity(bytecode), is_open, names);
    }
    if options.optimisation >= 2 {
        rewrite::owners::tell_apart(&module);
    }
    module.free_erased();
    let machine = host::machine(options)?;
    let llvm = host::optimised(&module, options, &machine)?;

    let mark = (options.sanitize && for_devices.is_none()).then(|| (SANITIZED_SECTION, vec![1]));
    let framed = carried
        .sections
        .into_iter()
        .map(|(name, bytecode)| (name, carry::frame(&bytecode, options, Default::default())));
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
    let mut program = pipeline::make_device_program(
        &Target::Gpu(gpu.clone()),
        options.optimisation,
        device_ir.into_iter(),
    )?;
    if output == Output::Gpu {
        Ok(program.container.to_text(false).into_bytes())
    } else {
        target::assembly(gpu, &mut program)
    }
}
