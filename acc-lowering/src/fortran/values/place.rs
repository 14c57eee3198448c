//! Where data lies, and loads and stores of it.

use crate::fortran::*;

/// One dimension of an array; all are `i64`.
#[derive(Clone, Copy)]
pub struct Dim {
    pub lower: Value,
    /// Never negative, except -1 for the last dimension of an assumed size.
    pub extent: Value,
    /// In bytes.
    pub stride: Value,
}

/// A scalar or an array in memory. Assignment, calls, I/O and data clauses all start from this.
#[derive(Clone)]
pub struct Place {
    pub ty: Type,
    /// Of the first element. Null for what is absent, unallocated or disassociated.
    pub address: Value,
    /// The bytes in one element.
    pub size: Value,
    /// Empty for a scalar and for an assumed rank.
    pub dims: Vec<Dim>,
    /// Known to have no gaps.
    pub contiguous: bool,
    /// The descriptor of a whole pointer, allocatable or assumed-rank dummy.
    pub descriptor: Option<Value>,
    /// The type record of what is polymorphic.
    pub dynamic_type: Option<Value>,
    pub view: Option<View>,
    pub access: Access,
}

/// What a load or store may assume.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Only data of its own type lies here.
    Typed,
    /// Other types may share the storage.
    Shared,
    Volatile,
}

/// A memref over the whole array that a place is part of.
#[derive(Clone)]
pub struct View {
    memref: Value,
    /// For each dimension of the memref: the first index, and the step if the place still has that dimension.
    axes: Vec<(Value, Option<Value>)>,
}

/// The result of a scalar expression. Numbers and logicals (as `i1`) may be either; the rest are places.
#[derive(Clone)]
pub enum Datum {
    Value(Value),
    Place(Place),
}

/// What a subscript keeps of a dimension, counted from 0.
#[derive(Clone, Copy)]
pub enum Cut {
    At(Value),
    Range { first: Value, extent: Value, step: Value },
}

impl Place {
    pub fn scalar(ty: Type, address: Value, size: Value) -> Place {
        Place {
            ty,
            address,
            size,
            dims: Vec::new(),
            contiguous: true,
            descriptor: None,
            dynamic_type: None,
            view: None,
            access: Access::Typed,
        }
    }

    pub fn extents(&self) -> Vec<Value> {
        self.dims.iter().map(|dim| dim.extent).collect()
    }

    /// The lower bound and extent of each dimension.
    pub fn bounds(&self) -> Vec<(Value, Value)> {
        self.dims.iter().map(|dim| (dim.lower, dim.extent)).collect()
    }

    pub fn count(&self, b: Builder) -> Value {
        b.product(&self.extents())
    }

    pub fn bytes(&self, b: Builder) -> Value {
        b.times(self.count(b), self.size)
    }

    /// The same shape and type at another address, without descriptor or view.
    pub fn moved_to(&self, address: Value) -> Place {
        Place { address, descriptor: None, view: None, ..self.clone() }
    }

    /// A contiguous array of such elements at the same address, with these lower bounds and extents.
    pub fn with_bounds(&self, b: Builder, bounds: &[(Value, Value)]) -> Place {
        let mut dims: Vec<Dim> = Vec::new();
        for &(lower, extent) in bounds {
            let stride = dims.last().map_or(self.size, |last| b.times(last.stride, last.extent));
            dims.push(Dim { lower, extent, stride });
        }
        Place { dims, contiguous: true, ..self.moved_to(self.address) }
    }

    pub fn with_extents(&self, b: Builder, extents: &[Value]) -> Place {
        self.with_bounds(b, &extents.iter().map(|&extent| (b.i64(1), extent)).collect::<Vec<_>>())
    }

    /// Makes loads and stores of elements go through `memref`, which has this array's shape.
    pub fn with_view(self, b: Builder, memref: Value) -> Place {
        let axes = vec![(b.i64(0), Some(b.i64(1))); self.dims.len()];
        Place { view: Some(View { memref, axes }), ..self }
    }

    /// The element at these indices, which count from 0. A scalar is its own element.
    pub fn element(&self, b: Builder, indices: &[Value]) -> Place {
        if self.dims.is_empty() {
            return self.clone();
        }
        self.cut(b, &indices.iter().map(|&index| Cut::At(index)).collect::<Vec<_>>())
    }

