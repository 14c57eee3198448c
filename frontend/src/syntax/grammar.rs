//! Runs tree-sitter on the tokens of one statement. No tree-sitter type is seen outside this file.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::scan::Token;
use super::{Result, error};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;

/// Bounds the recursion of every later walk over an expression.
const MAX_TREE_DEPTH: usize = 5_000;

/// The text that makes a whole program of a statement's tokens, and the grammar's rule for the statement.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub before: &'static str,
    pub after: &'static str,
    pub rule: &'static str,
}

/// A node of tree-sitter's tree, without the frame.
struct Shape {
    rule: &'static str,
    is_named: bool,
    tokens: Range<usize>,
    children: Vec<Shape>,
}

pub(super) struct Tree<'a> {
    shape: Rc<Shape>,
    tokens: &'a [Token],
}

impl Tree<'_> {
    pub(super) fn root(&self) -> Node<'_> {
        Node { shape: &self.shape, statement: self.tokens }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    shape: &'a Shape,
    statement: &'a [Token],
}

impl<'a> Node<'a> {
    pub(super) fn rule(self) -> &'static str {
        self.shape.rule
    }

    pub(super) fn tokens(self) -> &'a [Token] {
        &self.statement[self.shape.tokens.clone()]
    }

    pub(super) fn first_token(self) -> Result<&'a Token> {
        self.tokens().first().ok_or_else(|| self.unexpected())
    }

    pub(super) fn span(self) -> Span {
        let mut spans = self.tokens().iter().map(|token| token.span).filter(|span| !span.is_nowhere());
        spans.next().unwrap_or_default().to(spans.next_back().unwrap_or_default())
    }

    /// With the keywords and symbols.
    pub(super) fn parts(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.shape.children.iter().map(move |shape| Node { shape, statement: self.statement })
    }

    /// Without the keywords and symbols.
    pub(super) fn children(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.parts().filter(|part| part.shape.is_named)
    }

    pub(super) fn child(self, rule: &str) -> Option<Node<'a>> {
        self.parts().find(|part| part.rule() == rule)
    }

    pub(super) fn exactly<const N: usize>(self) -> Result<[Node<'a>; N]> {
        self.children().collect::<Vec<_>>().try_into().map_err(|_| self.unexpected())
    }

    /// For what the grammar accepts and Fortran does not.
    pub(super) fn unexpected(self) -> Diagnostic {
        error(self.span(), "this is not allowed here")
    }
}

pub(super) struct Grammar {
    parser: tree_sitter::Parser,
    /// Names and numbers all have one spelling, so most statements are spelt like an earlier one.
    /// One text may be asked for as two rules.
    known: HashMap<(&'static str, String), Rc<Shape>>,
    /// If they are wanted. The parsers of statements and of directives both add to them.
    pub mentions: Option<super::Mentions>,
}

impl Grammar {
    pub(super) fn new(mentions: Option<super::Mentions>) -> Grammar {
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&tree_sitter_fortran::LANGUAGE.into()).expect("the grammar suits the library");
        Grammar { parser, known: HashMap::new(), mentions }
    }

    /// `span` is blamed when no token can be.
    pub(super) fn parse<'a>(&mut self, frame: Frame, tokens: &'a [Token], span: Span) -> Result<Tree<'a>> {
        let mut text = frame.before.to_owned();
        let mut starts = Vec::with_capacity(tokens.len());
        for token in tokens {
            text.push(' ');
            starts.push(text.len());
            text += token.spelling;
        }
        let end = text.len();
        text += frame.after;
        text += "\nend\n";
        let key = (frame.rule, text);
        if let Some(shape) = self.known.get(&key) {
            return Ok(Tree { shape: shape.clone(), tokens });
        }
        if let Some(fault) =
            misplaced_operator(tokens, matches!(frame.rule, "data_statement" | "variable_declaration"))
        {
            return Err(fault);
        }
        let malformed = || error(span, "this statement is malformed");
        let tree = self.parser.parse(&key.1, None).ok_or_else(malformed)?;
        let root = tree.root_node();
        if root.has_error() {
            let blamed = tokens.get(starts.partition_point(|&start| start < first_error(root)));
            return Err(match (adjacent_operands(tokens), blamed.filter(|token| !token.span.is_nowhere())) {
                (Some(fault), _) => fault,
                (None, Some(token)) if token.span != tokens[0].span => {
                    error(token.span, "this is not expected here")
                }
                (None, _) => malformed(),
            });
        }
        let mut node = root.descendant_for_byte_range(starts.first().map_or(end, |&start| start), end);
        while let Some(inner) = node.filter(|node| node.kind() != frame.rule) {
            node = inner.parent();
        }
        let too_deep = || {
            Diagnostic::error(
                Code::Limit,
                span,
                format!("an expression may be {MAX_TREE_DEPTH} operations deep"),
            )
        };
        let shape = Rc::new(copy(&mut node.ok_or_else(malformed)?.walk(), &starts, 0).ok_or_else(too_deep)?);
        self.known.insert(key, shape.clone());
        Ok(Tree { shape, tokens })
    }
}

fn copy(cursor: &mut tree_sitter::TreeCursor, starts: &[usize], depth: usize) -> Option<Shape> {
    let node = cursor.node();
    let token_at = |byte: usize| starts.partition_point(|&start| start < byte);
    let tokens = token_at(node.start_byte())..token_at(node.end_byte());
    let mut children = Vec::new();
    if depth > MAX_TREE_DEPTH {
        return None;
    }
    if !tokens.is_empty() && cursor.goto_first_child() {
        loop {
            children.extend(Some(copy(cursor, starts, depth + 1)?).filter(|child| !child.tokens.is_empty()));
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    Some(Shape { rule: node.kind(), is_named: node.is_named(), tokens, children })
}

fn first_error(mut node: tree_sitter::Node) -> usize {
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    node.start_byte()
}

/// The grammar would look for the missing operand in the next line.
fn misplaced_operator(tokens: &[Token], slash_ends_values: bool) -> Option<Diagnostic> {
    tokens.iter().enumerate().find_map(|(index, token)| {
        let follows_operand =
            index > 0 && (tokens[index - 1].is_operand() || tokens[index - 1].spelling == ")");
        let needs_operand = match token.spelling {
            "=" | "=>" | "%" => true,
            "*" => token.is_operator() && follows_operand,
            "/" => token.is_operator() && !slash_ends_values,
            _ => token.is_operator(),
        };
        let lacks_operand =
            tokens.get(index + 1).is_none_or(|next| matches!(next.spelling, ")" | "]" | "," | "="));
        (needs_operand && lacks_operand).then(|| error(token.span, "expected an expression after this"))
    })
}

fn adjacent_operands(tokens: &[Token]) -> Option<Diagnostic> {
    let pair = tokens
        .windows(2)
        .find(|pair| (pair[0].is_operand() || pair[0].spelling == ")") && pair[1].is_operand());
    let missing = pair.map(|pair| error(pair[1].span, "expected an operator or `,` before this"));
    let last = tokens.last().filter(|last| last.spelling == "," && !last.span.is_nowhere());
    missing.or_else(|| last.map(|last| error(last.span, "expected an expression after this")))
}
