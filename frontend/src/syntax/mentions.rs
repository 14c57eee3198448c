//! Every name that a file's statements hold, with what its neighbours say of it. Editors need these; the tree drops some.

use std::collections::BTreeMap;

use super::ast::{Expr, ExprKind, Name};
use super::scan::{Construct, Declares, Form, Scanned, Simple, Token, Value};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Mention {
    pub name: Name,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Plain,
    /// After `call`, or before a parenthesis.
    Applied,
    /// After `a%b%`, with those names.
    Member(Vec<String>),
    /// In `a%b(name=`, with those names.
    Keyword(Vec<String>),
    /// In a `use` statement: this name of this module.
    Imported {
        module: String,
        name: String,
    },
    Module,
    Construct,
}

#[derive(Default)]
pub struct Mentions {
    pub by_span: BTreeMap<Span, Mention>,
    /// Of the statements and directives. Text outside them is comments, or was left out by the preprocessor.
    pub statements: Vec<Span>,
}

impl Mentions {
    fn add(&mut self, text: &str, span: Span, role: Role) {
        self.by_span.entry(span).or_insert(Mention { name: Name { text: text.into(), span }, role });
    }

    pub(super) fn note_statement(&mut self, scanned: &Scanned) {
        let is_of_module = |construct| matches!(construct, Construct::Module | Construct::Submodule);
        let role = match scanned.form {
            Form::Unit(of) | Form::End(Some(of)) if is_of_module(of) => Role::Module,
            Form::End(Some(of)) if of > Construct::Enum => Role::Construct,
            Form::Unit(_) | Form::End(_) | Form::Entry | Form::Declaration(_) => Role::Applied,
            _ => Role::Construct,
        };
        if let Some(name) = &scanned.name {
            self.add(&name.text, name.span, role);
        }
        let tokens = &scanned.tokens[..];
        match &scanned.form {
            Form::Declaration(Declares::Use { .. }) => self.note_use(tokens),
            Form::Unit(Construct::Submodule) => {
                names(tokens).for_each(|(at, text)| self.add(text, tokens[at].span, Role::Module))
            }
            Form::Simple(Simple::AssignLabel(_, name) | Simple::AssignedGoTo(name, _)) => {
                self.add(&name.text, name.span, Role::Plain)
            }
            form => self.note_tokens(tokens, form),
        }
        scanned.action.iter().for_each(|action| self.note_statement(action));
    }

    fn note_use(&mut self, tokens: &[Token]) {
        let mut names = names(tokens).peekable();
        let Some((at, module)) = names.next() else { return };
        self.add(module, tokens[at].span, Role::Module);
        while let Some((at, text)) = names.next() {
            let is_renamed = tokens.get(at + 1).is_some_and(|next| next.spelling == "=>");
            let name = names.peek().filter(|_| is_renamed).map_or(text, |remote| remote.1);
            self.add(text, tokens[at].span, Role::Imported { module: module.into(), name: name.into() });
        }
    }

    pub(super) fn note_tokens(&mut self, tokens: &[Token], form: &Form) {
        for (at, token) in tokens.iter().enumerate() {
            match &token.value {
                Value::Name(text) => {
                    role(tokens, at, form).into_iter().for_each(|role| self.add(text, token.span, role))
                }
                Value::Literal(
                    ExprKind::Integer { kind: Some(kind), .. }
                    | ExprKind::Real { kind: Some(kind), .. }
                    | ExprKind::Logical { kind: Some(kind), .. }
                    | ExprKind::String { kind: Some(kind), .. },
                ) => {
                    if let Expr { kind: ExprKind::Name(text), span } = &**kind {
                        self.add(text, *span, Role::Plain);
                    }
                }
                _ => {}
            }
        }
    }
}

fn names(tokens: &[Token]) -> impl Iterator<Item = (usize, &str)> {
    tokens.iter().enumerate().filter_map(|(at, token)| match &token.value {
        Value::Name(text) => Some((at, text.as_str())),
        _ => None,
    })
}

/// None for a word of the language, such as the `unit` of `write(unit=6)`.
fn role(tokens: &[Token], at: usize, form: &Form) -> Option<Role> {
    let before = &tokens[..at];
    if let [objects @ .., Token { spelling: "%", .. }] = before {
        return Some(Role::Member(designator(objects)));
    }
    let next = tokens.get(at + 1).map(|token| token.spelling);
    let owner = opening(before).map(|open| &before[..open]);
    let has_specifiers = matches!(form, Form::Simple(Simple::Io(_) | Simple::Allocate | Simple::Deallocate));
    Some(match (owner, next) {
        (Some([.., Token { spelling: "bind", .. }]), _) if before[at - 1].spelling != "=" => return None,
        (Some([.., Token { spelling: "pass", .. }]), _) => {
            // The procedure is the interface in `procedure(f)`, or else ends the statement.
            let has_interface = tokens.iter().take(2).any(|token| token.spelling == "(");
            let procedure = if has_interface { names(tokens).next() } else { names(tokens).last() };
            Role::Keyword(vec![procedure?.1.into()])
        }
        (Some([]), Some("=")) if has_specifiers => return None,
        (Some([.., Token { value: Value::Keyword(_), .. }]), Some("=")) => return None,
        (Some(callee), Some("=")) if !designator(callee).is_empty() && !ends_in_arguments(callee) => {
            Role::Keyword(designator(callee))
        }
        (_, Some("(")) => Role::Applied,
        _ if at == 0 && *form == Form::Simple(Simple::Call) => Role::Applied,
        _ => Role::Plain,
    })
}

fn ends_in_arguments(tokens: &[Token]) -> bool {
    tokens.last().is_some_and(|token| token.spelling == ")")
}

/// The place of the parenthesis that is still open after these tokens.
fn opening(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().rposition(|token| {
        depth += i32::from(token.spelling == ")") - i32::from(token.spelling == "(");
        depth < 0
    })
}

/// The names of the `a(i)%b` that these tokens end with.
fn designator(mut tokens: &[Token]) -> Vec<String> {
    let mut names = Vec::new();
    loop {
        match tokens {
            [inside @ .., Token { spelling: ")", .. }] => tokens = &inside[..opening(inside).unwrap_or(0)],
            [rest @ .., Token { value: Value::Name(name), .. }] => {
                names.insert(0, name.clone());
                let [objects @ .., Token { spelling: "%", .. }] = rest else { return names };
                tokens = objects;
            }
            _ => return names,
        }
    }
}
