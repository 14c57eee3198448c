//! A nest as a loop in which neighbouring threads take neighbouring iterations, right for any number of them.

use super::teams::Block;
use crate::kernel::{Gangs, Nest, Share, calls_to, marker, product};
use crate::rewrite::motion::splice;
use accc_ir::{Builder, IntTest, Op, Type, Value};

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
        b.for_each(start, end, step, |b, flat| splice(nest.0.body(), &indices(b, flat, total, &counts), b));
        nest.0.erase();
    }
    calls_to(block.function, marker::CLAUSE).into_iter().for_each(Op::erase);
}

/// GPUs have no instruction for division, and emulate 64 bits several times slower than 32.
fn indices(b: Builder, flat: Value, total: Value, counts: &[Value]) -> Vec<Value> {
    if counts.len() == 1 {
        return vec![flat];
    }
    let narrow = |b: Builder| {
        let indices = Share::unflatten(b, b.convert(flat, Type::i32()), counts);
        indices.into_iter().map(|index| b.cast("arith.extui", index, Type::i64())).collect()
    };
    let fits = b.compare(IntTest::Le, total, b.i64(i32::MAX.into()));
    match fits.as_int() {
        Some(1) => narrow(b),
        _ => b.choose(fits, narrow, |b| Share::unflatten(b, flat, counts)),
    }
}
