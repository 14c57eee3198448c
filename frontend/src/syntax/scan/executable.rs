use super::token::{Token, Value};
use super::{Form, Lexer, Opens, Scanner, Simple};

use crate::syntax::ast::{ExprKind, IoVerb, Label};
use crate::syntax::{Result, error};

impl Scanner<'_> {
    /// The first statement of a construct, or its one-line form.
    pub(super) fn construct(&mut self) -> Result<bool> {
        let constructs = [
            ("if(", Opens::If),
            ("do", Opens::Do(None)),
            ("select case", Opens::SelectCase),
            ("select type", Opens::SelectType),
            ("select rank", Opens::SelectRank),
            ("associate", Opens::Associate),
            ("block", Opens::Block),
            ("where", Opens::Where),
            ("forall", Opens::Forall),
        ];
        let lexer = &mut self.lexer;
        let Some((_, opens)) = constructs.into_iter().find(|(words, _)| lexer.keyword(words)) else {
            return Ok(false);
        };
        self.scanned.form = Form::Open(opens);
        match opens {
            Opens::If => self.if_statement()?,
            Opens::Do(_) => self.do_statement()?,
            Opens::Block => {}
            Opens::Where | Opens::Forall => {
                let after = lexer.after_brackets(lexer.at);
                let one_line = after < lexer.text.len();
                if one_line {
                    self.action(after);
                }
                if opens == Opens::Where {
                    self.lexer.parentheses()?
                } else {
                    self.lexer.typed_parentheses()?
                }
                self.lexer.at = self.lexer.text.len();
            }
            _ => lexer.parentheses()?,
        }
        Ok(true)
    }

    fn if_statement(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        if let Err(fault) = lexer.parentheses() {
            if !lexer.text.has(lexer.text.len().saturating_sub("then".len()), "then") {
                self.scanned.form = Form::Unknown;
            }
            return Err(fault);
        }
        if lexer.attempt(|lexer| (lexer.keyword("then") && lexer.peek().is_none()).then_some(())).is_some() {
            return Ok(());
        }
        match lexer.peek() {
            None => Err(lexer.expected("`then` or a statement")),
            Some(b'0'..=b'9') => {
                self.scanned.form = Form::Unknown;
                let labels = lexer.labels()?.try_into();
                let labels =
                    labels.map_err(|_| error(self.scanned.span, "an arithmetic `if` has three labels"))?;
                self.scanned.form = Form::Simple(Simple::ArithmeticIf(labels));
                Ok(())
            }
            Some(_) => {
                self.action(self.lexer.at);
                self.lexer.at = self.lexer.text.len();
                Ok(())
            }
        }
    }

    /// Scans the statement from `start` as the one that this statement controls.
    fn action(&mut self, start: usize) {
        let mut lexer = Lexer::new(self.lexer.text, self.lexer.fixed_form);
        lexer.at = start;
        let mut scanner = Scanner::new(lexer);
        let result = scanner.controlled(&self.scanned.form);
        self.scanned.action = Some(Box::new(scanner.finish(result)));
    }

    fn controlled(&mut self, controller: &Form) -> Result<()> {
        let misplaced =
            error(self.scanned.span, "this statement cannot be controlled by the one before it on the line");
        if self.assignment()? {
            return Ok(());
        }
        if *controller != Form::Open(Opens::If) {
            return Err(misplaced);
        }
        if self.lexer.sees("where") || self.lexer.sees("forall") {
            self.construct()?;
            return if self.scanned.action.is_some() { Ok(()) } else { Err(misplaced) };
        }
        if self.lexer.keyword("if(") {
            let next = self.lexer.text.skip_blanks(self.lexer.after_brackets(self.lexer.at));
            let is_arithmetic = self.lexer.text.byte(next).is_some_and(|byte| byte.is_ascii_digit());
            return if is_arithmetic { self.if_statement() } else { Err(misplaced) };
        }
        if self.simple()? { Ok(()) } else { Err(self.unknown()) }
    }

    fn do_statement(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        self.scanned.form = Form::Open(Opens::Do(lexer.label()?.map(|label| label.value)));
        lexer.eat(",");
        match lexer.keyword_token(&["while(", "concurrent("]) {
            Some("while") => lexer.parentheses(),
            Some(_) => {
                lexer.typed_parentheses()?;
                while let Some(word) =
                    lexer.keyword_token(&["local(", "local_init(", "shared(", "reduce(", "default("])
                {
                    lexer.expect_symbol("(")?;
                    if word == "default" {
                        lexer.keyword_token(&["none"]);
                    }
                    lexer.until(b"")?;
                    lexer.expect_symbol(")")?;
                }
                Ok(())
            }
            None => lexer.rest(),
        }
    }

    /// The executable statements that open no block.
    pub(super) fn simple(&mut self) -> Result<bool> {
        let statements = [
            ("call", Simple::Call),
            ("allocate(", Simple::Allocate),
            ("deallocate(", Simple::Deallocate),
            ("nullify(", Simple::Nullify),
            ("continue", Simple::Continue),
            ("cycle", Simple::Cycle),
            ("exit", Simple::Exit),
            ("return", Simple::Return),
            ("stop", Simple::Stop { error: false }),
            ("error stop", Simple::Stop { error: true }),
        ];
        let lexer = &mut self.lexer;
        let Some((_, simple)) = statements.into_iter().find(|(words, _)| lexer.keyword(words)) else {
            return Ok(self.assign()? || self.go_to()? || self.format()? || self.io()?);
        };
        match simple {
            Simple::Continue => {}
            Simple::Cycle | Simple::Exit => self.scanned.name = lexer.name(),
            Simple::Allocate => lexer.typed_parentheses()?,
            Simple::Stop { .. } => {
                lexer.until(b",")?;
                if lexer.symbol(",") {
                    lexer.keyword_token(&["quiet"]).ok_or_else(|| lexer.expected("`quiet=`"))?;
                    lexer.rest()?;
                }
            }
            _ => lexer.rest()?,
        }
        self.scanned.form = Form::Simple(simple);
        Ok(true)
    }

    fn assign(&mut self) -> Result<bool> {
        let lexer = &mut self.lexer;
        if !lexer.keyword("assign") {
            return Ok(false);
        }
        let label = lexer.expect_label()?;
        if !lexer.keyword("to") {
            return Err(lexer.expected("`to`"));
        }
        self.scanned.form = Form::Simple(Simple::AssignLabel(label, lexer.expect_name()?));
        Ok(true)
    }

    fn go_to(&mut self) -> Result<bool> {
        let lexer = &mut self.lexer;
        if !lexer.keyword("go to") {
            return Ok(false);
        }
        if let Some(variable) = lexer.name() {
            lexer.eat(",");
            let labels = if lexer.eat("(") { lexer.labels()? } else { Vec::new() };
            if !labels.is_empty() {
                lexer.expect(")")?;
            }
            self.scanned.form = Form::Simple(Simple::AssignedGoTo(variable, labels));
            return Ok(true);
        }
        self.scanned.form = Form::Simple(if lexer.eat("(") {
            let labels = lexer.labels()?;
            lexer.expect(")")?;
            lexer.eat(",");
            lexer.rest()?;
            Simple::ComputedGoTo(labels)
        } else {
            Simple::GoTo(lexer.expect_label()?)
        });
        Ok(true)
    }

    /// A format has a grammar of its own, which the I/O library reads.
    fn format(&mut self) -> Result<bool> {
        let lexer = &mut self.lexer;
        if !lexer.keyword("format(") {
            return Ok(false);
        }
        let start = lexer.start();
        lexer.at = lexer.text.len();

        let format = &lexer.text.as_str()[start..];
        if self.scanned.label.is_none() {
            return Err(error(self.scanned.span, "a `format` statement needs a label"));
        }
        if !format.ends_with(')') {
            return Err(lexer.expected("`)`"));
        }
        self.scanned.form = Form::Simple(Simple::Format(format.to_owned()));
        Ok(true)
    }

    /// Every I/O statement is respelt as `(specifiers), items`.
    fn io(&mut self) -> Result<bool> {
        let verbs = [
            ("print", IoVerb::Write),
            ("write(", IoVerb::Write),
            ("read", IoVerb::Read),
            ("open(", IoVerb::Open),
            ("close(", IoVerb::Close),
            ("inquire(", IoVerb::Inquire),
            ("rewind", IoVerb::Rewind),
            ("backspace", IoVerb::Backspace),
            ("end file", IoVerb::EndFile),
            ("flush", IoVerb::Flush),
            ("wait(", IoVerb::Wait),
        ];
        let lexer = &mut self.lexer;
        let start = lexer.start();
        let Some((word, verb)) = verbs.into_iter().find(|(words, _)| lexer.keyword(words)) else {
            return Ok(false);
        };
        self.scanned.form = Form::Simple(Simple::Io(verb));
        let transfers = matches!(verb, IoVerb::Read | IoVerb::Write);
        if lexer.sees("(") && word != "print" {
            lexer.expect_symbol("(")?;
            lexer.unit()?;
            lexer.until(b"")?;
            lexer.expect_symbol(")")?;
        } else {
            lexer.insert("(");
            if transfers {
                lexer.push("*", Value::Symbol, start);
                lexer.insert(",");
            }
            if matches!(lexer.peek(), None | Some(b',')) {
                return Err(lexer.expected(if transfers { "a format or `*`" } else { "a unit" }));
            }
            if lexer.symbol("*") && !matches!(lexer.peek(), None | Some(b',')) {
                return Err(lexer.expected("`,`"));
            }
            lexer.unit()?;
            lexer.until(b",")?;
            lexer.insert(")");
        }
        if lexer.tokens.get(1).is_some_and(|unit| unit.is_operator() && unit.spelling != "*") {
            // The grammar's units have no sign.
            let zero = Token::literal(ExprKind::Integer { value: 0, kind: None }, lexer.tokens[1].span);
            lexer.tokens.insert(1, zero);
        }
        if !transfers && verb != IoVerb::Inquire {
            lexer.expect_end()?;
        }
        lexer.eat(",");
        lexer.insert(",");
        lexer.rest().map(|()| true)
    }
}

impl Lexer<'_> {
    fn labels(&mut self) -> Result<Vec<Label>> {
        let mut labels = vec![self.expect_label()?];
        while self.eat(",") {
            labels.push(self.expect_label()?);
        }
        Ok(labels)
    }

    /// The grammar takes a unit that starts with an operator only in parentheses.
    fn unit(&mut self) -> Result<()> {
        if matches!(self.peek(), Some(b'-' | b'+' | b'.')) {
            self.insert("(");
            self.until(b",")?;
            self.insert(")");
        }
        Ok(())
    }

    /// Parentheses that may start with `type ::`.
    fn typed_parentheses(&mut self) -> Result<()> {
        self.expect_symbol("(")?;
        self.leading_type(false)?;
        self.until(b"")?;
        self.expect_symbol(")")
    }
}
