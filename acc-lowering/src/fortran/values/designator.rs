//! From a designator to its place.

use crate::fortran::arrays::array::copied;
use crate::fortran::arrays::overlap::{same_steps, same_value};
use crate::fortran::checks::Axis;
use crate::fortran::checks::association::check_exists;
use crate::fortran::checks::subscripts::{
    check_stride, check_subscript, check_substring, check_triplet, check_vector_subscript,
};
use crate::fortran::statements::loops::trip_count;
use crate::fortran::values::descriptor::held_by;
use crate::fortran::values::place::Cut;
use crate::fortran::*;

/// For each dimension of a section: its vector subscript, if it has one, and the lower bound that this counts from.
type Vectors<'a> = Vec<Option<(Array<'a>, Value)>>;

pub fn has_vector_subscript(steps: &[Step]) -> bool {
    let is_vector = |subscript: &Subscript| matches!(subscript, Subscript::Vector(_));
    steps.iter().any(|step| matches!(step, Step::Section(subscripts) if subscripts.iter().any(is_vector)))
}

/// A part of a variable that lies somewhere else for the length of a construct.
#[derive(Clone)]
pub struct ReboundPath<'a> {
    pub base: VarId,
    pub steps: &'a [Step],
    pub place: Place,
    /// If the part is one element of an array: its position there, from 0.
    pub element: Vec<Value>,
}

impl<'a> Lowering<'a> {
    pub fn designator(&mut self, designator: &'a Designator) -> Lowered<Place> {
        self.path(designator.base, &designator.steps)
    }

    pub fn path(&mut self, base: VarId, steps: &'a [Step]) -> Lowered<Place> {
        if has_vector_subscript(steps) {
            return self.unsupported("a vector subscript here");
        }
        self.follow(base, steps, &mut Vec::new())
    }

    /// The elements of a designator, which are places even under vector subscripts.
    pub fn designated_elements(&mut self, designator: &'a Designator) -> Lowered<Array<'a>> {
        let mut vectors = Vec::new();
        let whole = self.follow(designator.base, &designator.steps, &mut vectors)?;
        if vectors.iter().all(Option::is_none) {
            return Ok(Array::stored(whole));
        }
        let extent = |(vector, dim): (&Option<(Array, Value)>, &Dim)| {
            vector.as_ref().map_or(dim.extent, |(vector, _)| vector.extents[0])
        };
        let extents = vectors.iter().zip(&whole.dims).map(extent).collect();
        Ok(Array::stored(whole.clone()).rearranged(extents, move |this, at| {
            let mut indices = at.to_vec();
            for (index, vector) in indices.iter_mut().zip(&vectors) {
                if let Some((vector, lower)) = vector {
                    let subscript = vector.value(this, &[*index])?;
                    *index = this.b.minus(this.b.to_i64(subscript), *lower);
                }
            }
            Ok(Datum::Place(whole.element(this.b, &indices)))
        }))
    }

    fn follow(&mut self, base: VarId, steps: &'a [Step], vectors: &mut Vectors<'a>) -> Lowered<Place> {
        let program = self.program;
        let rebound = self.frame.paths.iter().filter(|path| {
            path.base == base
                && steps.get(..path.steps.len()).is_some_and(|start| same_steps(program, start, path.steps))
        });
        let (mut place, done) = match rebound.max_by_key(|path| path.steps.len()) {
            Some(path) => (path.place.clone(), path.steps.len()),
            None => (self.variable(base)?, 0),
        };
        let mut name = &program[base].name;
        // What the next step goes into, if that may have no data, and whether it is optional.
        let mut holder = (done == 0).then_some((&program[base].entity, program[base].optional));
        // The dimensions of an array that later steps take a part of each element of.
        let mut outer: Option<Vec<Dim>> = None;
        for (depth, step) in steps.iter().enumerate().skip(done) {
            if !matches!(step, Step::Element(_) | Step::Section(_)) && !place.dims.is_empty() {
                outer = Some(std::mem::take(&mut place.dims));
            }
            if let Some((entity, is_optional)) = holder.take() {
                check_exists(self, entity, is_optional, place.address)?;
            }
            place = match step {
                Step::Element(subscripts) => {
                    let mut indices = Vec::new();
                    for (number, (&subscript, &dim)) in subscripts.iter().zip(&place.dims).enumerate() {
                        indices.push(self.position(subscript, Axis { name, number, dim })?);
                    }
                    self.element_or_its_copy(base, &steps[..depth], &place, &indices)
                }
                Step::Section(subscripts) => self.section(&place, subscripts, name, vectors)?,
                &Step::Component { of, index } => {
                    name = &program[of].components[index].name;
                    holder = Some((&program[of].components[index].entity, false));
                    self.component(&place, of, index)?
                }
                &Step::Substring { start, end } => self.substring(&place, start, end, name)?,
                Step::RealPart | Step::ImaginaryPart => {
                    let ty = Type::Real(place.ty.kind().unwrap_or(4));
                    let skipped =
                        if matches!(step, Step::RealPart) { self.b.i64(0) } else { self.size_of(ty) };
                    Place { access: place.access, ..self.place_at(ty, self.b.offset(place.address, skipped)) }
                }
            };
        }
        if let Some(dims) = outer {
            place.dims = dims.into_iter().map(|dim| Dim { lower: self.b.i64(1), ..dim }).collect();
            place.contiguous = false;
        }
        Ok(place)
    }

    /// The private copies of single elements of the array that `steps` lead to, innermost last.
    pub fn element_copies(&self, base: VarId, steps: &[Step]) -> impl Iterator<Item = &ReboundPath<'a>> {
        let is_in_array = move |path: &&ReboundPath| {
            path.base == base
                && !path.element.is_empty()
                && same_steps(self.program, &path.steps[..path.steps.len() - 1], steps)
        };
        self.frame.paths.iter().filter(is_in_array)
    }

