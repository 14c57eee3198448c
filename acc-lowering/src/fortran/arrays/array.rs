//! An array expression is a shape and a function from indices to elements.

use std::rc::Rc;

use crate::fortran::arrays::assign::fill;
use crate::fortran::arrays::constructor::{array_constructor, computed_in_order};
use crate::fortran::arrays::masked::{masked_gather, masked_scalar};
use crate::fortran::arrays::overlap::{Read, own_read};
use crate::fortran::calls::argument::{is_optional, may_be_absent, may_be_left_out};
use crate::fortran::checks::association::check_data;
use crate::fortran::checks::shapes::check_operands;
use crate::fortran::values::derived::{Finalize, destroy_later};
use crate::fortran::values::designator::has_vector_subscript;
use crate::fortran::*;

pub type Element<'a> = Rc<dyn Fn(&mut Lowering<'a>, &[Value]) -> Lowered<Datum> + 'a>;

/// Whatever is not an element is already evaluated. A scalar has no extents, and is its own element at any indices.
#[derive(Clone)]
pub struct Array<'a> {
    pub ty: Type,
    pub extents: Vec<Value>,
    /// Present if the elements lie in memory, in this arrangement.
    pub stored: Option<Place>,
    /// The lower bounds, where the elements are converted from those of a variable.
    pub lower: Option<Vec<Value>>,
    /// A scalar with the elements' length and dynamic type, where those are known without computing one.
    pub model: Option<Place>,
    /// What computing the elements will read.
    pub reads: Vec<Read>,
    pub element: Element<'a>,
}

impl<'a> Array<'a> {
    pub fn computed(
        ty: Type,
        extents: Vec<Value>,
        element: impl Fn(&mut Lowering<'a>, &[Value]) -> Lowered<Datum> + 'a,
    ) -> Array<'a> {
        Array {
            ty,
            extents,
            stored: None,
            lower: None,
            model: None,
            reads: Vec::new(),
            element: Rc::new(element),
        }
    }

    pub fn stored(place: Place) -> Array<'a> {
        let (stored, model) =
            (Some(place.clone()), Some(Place { dims: Vec::new(), ..place.moved_to(place.address) }));
        let element = |place: Place| {
            move |this: &mut Lowering, at: &[Value]| Ok(Datum::Place(place.element(this.b, at)))
        };
        Array { stored, model, ..Array::computed(place.ty, place.extents(), element(place)) }
    }

    /// A scalar; or an array, if the datum is a place with dimensions.
    pub fn of(ty: Type, datum: Datum) -> Array<'a> {
        match datum {
            Datum::Place(place) => Array::stored(place),
            Datum::Value(value) => Array::computed(ty, Vec::new(), move |_, _| Ok(Datum::Value(value))),
        }
    }

    /// An array of elements like this one's, each of which may come from anywhere in this one.
    pub fn rearranged(
        &self,
        extents: Vec<Value>,
        element: impl Fn(&mut Lowering<'a>, &[Value]) -> Lowered<Datum> + 'a,
    ) -> Array<'a> {
        Array { model: self.model.clone(), ..Array::computed(self.ty, extents, element) }.drawing_on(self)
    }

    /// Records that each element may read any element of `other`.
    pub fn drawing_on(mut self, other: &Array) -> Array<'a> {
        self.reads.extend(other.reads.iter().map(|read| read.out_of_step()));
        self
    }

    /// `at` counts from 0. Temporaries that the element needs last until the end of the scope.
    pub fn element(&self, this: &mut Lowering<'a>, at: &[Value]) -> Lowered<Datum> {
        (self.element)(this, if self.extents.is_empty() { &[] } else { at })
    }

    pub fn value(&self, this: &mut Lowering<'a>, at: &[Value]) -> Lowered<Value> {
        this.scoped(|this| self.element(this, at).map(|element| this.value_of(&element)))
    }

    pub fn count(&self, b: Builder) -> Value {
        b.product(&self.extents)
    }

    /// The lower bound and extent of each dimension, as `lbound` and `size` give them.
    pub fn bounds(&self, b: Builder) -> Vec<(Value, Value)> {
        match (&self.stored, &self.lower) {
            (Some(place), _) => place.bounds(),
            (None, Some(lower)) => lower.iter().copied().zip(self.extents.iter().copied()).collect(),
            (None, None) => self.extents.iter().map(|&extent| (b.i64(1), extent)).collect(),
        }
    }
}

