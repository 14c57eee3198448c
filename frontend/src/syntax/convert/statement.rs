use super::declaration::type_spec;
use super::expression::{
    self, argument, chain, expression, is_designator, item, loop_control, parenthesised,
};
use super::{each, frame, keyword, name, names};
use crate::syntax::ast::{
    Argument, ArgumentValue, BinaryOperator, ConcurrentHeader, DoControl, Expr, ExprKind, Io, IoVerb,
    Locality, Name, RankGuard, ReductionOperator, Selector, StatementKind, TypeGuard, TypeKind,
};
use crate::syntax::grammar::{Grammar, Node};
use crate::syntax::scan::{Form, Scanned, Simple, Token, Value};
use crate::syntax::{Result, error};

pub(in crate::syntax) fn simple(
    grammar: &mut Grammar,
    simple: &Simple,
    scanned: &Scanned,
) -> Result<StatementKind> {
    let (tokens, span) = (scanned.tokens.as_slice(), scanned.span);
    let mut parse = |before, rule| grammar.parse(frame(before, rule, ""), tokens, span);
    Ok(match simple {
        Simple::Assignment => {
            let (target, value) = sides(parse("", "assignment_statement")?.root())?;
            StatementKind::Assignment { target, value }
        }
        Simple::PointerAssignment => {
            let (pointer, target) = sides(parse("", "pointer_association_statement")?.root())?;
            StatementKind::PointerAssignment { pointer, target }
        }
        Simple::Call => call(parse("call", "subroutine_call")?.root())?,
        Simple::Allocate => {
            let tree = parse("allocate", "allocate_statement")?;
            let mut children = tree.root().children().peekable();
            let type_spec =
                children.next_if(|_| tree.root().child("::").is_some()).map(type_spec).transpose()?;
            let (objects, options) = objects_and_options(children)?;
            StatementKind::Allocate { type_spec, objects, options }
        }
        // The rules for these two lack the subscripts in `a(i)%p`.
        Simple::Deallocate | Simple::Nullify => {
            let (objects, options) =
                objects_and_options(parse("allocate", "allocate_statement")?.root().children())?;
            match (simple, options.first()) {
                (Simple::Deallocate, _) => StatementKind::Deallocate { objects, options },
                (_, None) => StatementKind::Nullify(objects),
                (_, Some(option)) => return Err(error(option.span, "`nullify` takes only pointers")),
            }
        }
        Simple::Io(verb) => io(*verb, parse("write", "write_statement")?.root())?,
        Simple::Format(text) => StatementKind::Format(text.clone()),
        Simple::Continue => StatementKind::Continue,
        Simple::Cycle => StatementKind::Cycle(scanned.name.clone()),
        Simple::Exit => StatementKind::Exit(scanned.name.clone()),
        Simple::GoTo(label) => StatementKind::GoTo(*label),
        Simple::ComputedGoTo(labels) => StatementKind::ComputedGoTo {
            labels: labels.clone(),
            selector: expression::parse(grammar, tokens, span)?,
        },
        Simple::AssignLabel(label, variable) => {
            StatementKind::AssignLabel { label: *label, variable: variable.clone() }
        }
        Simple::AssignedGoTo(variable, labels) => {
            StatementKind::AssignedGoTo { variable: variable.clone(), labels: labels.clone() }
        }
        Simple::ArithmeticIf(labels) => {
            StatementKind::ArithmeticIf { value: condition(grammar, scanned)?, labels: *labels }
        }
        Simple::Return if tokens.is_empty() => StatementKind::Return(None),
        Simple::Return => StatementKind::Return(Some(expression::parse(grammar, tokens, span)?)),
        Simple::Stop { error } if tokens.is_empty() => {
            StatementKind::Stop { error: *error, code: None, quiet: None }
        }
        Simple::Stop { error } => {
            let tree = parse("error stop", "stop_statement")?;
            let mut values = each(tree.root().children(), expression)?;
            let quiet = values.pop_if(|_| tree.root().child("quiet").is_some());
            StatementKind::Stop { error: *error, code: values.pop(), quiet }
        }
    })
}

