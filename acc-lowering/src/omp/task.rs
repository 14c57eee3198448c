//! `task` and `taskloop`. A task's copies are made before it is queued, since the originals may change or end at once.

use super::loops::Nest;
use super::*;
use crate::fortran::arrays::array::place;

/// What the clauses say of every task of a construct.
struct Launch {
    condition: Option<Value>,
    is_final: Option<Value>,
    priority: Option<Value>,
    depends: Vec<(Value, Attribute)>,
}

impl Launch {
    fn of(this: &mut Lowering, clauses: &Clauses) -> Lowered<Launch> {
        let mut depends = Vec::new();
        for it in &clauses.depends {
            let kind =
                format!("#omp<clause_task_depend(taskdepend{})>", if it.writes { "inout" } else { "in" });
            depends.push((place(this, it.object)?.address, Attribute::parse(&kind)));
        }
        Ok(Launch {
            condition: condition(this, clauses.condition)?,
            is_final: condition(this, clauses.is_final)?,
            priority: integer(this, clauses.priority, IrType::i32())?,
            depends,
        })
    }

    fn task<'a>(
        &self,
        this: &mut Lowering<'a>,
        clauses: &'a Clauses,
        body: impl FnOnce(&mut Lowering<'a>, &Copies<'a>) -> Lowered<()>,
    ) -> Lowered<()> {
        let copies = Copies::new(this, clauses, Memory::Task)?;
        let (addresses, kinds): (Vec<_>, Vec<_>) = self.depends.iter().copied().unzip();
        let op = (this.b.op("omp.task").group("if", self.condition).group("final", self.is_final))
            .group("priority", self.priority)
            .group("depend", addresses)
            .optional_attribute("depend_kinds", (!kinds.is_empty()).then(|| Attribute::array(&kinds)));
        own_region(this, op, |this| {
            copies.bind(this, |this| body(this, &copies))?;
            copies.reduce(this, true)
        })
    }
}

pub(super) fn task<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    Launch::of(this, &construct.clauses)?
        .task(this, &construct.clauses, |this, _| this.statements(&construct.body))
}

pub(super) fn taskloop<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let clauses = &construct.clauses;
    let (nest, launch) = (Nest::new(this, construct)?, Launch::of(this, clauses)?);
    let (wanted, grain) =
        (integer(this, clauses.tasks, IrType::i64())?, integer(this, clauses.chunk, IrType::i64())?);
    let (b, total) = (this.b, nest.total(this.b));
    let wanted = wanted.or(grain.map(|grain| b.div(total, b.max(grain, b.i64(1))))).unwrap_or_else(|| {
        const TASKS_FOR_EACH_THREAD: i64 = 4;
        b.mul(team_size(this), b.i64(TASKS_FOR_EACH_THREAD))
    });
    let tasks = b.min(b.max(wanted, b.i64(1)), total);
    let generate = |this: &mut Lowering<'a>| {
        this.repeat(tasks, |this, number| {
            let b = this.b;
            let [first, end] = [number, b.add(number, b.i64(1))].map(|it| share_start(b, it, tasks, total));
            launch.task(this, clauses, |this, copies| {
                this.repeat(this.b.sub(end, first), |this, turn| {
                    let (b, mut positions, mut rest) = (this.b, Vec::new(), this.b.add(first, turn));
                    for &count in nest.counts()[1..].iter().rev() {
                        positions.insert(0, b.rem(rest, count));
                        rest = b.div(rest, count);
                    }
                    positions.insert(0, rest);
                    nest.iteration(this, &positions)
                })?;
                this.when(this.b.compare(IntTest::Eq, end, total), |this| nest.finish(this, copies))
            })
        })
    };
    if clauses.nowait { generate(this) } else { region(this, b.op("omp.taskgroup"), generate) }
}
