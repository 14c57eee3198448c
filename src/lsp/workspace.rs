//! Finds modules and procedures in the project's sources, so that nothing has to be built first.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use accc_frontend::sema::{self, ModuleSource};
use accc_frontend::source;
use accc_frontend::syntax::ast::UnitKind;
use accc_frontend::syntax::{self, Parsed};
use walkdir::WalkDir;

use crate::arguments::{Settings, is_fortran};

/// A root such as the home folder must not stall the editor.
const MOST_ENTRIES: usize = 200_000;

pub struct Workspace<'a> {
    settings: &'a Settings,
    /// Each with how deep it is searched.
    folders: BTreeSet<(PathBuf, usize)>,
    files: BTreeMap<PathBuf, File>,
}

/// A file is read only when a module is looked for, and parsed only if it seems to have that module.
#[derive(Default)]
struct File {
    unsaved: Option<Rc<str>>,
    modified: Option<SystemTime>,
    /// The words of the lines that may start a program unit.
    headings: OnceCell<BTreeSet<String>>,
    /// The modules that it defines, and those that it needs.
    modules: OnceCell<(Vec<ModuleSource>, Vec<String>)>,
}

pub fn needed_modules(parsed: &Parsed) -> Vec<String> {
    let parents = parsed.file.units.iter().filter_map(|unit| match &unit.kind {
        UnitKind::Submodule { ancestor, parent: Some(parent) } => {
            Some(format!("{}@{}", ancestor.text, parent.text))
        }
        UnitKind::Submodule { ancestor, parent: None } => Some(ancestor.text.clone()),
        _ => None,
    });
    parsed.file.used_modules.iter().map(|name| name.text.clone()).chain(parents).collect()
}

impl<'a> Workspace<'a> {
    pub fn new(roots: Vec<PathBuf>, settings: &'a Settings) -> Workspace<'a> {
        let folders = roots.into_iter().map(|root| (root, usize::MAX)).collect();
        Workspace { settings, folders, files: BTreeMap::new() }
    }

    /// Notices what has changed on disk. From now on the files directly in `folder` count too.
    pub fn scan(&mut self, folder: Option<PathBuf>) {
        self.folders.extend(folder.map(|folder| (folder, 1)));
        let mut known = std::mem::take(&mut self.files);
        self.files.extend(known.extract_if(.., |_, file| file.unsaved.is_some()));
        for (folder, depth) in &self.folders {
            let is_shown = |entry: &walkdir::DirEntry| {
                entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
            };
            let entries = WalkDir::new(folder).max_depth(*depth).into_iter().filter_entry(is_shown);
            for entry in entries.take(MOST_ENTRIES).flatten().filter(|entry| is_fortran(entry.path())) {
                let Some(metadata) = entry.path().metadata().ok().filter(|it| it.is_file()) else { continue };
                let modified = metadata.modified().ok();
                let same = known.remove(entry.path()).filter(|file| file.modified == modified);
                self.files
                    .entry(entry.into_path())
                    .or_insert(same.unwrap_or(File { modified, ..File::default() }));
            }
        }
    }

    pub fn edit(&mut self, path: &Path, text: Rc<str>) {
        self.files.insert(path.into(), File { unsaved: Some(text), ..File::default() });
    }

    pub fn close(&mut self, path: &Path) {
        self.files.insert(path.into(), File::default());
    }

    pub fn text(&self, path: &Path) -> Rc<str> {
        let unsaved = self.files.get(path).and_then(|file| file.unsaved.clone());
        unsaved.unwrap_or_else(|| source::read(path).unwrap_or_default().into())
    }

    pub fn parse_text(&self, path: &Path, text: &str) -> Parsed {
        syntax::parse_text(&path.to_string_lossy(), text, &self.settings.source)
    }

    pub fn parse_with_mentions(&self, path: &Path, text: &str) -> Parsed {
        syntax::parse_with_mentions(&path.to_string_lossy(), text, &self.settings.source)
    }

    pub fn source_options(&self) -> &source::Options {
        &self.settings.source
    }

    /// The sources that hold any of these pieces of lower-case text, in whatever case.
    pub fn files_with(&self, pieces: &[&str]) -> impl Iterator<Item = (&Path, Rc<str>)> {
        let files =
            self.files.keys().filter(|path| is_fortran(path)).map(|path| (path.as_path(), self.text(path)));
        files.filter(|(_, text)| {
            let text = text.to_ascii_lowercase();
            pieces.iter().any(|piece| text.contains(piece))
        })
    }

    pub fn parse(&self, path: &Path) -> Parsed {
        self.parse_text(path, &self.text(path))
    }

    /// The other files that may define a program unit, those nearest to `user` first.
    pub fn candidates(&self, name: &str, user: &Path) -> Vec<&Path> {
        let own_name = name.rsplit('@').next().unwrap_or(name);
        let files = self.files.iter().filter(|&(path, file)| {
            path != user && file.headings.get_or_init(|| headings(&self.text(path))).contains(own_name)
        });
        let mut paths: Vec<_> = files.map(|(path, _)| path.as_path()).collect();
        let shared = |path: &Path| path.iter().zip(user).take_while(|(ours, theirs)| ours == theirs).count();
        paths.sort_by_key(|path| (Reverse(shared(path)), path.iter().count()));
        paths
    }

    /// The modules named, and all that they use, as far as the workspace has them.
    pub fn modules(&self, user: &Path, names: &[String]) -> Vec<ModuleSource> {
        let (mut pending, mut seen, mut found) = (Vec::from_iter(names), BTreeSet::new(), Vec::new());
        while let Some(name) = pending.pop() {
            let defined_in = |path: &Path| {
                let (modules, needs) = self.files[path].modules.get_or_init(|| {
                    let parsed = self.parse(path);
                    let modules = parsed.file.units.iter().filter_map(ModuleSource::of);
                    (modules.collect(), needed_modules(&parsed))
                });
                Some((modules.iter().find(|module| module.name == *name)?, needs))
            };
            if seen.insert(name)
                && let Some((module, needs)) = self.candidates(name, user).into_iter().find_map(defined_in)
            {
                found.push(module.clone());
                pending.extend(needs);
            }
        }
        found
    }

    /// A module that has no source here may still have a file, as a library's does.
    pub fn options(&self, path: &Path, parsed: &Parsed) -> sema::Options {
        sema::Options {
            module_paths: self.settings.module_paths(path, Path::new(".")),
            module_sources: self.modules(path, &needed_modules(parsed)),
            ..self.settings.language.clone()
        }
    }
}

fn headings(text: &str) -> BTreeSet<String> {
    let text = text.to_ascii_lowercase();
    let is_heading =
        |line: &&str| ["module", "subroutine", "function"].iter().any(|word| line.contains(word));
    let words =
        text.lines().filter(is_heading).flat_map(|line| line.split(|it| !super::text::is_in_name(it)));
    words.map(str::to_owned).collect()
}
