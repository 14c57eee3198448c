//! Choosing and calling `final` subroutines.

use super::derived::Field;
use super::signature::Passing;
use super::*;

impl<'a> Lowering<'a> {
    /// A type, then those that it extends.
    pub(super) fn lineage(&self, id: TypeId) -> impl Iterator<Item = TypeId> + use<'a> {
        let program = self.program;
        std::iter::successors(Some(id), move |&it| program[it].parent)
    }

    /// A type's own final subroutines, each with the rank that it takes; an elemental one takes any.
    fn finalizers(&self, id: TypeId) -> Vec<(ProcId, u8)> {
        let program = self.program;
        let rank = |it: ProcId| {
            if program[it].elemental { ASSUMED_RANK } else { program[program[it].dummies[0]].rank() }
        };
        program[id].finalizers.iter().map(|&it| (it, rank(it))).collect()
    }

    /// With the subroutine of type `id` itself, if it has one.
    pub(super) fn finalize_scalar(&mut self, object: &Place, id: TypeId) -> Lowered<()> {
        let fitting = self.finalizers(id).into_iter().filter(|(_, rank)| [0, ASSUMED_RANK].contains(rank));
        fitting
            .min_by_key(|&(_, rank)| rank)
            .map_or(Ok(()), |(finalizer, _)| self.finalize_with(finalizer, object, id))
    }

    /// `described` gives the true rank of an assumed-rank array.
    pub(super) fn finalize_array(
        &mut self,
        array: &Place,
        described: Option<Value>,
        wanted: Value,
    ) -> Lowered<()> {
        let (function, wanted) = match (array.dynamic_type, array.ty.derived()) {
            (Some(record), _) => {
                let function = self.record_field(record, Field::FinalizeArray as i64, IrType::ptr());
                (function, self.b.and(wanted, self.b.is_not_zero(function)))
            }
            (None, Some(id)) if let Some(name) = self.type_function(id, Field::FinalizeArray)? => {
                (self.b.address_of(&name), wanted)
            }
            _ => return Ok(()),
        };
        self.when(wanted, |this| {
            let array = this.made_contiguous(array.clone(), true)?;
            let descriptor = described.unwrap_or_else(|| this.descriptor_for(&array, Holder::Other));
            this.b.call_indirect(function, &[descriptor], None);
            Ok(())
        })
    }

    /// For each type of the lineage: the subroutine for the array's rank, or else the one for any rank.
    pub(super) fn finalize_array_body(&mut self, descriptor: Value, own: TypeId) -> Lowered<()> {
        let (ty, rank) = (Type::Derived(own), self.described_rank(descriptor));
        for id in self.lineage(own) {
            let (mut unmatched, finalizers) = (self.b.bool(true), self.finalizers(id));
            for &(finalizer, taken) in
                finalizers.iter().filter(|(_, taken)| (1..ASSUMED_RANK).contains(taken))
            {
                let matches = self.b.compare(IntTest::Eq, rank, self.b.i64(taken.into()));
                unmatched = self.b.and(unmatched, self.b.not(matches));
                self.when(matches, |this| {
                    let array = this.described(descriptor, ty, taken, true)?;
                    this.finalize_with(finalizer, &array, id)
                })?;
            }
            let Some(&(finalizer, _)) = finalizers.iter().find(|(_, taken)| *taken == ASSUMED_RANK) else {
                continue;
            };
            self.when(unmatched, |this| {
                if !this.program[finalizer].elemental {
                    let view = this.copy_of_descriptor(descriptor, false);
                    this.set_described_size(view, this.size_of(Type::Derived(id)));
                    this.run(&this.program[finalizer].link_name, &[view]);
                    return Ok(());
                }
                let count = this.assumed_rank_size(descriptor)?;
                let all =
                    this.place_at(ty, this.described_address(descriptor)).with_extents(this.b, &[count]);
                this.repeat(count, |this, index| {
                    this.finalize_with(finalizer, &all.element(this.b, &[index]), id)
                })
            })?;
        }
        Ok(())
    }

    fn finalize_with(&mut self, finalizer: ProcId, object: &Place, id: TypeId) -> Lowered<()> {
        let procedure = &self.program[finalizer];
        let (dummy, mut object) =
            (&self.program[procedure.dummies[0]], self.viewed_as(object.clone(), Type::Derived(id))?);
        let described = self.passing(procedure, dummy) == Passing::Described;
        if !described || dummy.contiguous {
            object = self.made_contiguous(object, true)?;
        }
        let argument = if described { self.descriptor_for(&object, Holder::Other) } else { object.address };
        self.run(&procedure.link_name, &[argument]);
        Ok(())
    }
}
