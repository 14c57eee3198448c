//! What all subjects share: the tree so far, and what each name means.

pub mod modules;
pub mod procedures;
pub mod scopes;
pub mod symbol;
pub mod types;

use std::collections::HashMap;

use self::modules::{Modules, Store};
use self::procedures::Procedures;
use self::scopes::{Origin, ScopeKind, Scopes};
use self::symbol::{Declared, Handle, Meaning, ScopeId, State, SymbolId};
use self::types::{Pass, TypeFacts};
use crate::diagnostic::{Code, Diagnostic};
use crate::interface::item::Key;
use crate::sema::builder::Builder;
use crate::sema::checked::{Checked, Reported};
use crate::sema::options::Options;
use crate::source::Span;
use crate::syntax::ast;
use crate::tree::{
    BlockId, Entity, ExprId, Linkage, ProcId, Shape, Storage, StorageBlock, Type, TypeId, VarId, Variable,
};

/// How many declarations may wait for one another before the stack is in danger.
const MAX_DEPTH: usize = 200;

/// Each takes a look at every name in scope.
const MOST_SUGGESTIONS: usize = 200;

/// What a name's first use asks of its declaration. Declarations hold expressions in their turn, so neither can come first.
pub trait Resolver {
    fn symbol<'a>(&self, cx: &mut Context<'a>, id: SymbolId, declared: &Declared<'a>) -> Checked<Meaning>;
    /// Of a symbol that has come from an interface.
    fn stored(&self, cx: &mut Context, id: SymbolId) -> Checked<Meaning>;
    fn type_spec(&self, cx: &mut Context, spec: &ast::TypeSpec) -> Checked<Type>;
    fn bindings<'a>(&self, cx: &mut Context<'a>, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool);
    fn built_in_module(&self, cx: &mut Context, name: &ast::Name) -> Checked<ScopeId>;
}

/// What constructs and attributes say of variables.
#[derive(Default)]
pub struct Constructs {
    /// Variables that only this scope may change: none may, for an associate name that stands for a value.
    pub protected: HashMap<VarId, Option<ScopeId>>,
    /// What each associate name stands for.
    pub selectors: HashMap<VarId, ExprId>,
    /// Those of the loops around the current statement.
    pub loop_variables: Vec<VarId>,
}

