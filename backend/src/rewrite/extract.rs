//! Moves blocks of the llvm dialect into a function of their own.

use super::effects::root;
use super::motion::substitute;
use super::symbols;
use crate::names::mark;
use accc_ir::{Attribute, Block, Builder, Kind, Linkage, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

pub(crate) struct Piece<'a> {
    /// Only the first is entered from elsewhere.
    pub(crate) blocks: &'a [Block],
    /// The pointers that are the only way to their memory.
    pub(crate) unaliased: &'a HashSet<Value>,
}

fn constant(b: Builder, value: usize) -> Value {
    b.op(Kind::LLVM_CONSTANT).attribute("value", Attribute::i32(value as i32)).value(Type::i32())
}

fn branch(b: Builder, to: Block, arguments: &[Value]) {
    b.op(Kind::LLVM_BRANCH).operands(arguments).successors(&[to]).build();
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

fn is_constant(op: Op) -> bool {
    op.kind().is_llvm_constant()
}

/// The new function returns the number of the way by which it was left. Values come out through its caller's frame.
pub(crate) fn extract(module: &Module, function: Op, piece: &Piece) {
    let (first, location) = (piece.blocks[0], function.location());
    let mut blocks = piece.blocks.to_vec();
    let caller = function.region(0).add_block(&types(&first.arguments()));
    let ways_out = number_ways_out(function, &mut blocks);
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    for end in
        first.predecessors().into_iter().filter(|it| !inside.contains(it)).filter_map(Block::terminator)
    {
        let to_first = end.successors().into_iter().enumerate().filter(|&(_, it)| it == first);
        to_first.for_each(|(index, _)| end.set_successor(index, caller));
    }
    let start = Block::detached(&[]);
    branch(start.builder(location), first, &caller.arguments());
    blocks.insert(0, start);
    let is_inside = |block: Option<Block>| block.is_some_and(|it| it == start || inside.contains(&it));
    pass_results_through_memory(function, &blocks, &is_inside);
    let arguments = take_in_operands(&blocks, &is_inside);

    let name = module.unused_name(&format!("{}.part", symbols::name(function)));
    let (part, entry) =
        module.define(location, &name, &types(&arguments), Some(Type::i32()), Linkage::Internal);
    part.mark("no_inline");
    part.set_attribute("arg_attrs", promises(&arguments, piece.unaliased));
    let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops()).collect();
    substitute(&ops, &arguments.iter().copied().zip(entry.arguments()).collect());
    start.ops().into_iter().for_each(|op| _ = entry.builder(location).insert(op));
    blocks[1..].iter().for_each(|&block| part.region(0).append(block));

    let b = caller.builder(location);
    let way = b.call(&name, &arguments, Some(Type::i32())).result();
    go_on(function, b, way, &ways_out);
}

/// Makes each branch and return that leaves `blocks` return a number, and gives the block of `function` that goes on
/// for each number.
fn number_ways_out(function: Op, blocks: &mut Vec<Block>) -> Vec<Block> {
    let inside: HashSet<Block> = blocks.iter().copied().collect();
    let mut ways = Vec::new();
    let mut new_way = |from: Builder| {
        from.ret(Some(constant(from, ways.len())));
        ways.push(function.region(0).add_block(&[]));
        from.within(ways[ways.len() - 1])
    };
    let mut exits: HashMap<Block, Block> = HashMap::new();
    for block in blocks.clone() {
        let Some(end) = block.terminator() else { continue };
        if end.is(Kind::RETURN) {
            end.detach();
            new_way(block.builder(end.location())).insert(end);
            continue;
        }
        for (index, target) in end.successors().into_iter().enumerate().filter(|(_, it)| !inside.contains(it))
        {
            let exit = *exits.entry(target).or_insert_with(|| {
                let exit = function.region(0).add_block(&types(&target.arguments()));
                branch(new_way(exit.builder(end.location())), target, &exit.arguments());
                blocks.push(exit);
                exit
            });
            end.set_successor(index, exit);
        }
    }
    ways
}