    /// Subscripts that are spelt otherwise than in a clause may still name its element.
    pub fn element_or_its_copy(
        &self,
        base: VarId,
        steps: &[Step],
        array: &Place,
        indices: &[Value],
    ) -> Place {
        let b = self.b;
        self.element_copies(base, steps).fold(array.element(b, indices), |shared, copy| {
            let differences = indices.iter().zip(&copy.element).map(|(&index, &own)| b.xor(index, own));
            let is_copied = b.is_zero(differences.fold(b.i64(0), |all, next| b.or(all, next)));
            match is_copied.as_int() {
                Some(0) => shared,
                _ => copy.place.moved_to(b.select(is_copied, copy.place.address, shared.address)),
            }
        })
    }

    /// Where a component of a scalar is stored: its descriptor, if it has one.
    pub fn component_address(&self, object: Value, of: TypeId, index: usize) -> Value {
        self.b.offset_by(object, self.program.component_offsets(of).0[index] as i64)
    }

    pub fn component(&mut self, object: &Place, of: TypeId, index: usize) -> Lowered<Place> {
        let component = &self.program[of].components[index];
        let address = self.component_address(object.address, of, index);
        if component.is_descriptor() {
            return held_by(self, address, component);
        }
        Ok(Place { access: object.access, ..self.declared(component, address, None)? })
    }

    /// How far a subscript is from the lower bound.
    fn position(&mut self, subscript: ExprId, axis: Axis) -> Lowered<Value> {
        let subscript = self.index(subscript)?;
        check_subscript(self, axis, subscript)?;
        Ok(self.b.minus(subscript, axis.dim.lower))
    }

    fn section(
        &mut self,
        array: &Place,
        subscripts: &[Subscript],
        name: &str,
        vectors: &mut Vectors<'a>,
    ) -> Lowered<Place> {
        let mut cuts = Vec::new();
        // A section is contiguous if whole dimensions come first, then at most one unit-step range.
        let (mut contiguous, mut all_whole) = (array.contiguous, true);
        for (number, (subscript, dim)) in subscripts.iter().zip(&array.dims).enumerate() {
            let axis = Axis { name, number, dim: *dim };
            let whole = Cut::Range { first: self.b.i64(0), extent: dim.extent, step: self.b.i64(1) };
            cuts.push(match *subscript {
                Subscript::Index(index) => {
                    all_whole = false;
                    Cut::At(self.position(index, axis)?)
                }
                Subscript::Vector(vector) => {
                    // In memory of its own, since the statement may change the vector.
                    let vector = self.array(vector)?;
                    let vector = copied(self, &vector)?;
                    check_vector_subscript(self, axis, &vector)?;
                    vectors.push(Some((Array::stored(vector), dim.lower)));
                    contiguous = false;
                    whole
                }
                Subscript::Range { lower: None, upper: None, stride: None } => {
                    vectors.push(None);
                    contiguous &= all_whole;
                    whole
                }
                Subscript::Range { lower, upper, stride } => {
                    vectors.push(None);
                    let start = self.index_or(lower, dim.lower)?;
                    let end = self.index_or(upper, self.upper_bound(dim))?;
                    let step = self.index_or(stride, self.b.i64(1))?;
                    check_stride(self, axis, step)?;
                    contiguous &= std::mem::take(&mut all_whole) && step.as_int() == Some(1);
                    let (first, extent) =
                        (self.b.minus(start, dim.lower), trip_count(self.b, start, end, step));
                    check_triplet(self, axis, [start, extent, step])?;
                    Cut::Range { first, extent, step }
                }
            });
        }
        Ok(Place { contiguous, ..array.cut(self.b, &cuts) })
    }

    pub fn upper_bound(&self, dim: &Dim) -> Value {
        self.b.plus(self.b.minus(dim.lower, self.b.i64(1)), dim.extent)
    }

    fn substring(
        &mut self,
        string: &Place,
        start: ExprId,
        end: Option<ExprId>,
        name: &str,
    ) -> Lowered<Place> {
        let single = end.is_some_and(|end| same_value(self.program, start, end));
        let (start, whole) = (self.index(start)?, length_of(self.b, string));
        let length = if single {
            self.b.i64(1)
        } else {
            let end = self.index_or(end, whole)?;
            self.b.extent(start, end)
        };
        let skipped = self.b.minus(start, self.b.i64(1));
        check_substring(self, name, [start, length, whole])?;
        let [skipped, size] = [skipped, length].map(|count| bytes_in(self.b, string.ty, count));
        Ok(Place::scalar(string.ty.without_length(), self.b.offset(string.address, skipped), size))
    }
}
