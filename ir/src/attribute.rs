//! Attributes.

use crate::Type;
use crate::context::{borrow, bytes_of, handle, printed_by, raw_context};
use mlir_sys::*;
use std::cell::RefCell;
use std::collections::HashMap;

handle!(Attribute, MlirAttribute);
printed_by!(Attribute, mlirAttributePrint);

thread_local! {
    static PARSED: RefCell<HashMap<String, Attribute>> = RefCell::default();
}

impl Attribute {
    pub(crate) const NULL: MlirAttribute = MlirAttribute { ptr: std::ptr::null() };

    /// For the compiler's own text only, such as `#acc.device_type<none>`: it panics on a malformed attribute.
    pub fn parse(text: &str) -> Attribute {
        PARSED.with_borrow_mut(|parsed| {
            if let Some(&attribute) = parsed.get(text) {
                return attribute;
            }
            let text_with_end = format!("{text}\0");
            let raw = unsafe { mlirAttributeParseGet(raw_context(), borrow(&text_with_end[..text.len()])) };
            let attribute = Attribute::non_null(raw).unwrap_or_else(|| panic!("malformed attribute {text}"));
            parsed.insert(text.to_owned(), attribute);
            attribute
        })
    }

    /// A new access group, and the loop annotation that calls the accesses in it independent. It may also say how many
    /// iterations, or vectors of them, go side by side.
    pub fn fresh_access_group(interleave: Option<u32>) -> (Attribute, Attribute) {
        // A `distinct` is the same only within one text, and new with each parse.
        let group = "#llvm.access_group<id = distinct[0]<>>";
        let interleave =
            interleave.map(|count| format!("interleave = <count = {count} : i32>, ")).unwrap_or_default();
        let text = format!("[{group}, #llvm.loop_annotation<{interleave}parallelAccesses = {group}>]");
        let pair = Attribute::parse(&text).elements();
        PARSED.with_borrow_mut(|parsed| parsed.remove(&text));
        (pair[0], pair[1])
    }

    pub fn unit() -> Attribute {
        Attribute(unsafe { mlirUnitAttrGet(raw_context()) })
    }

    pub fn bool(value: bool) -> Attribute {
        Attribute(unsafe { mlirBoolAttrGet(raw_context(), value.into()) })
    }

    pub fn int(ty: Type, value: i64) -> Attribute {
        match ty.int_bits() {
            Some(1) => Attribute::bool(value & 1 != 0),
            Some(bits @ ..64) => {
                Attribute(unsafe { mlirIntegerAttrGet(ty.0, value << (64 - bits) >> (64 - bits)) })
            }
            // MLIR would extend the number with zeros.
            Some(bits) if bits > 64 && value < 0 => Attribute::parse(&format!("{value} : i{bits}")),
            _ => Attribute(unsafe { mlirIntegerAttrGet(ty.0, value) }),
        }
    }

    pub fn i32(value: i32) -> Attribute {
        Attribute::int(Type::i32(), value.into())
    }

    pub fn i64(value: i64) -> Attribute {
        Attribute::int(Type::i64(), value)
    }

    pub fn float(ty: Type, value: f64) -> Attribute {
        Attribute(unsafe { mlirFloatAttrDoubleGet(raw_context(), ty.0, value) })
    }

    /// Any bytes.
    pub fn string(bytes: impl AsRef<[u8]>) -> Attribute {
        Attribute(unsafe { mlirStringAttrGet(raw_context(), borrow(&bytes)) })
    }

    pub fn symbol(name: &str) -> Attribute {
        Attribute(unsafe { mlirFlatSymbolRefAttrGet(raw_context(), borrow(name)) })
    }

    pub fn of_type(ty: Type) -> Attribute {
        Attribute(unsafe { mlirTypeAttrGet(ty.0) })
    }

    pub fn array(elements: &[Attribute]) -> Attribute {
        Attribute(unsafe {
            mlirArrayAttrGet(raw_context(), elements.len() as isize, elements.as_ptr().cast())
        })
    }

    pub fn dictionary(entries: &[(&str, Attribute)]) -> Attribute {
        let entries: Vec<_> = entries.iter().map(|&(name, attribute)| attribute.named(name)).collect();
        Attribute(unsafe { mlirDictionaryAttrGet(raw_context(), entries.len() as isize, entries.as_ptr()) })
    }

