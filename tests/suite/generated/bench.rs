//! Builds generated programs with gfortran and with accc, and compares what they print.

use super::program::Node;
use crate::programs::{ALL_DEVICES, DEVICES, Device};
use crate::support::{Folder, Outcome, project};

/// A compiler with its options, and the library as it has compiled it.
struct Build {
    command: String,
    library: Folder,
}

impl Build {
    /// Each file is compiled by itself, so that only module files pass between them.
    fn new(command: String, files: &[&str]) -> Build {
        let library = Folder::with(&[]);
        for name in files.iter().map(|stem| format!("{stem}.f90")) {
            std::fs::copy(project("tests/suite/generated/library").join(&name), library.path(&name)).unwrap();
            library.run(&format!("{command} -c {name}")).expect_success();
        }
        Build { command, library }
    }

    /// Makes `a.out` from `p.f90`.
    fn run(&self, folder: &Folder) -> Outcome {
        let objects = self.library.names().into_iter().filter(|name| name.ends_with(".o"));
        let objects: Vec<_> = objects.map(|name| self.library.path(&name).display().to_string()).collect();
        let modules = self.library.path("");
        folder.run(&format!("{} -I{} p.f90 {}", self.command, modules.display(), objects.join(" ")))
    }
}

pub struct Bench {
    oracle: Build,
    builds: Vec<(Build, Vec<Device>)>,
    /// The programs are subroutines.
    needs_main: bool,
}

impl Bench {
    /// `only` is empty, or holds some devices and then one level of optimisation, to save time.
    pub fn new(library: &[&str], only: &[String]) -> Bench {
        let accc = std::env::var("ACCC_UNDER_TEST").unwrap_or_else(|_| "accc".into());
        let build = |options: String| Build::new(format!("{accc} {options}"), library);
        let builds = match only {
            [] => {
                let everywhere =
                    |level| (build(format!("{level} {}", ALL_DEVICES.join(" "))), DEVICES.to_vec());
                // The programs are right, so a report of the sanitizer is a false one.
                let sanitized =
                    (build("-O0 -fsanitize=acc".into()), vec![Device { name: "emu", warps: None }]);
                vec![sanitized, everywhere("-O0"), everywhere("-O3")]
            }
            [names @ .., level] => {
                let devices =
                    DEVICES.into_iter().filter(|device| names.iter().any(|name| name == device.name));
                let targets = names.join(",").replace("nvidia", "gpu");
                vec![(build(format!("{level} -acc={targets} -gpu=sm_90")), devices.collect())]
            }
        };
        let oracle = Build::new("gfortran -fcheck=bounds -ffree-line-length-none".into(), library);
        Bench { oracle, builds, needs_main: !library.is_empty() }
    }

    pub fn disagreement(&self, programs: &[(u64, Node)]) -> Option<String> {
        let mut text: String = programs.iter().map(|(_, program)| program.to_string()).collect();
        if self.needs_main {
            text.extend(programs.iter().map(|(seed, _)| format!("call seed_{seed}\n")));
            text.push_str("end\n");
        }
        let folder = Folder::with(&[("p.f90", &text)]);
        folder.add_simulator();
        self.oracle.run(&folder).expect_success();
        let expected = folder.run("./a.out").expect_success();
        self.builds.iter().find_map(|(build, devices)| {
            let built = build.run(&folder);
            if !built.succeeded() {
                return Some(built.to_string());
            }
            devices.iter().find_map(|device| {
                let settings = device.settings(&programs[0].0.to_string()).join(" ");
                let found = folder.run(&format!("env {settings} ./a.out"));
                (!found.succeeded() || found.stdout != expected)
                    .then(|| format!("after {}, expected\n{expected}from {found}", build.command))
            })
        })
    }
}
