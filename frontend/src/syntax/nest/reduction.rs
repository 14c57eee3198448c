//! `declare reduction` becomes generic subroutines, which are then resolved, exported and called like any others.

use crate::diagnostic::{Code, Diagnostic};
use crate::source::{Line, Span, Text};
use crate::syntax::Result;
use crate::syntax::ast::omp::{Directive, Part, Parts, reduction_generics};
use crate::syntax::ast::{Access, Declaration, DeclarationKind, Interface, Name, Unit};
use crate::syntax::scan::Lexer;

/// Nothing for any other directive. `parse` makes a unit of lines.
pub(super) fn declare(
    text: &Text,
    parse: impl FnMut(Vec<Line>) -> Option<Unit>,
) -> Option<Result<Directive>> {
    let mut lexer = Lexer::new(text, false);
    lexer.keyword(Part::DeclareReduction.name()).then(|| directive(&mut lexer, parse))
}

fn directive(lexer: &mut Lexer, mut parse: impl FnMut(Vec<Line>) -> Option<Unit>) -> Result<Directive> {
    let (span, inside) = (lexer.text.whole_span(), parenthesised(lexer)?);
    let initializer = lexer.keyword("initializer").then(|| parenthesised(lexer)).transpose()?;
    lexer.expect_end()?;
    let [identifier, types, combiner] = &split(&inside, b':')[..] else {
        return Err(Diagnostic::error(
            Code::DirectiveSyntax,
            span,
            "expected `(identifier : types : combiner)`",
        ));
    };
    let [combines, starts] = reduction_generics(&identifier.as_str().to_ascii_lowercase());
    let mut directive = Directive::new(Parts::of([Part::DeclareReduction]), span);
    for written in split(types, b',') {
        let (ty, zero) = type_and_zero(&written);
        let default = zero.map(|it| Text::generated(&format!("omp_priv = {it}"), span));
        let start = initializer.as_ref().or(default.as_ref());
        let parts = [(&combines, "omp_out, omp_in", Some(combiner)), (&starts, "omp_priv, omp_orig", start)];
        for (generic, dummies, action) in parts {
            let name = Name { text: generic.clone(), span: identifier.whole_span() };
            directive.procedures.extend(parse(subroutine(&ty, dummies, action, span)).map(|it| (name, it)));
        }
    }
    Ok(directive)
}

fn parenthesised(lexer: &mut Lexer) -> Result<Text> {
    let end = lexer.after_brackets(lexer.text.skip_blanks(lexer.at));
    lexer.expect("(")?;
    let start = std::mem::replace(&mut lexer.at, end - 1);
    lexer.expect(")").map(|()| lexer.text.slice(start..end - 1).trim())
}

/// At the separators outside brackets and strings.
fn split(text: &Text, separator: u8) -> Vec<Text> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while let Some(byte) = text.byte(at) {
        at = match byte {
            b'(' | b'[' => Lexer::new(text, false).after_brackets(at),
            b'\'' | b'"' => text.skip_quoted(at).unwrap_or(text.len()),
            _ => at + 1,
        };
        if byte == separator {
            parts.push(text.slice(std::mem::replace(&mut start, at)..at - 1).trim());
        }
    }
    parts.push(text.slice(start..text.len()).trim());
    parts
}

/// The type as a declaration spells it, and the value with which an intrinsic one starts.
fn type_and_zero(written: &Text) -> (Text, Option<&'static str>) {
    let is = |word: &&str| Lexer::new(written, false).keyword(word);
    match [
        "integer",
        "real",
        "complex",
        "double precision",
        "double complex",
        "logical",
        "character",
        "type(",
    ]
    .into_iter()
    .find(is)
    {
        Some("logical") => (written.clone(), Some(".false.")),
        Some("character") => (written.clone(), Some("''")),
        Some("type(") => (written.clone(), None),
        Some(_) => (written.clone(), Some("0")),
        None => (between("type(", written, ")"), None),
    }
}

fn between(before: &str, text: &Text, after: &str) -> Text {
    let mut whole = Text::generated(before, text.whole_span());
    whole.append(text);
    whole.append(&Text::generated(after, text.whole_span()));
    whole
}

/// `action` is an assignment, or a call without its keyword.
fn subroutine(ty: &Text, dummies: &str, action: Option<&Text>, span: Span) -> Vec<Line> {
    let action = action.map(|it| between(if split(it, b'=').len() > 1 { "" } else { "call " }, it, ""));
    let heading = Text::generated(&format!("subroutine unnamed({dummies})"), span);
    let lines = [heading, between("", ty, &format!(" :: {dummies}"))].into_iter().chain(action);
    lines.chain([Text::generated("end", span)]).map(|text| Line { text, sentinel: None }).collect()
}

/// Gives a unit the procedures of its directives, under names that no program can write.
pub(super) fn adopt(unit: &mut Unit) {
    let directives = unit.declarations.iter_mut().filter_map(|it| match &mut it.kind {
        DeclarationKind::OpenMp(directive) => Some(std::mem::take(&mut directive.procedures)),
        _ => None,
    });
    let procedures: Vec<_> = directives.flatten().collect();
    for (number, (generic, mut procedure)) in procedures.into_iter().enumerate() {
        let (host, span) = (unit.name.as_ref().map_or("", |it| &it.text), procedure.span);
        let name = Name { text: format!("{host}.reduction.{number}"), span };
        let interface = Interface {
            generic: Some(generic),
            is_abstract: false,
            bodies: Vec::new(),
            procedures: vec![name.clone()],
            directives: Vec::new(),
        };
        let hidden = DeclarationKind::Access { access: Access::Private, names: vec![name.clone()] };
        let kinds =
            [DeclarationKind::Interface(interface)].into_iter().chain(unit.module_name().map(|_| hidden));
        unit.declarations.extend(kinds.map(|kind| Declaration { kind, span }));
        procedure.name = Some(name);
        unit.contains.push(procedure);
    }
}
