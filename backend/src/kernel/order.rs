//! Makes the loop that walks through memory the fastest of its nest, in whatever order the loops were written.

use super::{Launch, Nest};
use crate::names::{Callee, marker};
use crate::rewrite::shape::{Access, steps_with};
use accc_ir::Module;

pub(crate) fn follow_memory(_: &Module, launch: &mut Launch) {
    // Programs count on loops of one region, if they are alike, to give each gang the same iterations.
    let nests = Nest::inside(launch.region);
    let gang_loops = nests.iter().filter(|nest| nest.levels().gang.is_some()).count();
    let is_free = |nest: &Nest| {
        (nest.levels().gang.is_none() || gang_loops == 1) && marker::CLAUSE.calls_in(nest.0).is_empty()
    };
    nests.into_iter().filter(|nest| nest.levels().divides_gang() && is_free(nest)).for_each(reorder);
}

fn reorder(nest: Nest) {
    let indices = nest.0.body().arguments();
    let subscripts: Vec<_> = nest.0.walk().into_iter().filter_map(|op| Access::of(op)?.fastest()).collect();
    let walks = |&dimension: &usize| {
        subscripts.iter().filter(|&&subscript| steps_with(subscript, indices[dimension], &|_| true)).count()
    };
    let last = indices.len() - 1;
    if let Some(best) = (0..=last).max_by_key(walks).filter(|&best| best != last) {
        nest.swap(best, last);
    }
}
