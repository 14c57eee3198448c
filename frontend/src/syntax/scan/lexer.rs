//! A cursor over one statement that turns its text into tokens.

use super::token::{NAME, NUMBER, OPERATOR, STRING, Token, Value};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Span, Text, is_name_byte};
use crate::syntax::ast::{BinaryOperator, Exponent, Expr, ExprKind, Label, Name};
use crate::syntax::{Result, error};

const MAX_BRACKET_DEPTH: usize = 200;

/// Each comes before any that it starts with.
pub(super) const OPERATORS: &[(&str, BinaryOperator)] = &[
    ("**", BinaryOperator::Power),
    ("//", BinaryOperator::Concatenate),
    ("==", BinaryOperator::Equal),
    ("/=", BinaryOperator::NotEqual),
    ("<=", BinaryOperator::LessEqual),
    (">=", BinaryOperator::GreaterEqual),
    ("<", BinaryOperator::Less),
    (">", BinaryOperator::Greater),
    ("+", BinaryOperator::Add),
    ("-", BinaryOperator::Subtract),
    ("*", BinaryOperator::Multiply),
    ("/", BinaryOperator::Divide),
    (".eq.", BinaryOperator::Equal),
    (".ne.", BinaryOperator::NotEqual),
    (".le.", BinaryOperator::LessEqual),
    (".ge.", BinaryOperator::GreaterEqual),
    (".lt.", BinaryOperator::Less),
    (".gt.", BinaryOperator::Greater),
    (".and.", BinaryOperator::And),
    (".or.", BinaryOperator::Or),
    (".eqv.", BinaryOperator::Eqv),
    (".neqv.", BinaryOperator::Neqv),
    (".xor.", BinaryOperator::Neqv),
];

