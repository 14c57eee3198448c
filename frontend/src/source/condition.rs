//! The value of the C expression after `#if`.

use super::macros::{Macros, error, word_end};
use super::{SourceMap, Text};
use crate::diagnostic::{Code, Diagnostic};

const MAX_DEPTH: usize = 200;

type Operation = fn(i64, i64) -> Option<i64>;

/// With their precedences; an operator comes before any that it starts with.
const OPERATORS: &[(&str, u8, Operation)] = &[
    ("||", 1, |a, b| Some((a != 0 || b != 0).into())),
    ("&&", 2, |a, b| Some((a != 0 && b != 0).into())),
    ("|", 3, |a, b| Some(a | b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("&", 5, |a, b| Some(a & b)),
    ("==", 6, |a, b| Some((a == b).into())),
    ("!=", 6, |a, b| Some((a != b).into())),
    ("<<", 8, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 8, |a, b| a.checked_shr(b.try_into().ok()?)),
    ("<=", 7, |a, b| Some((a <= b).into())),
    (">=", 7, |a, b| Some((a >= b).into())),
    ("<", 7, |a, b| Some((a < b).into())),
    (">", 7, |a, b| Some((a > b).into())),
    ("+", 9, i64::checked_add),
    ("-", 9, i64::checked_sub),
    ("*", 10, i64::checked_mul),
    ("/", 10, i64::checked_div),
    ("%", 10, i64::checked_rem),
];

pub(super) fn holds(condition: &Text, macros: &Macros, sources: &SourceMap) -> Result<bool, Diagnostic> {
    let text = macros.expand(&resolve_defined(condition, macros), 0, false, sources)?;
    let mut evaluator = Evaluator { text: &text, at: 0 };
    let value = evaluator.conditional(0)?;
    if text.skip_blanks(evaluator.at) < text.len() {
        return Err(evaluator.expected("an operator"));
    }
    let value =
        value.ok_or_else(|| error(condition.whole_span(), "this condition overflows or divides by zero"))?;
    Ok(value != 0)
}

fn resolve_defined(condition: &Text, macros: &Macros) -> Text {
    let (mut text, mut at) = (condition.clone(), 0);
    while at < text.len() {
        let mut end = word_end(&text, at);
        if text.as_str().get(at..end) == Some("defined") {
            let open = text.skip_blanks(end);
            let parenthesised = text.byte(open) == Some(b'(');
            let start = text.skip_blanks(open + usize::from(parenthesised));
            end = word_end(&text, start);
            let value = if macros.is_defined(&text.as_str()[start..end]) { "1" } else { "0" };
            text.replace(start..end, &Text::generated(value, text.span(start..end)));
            text.replace(at..open, &Text::default());
            end = at;
        }
        at = end.max(at + 1);
    }
    text
}

struct Evaluator<'a> {
    text: &'a Text,
    at: usize,
}

/// None is the result of an impossible operation, which matters only if `&&`, `||` or `?` does not discard it.
type Value = Result<Option<i64>, Diagnostic>;

impl Evaluator<'_> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.at = self.text.skip_blanks(self.at);
        let found = self.text.has(self.at, symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        error(self.text.span(self.at..self.text.len()), format!("expected {what} in this condition"))
    }

    fn conditional(&mut self, depth: usize) -> Value {
        let test = self.binary(0, depth)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let first = self.conditional(depth + 1)?;
        if !self.eat(":") {
            return Err(self.expected("`:`"));
        }
        let second = self.conditional(depth + 1)?;
        Ok(test.and_then(|test| if test != 0 { first } else { second }))
    }

    fn binary(&mut self, above: u8, depth: usize) -> Value {
        let mut left = self.operand(depth)?;
        loop {
            self.at = self.text.skip_blanks(self.at);
            let next = OPERATORS.iter().find(|(symbol, ..)| self.text.has(self.at, symbol));
            let Some(&(symbol, precedence, operation)) = next.filter(|next| next.1 > above) else {
                return Ok(left);
            };
            self.at += symbol.len();
            left = match (symbol, left, self.binary(precedence, depth)?) {
                ("&&", Some(0), _) => Some(0),
                ("||", Some(value), _) if value != 0 => Some(1),
                (_, left, right) => left.zip(right).and_then(|(left, right)| operation(left, right)),
            };
        }
    }

    fn operand(&mut self, depth: usize) -> Value {
        if depth > MAX_DEPTH {
            let message = format!("this condition is nested more than {MAX_DEPTH} deep");
            return Err(Diagnostic::error(Code::Limit, self.text.whole_span(), message));
        }
        type Unary = fn(i64) -> Option<i64>;
        let unary: [(&str, Unary); 4] =
            [("!", |a| Some((a == 0).into())), ("~", |a| Some(!a)), ("-", i64::checked_neg), ("+", Some)];
        if let Some((_, operation)) = unary.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            return Ok(self.operand(depth + 1)?.and_then(operation));
        }
        if self.eat("(") {
            let value = self.conditional(depth + 1)?;
            return if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        let end = word_end(self.text, self.at);
        let word = self.text.as_str()[self.at..end].to_ascii_lowercase();
        let digits = word.trim_end_matches(['u', 'l']);
        let value = match word.as_bytes() {
            [] => None,
            [b'0', b'x', ..] => i64::from_str_radix(&digits[2..], 16).ok(),
            [b'0', ..] => i64::from_str_radix(digits, 8).ok(),
            [b'1'..=b'9', ..] => digits.parse().ok(),
            _ => Some(0),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.at = end;
        Ok(Some(value))
    }
}
