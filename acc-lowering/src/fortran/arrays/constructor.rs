//! Array and structure constructors.

use crate::fortran::arrays::array::{element_model, place};
use crate::fortran::arrays::assign::{assign_allocatable, fill};
use crate::fortran::arrays::buffer::{Buffer, extend, new_buffer};
use crate::fortran::arrays::overlap::every_read;
use crate::fortran::calls::argument::holding_entity;
use crate::fortran::checks::shapes::{check_length, check_shape};
use crate::fortran::statements::loops::{at_indices, counted, range};
use crate::fortran::statements::pointer::{point_at, procedure_target};
use crate::fortran::values::derived::{Finalize, destroy_later};
use crate::fortran::*;

/// Where the items of an array constructor go.
#[derive(Clone, Copy)]
enum Sink {
    /// Memory that is large enough.
    Sized(Value),
    Growing(Buffer),
}

/// An array that is being built. `count` and `size` are the addresses of variables.
#[derive(Clone, Copy)]
struct Building {
    ty: Type,
    sink: Sink,
    count: Value,
    size: Value,
    /// The size of an element, unless only the items tell it.
    known_size: Option<Value>,
    /// Strings are cut or padded to a length that was written.
    has_length: bool,
}

pub fn array_constructor<'a>(
    this: &mut Lowering<'a>,
    expr: ExprId,
    items: &'a [Item],
    length: Option<ExprId>,
) -> Lowered<Array<'a>> {
    let ty = this.program[expr].ty;
    if let Some(array) = sequence(this, ty, items)? {
        return Ok(array);
    }
    let known_size = match length {
        Some(length) => this.declared_size(Type::Character(ty.kind().unwrap_or(1), Length::Expr(length)))?,
        None => this.declared_size(ty)?,
    };
    let known_count = this.program.known_size(expr).map(|count| this.b.i64(count));
    let place = build(this, ty, known_count, known_size, |this, array| {
        append_items(this, Building { has_length: length.is_some(), ..array }, items)
    })?;
    destroy_later(this, &place, Finalize::No);
    Ok(Array::stored(place))
}

/// Computes each element once, in array element order, even if only an element tells their length.
pub fn computed_in_order<'a>(this: &mut Lowering<'a>, source: &Array<'a>) -> Lowered<Place> {
    let size = this.constant_size(source.ty);
    let elements = build(this, source.ty, Some(source.count(this.b)), size, |this, array| {
        this.ordered_loops(&source.extents, &mut |this, at| {
            let element = source.element(this, at)?;
            match &element {
                // The result itself is kept, since it is finalised only after the statement.
                Datum::Place(result) if this.take_over(result) => {
                    let bits = Place { ty: Type::Character(1, Length::Assumed), ..result.clone() };
                    append(this, Building { ty: bits.ty, ..array }, &Array::stored(bits))
                }
                _ => append(this, array, &Array::of(source.ty, element)),
            }
        })
    })?;
    destroy_later(this, &elements, Finalize::Each);
    Ok(elements.with_extents(this.b, &source.extents))
}

/// A temporary of rank 1, with what `append` appends.
fn build<'a>(
    this: &mut Lowering<'a>,
    ty: Type,
    known_count: Option<Value>,
    known_size: Option<Value>,
    append: impl FnOnce(&mut Lowering<'a>, Building) -> Lowered<()>,
) -> Lowered<Place> {
    let sink = match known_count.zip(known_size) {
        Some((count, size)) => Sink::Sized(this.scratch(this.b.times(count, size))?),
        None => Sink::Growing(new_buffer(this)?),
    };
    let [count, size] = [(); 2].map(|()| this.spill(this.b.i64(0)));
    this.sequentially(|this| {
        append(this, Building { ty, sink, count, size, known_size, has_length: false })
    })?;
    let b = this.b;
    let address = match sink {
        Sink::Sized(address) => address,
        Sink::Growing(buffer) => buffer.start(b),
    };
    if let Sink::Growing(_) = sink {
        this.defer(Cleanup::Free(address));
    }
    let [count, size] = [(known_count, count), (known_size, size)]
        .map(|(known, slot)| known.unwrap_or_else(|| b.load(IrType::i64(), slot)));
    Ok(Place::scalar(ty, address, size).with_extents(b, &[count]))
}

