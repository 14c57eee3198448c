//! `forall`: each statement reads all that it needs, for all indices, before it stores anything.

use crate::fortran::arrays::array::{copied, place};
use crate::fortran::arrays::masked::{masked_statements, within, written};
use crate::fortran::arrays::overlap::{Read, crosses_iterations, every_read, overlaps};
use crate::fortran::arrays::tape::{
    Kept, Tape, end_recording, new_tape, record, replay, replay_for_the_last_time,
};
use crate::fortran::statements::loops::{Range, at_indices, fastest_first, ranges};
use crate::fortran::values::designator::has_vector_subscript;
use crate::fortran::*;

/// What decides where a statement inside a `forall` applies. It is evaluated once, since statements may change it.
#[derive(Clone)]
enum Control<'a> {
    /// The bounds of an inner `forall`.
    Indices(&'a Concurrent, Tape),
    /// The mask of an inner `forall`.
    Condition(ExprId, Tape),
    /// The mask of a `where`, and whether the elements at which it holds are meant or the others.
    Mask(ExprId, Tape, bool),
}

/// It gets the mask of the `where` constructs around it, if there are any.
type Visit<'v, 'a> = &'v dyn Fn(&mut Lowering<'a>, Option<&Array<'a>>) -> Lowered<()>;
/// Runs its argument for all indices of the outermost `forall`, in the same order each time.
type Outermost<'o, 'a> = &'o dyn Fn(&mut Lowering<'a>, Visit<'_, 'a>) -> Lowered<()>;

pub fn forall<'a>(this: &mut Lowering<'a>, header: &'a Concurrent, body: &'a [Stmt]) -> Lowered<()> {
    let mut ranges = ranges(this, header)?;
    fastest_first(this, &mut ranges, body);
    let mask = header.mask.map(|mask| over_indices(this, &ranges, mask));
    let mask = match mask {
        Some(mask) if written(this.program, body).iter().any(|&target| overlaps(this, target, &mask)) => {
            Some(Array::stored(copied(this, &mask)?))
        }
        mask => mask,
    };
    body.iter().try_for_each(|statement| {
        this.locate(statement.span);
        this.scoped(|this| for_all_indices(this, &ranges, mask.as_ref(), statement))
    })
}

/// The values of a scalar number or logical at each combination of the indices.
fn over_indices<'a>(this: &Lowering<'a>, ranges: &[Range], expr: ExprId) -> Array<'a> {
    let (trips, ranges) = (ranges.iter().map(|range| range.trips).collect(), ranges.to_vec());
    let mut array = Array::computed(this.program[expr].ty, trips, move |this, at| {
        at_indices(this, &ranges, at, |this| this.condition(expr)).map(Datum::Value)
    });
    array.reads = every_read(this, expr);
    array
}

fn for_all_indices<'a>(
    this: &mut Lowering<'a>,
    ranges: &[Range],
    mask: Option<&Array<'a>>,
    statement: &'a Stmt,
) -> Lowered<()> {
    let statements = std::slice::from_ref(statement);
    let targets = written(this.program, statements);
    let mut reads = Vec::new();
    walk_statements(statements, &mut |inner| {
        inner.kind.for_each_expr(&mut |expr| reads.extend(every_read(this, expr)))
    });
    let crosses = |this: &Lowering<'a>, reads: &[Read]| {
        targets.iter().any(|&target| reads.iter().any(|&read| crosses_iterations(this, read, target)))
    };
    let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
    let each = |this: &mut Lowering<'a>, body: &dyn Fn(&mut Lowering<'a>, &[Value]) -> Lowered<()>| {
        this.element_loops(&trips, &mut |this, at| {
            let wanted = mask.map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
            this.when(wanted, |this| at_indices(this, ranges, at, |this| body(this, at)))
        })
    };
    if !crosses(this, &reads) {
        return each(this, &|this, _| this.statement(statement));
    }
    if let StmtKind::Assign { target, value } = statement.kind
        && let Expr { ty, rank: 0, .. } = this.program[target]
        && is_value_type(ty)
        && !crosses(this, &every_read(this, target))
    {
        let values = this.temporary(ty, &trips)?;
        each(this, &|this, at| {
            this.value(value).map(|value| values.element(this.b, at).store(this.b, value))
        })?;
        return each(this, &|this, at| {
            place(this, target).map(|to| to.store(this.b, values.element(this.b, at).load(this.b)))
        });
    }

    if this.frame.parallel && this.frame.on_device {
        return this.unsupported(
            "this statement in a parallel `forall`, since it reads what other iterations change",
        );
    }
    this.sequentially(|this| {
        in_stages(this, &|this, visit| each(this, &|this, _| visit(this, None)), &[], statements)
    })
}

