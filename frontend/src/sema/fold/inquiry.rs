//! Questions about types, shapes and lengths.

use super::{Folder, integer};
use crate::tree::Intrinsic::{self, *};
use crate::tree::{ASSUMED_RANK, ExprId, Length, Type, Value};

/// Kind, binary digits, decimal precision, decimal range, largest exponent.
const REALS: [(u8, i128, i128, i128, i128); 4] =
    [(4, 24, 6, 37, 128), (8, 53, 15, 307, 1024), (10, 64, 18, 4931, 16384), (16, 113, 33, 4931, 16384)];

/// `kind`, `huge` and the others that depend on the type alone.
pub(in crate::sema) fn type_property(intrinsic: Intrinsic, ty: Type) -> Option<Value> {
    let kind = ty.kind()?;
    let bits = 8 * u32::from(kind);
    let real = |single: f32, double: f64| {
        [(4, single.into()), (8, double)].into_iter().find(|it| it.0 == kind).map(|it| Value::Real(it.1))
    };
    let model = REALS.iter().find(|model| model.0 == kind);
    Some(Value::Integer(match (intrinsic, ty) {
        (Kind, _) => kind.into(),
        (Radix, _) => 2,
        (BitSize, _) => bits.into(),
        (Digits, Type::Integer(_)) => (bits - 1).into(),
        (Huge, Type::Integer(_)) => i128::MAX >> (128 - bits),
        (Range, Type::Integer(_)) => (i128::MAX >> (128 - bits)).ilog10().into(),
        (Digits, _) => model?.1,
        (Precision, _) => model?.2,
        (Range, _) => model?.3,
        (Maxexponent, _) => model?.4,
        (Minexponent, _) => 3 - model?.4,
        (Huge | Tiny | Epsilon, _) if ty.is_wide() => return super::wide::limit(intrinsic, ty),
        (Huge, _) => return real(f32::MAX, f64::MAX),
        (Tiny, _) => return real(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
        (Epsilon, _) => return real(f32::EPSILON, f64::EPSILON),
        _ => return None,
    }))
}

pub(super) fn selected_int_kind(range: i64) -> i128 {
    let enough = |kind: &u8| matches!(type_property(Range, Type::Integer(*kind)), Some(Value::Integer(has)) if has >= range.into());
    [1, 2, 4, 8, 16].into_iter().find(enough).map_or(-1, Into::into)
}

pub(super) fn selected_real_kind(precision: i64, range: i64, radix: i64) -> i128 {
    let (precision, range, widest) = (i128::from(precision), i128::from(range), REALS[3]);
    match REALS.iter().find(|model| model.2 >= precision && model.3 >= range) {
        _ if radix != 2 => -5,
        Some(model) => model.0.into(),
        None => -i128::from(precision > widest.2) - 2 * i128::from(range > widest.3),
    }
}

impl Folder<'_> {
    pub(super) fn inquiry(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Option<ExprId>],
        ty: Type,
    ) -> Option<Value> {
        let (program, subject) = (self.program, (*arguments.first()?)?);
        let (subject_type, rank) = (program[subject].ty, program[subject].rank);
        let number = |value: i64| integer(value.into(), ty);
        match (intrinsic, subject_type) {
            (Len, Type::Character(_, Length::Constant(length))) => return number(length as i64),
            (Len, _) => {
                return if let Value::Character(text) = self.value(subject)?.elements().first()? {
                    number(text.len() as i64)
                } else {
                    None
                };
            }
            (StorageSize, _) if !subject_type.is_polymorphic() => {
                return number(8 * program.layout(subject_type)?.size as i64);
            }
            (Associated, _) if program.constant(subject).is_some() => return Some(Value::Logical(false)),
            _ if rank == ASSUMED_RANK => return None,
            (Rank, _) => return number(rank.into()),
            (Size | Shape | Lbound | Ubound, _) => {}
            _ => return None,
        }
        let mut extents = program.known_extents(subject);
        if extents.contains(&None)
            && let Some(value) = self.value(subject)
        {
            extents = value.extents().iter().copied().map(Some).collect();
        }
        let entity = program.designator(subject).and_then(|designator| program.whole_entity(designator));
        // In `a(:)%b` the whole of `b` is a scalar.
        let declared =
            entity.filter(|entity| entity.rank() == rank).map(|entity| program.known_bounds(&entity.shape));
        let answer = |dimension: usize| {
            let extent = *extents.get(dimension)?;
            let lower = declared.as_ref().map_or(Some(1), |declared| declared[dimension].0);
            match intrinsic {
                Lbound if lower == Some(1) || extent? == 0 => Some(1),
                Lbound => lower,
                Ubound if extent? > 0 => Some(lower? + extent? - 1),
                _ => extent,
            }
        };
        match arguments.get(1).copied().flatten() {
            Some(dim) => number(answer(usize::try_from(self.integer(dim)? - 1).ok()?)?),
            None if intrinsic == Size => {
                number(extents.iter().try_fold(1i64, |size, extent| size.checked_mul((*extent)?))?)
            }
            None => Some(Value::array(
                vec![rank.into()],
                (0..rank.into()).map(|it| number(answer(it)?)).collect::<Option<_>>()?,
            )),
        }
    }
}
