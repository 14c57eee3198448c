//! gfortran's module files, of formats 15 (GCC 8 to 14) and 16, as interfaces.
//!
//! A file is gzip over a line of heading and eight lists. What accc cannot lay out or call as gfortran does still becomes
//! an item, with a refusal, so that only its use is an error. Wherever a function gives `None`, the file is damaged.

mod bound;
mod constant;
mod data;
mod items;
mod names;
mod procedure;
mod symbol;
mod text;

use std::io::{self, Read};

use self::items::Translator;
pub use self::names::BuiltIn;
use super::{Heading, Interface, Names, Version};

const GZIP: [u8; 2] = [0x1f, 0x8b];
const HEADING: &str = "GFORTRAN module version '";
const FORMATS: [&str; 2] = ["15", "16"];
/// A small file can claim to unpack to any size. MPI's largest has 2 MB.
const MAX_BYTES: u64 = 256 << 20;

/// Whether a file that starts so is gfortran's. Until GCC 4.9 they were not compressed.
pub fn recognises(start: &[u8]) -> bool {
    start.starts_with(&GZIP) || start.starts_with(HEADING.as_bytes())
}

pub fn version(bytes: &[u8]) -> Version {
    Version { declarations: crc32fast::hash(bytes), effects: None, is_gfortran: true }
}

pub fn interface(module: &str, bytes: &[u8], built_in: &mut BuiltIn) -> io::Result<Interface> {
    let damaged = super::file::damaged;
    let mut text = String::new();
    match bytes.starts_with(&GZIP) {
        true => flate2::read::GzDecoder::new(bytes).take(MAX_BYTES).read_to_string(&mut text),
        false => (&mut &*bytes).read_to_string(&mut text),
    }
    .map_err(|_| damaged())?;
    let (heading, lists) = text.split_once('\n').ok_or_else(damaged)?;
    let (format, _) = heading.strip_prefix(HEADING).and_then(|it| it.split_once('\'')).ok_or_else(damaged)?;
    if !FORMATS.contains(&format) {
        let format = format.escape_debug();
        return Err(io::Error::other(format!(
            "gfortran wrote it in format {format}, and accc reads formats 15 and 16, which GCC 8 to 15 write"
        )));
    }
    let heading = Heading { module: module.into(), version: version(bytes), uses: Default::default() };
    let lists = text::parse(lists).ok_or_else(damaged)?;
    translate(heading, &lists, format == "15", built_in).ok_or_else(damaged)
}

fn translate(
    heading: Heading,
    lists: &[text::Node],
    is_15: bool,
    built_in: &mut BuiltIn,
) -> Option<Interface> {
    // The last before the symbols has OpenMP's reductions.
    let [operators, defined_operators, generics, commons, equivalences, .., symbols, names] = lists else {
        return None;
    };
    let mut translator = Translator::new(symbols.list()?, is_15)?;
    translator.note_shared_storage(commons.list()?, equivalences.list()?)?;
    let tables = [operators.list()?, defined_operators.list()?, generics.list()?, names.list()?];
    let exports = names::exports(&mut translator, tables, built_in)?;
    let names = Names { exports, ..Names::default() };
    Some(Interface { heading, names, items: translator.records(), versions: Default::default() })
}
