//! No call can fit two specifics of a generic (Fortran 2018, 15.4.3.4.5).

use std::collections::HashSet;

use crate::diagnostic::{Code, Diagnostic};
use crate::tree::{ASSUMED_RANK, Generic, Intent, ProcId, Program, Specific, Variable};

pub(super) fn check(program: &Program, broken: &HashSet<ProcId>) -> Vec<Diagnostic> {
    let (mut found, mut reported) = (Vec::new(), HashSet::new());
    for Generic { name, specifics } in &program.generics {
        let is_known =
            |it: &&Specific| !broken.contains(&it.procedure) && !program[it.procedure].implicit_interface;
        let specifics: Vec<_> = specifics.iter().filter(is_known).collect();
        for (position, &second) in specifics.iter().enumerate() {
            let place = |first: &Specific| if second.span.is_nowhere() { first.span } else { second.span };
            let clashes = |first: &&&Specific| {
                !place(first).is_nowhere() && are_ambiguous(program, name, first, second)
            };
            let Some(&first) = specifics[..position].iter().find(clashes) else { continue };
            if reported.insert((first.procedure, second.procedure)) {
                let [a, b] = [first, second].map(|it| &program[it.procedure].name);
                let message = format!("`{name}` is ambiguous: the same arguments fit both `{a}` and `{b}`");
                found.push(Diagnostic::error(Code::Declaration, place(first), message));
            }
        }
    }
    found
}

fn are_ambiguous(program: &Program, generic: &str, first: &Specific, second: &Specific) -> bool {
    let [a, b] = [first, second].map(|it| &program[it.procedure]);
    // One procedure may come by several ways.
    if first.procedure == second.procedure || a.link_name == b.link_name && a.host == b.host {
        return false;
    }
    let differ = |x: usize, y: usize| {
        a.dummies
            .get(x)
            .zip(b.dummies.get(y))
            .is_none_or(|(&x, &y)| are_distinct(program, &program[x], &program[y]))
    };
    if generic.contains('(') {
        return (0..a.dummies.len().max(b.dummies.len())).all(|position| !differ(position, position));
    }
    let [ours, theirs] = [first, second].map(|it| {
        let written = program[it.procedure]
            .dummies
            .iter()
            .enumerate()
            .filter(|&(position, _)| Some(position) != it.passed);
        written.map(|(_, &dummy)| &program[dummy]).collect::<Vec<_>>()
    });
    let orders = [(&ours, &theirs), (&theirs, &ours)];
    !(first.passed.zip(second.passed).is_some_and(|(x, y)| differ(x, y))
        || orders.iter().any(|(one, other)| differs_by_position_and_name(program, one, other))
        || orders.iter().any(|(one, other)| needs_more_of_a_kind(program, one, other)))
}

fn differs_by_position_and_name(program: &Program, one: &[&Variable], other: &[&Variable]) -> bool {
    let tells = |dummy: &Variable, twin: Option<&&Variable>| {
        !dummy.optional && twin.is_none_or(|twin| are_distinct(program, dummy, twin))
    };
    let first = (0..one.len()).find(|&position| tells(one[position], other.get(position)));
    first.is_some_and(|first| {
        one[first..].iter().any(|dummy| tells(dummy, other.iter().find(|it| it.name == dummy.name)))
    })
}

fn needs_more_of_a_kind(program: &Program, one: &[&Variable], other: &[&Variable]) -> bool {
    one.iter().any(|model| {
        let needed = one.iter().filter(|it| !it.optional && takes(program, model, it)).count();
        needed > other.iter().filter(|it| !are_distinct(program, model, it)).count()
    })
}

/// Whether `dummy` accepts the type, kind and rank of `other`.
fn takes(program: &Program, dummy: &Variable, other: &Variable) -> bool {
    let ranks = [dummy.rank(), other.rank()];
    (ranks[0] == ranks[1] || ranks.contains(&ASSUMED_RANK)) && program.type_fits(dummy.ty, other.ty, true)
}

fn are_distinct(program: &Program, first: &Variable, second: &Variable) -> bool {
    [(first, second), (second, first)]
        .iter()
        .any(|(a, b)| a.allocatable && b.pointer && b.intent != Some(Intent::In))
        || !takes(program, first, second) && !takes(program, second, first)
}
