//! OpenACC's restrictions on clauses that depend on their place or on what they name.
//!
//! Where a directive has an evident meaning all the same, breaking the rule is a `nonstandard` warning.

use std::collections::HashMap;

use crate::analysis::{Survey, dimensions, mentions, same};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::{SourceMap, Span};
use crate::tree::acc::*;
use crate::tree::*;

/// `acc_async_default`, the lowest of the named queues.
const LOWEST_QUEUE: i64 = -3;

#[derive(Default)]
pub(crate) struct Findings {
    pub always: Vec<Diagnostic>,
    /// Those that hold only if no device code calls the procedure.
    pub on_host: Vec<Diagnostic>,
}

/// What lies around a statement.
#[derive(Clone, Copy, Default)]
struct Around<'a> {
    region: Option<(Compute, &'a Construct)>,
    in_loop: bool,
    in_loop_construct: bool,
}

struct Checker<'a> {
    sources: &'a SourceMap,
    program: &'a Program,
    procedure: &'a Procedure,
    /// The clauses of the constructs around the statement, outermost first.
    enclosing: Vec<&'a Clauses>,
    found: Findings,
}

/// To be called on the procedure as it was written, once effects are known.
pub(crate) fn check(program: &Program, sources: &SourceMap, id: ProcId) -> Findings {
    let procedure = &program[id];
    let mut checker =
        Checker { sources, program, procedure, enclosing: Vec::new(), found: Findings::default() };
    if let Some(scope) = &procedure.body {
        checker.declarations(id, scope);
        checker.block(&scope.statements, Around::default());
    }
    checker.found
}

impl<'a> Checker<'a> {
    fn base(&self, object: &Object) -> Option<VarId> {
        self.program.designator(object.expr).map(|designator| designator.base)
    }

    fn nonstandard(&mut self, span: Span, rule: impl std::fmt::Display) {
        self.found.always.push(Diagnostic::nonstandard(span, rule));
    }

    fn error(&mut self, code: Code, at: ExprId, message: String, other: Option<(ExprId, &str)>) {
        let error = Diagnostic::error(code, self.program[at].span, message);
        self.found.always.push(match other {
            Some((other, label)) => error.with_label(self.program[other].span, label),
            None => error,
        });
    }

    fn declarations(&mut self, id: ProcId, scope: &Scope) {
        let program = self.program;
        for declared in program.declares.iter().filter(|it| it.during == Some(id)) {
            let Mapping { object, action, .. } = &declared.mapping;
            let Some(variable) = self.base(object).map(|it| &program[it]) else { continue };
            let span = program[object.expr].span;
            if variable.owner != Some(id) && !matches!(variable.storage, Storage::Block { .. }) {
                self.nonstandard(span, "`declare` away from the variable's own declaration");
            } else if program.whole_variable(object.expr).is_none() {
                self.nonstandard(span, "a section in `declare`");
            } else if matches!(variable.shape, Shape::AssumedSize { .. }) {
                self.nonstandard(span, "an assumed-size array in `declare`");
            } else if *action == Action::DevicePtr {
                self.device_pointer(object);
            }
        }
        let Some(routine) = &self.procedure.routine else { return };
        if let Some(Bind::Procedure(target)) = routine.bind
            && target != id
            && program[target].routine.as_ref().is_some_and(|it| it.bind.is_some())
        {
            let (name, target) = (&self.procedure.name, &program[target]);
            let message = format!("`{name}` is bound to `{}`, which has a `bind` of its own", target.name);
            self.found.always.push(Diagnostic::error(Code::Clause, self.procedure.span, message));
        }
        for variable in scope.variables.iter().map(|&it| &program[it]) {
            let saved = matches!(variable.storage, Storage::Static { .. });
            if saved && variable.declare.is_none() && routine.bind.is_none() {
                self.nonstandard(variable.span, "a saved or initialised variable in a `routine`");
            }
        }
    }

