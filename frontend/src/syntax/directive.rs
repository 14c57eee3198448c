//! Parses an OpenACC directive. Clauses are split here, and their expressions go to the Fortran grammar.

use super::Result;
use super::ast::{Clause, ClauseArgument, ClauseKind, ClauseValue, Directive, DirectiveKind, Modifier, Name};
use super::convert::expression::{self, is_designator};
use super::convert::statement::reduction_operator;
use super::grammar::Grammar;
use super::scan::{Form, Lexer, Scanned};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Span, Text};

/// A clause with a fault is reported and left out; the directive still opens its region.
pub(super) fn parse(text: &Text, grammar: &mut Grammar, errors: &mut Vec<Diagnostic>) -> Scanned {
    parse_with(text, grammar, errors, |parser, faults| parser.directive(faults))
}

pub(super) fn parse_with(
    text: &Text,
    grammar: &mut Grammar,
    errors: &mut Vec<Diagnostic>,
    directive: impl FnOnce(&mut Parser, &mut Vec<Diagnostic>) -> Result<Form>,
) -> Scanned {
    let mut parser = Parser { lexer: Lexer::new(text, false), grammar };
    let mut faults = Vec::new();
    let form = directive(&mut parser, &mut faults).unwrap_or_else(|fault| {
        faults.push(fault);
        Form::Unknown
    });
    for mut fault in faults {
        if fault.code == Code::Syntax {
            fault.code = Code::DirectiveSyntax;
        }
        errors.push(fault);
    }
    Scanned::new(form, text.whole_span())
}

pub(super) fn error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::DirectiveSyntax, span, message)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Takes {
    Nothing,
    One,
    OneOrNothing,
    Many,
    ManyOrNothing,
    Variables,
}

/// What a clause has in parentheses, and the modifiers allowed there.
fn syntax(clause: ClauseKind, directive: DirectiveKind) -> (Takes, &'static [Modifier]) {
    use {ClauseKind as C, Modifier as M};
    match clause {
        C::Auto
        | C::Capture
        | C::Finalize
        | C::IfPresent
        | C::Independent
        | C::NoHost
        | C::Read
        | C::Seq
        | C::Update
        | C::Write => (Takes::Nothing, &[]),
        C::Bind | C::Default | C::DefaultAsync | C::DeviceNum | C::If | C::NumWorkers | C::VectorLength => {
            (Takes::One, &[])
        }
        C::Collapse => (Takes::One, &[M::Force]),
        C::SelfClause if directive == DirectiveKind::Update => (Takes::Variables, &[]),
        C::Async | C::SelfClause => (Takes::OneOrNothing, &[]),
        C::Worker => (Takes::OneOrNothing, &[M::Num]),
        C::Vector => (Takes::OneOrNothing, &[M::Length]),
        C::Gang => (Takes::ManyOrNothing, &[M::Num, M::Dim, M::Static]),
        C::Wait => (Takes::ManyOrNothing, &[M::Devnum]),
        C::DeviceType | C::NumGangs | C::Tile => (Takes::Many, &[]),
        C::Copy => (Takes::Variables, &[M::Always, M::AlwaysIn, M::AlwaysOut, M::Capture]),
        C::Copyin => (Takes::Variables, &[M::Always, M::AlwaysIn, M::Readonly, M::Capture]),
        C::Copyout => (Takes::Variables, &[M::Always, M::AlwaysOut, M::Zero, M::Capture]),
        C::Create => (Takes::Variables, &[M::Zero, M::Capture]),
        C::Attach
        | C::Delete
        | C::Detach
        | C::Device
        | C::DevicePtr
        | C::DeviceResident
        | C::Firstprivate
        | C::Host
        | C::Link
        | C::NoCreate
        | C::Present
        | C::Private
        | C::Reduction
        | C::UseDevice => (Takes::Variables, &[]),
    }
}

fn clause_kind(word: &str) -> Option<ClauseKind> {
    let older = word.strip_prefix("present_or_").or(word.strip_prefix('p'));
    let older = older.filter(|rest| matches!(*rest, "copy" | "copyin" | "copyout" | "create"));
    ClauseKind::from_name(if word == "dtype" { "device_type" } else { older.unwrap_or(word) })
}

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    grammar: &'a mut Grammar,
}

