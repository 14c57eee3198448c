//! Vectorises a loop that encloses sequential loops. LLVM vectorises innermost loops only, so the loop is cut into
//! strips and moved inside: each run of plain code becomes a loop over the strip, and what one run hands to the next
//! is kept in an array with an element for each iteration of the strip.

use super::columns::{Column, PADDING, offset_of};
use super::cost::strips_pay;
use super::handover::{Cell, Handover, Variable};
use super::independence::array_by_iteration;
use super::runs::Shared;
use crate::rewrite::effects::is_pure;
use crate::rewrite::motion::{enclose, export, remove_dead_code, sink, splice};
use crate::rewrite::shape::redirect;
use accc_ir::{Attribute, Builder, Kind, Module, Op, Type, Value};
use std::collections::{HashMap, HashSet};

/// Long enough for the prefetchers, short enough that a few rows of it stay in the cache.
const STRIP: i64 = 512;

const PITCH: i64 = STRIP + PADDING;
const LARGEST_PRIVATE: u64 = 16;
/// Each becomes an array on the stack.
const MOST_SCALARS: i64 = 400;

/// `outer` is an `scf.for` with step 1 and independent iterations. Returns the loops over the strip, if it pays.
pub(super) fn move_inside(module: &Module, outer: Op) -> Option<Vec<Op>> {
    let shared = Shared::of(outer);
    let runs = shared.runs();
    let handover = Handover::of(module, outer, &runs);
    let (mut scalars, mut columns) = (Vec::new(), Vec::new());
    let handed_over: HashSet<Op> = handover.variables.iter().map(|it| it.alloca).collect();
    for alloca in outer.find_all(Kind::ALLOCA).into_iter().filter(|it| !handed_over.contains(it)) {
        match small_type(alloca) {
            Some(ty) => scalars.push((alloca, ty)),
            None => columns.push(Column::of(module, alloca, outer)?),
        }
    }
    let arrays = handover.variables.iter().filter(|it| it.count > 1).map(|it| &it.accesses);
    let private: Vec<Op> = arrays.chain(columns.iter().map(|it| &it.accesses)).flatten().copied().collect();
    let kept: i64 = handover.kept.iter().map(|&number| handover.variables[number].count).sum();
    if scalars.len() as i64 + kept > MOST_SCALARS
        || !strips_pay(outer, &shared.loops, &|value| shared.has(value), &private)
    {
        return None;
    }
    let (b, index) = (Builder::before(outer), outer.body().argument(0));
    let length = Column::strip_length(&columns, b, outer, STRIP);
    let strips = b.for_each(outer.operand(0), outer.operand(1), length, |_, _| {});
    let (inside, start) = (Builder::at_start(strips.body(), b.location()), strips.body().argument(0));
    let end = inside.min(inside.add(start, length), outer.operand(1));
    shared.unroll_short_loops();
    let runs: Vec<Op> = runs.iter().map(|ops| enclose(ops)).collect();
    for column in columns {
        column.spread(module, [outer, strips], length, |b| b.no_overflow(Kind::SUBI, index, start));
    }
    let lanes = Lanes { storage: Builder::before(strips), index, start };
    for (alloca, ty) in scalars {
        alloca.replace_with(&[lanes.element(Builder::before(alloca), lanes.array(ty), ty)]);
    }
    lanes.hand_over_variables(&handover, &runs);
    runs.iter().rev().for_each(|&run| remove_dead_code(run));
    let reloads: HashSet<Op> = runs.iter().flat_map(|&run| lanes.hand_over_values(run)).collect();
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

/// Arrays with an element for each iteration of a strip.
struct Lanes {
    /// Where they are made.
    storage: Builder,
    index: Value,
    start: Value,
}

impl Lanes {
    fn array(&self, ty: Type) -> Value {
        array_by_iteration(self.storage, ty, PITCH)
    }

    fn element(&self, b: Builder, array: Value, ty: Type) -> Value {
        b.element(ty, array, b.no_overflow(Kind::SUBI, self.index, self.start))
    }

    fn hand_over_variables(&self, handover: &Handover, runs: &[Op]) {
        let variables = &handover.variables;
        let rows = |&number: &usize| {
            let Variable { element, count, .. } = variables[number];
            (number, array_by_iteration(self.storage, element, count * PITCH))
        };
        let kept: HashMap<usize, Value> = handover.kept.iter().map(rows).collect();
        let in_strip = |b: Builder, number: usize, offset: Value| {
            self.element(b, b.offset(kept[&number], b.mul(offset, b.i64(PITCH))), variables[number].element)
        };
        // Each run has a copy of its own, since one with an unknown subscript must stay in memory.
        let mut copies = HashMap::new();
        let mut in_copy = |b: Builder, run: usize, number: usize, offset: Value| {
            let Variable { element, count, .. } = variables[number];
            let new = || self.storage.alloca_many(element, self.storage.i64(count), None);
            b.offset(*copies.entry((run, number)).or_insert_with(new), offset)
        };
        let positions: HashMap<Op, usize> = runs.iter().copied().zip(0..).collect();
        for (number, variable) in variables.iter().enumerate() {
            for &access in &variable.accesses {
                let run = *access.ancestors().find_map(|it| positions.get(&it)).expect("it is in a run");
                let (offset, b) = (offset_of(access), Builder::before(access));
                let goes_straight =
                    kept.contains_key(&number) && handover.traffic[run].indexed.contains(&number);
                redirect(
                    access,
                    if goes_straight { in_strip(b, number, offset) } else { in_copy(b, run, number, offset) },
                );
            }
            // Its address may still be compared, as `present` does.
            variable.alloca.replace_with(&[self.storage.alloca(variable.element)]);
        }
        for (position, (&run, traffic)) in runs.iter().zip(&handover.traffic).enumerate() {
            let mut places = |b: Builder, &(number, element): &Cell| {
                let ty = variables[number].element;
                let offset = b.i64(element * ty.size() as i64);
                (ty, in_copy(b, position, number, offset), in_strip(b, number, offset))
            };
            let (start, end) = (Builder::at_start(run.body(), run.location()), at_end(run));
            for (ty, own, kept) in traffic.loads.iter().map(|cell| places(start, cell)) {
                start.store(start.load(ty, kept), own);
            }
            for (ty, own, kept) in traffic.stores.iter().map(|cell| places(end, cell)) {
                end.store(end.load(ty, own), kept);
            }
        }
    }

    /// Gives the loads that stand for its values behind `run`.
    fn hand_over_values(&self, run: Op) -> Vec<Op> {
        let (inside, after, mut reloads) = (at_end(run), Builder::after(run), Vec::new());
        export(run, after, |value| {
            let (ty, array) = (value.ty(), self.array(value.ty()));
            inside.store(value, self.element(inside, array, ty));
            let reloaded = after.load(ty, self.element(after, array, ty));
            reloads.extend(reloaded.definition());
            reloaded
        });
        reloads
    }
}

fn at_end(run: Op) -> Builder {
    Builder::before(run.body().terminator().expect("a region ends"))
}
