//! Lets launches wait in a chain, and has the chain run before the host does anything that could tell.

use super::record_name;
use crate::names::{Callee, heap, mark};
use crate::rewrite::effects::{Effect, accesses, effect, is_load, is_of_descriptor, root};
use crate::rewrite::motion::prologue;
use crate::rewrite::shape::{accessed_type, place};
use crate::rewrite::symbols;
use accc_abi::entry;
use accc_ir::{Block, Builder, Kind, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// After so many questions about the host's own accesses, the next launch is no neighbour.
const MOST_QUESTIONS: usize = 48;
const DEEPEST_LOOP: usize = 4;

fn kernel_of(launch: Op) -> Option<&'static str> {
    let (_, record) = symbols::reference(launch.operand(0).definition()?)?;
    record.strip_suffix(".record")
}

fn is_loop(op: Op) -> bool {
    matches!(op.kind(), Kind::FOR | Kind::WHILE)
}

/// The kernels that `function` launches straight after another, or before one.
pub(in crate::multicore) fn neighbours(function: Op) -> HashSet<&'static str> {
    let mut finder = Finder { found: HashSet::new() };
    if !entry::LAUNCH.calls_in(function).is_empty() {
        function.blocks().into_iter().for_each(|block| _ = finder.block(block, HashSet::new()));
    }
    finder.found
}

struct Finder {
    found: HashSet<&'static str>,
}

impl Finder {
    /// From the kernels that may be waiting at the start of a block, to those at its end.
    fn block(&mut self, block: Block, mut last: HashSet<&'static str>) -> HashSet<&'static str> {
        for op in block.ops() {
            last = match op.kind() {
                _ if entry::LAUNCH.is_called_by(op) => {
                    self.found.extend(kernel_of(op).filter(|_| !last.is_empty()).into_iter().chain(last));
                    kernel_of(op).into_iter().collect()
                }
                Kind::IF => {
                    let sides = op.regions().into_iter().map(|side| match side.entry() {
                        Some(side) => self.block(side, last.clone()),
                        None => last.clone(),
                    });
                    sides.flatten().collect()
                }
                _ if !op.regions().is_empty() && entry::LAUNCH.calls_in(op).is_empty() => HashSet::new(),
                _ if is_structured(op) => {
                    let mut pass =
                        |last| op.blocks().into_iter().fold(last, |last, inner| self.block(inner, last));
                    let once = pass(last);
                    // A second pass finds the neighbours across iterations.
                    let depth = op.ancestors().filter(|&outer| is_loop(outer)).count();
                    if is_loop(op) && depth < DEEPEST_LOOP { pass(once) } else { once }
                }
                _ if !op.regions().is_empty() => {
                    op.blocks().into_iter().for_each(|inner| _ = self.block(inner, HashSet::new()));
                    HashSet::new()
                }
                _ if effect(op) == Effect::Any && !is_harmless(op) => HashSet::new(),
                _ => last,
            };
        }
        last
    }
}

fn is_structured(op: Op) -> bool {
    !op.regions().is_empty() && op.regions().into_iter().all(|region| region.blocks().len() <= 1)
}

/// It uses none of the program's data.
fn is_harmless(op: Op) -> bool {
    op.is(Kind::FREEZE)
        || [entry::OFFLOADING, heap::MALLOC].iter().any(|function| function.is_called_by(op))
        || heap::advises_pages(op)
}

pub(in crate::multicore) struct Host<'a> {
    module: &'a Module,
    /// Says whether a chain is waiting. None does while another function runs.
    flag: Value,
    /// The launches of links, and all that holds one.
    holders: HashSet<Op>,
    is_unseen: HashMap<Value, bool>,
    questions: usize,
}

