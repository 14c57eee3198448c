//! The parts of a value that a designator's steps select, to read a constant or to initialise a variable.

use super::{Folder, as_integer};
use crate::tree::{Entity, Length, Step, Subscript, Type, Value, trip_count};

/// One step down into a value.
#[derive(Clone, Debug)]
pub(in crate::sema) enum Access {
    /// Counted from 0 in array element order.
    Element(usize),
    Component(usize),
    Substring(std::ops::Range<usize>),
    Part {
        imaginary: bool,
    },
}

impl Folder<'_> {
    pub(in crate::sema) fn part(&mut self, entity: &Entity, value: &Value, steps: &[Step]) -> Option<Value> {
        if steps.is_empty() {
            return Some(value.clone()).filter(|value| *value != Value::Undefined);
        }
        let (places, extents) = self.places(entity, steps)?;
        let read = |place: &Vec<Access>| {
            let part = place.iter().try_fold(value.clone(), |value, access| match (access, &value) {
                (Access::Element(index), Value::Array(array)) => array.elements.get(*index).cloned(),
                (Access::Element(_), _) => Some(value),
                (Access::Component(index), Value::Structure(parts)) => parts.get(*index).cloned(),
                (Access::Substring(range), Value::Character(text)) => {
                    Some(Value::Character(text.get(range.clone())?.into()))
                }
                (Access::Part { imaginary }, Value::Complex(re, im)) => {
                    Some(Value::Real(if *imaginary { *im } else { *re }))
                }
                (Access::Part { imaginary }, Value::WideComplex(parts)) => {
                    Some(Value::Wide(parts[usize::from(*imaginary)]))
                }
                _ => None,
            });
            part.filter(|part| {
                !matches!(part, Value::Undefined | Value::Null | Value::Target(_) | Value::Procedure(_))
            })
        };
        let mut elements = places.iter().map(read).collect::<Option<Vec<_>>>()?;
        if extents.is_empty() { elements.pop() } else { Some(Value::array(extents, elements)) }
    }

    /// The way to each scalar that the steps select, in array element order, and the extents of the selection.
    pub(in crate::sema) fn places(
        &mut self,
        entity: &Entity,
        steps: &[Step],
    ) -> Option<(Vec<Vec<Access>>, Vec<i64>)> {
        let (mut places, mut extents) = (vec![Vec::new()], Vec::new());
        let (mut entity, mut steps) = (entity, steps.iter().peekable());
        loop {
            if entity.is_descriptor() {
                return steps.next().is_none().then_some((places, extents));
            }
            let bounds = self.program.constant_bounds(&entity.shape)?;
            if !bounds.is_empty() {
                let subscripts = match steps
                    .next_if(|step| matches!(step, Step::Element(_) | Step::Section(_)))
                {
                    Some(Step::Element(indices)) => indices.iter().copied().map(Subscript::Index).collect(),
                    Some(Step::Section(subscripts)) => subscripts.clone(),
                    _ => vec![Subscript::Range { lower: None, upper: None, stride: None }; bounds.len()],
                };
                let offsets = self.offsets(&bounds, &subscripts, &mut extents)?;
                let extend = |place: &Vec<Access>, offset| [&place[..], &[Access::Element(offset)]].concat();
                places = places
                    .iter()
                    .flat_map(|place| offsets.iter().map(|&offset| extend(place, offset)))
                    .collect();
            }
            let access = match (steps.next(), entity.ty) {
                (None, _) => return Some((places, extents)),
                (Some(&Step::Component { of, index }), _) => {
                    entity = &self.program[of].components[index];
                    places.iter_mut().for_each(|place| place.push(Access::Component(index)));
                    continue;
                }
                (Some(&Step::Substring { start, end }), Type::Character(_, Length::Constant(length))) => {
                    let (start, end) =
                        (self.integer(start)?, end.map_or(Some(length as i64), |end| self.integer(end))?);
                    let inside = start >= 1 && end <= length as i64;
                    Access::Substring(if end < start {
                        0..0
                    } else {
                        inside.then(|| start as usize - 1..end as usize)?
                    })
                }
                (Some(step), _) => Access::Part { imaginary: matches!(step, Step::ImaginaryPart) },
            };
            places.iter_mut().for_each(|place| place.push(access.clone()));
            return steps.next().is_none().then_some((places, extents));
        }
    }

    fn offsets(
        &mut self,
        bounds: &[(i64, i64)],
        subscripts: &[Subscript],
        extents: &mut Vec<i64>,
    ) -> Option<Vec<usize>> {
        let (mut offsets, mut stride) = (vec![0], 1);
        for (&(low, extent), subscript) in bounds.iter().zip(subscripts) {
            let indices: Vec<i64> = match *subscript {
                Subscript::Index(index) => vec![self.integer(index)?],
                Subscript::Vector(indices) => {
                    self.value(indices)?.elements().iter().map(as_integer).collect::<Option<_>>()?
                }
                Subscript::Range { lower, upper, stride } => {
                    let mut given =
                        |part: Option<_>, default| part.map_or(Some(default), |part| self.integer(part));
                    let (first, last, step) =
                        (given(lower, low)?, given(upper, low + extent - 1)?, given(stride, 1)?);
                    (0..self.allow(trip_count(first, last, step).filter(|&count| count <= extent)?)? as i64)
                        .map(|turn| first + turn * step)
                        .collect()
                }
            };
            if !matches!(subscript, Subscript::Index(_)) {
                extents.push(indices.len() as i64);
            }
            self.allow((offsets.len() * indices.len()) as i64)?;
            let positions = indices
                .iter()
                .map(|index| index.checked_sub(low).filter(|position| (0..extent).contains(position)));
            let positions = positions.collect::<Option<Vec<_>>>()?;
            offsets = positions
                .iter()
                .flat_map(|position| offsets.iter().map(move |offset| offset + (position * stride) as usize))
                .collect();
            stride *= extent;
        }
        Some(offsets)
    }
}