fn sides(node: Node) -> Result<(Expr, Expr)> {
    let [left, right] = node.exactly()?;
    Ok((expression(left)?, expression(right)?))
}

fn call(node: Node) -> Result<StatementKind> {
    let (procedure, arguments) = match chain(node.children(), node)? {
        Expr { kind: ExprKind::Apply { base, arguments }, .. } => (*base, arguments),
        procedure => (procedure, Vec::new()),
    };
    match procedure.kind {
        ExprKind::Name(_) | ExprKind::Component { .. } => Ok(StatementKind::Call { procedure, arguments }),
        _ => Err(error(procedure.span, "expected the name of a subroutine")),
    }
}

fn objects_and_options<'a>(nodes: impl Iterator<Item = Node<'a>>) -> Result<(Vec<Expr>, Vec<Argument>)> {
    let (options, objects): (Vec<_>, Vec<_>) = nodes.partition(|node| node.rule() == "keyword_argument");
    let objects = each(objects, expression)?;
    match objects.iter().find(|object| !is_designator(object)) {
        Some(wrong) => Err(error(wrong.span, "expected a variable")),
        None => Ok((objects, each(options, argument)?)),
    }
}

fn io(verb: IoVerb, node: Node) -> Result<StatementKind> {
    let (mut specifiers, mut items) = (Vec::new(), Vec::new());
    for child in node.children() {
        match child.rule() {
            "output_item_list" => items = each(child.children(), item)?,
            "unit_identifier" | "format_identifier" => {
                specifiers.push(argument(child.parts().next().unwrap_or(child))?)
            }
            _ => specifiers.push(argument(child)?),
        }
    }
    Ok(StatementKind::Io(Io { verb, specifiers, items }))
}

/// The `(expression)` of `if`, `else if`, `where` or `else where`.
pub(in crate::syntax) fn condition(grammar: &mut Grammar, scanned: &Scanned) -> Result<Expr> {
    let tree = grammar.parse(frame("if", "if_statement", " then\nend if"), &scanned.tokens, scanned.span)?;
    let [value] = tree.root().exactly()?;
    parenthesised(value)
}

pub(in crate::syntax) fn do_control(grammar: &mut Grammar, scanned: &Scanned) -> Result<DoControl> {
    if scanned.tokens.is_empty() {
        return Ok(DoControl::Forever);
    }
    let tree = grammar.parse(frame("do", "do_statement", "\nend do"), &scanned.tokens, scanned.span)?;
    let [control] = tree.root().exactly()?;
    let mut children = control.children();
    let first = children.next().ok_or_else(|| control.unexpected())?;
    Ok(match control.rule() {
        "while_statement" => DoControl::While(parenthesised(first)?),
        "concurrent_statement" => {
            DoControl::Concurrent { header: concurrent_header(first)?, locality: each(children, locality)? }
        }
        _ => DoControl::Counted(loop_control(control)?),
    })
}

/// The grammar's rule for `forall` lacks the type and most masks, which its rule for `do concurrent` has.
pub(in crate::syntax) fn forall_header(grammar: &mut Grammar, scanned: &Scanned) -> Result<ConcurrentHeader> {
    let tree = grammar.parse(
        frame("do concurrent", "concurrent_header", "\nend do"),
        &scanned.tokens,
        scanned.span,
    )?;
    concurrent_header(tree.root())
}

fn concurrent_header(node: Node) -> Result<ConcurrentHeader> {
    let mut header = ConcurrentHeader { index_type: None, controls: Vec::new(), mask: None };
    for child in node.children() {
        match child.rule() {
            "intrinsic_type" => header.index_type = Some(type_spec(child)?),
            "concurrent_control" => header.controls.push(loop_control(child)?),
            _ => header.mask = Some(chain(child.parts(), child)?),
        }
    }
    Ok(header)
}

fn locality(node: Node) -> Result<Locality> {
    let variables = names(node.tokens());
    Ok(match (keyword(node), node.tokens()) {
        ("local", _) => Locality::Local(variables),
        ("local_init", _) => Locality::LocalInit(variables),
        ("shared", _) => Locality::Shared(variables),
        ("reduce", [_, _, operator, rest @ ..]) => {
            Locality::Reduce(reduction_operator(operator)?, names(rest))
        }
        _ => Locality::DefaultNone,
    })
}

