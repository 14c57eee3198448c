//! What each flag means. One that cannot change a program's results is accepted; any other unknown one is refused.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use accc_backend::Output;
use accc_frontend::diagnostic::{Code, Format};
use accc_frontend::source::{Form, MacroOption};
use accc_lowering::ByteOrder;

use super::{Goal, Input, Reader, usage};
use crate::failure::Result;

/// Flags with an operand, which may be joined to them. Each comes before any that it starts with.
const WITH_OPERAND: &[&str] = &[
    "-o",
    "-I",
    "-isystem",
    "-J",
    "-module-dir",
    "-module",
    "-D",
    "-U",
    "-L",
    "-l",
    "-MF",
    "-MT",
    "-MQ",
    "-Xlinker",
];

const FOR_THE_LINKER: &[&str] =
    &["-shared", "-rdynamic", "-pie", "-no-pie", "-s", "-pthread", "-static-libgcc", "-Wl,*"];

/// They tune, warn, or ask for what accc does anyway. A last `*` stands for any text.
const WITHOUT_EFFECT: &[&str] = &[
    "-W*",
    "-pedantic*",
    "-fdiagnostics-*",
    "-fmax-errors=*",
    "-fmessage-length=*",
    "-Minform=*",
    "-Mstandard",
    "-Mlist",
    "-fPIC",
    "-fpic",
    "-fPIE",
    "-fpie",
    "-m64",
    "-pipe",
    "-frecord-marker=4",
    "-mtune=*",
    "-msse*",
    "-mavx*",
    "-mfpmath=sse",
    "-mprefer-vector-width=*",
    "-static-libgfortran",
    "-funroll-*",
    "-fno-unroll-loops",
    "-ftree-vectorize",
    "-fno-tree-vectorize",
    "-fpeel-loops",
    "-fprefetch-loop-arrays",
    "-finline-*",
    "-fno-inline*",
    "-flto*",
    "-fno-lto",
    "-fomit-frame-pointer",
    "-fno-omit-frame-pointer",
    "-ffunction-sections",
    "-fdata-sections",
    "-fstack-protector*",
    "-fstack-clash-protection",
    "-fcf-protection*",
    "-fno-semantic-interposition",
    "-ftree-parallelize-loops=*",
    "-fopenacc-dim=*",
    "-ffloat-store",
    "-fmax-identifier-length=*",
    "-fmax-array-constructor=*",
    "-fstack-arrays",
    "-fno-stack-arrays",
    "-fopt-info*",
    "-fbacktrace",
    "-fno-backtrace",
    "-traceback",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fprotect-parens",
    "-fno-protect-parens",
    "-fsigned-zeros",
    "-ffrontend-*",
    "-fno-frontend-*",
    "-faggressive-function-elimination",
    "-fexternal-blas",
    "-fblas-matmul-limit=*",
    "-fwhole-file",
    "-fno-strict-aliasing",
    "-fstrict-aliasing",
    "-ffree-line-length-*",
    "-fallow-argument-mismatch",
    "-fallow-invalid-boz",
    "-fcray-pointer",
    "-fdollar-ok",
    "-funderscoring",
    "-fno-second-underscore",
    "-fno-openmp",
    "-nomp",
    "-Mchkstk",
    "-Mchkfpstk",
    "-Mneginfo*",
    "-Mipa*",
    "-Minline*",
    "-Mvect*",
    "-Munroll*",
    "-Mcache_align",
    "-Mlarge_arrays",
    "-Mstack_arrays",
];

pub(super) fn is_among(flag: &str, patterns: &[&str]) -> bool {
    patterns
        .iter()
        .any(|pattern| pattern.strip_suffix('*').map_or(flag == *pattern, |start| flag.starts_with(start)))
}

impl Reader {
    pub(super) fn flag(&mut self, word: &OsStr) -> Result<()> {
        let flag = word.to_string_lossy();
        if is_among(&flag, FOR_THE_LINKER) {
            self.settings.inputs.push(Input::LinkerOption(word.to_owned()));
            return Ok(());
        }
        if let Some(name) = WITH_OPERAND.iter().find(|name| flag.starts_with(*name)) {
            let operand = match &word.as_bytes()[name.len()..] {
                [] => self
                    .words
                    .next()
                    .filter(|next| !next.is_empty())
                    .ok_or_else(|| usage(format!("`{name}` needs a value after it")))?,
                joined => OsStr::from_bytes(joined).to_owned(),
            };
            self.flag_with_operand(name, operand);
            return Ok(());
        }
        let known = match flag.split_once('=') {
            Some((name, value)) => {
                self.flag_with_value(name, value)?
                    || self.arithmetic.option(name, value)?
                    || self.checks.option(name, value)?
            }
            None => {
                self.switch(&flag)?
                    || self.source_switch(&flag)
                    || self.arithmetic.switch(&flag)
                    || self.checks.switch(&flag)
            }
        };
        if known || (is_among(&flag, WITHOUT_EFFECT) && !flag.starts_with("-Wp,")) {
            return Ok(());
        }
        Err(usage(match flag.as_ref() {
            "-fopenmp" | "-mp" | "-qopenmp" => {
                format!("`{flag}` is not supported: accc reads OpenMP directives as comments")
            }
            _ => format!("`{flag}` is not supported; `accc --help` lists the main options"),
        }))
    }

