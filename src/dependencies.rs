//! The rule for make that `-M` and `-MD` write.

use std::path::{Path, PathBuf};

use crate::arguments::Dependencies;
use crate::failure::Result;
use crate::output;

/// `sources` starts with the compiled file, and goes on with its includes and the module files that it read.
pub fn write(
    options: &Dependencies,
    object: &Path,
    modules: &[PathBuf],
    path: &Path,
    sources: &[&Path],
) -> Result<()> {
    let target = options.target.clone().unwrap_or_else(|| escaped(object));
    let target = modules.iter().map(|module| escaped(module) + " ").collect::<String>() + &target;
    let mut names = Vec::new();
    for name in sources.iter().filter(|source| source.is_file()).map(|source| escaped(source)) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let mut rule = format!("{target}: {}\n", names.join(" \\\n  "));
    if options.phony {
        rule.extend(names.iter().skip(1).map(|name| format!("{name}:\n")));
    }

    output::refuse_overwriting(path, sources.iter().copied())?;
    output::write(path, rule.as_bytes())
}

fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:")
}
