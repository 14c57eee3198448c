//! The names that a debugger shows, where the rest of the tree has resolved them away.

use std::collections::{HashMap, HashSet};

use super::{Entity, ProcId, Value, VarId};
use crate::source::Span;

/// Empty unless the options ask for it.
#[derive(Debug, Default)]
pub struct Names {
    /// Those that the program has declared, and not the compiler.
    pub variables: HashSet<VarId>,
    /// The modules and submodules of this file.
    pub modules: Vec<ModuleNames>,
    /// The procedures whose text is in this file.
    pub procedures: HashMap<ProcId, ProcedureNames>,
}

#[derive(Debug)]
pub struct ModuleNames {
    /// For a submodule, its ancestor's.
    pub name: String,
    pub span: Span,
    pub variables: Vec<VarId>,
    pub constants: Vec<(Entity, Value)>,
}

#[derive(Debug)]
pub struct ProcedureNames {
    pub module: Option<String>,
    /// Its `end` statement.
    pub end: Span,
    pub constants: Vec<(Entity, Value)>,
    /// What it sees of other modules, by the module that declares it.
    pub used: Vec<UsedModule>,
}

#[derive(Debug)]
pub struct UsedModule {
    pub name: String,
    /// It gives too many names to list. Those that are renamed, or that this file refers to, are listed all the same.
    pub is_whole: bool,
    /// Each name here, with that in the module.
    pub names: Vec<(String, String)>,
}
