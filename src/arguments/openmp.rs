//! `-fopenmp` and its other spellings.

use accc_frontend::source::OpenMp;

use super::{Input, Reader, usage};
use crate::failure::Result;

/// libomp comes before the user's libraries, so that those which were built for libgomp find their routines in it too.
const LINK: [&str; 3] = ["-Wl,--push-state,--no-as-needed", "-lomp", "-Wl,--pop-state"];

impl Reader {
    pub(super) fn openmp_flag(&mut self, flag: &str) -> Result<bool> {
        let mode = &mut self.settings.source.openmp;
        match flag {
            "-fopenmp" | "-qopenmp" | "-mp" | "-fopenmp=libomp" => *mode = OpenMp::On,
            "-fno-openmp" | "-nomp" | "-Mnoopenmp" if *mode == OpenMp::On => *mode = OpenMp::Off,
            "-fopenmp-simd" | "-qopenmp-simd" if *mode == OpenMp::Off => *mode = OpenMp::Simd,
            "-fno-openmp-simd" if *mode == OpenMp::Simd => *mode = OpenMp::Off,
            "-fno-openmp" | "-nomp" | "-Mnoopenmp" | "-fopenmp-simd" | "-qopenmp-simd"
            | "-fno-openmp-simd" => {}
            _ => {
                let Some(list) = flag.strip_prefix("-mp=") else { return Ok(false) };
                *mode = OpenMp::On;
                for word in list.split(',') {
                    match word {
                        "gpu" => self.targets.devices("gpu,multicore")?,
                        "multicore" => self.targets.devices(word)?,
                        "align" | "noalign" | "autopar" | "noautopar" | "nonuma" => {}
                        _ => return Err(usage(format!("`-mp=` takes gpu or multicore, not `{word}`"))),
                    }
                }
            }
        }
        Ok(true)
    }

    pub(super) fn settle_openmp(&mut self) {
        self.settings.source.expects_device_data = self.settings.language.stdpar;
        if self.settings.source.openmp == OpenMp::On {
            // Each thread needs its own local variables.
            self.checks.recursive = true;
            self.settings.inputs.splice(0..0, LINK.map(|word| Input::LinkerOption(word.into())));
        }
    }
}
