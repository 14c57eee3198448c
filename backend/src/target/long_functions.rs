//! Keeps the cost of a very long procedure in proportion to its length. MLIR's lowering of control flow takes time and
//! memory by the square of a block's length, and many of LLVM's passes by that of a function's.

use crate::rewrite::extract::{Piece, extract};
use crate::rewrite::symbols;
use accc_ir::{Block, Builder, Kind, Module, Op, Value};
use std::collections::{HashMap, HashSet};

/// In operations, as are the others.
const LONGEST_BLOCK: usize = 256;
/// About 1,500 lines of Fortran.
const LONGEST_FUNCTION: usize = 20_000;
const LARGEST_PIECE: usize = 4_000;
/// A call is cheap beside this much code, even in a loop.
const SMALLEST_PIECE: usize = 500;

/// Cuts the long blocks of long functions into chains of short ones.
pub(super) fn shorten_blocks(module: &Module) {
    for ops in symbols::functions(module).into_iter().map(Op::walk).filter(|ops| ops.len() > LARGEST_PIECE) {
        for (owner, block) in ops.into_iter().flat_map(|op| op.blocks().into_iter().map(move |it| (op, it))) {
            let ops = block.ops();
            if ops.len() <= LONGEST_BLOCK {
                continue;
            }
            match owner.kind() {
                Kind::FUNC | Kind::EXECUTE_REGION => chain(block, &ops),
                Kind::IF | Kind::FOR | Kind::WHILE => {
                    let body = enclose_body(&ops);
                    chain(body, &body.ops());
                }
                _ => {}
            }
        }
    }
}

/// Moves a block's code into an `scf.execute_region`, which may have several blocks.
fn enclose_body(ops: &[Op]) -> Block {
    let (&end, code) = ops.split_last().expect("a block ends");
    let results = end.operands();
    let (region, body) =
        Builder::before(end).open_region(&results.iter().map(|it| it.ty()).collect::<Vec<_>>());
    let inside = body.builder(end.location());
    code.iter().for_each(|&op| _ = inside.insert(op));
    inside.scf_yield(&results);
    end.set_operands(&region.results());
    body
}

fn chain(mut last: Block, ops: &[Op]) {
    // LLVM gives registers and a fixed frame only to the stack memory of a function's first block.
    let is_fixed = |op: &&Op| op.is(Kind::ALLOCA) && op.operand(0).as_int().is_some();
    let is_entry = last.parent().is_some_and(|it| it.is(Kind::FUNC) && it.body() == last);
    let first = last;
    for run in ops.chunks(LONGEST_BLOCK) {
        let next = Block::detached(&[]);
        last.insert_after(next);
        let b = next.builder(run[0].location());
        run.iter().for_each(|&op| _ = b.insert(op));
        last.builder(run[0].location()).branch(next, &[]);
        last = next;
    }
    if is_entry && let Some(end) = first.terminator() {
        let b = Builder::before(end);
        for &alloca in ops.iter().filter(is_fixed) {
            alloca.set_operand(0, b.i64(alloca.operand(0).as_int().unwrap_or_default()));
            b.insert(alloca);
        }
    }
}

/// Moves the code of long functions, which are in the llvm dialect by now, into functions of a bounded size.
pub(super) fn split(module: &Module) {
    for function in symbols::functions(module).into_iter().filter(|it| it.walk().len() > LONGEST_FUNCTION) {
        let blocks = in_order_of_flow(function);
        let unaliased = unaliased_pointers(function);
        // A piece's results are then loaded once for each later piece, and not at each use in it.
        for range in pieces(&blocks).into_iter().rev() {
            extract(module, function, &Piece { blocks: &blocks[range], unaliased: &unaliased });
        }
    }
}

fn successors(block: Block) -> Vec<Block> {
    block.terminator().map(Op::successors).unwrap_or_default()
}

/// In reverse post-order, where a loop's blocks lie together. Those that nothing reaches are erased.
fn in_order_of_flow(function: Op) -> Vec<Block> {
    let entry = function.body();
    let (mut order, mut seen) = (Vec::new(), HashSet::from([entry]));
    let mut path = vec![(entry, successors(entry))];
    while let Some((block, pending)) = path.last_mut() {
        match pending.pop() {
            Some(next) if seen.insert(next) => path.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    function.blocks().into_iter().filter(|block| !seen.contains(block)).for_each(Block::erase);
    order.reverse();
    order
}

/// Runs of blocks that are entered only through their first. A loop that fits in one is never cut.
fn pieces(blocks: &[Block]) -> Vec<std::ops::Range<usize>> {
    let position: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
    // The first and last block that branches to each.
    let mut sources = vec![(usize::MAX, 0); blocks.len()];
    for (from, &block) in blocks.iter().enumerate() {
        for to in successors(block) {
            let (first, last) = &mut sources[position[&to]];
            (*first, *last) = (from.min(*first), from.max(*last));
        }
    }
    let changes_the_stack =
        |op: &Op| matches!(op.kind(), Kind::ALLOCA | Kind::STACKSAVE | Kind::STACKRESTORE);
    let size = |ops: Vec<Op>| if ops.iter().any(changes_the_stack) { LARGEST_PIECE + 1 } else { ops.len() };
    let sizes: Vec<usize> = blocks.iter().map(|block| size(block.ops())).collect();
    let (mut found, mut start) = (Vec::new(), 1);
    while start < blocks.len() {
        let (mut total, mut last_source, mut best) = (0, 0, None);
        for index in start..blocks.len() {
            total += sizes[index];
            if total > LARGEST_PIECE || index > start && sources[index].0 < start {
                break;
            }
            last_source = if index > start { last_source.max(sources[index].1) } else { 0 };
            if last_source <= index && total >= SMALLEST_PIECE {
                best = Some(start..index + 1);
            }
        }
        start = best.as_ref().map_or(start + 1, |piece| piece.end);
        found.extend(best);
    }
    found
}

/// The arguments and variables that can be reached only through their own pointers.
fn unaliased_pointers(function: Op) -> HashSet<Value> {
    fn stays_in_sight(pointer: Value, may_be_passed: bool) -> bool {
        pointer.uses().into_iter().all(|(user, position)| match (user.kind(), position) {
            (Kind::LOAD | Kind::ICMP | Kind::MEMCPY | Kind::MEMMOVE | Kind::MEMSET, _) => true,
            (Kind::STORE, 1) => true,
            (Kind::CALL, _) => may_be_passed,
            (Kind::GEP, _) => stays_in_sight(user.result(), may_be_passed),
            _ => false,
        })
    }
    let promises = function.attribute("arg_attrs").map(|list| list.elements()).unwrap_or_default();
    let arguments = function.body().arguments().into_iter().zip(promises);
    // Such an argument is no target, so a callee cannot keep its address.
    let promised = arguments.filter(|(_, promise)| promise.to_string().contains("llvm.noalias"));
    let promised = promised.map(|(argument, _)| argument).filter(|&it| stays_in_sight(it, true));
    let allocas = function.body().ops().into_iter().filter(|op| op.is(Kind::ALLOCA)).map(Op::result);
    promised.chain(allocas.filter(|&it| stays_in_sight(it, false))).collect()
}
