//! Partitioned loops in their normal form, and the arithmetic that hands their iterations out.

use super::Reduction;
use crate::names::{Callee, mark, marker};
use accc_abi::levels;
use accc_ir::{Attribute, Builder, IntTest, Kind, Module, Op, Type, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Levels {
    /// The dimension of gangs, from 1.
    pub(crate) gang: Option<usize>,
    pub(crate) worker: bool,
    pub(crate) vector: bool,
}

impl Levels {
    pub(crate) const VECTOR: Levels = Levels { gang: None, worker: false, vector: true };

    pub(crate) fn is_sequential(self) -> bool {
        self == Levels::default()
    }

    /// Whether it spreads iterations within a gang.
    pub(crate) fn divides_gang(self) -> bool {
        self.worker || self.vector
    }

    /// The runtime's bits for a kernel with these loops.
    pub(crate) fn bits(loops: &[Levels]) -> i64 {
        // Gangs beyond the first dimension exist only where `num_gangs` asks for them.
        let gang_loops: Vec<_> = loops.iter().filter(|levels| levels.gang == Some(1)).collect();
        let all = |test: fn(&&Levels) -> bool| !gang_loops.is_empty() && gang_loops.iter().all(test);
        let facts = [
            (levels::GANG, !gang_loops.is_empty()),
            (levels::WORKER, loops.iter().any(|levels| levels.worker)),
            (levels::VECTOR, loops.iter().any(|levels| levels.vector)),
            (levels::GANG_LOOP_HAS_WORKERS, all(|levels| levels.worker)),
            (levels::GANG_LOOP_HAS_LANES, all(|levels| levels.vector)),
        ];
        facts.into_iter().filter_map(|(bit, holds)| holds.then_some(bit)).sum()
    }
}

/// An `acc.loop` over a box of `i64` indices from 0, outermost first, whose iterations are independent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Nest(pub(crate) Op);

impl Nest {
    /// A clause, once for each count after the first: what the host expects it to be.
    pub(crate) const LIKELY_COUNT: &str = "likely_count";

    pub(crate) fn build(b: Builder, counts: &[Value], levels: Levels) -> Nest {
        let op = b
            .op(Kind::ACC_LOOP)
            .group("lower", vec![b.i64(0); counts.len()])
            .group("upper", counts.iter().copied())
            .group("step", vec![b.i64(1); counts.len()])
            .attribute("independent", Attribute::parse("[#acc.device_type<none>]"))
            .regions(1)
            .build();
        b.within(op.region(0).add_block(&vec![Type::i64(); counts.len()])).op(Kind::ACC_YIELD).build();
        Nest(op).set_levels(levels);
        Nest(op)
    }

    pub(crate) fn of(op: Op) -> Option<Nest> {
        (op.is(Kind::ACC_LOOP) && op.has(mark::LEVELS)).then_some(Nest(op))
    }

    /// Outer ones first.
    pub(crate) fn inside(scope: Op) -> Vec<Nest> {
        scope.walk().into_iter().skip(1).filter_map(Nest::of).collect()
    }

    /// Innermost first.
    pub(crate) fn around(op: Op) -> impl Iterator<Item = Nest> {
        op.ancestors().filter_map(Nest::of)
    }

    pub(crate) fn levels(self) -> Levels {
        let fields = self.0.attribute(mark::LEVELS).map(Attribute::numbers).unwrap_or_default();
        Levels {
            gang: (fields[0] > 0).then_some(fields[0] as usize),
            worker: fields[1] != 0,
            vector: fields[2] != 0,
        }
    }

    pub(crate) fn set_levels(self, levels: Levels) {
        let fields = [levels.gang.unwrap_or(0) as i64, levels.worker.into(), levels.vector.into()];
        self.0.set_attribute(mark::LEVELS, Attribute::dense_i64(&fields));
    }

    pub(crate) fn counts(self) -> Vec<Value> {
        self.0.group("upper")
    }

    pub(crate) fn set_counts(self, counts: &[Value]) {
        // They follow as many lower bounds.
        (counts.len()..).zip(counts).for_each(|(position, &count)| self.0.set_operand(position, count));
    }

    /// Lets two of its dimensions change places.
    pub(crate) fn swap(self, first: usize, second: usize) {
        let (indices, mut counts) = (self.0.body().arguments(), self.counts());
        let spare = Builder::before(self.0).undefined(Type::i64());
        indices[first].replace_uses(spare);
        indices[second].replace_uses(indices[first]);
        spare.replace_uses(indices[second]);
        counts.swap(first, second);
        self.set_counts(&counts);
    }

    /// A builder at the end of an iteration.
    pub(crate) fn body(self) -> Builder {
        Builder::before(self.0.body().terminator().expect("a loop's body ends")).located(self.0.location())
    }

    pub(crate) fn reductions(self) -> Vec<Reduction> {
        self.0.body().ops().into_iter().filter_map(Reduction::of).collect()
    }

    pub(crate) fn add_clause(self, module: &Module, name: &str, size: Value) {
        marker::CLAUSE
            .call(module, self.body(), &[size])
            .set_attribute(mark::CLAUSE, Attribute::string(name));
    }

    /// Removes the clause `name`, and gives its argument.
    pub(crate) fn take_clause(self, name: &str) -> Option<Value> {
        let call = self.0.body().ops().into_iter().find(|op| op.text(mark::CLAUSE) == Some(name))?;
        let size = call.operand(0);
        call.erase();
        Some(size)
    }
}

pub(crate) fn product(b: Builder, counts: &[Value]) -> Value {
    counts.iter().fold(b.i64(1), |total, &count| b.mul(total, count))
}

pub(crate) fn divide_up(b: Builder, total: Value, parts: Value) -> Value {
    b.div(b.add(total, b.sub(parts, b.i64(1))), parts)
}

/// Sequential loops over a box. Returns the builder inside the innermost, and the indices.
pub(crate) fn for_each_index(mut b: Builder, counts: &[Value]) -> (Builder, Vec<Value>) {
    let mut indices = Vec::new();
    for &count in counts {
        let op = b.repeat(count, |_, index| indices.push(index));
        b = Builder::before(op.body().terminator().expect("a loop's body ends"));
    }
    (b, indices)
}

/// One of `count` takers of iterations.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub(crate) index: Value,
    pub(crate) count: Value,
}

