//! `private`, `firstprivate` and `reduction`.

use accc_frontend::analysis::holds_allocatables;

use super::part::{bounds_type, element_type, unless_null};
use super::*;
use crate::fortran::arrays::array::Array;
use crate::fortran::arrays::assign::allocate_for;
use crate::fortran::region::Cleanup;
use crate::fortran::values::derived::{Finalize, destroy_later, initialize};
use crate::fortran::values::descriptor::descriptor_for;
use crate::fortran::{Holder, same_steps};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Private,
    Firstprivate,
    Reduction(ReduceOp),
}

impl Sharing {
    /// Also the operand group of such clauses.
    pub fn name(self) -> &'static str {
        match self {
            Sharing::Private => "private",
            Sharing::Firstprivate => "firstprivate",
            Sharing::Reduction(_) => "reduction",
        }
    }
}

/// One object of these clauses, evaluated outside the construct.
#[derive(Clone)]
pub(super) struct Listed<'a> {
    pub sharing: Sharing,
    pub part: Part<'a>,
    /// The construct points it elsewhere or allocates it, so it has a descriptor of its own.
    reassociated: Option<Reassociated>,
    /// What the copy starts as, if it has allocatable components.
    pub model: Option<Place>,
    /// Nothing changes the copy, so the model can stand for it.
    is_only_read: bool,
}

pub(super) fn listed<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<Vec<Listed<'a>>> {
    let (program, plan) = (this.program, &construct.plan);
    let private = plan.private.iter().map(|it| (Sharing::Private, &it.object));
    let first = plan.firstprivate.iter().map(|it| (Sharing::Firstprivate, it));
    let reduced = plan.reductions.iter().map(|(operator, it)| (Sharing::Reduction(*operator), it));
    let mut list: Vec<Listed> = Vec::new();
    for (sharing, object) in private.chain(first).chain(reduced) {
        let variable = program.whole_variable(object.expr);
        let mut part = match variable.filter(|&it| sharing == Sharing::Private && is_number(&program[it])) {
            // The variable itself may have no storage here.
            Some(base) => {
                let whole = this.place_at(program[base].ty, this.b.null());
                let name = &program[base].name;
                Part {
                    base,
                    steps: &[],
                    whole,
                    ranges: Vec::new(),
                    name,
                    implicit: object.implicit,
                    may_dangle: false,
                    header: None,
                }
            }
            None => Part::of(this, object)?,
        };
        // Beside a copy of one element, the array's others stay shared.
        if let Some(steps @ [.., Step::Element(_)]) = program.designator(object.expr).map(|it| &it.steps[..])
            && !part.ranges.is_empty()
        {
            part.steps = steps;
        } else if sharing != Sharing::Private && this.element_copies(part.base, part.steps).next().is_some() {
            let clause = format_args!("`{}({})`", sharing.name(), part.name);
            return this.unsupported(format_args!("{clause} where one element of that array is private"));
        }
        let is_whole = |part: &Part| part.steps.is_empty();
        if list.iter().any(|it| {
            it.part.base == part.base && is_whole(&it.part) && is_whole(&part) && !part.ranges.is_empty()
        }) {
            return this.unsupported(format_args!(
                "private copies of two subarrays of `{}`",
                program[part.base].name
            ));
        }
        if part.ranges.iter().any(|range| range.step.as_int() != Some(1)) {
            return this.unsupported(format_args!("a stride in `{}({})`", sharing.name(), part.name));
        }
        let reassociated = plan.reassociated.iter().find(|it| Some(it.variable) == variable).copied();
        let is_only_read = plan.facts.iter().any(|it| it.variable == part.base && !it.written);
        let is_pointer = variable.is_some_and(|it| program[it].pointer)
            && (reassociated.is_some() || sharing == Sharing::Private);
        let mut next = Listed { sharing, part, reassociated, model: None, is_only_read };
        next.model =
            (holds_allocatables(program, next.part.whole.ty) && !is_pointer).then(|| next.selected(this));
        list.push(next);
    }
    Ok(list)
}

pub(super) fn is_number(variable: &Variable) -> bool {
    variable.rank() == 0
        && !variable.is_descriptor()
        && (variable.ty.is_numeric() || matches!(variable.ty, Type::Logical(_)))
}

