//! Turns the tree of one statement into owned nodes, refusing what the grammar accepts and Fortran does not.

pub(super) mod declaration;
pub(super) mod expression;
pub(super) mod statement;

use super::Result;
use super::ast::Name;
use super::grammar::{Frame, Node};
use super::scan::{Token, Value};

const fn frame(before: &'static str, rule: &'static str, after: &'static str) -> Frame {
    Frame { before, after, rule }
}

fn token_name(token: &Token) -> Option<Name> {
    match &token.value {
        Value::Name(text) => Some(Name { text: text.clone(), span: token.span }),
        _ => None,
    }
}

/// The name that is all of `node`.
fn name(node: Node) -> Result<Name> {
    match node.tokens() {
        [token] => token_name(token),
        _ => None,
    }
    .ok_or_else(|| super::error(node.span(), "expected a name"))
}

/// Every name among `tokens`.
pub(super) fn names(tokens: &[Token]) -> Vec<Name> {
    tokens.iter().filter_map(token_name).collect()
}

/// The keyword that starts `node`, as written.
fn keyword(node: Node) -> &'static str {
    match node.tokens().first() {
        Some(Token { value: Value::Keyword(word), .. }) => word,
        _ => "",
    }
}

fn each<'a, T>(
    nodes: impl IntoIterator<Item = Node<'a>>,
    convert: impl Fn(Node<'a>) -> Result<T>,
) -> Result<Vec<T>> {
    nodes.into_iter().map(convert).collect()
}
