//! Choosing and calling `final` subroutines.

use crate::fortran::calls::argument::made_contiguous;
use crate::fortran::calls::signature::{Passing, passing};
use crate::fortran::intrinsics::inquiry::assumed_rank_size;
use crate::fortran::values::derived::{Field, record_field, type_function, viewed_as};
use crate::fortran::values::descriptor::{
    copy_of_descriptor, described, described_address, described_rank, descriptor_for, set_described_size,
};
use crate::fortran::*;

/// A type, then those that it extends.
pub fn lineage<'a>(this: &Lowering<'a>, id: TypeId) -> impl Iterator<Item = TypeId> + use<'a> {
    let program = this.program;
    std::iter::successors(Some(id), move |&it| program[it].parent)
}

/// A type's own final subroutines, each with the rank that it takes; an elemental one takes any.
fn finalizers(this: &Lowering, id: TypeId) -> Vec<(ProcId, u8)> {
    let program = this.program;
    let rank = |it: ProcId| {
        if program[it].elemental { ASSUMED_RANK } else { program[program[it].dummies[0]].rank() }
    };
    program[id].finalizers.iter().map(|&it| (it, rank(it))).collect()
}

/// With the subroutine of type `id` itself, if it has one.
pub fn finalize_scalar(this: &mut Lowering, object: &Place, id: TypeId) -> Lowered<()> {
    let fitting = finalizers(this, id).into_iter().filter(|(_, rank)| [0, ASSUMED_RANK].contains(rank));
    fitting
        .min_by_key(|&(_, rank)| rank)
        .map_or(Ok(()), |(finalizer, _)| finalize_with(this, finalizer, object, id))
}

/// `described` gives the true rank of an assumed-rank array.
pub fn finalize_array(
    this: &mut Lowering,
    array: &Place,
    described: Option<Value>,
    wanted: Value,
) -> Lowered<()> {
    let (function, wanted) = match (array.dynamic_type, array.ty.derived()) {
        (Some(record), _) => {
            let function = record_field(this, record, array.ty, Field::FinalizeArray as usize);
            (function, this.b.and(wanted, this.b.is_not_zero(function)))
        }
        (None, Some(id)) if let Some(name) = type_function(this, id, Field::FinalizeArray)? => {
            (this.b.address_of(&name), wanted)
        }
        _ => return Ok(()),
    };
    this.when(wanted, |this| {
        let array = made_contiguous(this, array.clone(), true)?;
        let descriptor = described.unwrap_or_else(|| descriptor_for(this, &array, Holder::Other));
        this.b.call_indirect(function, &[descriptor], None);
        Ok(())
    })
}

/// For each type of the lineage: the subroutine for the array's rank, or else the one for any rank.
pub fn finalize_array_body(this: &mut Lowering, descriptor: Value, own: TypeId) -> Lowered<()> {
    let (ty, rank) = (Type::Derived(own), described_rank(this.b, descriptor));
    for id in lineage(this, own) {
        let (mut unmatched, finalizers) = (this.b.bool(true), finalizers(this, id));
        for &(finalizer, taken) in finalizers.iter().filter(|(_, taken)| (1..ASSUMED_RANK).contains(taken)) {
            let matches = this.b.compare(IntTest::Eq, rank, this.b.i64(taken.into()));
            unmatched = this.b.and(unmatched, this.b.not(matches));
            this.when(matches, |this| {
                let array = described(this, descriptor, ty, taken, true)?;
                finalize_with(this, finalizer, &array, id)
            })?;
        }
        let Some(&(finalizer, _)) = finalizers.iter().find(|(_, taken)| *taken == ASSUMED_RANK) else {
            continue;
        };
        this.when(unmatched, |this| {
            if !this.program[finalizer].elemental {
                let view = copy_of_descriptor(this, descriptor, false);
                set_described_size(this.b, view, this.size_of(Type::Derived(id)));
                this.run(&this.program[finalizer].link_name, &[view]);
                return Ok(());
            }
            let count = assumed_rank_size(this, descriptor)?;
            let all = this.place_at(ty, described_address(this.b, descriptor)).with_extents(this.b, &[count]);
            this.repeat(count, |this, index| {
                finalize_with(this, finalizer, &all.element(this.b, &[index]), id)
            })
        })?;
    }
    Ok(())
}

fn finalize_with(this: &mut Lowering, finalizer: ProcId, object: &Place, id: TypeId) -> Lowered<()> {
    let procedure = &this.program[finalizer];
    let (dummy, mut object) =
        (&this.program[procedure.dummies[0]], viewed_as(this, object.clone(), Type::Derived(id))?);
    let described = passing(this, procedure, dummy) == Passing::Described;
    if !described || dummy.contiguous {
        object = made_contiguous(this, object, true)?;
    }
    let argument = if described { descriptor_for(this, &object, Holder::Other) } else { object.address };
    this.run(&procedure.link_name, &[argument]);
    Ok(())
}
