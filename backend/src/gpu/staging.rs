//! Sequential loops in which all lanes read the same elements, as in a sum over all pairs. The block brings those into
//! shared memory a tile at a time, one for each thread, and every lane reads them from there.

use super::barriers::shared_memory_barrier;
use super::memory::Memory;
use super::single_lane::is_thread_private;
use super::teams::{Block, Team};
use crate::kernel::Nest;
use crate::names::{Callee, mark, marker};
use crate::rewrite::common::share_equal_values;
use crate::rewrite::effects::{Effect, effect, is_pure};
use crate::rewrite::motion::{Recomputer, splice};
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Attribute, Builder, IntTest, Kind, Op, Type, Value};
use std::collections::{HashMap, HashSet};

const TILE: i64 = MAX_BLOCK_THREADS;
/// Of one iteration's elements.
const MOST_BYTES: u64 = 64;

/// The values that `value` is computed from by pure operations inside `scope`, apart from those of the code around.
fn origins(value: Value, scope: Op) -> HashSet<Value> {
    let (mut pending, mut seen, mut found) = (vec![value], HashSet::new(), HashSet::new());
    while let Some(value) = pending.pop() {
        if value.is_defined_inside(scope) && seen.insert(value) {
            match value.definition().filter(|&op| is_pure(op)) {
                Some(op) => pending.extend(op.operands()),
                None => _ = found.insert(value),
            }
        }
    }
    found
}

/// The loads of `inner`, a loop directly inside `outer`, that go through memory alike in every iteration of `outer`.
/// `None` unless there are some, and the loop reads nothing else that differs from one of its iterations to the next.
pub(super) fn common_loads(outer: Nest, inner: Op) -> Option<Vec<Op>> {
    let (index, mut common) = (inner.body().argument(0), Vec::new());
    let has_fixed_bounds = inner.operands()[..3].iter().all(|&bound| origins(bound, outer.0).is_empty());
    let is_short = inner.operand(1).as_int().is_some_and(|end| end < TILE);
    for op in inner.walk().into_iter().skip(1) {
        let origins_within = |scope: Op| {
            HashSet::from_iter(op.operands().into_iter().flat_map(|operand| origins(operand, scope)))
        };
        let is_own =
            |address: Value| is_thread_private(address) || address.definition().is_some_and(is_reduction);
        match effect(op) {
            Effect::Reads(address) | Effect::Writes(address) if is_own(address) => {}
            Effect::Reads(_) if origins_within(inner).is_empty() => {}
            // Only what the loop is sure to read may be read ahead.
            Effect::Reads(_)
                if op.has(mark::UNCHANGED)
                    && op.parent() == Some(inner)
                    && origins_within(outer.0) == HashSet::from([index]) =>
            {
                common.push(op)
            }
            Effect::None => {}
            Effect::Any if is_reduction(op) => {}
            _ => return None,
        }
    }
    let bytes: u64 = distinct(&common).iter().map(|load| load.result().ty().size()).sum();
    let are_numbers = common.iter().all(|load| load.result().ty().is_float() || load.result().ty().is_int());
    (has_fixed_bounds && !is_short && are_numbers && (1..=MOST_BYTES).contains(&bytes)).then_some(common)
}

fn is_reduction(op: Op) -> bool {
    marker::REDUCTION.is_called_by(op)
}

fn read_alike(one: Op, other: Op) -> bool {
    one.operands() == other.operands() && one.result().ty() == other.result().ty()
}

fn distinct(loads: &[Op]) -> Vec<Op> {
    let is_first = |at: &usize| !loads[..*at].iter().any(|&earlier| read_alike(earlier, loads[*at]));
    (0..loads.len()).filter(is_first).map(|at| loads[at]).collect()
}

/// After the barriers between teams are settled. Returns whether it found such a loop.
pub(super) fn stage(block: &Block, memory: &mut Memory) -> bool {
    // The block's threads then take consecutive iterations, starting at a multiple of their number.
    let is_dealt_in_rounds = |nest: &Nest| {
        (block.team_of(nest.0), block.team_inside(*nest), nest.counts().len()) == (Team::Gang, Team::Lane, 1)
            && marker::CLAUSE
                .calls_in(nest.0)
                .iter()
                .all(|clause| clause.text(mark::CLAUSE) != Some("static"))
    };
    let mut tiles = None;
    for nest in Nest::inside(block.function).into_iter().filter(is_dealt_in_rounds) {
        let is_counted =
            |op: &Op| op.is(Kind::FOR) && op.operand(2).as_int() == Some(1) && !op.has("unsignedCmp");
        for inner in nest.0.body().ops().into_iter().filter(is_counted) {
            share_equal_values(inner);
            let Some(loads) = common_loads(nest, inner) else { continue };
            let bytes: u64 = distinct(&loads).iter().map(|load| load.result().ty().size()).sum();
            // Loops take turns at the room.
            let (room, _) = match tiles {
                Some((room, size)) if size >= bytes => (room, size),
                Some(_) => continue,
                None => *tiles.insert((memory.reserve_shared(TILE * bytes as i64), bytes)),
            };
            peel_tiles(block, nest, inner, &loads, room);
        }
    }
    tiles.is_some()
}

