//! OpenACC directives in the typed tree.
//!
//! Analysis leaves nothing implicit: a combined construct is a compute construct around a `Loop`, every variable
//! that a region uses is in one of its clauses, and every loop has its schedule.

use super::{Block, Do, ExprId, LoopControl, ProcId, ReduceOp, Stmt, StmtKind, VarId, Variable};
use crate::source::Span;

/// An executable directive, with the statements that it governs.
#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: Kind,
    pub clauses: Clauses,
    /// All the clauses as they apply to the devices of a `device_type` clause. Analysis empties it.
    pub by_device: Vec<(DeviceType, Clauses)>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Compute(Compute),
    /// Its body is one `Do`, which holds the rest of [`Clauses::depth`] tightly nested ones.
    Loop,
    /// Its body is one array statement, whose loops take [`Clauses::levels`].
    ArraySyntax,
    Data,
    HostData,
    /// The data region of a procedure's `declare` directives.
    Declare,
    /// Its body is the statements that these steps describe.
    Atomic(Vec<AtomicStep>),
    EnterData,
    ExitData,
    Update,
    Wait,
    Cache,
    Init,
    Shutdown,
    Set,
    /// Runs its body if the current device has this type.
    OnDevice {
        device: DeviceType,
        otherwise: Block,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compute {
    Parallel,
    Serial,
    Kernels,
}

/// The clauses of any directive; those that it lacks keep their default.
#[derive(Clone, Debug, Default)]
pub struct Clauses {
    pub condition: Option<ExprId>,
    /// `self`, with or without a condition.
    pub on_host: Option<Option<ExprId>>,
    /// `async`, with or without a queue.
    pub queue: Option<Option<ExprId>>,
    pub wait: Option<Wait>,
    pub num_gangs: Vec<ExprId>,
    pub num_workers: Option<ExprId>,
    pub vector_length: Option<ExprId>,
    pub default: Option<DefaultData>,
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
    /// What a compute region may assume of the variables that it takes from outside.
    pub facts: Vec<Facts>,

    pub order: Option<Order>,
    pub levels: Levels,
    pub gang: Gang,
    pub workers: Option<ExprId>,
    pub lanes: Option<ExprId>,
    /// Innermost first.
    pub tile: Vec<Size>,
    /// How many loops a `Loop` governs.
    pub depth: usize,
    /// `collapse(force:)`: other statements may stand between the loops.
    pub force: bool,
    /// The loop has no directive of its own.
    pub unmarked: bool,
    /// It was left to the compiler to find out whether the iterations are independent.
    pub automatic: bool,
    /// It is a `do concurrent` without `independent`, whose iterations may share their work space.
    pub concurrent: bool,
    /// The loop's variable is looked at afterwards, so it gets its final value.
    pub keeps_index: bool,

    pub finalize: bool,
    pub if_present: bool,
    pub device_types: Vec<DeviceType>,
    pub device_num: Option<ExprId>,
    pub default_async: Option<ExprId>,
}

/// No queues means all of them.
#[derive(Clone, Debug, Default)]
pub struct Wait {
    pub device: Option<ExprId>,
    pub queues: Vec<ExprId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefaultData {
    None,
    Present,
}

/// A variable, component, element or section in a clause.
#[derive(Clone, Debug)]
pub struct Object {
    /// A designator.
    pub expr: ExprId,
    /// The compiler added it.
    pub implicit: bool,
}

#[derive(Clone, Debug)]
pub struct Mapping {
    pub action: Action,
    pub object: Object,
    pub readonly: bool,
    pub zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Action {
    Copy,
    Copyin,
    Copyout,
    Create,
    NoCreate,
    Present,
    DevicePtr,
    Attach,
    Detach,
    Delete,
    UpdateHost,
    UpdateDevice,
    UseDevice,
    DeviceResident,
    Link,
    Cache,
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
    /// Nothing else in the region reaches its memory, unless neither writes.
    pub distinct: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Seq,
    Independent,
    /// Analysis turns it into one of the others.
    Auto,
}

/// Ordered from the outermost to the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Level {
    Gang,
    Worker,
    Vector,
    Seq,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    pub gang: bool,
    pub worker: bool,
    pub vector: bool,
}

/// The arguments of `gang`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gang {
    pub num: Option<ExprId>,
    pub dim: Option<u8>,
    pub chunk: Option<Size>,
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    /// `*`
    Any,
    Given(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceType {
    /// `*`
    Any,
    Default,
    Host,
    Multicore,
    Nvidia,
    Radeon,
    Emu,
}

#[derive(Clone, Debug)]
pub enum AtomicStep {
    Read {
        into: ExprId,
        location: ExprId,
    },
    Write {
        location: ExprId,
        value: ExprId,
    },
    /// `value` is made of `current`, which names the location again, and of `operands`, which do not.
    Update {
        location: ExprId,
        value: ExprId,
        current: ExprId,
        operands: Vec<ExprId>,
    },
}

/// What a `routine` directive says of a procedure.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    pub level: Level,
    pub gang_dim: Option<u8>,
    pub bind: Option<Bind>,
    pub nohost: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bind {
    Procedure(ProcId),
    LinkName(String),
}

/// What a `declare` directive says of a variable.
#[derive(Clone, Debug)]
pub struct Declare {
    pub action: Action,
}

/// One variable of a `declare` directive.
#[derive(Clone, Debug)]
pub struct Declared {
    /// The procedure during which it is on the device; none if it is there for the whole run.
    pub during: Option<ProcId>,
    pub mapping: Mapping,
}

impl Construct {
    pub(crate) fn new(kind: Kind, clauses: Clauses, body: Block) -> Construct {
        Construct { kind, clauses, by_device: Vec::new(), body }
    }

    pub(crate) fn at(self, span: Span) -> Stmt {
        Stmt { kind: StmtKind::Acc(Box::new(self)), span }
    }

    /// The loops that a `Loop` governs, outermost first.
    pub fn nest(&self) -> Vec<&Do> {
        fn only_loop(block: &Block) -> Option<&Do> {
            match block.as_slice() {
                [Stmt { kind: StmtKind::Do(inner), .. }] => Some(inner),
                _ => None,
            }
        }
        let loops = std::iter::successors(only_loop(&self.body), |outer| only_loop(&outer.body));
        loops.take(self.clauses.depth).collect()
    }

    /// What one iteration of a `Loop` runs.
    pub fn iteration(&self) -> &Block {
        self.nest().last().map_or(&self.body, |innermost| &innermost.body)
    }

    pub fn indices(&self) -> Vec<VarId> {
        self.nest().iter().map(|it| it.control.variable).collect()
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            Kind::OnDevice { otherwise, .. } => vec![&self.body, otherwise],
            _ => vec![&self.body],
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Block> {
        match &mut self.kind {
            Kind::OnDevice { otherwise, .. } => vec![&mut self.body, otherwise],
            _ => vec![&mut self.body],
        }
    }

    /// Visits the expressions in the clauses.
    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        for clauses in self.by_device.iter().map(|(_, clauses)| clauses).chain([&self.clauses]) {
            clauses.values().chain(clauses.objects().map(|object| object.expr)).for_each(&mut *visit);
        }
    }
}

impl Clauses {
    /// The expressions that are evaluated for their value.
    pub fn values(&self) -> impl Iterator<Item = ExprId> {
        let single = [
            self.condition,
            self.on_host.flatten(),
            self.queue.flatten(),
            self.num_workers,
            self.vector_length,
            self.gang.num,
            self.workers,
            self.lanes,
            self.device_num,
            self.default_async,
        ];
        let waits = self.wait.iter().flat_map(|wait| wait.device.iter().chain(&wait.queues));
        let sizes = self.tile.iter().chain(&self.gang.chunk).filter_map(|size| match size {
            Size::Given(size) => Some(size),
            Size::Any => None,
        });
        single.into_iter().flatten().chain(waits.chain(sizes).chain(&self.num_gangs).copied())
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.data.iter().map(|mapping| &mapping.object).chain(self.privatised())
    }

    /// The objects of `private`, `firstprivate` and `reduction`.
    pub fn privatised(&self) -> impl Iterator<Item = &Object> {
        let private = self.private.iter().map(|private| &private.object);
        private.chain(&self.firstprivate).chain(self.reductions.iter().map(|(_, object)| object))
    }
}

impl Variable {
    /// Whether a `declare` makes the device follow each allocation of this pointer or allocatable.
    pub fn is_allocated_on_device(&self) -> bool {
        let action = self.declare.as_ref().map(|it| it.action);
        self.is_descriptor()
            && matches!(action, Some(Action::Create | Action::Copyin | Action::DeviceResident))
    }
}

impl Mapping {
    pub fn new(action: Action, object: Object) -> Mapping {
        Mapping { action, object, readonly: false, zero: false }
    }
}

impl Level {
    pub fn name(self) -> &'static str {
        match self {
            Level::Gang => "gang",
            Level::Worker => "worker",
            Level::Vector => "vector",
            Level::Seq => "seq",
        }
    }

    /// The outermost level that is left inside a loop of this one.
    pub(crate) fn below(self) -> Level {
        match self {
            Level::Gang => Level::Worker,
            Level::Worker => Level::Vector,
            Level::Vector | Level::Seq => Level::Seq,
        }
    }
}

impl Levels {
    /// Outermost first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Level> {
        let all = [(self.gang, Level::Gang), (self.worker, Level::Worker), (self.vector, Level::Vector)];
        all.into_iter().filter_map(|(present, level)| present.then_some(level))
    }

    pub fn is_empty(self) -> bool {
        self == Levels::default()
    }
}
