//! Makes one launch of neighbouring loops of a `kernels` construct, where each iteration of the second depends on no
//! other iteration of the first than its own.

use super::neighbours::between;
use super::{Launch, Nest, Reduction};
use crate::rewrite::effects::{Effect, effect, is_pure, is_store, root};
use crate::rewrite::motion::splice;
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::shape::{Access, are_equal, is_invariant, steps_with};
use accc_ir::{Builder, Kind, Op, Value};

/// Operations. Longer loops gain little from a launch less, and would need more registers.
const LARGEST: usize = 1000;

/// Unless `launches_are_dear`, as on a GPU, only loops that use the same array gain.
pub(crate) fn fuse(launches: &mut Vec<Launch>, launches_are_dear: bool) {
    launches.dedup_by(|second, first| join(first, second, launches_are_dear).is_some());
}

fn join(first: &Launch, second: &Launch, launches_are_dear: bool) -> Option<()> {
    let (early, late) = (only_nest(first.region)?, only_nest(second.region)?);
    let between = between(first.region, second.region)?;
    let are_alike = first.request.placement.offload == second.request.placement.offload
        && early.levels() == late.levels()
        && early.counts().len() == late.counts().len()
        && early.0.walk().len() + late.0.walk().len() <= LARGEST;
    if !are_alike || !early.reductions().is_empty() {
        return None;
    }
    let mut expander = Expander::default();
    let indices = early.0.body().arguments();
    late.0
        .body()
        .arguments()
        .into_iter()
        .zip(&indices)
        .for_each(|(own, &index)| expander.identify(own, index));
    let distinct: Vec<Value> = first.request.distinct.iter().map(|mapped| mapped.address).collect();
    let [ours, theirs] = [early, late].map(|nest| touches(nest, &distinct, &mut expander));
    let (ours, theirs) = (ours?, theirs?);
    let conflicts = |one: &Touch, other: &Touch| {
        one.array == other.array
            && (one.writes || other.writes)
            && (one.own.is_none() || one.own != other.own)
    };
    let same_count =
        |(one, other): (Value, Value)| are_equal(one, other) || are_same_count(&mut expander, one, other);
    let any_pair = |test: &dyn Fn(&Touch, &Touch) -> bool| {
        ours.iter().any(|one| theirs.iter().any(|other| test(one, other)))
    };
    if any_pair(&conflicts)
        || !launches_are_dear && !any_pair(&|one, other| one.array == other.array && one.own.is_some())
        || !early.counts().into_iter().zip(late.counts()).all(same_count)
    {
        return None;
    }

    let host = Builder::before(first.region);
    between.into_iter().for_each(|op| _ = host.insert(op));
    let before = Builder::before(early.0);
    second
        .region
        .body()
        .ops()
        .into_iter()
        .take_while(|&op| op != late.0)
        .for_each(|op| _ = before.insert(op));
    splice(late.0.body(), &indices, early.body());
    second.region.erase();
    Some(())
}

/// Its one loop, over gangs and lanes, if it does nothing else but make private data.
fn only_nest(region: Op) -> Option<Nest> {
    let ops = region.body().ops();
    let [ref others @ .., last, _] = ops[..] else { return None };
    let nest = Nest::of(last).filter(|nest| nest.levels().gang == Some(1) && nest.levels().vector)?;
    others.iter().all(|&op| is_pure(op) || op.is(Kind::ALLOCA)).then_some(nest)
}

/// A count is the greater of 0 and a difference, which array syntax and loops spell differently.
fn are_same_count(expander: &mut Expander, one: Value, other: Value) -> bool {
    fn unclamped(expander: &mut Expander, count: Value) -> Polynomial {
        match count.defined_by(Kind::MAXSI).filter(|op| op.operand(1).as_int() == Some(0)) {
            Some(clamp) => unclamped(expander, clamp.operand(0)),
            None => expander.expand(count),
        }
    }
    unclamped(expander, one) == unclamped(expander, other)
}

struct Touch {
    array: Value,
    writes: bool,
    /// The offset and size of its element, if each iteration has another.
    own: Option<(Polynomial, u64)>,
}

/// `None` if the nest does anything but reach its own data, and arrays that have no other name.
fn touches(nest: Nest, distinct: &[Value], expander: &mut Expander) -> Option<Vec<Touch>> {
    let mut found = Vec::new();
    let sums: Vec<Value> = nest.reductions().into_iter().map(Reduction::private).collect();
    for op in nest.0.walk() {
        let address = match (effect(op), Reduction::of(op)) {
            (Effect::None, _) => continue,
            (Effect::Reads(address) | Effect::Writes(address), _) => address,
            (_, Some(reduction)) => reduction.target(),
            (Effect::Any, None) => return None,
        };
        let array = root(address);
        if sums.contains(&array)
            || array
                .defined_by(Kind::ALLOCA)
                .is_some_and(|it| nest.0.parent().is_some_and(|launch| launch.contains(it)))
        {
            continue;
        }
        let own = Access::of(op)
            .filter(|access| has_own_element(nest, access))
            .and_then(|access| Some((expander.access(op)?.1, access.view.ty().as_memref()?.0.size())));
        let writes = is_store(op) || Reduction::of(op).is_some();
        distinct.contains(&array).then(|| found.push(Touch { array, writes, own }))?;
    }
    Some(found)
}

/// Whether each of the nest's indices has a subscript to itself, and the other subscripts stay as they are.
fn has_own_element(nest: Nest, access: &Access) -> bool {
    let is_fixed = |value| is_invariant(value, nest.0);
    let moving: Vec<Value> = access.indices.iter().copied().filter(|&it| !is_fixed(it)).collect();
    let indices = nest.0.body().arguments();
    is_fixed(access.view)
        && moving.len() == indices.len()
        && indices.into_iter().all(|index| moving.iter().any(|&it| steps_with(it, index, &is_fixed)))
}
