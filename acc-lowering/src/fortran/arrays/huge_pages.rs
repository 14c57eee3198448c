//! Sweeps over large arrays miss the TLB far less on huge pages, which Linux often gives only to those who ask. But
//! touching one byte then takes 2 MB. So a program asks only for memory most of which it is about to write.

use crate::fortran::statements::jump::free_jumps;
use crate::fortran::statements::loops::trip_count;
use crate::fortran::values::global::zeroed_global;
use crate::fortran::*;

const LEAST_BYTES: i64 = 4 << 20;
const PAGE: i64 = 4096;
const MADV_HUGEPAGE: i32 = 14;
/// Pages are made when they are first written, so a procedure's later assignments to an array add nothing.
const SWEEPS_OF_ONE_ARRAY: usize = 2;
const REMEMBERED_ADDRESSES: i64 = 251;

type Path<'a> = (VarId, &'a [Step]);

/// An assignment that runs for all the indices of the loops around it.
struct Sweep<'a> {
    target: ExprId,
    loops: Vec<&'a LoopControl>,
}

fn find_sweeps<'a>(statement: &'a Stmt, loops: &[&'a LoopControl], found: &mut Vec<Sweep<'a>>) {
    let (controls, body) = match &statement.kind {
        &StmtKind::Assign { target, .. } => return found.push(Sweep { target, loops: loops.to_vec() }),
        StmtKind::Do(Do { control, body, .. }) => (std::slice::from_ref(control), body),
        StmtKind::DoConcurrent(it) if it.header.mask.is_none() => (&it.header.controls[..], &it.body),
        StmtKind::Acc(it)
            if matches!(it.kind, acc::Kind::Compute(_) | acc::Kind::Loop | acc::Kind::ArraySyntax) =>
        {
            (&[][..], &it.body)
        }
        StmtKind::Omp(it) if matches!(it.kind, omp::Kind::Parallel | omp::Kind::Do | omp::Kind::Simd) => {
            (&[][..], &it.body)
        }
        _ => return,
    };
    if free_jumps(body).is_empty() {
        let loops: Vec<_> = loops.iter().copied().chain(controls).collect();
        body.iter().for_each(|inner| find_sweeps(inner, &loops, found));
    }
}

fn wants_huge_pages(this: &Lowering) -> bool {
    let is_pure = this.frame.procedure.is_some_and(|id| this.program[id].pure);
    this.options.huge_pages && !this.frame.on_device && !is_pure && !this.options.checks.pointers
}

/// Before a contiguous array is given all its values.
pub fn announce_filling(this: &mut Lowering, array: &Place) -> Lowered<()> {
    if !wants_huge_pages(this) || array.dims.is_empty() {
        return Ok(());
    }
    let (b, bytes) = (this.b, array.bytes(this.b));
    this.when(b.compare(IntTest::Ge, bytes, b.i64(LEAST_BYTES)), |this| {
        advise(this, array.address, bytes, false)
    })
}

/// Before a statement, for each array that it sweeps.
pub fn announce_sweeps<'a>(this: &mut Lowering<'a>, statement: &'a Stmt) -> Lowered<()> {
    if !wants_huge_pages(this) {
        return Ok(());
    }
    let (mut sweeps, is_region) = (Vec::new(), matches!(statement.kind, StmtKind::Acc(_) | StmtKind::Omp(_)));
    find_sweeps(statement, &[], &mut sweeps);
    for Sweep { target, mut loops } in sweeps {
        let Some((array, subscripts)) = swept_array(this, target) else { continue };
        let outermost = loops.first().map(|control| control.variable);
        let indices: Vec<_> = loops.iter().map(|control| control.variable).collect();
        loops.retain(|control| mentions(this, target, &[control.variable]));
        // A loop that only repeats the sweep may be what allocates its array.
        let starts_here = is_region || loops.first().map(|control| control.variable) == outermost;
        let is_single = loops.is_empty() && this.program[target].rank == 0;
        if starts_here
            && !is_single
            && is_foreseeable(this, &subscripts, &loops, &indices)
            && is_among_first(this, target)
        {
            announce_sweep(this, array, &subscripts, &loops, is_region)?;
        }
    }
    Ok(())
}

