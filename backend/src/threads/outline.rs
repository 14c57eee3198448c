//! `omp.parallel` and `omp.task` become functions of one record, which holds the values that they take from outside.

use super::{frame, run};
use crate::rewrite::motion::{function_of, inline_body, sink, substitute};
use crate::rewrite::{notes, symbols};
use accc_ir::{Attribute, Builder, Kind, Linkage, Module, Op, Type, Value};

/// The values that `region` takes from outside, after it has got its own copies of the constants.
pub(super) fn captures(module: &Module, region: Op) -> Vec<Value> {
    // Each thread finds another address for a `threadprivate` variable.
    let is_of_thread = |op: Op| {
        symbols::reference(op)
            .and_then(|(_, name)| module.symbol(name))
            .is_some_and(|it| it.has("thread_local_"))
    };
    sink(region, |op| op.is(Kind::CONSTANT) || op.kind().is_llvm_constant() && !is_of_thread(op));
    let is_used_inside =
        |value: &Value| value.users().into_iter().any(|user| user != region && region.contains(user));
    region.captures().into_iter().filter(is_used_inside).collect()
}

/// Moves the code of `region` into a new function. `receive` gives it the `captured` values from its arguments.
pub(super) fn outline(
    module: &Module,
    region: Op,
    (suffix, parameters): (&str, &[Type]),
    captured: &[Value],
    receive: impl FnOnce(Builder, &[Value]) -> Vec<Value>,
) -> Op {
    let name = module.unused_name(&format!("{}.{suffix}", symbols::name(function_of(region))));
    let (function, entry) = module.define(region.location(), &name, parameters, None, Linkage::Internal);
    let b = entry.builder(region.location());
    let received = receive(b, &entry.arguments());
    substitute(&region.walk()[1..], &captured.iter().copied().zip(received).collect());
    // Stack memory belongs in the entry block, which the region's own may not become.
    for alloca in region.body().ops().into_iter().filter(|op| op.is(Kind::ALLOCA)) {
        if let Some(count) = alloca.operand(0).as_int() {
            alloca.set_operand(0, b.i64(count));
            b.insert(alloca);
        }
    }
    inline_body(region, &[], b);
    b.ret(None);
    function
}

pub(super) fn launch(module: &Module, op: Op) {
    // A debugger finds all shared variables there, used or not.
    let start = Builder::at_start(op.body(), op.location());
    for note in notes::before(op, function_of(op)) {
        start.insert(note.duplicate()).set_location(op.location());
    }
    let (b, captured) = (Builder::before(op), captures(module, op));
    let contents = b.structure(&[&captured[..], &[b.i64(0)]].concat());
    let record = frame(op).alloca(contents.ty());
    b.store(contents, record);
    let suffix = if op.is(Kind::OMP_TASK) { "task" } else { "parallel" };
    let function = outline(module, op, (suffix, &[Type::ptr()]), &captured, |b, arguments| {
        let contents = b.load(contents.ty(), arguments[0]);
        (0..captured.len()).map(|field| b.extract(contents, field)).collect()
    });
    let (function, condition) =
        (b.address_of(symbols::name(function)), op.optional("if").unwrap_or_else(|| b.bool(true)));
    if op.is(Kind::OMP_TASK) {
        let (flags, depends) = (task_flags(op), dependences(op));
        let (bytes, priority) =
            (b.i64(contents.ty().size() as i64), op.optional("priority").unwrap_or_else(|| b.i32(0)));
        let condition = b.convert(condition, Type::i32());
        run(
            module,
            b,
            "GOMP_task",
            &[function, record, b.null(), bytes, b.i64(16), condition, flags, depends, priority, b.null()],
        );
    } else {
        let threads = op.optional("num_threads").map_or_else(|| b.i32(0), |it| b.convert(it, Type::i32()));
        let placement = match op.attribute("proc_bind_kind").map(Attribute::keyword).as_deref() {
            None => 0,
            Some("close") => 3,
            Some("spread") => 4,
            Some(_) => 2,
        };
        run(
            module,
            b,
            "GOMP_parallel",
            &[function, record, b.select(condition, threads, b.i32(1)), b.i32(placement)],
        );
    }
    op.erase();
}

fn task_flags(task: Op) -> Value {
    const FINAL: i32 = 2;
    const DEPEND: i32 = 8;
    const PRIORITY: i32 = 16;
    let b = Builder::before(task);
    let given =
        [("depend", DEPEND), ("priority", PRIORITY)].into_iter().filter(|it| task.optional(it.0).is_some());
    let flags: i32 = given.map(|it| it.1).sum();
    task.optional("final").map_or_else(|| b.i32(flags), |it| b.select(it, b.i32(flags | FINAL), b.i32(flags)))
}

/// How many there are, how many of them write, and their addresses, those that write first.
fn dependences(task: Op) -> Value {
    let (b, kinds) =
        (Builder::before(task), task.attribute("depend_kinds").map(Attribute::elements).unwrap_or_default());
    if kinds.is_empty() {
        return b.null();
    }
    let mut list: Vec<_> = task
        .group("depend")
        .into_iter()
        .zip(kinds)
        .map(|(it, kind)| (kind.to_string().contains("taskdependin)"), it))
        .collect();
    list.sort_by_key(|it| it.0);
    let counts = [list.len(), list.iter().filter(|it| !it.0).count()].map(|count| b.i64(count as i64));
    let words = b.structure(&counts.into_iter().chain(list.iter().map(|it| it.1)).collect::<Vec<_>>());
    let address = frame(task).alloca(words.ty());
    b.store(words, address);
    address
}
