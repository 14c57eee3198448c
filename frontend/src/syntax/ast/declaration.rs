use serde::{Deserialize, Serialize};

use super::{Bind, Directive, Expr, Name, Unit};
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeclarationKind {
    Use(Use),
    /// No names: everything.
    Import(Vec<Name>),
    ImplicitNone {
        types: bool,
        externals: bool,
    },
    Implicit(Vec<ImplicitRule>),
    Entities(Entities),
    Procedures(Procedures),
    /// `dimension a(3)`, `intent(in) a`, `save` with no entities, `bind(c) :: /block/` and their like. The attribute
    /// of a `dimension` statement has no dimensions: the entities have them.
    Attribute {
        attribute: Attribute,
        entities: Vec<Entity>,
        common_blocks: Vec<Name>,
    },
    /// No names: the module's default.
    Access {
        access: Access,
        names: Vec<GenericName>,
    },
    Parameter(Vec<(Name, Expr)>),
    DerivedType(DerivedType),
    Interface(Interface),
    /// The enumerators, with a `Value` initialiser or none.
    Enum(Vec<Entity>),
    Common(Vec<CommonBlock>),
    Equivalence(Vec<Vec<Expr>>),
    /// Also those written among executable statements.
    Data(Vec<DataSet>),
    Namelist(Vec<(Name, Vec<Name>)>),
    /// `pointer (address, pointee)`
    CrayPointer(Vec<(Name, Entity)>),
    /// `declare` or `routine`.
    Directive(Directive),
    OpenMp(super::omp::Directive),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    pub module: Name,
    /// `intrinsic` or `non_intrinsic`, if either is given.
    pub intrinsic: Option<bool>,
    pub only: bool,
    pub items: Vec<UseItem>,
}

/// `local => remote`; without a rename the two are the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UseItem {
    pub local: GenericName,
    pub remote: GenericName,
}

/// A plain name, or one spelt `operator(+)`, `operator(.cross.)`, `assignment(=)` or `write(formatted)`.
/// Relational operators are always spelt as symbols: `operator(==)`, never `operator(.eq.)`.
pub type GenericName = Name;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImplicitRule {
    pub type_spec: TypeSpec,
    pub letters: Vec<std::ops::RangeInclusive<char>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TypeSpec {
    pub kind: TypeKind,
    pub span: Span,
}

/// `real*8`, `complex*16` and `byte` arrive as the kinds 8, 8 and 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeKind {
    Integer(Option<Expr>),
    Real(Option<Expr>),
    Complex(Option<Expr>),
    Logical(Option<Expr>),
    DoublePrecision,
    DoubleComplex,
    Character {
        length: Option<Length>,
        kind: Option<Expr>,
    },
    /// `type(name)`, or a bare name in `allocate`, `type is` or an array constructor.
    Derived(Name),
    Class(Name),
    /// `class(*)`
    AnyClass,
    /// `type(*)`
    AnyType,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Length {
    Expr(Expr),
    /// `*`
    Assumed,
    /// `:`
    Deferred,
}

/// `type, attributes :: entities`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entities {
    pub type_spec: TypeSpec,
    pub attributes: Vec<Attribute>,
    pub entities: Vec<Entity>,
}

/// `procedure(interface), attributes :: entities`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Procedures {
    pub interface: ProcedureInterface,
    pub attributes: Vec<Attribute>,
    pub entities: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProcedureInterface {
    Implicit,
    Named(Name),
    Result(TypeSpec),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub name: Name,
    pub shape: Option<Shape>,
    /// `name*length`
    pub length: Option<Length>,
    pub initialiser: Option<Initialiser>,
    pub span: Span,
}

/// The old `integer n /1/` arrives as a separate `data` declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Initialiser {
    Value(Expr),
    /// `=> null()` or `=> target`
    Target(Expr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Dimensions(Vec<Dimension>),
    /// `(..)`
    AssumedRank,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimension {
    pub lower: Option<Expr>,
    pub upper: UpperBound,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum UpperBound {
    Expr(Expr),
    /// `:` or `lower:`
    Absent,
    /// `*`
    Star,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attribute {
    pub kind: AttributeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AttributeKind {
    Abstract,
    Access(Access),
    Allocatable,
    Asynchronous,
    Bind(Bind),
    Contiguous,
    Deferred,
    /// CUDA Fortran's: the data is in device memory.
    Device,
    Dimension(Shape),
    Extends(Name),
    External,
    /// With the letters of what calls are not checked for: `t`, `k` and `r`.
    IgnoreTkr(String),
    Intent(Intent),
    Intrinsic,
    NoArgCheck,
    NonOverridable,
    NoPass,
    Optional,
    Parameter,
    Pass(Option<Name>),
    /// CUDA Fortran's. It only speeds up copies.
    Pinned,
    Pointer,
    Protected,
    Save,
    Target,
    Value,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Public,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DerivedType {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub sequence: bool,
    pub private_components: bool,
    pub private_bindings: bool,
    /// `Entities` and `Procedures` only.
    pub components: Vec<Declaration>,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Binding {
    /// `procedure(interface), attributes :: name => target`, one for each name.
    Specific {
        name: Name,
        target: Option<Name>,
        interface: Option<Name>,
        attributes: Vec<Attribute>,
    },
    Generic {
        name: GenericName,
        access: Option<Access>,
        specifics: Vec<Name>,
    },
    Final(Name),
}

/// An interface block, or a `generic` statement outside a type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    pub generic: Option<GenericName>,
    pub is_abstract: bool,
    pub bodies: Vec<Unit>,
    /// From `[module] procedure` statements.
    pub procedures: Vec<Name>,
    /// `routine(name)` directives between the bodies.
    pub directives: Vec<Directive>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CommonBlock {
    /// None for blank common.
    pub name: Option<Name>,
    pub members: Vec<Entity>,
}

/// `objects / values /`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataSet {
    pub objects: Vec<Expr>,
    pub values: Vec<DataValue>,
}

/// `repeat*value`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataValue {
    pub repeat: Option<Expr>,
    pub value: Expr,
}
