//! Module files.
//!
//! After a line with the format and a checksum of the rest, each line holds one module: its name, a blank, and its syntax tree as JSON,
//! without statements, locals or positions. Whoever uses the module analyses those declarations again, so a module file
//! says exactly what the source says, directives included. The modules that it uses are in the file too.
//! A last line may hold the effects of its own procedures. Without it they are unknown.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Kinds;
use crate::syntax::ast::{self, DeclarationKind};
use crate::tree::Effects;

const MAGIC: &str = "accc module, format ";
/// Every later accc reads this format. So a change to the stored syntax tree needs serde defaults, or a higher number
/// and a migration.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct ModuleFile {
    name: String,
    /// All but the first.
    lines: String,
}

/// In place of a module's name, it starts the line of effects, which are by link name.
pub(super) const EFFECTS: &str = "!effects";

impl ModuleFile {
    pub(super) fn new(name: &str, modules: &BTreeMap<&str, &str>) -> ModuleFile {
        ModuleFile {
            name: name.into(),
            lines: modules.iter().map(|(name, text)| format!("{name} {text}\n")).collect(),
        }
    }

    pub(super) fn add_effects(&mut self, effects: &BTreeMap<&str, Effects>) {
        if !effects.is_empty() {
            self.lines +=
                &format!("{EFFECTS} {}\n", serde_json::to_string(effects).expect("effects are plain data"));
        }
    }

    /// `ancestor@name` for a submodule.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn file_name(&self) -> String {
        file_name(&self.name)
    }

    /// Writes the file all at once; or not at all if it is up to date, so that nothing is rebuilt for it.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let path = folder.join(self.file_name());
        let contents = format!("{MAGIC}{FORMAT},{}\n{}", checksum(&self.lines), self.lines);
        if std::fs::read(&path).is_ok_and(|old| old == contents.as_bytes()) {
            return Ok(());
        }
        let mut file =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(contents.as_bytes())?;
        file.persist(path)?;
        Ok(())
    }
}

/// A module as its source declares it, for use before anything is compiled.
#[derive(Clone, Debug, PartialEq)]
pub struct ModuleSource {
    /// `ancestor@name` for a submodule.
    pub name: String,
    pub(super) declarations: std::sync::Arc<str>,
}

impl ModuleSource {
    /// None for a unit that is neither a module nor a submodule.
    pub fn of(unit: &ast::Unit, options: &super::Options) -> Option<ModuleSource> {
        let name = super::declarations::modules::module_name(unit)?;
        Some(ModuleSource { name, declarations: encode(unit, options.kinds).into() })
    }
}

fn checksum(lines: &str) -> String {
    format!(" checksum {:08x}", crc32fast::hash(lines.as_bytes()))
}

const FOREIGN: &str = "another compiler wrote it";

/// The text of a module file, or why it will not do.
fn checked(bytes: Vec<u8>) -> Result<String, &'static str> {
    const DAMAGED: &str = "it is damaged";
    if !MAGIC.bytes().zip(&bytes).all(|(ours, &its)| ours == its) {
        return Err(FOREIGN);
    }
    let text = String::from_utf8(bytes).map_err(|_| DAMAGED)?;
    let (heading, lines) = text.strip_prefix(MAGIC).and_then(|it| it.split_once('\n')).ok_or(DAMAGED)?;
    let (format, sum) = heading.split_once(',').unwrap_or((heading, ""));
    if format.parse::<u32>().map_err(|_| DAMAGED)? > FORMAT {
        return Err("a later version of accc wrote it");
    }
    // A fuzzer cannot find checksums, and what lies behind them is what it should try.
    if sum == checksum(lines) || cfg!(fuzzing) { Ok(text) } else { Err(DAMAGED) }
}

fn file_name(module: &str) -> String {
    format!("{module}.{}", if module.contains('@') { "smod" } else { "mod" })
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) kinds: Kinds,
    pub(super) unit: ast::Unit,
}

