//! Scopes, and what a name means in one.

use std::collections::HashMap;
use std::rc::Rc;

use super::collect::Declared;
use super::{Checked, Kinds, Reported, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{Entity, ExprId, Linkage, ProcId, Shape, Storage, Type, TypeId, Value, VarId, Variable};

/// How many declarations may wait for one another before the stack is in danger.
const MAX_DEPTH: usize = 200;
/// Each takes a look at every name in scope.
const MOST_SUGGESTIONS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ScopeId(usize);

impl ScopeId {
    pub(super) const FILE: ScopeId = ScopeId(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct SymbolId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScopeKind {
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
pub(super) enum Origin {
    ThisFile,
    ModuleFile,
    BuiltIn,
}

pub(super) struct Scope<'a> {
    pub(super) kind: ScopeKind,
    pub(super) parent: Option<ScopeId>,
    pub(super) origin: Origin,
    pub(super) procedure: Option<ProcId>,
    pub(super) unit: Option<&'a ast::Unit>,
    /// The text that it covers.
    pub(super) extent: Span,
    /// Starts the link name of all that is declared here. Capitals separate its parts, as names have none.
    pub(super) prefix: String,
    pub(super) kinds: Kinds,
    pub(super) names: HashMap<String, SymbolId>,
    /// Apart from `names`, because a generic may share its name with a type or with one of its specifics.
    pub(super) generics: HashMap<String, Vec<Specific<'a>>>,
    /// What is declared here and not merely used, in order.
    pub(super) own: Vec<SymbolId>,
    /// The names that an interface body takes from its host, unless it takes all.
    pub(super) imports: Option<Vec<&'a str>>,
    pub(super) implicit: Vec<&'a ast::ImplicitRule>,
    pub(super) implicit_none: bool,
    /// A module and a name in it that some `use` renames, which hides it from the other `use` statements too.
    pub(super) renamed: Vec<(&'a str, &'a str)>,
    pub(super) access: HashMap<&'a str, ast::Access>,
    pub(super) default_access: ast::Access,
    pub(super) save_all: bool,
    /// Some declarations were lost to an error, so an unknown name is no news.
    pub(super) incomplete: bool,
    /// In the order in which they were resolved, which puts each after those that it depends on.
    pub(super) variables: Vec<VarId>,
    /// The declarations that speak of several names, left until all are gathered.
    pub(super) late: Vec<&'a ast::Declaration>,
    pub(super) directives: Vec<&'a ast::Directive>,
    pub(super) commons: Vec<(String, Vec<VarId>)>,
}

impl Scope<'_> {
    pub(super) fn file(kinds: Kinds) -> Self {
        Scope {
            kind: ScopeKind::File,
            parent: None,
            origin: Origin::ThisFile,
            procedure: None,
            unit: None,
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

    pub(super) fn is_public(&self, name: &str) -> bool {
        *self.access.get(name).unwrap_or(&self.default_access) == ast::Access::Public
    }

    /// The linkage of the static data and procedures that are declared here.
    pub(super) fn linkage(&self) -> Linkage {
        match (self.origin, self.kind) {
            (Origin::ModuleFile, _) => Linkage::Import,
            (Origin::ThisFile, ScopeKind::File | ScopeKind::Module) => Linkage::Export,
            _ => Linkage::Private,
        }
    }
}

/// One specific procedure of a generic: a name, and the scope in which to look it up.
#[derive(Clone, Copy)]
pub(super) struct Specific<'a> {
    pub(super) scope: ScopeId,
    pub(super) name: &'a ast::Name,
}

/// Use association shares the symbol itself.
pub(super) struct Symbol<'a> {
    pub(super) name: ast::Name,
    pub(super) scope: ScopeId,
    pub(super) state: State<'a>,
}

pub(super) enum State<'a> {
    Declared(Box<Declared<'a>>),
    Resolving,
    Resolved(Meaning),
    /// Two modules give this name to different things.
    Ambiguous,
    Failed,
}

#[derive(Clone)]
pub(super) enum Meaning {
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

pub(super) struct NamedConstant {
    pub(super) entity: Entity,
    pub(super) value: Value,
    /// Made if the constant is ever needed in memory.
    pub(super) variable: std::cell::OnceCell<VarId>,
}

impl NamedConstant {
    pub(super) fn new(entity: Entity, value: Value) -> Rc<NamedConstant> {
        Rc::new(NamedConstant { entity, value, variable: Default::default() })
    }
}

pub(super) struct StatementFunction {
    pub(super) dummies: Vec<(ast::Name, Type)>,
    pub(super) ty: Type,
    pub(super) value: ast::Expr,
    pub(super) scope: ScopeId,
}

impl<'a> Sema<'a> {
    pub(super) fn at(&self, scope: ScopeId) -> &Scope<'a> {
        &self.scopes[scope.0]
    }

    pub(super) fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len()).map(ScopeId)
    }

    pub(super) fn here(&self) -> &Scope<'a> {
        self.at(self.scope)
    }

    pub(super) fn here_mut(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.scope.0]
    }

    pub(super) fn symbol(&self, id: SymbolId) -> &Symbol<'a> {
        &self.symbols[id.0]
    }

    pub(super) fn symbol_mut(&mut self, id: SymbolId) -> &mut Symbol<'a> {
        &mut self.symbols[id.0]
    }

    pub(super) fn current_procedure(&self) -> Option<ProcId> {
        self.here().procedure
    }

    /// A scope inside the current one; `part` goes into its link names.
    pub(super) fn new_scope(&mut self, kind: ScopeKind, part: &str) -> ScopeId {
        let parent = self.here();
        self.scopes.push(Scope {
            kind,
            parent: Some(self.scope),
            origin: parent.origin,
            procedure: parent.procedure,
            prefix: format!("{}{part}", parent.prefix),
            ..Scope::file(parent.kinds)
        });
        ScopeId(self.scopes.len() - 1)
    }

    pub(super) fn within<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = run(self);
        self.scope = outer;
        result
    }

    pub(super) fn in_construct<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.new_scope(ScopeKind::Construct, "");
        self.within(scope, run)
    }

    /// The current scope, then those around it.
    pub(super) fn enclosing(&self) -> impl Iterator<Item = ScopeId> + '_ {
        std::iter::successors(Some(self.scope), |&scope| self.at(scope).parent)
    }

    pub(super) fn is_inside(&self, scope: ScopeId) -> bool {
        self.enclosing().any(|it| it == scope)
    }

    /// Gives up if an earlier error may be why a name is unknown.
    pub(super) fn require_complete(&self) -> Checked<()> {
        if self.enclosing().any(|scope| self.at(scope).incomplete) { Err(Reported) } else { Ok(()) }
    }

    pub(super) fn define(&mut self, name: &ast::Name, state: State<'a>) -> SymbolId {
        let id = SymbolId(self.symbols.len());
        self.symbols.push(Symbol { name: name.clone(), scope: self.scope, state });
        self.here_mut().names.insert(name.text.clone(), id);
        self.here_mut().own.push(id);
        id
    }

    pub(super) fn bind(&mut self, name: &ast::Name, meaning: Meaning) {
        self.define(name, State::Resolved(meaning));
    }

    pub(super) fn find(&self, name: &str) -> Option<SymbolId> {
        self.enclosing().find_map(|scope| self.at(scope).names.get(name).copied())
    }

    /// Whether the name is declared only beyond an interface body that does not import it.
    pub(super) fn is_out_of_sight(&self, name: &str) -> bool {
        let declares = |scope: &Scope| scope.names.contains_key(name) || scope.generics.contains_key(name);
        let mut crossed = self.enclosing().map(|id| self.at(id)).take_while(|scope| !declares(scope));
        crossed.any(|scope| scope.imports.as_ref().is_some_and(|names| !names.contains(&name)))
    }

    /// The specifics of a generic name, a list for each scope that adds to it, innermost first.
    pub(super) fn find_generic(&self, name: &str) -> Vec<Vec<Specific<'a>>> {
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

    /// What a name means here, if it is declared.
    pub(super) fn lookup(&mut self, name: &str, span: Span) -> Checked<Option<Meaning>> {
        let Some(symbol) = self.find(name) else { return Ok(None) };
        let meaning = self.meaning(symbol, span)?;
        if let Meaning::Variable(variable) = meaning {
            self.note_reference(variable);
        }
        Ok(Some(meaning))
    }

    pub(super) fn note_reference(&mut self, id: VarId) {
        let variable = &self.program[id];
        let fixed = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
        if !fixed && variable.owner.is_some() && variable.owner != self.current_procedure() {
            self.program[id].captured = true;
            if let Storage::Pointee(address) = self.program[id].storage {
                self.note_reference(address);
            }
        }
    }

    pub(super) fn meaning(&mut self, id: SymbolId, used_at: Span) -> Checked<Meaning> {
        let symbol = self.symbol(id);
        let name = &symbol.name.text;
        match &symbol.state {
            State::Resolved(meaning) => return Ok(meaning.clone()),
            State::Failed => return Err(Reported),
            State::Resolving => {
                return self.fail(
                    Code::Declaration,
                    used_at,
                    format!("`{name}` is defined in terms of itself"),
                );
            }
            State::Ambiguous => {
                let message = format!("`{name}` is ambiguous: more than one module gives it a meaning");
                return self.fail(Code::Module, used_at, message);
            }
            State::Declared(_) if self.depth > MAX_DEPTH => {
                let message = format!("more than {MAX_DEPTH} declarations depend on one another here");
                return self.fail(Code::Limit, used_at, message);
            }
            State::Declared(_) => {}
        }
        let scope = symbol.scope;
        let State::Declared(declared) = std::mem::replace(&mut self.symbol_mut(id).state, State::Resolving)
        else {
            return Err(Reported);
        };
        self.depth += 1;
        let meaning = self.within(scope, |sema| sema.resolve_declared(id, &declared));
        self.depth -= 1;
        self.symbol_mut(id).state = meaning.clone().map_or(State::Failed, State::Resolved);
        meaning
    }

    /// Lets the rest of a symbol's own declaration refer to it.
    pub(super) fn publish(&mut self, id: SymbolId, meaning: Meaning) {
        self.symbol_mut(id).state = State::Resolved(meaning);
    }

    /// What a name means here; one that is not declared becomes a variable of its implicit type.
    pub(super) fn lookup_or_imply(&mut self, name: &ast::Name) -> Checked<Meaning> {
        if let Some(meaning) = self.lookup(&name.text, name.span)? {
            return Ok(meaning);
        }
        if !self.find_generic(&name.text).is_empty() {
            return self.fail(
                Code::TypeMismatch,
                name.span,
                format!("`{}` is a generic procedure, not a value", name.text),
            );
        }
        let ty = self.implicit_type(name);
        self.within(self.unit_scope(), |sema| {
            let symbol = sema.define(name, State::Failed);
            let entity = Entity::new(&name.text, name.span, ty?, Shape::Scalar);
            let saved = sema.here().save_all || sema.here().kind == ScopeKind::Module;
            let storage = if saved { sema.static_storage(&name.text) } else { Storage::Local };
            let meaning = Meaning::Variable(sema.add_variable(entity, storage));
            sema.publish(symbol, meaning.clone());
            Ok(meaning)
        })
    }

    pub(super) fn variable_named(&mut self, name: &ast::Name) -> Checked<VarId> {
        match self.lookup_or_imply(name)? {
            Meaning::Variable(variable) => Ok(variable),
            _ => self.fail(Code::TypeMismatch, name.span, format!("`{}` is not a variable", name.text)),
        }
    }

    /// The innermost scope that is not a construct.
    pub(super) fn unit_scope(&self) -> ScopeId {
        let is_unit =
            |&scope: &ScopeId| !matches!(self.at(scope).kind, ScopeKind::Block | ScopeKind::Construct);
        self.enclosing().find(is_unit).unwrap_or(ScopeId::FILE)
    }

    pub(super) fn add_variable(&mut self, entity: Entity, storage: Storage) -> VarId {
        let id = self.unlisted_variable(entity, storage);
        self.here_mut().variables.push(id);
        id
    }

    pub(super) fn unlisted_variable(&mut self, entity: Entity, storage: Storage) -> VarId {
        self.program.variables.push(Variable::new(entity, storage, self.here().procedure))
    }

    /// The scopes of the `block` constructs of the procedure that is being analysed.
    pub(super) fn blocks_of(&self, procedure: ProcId) -> Vec<ScopeId> {
        let is_its = |scope: &ScopeId| {
            self.at(*scope).kind == ScopeKind::Block && self.at(*scope).procedure == Some(procedure)
        };
        (self.scope.0..self.scopes.len()).map(ScopeId).filter(is_its).collect()
    }

    pub(super) fn static_storage(&self, name: &str) -> Storage {
        Storage::Static {
            link_name: format!("{}E{name}", self.here().prefix),
            linkage: self.here().linkage(),
        }
    }

    pub(super) fn implicit_type(&mut self, name: &ast::Name) -> Checked<Type> {
        self.require_complete()?;
        let letter = name.text.chars().next().unwrap_or('a');
        let mut forbidden = self.options.implicit_none && self.here().origin == Origin::ThisFile;
        for id in self.enclosing().collect::<Vec<_>>() {
            let scope = self.at(id);
            let covers =
                |rule: &&&ast::ImplicitRule| rule.letters.iter().any(|range| range.contains(&letter));
            if let Some(&rule) = scope.implicit.iter().find(covers) {
                return self.within(id, |sema| sema.type_spec(&rule.type_spec));
            }
            forbidden |= scope.implicit_none;
            if scope.implicit_none || matches!(scope.kind, ScopeKind::Module | ScopeKind::Interface) {
                break;
            }
        }
        match letter {
            _ if forbidden => self.undeclared(name, ""),
            'i'..='n' => Ok(self.default_integer()),
            _ => Ok(self.default_real()),
        }
    }

    /// `what` is empty, or a noun and a blank.
    pub(super) fn undeclared<T>(&mut self, name: &ast::Name, what: &str) -> Checked<T> {
        self.require_complete()?;
        let searched = self.enclosing().filter(|_| self.diagnostics.len() < MOST_SUGGESTIONS);
        let known = searched.flat_map(|scope| &self.at(scope).names);
        let sound = known.filter(|&(_, &symbol)| !matches!(self.symbol(symbol).state, State::Failed));
        let others = sound.map(|(other, _)| other.as_str()).filter(|&other| other != name.text);
        let error =
            Diagnostic::error(Code::Undeclared, name.span, format!("{what}`{}` is not declared", name.text))
                .with_suggestion(&name.text, others);
        Err(self.report(error))
    }

    pub(super) fn default_integer(&self) -> Type {
        Type::Integer(self.here().kinds.integer)
    }

    pub(super) fn default_logical(&self) -> Type {
        Type::Logical(self.here().kinds.integer)
    }

    pub(super) fn default_real(&self) -> Type {
        Type::Real(self.here().kinds.real)
    }
}
