//! Reals of kinds 10 and 16, which the C library computes with.

use crate::fortran::values::numeric::libm;
use crate::fortran::*;

/// What ends the names of the C library's functions for this type.
pub fn libm_suffix(ty: IrType) -> &'static str {
    match ty.float_bits() {
        Some(32) => "f",
        Some(80) => "l",
        Some(128) => "f128",
        _ => "",
    }
}

/// A real, or one part if `ty` is complex.
pub fn wide_constant(b: Builder, number: Wide, ty: Type) -> Value {
    let kind = ty.kind().unwrap_or(16);
    let ty = stored_type(Type::Real(kind));
    let value = Attribute::parse(&format!("0x{:X} : f{}", number.bits(kind), ty.float_bits().unwrap_or(128)));
    b.op("arith.constant").attribute("value", value).value(ty)
}

pub fn huge(site: Site, ty: Type) -> Value {
    let infinity = site.b.float(stored_type(ty), f64::INFINITY);
    match ty {
        Type::Real(4) => site.b.float(infinity.ty(), f32::MAX.into()),
        Type::Real(8) => site.b.float(infinity.ty(), f64::MAX),
        _ => libm(site, "nextafter", &[infinity, site.b.zero(infinity.ty())]),
    }
}

/// MLIR lowers only some of its functions for these types.
pub fn call_library_for_wide_math(this: &mut Lowering) {
    if !this.program.exprs.values().any(|expr| expr.ty.is_wide()) {
        return;
    }
    for op in this.module.op().walk() {
        let name = match op.name().strip_prefix("math.") {
            None | Some("absf" | "copysign") => continue,
            Some("powf") => "pow",
            Some(name) => name,
        };
        if op.result().ty().float_bits() > Some(64) {
            this.b = Builder::before(op);
            op.replace_with(&[libm(this.site(), name, &op.operands())]);
        }
    }
}
