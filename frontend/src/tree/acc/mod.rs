//! OpenACC directives in the typed tree. A combined construct is a compute construct around a `Loop`.

mod plan;

pub use plan::*;

use super::{Block, Do, ExprId, ProcId, ReduceOp, Stmt, StmtKind, VarId, Variable};
use crate::source::Span;

/// The link names of the functions that tell a compute region which gang runs it, and how many there are.
pub const GANG: &str = "accc.gang";
pub const GANGS: &str = "accc.gangs";

/// An executable directive, with the statements that it governs.
#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: Kind,
    /// As the user wrote them.
    pub clauses: Clauses,
    /// All the clauses as they apply to the devices of a `device_type` clause. Analysis empties it.
    pub by_device: Vec<(DeviceType, Clauses)>,
    pub plan: Plan,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Compute(Compute),
    /// Its body is one `Do`, which holds the rest of [`Plan::depth`] tightly nested ones.
    Loop,
    /// Its body is one array statement, whose loops take [`Plan::levels`].
    ArraySyntax,
    Data,
    HostData,
    /// The data region of the `declare` directives of a procedure or a `block`.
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
    /// It is a `target` region, so a data construct around it has no say about its scalars. Or it is a data directive
    /// that counts references as OpenMP does. Or it is a loop that OpenMP's threads were to share.
    pub is_openmp: bool,
    /// The loop's indices have their final values after it, as those of OpenMP's `simd` and `loop` do.
    pub ends_indices: bool,
    /// Even as a sequential loop it has its own indices, and its own copies to reduce into, as all of OpenMP's do.
    pub is_apart: bool,
    /// One thread may run successive iterations, and count on its copies keeping their values.
    pub keeps_copies: bool,
    /// A derived type comes before its components.
    pub data: Vec<Mapping>,
    pub private: Vec<Object>,
    pub firstprivate: Vec<Object>,
    pub reductions: Vec<(ReduceOp, Object)>,
    pub order: Option<Order>,
    pub levels: Levels,
    pub gang: Gang,
    pub workers: Option<ExprId>,
    pub lanes: Option<ExprId>,
    /// Innermost first.
    pub tile: Vec<Size>,
    /// How many loops `collapse` or `tile` joins.
    pub depth: usize,
    /// `collapse(force:)`: other statements may stand between the loops.
    pub force: bool,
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
    /// It is copied at that end even if other references keep it present.
    pub always_in: bool,
    pub always_out: bool,
    /// The device gets a copy even of memory that it shares.
    pub capture: bool,
    /// It is deleted even if other references keep it present.
    pub finalize: bool,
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
    /// The `block` construct to which that is narrowed.
    pub block: Option<Span>,
    pub mapping: Mapping,
}

impl Construct {
    pub(crate) fn new(kind: Kind, clauses: Clauses, body: Block) -> Construct {
        Construct { kind, plan: Plan::of(&clauses), clauses, by_device: Vec::new(), body }
    }

    /// One that no directive stands for.
    pub(crate) fn added(kind: Kind, plan: Plan, body: Block) -> Construct {
        Construct { plan, ..Construct::new(kind, Clauses::default(), body) }
    }

    /// Takes these clauses, and starts the plan from them.
    pub(crate) fn set_clauses(&mut self, clauses: Clauses) {
        (self.plan, self.clauses) = (Plan::of(&clauses), clauses);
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
        loops.take(self.plan.depth).collect()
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
        for (_, clauses) in &self.by_device {
            clauses.values().chain(clauses.objects().map(|object| object.expr)).for_each(&mut *visit);
        }
        self.clauses.values().chain(self.plan.objects().map(|object| object.expr)).for_each(visit);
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
        self.private.iter().chain(&self.firstprivate).chain(self.reductions.iter().map(|(_, object)| object))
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
        Mapping {
            action,
            object,
            readonly: false,
            zero: false,
            always_in: false,
            always_out: false,
            capture: false,
            finalize: false,
        }
    }
}

impl Action {
    /// Whether it must know where an array ends.
    pub fn needs_extent(self) -> bool {
        !matches!(self, Action::Present | Action::DevicePtr | Action::UseDevice | Action::NoCreate)
    }

    pub fn copies_in(self) -> bool {
        matches!(self, Action::Copy | Action::Copyin)
    }

    pub fn copies_out(self) -> bool {
        matches!(self, Action::Copy | Action::Copyout)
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
