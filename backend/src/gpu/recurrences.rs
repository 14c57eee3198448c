//! What one turn of a sequential loop stores or loads, and the next loads again, stays in a register. LLVM's own pass for
//! this is off, for the sake of the host's vectoriser.

use crate::rewrite::effects::{Effect, effect, is_distinct, is_load, is_store};
use crate::rewrite::motion::function_start;
use crate::rewrite::polynomial::{Expander, Polynomial};
use crate::rewrite::shape::accessed_type;
use accc_ir::{Builder, IntTest, Kind, Op, Value};

/// In one loop.
const MOST_KEPT: usize = 8;

pub(super) fn keep_in_registers(kernel: Op) {
    let is_plain = |op: Op| effect(op) != Effect::Any;
    for counted in kernel.find_all(Kind::FOR) {
        if counted.operand(2).as_int() == Some(1)
            && !counted.has("unsignedCmp")
            && counted.walk().into_iter().all(is_plain)
        {
            for _ in 0..MOST_KEPT {
                if keep_one(counted).is_none() {
                    break;
                }
            }
        }
    }
}

struct Access {
    op: Op,
    array: Value,
    offset: Polynomial,
}

fn keep_one(counted: Op) -> Option<()> {
    let mut expander = Expander::default();
    let counter = expander.atom(counted.body().argument(0));
    let all = counted.walk().into_iter().filter(|&op| is_load(op) || is_store(op));
    let all: Vec<Access> = all
        .map(|op| expander.access(op).map(|(array, offset)| Access { op, array, offset }))
        .collect::<Option<_>>()?;
    let stores: Vec<&Access> = all.iter().filter(|it| is_store(it.op)).collect();
    // A store through a pointer that was computed could go to any array.
    let is_apart = |array: Value| match array.definition() {
        Some(op) => op.is(Kind::ALLOCA),
        None => array.block().and_then(|block| block.parent()).is_some_and(|op| op.is(Kind::GPU_FUNC)),
    };
    stores.iter().all(|it| is_apart(it.array)).then_some(())?;
    let each_turn: Vec<&Access> =
        all.iter().filter(|it| it.op.parent() == Some(counted) && is_distinct(it.array)).collect();
    let (load, source, slope, start) = each_turn.iter().filter(|it| is_load(it.op)).find_map(|load| {
        let (slope, start) = load.offset.linear_in(counter)?;
        let is_fixed =
            slope.atoms().chain(start.atoms()).all(|atom| !expander.value(atom).is_defined_inside(counted));
        let next = load.offset.plus(&slope);
        // Of a chain of loads the hindmost goes first, while its source is still a load of the array.
        let is_behind = |other: &&Access| {
            other.array == load.array && is_load(other.op) && other.offset.plus(&slope) == load.offset
        };
        if stores.iter().all(|it| it.array != load.array) && each_turn.iter().any(is_behind) {
            return None;
        }
        let is_source = |other: &&&Access| {
            other.array == load.array
                && other.offset == next
                && accessed_type(other.op) == accessed_type(load.op)
                && stores
                    .iter()
                    .filter(|it| it.array == load.array)
                    .all(|store| store.op == other.op && load.op.is_before(store.op))
        };
        let source =
            each_turn.iter().find(is_source).filter(|_| is_fixed && slope.as_constant() != Some(0))?;
        Some((load, source.op, slope, start))
    })?;

    let (b, ty, first) = (Builder::before(counted), accessed_type(load.op), counted.operand(0));
    let register = function_start(b).alloca(ty);
    b.when(b.compare(IntTest::Lt, first, counted.operand(1)), |b| {
        let offset = start.plus(&slope.times(&expander.expand(first)));
        b.store(b.load(ty, b.offset(load.array, expander.compute(b, &offset))), register);
    });
    let value = if is_store(source) { source.operand(0) } else { source.result() };
    Builder::before(counted.body().terminator()?).store(value, register);
    load.op.replace_with(&[Builder::before(load.op).load(ty, register)]);
    Some(())
}
