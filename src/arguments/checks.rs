//! The flags that help to find a program's mistakes: `-fcheck=`, and `-finit-real=` with its family.

use accc_lowering::{Checks, InitialReal, InitialValues};

use super::{Settings, usage};
use crate::failure::Result;

const ALL: &str = "array-temps,bits,bounds,do,mem,pointer,recursion";

#[derive(Default)]
pub(super) struct Request {
    checks: Checks,
    initial: InitialValues,
    /// Every procedure may call itself.
    pub(super) recursive: bool,
}

impl Request {
    pub(super) fn switch(&mut self, flag: &str) -> bool {
        let initial = &mut self.initial;
        match flag {
            "-fbounds-check" | "-Mbounds" | "-C" => self.checks.bounds = true,
            "-fno-bounds-check" | "-Mnobounds" => self.checks.bounds = false,
            "-Mchkptr" | "-Mnochkptr" => self.checks.pointers = flag == "-Mchkptr",
            "-fcheck-array-temporaries" => self.checks.array_temporaries = true,
            "-frecursive" | "-Mrecursive" | "-Mreentrant" => self.recursive = true,
            "-fno-recursive" | "-Mnorecursive" | "-Mnoreentrant" => self.recursive = false,
            "-finit-derived" => initial.derived = true,
            "-finit-local-zero" => {
                (initial.integer, initial.real) = (Some(0), Some(InitialReal::Zero));
                (initial.logical, initial.character) = (Some(false), Some(0));
            }
            _ => return false,
        }
        true
    }

    pub(super) fn option(&mut self, name: &str, value: &str) -> Result<bool> {
        let takes = |choices: &str| usage(format!("`{name}=` takes {choices}, not `{value}`"));
        let (initial, word) = (&mut self.initial, value.to_ascii_lowercase());
        match name {
            "-fcheck" => {
                for check in value.split(',').filter(|check| !check.is_empty()) {
                    let (check, wanted) =
                        check.strip_prefix("no-").map_or((check, true), |check| (check, false));
                    for check in (if check == "all" { ALL } else { check }).split(',') {
                        self.check(check, wanted)
                            .ok_or_else(|| takes(&format!("all, {}", ALL.replace(',', ", "))))?;
                    }
                }
            }
            "-finit-integer" | "-Minit-integer" => {
                initial.integer = Some(value.parse().map_err(|_| takes("an integer"))?)
            }
            "-finit-character" => {
                initial.character = Some(value.parse().map_err(|_| takes("a code from 0 to 255"))?)
            }
            "-finit-logical" => initial.logical = Some(word.parse().map_err(|_| takes("true or false"))?),
            "-finit-real" | "-Minit-real" => {
                initial.real = Some(match word.as_str() {
                    "zero" => InitialReal::Zero,
                    "inf" => InitialReal::Infinity,
                    "-inf" => InitialReal::NegativeInfinity,
                    "nan" | "qnan" => InitialReal::QuietNan,
                    "snan" => InitialReal::SignallingNan,
                    _ => return Err(takes("zero, inf, -inf, nan or snan")),
                })
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn check(&mut self, name: &str, wanted: bool) -> Option<()> {
        let checks = &mut self.checks;
        match name {
            "array-temps" => checks.array_temporaries = wanted,
            "bits" => checks.bits = wanted,
            "bounds" => checks.bounds = wanted,
            "do" => checks.loops = wanted,
            "mem" => checks.allocation = wanted,
            "pointer" => checks.pointers = wanted,
            "recursion" => checks.recursion = wanted,
            _ => return None,
        }
        Some(())
    }

    pub(super) fn apply(self, settings: &mut Settings) {
        settings.lowering.checks =
            Checks { recursion: self.checks.recursion && !self.recursive, ..self.checks };
        settings.lowering.initial = self.initial;
    }
}