    fn block(&mut self, block: &'a Block, around: Around<'a>) {
        for statement in block {
            let (mut inside, depth) = (around, self.enclosing.len());
            if around.region.is_none() {
                self.host_calls(statement);
            }
            match &statement.kind {
                StmtKind::Do(_) | StmtKind::While { .. } | StmtKind::DoConcurrent(_) => inside.in_loop = true,
                StmtKind::Acc(construct) => {
                    self.construct(construct, statement.span, around);
                    self.enclosing.push(&construct.clauses);
                    match construct.kind {
                        Kind::Compute(kind) => {
                            inside = Around { region: Some((kind, construct)), ..Around::default() }
                        }
                        Kind::Loop => inside.in_loop_construct = true,
                        _ => {}
                    }
                }
                _ => {}
            }
            statement.kind.blocks().into_iter().for_each(|inner| self.block(inner, inside));
            self.enclosing.truncate(depth);
        }
    }

    fn host_calls(&mut self, statement: &'a Stmt) {
        let mut calls = Vec::new();
        self.program.own_calls(statement, &mut calls);
        let is_nohost = |it: &Procedure| it.routine.as_ref().is_some_and(|routine| routine.nohost);
        for (call, span) in calls {
            let callee = self.program.interface(call);
            if !is_nohost(callee) || is_nohost(self.procedure) {
                continue;
            }
            if self.procedure.routine.is_some() {
                self.nonstandard(span, "a call to a `nohost` routine from a routine without `nohost`");
            } else {
                let message = format!("`{}` is `nohost`, but this call runs on the host", callee.name);
                self.found.on_host.push(Diagnostic::error(Code::DeviceCode, span, message));
            }
        }
    }

    fn construct(&mut self, construct: &'a Construct, span: Span, around: Around<'a>) {
        for clauses in construct.by_device.iter().map(|(_, clauses)| clauses).chain([&construct.clauses]) {
            self.queues(clauses);
            self.data(clauses);
            self.reductions(clauses, construct, around);
            if matches!(construct.kind, Kind::Loop) {
                self.schedule(clauses, construct, span, around);
            }
        }
        let orphaned = around.region.is_none() && self.procedure.routine.is_none();
        match &construct.kind {
            Kind::Atomic(steps) => self.atomic(steps),
            Kind::Cache if !around.in_loop => self.nonstandard(span, "`cache` outside a loop"),
            Kind::Loop
                if orphaned && !around.in_loop_construct && construct.clauses.order != Some(Order::Seq) =>
            {
                let message = "this loop is in no compute construct, so it runs on one thread of the host";
                let help =
                    "write `parallel loop`; or, if device code calls this procedure, give it a `routine`";
                self.found.on_host.push(Diagnostic::warning(Code::Misplaced, span, message).with_help(help));
            }
            _ => {}
        }
    }

    fn queues(&mut self, clauses: &Clauses) {
        let awaited = clauses.wait.iter().flat_map(|wait| wait.queues.iter().copied());
        for queue in awaited.chain(clauses.queue.flatten()).chain(clauses.default_async) {
            if let Some(number @ ..LOWEST_QUEUE) = self.program.integer(queue) {
                self.error(Code::Clause, queue, format!("a queue cannot be negative, as {number} is"), None);
            }
        }
    }

    fn data(&mut self, clauses: &Clauses) {
        use Action::*;
        for Mapping { action, object, .. } in &clauses.data {
            self.section(object.expr, !matches!(action, UpdateHost | UpdateDevice | Cache | Present));
            let steps = self.program.designator(object.expr).and_then(|it| it.steps.last());
            if *action == UseDevice && matches!(steps, Some(Step::Section(_) | Step::Element(_))) {
                self.nonstandard(self.program[object.expr].span, "a section or an element in `use_device`");
            }
            if *action != DevicePtr {
                continue;
            }
            let variable = self.base(object).filter(|_| self.program.is_plain(object.expr));
            let clashes = |it: &&Mapping| it.action != DevicePtr && self.base(&it.object) == variable;
            match clauses.data.iter().find(clashes) {
                Some(other) => {
                    let message = "a variable in `deviceptr` cannot be in another data clause".into();
                    self.error(Code::Clause, object.expr, message, Some((other.object.expr, "also here")));
                }
                None => self.device_pointer(object),
            }
        }
    }

