//! The program's own loops.

use crate::fortran::checks::control::{check_loop, check_loop_variable, watches_loops};
use crate::fortran::statements::jump::{Jump, continue_in, ending_at, free_jumps, new_block, with_blocks};
use crate::fortran::*;

/// A loop control, evaluated.
#[derive(Clone, Copy)]
pub struct Range {
    pub variable: VarId,
    pub start: Value,
    pub step: Value,
    pub trips: Value,
}

impl Range {
    /// The variable's value in the iteration at `position`.
    pub fn index(&self, b: Builder, position: Value) -> Value {
        let wide = b.plus(b.to_i64(self.start), b.times(position, b.to_i64(self.step)));
        let index = b.convert(wide, self.start.ty());
        if let Some(narrowing) = index.defined_by("arith.trunci") {
            narrowing.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<nsw>"));
        }
        index
    }
}

/// How many of `start, start + step, ...` do not pass `end`, as an `i64`.
pub fn trip_count(b: Builder, start: Value, end: Value, step: Value) -> Value {
    let [start, end, step] = [start, end, step].map(|value| b.to_i64(value));
    match step.as_int() {
        Some(1) => b.extent(start, end),
        Some(-1) => b.extent(end, start),
        _ => b.max(b.div(b.add(b.sub(end, start), step), step), b.i64(0)),
    }
}

pub fn range(this: &mut Lowering, control: &LoopControl) -> Lowered<Range> {
    this.scoped(|this| {
        let (start, end) = (this.value(control.start)?, this.value(control.end)?);
        let step = this.value(control.step)?;
        check_loop(this, control.variable, end, step)?;
        let fixed = this.program.fixed_trips(control).filter(|_| !this.options.integers_wrap);
        let trips = fixed.map_or_else(|| trip_count(this.b, start, end, step), |trips| this.b.i64(trips));
        Ok(Range { variable: control.variable, start, step, trips })
    })
}

/// Runs `body` for each value of a loop variable, which then holds the first value that was not run.
/// `alone` says that nothing in the body needs the variable's own address.
pub fn counted<'a>(
    this: &mut Lowering<'a>,
    control: &LoopControl,
    alone: bool,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let range = range(this, control)?;
    let variable = &this.program[range.variable];
    let home = match variable.storage {
        Storage::Index => None,
        _ => Some(this.variable(range.variable)?),
    };
    let in_register =
        home.is_none() || alone && !variable.target && !variable.volatile && !watches_loops(this);
    let span = this.span;
    this.repeat(range.trips, |this, position| {
        let index = range.index(this.b, position);
        let binding = (range.variable, Binding::Value(index));
        match &home {
            Some(home) => {
                home.store(this.b, index);
                this.with_bindings(in_register.then_some(binding), body)?
            }
            None => this.with_names(vec![binding], body)?,
        }
        home.iter().try_for_each(|home| check_loop_variable(this, span, range.variable, home, |_| index))
    })?;
    if let Some(home) = home {
        let b = this.b;
        home.store(b, b.add(range.start, b.mul(b.convert(range.trips, range.step.ty()), range.step)));
    }
    Ok(())
}

/// One iteration of the loop `id`, which `cycle` ends.
pub fn iteration<'a>(this: &mut Lowering<'a>, id: LoopId, body: &'a [Stmt]) -> Lowered<()> {
    let jumps = free_jumps(body);
    if !jumps.contains(&Jump::Cycle(id)) {
        return this.statements(body);
    }
    with_blocks(this, jumps.len() == 1, |this| ending_at(this, Jump::Cycle(id), |this| this.statements(body)))
}

pub fn do_loop<'a>(
    this: &mut Lowering<'a>,
    statement: &'a Stmt,
    Do { id, control, body }: &'a Do,
) -> Lowered<()> {
    if free_jumps(body).iter().all(|&jump| jump == Jump::Cycle(*id)) {
        let mut alone = true;
        walk_statements(body, &mut |inner| alone &= !matches!(inner.kind, StmtKind::Acc(_)));
        return counted(this, control, alone, |this| iteration(this, *id, body));
    }
    let range = range(this, control)?;
    let home = this.variable(range.variable)?;
    home.store(this.b, range.start);
    let left = this.spill(range.trips);
    let more = |this: &mut Lowering<'a>| {
        Ok(this.b.compare(IntTest::Gt, this.b.load(IrType::i64(), left), this.b.i64(0)))
    };
    loop_of_blocks(this, statement, *id, more, |this| {
        iteration(this, *id, body)?;
        let expected = |b: Builder| range.index(b, b.minus(range.trips, b.load(IrType::i64(), left)));
        check_loop_variable(this, statement.span, range.variable, &home, expected)?;
        let b = this.b;
        b.store(b.minus(b.load(IrType::i64(), left), b.i64(1)), left);
        home.store(b, b.plus(home.load(b), range.step));
        Ok(())
    })
}

