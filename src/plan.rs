//! Takes the inputs of one command through the stages that it asks for.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use accc_backend::{Compiled, Module, Output};
use accc_frontend::diagnostic::{self, Diagnostic};
use accc_frontend::sema;
use accc_frontend::source::{self, SourceMap};
use accc_frontend::syntax::{self, Parsed};
use accc_frontend::tree;
use rayon::prelude::*;

use crate::arguments::{Goal, Input, Settings};
use crate::failure::{Failure, Result, tell, warn};
use crate::internal_error::{self, now_compiling};
use crate::{c_sources, dependencies, link, order, output};

/// An input, ready for the back end.
enum Checked {
    Fortran(Box<tree::Program>, SourceMap),
    AccIr,
    C,
}

fn needs_no_check(path: &Path) -> Option<Checked> {
    Input::is_acc_ir(path).then_some(Checked::AccIr).or(Input::is_c(path).then_some(Checked::C))
}

pub fn run(settings: &Settings) -> Result<ExitCode> {
    settings.notices.iter().filter(|_| settings.warnings).for_each(|notice| warn(notice, settings.format));
    if settings.goal == Goal::Libraries {
        let options = settings.inputs.iter().filter_map(|input| match input {
            Input::LinkerOption(it) => Some(it.clone()),
            _ => None,
        });
        let line = link::libraries(&options.collect::<Vec<_>>())?.join(" ".as_ref() as &OsStr);
        return output::print(&[line.as_encoded_bytes(), b"\n"].concat()).map(|()| ExitCode::SUCCESS);
    }
    let scratch = output::scratch_folder()?;
    let plan = Plan { settings, scratch: scratch.path() };
    let sources: Vec<_> = settings.inputs.iter().filter_map(Input::source).collect();
    for path in settings.inputs.iter().filter_map(Input::path) {
        fs::metadata(path).map_err(Failure::cannot("read", path))?;
        output::refuse_overwriting(&plan.destination(path), settings.inputs.iter().filter_map(Input::path))?;
    }
    if settings.goal == Goal::Preprocess {
        return plan.preprocess(&sources).map(|()| ExitCode::SUCCESS);
    }
    let makes_objects = matches!(settings.goal, Goal::Compile(Output::Object) | Goal::Link | Goal::Run(_));
    if let Some(path) = sources.iter().find(|path| Input::is_c(path) && !makes_objects) {
        return Err(Failure::Usage(format!(
            "`{}` is not Fortran, so it can only be compiled or linked",
            path.display()
        )));
    }
    let checked = plan.check(&sources)?;
    if matches!(settings.goal, Goal::Check | Goal::Dependencies) {
        return Ok(ExitCode::SUCCESS);
    }
    let compiled: Vec<_> =
        sources.par_iter().zip(checked).map(|(path, checked)| plan.compile(path, checked)).collect();
    let compiled = plan.all(compiled)?;
    if !matches!(settings.goal, Goal::Link | Goal::Run(_)) {
        for (path, parts) in sources.iter().zip(compiled) {
            output::write(&plan.destination(path), &link::merge(&plan.scratch.join("part"), parts)?)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    let linked = link::link(plan.link_operands(compiled)?, settings, plan.scratch)?;
    if let Goal::Run(arguments) = &settings.goal {
        return execute(&linked, arguments);
    }
    let bytes = fs::read(&linked).map_err(Failure::cannot("read", &linked))?;
    output::write_executable(&plan.destination(&linked), &bytes).map(|()| ExitCode::SUCCESS)
}

struct Plan<'a> {
    settings: &'a Settings,
    scratch: &'a Path,
}

impl Plan<'_> {
    /// Where the result of compiling `source` goes; `-` is standard output.
    fn destination(&self, source: &Path) -> PathBuf {
        let named_after_source =
            |extension| Path::new(source.file_name().unwrap_or_default()).with_extension(extension);
        self.settings.output.clone().unwrap_or_else(|| match self.settings.goal {
            Goal::Link => "a.out".into(),
            Goal::Compile(Output::Object) => named_after_source("o"),
            Goal::Compile(Output::Assembly) => named_after_source("s"),
            _ => "-".into(),
        })
    }

    /// Reports every failure, not only the first.
    fn all<T>(&self, results: Vec<Result<T>>) -> Result<Vec<T>> {
        let count = results.len();
        let reported =
            results.into_iter().map(|result| result.map_err(|failure| failure.report(self.settings.format)));
        let values: Vec<_> = reported.flatten().collect();
        if values.len() == count { Ok(values) } else { Err(Failure::Reported) }
    }

    fn report(&self, diagnostics: &[Diagnostic], sources: &SourceMap) -> Result<()> {
        let shown: Vec<_> = self.settings.shown(diagnostics).collect();
        tell(&diagnostic::render(&shown, sources, self.settings.format));
        if shown.iter().any(Diagnostic::is_error) { Err(Failure::Reported) } else { Ok(()) }
    }

    fn preprocess(&self, sources: &[&Path]) -> Result<()> {
        for path in sources {
            now_compiling(path);
            let text = source::read(path).map_err(Failure::cannot("read", path))?;
            let file = source::preprocess(&path.to_string_lossy(), &text, &self.settings.source);
            self.report(&file.diagnostics, &file.sources)?;
            self.note_inputs(path, &file.sources, &[], &[])?;
            let text =
                if self.settings.lists_macros { file.macros } else { file.text(self.settings.line_markers) };
            output::write(&self.destination(path), &source::bytes_of(&text))?;
        }
        Ok(())
    }

    /// Protects the files that compiling `path` read, and lists them for make if that is asked for.
    fn note_inputs(
        &self,
        path: &Path,
        sources: &SourceMap,
        modules: &[PathBuf],
        written: &[PathBuf],
    ) -> Result<()> {
        let included = sources.files().iter().map(|file| Path::new(&file.name));
        let inputs: Vec<_> = included.chain(modules.iter().map(PathBuf::as_path)).collect();
        let destination = self.destination(path);
        output::refuse_overwriting(&destination, inputs.iter().copied())?;
        let Some(options) = &self.settings.dependencies else { return Ok(()) };
        // Where no object is made, the rule is for the one that `-c` would make.
        let usual_object = Path::new(path.file_name().unwrap_or_default()).with_extension("o");
        let (object, file) = match self.settings.goal {
            Goal::Dependencies => (usual_object, destination),
            _ if destination == Path::new("-") => (usual_object.clone(), usual_object.with_extension("d")),
            _ => (destination.clone(), destination.with_extension("d")),
        };
        // Ninja refuses a rule from `-MD` that has targets which it does not know.
        let modules = if self.settings.goal == Goal::Dependencies { written } else { &[] };
        dependencies::write(options, &object, modules, options.file.as_ref().unwrap_or(&file), &inputs)
    }

    /// Runs the front end, and writes module files. A file is not analysed if one that it needs has errors.
    fn check(&self, sources: &[&Path]) -> Result<Vec<Checked>> {
        let fortran: Vec<_> =
            sources.iter().copied().enumerate().filter(|(_, path)| needs_no_check(path).is_none()).collect();
        let parse = |&(_, path): &(usize, &Path)| {
            now_compiling(path);
            syntax::parse_file(path, &self.settings.source).map_err(Failure::cannot("read", path))
        };
        let parsed = self.all(fortran.par_iter().map(parse).collect())?;
        let needs = order::needs(&parsed.iter().collect::<Vec<_>>());
        let order = order::sorted(&needs).map_err(|(first, second)| {
            let [first, second] = [first, second].map(|file| fortran[file].1.display());
            Failure::new(format!("`{first}` and `{second}` each need a module of the other"))
        })?;
        let mut parsed: Vec<_> = parsed.into_iter().map(Some).collect();
        let mut checked: Vec<_> = sources.iter().map(|path| needs_no_check(path)).collect();
        for file in order {
            let (position, path) = fortran[file];
            let Some(parsed) = parsed[file].take() else { continue };
            let result = if needs[file].iter().all(|&needed| checked[fortran[needed].0].is_some()) {
                self.analyse(path, parsed)
            } else {
                self.report(&parsed.diagnostics, &parsed.sources).and(Err(Failure::Reported))
            };
            checked[position] = match result {
                Err(Failure::Reported) => None,
                result => Some(result?),
            };
        }
        checked.into_iter().collect::<Option<_>>().ok_or(Failure::Reported)
    }

    fn analyse(&self, path: &Path, parsed: Parsed) -> Result<Checked> {
        now_compiling(path);
        let usual_folder =
            if matches!(self.settings.goal, Goal::Run(_)) { self.scratch } else { Path::new(".") };
        let module_folder = self.settings.module_folder.as_deref().unwrap_or(usual_folder);
        let module_paths = self.settings.module_paths(path, usual_folder);
        let analysis =
            sema::analyse(parsed, &sema::Options { module_paths, ..self.settings.language.clone() });
        self.report(&analysis.diagnostics, &analysis.sources)?;
        let program = analysis.program.ok_or(Failure::Reported)?;
        let written: Vec<_> = analysis.modules.iter().map(|it| module_folder.join(&it.file_name)).collect();
        self.note_inputs(path, &analysis.sources, &analysis.used, &written)?;
        for module in &analysis.modules {
            output::uninterrupted(|| module.write(module_folder))
                .map_err(Failure::cannot("write a module file in", module_folder))?;
        }
        Ok(Checked::Fortran(Box::new(program), analysis.sources))
    }

    /// A module cannot leave its thread, so it is made and compiled in one step. An object comes in parts.
    fn compile(&self, path: &Path, checked: Checked) -> Result<Vec<Vec<u8>>> {
        now_compiling(path);
        if let Checked::C = checked {
            return Ok(vec![c_sources::compile(path, &self.destination(path), self.settings, self.scratch)?]);
        }
        let module = self.lower(path, &checked)?;
        let stage = match self.settings.goal {
            Goal::AccIr => return Ok(vec![module.to_text(true).into_bytes()]),
            Goal::Compile(stage) => stage,
            _ => Output::Object,
        };
        // A large program's tree is worth freeing before LLVM runs.
        let checked = self.settings.remarks.then_some(checked);
        let Compiled { bytes, images, remarks } =
            accc_backend::compile(module, &self.settings.backend, stage)?;
        if let Some(Checked::Fortran(program, sources)) = &checked {
            self.report(&crate::remarks::located(&remarks, program, sources), sources)?;
        }
        Ok([bytes].into_iter().chain(images).collect())
    }

    fn lower(&self, path: &Path, checked: &Checked) -> Result<Module> {
        let Checked::Fortran(program, sources) = checked else {
            let text = fs::read(path).map_err(Failure::cannot("read", path))?;
            return Ok(accc_backend::read_acc_ir(&text, &path.to_string_lossy())?);
        };
        let module = accc_lowering::lower(program, sources, &self.settings.lowering)
            .or_else(|errors| self.report(&errors, sources).and(Err(Failure::Reported)))?;
        // `--emit=acc` shows the IR even if it is faulty.
        if self.settings.goal != Goal::AccIr
            && let Err(fault) = module.verify()
        {
            let place = fault.position.map(|(file, line, column)| format!("{file}:{line}:{column}"));
            internal_error::stop(place, &fault.message);
        }
        Ok(module)
    }

    /// `objects` has one entry for each source among the inputs.
    fn link_operands(&self, objects: Vec<Vec<Vec<u8>>>) -> Result<Vec<OsString>> {
        let (mut objects, mut operands) = (objects.into_iter(), Vec::new());
        for (position, input) in self.settings.inputs.iter().enumerate() {
            match input {
                Input::Source(source) => {
                    let stem = format!("{position}-{}", source.file_stem().unwrap_or_default().display());
                    operands.extend(link::write_objects(
                        &self.scratch.join(stem),
                        &objects.next().unwrap_or_default(),
                    )?);
                }
                Input::Binary(path) => operands.push(Path::new(".").join(path).into()),
                Input::LinkerOption(option) => operands.push(option.clone()),
            }
        }
        Ok(operands)
    }
}

/// The exit status is the program's, as a shell would give it.
fn execute(program: &Path, arguments: &[OsString]) -> Result<ExitCode> {
    let status = Command::new(program).args(arguments).status().map_err(Failure::cannot("run", program))?;
    if let Some(signal) = status.signal() {
        let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
        tell(&format!("accc: the program was ended by {name}\n"));
    }
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}
