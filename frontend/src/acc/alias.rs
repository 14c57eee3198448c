//! Whether two references can reach the same memory, subscripts aside.

use super::Analysis;
use super::access::Access;
use crate::tree::*;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Path {
    root: VarId,
    components: Vec<usize>,
    pub through_pointer: bool,
    ty: Type,
}

impl Analysis<'_> {
    /// Associate names are replaced by what they stand for.
    pub(super) fn path(&self, access: &Access) -> Path {
        let mut path = self.path_of(access.variable, access.expr);
        path.ty = access.expr.map_or(self.program[access.variable].ty, |expr| self.program[expr].ty);
        path
    }

    fn path_of(&self, variable: VarId, expr: Option<ExprId>) -> Path {
        let program = &*self.program;
        let selector = self.selectors.get(&variable).and_then(|&it| Some((program.designator(it)?.base, it)));
        let mut path = match selector {
            Some((base, selector)) => self.path_of(base, Some(selector)),
            None => {
                let Variable { entity, storage, .. } = &program[variable];
                let through_pointer = entity.pointer || matches!(storage, Storage::Pointee(_));
                Path { root: variable, components: Vec::new(), through_pointer, ty: entity.ty }
            }
        };
        for step in expr.and_then(|expr| program.designator(expr)).map_or(&[][..], |it| &it.steps) {
            if let &Step::Component { of, index } = step {
                path.components.push(index);
                path.through_pointer |= program[of].components[index].pointer;
            }
        }
        path
    }

    pub(super) fn may_overlap(&self, first: &Path, second: &Path) -> bool {
        let (a, b) = (&self.program[first.root], &self.program[second.root]);
        if first.root == second.root && first.components.iter().zip(&second.components).all(|(x, y)| x == y) {
            return true;
        }
        if let (&Storage::Block { block, offset }, &Storage::Block { block: other, offset: start }) =
            (&a.storage, &b.storage)
        {
            let size =
                |it: &Variable| self.program.entity_layout(it).map_or(u64::MAX / 2, |layout| layout.size);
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
    pub(super) fn is_exposed(&self, path: &Path) -> bool {
        let root = &self.program[path.root];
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
