use super::lexer::OPERATORS;
use super::token::{NAME, Value};
use super::{Construct, Declares, Form, Lexer, Scanner};
use crate::diagnostic::Diagnostic;
use crate::source::{Span, is_name_byte};
use crate::syntax::ast::{Access, Name};
use crate::syntax::{Result, error};

const INTRINSIC_TYPES: &[&str] =
    &["integer", "real", "double precision", "double complex", "complex", "logical", "character", "byte"];

/// Those that can also start a statement.
const ENTITY_ATTRIBUTES: &[&str] = &[
    "allocatable",
    "asynchronous",
    "bind(",
    "contiguous",
    "dimension",
    "external",
    "intent(",
    "intrinsic",
    "optional",
    "pointer",
    "protected",
    "save",
    "target",
    "value",
    "volatile",
];
const OTHER_ATTRIBUTES: &[&str] = &[
    "abstract",
    "deferred",
    "device",
    "extends(",
    "non_overridable",
    "nopass",
    "parameter",
    "pass",
    "pinned",
    "private",
    "public",
];

const PREFIXES: &[&str] = &["elemental", "impure", "module", "non_recursive", "pure", "recursive"];

fn other_cuda_attribute(span: Span) -> Diagnostic {
    let error = Diagnostic::unsupported(span, "CUDA Fortran's attributes other than `device` and `pinned`");
    error.with_help("`-gpu=managed` puts all allocations in managed memory")
}

