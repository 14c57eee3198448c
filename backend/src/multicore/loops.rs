//! A nest as one gang's sequential loops, arranged for speed.

use super::streaming::{LEAST_BYTES, Streaming};
use super::{choices, extremes, share, strips, unroll, width};
use crate::kernel::{Gangs, Nest, product};
use crate::names::{Callee, mark, marker};
use crate::rewrite::effects::{Effect, effect, root};
use crate::rewrite::motion::splice;
use crate::rewrite::shape::is_invariant;
use accc_ir::{Builder, Kind, Module, Op, Value};

/// How many chunks of an uneven loop each gang gets.
const TURNS: i64 = 16;

/// What the rearranging of a kernel's loops goes by.
pub(super) struct Tuning<'a> {
    pub(super) module: &'a Module,
    /// The pointers to shared data, and to the copies that stand in for it.
    pub(super) shared: &'a [Value],
    /// Those of them that nothing else aliases.
    pub(super) distinct: &'a [Value],
}

pub(super) fn lower(function: Op, gangs: Gangs, rows: Option<share::Rows>, tuning: Option<&Tuning>) {
    let gang_loops: Vec<Nest> =
        Nest::inside(function).into_iter().filter(|nest| nest.levels().gang.is_some()).collect();
    // Programs count on the loops of one region to give each gang the same iterations.
    let uneven = gang_loops
        .first()
        .copied()
        .filter(|&nest| tuning.is_some() && gang_loops.len() == 1 && is_uneven(nest));
    // Inner nests go first, so that an outer one sees the loops that they become.
    for nest in Nest::inside(function).into_iter().rev() {
        let (b, after, counts) = (Builder::before(nest.0), Builder::after(nest.0), nest.counts());
        let in_turns = || b.max(b.div(product(b, &counts), b.mul(gangs.sizes[0], b.i64(TURNS))), b.i64(1));
        let chunk = nest.take_clause("static").or_else(|| (Some(nest) == uneven).then(in_turns));
        let tuning =
            tuning.filter(|it| nest.levels().divides_gang() && !reduces_into_shared_array(nest, it.shared));
        let is_gang_loop = nest.levels().gang.is_some();
        let is_movable = tuning.is_some_and(|tuning| keeps_to_itself(nest, tuning.shared));
        lower_reductions(nest);
        let iterations =
            Nest::around(nest.0).flat_map(Nest::counts).chain(counts.clone()).collect::<Vec<_>>();
        let (iterations, start) = (product(b, &iterations), b.i64(0));
        let (inside, indices) =
            share::open(b, &counts, gangs.share(b, nest.levels()), chunk, rows.filter(|_| is_gang_loop));
        splice(nest.0.body(), &indices, inside);
        nest.0.erase();
        if let Some((tuning, innermost)) = tuning.zip(inside.block().parent()) {
            let start = Builder::before(start.definition().expect("a constant is a result"));
            innermost.mark(mark::INDEPENDENT);
            width::narrow_for_stencil(function, innermost);
            if !unroll::all_inside(innermost) && is_movable {
                // What a chain's kernel writes is wanted in the cache.
                let iterations = match rows
                    .filter(|_| iterations.as_int().is_none_or(|count| count >= LEAST_BYTES / 16))
                {
                    Some(rows) => start.select(rows.are_given(start), start.i64(0), iterations),
                    None => iterations,
                };
                tune(tuning, innermost, iterations, start, after);
            }
        }
    }
    marker::CLAUSE.calls_in(function).into_iter().for_each(Op::erase);
}

/// Whether some iterations may have far more to do than others, as in a triangle or a search.
pub(super) fn is_uneven(nest: Nest) -> bool {
    let varies = |op: Op| match op.kind() {
        Kind::FOR | Kind::ACC_LOOP => !op.operands().into_iter().all(|bound| is_invariant(bound, nest.0)),
        kind => kind == Kind::WHILE || op.regions().iter().any(|region| region.blocks().len() > 1),
    };
    nest.0.walk().into_iter().skip(1).any(varies)
}

