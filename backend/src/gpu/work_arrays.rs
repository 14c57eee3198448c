//! A lane often fills an array of its own in one loop, works on it in the next, and empties it in a third. Where each turn
//! needs only the same turn of the loops before, they become one loop, and the array one variable.

use super::Hardware;
use super::routines::inline_plain;
use crate::kernel::{Nest, Size};
use crate::rewrite::common::share_equal_values;
use crate::rewrite::effects::{Effect, accesses, effect, is_distinct, is_load, is_store, root};
use crate::rewrite::forward::forward_stores;
use crate::rewrite::motion::{remove_dead_code, splice};
use crate::rewrite::polynomial::Expander;
use crate::rewrite::shape::{Access, accessed_type, is_invariant, place, redirect, steps_with};
use accc_ir::{Builder, Error, Kind, Module, Op, Type, Value};

/// Of a nest with its routines. As one loop, a longer one could need more registers than there are.
const MOST_OPERATIONS: usize = 1500;
/// In bytes. LLVM keeps an array up to this size in registers anyway.
const SMALL: i64 = 64;

pub(crate) fn contract(module: &Module, kernels: &[Op], hardware: Hardware) -> Result<(), Error> {
    let is_candidate = |nest: &Nest| {
        !hardware.is_plain
            && nest.levels().divides_gang()
            && Nest::inside(nest.0).is_empty()
            && !arrays(nest.0).is_empty()
    };
    let nests: Vec<Nest> = kernels.iter().flat_map(|&it| Nest::inside(it)).filter(is_candidate).collect();
    for nest in nests {
        let Some(mut room) = MOST_OPERATIONS.checked_sub(nest.0.walk().len()) else { continue };
        // The work is done on a copy, which stays only if it has an array less.
        let trial = Builder::before(nest.0).insert(nest.0.duplicate());
        inline_plain(module, trial, &mut room);
        forward_stores(module, trial);
        remove_dead_code(trial);
        share_equal_values(trial);
        // From the last, since each takes in the one behind it.
        for counted in trial.find_all(Kind::FOR).into_iter().rev() {
            fuse_with_next(module, counted);
        }
        let gone = arrays(trial).into_iter().filter_map(|array| make_scalar(module, array)).count();
        let surplus = if gone > 0 { nest.0 } else { trial };
        surplus.erase();
    }
    Ok(())
}

fn is_array(alloca: Op) -> bool {
    !matches!(Size::of_alloca(alloca, &[]), Some(Size::Fixed(..=SMALL)))
}

fn arrays(scope: Op) -> Vec<Op> {
    scope.find_all(Kind::ALLOCA).into_iter().filter(|&alloca| is_array(alloca)).collect()
}

fn is_access(op: Op) -> bool {
    is_load(op) || is_store(op)
}

fn array_of(access: Op) -> Value {
    root(place(access)[0])
}

/// Whether every load and store that may reach `array` plainly starts from it.
fn has_one_name(module: &Module, array: Value) -> bool {
    let is_plain = |&op: &Op| !is_access(op) || array_of(op) == array;
    (is_distinct(array) || array.defined_by(Kind::ALLOCA).is_some())
        && accesses(module, array).is_some_and(|it| it.readers.iter().chain(&it.writers).all(is_plain))
}

/// The loads and stores of `code`. `None` if it has another effect, or a store that could go anywhere.
fn traffic(module: &Module, code: &[Op]) -> Option<Vec<Op>> {
    let mut ops: Vec<Op> = code.iter().flat_map(|op| op.walk()).collect();
    let is_known = |&op: &Op| match effect(op) {
        Effect::Any => false,
        Effect::Writes(address) => has_one_name(module, root(address)),
        _ => op.regions().is_empty() || op.is(Kind::IF) || op.is(Kind::FOR),
    };
    ops.iter().all(is_known).then_some(())?;
    ops.retain(|&op| is_access(op));
    Some(ops)
}

/// The pairs whose order may matter.
fn conflicts(first: &[Op], second: &[Op]) -> Vec<(Op, Op)> {
    let pairs = first.iter().flat_map(|&one| second.iter().map(move |&other| (one, other)));
    pairs.filter(|&(x, y)| (is_store(x) || is_store(y)) && array_of(x) == array_of(y)).collect()
}

