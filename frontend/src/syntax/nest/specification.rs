use super::unit::{Units, declared};
use super::{Nester, Open};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{
    Access, ArgumentValue, Binding, Block, Declaration, DeclarationKind, DerivedType, DirectiveKind, Expr,
    ExprKind, Interface, Statement, StatementKind,
};
use crate::syntax::convert::declaration;
use crate::syntax::scan::{Construct, Declares, Form, Scanned};

impl Nester<'_> {
    /// The declarations and statements of a unit or a `block`.
    pub(super) fn scope(&mut self) -> (Vec<Declaration>, Block) {
        let (mut declarations, mut body) = (Vec::new(), Vec::new());
        let mut first_executable = None;
        while let Some(scanned) = self.take_inner() {
            if scanned.form == Form::Entry {
                self.entry(&scanned, &mut body);
                continue;
            }
            let is_declaration = match &scanned.form {
                Form::Directive(directive) => directive.kind == DirectiveKind::Declare,
                Form::OpenMp(directive) => directive.parts.is_declarative(),
                form => matches!(form, Form::Declaration(declares) if *declares != Declares::Data),
            };
            if !is_declaration {
                let count = body.len();
                self.statement(scanned, &mut body, &mut declarations);
                first_executable = first_executable
                    .or(body[count..].iter().find(|new| !may_precede_declarations(new)).map(|new| new.span));
                continue;
            }
            if let Some(executable) = first_executable {
                let error = Diagnostic::error(
                    Code::Misplaced,
                    scanned.span,
                    "a declaration cannot follow an executable statement",
                );
                self.errors.push(error.with_label(executable, "the first executable statement"));
            }
            self.check_order(&scanned, &declarations);
            self.declaration(scanned, &mut declarations);
        }
        (declarations, body)
    }

    fn check_order(&mut self, scanned: &Scanned, earlier: &[Declaration]) {
        use DeclarationKind as D;
        let (word, may_precede): (_, fn(&D) -> bool) = match scanned.form {
            Form::Declaration(Declares::Use { .. }) => {
                ("use", |kind| matches!(kind, D::Use(_) | D::Directive(_) | D::OpenMp(_)))
            }
            Form::Declaration(Declares::Implicit | Declares::ImplicitNone { .. }) => {
                ("implicit", |kind| !matches!(kind, D::Entities(_) | D::DerivedType(_) | D::Interface(_)))
            }
            _ => return,
        };
        if let Some(other) = earlier.iter().find(|other| !may_precede(&other.kind)) {
            let error = Diagnostic::error(
                Code::Misplaced,
                scanned.span,
                format!("this `{word}` statement comes too late"),
            );
            self.errors.push(error.with_label(other.span, "it must come before this"));
        }
    }

    pub(super) fn declaration(&mut self, scanned: Scanned, declarations: &mut Vec<Declaration>) {
        let (span, mut data) = (scanned.span, Vec::new());
        let kind = match scanned.form {
            Form::Directive(directive) => return declarations.push(declared(directive)),
            Form::OpenMp(directive) => Some(DeclarationKind::OpenMp(directive)),
            Form::Declaration(Declares::Type) => self.derived_type(&scanned),
            Form::Declaration(Declares::Enum) => Some(self.enumeration(&scanned)),
            Form::Declaration(Declares::Interface { is_abstract }) => {
                Some(self.interface(&scanned, is_abstract))
            }
            Form::Declaration(Declares::Generic) => {
                self.convert(&scanned, declaration::generic).map(|(name, access, procedures)| {
                    let access =
                        access.map(|access| DeclarationKind::Access { access, names: vec![name.clone()] });
                    declarations.extend(access.map(|kind| Declaration { kind, span }));
                    let (bodies, directives) = (Vec::new(), Vec::new());
                    DeclarationKind::Interface(Interface {
                        generic: Some(name),
                        is_abstract: false,
                        bodies,
                        procedures,
                        directives,
                    })
                })
            }
            Form::Declaration(declares) => self.convert(&scanned, |grammar, scanned| {
                declaration::declaration(grammar, declares, scanned, &mut data)
            }),
            _ => None,
        };
        let data = (!data.is_empty()).then_some(DeclarationKind::Data(data));
        declarations.extend(kind.into_iter().chain(data).map(|kind| Declaration { kind, span }));
    }

    /// The next statement of a type, enumeration or interface block. An executable one shows that the block was not ended.
    fn take_member(&mut self) -> Option<Scanned> {
        while self.take_if(|form| *form == Form::Unknown).is_some() {}
        self.take_if(|form| matches!(form, Form::Declaration(declares) if !matches!(declares, Declares::Type | Declares::Interface { .. })))
    }

    fn derived_type(&mut self, opener: &Scanned) -> Option<DeclarationKind> {
        let attributes = self.convert(opener, declaration::type_attributes);
        self.enter(Open::Fortran(Construct::Type), opener.span);
        let (mut sequence, mut private_components, mut components) = (false, false, Vec::new());
        while let Some(member) = self.take_member() {
            match member.form {
                Form::Declaration(Declares::Sequence) => sequence = true,
                Form::Declaration(Declares::Access(Access::Private)) if member.tokens.is_empty() => {
                    private_components = true
                }
                Form::Declaration(Declares::Entities | Declares::Procedure) => {
                    self.declaration(member, &mut components)
                }
                _ => self.misplaced(member.span, "expected a component of the type, or `end type`"),
            }
        }
        if let Some(data) =
            components.iter().find(|component| matches!(component.kind, DeclarationKind::Data(_)))
        {
            self.errors
                .push(Diagnostic::unsupported(data.span, "`/.../` as the initial value of a component"));
        }
        let (mut private_bindings, mut bindings) = (false, Vec::new());
        let has_bindings = self.take_if(|form| *form == Form::Contains).is_some();
        while let Some(member) = has_bindings.then(|| self.take_member()).flatten() {
            match member.form {
                Form::Declaration(Declares::Access(Access::Private)) if member.tokens.is_empty() => {
                    private_bindings = true
                }
                Form::Declaration(Declares::Procedure) => {
                    bindings
                        .extend(self.convert(&member, declaration::specific_bindings).unwrap_or_default());
                }
                Form::Declaration(Declares::Generic) => {
                    let generic = self.convert(&member, declaration::generic);
                    bindings.extend(generic.map(|(name, access, specifics)| Binding::Generic {
                        name,
                        access,
                        specifics,
                    }));
                }
                Form::Declaration(Declares::Final) => {
                    let names = self.convert(&member, |_, member| declaration::name_list(member));
                    bindings.extend(names.unwrap_or_default().into_iter().map(Binding::Final));
                }
                _ => self.misplaced(member.span, "expected `procedure`, `generic`, `final` or `end type`"),
            }
        }
        self.leave(opener);
        let (name, attributes) = (opener.name.clone()?, attributes?);
        Some(DeclarationKind::DerivedType(DerivedType {
            name,
            attributes,
            sequence,
            private_components,
            private_bindings,
            components,
            bindings,
        }))
    }

    fn enumeration(&mut self, opener: &Scanned) -> DeclarationKind {
        self.enter(Open::Fortran(Construct::Enum), opener.span);
        let mut enumerators = Vec::new();
        while let Some(member) = self.take_if(|form| *form == Form::Declaration(Declares::Enumerator)) {
            enumerators.extend(self.convert(&member, declaration::enumerators).unwrap_or_default());
        }
        self.leave(opener);
        DeclarationKind::Enum(enumerators)
    }

    fn interface(&mut self, opener: &Scanned, is_abstract: bool) -> DeclarationKind {
        self.enter(Open::Fortran(Construct::Interface), opener.span);
        let (mut bodies, mut procedures) = (Units::default(), Vec::new());
        loop {
            if let Some(heading) =
                self.take_if(|form| matches!(form, Form::Unit(Construct::Subroutine | Construct::Function)))
            {
                let body = self.unit(&heading);
                if let Some(statement) = body.first().and_then(|body| body.body.first()) {
                    self.misplaced(statement.span, "an interface body holds only declarations");
                }
                bodies.push(body);
            } else if !self.take_routine(&mut bodies) {
                let Some(member) = self.take_member() else { break };
                if matches!(member.form, Form::Declaration(Declares::Procedure | Declares::ModuleProcedure)) {
                    procedures.extend(
                        self.convert(&member, |_, member| declaration::name_list(member)).unwrap_or_default(),
                    );
                } else {
                    self.misplaced(member.span, "expected a procedure, or `end interface`");
                }
            }
        }
        self.finish_units(&mut bodies);
        self.leave(opener);
        let generic = opener.name.clone();
        DeclarationKind::Interface(Interface {
            generic,
            is_abstract,
            bodies: bodies.units,
            procedures,
            directives: bodies.named_routines,
        })
    }
}

/// A format, or what may be a statement function.
fn may_precede_declarations(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Format(_) => true,
        StatementKind::Continue => statement.label.is_some_and(|label| label.is_of_entry()),
        StatementKind::Assignment {
            target: Expr { kind: ExprKind::Apply { base, arguments }, .. }, ..
        } => {
            let is_name = |value: &Expr| matches!(value.kind, ExprKind::Name(_));
            is_name(base)
                && arguments
                    .iter()
                    .all(|argument| matches!(&argument.value, ArgumentValue::Expr(value) if is_name(value)))
        }
        _ => false,
    }
}
