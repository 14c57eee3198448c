//! What a construct does. It starts as what the clauses say, and `acc` completes it.
//!
//! Then nothing is implicit: every variable that a region uses is listed, and every loop has its schedule.

use super::{Clauses, Levels, Mapping, Object, Order, Size};
use crate::tree::{ExprId, LoopControl, ReduceOp, VarId};

#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// A derived type comes before its components.
    pub data: Vec<Mapping>,
    pub private: Vec<Private>,
    pub firstprivate: Vec<Object>,
    pub reductions: Vec<(ReduceOp, Object)>,
    /// Components that a compute region reaches through a variable of their own, which it binds on entry.
    pub hoisted: Vec<(VarId, Object)>,
    /// If each of these loops runs, the region follows every pointer on the way to those. Otherwise one may be undefined.
    pub guards: Option<Vec<LoopControl>>,
    /// The region's assignments that may reallocate, unless their target's descriptor is always at hand.
    pub assignments: Vec<Assignment>,
    /// The private pointers and allocatables that the construct may give other memory.
    pub reassociated: Vec<Reassociated>,
    pub watch: Watch,
    /// The positions in `data` of what gets a copy of its own on a CPU too.
    pub captured: Vec<usize>,
    /// What a compute region may assume of the variables that it takes from outside.
    pub facts: Vec<Facts>,

    pub order: Option<Order>,
    pub levels: Levels,
    /// Innermost first.
    pub tile: Vec<Size>,
    /// How many loops a `Loop` governs.
    pub depth: usize,
    /// The loop has no directive of its own.
    pub unmarked: bool,
    /// It was left to the compiler to find out whether the iterations are independent.
    pub automatic: bool,
    /// It is a `do concurrent` without `independent`, whose iterations may share their work space.
    pub concurrent: bool,
    /// The loop's variable is looked at afterwards, so it gets its final value.
    pub keeps_index: bool,
}

#[derive(Clone, Debug)]
pub struct Private {
    pub object: Object,
    /// The last iteration's value is looked at afterwards, so it is copied out.
    pub keeps_last: bool,
}

/// An assignment to all of an allocatable.
#[derive(Clone, Copy, Debug)]
pub struct Assignment {
    pub target: ExprId,
    pub is_private: bool,
    /// An operand with the shape of the value, which the host knows beforehand. Then the target is a whole variable.
    pub shape: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub struct Reassociated {
    pub variable: VarId,
    pub only_by_assignment: bool,
    /// It is not allocated even if the original is, since the first thing done to it is to allocate it.
    pub starts_empty: bool,
}

/// Which descriptors in mapped data a region may change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    None,
    /// The static variables that device routines change, if the program has any.
    Statics,
    /// Those, and the region's own variables.
    All,
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub variable: VarId,
    pub written: bool,
    /// It is allocated, deallocated or pointed elsewhere.
    pub reassociated: bool,
    /// That may give it memory that only the device has.
    pub allocated: bool,
    /// Others use its descriptor, or will find it on the device, so the region cannot work on a copy of that.
    pub in_place: bool,
    /// Gangs reduce into it, so the host must know where it lies before they start.
    pub reduced: bool,
    /// Nothing else in the region reaches its memory, unless neither writes.
    pub distinct: bool,
}

impl Plan {
    pub fn of(clauses: &Clauses) -> Plan {
        let Clauses { data, private, firstprivate, reductions, order, levels, tile, depth, .. } =
            clauses.clone();
        let private = private.into_iter().map(|object| Private { object, keeps_last: false }).collect();
        Plan { data, private, firstprivate, reductions, order, levels, tile, depth, ..Plan::default() }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.data.iter().map(|mapping| &mapping.object).chain(self.privatised())
    }

    /// What is private, firstprivate or reduced.
    pub fn privatised(&self) -> impl Iterator<Item = &Object> {
        let private = self.private.iter().map(|private| &private.object);
        private.chain(&self.firstprivate).chain(self.reductions.iter().map(|(_, object)| object))
    }
}
