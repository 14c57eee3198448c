//! Machine code for each kind of processor.

mod amd;
mod amd_buffers;
mod amd_registers;
mod card_atomics;
mod card_stops;
mod emu;
pub(crate) mod host;
mod image;
pub(crate) mod late;
mod long_functions;
mod managed_heap;
mod nvidia;
mod vector_math;
mod wide_conversions;

use crate::debug::{self, Style, Units};
use crate::gpu::{self, DeviceProgram, Hardware};
use crate::names::{Callee, marker};
use crate::rewrite::motion::remove_dead_code;
use crate::rewrite::symbols;
use crate::{Gpu, Options};
use accc_abi::entry::Function;
use accc_abi::{ImageKind, SANITIZER_ARCHITECTURE, device_type};
use accc_ir::{Attribute, Builder, Error, Kind, Linkage, Location, Module, Op, Type, Value};

/// One kind of device code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    Gpu(Gpu),
    Emu {
        warp_size: i64,
    },
    /// emu, with the calls of `-fsanitize=acc`.
    Sanitizer,
}

/// How an image will be used.
pub(crate) struct Use<'a> {
    pub(crate) optimisation: u8,
    /// It has code of these units of shared libraries, and is out of date if one is not loaded.
    pub(crate) borrowed: &'a [i64],
    /// The unit of a shared library that it has the kernels of.
    pub(crate) owner: Option<i64>,
    /// It cannot count on the linker for the program's symbols.
    pub(crate) is_late: bool,
}

impl Target {
    /// Reads `ARCHITECTURE:WARP_SIZE`, as an image has them.
    pub(crate) fn named(name: &str) -> Option<Target> {
        match name.split_once(':')? {
            ("emu", lanes @ ("32" | "64")) => Some(Target::Emu { warp_size: lanes.parse().ok()? }),
            (SANITIZER_ARCHITECTURE, _) => Some(Target::Sanitizer),
            (gpu, _) => Gpu::named(gpu).map(Target::Gpu),
        }
    }

    pub(crate) fn all_of(options: &Options) -> Vec<Target> {
        if options.sanitize {
            return vec![Target::Sanitizer];
        }
        let emulators =
            [32, 64].into_iter().filter(|_| options.targets.emu).map(|warp_size| Target::Emu { warp_size });
        options.targets.gpus.iter().cloned().map(Target::Gpu).chain(emulators).collect()
    }

    pub(crate) fn hardware(&self, optimisation: u8) -> Hardware {
        let (warp_size, device_type) = match self {
            Target::Gpu(Gpu::Nvidia(_)) => (32, device_type::NVIDIA),
            Target::Gpu(Gpu::Amd(chip)) => (amd::warp_size(chip), device_type::RADEON),
            &Target::Emu { warp_size } => (warp_size, device_type::EMU),
            Target::Sanitizer => (32, device_type::EMU),
        };
        let is_plain = matches!((self, optimisation), (Target::Sanitizer, _) | (Target::Emu { .. }, 0));
        Hardware { warp_size, device_type, is_plain }
    }

    /// An object that registers the program's code with the runtime.
    pub(crate) fn object(&self, mut program: Option<DeviceProgram>, using: &Use) -> Result<Vec<u8>, Error> {
        let warp_size = self.hardware(using.optimisation).warp_size;
        let module = program.as_ref().map_or_else(|| Module::new(Location::unknown()), |it| it.host.clone());
        let (kind, architecture) = match self {
            Target::Emu { .. } => (ImageKind::Emu, "emu".to_owned()),
            Target::Sanitizer => (ImageKind::Emu, SANITIZER_ARCHITECTURE.to_owned()),
            Target::Gpu(gpu @ Gpu::Nvidia(_)) => (ImageKind::Ptx, gpu.to_string()),
            Target::Gpu(gpu) => (ImageKind::AmdCodeObject, gpu.to_string()),
        };
        let code = match (&mut program, self) {
            (None, _) => image::Code::Bytes(Vec::new()),
            (Some(program), Target::Gpu(Gpu::Amd(chip))) => {
                image::Code::Bytes(amd::generate(program, chip, "bin")?)
            }
            (Some(program), Target::Gpu(gpu)) => {
                image::Code::Bytes([assembly(gpu, program)?, vec![0]].concat())
            }
            (Some(program), _) => emu::lower(program, &module, *self == Target::Sanitizer),
        };
        let kernels = program.map(|program| program.kernels).unwrap_or_default();
        image::register(&module, &image::Image { kind, architecture, warp_size, code }, &kernels, using);
        if using.is_late {
            late::ask_for_addresses(&module);
        }
        // The emulator is for checking: it needs no more speed than the first level gives.
        // It may run under traps that another file has set.
        host::object(
            &module,
            &Options {
                optimisation: using.optimisation.min(1),
                exact_exceptions: true,
                ..Options::default()
            },
        )
    }
}