/// The path of an array that may be large and can be reached whatever the program's state, and its subscripts.
fn swept_array<'a>(this: &Lowering<'a>, target: ExprId) -> Option<(Path<'a>, Vec<Subscript>)> {
    let Designator { base, steps } = this.program.designator(target)?;
    let (path, subscripts) = match &steps[..] {
        [path @ .., Step::Element(indices)] => {
            (path, indices.iter().copied().map(Subscript::Index).collect())
        }
        [path @ .., Step::Section(subscripts)] => (path, subscripts.clone()),
        path => (
            path,
            vec![
                Subscript::Range { lower: None, upper: None, stride: None };
                this.program[target].rank.into()
            ],
        ),
    };
    let entity = always_reachable(this, *base, path)?;
    let is_small = !entity.is_descriptor()
        && this.program.entity_layout(entity).is_some_and(|layout| layout.size < LEAST_BYTES as u64);
    (entity.rank() > 0 && !is_small).then_some(((*base, path), subscripts))
}

fn always_reachable<'a>(this: &Lowering<'a>, base: VarId, path: &[Step]) -> Option<&'a Entity> {
    let (program, variable) = (this.program, &this.program[base]);
    let is_static = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
    if variable.optional || variable.volatile || !(is_static || this.frame.bindings.contains_key(&base)) {
        return None;
    }
    path.iter().try_fold(&variable.entity, |entity, step| match *step {
        Step::Component { of, index } if !entity.is_descriptor() && entity.rank() == 0 => {
            Some(&program[of].components[index].entity)
        }
        _ => None,
    })
}

fn mentions(this: &Lowering, expr: ExprId, variables: &[VarId]) -> bool {
    this.program
        .any_part(expr, |part| this.program.whole_variable(part).is_some_and(|id| variables.contains(&id)))
}

/// Whether evaluating it ahead of its time can neither fault nor be noticed.
fn is_harmless(this: &Lowering, expr: ExprId, indices: &[VarId]) -> bool {
    let program = this.program;
    let all = |parts: &[ExprId]| parts.iter().all(|&part| is_harmless(this, part, indices));
    let entity = |expr| program.designator(expr).and_then(|it| always_reachable(this, it.base, &it.steps));
    match program[expr].kind {
        _ if !matches!(program[expr].ty, Type::Integer(_)) => false,
        ExprKind::Constant(_) => true,
        ExprKind::Designator(ref it) => {
            indices.contains(&it.base) || entity(expr).is_some_and(|it| !it.is_descriptor())
        }
        ExprKind::Unary(_, operand) | ExprKind::Convert(operand) | ExprKind::Parentheses(operand) => {
            all(&[operand])
        }
        ExprKind::Binary(BinaryOp::Divide, left, right) => program.integer(right) > Some(0) && all(&[left]),
        ExprKind::Binary(_, left, right) => all(&[left, right]),
        ExprKind::Intrinsic(Intrinsic::Size | Intrinsic::Lbound | Intrinsic::Ubound, ref arguments) => {
            let mut given = arguments.iter().flatten();
            given.next().is_some_and(|&array| program[array].rank != ASSUMED_RANK && entity(array).is_some())
                && given.all(|&dim| program.integer(dim).is_some())
        }
        _ => false,
    }
}

/// Whether the indices of the sweep form a box that can be measured before the outermost of the loops starts.
fn is_foreseeable(
    this: &Lowering,
    subscripts: &[Subscript],
    loops: &[&LoopControl],
    indices: &[VarId],
) -> bool {
    let is_fixed = |bound: ExprId| is_harmless(this, bound, &[]) && !mentions(this, bound, indices);
    let is_step = |step: ExprId| this.program.integer(step).is_some_and(|step| step != 0);
    loops.iter().all(|control| is_fixed(control.start) && is_fixed(control.end) && is_step(control.step))
        && subscripts.iter().all(|subscript| match *subscript {
            Subscript::Index(index) => is_harmless(this, index, indices),
            Subscript::Range { lower, upper, stride } => {
                lower.into_iter().chain(upper).all(is_fixed) && stride.is_none_or(is_step)
            }
            Subscript::Vector(_) => false,
        })
}

fn is_among_first(this: &mut Lowering, target: ExprId) -> bool {
    let array = |expr| {
        swept_array(this, expr)
            .map(|((base, path), _)| always_reachable(this, base, path).map(std::ptr::from_ref))
    };
    let this_one = array(target);
    let earlier = this.frame.swept.iter().filter(|&&other| array(other) == this_one).count();
    let is_new = earlier < SWEEPS_OF_ONE_ARRAY && !this.frame.swept.contains(&target);
    this.frame.swept.extend(is_new.then_some(target));
    is_new
}

