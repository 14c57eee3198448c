//! Splits a `kernels` region: each gang loop is a launch, the control flow around such loops runs on the host, and
//! every other run of statements is a launch of one gang.

use super::launch::{Launch, Request};
use super::{Nest, split_notes};
use crate::data::Scratch;
use crate::names::{Callee, heap, mark};
use crate::rewrite::effects::{Effect, effect, is_load, is_pure, is_terminator, root};
use crate::rewrite::motion::{enclose, export, function_of, remove_dead_code, sink};
use crate::rewrite::symbols;
use accc_abi::entry::Function;
use accc_ir::{Block, Builder, Kind, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

pub(crate) fn split(module: &Module, launch: Launch) -> Vec<Launch> {
    if !launch.region.has(mark::TO_SPLIT) {
        return vec![launch];
    }
    let Launch { region, request, .. } = launch;
    region.remove_attribute(mark::TO_SPLIT);
    region.remove_attribute(mark::LAUNCH);
    function_of(region).mark(mark::STEERS_KERNELS);
    let mut scratch = Scratch::new(module, request.placement);
    let mut splitter =
        Splitter { region, scratch: &mut scratch, pieces: Vec::new(), temporaries: HashSet::new() };
    let common_notes = split_notes::set_aside(region);
    splitter.split(region.body());
    split_notes::share(region, &splitter.pieces, common_notes);
    splitter.place_stack_memory();
    let Splitter { pieces, mut temporaries, .. } = splitter;
    temporaries.extend(request.distinct.iter().map(|mapped| mapped.address));

    let lead_ins = lead_ins(&pieces);
    let as_launch = |piece: Op| {
        sink_loads(piece, &lead_ins[&piece], &temporaries);
        let gangs = if has_gang_loop(piece) { request.gangs.clone() } else { Vec::new() };
        Launch::new(piece, Request { gangs, ..request.clone() })
    };
    let launches = pieces.into_iter().map(as_launch).collect();
    remove_dead_code(region);
    fetch_what_steers_the_host(module, region, &scratch);
    scratch.release(Builder::after(region));
    launches
}

fn fetch_what_steers_the_host(module: &Module, region: Op, scratch: &Scratch) {
    let is_on_host = |load: Op| !load.ancestors().any(|outer| outer.has(mark::LAUNCH));
    let is_constant = |load: Op| {
        let symbol = root(load.operand(0))
            .definition()
            .and_then(symbols::reference)
            .and_then(|(_, name)| module.symbol(name));
        load.has(mark::TYPE_FIELD) || symbol.is_some_and(|symbol| symbol.has("constant"))
    };
    for load in region
        .walk()
        .into_iter()
        .filter(|&op| is_load(op) && op.has(mark::READS_DEVICE) && is_on_host(op) && !is_constant(op))
    {
        let b = Builder::before(load);
        load.replace_with(&[scratch.fetch(b, load.result().ty(), address(b, load))]);
    }
}

fn is_gang_loop(op: Op) -> bool {
    Nest::of(op).is_some_and(|nest| nest.levels().gang.is_some())
}

fn has_gang_loop(op: Op) -> bool {
    op.walk().into_iter().any(is_gang_loop)
}

fn heap_call(op: Op) -> Option<Function> {
    [heap::MALLOC, heap::FREE].into_iter().find(|function| function.is_called_by(op))
}

struct Splitter<'a, 'b> {
    region: Op,
    scratch: &'a mut Scratch<'b>,
    pieces: Vec<Op>,
    temporaries: HashSet<Value>,
}

impl Splitter<'_, '_> {
    fn split(&mut self, block: Block) {
        let mut run = Vec::new();
        for op in block.ops() {
            if op.is(Kind::ALLOCA) {
                self.move_out_of_the_way(op, &run);
                continue;
            }
            if !has_gang_loop(op)
                && heap_call(op).is_none()
                && !is_terminator(op)
                && !op.has(mark::PRECONDITION)
            {
                run.push(op);
                continue;
            }
            self.serial_piece(std::mem::take(&mut run));
            let b = Builder::before(op);
            match heap_call(op) {
                Some(heap::MALLOC) => {
                    let memory = self.scratch.allocate(b, op.operand(0));
                    self.temporaries.insert(memory);
                    op.replace_with(&[memory]);
                }
                Some(_) => {
                    self.scratch.free(b, op.operand(0));
                    op.erase();
                }
                None if op.has(mark::PRECONDITION) => {}
                None if Nest::of(op).is_some() => self.pieces.push(enclose(&[op])),
                None => op.blocks().into_iter().for_each(|inner| self.split(inner)),
            }
        }
    }

    /// Stack memory may serve several pieces, so it must not end up inside one.
    fn move_out_of_the_way(&self, alloca: Op, run: &[Op]) {
        if let Some((&first, count)) = run.first().zip(alloca.operand(0).as_int()) {
            let b = Builder::before(first);
            alloca.set_operand(0, b.i64(count));
            b.insert(alloca);
        }
    }

    fn serial_piece(&mut self, run: Vec<Op>) {
        let acts = |op: &Op| effect(*op) == Effect::Any || !(is_pure(*op) || is_load(*op));
        let end = run.iter().rposition(acts).map_or(0, |last| last + 1);
        for &load in run[end..].iter().filter(|&&op| is_load(op)) {
            load.mark(mark::READS_DEVICE);
        }
        if end == 0 {
            return;
        }
        let piece = enclose(&run[..end]);
        let (inside, after) =
            (Builder::before(piece.body().terminator().expect("a region ends")), Builder::after(piece));
        export(piece, after, |value| {
            let slot = self.lasting_memory(value.ty().size() as i64);
            inside.store(value, slot);
            let reloaded = after.load(value.ty(), slot);
            reloaded.definition().into_iter().for_each(|load| load.mark(mark::READS_DEVICE));
            reloaded
        });
        self.pieces.push(piece);
    }

    fn lasting_memory(&mut self, bytes: i64) -> Value {
        let b = Builder::before(self.region);
        let memory = self.scratch.lasting(b, bytes);
        self.temporaries.insert(memory);
        memory
    }

    /// Stack memory outside the pieces goes into the one piece that uses it, or else becomes device memory.
    fn place_stack_memory(&mut self) {
        let pieces: HashSet<Op> = self.pieces.iter().copied().collect();
        let piece_of = |op: Op| op.ancestors().find(|ancestor| pieces.contains(ancestor));
        for alloca in self.region.find_all(Kind::ALLOCA).into_iter().filter(|&op| piece_of(op).is_none()) {
            let users: HashSet<Option<Op>> = alloca.result().users().into_iter().map(piece_of).collect();
            let element =
                alloca.attribute("elem_type").and_then(|ty| ty.as_type()).map_or(1, Type::size) as i64;
            match (Vec::from_iter(users).as_slice(), alloca.operand(0).as_int()) {
                (&[Some(piece)], _) if piece.block() == alloca.block() => {
                    Builder::at_start(piece.body(), alloca.location()).insert(alloca);
                }
                (_, Some(count)) => alloca.replace_with(&[self.lasting_memory(count * element)]),
                (_, None) => {
                    let b = Builder::before(alloca);
                    let memory = self.scratch.allocate(b, b.mul(alloca.operand(0), b.i64(element)));
                    self.scratch.free(Builder::before(b.block().terminator().expect("a block ends")), memory);
                    alloca.replace_with(&[memory]);
                }
            }
        }
    }
}

/// For each operation beside the pieces that is neither pure nor a load: the run of such ones just before it.
fn lead_ins(pieces: &[Op]) -> HashMap<Op, Vec<Op>> {
    let blocks: HashSet<Block> = pieces.iter().filter_map(|piece| piece.block()).collect();
    let (mut found, mut run) = (HashMap::new(), Vec::new());
    for op in blocks.into_iter().flat_map(Block::ops) {
        if is_pure(op) || is_load(op) {
            run.push(op);
        } else if !op.has(mark::PRECONDITION) {
            found.insert(op, std::mem::take(&mut run));
        }
    }
    found
}

/// Lets the piece itself do the loads just before it, so that the host need not wait for them. That is right only
/// for memory which the piece leaves alone.
fn sink_loads(piece: Op, just_before: &[Op], unaliased: &HashSet<Value>) {
    let is_left_alone = |load: Op| {
        let memory = root(load.operand(0));
        let may_write = |op: Op| match effect(op) {
            Effect::Writes(address) => root(address) == memory || is_opaque(root(address)),
            Effect::Any => op.operands().into_iter().any(|operand| root(operand) == memory),
            _ => false,
        };
        unaliased.contains(&memory) && !piece.walk().into_iter().any(may_write)
    };
    let mut movable: HashSet<Op> = HashSet::new();
    for &op in just_before {
        let follows_a_load =
            op.operands().iter().any(|operand| operand.definition().is_some_and(|op| movable.contains(&op)));
        if (op.has(mark::READS_DEVICE) && is_left_alone(op)) || (is_pure(op) && follows_a_load) {
            movable.insert(op);
        }
    }
    sink(piece, |op| movable.contains(&op));
}

/// Whether a pointer could be any other in disguise.
fn is_opaque(pointer: Value) -> bool {
    pointer.definition().is_some_and(|op| matches!(op.kind(), Kind::SELECT | Kind::INTTOPTR))
}

fn address(b: Builder, load: Op) -> Value {
    let operands = load.operands();
    b.element_address(operands[0], &operands[1..]).unwrap_or(operands[0])
}
