//! What a piece of code reads and writes, through calls too.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Analysis;
use crate::source::Span;
use crate::tree::acc::{Construct, Kind};
use crate::tree::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    /// Its bounds, length or status, not its value.
    Inquire,
    Read,
    /// Possibly only in part, or not at all.
    Write,
    /// Allocation, deallocation or pointer assignment.
    Associate,
}

#[derive(Clone, Debug)]
pub(super) struct Access {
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
}

impl Access {
    pub fn changes(&self) -> bool {
        matches!(self.mode, Mode::Write | Mode::Associate)
    }
}

#[derive(Default)]
pub(super) struct Accesses {
    /// In source order. Variables that live only inside the code are left out.
    pub list: Vec<Access>,
    /// Those that were left out.
    pub local: HashSet<VarId>,
    /// The first thing whose effects are unknown, or must happen in order.
    pub opaque: Option<(Span, &'static str)>,
}

impl Accesses {
    pub fn of(&self, variable: VarId) -> impl Iterator<Item = &Access> {
        self.list.iter().filter(move |access| access.variable == variable)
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

/// What a call does beyond the callee's own local variables.
#[derive(Default)]
pub(super) struct Effects {
    touched: Vec<(VarId, Mode)>,
    opaque: bool,
}

struct Collector<'a> {
    analysis: &'a Analysis<'a>,
    found: Accesses,
    hidden: Vec<VarId>,
    names: HashMap<VarId, ExprId>,
    loops: Vec<LoopControl>,
    atomic: bool,
}

impl Analysis<'_> {
    fn collect(&self, visit: impl FnOnce(&mut Collector)) -> Accesses {
        let mut collector = Collector {
            analysis: self,
            found: Accesses::default(),
            hidden: Vec::new(),
            names: HashMap::new(),
            loops: Vec::new(),
            atomic: false,
        };
        visit(&mut collector);
        collector.found
    }

    pub(super) fn accesses(&self, block: &[Stmt]) -> Accesses {
        self.collect(|collector| collector.block(block))
    }

    /// Those of one iteration of a `Loop`, without its own indices and private variables.
    pub(super) fn iteration_accesses(&self, construct: &Construct) -> Accesses {
        self.collect(|collector| {
            let private = construct
                .clauses
                .privatised()
                .filter_map(|object| self.base(object).filter(|_| self.is_plain(object.expr)));
            collector.hiding(private.chain(construct.indices()), |it| it.block(construct.iteration()));
        })
    }

    /// Those of a statement itself, not of the blocks in it.
    pub(super) fn own_accesses(&self, statement: &Stmt) -> Accesses {
        self.collect(|collector| collector.own(statement))
    }

    /// Whether a designator names no component.
    pub(super) fn is_plain(&self, expr: ExprId) -> bool {
        let component = |step: &Step| matches!(step, Step::Component { .. });
        self.program.designator(expr).is_some_and(|designator| !designator.steps.iter().any(component))
    }

    /// The definition that a call leads to, if this file has it.
    pub(super) fn definition(&self, call: &Call) -> Option<ProcId> {
        let Callee::Direct(callee) = call.callee else { return None };
        self.defined.get(&self.program[callee].link_name).copied()
    }

