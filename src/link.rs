//! Links objects with the runtime and the Fortran libraries, through the C compiler.

use std::ffi::OsString;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use accc_backend::{device_code, toolkit};

use crate::arguments::Settings;
use crate::failure::{Failure, Result, tell};
use crate::runtime::{self, Linking};
use crate::{output, probes, tools};

/// The linker lists there the files that it has read.
const INPUTS_FILE: &str = "inputs.d";

/// Marks the objects of `gcc -flto`. LLVM's linker would take them for empty, so they need the C compiler's own.
const ONLY_GCC_IR: &str = "__gnu_lto_slim";

/// Of the runtime, and of libgfortran.
type Choice = (Linking, Linking);

const STATIC: Choice = (Linking::Own, Linking::Own);
const SHARED: Choice = (Linking::Shared, Linking::Shared);

fn has(operands: &[OsString], options: &[&str]) -> bool {
    operands.iter().any(|operand| options.iter().any(|option| operand == option))
}

fn is_static(operands: &[OsString]) -> bool {
    has(operands, &["-static", "-static-pie"])
}

/// `operands` are the objects, libraries and linker options, in the user's order. The result is in `scratch`.
pub fn link(mut operands: Vec<OsString>, settings: &Settings, scratch: &Path) -> Result<PathBuf> {
    let (linked, is_library) = (scratch.join("linked"), has(&operands, &["-shared"]));
    let first_choice = match () {
        _ if is_static(&operands) => STATIC,
        _ if has(&operands, &["-shared", "-laccc"]) => SHARED,
        _ if has(&operands, &["-lgfortran"]) => (Linking::Own, Linking::Shared),
        _ => STATIC,
    };
    // accc names these itself: the system's libgfortran may be missing or too old.
    operands.retain(|it| it != "-laccc" && it != "-lgfortran" && !it.as_bytes().starts_with(b"-fuse-ld="));
    if settings.verbose {
        tell(&probes::link_report(&operands, is_static(&operands))?);
    }
    let mut report = run_linker(&operands, first_choice, &linked, settings.verbose)?;
    let loaded = loaded_libraries(scratch)?;
    let loads = |name: &str| {
        loaded.iter().any(|it| it.file_name().is_some_and(|it| it.as_bytes().starts_with(name.as_bytes())))
    };
    let may_load_more = report.calls_dlopen && !is_static(&operands);
    let choice = match (may_load_more || loads(runtime::SHARED_LIBRARY), loads("libgfortran.so")) {
        (true, _) => SHARED,
        (false, true) => (first_choice.0, Linking::Shared),
        (false, false) => first_choice,
    };
    // Only the linker knows which members of archives are used, so the device IR is read from its result.
    let libraries = if choice == SHARED { &loaded[..] } else { &[] };
    let objects = device_code::at_link(&linked, is_library, libraries, &settings.backend)?;
    operands.extend(write_objects(&scratch.join("device"), &objects)?);
    if !objects.is_empty() || choice != first_choice {
        report = run_linker(&operands, choice, &linked, settings.verbose)?;
    }
    tell(&report.printed);
    Ok(linked)
}

/// `--print-libs`.
pub fn libraries(options: &[OsString]) -> Result<Vec<OsString>> {
    let (own, io) = if is_static(options) { STATIC } else { SHARED };
    let mut words = runtime::libraries(&runtime::folder()?, own, io)?;
    words.extend(has(options, &["-lomp"]).then(|| "-lomp".into()));
    Ok(words)
}

/// Their names start with `stem`, which the linker's messages show.
pub fn write_objects(stem: &Path, objects: &[Vec<u8>]) -> Result<Vec<OsString>> {
    let write = |(number, object): (usize, &Vec<u8>)| {
        let mut path = stem.as_os_str().to_owned();
        path.push(if number == 0 { ".o".to_owned() } else { format!("-{number}.o") });
        fs::write(&path, object).map_err(Failure::cannot("write", Path::new(&path)))?;
        Ok(path)
    };
    objects.iter().enumerate().map(write).collect()
}

/// One object that holds them all.
pub fn merge(stem: &Path, mut objects: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    if objects.len() == 1 {
        return Ok(objects.remove(0));
    }
    let merged = stem.with_added_extension("merged");
    let mut command = Command::new(toolkit::lld()?);
    tools::run(command.args(["-r", "--threads=1", "-o"]).arg(&merged).args(write_objects(stem, &objects)?))?;
    fs::read(&merged).map_err(Failure::cannot("read", &merged))
}

/// For a running program: reads device IR, and prints a shared library.
pub fn late_code(target: &str, own_units: usize) -> Result<()> {
    let (scratch, mut section) = (output::scratch_folder()?, Vec::new());
    std::io::stdin().read_to_end(&mut section).map_err(Failure::cannot("read", Path::new("-")))?;
    let objects = device_code::at_run_time(&section, own_units, target)?;
    let library = scratch.path().join("library");
    let mut command = Command::new(tools::c_compiler()?);
    command.args(tools::linker_choice()?).args(["-shared", "-o"]).arg(&library);
    command.args(write_objects(&scratch.path().join("device"), &objects)?);
    // The program has loaded it already, and the loader knows it by its name or by its file.
    tools::run(command.args(libraries(&[])?))?;
    output::print(&fs::read(&library).map_err(Failure::cannot("read", &library))?)
}

