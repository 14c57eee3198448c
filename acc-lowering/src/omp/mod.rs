//! OpenMP's host constructs become omp operations. Private copies are plain code inside them, so they have no such clauses.

mod doacross;
mod loops;
mod private;
mod small;
mod task;
pub(crate) mod workshare;

use accc_frontend::tree::omp::{Clauses, Construct, Kind};
use accc_frontend::tree::*;
use accc_ir::{Attribute, Builder, IntTest, Linkage, OpBuilder, Type as IrType, Value};

use crate::fortran::{Lowered, Lowering};
use private::{Copies, Memory};

pub(crate) fn construct<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let (b, body) = (this.b, |this: &mut Lowering<'a>| this.statements(&construct.body));
    let alone = |name| {
        b.op(name).build();
        Ok(())
    };
    match &construct.kind {
        Kind::Parallel if let Some(plain) = small::plain_loop(this.program, construct) => {
            small::alone_if_small(this, construct, plain, |this| parallel(this, construct))
        }
        Kind::Parallel => parallel(this, construct),
        Kind::Do => loops::shared(this, construct),
        Kind::Simd => loops::simd(this, construct),
        Kind::Sections => loops::sections(this, construct),
        Kind::Section => body(this),
        Kind::Scope => {
            this.scoped(|this| Copies::new(this, &construct.clauses, Memory::Scope)?.bind(this, body))
        }
        Kind::Single | Kind::Workshare => single(this, construct),
        Kind::Task => task::task(this, construct),
        Kind::Taskloop => task::taskloop(this, construct),
        Kind::Critical(name) => {
            critical(this, name.as_ref().map(|name| format!(".gomp_critical_user_{name}")), body)
        }
        Kind::Doacross { waits } => doacross::point(this, &construct.clauses, *waits),
        Kind::Master if let Some(filter) = integer(this, construct.clauses.threads, IrType::i32())? => {
            let thread = this.ask("omp_get_thread_num", &[], IrType::i32());
            this.when(this.b.compare(IntTest::Eq, thread, filter), body)
        }
        Kind::Master => region(this, b.op("omp.master"), body),
        Kind::Ordered => region(this, b.op("omp.ordered.region"), body),
        Kind::Taskgroup => region(this, b.op("omp.taskgroup"), body),
        Kind::Barrier => alone("omp.barrier"),
        Kind::Flush => alone("omp.flush"),
        Kind::Taskwait => alone("omp.taskwait"),
        Kind::Taskyield => alone("omp.taskyield"),
    }
}

fn region<'a>(
    this: &mut Lowering<'a>,
    op: OpBuilder,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let block = op.regions(1).build().region(0).add_block(&[]);
    this.inside(block, body)?.1.op("omp.terminator").build();
    Ok(())
}

/// A region that another thread may run, on its own stack.
fn own_region<'a>(
    this: &mut Lowering<'a>,
    op: OpBuilder,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let block = op.regions(1).build().region(0).add_block(&[]);
    this.inside_with_stack(block, body)?.1.op("omp.terminator").build();
    Ok(())
}

/// A name is that of its lock, as gfortran spells it.
fn critical<'a>(
    this: &mut Lowering<'a>,
    name: Option<String>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    if let Some(name) = name.as_ref().filter(|name| this.module.symbol(name).is_none()) {
        let declaration = this.module.builder(this.b.location()).op("omp.critical.declare");
        this.module.add(declaration.attribute("sym_name", Attribute::string(name)).build());
    }
    let op = this.b.op("omp.critical").optional_attribute("name", name.as_deref().map(Attribute::symbol));
    region(this, op, body)
}

fn barrier_if(this: &Lowering, is_needed: bool) {
    is_needed.then(|| this.b.op("omp.barrier").build());
}

fn team_size(this: &Lowering) -> Value {
    this.b.to_i64(this.ask("omp_get_num_threads", &[], IrType::i32()))
}

/// Where one of several even shares of `total` starts.
fn share_start(b: Builder, number: Value, shares: Value, total: Value) -> Value {
    b.add(b.mul(number, b.div(total, shares)), b.min(number, b.rem(total, shares)))
}

fn condition(this: &mut Lowering, expr: Option<ExprId>) -> Lowered<Option<Value>> {
    expr.map(|it| this.condition(it)).transpose()
}

fn integer(this: &mut Lowering, expr: Option<ExprId>, ty: IrType) -> Lowered<Option<Value>> {
    Ok(expr.map(|it| this.index(it)).transpose()?.map(|it| this.b.convert(it, ty)))
}

fn parallel<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let clauses = &construct.clauses;
    let (condition, threads) =
        (condition(this, clauses.condition)?, integer(this, clauses.threads, IrType::i32())?);
    let masters =
        clauses.copyin.iter().map(|&id| Ok((id, this.binding(id)?))).collect::<Lowered<Vec<_>>>()?;
    let placement = clauses.placement.map(|it| Attribute::parse(&format!("#omp<procbindkind {it}>")));
    let op = this.b.op("omp.parallel").group("if", condition).group("num_threads", threads);
    own_region(this, op.optional_attribute("proc_bind_kind", placement), |this| {
        for (id, master) in &masters {
            let own = this.binding(*id)?;
            private::assign(this, *id, &own, master)?;
        }
        let copies = Copies::new(this, clauses, Memory::Scope)?;
        // No thread may change an original while another still copies it.
        let reads_original = |it: &omp::Private| matches!(it.reduction, Some(omp::Reducer::Declared { .. }));
        barrier_if(this, !masters.is_empty() || clauses.copies.iter().any(reads_original));
        copies.bind(this, |this| this.statements(&construct.body))?;
        copies.reduce(this, true)
    })
}

fn single<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let clauses = &construct.clauses;
    // The other threads learn where the one has its variables.
    let mut broadcast = Vec::new();
    for &id in &clauses.copyprivate {
        let own = this.binding(id)?;
        broadcast.push((id, this.spill(private::address_of(&own, this.b.null())), own));
    }
    let copier = Attribute::symbol(if broadcast.is_empty() { "" } else { address_copier(this)? });
    let op = (this.b.op("omp.single").group("copyprivate", broadcast.iter().map(|it| it.1)))
        .optional_attribute(
            "copyprivate_syms",
            (!broadcast.is_empty()).then(|| Attribute::array(&vec![copier; broadcast.len()])),
        )
        .flag("nowait", clauses.nowait);
    region(this, op, |this| {
        Copies::new(this, clauses, Memory::Scope)?.bind(this, |this| match construct.kind {
            Kind::Workshare => workshare::statements(this, &construct.body),
            _ => this.statements(&construct.body),
        })
    })?;
    for (id, slot, own) in &broadcast {
        let source = private::moved(own, this.b.load(IrType::ptr(), *slot));
        private::assign(this, *id, own, &source)?;
    }
    barrier_if(this, !broadcast.is_empty());
    Ok(())
}

fn address_copier(this: &mut Lowering) -> Lowered<&'static str> {
    const NAME: &str = "accc.copy_address";
    if this.module.symbol(NAME).is_none() {
        this.function(NAME, (&[IrType::ptr(); 2], None), Linkage::Internal, |this, arguments| {
            this.b.store(this.b.load(IrType::ptr(), arguments[1]), arguments[0]);
            Ok(None)
        })?;
    }
    Ok(NAME)
}