/// `[(x, i = a, b)]` needs no memory, if `x` is a number that can be computed in any order.
fn sequence<'a>(this: &mut Lowering<'a>, ty: Type, items: &'a [Item]) -> Lowered<Option<Array<'a>>> {
    let [Item::ImpliedDo { control, items }] = items else { return Ok(None) };
    let &[Item::Value(item)] = &items[..] else { return Ok(None) };
    let calls = this.program.any_part(item, |part| matches!(this.program[part].kind, ExprKind::Call(_)));
    let own_index = this.program[control.variable].storage == Storage::Index;
    if calls || !own_index || this.program[item].rank > 0 || !is_value_type(ty) {
        return Ok(None);
    }
    let range = range(this, control)?;
    let mut array = Array::computed(ty, vec![range.trips], move |this, at| {
        at_indices(this, &[range], at, |this| this.condition(item)).map(Datum::Value)
    });
    array.reads = every_read(this, item);
    Ok(Some(array))
}

fn append_items<'a>(this: &mut Lowering<'a>, array: Building, items: &'a [Item]) -> Lowered<()> {
    items.iter().try_for_each(|item| match item {
        &Item::Value(value) => this.scoped(|this| {
            let item = this.array(value)?;
            append(this, array, &item)?;
            if let Some(model) =
                item.model.as_ref().filter(|_| !array.has_length && this.options.checks.bounds)
            {
                check_length(
                    this,
                    (value, model),
                    "the constructor's first item",
                    this.b.load(IrType::i64(), array.size),
                )?;
            }
            Ok(())
        }),
        Item::ImpliedDo { control, items } => {
            counted(this, control, true, |this| append_items(this, array, items))
        }
    })
}

fn append<'a>(this: &mut Lowering<'a>, array: Building, item: &Array<'a>) -> Lowered<()> {
    let size = array.known_size.map_or_else(|| element_model(this, item).map(|model| model.size), Ok)?;
    let b = this.b;
    let (before, added) = (b.load(IrType::i64(), array.count), item.count(b));
    // The first string gives the length.
    let size = array
        .known_size
        .unwrap_or_else(|| b.select(b.is_zero(before), size, b.load(IrType::i64(), array.size)));
    b.store(size, array.size);
    b.store(b.plus(before, added), array.count);
    let address = match array.sink {
        Sink::Sized(start) => b.offset(start, b.times(before, size)),
        Sink::Growing(buffer) => extend(this, buffer, b.times(added, size))?,
    };
    fill(this, &Place::scalar(array.ty, address, size).with_extents(b, &item.extents), item)
}

pub fn structure_constructor(this: &mut Lowering, ty: Type, values: &[ExprId]) -> Lowered<Place> {
    let object = this.temporary(ty, &[])?;
    this.b.fill_bytes(object.address, 0, object.size);
    if let Some(of) = ty.derived() {
        for (index, &value) in values.iter().enumerate() {
            if !matches!(this.program.constant(value), Some(Constant::Null | Constant::Undefined)) {
                this.scoped(|this| give_component(this, &object, of, index, value))?;
            }
        }
    }
    destroy_later(this, &object, Finalize::No);
    Ok(object)
}

fn give_component(
    this: &mut Lowering,
    object: &Place,
    of: TypeId,
    index: usize,
    value: ExprId,
) -> Lowered<()> {
    let component = &this.program[of].components[index];
    let address = this.component_address(object.address, of, index);
    if let Type::Procedure(_) = component.ty {
        let target = procedure_target(this, value)?;
        this.b.store(target, address);
        return Ok(());
    }
    if component.pointer {
        let target =
            if let Some(&Constant::Target(target)) = this.program.constant(value) { target } else { value };
        return point_at(this, address, component, target, &PointerBounds::OfTarget);
    }
    if !component.allocatable {
        let (part, source) = (this.component(object, of, index)?, this.array(value)?);
        check_shape(this, (value, &source.extents), &format!("`{}`", component.name), &part.extents())?;
        return fill(this, &part, &source);
    }
    let given = if let ExprKind::Convert(given) = this.program[value].kind { given } else { value };
    if holding_entity(this, given).is_none() {
        let source = this.array(value)?;
        return assign_allocatable(this, address, component, &source, None);
    }
    let held = place(this, given)?;
    this.when(this.b.is_not_zero(held.address), |this| {
        let source = this.with_overrides(vec![(given, Datum::Place(held))], |this| this.array(value))?;
        assign_allocatable(this, address, component, &source, None)
    })
}