pub fn while_loop<'a>(
    this: &mut Lowering<'a>,
    statement: &'a Stmt,
    id: LoopId,
    condition: Option<ExprId>,
    body: &'a [Stmt],
) -> Lowered<()> {
    let more = |this: &mut Lowering<'a>| {
        this.locate(statement.span);
        condition.map_or(Ok(this.b.bool(true)), |condition| this.condition(condition))
    };
    if free_jumps(body).iter().any(|&jump| jump != Jump::Cycle(id)) {
        return loop_of_blocks(this, statement, id, more, |this| iteration(this, id, body));
    }
    let (_, test, each) = this.b.open_while(&[]);
    let (more, end) = this.inside(test, more)?;
    end.loop_while(more, &[]);
    this.inside(each, |this| iteration(this, id, body))?.1.scf_yield(&[]);
    Ok(())
}

/// A loop that something jumps out of.
fn loop_of_blocks<'a>(
    this: &mut Lowering<'a>,
    statement: &'a Stmt,
    id: LoopId,
    more: impl FnOnce(&mut Lowering<'a>) -> Lowered<Value>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    with_blocks(this, free_jumps(std::slice::from_ref(statement)).is_empty(), |this| {
        ending_at(this, Jump::Exit(id), |this| {
            let [test, each, done] = [(); 3].map(|()| new_block(this.b));
            continue_in(this, test);
            let more = more(this)?;
            this.b.branch_if(more, each, done);
            this.b = this.b.within(each);
            body(this)?;
            this.b.branch(test, &[]);
            this.b = this.b.within(done);
            Ok(())
        })
    })
}

pub fn ranges(this: &mut Lowering, header: &Concurrent) -> Lowered<Vec<Range>> {
    header.controls.iter().map(|control| range(this, control)).collect()
}

/// Runs `body` with the index variables bound to their values at these positions.
pub fn at_indices<'a, T>(
    this: &mut Lowering<'a>,
    ranges: &[Range],
    positions: &[Value],
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let b = this.b;
    let bind = |(range, &position): (&Range, _)| (range.variable, Binding::Value(range.index(b, position)));
    let values = ranges.iter().zip(positions).map(bind);
    this.with_names(values.collect(), body)
}

pub fn do_concurrent<'a>(this: &mut Lowering<'a>, concurrent: &'a DoConcurrent) -> Lowered<()> {
    let DoConcurrent { id, header, body, .. } = concurrent;
    if free_jumps(body).iter().any(|&jump| jump != Jump::Cycle(*id)) {
        return this.unsupported("a jump out of `do concurrent`");
    }
    let mut ranges = ranges(this, header)?;
    fastest_first(this, &mut ranges, body);
    let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
    this.ordered_loops(&trips, &mut |this, at| {
        at_indices(this, &ranges, at, |this| {
            let wanted = header.mask.map_or(Ok(this.b.bool(true)), |mask| this.condition(mask))?;
            this.when(wanted, |this| iteration(this, *id, body))
        })
    })
}

/// Orders the indices by how often each is in an array's first subscript; the last written breaks ties.
pub fn fastest_first(this: &Lowering, ranges: &mut [Range], body: &[Stmt]) {
    let program = this.program;
    let mut uses: HashMap<VarId, usize> = HashMap::new();
    program.walk_block_exprs(body, &mut |expr| {
        for step in program.designator(expr).map_or(&[][..], |designator| &designator.steps) {
            if let Step::Element(indices) = step {
                program.walk_expr(indices[0], &mut |inner| {
                    program
                        .whole_variable(inner)
                        .into_iter()
                        .for_each(|it| *uses.entry(it).or_default() += 1);
                });
            }
        }
    });
    ranges.reverse();
    ranges.sort_by_key(|range| std::cmp::Reverse(uses.get(&range.variable).copied()));
}