    pub fn cut(&self, b: Builder, cuts: &[Cut]) -> Place {
        let first = |cut: &Cut| match *cut {
            Cut::At(first) | Cut::Range { first, .. } => first,
        };
        let mut dims = Vec::new();
        for (dim, cut) in self.dims.iter().zip(cuts) {
            if let Cut::Range { extent, step, .. } = *cut {
                dims.push(Dim { lower: b.i64(1), extent, stride: b.times(dim.stride, step) });
            }
        }
        let view = self.view.as_ref().map(|view| {
            let mut cuts = cuts.iter();
            let axes = view.axes.iter().map(|&(start, step)| {
                let Some((step, cut)) = step.and_then(|step| Some((step, cuts.next()?))) else {
                    return (start, None);
                };
                let start = b.plus(start, b.times(first(cut), step));
                match *cut {
                    Cut::At(_) => (start, None),
                    Cut::Range { step: every, .. } => (start, Some(b.times(step, every))),
                }
            });
            View { memref: view.memref, axes: axes.collect() }
        });
        let address = self.address_at(b, &cuts.iter().map(first).collect::<Vec<_>>());
        Place { contiguous: dims.is_empty(), dims, view, address, descriptor: None, ..*self }
    }

    /// Counts in elements where it can, which is what lets LLVM find unit strides.
    fn address_at(&self, b: Builder, indices: &[Value]) -> Value {
        let pairs = self.dims.iter().zip(indices);
        let sum = |stride: &dyn Fn(&Dim) -> Value| {
            pairs.clone().fold(b.i64(0), |sum, (dim, &index)| b.plus(sum, b.times(index, stride(dim))))
        };
        let in_order = || {
            pairs.clone().rev().fold(b.i64(0), |sum, (dim, &index)| b.plus(b.times(sum, dim.extent), index))
        };
        let (element, offset) = match (self.ty, self.size.as_int()) {
            // These types are aligned to their size, so every stride is a multiple of it.
            (Type::Integer(_) | Type::Real(_) | Type::Logical(_), Some(size)) => {
                let in_elements = |dim: &Dim| match dim.stride.as_int() {
                    Some(bytes) => b.i64(bytes / size),
                    None => b.apply("arith.shrsi", &[dim.stride, b.i64(size.trailing_zeros().into())]),
                };
                (stored_type(self.ty), if self.contiguous { in_order() } else { sum(&in_elements) })
            }
            (_, Some(size)) if self.contiguous => (IrType::array(IrType::i8(), size as u64), in_order()),
            _ => (IrType::i8(), sum(&|dim| dim.stride)),
        };
        let address = b.element(element, self.address, offset);
        if let Some(op) = address.definition().filter(|_| address != self.address) {
            const IN_BOUNDS: i32 = 3;
            op.set_attribute("noWrapFlags", Attribute::i32(IN_BOUNDS));
        }
        address
    }

    /// The number or logical here, as it is stored.
    pub fn load_stored(&self, b: Builder) -> Value {
        if let Some(view) = &self.view {
            return b.load_element(view.memref, &view.indices());
        }
        self.annotate(b.op("llvm.load").operands(&[self.address])).value(stored_type(self.ty))
    }

    pub fn load(&self, b: Builder) -> Value {
        from_stored(b, self.load_stored(b), self.ty)
    }

    pub fn store(&self, b: Builder, value: Value) {
        let value = to_stored(b, value, self.ty);
        match &self.view {
            Some(view) => b.store_element(value, view.memref, &view.indices()),
            None => _ = self.annotate(b.op("llvm.store").operands(&[value, self.address])).build(),
        }
    }

    fn annotate<'o>(&self, op: accc_ir::OpBuilder<'o>) -> accc_ir::OpBuilder<'o> {
        let class = match self.ty {
            Type::Real(_) | Type::Complex(_) => Some("real"),
            Type::Integer(2..) | Type::Logical(2..) => Some("integer"),
            _ => None,
        };
        op.optional_attribute("tbaa", class.filter(|_| self.access == Access::Typed).map(alias_class))
            .flag("volatile_", self.access == Access::Volatile)
    }
}

impl View {
    fn indices(&self) -> Vec<Value> {
        self.axes.iter().map(|&(index, _)| index).collect()
    }
}

/// Marks accesses that cannot touch those of another class, so that descriptors are read outside loops.
pub fn alias_class(name: &str) -> Attribute {
    let ty = format!("<id = \"{name}\", members = {{<#llvm.tbaa_root<id = \"accc\">, 0>}}>");
    Attribute::parse(&format!(
        "[#llvm.tbaa_tag<base_type = #llvm.tbaa_type_desc{ty}, access_type = #llvm.tbaa_type_desc{ty}, offset = 0>]"
    ))
}

