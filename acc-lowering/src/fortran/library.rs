//! The numeric intrinsics that libraries compute.

use super::*;

impl<'a> Lowering<'a> {
    pub(super) fn refuse<T>(&self, call: Invocation) -> Lowered<T> {
        self.unsupported(format_args!("this use of `{}`", call.intrinsic.name()))
    }

    pub(super) fn library_intrinsic(&mut self, call: Invocation<'a>) -> Lowered<Value> {
        let arguments: Lowered<Vec<_>> = call.arguments.iter().flatten().map(|&it| self.value(it)).collect();
        self.library_call(call.intrinsic, &arguments?, call.ty).map_or_else(|| self.refuse(call), Ok)
    }

    fn library_call(&self, intrinsic: Intrinsic, arguments: &[Value], ty: Type) -> Option<Value> {
        use Intrinsic::*;
        let (b, result) = (self.b, stored_type(ty));
        if let Some(value) = self.real_model_intrinsic(intrinsic, arguments) {
            return Some(if intrinsic == Exponent { b.convert(value, result) } else { value });
        }
        let c = |name: &str, arguments: &[Value]| self.libm(name, arguments);
        Some(match (intrinsic, arguments) {
            (BesselJ0 | BesselJ1 | BesselY0 | BesselY1, _) => {
                c(&intrinsic.name()["bessel_".len()..], arguments)
            }
            (BesselJn, &[order, x]) => c("jn", &[b.convert(order, IrType::i32()), x]),
            (BesselYn, &[order, x]) => c("yn", &[b.convert(order, IrType::i32()), x]),
            (ErfcScaled, _) => self.ask(
                &format!("_FortranAErfcScaled{}", ty.kind().filter(|&kind| kind < 16)?),
                arguments,
                result,
            ),
            _ => return None,
        })
    }

    /// `selected_int_kind`, `selected_real_kind` and `selected_char_kind` of what is not constant.
    pub(super) fn selected_kind(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Option<ExprId>],
    ) -> Lowered<Value> {
        let mut passed = self.source_position().to_vec();
        for &argument in arguments {
            let Some(argument) = argument else {
                passed.extend([self.b.null(), self.b.i32(0)]);
                continue;
            };
            let place = self.place(argument)?;
            let size = if intrinsic == Intrinsic::SelectedCharKind { IrType::i64() } else { IrType::i32() };
            passed.extend([place.address, self.b.convert(place.size, size)]);
        }
        // A bit for each kind that constant arguments may select.
        const REAL_KINDS: i32 = 1 << 4 | 1 << 8 | 1 << 10 | 1 << 16;
        let masked = intrinsic == Intrinsic::SelectedRealKind;
        passed.extend(masked.then(|| self.b.i32(REAL_KINDS)));
        Ok(self.ask(
            &format!("_FortranA{intrinsic:?}{}", if masked { "Masked" } else { "" }),
            &passed,
            IrType::i32(),
        ))
    }
}
