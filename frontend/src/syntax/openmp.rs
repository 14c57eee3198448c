//! Parses an OpenMP directive, with the parser of OpenACC's.

use super::Result;
use super::ast::omp::{Clause, ClauseKind, Directive, Part, Parts};
use super::ast::{ClauseArgument, Name};
use super::convert::statement::reduction_operator;
use super::directive::{Parser, Takes, error, parse_with};
use super::grammar::Grammar;
use super::scan::{Form, Scanned};
use crate::diagnostic::Diagnostic;
use crate::source::{OpenMp, Text};

/// A name comes before any that it starts with.
const COMBINED: &[&str] = &[
    "target teams distribute parallel do simd",
    "target teams distribute parallel do",
    "target teams distribute simd",
    "target teams distribute",
    "target teams loop",
    "target teams",
    "target parallel do simd",
    "target parallel do",
    "target parallel loop",
    "target parallel",
    "target simd",
    "teams distribute parallel do simd",
    "teams distribute parallel do",
    "teams distribute simd",
    "teams distribute",
    "teams loop",
    "distribute parallel do simd",
    "distribute parallel do",
    "distribute simd",
    "parallel do simd",
    "parallel do",
    "parallel loop",
    "parallel master taskloop simd",
    "parallel master taskloop",
    "parallel master",
    "parallel masked taskloop simd",
    "parallel masked taskloop",
    "parallel masked",
    "master taskloop simd",
    "master taskloop",
    "masked taskloop simd",
    "masked taskloop",
    "parallel sections",
    "parallel workshare",
    "do simd",
    "taskloop simd",
];

/// Nothing for a directive that `-fopenmp-simd` leaves a comment.
pub(super) fn parse(
    text: &Text,
    mode: OpenMp,
    grammar: &mut Grammar,
    errors: &mut Vec<Diagnostic>,
) -> Option<Scanned> {
    let mut faults = Vec::new();
    let mut scanned = parse_with(text, grammar, &mut faults, directive);
    if mode == OpenMp::On {
        errors.extend(faults);
        return Some(scanned);
    }
    // A loop that cannot be vectorised as its directive says runs in order.
    let Form::OpenMp(directive) = &mut scanned.form else { return None };
    let is_for_simd = |clause: &Clause| {
        use ClauseKind::*;
        matches!(clause.kind, Collapse | Lastprivate | Linear | Reduction | Safelen)
            || clause.kind == Private && !directive.parts.has(Part::Target)
    };
    let clauses = directive.clauses.iter().filter(|it| is_for_simd(it)).cloned().collect();
    let is_wanted = faults.is_empty()
        && directive.parts.has(Part::Simd)
        && !directive.has(ClauseKind::Firstprivate)
        && directive.all(ClauseKind::Reduction).all(|it| it.operator.is_some());
    (directive.parts, directive.clauses) = (Parts::of([Part::Simd]), clauses);
    is_wanted.then_some(scanned)
}

fn name(parser: &mut Parser, prefix: &str) -> Option<Parts> {
    let long = Part::ALL.iter().map(|part| part.name()).filter(|name| name.contains(' '));
    let mut names = COMBINED.iter().copied().chain(long).chain(Part::ALL.iter().map(|part| part.name()));
    let name = names.find(|name| parser.lexer.keyword(&format!("{prefix}{name}")))?;
    Some(
        Part::from_name(name)
            .map_or_else(|| Parts::of(name.split(' ').filter_map(Part::from_name)), |it| Parts::of([it])),
    )
}

fn directive(parser: &mut Parser, faults: &mut Vec<Diagnostic>) -> Result<Form> {
    let ended = name(parser, "end ");
    let Some(parts) = ended.or_else(|| name(parser, "")) else {
        parser.lexer.keyword("end");
        let mut word = parser.lexer.name().ok_or_else(|| parser.lexer.expected("the name of a directive"))?;
        if let Some(second) = parser.lexer.name().filter(|_| word.text == "declare") {
            word.text = format!("declare {}", second.text);
        }
        let error = Diagnostic::unsupported(word.span, format!("the OpenMP directive `{}`", word.text));
        return Err(error.with_suggestion(&word.text, Part::ALL.iter().map(|part| part.name())));
    };
    let mut directive = Directive::new(parts, parser.lexer.text.whole_span());
    // It only offers vector variants, which no caller needs.
    if parts.has(Part::DeclareSimd) {
        return Ok(Form::OpenMp(directive));
    }
    let takes_list =
        parts.has_any(&[Part::Critical, Part::Flush, Part::DeclareTarget]) && parser.lexer.sees("(");
    if takes_list || parts.has(Part::Threadprivate) {
        let own = parser.recover(faults, |parser| {
            parser.lexer.expect("(")?;
            let arguments = list(parser, Takes::Variables, &parts.to_string())?;
            parser.lexer.expect(")").map(|()| arguments)
        });
        directive.arguments = own.unwrap_or_default();
    }
    while parser.lexer.peek().is_some() {
        parser.lexer.eat(",");
        let Some(word) = parser.lexer.name() else {
            faults.push(parser.lexer.expected("a clause"));
            break;
        };
        directive.clauses.extend(parser.recover(faults, |parser| clause(parser, word)));
    }
    Ok(if ended.is_some() { Form::EndOpenMp(directive) } else { Form::OpenMp(directive) })
}

