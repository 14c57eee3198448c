//! How a debugger finds what a variable is bound to.

use accc_frontend::tree::{self, ASSUMED_RANK, Length, Program, Shape, Type, Variable};
use accc_ir::Value;
use accc_ir::debug::{self, Descriptor, Dimension, Held, Member, Number};

use super::types::{Types, described_dimension, descriptor_of, fixed_dimension};
use crate::Detail;
use crate::fortran::{Binding, Dim, Place};

pub struct Found {
    pub ty: usize,
    pub held: Held,
    /// Of its note. Without any there is none.
    pub operands: Vec<Value>,
}

impl Found {
    pub fn at(ty: usize, address: Value) -> Found {
        Found { ty, held: Held::InMemory, operands: vec![address] }
    }

    pub fn nowhere(types: &mut Types, program: &Program, variable: &Variable) -> Found {
        Found { ty: types.element(program, variable.ty), held: Held::InMemory, operands: Vec::new() }
    }

    pub fn of(
        types: &mut Types,
        program: &Program,
        variable: &Variable,
        binding: &Binding,
        detail: Detail,
    ) -> Found {
        let place = match *binding {
            Binding::Value(value) => {
                return Found {
                    ty: types.element(program, variable.ty),
                    held: Held::AsValue,
                    operands: vec![value],
                };
            }
            Binding::Descriptor(descriptor) => {
                return Found::at(types.described(program, variable), descriptor);
            }
            Binding::Data(Place { descriptor: Some(descriptor), .. }) if variable.rank() == ASSUMED_RANK => {
                return Found::at(types.described(program, variable), descriptor);
            }
            Binding::Data(ref place) => place,
        };
        let (ty, fixed) = (with_known_length(place), fixed_dimensions(place));
        match fixed.filter(|_| !has_varying_length(ty)) {
            Some(dimensions) => Found::at(types.shaped(program, ty, dimensions, None), place.address),
            None if detail == Detail::Everything => {
                let mut words = Words::default();
                let ty = words.add_descriptor(types, program, variable, place);
                words.found(ty)
            }
            // Optimised code may have lost a bound, and gdb would then take another in silence.
            None => {
                let element = types.element(program, ty);
                let ty = types.add(debug::Type::Pointer(Some(element)));
                Found { ty, held: Held::AsValue, operands: vec![place.address] }
            }
        }
    }

    /// A dummy of assumed shape, by way of its caller's descriptor.
    pub fn passed(
        types: &mut Types,
        program: &Program,
        dummy: &Variable,
        descriptor: Value,
    ) -> Option<Found> {
        let Shape::Assumed(lower) = &dummy.shape else { return None };
        let dimension = |(index, &lower): (usize, &tree::ExprId)| {
            Some(Dimension {
                lower: Number::Constant(program.integer(lower)?),
                ..described_dimension(index, true)
            })
        };
        let dimensions = lower.iter().enumerate().map(dimension).collect::<Option<_>>()?;
        let is_as_passed = !dummy.value && !matches!(dummy.ty, Type::Character(_, Length::Expr(_)));
        is_as_passed.then(|| {
            Found::at(types.shaped(program, dummy.ty, dimensions, Some(Descriptor::Plain)), descriptor)
        })
    }

    /// A record that has just these components, each given by its path.
    pub fn of_components(types: &mut Types, program: &Program, name: &str, parts: &[Component]) -> Found {
        let mut words = Words::default();
        let ty = words.add_record(types, program, name, parts, 0);
        words.found(ty)
    }
}

pub struct Component<'a> {
    pub path: Vec<&'a str>,
    pub variable: &'a Variable,
    pub place: Place,
}

fn with_known_length(place: &Place) -> Type {
    match (place.ty, place.size.as_int()) {
        (Type::Character(kind, _), Some(bytes)) => {
            Type::Character(kind, Length::Constant(bytes as u64 / u64::from(kind)))
        }
        (Type::Character(kind, _), None) => Type::Character(kind, Length::Assumed),
        (ty, _) => ty,
    }
}

fn has_varying_length(ty: Type) -> bool {
    matches!(ty, Type::Character(_, Length::Assumed))
}

fn has_gaps(place: &Place) -> bool {
    !place.contiguous || place.ty.is_polymorphic() || place.ty == Type::Assumed
}

fn is_open_ended(dim: &Dim) -> bool {
    dim.extent.as_int() == Some(-1)
}

fn fixed_dimensions(place: &Place) -> Option<Vec<Dimension>> {
    let fixed = |dim: &Dim| {
        let extent = Some(dim.extent.as_int()?).filter(|_| !is_open_ended(dim));
        let stride = if has_gaps(place) { Some(Number::Constant(dim.stride.as_int()?)) } else { None };
        Some(Dimension { stride, ..fixed_dimension(dim.lower.as_int()?, extent) })
    };
    place.dims.iter().map(fixed).collect()
}

/// A record that is made only for the debugger.
#[derive(Default)]
struct Words {
    words: Vec<Option<i64>>,
    operands: Vec<Value>,
}

impl Words {
    fn found(self, ty: usize) -> Found {
        Found { ty, held: Held::AsWords(self.words), operands: self.operands }
    }

    fn push(&mut self, value: Value) {
        self.words.push(value.as_int());
        self.operands.extend(value.as_int().is_none().then_some(value));
    }

    /// Gives its type.
    fn add_descriptor(
        &mut self,
        types: &mut Types,
        program: &Program,
        variable: &Variable,
        place: &Place,
    ) -> usize {
        [place.address, place.size].into_iter().for_each(|it| self.push(it));
        self.words.push(Some(0));
        let mut dimensions = Vec::new();
        for (index, dim) in place.dims.iter().enumerate() {
            self.push(dim.lower);
            self.push(dim.extent);
            if has_gaps(place) {
                self.push(dim.stride)
            } else {
                self.words.push(Some(0))
            }
            let described = described_dimension(index, has_gaps(place));
            dimensions
                .push(Dimension { extent: described.extent.filter(|_| !is_open_ended(dim)), ..described });
        }
        let descriptor = match descriptor_of(variable) {
            Descriptor::Plain if variable.optional => Descriptor::Disassociated,
            descriptor => descriptor,
        };
        types.shaped(program, with_known_length(place), dimensions, Some(descriptor))
    }

    /// `parts` are in the order of their paths, and agree in the first `depth` steps.
    fn add_record(
        &mut self,
        types: &mut Types,
        program: &Program,
        name: &str,
        parts: &[Component],
        depth: usize,
    ) -> usize {
        let (start, mut members) = (self.words.len(), Vec::new());
        for group in parts.chunk_by(|a, b| a.path[depth] == b.path[depth]) {
            let (first, offset) = (&group[0], 8 * (self.words.len() - start) as u64);
            let ty = match first.path.len() == depth + 1 {
                true => self.add_descriptor(types, program, first.variable, &first.place),
                false => self.add_record(types, program, first.path[depth], group, depth + 1),
            };
            members.push(Member { name: Some(first.path[depth].into()), offset, ty });
        }
        let bytes = 8 * (self.words.len() - start) as u64;
        types.add(debug::Type::Record { name: format!("part of {name}"), bytes, members })
    }
}
