//! A nest as a loop in which neighbouring threads take neighbouring iterations, right for any number of them.

use super::division::Divider;
use super::teams::{Block, Team};
use super::tiles;
use crate::kernel::{Gangs, Nest, Share, product};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{Effect, effect};
use crate::rewrite::motion::splice;
use crate::rewrite::uniform::Uniform;
use accc_abi::{MAX_BLOCK_THREADS, MAX_CHOSEN_GANGS};
use accc_ir::{Builder, IntTest, Kind, Module, Op, Type, Value};
use std::ops::RangeInclusive;

pub(super) fn lower(module: &Module, block: &Block, gangs: Gangs) {
    // A nest's teams are read off the nests around and inside it, so before any is lowered.
    let nests: Vec<_> = Nest::inside(block.function)
        .into_iter()
        .map(|nest| (nest, block.team_of(nest.0), block.team_inside(nest)))
        .collect();
    let uniform = Uniform::of(block.function);
    for (nest, outer, inner) in nests {
        let b = Builder::before(nest.0);
        let is_over_lanes = nest.levels().gang.is_none() && outer < inner && inner == Team::Lane;
        if let Some(width) = tiles::row_width(nest, block.warp_size).filter(|_| is_over_lanes) {
            by_rows(module, nest, block.share(b, outer, inner), width);
            continue;
        }
        let counts = nest.counts();
        let total = product(b, &counts);
        let likely = std::iter::from_fn(|| nest.take_clause(Nest::LIKELY_COUNT)).collect();
        let divider = Divider::new(b, &counts, total, likely, &uniform);
        let (gang, threads) = (gangs.share(b, nest.levels()), block.share(b, outer, inner));
        let chunk = nest.take_clause("static");
        let is_narrow = match nest.levels().gang {
            None => cannot_wrap(total, MAX_BLOCK_THREADS),
            Some(_) => {
                let is_plain = counts.len() == 1 && chunk.is_none() && !nest.0.has(mark::MANY_TURNS);
                is_plain
                    && block.function.has(mark::GANGS_CHOSEN)
                    && cannot_wrap(total, MAX_CHOSEN_GANGS * MAX_BLOCK_THREADS)
            }
        };
        let (b, start, end, step) = match chunk {
            Some(size) => {
                let (b, start, end) = gang.for_each_chunk(b, total, size);
                (b, b.add(start, threads.index), end, threads.count)
            }
            None => {
                let share = gang.divided(b, threads);
                (b, share.index, total, share.count)
            }
        };
        let body = |b: Builder, flat: Value| {
            let flat = b.cast(Kind::EXTUI, flat, Type::i64());
            splice(nest.0.body(), &divider.indices(b, flat), b)
        };
        if is_narrow {
            let [start, end, step] = [start, end, step].map(|bound| b.convert(bound, Type::i32()));
            b.for_each(start, end, step, body).mark("unsignedCmp");
        } else if nest.levels().gang.is_some() {
            // A thread takes few turns, so the counters that LLVM would add for each address cost more than they save.
            let hidden = |b: Builder, number| marker::OPAQUE.call(module, b, &[number]).result();
            let start = if !block.is_plain && is_worth_grouping(nest, inner) {
                in_groups(b, [start, end, step], hidden, |b, flat| {
                    let copy = b.insert(nest.0.duplicate());
                    splice(copy.body(), &divider.indices(b, flat), b);
                    copy.erase();
                })
            } else {
                start
            };
            b.for_each(hidden(b, start), end, step, |b, flat| body(b, hidden(b, flat)));
        } else {
            b.for_each(start, end, step, body);
        }
        nest.0.erase();
    }
    marker::CLAUSE.calls_in(block.function).into_iter().for_each(Op::erase);
}

/// Each thread keeps to one column of a tile. `threads` are whole warps, so `width` divides their number.
fn by_rows(module: &Module, nest: Nest, threads: Share, width: i64) {
    let (b, counts) = (Builder::before(nest.0), nest.counts());
    let by_width = |kind, number| b.apply(kind, &[number, b.i64(width)]);
    let (first, step) = (by_width(Kind::DIVUI, threads.index), by_width(Kind::DIVUI, threads.count));
    let column = by_width(Kind::REMUI, threads.index);
    b.when(b.compare(IntTest::Lt, column, counts[1]), |b| {
        b.for_each(first, counts[0], step, |b, row| {
            splice(nest.0.body(), &[marker::OPAQUE.call(module, b, &[row]).result(), column], b)
        });
    });
    nest.0.erase();
}

/// A short body has too few loads in flight to fill the memory's bandwidth, and no other blocks wait to make up for it.
fn is_worth_grouping(nest: Nest, team: Team) -> bool {
    const MOST_OPERATIONS: usize = 100;
    let ops = nest.0.walk();
    let is_straight = |op: &Op| effect(*op) != Effect::Any && op.regions().is_empty();
    nest.0.has(mark::MANY_TURNS)
        && team == Team::Lane
        && ops.len() <= MOST_OPERATIONS
        && ops[1..].iter().all(is_straight)
}

/// Takes four turns at a time for as long as there are, in their order. Returns where it has stopped.
fn in_groups(
    b: Builder,
    [start, end, step]: [Value; 3],
    hidden: impl Fn(Builder, Value) -> Value,
    turn: impl Fn(Builder, Value),
) -> Value {
    const TURNS: i64 = 4;
    let (stride, last_start) = (b.mul(step, b.i64(TURNS)), b.sub(end, b.mul(step, b.i64(TURNS - 1))));
    b.fold([hidden(b, start), last_start, stride], start, |b, first, _| {
        let base = hidden(b, first);
        (0..TURNS).for_each(|ahead| turn(b, b.add(base, b.mul(step, b.i64(ahead)))));
        b.add(first, stride)
    })
}

/// Whether an unsigned counter of 32 bits holds the last step of a loop that so many threads share.
fn cannot_wrap(total: Value, most_threads: i64) -> bool {
    let (least, most) = range(total, DEEPEST).into_inner();
    least >= 0 && most + i128::from(most_threads) <= i128::from(u32::MAX)
}

const DEEPEST: u32 = 8;

/// The values that an integer can have.
fn range(value: Value, depth: u32) -> RangeInclusive<i128> {
    let half = 1i128 << (value.ty().int_bits().unwrap_or(64) - 1);
    let computed = || {
        let op = value.definition().filter(|_| depth > 0)?;
        let of = |position| range(op.operand(position), depth - 1).into_inner();
        let (least, most) = match op.kind() {
            Kind::CONSTANT => value.as_int().map(|known| (known.into(), known.into()))?,
            Kind::EXTSI => of(0),
            Kind::ADDI | Kind::SUBI | Kind::MAXSI => match (op.kind(), of(0), of(1)) {
                (Kind::ADDI, a, b) => (a.0 + b.0, a.1 + b.1),
                (Kind::SUBI, a, b) => (a.0 - b.1, a.1 - b.0),
                (_, a, b) => (a.0.max(b.0), a.1.max(b.1)),
            },
            _ => return None,
        };
        (-half <= least && most < half).then_some(least..=most)
    };
    computed().unwrap_or(-half..=half - 1)
}
