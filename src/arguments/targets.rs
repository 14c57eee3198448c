//! `-acc=` and `-gpu=`, and the older `-ta=`.

use accc_backend::{Gpu, Sharing, Targets};

use super::ignored::is_among;
use super::usage;
use crate::failure::Result;

/// For `-acc=gpu` on a machine without one. Newer NVIDIA cards run its PTX too.
const USUAL_GPU: Gpu = Gpu::Nvidia(80);

/// For `-foffload=amdgcn-amdhsa` on a machine without such a card.
const USUAL_AMD_CHIP: &str = "gfx90a";

/// nvfortran's options of `-acc=` that only report, or allow what accc need not do.
const ACC_WITHOUT_EFFECT: &str = "strict legacy autopar noautopar wait nowait routineseq noroutineseq routinepar \
    noroutinepar required norequired";

/// The same of `-gpu=`.
const WITHOUT_EFFECT: &str = "cuda* keep* ptxinfo fastmath math_uniform noflushz \
    loadcache:* maxregcount:* stacklimit:* tripcount:* nounified pinned rdc nordc lto nolto \
    unroll nounroll autocollapse noautocollapse safecache noimplicitsections llvm nollvm nvvm* gvmode nogvmode time";

#[derive(Default)]
pub(super) struct Request {
    targets: Targets,
    any_device_named: bool,
    gpu_named: bool,
    native_gpu_named: bool,
    amd_named: bool,
    sharing: Option<Sharing>,
    /// Cards that were named, and are too old.
    pub(super) outdated: Vec<String>,
    /// `nofma`. Every device runs the same kernels, so it holds for all code.
    pub(super) unfused: bool,
    pub(super) wants_lines: bool,
}

