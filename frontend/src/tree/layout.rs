//! The one layout engine: sizes, alignments and offsets as C has them, and values as bytes.

use super::{Entity, Length, Program, Type, TypeId, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of the alignment.
    pub size: u64,
    pub align: u64,
}

/// `CFI_cdesc_t`: a 24-byte header, 24 bytes for each dimension, then the address of the dynamic type.
pub const fn descriptor_size(rank: u8) -> u64 {
    24 + 24 * rank as u64 + 8
}

impl Program {
    /// Of one element. `None` where only the run time knows: lengths that vary, `class(*)` and `type(*)`.
    /// `class(t)` answers for its declared type.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        let real_size = |kind: u8| if kind == 10 { 16 } else { u64::from(kind) };
        let (size, align) = match ty {
            Type::Integer(kind) | Type::Logical(kind) => (kind.into(), kind.into()),
            Type::Real(kind) => (real_size(kind), real_size(kind)),
            Type::Complex(kind) => (2 * real_size(kind), real_size(kind)),
            Type::Character(kind, Length::Constant(length)) => {
                (length.checked_mul(kind.into())?, kind.into())
            }
            Type::Derived(id) | Type::Class(id) => return Some(self.component_offsets(id).1),
            Type::Procedure(_) => (8, 8),
            Type::Character(..) | Type::Unlimited | Type::Assumed => return None,
        };
        Some(Layout { size, align })
    }

    /// Of a whole variable or component: its descriptor, if it is one. `None` if the size is not constant.
    pub fn entity_layout(&self, entity: &Entity) -> Option<Layout> {
        if entity.is_descriptor() {
            return Some(Layout { size: descriptor_size(entity.rank()), align: 8 });
        }
        let element = self.layout(entity.ty)?;
        Some(Layout { size: element.size.checked_mul(self.constant_size(&entity.shape)?)?, ..element })
    }

    /// The offset of each component, and the layout of the whole.
    pub fn component_offsets(&self, id: TypeId) -> (Vec<u64>, Layout) {
        let (mut end, mut align) = (0u64, 1);
        let mut offsets = Vec::with_capacity(self[id].components.len());
        for component in &self[id].components {
            // A component whose size is not constant has been refused.
            let layout = self.entity_layout(component).unwrap_or(Layout { size: 0, align: 1 });
            let offset = end.next_multiple_of(layout.align);
            offsets.push(offset);
            end = offset + layout.size;
            align = align.max(layout.align);
        }
        (offsets, Layout { size: end.next_multiple_of(align), align })
    }

    /// What default initialisation gives an object of this type, or `None` if it gives nothing.
    /// Allocatable and pointer components are `Value::Null` unless they have an initial target.
    pub fn default_value(&self, ty: Type) -> Option<Value> {
        let values: Vec<Value> = self[ty.derived()?]
            .components
            .iter()
            .map(|component| match &component.initial {
                Some(value) => value.clone(),
                None if component.allocatable || component.pointer => Value::Null,
                None => self.default_value(component.ty).unwrap_or(Value::Undefined),
            })
            .collect();
        values.iter().any(|value| *value != Value::Undefined).then(|| Value::Structure(values.into()))
    }

    /// Stores a value of type `ty` over `bytes`, which is as long as the object. A scalar fills an array, and
    /// undefined parts are left alone. Descriptors and addresses are not stored but reported to `pointer`,
    /// with their offset and the component that they are.
    pub fn store_value(
        &self,
        value: &Value,
        ty: Type,
        bytes: &mut [u8],
        pointer: &mut dyn FnMut(usize, &Entity, &Value),
    ) {
        let Some(size) = self.layout(ty).map(|layout| layout.size as usize).filter(|&size| size > 0) else {
            return;
        };
        let offsets = ty.derived().map(|id| self.component_offsets(id).0).unwrap_or_default();
        let (elements, kind) = (value.elements().iter().cycle(), ty.kind().unwrap_or(0));
        for (position, (bytes, value)) in bytes.chunks_exact_mut(size).zip(elements).enumerate() {
            match (value, ty.derived()) {
                (Value::Integer(value), _) => bytes.copy_from_slice(&value.to_le_bytes()[..size]),
                (Value::Logical(value), _) => {
                    bytes.copy_from_slice(&u128::from(*value).to_le_bytes()[..size])
                }
                (Value::Real(value), _) => store_real(*value, bytes),
                (Value::Complex(re, im), _) => {
                    store_real(*re, &mut bytes[..size / 2]);
                    store_real(*im, &mut bytes[size / 2..]);
                }
                (Value::Wide(value), _) => bytes.copy_from_slice(&value.bits(kind).to_le_bytes()),
                (Value::WideComplex(parts), _) => {
                    bytes.copy_from_slice(parts.map(|part| part.bits(kind).to_le_bytes()).as_flattened())
                }
                (Value::Character(text), _) => {
                    for (to, code) in bytes.chunks_exact_mut(kind.into()).zip(text.iter()) {
                        to.copy_from_slice(&code.to_le_bytes()[..to.len()]);
                    }
                }
                (Value::Structure(values), Some(id)) => {
                    for ((component, value), &offset) in
                        self[id].components.iter().zip(&**values).zip(&offsets)
                    {
                        let start = position * size + offset as usize;
                        if component.allocatable || component.pointer {
                            pointer(start, component, value);
                        } else if let Some(layout) = self.entity_layout(component) {
                            let part = &mut bytes[offset as usize..][..layout.size as usize];
                            self.store_value(value, component.ty, part, &mut |inner, entity, value| {
                                pointer(start + inner, entity, value)
                            });
                        }
                    }
                }
                _ => {}
            }
        }
    }
}

fn store_real(value: f64, bytes: &mut [u8]) {
    match bytes.len() {
        4 => bytes.copy_from_slice(&(value as f32).to_le_bytes()),
        _ => bytes.copy_from_slice(&value.to_le_bytes()),
    }
}
