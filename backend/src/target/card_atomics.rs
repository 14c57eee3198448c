//! What atomics need on a card, where LLVM would take the hardware's limits for granted.

use crate::kernel::atomics::{self, Native};
use crate::names::mark;
use crate::rewrite::effects::root;
use accc_ir::{Attribute, Builder, FloatTest, IntTest, Kind, Module, Op, Type, Value};

/// How one vendor's cards are asked.
pub(super) struct Vendor {
    /// LLVM's name for all the threads of one card.
    pub(super) scope: &'static str,
    /// An intrinsic that tells whether an address is in the thread's own memory.
    pub(super) is_private: &'static str,
    /// Whether any of the lanes that get here together passes true.
    pub(super) any_lane: fn(&Module, Builder, Value) -> Value,
}

pub(super) fn adapt(code: &Module, vendor: &Vendor) {
    // Lanes that run in step leave a loop together, so the one with the lock has to do its work inside. LLVM would move
    // that work behind the loop, were it not for the vote.
    for attempts in code.op().walk().into_iter().filter(|op| op.has(mark::LOCK_LOOP)) {
        let end = attempts.body().terminator().expect("a loop has a condition");
        end.set_operand(0, (vendor.any_lane)(code, Builder::before(end), end.operand(0)));
    }
    code.op().find_all(Kind::ATOMICRMW).into_iter().for_each(keep_subnormals);
    for op in code.op().walk().into_iter().filter(|&op| atomics::is_ordered(op) && !op.has("syncscope")) {
        op.set_attribute("syncscope", Attribute::string(vendor.scope));
        if !op.is(Kind::FENCE) {
            spare_private_memory(code, op, vendor);
        }
    }
}

/// Replaces `atomic` by itself where `condition` holds, and by `otherwise` elsewhere.
fn only_if(atomic: Op, condition: Value, otherwise: impl FnOnce(Builder) -> Value) {
    // A sum whose result nobody wants has a faster instruction.
    let wanted = |result: Value| if atomic.result().is_unused() { Vec::new() } else { vec![result] };
    let results = Builder::before(atomic).choose(
        condition,
        |b| wanted(b.insert(atomic.duplicate()).result()),
        |b| wanted(otherwise(b)),
    );
    results.into_iter().for_each(|result| atomic.result().replace_uses(result));
    atomic.erase();
}

/// The hardware's sums of singles flush subnormal numbers to zero. Adding this much or more, that changes nothing:
/// a subnormal is lost in the rounding, and no difference is one.
fn keep_subnormals(atomic: Op) {
    let least = f64::from(f32::MIN_POSITIVE) * f64::from(1 << (f32::MANTISSA_DIGITS + 2));
    let (b, address, term) = (Builder::before(atomic), atomic.operand(0), atomic.operand(1));
    if Native::of(atomic) == Some(Native::FloatAdd)
        && term.ty() == Type::f32()
        && !atomic.has(mark::MAY_FLUSH)
    {
        let is_large =
            b.compare_floats(FloatTest::Ge, b.apply(Kind::MATH_ABSF, &[term]), b.float(Type::f32(), least));
        only_if(atomic, is_large, |b| {
            atomics::compare_and_swap(b, Type::f32(), address, |b, old| b.add(old, term)).0
        });
    }
}

/// Cards have no atomics on a thread's own memory, where none is needed. A routine cannot know what it is given.
fn spare_private_memory(code: &Module, atomic: Op, vendor: &Vendor) {
    let (b, address) = (Builder::before(atomic), atomic.operand(0));
    let base = root(address);
    if base.definition().is_none()
        && base.block().and_then(|block| block.parent()).is_some_and(|op| op.is(Kind::GPU_FUNC))
    {
        return;
    }
    let is_private = code.call(b, vendor.is_private, &[address], Some(Type::i1())).result();
    only_if(atomic, b.not(is_private), |b| match atomic.operands()[1..] {
        [operand] => {
            let old = b.load(operand.ty(), address);
            b.store(Native::of(atomic).expect("accc made it").apply(b, old, operand), address);
            old
        }
        [expected, new] => {
            let old = b.load(new.ty(), address);
            let is_expected = b.compare(IntTest::Eq, old, expected);
            b.store(b.select(is_expected, new, old), address);
            b.structure(&[old, is_expected])
        }
        _ => b.load(atomic.result().ty(), address),
    });
}
