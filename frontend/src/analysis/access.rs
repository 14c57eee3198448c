//! What a piece of code reads and writes, through calls too.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::descriptors::{holds, holds_descriptors, may_reallocate};
use super::storage::{Path, is_scalar, link_name};
use crate::source::Span;
use crate::tree::acc::{Construct, Kind};
use crate::tree::*;

#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub variable: VarId,
    /// The designator, if one is written here.
    pub expr: Option<ExprId>,
    pub mode: Mode,
    pub span: Span,
    /// The counted loops around it, within the code that was asked about.
    pub loops: Vec<LoopControl>,
    pub atomic: bool,
    /// An element passed as an array: the callee reaches those after it too.
    pub onwards: bool,
    /// It is the pointer or allocatable itself that is meant, not only its data.
    pub descriptor: bool,
    /// It happens inside a procedure that is called here.
    pub called: bool,
    /// It is an assignment to all of an allocatable, which may change its shape.
    pub reallocates: bool,
    /// It is an argument, which the callee may read after it has written it.
    pub passed: bool,
    /// It is an argument whose value the callee is known not to read.
    pub unread: bool,
}

impl Beyond {
    /// A procedure whose effects are unknown may do so.
    pub fn may_associate(&self) -> bool {
        self.mode == Mode::Associate || self.mode == Mode::Write && self.reach == Reach::Everything
    }
}

impl Access {
    pub fn changes(&self) -> bool {
        self.mode.changes()
    }

    /// Whether it may change the descriptor of its variable itself, and not only those in its components.
    pub fn reassociates(&self, program: &Program) -> bool {
        self.mode == Mode::Associate
            && program[self.variable].is_descriptor()
            && self.is_whole(program)
            && (self.descriptor || self.called)
    }

    pub fn is_whole(&self, program: &Program) -> bool {
        self.expr.is_none_or(|expr| program.whole_variable(expr).is_some())
    }
}

/// An access to storage that no variable here names.
pub(crate) struct Beyond {
    pub reach: Reach,
    pub mode: Mode,
    pub span: Span,
    /// How many named accesses come before it.
    pub position: usize,
}

#[derive(Default)]
pub(crate) struct Accesses {
    /// In source order. Variables that live only inside the code are left out.
    pub list: Vec<Access>,
    /// Those that were left out.
    pub local: HashSet<VarId>,
    /// Static ones among those, which a called procedure looks for in their own place.
    pub missed: Vec<(VarId, Span)>,
    pub beyond: Vec<Beyond>,
    /// The first thing that must happen in order.
    pub ordered: Option<(Span, &'static str)>,
    /// Positions in `list`.
    by_variable: HashMap<VarId, Vec<usize>>,
    /// The positions of those that may share storage with another variable.
    aliased: Vec<usize>,
}

impl Accesses {
    pub fn of(&self, variable: VarId) -> impl Iterator<Item = &Access> {
        self.by_variable.get(&variable).into_iter().flatten().map(|&position| &self.list[position])
    }

    /// The first access of each variable.
    pub fn firsts(&self) -> impl Iterator<Item = &Access> {
        let mut seen = HashSet::new();
        self.list.iter().filter(move |access| seen.insert(access.variable))
    }

    /// The variables whose value may differ from one moment to another.
    pub fn varying(&self) -> HashSet<VarId> {
        let changed = self.list.iter().filter(|access| access.changes()).map(|access| access.variable);
        changed.chain(self.local.iter().copied()).collect()
    }
}

/// What a call may do, as far as is known.
pub(super) fn effects_of<'a>(program: &'a Program, call: &Call) -> Cow<'a, Effects> {
    let interface = program.interface(call);
    let callee = program.definition(call).map_or(interface, |id| &program[id]);
    let is_that_one = matches!(call.callee, Callee::Direct(_))
        && !callee.is_bound_to_another()
        && !interface.is_bound_to_another();
    if let Some(effects) = callee.effects.as_ref().filter(|_| is_that_one) {
        return Cow::Borrowed(effects);
    }
    // `pure` limits what a procedure writes, not what it reads.
    let mut effects = Effects {
        beyond: [(Reach::Everything, Mode::Read)].into(),
        is_ordered: !interface.pure,
        uses_threadprivate: false,
        ..Effects::default()
    };
    let may_hold_pointers = |&dummy: &VarId| {
        program[dummy].intent != Some(Intent::In)
            && holds(program, program[dummy].ty, &|it| it.components.iter().any(|it| it.pointer))
    };
    if !interface.pure {
        effects.beyond.insert((Reach::Everything, Mode::Write));
    } else if interface.result.is_none() && interface.dummies.iter().any(may_hold_pointers) {
        effects.beyond.insert((Reach::Pointed(Stuff::Anything), Mode::Write));
    }
    Cow::Owned(effects)
}