/// The user's shared libraries, and all that they need.
fn loaded_libraries(scratch: &Path) -> Result<Vec<PathBuf>> {
    let list = scratch.join(INPUTS_FILE);
    let list = fs::read(&list).map_err(Failure::cannot("read", &list))?;
    let list = String::from_utf8_lossy(&list);
    // Each file has a rule of its own, in make's spelling.
    let mut shared: Vec<_> = list
        .lines()
        .filter_map(|line| line.strip_suffix(':'))
        .take_while(|file| !file.ends_with("/libaccc_runtime.a") && !file.ends_with(runtime::SHARED_LIBRARY))
        .filter(|file| is_shared(file))
        .filter(|file| !file.contains("/libm.so") && !file.contains("/libmvec.so"))
        .map(|file| Path::new(".").join(file.replace("\\ ", " ").replace("\\#", "#").replace("$$", "$")))
        .collect();
    if shared.is_empty() {
        return Ok(shared);
    }
    // One library may lie beside another that needs it, where the loader would not look.
    let folders = shared.iter().filter_map(|file| file.parent().map(Path::to_owned));
    let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let search = env::join_paths(folders.chain(env::split_paths(&others))).unwrap_or_default();
    let needed = Command::new("ldd").args(&shared).env("LD_LIBRARY_PATH", search).output();
    let needed = needed.map_err(Failure::cannot("run", Path::new("ldd")))?;
    for line in String::from_utf8_lossy(&needed.stdout).lines().filter_map(|line| line.strip_prefix('\t')) {
        // `NAME => PATH (ADDRESS)`, `PATH (ADDRESS)` or `NAME => not found`.
        let line =
            line.strip_suffix(" => not found").or(line.rsplit_once(" (").map(|it| it.0)).unwrap_or(line);
        shared.push(line.rsplit(" => ").next().unwrap_or(line).into());
    }
    Ok(shared)
}

fn link_command(
    operands: &[OsString],
    (own, io): Choice,
    linked: &Path,
    linker: &[OsString],
) -> Result<Command> {
    let scratch = linked.with_file_name("");
    let mut command = Command::new(tools::c_compiler()?);
    command.arg("-Wl,--gc-sections").args(operands).args(linker).arg("-Wl,--as-needed,--trace-symbol=dlopen");
    if own == Linking::Own {
        let installed = match io {
            Linking::Shared => runtime::folder_with(runtime::IO_LIBRARY),
            Linking::Own => runtime::folder_with("libomp.so").filter(|_| has(operands, &["-lomp"])),
        };
        command.args(installed.iter().flat_map(|folder| runtime::search_path(folder)));
        runtime::write_archives(&scratch)?;
        command.args(runtime::libraries(&scratch, own, io)?);
    } else {
        // Stored acc IR may call more of LLVM's library than the shared runtime has.
        command.args(runtime::libraries(&runtime::folder()?, own, io)?).arg(tools::intrinsics_library()?);
        command.args(["-lpthread", "-Wl,--exclude-libs,libflang_rt.runtime.a"]);
    }
    command.args(["-Xlinker", "--dependency-file", "-Xlinker"]).arg(scratch.join(INPUTS_FILE));
    // The C compiler's own temporary files go where ours do, and so are removed with them.
    command.arg("-o").arg(linked).env("TMPDIR", &scratch);
    Ok(command)
}

struct Report {
    succeeded: bool,
    printed: String,
    /// The user's own objects do.
    calls_dlopen: bool,
}

impl Report {
    fn of(result: Output) -> Report {
        let all = String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned();
        let is_trace =
            |line: &&str| line.contains("reference to dlopen") || line.contains("definition of dlopen");
        let (traces, others): (Vec<_>, Vec<_>) = all.split_inclusive('\n').partition(is_trace);
        let mut callers = traces.iter().filter_map(|line| Some(line.split_once(": reference to ")?.0));
        let calls_dlopen = callers.any(|file| !file.contains("/libaccc_runtime.a(") && !is_shared(file));
        Report { succeeded: result.status.success(), printed: others.concat(), calls_dlopen }
    }
}

fn is_shared(file: &str) -> bool {
    file.ends_with(".so") || file.contains(".so.")
}

fn run_linker(operands: &[OsString], choice: Choice, linked: &Path, verbose: bool) -> Result<Report> {
    let run = |linker: &[OsString]| {
        let mut command = link_command(operands, choice, linked, linker)?;
        let compiler = PathBuf::from(command.get_program());
        if verbose {
            let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
            // Autoconf passes over a line that starts so.
            tell(&format!("Driving: {} {}\n", compiler.display(), words.join(" ")));
        }
        command.output().map(Report::of).map_err(Failure::cannot("run", &compiler))
    };
    let trace = format!("-Wl,--trace-symbol={ONLY_GCC_IR}").into();
    let mut report = run(&[&tools::linker_choice()?[..], &[trace]].concat())?;
    if report.printed.contains(ONLY_GCC_IR) {
        report = run(&[])?;
    }
    if report.succeeded {
        return Ok(report);
    }
    let printed = report.printed;
    if printed.contains("undefined symbol: main\n") {
        return Err(Failure::new("no file holds a main program; `-c` compiles without linking"));
    }
    if printed.contains("unable to find library -l:libgfortran.") {
        return Err(Failure::new(tools::NO_IO_LIBRARY));
    }
    if printed.contains("unable to find library -lomp") {
        return Err(Failure::new(
            "OpenMP needs libomp.so: run `apt-get install libomp-22-dev`, and link without `-static`",
        ));
    }
    if printed.contains("undefined symbol: GOMP_") {
        return Err(Failure::new("some objects use OpenMP: link with `-fopenmp` too"));
    }
    if printed.contains("R_X86_64_PC32 out of range") || printed.contains("GOTPCRELX out of range") {
        return Err(Failure::new("static data takes over 2 GB: compile every file with `-mcmodel=medium`"));
    }
    let causes: Vec<_> = printed.lines().filter(|line| !line.starts_with("collect2:")).collect();
    Err(Failure::new(format!("linking failed\n{}", causes.join("\n"))))
}