impl Share {
    pub(crate) fn all(b: Builder) -> Share {
        Share { index: b.i64(0), count: b.i64(1) }
    }

    /// Each taker of `self` divided among those of `inner`.
    pub(crate) fn divided(self, b: Builder, inner: Share) -> Share {
        Share {
            index: b.add(b.mul(self.index, inner.count), inner.index),
            count: b.mul(self.count, inner.count),
        }
    }

    /// A loop over this taker's chunks of `0..total`, dealt in turn; a `size` below 1 means one chunk each.
    /// Returns the builder inside it, and the chunk's start and end.
    pub(crate) fn for_each_chunk(self, b: Builder, total: Value, size: Value) -> (Builder, Value, Value) {
        let even = b.max(divide_up(b, total, self.count), b.i64(1));
        let size = b.select(b.compare(IntTest::Gt, size, b.i64(0)), size, even);
        let chunks = b.for_each(b.mul(self.index, size), total, b.mul(self.count, size), |_, _| {});
        let (inside, start) = (Builder::at_start(chunks.body(), b.location()), chunks.body().argument(0));
        (inside, start, inside.min(inside.add(start, size), total))
    }

    /// The indices of iteration `flat` of a box, in the width of `flat`.
    pub(crate) fn unflatten(b: Builder, mut flat: Value, counts: &[Value]) -> Vec<Value> {
        let mut indices = Vec::new();
        for &count in counts.iter().skip(1).rev() {
            let count = b.convert(count, flat.ty());
            let rest = b.apply(Kind::DIVUI, &[flat, count]);
            indices.push(b.sub(flat, b.mul(rest, count)));
            flat = rest;
        }
        indices.push(flat);
        indices.reverse();
        indices
    }
}

/// A gang's place among the gangs of a launch, whose first dimension runs fastest.
#[derive(Clone, Copy)]
pub(crate) struct Gangs {
    pub(crate) index: Value,
    pub(crate) sizes: [Value; 3],
}

impl Gangs {
    pub(crate) fn share(self, b: Builder, levels: Levels) -> Share {
        let Some(dimension) = levels.gang else { return Share::all(b) };
        let count = self.sizes[dimension - 1];
        if count.as_int() == Some(1) {
            Share::all(b)
        } else if self.sizes[1].as_int() == Some(1) {
            Share { index: self.index, count }
        } else {
            Share { index: b.rem(b.div(self.index, product(b, &self.sizes[..dimension - 1])), count), count }
        }
    }
}