/// Answers questions about the code of one program.
#[derive(Clone, Copy)]
pub(crate) struct Survey<'a> {
    pub program: &'a Program,
    /// What the associate names around the code stand for.
    pub selectors: &'a HashMap<VarId, ExprId>,
}

struct Collector<'a> {
    program: &'a Program,
    found: Accesses,
    hidden: Vec<VarId>,
    names: HashMap<VarId, ExprId>,
    loops: Vec<LoopControl>,
    atomic: bool,
}

impl Survey<'_> {
    fn collect(self, visit: impl FnOnce(&mut Collector)) -> Accesses {
        let mut collector = Collector {
            program: self.program,
            found: Accesses::default(),
            hidden: Vec::new(),
            names: HashMap::new(),
            loops: Vec::new(),
            atomic: false,
        };
        visit(&mut collector);
        collector.found
    }

    pub fn accesses(self, block: &[Stmt]) -> Accesses {
        self.collect(|collector| collector.block(block))
    }

    /// Those of one iteration of a `Loop`, without its own indices and private variables.
    pub fn iteration_accesses(self, construct: &Construct) -> Accesses {
        self.collect(|collector| {
            let private =
                construct.plan.privatised().filter_map(|object| plain_base(self.program, object.expr));
            collector.hiding(private.chain(construct.indices()), |it| it.block(construct.iteration()));
        })
    }

    /// Those of a statement itself, not of the blocks in it.
    pub fn own_accesses(self, statement: &Stmt) -> Accesses {
        self.collect(|collector| collector.own(statement))
    }

    pub(super) fn whole_procedure(self, procedure: &Procedure) -> Accesses {
        self.collect(|collector| {
            let Some(scope) = &procedure.body else { return };
            collector.declarations(scope, procedure.span);
            collector.block(&scope.statements);
        })
    }

    pub fn path(self, access: &Access) -> Path {
        Path::of(self.program, access.variable, access.expr, self.selectors)
    }

    /// Where the code uses `variable` other than by its name here, and so would miss a private copy of it.
    pub fn other_use(self, variable: VarId, accesses: &Accesses) -> Option<Span> {
        let (program, own) = (self.program, Path::of(self.program, variable, None, self.selectors));
        let is_other = |access: &&Access| match access.variable == variable {
            true => access.called && link_name(program, variable).is_some(),
            false => access.mode != Mode::Inquire && self.path(access).may_overlap(&own, program),
        };
        let missed = accesses.missed.iter().find(|it| it.0 == variable).map(|it| it.1);
        let beyond = || accesses.beyond.iter().find(|it| own.may_be_in(&it.reach, program)).map(|it| it.span);
        let aliased = accesses.aliased.iter().map(|&position| &accesses.list[position]);
        let named = || match program[variable].storage {
            Storage::Associate | Storage::Pointee(_) => accesses.list.iter().find(is_other),
            _ => accesses.of(variable).chain(aliased).find(is_other),
        };
        missed.or_else(beyond).or_else(|| named().map(|it| it.span))
    }
}

/// Whether a dummy may get a copy of an array with gaps, all of which is read before the call and written after it.
fn may_be_copied(program: &Program, argument: ExprId, dummy: &Entity) -> bool {
    let is_dense = |it: &Entity| {
        it.allocatable || it.contiguous || matches!(it.shape, Shape::Explicit(_) | Shape::AssumedSize { .. })
    };
    let whole = program.designator(argument).and_then(|it| program.whole_entity(it));
    program[argument].rank > 0 && is_dense(dummy) && !whole.is_some_and(|it| it.rank() > 0 && is_dense(it))
}