    fn effects(&self, id: ProcId) -> Rc<Effects> {
        if let Some(known) = self.effects.borrow().get(&id) {
            return known.clone();
        }
        let procedure = &self.program[id];
        // A recursive call finds this: it may do anything that its interface allows.
        let writes = procedure.dummies.iter().map(|&dummy| (dummy, Mode::Write)).collect();
        self.effects.borrow_mut().insert(id, Rc::new(Effects { touched: writes, opaque: !procedure.pure }));
        let accesses = self.accesses(procedure.body.as_ref().map_or(&[], |scope| &scope.statements));
        let outlives = |variable: &Variable| {
            variable.owner != Some(id) || !matches!(variable.storage, Storage::Local | Storage::Result)
        };
        let mut seen = HashSet::new();
        let touched = accesses.list.iter().map(|access| (access.variable, access.mode));
        let touched = touched.filter(|&pair| outlives(&self.program[pair.0]) && seen.insert(pair)).collect();
        let through_pointer = |it: &Access| it.mode == Mode::Write && self.path(it).through_pointer;
        let opaque = accesses.opaque.is_some() || accesses.list.iter().any(through_pointer);
        let effects = Rc::new(Effects { touched, opaque });
        self.effects.borrow_mut().insert(id, effects.clone());
        effects
    }
}

impl Collector<'_> {
    fn record(
        &mut self,
        variable: VarId,
        expr: Option<ExprId>,
        mode: Mode,
        span: Span,
    ) -> Option<&mut Access> {
        let program = &*self.analysis.program;
        if let Some(&selector) = self.names.get(&variable) {
            self.found.local.insert(variable);
            return self.record(program.designator(selector)?.base, Some(selector), mode, span);
        }
        if self.hidden.contains(&variable) {
            self.found.local.insert(variable);
            // Where a private pointer leads is not private.
            if program[variable].pointer && mode == Mode::Write {
                self.found.opaque.get_or_insert((span, "a write through a private pointer"));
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
        };
        self.found.list.push(access);
        self.found.list.last_mut()
    }

    fn hiding(&mut self, variables: impl IntoIterator<Item = VarId>, inside: impl FnOnce(&mut Self)) {
        let before = self.hidden.len();
        self.hidden.extend(variables);
        self.found.local.extend(&self.hidden[before..]);
        inside(self);
        self.hidden.truncate(before);
    }

    fn touch(&mut self, expr: ExprId, mode: Mode) -> Option<&mut Access> {
        let program = &*self.analysis.program;
        let Some(designator) = program.designator(expr) else {
            self.value(expr);
            if mode == Mode::Write {
                self.found.opaque.get_or_insert((program[expr].span, "a write through a function's result"));
            }
            return None;
        };
        designator.for_each_expr(&mut |subscript| self.read(subscript));
        if let Storage::Pointee(address) = program[designator.base].storage {
            self.record(address, None, Mode::Read, program[expr].span);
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
        let Expr { kind, span, .. } = &self.analysis.program[expr];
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
                    let index = &self.analysis.program[control.variable];
                    if index.storage != Storage::Index {
                        self.record(
                            control.variable,
                            None,
                            Mode::Write,
                            self.analysis.program[control.start].span,
                        );
                    }
                    self.hiding([control.variable], |this| this.items(items, mode));
                }
            }
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        let (analysis, program) = (self.analysis, &*self.analysis.program);
        let definition = analysis.definition(call);
        let interface = definition.map_or(program.interface(call), |id| &program[id]);
        let effects = definition.map(|id| analysis.effects(id));
        if let Callee::Indirect { pointer: through, .. } | Callee::Dispatch { object: through, .. } =
            call.callee
        {
            self.read(through);
        }
        for (position, argument) in call.arguments.iter().enumerate() {
            let Some(argument) = *argument else { continue };
            let id = interface.dummies.get(position).copied();
            let dummy = id.map(|id| &program[id]);
            let may = |mode: Mode| match (&effects, id) {
                (Some(effects), Some(id)) => effects.touched.contains(&(id, mode)),
                _ => !(interface.pure && interface.result.is_some()),
            };
            let fixed = dummy.is_some_and(|it| it.value || it.intent == Some(Intent::In));
            let descriptor = dummy.is_some_and(|it| it.is_descriptor());
            let modes = [
                (Mode::Read, true),
                (Mode::Write, (!fixed || dummy.is_some_and(|it| it.pointer)) && may(Mode::Write)),
                (Mode::Associate, !fixed && (descriptor || effects.is_some()) && may(Mode::Associate)),
            ];
            let is_variable = program.designator(argument).is_some();
            let onwards = program[argument].rank == 0 && dummy.is_none_or(|it| it.rank() > 0);
            for (mode, _) in
                modes.into_iter().filter(|&(mode, happens)| happens && (is_variable || mode == Mode::Read))
            {
                if let Some(access) = self.touch(argument, mode) {
                    (access.onwards, access.descriptor) = (onwards, descriptor);
                }
            }
        }
        if effects.as_ref().map_or(!interface.pure, |effects| effects.opaque) {
            self.found.opaque.get_or_insert((span, "a call whose effects are unknown"));
        }
        let outer = effects.iter().flat_map(|effects| &effects.touched);
        for &(variable, mode) in outer.filter(|(variable, _)| !interface.dummies.contains(variable)) {
            if let Some(access) = self.record(variable, None, mode, span) {
                access.called = true;
            }
        }
    }

