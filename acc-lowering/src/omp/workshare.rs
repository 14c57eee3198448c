//! `workshare`. One thread runs the statements, with all their temporaries, and makes tasks of their loops over elements.

use super::*;
use crate::fortran::values::numeric::{combine, identity};
use crate::fortran::{Accumulator, ReducingBody, stored_type};

/// Fewer elements do not pay for a task.
const SMALLEST_SHARE: i64 = 2048;

pub(super) fn statements<'a>(this: &mut Lowering<'a>, body: &'a Block) -> Lowered<()> {
    for statement in body {
        let (program, block) = (this.program, std::slice::from_ref(statement));
        let is_array_syntax = matches!(
            statement.kind,
            StmtKind::Assign { .. } | StmtKind::Call(_) | StmtKind::Where { .. } | StmtKind::Forall { .. }
        );
        this.frame.parallel =
            is_array_syntax && program.block_calls(block).iter().all(|it| program.interface(it.0).pure);
        let outcome = this.statements(block);
        this.frame.parallel = false;
        outcome?;
    }
    Ok(())
}

pub(crate) fn element_loops<'a>(
    this: &mut Lowering<'a>,
    extents: &[Value],
    accumulator: Option<&Accumulator>,
    body: ReducingBody<'_, 'a>,
) -> Lowered<()> {
    let b = this.b;
    let affordable =
        b.div(extents.iter().fold(b.i64(1), |total, &it| b.mul(total, it)), b.i64(SMALLEST_SHARE));
    if affordable.as_int().is_some_and(|it| it < 2) {
        return this.ordered_loops(extents, &mut |this, at| body(this, at, accumulator.map(|it| &it.place)));
    }
    let tasks = b.max(b.min(team_size(this), affordable), b.i64(1));
    this.scoped(|this| {
        let partials = accumulator.map(|it| this.temporary(it.place.ty, &[tasks])).transpose()?;
        let task = |this: &mut Lowering<'a>, number| {
            let op = this.b.op("omp.task").group("if", [this.b.compare(IntTest::Gt, tasks, this.b.i64(1))]);
            own_region(this, op, |this| {
                let own = accumulator.map(|Accumulator { operation, place }| {
                    let own = place.moved_to(this.slot(stored_type(place.ty)));
                    own.store(this.b, identity(this, *operation, place.ty));
                    own
                });
                let (firsts, counts) = share(this.b, extents, number, tasks);
                this.ordered_loops(&counts, &mut |this, at| {
                    let at: Vec<_> =
                        at.iter().zip(&firsts).map(|(&at, &first)| this.b.add(first, at)).collect();
                    body(this, &at, own.as_ref())
                })?;
                if let Some((own, partials)) = own.zip(partials.as_ref()) {
                    partials.element(this.b, &[number]).store(this.b, own.load(this.b));
                }
                Ok(())
            })
        };
        region(this, this.b.op("omp.taskgroup"), |this| this.repeat(tasks, task))?;
        let Some((Accumulator { operation, place }, partials)) = accumulator.zip(partials) else {
            return Ok(());
        };
        this.repeat(tasks, |this, number| {
            let (so_far, partial) = (place.load(this.b), partials.element(this.b, &[number]).load(this.b));
            place.store(this.b, combine(this.site(), *operation, place.ty, so_far, partial));
            Ok(())
        })
    })
}

/// A task's first position and its count in each dimension. The last that is long enough is cut, or else the first.
fn share(b: Builder, extents: &[Value], number: Value, tasks: Value) -> (Vec<Value>, Vec<Value>) {
    let (mut is_whole, mut ranges) = (b.bool(true), Vec::new());
    for (dimension, &extent) in extents.iter().enumerate().rev() {
        let is_long = b.compare(IntTest::Ge, extent, b.mul(tasks, b.i64(if dimension == 0 { 0 } else { 4 })));
        let is_cut = b.and(is_whole, is_long);
        let [first, end] = [number, b.add(number, b.i64(1))].map(|it| share_start(b, it, tasks, extent));
        ranges.push((b.select(is_cut, first, b.i64(0)), b.select(is_cut, b.sub(end, first), extent)));
        is_whole = b.and(is_whole, b.not(is_cut));
    }
    ranges.into_iter().rev().unzip()
}
