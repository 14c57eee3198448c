//! Reductions within a block: shuffles within each warp, then shared memory across the warps, always in one order.

use super::barriers::shared_memory_barrier;
use super::memory::Memory;
use super::teams::{Block, Team};
use crate::kernel::{Nest, Reduction, Size};
use crate::names::mark;
use crate::rewrite::words;
use accc_ir::{Attribute, Builder, Error, Kind, Op, Type, Value};

pub(super) fn lower(block: &Block, memory: &mut Memory) -> Result<(), Error> {
    for nest in Nest::inside(block.function) {
        let (outer, inner) = (block.team_of(nest.0), block.team_inside(nest));
        let after = Builder::after(nest.0);
        for reduction in nest.reductions() {
            let folder = Folder { block, reduction, outer, inner, before: Builder::before(nest.0), after };
            let private = match () {
                () if outer == inner => reduction.target(),
                () if reduction.is_scalar() => folder.scalar(memory),
                () => folder.array(memory)?,
            };
            reduction.call.replace_with(&[private]);
        }
    }
    Ok(())
}

fn collectively(b: Builder, results: &[Type], body: impl FnOnce(Builder) -> Vec<Value>) -> Op {
    let (region, inside) = b.open_region(results);
    region.mark(mark::COLLECTIVE);
    b.within(inside).scf_yield(&body(b.within(inside)));
    region
}

/// `value` as another lane of the warp has it: lane `operand`, or with `xor` the lane that differs in those bits.
pub(super) fn shuffle(b: Builder, mode: &str, value: Value, operand: i64, warp_size: i64) -> Value {
    let (operand, width) = (b.i32(operand as i32), b.i32(warp_size as i32));
    let shuffled = |word: Value| {
        let op =
            b.op(Kind::GPU_SHUFFLE).operands(&[word, operand, width]).results(&[Type::i32(), Type::i1()]);
        op.attribute("mode", Attribute::parse(&format!("#gpu<shuffle_mode {mode}>"))).build().result()
    };
    let pieces: Vec<Value> = words::split(b, value, Type::i32()).into_iter().map(shuffled).collect();
    words::join(b, &mut pieces.into_iter(), value.ty())
}

struct Folder<'a> {
    block: &'a Block,
    reduction: Reduction,
    outer: Team,
    inner: Team,
    before: Builder,
    after: Builder,
}

impl Folder<'_> {
    fn scalar(&self, memory: &mut Memory) -> Value {
        let Reduction { operator, element, .. } = self.reduction;
        let private = Memory::scalar_of(self.before, self.inner, element);
        collectively(self.before, &[], |b| {
            b.store(self.reduction.identity(b), private);
            Vec::new()
        });
        let total = collectively(self.after, &[element], |b| {
            let mut total = b.load(element, private);
            if self.inner == Team::Lane {
                total = self.across_lanes(b, total);
            }
            if self.outer == Team::Gang {
                total = self.across_warps(b, total, memory);
            }
            vec![total]
        });
        operator.accumulate(self.after, self.reduction.target(), total.result());
        private
    }

    /// A butterfly: the operators commute, so every lane ends with the same bits.
    fn across_lanes(&self, b: Builder, value: Value) -> Value {
        let warp_size = self.block.warp_size;
        let distances = (0..warp_size.ilog2()).map(|bit| 1 << bit);
        distances.fold(value, |own, distance| {
            self.reduction.operator.combine(b, own, shuffle(b, "xor", own, distance, warp_size))
        })
    }

    fn across_warps(&self, b: Builder, value: Value, memory: &mut Memory) -> Value {
        let (element, warps) = (value.ty(), self.block.warps);
        let slots = memory.reserve_shared(memory.most_warps() * element.size() as i64);
        let (exchange, inside) = b.open_region(&[element]);
        exchange.mark(mark::EXCHANGE);
        let b = b.within(inside);
        b.when(b.is_zero(self.block.lanes.index), |b| b.store(value, b.element(element, slots, warps.index)));
        shared_memory_barrier(b);
        let total = b.fold([b.i64(1), warps.count, b.i64(1)], b.load(element, slots), |b, warp, total| {
            self.reduction.operator.combine(b, total, b.load(element, b.element(element, slots, warp)))
        });
        shared_memory_barrier(b);
        b.scf_yield(&[total]);
        exchange.result()
    }

    /// Each taker has a copy that the others can read; afterwards the team's threads share out the elements.
    fn array(&self, memory: &mut Memory) -> Result<Value, Error> {
        let Reduction { call, operator, element } = self.reduction;
        let count = self.reduction.count();
        let argument = call
            .attribute(mark::SIZE_ARGUMENT)
            .and_then(Attribute::as_int)
            .map(|index| Size::Argument(index as usize));
        let size = count.as_int().map(|count| Size::Fixed(count * element.size() as i64)).or(argument).ok_or_else(|| {
            Error::at(call.location(), "on a GPU, the size of a reduction's array must be known before the compute region starts")
        })?;
        let copies = memory.copies(self.inner, size);
        memory.note_sharing(self.outer);
        let start = self.block.start;
        let own_index = memory.in_gang(start, self.inner).index;
        let private = copies.address(start, own_index);
        collectively(self.before, &[], |b| {
            self.reduction.initialise(b, private, count);
            Vec::new()
        });
        collectively(self.after, &[], |b| {
            let (takers, threads) =
                (self.block.share(b, self.outer, self.inner), self.block.share(b, self.outer, Team::Lane));
            let first = b.sub(own_index, takers.index);
            b.for_each(threads.index, count, threads.count, |b, index| {
                let total = b.fold(
                    [first, b.add(first, takers.count), b.i64(1)],
                    self.reduction.identity(b),
                    |b, taker, total| {
                        operator.combine(
                            b,
                            total,
                            b.load(element, b.element(element, copies.address(b, taker), index)),
                        )
                    },
                );
                self.reduction.fold_element(b, index, total);
            });
            Vec::new()
        });
        Ok(private)
    }
}
