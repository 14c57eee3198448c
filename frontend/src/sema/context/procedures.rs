//! What is kept about procedures until their bodies are analysed.

use std::collections::HashMap;

use super::symbol::ScopeId;
pub use crate::interface::item::WAY_OUT;
use crate::source::Span;
use crate::syntax::ast::{self, UnitKind};
use crate::tree::{Linkage, ProcId, Procedure};

/// The text of a procedure, and the scope that holds its names.
#[derive(Clone, Copy)]
pub struct Definition<'a> {
    pub unit: &'a ast::Unit,
    pub scope: ScopeId,
    /// Its heading has an error, so calls to it cannot be checked.
    pub broken: bool,
}

#[derive(Default)]
pub struct Procedures<'a> {
    pub definitions: HashMap<ProcId, Definition<'a>>,
    /// The procedures that this file defines outside any module.
    pub externals: HashMap<String, ProcId>,
    /// Procedures of built-in modules that are used, and so need a body.
    pub wanted: Vec<ProcId>,
    /// The function that stands for each specific intrinsic that is passed or pointed at.
    pub intrinsic_procedures: HashMap<String, ProcId>,
}

pub fn entries(unit: &ast::Unit) -> Option<&ast::Entries> {
    heading(unit)?.entries.as_deref()
}

pub fn blank_procedure(name: &str, link_name: String, span: Span) -> Procedure {
    Procedure {
        name: name.into(),
        link_name,
        linkage: Linkage::Import,
        span,
        host: None,
        has_closures: false,
        uses_ieee_state: false,
        dummies: Vec::new(),
        result: None,
        implicit_interface: false,
        pure: false,
        elemental: false,
        recursive: false,
        bind_c: false,
        gfortran_name: None,
        body: None,
        routine: None,
        effects: None,
    }
}

pub fn heading(unit: &ast::Unit) -> Option<&ast::Heading> {
    match &unit.kind {
        UnitKind::Subroutine(heading) | UnitKind::Function(heading) => Some(heading),
        _ => None,
    }
}