pub(crate) fn assembly(gpu: &Gpu, program: &mut DeviceProgram) -> Result<Vec<u8>, Error> {
    match gpu {
        &Gpu::Nvidia(capability) => nvidia::generate(program, capability),
        Gpu::Amd(chip) => amd::generate(program, chip, "isa"),
    }
}

/// Replaces each call to `marker`, and removes its declaration.
fn define_marker(code: &Module, marker: Function, mut body: impl FnMut(Builder, &[Value]) -> Option<Value>) {
    for call in marker.calls_in(code.op()) {
        call.replace_with(body(Builder::before(call), &call.operands()).as_slice());
    }
    code.symbol(marker.name).into_iter().for_each(Op::erase);
}

/// The fence is LLVM's one barrier to reasoning that costs nothing and, unlike inline assembly, leaves memory alone.
fn define_opaque(code: &Module) {
    define_marker(code, marker::OPAQUE, |b, number| {
        let bits = b.cast(Kind::BITCAST, number[0], Type::f64());
        let fenced = code.call(b, "llvm.arithmetic.fence.f64", &[bits], Some(Type::f64())).result();
        Some(b.cast(Kind::BITCAST, fenced, Type::i64()))
    });
}

/// Gives the functions of libm the names that a vendor's library has for them.
fn rename_libm(code: &Module, vendor_name: impl Fn(&str, bool) -> String) {
    for function in code.op().body().ops().into_iter().filter(|&op| !symbols::is_defined(op)) {
        if let Some((name, is_single)) = gpu::services::libm_function(symbols::name(function)) {
            symbols::rename(code, function, &vendor_name(name, is_single));
        }
    }
}

/// The launch sizes shared memory only for an external symbol. MLIR's own lowering makes an internal one, which
/// becomes a static array of one byte.
fn name_shared_memory(code: &Module) {
    const NAME: &str = "accc_shared";
    const WORKGROUP: u32 = 3;
    let global = code.global(Location::unknown(), NAME, Type::array(Type::i8(), 0), Linkage::External, 16);
    global.set_attribute("addr_space", Attribute::i32(WORKGROUP as i32));
    for op in code
        .op()
        .find_all(Kind::INTTOPTR)
        .into_iter()
        .filter(|op| op.result().ty() == Type::ptr_in(WORKGROUP))
    {
        let address =
            Builder::before(op).op(Kind::ADDRESSOF).attribute("global_name", Attribute::symbol(NAME));
        op.replace_with(&[address.value(Type::ptr_in(WORKGROUP))]);
    }
    remove_dead_code(code.op());
}

/// Converts the program with `conversion`, and has LLVM compile it for the attribute `target`.
fn serialise(
    program: &DeviceProgram,
    target: Attribute,
    (conversion, lines): (&str, Style),
    options: &str,
) -> Result<Vec<u8>, Error> {
    name_shared_memory(&program.code);

    crate::arithmetic::fuse(&program.code);
    program.code.op().set_attribute("targets", Attribute::array(&[target]));
    program
        .container
        .run_passes(&format!("gpu.module(convert-scf-to-cf,{conversion},reconcile-unrealized-casts)"))?;
    if let Some(units) = Units::of(&program.host) {
        debug::attach(&Module::of(program.code.op()), &units, lines)?;
    }
    program.container.run_passes(&format!("gpu-module-to-binary{{{options}}}"))?;
    let objects = program
        .container
        .op()
        .find_all(Kind::GPU_BINARY)
        .first()
        .and_then(|binary| binary.attribute("objects"));
    let code = objects.and_then(|objects| objects.elements().first()?.as_gpu_object());
    code.map(<[u8]>::to_vec).ok_or_else(|| Error::new("MLIR produced no device code"))
}

/// As a string in MLIR's attribute syntax.
fn quoted(path: &std::path::Path) -> String {
    Attribute::string(path.as_os_str().as_encoded_bytes()).to_string()
}
