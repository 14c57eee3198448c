//! Which variables hold a value that may still be read.

use std::collections::{HashMap, HashSet};

use super::access::Survey;
use super::set::Set;
use crate::source::Span;
use crate::tree::acc::{Compute, Construct, Kind};
use crate::tree::*;

/// Each walk carries values past one more backward jump. After this many, all such jumps are taken to lead to one place.
const EXACT_WALKS: usize = 6;

/// What is live just after each loop and each compute region of a procedure.
#[derive(Default)]
pub(crate) struct Live {
    pub loops: HashMap<LoopId, Set>,
    pub regions: HashMap<Span, Set>,
}

/// A backward walk.
pub(crate) struct Flow<'a> {
    survey: Survey<'a>,
    at_return: Set,
    /// Live where a jump leaves the code that is walked.
    outside: Set,
    at_labels: HashMap<Label, Set>,
    /// Those that this walk has yet to come to.
    ahead: HashSet<Label>,
    /// Those that a jump below them goes to.
    backward: HashSet<Label>,
    labels_grew: bool,
    /// Each enclosing loop, with what is live after it and at its next iteration.
    loops: Vec<(LoopId, Set, Set)>,
    /// Present while facts are wanted.
    facts: Option<Live>,
}

impl<'a> Flow<'a> {
    fn run(survey: Survey<'a>, block: &[Stmt], after: &Set, facts: Option<Live>) -> (Set, Option<Live>) {
        let mut flow = Flow {
            survey,
            at_return: after.clone(),
            outside: after.clone(),
            at_labels: HashMap::new(),
            ahead: HashSet::new(),
            backward: HashSet::new(),
            labels_grew: false,
            loops: Vec::new(),
            facts,
        };
        walk_statements(block, &mut |statement| {
            if let StmtKind::Label(label) = statement.kind {
                flow.at_labels.insert(label, Set::new());
            }
        });
        let mut walks = 0;
        loop {
            flow.ahead = flow.at_labels.keys().copied().collect();
            let before = flow.block(block, after.clone());
            if !std::mem::take(&mut flow.labels_grew) {
                return (before, flow.facts);
            }
            walks += 1;
            if walks >= EXACT_WALKS {
                let all = flow.backward.iter().fold(Set::new(), |all, label| &all | &flow.at_labels[label]);
                flow.at_labels.extend(flow.backward.iter().map(|&label| (label, all.clone())));
            }
        }
    }

    pub fn liveness(survey: Survey<'a>, id: ProcId, body: &Block) -> Live {
        let variables = survey.program[id].body.iter().flat_map(|scope| &scope.variables).copied();
        let outlives = |&variable: &VarId| match survey.program[variable].storage {
            Storage::Local => false,
            Storage::Dummy => !survey.program[variable].value,
            _ => survey.program.main != Some(id),
        };
        let (_, live) = Flow::run(survey, body, &variables.filter(outlives).collect(), Some(Live::default()));
        let (mut live, shared) = (live.unwrap_or_default(), read_by_other_threads(survey, body));
        live.loops.values_mut().chain(live.regions.values_mut()).for_each(|set| set.include(&shared));
        live
    }

    /// The variables that a block may read before it writes them.
    pub fn read_first(survey: Survey<'a>, block: &[Stmt]) -> Set {
        Flow::run(survey, block, &Set::new(), None).0
    }

    /// Those of `variables` that every run of the block writes, before it reads them.
    pub fn always_written(survey: Survey<'a>, block: &[Stmt], variables: &Set) -> Set {
        variables - &Flow::run(survey, block, variables, None).0
    }

    fn block(&mut self, block: &[Stmt], after: Set) -> Set {
        block.iter().rev().fold(after, |live, statement| self.statement(statement, live))
    }

    fn any_of(&mut self, blocks: Vec<&Block>, after: &Set) -> Set {
        blocks.into_iter().fold(Set::new(), |live, block| &live | &self.block(block, after.clone()))
    }

    fn statement(&mut self, statement: &Stmt, after: Set) -> Set {
        let program = self.survey.program;
        self.backward.extend(statement.kind.jump_targets().into_iter().filter(|it| self.ahead.contains(it)));
        let target = |label| self.at_labels.get(label).unwrap_or(&self.outside).clone();
        let enclosing = |id: &LoopId| self.loops.iter().rev().find(|it| it.0 == *id);
        let mut live = match &statement.kind {
            StmtKind::Return => self.at_return.clone(),
            StmtKind::Stop { .. } => Set::new(),
            StmtKind::GoTo(label) => target(label),
            StmtKind::Exit(id) => enclosing(id).map_or(&self.outside, |it| &it.1).clone(),
            StmtKind::Cycle(id) => enclosing(id).map_or(&self.outside, |it| &it.2).clone(),
            StmtKind::Io(_) => {
                statement.kind.jump_targets().iter().fold(after, |live, label| &live | &target(label))
            }
            StmtKind::Label(label) => {
                let known = self.at_labels.entry(*label).or_default();
                self.ahead.remove(label);
                self.labels_grew |= self.backward.contains(label) && !after.is_subset(known);
                known.include(&after);
                after
            }
            StmtKind::Assign { target, .. } => {
                let whole = program.whole_variable(*target).filter(|&it| !program[it].is_descriptor());
                without(after, whole)
            }
            StmtKind::PointerAssign { pointer, .. } => without(after, program.whole_variable(*pointer)),
            StmtKind::Allocate(allocate) => {
                without(after, allocate.objects.iter().filter_map(|it| program.whole_variable(it.object)))
            }
            StmtKind::Call(call) => return self.call(statement, call, after),
            StmtKind::If { .. } | StmtKind::SelectCase { .. } => self.any_of(statement.kind.blocks(), &after),
            StmtKind::Do(Do { id, control, body }) => {
                without(self.repeat(*id, statement, body, after), [control.variable])
            }
            StmtKind::While { id, body, .. } => self.repeat(*id, statement, body, after),
            StmtKind::DoConcurrent(concurrent) => {
                self.repeat(concurrent.id, statement, &concurrent.body, after)
            }
            StmtKind::Block(Scope { statements: body, .. }) => self.block(body, after),
            StmtKind::Associate { names, body } => {
                // A name reads its selector whenever it is used, which may be after a write to the selector.
                let selected =
                    names.iter().filter_map(|&(_, selector)| Some(program.designator(selector)?.base));
                self.block(body, &after | &selected.collect())
            }
            StmtKind::Acc(construct) => self.construct(construct, statement.span, after),
            StmtKind::Omp(construct) => {
                let at_end = &after | &self.reads(statement).into_iter().collect();
                &self.block(&construct.body, at_end) | &after
            }
            other => &self.any_of(other.blocks(), &after) | &after,
        };
        live.extend(self.reads(statement));
        live
    }

