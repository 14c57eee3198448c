//! A short nest whose counts lie in device memory is compiled twice. The form for the counts that the host has guessed
//! leaves to the host all that follows from them, as if they were arguments.

use super::teams::{Block, Team};
use crate::kernel::Nest;
use crate::names::mark;
use crate::rewrite::uniform::Uniform;
use accc_ir::{Builder, IntTest, Value};

/// In a longer body the indices are a small part of the work.
const MOST_OPERATIONS: usize = 400;

pub(super) fn add_likely_forms(block: &Block) {
    let is_short =
        |nest: &Nest| block.team_inside(*nest) == Team::Lane && nest.0.walk().len() <= MOST_OPERATIONS;
    for nest in Nest::inside(block.function).into_iter().filter(is_short) {
        let guesses: Vec<Value> = std::iter::from_fn(|| nest.take_clause(Nest::LIKELY_COUNT)).collect();
        if guesses.is_empty() {
            continue;
        }
        let uniform = Uniform::of(block.function);
        if !guesses.iter().all(|&guess| uniform.contains(guess)) {
            continue;
        }
        let (b, counts) = (Builder::before(nest.0), nest.counts());
        let tests = guesses.iter().zip(&counts[1..]).map(|(&x, &y)| b.compare(IntTest::Eq, x, y));
        let (_, right, wrong) = b.open_if(tests.fold(b.bool(true), |x, y| b.and(x, y)), &[]);
        let plain = nest.0.duplicate();
        plain.remove_attribute(mark::MANY_TURNS);
        for (branch, form) in [(right, nest.0), (wrong, plain)] {
            b.within(branch).insert(form);
            b.within(branch).scf_yield(&[]);
        }
        nest.set_counts(&[&counts[..1], &guesses].concat());
    }
}
