//! Tells a statement's keywords from its names, and respells what the grammar would otherwise refuse or misread.

mod declaration;
mod executable;
mod lexer;
mod token;

pub(super) use lexer::Lexer;
pub(super) use token::{Token, Value};

use super::ast::{Access, Directive, DirectiveKind, IoVerb, Label, Name};
use super::{Result, error};
use crate::diagnostic::Diagnostic;
use crate::source::{Span, Text, is_name_byte};

keywords! {
    /// What an `end` statement can end. In fixed form `block data` must be tried before `block`.
    Construct {
        Program = "program",
        Module = "module",
        Submodule = "submodule",
        BlockData = "block data",
        Subroutine = "subroutine",
        Function = "function",
        Procedure = "procedure",
        Interface = "interface",
        Type = "type",
        Enum = "enum",
        If = "if",
        Do = "do",
        Select = "select",
        Associate = "associate",
        Block = "block",
        Where = "where",
        Forall = "forall",
    }
}

impl Construct {
    pub(super) fn is_unit(self) -> bool {
        self <= Construct::Procedure
    }
}

/// A statement whose kind is known, with the tokens that follow its leading keywords.
pub(super) struct Scanned {
    pub form: Form,
    pub label: Option<Label>,
    /// The name that the statement gives, repeats or refers to: of a construct, a unit or a generic interface.
    pub name: Option<Name>,
    pub tokens: Vec<Token>,
    /// The statement that a one-line `if`, `where` or `forall` controls.
    pub action: Option<Box<Scanned>>,
    pub span: Span,
    /// A statement with a fault keeps its form, so that blocks still balance.
    pub fault: Option<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    Unknown,
    Unit(Construct),
    Contains,
    Entry,
    End(Option<Construct>),
    Declaration(Declares),
    Simple(Simple),
    Open(Opens),
    ElseIf,
    Else,
    ElseWhere,
    Case,
    TypeIs,
    ClassIs,
    Rank,
    /// `case default`, `class default` or `rank default`.
    Default(Opens),
    Directive(Directive),
    EndDirective(DirectiveKind),
    OpenMp(super::ast::omp::Directive),
    EndOpenMp(super::ast::omp::Directive),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Declares {
    Use { intrinsic: Option<bool> },
    Import,
    ImplicitNone { types: bool, externals: bool },
    Implicit,
    Entities,
    Procedure,
    ModuleProcedure,
    Attribute,
    Access(Access),
    Parameter,
    Type,
    Sequence,
    Generic,
    Final,
    Interface { is_abstract: bool },
    Enum,
    Enumerator,
    Common,
    Namelist,
    Equivalence,
    Data,
    CrayPointer,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Simple {
    Assignment,
    PointerAssignment,
    Call,
    Allocate,
    Deallocate,
    Nullify,
    Io(IoVerb),
    Format(String),
    Continue,
    Cycle,
    Exit,
    GoTo(Label),
    ComputedGoTo(Vec<Label>),
    AssignLabel(Label, Name),
    AssignedGoTo(Name, Vec<Label>),
    ArithmeticIf([Label; 3]),
    Return,
    Stop { error: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Opens {
    If,
    /// With the label of its last statement.
    Do(Option<u32>),
    SelectCase,
    SelectType,
    SelectRank,
    Associate,
    Block,
    Where,
    Forall,
}

impl Scanned {
    pub(super) fn new(form: Form, span: Span) -> Scanned {
        Scanned { form, label: None, name: None, tokens: Vec::new(), action: None, span, fault: None }
    }
}

/// `previous` settles what fixed form leaves open: whether `real functionf(n)` is a function or an array.
pub(super) fn statement(text: &Text, fixed_form: bool, previous: Option<&Form>) -> Scanned {
    let mut scanner = Scanner::new(Lexer::new(text, fixed_form));
    let result = scanner.labelled(previous);
    scanner.finish(result)
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    scanned: Scanned,
}

impl<'a> Scanner<'a> {
    fn new(mut lexer: Lexer<'a>) -> Scanner<'a> {
        let span = lexer.text.span(lexer.start()..lexer.text.len());
        Scanner { lexer, scanned: Scanned::new(Form::Unknown, span) }
    }

    fn finish(mut self, result: Result<()>) -> Scanned {
        let fault = result.and_then(|()| self.lexer.expect_end()).err();
        Scanned { fault, tokens: self.lexer.tokens, ..self.scanned }
    }

    fn labelled(&mut self, previous: Option<&Form>) -> Result<()> {
        let lexer = &mut self.lexer;
        self.scanned.label = lexer.label()?;
        self.scanned.span = lexer.text.span(lexer.start()..lexer.text.len());
        let name = lexer.attempt(|lexer| lexer.name().filter(|_| !lexer.sees("::") && lexer.eat(":")));
        if let Some(name) = name {
            self.scanned.name = Some(name.clone());
            return match self.construct()? && self.scanned.action.is_none() {
                true => Ok(()),
                false => {
                    Err(error(name.span, "only a construct, such as `do` or `if ... then`, can have a name"))
                }
            };
        }
        if lexer
            .attempt(|it| (it.keyword("call") && it.name().is_some() && it.sees("<<<")).then_some(()))
            .is_some()
        {
            return Err(Diagnostic::unsupported(self.scanned.span, "CUDA Fortran's kernels"));
        }
        let known = self.assignment()?
            || self.heading(previous)?
            || self.divider()?
            || self.declaration()?
            || self.construct()?
            || self.simple()?;
        if known { Ok(()) } else { Err(self.unknown()) }
    }

    /// Only an assignment starts with a designator and `=`, apart from fixed form's `do10i=1,n`.
    fn assignment(&mut self) -> Result<bool> {
        let (lexer, text) = (&self.lexer, self.lexer.text);
        if !lexer.sees_name() {
            return Ok(false);
        }
        let mut at = text.skip_while(text.skip_blanks(lexer.at), is_name_byte);
        loop {
            at = text.skip_blanks(at);
            at = match text.byte(at) {
                Some(b'(' | b'[') => lexer.after_brackets(at),
                Some(b'%') => text.skip_while(text.skip_blanks(at + 1), is_name_byte),
                Some(b'=') if !text.has(at, "==") => break,
                _ => return Ok(false),
            };
        }
        let simple = if text.has(at, "=>") { Simple::PointerAssignment } else { Simple::Assignment };
        while lexer.fixed_form && lexer.sees("do") && at < text.len() {
            at = match text.bytes()[at] {
                b',' => return Ok(false),
                b'(' | b'[' => lexer.after_brackets(at),
                b'\'' | b'"' => text.skip_quoted(at).unwrap_or(text.len()),
                _ => at + 1,
            };
        }
        self.scanned.form = Form::Simple(simple);
        self.lexer.rest().map(|()| true)
    }

    /// The statements that end or divide a block.
    fn divider(&mut self) -> Result<bool> {
        let dividers = [
            ("contains", Form::Contains),
            ("else if(", Form::ElseIf),
            ("else where", Form::ElseWhere),
            ("else", Form::Else),
            ("case default", Form::Default(Opens::SelectCase)),
            ("class default", Form::Default(Opens::SelectType)),
            ("rank default", Form::Default(Opens::SelectRank)),
            ("case(", Form::Case),
            ("type is(", Form::TypeIs),
            ("class is(", Form::ClassIs),
            ("rank(", Form::Rank),
        ];
        let lexer = &mut self.lexer;
        let Some((_, form)) = dividers.into_iter().find(|(words, _)| lexer.keyword(words)) else {
            return self.end();
        };
        self.scanned.form = form;
        match self.scanned.form {
            Form::Contains => return Ok(true),
            Form::Else | Form::Default(_) => {}
            Form::TypeIs | Form::ClassIs => {
                lexer.expect_symbol("(")?;
                lexer.type_or_name()?;
                lexer.expect_symbol(")")?;
            }
            _ => lexer.optional_parentheses()?,
        }
        if self.scanned.form == Form::ElseIf && !lexer.keyword("then") {
            return Err(lexer.expected("`then`"));
        }
        self.scanned.name = lexer.name();
        Ok(true)
    }

    fn end(&mut self) -> Result<bool> {
        let lexer = &mut self.lexer;
        if !lexer.sees("end") {
            return Ok(false);
        }
        let construct =
            Construct::ALL.iter().copied().find(|construct| lexer.keyword(&format!("end {construct}")));
        if construct.is_none()
            && lexer.attempt(|lexer| (lexer.eat("end") && lexer.peek().is_none()).then_some(())).is_none()
        {
            return Ok(false);
        }
        self.scanned.form = Form::End(construct);
        if lexer.sees_name() {
            self.scanned.name = Some(lexer.generic_name()?);
        }
        Ok(true)
    }

    fn unknown(&mut self) -> Diagnostic {
        let lexer = &mut self.lexer;
        let coarrays = [
            "sync all",
            "sync images",
            "sync memory",
            "sync team",
            "critical",
            "end critical",
            "lock(",
            "unlock(",
            "event post",
            "event wait",
            "form team",
            "change team",
            "end team",
            "fail image",
            "codimension",
        ];
        if coarrays.iter().any(|words| lexer.keyword(words)) {
            return Diagnostic::unsupported(self.scanned.span, "coarrays");
        }
        if lexer.keyword("pause") {
            return Diagnostic::unsupported(self.scanned.span, "the `pause` statement");
        }
        let Some(word) = lexer.name() else { return lexer.expected("a statement") };
        let known = [
            "allocate",
            "call",
            "character",
            "complex",
            "contains",
            "continue",
            "deallocate",
            "dimension",
            "elseif",
            "enddo",
            "endif",
            "function",
            "implicit",
            "integer",
            "interface",
            "logical",
            "module",
            "parameter",
            "print",
            "program",
            "read",
            "real",
            "return",
            "select",
            "subroutine",
            "write",
        ];
        let unknown = error(
            word.span,
            format!("no statement starts with `{}`, and this is not an assignment", word.text),
        );
        match unknown.with_suggestion(&word.text, known.into_iter().filter(|known| *known != word.text)) {
            unknown
                if unknown.help.is_none()
                    && lexer.sees("(")
                    && lexer.after_brackets(lexer.at) == lexer.text.len() =>
            {
                unknown.with_help("a subroutine is called with `call`")
            }
            unknown => unknown,
        }
    }
}