/// The operation of one clause, on `count` elements of `place`'s type at `address`.
pub(super) fn clause(
    this: &mut Lowering,
    sharing: Sharing,
    place: &Place,
    address: Value,
    count: Option<Value>,
) -> Lowered<Value> {
    let b = this.b;
    let in_units = |element: IrType| {
        let each = b.div(place.size, b.i64(element.size() as i64));
        (element, Some(b.mul(count.unwrap_or_else(|| b.i64(1)), each)))
    };
    // A derived type is reduced as an array of its components.
    let is_reduced = matches!(sharing, Sharing::Reduction(_));
    let ty = this.program.uniform_type(place.ty).filter(|_| is_reduced).unwrap_or(place.ty);
    let (element, count) = match element_type(place) {
        _ if ty != place.ty => in_units(stored_type(ty)),
        Some(element) => (element, count),
        None => in_units(IrType::i8()),
    };
    let bounds = count.map(|count| b.op("acc.bounds").group("extent", [count]).value(bounds_type()));
    let recipe = recipe::symbol(this, sharing, ty, element, bounds.is_some())?;
    let name = format!("acc.{}", sharing.name());
    let op = b.op(&name).group("var", [address]).group("bounds", bounds).attribute("recipe", recipe);
    let op = op.flag("accc.keeps_nan", matches!(sharing, Sharing::Reduction(it) if it != it.with_any_nan()));
    Ok(op.attribute("varType", Attribute::of_type(element)).value(IrType::ptr()))
}

/// A clause whose operation has been made.
pub(super) struct Copy<'a> {
    listed: Listed<'a>,
    /// The private block, and the bytes from its start to the first element.
    block: Option<(Value, Value)>,
    /// The private data, but for its address.
    shape: Place,
}

impl<'a> Listed<'a> {
    /// What a model fills needs no first value from the back end.
    fn operation(&self) -> Sharing {
        if self.model.is_some() { Sharing::Private } else { self.sharing }
    }

    /// The subarray where it lies, with the subscripts that it has in the whole array.
    fn selected(&self, this: &Lowering) -> Place {
        let (b, Part { base, whole, ranges, steps, .. }) = (this.b, &self.part);
        if ranges.is_empty() {
            return whole.moved_to(whole.address);
        }
        let positions: Vec<Value> = ranges.iter().map(|range| range.first).collect();
        if self.part.is_one_element() {
            let spelt_alike = this
                .frame
                .paths
                .iter()
                .rfind(|it| it.base == *base && same_steps(this.program, it.steps, steps));
            let element = spelt_alike.map_or_else(
                || this.element_or_its_copy(*base, &steps[..steps.len() - 1], whole, &positions),
                |it| it.place.clone(),
            );
            return element.moved_to(element.address);
        }
        let first = whole.element(b, &positions);
        let narrow = |(dim, range): (&Dim, &part::Range)| Dim {
            lower: b.add(dim.lower, range.first),
            extent: range.count,
            ..*dim
        };
        let dims = whole.dims.iter().zip(ranges).map(narrow).collect();
        Place { dims, contiguous: whole.contiguous && ranges.len() == 1, ..whole.moved_to(first.address) }
    }

    pub fn copy(self, this: &mut Lowering<'a>) -> Lowered<Copy<'a>> {
        let (b, variable) = (this.b, &this.program[self.part.base]);
        let (mut shape, sharing) = (self.selected(this), self.operation());
        if self.reassociated.is_some() && (variable.pointer || sharing == Sharing::Private)
            || self.model.is_some() && self.is_only_read
        {
            return Ok(Copy { listed: self, block: None, shape });
        }
        if shape.dims.last().is_some_and(|dim| dim.extent.as_int() == Some(-1)) {
            return this.unsupported(format_args!(
                "a private copy of all of `{}`, whose size is unknown",
                variable.name
            ));
        }
        if sharing == Sharing::Private {
            shape = shape.with_bounds(b, &shape.bounds());
        }
        let (mut address, mut lead) = (shape.address, b.i64(0));
        let mut count = (!shape.dims.is_empty()).then(|| shape.count(b));
        if !shape.contiguous {
            // The block takes in the gaps: a reduction leaves the identity there, which is never folded.
            let bytes;
            (lead, bytes) = part::span(b, &shape);
            let spanned = b.div(b.add(bytes, b.sub(shape.size, b.i64(1))), b.max(shape.size, b.i64(1)));
            count = count.map(|count| b.select(b.is_zero(count), count, spanned));
            address = b.offset(address, b.sub(b.i64(0), lead));
        }
        if sharing != Sharing::Private && (variable.optional || variable.is_descriptor()) {
            let missing = b.is_zero(self.part.whole.address);
            if count.is_none() && is_value_type(shape.ty) && self.sharing == Sharing::Firstprivate {
                address = b.select(missing, this.slot(stored_type(shape.ty)), address);
            } else if self.sharing == Sharing::Firstprivate {
                count = Some(b.select(missing, b.i64(0), count.unwrap_or_else(|| b.i64(1))));
            }
        }
        let result = clause(this, sharing, &shape, address, count)?;
        if let Some(op) = result.definition() {
            op.set_attribute("name", Attribute::string(self.part.name));
            op.set_attribute("implicit", Attribute::bool(self.part.implicit));
        }
        Ok(Copy { listed: self, block: Some((result, lead)), shape })
    }
}

/// Unless assignments `reallocate` them, copies that nothing else does stay in their blocks.
pub(super) fn copies<'a>(
    this: &mut Lowering<'a>,
    listed: Vec<Listed<'a>>,
    reallocate: bool,
) -> Lowered<Vec<Copy<'a>>> {
    let copy = |it: Listed<'a>| {
        Listed { reassociated: it.reassociated.filter(|it| reallocate || !it.only_by_assignment), ..it }
            .copy(this)
    };
    listed.into_iter().map(copy).collect()
}

