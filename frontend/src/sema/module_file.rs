//! Module files.
//!
//! After a line with the format and a checksum of the rest, each line holds one module: its name, a blank, and its syntax tree as JSON,
//! without statements or positions. Whoever uses the module analyses those declarations again, so a module file
//! says exactly what the source says, directives included. The modules that it uses are in the file too.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Kinds;
use crate::syntax::ast::{self, DeclarationKind};

const MAGIC: &str = "accc module, format ";
/// Every later accc reads this format. So a change to the stored syntax tree needs serde defaults, or a higher number
/// and a migration.
const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct ModuleFile {
    name: String,
    contents: String,
}

impl ModuleFile {
    pub(super) fn new(name: &str, modules: &BTreeMap<&str, &str>) -> ModuleFile {
        let lines: String = modules.iter().map(|(name, text)| format!("{name} {text}\n")).collect();
        ModuleFile { name: name.into(), contents: format!("{MAGIC}{FORMAT},{}\n{lines}", checksum(&lines)) }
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
        if std::fs::read(&path).is_ok_and(|old| old == self.contents.as_bytes()) {
            return Ok(());
        }
        let mut file =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(self.contents.as_bytes())?;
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
        let name = super::import::module_name(unit)?;
        Some(ModuleSource { name, declarations: encode(unit, options.kinds).into() })
    }
}

fn checksum(lines: &str) -> String {
    format!(" checksum {:08x}", crc32fast::hash(lines.as_bytes()))
}

/// The text of a module file, or why it will not do.
fn checked(bytes: Vec<u8>) -> Result<String, &'static str> {
    const DAMAGED: &str = "it is damaged";
    if !MAGIC.bytes().zip(&bytes).all(|(ours, &its)| ours == its) {
        return Err("another compiler wrote it");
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
    /// The first file of that name, and why it will not do.
    Unusable(PathBuf, String),
    Missing,
}

pub(super) fn search(module: &str, folders: &[PathBuf]) -> Search {
    let mut outcome = Search::Missing;
    for path in folders.iter().map(|folder| folder.join(file_name(module))) {
        let why = match std::fs::read(&path).map(checked) {
            Ok(Ok(contents)) => return Search::Found(path, contents),
            Ok(Err(why)) => why.into(),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                continue;
            }
            Err(error) => error.to_string(),
        };
        if matches!(outcome, Search::Missing) {
            outcome = Search::Unusable(path, why);
        }
    }
    outcome
}
