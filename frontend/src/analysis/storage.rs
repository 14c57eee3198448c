//! Whether two references can reach the same memory, subscripts aside.

use std::collections::HashMap;

use crate::tree::*;

/// A scalar as OpenACC means it: not a string, a derived type, a pointer or an allocatable.
pub(crate) fn is_scalar(entity: &Entity) -> bool {
    entity.rank() == 0
        && !entity.is_descriptor()
        && (entity.ty.is_numeric() || matches!(entity.ty, Type::Logical(_)))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub root: VarId,
    /// Without the steps to a parent, which a `select type` adds to the way to the same component.
    components: Vec<(TypeId, usize)>,
    pub through_pointer: bool,
    pub(super) stuff: Stuff,
}

impl Path {
    /// Of a variable, or of a designator `expr` that starts with it. Associate names are replaced by their `selectors`.
    pub fn of(
        program: &Program,
        variable: VarId,
        expr: Option<ExprId>,
        selectors: &HashMap<VarId, ExprId>,
    ) -> Path {
        let selector = selectors.get(&variable).and_then(|&it| Some((program.designator(it)?.base, it)));
        let mut path = match selector {
            Some((base, selector)) => Path::of(program, base, Some(selector), selectors),
            None => {
                let Variable { entity, storage, target, .. } = &program[variable];
                // Such a name may stand for the target of a function's pointer result.
                let stands_for_target = *storage == Storage::Associate && *target;
                let through_pointer =
                    entity.pointer || stands_for_target || matches!(storage, Storage::Pointee(_));
                Path { root: variable, components: Vec::new(), through_pointer, stuff: Stuff::Anything }
            }
        };
        for step in expr.and_then(|expr| program.designator(expr)).map_or(&[][..], |it| &it.steps) {
            if let &Step::Component { of, index } = step
                && (index > 0 || program[of].parent.is_none())
            {
                path.components.push((of, index));
                path.through_pointer |= program[of].components[index].pointer;
            }
        }
        path.stuff = Stuff::of(expr.map_or(program[variable].ty, |expr| program[expr].ty));
        path
    }

    pub fn may_overlap(&self, other: &Path, program: &Program) -> bool {
        let (a, b) = (&program[self.root], &program[other.root]);
        if self.root == other.root && self.components.iter().zip(&other.components).all(|(x, y)| x == y) {
            return true;
        }
        if let (&Storage::Block { block, offset }, &Storage::Block { block: its_block, offset: start }) =
            (&a.storage, &b.storage)
        {
            let size = |it: &Variable| program.entity_layout(it).map_or(u64::MAX / 2, |layout| layout.size);
            if self.root != other.root
                && block == its_block
                && offset < start + size(b)
                && start < offset + size(a)
            {
                return true;
            }
        }
        if [a, b].iter().any(|it| matches!(it.storage, Storage::Pointee(_))) {
            return a.rank() > 0 && b.rank() > 0;
        }
        let dummies = self.root != other.root && (a.storage == Storage::Dummy || b.storage == Storage::Dummy);
        self.is_target(program)
            && other.is_target(program)
            && (self.through_pointer || other.through_pointer || dummies)
            && self.stuff.may_share(other.stuff)
    }

    fn is_target(&self, program: &Program) -> bool {
        self.through_pointer || program[self.root].target
    }

    /// All that it may be, if it leads through a pointer.
    pub(super) fn pointed(&self, program: &Program) -> Reach {
        if matches!(program[self.root].storage, Storage::Pointee(_)) {
            Reach::Everything
        } else {
            Reach::Pointed(self.stuff)
        }
    }

    pub fn may_be_in(&self, reach: &Reach, program: &Program) -> bool {
        let root = &program[self.root];
        let is_indirect = self.through_pointer || root.target && root.storage == Storage::Dummy;
        match reach {
            Reach::Named(name) => link_name(program, self.root) == Some(name),
            Reach::Target(stuff) => is_indirect && stuff.may_share(self.stuff),
            Reach::Pointed(stuff) => self.is_target(program) && stuff.may_share(self.stuff),
            Reach::Everything => {
                let is_saved = matches!(root.storage, Storage::Static { .. });
                let is_called_back = |owner: &Procedure| {
                    owner.has_closures && (root.captured || is_saved) || owner.recursive && is_saved
                };
                !matches!(root.storage, Storage::Constant { .. } | Storage::Index)
                    && (self.is_target(program)
                        || matches!(root.storage, Storage::Block { .. })
                        || root.owner.is_none_or(|owner| is_called_back(&program[owner])))
            }
        }
    }
}

pub(super) fn link_name(program: &Program, variable: VarId) -> Option<&String> {
    match &program[variable].storage {
        Storage::Static { link_name, .. } => Some(link_name),
        &Storage::Block { block, .. } => Some(&program[block].link_name),
        _ => None,
    }
}
