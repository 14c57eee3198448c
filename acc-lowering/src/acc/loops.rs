//! `loop`, and array syntax in `kernels`.

use super::private::{Sharing, clause, copies, listed, with_operands};
use super::*;
use crate::fortran::arrays::array::place;
use crate::fortran::statements::loops::{iteration, trip_count};
use crate::fortran::values::place::stored_type;

/// The first value, last value and step of one induction variable.
type Control = [Value; 3];

/// Starts an `acc.loop`; `arguments` are the levels whose clause has operands of its own.
fn start<'o>(b: Builder, controls: &[Control], levels: Levels, arguments: Levels) -> OpBuilder<'o> {
    let column = |index: usize| controls.iter().map(move |control| control[index]);
    let depth = (controls.len() > 1).then(|| Attribute::array(&[Attribute::i64(controls.len() as i64)]));
    b.op("acc.loop")
        .group("lower", column(0))
        .group("upper", column(1))
        .group("step", column(2))
        .attribute("inclusiveUpperbound", Attribute::dense_bool(&vec![true; controls.len()]))
        .optional_attribute(if levels.is_empty() { "seq" } else { "independent" }, any_device(true))
        .optional_attribute("gang", any_device(levels.gang && !arguments.gang))
        .optional_attribute("worker", any_device(levels.worker && !arguments.worker))
        .optional_attribute("vector", any_device(levels.vector && !arguments.vector))
        .optional_attribute("collapseDeviceType", any_device(depth.is_some()))
        .optional_attribute("collapse", depth)
}

fn finish<'a>(
    this: &mut Lowering<'a>,
    op: OpBuilder,
    controls: &[Control],
    body: impl FnOnce(&mut Lowering<'a>, &[Value]) -> Lowered<()>,
) -> Lowered<()> {
    let types: Vec<_> = controls.iter().map(|control| control[0].ty()).collect();
    let block = op.regions(1).build().region(0).add_block(&types);
    this.inside_with_stack(block, |this| body(this, &block.arguments()))?.1.op("acc.yield").build();
    Ok(())
}

fn size(this: &mut Lowering, size: Size) -> Lowered<Value> {
    match size {
        Size::Any => Ok(this.b.i64(-1)),
        Size::Given(expr) => this.index(expr),
    }
}

/// Starts the `acc.loop` of a directive, with the clauses that shape its schedule.
fn scheduled<'o>(this: &mut Lowering, controls: &[Control], construct: &Construct) -> Lowered<OpBuilder<'o>> {
    let Construct { clauses, plan, .. } = construct;
    let (Gang { num, dim, chunk }, levels) = (clauses.gang, plan.levels);
    let (mut kinds, mut gang) = (Vec::new(), Vec::new());
    if levels.gang {
        let arguments = [
            ("Num", integers(this, num)?.pop()),
            ("Dim", dim.map(|dim| this.b.i64(dim.into()))),
            ("Static", chunk.map(|chunk| size(this, chunk)).transpose()?),
        ];
        let given = arguments.into_iter().filter_map(|(kind, value)| Some((kind, value?)));
        (kinds, gang) = given
            .map(|(kind, value)| (Attribute::parse(&format!("#acc.gang_arg_type<{kind}>")), value))
            .unzip();
    }
    let workers = integers(this, clauses.workers.filter(|_| levels.worker))?;
    let lanes = integers(this, clauses.lanes.filter(|_| levels.vector))?;
    let tile = plan.tile.iter().map(|&it| size(this, it)).collect::<Lowered<Vec<_>>>()?;
    let arguments = Levels { gang: !gang.is_empty(), worker: !workers.is_empty(), vector: !lanes.is_empty() };
    let op = start(this.b, controls, levels, arguments)
        .optional_attribute("gangOperandsArgType", arguments.gang.then(|| Attribute::array(&kinds)));
    let op = for_any_device(op, "gang", "gangOperands", &gang);
    let op = for_any_device(op, "worker", "workerNumOperands", &workers);
    let op = for_any_device(op, "vector", "vectorOperands", &lanes);
    Ok(for_any_device(op, "tile", "tileOperands", &tile))
}

fn bound(this: &mut Lowering, expr: ExprId, around: &[Control]) -> Lowered<Value> {
    if around.is_empty() || this.program.is_always_there(expr) {
        return this.value(expr);
    }
    let (b, ty) = (this.b, stored_type(this.program[expr].ty));
    let runs =
        |all, &[first, last, step]: &Control| b.and(all, b.is_not_zero(trip_count(b, first, last, step)));
    let is_reached = around.iter().fold(b.bool(true), runs);
    Ok(this.choose(
        is_reached,
        &[ty],
        |this| Ok(vec![this.value(expr)?]),
        |this| Ok(vec![this.b.int(ty, 1)]),
    )?[0])
}