impl Parser<'_> {
    fn directive(&mut self, faults: &mut Vec<Diagnostic>) -> Result<Form> {
        if let Some(kind) = self.kind("end ") {
            faults.extend(self.lexer.expect_end().err());
            return Ok(Form::EndDirective(kind));
        }
        let Some(kind) = self.kind("") else {
            self.lexer.keyword("end");
            let Name { text, span } =
                self.lexer.name().ok_or_else(|| self.lexer.expected("the name of a directive"))?;
            let known =
                DirectiveKind::ALL.iter().map(|kind| kind.name().split(' ').next().unwrap_or_default());
            return Err(match text.as_str() {
                "enter" | "exit" => error(span, format!("expected `data` after `{text}`")),
                _ => error(span, format!("unknown directive `{text}`")).with_suggestion(&text, known),
            });
        };
        let mut directive = Directive {
            kind,
            arguments: Vec::new(),
            clauses: Vec::new(),
            span: self.lexer.text.whole_span(),
        };
        let own = match kind {
            DirectiveKind::Routine => (Takes::OneOrNothing, &[][..]),
            DirectiveKind::Cache => (Takes::Variables, &[Modifier::Readonly][..]),
            DirectiveKind::Wait => syntax(ClauseKind::Wait, kind),
            _ => (Takes::Nothing, &[][..]),
        };
        directive.arguments =
            self.recover(faults, |parser| parser.arguments(kind.name(), own)).unwrap_or_default();
        while self.lexer.peek().is_some() {
            self.lexer.eat(",");
            let Some(word) = self.lexer.name() else {
                faults.push(self.lexer.expected("a clause"));
                break;
            };
            directive.clauses.extend(self.recover(faults, |parser| parser.clause(word, kind)));
        }
        Ok(Form::Directive(directive))
    }

    /// The longest name wins: `parallel loop` over `parallel`.
    fn kind(&mut self, prefix: &str) -> Option<DirectiveKind> {
        let combined = DirectiveKind::ALL.iter().filter(|kind| kind.name().contains(' '));
        combined
            .chain(DirectiveKind::ALL)
            .copied()
            .find(|kind| self.lexer.keyword(&format!("{prefix}{kind}")))
    }

    /// After a fault, goes on past the parentheses that were next.
    pub fn recover<T>(
        &mut self,
        faults: &mut Vec<Diagnostic>,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        let after =
            if self.lexer.sees("(") { self.lexer.after_brackets(self.lexer.at) } else { self.lexer.at };
        let parsed = parse(self).map_err(|fault| faults.push(fault)).ok();
        self.lexer.at = after;
        parsed
    }

    fn clause(&mut self, word: Name, directive: DirectiveKind) -> Result<Clause> {
        let kind = clause_kind(&word.text).ok_or_else(|| {
            let known = ClauseKind::ALL
                .iter()
                .map(|kind| kind.name())
                .chain(["loop"].into_iter().filter(|_| word.text != "loop"));
            error(word.span, format!("unknown clause `{}`", word.text)).with_suggestion(&word.text, known)
        })?;
        let start = self.lexer.at;
        let (mut operator, syntax) = (None, syntax(kind, directive));
        let arguments = if kind == ClauseKind::Reduction {
            self.lexer.expect("(")?;
            self.lexer.tokens.clear();
            self.lexer.until(b":")?;
            operator = match self.lexer.tokens.as_slice() {
                [token] if self.lexer.sees(":") => Some(reduction_operator(token)?),
                _ => {
                    return Err(error(
                        word.span,
                        "a reduction starts with its operator, as in `reduction(+:total)`",
                    ));
                }
            };
            self.lexer.expect(":")?;
            self.list(kind.name(), syntax)?
        } else {
            self.arguments(kind.name(), syntax)?
        };
        let span = if self.lexer.at > start { word.span.to(self.lexer.span_from(start)) } else { word.span };
        Ok(Clause { kind, operator, arguments, span })
    }

    fn arguments(
        &mut self,
        owner: &str,
        (takes, modifiers): (Takes, &[Modifier]),
    ) -> Result<Vec<ClauseArgument>> {
        match (takes, self.lexer.sees("(")) {
            (Takes::Nothing | Takes::OneOrNothing | Takes::ManyOrNothing, false) => Ok(Vec::new()),
            (Takes::Nothing, true) => {
                let span = self.lexer.text.span(self.lexer.start()..self.lexer.after_brackets(self.lexer.at));
                Err(error(span, format!("`{owner}` takes no arguments")))
            }
            _ if self.lexer.eat("(") => self.list(owner, (takes, modifiers)),
            _ => Err(self.lexer.expected(&format!("the arguments of `{owner}`"))),
        }
    }

    /// From after the `(` to after the `)`.
    fn list(&mut self, owner: &str, (takes, modifiers): (Takes, &[Modifier])) -> Result<Vec<ClauseArgument>> {
        let mut arguments = Vec::<ClauseArgument>::new();
        let mut given = Vec::new();
        loop {
            if takes != Takes::Variables || arguments.is_empty() {
                given = self.modifiers(owner, takes, modifiers)?;
            } else if let Some(late) = self.lexer.attempt(|lexer| lexer.name().filter(|_| lexer.sees(":"))) {
                return Err(error(
                    late.span,
                    format!("the modifiers of `{owner}` come before all its variables"),
                ));
            }
            let modifier = given.first().copied();
            let mut argument = self.argument(modifier, takes, owner)?;
            argument.more_modifiers.extend(given.iter().skip(1));
            if matches!(takes, Takes::One | Takes::OneOrNothing) && !arguments.is_empty() {
                return Err(error(argument.span, format!("`{owner}` takes one argument")));
            }
            arguments.push(argument);
            let separated = self.lexer.eat(if modifier == Some(Modifier::Devnum) { ":" } else { "," });
            if !separated || (modifier == Some(Modifier::Devnum) && self.lexer.sees(")")) {
                return self.lexer.expect(")").map(|()| arguments);
            }
        }
    }

    /// Up to and with their colon. Only a list of variables may have several.
    fn modifiers(&mut self, owner: &str, takes: Takes, allowed: &[Modifier]) -> Result<Vec<Modifier>> {
        let words = self.lexer.attempt(|lexer| {
            let mut words = vec![lexer.name()?];
            while takes == Takes::Variables && lexer.eat(",") {
                words.push(lexer.name()?);
            }
            lexer.eat(":").then_some(words)
        });
        let known = |Name { text, span }| {
            Modifier::from_name(&text).filter(|modifier| allowed.contains(modifier)).ok_or_else(|| {
                error(span, format!("`{owner}` has no modifier `{text}`"))
                    .with_suggestion(&text, allowed.iter().map(|modifier| modifier.name()))
            })
        };
        words.into_iter().flatten().filter(|it| it.text != "queues" || owner != "wait").map(known).collect()
    }

    pub fn argument(
        &mut self,
        modifier: Option<Modifier>,
        takes: Takes,
        owner: &str,
    ) -> Result<ClauseArgument> {
        let lexer = &mut self.lexer;
        let start = lexer.start();
        let allows_star = matches!(owner, "tile" | "device_type") || modifier == Some(Modifier::Static);
        let value = if allows_star && lexer.eat("*") {
            ClauseValue::Star
        } else if takes == Takes::Variables && lexer.eat("/") {
            let name = lexer.expect_name()?;
            lexer.expect("/")?;
            ClauseValue::CommonBlock(name)
        } else {
            lexer.tokens.clear();
            lexer.until(b",:")?;
            self.grammar.mentions.iter_mut().for_each(|it| it.note_tokens(&lexer.tokens, &Form::Unknown));
            if lexer.tokens.is_empty() {
                return Err(lexer.expected(if takes == Takes::Variables {
                    "a variable"
                } else {
                    "an expression"
                }));
            }
            let value = expression::parse(self.grammar, &lexer.tokens, lexer.span_from(start))?;
            if takes == Takes::Variables && !is_designator(&value) {
                return Err(error(value.span, format!("`{owner}` takes variables, not expressions")));
            }
            return Ok(ClauseArgument {
                modifier,
                more_modifiers: Vec::new(),
                span: value.span,
                value: ClauseValue::Expr(value),
            });
        };
        Ok(ClauseArgument { modifier, more_modifiers: Vec::new(), value, span: lexer.span_from(start) })
    }
}
