//! Reductions on arrays within a block.

use super::memory::Memory;
use super::reductions::collectively;
use super::teams::{Block, Team};
use crate::kernel::atomics::{self, Native};
use crate::kernel::{Nest, Reduction, Size};
use crate::names::mark;
use crate::rewrite::effects::{Effect, accesses, effect, is_load, is_pure, is_store};
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Module, Op, Type, Value};

/// Integers give the same result in any order. So if the loop does nothing with its copy but update elements by the
/// reduction's operator, it can update the team's array itself, atomically. Returns whether it now does.
pub(super) fn update_in_place(module: &Module, reduction: Reduction) -> bool {
    let is_word = reduction.element.is_int() && matches!(reduction.element.size(), 4 | 8);
    let native = Native::of_operator(reduction.operator, reduction.element).filter(|_| is_word);
    let Some((native, found)) = native.zip(accesses(module, reduction.private())) else { return false };
    // An inner loop's reduction may have left atomics.
    let is_done = |op: &Op| {
        Native::of(*op) == Some(native) && op.result().ty() == reduction.element && op.result().is_unused()
    };
    let [loads, stores] =
        [found.readers, found.writers].map(|ops| Vec::from_iter(ops.into_iter().filter(|op| !is_done(op))));
    let updated_by = |&load: &Op| update_of(load, reduction).filter(|store| stores.contains(store));
    let Some(updates) = loads.iter().map(updated_by).collect::<Option<Vec<Op>>>() else { return false };
    if updates.len() != stores.len() {
        return false;
    }
    for (load, store) in loads.into_iter().zip(updates) {
        let (b, place) = (Builder::before(store), load.operands());
        load.replace_with(&[reduction.identity(Builder::before(load))]);
        atomics::native(
            b,
            native,
            b.element_address(place[0], &place[1..]).unwrap_or(place[0]),
            store.operand(0),
        );
        store.erase();
    }
    true
}

/// The store that puts back what `load` read, after nothing but the operator has been applied to it.
fn update_of(load: Op, reduction: Reduction) -> Option<Op> {
    let is_plain = |place: Value| place.ty().is_ptr() || place.view_base().is_some();
    if !is_load(load) || load.result().ty() != reduction.element || !is_plain(load.operand(0)) {
        return None;
    }
    let mut value = load.result();
    loop {
        let [(user, position)] = value.uses()[..] else { return None };
        if is_store(user) {
            return (position == 0
                && is_undisturbed(load, user)
                && are_equal(&load.operands(), &user.operands()[1..]))
            .then_some(user);
        }
        let native = Native::of_computation(user).filter(|&it| it != Native::Subtract || position == 0)?;
        value = (native.operator() == Some(reduction.operator)).then(|| user.result())?;
    }
}

/// Whether `later` follows `earlier` in its block, with no write in between.
fn is_undisturbed(earlier: Op, later: Op) -> bool {
    let only_reads =
        |op: Op| op.walk().into_iter().all(|op| matches!(effect(op), Effect::None | Effect::Reads(_)));
    std::iter::successors(earlier.next(), |op| op.next()).find(|&op| op == later || !only_reads(op))
        == Some(later)
}

/// Whether they are computed alike, from memory that has not changed in between.
fn are_equal(these: &[Value], those: &[Value]) -> bool {
    let are_alike = |one: Op, other: Op| {
        let repeats =
            is_pure(one) || is_load(one) && (is_undisturbed(one, other) || is_undisturbed(other, one));
        repeats
            && (one.kind(), one.attributes(), one.results().len()) == (other.kind(), other.attributes(), 1)
            && are_equal(&one.operands(), &other.operands())
    };
    let is_equal = |(&one, &other): (&Value, &Value)| {
        one == other
            || one.ty() == other.ty()
                && one.definition().zip(other.definition()).is_some_and(|(a, b)| are_alike(a, b))
    };
    these.len() == those.len() && these.iter().zip(those).all(is_equal)
}

/// Each taker has a copy that the others can read, in shared memory if there is room. Returns this thread's.
pub(super) fn use_copies(
    block: &Block,
    nest: Nest,
    reduction: Reduction,
    memory: &mut Memory,
) -> Result<Value, Error> {
    let Reduction { call, operator, element } = reduction;
    let (outer, inner, count) = (block.team_of(nest.0), block.team_inside(nest), reduction.count());
    let argument = call.attribute(mark::SIZE_ARGUMENT).and_then(Attribute::as_int);
    // An odd multiple of 16 bytes spreads the lanes over the banks.
    let padded = |count: i64| Size::Fixed((((count * element.size() as i64 + 15) / 16) | 1) * 16);
    let size = count
        .as_int()
        .map(padded)
        .or(argument.map(|index| Size::Argument(index as usize)))
        .ok_or_else(|| {
            Error::at(
                call.location(),
                "on a GPU, the size of a reduction's array must be known before the compute region starts",
            )
        })?;
    let copies = memory.nearby_copies(inner, size);
    memory.note_sharing(outer);
    let own_index = memory.in_gang(block.start, inner).index;
    let private = copies.address(block.start, own_index);
    collectively(Builder::before(nest.0), &[], |b| {
        reduction.initialise(b, private, count);
        Vec::new()
    });

    let b = Builder::after(nest.0);
    let (takers, threads) = (block.share(b, outer, inner), block.share(b, outer, Team::Lane));
    let first = b.sub(own_index, takers.index);
    let cell = |b: Builder, taker: Value, index: Value| {
        b.element(element, copies.address(b, b.add(first, taker)), index)
    };
    let fold = |b: Builder, takers: [Value; 3], index: Value| {
        b.fold(takers, reduction.identity(b), |b, taker, total| {
            operator.combine(b, total, b.load(element, cell(b, taker, index)))
        })
    };
    // With fewer elements than threads, each thread first folds one element of every so many copies.
    let narrow = |b: Builder, value: Value| b.convert(b.min(value, b.i64(i32::MAX.into())), Type::i32());
    let quotient = |b: Builder, value: Value| {
        b.to_i64(b.apply(Kind::DIVUI, &[narrow(b, value), narrow(b, b.max(count, b.i64(1)))]))
    };
    let slices = b.min(quotient(b, threads.count), takers.count);
    let is_sliced = b.compare(IntTest::Gt, slices, b.i64(1));
    collectively(b, &[], |b| {
        b.when(b.and(is_sliced, b.compare(IntTest::Lt, threads.index, b.mul(slices, count))), |b| {
            let slice = quotient(b, threads.index);
            let index = b.sub(threads.index, b.mul(slice, count));
            b.store(fold(b, [slice, takers.count, slices], index), cell(b, slice, index));
        });
        Vec::new()
    });
    collectively(b, &[], |b| {
        let left = b.select(is_sliced, slices, takers.count);
        b.for_each(threads.index, count, threads.count, |b, index| {
            reduction.fold_element(b, index, fold(b, [b.i64(0), left, b.i64(1)], index));
        });
        Vec::new()
    });
    Ok(private)
}