/// The turns of a loop from 0 by 1 that has no results. A number below 0 stands for none.
fn turns(counted: Op) -> Option<Value> {
    let (end, from_0) = (counted.operand(1), counted.operand(0).as_int() == Some(0));
    let clamp = end.defined_by(Kind::MAXSI).filter(|op| op.operand(1).as_int() == Some(0));
    let is_plain = counted.results().is_empty() && end.ty() == Type::i64() && !counted.has("unsignedCmp");
    (is_plain && from_0 && counted.operand(2).as_int() == Some(1))
        .then(|| clamp.map_or(end, |op| op.operand(0)))
}

fn fuse_with_next(module: &Module, early: Op) -> Option<()> {
    let following = || std::iter::successors(early.next(), |op| op.next());
    let late = following().find(|op| !op.regions().is_empty()).filter(|op| op.is(Kind::FOR))?;
    let between: Vec<Op> = following().take_while(|&op| op != late).collect();
    let (index, mut expander) = (early.body().argument(0), Expander::default());
    (expander.expand(turns(early)?) == expander.expand(turns(late)?)).then_some(())?;
    expander.identify(late.body().argument(0), index);

    let first = traffic(module, &[early])?;
    conflicts(&first, &traffic(module, &between)?).is_empty().then_some(())?;
    let shared = conflicts(&first, &traffic(module, &[late])?);
    let hands_on_array = |&(op, _): &(Op, Op)| array_of(op).defined_by(Kind::ALLOCA).is_some_and(is_array);
    let meet_in_one_turn = |&(one, other): &(Op, Op)| {
        accessed_type(one) == accessed_type(other)
            && expander.access(one) == expander.access(other)
            && has_element_a_turn(&mut expander, early, one) == Some(true)
    };
    (shared.iter().any(hands_on_array) && shared.iter().all(meet_in_one_turn)).then_some(())?;

    let before = Builder::before(early);
    between.into_iter().for_each(|op| _ = before.insert(op));
    splice(late.body(), &[index], Builder::before(early.body().terminator()?));
    late.erase();
    Some(())
}

/// Whether `access` has one element in each turn of `counted`, and no two turns have the same.
fn has_element_a_turn(expander: &mut Expander, counted: Op, access: Op) -> Option<bool> {
    let (index, (base, offset)) = (counted.body().argument(0), expander.access(access)?);
    let (slope, rest) = offset.linear_in(expander.atom(index))?;
    let mut parts = slope.atoms().chain(rest.atoms()).map(|atom| expander.value(atom)).chain([base]);
    if parts.any(|value| value.is_defined_inside(counted)) {
        return None;
    }
    if let Some(bytes) = slope.as_constant() {
        return Some(bytes.unsigned_abs() >= accessed_type(access).size());
    }
    // A slope that only the launch knows could be 0, unless it is the stride of a dimension.
    let is_fixed = |value| is_invariant(value, counted);
    let moving: Vec<Value> = Access::of(access)?.indices.into_iter().filter(|&it| !is_fixed(it)).collect();
    Some(matches!(moving[..], [subscript] if steps_with(subscript, index, &is_fixed)))
}

/// An array is as good as one variable if all its accesses go to the element that a store before them has just set.
fn make_scalar(module: &Module, array: Op) -> Option<()> {
    let found = accesses(module, array.result())?;
    let ops = [found.readers, found.writers].concat();
    ops.iter().all(|&op| is_access(op)).then_some(())?;
    let comes_first = |store: Op| {
        let statement = |op: Op| op.ancestor_in(store.block()?);
        ops.iter().all(|&op| op == store || statement(op).is_some_and(|it| store.is_before(it)))
    };
    let store = ops.iter().copied().find(|&op| is_store(op) && comes_first(op))?;
    let (ty, mut expander) = (accessed_type(store), Expander::default());
    let element = expander.access(store).filter(|(base, _)| *base == array.result())?;
    let is_alike = |&op: &Op| accessed_type(op) == ty && expander.access(op).as_ref() == Some(&element);
    ops.iter().all(is_alike).then_some(())?;

    let variable = Builder::before(array).alloca(ty);
    ops.into_iter().for_each(|op| redirect(op, variable));
    remove_dead_code(array.parent()?);
    // Its address may still be compared with another.
    array.result().is_unused().then(|| array.erase())
}
