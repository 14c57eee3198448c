//! `-finit-real=` and its family.

use crate::fortran::*;
use crate::{InitialReal, InitialValues};

/// The bits of a real of this kind.
fn pattern(value: InitialReal, kind: u8) -> u128 {
    let (bits, exponent_bits) = match kind {
        4 => (32, 8),
        8 => (64, 11),
        10 => (80, 15),
        _ => (128, 15),
    };
    // Kind 10 stores the leading 1 of its significand.
    let ones = exponent_bits + u32::from(kind == 10);
    let fraction_bits = bits - 1 - ones;
    let infinity = ((1 << ones) - 1) << fraction_bits;
    match value {
        InitialReal::Zero => 0,
        InitialReal::Infinity => infinity,
        InitialReal::NegativeInfinity => infinity | 1 << (bits - 1),
        InitialReal::QuietNan => infinity | 1 << (fraction_bits - 1),
        InitialReal::SignallingNan => infinity | 1 << (fraction_bits - 2),
    }
}

fn gets_initial_values(this: &Lowering, ty: Type) -> bool {
    let InitialValues { integer, real, logical, character, derived } = this.options.initial;
    match ty {
        Type::Integer(_) => integer.is_some(),
        Type::Real(_) | Type::Complex(_) => real.is_some(),
        Type::Logical(_) => logical.is_some(),
        Type::Character(..) => character.is_some(),
        Type::Derived(id) => derived && this.program[id].components.iter().any(|it| is_left_open(this, it)),
        _ => false,
    }
}

fn is_left_open(this: &Lowering, component: &Component) -> bool {
    component.initial.is_none() && !component.is_descriptor() && gets_initial_values(this, component.ty)
}

/// Saved variables and the main program's arrays. As in gfortran, those of modules and common blocks are left alone.
pub fn statics_left_open(this: &Lowering) -> Vec<VarId> {
    let is_open = |variable: &Variable| {
        matches!(variable.storage, Storage::Static { linkage: Linkage::Export | Linkage::Private, .. })
            && variable.owner.is_some()
            && variable.initial.is_none()
            && !variable.is_descriptor()
            && gets_initial_values(this, variable.ty)
    };
    this.program.variables.iter().filter(|(_, variable)| is_open(variable)).map(|(id, _)| id).collect()
}

/// Fills what default initialisation leaves undefined.
pub fn give_initial_values(this: &mut Lowering, place: &Place) -> Lowered<()> {
    if !gets_initial_values(this, place.ty) {
        return Ok(());
    }
    this.ordered_loops(&place.extents(), &mut |this, at| give_initial_value(this, &place.element(this.b, at)))
}

fn give_initial_value(this: &mut Lowering, element: &Place) -> Lowered<()> {
    let (b, initial) = (this.b, this.options.initial);
    match element.ty {
        Type::Integer(_) => {
            element.store(b, b.convert(b.i64(initial.integer.unwrap_or(0)), stored_type(element.ty)))
        }
        Type::Logical(_) => element.store(b, b.bool(initial.logical == Some(true))),
        Type::Real(kind) | Type::Complex(kind) => {
            let (ty, bits) =
                (stored_type(Type::Real(kind)), pattern(initial.real.unwrap_or(InitialReal::Zero), kind));
            let part = b
                .op("arith.constant")
                .attribute("value", Attribute::parse(&format!("0x{bits:X} : {ty}")))
                .value(ty);
            element.store(b, if element.ty == Type::Real(kind) { part } else { b.structure(&[part; 2]) });
        }
        Type::Character(kind, _) => {
            let unit = IrType::int(8 * u32::from(kind));
            let code = b.int(unit, initial.character.unwrap_or(0).into());
            b.repeat(b.div(element.size, b.i64(kind.into())), |b, at| {
                b.store(code, b.element(unit, element.address, at))
            });
        }
        Type::Derived(of) => {
            for (index, component) in this.program[of].components.iter().enumerate() {
                if is_left_open(this, component) {
                    let part = this.component(element, of, index)?;
                    give_initial_values(this, &part)?;
                }
            }
        }
        _ => {}
    }
    Ok(())
}