/// Runs the whole tiles of `inner` ahead of it. A round in which some threads have no iteration can hold no barrier, and
/// leaves everything to `inner`.
fn peel_tiles(block: &Block, nest: Nest, inner: Op, loads: &[Op], room: Value) {
    let (b, threads, index) = (Builder::before(inner), block.threads, inner.body().argument(0));
    let round_end = b.add(b.sub(nest.0.body().argument(0), threads.index), threads.count);
    let is_full = b.compare(IntTest::Le, round_end, nest.counts()[0]);
    let [start, end] = [0, 1].map(|bound| b.to_i64(inner.operand(bound)));
    let has_tiles = b.and(is_full, b.compare(IntTest::Lt, start, end));
    let tiled_end = b.add(start, b.select(has_tiles, b.and(b.sub(end, start), b.i64(-TILE)), b.i64(0)));
    let (tiles, tile) = b.open_for(start, tiled_end, b.i64(TILE), &inner.operands()[3..]);
    let inside = b.within(tile);

    let mut next = room;
    let place = |load: Op| {
        let after = inside.offset_by(next, TILE * load.result().ty().size() as i64);
        (load, std::mem::replace(&mut next, after))
    };
    let places: Vec<(Op, Value)> = distinct(loads).into_iter().map(place).collect();
    let iteration =
        |b: Builder, offset: Value| b.convert(b.add(tile.argument(0), b.to_i64(offset)), index.ty());
    // LLVM takes a lane's own operands out of the loops only if no barrier comes before their loads.
    let is_invariant = |op: &Op| {
        op.has(mark::UNCHANGED) && op.operands().into_iter().all(|operand| origins(operand, inner).is_empty())
    };
    let (invariants, mut early) =
        (inner.body().ops().into_iter().filter(is_invariant), Recomputer::new(inner, inside));
    let invariants: HashMap<Op, Value> =
        invariants.map(|load| (load, repeat(inside, load, |operand| early.value(operand)))).collect();
    shared_memory_barrier(inside);
    inside.for_each(threads.index, inside.i64(TILE), threads.count, |b, offset| {
        let (at, mut again) = (iteration(b, offset), Recomputer::new(nest.0, b));
        for &(load, place) in &places {
            let element = repeat(b, load, |operand| again.value_or(operand, &mut |_| Some(at)));
            b.store(element, b.element(element.ty(), place, offset));
        }
    });
    shared_memory_barrier(inside);

    let (steps, step) =
        inside.open_for(inside.i32(0), inside.i32(TILE as i32), inside.i32(1), &tile.arguments()[1..]);
    // Neighbouring elements then come in one wide load.
    steps.set_attribute(
        "loop_annotation",
        Attribute::parse("#llvm.loop_annotation<unroll = <count = 8 : i32>>"),
    );
    let (each, copy) = (b.within(step), inside.insert(inner.duplicate()));
    for (original, load) in inner.walk().into_iter().zip(copy.walk()) {
        if let Some(&value) = invariants.get(&original) {
            load.replace_with(&[value]);
        } else if loads.contains(&original) {
            let (b, ty) = (Builder::before(load), load.result().ty());
            let &(_, place) =
                places.iter().find(|(other, _)| read_alike(*other, original)).expect("each has a place");
            let offset = b.cast(Kind::EXTUI, step.argument(0), Type::i64());
            load.replace_with(&[b.load(ty, b.element(ty, place, offset))]);
        }
    }
    splice(copy.body(), &[&[iteration(each, step.argument(0))], &step.arguments()[1..]].concat(), each);
    each.scf_yield(&copy.body().terminator().map(Op::operands).unwrap_or_default());
    copy.erase();
    inside.scf_yield(&steps.results());

    inner.set_operand(0, b.convert(tiled_end, index.ty()));
    (3..).zip(tiles.results()).for_each(|(position, carried)| inner.set_operand(position, carried));
}

/// `load` once more, at `b`.
fn repeat(b: Builder, load: Op, operand: impl FnMut(Value) -> Option<Value>) -> Value {
    let operands: Option<Vec<Value>> = load.operands().into_iter().map(operand).collect();
    let copy = b.insert(load.duplicate());
    copy.set_operands(&operands.expect("its origins are known"));
    copy.result()
}
