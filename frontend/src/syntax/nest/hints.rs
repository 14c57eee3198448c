//! `!GCC$ attributes no_arg_check :: a` and `!dir$ ignore_tkr (tk) a`, as attributes of a procedure's dummies.
//!
//! To the standard they are comments, so one that is malformed or misplaced is passed over. Calls are then checked in full.

use std::collections::VecDeque;

use crate::source::{Span, Text};
use crate::syntax::ast::{Attribute, AttributeKind, Declaration, DeclarationKind, Dummy, Entity, UnitKind};

pub(super) struct Hints {
    /// Each with the number of lines before it.
    waiting: VecDeque<(usize, Text)>,
    lines: usize,
}

impl Hints {
    pub(super) fn new(hints: Vec<(usize, Text)>) -> Hints {
        Hints { waiting: hints.into(), lines: 0 }
    }

    pub(super) fn pass_line(&mut self) {
        self.lines += 1;
    }

    pub(super) fn position(&self) -> usize {
        self.lines
    }

    /// Those from `start` until the next line. Interface bodies have taken their own.
    pub(super) fn take_since(&mut self, start: usize, unit: &UnitKind) -> Vec<Declaration> {
        let [first, last] =
            [start, self.lines + 1].map(|line| self.waiting.partition_point(|it| it.0 < line));
        let hints: Vec<_> = self.waiting.drain(first..last).collect();
        let (UnitKind::Subroutine(heading) | UnitKind::Function(heading)) = unit else { return Vec::new() };
        let mut declarations = Vec::new();
        for (_, text) in hints {
            for (kind, wanted) in
                parse(&text.as_str().to_ascii_lowercase().replace([' ', '\t'], "")).unwrap_or_default()
            {
                let entity = |dummy: &Dummy| match dummy {
                    Dummy::Name(name) if wanted.is_empty() || wanted == name.text => Some(Entity {
                        name: name.clone(),
                        shape: None,
                        length: None,
                        initialiser: None,
                        span: name.span,
                    }),
                    _ => None,
                };
                declarations.push(declaration(
                    kind,
                    heading.dummies.iter().filter_map(entity).collect(),
                    text.whole_span(),
                ));
            }
        }
        declarations
    }
}

fn declaration(kind: AttributeKind, entities: Vec<Entity>, span: Span) -> Declaration {
    let kind = DeclarationKind::Attribute {
        attribute: Attribute { kind, span },
        entities,
        common_blocks: Vec::new(),
    };
    Declaration { kind, span }
}

/// Each attribute and its dummy. An empty name stands for all.
fn parse(text: &str) -> Option<Vec<(AttributeKind, String)>> {
    let text = text.split('!').next()?;
    if let Some((attributes, names)) = text.strip_prefix("attributes").and_then(|it| it.split_once("::")) {
        attributes.split(',').find(|&it| it == "no_arg_check")?;
        return Some(
            names
                .split(',')
                .filter(|it| !it.is_empty())
                .map(|it| (AttributeKind::NoArgCheck, it.into()))
                .collect(),
        );
    }
    let item = |item: &str| {
        let (letters, name) = item.strip_prefix('(').map_or(Some(("a", item)), |it| it.split_once(')'))?;
        Some((AttributeKind::IgnoreTkr(letters.replace('a', "tkr")), name.into()))
    };
    text.strip_prefix("ignore_tkr")?.trim_start_matches(':').split(',').map(item).collect()
}
