//! A `stop` ends the whole launch, but a card's instruction ends one thread or wavefront, and a trap would lose the log.
//!
//! So the thread raises a flag first. The others look at it wherever they could be misled by its absence or run on for
//! ever, and end too. The program ends when the host learns of it, so nothing lowers the flag; until then it keeps the
//! kernels that were queued behind from printing, stopping or looping for ever on what was never computed.

use crate::gpu::services::can_print;
use crate::gpu::synchronises;
use crate::kernel::atomics::{self, Native, Ordering};
use crate::names::{Callee, marker};
use crate::rewrite::effects::is_pure;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Block, Builder, IntTest, Kind, Linkage, Location, Module, Op, Type, Value};

const FLAG: &str = "accc_has_stopped";
const GLOBAL_MEMORY: u32 = 1;
/// A counted loop looks when its index passes a multiple of this, so that most never do.
const STRETCH: i64 = 1 << 24;

/// Afterwards the exit marker need end only its own thread.
pub(super) fn end_whole_launches(code: &Module) {
    let Some(exit) = code.symbol(marker::EXIT.name) else { return };
    let mut kernels = code.op().find_all(Kind::GPU_FUNC);
    kernels.retain(|&kernel| symbols::reachable(code, &[kernel]).contains(&exit));
    let places: Vec<Op> = symbols::reachable(code, &kernels).into_iter().flat_map(Op::walk).collect();

    let may_run_on = |kernel: &Op| {
        let mut ops = symbols::reachable(code, &[*kernel]).into_iter().flat_map(Op::walk);
        ops.any(|op| op.is(Kind::WHILE) || op.regions().iter().any(|region| has_loop(&region.blocks())))
    };
    let mut followers = code.op().find_all(Kind::GPU_FUNC);
    followers.retain(|kernel| kernels.contains(kernel) || can_print(code, *kernel) || may_run_on(kernel));

    let flag = code.global(Location::unknown(), FLAG, Type::i32(), Linkage::Internal, 4);
    flag.set_attribute("value", Attribute::i32(0));
    flag.set_attribute("addr_space", Attribute::i32(GLOBAL_MEMORY as i32));
    for b in marker::EXIT.calls_in(code.op()).into_iter().map(Builder::before) {
        atomics::native(b, Native::Exchange, address_of_flag(b), b.i32(1));
        atomics::fence(b, Ordering::Release);
    }
    for op in places {
        if synchronises(op) && !next_effect(op).is_some_and(synchronises) {
            look(Builder::after(op));
        } else if op.is(Kind::WHILE) {
            look(Builder::at_start(op.body(), op.location()));
        } else if op.is(Kind::FOR) && (is_outermost_loop(op) || may_wait(op)) {
            look_now_and_then(op);
        }
        for blocks in op.regions().into_iter().map(|region| region.blocks()) {
            for (position, &block) in blocks.iter().enumerate() {
                if starts_loop(&blocks[position..]) {
                    look(Builder::at_start(block, op.location()));
                }
            }
        }
    }
    for kernel in followers {
        let allocates = |op: &Op| is_pure(*op) || op.is(Kind::ALLOCA);
        kernel
            .body()
            .ops()
            .into_iter()
            .find(|op| !allocates(op))
            .map(Builder::before)
            .into_iter()
            .for_each(look);
    }
}

/// Whether any of the blocks jumps to the first.
fn starts_loop(blocks: &[Block]) -> bool {
    blocks[0].predecessors().iter().any(|from| blocks.contains(from))
}

fn has_loop(blocks: &[Block]) -> bool {
    (0..blocks.len()).any(|position| starts_loop(&blocks[position..]))
}

fn address_of_flag(b: Builder) -> Value {
    let address = b.op(Kind::ADDRESSOF).attribute("global_name", Attribute::symbol(FLAG));
    b.cast(Kind::ADDRSPACECAST, address.value(Type::ptr_in(GLOBAL_MEMORY)), Type::ptr())
}

fn next_effect(op: Op) -> Option<Op> {
    std::iter::successors(op.next(), |op| op.next()).find(|&next| !is_pure(next))
}

fn is_outermost_loop(op: Op) -> bool {
    op.ancestors().any(|outer| outer.is(Kind::GPU_FUNC)) && !op.ancestors().any(|outer| outer.is(Kind::FOR))
}

/// Whether it reads what other threads write.
fn may_wait(op: Op) -> bool {
    op.walk()
        .into_iter()
        .any(|inner| atomics::is_ordered(inner) && inner.results().iter().any(|result| !result.is_unused()))
}

fn look(b: Builder) {
    b.when(b.is_not_zero(atomics::load(b, Type::i32(), address_of_flag(b))), |b| {
        _ = b.call(marker::EXIT.name, &[], None)
    });
}

fn look_now_and_then(counted: Op) {
    let b = Builder::before(counted.body().terminator().expect("a loop's body ends"));
    let [index, step] = [counted.body().argument(0), counted.operand(2)].map(|value| b.to_i64(value));
    b.when(b.compare(IntTest::Ge, b.add(b.and(index, b.i64(STRETCH - 1)), step), b.i64(STRETCH)), look);
}