impl Host<'_> {
    pub(in crate::multicore) fn delay_launches(module: &Module, function: Op) {
        let is_link =
            |launch: &Op| kernel_of(*launch).is_some_and(|it| module.symbol(&record_name(it)).is_some());
        let links = entry::LAUNCH.calls_in(function).into_iter().filter(is_link);
        let holders: HashSet<Op> = links.flat_map(|launch| launch.ancestors().chain([launch])).collect();
        if holders.is_empty() {
            return;
        }
        let b = prologue(function);
        let flag = b.alloca(Type::i64());
        b.store(b.i64(0), flag);
        let mut host = Host { module, flag, holders, is_unseen: HashMap::new(), questions: 0 };
        function.blocks().into_iter().for_each(|block| host.closed_block(block));
    }

    /// Nothing waits at its start or at its end.
    fn closed_block(&mut self, block: Block) {
        if self.block(block, false) {
            self.settle(block.terminator().expect("a block ends"));
        }
    }

    /// From whether a chain may be waiting at the start of a block, to whether one may at its end.
    fn block(&mut self, block: Block, mut may_wait: bool) -> bool {
        for op in block.ops() {
            may_wait = match op.kind() {
                Kind::CALL if self.holders.contains(&op) => self.append(op),
                Kind::IF if may_wait || self.holders.contains(&op) => {
                    let side = |side: accc_ir::Region| {
                        side.entry().map_or(may_wait, |side| self.block(side, may_wait))
                    };
                    op.regions().into_iter().map(side).fold(false, |either, side| either | side)
                }
                _ if self.holders.contains(&op) && is_structured(op) => {
                    op.blocks().into_iter().for_each(|inner| _ = self.block(inner, true));
                    true
                }
                _ if self.holders.contains(&op) => {
                    self.settle(op);
                    op.blocks().into_iter().for_each(|inner| self.closed_block(inner));
                    false
                }
                _ => may_wait && self.guard(op),
            };
        }
        may_wait
    }

    fn append(&mut self, launch: Op) -> bool {
        let b = Builder::before(launch);
        let link = b.address_of(&record_name(kernel_of(launch).expect("it is a link")));
        let arguments = [launch.operand(0), launch.operand(1), link, b.load(Type::i64(), self.flag)];
        b.store(entry::CHAIN_APPEND.call(self.module, b, &arguments).result(), self.flag);
        launch.erase();
        self.questions = 0;
        true
    }

    /// Whether a chain may still be waiting after `op`.
    fn guard(&mut self, op: Op) -> bool {
        let address = match effect(op) {
            Effect::None if op.regions().is_empty() => return true,
            Effect::Any if is_harmless(op) => return true,
            Effect::Reads(_) if is_of_descriptor(op) => return true,
            Effect::Reads(address) | Effect::Writes(address) if self.is_unseen(root(address)) => return true,
            Effect::Reads(address) | Effect::Writes(address) if self.questions < MOST_QUESTIONS => address,
            _ => return self.settle(op),
        };
        if address.ty().is_memref() && address.view_base().is_none() {
            return self.settle(op);
        }
        self.questions += 1;
        let ty = accessed_type(op);
        self.if_waiting(op, |b| {
            let address = b.element_address(address, &place(op)[1..]).unwrap_or(address);
            let arguments = [address, b.i64(ty.size() as i64), b.i64((!is_load(op)).into())];
            entry::CHAIN_AVOID.call(self.module, b, &arguments).result()
        });
        true
    }

    /// Whether no launch can have been given this memory's address.
    fn is_unseen(&mut self, memory: Value) -> bool {
        let Some(alloca) = memory.defined_by(Kind::ALLOCA) else { return false };
        let is_unseen = || alloca.has(mark::RECORD) || accesses(self.module, memory).is_some();
        *self.is_unseen.entry(memory).or_insert_with(is_unseen)
    }

    fn settle(&self, op: Op) -> bool {
        self.if_waiting(op, |b| {
            entry::CHAIN_RUN.call(self.module, b, &[]);
            b.i64(0)
        });
        false
    }

    /// `action` says whether the chain still waits.
    fn if_waiting(&self, op: Op, action: impl FnOnce(Builder) -> Value) {
        let b = Builder::before(op);
        b.when(b.is_not_zero(b.load(Type::i64(), self.flag)), |b| b.store(action(b), self.flag));
    }
}