fn announce_sweep<'a>(
    this: &mut Lowering<'a>,
    (base, path): Path<'a>,
    subscripts: &[Subscript],
    loops: &[&LoopControl],
    is_region: bool,
) -> Lowered<()> {
    let array = this.path(base, path)?;
    let (mut counts, mut corners) = (vec![array.size], [Vec::new(), Vec::new()]);
    for control in loops {
        let ends = [this.value(control.start)?, this.value(control.end)?];
        let step = this.value(control.step)?;
        counts.push(trip_count(this.b, ends[0], ends[1], step));
        corners
            .iter_mut()
            .zip(ends)
            .for_each(|(corner, end)| corner.push((control.variable, Binding::Value(end))));
    }
    let mut ranges = Vec::new();
    for (subscript, dim) in subscripts.iter().zip(&array.dims) {
        let &Subscript::Range { lower, upper, stride } = subscript else {
            ranges.push([dim.lower; 2]);
            continue;
        };
        let ends = [this.index_or(lower, dim.lower)?, this.index_or(upper, this.upper_bound(dim))?];
        let step = this.index_or(stride, this.b.i64(1))?;
        counts.push(trip_count(this.b, ends[0], ends[1], step));
        ranges.push(ends);
    }
    // What is unallocated has any bounds, so nothing here may promise not to overflow.
    let b = this.b;
    let written = counts.into_iter().fold(b.i64(1), |product, count| b.mul(product, count));
    let is_large = b.compare(IntTest::Ge, written, b.i64(LEAST_BYTES));
    let is_large = if array.descriptor.is_some() {
        b.select(b.is_zero(array.address), b.bool(false), is_large)
    } else {
        is_large
    };
    this.when(is_large, |this| {
        let (mut start, mut span) = (this.b.i64(0), array.size);
        for ((subscript, dim), &range) in subscripts.iter().zip(&array.dims).zip(&ranges) {
            let mut ends = range;
            if let &Subscript::Index(index) = subscript {
                for (end, corner) in ends.iter_mut().zip(&corners) {
                    *end = this.with_bindings(corner.clone(), |this| this.value(index))?;
                }
            }
            let b = this.b;
            let [first, last] = ends.map(|end| b.mul(b.sub(b.to_i64(end), dim.lower), dim.stride));
            start = b.add(start, b.min(first, last));
            span = b.add(span, b.sub(b.max(first, last), b.min(first, last)));
        }
        let b = this.b;
        let is_dense = b.compare(IntTest::Le, span, b.add(written, written));
        this.when(is_dense, |this| advise(this, this.b.offset(array.address, start), span, is_region))
    })
}

/// A region may take a GPU no longer than the system call does, so it asks only `once` for an address.
fn advise(this: &mut Lowering, address: Value, bytes: Value, once: bool) -> Lowered<()> {
    const NAME: &str = "pages.advise";
    if this.module.symbol(NAME).is_none() {
        let signature = (&[IrType::ptr(), IrType::i64(), IrType::i1()][..], None);
        let function = this.function(NAME, signature, accc_ir::Linkage::Internal, |this, given| {
            let (b, table) =
                (this.b, zeroed_global(this, "pages.advised", 8 * REMEMBERED_ADDRESSES as u64, false));
            let number = b.address_to_int(given[0]);
            let slot = b.element(
                IrType::i64(),
                table,
                b.apply("arith.remui", &[number, b.i64(REMEMBERED_ADDRESSES)]),
            );
            let is_known = b.and(given[2], b.compare(IntTest::Eq, b.load(IrType::i64(), slot), number));
            b.when(b.not(is_known), |b| {
                let into_page = b.and(number, b.i64(PAGE - 1));
                let start = b.int_to_address(b.sub(number, into_page));
                b.store(number, slot);
                this.module.call(
                    b,
                    "madvise",
                    &[start, b.add(given[1], into_page), b.i32(MADV_HUGEPAGE)],
                    Some(IrType::i32()),
                );
            });
            Ok(None)
        })?;
        function.set_attribute("no_inline", Attribute::unit());
        function.set_attribute("arg_attrs", Attribute::parse("[{llvm.nocapture, llvm.readnone}, {}, {}]"));
    }
    this.run(NAME, &[address, bytes, this.b.bool(once)]);
    Ok(())
}
