//! `do`, `simd` and `sections`. Each `omp.loop_nest` counts from 0 by 1.

use super::*;
use crate::fortran::statements::loops::{Range, iteration, range};
use crate::fortran::{Binding, stored_type};

/// A construct's loops, with all that is evaluated before they start.
pub(super) struct Nest<'a> {
    construct: &'a Construct,
    ranges: Vec<Range>,
    /// Each `linear` variable with its first value and its step.
    linear: Vec<(VarId, Value, Value)>,
    unchanged: Vec<(VarId, Binding)>,
}

impl<'a> Nest<'a> {
    pub fn new(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<Self> {
        let ranges = construct.nest().iter().map(|it| range(this, &it.control)).collect::<Lowered<_>>()?;
        let mut linear = Vec::new();
        for (id, step) in construct.clauses.copies.iter().filter_map(|it| Some((it.variable, it.step?))) {
            let (first, step) = (this.variable(id)?.load(this.b), this.index(step)?);
            linear.push((id, first, this.b.convert(step, first.ty())));
        }
        let mut unchanged = Vec::new();
        let is_on_host = !this.frame.on_device;
        for &id in construct.clauses.unchanged.iter().filter(|_| is_on_host) {
            // Programs pass what is not allocated, where no iteration reads it.
            let (place, b) = (this.variable(id)?, this.b);
            let address = b.select(b.is_zero(place.address), this.slot(stored_type(place.ty)), place.address);
            unchanged.push((id, Binding::Value(place.moved_to(address).load(b))));
        }
        Ok(Nest { construct, ranges, linear, unchanged })
    }

    pub fn counts(&self) -> Vec<Value> {
        self.ranges.iter().map(|it| it.trips).collect()
    }

    pub fn total(&self, b: Builder) -> Value {
        self.ranges.iter().fold(b.i64(1), |total, it| b.mul(total, it.trips))
    }

    fn number(&self, b: Builder, positions: &[Value]) -> Value {
        self.ranges
            .iter()
            .zip(positions)
            .fold(b.i64(0), |number, (it, &at)| b.add(b.mul(number, it.trips), at))
    }

    pub fn iteration(&self, this: &mut Lowering<'a>, positions: &[Value]) -> Lowered<()> {
        let Some(&innermost) = self.construct.nest().last() else { return Ok(()) };
        let mut has_regions = false;
        walk_statements(&innermost.body, &mut |it| has_regions |= matches!(it.kind, StmtKind::Acc(_)));
        let mut values = if has_regions { Vec::new() } else { self.unchanged.clone() };
        for (range, &position) in self.ranges.iter().zip(positions) {
            let (index, variable) = (range.index(this.b, position), &this.program[range.variable]);
            match has_regions || variable.target || variable.volatile {
                true => this.variable(range.variable)?.store(this.b, index),
                false => values.push((range.variable, Binding::Value(index))),
            }
        }
        for &(id, first, step) in &self.linear {
            let (place, b) = (this.variable(id)?, this.b);
            place.store(b, b.add(first, b.mul(b.convert(self.number(b, positions), step.ty()), step)));
        }
        this.with_names(values, |this| iteration(this, innermost.id, &innermost.body))
    }

    /// For the thread that has run the last iteration, where the copies are bound.
    pub fn finish(&self, this: &mut Lowering, copies: &Copies) -> Lowered<()> {
        for Range { variable, start, step, trips } in &self.ranges {
            let (place, b) = (this.variable(*variable)?, this.b);
            place.store(b, b.add(*start, b.mul(b.convert(*trips, step.ty()), *step)));
        }
        copies.keep_last(this)
    }
}

/// `wrappers` are the operations around the nest, outermost first.
fn loop_nest<'a>(
    this: &mut Lowering<'a>,
    wrappers: &[Wrapper],
    counts: &[Value],
    body: impl FnOnce(&mut Lowering<'a>, &[Value]) -> Lowered<()>,
) -> Lowered<()> {
    let mut b = this.b;
    let operands = [vec![b.i64(0); counts.len()], counts.to_vec(), vec![b.i64(1); counts.len()]].concat();
    for wrapper in wrappers {
        let op = wrapper.start(b).flag("omp.composite", wrappers.len() > 1);
        b = b.within(op.regions(1).build().region(0).add_block(&[]));
    }
    let nest = b
        .op("omp.loop_nest")
        .operands(&operands)
        .attribute("collapse_num_loops", Attribute::i64(counts.len() as i64));
    let block = nest.regions(1).build().region(0).add_block(&vec![IrType::i64(); counts.len()]);
    this.inside(block, |this| body(this, &block.arguments()))?.1.op("omp.yield").build();
    Ok(())
}

enum Wrapper {
    Shared { schedule: Option<&'static str>, chunk: Option<Value>, ordered: bool },
    Vector,
}

impl Wrapper {
    fn start(&self, b: Builder) -> OpBuilder<'static> {
        let &Wrapper::Shared { schedule, chunk, ordered } = self else { return b.op("omp.simd") };
        (b.op("omp.wsloop").group("chunk", chunk).flag("nowait", true))
            .optional_attribute(
                "schedule_kind",
                schedule.map(|it| Attribute::parse(&format!("#omp<schedulekind {it}>"))),
            )
            .optional_attribute("ordered", ordered.then(|| Attribute::i64(0)))
    }
}

/// Whether one thread could change an original while another still copies it, or counts its iterations by it.
fn sets_what_it_reads(program: &Program, construct: &Construct) -> bool {
    let is_set = |part| {
        program
            .designator(part)
            .and_then(|it| construct.copy_of(it.base))
            .is_some_and(|it| it.sets_original())
    };
    let mut is_counted_by = false;
    let mut check = |expr| is_counted_by |= program.any_part(expr, is_set);
    construct.for_each_expr(&mut check);
    construct
        .loops(construct.clauses.depth.max(construct.clauses.ordered_depth))
        .iter()
        .for_each(|it| it.control.for_each_expr(&mut check));
    let is_copied = |it: &omp::Private| {
        let variable = &program[it.variable];
        it.last && (it.first || variable.allocatable || variable.ty.derived().is_some())
            || matches!(it.reduction, Some(omp::Reducer::Declared { .. }))
    };
    is_counted_by || construct.clauses.copies.iter().any(is_copied)
}

/// Runs `work` with the copies bound, folds the reductions, and waits for the team.
fn share<'a>(
    this: &mut Lowering<'a>,
    construct: &'a Construct,
    work: impl FnOnce(&mut Lowering<'a>, &Copies<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let clauses = &construct.clauses;
    this.scoped(|this| {
        let copies = Copies::new(this, clauses, Memory::Scope)?;
        barrier_if(this, sets_what_it_reads(this.program, construct));
        copies.bind(this, |this| work(this, &copies))?;
        copies.reduce(this, true)
    })?;
    barrier_if(this, !clauses.nowait);
    Ok(())
}

pub(super) fn shared<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    doacross::around(this, &construct.clauses, |this| shared_nest(this, construct))
}

