//! The object of a clause, evaluated: a whole variable or component, and what its subscripts select.

use accc_frontend::analysis::Path;

use super::*;
use crate::fortran::statements::loops::trip_count;
use crate::fortran::values::descriptor::{held_by, or_empty_descriptor};

#[derive(Clone)]
pub(super) struct Part<'a> {
    pub base: VarId,
    /// They lead to `whole`.
    pub steps: &'a [Step],
    pub whole: Place,
    /// One for each dimension, or none if there are no subscripts.
    pub ranges: Vec<Range>,
    pub name: &'a str,
    pub implicit: bool,
    /// It lies behind a pointer that the region may never follow.
    pub may_dangle: bool,
    /// Of the descriptor of an assumed-rank variable, whose `whole` has the largest rank.
    pub header: Option<Value>,
}

/// Those on the way to an object.
#[derive(Clone, Copy)]
pub(super) enum Pointers<'g> {
    Defined,
    /// Unless there are such loops, and each of them runs.
    MayDangle(Option<&'g [LoopControl]>),
}

/// `first` counts from 0.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub first: Value,
    pub count: Value,
    pub step: Value,
}

impl<'a> Part<'a> {
    pub fn of(this: &mut Lowering<'a>, object: &Object) -> Lowered<Part<'a>> {
        Part::past(this, object, Pointers::Defined)
    }

    pub fn past(this: &mut Lowering<'a>, object: &Object, pointers: Pointers) -> Lowered<Part<'a>> {
        let (program, expr) = (this.program, &this.program[object.expr]);
        let Some(Designator { base, steps }) = program.designator(object.expr) else {
            return this.unsupported("an expression in place of a variable in this clause");
        };

        let (before, subscripts) = match steps.split_last() {
            Some((Step::Section(subscripts), before)) => (before, subscripts.clone()),
            Some((Step::Element(indices), before)) if expr.rank == 0 => {
                (before, indices.iter().map(|&index| Subscript::Index(index)).collect())
            }
            _ => (&steps[..], Vec::new()),
        };
        let whole = reach(this, *base, before, pointers)?;
        let (whole, header) = any_rank::spelt_out(this, *base, whole)?;
        let ranges =
            subscripts.into_iter().zip(&whole.dims).map(|(subscript, dim)| range(this, subscript, dim));
        let ranges = ranges.collect::<Lowered<_>>()?;
        let name = if steps.is_empty() { &program[*base].name } else { this.sources.text(expr.span) };
        let may_dangle = !matches!(pointers, Pointers::Defined)
            && Path::of(program, *base, Some(object.expr), &this.frame.selectors).through_pointer;
        Ok(Part {
            base: *base,
            steps: before,
            whole,
            ranges,
            name,
            implicit: object.implicit,
            may_dangle,
            header,
        })
    }

    /// A range for every dimension. Of an assumed size, only the start is known to exist.
    pub fn selection(&self, b: Builder) -> Vec<Range> {
        if !self.ranges.is_empty() {
            return self.ranges.clone();
        }
        let all = |dim: &Dim| {
            let count = if dim.extent.as_int() == Some(-1) { b.i64(1) } else { dim.extent };
            Range { first: b.i64(0), count, step: b.i64(1) }
        };
        self.whole.dims.iter().map(all).collect()
    }

    /// Just these bytes.
    pub fn bytes(this: &Lowering<'a>, base: VarId, address: Value, bytes: u64) -> Part<'a> {
        let b = this.b;
        let whole = this.place_at(Type::Integer(8), address).with_extents(b, &[b.i64(bytes as i64 / 8)]);
        Part {
            base,
            steps: &[],
            whole,
            ranges: Vec::new(),
            name: &this.program[base].name,
            implicit: true,
            may_dangle: false,
            header: None,
        }
    }

    pub fn rebinding(&self, place: Place) -> Rebinding<'a> {
        let positions = self.ranges.iter().map(|range| range.first).filter(|_| self.is_one_element());
        Rebinding {
            base: self.base,
            steps: self.steps,
            binding: Binding::Data(place),
            element: positions.collect(),
        }
    }

    /// Whether `steps` have been made to lead past `whole`, to the element that `ranges` select.
    pub fn is_one_element(&self) -> bool {
        !self.ranges.is_empty() && matches!(self.steps.last(), Some(Step::Element(_)))
    }
}

pub(super) fn range(this: &mut Lowering, subscript: Subscript, dim: &Dim) -> Lowered<Range> {
    let one = this.b.i64(1);
    match subscript {
        Subscript::Index(index) => {
            let index = this.index(index)?;
            Ok(Range { first: this.b.sub(index, dim.lower), count: one, step: one })
        }
        Subscript::Range { lower, upper, stride } => {
            let last = this.b.add(this.b.sub(dim.lower, one), dim.extent);
            let (start, end) = (this.index_or(lower, dim.lower)?, this.index_or(upper, last)?);
            let step = this.index_or(stride, one)?;
            Ok(Range {
                first: this.b.sub(start, dim.lower),
                count: trip_count(this.b, start, end, step),
                step,
            })
        }
        Subscript::Vector(_) => this.unsupported("a vector subscript in a clause"),
    }
}

/// The place of a path, with a null address if anything along it is absent, unallocated or disassociated.
fn reach<'a>(this: &mut Lowering<'a>, base: VarId, steps: &'a [Step], pointers: Pointers) -> Lowered<Place> {
    if this.frame.on_device || !this.frame.paths.is_empty() {
        return this.path(base, steps);
    }
    let (mut place, mut is_behind_pointer) = (this.variable(base)?, this.program[base].pointer);
    for step in steps {
        place = match *step {
            Step::Component { of, index } if place.dims.is_empty() => {
                let component = &this.program[of].components[index];
                let address =
                    unless_null(this.b, place.address, this.component_address(place.address, of, index));
                if component.is_descriptor() {
                    let mut address = address;
                    if let (true, Pointers::MayDangle(guards)) = (is_behind_pointer, pointers) {
                        address = if_readable(this, address, component.rank(), guards)?;
                    }
                    is_behind_pointer |= component.pointer;
                    let readable = or_empty_descriptor(this.site(), address);
                    Place { descriptor: Some(address), ..held_by(this, readable, component)? }
                } else {
                    this.component(&place, of, index)?.moved_to(address)
                }
            }
            Step::Element(ref indices) => {
                let indices = integers(this, indices.iter().copied())?;
                let positions =
                    indices.iter().zip(&place.dims).map(|(&index, dim)| this.b.sub(index, dim.lower));
                let (b, positions) = (this.b, positions.collect::<Vec<_>>());
                let element = place.element(b, &positions);
                let mut address = unless_null(b, place.address, element.address);
                // A subscript that is never used may be anything. An assumed size counts as the largest.
                for (&position, dim) in
                    positions.iter().zip(&place.dims).filter(|_| !matches!(pointers, Pointers::Defined))
                {
                    address =
                        b.select(b.compare(IntTest::UnsignedLt, position, dim.extent), address, b.null());
                }
                element.moved_to(address)
            }
            _ => return this.path(base, steps),
        };
    }
    Ok(place)
}

/// The address of a descriptor behind a pointer that may dangle, or null. Looking takes a call to the system.
fn if_readable(
    this: &mut Lowering,
    address: Value,
    rank: u8,
    guards: Option<&[LoopControl]>,
) -> Lowered<Value> {
    let mut is_doubtful = this.b.bool(guards.is_none());
    for control in guards.unwrap_or_default() {
        let (start, end, step) =
            (this.index(control.start)?, this.index(control.end)?, this.index(control.step)?);
        let trips = trip_count(this.b, start, end, step);
        is_doubtful = this.b.or(is_doubtful, this.b.is_zero(trips));
    }
    let bytes = this.b.i64(descriptor_size(rank) as i64);
    this.value_if(
        is_doubtful,
        |this| Ok(this.ask(accc_abi::entry::IF_READABLE.name, &[address, bytes], IrType::ptr())),
        address,
    )
}

/// The bytes that data spans before its first element, and in all.
pub(super) fn span(b: Builder, data: &Place) -> (Value, Value) {
    data.dims.iter().fold((b.i64(0), data.size), |(lead, bytes), dim| {
        let reach = b.mul(b.sub(dim.extent, b.i64(1)), dim.stride);
        let backwards = b.max(b.sub(b.i64(0), reach), b.i64(0));
        (b.add(lead, backwards), b.add(bytes, b.max(reach, backwards)))
    })
}

/// `address`, or null if `origin` is.
pub(super) fn unless_null(b: Builder, origin: Value, address: Value) -> Value {
    if origin == address { address } else { b.select(b.is_zero(origin), b.null(), address) }
}

/// The type of a place's elements; `None` if only the run time knows their size.
pub(super) fn element_type(place: &Place) -> Option<IrType> {
    match place.ty {
        Type::Procedure(_) => Some(IrType::i64()),
        ty if is_value_type(ty) => Some(stored_type(ty)),
        _ => place.size.as_int().map(|size| IrType::array(IrType::i8(), size as u64)),
    }
}

pub(super) fn bounds_type() -> IrType {
    IrType::parse("!acc.data_bounds_ty")
}
