//! The simulator's environment variables.

use std::path::PathBuf;
use std::str::FromStr;

/// How the lanes of a warp take turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Warps {
    /// They meet again as early as they can. Lanes that spin give way to the others.
    InStep,
    /// Likewise, but they never give way, as on AMD's cards.
    Locked,
    /// They drift apart at random, as they may from sm_70 on.
    Independent,
}

impl FromStr for Warps {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        match name {
            "in-step" => Ok(Self::InStep),
            "locked" => Ok(Self::Locked),
            "independent" => Ok(Self::Independent),
            _ => Err(()),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) seed: u64,
    pub(crate) warps: Warps,
    pub(crate) finds_races: bool,
    /// How many instructions warps may run while global memory stays as it is and no thread ends.
    pub(crate) patience: u64,
    pub(crate) counts: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seed: 0, warps: Warps::InStep, finds_races: true, patience: 200_000_000, counts: None }
    }
}

impl Settings {
    pub(crate) fn from_environment() -> Result<Self, String> {
        let usual = Self::default();
        Ok(Self {
            seed: variable("ACCC_SIM_SEED")?.unwrap_or(usual.seed),
            warps: variable("ACCC_SIM_WARPS")?.unwrap_or(usual.warps),
            finds_races: variable::<u8>("ACCC_SIM_RACES")? != Some(0),
            patience: variable("ACCC_SIM_PATIENCE")?.unwrap_or(usual.patience),
            counts: variable("ACCC_SIM_COUNTS")?,
        })
    }
}

fn variable<T: FromStr>(name: &str) -> Result<Option<T>, String> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(|_| format!("{name} cannot be '{text}'"))).transpose()
}