impl Scanner<'_> {
    /// The first statement of a program unit or procedure.
    pub(super) fn heading(&mut self, previous: Option<&Form>) -> Result<bool> {
        let lexer = &mut self.lexer;
        let (may_start_procedure, may_be_in_module) = match previous {
            None | Some(Form::End(Some(Construct::Module | Construct::Program))) => (true, false),
            Some(Form::End(construct)) => (construct.is_none_or(Construct::is_unit), true),
            Some(Form::Declaration(declares)) => (
                matches!(
                    declares,
                    Declares::Interface { .. } | Declares::ModuleProcedure | Declares::Procedure
                ),
                true,
            ),
            Some(form) => (*form == Form::Contains, true),
        };
        let fixed_form = lexer.fixed_form;
        if let Some(construct) =
            lexer.attempt(|lexer| lexer.procedure_start(may_start_procedure || !fixed_form))
        {
            self.scanned.form = Form::Unit(construct);
            let is_for_cuda =
                lexer.text.as_str()[..lexer.at].to_ascii_lowercase().replace(' ', "").contains("attributes(");
            let name = lexer.expect_name()?;
            self.scanned.name = Some(name.clone());
            if is_for_cuda {
                let error =
                    Diagnostic::unsupported(name.span, "CUDA Fortran's kernels and device procedures");
                return Err(error.with_help("write it with `!$acc parallel loop`, or as an `!$acc routine`"));
            }
            lexer.push_name(name);
            return lexer.dummies_and_suffix().map(|()| true);
        }
        if lexer.keyword("entry") {
            // Respelt as a function's heading, which has all that an entry can have.
            self.scanned.form = Form::Entry;
            lexer.insert("function");
            let name = lexer.expect_name()?;
            self.scanned.name = Some(name.clone());
            lexer.push_name(name);
            return lexer.dummies_and_suffix().map(|()| true);
        }
        let lists_procedures =
            |lexer: &mut Lexer| lexer.keyword("module procedure") && lexer.peek().is_some();
        if may_be_in_module && lexer.attempt(|lexer| lists_procedures(lexer).then_some(())).is_some() {
            self.scanned.form = Form::Declaration(Declares::ModuleProcedure);
            lexer.eat("::");
            return lexer.rest().map(|()| true);
        }
        let units = [Construct::Program, Construct::Module, Construct::Submodule, Construct::BlockData];
        let Some(construct) = units.into_iter().find(|unit| lexer.keyword(unit.name())) else {
            return Ok(false);
        };
        self.scanned.form = Form::Unit(construct);
        if construct == Construct::Submodule {
            lexer.expect("(")?;
            lexer.name_token()?;
            if lexer.eat(":") {
                lexer.name_token()?;
            }
            lexer.expect(")")?;
        }
        self.scanned.name =
            if construct == Construct::BlockData { lexer.name() } else { Some(lexer.expect_name()?) };
        Ok(true)
    }

    pub(super) fn declaration(&mut self) -> Result<bool> {
        let statements = [
            ("use", Declares::Use { intrinsic: None }),
            ("import", Declares::Import),
            ("implicit none", Declares::ImplicitNone { types: true, externals: false }),
            ("implicit", Declares::Implicit),
            ("public", Declares::Access(Access::Public)),
            ("private", Declares::Access(Access::Private)),
            ("parameter(", Declares::Parameter),
            ("sequence", Declares::Sequence),
            ("generic", Declares::Generic),
            ("final", Declares::Final),
            ("procedure", Declares::Procedure),
            ("interface", Declares::Interface { is_abstract: false }),
            ("abstract interface", Declares::Interface { is_abstract: true }),
            ("enumerator", Declares::Enumerator),
            ("enum", Declares::Enum),
            ("common", Declares::Common),
            ("namelist", Declares::Namelist),
            ("equivalence", Declares::Equivalence),
            ("data", Declares::Data),
            ("pointer(", Declares::CrayPointer),
        ];
        let lexer = &mut self.lexer;
        let declares =
            if let Some((_, declares)) = statements.into_iter().find(|(words, _)| lexer.keyword(words)) {
                declares
            } else if lexer.declared_type(false)? {
                Declares::Entities
            } else if lexer.keyword("type") {
                Declares::Type
            } else if lexer.attribute(ENTITY_ATTRIBUTES)? || lexer.cuda_attribute()? {
                Declares::Attribute
            } else {
                return Ok(false);
            };
        self.scanned.form = Form::Declaration(declares);
        self.declaration_body(declares).map(|()| true)
    }

    fn declaration_body(&mut self, declares: Declares) -> Result<()> {
        let lexer = &mut self.lexer;
        match declares {
            Declares::Use { .. } => self.use_statement(),
            Declares::ImplicitNone { .. } => self.implicit_none(),
            Declares::Implicit => lexer.list(|lexer| match lexer.declared_type(true)? {
                true => lexer.parentheses(),
                false => Err(lexer.expected("a type or `none`")),
            }),
            Declares::Import => {
                if lexer.eat(",") && !(lexer.keyword("only") && lexer.eat(":") || lexer.keyword("all")) {
                    return Err(Diagnostic::unsupported(self.scanned.span, "this form of `import`"));
                }
                lexer.eat("::");
                lexer.rest()
            }
            Declares::Access(_) | Declares::Final => {
                lexer.eat("::");
                if lexer.peek().is_none() { Ok(()) } else { lexer.list(Lexer::generic_name_token) }
            }
            Declares::Entities | Declares::Procedure => {
                if declares == Declares::Procedure && lexer.symbol("(") {
                    lexer.procedure_interface()?;
                }
                // The comma of `character*8, name` separates no attribute.
                if !lexer.text.as_str().contains("::") && lexer.text.as_str()[..lexer.at].contains('*') {
                    lexer.eat(",");
                }
                lexer.attributes()?;
                lexer.list(Lexer::entity)
            }
            Declares::Attribute | Declares::Enumerator => {
                lexer.eat("::");
                lexer.insert("::");
                if lexer.peek().is_none() { Ok(()) } else { lexer.list(Lexer::entity) }
            }
            Declares::Type => {
                lexer.attributes()?;
                let name = lexer.expect_name()?;
                self.scanned.name = Some(name.clone());
                lexer.push_name(name);
                lexer.refuse_type_parameters()
            }
            Declares::Generic => {
                lexer.attributes()?;
                lexer.generic_name_token()?;
                lexer.rest()
            }
            Declares::Interface { is_abstract } => {
                if !is_abstract && lexer.sees_name() {
                    self.scanned.name = Some(lexer.generic_name()?);
                }
                Ok(())
            }
            Declares::Enum => match lexer.eat(",") && lexer.keyword("bind ( c )") {
                true => Ok(()),
                false => Err(lexer.expected("`, bind(c)`")),
            },
            Declares::Common | Declares::Namelist => lexer.groups(),
            Declares::Sequence => Ok(()),
            _ => lexer.rest(),
        }
    }

    fn use_statement(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        if lexer.eat(",") {
            let intrinsic = lexer.keyword("intrinsic");
            if !intrinsic && !lexer.keyword("non_intrinsic") {
                return Err(lexer.expected("`intrinsic` or `non_intrinsic`"));
            }
            self.scanned.form = Form::Declaration(Declares::Use { intrinsic: Some(intrinsic) });
        }
        lexer.eat("::");
        lexer.name_token()?;
        if !lexer.symbol(",") {
            return Ok(());
        }
        let only = lexer.attempt(|lexer| lexer.keyword_token(&["only"]).filter(|_| lexer.symbol(":")));
        if only.is_some() && lexer.peek().is_none() {
            return Ok(());
        }
        lexer.list(|lexer| {
            lexer.generic_name_token()?;
            if lexer.symbol("=>") { lexer.generic_name_token() } else { Ok(()) }
        })
    }

    fn implicit_none(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        if !lexer.eat("(") || lexer.eat(")") {
            return Ok(());
        }
        let (mut types, mut externals) = (false, false);
        lexer.list(|lexer| {
            match lexer
                .keyword_token(&["type", "external"])
                .ok_or_else(|| lexer.expected("`type` or `external`"))?
            {
                "type" => types = true,
                _ => externals = true,
            }
            Ok(())
        })?;
        self.scanned.form = Form::Declaration(Declares::ImplicitNone { types, externals });
        lexer.expect(")")
    }
}

