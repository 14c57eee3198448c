//! Environment variables. An empty one counts as unset; a bad one ends the program.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::error::{Result, error};
use crate::selection::Kind;

pub(crate) struct Settings {
    /// `None` leaves the choice to the runtime.
    pub(crate) device_type: Option<Wanted>,
    pub(crate) device_number: Option<usize>,
    pub(crate) cores: Option<usize>,
    /// A launch on the CPU that touches less starts no chain.
    pub(crate) fusion_bytes: i64,
    pub(crate) vector_bits: i64,
    pub(crate) log_bytes: usize,
    pub(crate) profile: bool,
    pub(crate) trace: Option<String>,
    /// After a report of `-fsanitize=acc`.
    pub(crate) keep_going: bool,
    pub(crate) emu: EmuSettings,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Wanted {
    Kind(Kind),
    NotHost,
}

#[derive(Clone, Copy)]
pub(crate) struct EmuSettings {
    pub(crate) warp_size: usize,
    pub(crate) seed: u64,
    pub(crate) devices: usize,
    pub(crate) memory_bytes: usize,
    /// What each word of new memory holds.
    pub(crate) fill: u32,
}

/// A NaN as a real of either kind, and huge as an integer.
pub(crate) const NAN_FILL: u32 = 0x7ff7_a5a5;
/// For checks such as `abs(x - y) > tolerance`, which a NaN passes.
const FINITE_FILL: u32 = 0x41d5_a5a5;

const MIB: usize = 1 << 20;

pub(crate) fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        Settings::read(&|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
            .unwrap_or_else(|error| error.exit())
    });
    &SETTINGS
}

impl Settings {
    pub(crate) fn read(environment: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let text = |name| environment(name).map(|value| value.trim().to_owned()).filter(|it| !it.is_empty());
        let number = |name, range: RangeInclusive<usize>| {
            let Some(value) = text(name) else { return Ok(None) };
            let (low, high) = (range.start(), range.end());
            match value.parse() {
                Ok(number) if range.contains(&number) => Ok(Some(number)),
                _ => Err(error!("{name} is '{value}', but must be a whole number from {low} to {high}")),
            }
        };
        let warp_size = match text("ACCC_EMU_WARP").as_deref() {
            None | Some("32") => 32,
            Some("64") => 64,
            Some(other) => return Err(error!("ACCC_EMU_WARP is '{other}', but must be 32 or 64")),
        };
        let fill = match text("ACCC_EMU_FILL").as_deref() {
            None | Some("nan") => NAN_FILL,
            Some("finite") => FINITE_FILL,
            Some(other) => return Err(error!("ACCC_EMU_FILL is '{other}', but must be nan or finite")),
        };
        Ok(Self {
            device_type: text("ACC_DEVICE_TYPE").map_or(Ok(None), |name| device_type(&name))?,
            device_number: number("ACC_DEVICE_NUM", 0..=1023)?.or(number("OMP_DEFAULT_DEVICE", 0..=1023)
                .ok()
                .flatten()
                .filter(|_| crate::openmp::has_threads())),
            cores: number("ACC_NUM_CORES", 1..=4096)?,
            fusion_bytes: (number("ACCC_FUSION_KB", 0..=1 << 40)?.unwrap_or(1024) << 10) as i64,
            vector_bits: number("ACCC_VECTOR_BITS", 128..=512)?.unwrap_or(512) as i64,
            log_bytes: number("ACCC_OUTPUT_MB", 1..=4096)?.unwrap_or(16) * MIB,
            profile: number("ACCC_PROFILE", 0..=1)? == Some(1),
            trace: text("ACCC_TRACE"),
            keep_going: number("ACCC_KEEP_GOING", 0..=1)? == Some(1),
            emu: EmuSettings {
                warp_size,
                fill,
                seed: number("ACCC_EMU_SEED", 0..=usize::MAX)?.unwrap_or(0) as u64,
                devices: number("ACCC_EMU_DEVICES", 1..=16)?.unwrap_or(1),
                memory_bytes: number("ACCC_EMU_MEMORY_MB", 1..=1 << 24)?.unwrap_or(16 << 10) * MIB,
            },
        })
    }
}

fn device_type(name: &str) -> Result<Option<Wanted>> {
    match name.to_ascii_lowercase().as_str() {
        "default" => Ok(None),
        "not_host" => Ok(Some(Wanted::NotHost)),
        lower => match Kind::BY_PREFERENCE.into_iter().find(|kind| kind.name() == lower) {
            Some(kind) => Ok(Some(Wanted::Kind(kind))),
            None => {
                Err(error!("ACC_DEVICE_TYPE is '{name}', but must be host, multicore, nvidia, radeon or emu"))
            }
        },
    }
}