    fn own(&mut self, statement: &Stmt) {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Assign { target, value } => {
                self.read(*value);
                self.touch(*target, Mode::Write);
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
                self.found.opaque.get_or_insert((span, "an intrinsic subroutine"));
            }
            StmtKind::PointerAssign { pointer, target, .. } => {
                statement.kind.for_each_expr(&mut |it| {
                    if it != *pointer {
                        self.read(it)
                    }
                });
                // Whatever is written through the pointer is written to the target.
                if self.analysis.program.designator(*target).is_some() {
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
                if let Format::Namelist { members, .. } = &io.format {
                    members.iter().for_each(|&(_, member)| _ = self.record(member, None, Mode::Read, span));
                }
                self.found.opaque.get_or_insert((span, "input or output"));
            }
            StmtKind::Do(Do { control, .. }) => {
                control.for_each_expr(&mut |bound| self.read(bound));
                self.record(control.variable, None, Mode::Write, span);
            }
            StmtKind::Block(scope) => {
                for &variable in &scope.variables {
                    self.analysis.program[variable].for_each_expr(&mut |bound| self.read(bound));
                }
            }
            StmtKind::Associate { names, .. } => names.iter().for_each(|&(_, selector)| self.read(selector)),
            StmtKind::Acc(construct) => self.clauses(construct),
            StmtKind::Stop { .. } => {
                statement.kind.for_each_expr(&mut |it| self.read(it));
                self.found.opaque.get_or_insert((span, "a `stop`"));
            }
            other => other.for_each_expr(&mut |it| self.read(it)),
        }
    }

    fn allocation(&mut self, statement: &Stmt, objects: &[ExprId], status: Status) {
        statement.kind.for_each_expr(&mut |expr| match expr {
            _ if objects.contains(&expr) => self.touch_descriptor(expr, Mode::Associate),
            _ if [status.stat, status.message].contains(&Some(expr)) => _ = self.touch(expr, Mode::Write),
            _ => self.read(expr),
        });
    }

    fn clauses(&mut self, construct: &Construct) {
        let clauses = &construct.clauses;
        if matches!(construct.kind, Kind::Cache) {
            return clauses.objects().for_each(|object| _ = self.touch(object.expr, Mode::Inquire));
        }
        clauses.values().for_each(|value| self.read(value));
        for private in &clauses.private {
            let whole = self.analysis.program.whole_variable(private.object.expr);
            if private.keeps_last {
                self.touch(private.object.expr, Mode::Write);
            } else if whole.is_none_or(|it| !super::data::is_scalar(&self.analysis.program[it])) {
                self.touch(private.object.expr, Mode::Inquire);
            }
        }
        let written =
            clauses.data.iter().map(|it| &it.object).chain(clauses.reductions.iter().map(|it| &it.1));
        for object in written {
            self.read(object.expr);
            self.touch(object.expr, Mode::Write);
        }
        clauses.firstprivate.iter().for_each(|object| self.read(object.expr));
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Stmt) {
        let program = &*self.analysis.program;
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
                let clauses = &construct.clauses;
                self.atomic |= matches!(construct.kind, Kind::Atomic(_));
                let objects = clauses.private.iter().map(|it| &it.object).chain(&clauses.firstprivate);
                let plain = objects.filter(|object| self.analysis.is_plain(object.expr));
                private.extend(plain.filter_map(|object| self.analysis.base(object)));
                if matches!(construct.kind, Kind::Loop) && !clauses.keeps_index {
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
