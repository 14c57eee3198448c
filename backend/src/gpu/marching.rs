//! In a stencil each thread takes several consecutive values of the slowest index. What it has loaded for one point then
//! serves the next, and it finds its place in the box once for all of them.

use super::teams::{Block, Team};
use crate::kernel::{Gangs, Nest, divide_up, product};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{Effect, effect, is_terminator};
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::uniform::Uniform;
use accc_ir::{Builder, IntTest, Kind, Op, Value};

/// Longer marches would leave much of the card idle in the last of their rounds.
const LONGEST: i64 = 16;
/// Shorter ones do not pay for starting, so the kernel has the nest in its plain form too.
const SHORTEST: i64 = 4;
/// A longer body is not worth compiling twice.
const MOST_OPERATIONS: usize = 1500;

/// Returns whether it found a stencil.
pub(super) fn march(block: &Block, gangs: Gangs) -> bool {
    // Programs count on loops of one region, if they are alike, to give each gang the same iterations.
    let nests = Nest::inside(block.function);
    let [nest] = nests.into_iter().filter(|nest| nest.levels().gang.is_some()).collect::<Vec<_>>()[..] else {
        return false;
    };
    let (mut counts, uniform) = (nest.counts(), Uniform::of(block.function));
    let is_straight = |op: Op| effect(op) != Effect::Any && (op.regions().is_empty() || op.is(Kind::IF));
    let fits = counts.len() > 1
        && (block.team_of(nest.0), block.team_inside(nest)) == (Team::Gang, Team::Lane)
        && counts.iter().all(|&count| uniform.contains(count))
        && nest.0.walk().len() <= MOST_OPERATIONS
        && marker::CLAUSE.calls_in(nest.0).is_empty()
        && nest.0.walk().into_iter().skip(1).all(is_straight);
    if !fits || !reloads_in_next_plane(nest) {
        return false;
    }
    // As long as gives each thread one march; and if that is too long, an equal part of it.
    let b = Builder::before(nest.0);
    let at_least_1 = |number: Value| b.max(number, b.i64(1));
    let divided_up =
        |total: Value, parts: Value| at_least_1(b.div(b.add(total, b.sub(parts, b.i64(1))), parts));
    let threads = b.mul(gangs.share(b, nest.levels()).count, block.threads.count);
    let planes = counts[0];
    let whole = divided_up(planes, at_least_1(b.div(threads, at_least_1(product(b, &counts[1..])))));
    let length = divided_up(whole, divided_up(whole, b.i64(LONGEST)));
    counts[0] = divide_up(b, planes, length);
    let (_, long, short) = b.open_if(b.compare(IntTest::Ge, length, b.i64(SHORTEST)), &[]);
    let plain = nest.0.duplicate();
    plain.remove_attribute(mark::MANY_TURNS);
    for (branch, form) in [(short, plain), (long, nest.0)] {
        b.within(branch).insert(form);
        b.within(branch).scf_yield(&[]);
    }
    nest.set_counts(&counts);

    let (body, index) = (nest.0.body().ops(), nest.0.body().argument(0));
    let b = nest.body();
    let first = b.mul(index, length);
    b.for_each(first, b.min(b.add(first, length), planes), b.i64(1), |inside, plane| {
        body.into_iter().filter(|&op| !is_terminator(op)).for_each(|op| _ = inside.insert(op));
        index.replace_uses_if(plane, |user| Some(user) != first.definition());
    });
    true
}

/// Whether one of the nest's loads reads, at the next value of the slowest index, what another reads now.
fn reloads_in_next_plane(nest: Nest) -> bool {
    let mut expander = Expander::default();
    let index = expander.atom(nest.0.body().argument(0));
    let loads = nest.0.body().ops().into_iter().filter(|op| op.has(mark::UNCHANGED));
    let places: Vec<(Value, Polynomial)> = loads.filter_map(|load| expander.access(load)).collect();
    places.iter().any(|(array, offset)| {
        let slope = offset.linear_in(index).map(|(slope, _)| slope).filter(|it| it.as_constant() != Some(0));
        slope.is_some_and(|slope| places.contains(&(*array, offset.plus(&slope))))
    })
}
