//! Makes OpenACC explicit: which loops run in parallel and how, what is private, and what is copied.
//!
//! Each compute region, and each loop of a `routine`, goes through `legality`, `prepare`, `concurrent`, `dependence`, `adopt`,
//! `schedule` and `privatise`; a region then through `hoist`, `aliased`, `data` and `reallocation`. What they decide goes in each construct's
//! [`Plan`], and is told in remarks.

mod adopt;
mod aliased;
mod candidates;
mod capture;
mod concurrent;
mod data;
mod declare;
mod dependence;
mod exits;
mod hoist;
mod host_bounds;
mod legality;
mod mistakes;
mod observed;
mod one_thread;
mod pieces;
mod prepare;
mod privatise;
mod reallocation;
mod reduction;
mod remarks;
mod schedule;
mod structure;
mod waste;

use std::collections::{HashMap, HashSet};

pub(crate) use structure::{jump_out, reference};

use crate::analysis::{Flow, Live, Survey};
use crate::diagnostic::Diagnostic;
use crate::source::{SourceMap, Span};
use crate::tree::acc::*;
use crate::tree::*;

struct Analysis<'a> {
    program: &'a mut Program,
    sources: &'a SourceMap,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Offload `do concurrent` without a directive.
    stdpar: bool,
    /// What each associate name and each hoisted component stands for.
    selectors: HashMap<VarId, ExprId>,
    hoisted: HashSet<VarId>,
    mapped_in_pieces: HashSet<TypeId>,
    /// Procedures whose bodies were checked as device code.
    checked: HashSet<ProcId>,
    current: Current,
}

/// What is known of the procedure being analysed, and of the place in it.
#[derive(Default)]
struct Current {
    procedure: Option<ProcId>,
    live: Live,
    /// The variables that any of its data clauses names.
    mapped: HashSet<VarId>,
    /// Those of them that a directive names whose effect outlasts it.
    resident: HashSet<VarId>,
    /// Those that the region, or a construct around it, names.
    visible: HashSet<VarId>,
    /// The clauses of the data constructs around this place, outermost first.
    enclosing: Vec<Clauses>,
    /// What the region's own clauses make private.
    of_each_gang: HashSet<VarId>,
    /// None in a `routine`.
    region: Option<Compute>,
    /// The region is a `target`, whose threads share what no clause makes private.
    is_openmp: bool,
    /// The region's scalars of which all its gangs share one private copy.
    joint: Vec<VarId>,
    /// How many the analysis has added.
    labels: u32,
}

/// A program that is not `whole` has lost statements to errors.
pub(crate) fn analyse(
    program: &mut Program,
    sources: &SourceMap,
    stdpar: bool,
    whole: bool,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let bodies = program.procedures.iter().filter(|(_, procedure)| procedure.body.is_some());
    let procedures: Vec<_> = bodies.map(|(id, _)| id).collect();
    let mut analysis = Analysis {
        mapped_in_pieces: pieces::mapped_in_pieces(program),
        program,
        sources,
        diagnostics,
        stdpar,
        selectors: HashMap::new(),
        hoisted: HashSet::new(),
        checked: HashSet::new(),
        current: Current::default(),
    };
    analysis.share_routines();
    crate::analysis::summarise(analysis.program);
    let residents = analysis.residents();
    let mut on_host = Vec::new();
    for procedure in procedures {
        let findings = crate::check::clauses::check(analysis.program, sources, procedure);
        analysis.diagnostics.extend(findings.always);
        analysis.procedure(procedure);
        on_host.push((procedure, [findings.on_host, analysis.waste(procedure, &residents)].concat()));
    }
    on_host.retain(|(procedure, _)| whole && !analysis.checked.contains(procedure));
    analysis.program.called_on_device = analysis.checked;
    diagnostics.extend(on_host.into_iter().flat_map(|(_, found)| found));
    // A region with `device_type` clauses is analysed once for each type.
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
}

