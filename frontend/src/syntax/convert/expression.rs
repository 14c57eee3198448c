use std::iter::Peekable;

use super::declaration::type_spec;
use super::{each, frame, name};
use crate::source::Span;
use crate::syntax::ast::{
    Argument, ArgumentValue, BinaryOperator, Expr, ExprKind, LoopControl, Range, UnaryOperator,
};
use crate::syntax::grammar::{Grammar, Node};
use crate::syntax::scan::{Token, Value};
use crate::syntax::{Result, error};

/// Parses tokens that should be one expression.
pub(in crate::syntax) fn parse(grammar: &mut Grammar, tokens: &[Token], span: Span) -> Result<Expr> {
    if tokens.is_empty() {
        return Err(error(span, "expected an expression"));
    }
    let tree = grammar.parse(frame("return", "keyword_statement", ""), tokens, span)?;
    let [value] = tree.root().exactly()?;
    expression(value)
}

pub(super) fn expression(node: Node) -> Result<Expr> {
    chain([node], node)
}

/// The expression that `nodes` make together. It is rebuilt from its operands and operators, in Fortran's precedence.
pub(super) fn chain<'a>(nodes: impl IntoIterator<Item = Node<'a>>, whole: Node) -> Result<Expr> {
    let mut links = Vec::new();
    let mut pending: Vec<_> = nodes.into_iter().collect();
    pending.reverse();
    while let Some(node) = pending.pop() {
        match node.rule() {
            "math_expression"
            | "unary_expression"
            | "call_expression"
            | "derived_type_member_expression"
            | "sized_allocation" => {
                pending.extend(node.parts().rev());
            }
            "+" | "-" | "*" | "/" => links.push(Link::Operator(node.first_token()?)),
            "%" => {}
            "argument_list" | "size" | "type_member" => {
                let Some(Link::Operand(base)) = links.pop() else { return Err(node.unexpected()) };
                links.push(Link::Operand(suffixed(base, node)?));
            }
            _ => links.push(Link::Operand(primary(node)?)),
        }
    }
    let mut links = links.into_iter().peekable();
    let value = climb(&mut links, Precedence::DefinedBinary, whole.span())?;
    match links.next() {
        None => Ok(value),
        Some(Link::Operator(token)) => {
            Err(error(token.span, "this operator cannot stand between two operands"))
        }
        Some(Link::Operand(extra)) => Err(error(extra.span, "expected an operator before this")),
    }
}

enum Link<'a> {
    Operand(Expr),
    Operator(&'a Token),
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Precedence {
    DefinedBinary,
    Equivalence,
    Or,
    And,
    Not,
    Relation,
    Concatenation,
    Sum,
    Product,
    Power,
    DefinedUnary,
}

/// The precedence of an operator, and the least that its right operand may have.
fn precedence(operator: &BinaryOperator) -> (Precedence, Precedence) {
    use BinaryOperator as B;
    match operator {
        B::Defined(_) => (Precedence::DefinedBinary, Precedence::Equivalence),
        B::Eqv | B::Neqv => (Precedence::Equivalence, Precedence::Or),
        B::Or => (Precedence::Or, Precedence::And),
        B::And => (Precedence::And, Precedence::Not),
        B::Equal | B::NotEqual | B::Less | B::LessEqual | B::Greater | B::GreaterEqual => {
            (Precedence::Relation, Precedence::Concatenation)
        }
        B::Concatenate => (Precedence::Concatenation, Precedence::Sum),
        B::Add | B::Subtract => (Precedence::Sum, Precedence::Product),
        B::Multiply | B::Divide => (Precedence::Product, Precedence::Power),
        B::Power => (Precedence::Power, Precedence::Power),
    }
}

type Links<'a> = Peekable<std::vec::IntoIter<Link<'a>>>;

fn climb(links: &mut Links, least: Precedence, whole: Span) -> Result<Expr> {
    let mut left = operand(links, least, whole)?;
    let mut after_relation = false;
    while let Some(&Link::Operator(Token { value: Value::Operator(operator), span, .. })) = links.peek() {
        let (own, right_least) = precedence(operator);
        if own < least {
            break;
        }
        if after_relation && own == Precedence::Relation {
            return Err(
                error(*span, "comparisons cannot be chained").with_help("join two comparisons with `.and.`")
            );
        }
        after_relation = own == Precedence::Relation;
        links.next();
        let right = climb(links, right_least, whole)?;
        let span = left.span.to(right.span);
        left = Expr {
            kind: ExprKind::Binary {
                operator: operator.clone(),
                left: Box::new(left),
                right: Box::new(right),
            },
            span,
        };
    }
    Ok(left)
}

/// A sign after another operator, as in `a**-b*c`, is an extension: it takes no more than that operator would.
fn operand(links: &mut Links, least: Precedence, whole: Span) -> Result<Expr> {
    let token = match links.next() {
        Some(Link::Operand(value)) => return Ok(value),
        Some(Link::Operator(token)) => token,
        None => return Err(error(whole, "this expression is not finished")),
    };
    let (operator, own) = match &token.value {
        Value::Not => (UnaryOperator::Not, Precedence::Not),
        Value::Operator(BinaryOperator::Add) => (UnaryOperator::Plus, Precedence::Product),
        Value::Operator(BinaryOperator::Subtract) => (UnaryOperator::Minus, Precedence::Product),
        Value::Operator(BinaryOperator::Defined(name)) => {
            (UnaryOperator::Defined(name.clone()), Precedence::DefinedUnary)
        }
        _ => return Err(error(token.span, "expected an expression before this operator")),
    };
    let operand = climb(links, if own > least { own } else { least }, whole)?;
    Ok(Expr {
        span: token.span.to(operand.span),
        kind: ExprKind::Unary { operator, operand: Box::new(operand) },
    })
}

/// `base(...)` or `base%name`
fn suffixed(base: Expr, suffix: Node) -> Result<Expr> {
    let is_component = suffix.rule() == "type_member";
    let is_substring = !is_component && matches!(base.kind, ExprKind::String { .. });
    if !is_designator(&base) && !is_substring {
        return Err(error(suffix.span(), "expected an operator before this"));
    }
    let (span, base) = (base.span.to(suffix.span()), Box::new(base));
    let kind = match is_component {
        true => ExprKind::Component { base, name: name(suffix)? },
        false => ExprKind::Apply { base, arguments: each(suffix.children(), argument)? },
    };
    Ok(Expr { kind, span })
}

pub(in crate::syntax) fn is_designator(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Name(_) | ExprKind::Apply { .. } | ExprKind::Component { .. })
}

