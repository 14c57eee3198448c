//! Whether two accesses can reach the same memory, subscripts aside.

use super::Analysis;
use super::access::Access;
pub(super) use crate::tree::Path;

impl Analysis<'_> {
    pub(super) fn path(&self, access: &Access) -> Path {
        self.program.path(access.variable, access.expr, &self.selectors)
    }

    pub(super) fn may_overlap(&self, first: &Path, second: &Path) -> bool {
        self.program.may_overlap(first, second)
    }

    pub(super) fn is_exposed(&self, path: &Path) -> bool {
        self.program.is_exposed(path)
    }
}
