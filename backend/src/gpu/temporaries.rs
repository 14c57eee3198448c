//! Automatic arrays and temporaries whose size the host can compute come from the launch's storage, not from the heap.

use super::memory::{LARGEST_IN_THREAD, Memory};
use super::services::{DEVICE_FREE, DEVICE_MALLOC};
use super::teams::{Block, Team};
use crate::names::{Callee, mark};
use crate::rewrite::effects::accesses_by;
use crate::rewrite::elements::Elements;
use crate::rewrite::uniform::Uniform;
use accc_ir::{Attribute, Builder, IntTest, Kind, Module, Op, Type, Value};

/// Code under a condition may never run, whatever size it would ask for. Beyond this it still goes to the heap.
const LARGEST_UNSURE: i64 = 64 << 10;
/// Storage serves all the gangs that `num_gangs` asks for, and the heap only those that are running. So beyond this many,
/// their number times a lane's bytes has a limit.
const RESIDENT_GANGS: i64 = 2048;
const MOST_FOR_A_LANE: i64 = 1 << 20;

pub(super) fn take_off_the_heap(module: &Module, block: &Block, memory: &mut Memory, gangs: Value) {
    let calls = DEVICE_MALLOC.calls_in(block.function);
    if calls.is_empty() {
        return;
    }
    let uniform = Uniform::of(block.function);
    let given_gangs = block.function.has(mark::GANGS_GIVEN).then_some(gangs);
    let is_fit = |bytes: Value| bytes.as_int().is_some_and(|bytes| bytes <= LARGEST_IN_THREAD);
    for call in calls.into_iter().filter(|call| uniform.contains(call.operand(0))) {
        drop_test_for_null(call.result());
        let Some(Temporary { pointer, uses, frees }) = Temporary::of(module, call) else { continue };
        let (start, b) = (block.start, Builder::before(call));
        let (bytes, is_of_lane) = (uniform.copy(start, call.operand(0)), block.team_of(call) == Team::Lane);
        let is_small = bytes.as_int().is_some_and(|bytes| bytes <= LARGEST_UNSURE);
        let runs = if is_small { Some(start.bool(true)) } else { whether_it_runs(block, &uniform, call) };
        let many_lanes = given_gangs.filter(|_| is_of_lane && !is_fit(bytes));
        if let Some(runs) = runs.filter(|_| many_lanes.is_none()) {
            let bytes = start.select(runs, bytes, start.i64(0));
            memory.note_size(bytes);
            call.replace_with(&[b.alloca_many(Type::i8(), bytes, Some(16))]);
            frees.into_iter().for_each(Op::erase);
        } else if is_of_lane {
            let at_most = |value, most| start.compare(IntTest::UnsignedLe, value, start.i64(most));
            let mut fits = if runs.is_some() { start.bool(true) } else { at_most(bytes, LARGEST_UNSURE) };
            if let Some(gangs) = many_lanes {
                let is_moderate = start
                    .or(at_most(gangs, RESIDENT_GANGS), at_most(start.mul(gangs, bytes), MOST_FOR_A_LANE));
                fits = start.and(start.and(fits, runs.unwrap_or(fits)), is_moderate);
            }
            let size = memory.note_size(start.select(fits, bytes, start.i64(0)));
            let elements = Elements::of(module, pointer, uses, None).filter(|it| memory.can_interleave(it));
            let own = memory.of_lane(module, size, elements.as_ref());
            let found = b.choose(fits, |_| vec![own], |b| b.insert(call.duplicate()).results())[0];
            let pointer = if pointer == call.result() { found } else { pointer };
            if let Some(elements) = elements {
                let [apart, adjacent] = [block.warp_size, 1].map(|lanes| start.i64(lanes * elements.bytes));
                elements.move_to(pointer, start.select(fits, apart, adjacent));
            }
            call.replace_with(&[found]);
            frees.into_iter().for_each(|free| {
                Builder::before(free).when(start.not(fits), |b| _ = b.insert(free.duplicate()));
                free.erase();
            });
        }
    }
}

fn is_in_first_block(op: Op) -> bool {
    op.block().and_then(|block| block.region()?.entry()) == op.block()
}

/// An `i1` at the block's start, if the host can tell: `op` stands only in loops, whose bounds it knows.
fn whether_it_runs(block: &Block, uniform: &Uniform, op: Op) -> Option<Value> {
    let b = block.start;
    let mut ranges = Vec::new();
    for outer in op.ancestors().take_while(|&outer| outer != block.function) {
        match outer.kind() {
            Kind::ACC_LOOP => ranges.extend(outer.group("lower").into_iter().zip(outer.group("upper"))),
            Kind::FOR => ranges.push((outer.operand(0), outer.operand(1))),
            Kind::EXECUTE_REGION => {}
            _ => return None,
        }
    }
    let is_reached = std::iter::once(op)
        .chain(op.ancestors().take_while(|&outer| outer != block.function))
        .all(is_in_first_block);
    let is_known = ranges.iter().all(|&(start, end)| uniform.contains(start) && uniform.contains(end));
    let has_turns = |(start, end)| b.compare(IntTest::Lt, uniform.copy(b, start), uniform.copy(b, end));
    (is_reached && is_known)
        .then(|| ranges.into_iter().map(has_turns).fold(b.bool(true), |all, next| b.and(all, next)))
}

/// The device's `malloc` has reported that itself.
fn drop_test_for_null(memory: Value) {
    let is_test = |op: &Op| {
        op.is(Kind::ICMP)
            && op.attribute("predicate") == Some(Attribute::i64(IntTest::Eq as i64))
            && op.operand(1).defined_by(Kind::ZERO).is_some()
    };
    let has_only_then = |op: &Op| {
        op.is(Kind::IF)
            && op.results().is_empty()
            && op.region(1).entry().is_none_or(|block| block.ops().len() == 1)
    };
    memory
        .users()
        .into_iter()
        .filter(is_test)
        .flat_map(|test| test.result().users())
        .filter(has_only_then)
        .for_each(Op::erase);
}

/// Memory whose address goes only where it can be followed. No later run of its allocation can then meet it.
struct Temporary {
    /// The result of the allocation, or of the `scf.if` that allocates only where it must.
    pointer: Value,
    /// But for its `frees`.
    uses: Vec<(Op, usize)>,
    frees: Vec<Op>,
}

impl Temporary {
    fn of(module: &Module, call: Op) -> Option<Temporary> {
        let is_idle = |user: Op| user.is(Kind::ICMP) && user.result().is_unused();
        let mut uses = call.result().uses();
        uses.retain(|&(user, _)| !is_idle(user));
        let pointer = match uses[..] {
            [(end, position)] if end.is(Kind::YIELD) => {
                let branch = end.parent().filter(|op| op.is(Kind::IF) && Some(op.body()) == end.block())?;
                branch.region(1).entry()?.terminator()?.operand(position).defined_by(Kind::ZERO)?;
                branch.results()[position]
            }
            _ => call.result(),
        };
        let (frees, uses): (Vec<_>, Vec<_>) =
            pointer.uses().into_iter().partition(|&(user, _)| DEVICE_FREE.is_called_by(user));
        let found = accesses_by(module, uses.clone())?;
        let is_freed_otherwise = found.readers.iter().any(|&op| DEVICE_FREE.is_called_by(op));
        let frees: Vec<Op> = frees.into_iter().map(|(free, _)| free).collect();
        (!frees.is_empty() && !is_freed_otherwise).then_some(Temporary { pointer, uses, frees })
    }
}