    fn device_pointer(&mut self, object: &Object) {
        let Some(variable) = self.base(object).map(|it| &self.program[it]) else { return };
        if variable.storage != Storage::Dummy || variable.is_descriptor() || variable.value {
            let rule = "`deviceptr` except on a dummy argument without `pointer`, `allocatable` or `value`";
            self.nonstandard(self.program[object.expr].span, rule);
        }
    }

    /// Judges what the constant bounds of a section and of its array show.
    fn section(&mut self, expr: ExprId, must_be_contiguous: bool) {
        let (program, span) = (self.program, self.program[expr].span);
        let Some(Designator { base, steps }) = program.designator(expr) else { return };
        let Some((last @ Step::Section(_), before)) = steps.split_last() else {
            if must_be_contiguous && steps.iter().any(|step| matches!(step, Step::Section(_))) {
                self.nonstandard(span, "a component of a section in a data clause");
            }
            return;
        };
        let whole = Designator { base: *base, steps: before.to_vec() };
        let Some(array) = program.whole_entity(&whole) else { return };
        let mut partial = false;
        for (subscript, (first, last)) in dimensions(last).into_iter().zip(program.known_bounds(&array.shape))
        {
            let or = |bound: Option<ExprId>, own| bound.map_or(own, |it| program.integer(it));
            let (lower, upper) = match subscript {
                Subscript::Range { lower, upper, stride: None } => (or(lower, first), or(upper, last)),
                Subscript::Index(index) => (program.integer(index), program.integer(index)),
                _ => return,
            };
            let Some((lower, upper)) = lower.zip(upper) else { continue };
            if lower > upper {
                return;
            }
            if first.is_some_and(|first| lower < first) || last.is_some_and(|last| upper > last) {
                let message = format!("{lower}:{upper} is outside the bounds of `{}`", array.name);
                let warning = Diagnostic::warning(Code::Clause, span, message);
                return self.found.always.push(warning.with_label(array.span, "declared here"));
            }
            if partial && lower < upper && must_be_contiguous {
                return self.nonstandard(span, "a section that is not contiguous in a data clause");
            }
            partial |= first.is_some_and(|first| lower > first) || last.is_some_and(|last| upper < last);
        }
    }

    fn reductions(&mut self, clauses: &Clauses, construct: &Construct, around: Around) {
        let program = self.program;
        let gangs = match (&construct.kind, around.region) {
            (Kind::Loop, Some((_, region))) if clauses.levels.gang => region.clauses.num_gangs.len(),
            _ => clauses.num_gangs.len(),
        };
        for (operator, Object { expr, .. }) in &clauses.reductions {
            let name = program.text(self.sources, *expr);
            let names_it = |object: &Object| same(program, object.expr, *expr);
            let nearest = self.enclosing.iter().rev().find(|outer| outer.privatised().any(names_it));
            let outer = nearest.and_then(|outer| outer.reductions.iter().find(|it| names_it(&it.1)));
            if let Some((other, object)) = outer.filter(|(other, _)| other != operator) {
                let (ours, theirs) = (operator.spelling(), other.spelling());
                let message =
                    format!("`{name}` is reduced by `{ours}` here, inside a reduction by `{theirs}`");
                self.error(Code::Clause, *expr, message, Some((object.expr, "the enclosing reduction")));
            } else if matches!(construct.kind, Kind::Loop)
                && program.whole_variable(*expr).is_some_and(|it| construct.indices().contains(&it))
            {
                self.error(Code::Clause, *expr, format!("the loop's index `{name}` cannot be reduced"), None);
            } else if program
                .designator(*expr)
                .is_some_and(|it| it.steps.iter().any(|step| matches!(step, Step::Component { .. })))
            {
                self.nonstandard(program[*expr].span, "a reduction on a component");
            } else if gangs > 1 || clauses.gang.dim.is_some_and(|dim| dim > 1) {
                self.nonstandard(program[*expr].span, "a reduction over gangs of several dimensions");
            }
        }
    }

