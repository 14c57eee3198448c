//! Questions about types and expressions that the rules of the language ask.

use super::{
    Call, Callee, Designator, Entity, ExprId, ExprKind, ProcId, Program, Shape, Step, Storage, Type, TypeId,
    Value, VarId,
};
use crate::source::Span;

impl Program {
    pub(crate) fn ty(&self, id: ExprId) -> Type {
        self[id].ty
    }

    pub(crate) fn rank(&self, id: ExprId) -> u8 {
        self[id].rank
    }

    pub(crate) fn span(&self, id: ExprId) -> Span {
        self[id].span
    }

    /// Whether an object of type `actual` may stand where one of type `wanted` is expected.
    pub(crate) fn accepts(&self, wanted: Type, actual: Type) -> bool {
        match (wanted, actual) {
            (Type::Procedure(_), other) | (other, Type::Procedure(_)) => matches!(other, Type::Procedure(_)),
            (Type::Unlimited | Type::Assumed, _) => true,
            (Type::Class(wanted), Type::Derived(actual) | Type::Class(actual)) => {
                self.extends(actual, wanted)
            }
            (Type::Derived(wanted), Type::Derived(actual) | Type::Class(actual)) => {
                let (a, b) = (&self[wanted], &self[actual]);
                let alike = || self.component_offsets(wanted) == self.component_offsets(actual);
                wanted == actual || (a.sequence && b.sequence && a.name == b.name && alike())
            }
            _ => wanted.without_length() == actual.without_length(),
        }
    }

    pub(crate) fn type_fits(&self, wanted: Type, found: Type, exact: bool) -> bool {
        let (Type::Procedure(wanted), Type::Procedure(found)) = (wanted, found) else {
            let is_alike = || self.are_alike(wanted, found, &mut Vec::new());
            return self.accepts(wanted, found)
                && (!exact || !matches!(wanted, Type::Derived(_)) || is_alike());
        };
        let (wanted, found) = (&self[wanted], &self[found]);
        let known = !wanted.implicit_interface && !found.implicit_interface;
        match (wanted.result, found.result) {
            (Some(a), Some(b)) => {
                let (a, b) = (&self[a], &self[b]);
                (self.accepts(a.ty, b.ty) && a.rank() == b.rank()) || (!known && !exact)
            }
            (None, None) => true,
            _ => !known,
        }
    }

    /// Whether two types are one, or are `sequence` types that are made alike. `open` has the pairs that are being compared.
    fn are_alike(&self, first: Type, second: Type, open: &mut Vec<(TypeId, TypeId)>) -> bool {
        let Some(pair @ (a, b)) = first.derived().zip(second.derived()) else {
            return first == second || matches!((first, second), (Type::Procedure(_), Type::Procedure(_)));
        };
        if a == b || open.contains(&pair) {
            return true;
        }
        open.push(pair);
        let (a, b) = (&self[a], &self[b]);
        a.sequence
            && b.sequence
            && a.components.len() == b.components.len()
            && a.components
                .iter()
                .zip(&b.components)
                .all(|(x, y)| x.rank() == y.rank() && self.are_alike(x.ty, y.ty, open))
    }

    /// Whether intrinsic assignment can store a `from` in a `to`.
    pub(crate) fn converts(&self, from: Type, to: Type) -> bool {
        match (from, to) {
            (Type::Logical(_), Type::Logical(_) | Type::Integer(_))
            | (Type::Integer(_), Type::Logical(_))
            | (Type::Character(..), Type::Character(..)) => true,
            _ => (from.is_numeric() && to.is_numeric()) || self.accepts(to, from),
        }
    }

    /// The procedures known to this file that a call may lead to.
    pub(crate) fn possible_callees(&self, call: &Call) -> Vec<ProcId> {
        match call.callee {
            Callee::Direct(id) => vec![id],
            Callee::Dispatch { object, slot, .. } => {
                let is_heir = |&id: &TypeId| self[object].ty.derived().is_some_and(|it| self.extends(id, it));
                let bindings = self.types.keys().filter(is_heir).filter_map(|id| self[id].bindings.get(slot));
                bindings.filter(|it| !it.deferred).map(|it| it.procedure).collect()
            }
            Callee::Indirect { interface, .. } => {
                let named = self.exprs.values().filter_map(|it| match it.kind {
                    ExprKind::Procedure(id) => Some(id),
                    _ => None,
                });
                let shape = |id: ProcId| (self[id].dummies.len(), self[id].result.is_some());
                let is_open = |id: ProcId| self[id].implicit_interface;
                named
                    .filter(|&id| is_open(id) || is_open(interface) || shape(id) == shape(interface))
                    .collect()
            }
        }
    }

    pub(crate) fn is_null(&self, id: ExprId) -> bool {
        self.constant(id) == Some(&Value::Null)
    }

    pub(crate) fn is_assumed_size(&self, id: ExprId) -> bool {
        self.whole_variable(id).is_some_and(|it| matches!(self[it].shape, Shape::AssumedSize { .. }))
    }

    pub(crate) fn is_named_constant(&self, id: VarId) -> bool {
        matches!(self[id].storage, Storage::Constant { .. })
    }

    /// The declaration of the variable, component or pointer result that an expression is the whole of.
    pub(crate) fn declaration_of(&self, id: ExprId) -> Option<&Entity> {
        match &self[id].kind {
            ExprKind::Designator(designator) => self.whole_entity(designator),
            ExprKind::Call(call) => {
                self.interface(call).result.map(|result| &self[result].entity).filter(|result| result.pointer)
            }
            _ => None,
        }
    }

    pub(crate) fn is_pointer(&self, id: ExprId) -> bool {
        self.declaration_of(id).is_some_and(|entity| entity.pointer)
    }

    pub(crate) fn is_allocatable(&self, id: ExprId) -> bool {
        self.declaration_of(id).is_some_and(|entity| entity.allocatable)
    }

    /// How many pointers a designator names, the one that it may end with included.
    pub(crate) fn pointers_in(&self, designator: &Designator) -> usize {
        let is_pointer = |step: &&Step| matches!(step, Step::Component { of, index } if self[*of].components[*index].pointer);
        usize::from(self[designator.base].pointer) + designator.steps.iter().filter(is_pointer).count()
    }

    pub(crate) fn is_target(&self, id: ExprId) -> bool {
        match self.designator(id) {
            Some(designator) => self[designator.base].target || self.pointers_in(designator) > 0,
            None => self.is_pointer(id),
        }
    }

    /// The steps to a component, which may be inherited.
    pub(crate) fn component_path(&self, ty: TypeId, name: &str) -> Option<Vec<Step>> {
        if let Some(index) = self[ty].components.iter().position(|component| component.name == name) {
            return Some(vec![Step::Component { of: ty, index }]);
        }
        let mut steps = self.component_path(self[ty].parent?, name)?;
        steps.insert(0, Step::Component { of: ty, index: 0 });
        Some(steps)
    }
}