fn primary(node: Node) -> Result<Expr> {
    let kind = match (node.rule(), node.tokens()) {
        (_, [Token { value: Value::Name(name), .. }]) => ExprKind::Name(name.clone()),
        (_, [Token { value: Value::Literal(literal), .. }]) => literal.clone(),
        ("parenthesized_expression", _) => ExprKind::Parenthesised(Box::new(parenthesised(node)?)),
        ("complex_literal", _) => {
            let [real, imaginary] = node.exactly()?;
            ExprKind::Complex(Box::new(expression(real)?), Box::new(expression(imaginary)?))
        }
        ("array_literal", _) => {
            let mut children = node.children().peekable();
            let element_type = children.next_if(|_| node.child("::").is_some()).map(type_spec).transpose()?;
            ExprKind::Array { element_type: element_type.map(Box::new), items: each(children, item)? }
        }
        ("implied_do_loop_expression", _) => {
            return Err(error(
                node.span(),
                "an implied do may stand only in an array constructor, an I/O list or `data`",
            ));
        }
        _ => return Err(error(node.span(), "expected an expression")),
    };
    Ok(Expr { kind, span: node.span() })
}

/// The expression inside the parentheses of `node`.
pub(super) fn parenthesised(node: Node) -> Result<Expr> {
    let [inner] = node.exactly()?;
    expression(inner)
}

/// An expression or an implied do.
pub(super) fn item(node: Node) -> Result<Expr> {
    if node.rule() != "implied_do_loop_expression" {
        return expression(node);
    }
    let mut children = node.children();
    let control = loop_control(children.next_back().ok_or_else(|| node.unexpected())?)?;
    Ok(Expr {
        kind: ExprKind::ImpliedDo { items: each(children, item)?, control: Box::new(control) },
        span: node.span(),
    })
}

pub(super) fn loop_control(node: Node) -> Result<LoopControl> {
    let mut children = node.children();
    let mut next = || children.next().ok_or_else(|| node.unexpected());
    let (variable, start, end) = (name(next()?)?, expression(next()?)?, expression(next()?)?);
    Ok(LoopControl { variable, start, end, step: next().ok().map(expression).transpose()? })
}

pub(super) fn argument(node: Node) -> Result<Argument> {
    let (keyword, value) = match node.rule() {
        "keyword_argument" => {
            node.exactly().and_then(|[keyword, value]| Ok((Some(name(keyword)?), value)))?
        }
        _ => (None, node),
    };
    let value = match (value.rule(), value.tokens()) {
        (_, [Token { value: Value::AlternateReturn(label), .. }]) => ArgumentValue::AlternateReturn(*label),
        (_, [Token { spelling: "*", .. }]) => ArgumentValue::Star,
        ("extent_specifier" | "assumed_shape", _) => {
            let [lower, upper, stride] = range_parts(value).map(|part| part.map(expression).transpose());
            ArgumentValue::Range(Box::new(Range { lower: lower?, upper: upper?, stride: stride? }))
        }
        _ => ArgumentValue::Expr(expression(value)?),
    };
    Ok(Argument { keyword, value, span: node.span() })
}

/// What stands before, between and after the colons.
pub(super) fn range_parts(node: Node) -> [Option<Node>; 3] {
    let (mut parts, mut colons) = ([None; 3], 0);
    for part in node.parts() {
        match part.rule() {
            ":" => colons += 1,
            _ => parts[colons.min(2)] = Some(part),
        }
    }
    parts
}
