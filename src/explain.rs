//! `accc explain`: the manual's own section on a diagnostic code.

use accc_frontend::diagnostic::Code;

use crate::failure::{Failure, Result};

const MANUAL: &str = include_str!("../docs/diagnostic-codes.md");

pub fn list() -> String {
    Code::ALL.iter().map(|code| format!("{:18} {}\n", code.name(), code.summary())).collect()
}

pub fn code(name: &str) -> Result<String> {
    let section = MANUAL.split("\n## ").find_map(|section| section.strip_prefix(name)?.strip_prefix('\n'));
    let section = section.ok_or_else(|| {
        Failure::Usage(format!("`{name}` is not a diagnostic code; `accc explain` lists them"))
    })?;
    let (mut text, mut in_example) = (format!("{name}\n"), false);
    for line in section.trim_end().lines() {
        match line.starts_with("```") {
            true => in_example = !in_example,
            false => text += &format!("{}{line}\n", if in_example { "    " } else { "" }),
        }
    }
    Ok(text)
}
