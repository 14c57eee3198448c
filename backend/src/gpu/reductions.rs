//! Reductions within a block: shuffles within each warp, then shared memory across the warps, always in one order.

use super::array_reductions;
use super::barriers::shared_memory_barrier;
use super::memory::Memory;
use super::teams::{Block, Team};
use crate::kernel::{Nest, Operator, Reduction};
use crate::names::mark;
use crate::rewrite::{notes, words};
use accc_ir::{Attribute, Builder, Error, Kind, Module, Op, Type, Value};

pub(super) fn lower(module: &Module, block: &Block, memory: &mut Memory) -> Result<(), Error> {
    let nests = Nest::inside(block.function);
    for nest in nests.iter().filter(|nest| nest.levels().gang.is_some() && !nest.reductions().is_empty()) {
        nest.0.mark(mark::MANY_TURNS);
    }
    // Inner loops first, since their targets are the copies of outer ones.
    for &nest in nests.iter().rev() {
        for reduction in nest.reductions() {
            let is_divided = block.team_of(nest.0) != block.team_inside(nest);
            if is_divided && !reduction.is_scalar() && array_reductions::update_in_place(module, reduction) {
                reduction.call.replace_with(&[reduction.target()]);
            }
        }
    }
    for nest in nests {
        for reduction in nest.reductions() {
            let inner = block.team_inside(nest);
            let private = match () {
                () if reduction.is_scalar() => scalar(block, nest, reduction, memory),
                () if block.team_of(nest.0) == inner => reduction.target(),
                () => array_reductions::use_copies(block, nest, reduction, memory)?,
            };
            reduction.call.replace_with(&[private]);
        }
    }
    Ok(())
}

fn scalar(block: &Block, nest: Nest, reduction: Reduction, memory: &mut Memory) -> Value {
    let mut inner = block.team_inside(nest);
    // Where only an inner loop's reduction uses the copy, its takers keep theirs until the outer loop is over.
    while let [(user, 0)] = notes::real_uses(reduction.private())[..]
        && let Some((nested, owner)) = Reduction::of(user).zip(user.parent().and_then(Nest::of))
        && (nested.operator, nested.element, nested.is_scalar())
            == (reduction.operator, reduction.element, true)
    {
        inner = block.team_inside(owner);
        user.replace_with(&[reduction.private()]);
    }
    if inner == block.team_of(nest.0) {
        return reduction.target();
    }
    let accumulator = Accumulator::new(block, nest, inner, reduction.operator, reduction.element);
    let after = Builder::after(nest.0);
    reduction.operator.accumulate(after, reduction.target(), accumulator.total(after, memory));
    accumulator.private
}

pub(super) fn collectively(b: Builder, results: &[Type], body: impl FnOnce(Builder) -> Vec<Value>) -> Op {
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

/// A scalar of each of the teams that share out a nest.
pub(super) struct Accumulator<'a> {
    block: &'a Block,
    operator: Operator,
    element: Type,
    outer: Team,
    inner: Team,
    pub(super) private: Value,
}

impl<'a> Accumulator<'a> {
    /// It holds the identity when the nest starts.
    pub(super) fn new(block: &'a Block, nest: Nest, inner: Team, operator: Operator, element: Type) -> Self {
        let before = Builder::before(nest.0);
        let private = Memory::scalar_of(before, inner, element);
        collectively(before, &[], |b| {
            b.store(operator.identity(b, element), private);
            Vec::new()
        });
        Accumulator { block, operator, element, outer: block.team_of(nest.0), inner, private }
    }

    /// Of all the copies, for every thread of the team around the nest.
    pub(super) fn total(&self, after: Builder, memory: &mut Memory) -> Value {
        let total = collectively(after, &[self.element], |b| {
            let mut total = b.load(self.element, self.private);
            if self.inner == Team::Lane {
                total = self.across_lanes(b, total);
            }
            if self.outer == Team::Gang {
                total = self.across_warps(b, total, memory);
            }
            vec![total]
        });
        total.result()
    }

    /// A butterfly: the operators commute, so every lane ends with the same bits.
    fn across_lanes(&self, b: Builder, value: Value) -> Value {
        let warp_size = self.block.warp_size;
        let distances = (0..warp_size.ilog2()).map(|bit| 1 << bit);
        distances.fold(value, |own, distance| {
            self.operator.combine(b, own, shuffle(b, "xor", own, distance, warp_size))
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
            self.operator.combine(b, total, b.load(element, b.element(element, slots, warp)))
        });
        let once = Attribute::parse("#llvm.loop_annotation<unroll = <disable = true>>");
        total.definition().inspect(|few_warps| few_warps.set_attribute("loop_annotation", once));
        shared_memory_barrier(b);
        b.scf_yield(&[total]);
        exchange.result()
    }
}
