//! A nest as a loop in which neighbouring threads take neighbouring iterations, right for any number of them.

use super::teams::Block;
use crate::kernel::{Gangs, Nest, Share, product};
use crate::names::{Callee, marker};
use crate::rewrite::motion::splice;
use accc_abi::MAX_BLOCK_THREADS;
use accc_ir::{Builder, IntTest, Kind, Op, Type, Value};
use std::ops::RangeInclusive;

pub(super) fn lower(block: &Block, gangs: Gangs) {
    // A nest's teams are read off the nests around and inside it, so before any is lowered.
    let nests: Vec<_> = Nest::inside(block.function)
        .into_iter()
        .map(|nest| (nest, block.team_of(nest.0), block.team_inside(nest)))
        .collect();
    for (nest, outer, inner) in nests {
        let b = Builder::before(nest.0);
        let counts = nest.counts();
        let total = product(b, &counts);
        let (gang, threads) = (gangs.share(b, nest.levels()), block.share(b, outer, inner));
        let (b, start, end, step) = match nest.take_clause("static") {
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
            splice(nest.0.body(), &indices(b, flat, total, &counts), b)
        };
        // Within a block the last step passes the end by little, so an unsigned counter of 32 bits cannot wrap.
        if nest.levels().gang.is_none()
            && *range(total, DEEPEST).end() <= i128::from(u32::MAX) - i128::from(MAX_BLOCK_THREADS)
        {
            let [start, end, step] = [start, end, step].map(|bound| b.convert(bound, Type::i32()));
            b.for_each(start, end, step, body).mark("unsignedCmp");
        } else {
            b.for_each(start, end, step, body);
        }
        nest.0.erase();
    }
    marker::CLAUSE.calls_in(block.function).into_iter().for_each(Op::erase);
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

/// GPUs have no instruction for division, and emulate 64 bits several times slower than 32.
fn indices(b: Builder, flat: Value, total: Value, counts: &[Value]) -> Vec<Value> {
    if counts.len() == 1 {
        return vec![flat];
    }
    let narrow = |b: Builder| {
        let indices = Share::unflatten(b, b.convert(flat, Type::i32()), counts);
        indices.into_iter().map(|index| b.cast(Kind::EXTUI, index, Type::i64())).collect()
    };
    let fits = b.compare(IntTest::Le, total, b.i64(i32::MAX.into()));
    match fits.as_int() {
        Some(1) => narrow(b),
        _ => b.choose(fits, narrow, |b| Share::unflatten(b, flat, counts)),
    }
}
