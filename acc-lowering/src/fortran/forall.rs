//! `forall`: each statement reads all that it needs, for all indices, before it stores anything.

use super::designator::has_vector_subscript;
use super::loops::Range;
use super::masked::{within, written};
use super::tape::{Kept, Tape};
use super::*;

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

impl<'a> Lowering<'a> {
    pub(super) fn forall(&mut self, header: &'a Concurrent, body: &'a [Stmt]) -> Lowered<()> {
        let mut ranges = self.ranges(header)?;
        self.fastest_first(&mut ranges, body);
        let mask = header.mask.map(|mask| self.over_indices(&ranges, mask));
        let mask = match mask {
            Some(mask) if written(self.program, body).iter().any(|&target| self.overlaps(target, &mask)) => {
                Some(Array::stored(self.copied(&mask)?))
            }
            mask => mask,
        };
        body.iter().try_for_each(|statement| {
            self.locate(statement.span);
            self.scoped(|this| this.for_all_indices(&ranges, mask.as_ref(), statement))
        })
    }

    /// The values of a scalar number or logical at each combination of the indices.
    fn over_indices(&self, ranges: &[Range], expr: ExprId) -> Array<'a> {
        let (trips, ranges) = (ranges.iter().map(|range| range.trips).collect(), ranges.to_vec());
        let mut array = Array::computed(self.program[expr].ty, trips, move |this, at| {
            this.at_indices(&ranges, at, |this| this.condition(expr)).map(Datum::Value)
        });
        array.reads = self.every_read(expr);
        array
    }

    fn for_all_indices(
        &mut self,
        ranges: &[Range],
        mask: Option<&Array<'a>>,
        statement: &'a Stmt,
    ) -> Lowered<()> {
        let statements = std::slice::from_ref(statement);
        let targets = written(self.program, statements);
        let mut reads = Vec::new();
        walk_statements(statements, &mut |inner| {
            inner.kind.for_each_expr(&mut |expr| reads.extend(self.every_read(expr)))
        });
        let crosses = |this: &Self, reads: &[overlap::Read]| {
            targets.iter().any(|&target| reads.iter().any(|&read| this.crosses_iterations(read, target)))
        };
        let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
        let each = |this: &mut Self, body: &dyn Fn(&mut Self, &[Value]) -> Lowered<()>| {
            this.element_loops(&trips, &mut |this, at| {
                let wanted = mask.map_or(Ok(this.b.bool(true)), |mask| mask.value(this, at))?;
                this.when(wanted, |this| this.at_indices(ranges, at, |this| body(this, at)))
            })
        };
        if !crosses(self, &reads) {
            return each(self, &|this, _| this.statement(statement));
        }
        if let StmtKind::Assign { target, value } = statement.kind
            && let Expr { ty, rank: 0, .. } = self.program[target]
            && is_value_type(ty)
            && !crosses(self, &self.every_read(target))
        {
            let values = self.temporary(ty, &trips)?;
            each(self, &|this, at| {
                this.value(value).map(|value| values.element(this.b, at).store(this.b, value))
            })?;
            return each(self, &|this, at| {
                this.place(target).map(|to| to.store(this.b, values.element(this.b, at).load(this.b)))
            });
        }

        if self.frame.parallel {
            return self.unsupported(
                "this statement in a parallel `forall`, since it reads what other iterations change",
            );
        }
        self.in_stages(&|this, visit| each(this, &|this, _| visit(this, None)), &[], statements)
    }

    fn in_stages(
        &mut self,
        outermost: Outermost<'_, 'a>,
        controls: &[Control<'a>],
        statements: &'a [Stmt],
    ) -> Lowered<()> {
        statements.iter().try_for_each(|statement| {
            self.locate(statement.span);
            self.scoped(|this| this.stages_of(outermost, controls.to_vec(), statement))
        })
    }

    fn stages_of(
        &mut self,
        outermost: Outermost<'_, 'a>,
        mut controls: Vec<Control<'a>>,
        statement: &'a Stmt,
    ) -> Lowered<()> {
        let record = |this: &mut Self, controls: &[Control<'a>], parts| {
            let tape = this.new_tape(parts)?;
            this.wherever(outermost, controls, &|this, mask| this.record(&tape, mask))?;
            this.end_recording(&tape);
            Lowered::Ok(tape)
        };
        match &statement.kind {
            StmtKind::Forall { header, body } => {
                let mut bounds = Vec::new();
                header
                    .controls
                    .iter()
                    .for_each(|it| it.for_each_expr(&mut |bound| bounds.push((bound, Kept::Value))));
                controls.push(Control::Indices(header, record(self, &controls, bounds)?));
                if let Some(mask) = header.mask {
                    controls
                        .push(Control::Condition(mask, record(self, &controls, vec![(mask, Kept::Value)])?));
                }
                self.in_stages(outermost, &controls, body)
            }
            StmtKind::Where { branches, otherwise } => {
                for &Branch { condition, ref body } in branches {
                    let tape = record(self, &controls, vec![(condition, Kept::Value)])?;
                    let chosen = [&controls[..], &[Control::Mask(condition, tape.clone(), true)]].concat();
                    self.in_stages(outermost, &chosen, body)?;
                    controls.push(Control::Mask(condition, tape, false));
                }
                self.in_stages(outermost, &controls, otherwise)
            }
            assignment => {
                let tape = record(self, &controls, self.sides(assignment))?;
                self.wherever(outermost, &controls, &|this, mask| {
                    this.replay_for_the_last_time(&tape, |this| match mask {
                        Some(mask) => this.masked_statements(std::slice::from_ref(statement), mask),
                        None => this.statement(statement),
                    })
                })
            }
        }
    }

    /// What an intrinsic, defined or pointer assignment evaluates before it changes anything.
    fn sides(&self, assignment: &StmtKind) -> Vec<(ExprId, Kept)> {
        let mut parts = Vec::new();
        match assignment {
            StmtKind::Call(call) => {
                parts.extend(call.arguments.iter().flatten().map(|&it| (it, Kept::Value)))
            }
            _ => assignment.for_each_expr(&mut |it| parts.push((it, Kept::Value))),
        }
        if matches!(assignment, StmtKind::PointerAssign { .. })
            && !matches!(self.program[parts[0].0].ty, Type::Procedure(_))
        {
            parts[1].1 = Kept::Place;
        }
        match self.program.designator(parts[0].0).filter(|target| has_vector_subscript(&target.steps)) {
            Some(target) => {
                parts.remove(0);
                target.for_each_expr(&mut |subscript| parts.push((subscript, Kept::Subscript)));
            }
            None => parts[0].1 = Kept::Place,
        }
        parts
    }

    fn wherever(
        &mut self,
        outermost: Outermost<'_, 'a>,
        controls: &[Control<'a>],
        visit: Visit<'_, 'a>,
    ) -> Lowered<()> {
        for Control::Indices(_, tape) | Control::Condition(_, tape) | Control::Mask(_, tape, _) in controls {
            tape.rewind(self.b);
        }
        outermost(self, &|this, mask| this.under_controls(controls, mask, visit))
    }

    fn under_controls(
        &mut self,
        controls: &[Control<'a>],
        mask: Option<&Array<'a>>,
        visit: Visit<'_, 'a>,
    ) -> Lowered<()> {
        let Some((first, rest)) = controls.split_first() else { return visit(self, mask) };
        match *first {
            Control::Indices(header, ref tape) => {
                let ranges = self.replay(tape, |this| this.ranges(header))?;
                let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
                self.ordered_loops(&trips, &mut |this, at| {
                    this.at_indices(&ranges, at, |this| this.under_controls(rest, mask, visit))
                })
            }
            Control::Condition(condition, ref tape) => {
                let holds = self.replay(tape, |this| this.value(condition))?;
                self.when(holds, |this| this.under_controls(rest, mask, visit))
            }
            Control::Mask(condition, ref tape, wanted) => {
                let own = self.replay(tape, |this| this.array(condition))?;
                self.under_controls(rest, Some(&within(mask, &own, wanted)), visit)
            }
        }
    }
}