fn takes(clause: ClauseKind) -> Takes {
    use ClauseKind::*;
    match clause {
        Acquire | AcqRel | Capture | Mergeable | Nogroup | Nowait | Read | Relaxed | Release | SeqCst
        | Threads | Untied | Update | Write => Takes::Nothing,
        Bind | Filter | Ordered | Order | Collapse | Default | Defaultmap | Device | Final | Grainsize
        | Hint | If | NumTasks | NumTeams | NumThreads | Priority | ProcBind | Safelen | Simdlen
        | ThreadLimit => Takes::One,
        DistSchedule | Schedule => Takes::Many,
        Aligned | Enter | Nontemporal | Copyin | Copyprivate | Depend | Firstprivate | From
        | HasDeviceAddr | IsDevicePtr | Lastprivate | Linear | Link | Map | Private | Reduction | Shared
        | To | UseDeviceAddr | UseDevicePtr => Takes::Variables,
    }
}

fn clause(parser: &mut Parser, word: Name) -> Result<Clause> {
    use ClauseKind::*;
    let kind = ClauseKind::from_name(&word.text).ok_or_else(|| {
        Diagnostic::unsupported(word.span, format!("the OpenMP clause `{}`", word.text))
            .with_suggestion(&word.text, ClauseKind::ALL.iter().map(|kind| kind.name()))
    })?;
    let mut clause = Clause {
        kind,
        words: Vec::new(),
        operator: None,
        arguments: Vec::new(),
        last: None,
        span: word.span,
    };
    let start = parser.lexer.at;
    match (takes(kind), parser.lexer.sees("(")) {
        (Takes::Nothing, false) => return Ok(clause),
        (_, false) if kind == Ordered => return Ok(clause),
        (Takes::Nothing, true) => {
            return Err(Diagnostic::unsupported(word.span, format!("`{kind}` with an argument")));
        }
        _ => parser.lexer.expect("(")?,
    }
    if kind == Reduction {
        parser.lexer.tokens.clear();
        let first = parser.lexer.start();
        parser.lexer.until(b":")?;
        let text = parser.lexer.text.as_str()[first..parser.lexer.at].trim().to_ascii_lowercase();
        clause.words.push(Name { text, span: parser.lexer.span_from(first) });
        clause.operator = match parser.lexer.tokens.as_slice() {
            [token] if parser.lexer.sees(":") => reduction_operator(token).ok(),
            [_, _, _, ..] if parser.lexer.sees(":") && clause.words[0].text.contains(',') => {
                return Err(Diagnostic::unsupported(word.span, "a modifier on `reduction`"));
            }
            _ => {
                return Err(error(
                    word.span,
                    "a reduction starts with its operator, as in `reduction(+:total)`",
                ));
            }
        };
        parser.lexer.expect(":")?;
    } else if matches!(kind, Defaultmap | Depend | If | Map | Schedule) {
        clause.words = words(parser);
    }
    let is_sink = kind == Depend && clause.words.iter().any(|it| it.text == "sink");
    clause.arguments = list(parser, if is_sink { Takes::Many } else { takes(kind) }, kind.name())?;
    if matches!(kind, Aligned | Linear) && parser.lexer.eat(":") {
        clause.last = Some(parser.argument(None, Takes::One, kind.name())?);
    }
    if parser.lexer.sees(":") {
        return Err(Diagnostic::unsupported(word.span, format!("a modifier on `{kind}`")));
    }
    parser.lexer.expect(")")?;
    Ok(Clause { span: word.span.to(parser.lexer.span_from(start)), ..clause })
}

/// Up to and with their colon. Names that only blanks separate are one word, as in `if(target data: ...)`.
fn words(parser: &mut Parser) -> Vec<Name> {
    let words = parser.lexer.attempt(|lexer| {
        let mut words = Vec::new();
        loop {
            let mut word = lexer.name()?;
            while let Some(more) = lexer.name() {
                word = Name { text: format!("{} {}", word.text, more.text), span: word.span.to(more.span) };
            }
            words.push(word);
            if !lexer.eat(",") {
                return lexer.eat(":").then_some(words);
            }
        }
    });
    words.unwrap_or_default()
}

fn list(parser: &mut Parser, takes: Takes, owner: &str) -> Result<Vec<ClauseArgument>> {
    let mut arguments = vec![parser.argument(None, takes, owner)?];
    while parser.lexer.eat(",") {
        let next = parser.argument(None, takes, owner)?;
        if takes == Takes::One {
            return Err(error(next.span, format!("`{owner}` takes one argument")));
        }
        arguments.push(next);
    }
    Ok(arguments)
}
