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

    pub(super) fn selected_char_kind(&mut self, name: ExprId) -> Lowered<Value> {
        let (name, b) = (self.trim(name)?, self.b);
        let select = |otherwise, (known, kind): (&str, i32)| {
            let length = b.i64(known.len() as i64);
            let arguments = [name.address, self.module.c_string(b, known), b.min(name.size, length)];
            let same = b.is_zero(self.ask("strncasecmp", &arguments, IrType::i32()));
            b.select(b.and(same, b.compare(IntTest::Eq, name.size, length)), b.i32(kind), otherwise)
        };
        Ok([("ascii", 1), ("default", 1), ("iso_10646", 4)].into_iter().fold(b.i32(-1), select))
    }

    /// `selected_int_kind` and `selected_real_kind` of what is not constant.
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

            passed.extend([place.address, self.b.convert(place.size, IrType::i32())]);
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