/// Whether values of this type are held in registers.
pub fn is_value_type(ty: Type) -> bool {
    ty.is_numeric() || matches!(ty, Type::Logical(_) | Type::Procedure(_))
}

/// The type in memory of a number, a logical or a procedure's address.
pub fn stored_type(ty: Type) -> IrType {
    match ty {
        Type::Integer(kind) | Type::Logical(kind) | Type::Character(kind, _) => {
            IrType::int(8 * u32::from(kind))
        }
        Type::Real(4) => IrType::f32(),
        Type::Real(8) => IrType::f64(),
        Type::Real(10) => IrType::parse("f80"),
        Type::Real(_) => IrType::parse("f128"),
        Type::Complex(kind) => IrType::structure(&[stored_type(Type::Real(kind)); 2]),

        _ => IrType::ptr(),
    }
}

pub fn to_stored(b: Builder, value: Value, ty: Type) -> Value {
    if matches!(ty, Type::Logical(_)) { b.convert(value, stored_type(ty)) } else { value }
}

pub fn from_stored(b: Builder, value: Value, ty: Type) -> Value {
    if matches!(ty, Type::Logical(_)) && value.ty() != IrType::i1() { b.is_not_zero(value) } else { value }
}

impl Lowering<'_> {
    /// The bytes in an element of a type without a run-time length; 0 where only the run time knows.
    pub fn size_of(&self, ty: Type) -> Value {
        self.b.i64(self.program.layout(ty).map_or(0, |layout| layout.size as i64))
    }

    /// A scalar of a type without a run-time length.
    pub fn place_at(&self, ty: Type, address: Value) -> Place {
        Place::scalar(ty, address, self.size_of(ty))
    }

    /// Uninitialised memory, until the end of the scope, for elements like `model`'s.
    pub fn temporary_like(&mut self, model: &Place, extents: &[Value]) -> Lowered<Place> {
        let shaped = model.with_extents(self.b, extents);
        let address = self.scratch(shaped.bytes(self.b))?;
        Ok(Place { address, access: Access::Typed, ..shaped })
    }

    pub fn temporary(&mut self, ty: Type, extents: &[Value]) -> Lowered<Place> {
        if extents.is_empty() && is_value_type(ty) {
            return Ok(self.place_at(ty, self.slot(stored_type(ty))));
        }
        self.temporary_like(&self.place_at(ty, self.b.null()), extents)
    }

    pub fn value_of(&self, datum: &Datum) -> Value {
        match datum {
            Datum::Value(value) => *value,
            Datum::Place(place) => place.load(self.b),
        }
    }

    /// Puts a value of type `ty` in memory, unless it is there.
    pub fn in_memory(&self, datum: Datum, ty: Type) -> Place {
        match datum {
            Datum::Value(value) => self.place_at(ty, self.spill(to_stored(self.b, value, ty))),
            Datum::Place(place) => place,
        }
    }

    /// Whether the elements have no gaps, as the running program sees it.
    pub fn is_contiguous(&self, place: &Place) -> Value {
        let b = self.b;
        if place.contiguous {
            return b.bool(true);
        }
        let (mut dense, mut expected) = (b.bool(true), place.size);
        for dim in &place.dims {
            let single = b.compare(IntTest::Eq, dim.extent, b.i64(1));
            dense = b.and(dense, b.or(single, b.compare(IntTest::Eq, dim.stride, expected)));
            expected = b.times(expected, dim.extent);
        }
        b.or(dense, b.is_zero(place.count(b)))
    }

    /// Copies the elements' bytes between places of one shape that do not overlap.
    pub fn copy_bits(&mut self, to: &Place, from: &Place) -> Lowered<()> {
        if to.contiguous && from.contiguous && !self.frame.parallel {
            self.b.copy_bytes(to.address, from.address, to.bytes(self.b));
            return Ok(());
        }
        self.element_loops(&to.extents(), &mut |this, at| {
            let (to, from) = (to.element(this.b, at), from.element(this.b, at));
            this.put_bits(&to, &Datum::Place(from));
            Ok(())
        })
    }

    pub fn put_bits(&self, to: &Place, from: &Datum) {
        match from {
            Datum::Place(from) if !is_value_type(to.ty) => {
                self.b.move_bytes(to.address, from.address, to.size)
            }
            _ => to.store(self.b, self.value_of(from)),
        }
    }
}
