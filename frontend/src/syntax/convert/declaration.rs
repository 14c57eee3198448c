use super::expression::{argument, expression, item, range_parts};
use super::statement::association;
use super::{each, frame, keyword, name, names};
use crate::diagnostic::{Code, Diagnostic};
use crate::syntax::ast::{
    Access, Argument, ArgumentValue, Attribute, AttributeKind, Bind, Binding, CommonBlock, DataSet,
    DataValue, DeclarationKind, Dimension, Dummy, Entities, Entity, Expr, ExprKind, Heading, ImplicitRule,
    Initialiser, Intent, Length, Name, Prefix, ProcedureInterface, Procedures, Range, Shape, TypeKind,
    TypeSpec, UpperBound, Use, UseItem,
};
use crate::syntax::grammar::{Frame, Grammar, Node};
use crate::syntax::scan::{Declares, Scanned, Token, Value};
use crate::syntax::{Result, error};

/// The declaration that follows keeps the grammar from reading `parameter (n = 1)` as a function reference.
const fn specification(before: &'static str, rule: &'static str) -> Frame {
    frame(before, rule, "\nreal x")
}

/// A declaration of one statement. Old-style initial values are added to `data`.
pub(in crate::syntax) fn declaration(
    grammar: &mut Grammar,
    declares: Declares,
    scanned: &Scanned,
    data: &mut Vec<DataSet>,
) -> Result<DeclarationKind> {
    let mut parse = |before, rule| grammar.parse(specification(before, rule), &scanned.tokens, scanned.span);
    Ok(match declares {
        Declares::Use { intrinsic } => {
            DeclarationKind::Use(use_statement(parse("use", "use_statement")?.root(), intrinsic)?)
        }
        Declares::Import => DeclarationKind::Import(name_list(scanned)?),
        Declares::ImplicitNone { types, externals } => DeclarationKind::ImplicitNone { types, externals },
        Declares::Implicit => {
            DeclarationKind::Implicit(implicit_rules(parse("implicit", "implicit_statement")?.root())?)
        }
        Declares::Access(access) => DeclarationKind::Access { access, names: name_list(scanned)? },
        Declares::Entities => {
            let tree = parse("", "variable_declaration")?;
            let (attributes, entities) = attributes_and_entities(tree.root(), data)?;
            let type_spec = type_spec(tree.root().children().next().unwrap_or(tree.root()))?;
            DeclarationKind::Entities(Entities { type_spec, attributes, entities })
        }
        Declares::Procedure => {
            DeclarationKind::Procedures(procedures(parse("procedure", "variable_declaration")?.root())?)
        }
        Declares::Attribute => attribute_statement(grammar, scanned)?,
        Declares::Parameter => DeclarationKind::Parameter(each(
            parse("parameter", "parameter_statement")?.root().children(),
            association,
        )?),
        Declares::Common => {
            DeclarationKind::Common(each(parse("common", "common_statement")?.root().children(), group)?)
        }
        Declares::Namelist => DeclarationKind::Namelist(each(
            parse("namelist", "namelist_statement")?.root().children(),
            |node| {
                let mut members = node.children();
                Ok((name(members.next().unwrap_or(node))?, each(members, name)?))
            },
        )?),
        Declares::Equivalence => {
            let tree = parse("equivalence", "equivalence_statement")?;
            DeclarationKind::Equivalence(each(tree.root().children(), |set| {
                each(set.children(), expression)
            })?)
        }
        Declares::Data => {
            let tokens = with_values_whole(grammar, &scanned.tokens)?;
            let tree = grammar.parse(specification("data", "data_statement"), &tokens, scanned.span)?;
            DeclarationKind::Data(each(tree.root().children(), |set| {
                let mut objects = set.children();
                let values = data_values(objects.next_back().unwrap_or(set))?;
                Ok(DataSet { objects: each(objects, item)?, values })
            })?)
        }
        Declares::CrayPointer => DeclarationKind::CrayPointer(each(
            parse("pointer", "cray_pointer_declaration")?.root().children(),
            |pair| {
                let [address, pointee] = pair.exactly()?;
                Ok((name(address)?, declarator(pointee)?))
            },
        )?),
        _ => {
            return Err(Diagnostic::error(
                Code::Misplaced,
                scanned.span,
                "this statement is not allowed here",
            ));
        }
    })
}