/// Which elements of an expression may be computed.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// Only those that a `where` selects, each just before it is stored in this variable, if in any.
    Masked(Option<ExprId>),
}

/// The operands of an elemental operation or call.
pub struct Operands<'a> {
    /// Those that may be absent come last, so that they do not give the shape.
    arrays: Vec<(ExprId, Array<'a>)>,
}

impl<'a> Operands<'a> {
    pub fn extents(&self) -> Vec<Value> {
        let mut shaped =
            self.arrays.iter().map(|(_, array)| &array.extents).filter(|extents| !extents.is_empty());
        let mut extents = shaped.next().cloned().unwrap_or_default();
        for other in shaped {
            for (extent, &known) in
                extents.iter_mut().zip(other).filter(|(_, other)| other.as_int().is_some())
            {
                *extent = known;
            }
        }
        extents
    }

    pub fn get_mut(&mut self, operand: ExprId) -> Option<&mut Array<'a>> {
        self.arrays.iter_mut().find(|(id, _)| *id == operand).map(|(_, array)| array)
    }

    /// Runs `body` with each operand standing for its element.
    pub fn at<T>(
        &self,
        this: &mut Lowering<'a>,
        at: &[Value],
        body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
    ) -> Lowered<T> {
        let elements = self.arrays.iter().map(|(id, array)| Ok((*id, array.element(this, at)?)));
        let elements = elements.collect::<Lowered<_>>()?;
        this.with_overrides(elements, body)
    }
}

impl<'a> Lowering<'a> {
    /// Any expression, a scalar too.
    pub fn array(&mut self, expr: ExprId) -> Lowered<Array<'a>> {
        array_of(self, expr, Wanted::All)
    }
}

pub fn array_of<'a>(this: &mut Lowering<'a>, expr: ExprId, wanted: Wanted) -> Lowered<Array<'a>> {
    let Expr { kind, ty, rank, .. } = &this.program[expr];
    if let Some(datum) = this.frame.overrides.get(&expr) {
        return Ok(Array::of(*ty, datum.clone()));
    }
    if let (0, Wanted::Masked(target)) = (*rank, wanted)
        && let Some(array) = masked_scalar(this, expr, target)?
    {
        return Ok(array);
    }
    if *rank == 0 && is_value_type(*ty) {
        return Ok(Array::of(*ty, Datum::Value(this.value(expr)?)));
    }
    let mut array = match kind {
        _ if *rank == 0 => Array::of(*ty, this.evaluate(expr)?),
        ExprKind::Designator(designator)
            if wanted != Wanted::All
                && let Some(array) = masked_gather(this, expr, designator, wanted)? =>
        {
            array
        }
        ExprKind::Designator(designator) => this.designated_elements(designator)?,
        ExprKind::Array { items, length } => array_constructor(this, expr, items, *length)?,
        &ExprKind::Intrinsic(intrinsic, ref arguments)
            if intrinsic.class() == IntrinsicClass::Transformational =>
        {
            this.transformational(Invocation { intrinsic, arguments, ty: *ty, rank: *rank })?
        }
        ExprKind::Intrinsic(intrinsic, _) if intrinsic.class() != IntrinsicClass::Elemental => {
            Array::of(*ty, this.compute(expr)?)
        }
        ExprKind::Call(call) if !this.program.interface(call).elemental => {
            Array::of(*ty, this.compute(expr)?)
        }
        ExprKind::Constant(_) => Array::of(*ty, this.compute(expr)?),
        // Elements may be computed several times or out of order, which an impure function would notice.
        ExprKind::Call(_) if wanted == Wanted::All && has_effects(this, expr) => {
            let results = elemental(this, expr, wanted)?;
            return computed_in_order(this, &results).map(Array::stored);
        }
        _ => elemental(this, expr, wanted)?,
    };
    if let Some(place) = &array.stored {
        check_data(this, expr, place)?;
    }
    array.reads.extend(own_read(this, expr));
    Ok(array)
}

