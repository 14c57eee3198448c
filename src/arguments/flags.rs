//! What each flag means. One that cannot change a program's results is accepted; any other unknown one is refused.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use accc_backend::Output;
use accc_frontend::diagnostic::{Code, Format};
use accc_frontend::source::{Form, MacroOption};
use accc_lowering::{ByteOrder, Detail};

use super::ignored::{self, is_among};
use super::{Goal, Input, Reader, usage};
use crate::failure::Result;

/// Flags with an operand, which may be joined to them. Each comes before any that it starts with.
const WITH_OPERAND: &str = "-o -I -isystem -iquote -idirafter -fintrinsic-modules-path -J -module-dir -module -D -U \
    -L -l -MF -MT -MQ -Xlinker -Xpreprocessor -x -R --param";

/// Flags whose operand is the next word.
const BEFORE_OPERAND: &str = "-rpath -soname -z -u -T -tp -pc --diag_suppress";

const FOR_THE_LINKER: &str = "-shared -static -static-pie -rdynamic -pie -no-pie -s -pthread -static-libgcc \
    -static-libstdc++ -nostartfiles -fuse-ld=* --sysroot=* -Wl,*";

const FOR_C_TOO: &str = "-std=c* -std=gnu8* -std=gnu9* -std=gnu1* -std=gnu2* -std=gnu++* -w -pthread -march=* -mavx* \
    -mfma -fwrapv -ffast-math -ffp-contract=* -fno-strict-aliasing -fcommon -fvisibility=* -fopenmp";