pub(super) fn encode(module: &ast::Unit, kinds: Kinds) -> String {
    let mut unit = outline(module);
    unit.contains = module.contains.iter().map(outline).collect();
    for procedure in &mut unit.contains {
        let name = procedure.name.as_ref().map(|name| &name.text);
        let names_itself = |argument: &ast::ClauseArgument| match &argument.value {
            ast::ClauseValue::Expr(ast::Expr { kind: ast::ExprKind::Name(named), .. }) => Some(named) == name,
            _ => false,
        };
        procedure.declarations.retain(|declaration| match &declaration.kind {
            DeclarationKind::Directive(it) => {
                it.kind == ast::DirectiveKind::Routine && it.arguments.iter().all(names_itself)
            }
            _ => true,
        });
        super::locals::remove(procedure);
    }
    serde_json::to_string(&Entry { kinds, unit }).expect("a syntax tree has nothing that JSON cannot hold")
}

/// A unit with only its heading and declarations.
fn outline(unit: &ast::Unit) -> ast::Unit {
    let declarations = unit.declarations.iter().filter(|it| !matches!(it.kind, DeclarationKind::Data(_)));
    ast::Unit {
        kind: unit.kind.clone(),
        name: unit.name.clone(),
        declarations: declarations.cloned().collect(),
        body: Vec::new(),
        contains: Vec::new(),
        span: unit.span,
        end: unit.end,
    }
}

pub(super) fn entry(text: &str) -> Option<Entry> {
    decode(text).filter(|Entry { kinds, .. }| kinds.exist())
}

/// Whether two entries declare the same, though different versions of accc may have written them.
pub(super) fn agree(first: &str, second: &str) -> bool {
    let current = |text| entry(text).map(|it| encode(&it.unit, it.kinds));
    first == second || current(first) == current(second)
}

fn decode<T: for<'de> Deserialize<'de>>(text: &str) -> Option<T> {
    let mut reader = serde_json::Deserializer::from_str(text);
    // A long sum or concatenation is a deep tree.
    reader.disable_recursion_limit();
    T::deserialize(&mut reader).ok()
}

/// A copy of a unit from another file, whose positions would mean nothing in this one.
pub(super) fn without_spans(unit: &ast::Unit) -> Option<ast::Unit> {
    decode(&serde_json::to_string(unit).ok()?)
}

/// Each module in a file: its name and its encoded declarations.
pub(super) fn entries(contents: &str) -> impl Iterator<Item = (&str, &str)> {
    contents.lines().skip(1).filter_map(|line| line.split_once(' '))
}

pub(super) enum Search {
    Found(PathBuf, String),
    /// The first file that may be accc's, and why it will not do. One further on could be out of date.
    Unusable(PathBuf, String),
    /// There are only other compilers' files, of which this is the first.
    Foreign(PathBuf),
    Missing,
}

impl Search {
    /// The file that was met and will not do, and why.
    pub(super) fn obstacle(&self) -> Option<(&Path, &str)> {
        match self {
            Search::Unusable(path, why) => Some((path, why)),
            Search::Foreign(path) => Some((path, FOREIGN)),
            Search::Found(..) | Search::Missing => None,
        }
    }
}

pub(super) fn search(module: &str, folders: &[PathBuf]) -> Search {
    let mut foreign = None;
    for path in folders.iter().map(|folder| folder.join(file_name(module))).filter(|path| path.is_file()) {
        match std::fs::read(&path).map(checked) {
            Ok(Ok(contents)) => return Search::Found(path, contents),
            Ok(Err(FOREIGN)) => foreign = foreign.or(Some(path)),
            Ok(Err(why)) => return Search::Unusable(path, why.into()),
            Err(error) => return Search::Unusable(path, error.to_string()),
        }
    }
    foreign.map_or(Search::Missing, Search::Foreign)
}
