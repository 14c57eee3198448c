//! Gives each partitioned loop its private variables and reductions.

use super::Analysis;
use super::structure::{as_loop_mut, constructs};
use crate::analysis::{Access, Accesses, Flow, Set, is_scalar, mentions, same};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

/// What a loop does with a scalar that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Each iteration writes it before reading it, and nothing looks at it afterwards.
    Temporary,
    /// The same, but the value from the last iteration may be looked at.
    Kept,
    /// Its last value may be looked at, and not every iteration writes it.
    SometimesKept,
    Reduced(ReduceOp),
    /// An iteration may read what an earlier one wrote.
    Carried,
}

impl Analysis<'_> {
    pub(super) fn roles(&self, construct: &Construct, accesses: &Accesses) -> Vec<(VarId, Role)> {
        let body = construct.iteration();
        let read_first = self.read_first(body);
        let is_candidate = |&variable: &VarId| {
            let entity = &self.program[variable];
            let mut changes = accesses.of(variable).filter(|it| it.changes());
            let whole =
                |expr: Option<ExprId>| expr.is_some_and(|it| self.program.whole_variable(it).is_some());
            match entity.rank() {
                _ if accesses.of(variable).any(|it| {
                    it.atomic && it.mode == Mode::Write && self.is_atomic_location(body, variable)
                }) =>
                {
                    false
                }
                _ if entity.is_descriptor() => changes.any(|it| it.reassociates(self.program) && !it.called),
                0 if is_scalar(entity) => changes.next().is_some(),
                0 => {
                    changes.any(|it| whole(it.expr))
                        && !read_first.contains(&variable)
                        && self.is_flat(entity.ty)
                }
                _ => false,
            }
        };
        let candidates: Vec<_> = accesses.firsts().map(|it| it.variable).filter(is_candidate).collect();
        let always = Flow::always_written(self.survey(), body, &candidates.iter().copied().collect::<Set>());
        let role = |variable: VarId| match () {
            _ if read_first.contains(&variable) => {
                self.reduction(body, variable, accesses).map_or(Role::Carried, Role::Reduced)
            }
            _ if !self.is_read_after(construct, variable) && !self.escapes(variable) => Role::Temporary,
            _ if always.contains(&variable) && is_scalar(&self.program[variable]) => Role::Kept,
            _ => Role::SometimesKept,
        };
        candidates.into_iter().map(|variable| (variable, role(variable))).collect()
    }

    pub(super) fn is_atomic_location(&self, block: &[Stmt], variable: VarId) -> bool {
        let steps = constructs(block).into_iter().flat_map(|construct| match &construct.kind {
            Kind::Atomic(steps) => steps.as_slice(),
            _ => &[],
        });
        steps.into_iter().any(|step| {
            let (AtomicStep::Read { location, .. }
            | AtomicStep::Write { location, .. }
            | AtomicStep::Update { location, .. }) = step;
            self.program.whole_variable(*location) == Some(variable)
        })
    }

    /// Whether a value of the type is all in its own bytes.
    fn is_flat(&self, ty: Type) -> bool {
        match ty {
            Type::Derived(id) => {
                self.program[id].components.iter().all(|it| !it.is_descriptor() && self.is_flat(it.ty))
            }
            other => other.kind().is_some(),
        }
    }

    /// Inner loops go first: what they keep to themselves is then hidden from the outer ones.
    pub(super) fn privatise(&mut self, block: &mut Block, inherited: &[(ReduceOp, Object)]) {
        for statement in block {
            let span = statement.span;
            let Some(construct) = as_loop_mut(statement) else {
                statement.kind.blocks_mut().into_iter().for_each(|inner| self.privatise(inner, inherited));
                continue;
            };
            let shadowed =
                |object: &Object| construct.plan.privatised().any(|it| self.base(it) == self.base(object));
            let inherited: Vec<_> =
                inherited.iter().filter(|(_, object)| !shadowed(object)).cloned().collect();
            self.privatise(&mut construct.body, &[&inherited[..], &construct.plan.reductions].concat());
            if !construct.plan.levels.is_empty() {
                self.share_reductions(construct, &inherited);
                self.privatise_scalars(construct, span);
                self.privatise_work_arrays(construct, span);
                self.warn_of_dependence(construct, span);
                self.report_schedule(construct, span);
            }
        }
    }

    /// Takes on the reductions of the constructs around the loop, and those of inner loops on shared variables.
    fn share_reductions(&mut self, construct: &mut Construct, inherited: &[(ReduceOp, Object)]) {
        let accesses = self.survey().iteration_accesses(construct);
        let varying = accesses.varying();
        let inner = constructs(construct.iteration());
        let is_shared = |object: &Object| {
            let Some(designator) = self.program.designator(object.expr) else { return false };
            let mut fixed = true;
            designator
                .for_each_expr(&mut |it| fixed &= !mentions(self.program, it, &|it| varying.contains(&it)));
            let reducing = inner
                .iter()
                .filter(|it| it.plan.reductions.iter().any(|it| same(self.program, it.1.expr, object.expr)));
            let spans: Vec<Span> = reducing
                .flat_map(|it| self.survey().accesses(&[(*it).clone().at(Span::default())]).list)
                .map(|it| it.span)
                .collect();
            let path = |access: &Access| self.survey().path(access);
            let own = accesses.list.iter().find(|it| it.expr == Some(object.expr)).map(path);
            fixed
                && own.is_some_and(|own| {
                    accesses
                        .of(designator.base)
                        .all(|it| spans.contains(&it.span) || !own.may_overlap(&path(it), self.program))
                })
        };
        let written = |object: &Object| {
            self.base(object).is_some_and(|it| accesses.of(it).any(|it| it.changes() && !it.atomic))
        };
        let from_outside = inherited.iter().filter(|(_, object)| written(object));
        let from_inside =
            inner.iter().flat_map(|it| &it.plan.reductions).filter(|(_, object)| is_shared(object));
        let added: Vec<_> = from_outside.chain(from_inside).cloned().collect();
        for (operator, object) in added {
            if !construct.plan.privatised().any(|it| same(self.program, it.expr, object.expr)) {
                construct.plan.reductions.push((operator, Object { implicit: true, ..object }));
            }
        }
    }

    fn privatise_scalars(&mut self, construct: &mut Construct, span: Span) {
        let accesses = self.survey().iteration_accesses(construct);
        let proved = construct.plan.automatic;
        let Levels { worker, vector, .. } = construct.plan.levels;
        for (variable, role) in self.roles(construct, &accesses) {
            let first = accesses.of(variable).find(|it| it.changes()).map_or(span, |it| it.span);
            let object = self.implied(variable, first);
            let is_index = accesses.of(variable).any(|it| it.expr.is_none() && !it.called);
            let wanted = self.is_mapped(variable)
                || self.is_read_after(construct, variable)
                || construct.plan.concurrent && self.escapes(variable);
            let is_read = accesses.of(variable).any(|it| it.mode == Mode::Read);
            let stays_in_gang = !worker && !vector && !is_index && self.belongs_to_gang(variable);
            let plan = &mut construct.plan;
            match role {
                Role::Temporary => plan.private.push(Private { object, keeps_last: false }),
                // A gang runs its iterations one after another, and later code may look at what they leave.
                Role::Kept | Role::SometimesKept | Role::Carried if stays_in_gang => {}
                Role::Kept => {
                    plan.private.push(Private { object, keeps_last: proved || (wanted && !is_index) })
                }
                Role::SometimesKept | Role::Carried if self.current.is_openmp && !is_index => {}
                Role::SometimesKept if is_index || (is_read && !self.is_shared_by_clause(variable)) => {
                    plan.private.push(Private { object, keeps_last: false });
                }
                Role::Reduced(operator) => {
                    plan.reductions.push((operator, object));
                    let inner = constructs(&construct.body);
                    let listed = inner
                        .iter()
                        .flat_map(|it| &it.plan.reductions)
                        .any(|it| self.base(&it.1) == Some(variable));
                    if !proved && !listed && self.current.region != Some(Compute::Kernels) {
                        self.warn_of_reduction(operator, variable, first, span);
                    }
                }
                // The user says that no value is carried, so each iteration may start from the one before the loop.
                Role::Carried
                    if !self.is_shared_by_clause(variable) && is_scalar(&self.program[variable]) =>
                {
                    plan.firstprivate.push(object)
                }
                Role::Carried if self.program[variable].is_descriptor() => {
                    plan.private.push(Private { object, keeps_last: false })
                }
                Role::SometimesKept | Role::Carried => {}
            }
        }
    }

    /// The lanes would share a routine's own array. If all write the same places of it, each must mean its own copy.
    fn privatise_work_arrays(&mut self, construct: &mut Construct, span: Span) {
        let Levels { worker, vector, .. } = construct.plan.levels;
        if self.current.region.is_some() || construct.plan.automatic || !(worker || vector) {
            return;
        }
        let accesses = self.survey().iteration_accesses(construct);
        for array in self.work_arrays(construct, &accesses) {
            let Variable { entity, storage, .. } = &self.program[array];
            if *storage != Storage::Local
                || entity.is_descriptor()
                || self.survey().other_use(array, &accesses).is_some()
            {
                continue;
            }
            let (name, write) =
                (&entity.name, accesses.of(array).find(|it| it.changes()).map_or(span, |it| it.span));
            let message = format!("every iteration of a parallel loop writes the same elements of `{name}`");
            let warning = Diagnostic::warning(Code::Race, write, message)
                .with_label(span, "this loop runs in parallel")
                .with_help(format!(
                    "accc gives each its own copy; other compilers may need `private({name})`"
                ))
                .with_fix(span.after(), format!(" private({name})"));
            self.diagnostics.push(warning);
            let object = self.implied(array, write);
            construct.plan.firstprivate.push(object);
        }
    }

    /// Whether it is a scalar of which each gang has its own copy.
    fn belongs_to_gang(&self, id: VarId) -> bool {
        let is_copied = match self.current.region {
            Some(kind) => kind != Compute::Kernels,
            None => self.program[id].storage == Storage::Local,
        };
        is_copied && is_scalar(&self.program[id]) && !self.is_shared_by_clause(id)
    }

    fn warn_of_reduction(&mut self, operator: ReduceOp, variable: VarId, at: Span, directive: Span) {
        let name = &self.program[variable].name;
        let clause = format!("reduction({}:{name})", operator.spelling());
        let message =
            format!("`{name}` is accumulated in a parallel loop that has no `reduction` clause for it");
        let warning = Diagnostic::warning(Code::MissingReduction, at, message)
            .with_label(directive, "this loop runs in parallel")
            .with_help(format!("accc assumes `{clause}`; other compilers may give a wrong answer"))
            .with_fix(directive.after(), format!(" {clause}"));
        self.diagnostics.push(warning);
    }

    fn report_schedule(&mut self, construct: &Construct, span: Span) {
        let plan = &construct.plan;
        let mut words: Vec<String> = plan.levels.iter().map(|level| level.name().into()).collect();
        if plan.depth > 1 {
            words.push(format!(
                "{}({})",
                if plan.tile.is_empty() { "collapse" } else { "tiled" },
                plan.depth
            ));
        }
        let private: Vec<_> = plan.private.iter().map(|it| self.text(it.object.expr)).collect();
        let firstprivate: Vec<_> = plan.firstprivate.iter().map(|it| self.text(it.expr)).collect();
        for (clause, names) in [("private", private), ("firstprivate", firstprivate)] {
            words.extend((!names.is_empty()).then(|| format!("{clause}({})", names.join(", "))));
        }
        for (operator, object) in &plan.reductions {
            words.push(format!("reduction({}:{})", operator.spelling(), self.text(object.expr)));
        }
        let indices: Vec<_> =
            construct.indices().into_iter().map(|it| self.program[it].name.as_str()).collect();
        let message = format!("loop over {} runs in parallel: {}", indices.join(", "), words.join(" "));
        self.diagnostics.push(Diagnostic::remark(span, message));
    }
}
