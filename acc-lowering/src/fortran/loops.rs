//! Loops: over array elements, and the program's own.

use super::jump::{Jump, free_jumps};
use super::*;

/// A scalar that every iteration of a loop nest combines its contribution with.
#[derive(Clone)]
pub(crate) struct Accumulator {
    pub operation: ReduceOp,
    pub place: Place,
}

/// The body of a loop nest: it gets the indices, fastest first, which are `i64` and count from 0.
pub(crate) type Body<'b, 'a> = &'b mut dyn FnMut(&mut Lowering<'a>, &[Value]) -> Lowered<()>;

pub(crate) type ReducingBody<'b, 'a> =
    &'b mut dyn FnMut(&mut Lowering<'a>, &[Value], Option<&Place>) -> Lowered<()>;

/// A loop control, evaluated.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub variable: VarId,
    pub start: Value,
    pub step: Value,
    pub trips: Value,
}

impl Range {
    /// The variable's value in the iteration at `position`.
    fn index(&self, b: Builder, position: Value) -> Value {
        let wide = b.plus(b.to_i64(self.start), b.times(position, b.to_i64(self.step)));
        let index = b.convert(wide, self.start.ty());
        if let Some(narrowing) = index.defined_by("arith.trunci") {
            narrowing.set_attribute("overflowFlags", Attribute::parse("#arith.overflow<nsw>"));
        }
        index
    }
}

impl<'a> Lowering<'a> {
    /// A loop over `0..count`, in order.
    pub fn repeat(
        &mut self,
        count: Value,
        body: impl FnOnce(&mut Self, Value) -> Lowered<()>,
    ) -> Lowered<()> {
        self.carrying(count, &[], |this, index, _| body(this, index).map(|()| Vec::new())).map(drop)
    }

    /// A loop over `0..count` whose body turns the carried values into the next ones.
    pub(super) fn carrying(
        &mut self,
        count: Value,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Lowered<Vec<Value>>,
    ) -> Lowered<Vec<Value>> {
        let (op, block) = self.b.open_for(self.b.i64(0), count, self.b.i64(1), initial);
        let arguments = block.arguments();
        let (next, end) = self.inside(block, |this| body(this, arguments[0], &arguments[1..]))?;
        end.scf_yield(&next);
        Ok(op.results())
    }

    /// The first index in `0..count` at which `found` holds, or else `count`.
    pub(super) fn search(
        &mut self,
        count: Value,
        found: impl FnOnce(&mut Self, Value) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let (op, test, advance) = self.b.open_while(&[self.b.i64(0)]);
        let index = test.argument(0);
        let (more, end) = self.inside(test, |this| {
            let within = this.b.compare(IntTest::Lt, index, count);
            this.value_if(within, |this| found(this, index).map(|it| this.b.not(it)), this.b.bool(false))
        })?;
        end.loop_while(more, &[index]);
        let b = self.b.within(advance);
        b.scf_yield(&[b.plus(advance.argument(0), b.i64(1))]);
        Ok(op.result())
    }

    /// The one loop nest over independent array elements.
    pub fn element_loops(&mut self, extents: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        self.reducing_loops(extents, None, &mut |this, at, _| body(this, at))
    }

    /// A nest whose iterations are independent but for an accumulator. The body gets the place to combine into.
    pub fn reducing_loops(
        &mut self,
        extents: &[Value],
        accumulator: Option<&Accumulator>,
        body: ReducingBody<'_, 'a>,
    ) -> Lowered<()> {
        if self.frame.parallel && !extents.is_empty() {
            return self.sequentially(|this| crate::acc::element_loops(this, extents, accumulator, body));
        }
        self.ordered_loops(extents, &mut |this, at| body(this, at, accumulator.map(|it| &it.place)))
    }

    /// A loop nest in array element order.
    pub fn ordered_loops(&mut self, extents: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        self.sequentially(|this| this.nest(extents, &[], body))
    }

    fn nest(&mut self, extents: &[Value], outer: &[Value], body: Body<'_, 'a>) -> Lowered<()> {
        match extents.split_last() {
            None => self.scoped(|this| body(this, outer)),
            Some((&extent, inner)) => {
                self.repeat(extent, |this, index| this.nest(inner, &[&[index], outer].concat(), body))
            }
        }
    }

    /// How many of `start, start + step, ...` do not pass `end`, as an `i64`.
    pub fn trip_count(&self, start: Value, end: Value, step: Value) -> Value {
        let b = self.b;
        let [start, end, step] = [start, end, step].map(|value| b.to_i64(value));
        match step.as_int() {
            Some(1) => b.extent(start, end),
            Some(-1) => b.extent(end, start),
            _ => b.max(b.div(b.add(b.sub(end, start), step), step), b.i64(0)),
        }
    }

    pub(super) fn range(&mut self, control: &LoopControl) -> Lowered<Range> {
        self.scoped(|this| {
            let (start, end) = (this.value(control.start)?, this.value(control.end)?);
            let step = this.value(control.step)?;
            this.check_loop(control.variable, end, step)?;
            Ok(Range { variable: control.variable, start, step, trips: this.trip_count(start, end, step) })
        })
    }