pub(in crate::syntax) fn reduction_operator(token: &Token) -> Result<ReductionOperator> {
    let unknown = || error(token.span, "this is not a reduction operator");
    Ok(match &token.value {
        Value::Operator(BinaryOperator::Add) => ReductionOperator::Add,
        Value::Operator(BinaryOperator::Subtract) => ReductionOperator::Subtract,
        Value::Operator(BinaryOperator::Multiply) => ReductionOperator::Multiply,
        Value::Operator(BinaryOperator::And) => ReductionOperator::And,
        Value::Operator(BinaryOperator::Or) => ReductionOperator::Or,
        Value::Operator(BinaryOperator::Eqv) => ReductionOperator::Eqv,
        Value::Operator(BinaryOperator::Neqv) => ReductionOperator::Neqv,
        Value::Name(name) => ReductionOperator::from_name(name).ok_or_else(|| {
            unknown().with_suggestion(name, ReductionOperator::ALL.iter().map(|known| known.name()))
        })?,
        _ => return Err(unknown()),
    })
}

pub(in crate::syntax) fn selector(grammar: &mut Grammar, scanned: &Scanned) -> Result<Selector> {
    let tree =
        grammar.parse(frame("select type", "selector", "\nend select"), &scanned.tokens, scanned.span)?;
    let [inner] = tree.root().exactly()?;
    if inner.rule() != "pointer_association_statement" {
        return Ok(Selector { name: None, value: expression(inner)? });
    }
    association(inner).map(|(name, value)| Selector { name: Some(name), value })
}

pub(in crate::syntax) fn associations(grammar: &mut Grammar, scanned: &Scanned) -> Result<Vec<(Name, Expr)>> {
    let tree = grammar.parse(
        frame("associate", "association_list", "\nend associate"),
        &scanned.tokens,
        scanned.span,
    )?;
    each(tree.root().children(), association)
}

/// `name = value` or `name => value`
pub(super) fn association(node: Node) -> Result<(Name, Expr)> {
    let [left, right] = node.exactly()?;
    Ok((name(left)?, expression(right)?))
}

pub(in crate::syntax) fn case_values(grammar: &mut Grammar, scanned: &Scanned) -> Result<Vec<Argument>> {
    if scanned.form != Form::Case {
        return Ok(Vec::new());
    }
    let tree = grammar.parse(
        frame("select case (x)\ncase", "case_statement", "\nend select"),
        &scanned.tokens,
        scanned.span,
    )?;
    let [list] = tree.root().exactly()?;
    let values = each(list.children(), argument)?;
    match values
        .iter()
        .find(|case| matches!(&case.value, ArgumentValue::Range(range) if range.stride.is_some()))
    {
        Some(strided) => Err(error(strided.span, "a range of cases has no stride")),
        None => Ok(values),
    }
}

pub(in crate::syntax) fn type_guard(grammar: &mut Grammar, scanned: &Scanned) -> Result<TypeGuard> {
    if scanned.tokens.is_empty() {
        return Ok(TypeGuard::Default);
    }
    let tree = grammar.parse(
        frame("select type (x)\ntype is", "type_statement", "\nend select"),
        &scanned.tokens,
        scanned.span,
    )?;
    let [tested] = tree.root().exactly()?;
    match (type_spec(tested)?, scanned.form == Form::TypeIs) {
        (tested, true) => Ok(TypeGuard::TypeIs(tested)),
        (tested, false) => match tested.kind {
            TypeKind::Derived(name) => Ok(TypeGuard::ClassIs(name)),
            _ => Err(error(tested.span, "`class is` needs a derived type")),
        },
    }
}

pub(in crate::syntax) fn rank_guard(grammar: &mut Grammar, scanned: &Scanned) -> Result<RankGuard> {
    match scanned.tokens.as_slice() {
        [] => Ok(RankGuard::Default),
        [_, Token { spelling: "*", .. }, _] => Ok(RankGuard::AssumedSize),
        _ => condition(grammar, scanned).map(RankGuard::Rank),
    }
}
