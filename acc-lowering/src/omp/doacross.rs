//! `ordered(n)`. libomp keeps a bit for each iteration of the nest, whose loops it sees counting from 0 by 1.

use super::*;
use crate::fortran::Datum;
use crate::fortran::statements::loops::range;

fn call(this: &Lowering, name: &str, arguments: &[Value]) {
    let thread = this.ask("__kmpc_global_thread_num", &[this.b.null()], IrType::i32());
    this.run(name, &[&[this.b.null(), thread], arguments].concat());
}

/// The bounds are evaluated here, once for all the points in `work`.
pub(super) fn around<'a>(
    this: &mut Lowering<'a>,
    clauses: &Clauses,
    work: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    if clauses.ordered_loops.is_empty() {
        return work(this);
    }
    let bounds = clauses.ordered_loops.iter().flat_map(|it| [it.start, it.end, it.step]);
    let values = bounds.map(|it| Ok((it, Datum::Value(this.value(it)?)))).collect::<Lowered<_>>()?;
    this.with_overrides(values, |this| {
        let (mut dimensions, mut has_iterations) = (Vec::new(), this.b.bool(true));
        for control in &clauses.ordered_loops {
            let (trips, b) = (range(this, control)?.trips, this.b);
            dimensions.extend([b.i64(0), b.sub(trips, b.i64(1)), b.i64(1)]);
            has_iterations = b.and(has_iterations, b.is_not_zero(trips));
        }
        let count = this.b.i32(clauses.ordered_loops.len() as i32);
        let nest = [count, this.spill(this.b.structure(&dimensions))];
        // libomp aborts at an empty nest.
        let tell = |this: &mut Lowering<'a>, name, arguments: &[Value]| {
            this.when(has_iterations, |this| {
                call(this, name, arguments);
                Ok(())
            })
        };
        tell(this, "__kmpc_doacross_init", &nest)?;
        work(this)?;
        tell(this, "__kmpc_doacross_fini", &[])
    })
}

/// libomp passes over an iteration that lies outside the nest.
pub(super) fn point(this: &mut Lowering, clauses: &Clauses, waits: bool) -> Lowered<()> {
    let mut positions = Vec::new();
    for (control, &index) in clauses.ordered_loops.iter().zip(&clauses.iteration) {
        let (range, index, b) = (range(this, control)?, this.index(index)?, this.b);
        let (distance, step) = (b.sub(index, b.to_i64(range.start)), b.to_i64(range.step));
        positions.push(b.select(b.is_zero(b.rem(distance, step)), b.div(distance, step), b.i64(-1)));
    }
    let name = if waits { "__kmpc_doacross_wait" } else { "__kmpc_doacross_post" };
    call(this, name, &[this.spill(this.b.structure(&positions))]);
    Ok(())
}
