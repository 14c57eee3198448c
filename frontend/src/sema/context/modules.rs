//! The modules that a file has met.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use typed_arena::Arena;

use super::symbol::{Handle, ScopeId, SymbolId};
use crate::interface::item::{Item, Key};
use crate::interface::{Interface, Record, Version};
use crate::sema::checked::Checked;
use crate::syntax::ast;

/// Keeps alive what scopes borrow, unless that is in the file.
#[derive(Default)]
pub struct Store {
    pub units: Arena<ast::Unit>,
    pub interfaces: Arena<Rc<Interface>>,
    pub items: Arena<Item>,
}

/// A submodule's name is `ancestor@name`.
#[derive(Default)]
pub struct Modules {
    /// Those that are ready for `use`. An error while one is loading, or if it failed to.
    pub loaded: HashMap<String, Checked<ScopeId>>,
    pub built_in: HashMap<String, ScopeId>,
    /// The scope of each module that declares a known item. It has no names until the module is loaded.
    pub homes: HashMap<String, ScopeId>,
    /// Those that the unit that is being read names.
    pub uses: Vec<String>,
    pub symbols: HashMap<Key, SymbolId>,
    pub keys: HashMap<Handle, Key>,
    /// The items of this file's modules that no interface has needed yet.
    pub unwritten: HashSet<Key>,
    pub written: HashMap<Key, Rc<Record>>,
    pub library: Library,
}

/// What has been read from module files.
#[derive(Default)]
pub struct Library {
    /// None while one is being read, or if it could not be.
    pub interfaces: HashMap<String, Option<Rc<Interface>>>,
    pub records: HashMap<Key, Rc<Record>>,
    pub versions: HashMap<String, Version>,
    /// The declarations that files of format 1 have brought, and what each text has become.
    pub carried: HashMap<String, Rc<str>>,
    pub resolved: HashMap<Rc<str>, Rc<Interface>>,
    pub read: Vec<PathBuf>,
}
