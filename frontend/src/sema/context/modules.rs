//! The modules that a file has met.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::symbol::ScopeId;
use crate::sema::checked::Checked;
use crate::sema::module_file::ModuleFile;
use crate::tree::Effects;

#[derive(Default)]
pub struct Modules {
    /// By name, which for a submodule is `ancestor@name`. An error while it is loading, or if it failed to.
    pub loaded: HashMap<String, Checked<ScopeId>>,
    pub built_in: HashMap<String, ScopeId>,
    /// The encoded declarations of each module that is loaded, and the modules that it uses.
    pub entries: HashMap<String, (Rc<str>, Vec<String>)>,
    /// Copies that came inside the files of the modules that use them.
    pub carried: HashMap<String, Rc<str>>,
    /// The modules used by the unit that is being read.
    pub needs: Vec<String>,

    pub defined: Vec<ModuleFile>,
    pub read: Vec<PathBuf>,
    /// From the files that were read, by link name.
    pub effects: HashMap<String, Effects>,
}
