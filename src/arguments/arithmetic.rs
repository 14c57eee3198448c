//! The flags that say how exact floating-point arithmetic is, and which of its exceptions stop the program.

use accc_lowering::exceptions::*;

use super::{Settings, usage};
use crate::failure::Result;

/// gfortran's names, then nvfortran's.
const TRAPS: &[(&str, u8)] = &[
    ("invalid", INVALID),
    ("zero", DIVIDE_BY_ZERO),
    ("overflow", OVERFLOW),
    ("underflow", UNDERFLOW),
    ("inexact", INEXACT),
    ("precision", INEXACT),
    ("denormal", DENORMAL),
    ("fp", INVALID | DIVIDE_BY_ZERO | OVERFLOW),
    ("inv", INVALID),
    ("divz", DIVIDE_BY_ZERO),
    ("ovf", OVERFLOW),
    ("unf", UNDERFLOW),
    ("denorm", DENORMAL),
];

#[derive(Default)]
pub(super) struct Request {
    pub(super) fast: bool,
    /// `-Kieee`, which holds whatever else is given.
    strict: bool,
    unfused: bool,
    /// The program looks at flags, changes modes or uses signalling NaNs, perhaps in another file.
    observes_state: bool,
    traps: u8,
    flush_to_zero: bool,
    denormals_are_zero: bool,
}

impl Request {
    pub(super) fn switch(&mut self, flag: &str) -> bool {
        match flag {
            "-ffast-math" | "-Mfprelaxed" => self.fast = true,
            "-fno-fast-math"
            | "-Mnofprelaxed"
            | "-fno-unsafe-math-optimizations"
            | "-fno-finite-math-only" => self.fast = false,
            "-Kieee" | "-Knoieee" => self.strict = flag == "-Kieee",
            "-Mfma" | "-fma" => self.unfused = false,
            "-Mnofma" | "-nofma" | "-mno-fma" => self.unfused = true,
            "-frounding-math" | "-fsignaling-nans" | "-ftrapping-math" => self.observes_state = true,
            "-Mflushz" | "-Mnoflushz" => self.flush_to_zero = flag == "-Mflushz",
            "-Mdaz" | "-Mnodaz" => self.denormals_are_zero = flag == "-Mdaz",
            _ => return false,
        }
        true
    }

    pub(super) fn option(&mut self, name: &str, value: &str) -> Result<bool> {
        match (name, value) {
            ("-ffp-contract", "off" | "on" | "fast") => self.unfused = value == "off",
            ("-ffp-contract", _) => {
                return Err(usage(format!("`{name}=` takes off, on or fast, not `{value}`")));
            }
            // Only some operations may be relaxed, and accc relaxes all or none.
            ("-Mfprelaxed", _) => {}
            ("-ffpe-trap" | "-Ktrap", _) => {
                for word in value.split(',').filter(|word| !word.is_empty()) {
                    self.traps = match TRAPS.iter().find(|(known, _)| *known == word) {
                        Some((_, bits)) => self.traps | bits,
                        None if word == "none" => 0,
                        None => {
                            let known: Vec<_> = TRAPS.iter().map(|&(known, _)| known).collect();
                            return Err(usage(format!(
                                "`{name}=` takes {} and none, not `{word}`",
                                known.join(", ")
                            )));
                        }
                    };
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn apply(self, settings: &mut Settings) {
        let (lowering, backend) = (&mut settings.lowering, &mut settings.backend);
        backend.fast_math = self.fast && !self.strict;
        backend.unfused = self.unfused || self.strict;
        backend.exact_exceptions = self.observes_state || self.traps != 0;
        lowering.traps = self.traps;
        (lowering.flush_to_zero, lowering.denormals_are_zero) = (self.flush_to_zero, self.denormals_are_zero);
    }
}