pub(super) fn with_operands<'o>(op: OpBuilder<'o>, copies: &[Copy]) -> OpBuilder<'o> {
    copies
        .iter()
        .fold(op, |op, copy| op.group(copy.listed.operation().name(), copy.block.map(|(result, _)| result)))
}

impl<'a> Copy<'a> {
    /// Tells the sanitizer where a scalar lies whose new value is lost, if this copy of it is one that no clause asked for.
    pub fn note_discard(&self, program: &Program, written: VarId, address: Value) {
        let Listed { sharing, part, .. } = &self.listed;
        let is_unasked = part.implicit && matches!(sharing, Sharing::Private | Sharing::Firstprivate);
        if let Some(op) = self.block.and_then(|(block, _)| block.definition())
            && is_unasked
            && part.base == written
            && is_number(&program[written])
            && !program[written].optional
        {
            op.set_operand(0, address);
            op.set_attribute("accc.discarded", Attribute::unit());
        }
    }

    /// An allocatable's data is then on the heap, where anything may free it.
    fn own_descriptor(&self, this: &mut Lowering<'a>) -> Lowered<Value> {
        let (Listed { sharing, part, reassociated, model, .. }, shape) = (&self.listed, &self.shape);
        let variable = &this.program[part.base];
        let inherits = *sharing != Sharing::Private && variable.pointer;
        let start = shape.moved_to(if inherits { shape.address } else { this.b.null() });
        let descriptor = descriptor_for(this, &start, Holder::of(variable));
        if !variable.allocatable {
            return Ok(descriptor);
        }
        this.defer(Cleanup::Release { descriptor, ty: variable.ty, rank: variable.rank() });
        let is_wanted = this.b.bool(reassociated.is_none_or(|it| !it.starts_empty));
        this.when(this.b.and(is_wanted, this.b.is_not_zero(shape.address)), |this| {
            let own = allocate_for(this, descriptor, variable, shape, &Array::stored(shape.clone()))?;
            match (model, self.block) {
                (Some(model), _) => deep::start_as(this, &own, model),
                (None, Some((block, _))) => this.copy_bits(&own, &shape.moved_to(block)),
                (None, None) => initialize(this, &own),
            }
        })?;
        Ok(descriptor)
    }

    /// Readies the private data, at the start of the construct's body.
    pub fn begin(&self, this: &mut Lowering<'a>) -> Lowered<Rebinding<'a>> {
        let Listed { sharing, part, model, .. } = &self.listed;
        let variable = &this.program[part.base];
        if let Some(model) = model {
            if self.listed.is_only_read && self.listed.reassociated.is_none() {
                return Ok(part.rebinding(model.clone()));
            }
            this.frame.shared.retain(|&it| it != part.base);
        }
        let Some((block, lead)) = self.block.filter(|_| self.listed.reassociated.is_none()) else {
            return Ok(Rebinding::whole(part.base, Binding::Descriptor(self.own_descriptor(this)?)));
        };
        let mut place = self.shape.moved_to(this.b.offset(block, lead));
        if let Some(model) = model {
            deep::start_as(this, &place, model)?;
            destroy_later(this, &place, Finalize::No);
        } else if *sharing == Sharing::Private {
            initialize(this, &place)?;
        }
        if *sharing != Sharing::Private && variable.optional
            || (variable.is_descriptor() && *sharing == Sharing::Firstprivate)
        {
            place.address = unless_null(this.b, part.whole.address, place.address);
        }
        Ok(part.rebinding(place))
    }
}