/// Whether an impure function is called for the elements of this array.
pub fn has_effects(this: &Lowering, expr: ExprId) -> bool {
    this.program.any_part(expr, |part| {
        let Expr { kind: ExprKind::Call(call), rank: 1.., .. } = &this.program[part] else {
            return false;
        };
        let function = this.program.interface(call);
        function.elemental && !function.pure
    })
}

pub fn elemental<'a>(this: &mut Lowering<'a>, expr: ExprId, wanted: Wanted) -> Lowered<Array<'a>> {
    let Expr { kind, ty, .. } = &this.program[expr];
    let operands = match kind {
        ExprKind::Call(call) => call_operands(this, call, wanted)?,
        _ => {
            let mut children = Vec::new();
            kind.for_each_child(&mut |child| children.push(child));
            // All that an elemental intrinsic takes after its first two arguments may be left out, or is never absent.
            let optional: Vec<_> =
                children.iter().skip(2).copied().filter(|&it| may_be_left_out(this, it)).collect();
            operands(this, children, false, &optional, wanted)?
        }
    };
    let reads = operands.arrays.iter().flat_map(|(_, array)| array.reads.clone()).collect();
    let models: Option<Vec<_>> = operands.arrays.iter().map(|(_, array)| array.model.clone()).collect();
    let model = match (kind, models.as_deref()) {
        (ExprKind::Binary(BinaryOp::Concat, ..), Some([left, right])) => {
            Some(Place::scalar(*ty, this.b.null(), this.b.plus(left.size, right.size)))
        }
        (ExprKind::Parentheses(_), _) => operands.arrays[0].1.model.clone(),
        _ => None,
    };
    let converted = operands.arrays.first().filter(|_| matches!(kind, ExprKind::Convert(_)));
    let lower = converted
        .and_then(|(_, it)| it.stored.as_ref())
        .map(|it| it.dims.iter().map(|dim| dim.lower).collect());
    let extents = operands.extents();
    let element =
        move |this: &mut Lowering<'a>, at: &[Value]| operands.at(this, at, |this| this.compute(expr));
    Ok(Array { reads, model, lower, ..Array::computed(*ty, extents, element) })
}

pub fn call_operands<'a>(this: &mut Lowering<'a>, call: &Call, wanted: Wanted) -> Lowered<Operands<'a>> {
    let arguments: Vec<_> = call.arguments.iter().flatten().copied().collect();
    let optional: Vec<_> = arguments.iter().copied().filter(|&it| may_be_absent(this, it)).collect();
    operands(this, arguments, true, &optional, wanted)
}

/// With `by_reference`, a scalar variable stays a variable. Those in `optional` may be unallocated or disassociated.
fn operands<'a>(
    this: &mut Lowering<'a>,
    mut operands: Vec<ExprId>,
    by_reference: bool,
    optional: &[ExprId],
    wanted: Wanted,
) -> Lowered<Operands<'a>> {
    let may_be_absent =
        |this: &Lowering<'a>, operand| is_optional(this, operand) || optional.contains(&operand);
    operands.sort_by_key(|&operand| (is_optional(this, operand), may_be_absent(this, operand)));
    let mut arrays = Vec::new();
    for operand in operands {
        let variable = this.program[operand].rank == 0 && this.program.designator(operand).is_some();
        let mut array = if may_be_absent(this, operand) {
            possibly_absent(this, operand)?
        } else if by_reference && variable && wanted == Wanted::All {
            Array::stored(place(this, operand)?)
        } else {
            array_of(this, operand, wanted)?
        };
        if array.reads.is_empty() && array.stored.is_some() {
            array.reads.extend(own_read(this, operand));
        }
        arrays.push((operand, array));
    }
    check_operands(this, &arrays)?;
    Ok(Operands { arrays })
}

