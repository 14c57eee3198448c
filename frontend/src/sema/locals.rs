//! Takes from a procedure's declarations the entities that its callers do not depend on.

use std::collections::HashSet;

use serde::Serialize;

use crate::syntax::ast::{Declaration, DeclarationKind, Entity, Unit};

/// The names that some syntax may mention: every string in it.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn add(&mut self, syntax: &impl Serialize) {
        let text = serde_json::to_string(syntax).expect("a syntax tree has nothing that JSON cannot hold");
        let pieces = text.split('"');
        // What a colon follows is a field's name. A local may well be called `kind` or `value`.
        let strings = pieces.clone().zip(pieces.skip(1)).filter(|(_, next)| !next.starts_with(':'));
        self.0.extend(strings.map(|(string, _)| string.into()));
    }

    fn has(&self, entity: &Entity) -> bool {
        self.0.contains(&entity.name.text)
    }

    /// What is left of a declaration with only these names.
    fn narrow(&self, declaration: &Declaration) -> Option<Declaration> {
        let mut narrow = declaration.clone();
        let entities = match &mut narrow.kind {
            DeclarationKind::Entities(it) => &mut it.entities,
            DeclarationKind::Procedures(it) => &mut it.entities,
            DeclarationKind::Attribute { entities, common_blocks, .. } if common_blocks.is_empty() => {
                entities
            }
            DeclarationKind::Parameter(constants) => {
                constants.retain(|(name, _)| self.0.contains(&name.text));
                return (!constants.is_empty()).then_some(narrow);
            }
            _ => return Some(narrow),
        };
        entities.retain(|entity| self.has(entity));
        (!entities.is_empty()).then_some(narrow)
    }
}

pub(super) fn remove(procedure: &mut Unit) {
    let mut needed = Names::default();
    needed.add(&(&procedure.kind, &procedure.name));
    loop {
        let kept: Vec<_> = procedure.declarations.iter().filter_map(|it| needed.narrow(it)).collect();
        let known = needed.0.len();
        needed.add(&kept);
        if needed.0.len() == known {
            procedure.declarations = kept;
            return;
        }
    }
}
