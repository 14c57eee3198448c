//! Orders a function's blocks so that lanes meet again early if those furthest behind always run first: a block follows
//! all that lead to it, and a loop's blocks are together, with one branch back at their end.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Instruction, Operation, Result, Sharing};

/// Blocks go by the position of their first instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Piece {
    Block(usize),
    /// The end of the loop that starts with this block.
    Latch(usize),
}

/// `labels` has the position in `code` of each label that branches name.
pub(super) fn arrange(
    mut code: Vec<Instruction>,
    labels: &FxHashMap<usize, usize>,
) -> Result<Vec<Instruction>> {
    mark_guesses(&mut code);
    let mut starts = vec![0];
    for (position, instruction) in code.iter_mut().enumerate() {
        for target in targets(instruction) {
            *target = *labels.get(target).ok_or("a branch names a label that is not defined")?;
            starts.extend([*target, position + 1]);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let (mut blocks, mut graph) = (FxHashMap::default(), DiGraphMap::new());
    for &start in starts.iter().rev() {
        let next = code.len();
        let mut block = code.split_off(start);
        let never_goes_on = |last: &Instruction| {
            last.guard.is_none()
                && matches!(
                    last.operation,
                    Operation::Branch { .. } | Operation::Return | Operation::Exit | Operation::Trap
                )
        };
        if !block.last().is_some_and(never_goes_on) {
            block.push(jump(next));
        }
        graph.add_node(start);
        block.iter_mut().flat_map(targets).for_each(|&mut target| _ = graph.add_edge(start, target, ()));
        blocks.insert(start, block);
    }
    let mut pieces = Vec::new();
    order(&graph, &starts, &mut pieces);
    Ok(join(&pieces, blocks))
}

fn jump(target: usize) -> Instruction {
    Instruction { guard: None, operation: Operation::Branch { index: None, targets: vec![target] }, line: 0 }
}

fn targets(instruction: &mut Instruction) -> &mut [usize] {
    match &mut instruction.operation {
        Operation::Branch { targets, .. } => targets,
        _ => &mut [],
    }
}

fn order(graph: &DiGraphMap<usize, ()>, blocks: &[usize], pieces: &mut Vec<Piece>) {
    let mut part = DiGraphMap::<usize, ()>::new();
    blocks.iter().for_each(|&block| _ = part.add_node(block));
    for &block in blocks {
        for next in graph.neighbors(block) {
            if part.contains_node(next) {
                part.add_edge(block, next, ());
            }
        }
    }
    for mut component in kosaraju_scc(&part).into_iter().rev() {
        if let [block] = component[..]
            && !part.contains_edge(block, block)
        {
            pieces.push(Piece::Block(block));
            continue;
        }
        component.sort_unstable();
        let members: FxHashSet<usize> = component.iter().copied().collect();
        let is_entered = |&block: &usize| {
            block == 0
                || graph.neighbors_directed(block, petgraph::Incoming).any(|from| !members.contains(&from))
        };
        let header = component.remove(component.iter().position(is_entered).unwrap_or(0));
        pieces.push(Piece::Block(header));
        order(graph, &component, pieces);
        pieces.push(Piece::Latch(header));
    }
}

fn join(pieces: &[Piece], mut blocks: FxHashMap<usize, Vec<Instruction>>) -> Vec<Instruction> {
    // Unreachable blocks may come before the first.
    let mut code = vec![jump(0)];
    let mut positions = FxHashMap::default();
    for &piece in pieces {
        if let Piece::Block(start) = piece {
            code.pop_if(|last| last.line == 0 && targets(last) == [start]);
        }
        positions.insert(piece, code.len());
        match piece {
            Piece::Block(start) => code.extend(blocks.remove(&start).unwrap_or_default()),
            Piece::Latch(header) => code.push(jump(header)),
        }
    }
    for (position, instruction) in code.iter_mut().enumerate() {
        for target in targets(instruction) {
            let (direct, latch) = (positions[&Piece::Block(*target)], positions.get(&Piece::Latch(*target)));
            *target =
                latch.copied().filter(|&latch| direct <= position && position < latch).unwrap_or(direct);
        }
    }
    code
}

/// LLVM starts a compare-and-swap loop with a plain load of the same address.
fn mark_guesses(code: &mut [Instruction]) {
    let swapped = code.iter().filter_map(|instruction| match &instruction.operation {
        Operation::Atomic { access, .. } if access.sharing == Sharing::Bytewise => {
            Some((access.base, access.offset))
        }
        _ => None,
    });
    let swapped: Vec<_> = swapped.collect();
    for instruction in code {
        if let Operation::Load { access, .. } = &mut instruction.operation
            && access.sharing == Sharing::Weak
            && swapped.contains(&(access.base, access.offset))
        {
            access.sharing = Sharing::Guess;
        }
    }
}
