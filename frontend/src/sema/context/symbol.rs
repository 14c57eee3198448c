//! What is known of a name: first as its declarations say it, then resolved.

use std::cell::Cell;
use std::rc::Rc;

use crate::interface::item::Key;
use crate::syntax::ast::{self, AttributeKind, DeclarationKind};
use crate::tree::{Entity, ExprId, ProcId, Type, TypeId, Value, VarId};

#[derive(Default)]
pub struct Declared<'a> {
    pub role: Role,
    pub type_spec: Option<&'a ast::TypeSpec>,
    pub length: Option<&'a ast::Length>,
    pub shape: Option<&'a ast::Shape>,
    pub attributes: Vec<&'a ast::Attribute>,
    /// After `=` or `=>`, or in a `parameter` statement.
    pub initial: Option<&'a ast::Expr>,
    pub parameter: bool,
    pub form: Form<'a>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Plain,
    Dummy,
    Result,
}

#[derive(Clone, Copy, Default)]
pub enum Form<'a> {
    #[default]
    Data,
    /// From a `procedure(...)` statement.
    Procedure(&'a ast::ProcedureInterface),
    InterfaceBody(&'a ast::Unit),
    Contained(&'a ast::Unit),
    Type(&'a ast::DerivedType),
    /// With the enumerator before it.
    Enumerator(Option<SymbolId>),
    /// With its Cray pointer.
    Pointee(&'a ast::Name),
    CrayPointer,
}

impl<'a> Declared<'a> {
    /// What one statement says about one of its entities.
    pub fn of_entity(entity: &'a ast::Entity, attributes: &'a [ast::Attribute]) -> Declared<'a> {
        let dimension = attributes.iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::Dimension(shape) => Some(shape),
            _ => None,
        });
        Declared {
            length: entity.length.as_ref(),
            shape: entity.shape.as_ref().or(dimension),
            attributes: attributes.iter().collect(),
            initial: entity.initialiser.as_ref().map(|initialiser| match initialiser {
                ast::Initialiser::Value(value) | ast::Initialiser::Target(value) => value,
            }),
            parameter: attributes.iter().any(|attribute| attribute.kind == AttributeKind::Parameter),
            ..Declared::default()
        }
    }

    /// The entities of a type declaration or `procedure` statement.
    pub fn of_statement(declaration: &'a ast::Declaration) -> Vec<(&'a ast::Name, Declared<'a>)> {
        let (entities, attributes, type_spec, form) = match &declaration.kind {
            DeclarationKind::Entities(it) => (&it.entities, &it.attributes, Some(&it.type_spec), Form::Data),
            DeclarationKind::Procedures(it) => {
                (&it.entities, &it.attributes, None, Form::Procedure(&it.interface))
            }
            _ => return Vec::new(),
        };
        let declared = |entity| Declared { type_spec, form, ..Declared::of_entity(entity, attributes) };
        entities.iter().map(|entity| (&entity.name, declared(entity))).collect()
    }

    pub fn of_form(form: Form<'a>) -> Declared<'a> {
        Declared { form, ..Declared::default() }
    }

    pub fn has(&self, wanted: AttributeKind) -> bool {
        self.attributes.iter().any(|attribute| attribute.kind == wanted)
    }

    pub fn bind(&self) -> Option<&'a ast::Bind> {
        self.attributes.iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::Bind(bind) => Some(bind),
            _ => None,
        })
    }

    /// Adds what another statement says, or names what both say.
    pub fn merge(&mut self, more: Declared<'a>) -> Result<(), &'static str> {
        fn once<T>(slot: &mut Option<T>, value: Option<T>, what: &'static str) -> Result<(), &'static str> {
            match (&slot, value) {
                (Some(_), Some(_)) => return Err(what),
                (None, value) => *slot = value,
                _ => {}
            }
            Ok(())
        }
        once(&mut self.type_spec, more.type_spec, "a type")?;
        once(&mut self.length, more.length, "a length")?;
        once(&mut self.shape, more.shape, "a shape")?;
        once(&mut self.initial, more.initial, "a value")?;
        self.attributes.extend(more.attributes);
        self.parameter |= more.parameter;
        match (self.form, more.form) {
            _ if more.role != Role::Plain => return Err("a place in the heading"),
            (_, Form::Data) | (Form::CrayPointer, Form::CrayPointer) => {}
            (Form::Data, form) => self.form = form,
            _ => return Err("a meaning"),
        }
        let complete = matches!(self.form, Form::InterfaceBody(_) | Form::Contained(_) | Form::Type(_));
        if complete && self.type_spec.is_some() { Err("a meaning") } else { Ok(()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(super) usize);

impl ScopeId {
    pub const FILE: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SymbolId(pub(super) usize);

/// Use association shares the symbol itself.
pub struct Symbol<'a> {
    pub name: ast::Name,
    pub scope: ScopeId,
    pub state: State<'a>,
    /// How interfaces call it, if it is in one.
    pub key: Option<Key>,
    /// Something has named it, if only to give an index or a statement function's dummy its type.
    pub is_named: Cell<bool>,
}

pub enum State<'a> {
    Declared(Box<Declared<'a>>),
    /// It has come from an interface, and its item has not been read.
    Stored,
    Resolving,
    Resolved(Meaning),
    /// Two modules give this name to different things.
    Ambiguous,
    Failed,
}

#[derive(Clone)]
pub enum Meaning {
    Variable(VarId),
    Constant(Rc<NamedConstant>),
    Procedure(ProcId),
    Type(TypeId),
    /// By the name that the table of intrinsics knows.
    Intrinsic(Rc<str>),
    Namelist(Rc<[ast::Name]>, ScopeId),
    StatementFunction(Rc<StatementFunction>),
    /// A dummy of a statement function that is being expanded, or an index of a `data` statement.
    Value(ExprId),
}

/// A meaning that the typed tree holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Handle {
    Variable(VarId),
    Procedure(ProcId),
    Type(TypeId),
}

impl Meaning {
    pub fn handle(&self) -> Option<Handle> {
        match *self {
            Meaning::Variable(id) => Some(Handle::Variable(id)),
            Meaning::Procedure(id) => Some(Handle::Procedure(id)),
            Meaning::Type(id) => Some(Handle::Type(id)),
            _ => None,
        }
    }
}

impl Handle {
    pub fn meaning(self) -> Meaning {
        match self {
            Handle::Variable(id) => Meaning::Variable(id),
            Handle::Procedure(id) => Meaning::Procedure(id),
            Handle::Type(id) => Meaning::Type(id),
        }
    }
}

pub struct NamedConstant {
    pub entity: Entity,
    pub value: Value,
    /// Made if the constant is ever needed in memory.
    pub variable: std::cell::OnceCell<VarId>,
}

impl NamedConstant {
    pub fn new(entity: Entity, value: Value) -> Rc<NamedConstant> {
        Rc::new(NamedConstant { entity, value, variable: Default::default() })
    }
}

pub struct StatementFunction {
    pub dummies: Vec<(ast::Name, Type)>,
    pub ty: Type,
    pub value: ast::Expr,
    pub scope: ScopeId,
}