fn shared_nest<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let (clauses, nest) = (&construct.clauses, Nest::new(this, construct)?);
    let chunk = integer(this, clauses.chunk, IrType::i64())?;
    // libomp's other schedules would end the dependences themselves, but only on threads that get an iteration.
    let (schedule, chunk) = match clauses.schedule {
        Some("runtime") if clauses.ordered_depth > 0 => (Some("static"), Some(runtime_chunk(this, &nest))),
        Some("dynamic" | "guided") if clauses.ordered_depth > 0 => {
            (Some("static"), chunk.or(Some(this.b.i64(1))))
        }
        schedule => (schedule, chunk),
    };
    let mut wrappers = vec![Wrapper::Shared { schedule, chunk, ordered: clauses.ordered }];
    wrappers.extend(clauses.is_vector.then_some(Wrapper::Vector));
    let last: Vec<_> = clauses.copies.iter().filter(|it| it.last).map(|it| it.variable).collect();
    let needs_last_thread = last.iter().any(|&it| nest.ranges.iter().all(|range| range.variable != it));
    share(this, construct, |this, copies| {
        let has_last = needs_last_thread.then(|| this.spill(this.b.bool(false)));
        loop_nest(this, &wrappers, &nest.counts(), |this, positions| {
            if let Some(has_last) = has_last {
                let b = this.b;
                let is_last =
                    b.compare(IntTest::Eq, b.add(nest.number(b, positions), b.i64(1)), nest.total(b));
                b.store(b.or(b.load(IrType::i1(), has_last), is_last), has_last);
            }
            nest.iteration(this, positions)
        })?;
        let finish = |this: &mut Lowering<'a>| nest.finish(this, copies);
        match has_last {
            Some(has_last) => this.when(this.b.load(IrType::i1(), has_last), finish),
            None if last.is_empty() => Ok(()),
            // Any thread knows where the indices end.
            None => region(this, this.b.op("omp.master"), finish),
        }
    })
}

/// The chunk of the schedule that the program has set. A `static` one without it has even shares.
fn runtime_chunk(this: &mut Lowering, nest: &Nest) -> Value {
    let [kind, chunk] = [(); 2].map(|()| this.slot(IrType::i32()));
    this.run("omp_get_schedule", &[kind, chunk]);
    let (b, threads) = (this.b, team_size(this));
    let chunk = b.to_i64(b.load(IrType::i32(), chunk));
    let share = b.div(b.add(nest.total(b), b.sub(threads, b.i64(1))), threads);
    b.select(b.compare(IntTest::Gt, chunk, b.i64(0)), chunk, share)
}

pub(super) fn simd<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let nest = Nest::new(this, construct)?;
    let copies = Copies::new(this, &construct.clauses, Memory::Scope)?;
    copies.bind(this, |this| {
        if construct.clauses.is_vector && !this.frame.on_device {
            loop_nest(this, &[Wrapper::Vector], &nest.counts(), |this, positions| {
                nest.iteration(this, positions)
            })?;
        } else {
            let fastest_first = |values: &[Value]| values.iter().rev().copied().collect::<Vec<_>>();
            this.ordered_loops(&fastest_first(&nest.counts()), &mut |this, at| {
                nest.iteration(this, &fastest_first(at))
            })?;
        }
        this.when(this.b.is_not_zero(nest.total(this.b)), |this| nest.finish(this, &copies))
    })?;
    copies.reduce(this, false)
}

pub(super) fn sections<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let (sections, wrapper) =
        (&construct.body, Wrapper::Shared { schedule: Some("dynamic"), chunk: None, ordered: false });
    share(this, construct, |this, copies| {
        loop_nest(this, &[wrapper], &[this.b.i64(sections.len() as i64)], |this, at| {
            for (number, section) in sections.iter().enumerate() {
                this.when(this.b.compare(IntTest::Eq, at[0], this.b.i64(number as i64)), |this| {
                    this.statement(section)?;
                    if number + 1 == sections.len() { copies.keep_last(this) } else { Ok(()) }
                })?;
            }
            Ok(())
        })
    })
}