/// Tokens that should be names between commas.
pub(in crate::syntax) fn name_list(scanned: &Scanned) -> Result<Vec<Name>> {
    let skipped = scanned.tokens.first().is_some_and(|first| first.spelling == "::");
    let tokens = &scanned.tokens[usize::from(skipped)..];
    let fits = |(index, token): &(usize, &Token)| match index % 2 {
        0 => matches!(token.value, Value::Name(_)),
        _ => token.spelling == "," && index + 1 < tokens.len(),
    };
    match tokens.iter().enumerate().find(|entry| !fits(entry)) {
        Some((_, token)) if !token.span.is_nowhere() => {
            Err(error(token.span, "expected only names, with commas between them"))
        }
        Some(_) => Err(error(scanned.span, "expected only names, with commas between them")),
        None => Ok(names(tokens)),
    }
}

fn use_statement(node: Node, intrinsic: Option<bool>) -> Result<Use> {
    let mut children = node.children();
    let module = name(children.next().unwrap_or(node))?;
    let only = node.child("included_items");
    let items =
        each(only.map_or_else(|| children.collect::<Vec<_>>(), |list| list.children().collect()), |item| {
            let [local, remote] = if item.rule() == "use_alias" { item.exactly()? } else { [item; 2] };
            Ok(UseItem { local: name(local)?, remote: name(remote)? })
        })?;
    Ok(Use { module, intrinsic, only: only.is_some(), items })
}

fn implicit_rules(node: Node) -> Result<Vec<ImplicitRule>> {
    let mut rules = Vec::<ImplicitRule>::new();
    for child in node.children() {
        let Some(rule) = rules.last_mut().filter(|_| child.rule() == "implicit_range") else {
            rules.push(ImplicitRule { type_spec: type_spec(child)?, letters: Vec::new() });
            continue;
        };
        let letter = |name: Option<&Name>| name?.text.parse::<char>().ok();
        let ends = names(child.tokens());
        match letter(ends.first()).zip(letter(ends.last())) {
            Some((first, last)) if first <= last => rule.letters.push(first..=last),
            _ => return Err(error(child.span(), "expected a letter, or a range of letters such as `a-h`")),
        }
    }
    Ok(rules)
}

pub(super) fn type_spec(node: Node) -> Result<TypeSpec> {
    let kind = match (node.rule(), node.tokens()) {
        ("derived_type", [first, _, inner, ..]) => match (first.spelling, inner.spelling, &inner.value) {
            ("class", "*", _) => TypeKind::AnyClass,
            (_, "*", _) => TypeKind::AnyType,
            ("class", _, Value::Name(text)) => TypeKind::Class(Name { text: text.clone(), span: inner.span }),
            (_, _, Value::Name(text)) => TypeKind::Derived(Name { text: text.clone(), span: inner.span }),
            ("type", word, _) => intrinsic_type(word, node.child("kind"))?,
            _ => return Err(error(node.span(), "`class` needs a derived type or `*`")),
        },
        ("intrinsic_type", _) => intrinsic_type(keyword(node), node.child("kind"))?,
        _ => TypeKind::Derived(name(node)?),
    };
    Ok(TypeSpec { kind, span: node.span() })
}

