//! The command line. It follows gfortran and nvfortran, whose single-dash words no parsing library reads.

mod arithmetic;
mod checks;
mod cuda;
mod flags;
mod ignored;
mod openmp;
mod processors;
mod targets;

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use accc_backend::{Output, Sharing};
use accc_frontend::diagnostic::{Code, Diagnostic, Format, Severity};
use accc_frontend::sema;
use accc_frontend::source;
use accc_lowering::Detail;

use crate::failure::{Failure, Result};
use crate::probes;

const FORTRAN_EXTENSIONS: &[&str] = &["f", "for", "ftn", "fpp", "f77", "f90", "f95", "f03", "f08", "f18"];

const MOST_NESTED_RESPONSE_FILES: usize = 16;

pub enum Command {
    Print(String),
    InstallRuntime(PathBuf),
    /// What a running program asks for: the code of the open kernels of its first units.
    LateCode {
        target: String,
        own_units: usize,
    },
    Doctor,
    /// The language server, which checks files as these settings would.
    Serve(Box<Settings>),
    Build(Box<Settings>),
}

#[derive(Debug, PartialEq)]
pub enum Goal {
    Preprocess,
    /// The rule for make, and the module files.
    Dependencies,
    Check,
    AccIr,
    Compile(Output),
    /// `--print-libs`.
    Libraries,
    Link,
    /// With the program's arguments.
    Run(Vec<OsString>),
}

#[derive(Debug, PartialEq)]
pub enum Input {
    /// Fortran, acc IR, C or C++.
    Source(PathBuf),
    /// An object or a library.
    Binary(PathBuf),
    LinkerOption(OsString),
}

#[derive(Default)]
pub struct Dependencies {
    pub file: Option<PathBuf>,
    pub target: Option<String>,
    pub phony: bool,
}

pub struct Settings {
    pub goal: Goal,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub module_folder: Option<PathBuf>,
    pub dependencies: Option<Dependencies>,
    pub source: source::Options,
    pub language: sema::Options,
    pub lowering: accc_lowering::Options,
    pub backend: accc_backend::Options,
    /// The flags that mean the same to the C compiler.
    pub c_flags: Vec<OsString>,
    pub format: Format,
    pub warnings: bool,
    pub silenced: Vec<Code>,
    pub warnings_are_errors: bool,
    pub remarks: bool,
    pub line_markers: bool,
    pub lists_macros: bool,
    pub verbose: bool,
    /// Warnings about the command line.
    pub notices: Vec<String>,
}

impl Settings {
    /// The diagnostics that the flags let through, at the severity that the flags give them.
    pub fn shown(&self, diagnostics: &[Diagnostic]) -> impl Iterator<Item = Diagnostic> {
        let is_shown = |diagnostic: &&Diagnostic| match diagnostic.severity {
            Severity::Remark => self.remarks,
            Severity::Warning => self.warnings && !self.silenced.contains(&diagnostic.code),
            Severity::Error => true,
        };
        diagnostics.iter().filter(is_shown).cloned().map(|mut diagnostic| {
            if diagnostic.severity == Severity::Warning && self.warnings_are_errors {
                diagnostic.severity = Severity::Error;
            }
            diagnostic
        })
    }

    /// Where the modules of `source` are looked for. Module files go to `usual_folder`, unless `-J` is given.
    pub fn module_paths(&self, source: &Path, usual_folder: &Path) -> Vec<PathBuf> {
        let written = self.module_folder.as_deref().unwrap_or(usual_folder);
        let first = [written, Path::new("."), source.parent().unwrap_or(usual_folder)].map(Path::to_owned);
        first.into_iter().chain(self.source.include_folders.iter().cloned()).collect()
    }

    /// More would have nothing to do: the work divides by files, and then by devices.
    pub fn most_threads(&self) -> usize {
        self.inputs.iter().filter_map(Input::path).count().max(self.backend.targets.gpus.len() + 2)
    }
}

impl Input {
    fn named(path: PathBuf) -> Result<Input> {
        let is_shared_library = path.file_name().is_some_and(|name| name.to_string_lossy().contains(".so."));
        match extension(&path).as_str() {
            _ if is_fortran(&path) || Input::is_acc_ir(&path) || Input::is_c(&path) => {
                Ok(Input::Source(path))
            }
            extension if matches!(extension, "o" | "obj" | "a" | "so") || is_shared_library => {
                Ok(Input::Binary(path))
            }

            _ => Err(usage(format!(
                "`{}` is no kind of file that accc reads; `accc --help` lists them",
                path.display()
            ))),
        }
    }

    pub fn is_acc_ir(path: &Path) -> bool {
        extension(path) == "mlir"
    }

    pub fn is_c(path: &Path) -> bool {
        matches!(extension(path).as_str(), "c" | "cc" | "cpp" | "cxx")
    }