fn pass_results_through_memory(function: Op, blocks: &[Block], is_inside: &dyn Fn(Option<Block>) -> bool) {
    let defined =
        |block: &Block| block.arguments().into_iter().chain(block.ops().into_iter().flat_map(Op::results));
    for value in blocks.iter().flat_map(defined).collect::<Vec<_>>() {
        let outside: Vec<_> = value.uses().into_iter().filter(|(user, _)| !is_inside(user.block())).collect();
        if outside.is_empty() {
            continue;
        }
        if let Some(op) = value.definition().filter(|&op| is_constant(op)) {
            for (user, index) in outside {
                user.set_operand(index, Builder::before(user).insert(op.duplicate()).result());
            }
            continue;
        }
        let frame = Builder::at_start(function.body(), function.location());
        let slot = frame.alloca_many(value.ty(), constant(frame, 1), None);
        match (value.definition(), value.block()) {
            (Some(op), _) => Builder::after(op).store(value, slot),
            (None, Some(block)) => Builder::at_start(block, function.location()).store(value, slot),
            (None, None) => {}
        }
        for (user, index) in outside {
            user.set_operand(index, Builder::before(user).load(value.ty(), slot));
        }
    }
}

/// Constants, and the runtime's records that nothing else uses, move into the first block. Gives the other values from
/// outside.
fn take_in_operands(blocks: &[Block], is_inside: &dyn Fn(Option<Block>) -> bool) -> Vec<Value> {
    let ops: Vec<Op> = blocks.iter().flat_map(|block| block.ops()).collect();
    let b = Builder::at_start(blocks[0], ops[0].location());
    let mut seen = HashSet::new();
    let operands = ops.iter().flat_map(|op| op.operands());
    let captured: Vec<Value> = operands.filter(|&it| !is_inside(it.block()) && seen.insert(it)).collect();
    let (mut copies, mut arguments) = (HashMap::new(), Vec::new());
    for value in captured {
        match value.definition() {
            Some(op) if is_constant(op) => _ = copies.insert(value, b.insert(op.duplicate()).result()),
            Some(op) if is_confined_record(value, is_inside) => {
                op.set_operand(0, constant(b, 1));
                b.insert(op);
            }
            _ => arguments.push(value),
        }
    }
    substitute(&ops, &copies);
    arguments
}

/// Whether only code inside uses the record, and any other record that leads to it.
fn is_confined_record(record: Value, is_inside: &dyn Fn(Option<Block>) -> bool) -> bool {
    fn stays(pointer: Value, is_inside: &dyn Fn(Option<Block>) -> bool) -> bool {
        pointer.uses().into_iter().all(|(user, position)| {
            is_inside(user.block())
                && match (user.kind(), position) {
                    (Kind::GEP, _) => stays(user.result(), is_inside),
                    (Kind::STORE, 0) => is_confined_record(root(user.operand(1)), is_inside),
                    (kind, _) => matches!(kind, Kind::STORE | Kind::LOAD | Kind::CALL),
                }
        })
    }
    record.definition().is_some_and(|op| op.has(mark::RECORD)) && stays(record, is_inside)
}

/// A pointer is `noalias` if no other argument leads into the same memory.
fn promises(arguments: &[Value], unaliased: &HashSet<Value>) -> Attribute {
    let mut counts: HashMap<Value, usize> = HashMap::new();
    arguments.iter().for_each(|&argument| *counts.entry(root(argument)).or_default() += 1);
    let promise = |&argument: &Value| match unaliased.contains(&argument) && counts[&argument] == 1 {
        true => Attribute::parse("{llvm.noalias}"),
        false => Attribute::dictionary(&[]),
    };
    Attribute::array(&arguments.iter().map(promise).collect::<Vec<_>>())
}

fn go_on(function: Op, mut b: Builder, way: Value, ways: &[Block]) {
    let Some((&last, others)) = ways.split_last() else {
        b.op(Kind::UNREACHABLE).build();
        return;
    };
    for (number, &target) in others.iter().enumerate() {
        const EQUAL: i64 = 0;
        let test = b.op(Kind::ICMP).operands(&[way, constant(b, number)]);
        let is_it = test.attribute("predicate", Attribute::i64(EQUAL)).value(Type::i1());
        let next = function.region(0).add_block(&[]);
        let branch = b.op(Kind::LLVM_BRANCH_IF).operands(&[is_it]).successors(&[target, next]);
        branch.attribute("operandSegmentSizes", Attribute::dense_i32(&[1, 0, 0])).build();
        b = b.within(next);
    }
    branch(b, last, &[]);
}
