//! The numeric intrinsics that libraries compute.

use crate::fortran::arrays::array::place;
use crate::fortran::intrinsics::real_model::real_model_intrinsic;
use crate::fortran::values::character::trim;
use crate::fortran::values::numeric::libm;
use crate::fortran::*;

pub fn refuse<T>(this: &Lowering, call: Invocation) -> Lowered<T> {
    this.unsupported(format_args!("this use of `{}`", call.intrinsic.name()))
}

pub fn library_intrinsic<'a>(this: &mut Lowering<'a>, call: Invocation<'a>) -> Lowered<Value> {
    let arguments: Lowered<Vec<_>> = call.arguments.iter().flatten().map(|&it| this.value(it)).collect();
    library_call(this.site(), call.intrinsic, &arguments?, call.ty).map_or_else(|| refuse(this, call), Ok)
}

fn library_call(site: Site, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Option<Value> {
    use Intrinsic::*;
    let (b, result) = (site.b, stored_type(ty));
    if let Some(value) = real_model_intrinsic(site, intrinsic, arguments) {
        return Some(if intrinsic == Exponent { b.convert(value, result) } else { value });
    }
    let c = |name: &str, arguments: &[Value]| libm(site, name, arguments);
    Some(match (intrinsic, arguments) {
        (BesselJ0 | BesselJ1 | BesselY0 | BesselY1, _) => c(&intrinsic.name()["bessel_".len()..], arguments),
        (BesselJn, &[order, x]) => c("jn", &[b.convert(order, IrType::i32()), x]),
        (BesselYn, &[order, x]) => c("yn", &[b.convert(order, IrType::i32()), x]),
        (ErfcScaled, _) => site.ask(
            &format!("_FortranAErfcScaled{}", ty.kind().filter(|&kind| kind < 16)?),
            arguments,
            result,
        ),
        _ => return None,
    })
}

pub fn selected_char_kind(this: &mut Lowering, name: ExprId) -> Lowered<Value> {
    let (name, b) = (trim(this, name)?, this.b);
    let select = |otherwise, (known, kind): (&str, i32)| {
        let length = b.i64(known.len() as i64);
        let arguments = [name.address, this.module.c_string(b, known), b.min(name.size, length)];
        let same = b.is_zero(this.ask("strncasecmp", &arguments, IrType::i32()));
        b.select(b.and(same, b.compare(IntTest::Eq, name.size, length)), b.i32(kind), otherwise)
    };
    Ok([("ascii", 1), ("default", 1), ("iso_10646", 4)].into_iter().fold(b.i32(-1), select))
}

/// `selected_int_kind` and `selected_real_kind` of what is not constant.
pub fn selected_kind(
    this: &mut Lowering,
    intrinsic: Intrinsic,
    arguments: &[Option<ExprId>],
) -> Lowered<Value> {
    let mut passed = this.source_position().to_vec();
    for &argument in arguments {
        let Some(argument) = argument else {
            passed.extend([this.b.null(), this.b.i32(0)]);
            continue;
        };
        let place = place(this, argument)?;

        passed.extend([place.address, this.b.convert(place.size, IrType::i32())]);
    }
    // A bit for each kind that constant arguments may select.
    const REAL_KINDS: i32 = 1 << 4 | 1 << 8 | 1 << 10 | 1 << 16;
    let masked = intrinsic == Intrinsic::SelectedRealKind;
    passed.extend(masked.then(|| this.b.i32(REAL_KINDS)));
    Ok(this.ask(
        &format!("_FortranA{intrinsic:?}{}", if masked { "Masked" } else { "" }),
        &passed,
        IrType::i32(),
    ))
}
