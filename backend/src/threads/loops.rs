//! `omp.wsloop` and `omp.simd`. A thread takes ranges of the nest's iterations, and goes through each row by row.

use super::{ask, frame, pieces, run, thread_number};
use crate::names::mark;
use crate::rewrite::motion::inline_body;
use accc_ir::{Attribute, Builder, Error, IntTest, Kind, Module, Op, Type, Value};

/// With the function's `distinct` arguments, the loop is also prepared for LLVM's optimisations.
pub(super) fn lower(module: &Module, op: Op, distinct: Option<&Vec<Value>>) -> Result<(), Error> {
    let b = Builder::before(op);
    let nest = op.find_all(Kind::OMP_LOOP_NEST).into_iter().next().expect("a wrapper holds a nest");
    let (operands, depth) = (nest.operands(), nest.body().arguments().len());
    let are = |values: &[Value], number| {
        values.iter().all(|it| it.as_int() == Some(number) && it.ty() == Type::i64())
    };
    if !are(&operands[..depth], 0) || !are(&operands[2 * depth..], 1) || nest.has("loop_inclusive") {
        return Err(Error::at(
            nest.location(),
            "accc reads only an omp.loop_nest that counts from 0 by 1, in i64",
        ));
    }
    let counts = &operands[depth..2 * depth];
    let total = counts.iter().fold(b.i64(1), |total, &count| b.mul(total, count));
    let is_vector = nest
        .parent()
        .is_some_and(|it| it.is(Kind::OMP_SIMD) && !it.has("safelen") && it.optional("if").is_none());
    let run_range = |b: Builder, first: Value, end: Value| {
        let (piece, block) = b.open_region(&[]);
        let innermost = rows(b.within(block), nest, counts, first, end);
        b.within(block).scf_yield(&[]);
        if let Some(distinct) = distinct {
            is_vector.then(|| innermost.mark(mark::INDEPENDENT));
            pieces::set_apart(module, piece, distinct);
        }
    };
    if op.is(Kind::OMP_SIMD) {
        run_range(b, b.i64(0), total);
        return Ok(());
    }
    let chunk = op.optional("chunk").map(|it| b.max(b.to_i64(it), b.i64(1)));
    let kind = op
        .attribute("schedule_kind")
        .map(Attribute::keyword)
        .filter(|it| it != "auto")
        .unwrap_or("static".into());
    if kind == "static" && !op.has("ordered") {
        share_out(module, b, total, chunk, run_range);
    } else {
        let stem = format!("GOMP_loop_{}{kind}", if op.has("ordered") { "ordered_" } else { "" });
        let chunk = (kind != "runtime").then(|| chunk.unwrap_or_else(|| b.i64((kind != "static").into())));
        let range = [(); 2].map(|()| frame(op).alloca(Type::i64()));
        let arguments = [&[b.i64(0), total, b.i64(1)], chunk.as_slice(), &range].concat();
        let (_, test, turn) = b.open_while(&[ask(module, b, &format!("{stem}_start"), &arguments)]);
        b.within(test).loop_while(test.argument(0), &[test.argument(0)]);
        let inside = b.within(turn);
        run_range(inside, inside.load(Type::i64(), range[0]), inside.load(Type::i64(), range[1]));
        inside.scf_yield(&[ask(module, inside, &format!("{stem}_next"), &range)]);
        run(module, b, "GOMP_loop_end_nowait", &[]);
    }
    if !op.has("nowait") {
        run(module, b, "GOMP_barrier", &[]);
    }
    Ok(())
}

/// The static schedule, which needs no word between the threads.
fn share_out(
    module: &Module,
    b: Builder,
    total: Value,
    chunk: Option<Value>,
    run_range: impl FnOnce(Builder, Value, Value),
) {
    let (thread, threads) =
        (thread_number(module, b), module.call(b, "omp_get_num_threads", &[], Some(Type::i32())).result());
    let threads = b.to_i64(threads);
    if let Some(chunk) = chunk {
        let chunk = b.min(chunk, b.max(total, b.i64(1)));
        b.for_each(b.mul(thread, chunk), total, b.mul(threads, chunk), |b, first| {
            run_range(b, first, b.min(b.add(first, chunk), total))
        });
    } else {
        let start =
            |thread| b.add(b.mul(thread, b.div(total, threads)), b.min(thread, b.rem(total, threads)));
        run_range(b, start(thread), start(b.add(thread, b.i64(1))));
    }
}

/// Runs the iterations `first..end` of a nest, and gives the innermost loop.
fn rows(b: Builder, nest: Op, counts: &[Value], first: Value, end: Value) -> Op {
    let (&length, outer) = counts.split_last().expect("a nest has a loop");
    let run_row = |b: Builder, from, to, outer: &[Value]| {
        b.for_each(from, to, b.i64(1), |b, at| _ = inline_body(nest, &[outer, &[at]].concat(), b))
    };
    if outer.is_empty() {
        return run_row(b, first, end, &[]);
    }
    let (divisor, mut innermost) = (b.max(length, b.i64(1)), None);
    let end_row = b.select(
        b.compare(IntTest::Lt, first, end),
        b.div(b.add(end, b.sub(divisor, b.i64(1))), divisor),
        b.i64(0),
    );
    b.for_each(b.div(first, divisor), end_row, b.i64(1), |b, row| {
        let (mut positions, mut rest) = (Vec::new(), row);
        for &count in outer[1..].iter().rev() {
            positions.insert(0, b.rem(rest, count));
            rest = b.div(rest, count);
        }
        positions.insert(0, rest);
        let start = b.mul(row, length);
        innermost = Some(run_row(
            b,
            b.max(b.sub(first, start), b.i64(0)),
            b.min(b.sub(end, start), length),
            &positions,
        ));
    });
    innermost.expect("the body has been made")
}
