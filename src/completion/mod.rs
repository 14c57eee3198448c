//! `accc completion SHELL`: a script that completes commands, options and diagnostic codes.

use accc_backend::Gpu;
use accc_frontend::diagnostic::Code;

use crate::failure::{Failure, Result};

const COMMANDS: &str = "run explain doctor lsp completion";
const SHELLS: &str = "bash zsh fish";
const SWITCHES: &str = "--help --version -o -c -S -E -I -J -D -U -L -l -O0 -O1 -O2 -O3 -g -w -v -Werror -MD -Minfo \
    -acc -noacc -stdpar -shared -cpp -fsyntax-only -ffast-math -ffixed-form -ffree-form -fdefault-real-8 \
    -fdefault-integer-8 -fimplicit-none -fno-automatic -Kieee -fsanitize=acc -march=native -mcmodel=medium \
    -static --print-libs";
const CHOICES: &[(&str, &str)] = &[
    ("-acc", "host multicore gpu emu"),
    ("-fcheck", "all array-temps bits bounds do mem pointer recursion"),
    ("-ffp-contract", "off on fast"),
    ("-ffpe-trap", "invalid zero overflow underflow inexact denormal"),
    ("-finit-real", "zero inf -inf nan snan"),
    ("--emit", "acc kernel gpu llvm ptx amdgcn"),
    ("--error-format", "human short json"),
];

fn options() -> Vec<String> {
    let choices =
        CHOICES.iter().flat_map(|(name, values)| values.split(' ').map(move |it| format!("{name}={it}")));
    let gpus = Gpu::all().map(|gpu| format!("-gpu={gpu}"));
    SWITCHES.split(' ').map(String::from).chain(choices).chain(gpus).collect()
}

pub fn script(shell: &str) -> Result<String> {
    let template = match shell {
        "bash" => include_str!("accc.bash"),
        "zsh" => include_str!("accc.zsh"),
        "fish" => include_str!("accc.fish"),
        _ => return Err(Failure::Usage("`accc completion` takes bash, zsh or fish".into())),
    };
    let codes: Vec<_> = Code::ALL.iter().map(|code| code.name()).collect();
    Ok(template
        .replace("@COMMANDS@", COMMANDS)
        .replace("@SHELLS@", SHELLS)
        .replace("@CODES@", &codes.join(" "))
        .replace("@OPTIONS@", &options().join(" ")))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_option_offered_is_accepted() {
        for option in super::options() {
            let parsed = crate::arguments::parse([&option, "a.o", "a.f90"].map(Into::into));
            assert!(parsed.is_ok(), "{option}");
        }
    }
}