impl Reader {
    pub(super) fn flag(&mut self, word: &OsStr) -> Result<()> {
        let flag = word.to_string_lossy();
        if is_among(&flag, "--std=* --shared --static") {
            return self.flag(flag[1..].as_ref());
        }
        if is_among(&flag, FOR_C_TOO) {
            self.settings.c_flags.push(word.to_owned());
        }
        if self.openmp_flag(&flag)? {
            return Ok(());
        }
        if is_among(&flag, FOR_THE_LINKER) {
            self.settings.inputs.push(Input::LinkerOption(word.to_owned()));
            return Ok(());
        }
        if self.cuda_flag(&flag)? {
            return Ok(());
        }
        if let Some(words) = flag.strip_prefix("-Wp,") {
            self.read_next(for_preprocessor(words));
            return Ok(());
        }
        let joined = WITH_OPERAND.split(' ').find(|name| flag.starts_with(name));
        if let Some(name) = joined.or(BEFORE_OPERAND.split(' ').find(|name| flag == *name)) {
            let operand = match &word.as_bytes()[name.len()..] {
                [] => self
                    .words
                    .pop_front()
                    .filter(|next| !next.is_empty())
                    .ok_or_else(|| usage(format!("`{name}` needs a value after it")))?,
                joined => OsStr::from_bytes(joined).to_owned(),
            };
            return self.flag_with_operand(name, operand);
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
        if known || ignored::has_no_effect(&flag) {
            return Ok(());
        }
        if ignored::is_not_provided(&flag) {
            self.settings.notices.push(format!("`{flag}` has no effect: accc does not add that to programs"));
            return Ok(());
        }
        Err(usage(format!("`{flag}` is not supported; `accc --help` lists the main options")))
    }

    fn flag_with_operand(&mut self, name: &str, operand: OsString) -> Result<()> {
        let settings = &mut self.settings;
        let text = operand.to_string_lossy().into_owned();
        match name {
            "-o" => settings.output = Some(operand.into()),
            "-I" | "-isystem" | "-iquote" | "-idirafter" => {
                settings.source.include_folders.push(operand.into())
            }
            "-fintrinsic-modules-path" => {
                settings.source.include_folders.push(text.trim_start_matches('=').into())
            }
            "-J" | "-module" | "-module-dir" => settings.module_folder = Some(operand.into()),
            "-D" => settings.source.macros.push(MacroOption::Define(text)),
            "-U" => settings.source.macros.push(MacroOption::Undefine(text)),
            "-MF" => self.dependencies.file = Some(operand.into()),
            "-MT" | "-MQ" => self.dependencies.target = Some(text),
            "-x" => self.language(&text)?,
            "-Xpreprocessor" => self.read_next([operand]),
            "-tp" | "-pc" => self.read_next([format!("{name}={text}").into()]),
            "--param" | "--diag_suppress" => {}
            "-R" | "-rpath" | "-soname" => {
                let name = if name == "-R" { "-rpath" } else { name };
                self.read_next(["-Xlinker".into(), name.into(), "-Xlinker".into(), operand])
            }
            "-L" | "-l" => {
                settings.inputs.push(Input::LinkerOption([name.as_ref(), &*operand].join(OsStr::new(""))))
            }
            _ => settings.inputs.extend([name.into(), operand].map(Input::LinkerOption)),
        }
        Ok(())
    }

    /// `-x`, after which every file is a source.
    fn language(&mut self, name: &str) -> Result<()> {
        self.takes_any_name = name != "none";
        let source = &mut self.settings.source;
        match name {
            "none" | "f95" => {}
            "f95-cpp-input" => source.preprocess = Some(true),
            "f77" => source.form = Some(Form::Fixed),
            "f77-cpp-input" => (source.form, source.preprocess) = (Some(Form::Fixed), Some(true)),
            _ if source.preprocess == Some(true) && name == "c" => {}
            _ => {
                return Err(usage(format!(
                    "`-x` takes f95, f77, either with -cpp-input, or none, not `{name}`"
                )));
            }
        }
        Ok(())
    }

    fn flag_with_value(&mut self, name: &str, value: &str) -> Result<bool> {
        let one_of = |choices: &str| usage(format!("`{name}=` takes {choices}, not `{value}`"));
        match name {
            "-acc" => {
                self.settings.source.openacc = true;
                for word in value.split(',') {
                    match word {
                        "verystrict" => self.settings.language.very_strict = true,
                        _ => self.targets.devices(word)?,
                    }
                }
            }
            "-target" => self.targets.devices(value)?,
            "-stdpar" => {
                self.settings.language.stdpar = true;
                self.targets.devices(value.trim_end_matches(":acc"))?;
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
            "-foffload" => self.targets.offload(value)?,
            "-foffload-options" => self.targets.offload_options(value)?,
            "-mcmodel" => {
                self.settings.backend.large_data = match value {
                    "small" => false,
                    "medium" | "large" => true,
                    _ => return Err(one_of("small, medium or large")),
                }
            }
            "-std" if is_among(&format!("-std={value}"), FOR_C_TOO) => {}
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
            "-O2" | "-Os" | "-Oz" => self.optimisation = Some(2),
            "-O3" | "-O4" | "-O5" | "-fast" | "-fastsse" => self.optimisation = Some(3),
            "-Ofast" => (self.optimisation, self.arithmetic.fast) = (Some(3), true),
            _ if let Some(name) = flag.strip_prefix("-m").and_then(super::processors::extension) => {
                settings.backend.extensions.push(name.to_owned())
            }
            _ if let Some(name) = flag.strip_prefix("-mno-").and_then(super::processors::extension)
                && name != "fma" =>
            {
                settings.backend.extensions.push(format!("-{name}"))
            }
            "-fwrapv" | "-fno-strict-overflow" => settings.lowering.integers_wrap = true,
            "-fno-wrapv" | "-fstrict-overflow" => settings.lowering.integers_wrap = false,
            "-c++libs" => self.read_next(["-lstdc++".into()]),
            "-Bstatic" | "-Bdynamic" => self.read_next([format!("-Wl,{flag}").into()]),
            "-g0" | "-ggdb0" => settings.lowering.debug = None,
            "-g1" | "-ggdb1" | "-gline-tables-only" => settings.lowering.debug = Some(Detail::Lines),
            _ if is_among(flag, "-g -g2 -g3 -ggdb* -gdwarf* -gopt") => {
                settings.lowering.debug = Some(Detail::Variables);
                self.debugs_optimised_code = flag == "-gopt";
            }
            "-byteswapio" | "-Mbyteswapio" => settings.lowering.byte_order = Some(ByteOrder::Swap),
            "-fsign-zero" | "-fno-sign-zero" => settings.lowering.unsigned_zero = flag == "-fno-sign-zero",
            "-Minfo" => settings.remarks = true,
            "-w" => settings.warnings = false,
            "-Wall" | "--all-warnings" => settings.language.lints.extend(Code::LINTS),
            "-Wunused" => settings.language.lints.push(Code::UnusedVariable),
            "-Wno-unused" => settings.silenced.extend([Code::UnusedVariable, Code::UnusedDummyArgument]),
            _ if let Some(code) = flag.strip_prefix("-W").and_then(Code::from_name) => {
                settings.language.lints.push(code)
            }
            "-Werror" => settings.warnings_are_errors = true,
            "-Wno-error" => settings.warnings_are_errors = false,
            _ if let Some(code) = flag.strip_prefix("-Wno-").and_then(Code::from_name) => {
                settings.silenced.push(code)
            }
            "-v" | "--verbose" => settings.verbose = true,
            "-P" => settings.line_markers = false,
            "-MD" | "-MMD" => self.lists_dependencies = true,
            "-M" | "-MM" => {
                self.lists_dependencies = true;
                self.aim_at(Goal::Dependencies)?
            }
            "-dM" => settings.lists_macros = true,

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
            "-ffixed-form" | "-Mfixed" | "-Mnofree" | "-Mnofreeform" => source.form = Some(Form::Fixed),
            "-ffree-form" | "-Mfree" | "-Mfreeform" | "-Mnofixed" => source.form = Some(Form::Free),
            "-fbackslash" | "-Mnobackslash" => source.escapes = true,
            "-fno-backslash" | "-Mbackslash" => source.escapes = false,
            "-fd-lines-as-code" | "-Mdlines" => source.debug_lines = true,
            "-fd-lines-as-comments" | "-Mnodlines" => source.debug_lines = false,
            "-fno-default-real-8" | "-r4" | "-Mnor8" => language.kinds.real = 4,
            "-fno-default-integer-8" | "-i4" | "-Mi4" => language.kinds.integer = 4,
            "-fno-implicit-none" | "-Mnodclchk" => language.implicit_none = false,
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
            Goal::Preprocess if goal == Goal::Dependencies => self.settings.goal = goal,
            Goal::Dependencies if goal == Goal::Preprocess => {}
            earlier if *earlier == goal || goal == object => {}
            _ => return Err(usage("only one of `-E`, `-S`, `-fsyntax-only` and `--emit` may be given")),
        }
        Ok(())
    }
}

/// The words of `-Wp,`, where `-MD` names its file.
fn for_preprocessor(list: &str) -> Vec<OsString> {
    let words = list
        .split(',')
        .flat_map(|word| [word].into_iter().chain(is_among(word, "-MD -MMD").then_some("-MF")));
    words.map(OsString::from).collect()
}