fn intrinsic_type(word: &str, selector: Option<Node>) -> Result<TypeKind> {
    let Some(selector) = selector else {
        return Ok(match word {
            "character" => TypeKind::Character { length: None, kind: None },
            "double precision" => TypeKind::DoublePrecision,
            "double complex" => TypeKind::DoubleComplex,
            "byte" => TypeKind::Integer(Some(Expr {
                kind: ExprKind::Integer { value: 1, kind: None },
                span: Default::default(),
            })),
            _ => with_kind(word, None).unwrap_or(TypeKind::Logical(None)),
        });
    };
    let starred = selector.first_token()?.spelling == "*";
    let values =
        selector.parts().skip(usize::from(starred)).filter(|part| !matches!(part.rule(), "(" | ")" | ","));
    let mut parameters = each(values, argument)?;
    if word == "character" {
        return character_type(parameters);
    }
    let kind = match (parameters.pop(), parameters.is_empty()) {
        (Some(Argument { keyword, value: ArgumentValue::Expr(kind), .. }), true)
            if keyword.as_ref().is_none_or(|name| name.text == "kind") =>
        {
            kind
        }
        _ => return Err(error(selector.span(), "expected one kind, as in `(8)` or `(kind=8)`")),
    };
    let kind = match kind.kind {
        ExprKind::Integer { value, kind: None } if starred && word == "complex" && value % 2 == 0 => {
            Expr { kind: ExprKind::Integer { value: value / 2, kind: None }, span: kind.span }
        }
        _ if starred && word == "complex" => {
            return Err(error(kind.span, "expected the size of a complex type, such as 8 or 16"));
        }
        _ => kind,
    };
    with_kind(word, Some(kind)).ok_or_else(|| error(selector.span(), format!("`{word}` takes no kind")))
}

fn with_kind(word: &str, kind: Option<Expr>) -> Option<TypeKind> {
    match word {
        "integer" => Some(TypeKind::Integer(kind)),
        "real" => Some(TypeKind::Real(kind)),
        "complex" => Some(TypeKind::Complex(kind)),
        "logical" => Some(TypeKind::Logical(kind)),
        _ => None,
    }
}

fn character_type(parameters: Vec<Argument>) -> Result<TypeKind> {
    let (mut length, mut kind) = (None, None);
    for (position, parameter) in parameters.into_iter().enumerate() {
        match (parameter.keyword.as_ref().map(|name| name.text.as_str()), position, &parameter.value) {
            (Some("len"), ..) | (None, 0, _) if length.is_none() => {
                length = Some(character_length(parameter)?)
            }
            (Some("kind"), _, ArgumentValue::Expr(value)) | (None, 1, ArgumentValue::Expr(value))
                if kind.is_none() =>
            {
                kind = Some(value.clone());
            }
            _ => return Err(error(parameter.span, "expected `len=` or `kind=`, each at most once")),
        }
    }
    Ok(TypeKind::Character { length, kind })
}

fn character_length(argument: Argument) -> Result<Length> {
    match argument.value {
        ArgumentValue::Expr(length) => Ok(Length::Expr(length)),
        ArgumentValue::Star => Ok(Length::Assumed),
        ArgumentValue::Range(range) if matches!(*range, Range { lower: None, upper: None, stride: None }) => {
            Ok(Length::Deferred)
        }
        _ => Err(error(argument.span, "expected a length, `*` or `:`")),
    }
}

/// What stands between the type and `::`, and what follows.
fn attributes_and_entities(node: Node, data: &mut Vec<DataSet>) -> Result<(Vec<Attribute>, Vec<Entity>)> {
    let entities = declarators(node).map(|node| entity(node, data)).collect::<Result<_>>()?;
    Ok((attributes(node)?, entities))
}

/// The parts after `::`.
fn declarators(node: Node) -> impl Iterator<Item = Node> {
    node.parts().skip_while(|part| part.rule() != "::").filter(|part| !matches!(part.rule(), "::" | ","))
}

/// The parts that follow a comma before `::`.
fn attributes(node: Node) -> Result<Vec<Attribute>> {
    let listed = node.parts().take_while(|part| part.rule() != "::").skip_while(|part| part.rule() != ",");
    each(listed.filter(|part| part.rule() != ","), attribute)
}