    fn schedule(&mut self, clauses: &Clauses, construct: &Construct, span: Span, around: Around) {
        let program = self.program;
        let kernels = around.region.filter(|(kind, _)| *kind == Compute::Kernels).map(|(_, region)| region);
        let on_region = kernels.map(|region| &region.clauses);
        for (size, level, twin, given) in [
            (clauses.gang.num, "gang", "num_gangs", on_region.and_then(|it| it.num_gangs.first().copied())),
            (clauses.workers, "worker", "num_workers", on_region.and_then(|it| it.num_workers)),
            (clauses.lanes, "vector", "vector_length", on_region.and_then(|it| it.vector_length)),
        ] {
            let Some(size) = size else { continue };
            let at = program[size].span;
            let varies = |region: &Construct| {
                let varying = Survey { program, selectors: &HashMap::new() }.accesses(&region.body).varying();
                mentions(program, size, &|variable| varying.contains(&variable))
            };
            match kernels {
                None => self.nonstandard(at, format!("a size on `{level}` outside `kernels`: use `{twin}`")),
                Some(_) if given.is_some() => self.nonstandard(at, format!("both this size and `{twin}`")),
                Some(region) if level != "gang" && program.constant(size).is_none() && varies(region) => {
                    let message = format!("the size of `{level}` cannot change inside the `kernels` region");
                    self.error(Code::Clause, size, message, None);
                }
                Some(_) => {}
            }
        }
        let promised =
            around.region.is_none_or(|(kind, _)| kind == Compute::Parallel) || !clauses.levels.is_empty();
        let endless = matches!(construct.body[..], [Stmt { kind: StmtKind::While { .. }, .. }]);
        if endless && clauses.order.map_or(promised, |order| order == Order::Independent) {
            self.nonstandard(span, "a parallel loop without a trip count: this one runs sequentially");
        }
        if kernels.is_some() && clauses.gang.dim.is_some() {
            self.nonstandard(span, "`gang(dim:)` inside `kernels`");
        }
        for size in &clauses.tile {
            if let Size::Given(size) = *size
                && program.constant(size).is_none()
            {
                self.nonstandard(program[size].span, "a tile size that is not a constant");
            }
        }
        let concurrent = matches!(construct.body[..], [Stmt { kind: StmtKind::DoConcurrent(_), .. }]);
        if concurrent && (1..clauses.depth).contains(&clauses.tile.len()) {
            self.nonstandard(span, "both `tile` and `collapse` on `do concurrent`");
        }
    }

    fn atomic(&mut self, steps: &[AtomicStep]) {
        let program = self.program;
        let find = |within: ExprId, wanted: ExprId| {
            let mut found = None;
            program
                .walk_expr(within, &mut |expr| found = found.or(same(program, expr, wanted).then_some(expr)));
            found
        };
        for step in steps {
            let (location, other) = match *step {
                AtomicStep::Read { into, location } => (location, into),
                AtomicStep::Write { location, value } => (location, value),
                AtomicStep::Update { .. } => continue,
            };
            if let Some(again) = find(other, location) {
                let name = program.text(self.sources, location);
                let message = format!("`{name}` is accessed atomically, so the other side cannot use it");
                self.error(Code::Atomic, again, message, Some((location, "the atomic access")));
            }
        }
    }
}