impl Request {
    pub(super) fn devices(&mut self, list: &str) -> Result<()> {
        for name in list.split(',').filter(|name| !name.is_empty() && !is_among(name, ACC_WITHOUT_EFFECT)) {
            self.any_device_named = true;
            match name {
                "host" => self.targets.host = true,
                "multicore" => self.targets.multicore = true,
                "emu" => self.targets.emu = true,
                "gpu" => self.gpu_named = true,
                "sync" => return Err(usage("`-acc=sync` is not supported: `async` clauses always hold")),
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
        for name in list.split(',').filter(|name| !name.is_empty()) {
            match (name, Gpu::named(name)) {
                (_, Some(gpu)) => self.targets.gpus.push(gpu),
                ("native" | "ccnative", _) => self.native_gpu_named = true,
                ("ccall" | "ccall-major", _) => self.targets.gpus.extend(Gpu::all().filter(
                    |gpu| matches!(gpu, Gpu::Nvidia(capability) if name == "ccall" || capability % 10 == 0),
                )),
                _ if let Some(card @ 20..130) = capability(name) => match Gpu::for_nvidia_card(card) {
                    Some(gpu) => self.targets.gpus.push(gpu),
                    None => {
                        self.outdated.push(name.to_owned());
                        self.targets.gpus.extend(Gpu::all().next())
                    }
                },
                ("managed" | "managed:intercept" | "nomanaged", _)
                    if self.sharing == Some(Sharing::Unified) => {}
                ("managed" | "managed:intercept" | "mem:managed", _) => self.sharing = Some(Sharing::Managed),
                _ if is_among(name, "unified mem:unified mem:unified:*") => {
                    self.sharing = Some(Sharing::Unified)
                }
                _ if is_among(name, "nomanaged mem:separate*") => self.sharing = Some(Sharing::Separate),
                ("fma" | "nofma", _) => self.unfused = name == "nofma",
                ("debug" | "lineinfo" | "nodebug" | "nolineinfo", _) => {
                    self.wants_lines = !name.starts_with("no")
                }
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

    /// As in `-foffload=nvptx-none,amdgcn-amdhsa` and `-foffload=amdgcn-amdhsa=-march=gfx90a`.
    pub(super) fn offload(&mut self, value: &str) -> Result<()> {
        let machines = if value.starts_with('-') { "" } else { value.split('=').next().unwrap_or_default() };
        for machine in machines.split(',').filter(|machine| !machine.is_empty()) {
            self.amd_named |= machine.starts_with("amdgcn");
            match machine {
                "default" => {}
                "disable" => self.devices("multicore")?,
                _ if is_among(machine, "nvptx nvptx-none amdgcn amdgcn-*") => {
                    self.devices("gpu,multicore")?
                }
                _ => {
                    let choices = "nvptx-none, amdgcn-amdhsa, default or disable";
                    return Err(usage(format!("`-foffload=` takes {choices}, not `{machine}`")));
                }
            }
        }
        self.offload_options(&value[machines.len()..])
    }

    /// The flags for GCC's device compilers, perhaps after `MACHINES=`.
    pub(super) fn offload_options(&mut self, value: &str) -> Result<()> {
        let flags = if value.starts_with('-') { value } else { value.split_once('=').unwrap_or_default().1 };
        for flag in flags.split_whitespace() {
            match flag.split_once('=') {
                Some(("-march" | "-misa" | "-march-map", card)) => self.gpus(card)?,
                Some(("-ffp-contract", mode)) => self.unfused = mode == "off",
                _ if is_among(
                    flag,
                    "-l* -O* -g* -ffast-math -mptx=* -mxnack* -msram-ecc* -mstack-size=*",
                ) => {}
                _ if super::ignored::has_no_effect(flag) => {}
                _ => return Err(usage(format!("`{flag}` is not supported for device code"))),
            }
        }
        Ok(())
    }

    /// Standard Fortran has no way to copy what a component leads to.
    pub(super) fn settle_sharing(&mut self, stdpar: bool) -> Sharing {
        self.targets.sharing =
            self.sharing.unwrap_or(if stdpar { Sharing::Implied } else { Sharing::Separate });
        self.targets.sharing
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
            let usual = if self.amd_named { Gpu::Amd(USUAL_AMD_CHIP.to_owned()) } else { USUAL_GPU };
            targets.gpus.extend(if found.is_empty() && self.gpu_named { vec![usual] } else { found });
        }
        targets.gpus.sort();
        targets.gpus.dedup();
        Ok(targets)
    }
}

/// 90 for `cc90`, `sm_90` and `sm_90a`.
fn capability(name: &str) -> Option<u32> {
    name.strip_prefix("sm_").or(name.strip_prefix("cc"))?.trim_end_matches(['a', 'f']).parse().ok()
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
        assert!(Request::default().accelerators("tesla:flushz").is_err());
    }

    #[test]
    fn lists_of_cards_are_read_as_other_compilers_read_them() {
        let nvidia = |capabilities: &[u32]| (true, capabilities.iter().copied().map(Gpu::Nvidia).collect());
        assert_eq!(chosen(Some("strict"), Some("cc60,,cc90a,keep"), &[]), nvidia(&[70, 90]));
        assert_eq!(chosen(None, Some("ccall-major,mem:separate"), &[]), nvidia(&[70, 80, 90, 100, 120]));
        for (value, chip) in
            [("amdgcn-amdhsa=-O3 -march=gfx942", "gfx942"), ("amdgcn-amdhsa", USUAL_AMD_CHIP)]
        {
            let mut request = Request::default();
            request.offload(value).unwrap();
            assert_eq!(request.resolve(Vec::new).unwrap().gpus, [Gpu::Amd(chip.to_owned())]);
        }
    }

    #[test]
    fn what_is_named_overrides_the_machine() {
        assert_eq!(chosen(None, Some("cc80,sm_80"), &[Gpu::Nvidia(90)]), (true, vec![Gpu::Nvidia(80)]));
        assert_eq!(chosen(Some("multicore"), Some("cc80"), &[Gpu::Nvidia(90)]), (true, vec![]));
    }
}