/// Each element of what is absent has a null address.
fn possibly_absent<'a>(this: &mut Lowering<'a>, expr: ExprId) -> Lowered<Array<'a>> {
    let whole = place(this, expr)?;
    let mut array = Array::stored(whole.clone());
    if !whole.dims.is_empty() {
        array.element = Rc::new(move |this, at| {
            let (b, element) = (this.b, whole.element(this.b, at));
            Ok(Datum::Place(element.moved_to(b.select(
                b.is_zero(whole.address),
                whole.address,
                element.address,
            ))))
        });
    }
    Ok(array)
}

/// Any expression in memory: where it lies if it is a variable, and otherwise in a temporary.
pub fn place(this: &mut Lowering, expr: ExprId) -> Lowered<Place> {
    let Expr { kind, ty, rank, .. } = &this.program[expr];
    match kind {
        _ if *rank == 0 || this.frame.overrides.contains_key(&expr) => {
            let datum = this.evaluate(expr)?;
            Ok(this.in_memory(datum, *ty))
        }
        ExprKind::Designator(designator) if !has_vector_subscript(&designator.steps) => {
            this.designator(designator)
        }
        _ => {
            let array = this.array(expr)?;
            // `reshape` gives a view of its source, which may change while the value is in use.
            let is_view = matches!(kind, ExprKind::Intrinsic(..)) && !array.reads.is_empty();
            if is_view { copied(this, &array) } else { materialized(this, &array) }
        }
    }
}

/// Where the elements lie, after computing them if need be.
pub fn materialized<'a>(this: &mut Lowering<'a>, array: &Array<'a>) -> Lowered<Place> {
    array.stored.clone().map_or_else(|| copied(this, array), Ok)
}

/// A contiguous copy, with allocatable components of its own, that lasts until the end of the scope.
pub fn copied<'a>(this: &mut Lowering<'a>, array: &Array<'a>) -> Lowered<Place> {
    let model = element_model(this, array)?;
    let copy = this.temporary_like(&model, &array.extents)?;
    fill(this, &copy, array)?;
    destroy_later(this, &copy, Finalize::No);
    Ok(copy)
}

/// A scalar, with no meaningful address, that has the type and size of the elements.
pub fn element_model<'a>(this: &mut Lowering<'a>, array: &Array<'a>) -> Lowered<Place> {
    if let Some(model) = &array.model {
        return Ok(model.clone());
    }
    if !matches!(array.ty, Type::Character(_, Length::Assumed)) {
        let ty = array.ty.derived().map_or(array.ty, Type::Derived);
        return Ok(this.place_at(ty, this.b.null()));
    }
    // Only an element tells its length.
    let first = |this: &mut Lowering<'a>| {
        let element = array.element(this, &vec![this.b.i64(0); array.extents.len()])?;
        Ok(this.in_memory(element, array.ty).size)
    };
    let length = this.value_if(this.b.is_not_zero(array.count(this.b)), first, this.b.i64(0))?;
    Ok(Place::scalar(array.ty, this.b.null(), length))
}

/// The first `count` elements of an integer array of rank 1, as `i64`s.
pub fn integers(this: &mut Lowering, expr: ExprId, count: usize) -> Lowered<Vec<Value>> {
    if let Some(constant) = this.program.constant(expr) {
        let number =
            |value: &Constant| this.b.i64(if let Constant::Integer(it) = value { *it as i64 } else { 0 });
        return Ok(constant.elements().iter().take(count).map(number).collect());
    }
    this.scoped(|this| {
        let array = this.array(expr)?;
        let element =
            |index| array.value(this, &[this.b.i64(index as i64)]).map(|value| this.b.to_i64(value));
        (0..count).map(element).collect()
    })
}
