//! Types, and their sizes on the 64-bit targets.

use crate::Attribute;
use crate::context::{borrow, handle, printed_by, raw_context};
use mlir_sys::*;

handle!(Type, MlirType);
printed_by!(Type, mlirTypePrint);

/// MLIR's mark for a size or stride that only the running program knows.
pub(crate) const DYNAMIC: i64 = i64::MIN;

impl Type {
    /// For the compiler's own text only: it panics on a malformed type.
    pub fn parse(text: &str) -> Type {
        let text_with_end = format!("{text}\0");
        let raw = unsafe { mlirTypeParseGet(raw_context(), borrow(&text_with_end[..text.len()])) };
        Type::non_null(raw).unwrap_or_else(|| panic!("malformed type {text}"))
    }

    pub fn int(bits: u32) -> Type {
        Type(unsafe { mlirIntegerTypeGet(raw_context(), bits) })
    }

    pub fn i1() -> Type {
        Type::int(1)
    }

    pub fn i8() -> Type {
        Type::int(8)
    }

    pub fn i32() -> Type {
        Type::int(32)
    }

    pub fn i64() -> Type {
        Type::int(64)
    }

    pub fn index() -> Type {
        Type(unsafe { mlirIndexTypeGet(raw_context()) })
    }

    pub fn f32() -> Type {
        Type(unsafe { mlirF32TypeGet(raw_context()) })
    }

    pub fn f64() -> Type {
        Type(unsafe { mlirF64TypeGet(raw_context()) })
    }

    pub fn ptr() -> Type {
        Type::ptr_in(0)
    }

    pub fn ptr_in(address_space: u32) -> Type {
        Type(unsafe { mlirLLVMPointerTypeGet(raw_context(), address_space) })
    }

    pub fn array(element: Type, count: u64) -> Type {
        match u32::try_from(count) {
            Ok(count) => Type(unsafe { mlirLLVMArrayTypeGet(element.0, count) }),
            Err(_) => Type::parse(&format!("!llvm.array<{count} x {element}>")),
        }
    }

    pub fn structure(fields: &[Type]) -> Type {
        Type::literal_structure(fields, false)
    }

    pub fn packed_structure(fields: &[Type]) -> Type {
        Type::literal_structure(fields, true)
    }

    fn literal_structure(fields: &[Type], packed: bool) -> Type {
        Type(unsafe {
            mlirLLVMStructTypeLiteralGet(raw_context(), fields.len() as isize, fields.as_ptr().cast(), packed)
        })
    }

    /// An `!llvm.func` type.
    pub fn function(parameters: &[Type], result: Option<Type>) -> Type {
        let result = result.map_or_else(|| unsafe { mlirLLVMVoidTypeGet(raw_context()) }, |result| result.0);
        Type(unsafe {
            mlirLLVMFunctionTypeGet(result, parameters.len() as isize, parameters.as_ptr().cast(), false)
        })
    }

    /// Outermost dimension first; `None` is a size or stride known only at run time.
    pub fn memref(element: Type, sizes: &[Option<i64>], strides: &[Option<i64>]) -> Type {
        let numbers = |list: &[Option<i64>]| list.iter().map(|n| n.unwrap_or(DYNAMIC)).collect::<Vec<_>>();
        let (sizes, strides) = (numbers(sizes), numbers(strides));
        unsafe {
            let layout = mlirStridedLayoutAttrGet(raw_context(), 0, strides.len() as isize, strides.as_ptr());
            Type(mlirMemRefTypeGet(element.0, sizes.len() as isize, sizes.as_ptr(), layout, Attribute::NULL))
        }
    }

    pub fn int_bits(self) -> Option<u32> {
        unsafe { mlirTypeIsAInteger(self.0).then(|| mlirIntegerTypeGetWidth(self.0)) }
    }

    pub fn float_bits(self) -> Option<u32> {
        unsafe { mlirTypeIsAFloat(self.0).then(|| mlirFloatTypeGetWidth(self.0)) }
    }