    fn reads(&self, statement: &Stmt) -> Vec<VarId> {
        let program = self.survey.program;
        let accesses = self.survey.own_accesses(statement).list.into_iter();
        // Writing through a pointer reads the pointer.
        let reads = accesses.filter(|it| {
            it.mode == Mode::Read || (it.mode != Mode::Associate && program[it.variable].is_descriptor())
        });
        // An associate name reads what it stands for.
        reads
            .flat_map(|access| {
                let root = self.survey.path(&access).root;
                std::iter::once(access.variable).chain((root != access.variable).then_some(root))
            })
            .collect()
    }

    /// An `intent(out)` argument, or one that the callee always writes first, is not read.
    fn call(&mut self, statement: &Stmt, call: &Call, after: Set) -> Set {
        let program = self.survey.program;
        let callee = program.definition(call).map_or(program.interface(call), |id| &program[id]);
        let mut reads = self.reads(statement);
        let mut live = after;
        for (&dummy, argument) in callee.dummies.iter().zip(&call.arguments) {
            let whole =
                argument.and_then(|it| program.whole_variable(it)).filter(|&it| !program[it].is_descriptor());
            if let Some(variable) =
                whole.filter(|_| program[dummy].intent == Some(Intent::Out) && program[dummy].rank() == 0)
            {
                live.remove(&variable);
                if let Some(position) = reads.iter().position(|&read| read == variable) {
                    reads.swap_remove(position);
                }
            }
        }
        live.extend(reads);
        live
    }

    /// What is live at the top of a loop.
    fn repeat(&mut self, id: LoopId, statement: &Stmt, body: &Block, after: Set) -> Set {
        let tested =
            if matches!(statement.kind, StmtKind::While { .. }) { self.reads(statement) } else { Vec::new() };
        let top = &after | &tested.into_iter().collect();
        let mut facts = self.facts.take();
        let top = &top | &self.iteration(id, body, &after, &top);
        if let Some(live) = &mut facts {
            live.loops.entry(id).or_default().include(&after);
            self.facts = facts;
            // The next iteration gives the index a new value.
            let index = if let StmtKind::Do(counted) = &statement.kind {
                Some(counted.control.variable)
            } else {
                None
            };
            self.iteration(id, body, &after, &without(top.clone(), index));
        }
        top
    }

    fn iteration(&mut self, id: LoopId, body: &Block, after: &Set, next: &Set) -> Set {
        self.loops.push((id, after.clone(), next.clone()));
        let live = self.block(body, next.clone());
        self.loops.pop();
        live
    }

    fn construct(&mut self, construct: &Construct, span: Span, after: Set) -> Set {
        let (program, plan) = (self.survey.program, &construct.plan);
        let whole = |object: &acc::Object| program.whole_variable(object.expr);
        let private: Set =
            plan.private.iter().filter(|it| !it.keeps_last).filter_map(|it| whole(&it.object)).collect();
        let mut at_end = &after - &private;
        if let Kind::Compute(kind) = construct.kind {
            if let Some(live) = &mut self.facts {
                live.regions.entry(span).or_default().include(&after);
            }
            if kind != Compute::Kernels {
                at_end = plan.reductions.iter().filter_map(|(_, object)| whole(object)).collect();
            }
        }
        let inside = self.any_of(construct.blocks(), &at_end);
        // A region may write the device's copy, or a private one, and leave the value outside as it was.
        let kept = if matches!(construct.kind, Kind::Compute(_)) { after } else { &after & &private };
        &(&inside - &private) | &kept
    }
}

/// What a thread or a task shares, it may read at any time.
fn read_by_other_threads(survey: Survey, body: &Block) -> Set {
    let mut shared = Set::new();
    walk_statements(body, &mut |statement| match &statement.kind {
        StmtKind::Omp(construct) if construct.kind.makes_tasks() => {
            let inner = match construct.body.as_slice() {
                [Stmt { kind: StmtKind::Omp(inner), .. }] => inner,
                _ => construct,
            };
            let is_shared = |it: &VarId| construct.copy_of(*it).or(inner.copy_of(*it)).is_none();
            let accesses = survey.accesses(&construct.body);
            let reads = accesses.list.iter().filter(|it| it.mode == Mode::Read);
            shared.extend(reads.map(|it| survey.path(it).root).filter(is_shared));
        }
        _ => {}
    });
    shared
}

fn without(mut set: Set, variables: impl IntoIterator<Item = VarId>) -> Set {
    variables.into_iter().for_each(|variable| set.remove(&variable));
    set
}