    pub fn dense_i32(values: &[i32]) -> Attribute {
        Attribute(unsafe { mlirDenseI32ArrayGet(raw_context(), values.len() as isize, values.as_ptr()) })
    }

    pub fn dense_i64(values: &[i64]) -> Attribute {
        Attribute(unsafe { mlirDenseI64ArrayGet(raw_context(), values.len() as isize, values.as_ptr()) })
    }

    pub fn dense_bool(values: &[bool]) -> Attribute {
        let values: Vec<i32> = values.iter().map(|&value| value.into()).collect();
        Attribute(unsafe { mlirDenseBoolArrayGet(raw_context(), values.len() as isize, values.as_ptr()) })
    }

    pub(crate) fn named(self, name: &str) -> MlirNamedAttribute {
        unsafe { mlirNamedAttributeGet(mlirIdentifierGet(raw_context(), borrow(name)), self.0) }
    }

    /// An integer, sign-extended; a boolean is 0 or 1.
    pub fn as_int(self) -> Option<i64> {
        unsafe {
            if mlirAttributeIsABool(self.0) {
                return Some(mlirBoolAttrGetValue(self.0).into());
            }
            let fits = mlirAttributeIsAInteger(self.0)
                && Type(mlirAttributeGetType(self.0)).int_bits().unwrap_or(64) <= 64;
            fits.then(|| mlirIntegerAttrGetValueInt(self.0))
        }
    }

    pub fn as_float(self) -> Option<f64> {
        unsafe { mlirAttributeIsAFloat(self.0).then(|| mlirFloatAttrGetValueDouble(self.0)) }
    }

    pub fn as_bytes(self) -> Option<&'static [u8]> {
        unsafe { mlirAttributeIsAString(self.0).then(|| bytes_of(mlirStringAttrGetValue(self.0))) }
    }

    /// A string, or the name in a symbol reference.
    pub fn as_str(self) -> Option<&'static str> {
        let bytes = if self.is_symbol() {
            unsafe { bytes_of(mlirSymbolRefAttrGetLeafReference(self.0)) }
        } else {
            self.as_bytes()?
        };
        str::from_utf8(bytes).ok()
    }

    pub fn is_symbol(self) -> bool {
        unsafe { mlirAttributeIsASymbolRef(self.0) }
    }

    pub fn as_type(self) -> Option<Type> {
        unsafe { mlirAttributeIsAType(self.0).then(|| Type(mlirTypeAttrGetValue(self.0))) }
    }

    /// The elements of an array; none for any other attribute.
    pub fn elements(self) -> Vec<Attribute> {
        unsafe {
            let count = if mlirAttributeIsAArray(self.0) { mlirArrayAttrGetNumElements(self.0) } else { 0 };
            (0..count).map(|index| Attribute(mlirArrayAttrGetElement(self.0, index))).collect()
        }
    }

    /// The numbers of a dense array; none for any other attribute.
    pub fn numbers(self) -> Vec<i64> {
        let read = |element: &dyn Fn(isize) -> i64| {
            (0..unsafe { mlirDenseArrayGetNumElements(self.0) }).map(element).collect()
        };
        unsafe {
            if mlirAttributeIsADenseI32Array(self.0) {
                read(&|index| mlirDenseI32ArrayGetElement(self.0, index).into())
            } else if mlirAttributeIsADenseI64Array(self.0) {
                read(&|index| mlirDenseI64ArrayGetElement(self.0, index))
            } else if mlirAttributeIsADenseBoolArray(self.0) {
                read(&|index| mlirDenseBoolArrayGetElement(self.0, index).into())
            } else {
                Vec::new()
            }
        }
    }

    /// The keyword of an enumeration: `add` for `#acc.reduction_operator<add>`, `acc_copy` for `#acc<data_clause acc_copy>`.
    pub fn keyword(self) -> String {
        self.to_string().trim_end_matches('>').rsplit(['<', ' ']).next().unwrap_or_default().to_owned()
    }

    /// The code in a `#gpu.object`.
    pub fn as_gpu_object(self) -> Option<&'static [u8]> {
        unsafe { mlirAttributeIsAGPUObjectAttr(self.0).then(|| bytes_of(mlirGPUObjectAttrGetObject(self.0))) }
    }
}
