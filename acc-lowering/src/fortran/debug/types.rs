//! Fortran's types and shapes, as a debugger reads them.

use std::collections::HashMap;

use accc_frontend::tree::{self, ASSUMED_RANK, Entity, Length, Program, Type, TypeId};
use accc_ir::debug::{self, Descriptor, Dimension, Encoding, Member, Number, Shape};

use crate::fortran::values::descriptor::{DIMENSION_BYTES, DIMENSIONS, RANK, SIZE};

#[derive(Default)]
pub struct Types {
    pub list: Vec<debug::Type>,
    indices: HashMap<debug::Type, usize>,
    records: HashMap<TypeId, usize>,
}

fn field(offset: i64) -> Number {
    Number::Field { offset: offset as u64, unit: 1 }
}

/// As a descriptor holds it.
pub fn described_dimension(index: usize, has_gaps: bool) -> Dimension {
    let start = DIMENSIONS + DIMENSION_BYTES * index as i64;
    Dimension {
        lower: field(start),
        extent: Some(field(start + 8)),
        stride: has_gaps.then(|| field(start + 16)),
    }
}

pub fn fixed_dimension(lower: i64, extent: Option<i64>) -> Dimension {
    Dimension { lower: Number::Constant(lower), extent: extent.map(Number::Constant), stride: None }
}

/// What a null address means for it.
pub fn descriptor_of(entity: &Entity) -> Descriptor {
    match (entity.allocatable, entity.pointer) {
        (true, _) => Descriptor::Unallocated,
        (_, true) => Descriptor::Disassociated,
        _ => Descriptor::Plain,
    }
}

impl Types {
    pub fn add(&mut self, ty: debug::Type) -> usize {
        *self.indices.entry(ty).or_insert_with_key(|ty| {
            self.list.push(ty.clone());
            self.list.len() - 1
        })
    }

    /// The names are gfortran's, by which gdb tells the wide reals apart. A string gives one of its characters.
    pub fn element(&mut self, program: &Program, ty: Type) -> usize {
        let (name, encoding) = match ty {
            Type::Integer(_) => ("integer", Encoding::Integer),
            Type::Real(_) => ("real", Encoding::Real),
            Type::Complex(_) => ("complex", Encoding::Complex),
            Type::Logical(_) => ("logical", Encoding::Logical),
            Type::Character(..) => ("character", Encoding::Character),
            Type::Derived(id) | Type::Class(id) => return self.record(program, id),
            Type::Procedure(_) => return self.add(debug::Type::ProcedurePointer),
            Type::Unlimited | Type::Assumed => {
                return self.add(debug::Type::Record { name: "*".into(), bytes: 1, members: Vec::new() });
            }
        };
        let kind = ty.kind().unwrap_or_default();
        let bytes =
            program.layout(ty).filter(|_| encoding != Encoding::Character).map_or(kind.into(), |it| it.size);
        self.add(debug::Type::Basic { name: format!("{name}(kind={kind})"), bytes, encoding })
    }

    fn record(&mut self, program: &Program, id: TypeId) -> usize {
        if let Some(&known) = self.records.get(&id) {
            return known;
        }
        // Its components may lead back to it.
        let index = self.list.len();
        self.list.push(debug::Type::Pointer(None));
        self.records.insert(id, index);
        let (derived, (offsets, layout)) = (&program[id], program.component_offsets(id));
        let member = |(position, (component, offset)): (usize, (&tree::Component, u64))| Member {
            name: (position > 0 || derived.parent.is_none()).then(|| component.name.clone()),
            offset,
            ty: self.entity(program, component),
        };
        let members = derived.components.iter().zip(offsets).enumerate().map(member).collect();
        self.list[index] = debug::Type::Record { name: derived.name.clone(), bytes: layout.size, members };
        index
    }

    /// A scalar or an array. A string of a length that is not constant needs a descriptor.
    pub fn shaped(
        &mut self,
        program: &Program,
        ty: Type,
        mut dimensions: Vec<Dimension>,
        descriptor: Option<Descriptor>,
    ) -> usize {
        let element = match ty {
            Type::Character(1, Length::Constant(length))
                if descriptor.is_none() || !dimensions.is_empty() =>
            {
                self.add(debug::Type::Text { bytes: Number::Constant(length as i64) })
            }
            Type::Character(1, _) if dimensions.is_empty() => {
                return self.add(debug::Type::Text { bytes: field(SIZE) });
            }
            // gdb has no strings of wide characters, and cannot take an element's length from its array's descriptor.
            Type::Character(kind, length) => {
                let extent = match length {
                    Length::Constant(length) => Number::Constant(length as i64),
                    _ => Number::Field { offset: SIZE as u64, unit: kind.into() },
                };
                dimensions.insert(0, Dimension { extent: Some(extent), ..fixed_dimension(1, None) });
                self.element(program, ty)
            }
            _ => self.element(program, ty),
        };
        match descriptor {
            None if dimensions.is_empty() => element,
            Some(_) if dimensions.is_empty() => self.add(debug::Type::Pointer(Some(element))),
            _ => self.add(debug::Type::Array { element, shape: Shape::Dimensions(dimensions), descriptor }),
        }
    }

    /// The descriptor of a pointer, an allocatable, or any dummy of assumed rank.
    pub fn described(&mut self, program: &Program, entity: &Entity) -> usize {
        let descriptor = Some(descriptor_of(entity));
        if entity.rank() != ASSUMED_RANK {
            let has_gaps = entity.pointer || entity.ty.is_polymorphic();
            let dimensions = (0..entity.rank().into()).map(|it| described_dimension(it, has_gaps)).collect();
            return self.shaped(program, entity.ty, dimensions, descriptor);
        }
        let element = match entity.ty {
            Type::Character(1, Length::Constant(_)) => self.shaped(program, entity.ty, Vec::new(), None),
            Type::Character(..) => self.element(program, Type::Assumed),
            ty => self.element(program, ty),
        };
        let mut first = described_dimension(0, true);
        if !entity.is_descriptor() {
            first.lower = Number::Constant(1);
        }
        let shape = Shape::AnyRank { rank: RANK as u64, first, step: DIMENSION_BYTES as u64 };
        self.add(debug::Type::Array { element, shape, descriptor })
    }

    /// A component, a static variable or a constant.
    pub fn entity(&mut self, program: &Program, entity: &Entity) -> usize {
        if entity.is_descriptor() {
            return self.described(program, entity);
        }
        let bounds = program.constant_bounds(&entity.shape).unwrap_or_default();
        let dimensions = bounds.into_iter().map(|(lower, extent)| fixed_dimension(lower, Some(extent)));
        self.shaped(program, entity.ty, dimensions.collect(), None)
    }
}
