//! Programs that check their own results.
//!
//! Comments in a program adjust its tests: `! flags: ...` adds options, `! devices: ...` names the only devices on
//! which it is right, `! a GPU stops: ...` gives its error where memory is separate, and `! ranks: N` builds it with `mpif90` and starts it with `mpirun`.

use libtest_mimic::Trial;

use crate::amd;
use crate::support::{ACCC, Folder, Outcome, Program, outcome, project, trial};

pub const CPU_DEVICES: &str = "-acc=host,multicore,emu";
pub const ALL_DEVICES: [&str; 2] = ["-acc=host,multicore,emu,gpu", "-gpu=sm_90"];
const NVIDIA_GPUS: [&str; 2] = ["sm_80", "sm_90"];
const SEEDS: [&str; 3] = ["1", "2", "3"];

#[derive(Clone, Copy)]
pub struct Device {
    pub name: &'static str,
    /// The variable that chooses how its warps run, and its value. A device with warps also takes a seed.
    pub warps: Option<(&'static str, &'static str)>,
}

/// `nvidia` is the simulator.
pub const DEVICES: [Device; 6] = [
    Device { name: "host", warps: None },
    Device { name: "multicore", warps: None },
    Device { name: "emu", warps: Some(("ACCC_EMU_WARP", "32")) },
    Device { name: "emu", warps: Some(("ACCC_EMU_WARP", "64")) },
    Device { name: "nvidia", warps: Some(("ACCC_SIM_WARPS", "locked")) },
    Device { name: "nvidia", warps: Some(("ACCC_SIM_WARPS", "independent")) },
];

impl Device {
    /// The words for `env` that choose it.
    pub fn settings(self, seed: &str) -> Vec<String> {
        let chosen = [
            ("ACC_DEVICE_TYPE", self.name),
            ("LD_LIBRARY_PATH", "."),
            ("ACCC_EMU_SEED", seed),
            ("ACCC_SIM_SEED", seed),
            // Fuses even the small loops of tests. `host` runs them apart, and in the version for any processor.
            if self.name == "host" { ("ACCC_VECTOR_BITS", "128") } else { ("ACCC_FUSION_KB", "0") },
        ];
        chosen.into_iter().chain(self.warps).map(|(name, value)| format!("{name}={value}")).collect()
    }
}

type Test = fn(&Program);

pub fn trials() -> Vec<Trial> {
    let samples: &[(&str, Test)] = &[
        ("O0", |program| runs_everywhere(program, "-O0")),
        ("O3", |program| runs_everywhere(program, "-O3")),
        ("nvidia", assembles_for_nvidia),
        ("amd", amd::links_soundly),
        ("acc_ir", survives_the_round_trip),
    ];
    let cases: &[(&str, Test)] = &[("O3", |program| runs_everywhere(program, "-O3"))];
    let regions: &[(&str, Test)] = &[("O2", is_right_in_separate_files)];
    let language: &[(&str, Test)] =
        &[("O0", |program| runs_on_host(program, "-O0")), ("O3", |program| runs_on_host(program, "-O3"))];
    let mut trials = Vec::new();
    for (group, folder, tests) in [
        ("samples", "samples", samples),
        ("openacc", "tests/openacc", samples),
        ("openmp", "tests/openmp", samples),
        ("card", "tests/card", &samples[..4]),
        ("regions", "tests/regions", regions),
        ("cases", "tests/cases", cases),
        ("language", "tests/language", language),
    ] {
        for program in Program::all_in(&project(folder)) {
            for &(name, test) in tests {
                let program = program.clone();
                trials.push(trial(format!("{group}::{}::{name}", program.name), move || test(&program)));
            }
        }
    }
    trials
}

/// Runs accc with the program's own flags, and not yet its files.
fn compiler(folder: &Folder, program: &Program) -> std::process::Command {
    let mut command = folder.command(if program.setting("ranks").is_empty() { ACCC } else { "mpif90" });
    command.env("OMPI_FC", ACCC).args(program.setting("flags"));
    command
}

pub fn try_build(program: &Program, flags: &[&str]) -> (Folder, Outcome) {
    let folder = Folder::with(&[]);
    folder.add_simulator();
    let built = outcome(compiler(&folder, program).args(flags).args(&program.files).args(["-o", "program"]));
    (folder, built)
}

