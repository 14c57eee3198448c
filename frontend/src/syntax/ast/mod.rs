//! The syntax tree: what was written, before any name is resolved. Names are in lower case.
//!
//! Coarrays, parameterised derived types and `pause` are refused by the parser and have no node.

mod acc;
mod declaration;
mod expression;
pub mod omp;
mod statement;

pub use acc::*;
pub use declaration::*;
pub use expression::*;
pub use statement::*;

use serde::{Deserialize, Serialize};

use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub value: u32,
    pub span: Span,
}

impl Label {
    /// The `continue` that stands for an `entry` has a label from here up, which no program can write.
    pub const FIRST_OF_ENTRIES: u32 = 1 << 31;

    pub fn is_of_entry(self) -> bool {
        self.value >= Label::FIRST_OF_ENTRIES
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub units: Vec<Unit>,
    /// `routine(name)` directives between program units. One without a name is moved into the procedure that follows.
    pub directives: Vec<Directive>,
    /// Every module that a `use` statement names, however deep it stands.
    pub used_modules: Vec<Name>,
}

/// A program unit, a contained procedure or an interface body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    pub kind: UnitKind,
    /// Missing only from a main program or block data.
    pub name: Option<Name>,
    pub declarations: Vec<Declaration>,
    /// A statement function looks like an assignment, so it starts the body; the declarations after it are in
    /// `declarations` all the same.
    pub body: Block,
    pub contains: Vec<Unit>,
    /// The first statement.
    pub span: Span,
    /// The `end` statement. A label on it is a last `continue` in `body`.
    pub end: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum UnitKind {
    Program,
    Module,
    Submodule {
        ancestor: Name,
        parent: Option<Name>,
    },
    BlockData,
    Subroutine(Heading),
    Function(Heading),
    /// `module procedure name`, whose heading is in its interface.
    ModuleProcedure,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub prefixes: Vec<Prefix>,
    pub result_type: Option<TypeSpec>,
    pub dummies: Vec<Dummy>,
    pub result: Option<Name>,
    pub bind: Option<Bind>,
    /// A procedure with `entry` statements becomes one unit for each way in, all with the same text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entries: Option<Box<Entries>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entries {
    /// The name and heading of every way in, the procedure's own first.
    pub all: Vec<(Name, Heading)>,
    /// Where this unit starts, unless that is its first statement.
    pub start: Option<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Prefix {
    Elemental,
    Impure,
    Module,
    NonRecursive,
    Pure,
    Recursive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dummy {
    Name(Name),
    /// `*`
    AlternateReturn(Span),
}

/// `bind(c, name=...)`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bind {
    pub name: Option<Expr>,
    pub span: Span,
}

impl Unit {
    /// `ancestor@name` for a submodule; none for what is neither that nor a module.
    pub fn module_name(&self) -> Option<String> {
        let name = &self.name.as_ref()?.text;
        match &self.kind {
            UnitKind::Module => Some(name.clone()),
            UnitKind::Submodule { ancestor, .. } => Some(format!("{}@{name}", ancestor.text)),
            _ => None,
        }
    }
}
