//! Automatic arrays and temporaries whose size the host can compute come from the launch's storage, not from the heap.

use super::memory::Memory;
use super::services::{DEVICE_FREE, DEVICE_MALLOC};
use super::teams::{Block, Team};
use crate::names::Callee;
use crate::rewrite::effects::accesses_by;
use crate::rewrite::elements::Elements;
use crate::rewrite::uniform::Uniform;
use accc_ir::{Attribute, Builder, IntTest, Kind, Module, Op, Type, Value};

/// Code under a condition may never run, whatever size it would ask for. Beyond this it still goes to the heap.
const LARGEST_UNSURE: i64 = 64 << 10;

pub(super) fn take_off_the_heap(module: &Module, block: &Block, memory: &mut Memory) {
    let calls = DEVICE_MALLOC.calls_in(block.function);
    if calls.is_empty() {
        return;
    }
    let uniform = Uniform::of(block.function);
    for call in calls.into_iter().filter(|call| uniform.contains(call.operand(0))) {
        drop_test_for_null(call.result());
        let Some(Temporary { pointer, uses, frees }) = Temporary::of(module, call) else { continue };
        let (start, b) = (block.start, Builder::before(call));
        let bytes = uniform.copy(start, call.operand(0));
        let is_small = bytes.as_int().is_some_and(|bytes| bytes <= LARGEST_UNSURE);
        if is_small
            || call.ancestors().take_while(|&op| op != block.function).all(is_sure_to_enter)
                && is_in_first_block(call)
        {
            memory.note_size(bytes);
            call.replace_with(&[b.alloca_many(Type::i8(), bytes, Some(16))]);
            frees.into_iter().for_each(Op::erase);
        } else if block.team_of(call) == Team::Lane {
            let fits = start.compare(IntTest::UnsignedLe, bytes, start.i64(LARGEST_UNSURE));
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

/// Unless a loop is empty.
fn is_sure_to_enter(op: Op) -> bool {
    matches!(op.kind(), Kind::ACC_LOOP | Kind::FOR | Kind::EXECUTE_REGION) && is_in_first_block(op)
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