pub fn build(program: &Program, flags: &[&str]) -> Folder {
    let (folder, built) = try_build(program, flags);
    built.expect_success();
    folder
}

pub fn run(folder: &Folder, program: &Program, device: Device, seed: &str) -> Outcome {
    let mut command = folder.command("env");
    command.args(device.settings(seed));
    if let [ranks] = program.setting("ranks").as_slice() {
        // Shared memory and loopback only, whoever runs the tests and on however few cores.
        let local = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo --allow-run-as-root --oversubscribe";
        command.args(["mpirun", "-n", ranks]).args(local.split(' '));
    }
    outcome(command.arg("./program"))
}

fn devices(program: &Program) -> Vec<Device> {
    let only = program.setting("devices");
    let chosen: Vec<_> =
        DEVICES.into_iter().filter(|device| only.is_empty() || only.contains(&device.name)).collect();
    assert!(!chosen.is_empty(), "`! devices:` names no device");
    chosen
}

fn runs_everywhere(program: &Program, level: &str) {
    let folder = build(program, &[level, ALL_DEVICES[0], ALL_DEVICES[1]]);
    for device in devices(program) {
        for seed in &SEEDS[..if device.name == "emu" { SEEDS.len() } else { 1 }] {
            run(&folder, program, device, seed).expect_ok();
        }
    }
}

/// Each file is compiled by itself, so that only module files pass between them.
fn is_right_in_separate_files(program: &Program) {
    let folder = Folder::with(&[]);
    folder.add_simulator();
    for file in &program.files {
        outcome(compiler(&folder, program).args(ALL_DEVICES).arg("-c").arg(file)).expect_success();
    }
    let objects = folder.names().into_iter().filter(|name| name.ends_with(".o"));
    outcome(compiler(&folder, program).args(ALL_DEVICES).args(objects).args(["-o", "program"]))
        .expect_success();
    for device in devices(program) {
        let ran = run(&folder, program, device, SEEDS[0]);
        match program.setting("a GPU stops").join(" ") {
            message if !message.is_empty() && device.warps.is_some() => ran.expect_failure(1, &message),
            _ => drop(ran.expect_ok()),
        }
    }
}

fn runs_on_host(program: &Program, level: &str) {
    run(&build(program, &[level, "-acc=host"]), program, DEVICES[0], SEEDS[0]).expect_ok();
}

pub fn ptxas() -> std::path::PathBuf {
    accc_backend::toolkit::libdevice().unwrap().ancestors().nth(3).unwrap().join("bin/ptxas")
}

/// The PTX is taken from the executable, where the device routines of all the files have been linked.
fn assembles_for_nvidia(program: &Program) {
    for gpu in NVIDIA_GPUS {
        let folder = build(program, &["-O3", "-acc=gpu", &format!("-gpu={gpu}")]);
        let executable = std::fs::read(folder.path("program")).unwrap();
        let texts = executable.split(|&byte| byte == 0).map(String::from_utf8_lossy);
        let images: Vec<_> = texts.filter(|text| text.contains(&format!("\n.target {gpu}"))).collect();

        assert!(
            !program.launches() || images.iter().any(|ptx| ptx.contains(".entry")),
            "the executable holds no kernel for {gpu}"
        );
        for ptx in images {
            folder.write("kernels.ptx", &ptx[ptx.find(".version").unwrap()..]);
            outcome(folder.command(ptxas()).args([&format!("-arch={gpu}"), "kernels.ptx"])).expect_success();
        }
    }
}

fn survives_the_round_trip(program: &Program) {
    let direct = build(program, &["-O0", CPU_DEVICES]);
    let mut files = Vec::new();
    for (number, source) in program.files.iter().enumerate() {
        let file = format!("{number}.mlir");
        outcome(compiler(&direct, program).args(["--emit=acc", "-o", &file]).arg(source)).expect_success();
        direct.run(&format!("mlir-opt-22 {file}")).expect_success();
        files.push(direct.path(&file));
    }
    let from_ir = build(&Program { files, ..program.clone() }, &["-O0", CPU_DEVICES]);
    for device in devices(program).into_iter().filter(|device| device.name != "nvidia") {
        let [expected, found] =
            [&direct, &from_ir].map(|folder| run(folder, program, device, SEEDS[0]).expect_ok());
        assert_eq!(expected, found, "on {}", device.name);
    }
}