    /// Runs `body` for each value of a loop variable, which then holds the first value that was not run.
    /// `alone` says that nothing in the body needs the variable's own address.
    pub(super) fn counted(
        &mut self,
        control: &LoopControl,
        alone: bool,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let range = self.range(control)?;
        let variable = &self.program[range.variable];
        let home = match variable.storage {
            Storage::Index => None,
            _ => Some(self.variable(range.variable)?),
        };
        let in_register =
            home.is_none() || alone && !variable.target && !variable.volatile && !self.watches_loops();
        let span = self.span;
        self.repeat(range.trips, |this, position| {
            let index = range.index(this.b, position);
            if let Some(home) = &home {
                home.store(this.b, index);
            }
            this.with_bindings(in_register.then_some((range.variable, Binding::Value(index))), body)?;
            home.iter().try_for_each(|home| this.check_loop_variable(span, range.variable, home, |_| index))
        })?;
        if let Some(home) = home {
            let b = self.b;
            home.store(b, b.add(range.start, b.mul(b.convert(range.trips, range.step.ty()), range.step)));
        }
        Ok(())
    }

    /// One iteration of the loop `id`, which `cycle` ends.
    pub fn iteration(&mut self, id: LoopId, body: &'a [Stmt]) -> Lowered<()> {
        let jumps = free_jumps(body);
        if !jumps.contains(&Jump::Cycle(id)) {
            return self.statements(body);
        }
        self.with_blocks(jumps.len() == 1, |this| {
            this.ending_at(Jump::Cycle(id), |this| this.statements(body))
        })
    }

    pub(super) fn do_loop(&mut self, statement: &'a Stmt, Do { id, control, body }: &'a Do) -> Lowered<()> {
        if free_jumps(body).iter().all(|&jump| jump == Jump::Cycle(*id)) {
            let mut alone = true;
            walk_statements(body, &mut |inner| alone &= !matches!(inner.kind, StmtKind::Acc(_)));
            return self.counted(control, alone, |this| this.iteration(*id, body));
        }
        let range = self.range(control)?;
        let home = self.variable(range.variable)?;
        home.store(self.b, range.start);
        let left = self.spill(range.trips);
        let more = |this: &mut Self| {
            Ok(this.b.compare(IntTest::Gt, this.b.load(IrType::i64(), left), this.b.i64(0)))
        };
        self.loop_of_blocks(statement, *id, more, |this| {
            this.iteration(*id, body)?;
            let expected = |b: Builder| range.index(b, b.minus(range.trips, b.load(IrType::i64(), left)));
            this.check_loop_variable(statement.span, range.variable, &home, expected)?;
            let b = this.b;
            b.store(b.minus(b.load(IrType::i64(), left), b.i64(1)), left);
            home.store(b, b.plus(home.load(b), range.step));
            Ok(())
        })
    }

    pub(super) fn while_loop(
        &mut self,
        statement: &'a Stmt,
        id: LoopId,
        condition: Option<ExprId>,
        body: &'a [Stmt],
    ) -> Lowered<()> {
        let more = |this: &mut Self| {
            this.locate(statement.span);
            condition.map_or(Ok(this.b.bool(true)), |condition| this.condition(condition))
        };
        if free_jumps(body).iter().any(|&jump| jump != Jump::Cycle(id)) {
            return self.loop_of_blocks(statement, id, more, |this| this.iteration(id, body));
        }
        let (_, test, each) = self.b.open_while(&[]);
        let (more, end) = self.inside(test, more)?;
        end.loop_while(more, &[]);
        self.inside(each, |this| this.iteration(id, body))?.1.scf_yield(&[]);
        Ok(())
    }

    /// A loop that something jumps out of.
    fn loop_of_blocks(
        &mut self,
        statement: &'a Stmt,
        id: LoopId,
        more: impl FnOnce(&mut Self) -> Lowered<Value>,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.with_blocks(free_jumps(std::slice::from_ref(statement)).is_empty(), |this| {
            this.ending_at(Jump::Exit(id), |this| {
                let [test, each, done] = [(); 3].map(|()| this.new_block());
                this.continue_in(test);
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

    pub(super) fn ranges(&mut self, header: &Concurrent) -> Lowered<Vec<Range>> {
        header.controls.iter().map(|control| self.range(control)).collect()
    }

    /// Runs `body` with the index variables bound to their values at these positions.
    pub(super) fn at_indices<T>(
        &mut self,
        ranges: &[Range],
        positions: &[Value],
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let b = self.b;
        let bind =
            |(range, &position): (&Range, _)| (range.variable, Binding::Value(range.index(b, position)));
        let values = ranges.iter().zip(positions).map(bind);
        self.with_bindings(values.collect::<Vec<_>>(), body)
    }

    pub(super) fn do_concurrent(&mut self, concurrent: &'a DoConcurrent) -> Lowered<()> {
        let DoConcurrent { id, header, body, .. } = concurrent;
        if free_jumps(body).iter().any(|&jump| jump != Jump::Cycle(*id)) {
            return self.unsupported("a jump out of `do concurrent`");
        }
        let mut ranges = self.ranges(header)?;
        self.fastest_first(&mut ranges, body);
        let trips: Vec<_> = ranges.iter().map(|range| range.trips).collect();
        self.ordered_loops(&trips, &mut |this, at| {
            this.at_indices(&ranges, at, |this| {
                let wanted = header.mask.map_or(Ok(this.b.bool(true)), |mask| this.condition(mask))?;
                this.when(wanted, |this| this.iteration(*id, body))
            })
        })
    }

    /// Orders the indices by how often each is in an array's first subscript; the last written breaks ties.
    pub(super) fn fastest_first(&self, ranges: &mut [Range], body: &[Stmt]) {
        let program = self.program;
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
}
