//! OpenMP's directives for the host. A combined construct is one inside the other. `target` and `atomic` are [`super::acc`]'s.

use super::{Block, Call, Do, ExprId, LoopControl, ReduceOp, Stmt, StmtKind, VarId};
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: Kind,
    pub clauses: Clauses,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Parallel,
    /// Like the next two, it holds [`Clauses::depth`] tightly nested loops.
    Do,
    Simd,
    Taskloop,
    /// Its body is a `Section` for each.
    Sections,
    Section,
    Single,
    Workshare,
    /// Or `masked`, whose filter is [`Clauses::threads`].
    Master,
    Critical(Option<String>),
    Ordered,
    /// `ordered` with `depend`: it waits for [`Clauses::iteration`], or else tells others that it has been reached.
    Doacross {
        waits: bool,
    },
    /// The thread that meets it runs it, with the private copies.
    Scope,
    Task,
    Taskgroup,
    Barrier,
    Flush,
    Taskwait,
    Taskyield,
}

#[derive(Clone, Debug, Default)]
pub struct Clauses {
    pub condition: Option<ExprId>,
    pub threads: Option<ExprId>,
    pub placement: Option<&'static str>,
    pub default: Option<Sharing>,
    /// On the outer part of a combined construct, also what the inner part lists.
    pub shared: Vec<VarId>,
    /// In the end, also those that no clause asks for.
    pub copies: Vec<Private>,
    pub copyin: Vec<VarId>,
    pub copyprivate: Vec<VarId>,
    pub depth: usize,
    pub schedule: Option<&'static str>,
    /// Or the `grainsize` of a `taskloop`.
    pub chunk: Option<ExprId>,
    pub tasks: Option<ExprId>,
    pub ordered: bool,
    /// The number in `ordered(n)`, or else 0.
    pub ordered_depth: usize,
    /// Those `n` loops, outermost first, on the loop and on each `Doacross` in it.
    pub ordered_loops: Vec<LoopControl>,
    /// A value for each of their indices.
    pub iteration: Vec<ExprId>,
    /// Any number of iterations may run in the lanes of a vector.
    pub is_vector: bool,
    /// Scalar arguments that a `simd` loop only reads. A load under a condition would keep it from vectors.
    pub unchanged: Vec<VarId>,
    /// Or `nogroup`.
    pub nowait: bool,
    pub is_final: Option<ExprId>,
    pub priority: Option<ExprId>,
    pub depends: Vec<Dependence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    None,
    Shared,
    Private,
    Firstprivate,
}

/// A variable of which each thread or task has a copy.
#[derive(Clone, Debug)]
pub struct Private {
    pub variable: VarId,
    pub span: Span,
    /// It starts with the original's value.
    pub first: bool,
    /// The original gets its value from the last iteration or section.
    pub last: bool,
    pub reduction: Option<Reducer>,
    /// Of `linear`.
    pub step: Option<ExprId>,
}

#[derive(Clone, Debug)]
pub enum Reducer {
    Intrinsic(ReduceOp),
    /// Each call has the `operands` as its arguments: scalars that stand for the element that it sets, and for the other.
    Declared {
        operands: [VarId; 2],
        start: Call,
        combine: Call,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub object: ExprId,
    pub writes: bool,
}

impl Private {
    pub fn new(variable: VarId, span: Span) -> Private {
        Private { variable, span, first: false, last: false, reduction: None, step: None }
    }

    /// Whether the original's value is read or set.
    pub fn uses_original(&self) -> bool {
        self.first || self.sets_original()
    }

    pub fn sets_original(&self) -> bool {
        self.last || self.reduction.is_some()
    }
}

impl Kind {
    /// Whether its body is run by new tasks, implicit or not.
    pub fn makes_tasks(&self) -> bool {
        matches!(self, Kind::Parallel | Kind::Task | Kind::Taskloop)
    }

    pub fn shares_work(&self) -> bool {
        matches!(self, Kind::Do | Kind::Sections | Kind::Single | Kind::Workshare)
    }
}

impl Construct {
    pub(crate) fn at(self, span: Span) -> Stmt {
        Stmt { kind: StmtKind::Omp(Box::new(self)), span }
    }

    /// The loops that it governs, outermost first.
    pub fn nest(&self) -> Vec<&Do> {
        self.loops(self.clauses.depth)
    }

    /// Up to `depth` tightly nested ones.
    pub fn loops(&self, depth: usize) -> Vec<&Do> {
        fn only_loop(block: &Block) -> Option<&Do> {
            match block.as_slice() {
                [Stmt { kind: StmtKind::Do(inner), .. }] => Some(inner),
                _ => None,
            }
        }
        std::iter::successors(only_loop(&self.body), |outer| only_loop(&outer.body)).take(depth).collect()
    }

    pub fn copy_of(&self, variable: VarId) -> Option<&Private> {
        self.clauses.copies.iter().find(|it| it.variable == variable)
    }

    pub fn for_each_expr(&self, visit: &mut dyn FnMut(ExprId)) {
        let it = &self.clauses;
        let single = [it.condition, it.threads, it.chunk, it.tasks, it.is_final, it.priority].into_iter();
        let steps = it.copies.iter().map(|copy| copy.step);
        let lists = it.depends.iter().map(|it| it.object).chain(it.iteration.iter().copied());
        single.chain(steps).flatten().chain(lists).for_each(visit);
    }
}

/// Makes the statement run with `firstprivate` copies of these variables.
pub(crate) fn copy_around(statement: &mut Stmt, variables: &[VarId]) {
    let (span, first) = (statement.span, |&it| Private { first: true, ..Private::new(it, statement.span) });
    if !variables.is_empty() {
        let clauses = Clauses { copies: variables.iter().map(first).collect(), ..Clauses::default() };
        let inner = Stmt { kind: std::mem::replace(&mut statement.kind, StmtKind::Return), span };
        *statement = Construct { kind: Kind::Scope, clauses, body: vec![inner] }.at(span);
    }
}