pub struct Context<'a> {
    pub options: &'a Options,
    pub store: &'a Store,
    pub resolver: &'a dyn Resolver,
    pub tree: Builder,
    pub scopes: Scopes<'a>,
    /// How many declarations are waiting for one another.
    pub depth: usize,
    pub modules: Modules,
    pub types: HashMap<TypeId, TypeFacts<'a>>,
    pub procedures: Procedures<'a>,
    /// Common blocks, and the equivalence groups of modules, by link name.
    pub blocks: HashMap<String, BlockId>,
    pub constructs: Constructs,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, store: &'a Store, resolver: &'a dyn Resolver) -> Self {
        let mut tree = Builder::default();
        tree.kinds = options.kinds;
        Context {
            options,
            store,
            resolver,
            tree,
            scopes: Scopes::new(options.kinds),
            depth: 0,
            modules: Modules::default(),
            types: HashMap::new(),
            procedures: Procedures::default(),
            blocks: HashMap::new(),
            constructs: Constructs::default(),
        }
    }

    /// The slots that a binding name stands for, and whether it is generic.
    pub fn bindings_named(&mut self, ty: TypeId, name: &str) -> (Vec<(usize, Pass<'a>)>, bool) {
        self.resolver.bindings(self, ty, name)
    }

    pub fn built_in_module(&mut self, name: &ast::Name) -> Checked<ScopeId> {
        self.resolver.built_in_module(self, name)
    }

    /// Gives the scope that was the current one.
    pub fn enter(&mut self, scope: ScopeId) -> ScopeId {
        self.tree.kinds = self.scopes.at(scope).kinds;
        std::mem::replace(&mut self.scopes.current, scope)
    }

    /// The type of a name that is local to a statement: the type that it would have outside.
    pub fn index_type(&mut self, name: &ast::Name) -> Checked<Type> {
        match self.scopes.find(&name.text).map(|symbol| self.meaning(symbol, name.span)).transpose()? {
            Some(Meaning::Variable(id)) => Ok(self.tree[id].ty),
            Some(Meaning::Value(value)) => Ok(self.tree.ty(value)),
            Some(Meaning::Constant(constant)) => Ok(constant.entity.ty),
            _ => self.implicit_type(name),
        }
    }

    /// The variable of an implied do, `forall` or `do concurrent`. It is not yet in scope.
    pub fn index_variable(&mut self, name: &ast::Name, ty: Option<Type>) -> Checked<VarId> {
        let ty = ty.map_or_else(|| self.index_type(name), Ok)?;
        Ok(self.unlisted_variable(Entity::new(&name.text, name.span, ty, Shape::Scalar), Storage::Index))
    }

    pub fn type_named(&mut self, name: &ast::Name) -> Checked<TypeId> {
        // A variable of the same name, such as a function's result, does not hide the type.
        let symbols: Vec<_> = self
            .scopes
            .enclosing()
            .filter_map(|it| self.scopes.at(it).names.get(&name.text).copied())
            .collect();
        for &symbol in &symbols {
            if !matches!(self.scopes.symbol(symbol).state, State::Resolving)
                && let Meaning::Type(id) = self.meaning(symbol, name.span)?
            {
                self.require_import(&name.text, name.span);
                self.require_supported(self.scopes.symbol(symbol).key.clone(), name.span)?;
                return Ok(id);
            }
        }
        if symbols.is_empty() {
            return self.undeclared(name, "type ");
        }
        self.tree.fail(Code::Declaration, name.span, format!("`{}` is not a type", name.text))
    }

    pub fn within<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.enter(scope);
        let result = run(self);
        self.enter(outer);
        result
    }

    pub fn in_construct<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.new_scope(ScopeKind::Construct, "");
        self.within(scope, run)
    }

    /// What a name means here, if it is declared.
    pub fn lookup(&mut self, name: &str, span: Span) -> Checked<Option<Meaning>> {
        let Some(symbol) = self.scopes.find(name) else { return Ok(None) };
        self.require_import(name, span);
        self.require_supported(self.scopes.symbol(symbol).key.clone(), span)?;
        let meaning = self.meaning(symbol, span)?;
        if let Meaning::Variable(variable) = meaning {
            self.note_reference(variable);
        }
        Ok(Some(meaning))
    }

    /// Refuses an item of gfortran's that accc cannot lay out or call.
    pub fn require_supported(&mut self, key: Option<Key>, span: Span) -> Checked<()> {
        let Some((key, module)) = key.as_ref().and_then(|key| Some((key, key.gfortran_module()?))) else {
            return Ok(());
        };
        let Some(why) = self.modules.library.records.get(key).and_then(|it| it.refusal.as_ref()) else {
            return Ok(());
        };
        let error = Diagnostic::unsupported(span, format!("`{}` as gfortran compiled it: {why}", key.name()));
        Err(self.tree.report(error.with_help(format!("compile module `{module}` with accc"))))
    }

    pub fn require_callable(&mut self, id: ProcId, span: Span) -> Checked<()> {
        self.require_supported(self.modules.keys.get(&Handle::Procedure(id)).cloned(), span)
    }

    /// An interface body sees only those names of its host that it imports (Fortran 2018, 8.8).
    fn require_import(&mut self, name: &str, span: Span) {
        if self.scopes.here().origin == Origin::ThisFile
            && !span.is_nowhere()
            && self.scopes.is_out_of_sight(name)
        {
            let message =
                format!("`{name}` is declared outside this interface body, which does not import it");
            let error = Diagnostic::error(Code::Undeclared, span, message);
            self.tree
                .report(error.with_help(format!("add `import :: {name}` before the body's declarations")));
        }
    }

    /// Notes that a directive or attribute was given to something, if that is another module's.
    pub fn note_amendment(&mut self, handle: Handle) {
        self.scopes.here_mut().amended.extend(self.modules.keys.contains_key(&handle).then_some(handle));
    }

    pub fn note_reference(&mut self, id: VarId) {
        let variable = &self.tree[id];
        let fixed = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
        if !fixed && variable.owner.is_some() && variable.owner != self.scopes.current_procedure() {
            self.tree[id].captured = true;
            if let Storage::Pointee(address) = self.tree[id].storage {
                self.note_reference(address);
            }
        }
    }

    pub fn meaning(&mut self, id: SymbolId, used_at: Span) -> Checked<Meaning> {
        let symbol = self.scopes.symbol(id);
        let name = &symbol.name.text;
        match &symbol.state {
            State::Resolved(meaning) => return Ok(meaning.clone()),
            State::Failed => return Err(Reported),
            State::Resolving => {
                return self.tree.fail(
                    Code::Declaration,
                    used_at,
                    format!("`{name}` is defined in terms of itself"),
                );
            }
            State::Ambiguous => {
                let message = format!("`{name}` is ambiguous: more than one module gives it a meaning");
                return self.tree.fail(Code::Module, used_at, message);
            }
            State::Declared(_) if self.depth > MAX_DEPTH => {
                let message = format!("more than {MAX_DEPTH} declarations depend on one another here");
                return self.tree.fail(Code::Limit, used_at, message);
            }
            State::Declared(_) | State::Stored => {}
        }
        let scope = symbol.scope;
        let meaning = match std::mem::replace(&mut self.scopes.symbol_mut(id).state, State::Resolving) {
            State::Declared(declared) => {
                self.depth += 1;
                let meaning = self.within(scope, |this| this.resolver.symbol(this, id, &declared));
                self.depth -= 1;
                meaning
            }
            _ => self.within(scope, |this| this.resolver.stored(this, id)),
        };
        self.scopes.symbol_mut(id).state = meaning.clone().map_or(State::Failed, State::Resolved);
        meaning
    }

    /// What a name means here; one that is not declared becomes a variable of its implicit type.
    pub fn lookup_or_imply(&mut self, name: &ast::Name) -> Checked<Meaning> {
        if let Some(meaning) = self.lookup(&name.text, name.span)? {
            return Ok(meaning);
        }
        if !self.scopes.find_generic(&name.text).is_empty() {
            return self.tree.fail(
                Code::TypeMismatch,
                name.span,
                format!("`{}` is a generic procedure, not a value", name.text),
            );
        }
        let ty = self.implicit_type(name);
        self.within(self.scopes.unit_scope(), |this| {
            let symbol = this.scopes.define(name, State::Failed);
            let entity = Entity::new(&name.text, name.span, ty?, Shape::Scalar);
            let saved = this.scopes.here().save_all || this.scopes.here().kind == ScopeKind::Module;
            let storage = if saved { this.scopes.static_storage(&name.text) } else { Storage::Local };
            let meaning = Meaning::Variable(this.add_variable(entity, storage));
            this.scopes.publish(symbol, meaning.clone());
            Ok(meaning)
        })
    }

    pub fn variable_named(&mut self, name: &ast::Name) -> Checked<VarId> {
        match self.lookup_or_imply(name)? {
            Meaning::Variable(variable) => Ok(variable),
            _ => self.tree.fail(Code::TypeMismatch, name.span, format!("`{}` is not a variable", name.text)),
        }
    }

    pub fn block_named(&mut self, link_name: &str, common: bool, linkage: Linkage) -> BlockId {
        *self
            .blocks
            .entry(link_name.into())
            .or_insert_with(|| self.tree.blocks.push(StorageBlock::new(link_name, common, linkage)))
    }

    pub fn add_variable(&mut self, entity: Entity, storage: Storage) -> VarId {
        let id = self.unlisted_variable(entity, storage);
        self.scopes.here_mut().variables.push(id);
        id
    }

    pub fn unlisted_variable(&mut self, entity: Entity, storage: Storage) -> VarId {
        self.tree.variables.push(Variable::new(entity, storage, self.scopes.here().procedure))
    }

    pub fn implicit_type(&mut self, name: &ast::Name) -> Checked<Type> {
        self.scopes.require_complete()?;
        let letter = name.text.chars().next().unwrap_or('a');
        let mut forbidden = self.options.implicit_none && self.scopes.here().origin == Origin::ThisFile;
        for id in self.scopes.enclosing().collect::<Vec<_>>() {
            let scope = self.scopes.at(id);
            let covers =
                |rule: &&&ast::ImplicitRule| rule.letters.iter().any(|range| range.contains(&letter));
            if let Some(&rule) = scope.implicit.iter().find(covers) {
                return self.within(id, |this| this.resolver.type_spec(this, &rule.type_spec));
            }
            forbidden |= scope.implicit_none;
            if scope.implicit_none || matches!(scope.kind, ScopeKind::Module | ScopeKind::Interface) {
                break;
            }
        }
        match letter {
            _ if forbidden => self.undeclared(name, ""),
            'i'..='n' => Ok(self.tree.default_integer()),
            _ => Ok(self.tree.default_real()),
        }
    }

    /// `what` is empty, or a noun and a blank.
    pub fn undeclared<T>(&mut self, name: &ast::Name, what: &str) -> Checked<T> {
        self.scopes.require_complete()?;
        let searched = self.scopes.enclosing().filter(|_| self.tree.diagnostics.len() < MOST_SUGGESTIONS);
        let known = searched.flat_map(|scope| &self.scopes.at(scope).names);
        let sound = known.filter(|&(_, &symbol)| !matches!(self.scopes.symbol(symbol).state, State::Failed));
        let others = sound.map(|(other, _)| other.as_str()).filter(|&other| other != name.text);
        let error =
            Diagnostic::error(Code::Undeclared, name.span, format!("{what}`{}` is not declared", name.text))
                .with_suggestion(&name.text, others);
        Err(self.tree.report(error))
    }

    pub fn hidden_name(&mut self, value: ExprId) -> VarId {
        let shape =
            if self.tree.rank(value) == 0 { Shape::Scalar } else { Shape::Deferred(self.tree.rank(value)) };
        self.unlisted_variable(
            Entity::new("value", self.tree.span(value), self.tree.ty(value), shape),
            Storage::Associate,
        )
    }
}
