//! Array and structure constructors.

use super::buffer::Buffer;
use super::derived::Finalize;
use super::*;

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

impl<'a> Lowering<'a> {
    pub(super) fn array_constructor(
        &mut self,
        expr: ExprId,
        items: &'a [Item],
        length: Option<ExprId>,
    ) -> Lowered<Array<'a>> {
        let ty = self.program[expr].ty;
        if let Some(array) = self.sequence(ty, items)? {
            return Ok(array);
        }
        let known_size = match length {
            Some(length) => {
                self.declared_size(Type::Character(ty.kind().unwrap_or(1), Length::Expr(length)))?
            }
            None => self.declared_size(ty)?,
        };
        let known_count = self.program.known_size(expr).map(|count| self.b.i64(count));
        let place = self.build(ty, known_count, known_size, |this, array| {
            this.append_items(Building { has_length: length.is_some(), ..array }, items)
        })?;
        self.destroy_later(&place, Finalize::No);
        Ok(Array::stored(place))
    }

    /// Computes each element once, in array element order, even if only an element tells their length.
    pub(super) fn computed_in_order(&mut self, source: &Array<'a>) -> Lowered<Place> {
        let size = self.constant_size(source.ty);
        let elements = self.build(source.ty, Some(source.count(self.b)), size, |this, array| {
            this.ordered_loops(&source.extents, &mut |this, at| {
                let element = source.element(this, at)?;
                match &element {
                    // The result itself is kept, since it is finalised only after the statement.
                    Datum::Place(result) if this.take_over(result) => {
                        let bits = Place { ty: Type::Character(1, Length::Assumed), ..result.clone() };
                        this.append(Building { ty: bits.ty, ..array }, &Array::stored(bits))
                    }
                    _ => this.append(array, &Array::of(source.ty, element)),
                }
            })
        })?;
        self.destroy_later(&elements, Finalize::Each);
        Ok(elements.with_extents(self.b, &source.extents))
    }

    /// A temporary of rank 1, with what `append` appends.
    fn build(
        &mut self,
        ty: Type,
        known_count: Option<Value>,
        known_size: Option<Value>,
        append: impl FnOnce(&mut Self, Building) -> Lowered<()>,
    ) -> Lowered<Place> {
        let sink = match known_count.zip(known_size) {
            Some((count, size)) => Sink::Sized(self.scratch(self.b.times(count, size))?),
            None => Sink::Growing(self.new_buffer()?),
        };
        let [count, size] = [(); 2].map(|()| self.spill(self.b.i64(0)));
        self.sequentially(|this| {
            append(this, Building { ty, sink, count, size, known_size, has_length: false })
        })?;
        let b = self.b;
        let address = match sink {
            Sink::Sized(address) => address,
            Sink::Growing(buffer) => buffer.start(b),
        };
        if let Sink::Growing(_) = sink {
            self.defer(Cleanup::Free(address));
        }
        let [count, size] = [(known_count, count), (known_size, size)]
            .map(|(known, slot)| known.unwrap_or_else(|| b.load(IrType::i64(), slot)));
        Ok(Place::scalar(ty, address, size).with_extents(b, &[count]))
    }

    /// `[(x, i = a, b)]` needs no memory, if `x` is a number that can be computed in any order.
    fn sequence(&mut self, ty: Type, items: &'a [Item]) -> Lowered<Option<Array<'a>>> {
        let [Item::ImpliedDo { control, items }] = items else { return Ok(None) };
        let &[Item::Value(item)] = &items[..] else { return Ok(None) };
        let calls = self.program.any_part(item, |part| matches!(self.program[part].kind, ExprKind::Call(_)));
        let own_index = self.program[control.variable].storage == Storage::Index;
        if calls || !own_index || self.program[item].rank > 0 || !is_value_type(ty) {
            return Ok(None);
        }
        let range = self.range(control)?;
        let mut array = Array::computed(ty, vec![range.trips], move |this, at| {
            this.at_indices(&[range], at, |this| this.condition(item)).map(Datum::Value)
        });
        array.reads = self.every_read(item);
        Ok(Some(array))
    }

    fn append_items(&mut self, array: Building, items: &'a [Item]) -> Lowered<()> {
        items.iter().try_for_each(|item| match item {
            &Item::Value(value) => self.scoped(|this| {
                let item = this.array(value)?;
                this.append(array, &item)?;
                if let Some(model) =
                    item.model.as_ref().filter(|_| !array.has_length && this.options.checks.bounds)
                {
                    this.check_length(
                        (value, model),
                        "the constructor's first item",
                        this.b.load(IrType::i64(), array.size),
                    )?;
                }
                Ok(())
            }),
            Item::ImpliedDo { control, items } => {
                self.counted(control, true, |this| this.append_items(array, items))
            }
        })
    }

    fn append(&mut self, array: Building, item: &Array<'a>) -> Lowered<()> {
        let size = array.known_size.map_or_else(|| self.element_model(item).map(|model| model.size), Ok)?;
        let b = self.b;
        let (before, added) = (b.load(IrType::i64(), array.count), item.count(b));
        // The first string gives the length.
        let size = array
            .known_size
            .unwrap_or_else(|| b.select(b.is_zero(before), size, b.load(IrType::i64(), array.size)));
        b.store(size, array.size);
        b.store(b.plus(before, added), array.count);
        let address = match array.sink {
            Sink::Sized(start) => b.offset(start, b.times(before, size)),
            Sink::Growing(buffer) => self.extend(buffer, b.times(added, size))?,
        };
        self.fill(&Place::scalar(array.ty, address, size).with_extents(b, &item.extents), item)
    }

    pub(super) fn structure_constructor(&mut self, ty: Type, values: &[ExprId]) -> Lowered<Place> {
        let object = self.temporary(ty, &[])?;
        self.b.fill_bytes(object.address, 0, object.size);
        if let Some(of) = ty.derived() {
            for (index, &value) in values.iter().enumerate() {
                if !matches!(self.program.constant(value), Some(Constant::Null | Constant::Undefined)) {
                    self.scoped(|this| this.give_component(&object, of, index, value))?;
                }
            }
        }
        self.destroy_later(&object, Finalize::No);
        Ok(object)
    }

    fn give_component(&mut self, object: &Place, of: TypeId, index: usize, value: ExprId) -> Lowered<()> {
        let component = &self.program[of].components[index];
        let address = self.component_address(object.address, of, index);
        if let Type::Procedure(_) = component.ty {
            let target = self.procedure_target(value)?;
            self.b.store(target, address);
            return Ok(());
        }
        if component.pointer {
            let target = if let Some(&Constant::Target(target)) = self.program.constant(value) {
                target
            } else {
                value
            };
            return self.point_at(address, component, target, &PointerBounds::OfTarget);
        }
        if !component.allocatable {
            let (part, source) = (self.component(object, of, index)?, self.array(value)?);
            self.check_shape((value, &source.extents), &format!("`{}`", component.name), &part.extents())?;
            return self.fill(&part, &source);
        }
        let given = if let ExprKind::Convert(given) = self.program[value].kind { given } else { value };
        if self.holding_entity(given).is_none() {
            let source = self.array(value)?;
            return self.assign_allocatable(address, component, &source, None);
        }
        let held = self.place(given)?;
        self.when(self.b.is_not_zero(held.address), |this| {
            let source = this.with_overrides(vec![(given, Datum::Place(held))], |this| this.array(value))?;
            this.assign_allocatable(address, component, &source, None)
        })
    }
}
