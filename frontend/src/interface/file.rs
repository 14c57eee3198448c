//! Finding, reading and writing module files.
//!
//! The first line has the format and a checksum of the rest. In format 2 the second has the heading as JSON, and the rest
//! is the interface as JSON, compressed with Zstandard.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::json::{decode, encode};
use super::{Heading, Interface};

const MAGIC: &str = "accc module, format ";
const FORMAT: u32 = 2;
const DAMAGED: &str = "it is damaged";

#[derive(Clone, Debug)]
pub struct ModuleFile {
    pub file_name: String,
    contents: Vec<u8>,
}

impl ModuleFile {
    pub(crate) fn new(interface: &Interface) -> ModuleFile {
        let mut rest = format!("{}\n", encode(&interface.heading)).into_bytes();
        rest.extend(
            zstd::bulk::compress(encode(interface).get().as_bytes(), 1).expect("it needs only memory"),
        );
        let first = format!("{MAGIC}{FORMAT},{}\n", checksum(&rest));
        ModuleFile {
            file_name: file_name(&interface.heading.module),
            contents: [first.into_bytes(), rest].concat(),
        }
    }

    /// Writes the file all at once; or not at all if it is up to date, so that nothing is rebuilt for it.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let path = folder.join(&self.file_name);
        if std::fs::read(&path).is_ok_and(|old| old == self.contents) {
            return Ok(());
        }
        let mut file =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(&self.contents)?;
        file.persist(path)?;
        Ok(())
    }
}

/// A submodule's name is `ancestor@name`.
fn file_name(module: &str) -> String {
    format!("{module}.{}", if module.contains('@') { "smod" } else { "mod" })
}

fn checksum(bytes: &[u8]) -> String {
    format!(" checksum {:08x}", crc32fast::hash(bytes))
}

/// A file that will not do.
pub(crate) struct Obstacle {
    pub path: PathBuf,
    pub why: String,
}

pub(crate) enum Search {
    Found(Opened),
    /// The first file that may be accc's. One further on could be out of date.
    Unusable(Obstacle),
    /// There is none of accc's, and this is the first of gfortran's.
    Gfortran(PathBuf),
    /// There are only other compilers' files, of which this is the first.
    Foreign(Obstacle),
    Missing,
}

/// A file of which the first line has been read.
pub(crate) struct Opened {
    pub path: PathBuf,
    format: u32,
    checksum: String,
    rest: BufReader<File>,
}

pub(crate) enum Contents {
    /// The lines of format 1.
    Declarations(String),
    Interface(Interface),
}

pub(crate) fn search(module: &str, folders: &[PathBuf]) -> Search {
    let (mut gfortran, mut foreign) = (None, None);
    for path in folders.iter().map(|folder| folder.join(file_name(module))).filter(|path| path.is_file()) {
        match open(&path) {
            Ok(Writer::Accc(opened)) => return Search::Found(opened),
            Ok(Writer::Gfortran) if !module.contains('@') => _ = gfortran.get_or_insert(path),
            Ok(_) => _ = foreign.get_or_insert(Obstacle { path, why: "another compiler wrote it".into() }),
            Err(error) => return Search::Unusable(Obstacle { path, why: error.to_string() }),
        }
    }
    gfortran.map(Search::Gfortran).or(foreign.map(Search::Foreign)).unwrap_or(Search::Missing)
}

pub(super) fn damaged() -> io::Error {
    io::Error::other(DAMAGED)
}

enum Writer {
    Accc(Opened),
    Gfortran,
    Other,
}

fn open(path: &Path) -> io::Result<Writer> {
    let (mut rest, mut line) = (BufReader::new(File::open(path)?), Vec::new());
    rest.read_until(b'\n', &mut line)?;
    if !MAGIC.bytes().zip(&line).all(|(ours, &its)| ours == its) {
        return Ok(if super::gfortran::recognises(&line) { Writer::Gfortran } else { Writer::Other });
    }
    let line = String::from_utf8_lossy(&line);
    let words = line.strip_prefix(MAGIC).ok_or_else(damaged)?.trim_end();
    let (format, checksum) = words.split_once(',').unwrap_or((words, ""));
    match format.parse() {
        Ok(format @ 1..=FORMAT) => {
            Ok(Writer::Accc(Opened { path: path.into(), format, checksum: checksum.into(), rest }))
        }
        Ok(0) | Err(_) => Err(damaged()),
        Ok(_) => Err(io::Error::other("a later version of accc wrote it")),
    }
}

impl Opened {
    /// Reads no more than that. Format 1 has none.
    pub fn heading(mut self) -> Result<Option<Heading>, Obstacle> {
        let mut line = String::new();
        if self.format == 1 {
            return Ok(None);
        }
        let heading = self.rest.read_line(&mut line).ok().and_then(|_| decode(&line));
        heading.map(Some).ok_or_else(|| self.obstacle(damaged()))
    }

    pub fn contents(mut self) -> Result<Contents, Obstacle> {
        let mut bytes = Vec::new();
        self.rest.read_to_end(&mut bytes).map_err(|error| self.obstacle(error))?;
        // A fuzzer cannot find checksums, and what lies behind them is what it should try.
        let is_intact = self.checksum == checksum(&bytes) || cfg!(fuzzing);
        let contents = match self.format {
            _ if !is_intact => None,
            1 => String::from_utf8(bytes).ok().map(Contents::Declarations),
            _ => interface(&bytes).map(Contents::Interface),
        };
        contents.ok_or_else(|| self.obstacle(damaged()))
    }

    fn obstacle(&self, error: io::Error) -> Obstacle {
        Obstacle { path: self.path.clone(), why: error.to_string() }
    }
}

fn interface(mut bytes: &[u8]) -> Option<Interface> {
    let mut heading = String::new();
    bytes.read_line(&mut heading).ok()?;
    // Nor can a fuzzer compress.
    let text =
        String::from_utf8(if cfg!(fuzzing) { bytes.into() } else { zstd::decode_all(bytes).ok()? }).ok()?;
    Some(Interface { heading: decode(&heading)?, ..decode(&text)? })
}
