//! Addresses, loads and stores, and memref views of pointers.

use crate::types::DYNAMIC;
use crate::{Attribute, Builder, Kind, Type, Value};

impl Builder {
    /// Stack memory at this position; in a loop it grows with each iteration.
    pub fn alloca(self, ty: Type) -> Value {
        self.alloca_many(ty, self.i64(1), None)
    }

    pub fn alloca_many(self, ty: Type, count: Value, alignment: Option<u32>) -> Value {
        self.op(Kind::ALLOCA)
            .operands(&[count])
            .attribute("elem_type", Attribute::of_type(ty))
            .optional_attribute("alignment", alignment.map(|bytes| Attribute::i64(bytes.into())))
            .value(Type::ptr())
    }

    pub fn load(self, ty: Type, address: Value) -> Value {
        self.op(Kind::LOAD).operands(&[address]).value(ty)
    }

    pub fn store(self, value: Value, address: Value) {
        self.op(Kind::STORE).operands(&[value, address]).build();
    }

    /// The address `index` values of type `element` after `base`.
    pub fn element(self, element: Type, base: Value, index: Value) -> Value {
        const DYNAMIC_INDEX: i32 = i32::MIN;
        if index.as_int() == Some(0) {
            return base;
        }
        self.op(Kind::GEP)
            .operands(&[base, index])
            .attribute("rawConstantIndices", Attribute::dense_i32(&[DYNAMIC_INDEX]))
            .attribute("elem_type", Attribute::of_type(element))
            .value(base.ty())
    }

    pub fn offset(self, base: Value, bytes: Value) -> Value {
        self.element(Type::i8(), base, bytes)
    }

    pub fn offset_by(self, base: Value, bytes: i64) -> Value {
        if bytes == 0 { base } else { self.offset(base, self.i64(bytes)) }
    }

    pub fn address_of(self, symbol: &str) -> Value {
        self.op(Kind::ADDRESSOF).attribute("global_name", Attribute::symbol(symbol)).value(Type::ptr())
    }

    pub fn address_to_int(self, address: Value) -> Value {
        self.cast(Kind::PTRTOINT, address, Type::i64())
    }

    pub fn int_to_address(self, number: Value) -> Value {
        self.cast(Kind::INTTOPTR, number, Type::ptr())
    }

    /// The two ranges are the same or do not overlap.
    pub fn copy_bytes(self, to: Value, from: Value, bytes: Value) {
        self.memory_intrinsic(Kind::MEMCPY, [to, from, bytes]);
    }

    /// The two ranges may overlap.
    pub fn move_bytes(self, to: Value, from: Value, bytes: Value) {
        self.memory_intrinsic(Kind::MEMMOVE, [to, from, bytes]);
    }

    pub fn fill_bytes(self, to: Value, byte: u8, bytes: Value) {
        self.memory_intrinsic(Kind::MEMSET, [to, self.int(Type::i8(), byte.into()), bytes]);
    }

    fn memory_intrinsic(self, name: Kind, operands: [Value; 3]) {
        self.op(name).operands(&operands).attribute("isVolatile", Attribute::bool(false)).build();
    }

    /// A memref over the array at `base`. Extents and strides (in elements, never negative) are `i64`, in Fortran's
    /// order; the memref has them reversed, and those that are constants become part of its type.
    pub fn view(self, element: Type, base: Value, extents: &[Value], strides: &[Value]) -> Value {
        let pointers = self.structure(&[base, base, self.i64(0)]);
        let scalar = self.cast(Kind::UNREALIZED_CAST, pointers, Type::memref(element, &[], &[]));
        let known = |list: &[Value]| list.iter().rev().map(|value| value.as_int()).collect::<Vec<_>>();
        let marked = |list: &[Value]| {
            Attribute::dense_i64(&known(list).into_iter().map(|n| n.unwrap_or(DYNAMIC)).collect::<Vec<_>>())
        };
        let dynamic = |list: &[Value]| {
            let unknown = list.iter().rev().filter(|value| value.as_int().is_none());
            unknown.map(|&value| self.convert(value, Type::index())).collect::<Vec<_>>()
        };
        self.op(Kind::MEMREF_VIEW)
            .group("source", [scalar])
            .group("sizes", dynamic(extents))
            .group("strides", dynamic(strides))
            .attribute("static_offsets", Attribute::dense_i64(&[0]))
            .attribute("static_sizes", marked(extents))
            .attribute("static_strides", marked(strides))
            .value(Type::memref(element, &known(extents), &known(strides)))
    }

    /// `indices` count from 0, in Fortran's order.
    pub fn load_element(self, view: Value, indices: &[Value]) -> Value {
        let (element, ..) = view.ty().as_memref().expect("a view is a memref");
        self.op(Kind::MEMREF_LOAD).operands(&[view]).operands(&self.view_indices(indices)).value(element)
    }

    pub fn store_element(self, value: Value, view: Value, indices: &[Value]) {
        self.op(Kind::MEMREF_STORE).operands(&[value, view]).operands(&self.view_indices(indices)).build();
    }

    /// The address of the element that a `memref.load` with these operands reads, if `view` is a view.
    pub fn element_address(self, view: Value, indices: &[Value]) -> Option<Value> {
        let (element, _, strides) = view.ty().as_memref()?;
        let mut dynamic = view.definition()?.group("strides").into_iter();
        let mut offset = self.i64(0);
        for (stride, &index) in strides.into_iter().zip(indices) {
            let stride =
                stride.map(|known| self.i64(known)).or_else(|| Some(self.to_i64(dynamic.next()?)))?;
            offset = self.add(offset, self.mul(self.to_i64(index), stride));
        }
        Some(self.element(element, view.view_base()?, offset))
    }

    fn view_indices(self, indices: &[Value]) -> Vec<Value> {
        indices.iter().rev().map(|&index| self.convert(index, Type::index())).collect()
    }
}

impl Value {
    /// The pointer that [`Builder::view`] made this memref from.
    pub fn view_base(self) -> Option<Value> {
        let scalar = self.defined_by(Kind::MEMREF_VIEW)?.operand(0);
        let mut pointers = scalar.defined_by(Kind::UNREALIZED_CAST)?.operand(0);
        loop {
            let insertion = pointers.defined_by(Kind::INSERTVALUE)?;
            if insertion.attribute("position")?.numbers() == [1] {
                return Some(insertion.operand(1));
            }
            pointers = insertion.operand(0);
        }
    }
}
