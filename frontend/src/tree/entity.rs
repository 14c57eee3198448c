//! Variables and procedures.

use super::{Block, BlockId, Effects, ProcId, Shape, Type, Value, VarId, acc};
use crate::source::Span;

/// What variables and components have in common.
#[derive(Clone, Debug)]
pub struct Entity {
    /// In lower case.
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub shape: Shape,
    /// Held as a descriptor, whatever the rank.
    pub allocatable: bool,
    /// Held as a descriptor, whatever the rank; a procedure pointer is a bare address.
    pub pointer: bool,
    /// Has the `contiguous` attribute.
    pub contiguous: bool,
}

impl Entity {
    pub fn new(name: impl Into<String>, span: Span, ty: Type, shape: Shape) -> Entity {
        Entity { name: name.into(), span, ty, shape, allocatable: false, pointer: false, contiguous: false }
    }

    pub fn rank(&self) -> u8 {
        self.shape.rank()
    }

    /// Whether the entity's storage is a `CFI_cdesc_t` and not its data.
    pub fn is_descriptor(&self) -> bool {
        (self.allocatable || self.pointer) && !matches!(self.ty, Type::Procedure(_))
    }
}

/// A data object, dummy procedure or procedure pointer. The fields of [`Entity`] are reached through it.
#[derive(Clone, Debug)]
pub struct Variable {
    pub entity: Entity,
    pub storage: Storage,
    /// The procedure that declares it; none for a module's variable.
    pub owner: Option<ProcId>,
    /// From an initialiser or DATA; only `Static`, `Constant` and `Block` variables have one.
    /// Without one, the default initialisation of its type applies: see [`super::Program::default_value`].
    pub initial: Option<Value>,
    pub intent: Option<Intent>,
    pub optional: bool,
    pub value: bool,
    pub target: bool,
    pub volatile: bool,
    pub ignored: Ignored,
    /// Each thread has its own, as it has of all that shares its block.
    pub threadprivate: bool,
    /// An internal procedure of its owner refers to it.
    pub captured: bool,
    pub declare: Option<acc::Declare>,
    /// It has CUDA Fortran's `device` attribute.
    pub device: bool,
    /// The link name of the pointer or allocatable of gfortran's that its descriptor mirrors.
    pub mirrors: Option<String>,
}

/// What a dummy that is passed by address lets an actual argument differ in.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ignored {
    pub ty: bool,
    pub kind: bool,
    pub rank: bool,
}

impl Variable {
    pub fn new(entity: Entity, storage: Storage, owner: Option<ProcId>) -> Variable {
        Variable {
            entity,
            storage,
            owner,
            initial: None,
            intent: None,
            optional: false,
            value: false,
            target: false,
            volatile: false,
            ignored: Ignored::default(),
            threadprivate: false,
            captured: false,
            declare: None,
            device: false,
            mirrors: None,
        }
    }
}

impl std::ops::Deref for Variable {
    type Target = Entity;
    fn deref(&self) -> &Entity {
        &self.entity
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// Lives while the [`Scope`] that lists it runs. The main program's are never finalised.
    Local,
    Dummy,
    Result,
    /// A module's variable, a saved one, or a main program's array.
    Static {
        link_name: String,
        linkage: Linkage,
    },
    /// A named constant that is subscripted at run time. Read-only; each object file has its own copy.
    Constant {
        link_name: String,
    },
    /// Part of a common block or an equivalence group, at this many bytes from its start.
    Block {
        block: BlockId,
        offset: u64,
    },
    /// Bound by `associate`, `select type` or `select rank`.
    Associate,
    /// A scalar integer that belongs to an implied do, a `forall` or a `do concurrent`; no scope lists it.
    Index,
    /// A Cray pointee: it lies at the address that this integer variable holds at each reference.
    Pointee(VarId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Defined here and seen by other files.
    Export,
    /// Defined in another file, or nowhere (an interface).
    Import,
    /// Defined here and seen only here.
    Private,
}

/// A common block (one for all the procedures of a file that name it), or variables joined by `equivalence`.
#[derive(Clone, Debug)]
pub struct StorageBlock {
    pub link_name: String,
    /// Merged by the linker with other files' blocks of this name, unless a member has an initial value.
    pub common: bool,
    pub linkage: Linkage,
    pub size: u64,
    pub align: u64,
    pub members: Vec<VarId>,
}

impl StorageBlock {
    /// Every file that has a common block defines it; `linkage` is for other blocks.
    pub fn new(link_name: &str, common: bool, linkage: Linkage) -> StorageBlock {
        let linkage = if common { Linkage::Export } else { linkage };
        StorageBlock { link_name: link_name.into(), common, linkage, size: 0, align: 16, members: Vec::new() }
    }
}

/// A main program, subroutine or function; or only the interface of one.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// In lower case.
    pub name: String,
    /// `name_` for an external procedure, the binding label under `bind(c)`, `MAIN__` for the main program.
    /// An interface and a definition in one file may share it, and need not agree on the arguments.
    pub link_name: String,
    pub linkage: Linkage,
    pub span: Span,
    /// The procedure that contains this internal one.
    pub host: Option<ProcId>,
    /// One of its internal procedures is passed or pointed at.
    pub has_closures: bool,
    /// It calls a subroutine of the IEEE modules, so it may see the flags and change the modes.
    pub uses_ieee_state: bool,
    pub dummies: Vec<VarId>,
    /// Present for a function.
    pub result: Option<VarId>,
    /// Nothing is known of the arguments: `dummies` is empty, and a call passes what it has, by reference.
    pub implicit_interface: bool,
    pub pure: bool,
    pub elemental: bool,
    pub recursive: bool,
    /// C conventions: no hidden lengths.
    pub bind_c: bool,
    /// If it has come from a module of gfortran's, its link name there. Where the conventions differ, `link_name` is that
    /// of an adapter.
    pub gfortran_name: Option<String>,
    /// Present if it is defined in this file.
    pub body: Option<Scope>,
    pub routine: Option<acc::Routine>,
    /// `None` if they are not known.
    pub effects: Option<Effects>,
}

impl Procedure {
    pub fn needs_adapter(&self) -> bool {
        self.gfortran_name.as_ref().is_some_and(|name| *name != self.link_name)
    }

    /// Whether a device runs another procedure in its place.
    pub fn is_bound_to_another(&self) -> bool {
        self.routine.as_ref().is_some_and(|routine| routine.bind.is_some())
    }
}

/// The body of a procedure or of a `block` construct.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Dummies, result, locals and saved variables, each after those that its bounds and length use.
    pub variables: Vec<VarId>,
    pub statements: Block,
}

/// Procedures that one name or operator stands for.
#[derive(Clone, Debug)]
pub struct Generic {
    /// Such as `norm`, `operator(+)` or `assignment(=)`.
    pub name: String,
    pub specifics: Vec<Specific>,
}

#[derive(Clone, Copy, Debug)]
pub struct Specific {
    pub procedure: ProcId,
    /// Which dummy receives the object, if the generic is bound to a type.
    pub passed: Option<usize>,
    /// Where this file adds it; nowhere if it was there before.
    pub span: Span,
}