fn attribute(node: Node) -> Result<Attribute> {
    let inner_name = names(node.tokens()).pop();
    let kind = match keyword(node) {
        "abstract" => AttributeKind::Abstract,
        "allocatable" => AttributeKind::Allocatable,
        "asynchronous" => AttributeKind::Asynchronous,
        "bind" => AttributeKind::Bind(bind(node)?),
        "contiguous" => AttributeKind::Contiguous,
        "deferred" => AttributeKind::Deferred,
        "device" => AttributeKind::Device,
        "pinned" => AttributeKind::Pinned,
        "dimension" => AttributeKind::Dimension(
            node.child("argument_list").map_or(Ok(Shape::Dimensions(Vec::new())), shape)?,
        ),
        "extends" => AttributeKind::Extends(inner_name.ok_or_else(|| node.unexpected())?),
        "external" => AttributeKind::External,
        "intent" => AttributeKind::Intent(match node.tokens().get(2).map(|token| token.spelling) {
            Some("in") => Intent::In,
            Some("out") => Intent::Out,
            _ => Intent::InOut,
        }),
        "intrinsic" => AttributeKind::Intrinsic,
        "non_overridable" => AttributeKind::NonOverridable,
        "nopass" => AttributeKind::NoPass,
        "optional" => AttributeKind::Optional,
        "parameter" => AttributeKind::Parameter,
        "pass" => AttributeKind::Pass(inner_name),
        "pointer" => AttributeKind::Pointer,
        "private" => AttributeKind::Access(Access::Private),
        "protected" => AttributeKind::Protected,
        "public" => AttributeKind::Access(Access::Public),
        "save" => AttributeKind::Save,
        "target" => AttributeKind::Target,
        "value" => AttributeKind::Value,
        "volatile" => AttributeKind::Volatile,
        _ => return Err(node.unexpected()),
    };
    Ok(Attribute { kind, span: node.span() })
}

fn bind(node: Node) -> Result<Bind> {
    let malformed = || error(node.span(), "expected `bind(c)` or `bind(c, name=...)`");
    let mut children = node.children();
    if name(children.next().ok_or_else(malformed)?)?.text != "c" {
        return Err(malformed());
    }
    match children.next().map(association).transpose()? {
        Some((keyword, _)) if keyword.text != "name" => Err(malformed()),
        name => Ok(Bind { name: name.map(|(_, value)| value), span: node.span() }),
    }
}

/// One rule, that of a type declaration, serves for all the attribute statements.
fn attribute_statement(grammar: &mut Grammar, scanned: &Scanned) -> Result<DeclarationKind> {
    if let [Token { spelling: "save", span, .. }, _] = scanned.tokens.as_slice() {
        let attribute = Attribute { kind: AttributeKind::Save, span: *span };
        return Ok(DeclarationKind::Attribute { attribute, entities: Vec::new(), common_blocks: Vec::new() });
    }
    let tree =
        grammar.parse(specification("real,", "variable_declaration"), &scanned.tokens, scanned.span)?;
    let attribute = attribute(tree.root().children().next().unwrap_or(tree.root()))?;
    let (mut entities, mut common_blocks) = (Vec::new(), Vec::new());
    for node in declarators(tree.root()) {
        match node.first_token()? {
            Token { value: Value::CommonBlock(text), span, .. } => {
                common_blocks.push(Name { text: text.clone(), span: *span })
            }
            _ => entities.push(declarator(node)?),
        }
    }
    Ok(DeclarationKind::Attribute { attribute, entities, common_blocks })
}

fn procedures(node: Node) -> Result<Procedures> {
    let (outer, entities) = attributes_and_entities(node, &mut Vec::new())?;
    let Some(head) = node.child("procedure") else {
        return Ok(Procedures { interface: ProcedureInterface::Implicit, attributes: outer, entities });
    };
    let interface = match head.children().next().filter(|first| first.rule() != "procedure_attribute") {
        None => ProcedureInterface::Implicit,
        // The grammar reads `real` as a name.
        Some(word) if word.rule() == "procedure_interface" && !keyword(word).is_empty() => {
            ProcedureInterface::Result(TypeSpec {
                kind: intrinsic_type(keyword(word), None)?,
                span: word.span(),
            })
        }
        Some(named) if named.rule() == "procedure_interface" => ProcedureInterface::Named(name(named)?),
        Some(result) => ProcedureInterface::Result(type_spec(result)?),
    };
    Ok(Procedures { interface, attributes: [attributes(head)?, outer].concat(), entities })
}