impl Analysis<'_> {
    /// A `routine` on an interface holds for the definition in the same file, and the other way round.
    fn share_routines(&mut self) {
        let with_routine = |it: &Procedure| Some((it.link_name.clone(), it.routine.clone()?));
        let routines: HashMap<_, _> = self.program.procedures.values().filter_map(with_routine).collect();
        for procedure in self.program.procedures.values_mut().filter(|it| it.routine.is_none()) {
            procedure.routine = routines.get(&procedure.link_name).cloned();
        }
    }

    fn procedure(&mut self, id: ProcId) {
        if self.program[id].routine.is_some() {
            self.check_routine(id);
        }
        let Some(scope) = &self.program[id].body else { return };
        let mut relevant = !self.program.declares.is_empty();
        walk_statements(&scope.statements, &mut |statement| {
            relevant |= match &statement.kind {
                StmtKind::Acc(_) => true,
                StmtKind::DoConcurrent(_) => self.stdpar,
                StmtKind::Call(call) => declare::enters_data(self.program.interface(call)),
                _ => false,
            };
        });
        if !relevant {
            return;
        }
        self.diagnostics.extend(self.transfers(&scope.statements));
        // The original stays in place meanwhile, for the checks of device code that calls it.
        let mut body = scope.statements.clone();
        self.current = Current { procedure: Some(id), ..Current::default() };
        self.end_regions_at_jumps(&mut body);
        self.take_bounds_to_host(&mut body);
        self.apply_declares(id, &mut body);
        if self.stdpar && self.program[id].routine.is_none() && !self.program[id].pure {
            self.offload_concurrent_loops(&mut body);
        }
        self.keep_to_own_thread(&mut body);
        walk_statements(&body, &mut |statement| match &statement.kind {
            StmtKind::Associate { names, .. } => self.selectors.extend(names.iter().copied()),
            StmtKind::Select { selector, arms } => {
                self.selectors.extend(arms.iter().map(|arm| (arm.name, *selector)))
            }
            StmtKind::Acc(construct) => {
                let named =
                    construct.plan.data.iter().filter_map(|it| self.program.designator(it.object.expr));
                let named: Vec<VarId> = named.map(|designator| designator.base).collect();
                self.current.resident.extend(
                    named.iter().filter(|_| !matches!(construct.kind, Kind::Compute(_) | Kind::Data)),
                );
                self.current.mapped.extend(named);
            }
            _ => {}
        });
        self.current.live = Flow::liveness(self.survey(), id, &body);
        self.host_block(&mut body);
        if let Some(scope) = &mut self.program[id].body {
            scope.statements = body;
        }
    }

    fn host_block(&mut self, block: &mut Block) {
        for statement in block {
            self.host_statement(statement);
        }
    }

    fn host_statement(&mut self, statement: &mut Stmt) {
        prepare::choose_by_device(statement);
        let span = statement.span;
        crate::source::progress::reach(span);
        let StmtKind::Acc(construct) = &mut statement.kind else {
            statement.kind.blocks_mut().into_iter().for_each(|block| self.host_block(block));
            return;
        };
        match construct.kind {
            Kind::Compute(kind) => {
                self.region(kind, construct, span);
                omp::copy_around(statement, &std::mem::take(&mut self.current.joint));
            }
            Kind::Loop => {
                let routine = self.current.procedure.and_then(|id| self.program[id].routine.as_ref());
                let free = schedule::Free::in_routine(routine);
                if routine.is_none() {
                    prepare::ignore_levels(statement);
                }
                let mut block = vec![statement.clone()];
                if self.device_code(&mut block, free, &Clauses::default()) {
                    self.plan_loop_copies(&mut block);
                    *statement = Stmt {
                        kind: StmtKind::Block(Scope { variables: Vec::new(), statements: block }),
                        span,
                    };
                }
            }
            Kind::Data | Kind::Declare => {
                self.plan_captures(construct);
                self.current.enclosing.push(construct.clauses.clone());
                self.host_block(&mut construct.body);
                self.current.enclosing.pop();
            }
            _ => construct.blocks_mut().into_iter().for_each(|block| self.host_block(block)),
        }
    }

    fn region(&mut self, kind: Compute, construct: &mut Construct, span: Span) {
        self.return_indices(construct, span);
        self.current.region = Some(kind);
        self.current.is_openmp = construct.clauses.is_openmp;
        let copied = construct.plan.privatised().chain(&construct.plan.firstprivate);
        self.current.of_each_gang = copied.filter_map(|object| self.base(object)).collect();
        let listed = self.current.enclosing.iter().chain([&construct.clauses]).flat_map(|it| &it.data);
        self.current.visible = listed.filter_map(|it| self.base(&it.object)).collect();
        self.check_jumps(construct, span);
        self.check_device_code(&construct.body);
        if kind == Compute::Kernels {
            self.part_repeated_levels(&mut construct.body);
        }
        let Construct { body, clauses, .. } = construct;
        if self.device_code(body, schedule::Free::ALL, clauses) {
            self.hoist(construct);
            if kind == Compute::Parallel {
                self.share_aliased_scalars(construct, span);
            }
            self.implicit_data(kind, construct, span);
            self.plan_reallocation(construct);
            self.plan_captures(construct);
        }
        (self.current.region, self.current.is_openmp) = (None, false);
    }

    /// Decides the loops of a region or of a routine. False if they are nested illegally.
    fn device_code(&mut self, block: &mut Block, free: schedule::Free, region: &Clauses) -> bool {
        let reported = self.diagnostics.len();
        self.check_nesting(block, free, None);
        if self.diagnostics[reported..].iter().any(Diagnostic::is_error) {
            return false;
        }
        self.prepare(block, &mut Vec::new());
        self.respect_locality(block);
        self.prove(block);
        if self.current.region == Some(Compute::Parallel) {
            let reduced: Vec<_> =
                region.reductions.iter().filter_map(|(_, object)| self.base(object)).collect();
            self.adopt_plain_loops(block, &reduced);
        }
        self.schedule(block, free, region);
        self.privatise(block, &region.reductions);
        true
    }

    fn survey(&self) -> Survey<'_> {
        Survey { program: self.program, selectors: &self.selectors }
    }

    fn text(&self, expr: ExprId) -> &str {
        self.program.text(self.sources, expr)
    }

    /// The variable that a clause's object is, or is a part of.
    fn base(&self, object: &Object) -> Option<VarId> {
        self.program.designator(object.expr).map(|designator| designator.base)
    }

    fn implied(&mut self, variable: VarId, span: Span) -> Object {
        Object { expr: reference(self.program, variable, span), implicit: true }
    }
}
