//! Gathers all that a scope's declarations say about each name, without resolving any.

use super::scope::{Meaning, Origin, Specific, State, SymbolId};
use super::{Checked, Sema};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{self, AttributeKind, DeclarationKind};

#[derive(Default)]
pub(super) struct Declared<'a> {
    pub(super) role: Role,
    pub(super) type_spec: Option<&'a ast::TypeSpec>,
    pub(super) length: Option<&'a ast::Length>,
    pub(super) shape: Option<&'a ast::Shape>,
    pub(super) attributes: Vec<&'a ast::Attribute>,
    /// After `=` or `=>`, or in a `parameter` statement.
    pub(super) initial: Option<&'a ast::Expr>,
    pub(super) parameter: bool,
    pub(super) form: Form<'a>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Plain,
    Dummy,
    Result,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Form<'a> {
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
    fn of_entity(entity: &'a ast::Entity, attributes: &'a [ast::Attribute]) -> Declared<'a> {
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
    pub(super) fn of_statement(declaration: &'a ast::Declaration) -> Vec<(&'a ast::Name, Declared<'a>)> {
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

    pub(super) fn of_form(form: Form<'a>) -> Declared<'a> {
        Declared { form, ..Declared::default() }
    }

    pub(super) fn has(&self, wanted: AttributeKind) -> bool {
        self.attributes.iter().any(|attribute| attribute.kind == wanted)
    }

    pub(super) fn bind(&self) -> Option<&'a ast::Bind> {
        self.attributes.iter().find_map(|attribute| match &attribute.kind {
            AttributeKind::Bind(bind) => Some(bind),
            _ => None,
        })
    }

    /// Adds what another statement says, or names what both say.
    fn merge(&mut self, more: Declared<'a>) -> Result<(), &'static str> {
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

impl<'a> Sema<'a> {
    /// Programs give a type to the functions that some compiler's `openacc` module lacks.
    fn restates_openacc_function(&self, id: SymbolId, declared: &Declared) -> bool {
        let symbol = self.symbol(id);
        let is_procedure = match &symbol.state {
            State::Declared(earlier) => matches!(earlier.form, Form::InterfaceBody(_)),
            state => matches!(state, State::Resolved(Meaning::Procedure(_))),
        };
        let only_a_type = matches!(declared, Declared { form: Form::Data, shape: None, initial: None, .. })
            && declared.attributes.iter().all(|it| it.kind == AttributeKind::External);
        let is_built_in = symbol.scope != self.scope && self.at(symbol.scope).origin == Origin::BuiltIn;
        is_procedure && only_a_type && is_built_in && symbol.name.text.starts_with("acc_")
    }

    pub(super) fn declare(&mut self, name: &'a ast::Name, declared: Declared<'a>) -> Checked<SymbolId> {
        for attribute in &declared.attributes {
            if let AttributeKind::Access(access) = attribute.kind {
                self.here_mut().access.insert(&name.text, access);
            }
        }
        let Some(&id) = self.here().names.get(&name.text) else {
            return Ok(self.define(name, State::Declared(Box::new(declared))));
        };
        if self.restates_openacc_function(id, &declared) {
            let message = format!("`{}` is already declared by the `openacc` module", name.text);
            let warning = Diagnostic::warning(Code::Declaration, name.span, message);
            self.report(warning.with_help("accc ignores this declaration; other compilers refuse it"));
            return Ok(id);
        }
        let (scope, first) = (self.scope, self.symbol(id).name.span);
        let symbol = self.symbol_mut(id);
        let conflict = match &mut symbol.state {
            State::Failed => return Ok(id),
            State::Declared(earlier) if symbol.scope == scope => match earlier.merge(declared) {
                Ok(()) => return Ok(id),
                Err(what) => what,
            },
            _ if symbol.scope != scope => "a meaning from a module",
            _ => "a meaning",
        };
        let error = Diagnostic::error(
            Code::Declaration,
            name.span,
            format!("`{}` already has {conflict}", name.text),
        );
        Err(self.report(error.with_label(first, "first declared here")))
    }

    pub(super) fn collect(&mut self, declarations: &'a [ast::Declaration]) {
        // These two may be given to a variable of a module or of the host, which is known only at the end.
        let (last, first): (Vec<_>, Vec<_>) = declarations.iter().partition(|declaration| {
            matches!(&declaration.kind, DeclarationKind::Attribute { attribute, .. } if may_be_added(attribute))
        });
        for declaration in declarations {
            if let DeclarationKind::Use(statement) = &declaration.kind {
                let renamed = statement.items.iter().filter(|item| item.local.text != item.remote.text);
                self.here_mut()
                    .renamed
                    .extend(renamed.map(|item| (&*statement.module.text, &*item.remote.text)));
            }
        }
        let _ = self.each(first.into_iter().chain(last), Self::collect_one);
    }

    fn collect_one(&mut self, declaration: &'a ast::Declaration) -> Checked<()> {
        match &declaration.kind {
            DeclarationKind::Use(statement) => self.use_module(statement),
            DeclarationKind::Import(names) if names.is_empty() => self.here_mut().imports = None,
            DeclarationKind::Import(names) => {
                if let Some(imports) = &mut self.here_mut().imports {
                    imports.extend(names.iter().map(|name| name.text.as_str()));
                }
            }
            DeclarationKind::ImplicitNone { types, .. } => self.here_mut().implicit_none |= types,
            DeclarationKind::Implicit(rules) => self.here_mut().implicit.extend(rules),
            DeclarationKind::Entities(_) | DeclarationKind::Procedures(_) => {
                self.each(Declared::of_statement(declaration), |sema, (name, it)| sema.declare(name, it))?;
            }
            DeclarationKind::Attribute { attribute, entities, common_blocks } => {
                let bare = entities.is_empty() && common_blocks.is_empty();
                self.here_mut().save_all |= bare && attribute.kind == AttributeKind::Save;
                self.here_mut().late.push(declaration);
                self.each(entities, |sema, entity| sema.collect_attribute(attribute, entity))?;
            }
            DeclarationKind::Access { access, names } if names.is_empty() => {
                self.here_mut().default_access = *access
            }
            DeclarationKind::Access { access, names } => {
                self.here_mut().access.extend(names.iter().map(|name| (name.text.as_str(), *access)));
            }
            DeclarationKind::Parameter(definitions) => {
                self.each(definitions, |sema, (name, value)| {
                    sema.declare(
                        name,
                        Declared { initial: Some(value), parameter: true, ..Declared::default() },
                    )
                })?;
            }
            DeclarationKind::DerivedType(definition) => {
                let attributes = definition.attributes.iter().collect();
                self.declare(
                    &definition.name,
                    Declared { attributes, ..Declared::of_form(Form::Type(definition)) },
                )?;
            }
            DeclarationKind::Interface(interface) => self.collect_interface(interface)?,
            DeclarationKind::Enum(enumerators) => {
                let mut previous = None;
                for entity in enumerators {
                    let declared =
                        Declared { form: Form::Enumerator(previous), ..Declared::of_entity(entity, &[]) };
                    previous = Some(self.declare(&entity.name, declared)?);
                }
            }
            DeclarationKind::Common(blocks) => {
                self.here_mut().late.push(declaration);
                self.each(blocks.iter().flat_map(|block| &block.members), |sema, member| {
                    sema.declare(&member.name, Declared::of_entity(member, &[]))
                })?;
            }
            DeclarationKind::Equivalence(sets) => {
                self.here_mut().late.push(declaration);
                for name in sets.iter().flatten().filter_map(first_name) {
                    // It hides the host's variable of that name.
                    if self.find(&name.text).is_some() && !self.here().names.contains_key(&name.text) {
                        self.define(&name, State::Declared(Box::default()));
                    }
                }
            }
            DeclarationKind::Data(_) => self.here_mut().late.push(declaration),
            DeclarationKind::Namelist(groups) => {
                self.each(groups, |sema, (name, members)| sema.collect_namelist(name, members))?;
            }
            DeclarationKind::CrayPointer(pairs) => {
                for (address, pointee) in pairs {
                    self.declare(address, Declared::of_form(Form::CrayPointer))?;
                    let declared =
                        Declared { form: Form::Pointee(address), ..Declared::of_entity(pointee, &[]) };
                    self.declare(&pointee.name, declared)?;
                }
            }
            DeclarationKind::Directive(directive) => self.here_mut().directives.push(directive),
        }
        Ok(())
    }

    fn collect_attribute(&mut self, attribute: &'a ast::Attribute, entity: &'a ast::Entity) -> Checked<()> {
        let associated = self.find(&entity.name.text).filter(|&id| self.symbol(id).scope != self.scope);
        match associated {
            Some(id) if may_be_added(attribute) => {
                if let Meaning::Variable(variable) = self.meaning(id, entity.span)? {
                    self.program[variable].volatile |= attribute.kind == AttributeKind::Volatile;
                }
            }
            _ => {
                _ =
                    self.declare(&entity.name, Declared::of_entity(entity, std::slice::from_ref(attribute)))?
            }
        }
        Ok(())
    }

    fn collect_interface(&mut self, interface: &'a ast::Interface) -> Checked<()> {
        let bodies = || interface.bodies.iter().filter_map(|body| Some((body.name.as_ref()?, body)));
        self.here_mut().directives.extend(&interface.directives);
        if let Some(generic) = &interface.generic {
            let scope = self.scope;
            let names = bodies().map(|(name, _)| name).chain(&interface.procedures);
            let specifics = self.here_mut().generics.entry(generic.text.clone()).or_default();
            specifics.extend(names.map(|name| Specific { scope, name }));
        }
        self.each(bodies(), |sema, (name, body)| {
            sema.declare(name, Declared::of_form(Form::InterfaceBody(body)))
        })?;
        Ok(())
    }

    fn collect_namelist(&mut self, name: &ast::Name, members: &[ast::Name]) -> Checked<()> {
        let earlier = match self.here().names.get(&name.text).map(|&id| &self.symbol(id).state) {
            None => &[][..],
            Some(State::Resolved(Meaning::Namelist(earlier, _))) => earlier,
            Some(_) => {
                return self.fail(
                    Code::Declaration,
                    name.span,
                    format!("`{}` already has a meaning", name.text),
                );
            }
        };
        let members = earlier.iter().chain(members).cloned().collect();
        self.bind(name, Meaning::Namelist(members, self.scope));
        Ok(())
    }
}

fn first_name(designator: &ast::Expr) -> Option<ast::Name> {
    match &designator.kind {
        ast::ExprKind::Apply { base, .. } => first_name(base),
        _ => super::designator::name_of(designator),
    }
}

fn may_be_added(attribute: &ast::Attribute) -> bool {
    matches!(attribute.kind, AttributeKind::Volatile | AttributeKind::Asynchronous)
}