    pub fn is_int(self) -> bool {
        self.int_bits().is_some()
    }

    pub fn is_float(self) -> bool {
        self.float_bits().is_some()
    }

    pub fn is_ptr(self) -> bool {
        unsafe { mlirTypeIsALLVMPointerType(self.0) }
    }

    pub fn is_memref(self) -> bool {
        unsafe { mlirTypeIsAMemRef(self.0) }
    }

    pub fn fields(self) -> Option<Vec<Type>> {
        unsafe {
            mlirTypeIsALLVMStructType(self.0).then(|| {
                let count = mlirLLVMStructTypeGetNumElementTypes(self.0);
                (0..count).map(|field| Type(mlirLLVMStructTypeGetElementType(self.0, field))).collect()
            })
        }
    }

    /// The element type and the count of an `!llvm.array`.
    pub fn as_array(self) -> Option<(Type, u64)> {
        if self.is_int() || self.is_float() || self.is_ptr() {
            return None;
        }
        // The C API neither recognises an array nor gives its count.
        let count = self.to_string().strip_prefix("!llvm.array<")?.split(' ').next()?.parse().ok()?;
        Some((Type(unsafe { mlirLLVMArrayTypeGetElementType(self.0) }), count))
    }

    /// The element type, sizes and strides of a strided memref, as [`Type::memref`] takes them.
    #[allow(clippy::type_complexity)]
    pub fn as_memref(self) -> Option<(Type, Vec<Option<i64>>, Vec<Option<i64>>)> {
        if !self.is_memref() {
            return None;
        }
        let known = |n: i64| (n != DYNAMIC).then_some(n);
        unsafe {
            let rank = mlirShapedTypeGetRank(self.0) as isize;
            let sizes =
                (0..rank).map(|dimension| known(mlirShapedTypeGetDimSize(self.0, dimension))).collect();
            let (mut strides, mut offset) = (vec![DYNAMIC; rank as usize], 0);
            mlirMemRefTypeGetStridesAndOffset(self.0, strides.as_mut_ptr(), &mut offset);
            Some((
                Type(mlirShapedTypeGetElementType(self.0)),
                sizes,
                strides.into_iter().map(known).collect(),
            ))
        }
    }

    /// The parameters and the result of an `!llvm.func` type.
    pub(crate) fn signature(self) -> (Vec<Type>, Option<Type>) {
        unsafe {
            let count = mlirLLVMFunctionTypeGetNumInputs(self.0);
            let result = Type(mlirLLVMFunctionTypeGetReturnType(self.0));
            (
                (0..count).map(|parameter| Type(mlirLLVMFunctionTypeGetInput(self.0, parameter))).collect(),
                (result != Type(mlirLLVMVoidTypeGet(raw_context()))).then_some(result),
            )
        }
    }

    /// The bytes between two values of this type in an array.
    pub fn size(self) -> u64 {
        self.layout().0
    }

    /// What LLVM takes for granted of an access that states no alignment.
    pub fn alignment(self) -> u64 {
        self.layout().1
    }

    fn layout(self) -> (u64, u64) {
        if let Some(bits) = self.int_bits().or(self.float_bits()) {
            let bytes = u64::from(bits.div_ceil(8).next_power_of_two());
            (bytes, bytes)
        } else if let Some(fields) = self.fields() {
            let packed = unsafe { mlirLLVMStructTypeIsPacked(self.0) };
            let (end, alignment) = fields.iter().fold((0u64, 1), |(end, widest), field| {
                let (size, alignment) = field.layout();
                let alignment = if packed { 1 } else { alignment };
                (end.next_multiple_of(alignment) + size, alignment.max(widest))
            });
            (end.next_multiple_of(alignment), alignment)
        } else if let Some((element, count)) = self.as_array() {
            let (size, alignment) = element.layout();
            (size * count, alignment)
        } else {
            (8, 8)
        }
    }
}
