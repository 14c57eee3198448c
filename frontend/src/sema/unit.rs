//! Program units: modules, procedures' interfaces, and their bodies.

use super::collect::{Declared, Form, Role};
use super::scope::{Meaning, Origin, ScopeId, ScopeKind, State, SymbolId};
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::ast::{self, Prefix, UnitKind};
use crate::tree::{self, Entity, Linkage, ProcId, Procedure, Shape, Storage, Type};

/// The text of a procedure, and the scope that holds its names.
#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    unit: &'a ast::Unit,
    scope: ScopeId,
    /// Its heading has an error, so calls to it cannot be checked.
    broken: bool,
}

pub(super) fn blank_procedure(name: &str, link_name: String, span: Span) -> Procedure {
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
        body: None,
        routine: None,
        effects: None,
    }
}

pub(super) fn heading(unit: &ast::Unit) -> Option<&ast::Heading> {
    match &unit.kind {
        UnitKind::Subroutine(heading) | UnitKind::Function(heading) => Some(heading),
        _ => None,
    }
}

/// Whether this is the interface or the definition of a separate module procedure.
fn is_separate(unit: &ast::Unit) -> bool {
    unit.kind == UnitKind::ModuleProcedure
        || heading(unit).is_some_and(|it| it.prefixes.contains(&Prefix::Module))
}

impl<'a> Sema<'a> {
    pub(super) fn procedure_scopes(&self) -> Vec<(ProcId, ScopeId)> {
        self.definitions.iter().map(|(&id, definition)| (id, definition.scope)).collect()
    }

    pub(super) fn file(&mut self, file: &'a ast::File) {
        let _ = self.each(&file.units, Self::program_unit);
        let _ = self.each(&file.directives, |sema, directive| sema.declarative_directive(directive));
        let mut types_done = 0;
        while types_done < self.program.types.len() || !self.wanted.is_empty() {
            let new_types: Vec<_> = self.program.types.keys().skip(types_done).collect();
            types_done += new_types.len();
            new_types.into_iter().for_each(|id| self.bind_procedures(id));
            while let Some(procedure) = self.wanted.pop() {
                self.define_body(procedure);
            }
        }
        self.check_external_calls();
    }