impl Lexer<'_> {
    fn list(&mut self, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        item(self)?;
        while self.symbol(",") {
            item(self)?;
        }
        Ok(())
    }

    /// The prefixes and the keyword of a procedure's heading.
    fn procedure_start(&mut self, type_may_lead: bool) -> Option<Construct> {
        loop {
            if self.keyword_token(PREFIXES).is_some() {
                // The grammar lacks some of them.
                self.tokens.last_mut()?.spelling = "pure";
            } else if self.keyword("attributes(") {
                self.at = self.after_brackets(self.text.skip_blanks(self.at));
            } else if let Some(word) = self.keyword_token(&["subroutine", "function"]) {
                let name_end = self.text.skip_while(self.start(), is_name_byte);
                let has_dummies = self.text.has(self.text.skip_blanks(name_end), "(");
                let is_heading =
                    self.tokens.len() == 1 || self.sees_name() && (has_dummies || word == "subroutine");
                return Construct::from_name(word).filter(|_| is_heading);
            } else if !(type_may_lead && self.declared_type(false).ok()?) {
                return None;
            }
        }
    }

    fn dummies_and_suffix(&mut self) -> Result<()> {
        if self.symbol("(") && !self.symbol(")") {
            self.list(|lexer| {
                let start = lexer.start();
                if !lexer.eat("*") {
                    return lexer.name_token();
                }
                lexer.push(NAME, Value::AlternateDummy, start);
                Ok(())
            })?;
            self.expect_symbol(")")?;
        }
        while self.keyword_token(&["result(", "bind("]).is_some() {
            self.parentheses()?;
        }
        Ok(())
    }

    /// In `implicit`, the last parentheses hold letters and not a kind.
    fn intrinsic_type(&mut self, before_letters: bool) -> Result<bool> {
        if self.keyword_token(INTRINSIC_TYPES).is_none() {
            return Ok(false);
        }
        if self.symbol("*") {
            if self.sees("(") { self.parentheses()? } else { self.plain_integer()? }
        } else if self.sees("(")
            && (!before_letters || self.text.has(self.text.skip_blanks(self.after_brackets(self.at)), "("))
        {
            self.parentheses()?;
        }
        Ok(true)
    }

    fn declared_type(&mut self, before_letters: bool) -> Result<bool> {
        if self.keyword_token(&["type(", "class("]).is_none() {
            return self.intrinsic_type(before_letters);
        }
        self.expect_symbol("(")?;
        if !self.symbol("*") {
            self.type_or_name()?;
        }
        self.expect_symbol(")").map(|()| true)
    }

    /// An intrinsic type, or the bare name of a derived one. Returns whether it was a name.
    pub(super) fn type_or_name(&mut self) -> Result<bool> {
        let fixed_form = std::mem::replace(&mut self.fixed_form, false);
        let is_intrinsic = self.intrinsic_type(false);
        self.fixed_form = fixed_form;
        if is_intrinsic? {
            return Ok(false);
        }
        self.name_token()?;
        self.refuse_type_parameters().map(|()| true)
    }

    fn refuse_type_parameters(&mut self) -> Result<()> {
        let start = self.start();
        match self.sees("(") {
            true => Err(Diagnostic::unsupported(
                self.text.span(start..self.after_brackets(start)),
                "parameterised derived types",
            )),
            false => Ok(()),
        }
    }

    /// `type ::` at the start of brackets. In an array constructor the grammar wants `type(name)` for a bare name.
    pub(super) fn leading_type(&mut self, in_constructor: bool) -> Result<()> {
        let mut end =
            self.text.skip_while(self.at, |byte| is_name_byte(byte) || matches!(byte, b' ' | b'\t' | b'*'));
        if self.text.has(end, "(") {
            end = self.text.skip_blanks(self.after_brackets(end));
        }
        if !self.text.has(end, "::") {
            return Ok(());
        }
        if self.type_or_name()? && in_constructor {
            let name = self.tokens.pop();
            self.insert("type");
            self.insert("(");
            self.tokens.extend(name);
            self.insert(")");
        }
        self.expect_symbol("::")
    }

    /// What follows `procedure(`.
    fn procedure_interface(&mut self) -> Result<()> {
        let fixed_form = std::mem::replace(&mut self.fixed_form, false);
        if !self.sees(")") && !self.declared_type(false)? {
            self.name_token()?;
        }
        self.fixed_form = fixed_form;
        self.expect_symbol(")")
    }

    fn attribute(&mut self, attributes: &[&'static str]) -> Result<bool> {
        match self.keyword_token(attributes) {
            None => return Ok(false),
            Some("intent") => {
                self.expect_symbol("(")?;
                self.keyword_token(&["in out", "in", "out"])
                    .ok_or_else(|| self.expected("`in`, `out` or `inout`"))?;
                self.expect_symbol(")")?;
            }
            Some("bind" | "dimension" | "extends" | "pass") => self.optional_parentheses()?,
            Some(_) => {}
        }
        Ok(true)
    }

    /// `attributes(device)`, as a statement's start.
    fn cuda_attribute(&mut self) -> Result<bool> {
        let start = self.start();
        if !self.keyword("attributes(") {
            return Ok(false);
        }
        self.expect("(")?;
        self.keyword_token(&["device", "pinned"])
            .ok_or_else(|| other_cuda_attribute(self.span_from(start)))?;
        self.expect(")").map(|()| true)
    }

    /// `, attribute, ... ::`. The `::` is always given to the grammar.
    fn attributes(&mut self) -> Result<()> {
        let has_attributes = self.sees(",");
        while self.symbol(",") {
            if !self.attribute(ENTITY_ATTRIBUTES)? && !self.attribute(OTHER_ATTRIBUTES)? {
                let Name { text, span } = self.name().ok_or_else(|| self.expected("an attribute"))?;
                let known =
                    ENTITY_ATTRIBUTES.iter().chain(OTHER_ATTRIBUTES).map(|known| known.trim_end_matches('('));
                return Err(match text.as_str() {
                    "codimension" => Diagnostic::unsupported(span, "coarrays"),
                    "kind" | "len" => Diagnostic::unsupported(span, "parameterised derived types"),
                    "constant" | "managed" | "shared" | "texture" | "unified" => other_cuda_attribute(span),
                    _ => error(span, format!("unknown attribute `{text}`")).with_suggestion(&text, known),
                });
            }
        }
        if !self.eat("::") && has_attributes {
            return Err(self.expected("`::`"));
        }
        self.insert("::");
        Ok(())
    }

    /// The grammar has no node for the length in `name*length`, so it is respelt as a coarray's `name[length]`.
    fn entity(&mut self) -> Result<()> {
        let start = self.start();
        if self.eat("/") {
            let name = self.expect_name()?;
            self.expect("/")?;
            self.push(NAME, Value::CommonBlock(name.text), start);
            return Ok(());
        }
        self.name_token()?;
        self.optional_parentheses()?;
        self.refuse_coarray()?;
        if self.eat("*") {
            self.insert("[");
            if self.eat("(") {
                self.until(b"")?;
                self.expect(")")?;
            } else {
                self.plain_integer()?;
            }
            self.insert("]");
        }
        if self.symbol("/") {
            self.until(b"/")?;
            return self.expect_symbol("/");
        }
        self.until(b",")
    }

    /// `/name/ members ...`, with a name given to blank common and no comma before a name.
    fn groups(&mut self) -> Result<()> {
        while self.peek().is_some() {
            let start = self.start();
            let mut name = None;
            if self.eat("/") {
                name = self.name();
                self.expect("/")?;
            }
            self.insert("/");
            match name {
                Some(name) => self.push_name(name),
                None => self.push(NAME, Value::Symbol, start),
            }
            self.insert("/");
            loop {
                self.name_token()?;
                self.optional_parentheses()?;
                if !self.eat(",") || self.sees("/") {
                    break;
                }
                self.insert(",");
            }
            if !self.sees("/") {
                break;
            }
        }
        Ok(())
    }

    /// A name, or `operator(+)` and its like as one word.
    pub(super) fn generic_name(&mut self) -> Result<Name> {
        let start = self.start();
        let name = self.expect_name()?;
        if !matches!(name.text.as_str(), "operator" | "assignment" | "read" | "write") || !self.eat("(") {
            return Ok(name);
        }
        let end = self.text.skip_while(self.at, |byte| byte != b')');
        let written = self.text.as_str()[self.at..end].trim().to_ascii_lowercase();
        let known = OPERATORS.iter().find(|(symbol, _)| *symbol == written);
        let defined = written.strip_prefix('.').and_then(|word| word.strip_suffix('.'));
        let valid = match name.text.as_str() {
            "operator" => {
                known.is_some()
                    || defined.is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()))
            }
            "assignment" => written == "=",
            _ => matches!(written.as_str(), "formatted" | "unformatted"),
        };
        if !valid {
            return Err(error(
                self.text.span(self.at..end),
                format!("`{written}` cannot follow `{}(`", name.text),
            ));
        }
        self.at = end;
        self.expect(")")?;
        let first_spelling =
            known.and_then(|(_, operator)| OPERATORS.iter().find(|(_, other)| other == operator));
        let inside = first_spelling.map_or(written.as_str(), |(symbol, _)| symbol);
        Ok(Name { text: format!("{}({inside})", name.text), span: self.span_from(start) })
    }

    fn generic_name_token(&mut self) -> Result<()> {
        self.generic_name().map(|name| self.push_name(name))
    }
}
