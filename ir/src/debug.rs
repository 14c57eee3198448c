//! What the acc IR tells a debugger about one source file. It is JSON text in the module's `accc.debug`.
//!
//! An operation's location names its scope. A *note* is an operation that says where a variable is from there on.

use crate::{Attribute, Builder, Kind, Op, Value};
use serde::{Deserialize, Serialize};

/// The attribute of a module that has its [`Unit`].
pub const UNIT: &str = "accc.debug";
/// The attribute of a note that has its variable.
pub const VARIABLE: &str = "accc.variable";

/// A scope or a variable of one of a program's units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub unit: u32,
    pub index: usize,
}

impl Id {
    pub fn attribute(self) -> Attribute {
        Attribute::i64(i64::from(self.unit) << 32 | self.index as i64)
    }

    pub fn read(attribute: Attribute) -> Option<Id> {
        attribute.as_int().map(|number| Id { unit: (number >> 32) as u32, index: number as u32 as usize })
    }
}

impl Builder {
    /// The note of a variable, with the operands that its [`Held`] speaks of.
    pub fn note(self, variable: Id, operands: &[Value]) -> Op {
        let op = self.op(Kind::UNREALIZED_CAST).operands(operands).results(&[crate::Type::parse("none")]);
        op.attribute(VARIABLE, variable.attribute()).build()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Unit {
    /// Tells it from the program's other units.
    pub identity: u32,
    /// Where the names of files start from.
    pub directory: String,
    /// The source file, then those that it includes.
    pub files: Vec<String>,
    /// Otherwise it has only procedures, for their lines.
    pub has_variables: bool,
    pub types: Vec<Type>,
    pub modules: Vec<Module>,
    /// Each comes after the one around it.
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
}

impl Unit {
    pub fn new(identity: u32, file: &str, has_variables: bool) -> Unit {
        let directory = std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned();
        Unit { identity, directory, files: vec![file.into()], has_variables, ..Unit::default() }
    }

    pub fn position(&mut self, file: &str, line: u32) -> Position {
        let file = self.files.iter().position(|it| it == file).unwrap_or_else(|| {
            self.files.push(file.into());
            self.files.len() - 1
        });
        Position { file, line }
    }

    pub fn add_scope(&mut self, scope: Scope) -> Id {
        self.scopes.push(scope);
        Id { unit: self.identity, index: self.scopes.len() - 1 }
    }

    pub fn attribute(&self) -> Attribute {
        Attribute::string(serde_json::to_vec(self).expect("a unit is plain data"))
    }

    /// `None` unless it is one, and all that its parts refer to is there.
    pub fn read(attribute: Attribute) -> Option<Unit> {
        serde_json::from_slice::<Unit>(attribute.as_bytes()?).ok().filter(Unit::is_complete)
    }

    fn is_complete(&self) -> bool {
        let is_type = |index: &usize| *index < self.types.len();
        let is_place = |place: Position| place.file < self.files.len();
        let are_sound = |all: &[Static]| all.iter().all(|it| is_type(&it.ty) && is_place(it.position));
        let is_whole_type = |(index, ty): (usize, &Type)| match ty {
            Type::Pointer(Some(inner)) | Type::Array { element: inner, .. } => *inner < index,
            Type::Record { members, .. } => members.iter().all(|it| is_type(&it.ty)),
            _ => true,
        };
        let is_whole_scope = |(index, scope): (usize, &Scope)| {
            is_place(scope.position)
                && match &scope.kind {
                    ScopeKind::Block { parent } | ScopeKind::Region { parent } => *parent < index,
                    ScopeKind::Procedure(it) => {
                        it.host.is_none_or(|host| host < index)
                            && it.result.iter().all(is_type)
                            && are_sound(&it.statics)
                    }
                }
        };
        !self.files.is_empty()
            && self.types.iter().enumerate().all(is_whole_type)
            && self.scopes.iter().enumerate().all(is_whole_scope)
            && self.modules.iter().all(|it| is_place(it.position) && are_sound(&it.statics))
            && self
                .variables
                .iter()
                .all(|it| is_type(&it.ty) && is_place(it.position) && it.scope < self.scopes.len())
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Position {
    pub file: usize,
    pub line: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Module {
    pub name: String,
    pub position: Position,
    pub statics: Vec<Static>,
}

#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub position: Position,
    pub kind: ScopeKind,
}

#[derive(Serialize, Deserialize)]
pub enum ScopeKind {
    Procedure(Procedure),
    Block {
        parent: usize,
    },
    /// The block of a compute region. What the host does for it counts as its directive.
    Region {
        parent: usize,
    },
}

#[derive(Default, Serialize, Deserialize)]
pub struct Procedure {
    pub name: String,
    pub symbol: String,
    pub module: Option<String>,
    /// The scope of the procedure that contains it.
    pub host: Option<usize>,
    pub is_main: bool,
    /// The type of what it returns in registers.
    pub result: Option<usize>,
    pub statics: Vec<Static>,
    pub imports: Vec<Import>,
}

#[derive(Serialize, Deserialize)]
pub struct Import {
    pub module: String,
    /// All its names are visible, besides those listed.
    pub is_whole: bool,
    /// Each name here, with that in the module.
    pub names: Vec<(String, String)>,
}

/// A variable with a fixed address, or a constant.
#[derive(Serialize, Deserialize)]
pub struct Static {
    pub name: String,
    pub position: Position,
    pub ty: usize,
    pub contents: Contents,
}

#[derive(Serialize, Deserialize)]
pub enum Contents {
    /// `common` is the name of the block.
    Global {
        symbol: String,
        offset: u64,
        common: Option<String>,
    },
    Bytes(Vec<u8>),
}

/// Without a note it is "optimised out", and still hides others of its name.
#[derive(Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub position: Position,
    pub scope: usize,
    pub ty: usize,
    /// Its place among the arguments, from 1.
    pub argument: Option<usize>,
    pub held: Held,
}

#[derive(Serialize, Deserialize)]
pub enum Held {
    /// The note's one operand is its address.
    InMemory,
    AsValue,
    /// It is a record of 8-byte words, each a constant or else the note's next operand.
    AsWords(Vec<Option<i64>>),
}

/// Types refer to each other by their indices. Only a record may refer to a later one.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    Basic {
        name: String,
        bytes: u64,
        encoding: Encoding,
    },
    /// If its length is a field, the object is a descriptor.
    Text {
        bytes: Number,
    },
    Pointer(Option<usize>),
    ProcedurePointer,
    Record {
        name: String,
        bytes: u64,
        members: Vec<Member>,
    },
    Array {
        element: usize,
        shape: Shape,
        descriptor: Option<Descriptor>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Encoding {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Member {
    /// The part that a record inherits has none.
    pub name: Option<String>,
    pub offset: u64,
    pub ty: usize,
}

/// The object starts with the address of the data. This is what a null one means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Descriptor {
    Plain,
    Unallocated,
    Disassociated,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    /// The fastest first.
    Dimensions(Vec<Dimension>),
    /// The descriptor has the rank in the byte at `rank`, and the fields of each next dimension `step` bytes on.
    AnyRank { rank: u64, first: Dimension, step: u64 },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Dimension {
    pub lower: Number,
    /// `None` if it is unknown.
    pub extent: Option<Number>,
    /// In bytes. `None` if there are no gaps.
    pub stride: Option<Number>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Number {
    Constant(i64),
    /// The word at this offset in the descriptor, in so many units.
    Field {
        offset: u64,
        unit: u64,
    },
}