fn entity(node: Node, data: &mut Vec<DataSet>) -> Result<Entity> {
    if !matches!(node.rule(), "init_declarator" | "pointer_init_declarator" | "data_declarator") {
        return declarator(node);
    }
    let [left, right] = node.exactly()?;
    let entity = declarator(left)?;
    let initialiser = match node.rule() {
        "init_declarator" => Some(Initialiser::Value(expression(right)?)),
        "pointer_init_declarator" => Some(Initialiser::Target(expression(right)?)),
        _ => {
            let object = Expr { kind: ExprKind::Name(entity.name.text.clone()), span: entity.name.span };
            data.push(DataSet { objects: vec![object], values: data_values(right)? });
            None
        }
    };
    Ok(Entity { initialiser, span: node.span(), ..entity })
}

fn declarator(node: Node) -> Result<Entity> {
    if !matches!(node.rule(), "sized_declarator" | "coarray_declarator") {
        return Ok(Entity {
            name: name(node)?,
            shape: None,
            length: None,
            initialiser: None,
            span: node.span(),
        });
    }
    let [inner, suffix] = node.exactly()?;
    let mut entity = Entity { span: node.span(), ..declarator(inner)? };
    match (suffix.rule(), suffix.parts().collect::<Vec<_>>().as_slice()) {
        ("size", _) => entity.shape = Some(shape(suffix)?),
        ("coarray_size", [_, length, _]) => entity.length = Some(character_length(argument(*length)?)?),
        _ => return Err(suffix.unexpected()),
    }
    Ok(entity)
}

fn shape(node: Node) -> Result<Shape> {
    match node.children().collect::<Vec<_>>().as_slice() {
        [] => Err(error(node.span(), "expected the dimensions of an array")),
        [only] if only.rule() == "assumed_rank" => Ok(Shape::AssumedRank),
        dimensions => each(dimensions.iter().copied(), dimension).map(Shape::Dimensions),
    }
}

fn dimension(node: Node) -> Result<Dimension> {
    let [lower, upper, stride] =
        if node.rule() == "extent_specifier" { range_parts(node) } else { [None, Some(node), None] };
    if stride.is_some() || (node.rule() == "extent_specifier" && lower.is_none() && upper.is_some()) {
        return Err(error(node.span(), "expected `upper`, `lower:upper`, `lower:` or `:`"));
    }
    let upper = match upper {
        None => UpperBound::Absent,
        Some(star) if star.rule() == "assumed_size" => UpperBound::Star,
        Some(bound) => UpperBound::Expr(expression(bound)?),
    };
    Ok(Dimension { lower: lower.map(expression).transpose()?, upper, span: node.span() })
}

fn group(node: Node) -> Result<CommonBlock> {
    let mut members = node.children();
    Ok(CommonBlock {
        name: members.next().and_then(|first| name(first).ok()),
        members: each(members, declarator)?,
    })
}

/// The grammar's `data` values have no components, so each that has one is parsed apart and becomes one token.
fn with_values_whole(grammar: &mut Grammar, tokens: &[Token]) -> Result<Vec<Token>> {
    let (mut whole, mut depth, mut among_values) = (Vec::new(), 0, false);
    let ends_part = |token: &Token| {
        depth +=
            i32::from(matches!(token.spelling, "(" | "[")) - i32::from(matches!(token.spelling, ")" | "]"));
        depth == 0 && matches!(token.spelling, "/" | "," | "*")
    };
    for part in tokens.split_inclusive(ends_part) {
        match part {
            [value @ .., end] if among_values && value.iter().any(|token| token.spelling == "%") => {
                let Expr { kind, span } = super::expression::parse(grammar, value, end.span)?;
                whole.extend([Token::literal(kind, span), end.clone()]);
            }
            _ => whole.extend_from_slice(part),
        }
        among_values ^= part.last().is_some_and(|end| end.spelling == "/");
    }
    Ok(whole)
}

fn data_values(node: Node) -> Result<Vec<DataValue>> {
    let mut values = Vec::<DataValue>::new();
    let mut repeat = None;
    for part in node.parts() {
        match part.rule() {
            "/" | "," => {}
            "*" => repeat = values.pop().map(|count| count.value),
            _ => values.push(DataValue { repeat: repeat.take(), value: expression(part)? }),
        }
    }
    Ok(values)
}