    fn flag_with_operand(&mut self, name: &str, operand: OsString) {
        let settings = &mut self.settings;
        let text = operand.to_string_lossy().into_owned();
        match name {
            "-o" => settings.output = Some(operand.into()),
            "-I" | "-isystem" => settings.source.include_folders.push(operand.into()),
            "-J" | "-module" | "-module-dir" => settings.module_folder = Some(operand.into()),
            "-D" => settings.source.macros.push(MacroOption::Define(text)),
            "-U" => settings.source.macros.push(MacroOption::Undefine(text)),
            "-MF" => self.dependencies.file = Some(operand.into()),
            "-MT" | "-MQ" => self.dependencies.target = Some(text),
            _ => settings.inputs.extend([name.into(), operand].map(Input::LinkerOption)),
        }
    }

    fn flag_with_value(&mut self, name: &str, value: &str) -> Result<bool> {
        let one_of = |choices: &str| usage(format!("`{name}=` takes {choices}, not `{value}`"));
        match name {
            "-acc" => {
                self.settings.source.openacc = true;
                self.targets.devices(value)?;
            }
            "-stdpar" => {
                self.settings.language.stdpar = true;
                self.targets.devices(value)?;
            }
            "-fconvert" => {
                let order = ByteOrder::named(value)
                    .ok_or_else(|| one_of("big-endian, little-endian, swap or native"))?;
                self.settings.lowering.byte_order = Some(order);
            }
            "-gpu" => self.targets.gpus(value)?,
            "-ta" => {
                self.settings.source.openacc = true;
                self.targets.accelerators(value)?;
            }
            "-foffload" => self.targets.devices(match value {
                "disable" => "multicore",
                "nvptx-none" => "gpu,multicore",
                _ => return Err(one_of("disable or nvptx-none")),
            })?,
            "-mcmodel" => {
                self.settings.backend.large_data = match value {
                    "small" => false,
                    "medium" | "large" => true,
                    _ => return Err(one_of("small, medium or large")),
                }
            }
            "-std" => {
                let year = |digits: &str| digits.trim_end_matches("ts").parse().unwrap_or(u16::MAX - 1);
                self.standard = value.strip_prefix('f').map(year);
                self.settings.lowering.legacy_io = value == "legacy"
            }
            "-Mallocatable" if matches!(value, "95" | "03") => {
                self.settings.lowering.keeps_allocations = value == "95"
            }
            "-fmax-stack-var-size" => self.settings.language.largest_automatic = value.parse().ok(),
            "-frecord-marker" => {
                self.settings.lowering.record_marker = Some(
                    value.parse().ok().filter(|it| matches!(it, 4 | 8)).ok_or_else(|| one_of("4 or 8"))?,
                )
            }
            "-fmax-subrecord-length" => {
                let bytes = value.parse().ok().filter(|bytes| (1..=i32::MAX - 8).contains(bytes));
                self.settings.lowering.longest_subrecord =
                    Some(bytes.ok_or_else(|| one_of("a number of bytes below 2 GiB"))?)
            }
            "-march" | "-mcpu" | "-tp" => self.settings.backend.cpu = Some(super::processors::named(value)?),
            "-Minfo" => self.settings.remarks = true,
            "-fsanitize" if value == "acc" => {
                (self.settings.backend.sanitize, self.settings.source.openacc) = (true, true)
            }
            "--emit" => self.aim_at(match value {
                "acc" => Goal::AccIr,
                "kernel" => Goal::Compile(Output::Kernel),
                "gpu" => Goal::Compile(Output::Gpu),
                "llvm" => Goal::Compile(Output::Llvm),
                "ptx" => Goal::Compile(Output::Ptx),
                "amdgcn" => Goal::Compile(Output::Amdgcn),
                _ => return Err(one_of("acc, kernel, gpu, llvm, ptx or amdgcn")),
            })?,
            "--error-format" => match value {
                "human" => {}
                "short" => self.settings.format = Format::Short,
                "json" => self.settings.format = Format::Json,
                _ => return Err(one_of("human, short or json")),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn switch(&mut self, flag: &str) -> Result<bool> {
        let settings = &mut self.settings;
        match flag {
            "-E" => self.aim_at(Goal::Preprocess)?,
            "-fsyntax-only" => self.aim_at(Goal::Check)?,
            "-S" => self.aim_at(Goal::Compile(Output::Assembly))?,
            "-c" => self.aim_at(Goal::Compile(Output::Object))?,
            "-O0" => self.optimisation = Some(0),
            "-O" | "-O1" | "-Og" => self.optimisation = Some(1),
            "-O2" | "-Os" => self.optimisation = Some(2),
            "-O3" | "-O4" | "-fast" | "-fastsse" => self.optimisation = Some(3),
            "-Ofast" => (self.optimisation, self.arithmetic.fast) = (Some(3), true),
            _ if let Some(name) = flag.strip_prefix("-m").and_then(super::processors::extension) => {
                settings.backend.extensions.push(name.to_owned())
            }
            "-g0" => settings.backend.line_tables = false,
            _ if is_among(flag, &["-g", "-g1", "-g2", "-g3", "-ggdb*", "-gdwarf*", "-gopt"]) => {
                settings.backend.line_tables = true
            }
            "-byteswapio" | "-Mbyteswapio" => settings.lowering.byte_order = Some(ByteOrder::Swap),
            "-fsign-zero" | "-fno-sign-zero" => settings.lowering.unsigned_zero = flag == "-fno-sign-zero",
            "-Minfo" => settings.remarks = true,
            "-w" => settings.warnings = false,
            "-Werror" => settings.warnings_are_errors = true,
            "-Wno-error" => settings.warnings_are_errors = false,
            _ if let Some(code) = flag.strip_prefix("-Wno-").and_then(Code::from_name) => {
                settings.silenced.push(code)
            }
            "-v" => settings.verbose = true,
            "-P" => settings.line_markers = false,
            "-MD" | "-MMD" => self.lists_dependencies = true,
            "-MP" => self.dependencies.phony = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The switches that change how the source is read.
    fn source_switch(&mut self, flag: &str) -> bool {
        let (source, language) = (&mut self.settings.source, &mut self.settings.language);
        match flag {
            "-acc" | "-fopenacc" => source.openacc = true,
            "-noacc" | "-fno-openacc" => source.openacc = false,
            "-stdpar" => language.stdpar = true,
            "-cpp" | "-Mpreprocess" => source.preprocess = Some(true),
            "-nocpp" | "-fpreprocessed" => source.preprocess = Some(false),
            "-ffixed-form" | "-Mfixed" => source.form = Some(Form::Fixed),
            "-ffree-form" | "-Mfree" => source.form = Some(Form::Free),
            "-fbackslash" | "-Mnobackslash" => source.escapes = true,
            "-fno-backslash" | "-Mbackslash" => source.escapes = false,
            "-Mextend" => source.fixed_line_length = 132,
            "-fdefault-real-8" | "-r8" | "-Mr8" => language.kinds.real = 8,
            "-fdefault-real-10" => (language.kinds.real, language.kinds.double) = (10, Some(16)),
            "-fdefault-real-16" => (language.kinds.real, language.kinds.double) = (16, Some(16)),
            "-fdefault-double-8" => self.keeps_double = true,
            "-fdefault-integer-8" | "-i8" => language.kinds.integer = 8,
            "-finteger-4-integer-8" => (language.kinds.integer, language.kinds.for_integer_4) = (8, Some(8)),
            "-freal-4-real-8" | "-freal-4-real-10" | "-freal-4-real-16" => {
                language.kinds.for_real_4 = flag["-freal-4-real-".len()..].parse().ok()
            }
            "-freal-8-real-4" | "-freal-8-real-10" | "-freal-8-real-16" => {
                language.kinds.for_real_8 = flag["-freal-8-real-".len()..].parse().ok()
            }
            "-frange-check" | "-fno-range-check" => language.kinds.wraps = flag == "-fno-range-check",
            "-fpad-source" | "-fno-pad-source" => source.pads_lines = flag == "-fpad-source",
            "-frealloc-lhs" | "-fno-realloc-lhs" => {
                self.settings.lowering.keeps_allocations = flag == "-fno-realloc-lhs"
            }
            "-fno-automatic" | "-Msave" => self.saves_locals = true,
            "-fautomatic" | "-Mnosave" => self.saves_locals = false,
            "-fall-intrinsics" => self.has_all_intrinsics = true,
            "-fimplicit-none" | "-Mdclchk" => language.implicit_none = true,
            _ => match flag.strip_prefix("-ffixed-line-length-").map(|length| (length, length.parse())) {
                Some(("none" | "0", _)) => source.fixed_line_length = usize::MAX,
                Some((_, Ok(length @ 7..=65_535))) => source.fixed_line_length = length,
                _ => return false,
            },
        }
        true
    }

    /// As with gfortran, `-c` gives way to a flag that stops earlier.
    fn aim_at(&mut self, goal: Goal) -> Result<()> {
        let object = Goal::Compile(Output::Object);
        match &self.settings.goal {
            Goal::Run(_) => return Err(usage("`accc run` cannot stop before it has linked")),
            earlier if *earlier == Goal::Link || *earlier == object => self.settings.goal = goal,
            earlier if *earlier == goal || goal == object => {}
            _ => return Err(usage("only one of `-E`, `-S`, `-fsyntax-only` and `--emit` may be given")),
        }
        Ok(())
    }
}
