//! A thin layer over MLIR and LLVM that holds all unsafe access to them.
//!
//! Each thread has one context that lives as long as the process, so handles are `Copy`, carry no lifetime and
//! cannot leave their thread. An erased operation is parked, not freed: a stale handle stays readable. The one rule
//! left to callers is not to keep handles across [`Module::run_passes`], [`Module::free_erased`] and [`Module::clear`].

mod arithmetic;
mod attribute;
mod builder;
mod context;
mod control;
mod crash;
pub mod debug;
mod glibc;
mod kind;
mod llvm;
mod llvm_debug;
mod llvm_function;
mod location;
mod memory;
mod module;
mod operation;
mod registry;
mod segments;
mod types;

pub use arithmetic::{FloatTest, IntTest};
pub use attribute::Attribute;
pub use builder::{Builder, OpBuilder, OpName};
pub use crash::on_crash;
pub use glibc::glibc_version;
pub use kind::{Dialect, Kind};
pub use llvm::{LlvmModule, Machine, VectorVariant};
pub use llvm_function::LlvmFunction;
pub use location::Location;
pub use module::{Error, Linkage, Module};
pub use operation::{Block, Op, Region, Value};
pub use types::Type;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_view_reverses_dimensions_and_lowers_to_llvm() {
        let module = Module::new(Location::new("a.f90", 1, 1));
        let (_, entry) =
            module.define(Location::unknown(), "f", &[Type::ptr(), Type::i64()], None, Linkage::External);
        let b = entry.builder(Location::new("a.f90", 2, 3));
        let (base, n) = (entry.argument(0), entry.argument(1));
        let view = b.view(Type::f64(), base, &[n, b.i64(7)], &[b.i64(1), n]);
        assert_eq!(view.ty().to_string(), "memref<7x?xf64, strided<[?, 1]>>");
        assert_eq!(view.view_base(), Some(base));
        b.repeat(n, |b, i| b.store_element(b.load_element(view, &[i, b.i64(2)]), view, &[i, b.i64(3)]));
        module.call(b, "g", &[module.c_string(b, "\"text\"")], None);
        module.call(b, "g", &[n], None);
        b.ret(None);
        module.verify().unwrap();
        let module = Module::parse(&module.to_bytecode(), "a").unwrap();
        module.run_passes("convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts").unwrap();
        assert!(!module.to_text(false).contains("unrealized"));
    }

    #[test]
    fn malformed_text_is_a_located_error() {
        let error = Module::parse(b"module {\n  nonsense\n}", "x.mlir").err().unwrap();
        assert_eq!(error.position, Some(("x.mlir".into(), 2, 3)));
    }

    #[test]
    fn sizes_include_padding() {
        assert_eq!(Type::structure(&[Type::i8(), Type::array(Type::f64(), 3), Type::i32()]).size(), 40);
        assert_eq!(Type::array(Type::i8(), 1 << 33).size(), 1 << 33);
    }
}
