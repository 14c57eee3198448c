//! Modules: analysing one, finding one, and `use`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;

use super::module_file::{self, Entry, ModuleFile, Search};
use super::scope::{Origin, ScopeId, ScopeKind, State};
use super::{Checked, Kinds, Reported, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::syntax::{self, ast};
use crate::tree::{Effects, ProcId};

const BUILT_IN: &[(&str, &[&str])] = &[
    ("iso_fortran_env", &[include_str!("builtin/iso_fortran_env.f90")]),
    ("iso_c_binding", &[include_str!("builtin/iso_c_binding.f90")]),
    ("ieee_arithmetic", &[include_str!("builtin/ieee_arithmetic.F90")]),
    ("ieee_exceptions", &[include_str!("builtin/ieee_exceptions.F90")]),
    ("ieee_features", &[include_str!("builtin/ieee_features.f90")]),
    ("omp_lib", &[include_str!("builtin/omp_lib.f90")]),
    ("openacc", &["module openacc\n", super::OPENACC_LIB, "\nend module\n"]),
    ("accc_extensions", &[include_str!("builtin/accc_extensions.F90")]),
];

#[derive(Default)]
pub(super) struct Modules {
    /// By name, which for a submodule is `ancestor@name`. An error while it is loading, or if it failed to.
    loaded: HashMap<String, Checked<ScopeId>>,
    built_in: HashMap<String, ScopeId>,
    /// The encoded declarations of each module that is loaded, and the modules that it uses.
    entries: HashMap<String, (Rc<str>, Vec<String>)>,
    /// Copies that came inside the files of the modules that use them.
    carried: HashMap<String, Rc<str>>,
    /// The modules used by the unit that is being read.
    needs: Vec<String>,
    /// Where a fault in the text of a module file is reported.
    pub(super) last_use: Span,
    pub(super) defined: Vec<ModuleFile>,
    pub(super) read: Vec<PathBuf>,
    /// From the files that were read, by link name.
    effects: HashMap<String, Effects>,
}

pub(super) fn module_name(unit: &ast::Unit) -> Option<String> {
    let name = &unit.name.as_ref()?.text;
    match &unit.kind {
        ast::UnitKind::Module => Some(name.clone()),
        ast::UnitKind::Submodule { ancestor, .. } => Some(format!("{}@{name}", ancestor.text)),
        _ => None,
    }
}

fn is_intrinsic(state: &State) -> bool {
    match state {
        State::Declared(declared) => declared.has(ast::AttributeKind::Intrinsic),
        state => matches!(state, State::Resolved(super::scope::Meaning::Intrinsic(_))),
    }
}

impl<'a> Sema<'a> {
    /// Analyses the declarations of a module, submodule or block data.
    pub(super) fn module_scope(
        &mut self,
        unit: &'a ast::Unit,
        origin: Origin,
        kinds: Kinds,
    ) -> Checked<ScopeId> {
        let name = unit.name.as_ref().map_or("", |name| &name.text);
        if origin == Origin::ThisFile {
            self.modules.needs.clear();
        }
        let (outer, part) = match &unit.kind {
            ast::UnitKind::Submodule { ancestor, parent } => {
                let text = parent
                    .iter()
                    .fold(ancestor.text.clone(), |text, parent| format!("{text}@{}", parent.text));
                (self.user_module(&ast::Name { text, span: ancestor.span })?, format!("S{name}"))
            }
            _ => (ScopeId::FILE, format!("M{name}")),
        };
        let scope = self.within(outer, |sema| sema.new_scope(ScopeKind::Module, &part));
        self.within(scope, |sema| {
            (sema.here_mut().origin, sema.here_mut().kinds) = (origin, kinds);
            sema.collect_unit(unit);
            sema.finish_declarations();
        });
        Ok(scope)
    }

    /// Makes a module of this file known to the units after it, and prepares its module file.
    pub(super) fn export_module(&mut self, unit: &ast::Unit, scope: ScopeId) -> Checked<()> {
        let Some(name) = module_name(unit) else { return Ok(()) };
        if self.modules.defined.iter().any(|module| module.name() == name) {
            return self.fail(Code::Module, unit.span, format!("module `{name}` is defined twice"));
        }
        let text = module_file::encode(unit, self.at(scope).kinds);
        let modules = &mut self.modules;
        modules.loaded.insert(name.clone(), Ok(scope));
        modules.entries.insert(name.clone(), (text.into(), std::mem::take(&mut modules.needs)));
        let (mut closure, mut pending) = (BTreeMap::new(), vec![&name]);
        while let Some(next) = pending.pop() {
            if let Some((text, needs)) = modules.entries.get(next)
                && closure.insert(next.as_str(), &**text).is_none()
            {
                pending.extend(needs);
            }
        }
        modules.defined.push(ModuleFile::new(&name, &closure));
        Ok(())
    }

    /// Gives the procedures of other files the effects that are known. Returns the procedures of each module of this one.
    pub(super) fn exchange_effects(&mut self) -> Vec<Vec<ProcId>> {
        let mut members = HashMap::<ScopeId, Vec<ProcId>>::new();
        for (id, scope) in self.procedure_scopes() {
            let (origin, parent) = (self.at(scope).origin, self.at(scope).parent);
            parent.into_iter().for_each(|module| members.entry(module).or_default().push(id));
            let procedure = &mut self.program[id];
            // What accc's own modules call has no other way to the program's data than its arguments.
            let is_harmless =
                origin == Origin::BuiltIn && (procedure.pure || procedure.link_name == "acc_on_device");
            if procedure.body.is_none() {
                procedure.effects = self
                    .modules
                    .effects
                    .get(&procedure.link_name)
                    .cloned()
                    .or(is_harmless.then(Effects::default));
            }
        }
        let scopes = self.modules.defined.iter().map(|module| self.modules.loaded[module.name()]);
        scopes.map(|scope| scope.ok().and_then(|scope| members.remove(&scope)).unwrap_or_default()).collect()
    }

    pub(super) fn use_module(&mut self, statement: &'a ast::Use) {
        let name = &statement.module;
        let built_in = BUILT_IN.iter().any(|&(known, _)| known == name.text);
        let intrinsic = statement.intrinsic.unwrap_or_else(|| built_in && !self.has_user_module(&name.text));
        let module = if intrinsic { self.built_in_module(name) } else { self.user_module(name) };
        let Ok(module) = module else {
            self.here_mut().incomplete |= !statement.only;
            statement.items.iter().for_each(|item| _ = self.define(&item.local, State::Failed));
            return;
        };
        self.here_mut().incomplete |= self.at(module).incomplete;
        for item in &statement.items {
            if !self.import(module, &item.remote.text, &item.local.text) && !self.at(module).incomplete {
                let scope = self.at(module);
                let known = scope.names.keys().chain(scope.generics.keys()).map(String::as_str);
                let remote = &item.remote.text;
                let fault = if known.clone().any(|it| it == remote) { "is private to" } else { "is not in" };
                let error = Diagnostic::error(
                    Code::Module,
                    item.remote.span,
                    format!("`{remote}` {fault} module `{}`", name.text),
                )
                .with_suggestion(remote, known.filter(|it| scope.is_public(it)));
                self.report(error);
                self.define(&item.local, State::Failed);
            }
        }
        if !statement.only {
            let scope = self.at(module);
            let renamed = |remote: &str| self.here().renamed.contains(&(&name.text, remote));
            let all: Vec<_> =
                scope.names.keys().chain(scope.generics.keys()).filter(|it| !renamed(it)).cloned().collect();
            for name in all {
                self.import(module, &name, &name);
            }
        }
    }

    /// Whether the module has such a name.
    fn import(&mut self, module: ScopeId, remote: &str, local: &str) -> bool {
        let from = self.at(module);
        if !from.is_public(remote) {
            return false;
        }
        let (symbol, specifics) = (from.names.get(remote).copied(), from.generics.get(remote).cloned());
        // A type-bound operator comes with its type, yet may be listed.
        let found = symbol.is_some() || specifics.is_some() || remote.contains('(');
        if let Some(specifics) = specifics {
            let known = self.here_mut().generics.entry(local.into()).or_default();
            for specific in specifics {
                if !known.iter().any(|it| std::ptr::eq(it.name, specific.name)) {
                    known.push(specific);
                }
            }
        }
        let Some(symbol) = symbol else { return found };
        match self.here().names.get(local).map(|&earlier| (earlier, self.symbol(earlier))) {
            None => _ = self.here_mut().names.insert(local.into(), symbol),
            Some((earlier, _)) if earlier == symbol => {}
            // Each module that says `intrinsic` means the same procedure.
            Some((_, earlier))
                if is_intrinsic(&earlier.state)
                    && is_intrinsic(&self.symbol(symbol).state)
                    && earlier.name.text == self.symbol(symbol).name.text => {}
            Some((_, earlier))
                if earlier.scope == self.scope && matches!(earlier.state, State::Declared(_)) =>
            {
                let message =
                    format!("`{local}` is in the heading, but a `use` statement gives it a meaning too");
                self.report(Diagnostic::error(Code::Declaration, earlier.name.span, message));
            }
            Some(_) => {
                self.define(&ast::Name { text: local.into(), span: Span::default() }, State::Ambiguous);
                // It is an error only if it is used.
                self.here_mut().own.pop();
            }
        }
        found
    }

    fn has_user_module(&self, name: &str) -> bool {
        self.here().origin != Origin::BuiltIn
            && (self.modules.loaded.contains_key(name)
                || self.options.module_sources.iter().any(|source| source.name == name)
                || matches!(
                    module_file::search(name, &self.options.module_paths),
                    Search::Found(..) | Search::Unusable(..)
                ))
    }

    pub(super) fn built_in_module(&mut self, name: &ast::Name) -> Checked<ScopeId> {
        if let Some(&scope) = self.modules.built_in.get(&name.text) {
            return Ok(scope);
        }
        self.note_use(name);
        let Some((_, text)) = BUILT_IN.iter().find(|&&(known, _)| known == name.text) else {
            return self.fail(
                Code::Module,
                name.span,
                format!("there is no intrinsic module `{}`", name.text),
            );
        };
        let builtin_includes = vec![
            ("accc_ieee_real.inc", include_str!("builtin/ieee_real.inc")),
            ("accc_ieee_pair.inc", include_str!("builtin/ieee_pair.inc")),
            ("accc_ieee_logical.inc", include_str!("builtin/ieee_logical.inc")),
        ];
        let options = crate::source::Options { builtin_includes, ..Default::default() };
        let parsed = syntax::parse_aside("built-in.F90", &text.concat(), &options);
        let unit = parsed.file.units.first().and_then(module_file::without_spans);
        let Some(unit) = unit.filter(|_| parsed.diagnostics.is_empty()) else {
            let faults: Vec<_> = parsed
                .diagnostics
                .iter()
                .map(|it| format!("{}: {}", parsed.sources.location(it.span), it.message))
                .collect();
            return self.fail(
                Code::Module,
                name.span,
                format!("accc's own module `{}` is faulty: {faults:?}", name.text),
            );
        };
        let scope = self.module_scope(self.units.alloc(unit), Origin::BuiltIn, Kinds::default())?;
        self.modules.built_in.insert(name.text.clone(), scope);
        Ok(scope)
    }

    fn note_use(&mut self, name: &ast::Name) {
        if !name.span.is_nowhere() {
            self.modules.last_use = name.span;
        }
    }

    fn user_module(&mut self, name: &ast::Name) -> Checked<ScopeId> {
        self.modules.needs.push(name.text.clone());
        match self.modules.loaded.get(&name.text) {
            Some(Err(_)) if !self.diagnostics.iter().any(Diagnostic::is_error) => {
                return self.fail(Code::Module, name.span, format!("module `{}` uses itself", name.text));
            }
            Some(&loaded) => return loaded,
            None => self.note_use(name),
        }
        self.modules.loaded.insert(name.text.clone(), Err(Reported));
        let text = self.read_module(name)?;
        let Some(Entry { kinds, unit }) = module_file::entry(&text) else {
            let error = Diagnostic::error(
                Code::Module,
                name.span,
                format!("the file of module `{}` is damaged", name.text),
            );
            return Err(self.report(error.with_help("compile the module again")));
        };
        let outer_needs = std::mem::take(&mut self.modules.needs);
        let scope = self.module_scope(self.units.alloc(unit), Origin::ModuleFile, kinds);
        let needs = std::mem::replace(&mut self.modules.needs, outer_needs);
        self.modules.entries.insert(name.text.clone(), (text, needs));
        self.modules.loaded.insert(name.text.clone(), scope);
        scope
    }

    /// An MPI library's own `mpi.mod` is for the compiler that built it, but its `mpif.h` is for any.
    fn mpi_module(&mut self, span: Span) -> Checked<Rc<str>> {
        let options = crate::source::Options {
            include_folders: self.options.module_paths.clone(),
            ..Default::default()
        };
        let parsed = syntax::parse_aside("mpi.f90", "module mpi\ninclude 'mpif.h'\nend module", &options);
        match (parsed.file.units.first(), parsed.diagnostics.iter().find(|it| it.is_error())) {
            (Some(unit), None) => Ok(module_file::encode(unit, self.at(ScopeId::FILE).kinds).into()),
            (_, fault) => {
                let cause = fault.map_or("", |fault| &fault.message);
                let error = Diagnostic::error(
                    Code::Module,
                    span,
                    format!("module `mpi` is made from `mpif.h`: {cause}"),
                );
                Err(self.report(
                    error.with_help(
                        "compile with `OMPI_FC=accc mpif90`, or give the folder of `mpif.h` with -I",
                    ),
                ))
            }
        }
    }

    fn read_module(&mut self, name: &ast::Name) -> Checked<Rc<str>> {
        if let Some(source) = self.options.module_sources.iter().find(|source| source.name == name.text) {
            return Ok(source.declarations.as_ref().into());
        }
        let carried = self.modules.carried.get(&name.text).cloned();
        let error = |message| Diagnostic::error(Code::Module, name.span, message);
        let (path, contents) = match (module_file::search(&name.text, &self.options.module_paths), carried) {
            (Search::Found(path, contents), _) => (path, contents),
            (Search::Foreign(_) | Search::Missing, Some(carried)) => return Ok(carried),
            (Search::Foreign(_) | Search::Missing, None) if name.text == "mpi" => {
                return self.mpi_module(name.span);
            }
            (search, _) => {
                let error = match search.obstacle() {
                    Some((path, why)) => error(format!("cannot use `{}`: {why}", path.display()))
                        .with_help("compile the module's source with this accc"),
                    None => error(format!("cannot find module `{}`", name.text))
                        .with_help("compile the file that defines it first, or give its folder with -I")
                        .with_suggestion(&name.text, BUILT_IN.iter().map(|&(known, _)| known)),
                };
                return Err(self.report(error));
            }
        };
        for (module, text) in module_file::entries(&contents) {
            let modules = &mut self.modules;
            if module == module_file::EFFECTS {
                modules.effects.extend(serde_json::from_str::<HashMap<_, _>>(text).unwrap_or_default());
                continue;
            }
            let known = modules.entries.get(module).map(|(text, _)| text).or(modules.carried.get(module));
            if known.is_some_and(|known| !module_file::agree(known, text)) {
                let message =
                    format!("the modules used here were compiled with different versions of `{module}`");
                let stale = Diagnostic::error(Code::Module, self.modules.last_use, message);
                self.report(stale.with_help(format!("compile again what uses `{module}`")));
            }
            self.modules.carried.insert(module.into(), text.into());
        }
        self.modules.read.push(path);
        Ok(self.modules.carried.get(&name.text).cloned().unwrap_or_default())
    }
}