pub(in crate::syntax) struct Lexer<'a> {
    pub text: &'a Text,
    pub at: usize,
    /// In fixed form a keyword runs straight into the name after it.
    pub fixed_form: bool,
    pub tokens: Vec<Token>,
    depth: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a Text, fixed_form: bool) -> Lexer<'a> {
        Lexer { text, at: 0, fixed_form, tokens: Vec::new(), depth: 0 }
    }

    /// Moves to the next character that is not blank, and returns its position.
    pub fn start(&mut self) -> usize {
        self.at = self.text.skip_blanks(self.at);
        self.at
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.byte(self.text.skip_blanks(self.at))
    }

    pub fn sees(&self, symbol: &str) -> bool {
        self.text.has(self.text.skip_blanks(self.at), symbol)
    }

    pub fn sees_name(&self) -> bool {
        self.peek().is_some_and(|byte| is_name_byte(byte) && !byte.is_ascii_digit())
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.text.span(start..self.at)
    }

    /// Passes over `symbol` without making a token.
    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.sees(symbol);
        if found {
            self.at = self.start() + symbol.len();
        }
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn expect_end(&mut self) -> Result<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let start = self.text.skip_blanks(self.at);
        let end =
            self.text.skip_while(start, is_name_byte).max(self.text.as_str().ceil_char_boundary(start + 1));
        match &self.text.as_str()[start..end] {
            "" => {
                error(self.text.span(start.saturating_sub(1)..start), format!("expected {what} after this"))
            }
            found => error(self.text.span(start..end), format!("expected {what}, found `{found}`")),
        }
    }

    /// Passes over `words`, whose blanks are optional. A last `(` must follow, but is not passed over.
    pub fn keyword(&mut self, words: &str) -> bool {
        let mut at = self.at;
        for word in words.trim_end_matches('(').split(' ') {
            at = self.text.skip_blanks(at);
            if !self.text.has(at, word) {
                return false;
            }
            at += word.len();
        }
        let found = match words.ends_with('(') {
            true => self.text.has(self.text.skip_blanks(at), "("),
            false => self.fixed_form || !self.text.byte(at).is_some_and(is_name_byte),
        };
        if found {
            self.at = at;
        }
        found
    }

    /// Runs `read`, and takes back all that it did if it finds nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (at, count, depth) = (self.at, self.tokens.len(), self.depth);
        let found = read(self);
        if found.is_none() {
            (self.at, self.depth) = (at, depth);
            self.tokens.truncate(count);
        }
        found
    }

    pub fn push(&mut self, spelling: &'static str, value: Value, start: usize) {
        self.tokens.push(Token { spelling, value, span: self.span_from(start) });
    }

    /// Adds a symbol that the grammar needs and the user did not write.
    pub fn insert(&mut self, spelling: &'static str) {
        self.tokens.push(Token { spelling, value: Value::Symbol, span: Span::default() });
    }

    pub fn symbol(&mut self, symbol: &'static str) -> bool {
        let start = self.start();
        let found = self.eat(symbol);
        if found {
            self.push(symbol, Value::Symbol, start);
        }
        found
    }

    pub fn expect_symbol(&mut self, symbol: &'static str) -> Result<()> {
        if self.symbol(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    /// Makes a token of the first of `keywords` that is next.
    pub fn keyword_token(&mut self, keywords: &[&'static str]) -> Option<&'static str> {
        let start = self.start();
        let found = keywords.iter().find(|words| self.keyword(words))?.trim_end_matches('(');
        self.push(found, Value::Keyword(found), start);
        Some(found)
    }

    pub fn name(&mut self) -> Option<Name> {
        let start = self.start();
        self.sees_name().then(|| {
            self.at = self.text.skip_while(start, is_name_byte);
            Name {
                text: self.text.as_str()[start..self.at].to_ascii_lowercase(),
                span: self.span_from(start),
            }
        })
    }

    pub fn expect_name(&mut self) -> Result<Name> {
        self.name().ok_or_else(|| self.expected("a name"))
    }

    pub fn push_name(&mut self, Name { text, span }: Name) {
        self.tokens.push(Token { spelling: NAME, value: Value::Name(text), span });
    }

    pub fn name_token(&mut self) -> Result<()> {
        self.expect_name().map(|name| self.push_name(name))
    }

    fn digits(&mut self) -> &'a str {
        let start = self.at;
        self.at = self.text.skip_while(start, |byte| byte.is_ascii_digit());
        &self.text.as_str()[start..self.at]
    }

    pub fn label(&mut self) -> Result<Option<Label>> {
        let start = self.start();
        match (self.digits(), self.span_from(start)) {
            ("", _) => Ok(None),
            (digits, span) => match digits.parse() {
                Ok(value @ 1..=99_999) => Ok(Some(Label { value, span })),
                _ => Err(error(span, "a label is a number from 1 to 99999")),
            },
        }
    }

    pub fn expect_label(&mut self) -> Result<Label> {
        self.label()?.ok_or_else(|| self.expected("a label"))
    }

    /// Digits alone, as in `real*8 d1`, which in fixed form holds no real number.
    pub fn plain_integer(&mut self) -> Result<()> {
        let start = self.start();
        let value = self.digits().parse().map_err(|_| self.expected("a number"))?;
        self.push(NUMBER, Value::Literal(ExprKind::Integer { value, kind: None }), start);
        Ok(())
    }

    /// The position after the brackets that open at `at`, or the end of the text.
    pub fn after_brackets(&self, mut at: usize) -> usize {
        let mut depth = 0;
        while let Some(byte) = self.text.byte(at) {
            match byte {
                b'\'' | b'"' => at = self.text.skip_quoted(at).unwrap_or(self.text.len()) - 1,
                b'(' | b'[' => depth += 1,
                b')' | b']' if depth <= 1 => return at + 1,
                b')' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        at
    }

    /// Makes tokens of the rest of the statement.
    pub fn rest(&mut self) -> Result<()> {
        self.until(b"")?;
        self.expect_end()
    }

    /// Makes tokens up to one of `stops` or a closing bracket, outside any inner brackets.
    pub fn until(&mut self, stops: &[u8]) -> Result<()> {
        while let Some(byte) = self.peek() {
            let start = self.start();
            match byte {
                _ if stops.contains(&byte) => break,
                b')' | b']' => break,
                b'i' | b'I' if self.depth > 0 && self.sees_typed_index() => {
                    return Err(Diagnostic::unsupported(
                        self.text.span(start..start + "integer".len()),
                        "a type for the index of an implied do",
                    ));
                }
                b'/' if self.text.has(self.text.skip_blanks(start + 1), ")") => break,
                b'(' | b'[' => self.brackets()?,
                _ => self.token(byte, start)?,
            }
        }
        Ok(())
    }

    fn sees_typed_index(&mut self) -> bool {
        let start = self.at;
        let found = self.keyword("integer") && self.sees("::");
        self.at = start;
        found
    }

    pub fn parentheses(&mut self) -> Result<()> {
        if self.sees("(") { self.brackets() } else { Err(self.expected("`(`")) }
    }

    pub fn optional_parentheses(&mut self) -> Result<()> {
        if self.sees("(") { self.brackets() } else { Ok(()) }
    }

    pub fn refuse_coarray(&mut self) -> Result<()> {
        let start = self.start();
        match self.sees("[") {
            true => {
                Err(Diagnostic::unsupported(self.text.span(start..self.after_brackets(start)), "coarrays"))
            }
            false => Ok(()),
        }
    }

    fn brackets(&mut self) -> Result<()> {
        if self.tokens.last().is_some_and(|last| matches!(last.spelling, NAME | ")")) {
            self.refuse_coarray()?;
        }
        let start = self.start();
        let pairs = [("(/", "/)"), ("[", "]"), ("(", ")")];
        let (open, close) = pairs.into_iter().find(|(open, _)| self.eat(open)).unwrap_or(("(", ")"));
        let (span, is_array) = (self.span_from(start), open != "(");
        self.push(if is_array { "[" } else { "(" }, Value::Symbol, start);
        self.depth += 1;
        if self.depth > MAX_BRACKET_DEPTH {
            return Err(Diagnostic::error(
                Code::Limit,
                span,
                format!("brackets are nested more than {MAX_BRACKET_DEPTH} deep"),
            ));
        }
        if is_array {
            self.leading_type(true)?;
        }
        self.until(b"")?;
        self.depth -= 1;
        let start = self.start();
        if !(self.eat(&close[..1]) && (close.len() == 1 || self.eat(&close[1..]))) {
            return Err(error(span, format!("this `{open}` has no closing `{close}`")));
        }
        self.push(if is_array { "]" } else { ")" }, Value::Symbol, start);
        Ok(())
    }

    fn token(&mut self, byte: u8, start: usize) -> Result<()> {
        let next = self.text.byte(start + 1).unwrap_or_default();
        let starts_argument =
            self.depth == 1 && self.tokens.last().is_some_and(|last| matches!(last.spelling, "(" | ","));
        match byte {
            b'0'..=b'9' => self.number(start),
            b'.' if next.is_ascii_digit() => self.number(start),
            b'\'' | b'"' => self.string(None, start),
            _ if is_name_byte(byte) => self.word(start),
            b'*' if starts_argument
                && self
                    .text
                    .byte(self.text.skip_blanks(start + 1))
                    .is_some_and(|byte| byte.is_ascii_digit()) =>
            {
                self.at += 1;
                let label = self.expect_label()?;
                self.push(NUMBER, Value::AlternateReturn(label), start);
                Ok(())
            }
            b'%' if self.argument_function(start) => Ok(()),
            _ if self.symbol("=>") || self.operator(start) => Ok(()),
            b'.' if self.dotted_word_end(start).is_some() => self.dotted_word(start),
            _ if [",", ":", "%", "=", ".."].into_iter().any(|symbol| self.symbol(symbol)) => Ok(()),
            b'?' => Err(Diagnostic::unsupported(self.text.span(start..start + 1), "conditional expressions")),
            _ => {
                let end = self.text.as_str().ceil_char_boundary(start + 1);
                let bytes = crate::source::bytes_of(&self.text.as_str()[start..end]);
                let character = String::from_utf8_lossy(&bytes).escape_debug().to_string();
                Err(error(self.text.span(start..end), format!("unexpected character `{character}`")))
            }
        }
    }

    pub fn operator(&mut self, start: usize) -> bool {
        let Some((symbol, operator)) = OPERATORS.iter().find(|(symbol, _)| self.text.has(start, symbol))
        else {
            return false;
        };
        self.at = start + symbol.len();
        // These also mean other things.
        let spelling = if matches!(*symbol, "*" | "/" | "-") { symbol } else { OPERATOR };
        self.push(spelling, Value::Operator(operator.clone()), start);
        true
    }

    /// The position after `.word.`, if that is at `dot`.
    fn dotted_word_end(&self, dot: usize) -> Option<usize> {
        let end = self.text.skip_while(dot + 1, |byte| byte.is_ascii_alphabetic());
        (end > dot + 1 && self.text.has(end, ".")).then_some(end + 1)
    }

    fn dotted_word(&mut self, start: usize) -> Result<()> {
        self.at = self.dotted_word_end(start).unwrap_or(start + 2);
        match self.text.as_str()[start + 1..self.at - 1].to_ascii_lowercase().as_str() {
            word @ ("true" | "false") => {
                let literal = ExprKind::Logical { value: word == "true", kind: self.kind_suffix()? };
                self.push(NUMBER, Value::Literal(literal), start);
            }
            "not" => self.push(OPERATOR, Value::Not, start),
            word => self.push(OPERATOR, Value::Operator(BinaryOperator::Defined(word.to_owned())), start),
        }
        Ok(())
    }

    /// A name, unless it is the prefix of `z'ff'` or `kind_'text'`.
    fn word(&mut self, start: usize) -> Result<()> {
        let name = self.expect_name()?;
        if !matches!(self.text.byte(self.at), Some(b'\'' | b'"')) {
            self.push_name(name);
            return Ok(());
        }
        let radix = match name.text.as_str() {
            "b" => 2,
            "o" => 8,
            "z" | "x" => 16,
            text => {
                let kind = text.strip_suffix('_').ok_or_else(|| self.expected("an operator or `,`"))?;
                return self
                    .string(Some(Expr { kind: ExprKind::Name(kind.to_owned()), span: name.span }), start);
            }
        };
        let digits = self.quoted()?;
        let value = u128::from_str_radix(&digits, radix).map_err(|_| {
            error(self.span_from(start), format!("this is not a number of 128 bits in base {radix}"))
        })?;
        self.push(NUMBER, Value::Literal(ExprKind::Boz(value)), start);
        Ok(())
    }

    fn quoted(&mut self) -> Result<String> {
        let (start, quote) = (self.at, self.text.bytes()[self.at]);
        while self.text.byte(self.at) == Some(quote) {
            let unclosed =
                || error(self.text.span(start..self.text.len()), "this string has no closing quote");
            self.at = self.text.skip_quoted(self.at).ok_or_else(unclosed)?;
        }
        let quote = &self.text.as_str()[start..start + 1];

        Ok(self.text.as_str()[start + 1..self.at - 1].replace(&quote.repeat(2), quote))
    }

    fn string(&mut self, kind: Option<Expr>, start: usize) -> Result<()> {
        let literal = ExprKind::String { value: self.quoted()?, kind: kind.map(Box::new) };
        self.push(STRING, Value::Literal(literal), start);
        Ok(())
    }

    fn number(&mut self, start: usize) -> Result<()> {
        self.digits();
        let integer_end = self.at;
        if self.text.has(self.at, ".") && self.dotted_word_end(self.at).is_none() {
            self.at += 1;
            self.digits();
        }
        let letters = [("e", Exponent::E), ("d", Exponent::D), ("q", Exponent::Q)];
        let exponent = letters
            .into_iter()
            .find(|(letter, _)| self.text.has(self.at, letter))
            .map(|(_, exponent)| exponent);
        if exponent.is_some() {
            self.at += 1 + usize::from(matches!(self.text.byte(self.at + 1), Some(b'+' | b'-')));
            if self.digits().is_empty() {
                return Err(error(self.span_from(start), "the exponent of this number has no digits"));
            }
        }
        let (digits, span) = (self.text.as_str()[start..self.at].to_ascii_lowercase(), self.span_from(start));
        let literal = if self.at > integer_end {
            let (digits, exponent) = (digits.replace(['d', 'q'], "e"), exponent.unwrap_or(Exponent::E));
            ExprKind::Real { digits, exponent, kind: self.kind_suffix()? }
        } else {
            let value = digits.parse().map_err(|_| error(span, "this integer is too large for any kind"))?;
            if self.text.has(self.at, "h") {
                return self.hollerith(usize::try_from(value).unwrap_or(0), start);
            }
            if self.text.has(self.at, "_'") || self.text.has(self.at, "_\"") {
                self.at += 1;
                return self
                    .string(Some(Expr { kind: ExprKind::Integer { value, kind: None }, span }), start);
            }
            ExprKind::Integer { value, kind: self.kind_suffix()? }
        };
        self.push(NUMBER, Value::Literal(literal), start);
        Ok(())
    }

    fn hollerith(&mut self, count: usize, start: usize) -> Result<()> {
        self.at += 1;
        let rest = &self.text.as_str()[self.at..];
        let Some(length) = crate::source::hidden_length(rest, count) else {
            return Err(error(
                self.span_from(start),
                "expected an operator, or a Hollerith constant with this many characters",
            ));
        };
        self.at += length;
        self.push(STRING, Value::Literal(ExprKind::Hollerith(rest[..length].to_owned())), start);
        Ok(())
    }

    /// `%val`, `%ref` or `%loc`, as a name that no program can declare.
    fn argument_function(&mut self, start: usize) -> bool {
        let follows_operand =
            self.tokens.last().is_some_and(|last| last.is_operand() || last.spelling == ")");
        let known =
            ["% val(", "% ref(", "% loc("].into_iter().find(|words| !follows_operand && self.keyword(words));
        known.inspect(|words| self.push(NAME, Value::Name(words.replace([' ', '('], "")), start)).is_some()
    }

    fn kind_suffix(&mut self) -> Result<Option<Box<Expr>>> {
        if !self.text.has(self.at, "_") {
            return Ok(None);
        }
        self.at += 1;
        let start = self.at;
        let kind = match self.digits().parse() {
            Ok(value) => ExprKind::Integer { value, kind: None },
            Err(_) => ExprKind::Name(self.name().ok_or_else(|| self.expected("a kind"))?.text),
        };
        Ok(Some(Box::new(Expr { kind, span: self.span_from(start) })))
    }
}
