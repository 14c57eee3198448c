use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::Trial;
use tempfile::TempDir;

pub const ACCC: &str = env!("CARGO_BIN_EXE_accc");
/// Only there to end a test that hangs.
const SECONDS_UNTIL_KILLED: &str = "120";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A test fails by panicking.
pub fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// One test for each function named.
macro_rules! trials {
    ($group:literal: $($name:ident,)*) => {
        vec![$($crate::support::trial(concat!($group, "::", stringify!($name)), $name),)*]
    };
}
pub(crate) use trials;

/// A Fortran file, or a folder of them that make one program.
#[derive(Clone)]
pub struct Program {
    pub name: String,
    pub files: Vec<PathBuf>,
    pub text: String,
}

fn sorted_entries(folder: &Path) -> Vec<PathBuf> {
    let entries =
        fs::read_dir(folder).unwrap_or_else(|cause| panic!("cannot read {}: {cause}", folder.display()));
    let mut paths: Vec<_> =
        entries.map(|entry| std::path::absolute(entry.unwrap().path()).unwrap()).collect();
    paths.sort();
    paths
}

impl Program {
    pub fn all_in(folder: &Path) -> Vec<Program> {
        sorted_entries(folder).iter().filter_map(|path| Program::at(path)).collect()
    }

    fn at(path: &Path) -> Option<Program> {
        let mut files = if path.is_dir() { sorted_entries(path) } else { vec![path.to_owned()] };
        let extensions = ["f", "for", "f90", "f95", "f03", "f08"];
        files.retain(|file| {
            extensions.iter().any(|known| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(known)))
        });
        let text = files.iter().map(|file| accc_frontend::source::read(file).unwrap()).collect();
        let name = path.file_stem()?.to_string_lossy().into_owned();
        (!files.is_empty()).then_some(Program { name, files, text })
    }

    pub fn launches(&self) -> bool {
        ["parallel", "kernels", "serial"]
            .iter()
            .any(|word| self.text.to_lowercase().contains(&format!("$acc {word}")))
    }

    /// The words of a comment such as `! flags: -r8` or `! devices: emu`.
    pub fn setting(&self, name: &str) -> Vec<&str> {
        let start = format!("! {name}:");
        self.text
            .lines()
            .filter_map(|line| line.strip_prefix(&start))
            .flat_map(str::split_whitespace)
            .collect()
    }
}

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    command: String,
}

impl Outcome {
    pub fn succeeded(&self) -> bool {
        self.status == Some(0)
    }

    /// Returns the standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert!(self.succeeded(), "{self}");
        self.stdout
    }

    #[track_caller]
    pub fn expect_ok(self) -> String {
        assert!(
            self.stdout.lines().last().is_some_and(|last| last.trim() == "ok"),
            "`ok` was not printed last by {self}"
        );
        self.expect_success()
    }

    #[track_caller]
    pub fn expect_failure(self, status: i32, message: &str) {
        assert!(
            self.status == Some(status) && self.stderr.contains(message),
            "expected status {status} and {message:?} from {self}"
        );
    }
}

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\nstatus {:?}\n{}{}", self.command, self.status, self.stdout, self.stderr)
    }
}

/// A temporary folder in which commands run.
pub struct Folder(TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }

    pub fn names(&self) -> Vec<String> {
        sorted_entries(self.0.path())
            .iter()
            .map(|path| path.file_name().unwrap().to_string_lossy().into_owned())
            .collect()
    }

    /// With `LD_LIBRARY_PATH=.`, programs that run here then find the simulator in place of any card.
    pub fn add_simulator(&self) {
        let library = std::env::current_exe().unwrap().with_file_name("libaccc_simulator.so");
        std::os::unix::fs::symlink(library, self.path("libcuda.so.1")).unwrap();
    }

    /// A command that sees none of the user's own settings for accc's programs.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.arg(SECONDS_UNTIL_KILLED).arg(program).current_dir(self.0.path());
        for name in [
            "ACC_DEVICE_TYPE",
            "ACC_DEVICE_NUM",
            "ACCC_EMU_WARP",
            "ACCC_EMU_SEED",
            "ACCC_SIM_RACES",
            "ACCC_SIM_COUNTS",
            "ACCC_FUSION_KB",
            "ACCC_VECTOR_BITS",
            "ACCC_PROFILE",
            "ACCC_TRACE",
        ] {
            command.env_remove(name);
        }
        command
    }

    /// Runs a line whose words hold no blanks. `accc` is the one under test.
    pub fn run(&self, line: &str) -> Outcome {
        let words: Vec<_> = line.split_whitespace().map(|word| word.replace("{accc}", ACCC)).collect();
        outcome(self.command(if words[0] == "accc" { ACCC } else { &words[0] }).args(&words[1..]))
    }
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    Outcome { status: output.status.code(), stdout, stderr, command: format!("{command:?}") }
}
