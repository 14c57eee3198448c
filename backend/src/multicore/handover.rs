//! Which elements of small private variables one run of a strip hands to another. Only those need an array over the
//! strip. A run loads them at its start and stores them at its end, and in between LLVM keeps all in registers.

use crate::rewrite::effects::{accesses, is_load, is_store, root};
use crate::rewrite::polynomial::{Expander, element_bytes};
use crate::rewrite::shape::{accessed_type, place};
use accc_ir::{Block, Kind, Module, Op, Type, Value};
use std::collections::{BTreeSet, HashMap, HashSet};

const MOST_ELEMENTS: i64 = 64;
/// Of a statement, in the loops that are followed turn by turn.
const MOST_TURNS: i64 = 512;

/// A small private variable that only plain loads and stores of one type reach.
pub(super) struct Variable {
    pub(super) alloca: Op,
    pub(super) element: Type,
    pub(super) count: i64,
    pub(super) accesses: Vec<Op>,
}

impl Variable {
    fn of(module: &Module, alloca: Op) -> Option<Variable> {
        let found = accesses(module, alloca.result())?;
        let all = [found.readers, found.writers].concat();
        let is_plain = |&op: &Op| (is_load(op) || is_store(op)) && root(place(op)[0]) == alloca.result();
        let element = accessed_type(*all.first().filter(|_| all.iter().all(is_plain))?);
        let bytes = alloca.operand(0).as_int()?.checked_mul(element_bytes(alloca))?;
        let count = bytes.checked_div(element.size() as i64)?;
        let is_fit = all.iter().all(|&op| accessed_type(op) == element)
            && count * element.size() as i64 == bytes
            && (1..=MOST_ELEMENTS).contains(&count);
        is_fit.then_some(Variable { alloca, element, count, accesses: all })
    }
}

/// A variable's number, and an element's.
pub(super) type Cell = (usize, i64);
type Cells = BTreeSet<Cell>;

/// What a run does with the variables.
#[derive(Default)]
pub(super) struct Traffic {
    /// At its start.
    pub(super) loads: Cells,
    /// At its end.
    pub(super) stores: Cells,
    /// The variables with a subscript that only the running program knows. A copy of those could not be in registers.
    pub(super) indexed: HashSet<usize>,
}

pub(super) struct Handover {
    pub(super) variables: Vec<Variable>,
    /// The numbers of those that are handed on.
    pub(super) kept: BTreeSet<usize>,
    /// For each run.
    pub(super) traffic: Vec<Traffic>,
}

impl Handover {
    /// Between them `runs` hold all that touches memory in `outer`.
    pub(super) fn of(module: &Module, outer: Op, runs: &[Vec<Op>]) -> Handover {
        let allocas = outer.find_all(Kind::ALLOCA).into_iter();
        let variables: Vec<Variable> = allocas.filter_map(|alloca| Variable::of(module, alloca)).collect();
        let mut walk = Walk {
            numbers: variables.iter().enumerate().map(|(at, it)| (it.alloca.result(), at)).collect(),
            variables: &variables,
            expander: Expander::default(),
            indices: HashMap::new(),
            turns: 1,
            found: Traffic::default(),
        };
        let mut uses = Vec::new();
        for run in runs {
            let mut certain = Cells::new();
            run.iter().for_each(|&op| walk.visit(op, &mut certain));
            uses.push((std::mem::take(&mut walk.found), certain));
        }
        let wanted: Cells = uses.iter().flat_map(|(found, _)| &found.loads).copied().collect();
        let traffic = |(found, certain): (Traffic, Cells)| {
            let mut stores = &found.stores & &wanted;
            // What it may leave unwritten must go back as it came.
            let mut loads = &found.loads | &(&stores - &certain);
            for cells in [&mut loads, &mut stores] {
                cells.retain(|(number, _)| !found.indexed.contains(number));
            }
            Traffic { loads, stores, indexed: found.indexed }
        };
        let traffic = uses.into_iter().map(traffic).collect();
        Handover { traffic, variables, kept: wanted.iter().map(|cell| cell.0).collect() }
    }
}

struct Walk<'a> {
    variables: &'a [Variable],
    numbers: HashMap<Value, usize>,
    expander: Expander,
    /// Of the loops that are being followed turn by turn.
    indices: HashMap<Value, i64>,
    turns: i64,
    /// What the run may read before it has written it, and all that it may write.
    found: Traffic,
}

impl Walk<'_> {
    /// `certain` is what the run has written on every way here.
    fn visit(&mut self, op: Op, certain: &mut Cells) {
        if is_load(op) || is_store(op) {
            return self.access(op, certain);
        }
        let blocks = op.blocks();
        if let Some(turns) = self.turns_of(op) {
            let (index, around) = (op.body().argument(0), self.turns);
            self.turns *= turns.end - turns.start;
            for turn in turns {
                self.indices.insert(index, turn);
                self.visit_all(op.body(), certain);
            }
            self.indices.remove(&index);
            self.turns = around;
        } else if !blocks.is_empty() {
            let mut on_way = |block| {
                let mut own = certain.clone();
                self.visit_all(block, &mut own);
                own
            };
            let ways: Vec<Cells> = blocks.into_iter().map(&mut on_way).collect();
            if let (Kind::IF, [then, otherwise]) = (op.kind(), &ways[..]) {
                *certain = then & otherwise;
            }
        }
    }

    fn visit_all(&mut self, block: Block, certain: &mut Cells) {
        block.ops().into_iter().for_each(|op| self.visit(op, certain));
    }

    fn turns_of(&mut self, op: Op) -> Option<std::ops::Range<i64>> {
        let mut bound = |position| {
            let bound = self.expander.expand(op.operand(position));
            bound.evaluated(|atom| self.indices.get(&self.expander.value(atom)).copied())
        };
        let (first, end, step) = op.is(Kind::FOR).then(|| Some((bound(0)?, bound(1)?, bound(2)?)))??;
        let count = end.checked_sub(first)?;
        (step == 1 && count >= 0 && count.checked_mul(self.turns)? <= MOST_TURNS).then_some(first..end)
    }

    fn access(&mut self, op: Op, certain: &mut Cells) {
        let memory = root(place(op)[0]);
        let Some(&number) = self.numbers.get(&memory) else { return };
        let (count, size) = (self.variables[number].count, self.variables[number].element.size() as i64);
        let offset = self.expander.access(op).filter(|(base, _)| *base == memory).and_then(|(_, offset)| {
            offset.evaluated(|atom| self.indices.get(&self.expander.value(atom)).copied())
        });
        let element = offset.filter(|offset| offset % size == 0).map(|offset| offset / size);
        if element.is_none() {
            self.found.indexed.insert(number);
        }
        // An element beyond the ends is under a condition that does not hold.
        let elements = element.map_or(0..count, |it| it.max(0)..count.min(it.saturating_add(1)));
        let cells = elements.map(|element| (number, element));
        if is_load(op) {
            self.found.loads.extend(cells.filter(|cell| !certain.contains(cell)));
        } else {
            certain.extend(cells.clone().filter(|_| element.is_some()));
            self.found.stores.extend(cells);
        }
    }
}
