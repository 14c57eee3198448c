//! Scopes, and which symbol a name is in one.

use std::collections::HashMap;

use super::symbol::{Handle, Meaning, ScopeId, State, Symbol, SymbolId};
use crate::sema::checked::{Checked, Reported};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::Kinds;
use crate::tree::{Linkage, ProcId, Storage, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    /// Or a submodule or block data.
    Module,
    Procedure,
    /// An interface body, which has implicit typing of its own.
    Interface,
    Block,
    /// Holds only associate names or indices.
    Construct,
}

/// Where the text of a scope comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    ThisFile,
    ModuleFile,
    BuiltIn,
}

pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub origin: Origin,
    pub procedure: Option<ProcId>,
    pub unit: Option<&'a ast::Unit>,
    /// The name of a module in the keys of its items.
    pub module: Option<String>,
    /// It has come from an interface that only users, and no submodule, can do with.
    pub lacks_private_names: bool,
    /// Other modules' items to which it, or a module that it uses, has given a directive or an attribute.
    pub amended: Vec<Handle>,
    /// The text that it covers.
    pub extent: Span,
    /// Starts the link name of all that is declared here. Capitals separate its parts, as names have none.
    pub prefix: String,
    pub kinds: Kinds,
    pub names: HashMap<String, SymbolId>,
    /// Apart from `names`, because a generic may share its name with a type or with one of its specifics.
    pub generics: HashMap<String, Vec<Specific<'a>>>,
    /// What is declared here and not merely used, in order.
    pub own: Vec<SymbolId>,
    /// The names that an interface body takes from its host, unless it takes all.
    pub imports: Option<Vec<&'a str>>,
    pub implicit: Vec<&'a ast::ImplicitRule>,
    pub implicit_none: bool,
    /// A module and a name in it that some `use` renames, which hides it from the other `use` statements too.
    pub renamed: Vec<(&'a str, &'a str)>,
    pub access: HashMap<&'a str, ast::Access>,
    pub default_access: ast::Access,
    pub save_all: bool,
    /// Some declarations were lost to an error, so an unknown name is no news.
    pub incomplete: bool,
    /// In the order in which they were resolved, which puts each after those that it depends on.
    pub variables: Vec<VarId>,
    /// The declarations that speak of several names, left until all are gathered.
    pub late: Vec<&'a ast::Declaration>,
    pub directives: Vec<&'a ast::Directive>,
    pub commons: Vec<(String, Vec<VarId>)>,
}

impl Scope<'_> {
    pub fn file(kinds: Kinds) -> Self {
        Scope {
            kind: ScopeKind::File,
            parent: None,
            origin: Origin::ThisFile,
            procedure: None,
            unit: None,
            module: None,
            lacks_private_names: false,
            amended: Vec::new(),
            extent: Span::default(),
            prefix: "_A".into(),
            kinds,
            names: HashMap::new(),
            generics: HashMap::new(),
            own: Vec::new(),
            imports: None,
            implicit: Vec::new(),
            implicit_none: false,
            renamed: Vec::new(),
            access: HashMap::new(),
            default_access: ast::Access::Public,
            save_all: false,
            incomplete: false,
            variables: Vec::new(),
            late: Vec::new(),
            directives: Vec::new(),
            commons: Vec::new(),
        }
    }

    pub fn is_public(&self, name: &str) -> bool {
        *self.access.get(name).unwrap_or(&self.default_access) == ast::Access::Public
            || ast::omp::reduction_identifier(name).is_some()
    }

    /// The linkage of the static data and procedures that are declared here.
    pub fn linkage(&self) -> Linkage {
        match (self.origin, self.kind) {
            (Origin::ModuleFile, _) => Linkage::Import,
            (Origin::ThisFile, ScopeKind::File | ScopeKind::Module) => Linkage::Export,
            _ => Linkage::Private,
        }
    }
}

/// One specific procedure of a generic.
#[derive(Clone, Copy, PartialEq)]
pub enum Specific<'a> {
    /// A name, and the scope in which to look it up.
    Written {
        scope: ScopeId,
        name: &'a ast::Name,
    },
    Symbol(SymbolId),
}

pub struct Scopes<'a> {
    scopes: Vec<Scope<'a>>,
    symbols: Vec<Symbol<'a>>,
    pub current: ScopeId,
}

impl<'a> Scopes<'a> {
    pub fn new(kinds: Kinds) -> Self {
        Scopes { scopes: vec![Scope::file(kinds)], symbols: Vec::new(), current: ScopeId::FILE }
    }