fn in_stages<'a>(
    this: &mut Lowering<'a>,
    outermost: Outermost<'_, 'a>,
    controls: &[Control<'a>],
    statements: &'a [Stmt],
) -> Lowered<()> {
    statements.iter().try_for_each(|statement| {
        this.locate(statement.span);
        this.scoped(|this| stages_of(this, outermost, controls.to_vec(), statement))
    })
}

fn stages_of<'a>(
    this: &mut Lowering<'a>,
    outermost: Outermost<'_, 'a>,
    mut controls: Vec<Control<'a>>,
    statement: &'a Stmt,
) -> Lowered<()> {
    let record = |this: &mut Lowering<'a>, controls: &[Control<'a>], parts| {
        let tape = new_tape(this, parts)?;
        wherever(this, outermost, controls, &|this, mask| record(this, &tape, mask))?;
        end_recording(this, &tape);
        Lowered::Ok(tape)
    };
    match &statement.kind {
        StmtKind::Forall { header, body } => {
            let mut bounds = Vec::new();
            header
                .controls
                .iter()
                .for_each(|it| it.for_each_expr(&mut |bound| bounds.push((bound, Kept::Value))));
            controls.push(Control::Indices(header, record(this, &controls, bounds)?));
            if let Some(mask) = header.mask {
                controls.push(Control::Condition(mask, record(this, &controls, vec![(mask, Kept::Value)])?));
            }
            in_stages(this, outermost, &controls, body)
        }
        StmtKind::Where { branches, otherwise } => {
            for &Branch { condition, ref body } in branches {
                let tape = record(this, &controls, vec![(condition, Kept::Value)])?;
                let chosen = [&controls[..], &[Control::Mask(condition, tape.clone(), true)]].concat();
                in_stages(this, outermost, &chosen, body)?;
                controls.push(Control::Mask(condition, tape, false));
            }
            in_stages(this, outermost, &controls, otherwise)
        }
        assignment => {
            let tape = record(this, &controls, sides(this, assignment))?;
            wherever(this, outermost, &controls, &|this, mask| {
                replay_for_the_last_time(this, &tape, |this| match mask {
                    Some(mask) => masked_statements(this, std::slice::from_ref(statement), mask),
                    None => this.statement(statement),
                })
            })
        }
    }
}

/// What an intrinsic, defined or pointer assignment evaluates before it changes anything.
fn sides(this: &Lowering, assignment: &StmtKind) -> Vec<(ExprId, Kept)> {
    let mut parts = Vec::new();
    match assignment {
        StmtKind::Call(call) => parts.extend(call.arguments.iter().flatten().map(|&it| (it, Kept::Value))),
        _ => assignment.for_each_expr(&mut |it| parts.push((it, Kept::Value))),
    }
    if matches!(assignment, StmtKind::PointerAssign { .. })
        && !matches!(this.program[parts[0].0].ty, Type::Procedure(_))
    {
        parts[1].1 = Kept::Place;
    }
    match this.program.designator(parts[0].0).filter(|target| has_vector_subscript(&target.steps)) {
        Some(target) => {
            parts.remove(0);
            target.for_each_expr(&mut |subscript| parts.push((subscript, Kept::Subscript)));
        }
        None => parts[0].1 = Kept::Place,
    }
    parts
}

fn wherever<'a>(
    this: &mut Lowering<'a>,
    outermost: Outermost<'_, 'a>,
    controls: &[Control<'a>],
    visit: Visit<'_, 'a>,
) -> Lowered<()> {
    for Control::Indices(_, tape) | Control::Condition(_, tape) | Control::Mask(_, tape, _) in controls {
        tape.rewind(this.b);
    }
    outermost(this, &|this, mask| under_controls(this, controls, mask, visit))
}

fn under_controls<'a>(
    this: &mut Lowering<'a>,
    controls: &[Control<'a>],
    mask: Option<&Array<'a>>,
    visit: Visit<'_, 'a>,
) -> Lowered<()> {
    let Some((first, rest)) = controls.split_first() else { return visit(this, mask) };
    match *first {
        Control::Indices(header, ref tape) => {
            let ranges = replay(this, tape, |this| ranges(this, header))?;
            let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
            this.ordered_loops(&trips, &mut |this, at| {
                at_indices(this, &ranges, at, |this| under_controls(this, rest, mask, visit))
            })
        }
        Control::Condition(condition, ref tape) => {
            let holds = replay(this, tape, |this| this.value(condition))?;
            this.when(holds, |this| under_controls(this, rest, mask, visit))
        }
        Control::Mask(condition, ref tape, wanted) => {
            let own = replay(this, tape, |this| this.array(condition))?;
            under_controls(this, rest, Some(&within(mask, &own, wanted)), visit)
        }
    }
}