    fn program_unit(&mut self, unit: &'a ast::Unit) -> Checked<()> {
        if matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. } | UnitKind::BlockData) {
            let scope = self.module_scope(unit, Origin::ThisFile, self.here().kinds)?;
            self.within(scope, Self::define_contained);
            return self.export_module(unit, scope);
        }
        let procedure = self.procedure(None, unit, true)?;
        self.define_body(procedure);
        let name =
            if unit.kind == UnitKind::Program { "the main program" } else { &self.program[procedure].name };
        let Some(first) = self.externals.insert(name.into(), procedure) else { return Ok(()) };
        let error = Diagnostic::error(Code::Declaration, unit.span, format!("{name} is defined twice"));
        Err(self.report(error.with_label(self.program[first].span, "first defined here")))
    }

    /// Gathers a unit's declarations and contained procedures into the current scope.
    pub(super) fn collect_unit(&mut self, unit: &'a ast::Unit) {
        (self.here_mut().unit, self.here_mut().extent) = (Some(unit), unit.span.to(unit.end));
        self.collect(&unit.declarations);
        for contained in &unit.contains {
            let Some(name) = &contained.name else { continue };
            let declared = Declared::of_form(Form::Contained(contained));
            if self.has_separate_interface(contained) {
                // The name goes on meaning the interface, which has the same link name.
                let hidden = ast::Name { text: format!("{} body", name.text), span: name.span };
                self.define(&hidden, State::Declared(Box::new(declared)));
            } else {
                let _ = self.declare(name, declared);
            }
        }
    }

    /// A `module subroutine` with no interface before it is tolerated, as an ordinary one.
    fn has_separate_interface(&self, unit: &ast::Unit) -> bool {
        let declared = unit.name.as_ref().is_some_and(|name| self.find(&name.text).is_some());
        unit.kind == UnitKind::ModuleProcedure || (is_separate(unit) && declared)
    }

    /// Resolves all that the current scope declares; in a module from elsewhere, just what cannot wait.
    pub(super) fn finish_declarations(&mut self) {
        self.imply_listed_names();
        let ours = self.here().origin == Origin::ThisFile || self.here().kind != ScopeKind::Module;
        if ours {
            for symbol in self.here().own.clone() {
                if let Ok(Meaning::Namelist(members, _)) = self.meaning(symbol, Span::default()) {
                    let _ = self.each(members.iter(), Self::variable_named);
                }
            }
            let mut specifics: Vec<_> = self
                .here()
                .generics
                .values()
                .flatten()
                .filter(|it| it.scope == self.scope)
                .copied()
                .collect();
            specifics.sort_by_key(|specific| specific.name.span);
            let _ = self.each(specifics, |sema, specific| sema.interface_named(specific.name));
        }
        self.associate_storage();
        self.data_statements();
        self.scope_directives();
    }

    /// A name that only `public` or `private` mentions is a variable of the module, if it can have an implicit type.
    fn imply_listed_names(&mut self) {
        if self.here().implicit_none || self.options.implicit_none || self.here().incomplete {
            return;
        }
        let unknown = |name: &&str| {
            !name.contains('(') && self.find(name).is_none() && self.find_generic(name).is_empty()
        };
        let mut names: Vec<_> = self.here().access.keys().copied().filter(unknown).collect();
        names.sort_unstable();
        let _ = self.each(names, |sema, name| {
            sema.lookup_or_imply(&ast::Name { text: name.into(), span: Span::default() })
        });
    }

    fn scope_directives(&mut self) {
        let directives = std::mem::take(&mut self.here_mut().directives);
        let _ = self.each(directives, |sema, directive| sema.declarative_directive(directive));
    }

    /// The interface of a procedure. Its own name, if it has a symbol, can be used as soon as it has a handle.
    pub(super) fn procedure(
        &mut self,
        symbol: Option<SymbolId>,
        unit: &'a ast::Unit,
        defined: bool,
    ) -> Checked<ProcId> {
        let name = unit.name.as_ref().map_or("main", |name| &name.text);
        let span = unit.name.as_ref().map_or(unit.span, |name| name.span);
        let (model, separate) = match &unit.name {
            Some(name) if defined && symbol.is_some_and(|it| self.symbol(it).name.text != name.text) => {
                let interface = self.interface_named(name)?;
                let Some(definition) = self.definitions.get(&interface) else {
                    return self.undeclared(name, "the interface of ");
                };
                (if unit.kind == UnitKind::ModuleProcedure { definition.unit } else { unit }, Some(interface))
            }
            _ => (unit, None),
        };
        let outer = self.here();
        let link_name = match separate {
            Some(interface) => self.program[interface].link_name.clone(),
            None if unit.kind == UnitKind::Program => "MAIN__".into(),
            // Each way into the host has its own copy.
            None if defined && let Some(host) = outer.procedure => {
                format!("{}P{name}", self.internal_prefix(host))
            }
            None if is_separate(unit) || (defined && outer.kind != ScopeKind::File) => {
                format!("{}P{name}", outer.prefix)
            }
            None => format!("{name}_"),
        };
        let has = |prefix| heading(model).is_some_and(|heading| heading.prefixes.contains(&prefix));
        let id = self.program.procedures.push(Procedure {
            host: self.here().procedure.filter(|_| defined),
            pure: has(Prefix::Pure) || (has(Prefix::Elemental) && !has(Prefix::Impure)),
            elemental: has(Prefix::Elemental),
            recursive: has(Prefix::Recursive),
            bind_c: heading(model).is_some_and(|heading| heading.bind.is_some()),
            ..blank_procedure(name, link_name, span)
        });
        if unit.kind == UnitKind::Program {
            self.program.main = Some(id);
        }
        if let Some(symbol) = symbol {
            self.publish(symbol, Meaning::Procedure(id));
        }
        let kind = if defined { ScopeKind::Procedure } else { ScopeKind::Interface };
        // The ways into one procedure share its saved variables, by their link names.
        let first_name = super::entry::entries(unit).map_or(name, |entries| &entries.all[0].0.text);
        let scope = self.new_scope(kind, &format!("P{first_name}"));
        self.definitions.insert(id, Definition { unit, scope, broken: false });
        let broken = self.within(scope, |sema| {
            sema.here_mut().procedure = Some(id);
            sema.here_mut().imports = (!defined && !is_separate(unit)).then(Vec::new);
            sema.procedure_heading(id, unit, model).is_err()
        });
        self.definitions.insert(id, Definition { unit, scope, broken });
        if !defined || self.here().origin != Origin::ThisFile {
            self.within(scope, Self::scope_directives);
        }
        Ok(id)
    }

    /// Whether a procedure's heading was free of errors.
    pub(super) fn is_sound(&self, procedure: ProcId) -> bool {
        !self.definitions.get(&procedure).is_some_and(|definition| definition.broken)
    }

    /// `model` has the heading: it is the unit itself, or the interface of a `module procedure`.
    fn procedure_heading(&mut self, id: ProcId, unit: &'a ast::Unit, model: &'a ast::Unit) -> Checked<()> {
        let (Some(heading), Some(name)) = (heading(model), &model.name) else {
            self.collect_unit(unit);
            return Ok(());
        };
        let names: Vec<_> = heading
            .dummies
            .iter()
            .filter_map(|dummy| if let ast::Dummy::Name(name) = dummy { Some(name) } else { None })
            .collect();
        let dummies = self.each(&names, |sema, name| {
            sema.declare(name, Declared { role: Role::Dummy, ..Declared::default() })
        });
        let result = matches!(model.kind, UnitKind::Function(_)).then(|| {
            let declared = Declared {
                role: Role::Result,
                type_spec: heading.result_type.as_ref(),
                ..Declared::default()
            };
            self.declare(heading.result.as_ref().unwrap_or(name), declared)
        });
        let other_results = self.declare_other_entries(unit);
        if !std::ptr::eq(unit, model) {
            self.collect(&model.declarations);
        }
        self.collect_unit(unit);
        if !self.here().names.contains_key(&name.text) && self.here().parent == Some(ScopeId::FILE) {
            self.bind(name, Meaning::Procedure(id));
        }
        let variable = |sema: &mut Self, symbol| match sema.meaning(symbol, name.span)? {
            Meaning::Variable(variable) => Ok(variable),
            _ => sema.fail(
                Code::Declaration,
                sema.symbol(symbol).name.span,
                "this must be a variable or a procedure",
            ),
        };
        self.program[id].dummies = self.each(dummies?, variable)?;
        self.program[id].result = result.map(|symbol| variable(self, symbol?)).transpose()?;
        self.share_result(id, &other_results)?;
        if names.len() < heading.dummies.len() {
            let way_out = Entity::new(super::alternate::WAY_OUT, name.span, Type::Integer(4), Shape::Scalar);
            self.program[id].result = Some(self.add_variable(way_out, Storage::Result));
        }
        let label = self.binding_label(heading.bind.as_ref(), &name.text)?;
        if let Some(label) = label.filter(|_| self.program[id].host.is_none()) {
            self.program[id].link_name = label;
        }
        self.check_heading(id)
    }

    fn check_heading(&mut self, id: ProcId) -> Checked<()> {
        let procedure = &self.program[id];
        let mut variables = procedure.dummies.iter().chain(&procedure.result).map(|&it| &self.program[it]);
        if let Some(array) = variables.find(|it| procedure.elemental && (it.rank() > 0 || it.is_descriptor()))
        {
            let message =
                format!("`{}` must be a plain scalar, as `{}` is elemental", array.name, procedure.name);
            return self.fail(Code::Declaration, array.span, message);
        }
        Ok(())
    }

    fn define_body(&mut self, id: ProcId) {
        let Some(&Definition { unit, scope, .. }) = self.definitions.get(&id) else { return };
        if self.program[id].body.is_some() || self.at(scope).kind != ScopeKind::Procedure {
            return;
        }
        self.program[id].linkage = self.at(self.at(scope).parent.unwrap_or(ScopeId::FILE)).linkage();
        self.within(scope, |sema| {
            sema.finish_declarations();
            let statements =
                sema.procedure_statements(&unit.body, super::entry::entries(unit).and_then(|it| it.start));
            sema.pin_arithmetic(id, &statements);
            sema.save_locals(id, &statements);
            sema.program[id].body =
                Some(tree::Scope { variables: sema.here().variables.clone(), statements });
            sema.define_contained();
        });
    }

    fn define_contained(&mut self) {
        for symbol in self.here().own.clone() {
            if let State::Resolved(Meaning::Procedure(id)) = self.symbol(symbol).state {
                self.define_body(id);
            }
        }
    }

    /// Notes that generated code will refer to a procedure.
    pub(super) fn want(&mut self, id: ProcId) {
        if self.definitions.get(&id).is_some_and(|it| self.at(it.scope).origin == Origin::BuiltIn) {
            self.wanted.push(id);
        }
    }

    /// An external procedure of which only the type of the result, if any, is known.
    pub(super) fn implicit_procedure(&mut self, name: &ast::Name, result: Option<Type>) -> ProcId {
        let blank = blank_procedure(&name.text, format!("{}_", name.text), name.span);
        let id = self.program.procedures.push(Procedure { implicit_interface: true, ..blank });
        if let Some(ty) = result {
            self.program[id].result = Some(self.scalar_of(id, "result", ty, Storage::Result));
        }
        id
    }

    /// A variable of a procedure that has no text.
    pub(super) fn scalar_of(&mut self, id: ProcId, name: &str, ty: Type, storage: Storage) -> tree::VarId {
        let entity = Entity::new(name, self.program[id].span, ty, Shape::Scalar);
        self.program.variables.push(tree::Variable::new(entity, storage, Some(id)))
    }

    /// The external procedure that `procedure(interface) :: name` declares.
    pub(super) fn external_like(
        &mut self,
        name: &ast::Name,
        interface: ProcId,
        bind: Option<&ast::Bind>,
    ) -> Checked<ProcId> {
        let model = &self.program[interface];
        if model.implicit_interface && model.name == name.text {
            return Ok(interface);
        }
        let mut procedure = Procedure {
            dummies: model.dummies.clone(),
            result: model.result,
            implicit_interface: model.implicit_interface,
            pure: model.pure,
            elemental: model.elemental,
            bind_c: model.bind_c,
            ..blank_procedure(&name.text, format!("{}_", name.text), name.span)
        };
        if let Some(label) =
            self.binding_label(bind, &name.text)?.or(procedure.bind_c.then(|| name.text.clone()))
        {
            procedure.link_name = label;
        }
        Ok(self.program.procedures.push(procedure))
    }

    /// The procedure that a directive names.
    pub(super) fn procedure_named(&mut self, name: &ast::Name) -> Checked<ProcId> {
        if let Some(current) = self.current_procedure().filter(|&id| self.program[id].name == name.text) {
            return Ok(current);
        }
        if let Some(&defined) = self.externals.get(&name.text).filter(|_| self.scope == ScopeId::FILE) {
            return Ok(defined);
        }
        match self.callable(name, false)? {
            Meaning::Procedure(procedure) => Ok(procedure),
            Meaning::Variable(id) if let Type::Procedure(interface) = self.program[id].ty => Ok(interface),
            _ => self.fail(Code::Declaration, name.span, format!("`{}` is not a procedure", name.text)),
        }
    }
}
