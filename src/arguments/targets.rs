//! `-acc=` and `-gpu=`, and the older `-ta=`.

use accc_backend::{Gpu, Targets};

use super::flags::is_among;
use super::usage;
use crate::failure::Result;

/// For `-acc=gpu` on a machine without one. Newer NVIDIA cards run its PTX too.
const USUAL_GPU: Gpu = Gpu::Nvidia(80);

/// nvfortran's options of `-gpu=` that only tune, report, or allow what accc need not do.
const WITHOUT_EFFECT: &[&str] = &[
    "cuda*",
    "fastmath",
    "lineinfo",
    "loadcache:*",
    "maxregcount:*",
    "mem:separate*",
    "nomanaged",
    "nordc",
    "pinned",
    "ptxinfo",
    "rdc",
    "unroll",
];

#[derive(Default)]
pub(super) struct Request {
    targets: Targets,
    any_device_named: bool,
    gpu_named: bool,
    native_gpu_named: bool,
    /// `nofma`. Every device runs the same kernels, so it holds for all code.
    pub(super) unfused: bool,
}

impl Request {
    pub(super) fn devices(&mut self, list: &str) -> Result<()> {
        self.any_device_named = true;
        for name in list.split(',') {
            match name {
                "host" => self.targets.host = true,
                "multicore" => self.targets.multicore = true,
                "emu" => self.targets.emu = true,
                "gpu" => self.gpu_named = true,
                _ => {
                    return Err(usage(format!(
                        "`{name}` is not a device; `-acc=` takes host, multicore, gpu and emu"
                    )));
                }
            }
        }
        Ok(())
    }

    pub(super) fn gpus(&mut self, list: &str) -> Result<()> {
        for name in list.split(',') {
            match (name, Gpu::named(name)) {
                (_, Some(gpu)) => self.targets.gpus.push(gpu),
                ("native" | "ccnative", _) => self.native_gpu_named = true,
                ("fma" | "nofma", _) => self.unfused = name == "nofma",
                _ if is_among(name, WITHOUT_EFFECT) => {}
                _ => {
                    let known: Vec<_> = Gpu::all().map(|gpu| gpu.to_string()).collect();
                    return Err(usage(format!(
                        "`-gpu={name}` is not supported; `-gpu=` takes native, {}",
                        known.join(", ")
                    )));
                }
            }
        }
        Ok(())
    }

    pub(super) fn with_emu_for_gpus(self) -> Targets {
        Targets { emu: true, gpus: Vec::new(), ..self.targets }
    }

    /// As in `-ta=tesla:cc80,multicore`.
    pub(super) fn accelerators(&mut self, list: &str) -> Result<()> {
        list.replace("tesla:", "tesla,").replace("nvidia:", "nvidia,").split(',').try_for_each(|name| {
            match name {
                "host" | "multicore" => self.devices(name),
                "tesla" | "nvidia" => self.devices("gpu"),
                _ => self.gpus(name),
            }
        })
    }

    pub(super) fn resolve(self, find_gpus: impl Fn() -> Vec<Gpu>) -> Result<Targets> {
        let mut targets = self.targets;
        targets.multicore |= !self.any_device_named;
        if self.any_device_named && !self.gpu_named {
            targets.gpus.clear();
        } else if self.native_gpu_named || targets.gpus.is_empty() {
            let found = find_gpus();
            if found.is_empty() && self.native_gpu_named {
                return Err(usage("`-gpu=native` found no GPU in this machine"));
            }
            targets.gpus.extend(if found.is_empty() && self.gpu_named { vec![USUAL_GPU] } else { found });
        }
        targets.gpus.sort();
        targets.gpus.dedup();
        Ok(targets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether multicore is chosen, and which GPUs.
    fn chosen(devices: Option<&str>, gpus: Option<&str>, present: &[Gpu]) -> (bool, Vec<Gpu>) {
        let mut request = Request::default();
        devices.map(|list| request.devices(list)).transpose().unwrap();
        gpus.map(|list| request.gpus(list)).transpose().unwrap();
        let targets = request.resolve(|| present.to_vec()).unwrap();
        (targets.multicore, targets.gpus)
    }

    #[test]
    fn the_default_follows_the_machine() {
        assert_eq!(chosen(None, None, &[]), (true, vec![]));
        assert_eq!(chosen(None, None, &[Gpu::Nvidia(90)]), (true, vec![Gpu::Nvidia(90)]));
        assert_eq!(chosen(Some("gpu"), None, &[]), (false, vec![USUAL_GPU]));
    }

    #[test]
    fn the_older_spelling_names_devices_and_gpus_at_once() {
        let mut request = Request::default();
        request.accelerators("tesla:cc90,lineinfo,multicore").unwrap();
        let targets = request.resolve(Vec::new).unwrap();
        assert_eq!((targets.multicore, targets.gpus), (true, vec![Gpu::Nvidia(90)]));
        assert!(Request::default().accelerators("tesla:managed").is_err());
    }

    #[test]
    fn what_is_named_overrides_the_machine() {
        assert_eq!(chosen(None, Some("cc80,sm_80"), &[Gpu::Nvidia(90)]), (true, vec![Gpu::Nvidia(80)]));
        assert_eq!(chosen(Some("multicore"), Some("cc80"), &[Gpu::Nvidia(90)]), (true, vec![]));
    }
}