fn plain_base(program: &Program, expr: ExprId) -> Option<VarId> {
    program.designator(expr).filter(|_| program.is_plain(expr)).map(|designator| designator.base)
}

impl Collector<'_> {
    fn record(
        &mut self,
        variable: VarId,
        expr: Option<ExprId>,
        mode: Mode,
        span: Span,
    ) -> Option<&mut Access> {
        let program = self.program;
        if let Some(&selector) = self.names.get(&variable) {
            self.found.local.insert(variable);
            return self.record(program.designator(selector)?.base, Some(selector), mode, span);
        }
        if self.hidden.contains(&variable) {
            self.found.local.insert(variable);
            // Where a private pointer leads is not private.
            let path = Path::of(program, variable, expr, &HashMap::new());
            if path.through_pointer && matches!(mode, Mode::Read | Mode::Write) {
                self.beyond(path.pointed(program), mode, span);
            }
            return None;
        }
        let (loops, atomic) = (self.loops.clone(), self.atomic);
        let access = Access {
            variable,
            expr,
            mode,
            span,
            loops,
            atomic,
            onwards: false,
            descriptor: false,
            called: false,
            reallocates: false,
            passed: false,
            unread: false,
        };
        let (position, entity) = (self.found.list.len(), &program[variable]);
        self.found.by_variable.entry(variable).or_default().push(position);
        let is_shared =
            matches!(entity.storage, Storage::Associate | Storage::Block { .. } | Storage::Pointee(_));
        if is_shared || entity.target || entity.pointer || entity.ty.derived().is_some() {
            self.found.aliased.push(position);
        }
        self.found.list.push(access);
        self.found.list.last_mut()
    }

    fn beyond(&mut self, reach: Reach, mode: Mode, span: Span) {
        self.found.beyond.push(Beyond { reach, mode, span, position: self.found.list.len() });
    }

    fn anything(&mut self, span: Span, what: &'static str) {
        self.found.ordered.get_or_insert((span, what));
        self.beyond(Reach::Everything, Mode::Write, span);
    }

    /// Assigning such a value, or ending its life, may call procedures that no statement names.
    fn handle(&mut self, ty: Type, span: Span) {
        if holds(self.program, ty, &|it| !it.finalizers.is_empty() || !it.assignments.is_empty()) {
            self.anything(span, "a value whose type may have procedures to copy or finalise it");
        }
    }

    fn declarations(&mut self, scope: &Scope, span: Span) {
        for variable in scope.variables.iter().map(|&it| &self.program[it]) {
            variable.for_each_expr(&mut |bound| self.read(bound));
            if !variable.pointer
                && (variable.storage == Storage::Local || variable.intent == Some(Intent::Out))
            {
                self.handle(variable.ty, span);
            }
        }
    }

    fn hiding(&mut self, variables: impl IntoIterator<Item = VarId>, inside: impl FnOnce(&mut Self)) {
        let before = self.hidden.len();
        self.hidden.extend(variables);
        self.found.local.extend(&self.hidden[before..]);
        inside(self);
        self.hidden.truncate(before);
    }

    fn touch(&mut self, expr: ExprId, mode: Mode) -> Option<&mut Access> {
        let program = self.program;
        let Some(designator) = program.designator(expr) else {
            self.value(expr);
            let Expr { kind, ty, span, .. } = &program[expr];
            let is_pointer =
                |call: &Call| program.interface(call).result.is_some_and(|it| program[it].pointer);
            if matches!(kind, ExprKind::Call(call) if is_pointer(call)) {
                self.beyond(Reach::Pointed(Stuff::of(*ty)), mode, *span);
            }
            return None;
        };
        designator.for_each_expr(&mut |subscript| self.read(subscript));
        if let Storage::Pointee(address) = program[designator.base].storage {
            self.record(address, None, Mode::Read, program[expr].span);
            program[designator.base].for_each_expr(&mut |bound| self.read(bound));
        }
        self.record(designator.base, Some(expr), mode, program[expr].span)
    }

    fn touch_descriptor(&mut self, expr: ExprId, mode: Mode) {
        if let Some(access) = self.touch(expr, mode) {
            access.descriptor = true;
        }
    }

    fn read(&mut self, expr: ExprId) {
        self.touch(expr, Mode::Read);
    }

    fn value(&mut self, expr: ExprId) {
        use Intrinsic::{Allocated, Associated, Loc};
        let Expr { kind, span, .. } = &self.program[expr];
        match kind {
            ExprKind::Call(call) => self.call(call, *span),
            ExprKind::Intrinsic(Associated, arguments) if arguments.iter().flatten().count() > 1 => {
                arguments.iter().flatten().for_each(|&it| self.touch_descriptor(it, Mode::Read));
            }
            ExprKind::Intrinsic(Allocated | Associated, arguments) => {
                arguments.iter().flatten().for_each(|&it| self.touch_descriptor(it, Mode::Inquire));
            }
            ExprKind::Intrinsic(Loc, arguments) => {
                arguments.iter().flatten().for_each(|&it| _ = self.touch(it, Mode::Write))
            }
            ExprKind::Intrinsic(intrinsic, arguments) if intrinsic.class() == IntrinsicClass::Inquiry => {
                for (position, &argument) in arguments.iter().flatten().enumerate() {
                    self.touch(argument, if position == 0 { Mode::Inquire } else { Mode::Read });
                }
            }
            ExprKind::Array { items, length } => {
                length.iter().for_each(|&length| self.read(length));
                self.items(items, Mode::Read);
            }
            _ => kind.for_each_child(&mut |child| self.read(child)),
        }
    }

    fn items(&mut self, items: &[Item], mode: Mode) {
        for item in items {
            match item {
                Item::Value(value) => _ = self.touch(*value, mode),
                Item::ImpliedDo { control, items } => {
                    control.for_each_expr(&mut |bound| self.read(bound));
                    let index = &self.program[control.variable];
                    if index.storage != Storage::Index {
                        self.record(control.variable, None, Mode::Write, self.program[control.start].span);
                    }
                    self.hiding([control.variable], |this| this.items(items, mode));
                }
            }
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        let (program, effects) = (self.program, effects_of(self.program, call));
        let interface = program.definition(call).map_or(program.interface(call), |id| &program[id]);
        if let Callee::Indirect { pointer: through, .. } | Callee::Dispatch { object: through, .. } =
            call.callee
        {
            self.read(through);
        }
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(argument) = *argument else { continue };
            let dummy = interface.dummies.get(position).map(|&id| &program[id]);
            let may = |mode: Mode| match &effects.dummies {
                Some(touched) if dummy.is_some() => touched.contains(&(position, mode)),
                _ => !(interface.pure && interface.result.is_some()),
            };
            let fixed = dummy.is_some_and(|it| it.value || it.intent == Some(Intent::In));
            let descriptor = dummy.is_some_and(|it| it.is_descriptor());
            let holds = holds_descriptors(program, program[argument].ty);
            let modes = [
                (Mode::Read, true),
                (Mode::Write, (!fixed || dummy.is_some_and(|it| it.pointer)) && may(Mode::Write)),
                (Mode::Associate, !fixed && (descriptor || holds) && may(Mode::Associate)),
            ];
            let is_unread = dummy.is_some_and(|it| !it.value && !may_be_copied(program, argument, it))
                && effects.dummies.as_ref().is_some_and(|it| !it.contains(&(position, Mode::Read)));
            let is_variable = program.designator(argument).is_some();
            let is_call = matches!(program[argument].kind, ExprKind::Call(_));
            let onwards = program[argument].rank == 0 && dummy.is_none_or(|it| it.rank() > 0);
            for (mode, _) in modes.into_iter().filter(|&(mode, happens)| {
                happens && (is_variable || is_call && mode == Mode::Write || mode == Mode::Read)
            }) {
                if let Some(access) = self.touch(argument, mode) {
                    (access.onwards, access.descriptor) = (onwards, descriptor);
                    (access.passed, access.unread) = (true, mode == Mode::Read && is_unread);
                }
            }
        }
        if effects.is_ordered {
            let is_known = effects.dummies.is_some();
            let what = if is_known {
                "a call whose effects must happen in order"
            } else {
                "a call whose effects are unknown"
            };
            self.found.ordered.get_or_insert((span, what));
        }
        effects.beyond.iter().for_each(|(reach, mode)| self.beyond(reach.clone(), *mode, span));
        for &(variable, mode) in &effects.variables {
            match self.record(variable, None, mode, span) {
                Some(access) => access.called = true,
                None if link_name(program, variable).is_some() => self.found.missed.push((variable, span)),
                None => {}
            }
        }
        interface
            .result
            .iter()
            .filter(|&&it| !program[it].pointer)
            .for_each(|&it| self.handle(program[it].ty, span));
    }

    fn own(&mut self, statement: &Stmt) {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Assign { target, value } => {
                self.read(*value);
                let program = self.program;
                if let Some(access) = self.touch(*target, Mode::Write) {
                    access.reallocates = may_reallocate(program, *target, *value);
                }
                if holds_descriptors(program, program[*target].ty) {
                    self.touch(*target, Mode::Associate);
                }
                self.handle(program[*target].ty, span);
            }
            StmtKind::Call(call) => self.call(call, span),
            StmtKind::Intrinsic(intrinsic, arguments) => {
                for (parameter, argument) in intrinsic.parameters().zip(arguments) {
                    match (*argument, parameter.defined, intrinsic) {
                        (Some(it), true, Intrinsic::CFPointer | Intrinsic::MoveAlloc) => {
                            self.touch_descriptor(it, Mode::Associate)
                        }
                        (Some(it), true, _) => _ = self.touch(it, Mode::Write),
                        (Some(it), false, _) => self.read(it),
                        (None, ..) => {}
                    }
                }
                self.found.ordered.get_or_insert((span, "an intrinsic subroutine"));
            }
            StmtKind::PointerAssign { pointer, target, .. } => {
                statement.kind.for_each_expr(&mut |it| {
                    if it != *pointer {
                        self.read(it)
                    }
                });
                // Whatever is written through the pointer is written to the target.
                if self.program.designator(*target).is_some() {
                    self.touch(*target, Mode::Write);
                }
                self.touch_descriptor(*pointer, Mode::Associate);
            }
            StmtKind::Allocate(allocate) => {
                let objects: Vec<_> = allocate.objects.iter().map(|it| it.object).collect();
                self.allocation(statement, &objects, allocate.status);
            }
            StmtKind::Deallocate { objects, status } => self.allocation(statement, objects, *status),
            StmtKind::Io(io) => {
                let plain = Io { items: Vec::new(), ..(**io).clone() };
                StmtKind::Io(Box::new(plain)).for_each_expr(&mut |it| self.read(it));
                self.items(&io.items, Mode::Read);
                if io.action == IoAction::Read {
                    self.items(&io.items, Mode::Write);
                }
                if io.action != IoAction::Write
                    || !io.defined.is_empty()
                    || !matches!(io.unit, Unit::Default | Unit::External(_))
                    || !io.specifiers.is_empty()
                {
                    self.anything(span, "input or output");
                }
                if let Format::Namelist { members, .. } = &io.format {
                    members.iter().for_each(|&(_, member)| _ = self.record(member, None, Mode::Read, span));
                }
                self.found.ordered.get_or_insert((span, "input or output"));
            }
            StmtKind::Do(Do { control, .. }) => {
                control.for_each_expr(&mut |bound| self.read(bound));
                self.record(control.variable, None, Mode::Write, span);
            }
            StmtKind::Block(scope) => self.declarations(scope, span),
            StmtKind::Associate { names, .. } => names.iter().for_each(|&(_, selector)| self.read(selector)),
            StmtKind::Acc(construct) => self.clauses(construct),
            StmtKind::Omp(construct) => self.threads(construct, span),
            StmtKind::Stop { .. } => {
                statement.kind.for_each_expr(&mut |it| self.read(it));
                self.found.ordered.get_or_insert((span, "a `stop`"));
            }
            other => other.for_each_expr(&mut |it| self.read(it)),
        }
    }

    fn allocation(&mut self, statement: &Stmt, objects: &[ExprId], status: Status) {
        objects.iter().for_each(|&object| self.handle(self.program[object].ty, statement.span));
        statement.kind.for_each_expr(&mut |expr| match expr {
            _ if objects.contains(&expr) => self.touch_descriptor(expr, Mode::Associate),
            _ if [status.stat, status.message].contains(&Some(expr)) => _ = self.touch(expr, Mode::Write),
            _ => self.read(expr),
        });
    }

    fn clauses(&mut self, construct: &Construct) {
        let Construct { clauses, plan, .. } = construct;
        if matches!(construct.kind, Kind::Cache) {
            return plan.objects().for_each(|object| _ = self.touch(object.expr, Mode::Inquire));
        }
        clauses.values().for_each(|value| self.read(value));
        for private in &plan.private {
            let whole = self.program.whole_variable(private.object.expr);
            if private.keeps_last {
                self.touch(private.object.expr, Mode::Write);
            } else if whole.is_none_or(|it| !is_scalar(&self.program[it])) {
                self.touch(private.object.expr, Mode::Inquire);
            }
        }
        let written = plan.data.iter().map(|it| &it.object).chain(plan.reductions.iter().map(|it| &it.1));
        for object in written {
            self.read(object.expr);
            self.touch(object.expr, Mode::Write);
        }
        plan.firstprivate.iter().for_each(|object| self.read(object.expr));
    }

    /// The body's use of a private copy counts as one of the original. Other threads act at any directive but `simd`.
    fn threads(&mut self, construct: &omp::Construct, span: Span) {
        let omp::Clauses { copies, copyin, copyprivate, .. } = &construct.clauses;
        construct.for_each_expr(&mut |it| self.read(it));
        let copied =
            copies.iter().filter(|it| it.uses_original()).map(|it| (it.variable, it.sets_original()));
        for (variable, is_set) in copied.chain(copyin.iter().chain(copyprivate).map(|&it| (it, true))) {
            self.record(variable, None, Mode::Read, span);
            if is_set {
                self.record(variable, None, Mode::Write, span);
            }
            if is_set
                && self.program[variable].is_descriptor()
                && let Some(access) = self.record(variable, None, Mode::Associate, span)
            {
                access.descriptor = true;
            }
        }
        if construct.kind != omp::Kind::Simd {
            self.anything(span, "an OpenMP directive");
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        let program = self.program;
        let declared: Vec<VarId> = match &statement.kind {
            StmtKind::Block(scope) => {
                scope.variables.iter().copied().filter(|&it| program[it].storage == Storage::Local).collect()
            }
            StmtKind::Forall { header, .. } => header.controls.iter().map(|it| it.variable).collect(),
            StmtKind::DoConcurrent(it) => it.header.controls.iter().map(|it| it.variable).collect(),
            StmtKind::Do(it) if program[it.control.variable].storage == Storage::Index => {
                vec![it.control.variable]
            }
            _ => Vec::new(),
        };
        self.hiding(declared, |this| {
            this.own(statement);
            this.inside(statement);
        });
    }

    fn inside(&mut self, statement: &Stmt) {
        let (depth, atomic) = (self.loops.len(), self.atomic);
        let mut private = Vec::new();
        match &statement.kind {
            StmtKind::Do(counted) => self.loops.push(counted.control),
            StmtKind::Associate { names, .. } => self.names.extend(names.iter().copied()),
            StmtKind::Select { selector, arms } => {
                self.names.extend(arms.iter().map(|arm| (arm.name, *selector)))
            }
            StmtKind::Acc(construct) => {
                let plan = &construct.plan;
                self.atomic |= matches!(construct.kind, Kind::Atomic(_));
                let objects = plan.private.iter().map(|it| &it.object).chain(&plan.firstprivate);
                private.extend(objects.filter_map(|object| plain_base(self.program, object.expr)));
                if matches!(construct.kind, Kind::Loop) && !plan.keeps_index {
                    let indices = construct.indices();
                    let controls = construct.nest().into_iter().map(|it| it.control);
                    // The bounds are evaluated outside, where the private variables are still the shared ones.
                    controls.for_each(|it| it.for_each_expr(&mut |bound| self.read(bound)));
                    private.extend(indices);
                }
            }
            _ => {}
        }
        self.hiding(private, |this| statement.kind.blocks().into_iter().for_each(|block| this.block(block)));
        self.loops.truncate(depth);
        self.atomic = atomic;
    }
}