/// One thread adds into such an array as it is, so the iterations depend on each other through shared data.
fn reduces_into_shared_array(nest: Nest, shared: &[Value]) -> bool {
    let around: Vec<_> = Nest::around(nest.0).flat_map(Nest::reductions).collect();
    nest.reductions().into_iter().filter(|it| !it.is_scalar()).any(|reduction| {
        let mut memory = root(reduction.target());
        while let Some(outer) = around.iter().find(|outer| outer.private() == memory) {
            memory = root(outer.target());
        }
        shared.contains(&memory) || memory.definition().is_some_and(|op| !op.is(Kind::ALLOCA))
    })
}

fn tune(tuning: &Tuning, row: Op, iterations: Value, before: Builder, after: Builder) {
    let is_innermost =
        |op: Op| op.walk().into_iter().skip(1).all(|op| op.regions().is_empty() || op.is(Kind::IF));
    if !is_innermost(row) {
        for strip in strips::move_inside(tuning.module, row).unwrap_or_default() {
            strip.mark(mark::INDEPENDENT);
        }
        return;
    }
    choices::load_both_neighbours(row);
    if cfg!(target_arch = "x86_64") {
        Streaming { module: tuning.module, distinct: tuning.distinct }.apply(row, iterations, before, after);
    }
}

/// Whether the body is free of calls, and all that it writes is shared data or its own.
fn keeps_to_itself(nest: Nest, shared: &[Value]) -> bool {
    let sums: Vec<Value> = nest
        .reductions()
        .into_iter()
        .filter(|r| r.is_scalar())
        .map(|r| r.private())
        .filter(|&sum| is_only_accumulated(nest, sum))
        .collect();
    let is_known = |memory: Value| {
        let is_own = memory.defined_by(Kind::ALLOCA).is_some_and(|op| nest.0.contains(op));
        is_own || shared.contains(&memory) || sums.contains(&memory)
    };
    nest.0.walk().into_iter().skip(1).all(|op| match effect(op) {
        Effect::None | Effect::Reads(_) => true,
        Effect::Writes(address) => is_known(root(address)),
        Effect::Any if op.is(Kind::ATOMICRMW) => true,
        Effect::Any => op.results().iter().any(|result| sums.contains(result)),
    })
}

/// Whether each stretch of code between inner loops that uses `sum` reads it first and writes it last, so that the
/// stretches of different iterations can take turns.
fn is_only_accumulated(nest: Nest, sum: Value) -> bool {
    let (mut loops_begun, mut uses) = (0, Vec::new());
    for op in nest.0.walk() {
        loops_begun += usize::from(op.is(Kind::FOR));
        if let access @ (Effect::Reads(address) | Effect::Writes(address)) = effect(op)
            && root(address) == sum
        {
            let stretch = (loops_begun, op.ancestors().find(|outer| outer.is(Kind::FOR)));
            uses.push((stretch, matches!(access, Effect::Writes(_))));
        }
    }
    uses.chunk_by(|a, b| a.0 == b.0).all(|stretch| matches!(stretch, [(_, false), .., (_, true)]))
}

/// A scalar gets a variable of its own, which LLVM can keep in a register; one thread can add into an array as it is.
fn lower_reductions(nest: Nest) {
    let (before, after) = (Builder::before(nest.0), Builder::after(nest.0));
    for reduction in nest.reductions() {
        let mut private = reduction.target();
        if reduction.is_scalar() {
            reduction.allow_reordering();
            extremes::keep_out_nans(reduction.private(), reduction.operator);
            private = before.alloca(reduction.element);
            before.store(reduction.identity(before), private);
            reduction.operator.accumulate(after, reduction.target(), after.load(reduction.element, private));
        }
        reduction.call.replace_with(&[private]);
    }
}
