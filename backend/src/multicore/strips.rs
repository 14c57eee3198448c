//! Vectorises a loop that encloses sequential loops. LLVM vectorises innermost loops only, so the loop is cut into
//! strips and moved inside: each run of plain code becomes a loop over the strip, and what one run hands to the next
//! is kept in an array with an element for each iteration of the strip.

use super::columns::Column;
use super::cost::strips_pay;
use super::independence::array_by_iteration;
use crate::rewrite::effects::{is_pure, is_terminator};
use crate::rewrite::motion::{enclose, export, remove_dead_code, sink, splice};
use crate::rewrite::shape::is_computed_from;
use accc_ir::{Attribute, Block, Builder, Kind, Module, Op, Type, Value};
use std::collections::HashSet;

/// Long enough for the prefetchers, short enough that a few rows of it stay in the cache.
const STRIP: i64 = 512;
/// So that the arrays do not all start in one set of the cache.
const PADDING: i64 = 16;
const LARGEST_PRIVATE: u64 = 16;
/// Each becomes an array on the stack.
const MOST_SCALARS: usize = 400;

/// `outer` is an `scf.for` with step 1 and independent iterations. Returns the loops over the strip, if it pays.
pub(super) fn move_inside(module: &Module, outer: Op) -> Option<Vec<Op>> {
    let mut shared_loops = Vec::new();
    find_shared_loops(outer, outer.body(), &mut shared_loops);
    let (mut scalars, mut columns) = (Vec::new(), Vec::new());
    for alloca in outer.find_all(Kind::ALLOCA) {
        match small_type(alloca) {
            Some(ty) => scalars.push((alloca, ty)),
            None => columns.push(Column::of(module, alloca, outer)?),
        }
    }
    if scalars.len() > MOST_SCALARS {
        return None;
    }
    let private: Vec<Op> = columns.iter().flat_map(|column| column.accesses.clone()).collect();
    if !strips_pay(outer, &shared_loops, &|value| is_shared(value, outer, &shared_loops), &private) {
        return None;
    }
    let (b, index) = (Builder::before(outer), outer.body().argument(0));
    let length = Column::strip_length(&columns, b, outer, STRIP);
    let strips = b.for_each(outer.operand(0), outer.operand(1), length, |_, _| {});
    let (inside, start) = (Builder::at_start(strips.body(), b.location()), strips.body().argument(0));
    let end = inside.min(inside.add(start, length), outer.operand(1));
    for column in columns {
        column.spread(module, [outer, strips], length, |b| b.no_overflow(Kind::SUBI, index, start));
    }
    remove_dead_code(outer);

    let mut distributor = Distributor {
        storage: Builder::before(strips),
        index,
        start,
        shared_loops,
        runs: Vec::new(),
        reloads: HashSet::new(),
    };
    for (alloca, ty) in scalars {
        alloca.replace_with(&[distributor.slot(Builder::before(alloca), ty)]);
    }
    distributor.distribute(outer.body());
    let Distributor { runs, reloads, .. } = distributor;
    let as_loop = |run: Op| {
        sink(run, |op| outer.contains(op) && (is_pure(op) || reloads.contains(&op)));
        let b = Builder::before(run);
        let strip = b.for_each(start, end, b.i64(1), |b, own| {
            index.replace_uses_if(own, |user| run.contains(user));
            splice(run.body(), &[], b);
        });
        run.erase();
        strip
    };
    let loops = runs.into_iter().map(as_loop).collect();
    remove_dead_code(outer);
    splice(outer.body(), &[start], inside);
    outer.erase();
    Some(loops)
}

fn small_type(alloca: Op) -> Option<Type> {
    let ty = alloca.attribute("elem_type").and_then(Attribute::as_type)?;
    (alloca.operand(0).as_int() == Some(1) && ty.size() <= LARGEST_PRIVATE).then_some(ty)
}

fn is_shared(value: Value, outer: Op, shared_loops: &[Op]) -> bool {
    is_computed_from(value, outer, &|other| {
        shared_loops.iter().any(|inner| inner.body().argument(0) == other)
    })
}

/// The inner loops that every iteration of `outer` runs alike.
fn find_shared_loops(outer: Op, block: Block, found: &mut Vec<Op>) {
    for inner in block.ops().into_iter().filter(|op| op.is(Kind::FOR) && op.results().is_empty()) {
        if inner.operands().into_iter().all(|bound| is_shared(bound, outer, found)) {
            found.push(inner);
            find_shared_loops(outer, inner.body(), found);
        }
    }
}

struct Distributor {
    /// Where the arrays are made.
    storage: Builder,
    index: Value,
    start: Value,
    shared_loops: Vec<Op>,
    runs: Vec<Op>,
    /// The loads of values from earlier runs.
    reloads: HashSet<Op>,
}

impl Distributor {
    fn array(&self, ty: Type) -> Value {
        array_by_iteration(self.storage, ty, STRIP + PADDING)
    }

    fn element(&self, b: Builder, array: Value, ty: Type) -> Value {
        b.element(ty, array, b.no_overflow(Kind::SUBI, self.index, self.start))
    }

    fn slot(&self, b: Builder, ty: Type) -> Value {
        self.element(b, self.array(ty), ty)
    }

    fn distribute(&mut self, block: Block) {
        let mut run = Vec::new();
        for op in block.ops() {
            let is_shared_loop = self.shared_loops.contains(&op);
            if !is_shared_loop && !is_terminator(op) {
                run.push(op);
                continue;
            }
            if !run.iter().all(|&op| is_pure(op)) {
                self.enclose(&run);
            }
            run.clear();
            if is_shared_loop {
                self.distribute(op.body());
            }
        }
    }

    fn enclose(&mut self, ops: &[Op]) {
        let run = enclose(ops);
        let (inside, after) =
            (Builder::before(run.body().terminator().expect("a region ends")), Builder::after(run));
        export(run, after, |value| {
            let (ty, array) = (value.ty(), self.array(value.ty()));
            inside.store(value, self.element(inside, array, ty));
            let reloaded = after.load(ty, self.element(after, array, ty));
            self.reloads.extend(reloaded.definition());
            reloaded
        });
        self.runs.push(run);
    }
}