pub(in crate::syntax) fn enumerators(grammar: &mut Grammar, scanned: &Scanned) -> Result<Vec<Entity>> {
    let tree = grammar.parse(
        frame("enum, bind(c)\nenumerator", "enumerator_statement", "\nend enum"),
        &scanned.tokens,
        scanned.span,
    )?;
    attributes_and_entities(tree.root(), &mut Vec::new()).map(|(_, entities)| entities)
}

pub(in crate::syntax) fn type_attributes(grammar: &mut Grammar, scanned: &Scanned) -> Result<Vec<Attribute>> {
    attributes(
        grammar
            .parse(frame("type", "derived_type_statement", "\nend type"), &scanned.tokens, scanned.span)?
            .root(),
    )
}

pub(in crate::syntax) fn specific_bindings(grammar: &mut Grammar, scanned: &Scanned) -> Result<Vec<Binding>> {
    let tree = grammar.parse(
        frame("type x\ncontains\nprocedure", "procedure_statement", "\nend type"),
        &scanned.tokens,
        scanned.span,
    )?;
    let interface = tree.root().child("procedure_interface").map(name).transpose()?;
    let attributes = attributes(tree.root())?;
    each(declarators(tree.root()), |node| {
        let (bound, target) = match node.rule() {
            "binding" => node.exactly().and_then(|[bound, target]| Ok((bound, Some(name(target)?))))?,
            _ => (node, None),
        };
        Ok(Binding::Specific {
            name: name(bound)?,
            target,
            interface: interface.clone(),
            attributes: attributes.clone(),
        })
    })
}

/// `generic, access :: name => specifics`
pub(in crate::syntax) fn generic(
    grammar: &mut Grammar,
    scanned: &Scanned,
) -> Result<(Name, Option<Access>, Vec<Name>)> {
    let tree = grammar.parse(
        frame("type x\ncontains\ngeneric", "generic_statement", "\nend type"),
        &scanned.tokens,
        scanned.span,
    )?;
    let access = tree
        .root()
        .child("access_specifier")
        .map(|node| if keyword(node) == "public" { Access::Public } else { Access::Private });
    let list = tree.root().child("binding_list").ok_or_else(|| tree.root().unexpected())?;
    let mut children = list.children();
    Ok((name(children.next().unwrap_or(list))?, access, each(children, name)?))
}

pub(in crate::syntax) fn heading(
    grammar: &mut Grammar,
    scanned: &Scanned,
    is_function: bool,
) -> Result<Heading> {
    let rule = if is_function { "function_statement" } else { "subroutine_statement" };
    let tree = grammar.parse(frame("", rule, ""), &scanned.tokens, scanned.span)?;
    let mut heading = Heading::default();
    for child in tree.root().children() {
        match (child.rule(), keyword(child)) {
            ("name", _) => {}
            (_, "elemental") => heading.prefixes.push(Prefix::Elemental),
            (_, "impure") => heading.prefixes.push(Prefix::Impure),
            (_, "module") => heading.prefixes.push(Prefix::Module),
            (_, "non_recursive") => heading.prefixes.push(Prefix::NonRecursive),
            (_, "pure") => heading.prefixes.push(Prefix::Pure),
            (_, "recursive") => heading.prefixes.push(Prefix::Recursive),
            (_, "bind") if heading.bind.is_none() => heading.bind = Some(bind(child)?),
            (_, "result") if heading.result.is_none() => heading.result = names(child.tokens()).pop(),
            ("parameters", _) => {
                heading.dummies = child
                    .children()
                    .map(|dummy| name(dummy).map_or(Dummy::AlternateReturn(dummy.span()), Dummy::Name))
                    .collect();
            }
            ("intrinsic_type" | "derived_type", _) if is_function && heading.result_type.is_none() => {
                heading.result_type = Some(type_spec(child)?);
            }
            _ => return Err(child.unexpected()),
        }
    }
    Ok(heading)
}
