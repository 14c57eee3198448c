//! Whether two references can reach the same memory, subscripts aside.

use std::collections::HashMap;

use super::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub root: VarId,
    /// Without the steps to a parent, which a `select type` adds to the way to the same component.
    components: Vec<(TypeId, usize)>,
    pub through_pointer: bool,
    ty: Type,
}

impl Program {
    /// The path of a variable, or of a designator `expr` that starts with it. Associate names are replaced by their
    /// `selectors`.
    pub fn path(&self, variable: VarId, expr: Option<ExprId>, selectors: &HashMap<VarId, ExprId>) -> Path {
        let selector = selectors.get(&variable).and_then(|&it| Some((self.designator(it)?.base, it)));
        let mut path = match selector {
            Some((base, selector)) => self.path(base, Some(selector), selectors),
            None => {
                let Variable { entity, storage, target, .. } = &self[variable];
                // Such a name may stand for the target of a function's pointer result.
                let stands_for_target = *storage == Storage::Associate && *target;
                let through_pointer =
                    entity.pointer || stands_for_target || matches!(storage, Storage::Pointee(_));
                Path { root: variable, components: Vec::new(), through_pointer, ty: entity.ty }
            }
        };
        for step in expr.and_then(|expr| self.designator(expr)).map_or(&[][..], |it| &it.steps) {
            if let &Step::Component { of, index } = step
                && (index > 0 || self[of].parent.is_none())
            {
                path.components.push((of, index));
                path.through_pointer |= self[of].components[index].pointer;
            }
        }
        path.ty = expr.map_or(self[variable].ty, |expr| self[expr].ty);
        path
    }

    pub fn may_overlap(&self, first: &Path, second: &Path) -> bool {
        let (a, b) = (&self[first.root], &self[second.root]);
        if first.root == second.root && first.components.iter().zip(&second.components).all(|(x, y)| x == y) {
            return true;
        }
        if let (&Storage::Block { block, offset }, &Storage::Block { block: other, offset: start }) =
            (&a.storage, &b.storage)
        {
            let size = |it: &Variable| self.entity_layout(it).map_or(u64::MAX / 2, |layout| layout.size);
            if first.root != second.root
                && block == other
                && offset < start + size(b)
                && start < offset + size(a)
            {
                return true;
            }
        }
        if [a, b].iter().any(|it| matches!(it.storage, Storage::Pointee(_))) {
            return a.rank() > 0 && b.rank() > 0;
        }
        let reachable = (first.through_pointer || a.target) && (second.through_pointer || b.target);
        let dummies =
            first.root != second.root && (a.storage == Storage::Dummy || b.storage == Storage::Dummy);
        reachable
            && (first.through_pointer || second.through_pointer || dummies)
            && may_share(first.ty, second.ty)
    }

    /// Whether a procedure whose body is unknown could reach it without being passed it.
    pub fn is_exposed(&self, path: &Path) -> bool {
        let root = &self[path.root];
        path.through_pointer
            || root.target
            || root.owner.is_none()
            || matches!(root.storage, Storage::Block { .. })
    }
}

/// Whether an object of one type can be, or be a part of, an object of the other.
fn may_share(first: Type, second: Type) -> bool {
    match (first, second) {
        (Type::Real(a) | Type::Complex(a), Type::Real(b) | Type::Complex(b)) => a == b,
        _ if first.kind().is_none() || second.kind().is_none() => true,
        _ => first.without_length() == second.without_length(),
    }
}