    pub fn source(&self) -> Option<&Path> {
        if let Input::Source(path) = self { Some(path) } else { None }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Input::Source(path) | Input::Binary(path) = self { Some(path) } else { None }
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub fn is_fortran(path: &Path) -> bool {
    FORTRAN_EXTENSIONS.contains(&extension(path).as_str())
}

fn usage(message: impl Into<String>) -> Failure {
    Failure::Usage(message.into())
}

/// What the flags have said so far. Some settings depend on several flags, and are decided last.
struct Reader {
    words: VecDeque<OsString>,
    /// After `-x`, or under `-E`: CMake gives that a C file, to learn which macros are defined.
    takes_any_name: bool,
    settings: Settings,
    optimisation: Option<u8>,
    targets: targets::Request,
    arithmetic: arithmetic::Request,
    checks: checks::Request,
    /// The year in `-std=`.
    standard: Option<u16>,
    has_all_intrinsics: bool,
    /// `-gopt`, which unlike `-g` leaves the default level alone.
    debugs_optimised_code: bool,
    saves_locals: bool,
    /// `-fdefault-double-8`.
    keeps_double: bool,
    dependencies: Dependencies,
    lists_dependencies: bool,
}

pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Command> {
    let mut words: Vec<_> = words.into_iter().collect();

    let (mut goal, mut serves) = (Goal::Link, false);
    match words.iter().map(|word| word.to_str().unwrap_or_default()).collect::<Vec<_>>().as_slice() {
        [] => return Err(usage("no input files; `accc --help` shows how to use accc")),
        ["doctor"] => return Ok(Command::Doctor),
        ["install-runtime", _] => return Ok(Command::InstallRuntime(words.remove(1).into())),
        ["late-code", target, count] if let Ok(own_units) = count.parse() => {
            return Ok(Command::LateCode { target: target.to_string(), own_units });
        }
        ["explain"] => return Ok(Command::Print(crate::explain::list())),
        ["explain", code] if !code.starts_with('-') => return crate::explain::code(code).map(Command::Print),
        ["completion", shell @ ..] => return crate::completion::script(&shell.concat()).map(Command::Print),
        ["lsp", ..] => {
            // Some editors add `--stdio`, which is the only way that accc speaks.
            words = words.into_iter().skip(1).filter(|word| word != "--stdio").collect();
            (goal, serves) = (Goal::Check, true);
        }
        ["-v"] => return Ok(Command::Print(probes::version())),
        ["run", rest @ ..] => {
            let end = 1 + rest.iter().position(|word| *word == "--").unwrap_or(rest.len());
            goal = Goal::Run(words.drain(end..).skip(1).collect());
            words.remove(0);
        }
        _ => {}
    }
    let words = with_response_files(words, 0)?;
    let preprocesses = words.iter().any(|word| word == "-E");
    let mut reader = Reader::new(words, goal);
    reader.settings.source.preprocess = preprocesses.then_some(true);
    reader.takes_any_name = preprocesses;
    while let Some(word) = reader.words.pop_front() {
        match word.to_str() {
            Some("--help" | "-help" | "-h") => {
                return Ok(Command::Print(include_str!("help.txt").to_owned()));
            }
            Some("--print-libs" | "-print-libs") => reader.settings.goal = Goal::Libraries,
            Some(word) if let Some(answer) = probes::answer(word)? => return Ok(Command::Print(answer)),
            Some("-") => reader.settings.inputs.push(Input::Source("/dev/stdin".into())),
            _ if word.as_encoded_bytes().starts_with(b"-") => reader.flag(&word)?,
            _ if reader.takes_any_name => reader.settings.inputs.push(Input::Source(word.into())),
            _ => reader.settings.inputs.push(Input::named(word.into())?),
        }
    }
    reader.settle_language();
    match serves {
        true if reader.settings.inputs.iter().any(|input| input.path().is_some()) => {
            Err(usage("`accc lsp` takes options, but no files"))
        }
        true => Ok(Command::Serve(Box::new(reader.settings))),
        false => reader.finish().map(|settings| Command::Build(Box::new(settings))),
    }
}

/// Each `@FILE` stands for the words in that file.
fn with_response_files(words: Vec<OsString>, depth: usize) -> Result<Vec<OsString>> {
    let mut all = Vec::new();
    for word in words {
        let Some(name) = word.as_bytes().strip_prefix(b"@") else {
            all.push(word);
            continue;
        };
        let path = Path::new(std::ffi::OsStr::from_bytes(name));
        let text = std::fs::read(path).map_err(Failure::cannot("read", path))?;
        let inner = shlex::bytes::split(&text).filter(|_| depth < MOST_NESTED_RESPONSE_FILES);
        let inner =
            inner.ok_or_else(|| usage(format!("`{}` has an open quote, or names itself", path.display())))?;
        all.extend(with_response_files(inner.into_iter().map(OsString::from_vec).collect(), depth + 1)?);
    }
    Ok(all)
}

impl Reader {
    /// For a flag that is another spelling of these.
    fn read_next(&mut self, words: impl IntoIterator<Item = OsString, IntoIter: DoubleEndedIterator>) {
        words.into_iter().rev().for_each(|word| self.words.push_front(word));
    }

    fn new(words: Vec<OsString>, goal: Goal) -> Reader {
        let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        let builtin_includes = vec![("openacc_lib.h", sema::OPENACC_LIB), ("omp_lib.h", sema::OMP_LIB)];
        let settings = Settings {
            goal,
            inputs: Vec::new(),
            output: None,
            module_folder: None,
            dependencies: None,
            source: source::Options { builtin_includes, ..Default::default() },
            language: sema::Options::default(),
            lowering: accc_lowering::Options::default(),
            backend: accc_backend::Options::default(),
            c_flags: Vec::new(),
            format: Format::Human { colour },
            warnings: true,
            silenced: Vec::new(),
            warnings_are_errors: false,
            remarks: false,
            line_markers: true,
            lists_macros: false,
            verbose: false,
            notices: Vec::new(),
        };
        Reader {
            words: words.into(),
            takes_any_name: false,
            settings,
            optimisation: None,
            targets: targets::Request::default(),
            arithmetic: arithmetic::Request::default(),
            checks: checks::Request::default(),
            standard: None,
            has_all_intrinsics: false,
            debugs_optimised_code: false,
            saves_locals: false,
            keeps_double: false,
            dependencies: Dependencies::default(),
            lists_dependencies: false,
        }
    }

    fn settle_language(&mut self) {
        self.settle_openmp();
        let language = &mut self.settings.language;
        language.standard = self.standard.filter(|_| !self.has_all_intrinsics);
        language.largest_automatic = match self.saves_locals {
            true => Some(0),
            false => language.largest_automatic.filter(|_| !self.checks.recursive),
        };
        let kinds = &mut language.kinds;
        kinds.real = kinds.for_real_4.filter(|_| kinds.real == 4).unwrap_or(kinds.real);
        kinds.double = kinds.double.filter(|_| !self.keeps_double).or(kinds.for_real_8);
    }

    fn finish(mut self) -> Result<Settings> {
        let mut settings = self.settings;
        let sources = settings.inputs.iter().filter_map(Input::source).count();
        let links = matches!(settings.goal, Goal::Link | Goal::Run(_));
        // The main program may lie in a library.
        let has_code = |input: &Input| !matches!(input, Input::LinkerOption(option) if !option.as_bytes().starts_with(b"-l"));
        if settings.goal != Goal::Libraries
            && (!settings.inputs.iter().any(has_code) || (sources == 0 && !links))
        {
            return Err(usage("no input files"));
        }
        match (&settings.output, &settings.goal) {
            (Some(_), Goal::Run(_)) => return Err(usage("`accc run` keeps no output, so it takes no `-o`")),
            (Some(_), _) if sources > 1 && !links => {
                return Err(usage("`-o` names one file, but each source has its own output"));
            }
            (Some(output), goal) if *goal != Goal::Preprocess && is_fortran(output) => {
                return Err(usage(format!(
                    "the output `{}` has the name of a Fortran source",
                    output.display()
                )));
            }
            (_, Goal::Run(_)) => settings.backend.cpu = settings.backend.cpu.or(Some("native".to_owned())),
            _ => {}
        }
        let debug = &mut settings.lowering.debug;
        settings.backend.optimisation =
            self.optimisation.unwrap_or(if debug.is_some() && !self.debugs_optimised_code { 0 } else { 2 });
        *debug = match *debug {
            Some(Detail::Variables) if settings.backend.optimisation == 0 => Some(Detail::Everything),
            given => given.or(self.targets.wants_lines.then_some(Detail::Lines)),
        };
        (settings.backend.line_tables, settings.language.keeps_names) = (debug.is_some(), debug.is_some());
        // The sanitizer would take the measuring of a region's loops for the program's own reads.
        settings.lowering.huge_pages = settings.backend.optimisation >= 2 && !settings.backend.sanitize;
        self.checks.apply(&mut settings);
        self.arithmetic.apply(&mut settings);
        let outdated = |card| {
            format!("`{card}` is older than any card that accc compiles for, so it is read as `sm_70`")
        };
        settings.notices.extend(self.targets.outdated.iter().map(outdated));
        settings.backend.unfused |= self.targets.unfused;
        settings.dependencies = self.lists_dependencies.then_some(self.dependencies);
        let has_regions = settings.source.openacc || settings.source.openmp == source::OpenMp::On;
        settings.backend.sanitize &= has_regions;
        if self.targets.settle_sharing(settings.language.stdpar) != Sharing::Separate {
            // Each launch then takes along the module variables that it needs.
            settings.silenced.push(Code::MissingDeclare);
        }
        if settings.backend.sanitize {
            settings.backend.targets = self.targets.with_emu_for_gpus();
        } else if has_regions {
            settings.backend.targets = self.targets.resolve(crate::machine::gpus)?;
        }
        Ok(settings)
    }
}