    pub fn at(&self, scope: ScopeId) -> &Scope<'a> {
        &self.scopes[scope.0]
    }

    pub fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len()).map(ScopeId)
    }

    pub fn at_mut(&mut self, scope: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[scope.0]
    }

    pub fn here(&self) -> &Scope<'a> {
        self.at(self.current)
    }

    pub fn here_mut(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.current.0]
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0]
    }

    pub fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol<'a> {
        &mut self.symbols[id.0]
    }

    pub fn current_procedure(&self) -> Option<ProcId> {
        self.here().procedure
    }

    /// A scope inside the current one; `part` goes into its link names.
    pub fn new_scope(&mut self, kind: ScopeKind, part: &str) -> ScopeId {
        let parent = self.here();
        self.scopes.push(Scope {
            kind,
            parent: Some(self.current),
            origin: parent.origin,
            procedure: parent.procedure,
            prefix: format!("{}{part}", parent.prefix),
            ..Scope::file(parent.kinds)
        });
        ScopeId(self.scopes.len() - 1)
    }

    /// The current scope, then those around it.
    pub fn enclosing(&self) -> impl Iterator<Item = ScopeId> + '_ {
        self.outwards(self.current)
    }

    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> + '_ {
        std::iter::successors(Some(scope), |&scope| self.at(scope).parent)
    }

    pub fn is_inside(&self, scope: ScopeId) -> bool {
        self.enclosing().any(|it| it == scope)
    }

    /// Gives up if an earlier error may be why a name is unknown.
    pub fn require_complete(&self) -> Checked<()> {
        if self.enclosing().any(|scope| self.at(scope).incomplete) { Err(Reported) } else { Ok(()) }
    }

    /// A symbol that no name means yet.
    pub fn add(&mut self, name: &str, scope: ScopeId, state: State<'a>) -> SymbolId {
        let name = ast::Name { text: name.into(), span: Span::default() };
        self.symbols.push(Symbol { name, scope, state, key: None, is_named: false.into() });
        SymbolId(self.symbols.len() - 1)
    }

    pub fn define(&mut self, name: &ast::Name, state: State<'a>) -> SymbolId {
        let id = self.add(&name.text, self.current, state);
        self.symbol_mut(id).name.span = name.span;
        self.here_mut().names.insert(name.text.clone(), id);
        self.here_mut().own.push(id);
        id
    }

    pub fn bind(&mut self, name: &ast::Name, meaning: Meaning) {
        self.define(name, State::Resolved(meaning));
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        let found = self.enclosing().find_map(|scope| self.at(scope).names.get(name).copied());
        found.inspect(|&id| self.symbol(id).is_named.set(true))
    }

    /// The declared variables whose names were never looked up.
    pub fn unnamed_variables(&self) -> impl Iterator<Item = VarId> {
        self.symbols.iter().filter(|it| !it.is_named.get()).filter_map(|it| match it.state {
            State::Resolved(Meaning::Variable(id)) => Some(id),
            _ => None,
        })
    }

    pub fn symbol_of(&self, specific: Specific) -> Option<SymbolId> {
        match specific {
            Specific::Written { scope, name } => {
                self.outwards(scope).find_map(|it| self.at(it).names.get(&name.text).copied())
            }
            Specific::Symbol(id) => Some(id),
        }
    }

    /// Whether the name is declared only beyond an interface body that does not import it.
    pub fn is_out_of_sight(&self, name: &str) -> bool {
        let declares = |scope: &Scope| {
            let own = scope.unit.and_then(|unit| unit.name.as_ref());
            scope.names.contains_key(name)
                || scope.generics.contains_key(name)
                || own.is_some_and(|it| it.text == name)
        };
        let mut crossed = self.enclosing().map(|id| self.at(id)).take_while(|scope| !declares(scope));
        crossed.any(|scope| scope.imports.as_ref().is_some_and(|names| !names.contains(&name)))
    }

    /// The specifics of a generic name, a list for each scope that adds to it, innermost first.
    pub fn find_generic(&self, name: &str) -> Vec<Vec<Specific<'a>>> {
        let mut sets = Vec::new();
        for scope in self.enclosing().map(|scope| self.at(scope)) {
            match scope.generics.get(name) {
                Some(specifics) => sets.push(specifics.clone()),
                None if scope.names.contains_key(name) => break,
                None => {}
            }
        }
        sets
    }

    /// Lets the rest of a symbol's own declaration refer to it.
    pub fn publish(&mut self, id: SymbolId, meaning: Meaning) {
        self.symbol_mut(id).state = State::Resolved(meaning);
    }

    /// The innermost scope that is not a construct.
    pub fn unit_scope(&self) -> ScopeId {
        let is_unit =
            |&scope: &ScopeId| !matches!(self.at(scope).kind, ScopeKind::Block | ScopeKind::Construct);
        self.enclosing().find(is_unit).unwrap_or(ScopeId::FILE)
    }

    /// The scopes of the `block` constructs of the procedure that is being analysed.
    pub fn blocks_of(&self, procedure: ProcId) -> Vec<ScopeId> {
        let is_its = |scope: &ScopeId| {
            self.at(*scope).kind == ScopeKind::Block && self.at(*scope).procedure == Some(procedure)
        };
        (self.current.0..self.scopes.len()).map(ScopeId).filter(is_its).collect()
    }

    pub fn static_storage(&self, name: &str) -> Storage {
        Storage::Static {
            link_name: format!("{}E{name}", self.here().prefix),
            linkage: self.here().linkage(),
        }
    }
}
