//! `-fsanitize=acc`: calls that tell the runtime of each access. `accc_abi::sanitizer` describes them.
//!
//! Host code gets them when its object is compiled. Device code gets them at the final link, so that no kernel of the
//! program goes without.

mod accesses;
mod calls;
pub(crate) mod device;
pub(crate) mod host;

use accc_ir::{Op, Type};

/// The bytes of an `llvm.alloca`.
fn allocated_bytes(b: accc_ir::Builder, alloca: Op) -> accc_ir::Value {
    let element = alloca.attribute("elem_type").and_then(|ty| ty.as_type()).map_or(1, Type::size);
    b.mul(b.to_i64(alloca.operand(0)), b.i64(element as i64))
}
