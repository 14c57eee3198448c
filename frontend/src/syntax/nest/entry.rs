//! `entry` statements. Each gives a copy of its procedure with another heading.

use super::{Nester, Open};
use crate::syntax::ast::{Block, Entries, Heading, Label, Name, Statement, StatementKind, Unit, UnitKind};
use crate::syntax::convert::declaration;
use crate::syntax::scan::{Construct, Scanned};

pub(super) struct Entry {
    name: Name,
    heading: Heading,
    label: Label,
}

impl Nester<'_> {
    pub(super) fn entry(&mut self, scanned: &Scanned, body: &mut Block) {
        let (&[Open::Fortran(procedure)]
        | &[Open::Fortran(Construct::Module | Construct::Submodule), Open::Fortran(procedure)]) =
            &self.open[..]
        else {
            return self.misplaced(scanned.span, MISPLACED);
        };
        let heading = self.convert(scanned, |grammar, scanned| declaration::heading(grammar, scanned, true));
        let Some((name, heading)) = scanned.name.clone().zip(heading) else { return };
        if procedure != Construct::Function
            && (procedure != Construct::Subroutine || heading.result.is_some())
        {
            return self.misplaced(scanned.span, MISPLACED);
        }
        let label = Label { value: Label::FIRST_OF_ENTRIES + self.entries.len() as u32, span: scanned.span };
        body.push(Statement {
            label: Some(label),
            name: None,
            kind: StatementKind::Continue,
            span: scanned.span,
        });
        self.entries.push(Entry { name, heading, label });
    }
}

const MISPLACED: &str =
    "`entry` belongs in an external or module procedure, and has a `result` only in a function";

fn heading_of(unit: &mut Unit) -> Option<&mut Heading> {
    match &mut unit.kind {
        UnitKind::Subroutine(heading) | UnitKind::Function(heading) => Some(heading),
        _ => None,
    }
}

/// The unit, then a copy for each entry.
pub(super) fn ways_in(mut unit: Unit, entries: Vec<Entry>) -> Vec<Unit> {
    let name = unit.name.clone().filter(|_| !entries.is_empty());
    let Some((name, own)) = name.zip(heading_of(&mut unit).cloned()) else { return vec![unit] };
    let others = entries.iter().map(|entry| {
        (entry.name.clone(), Heading { prefixes: own.prefixes.clone(), ..entry.heading.clone() })
    });
    let all: Vec<_> = [(name, own.clone())].into_iter().chain(others).collect();
    let starts = [None].into_iter().chain(entries.iter().map(|entry| Some(entry.label)));
    let copy = |((name, heading), start): (&(Name, Heading), _)| {
        let mut copy = Unit { name: Some(name.clone()), ..unit.clone() };
        let entries = Some(Box::new(Entries { all: all.clone(), start }));
        heading_of(&mut copy)
            .into_iter()
            .for_each(|it| *it = Heading { entries: entries.clone(), ..heading.clone() });
        copy
    };
    all.iter().zip(starts).map(copy).collect()
}
