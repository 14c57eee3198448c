//! The omp dialect to functions and calls of libomp. No later pass meets a thread: each region is a function by then, whose
//! shared data has escaped to it.
//!
//! The calls are those that GCC makes. libomp answers them too, so code of both compilers shares its teams and its locks.

mod loops;
mod outline;
mod pieces;

use crate::Options;

use crate::kernel::Operator;
use crate::multicore::extremes::keep_out_nans;
use crate::names::mark;
use crate::rewrite::motion::inline_body;
use crate::rewrite::symbols;
use accc_ir::{Attribute, Builder, Dialect, Error, Kind, Linkage, Module, Op, Type, Value};

pub(crate) fn lower(module: &Module, options: &Options) -> Result<(), Error> {
    for function in symbols::functions(module) {
        let ops: Vec<Op> =
            function.walk().into_iter().filter(|op| op.kind().dialect() == Dialect::Omp).collect();
        if let Some(threads) = ops.iter().find(|op| options.sanitize && op.is(Kind::OMP_PARALLEL)) {
            let message =
                "`-fsanitize=acc` does not follow the host's threads: compile this file without `-fopenmp`";
            return Err(Error::at(threads.location(), message));
        }
        let reduced = function.find_all(Kind::ALLOCA).into_iter().filter(|op| op.has(mark::REDUCED));
        for copy in reduced.filter(|_| options.optimisation >= 2 && !ops.is_empty()) {
            [Operator::Max, Operator::Min].into_iter().for_each(|it| keep_out_nans(copy.result(), it));
        }
        let distinct = pieces::distinct_arguments(function);
        // Other threads act at every operation but these.
        let is_quiet = |op: &Op| matches!(op.kind(), Kind::OMP_SIMD | Kind::OMP_LOOP_NEST | Kind::OMP_YIELD);
        if !ops.iter().all(is_quiet) {
            function.remove_attribute(mark::DISTINCT);
        }
        // Inner ones go first, and regions become functions last, so a loop still sees where its pointers come from.
        let (regions, others): (Vec<Op>, Vec<Op>) =
            ops.into_iter().rev().partition(|op| matches!(op.kind(), Kind::OMP_PARALLEL | Kind::OMP_TASK));
        let is_part = |op: &Op| match op.kind() {
            Kind::OMP_SIMD => op.has("omp.composite"),
            kind => matches!(kind, Kind::OMP_LOOP_NEST | Kind::OMP_YIELD | Kind::OMP_TERMINATOR),
        };
        for op in others.into_iter().filter(|op| !is_part(op)).collect::<Vec<_>>() {
            check_clauses(op)?;
            match op.kind() {
                Kind::OMP_WSLOOP | Kind::OMP_SIMD => {
                    loops::lower(module, op, (options.optimisation >= 2).then_some(&distinct))?
                }
                _ => synchronise(module, op)?,
            }
            op.erase();
        }
        for op in regions {
            check_clauses(op)?;
            outline::launch(module, op);
        }
    }
    for declaration in module.op().body().ops().into_iter().filter(|op| op.is(Kind::OMP_CRITICAL_DECLARE)) {
        const LOCK_BYTES: u64 = 32;
        let (location, ty) = (declaration.location(), Type::array(Type::i8(), LOCK_BYTES));
        let lock = module.global(location, symbols::name(declaration), ty, Linkage::Common, 8);
        let b = lock.region(0).add_block(&[]).builder(location);
        b.ret(Some(b.zero(ty)));
    }
    Ok(())
}

/// The IR of other tools may have clauses that accc's spells out.
fn check_clauses(op: Op) -> Result<(), Error> {
    let groups = ["allocate", "linear", "private", "reduction", "in_reduction", "task_reduction", "event"];
    match groups.into_iter().find(|group| !op.group(group).is_empty()) {
        Some(group) => Err(Error::at(
            op.location(),
            format!("accc does not read the `{group}` operands of {}", op.name()),
        )),
        None => Ok(()),
    }
}

/// A builder for stack memory of the thread that runs `op`.
fn frame(op: Op) -> Builder {
    let owner =
        op.ancestors().find(|it| matches!(it.kind(), Kind::OMP_PARALLEL | Kind::OMP_TASK | Kind::FUNC));
    Builder::at_start(owner.expect("code stands in a function").body(), op.location())
}

fn run(module: &Module, b: Builder, name: &str, arguments: &[Value]) {
    module.call(b, name, arguments, None);
}

/// Calls a function whose result is C's `bool`.
fn ask(module: &Module, b: Builder, name: &str, arguments: &[Value]) -> Value {
    b.is_not_zero(module.call(b, name, arguments, Some(Type::i8())).result())
}

fn thread_number(module: &Module, b: Builder) -> Value {
    b.to_i64(module.call(b, "omp_get_thread_num", &[], Some(Type::i32())).result())
}

fn synchronise(module: &Module, op: Op) -> Result<(), Error> {
    const SEQUENTIALLY_CONSISTENT: i64 = 7;
    let b = Builder::before(op);
    let between = |stem: &str, arguments: &[Value]| {
        run(module, b, &format!("{stem}_start"), arguments);
        inline_body(op, &[], b);
        run(module, b, &format!("{stem}_end"), arguments);
    };
    match op.kind() {
        Kind::OMP_BARRIER => run(module, b, "GOMP_barrier", &[]),
        Kind::OMP_TASKWAIT => run(module, b, "GOMP_taskwait", &[]),
        Kind::OMP_TASKYIELD => run(module, b, "GOMP_taskyield", &[]),
        Kind::OMP_FLUSH => {
            _ = b.op(Kind::FENCE).attribute("ordering", Attribute::i64(SEQUENTIALLY_CONSISTENT)).build()
        }
        Kind::OMP_MASTER => b.when(b.is_zero(thread_number(module, b)), |b| _ = inline_body(op, &[], b)),
        Kind::OMP_SINGLE => single(module, op),
        Kind::OMP_ORDERED_REGION => between("GOMP_ordered", &[]),
        Kind::OMP_TASKGROUP => between("GOMP_taskgroup", &[]),
        Kind::OMP_CRITICAL => match op.text("name") {
            Some(lock) => between("GOMP_critical_name", &[b.address_of(lock)]),
            None => between("GOMP_critical", &[]),
        },
        _ => return Err(Error::at(op.location(), format!("accc does not read {}", op.name()))),
    }
    Ok(())
}

fn single(module: &Module, op: Op) {
    let (b, variables) = (Builder::before(op), op.group("copyprivate"));
    if variables.is_empty() {
        b.when(ask(module, b, "GOMP_single_start", &[]), |b| _ = inline_body(op, &[], b));
    } else {
        let record = b.structure(&variables);
        let (own, theirs) = (
            frame(op).alloca(record.ty()),
            module.call(b, "GOMP_single_copy_start", &[], Some(Type::ptr())).result(),
        );
        b.when(b.is_zero(theirs), |b| {
            inline_body(op, &[], b);
            b.store(record, own);
            run(module, b, "GOMP_single_copy_end", &[own]);
        });
        b.when(b.is_not_zero(theirs), |b| {
            let (sources, copiers) =
                (b.load(record.ty(), theirs), op.attribute("copyprivate_syms").map(Attribute::elements));
            for (index, copier) in copiers.into_iter().flatten().filter_map(Attribute::as_str).enumerate() {
                run(module, b, copier, &[variables[index], b.extract(sources, index)]);
            }
        });
    }
    if !op.has("nowait") {
        run(module, b, "GOMP_barrier", &[]);
    }
}
