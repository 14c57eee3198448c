//! What the driver asks of the back end.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// 0 to 3.
    pub optimisation: u8,
    pub fast_math: bool,
    /// Every product is rounded before it is added.
    #[serde(default)]
    pub unfused: bool,
    /// The host's arithmetic raises the exceptions of the operations that the program reaches, and no others.
    #[serde(default)]
    pub exact_exceptions: bool,
    /// An LLVM processor name or `native`; the baseline of the architecture without one.
    pub cpu: Option<String>,
    /// Extensions of the instruction set beyond the processor's, by LLVM's names. One after `-` is taken away.
    #[serde(default)]
    pub extensions: Vec<String>,
    pub line_tables: bool,
    /// Static data may exceed 2 GB.
    pub large_data: bool,
    /// `-fsanitize=acc`, for which `targets` must have emu and no GPU.
    pub sanitize: bool,
    pub targets: Targets,
}

/// What the program may run on. All of them off is a program without OpenACC.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    pub host: bool,
    pub multicore: bool,
    pub emu: bool,
    pub gpus: Vec<Gpu>,
    #[serde(default)]
    pub sharing: Sharing,
}

/// Which of the host's memory GPUs and emu use in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Sharing {
    #[default]
    Separate,
    /// `Managed`, for a program that has not asked for it.
    Implied,
    /// The heap.
    Managed,
    Unified,
}

impl Targets {
    pub(crate) fn need_device_code(&self) -> bool {
        self.emu || !self.gpus.is_empty()
    }

    pub(crate) fn manages_heap(&self) -> bool {
        self.sharing != Sharing::Separate && self.need_device_code()
    }

    pub(crate) fn bits(&self) -> i64 {
        use accc_abi::targets::{EMU, GPU, HOST, IMPLIED, MANAGED, MULTICORE, UNIFIED};
        let sharing = match self.sharing {
            Sharing::Implied => MANAGED | IMPLIED,
            Sharing::Managed => MANAGED,
            Sharing::Unified => MANAGED | UNIFIED,
            Sharing::Separate => 0,
        };
        let chosen =
            [(self.host, HOST), (self.multicore, MULTICORE), (self.emu, EMU), (!self.gpus.is_empty(), GPU)];
        chosen.into_iter().filter_map(|(on, bit)| on.then_some(bit)).sum::<i64>()
            | if self.manages_heap() { sharing } else { 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Gpu {
    /// The compute capability: 90 for `sm_90`.
    Nvidia(u32),
    /// As in `gfx942`.
    Amd(String),
}

const NVIDIA_CAPABILITIES: [u32; 9] = [70, 75, 80, 86, 87, 89, 90, 100, 120];
const AMD_CHIPS: [&str; 8] =
    ["gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1101", "gfx1102"];

impl Gpu {
    /// Reads `sm_90`, `cc90` or `gfx942`.
    pub fn named(name: &str) -> Option<Gpu> {
        match name.strip_prefix("sm_").or(name.strip_prefix("cc")) {
            Some(number) => {
                number.parse().ok().filter(|number| NVIDIA_CAPABILITIES.contains(number)).map(Gpu::Nvidia)
            }
            None => AMD_CHIPS.contains(&name).then(|| Gpu::Amd(name.to_owned())),
        }
    }

    /// A card runs the PTX of any older capability.
    pub fn for_nvidia_card(capability: u32) -> Option<Gpu> {
        NVIDIA_CAPABILITIES.into_iter().rfind(|&known| known <= capability).map(Gpu::Nvidia)
    }

    pub fn all() -> impl Iterator<Item = Gpu> {
        NVIDIA_CAPABILITIES
            .map(Gpu::Nvidia)
            .into_iter()
            .chain(AMD_CHIPS.map(|chip| Gpu::Amd(chip.to_owned())))
    }
}

impl std::fmt::Display for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Gpu::Nvidia(capability) => write!(f, "sm_{capability}"),
            Gpu::Amd(chip) => f.write_str(chip),
        }
    }
}

/// The stage whose result [`crate::compile`] returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Object,
    Assembly,
    Llvm,
    /// The host's code and the kernels, before any is made for a device.
    Kernel,
    /// The module's own kernels in the gpu dialect. Like the next two, it is for the first fitting GPU of the options,
    /// or for `sm_90` or `gfx942`.
    Gpu,
    Ptx,
    Amdgcn,
}