pub(super) fn construct<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    construct: &'a Construct,
) -> Lowered<()> {
    let (plan, nest, span) = (&construct.plan, construct.nest(), this.span);
    let mut controls: Vec<Control> = Vec::new();
    for Do { control, .. } in &nest {
        let [first, last, step] =
            [control.start, control.end, control.step].map(|it| bound(this, it, &controls));
        controls.push([first?, last?, step?]);
    }
    // A loop that stays an ordinary one runs inside a single iteration, which holds its private data.
    if nest.is_empty() {
        controls.push([this.b.i32(1); 3]);
    }
    let mut kept = Vec::new();
    for private in plan.private.iter().filter(|it| it.keeps_last) {
        kept.push((private.object.expr, place(this, private.object.expr)?));
    }
    let listed = listed(this, construct)?;
    let copies = copies(this, listed, layer.region.get().is_none_or(|it| it.private))?;
    let op = with_operands(scheduled(this, &controls, construct)?, &copies);
    let op =
        op.flag("accc.reduces_apart", construct.clauses.is_apart && !construct.clauses.reductions.is_empty());
    finish(this, op, &controls, |this, indices| {
        let mut rebindings = copies.iter().map(|copy| copy.begin(this)).collect::<Lowered<Vec<_>>>()?;
        let bind = |(counted, &index): (&&Do, &Value)| {
            Rebinding::whole(counted.control.variable, Binding::Value(index))
        };
        rebindings.extend(nest.iter().zip(indices).map(bind));
        with_rebindings(this, rebindings, |this| {
            match nest.last() {
                Some(innermost) => iteration(this, innermost.id, &innermost.body)?,
                None => this.statements(&construct.body)?,
            }
            keep_last_values(this, &controls, indices, &kept)
        })
    })?;
    this.locate(span);
    if plan.keeps_index { keep_indices(this, &nest, &controls) } else { Ok(()) }
}

/// The first value that a loop does not run.
fn end_of(this: &Lowering, [first, last, step]: Control) -> Value {
    let b = this.b;
    b.add(first, b.mul(b.convert(trip_count(this.b, first, last, step), step.ty()), step))
}

fn keep_last_values(
    this: &mut Lowering,
    controls: &[Control],
    indices: &[Value],
    kept: &[(ExprId, Place)],
) -> Lowered<()> {
    if kept.is_empty() {
        return Ok(());
    }
    let b = this.b;
    let is_last = controls.iter().zip(indices).fold(b.bool(true), |all, (&control, &index)| {
        b.and(all, b.compare(IntTest::Eq, b.add(index, control[2]), end_of(this, control)))
    });
    this.when(is_last, |this| {
        for (private, shared) in kept {
            let is_optional =
                this.program.whole_variable(*private).is_some_and(|it| this.program[it].optional);
            let is_there = if is_optional { this.b.is_not_zero(shared.address) } else { this.b.bool(true) };
            this.when(is_there, |this| {
                if shared.dims.is_empty() && is_value_type(shared.ty) {
                    let value = this.value(*private)?;
                    shared.store(this.b, value);
                    return Ok(());
                }
                let own = place(this, *private)?;
                this.copy_bits(shared, &own)
            })?;
        }
        Ok(())
    })
}

fn keep_indices(this: &mut Lowering, nest: &[&Do], controls: &[Control]) -> Lowered<()> {
    let Some(((outer, inner), &control)) = nest.split_first().zip(controls.first()) else { return Ok(()) };
    let (variable, end) = (outer.control.variable, end_of(this, control));
    if this.program[variable].storage != Storage::Index {
        this.variable(variable)?.store(this.b, end);
    }
    if inner.is_empty() {
        return Ok(());
    }
    this.when(this.b.compare(IntTest::Ne, end, control[0]), |this| keep_indices(this, inner, &controls[1..]))
}

pub(super) fn array_syntax<'a>(this: &mut Lowering<'a>, body: &'a [Stmt]) -> Lowered<()> {
    this.frame.parallel = true;
    let result = this.statements(body);
    this.frame.parallel = false;
    result
}

/// A partitioned loop over the elements of an array.
pub(super) fn element_loops<'a>(
    this: &mut Lowering<'a>,
    levels: Levels,
    extents: &[Value],
    accumulator: Option<&Accumulator>,
    body: ReducingBody<'_, 'a>,
) -> Lowered<()> {
    let b = this.b;
    let controls: Vec<Control> =
        extents.iter().rev().map(|&extent| [b.i64(0), b.sub(extent, b.i64(1)), b.i64(1)]).collect();
    let mut share = None;
    if let Some(Accumulator { operation, place }) = accumulator {
        share =
            Some(place.moved_to(clause(this, Sharing::Reduction(*operation), place, place.address, None)?));
    }
    let op = start(b, &controls, levels, Levels::default());
    let op = op.group("reduction", share.as_ref().map(|place| place.address));
    finish(this, op, &controls, |this, indices| {
        body(this, &indices.iter().rev().copied().collect::<Vec<_>>(), share.as_ref())
    })
}
