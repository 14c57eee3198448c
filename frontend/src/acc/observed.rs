//! Whether anything may look at the value that a loop or a region leaves in a variable.

use super::{Analysis, Current};
use crate::analysis::{Flow, Path, Set};
use crate::source::Span;
use crate::tree::acc::{Compute, Construct};
use crate::tree::*;

impl Analysis<'_> {
    /// Whether this procedure may read the variable after a `Loop`, or hands it back to its caller.
    pub(super) fn is_read_after(&self, construct: &Construct, variable: VarId) -> bool {
        let after = construct.nest().first().and_then(|outermost| self.current.live.loops.get(&outermost.id));
        after.is_none_or(|live| live.contains(&variable))
    }

    pub(super) fn is_read_after_region(&self, region: Span, variable: VarId) -> bool {
        self.current.live.regions.get(&region).is_none_or(|live| live.contains(&variable))
    }

    pub(super) fn read_first(&self, block: &[Stmt]) -> Set {
        Flow::read_first(self.survey(), block)
    }

    /// Whether the program may look at the variable in ways that liveness does not follow.
    pub(super) fn escapes(&self, id: VarId) -> bool {
        let copied = matches!(self.current.region, Some(Compute::Parallel | Compute::Serial));
        self.program[id].storage != Storage::Index
            && (self.is_mapped(id) || (self.is_reachable(id) && !copied))
    }

    /// By other procedures, or under other names.
    pub(super) fn is_reachable(&self, id: VarId) -> bool {
        let variable = &self.program[id];
        let is_exposed =
            || Path::of(self.program, id, None, &self.selectors).may_be_in(&Reach::Everything, self.program);
        variable.owner != self.current.procedure
            || variable.volatile
            || variable.captured
            || variable.storage == Storage::Associate
            || if variable.pointer {
                variable.storage != Storage::Local && variable.storage != Storage::Dummy
            } else {
                is_exposed()
            }
    }

    /// Whether a data clause makes the region's threads share this scalar.
    pub(super) fn is_shared_by_clause(&self, variable: VarId) -> bool {
        let Current { visible, resident, region, .. } = &self.current;
        self.program[variable].declare.is_some()
            || match region {
                Some(Compute::Kernels) => visible.contains(&variable) || resident.contains(&variable),
                Some(_) => visible.contains(&variable),
                None => self.is_mapped(variable),
            }
    }

    /// Whether a data clause somewhere names it.
    pub(super) fn is_mapped(&self, variable: VarId) -> bool {
        self.current.mapped.contains(&variable) || self.program[variable].declare.is_some()
    }
}
