//! The items of an input or output statement.

use crate::fortran::checks::association::{existing, existing_place};
use crate::fortran::io::statement::io_step;
use crate::fortran::io::types::item_descriptor;
use crate::fortran::statements::dispatch::c_bool;
use crate::fortran::statements::loops::{counted, range};
use crate::fortran::values::designator::has_vector_subscript;
use crate::fortran::*;

#[derive(Clone, Copy)]
struct Transfer<'a> {
    io: &'a Io,
    cookie: Value,
    input: bool,
    formatted: bool,
    /// Where the program handles failures: the address of a flag that the first of them clears.
    going: Option<Value>,
}

pub fn transfer_items<'a>(this: &mut Lowering<'a>, io: &'a Io, cookie: Value, handled: bool) -> Lowered<()> {
    let input = io.action == IoAction::Read;
    if let Format::Namelist { name, members } = &io.format {
        let group = namelist_group(this, io, name, members)?;
        io_step(this.site(), if input { "InputNamelist" } else { "OutputNamelist" }, &[cookie, group]);
        return Ok(());
    }
    let going = (handled && !io.items.is_empty()).then(|| this.spill(this.b.bool(true)));
    let formatted = !matches!(io.format, Format::Unformatted);
    listed_items(this, &io.items, Transfer { io, cookie, input, formatted, going })
}

fn listed_items<'a>(this: &mut Lowering<'a>, items: &'a [Item], transfer: Transfer<'a>) -> Lowered<()> {
    for item in items {
        let going = transfer.going.map_or(this.b.bool(true), |flag| this.b.load(IrType::i1(), flag));
        this.when(going, |this| match item {
            &Item::Value(expr) => listed_value(this, expr, transfer),
            Item::ImpliedDo { control, items } => listed_loop(this, control, items, transfer),
        })?;
    }
    Ok(())
}

/// After a failure the variable says how far the loop came, which programs use to count what they read.
fn listed_loop<'a>(
    this: &mut Lowering<'a>,
    control: &LoopControl,
    items: &'a [Item],
    transfer: Transfer<'a>,
) -> Lowered<()> {
    let Some(going) = transfer.going.filter(|_| this.program[control.variable].storage != Storage::Index)
    else {
        return counted(this, control, false, |this| listed_items(this, items, transfer));
    };
    let (range, home) = (range(this, control)?, this.variable(control.variable)?);
    let advance = |b: Builder, trips| {
        home.store(b, b.add(range.start, b.mul(b.convert(trips, range.step.ty()), range.step)))
    };
    let done = this.search(range.trips, |this, trips| {
        advance(this.b, trips);
        listed_items(this, items, transfer)?;
        Ok(this.b.not(this.b.load(IrType::i1(), going)))
    })?;
    advance(this.b, done);
    Ok(())
}

fn listed_value<'a>(this: &mut Lowering<'a>, expr: ExprId, transfer: Transfer<'a>) -> Lowered<()> {
    let Expr { ty, rank, .. } = this.program[expr];
    if rank == ASSUMED_RANK {
        return this.unsupported("an assumed-rank array in an input or output list");
    }
    let scattered = this.program.designator(expr).is_some_and(|it| has_vector_subscript(&it.steps));
    if rank > 0 && (this.frame.on_device || scattered) {
        let array = this.array(expr)?;
        return this.ordered_loops(&array.extents, &mut |this, at| {
            let element = array.element(this, at)?;
            transfer_datum(this, element, ty, transfer)
        });
    }
    let datum = if rank > 0 || transfer.input {
        Datum::Place(existing_place(this, expr)?)
    } else {
        existing(this, expr)?
    };
    transfer_datum(this, datum, ty, transfer)
}

fn transfer_datum<'a>(
    this: &mut Lowering<'a>,
    datum: Datum,
    ty: Type,
    transfer: Transfer<'a>,
) -> Lowered<()> {
    let scalar = !matches!(&datum, Datum::Place(place) if !place.dims.is_empty());
    let direct = (scalar && transfer.formatted && !transfer.input).then(|| scalar_output(this, &datum, ty));
    let (name, arguments) = match direct.flatten() {
        Some(direct) => direct,
        None => {
            let name = if transfer.input { "InputDescriptor" } else { "OutputDescriptor" };
            (name.into(), vec![item_descriptor(this, transfer.io, &this.in_memory(datum, ty))?])
        }
    };
    let going = io_step(this.site(), &name, &[&[transfer.cookie], &arguments[..]].concat());
    if let Some(flag) = transfer.going {
        this.b.store(going, flag);
    }
    Ok(())
}

/// The function that writes a scalar without a descriptor, and its arguments.
fn scalar_output(this: &Lowering, datum: &Datum, ty: Type) -> Option<(String, Vec<Value>)> {
    match (ty, datum) {
        (Type::Character(1, _), Datum::Place(text)) => {
            return Some(("OutputAscii".into(), vec![text.address, text.size]));
        }
        (Type::Character(..), _) => return None,
        _ => {}
    }
    let bits = 8 * u32::from(ty.kind().filter(|_| !ty.is_wide())?);
    let (b, value) = (this.b, this.value_of(datum));
    Some(match ty {
        // C relies on the caller to have widened what is narrower than an `int`.
        Type::Integer(_) => {
            (format!("OutputInteger{bits}"), vec![b.convert(value, IrType::int(bits.max(32)))])
        }
        Type::Real(_) => (format!("OutputReal{bits}"), vec![value]),
        Type::Complex(_) => (format!("OutputComplex{bits}"), vec![b.extract(value, 0), b.extract(value, 1)]),
        _ => ("OutputLogical".into(), vec![c_bool(this.b, value)]),
    })
}

/// The group's name, and the name and descriptor of each member.
fn namelist_group(this: &mut Lowering, io: &Io, name: &str, members: &[(String, VarId)]) -> Lowered<Value> {
    let mut fields = Vec::new();
    for (name, id) in members {
        let place = this.variable(*id)?;
        fields.extend([this.module.c_string(this.b, name), item_descriptor(this, io, &place)?]);
    }
    let b = this.b;
    let items = this.spill(b.structure(&fields));
    Ok(this.spill(b.structure(&[this.module.c_string(b, name), b.i64(members.len() as i64), items])))
}
