//! Gives each variable that a compute region uses the clause that the specification implies.

use std::collections::HashSet;

use super::Analysis;
use super::structure::constructs;
use crate::analysis::{Access, Accesses, Path, Set, holds_allocatables, is_scalar, path_key};
use crate::diagnostic::{Code, Diagnostic};
use crate::source::Span;
use crate::tree::acc::*;
use crate::tree::*;

enum Treatment {
    Map(Action),
    /// Read once, from the device if it is there.
    Value,
    /// One copy for all gangs. The host makes it, since the variable itself may be present with another value.
    Shared,
    Private,
    Firstprivate,
}

/// What is known of one region while its variables are gone through.
struct Region<'a> {
    kind: Compute,
    construct: &'a Construct,
    span: Span,
    accesses: &'a Accesses,
    read_first: Set,
    /// One of each kind of reference: its variable, its path, and whether it writes.
    paths: HashSet<(VarId, Path, bool)>,
}

impl Analysis<'_> {
    pub(super) fn implicit_data(&mut self, kind: Compute, construct: &mut Construct, span: Span) {
        let accesses = self.survey().accesses(&construct.body);
        let data = accesses.list.iter().filter(|it| it.mode != Mode::Inquire);
        let paths =
            data.map(|access| (access.variable, self.survey().path(access), access.changes())).collect();
        let read_first = self.read_first(&construct.body);
        let region = Region { kind, construct, span, accesses: &accesses, read_first, paths };
        let mut plan = construct.plan.clone();
        // A called procedure finds static variables by itself, but those of its host through the region.
        let is_static =
            |it: VarId| matches!(self.program[it].storage, Storage::Static { .. } | Storage::Block { .. });
        let direct = |&it: &VarId| !is_static(it) || accesses.of(it).any(|access| !access.called);
        let used = accesses.firsts().map(|access| access.variable).filter(direct);
        let listed = construct.plan.privatised().filter_map(|object| self.base(object));
        let mut seen = HashSet::new();
        let variables: Vec<_> = used.chain(listed).filter(|&it| seen.insert(it)).collect();
        for variable in variables {
            if matches!(self.program[variable].storage, Storage::Constant { .. }) {
                continue;
            }
            // A Cray pointee follows its pointer, if the region sets that.
            if let Storage::Pointee(pointer) = self.program[variable].storage
                && (accesses.local.contains(&pointer) || accesses.of(pointer).any(Access::changes))
            {
                continue;
            }
            if self.hoisted.contains(&variable) {
                plan.hoisted.push((variable, Object { expr: self.selectors[&variable], implicit: true }));
            }
            let facts = self.facts(variable, &region);
            plan.facts.push(facts);
            if let Some((treatment, reason)) = self.treatment(facts, &region) {
                self.add_clause(variable, treatment, reason, &region, &mut plan);
            }
        }
        let depth = |mapping: &Mapping| match self.program.designator(mapping.object.expr) {
            Some(designator) if self.hoisted.contains(&designator.base) => usize::MAX,
            designator => designator
                .map_or(0, |it| it.steps.iter().filter(|it| matches!(it, Step::Component { .. })).count()),
        };
        plan.data.sort_by_key(depth);
        construct.plan = plan;
    }

    /// Whether the region's callees, or later ones, use a static descriptor that the region or its callees change.
    fn shares_descriptor(&self, id: VarId, region: &Region) -> bool {
        let (program, variable) = (&*self.program, &self.program[id]);
        let is_static = matches!(variable.storage, Storage::Static { .. } | Storage::Block { .. });
        if !is_static || !variable.is_descriptor() {
            return false;
        }
        let path = Path::of(program, id, None, &self.selectors);
        let is_named = |reach: &Reach| matches!(reach, Reach::Named(_) | Reach::Everything);
        // Only its own procedure names a saved variable, whatever that points at.
        let is_visible = variable.owner.is_none() || matches!(variable.storage, Storage::Block { .. });
        let beyond = || {
            region
                .accesses
                .beyond
                .iter()
                .filter(|it| is_visible && is_named(&it.reach) && path.may_be_in(&it.reach, program))
        };
        let is_used = variable.declare.is_some()
            || region.accesses.of(id).any(|it| it.called)
            || beyond().next().is_some();
        is_used
            && (region.accesses.of(id).any(|it| it.reassociates(program))
                || beyond().any(|it| it.may_associate()))
    }

    fn facts(&self, variable: VarId, region: &Region) -> Facts {
        let own = || region.paths.iter().filter(|it| it.0 == variable);
        // Whether another name, a pointer or a call may touch it; with `only_writes`, whether one may write it.
        let meets = |ours: &Path, only_writes: bool| {
            let mut others = region.paths.iter().filter(|it| it.0 != variable && (it.2 || !only_writes));
            let mut beyond = region.accesses.beyond.iter().filter(|it| it.mode.changes() || !only_writes);
            others.any(|it| ours.may_overlap(&it.1, self.program))
                || beyond.any(|it| ours.may_be_in(&it.reach, self.program))
        };
        // Elsewhere a scalar is `firstprivate`, which no other name reaches.
        let is_shared_scalar = region.kind == Compute::Kernels && is_scalar(&self.program[variable]);
        let is_written_unnamed = is_shared_scalar && own().any(|it| meets(&it.1, true));
        let accesses = || region.accesses.of(variable);
        let reassociated = accesses().any(|it| it.reassociates(self.program));
        let reduced = region.construct.plan.reductions.iter().any(|it| self.base(&it.1) == Some(variable));
        let holds_pointers =
            self.program[variable].ty.derived().is_some() && own().any(|it| it.1.through_pointer);
        let elsewhere = accesses().any(|it| it.called || it.descriptor && it.mode != Mode::Inquire)
            || self.program[variable].volatile;
        let mut allocated = self.program[variable].allocatable || accesses().any(|it| it.called);
        let is_it = |expr: &ExprId| self.program.whole_variable(*expr) == Some(variable);
        if reassociated {
            walk_statements(&region.construct.body, &mut |statement| match &statement.kind {
                StmtKind::Allocate(allocate) => {
                    allocated |= allocate.objects.iter().any(|it| is_it(&it.object))
                }
                StmtKind::Call(call) => allocated |= call.arguments.iter().flatten().any(is_it),
                _ => {}
            });
        }
        let is_private = region.construct.plan.privatised().any(|it| self.base(it) == Some(variable));
        let reduces = |it: &&Construct| {
            it.plan.levels.gang && it.plan.reductions.iter().any(|it| self.base(&it.1) == Some(variable))
        };
        let is_held = self.program[variable].is_descriptor() || self.hoisted.contains(&variable);
        let is_fixed = reduced || is_held && constructs(&region.construct.body).iter().any(reduces);
        let in_place = !is_private && (reassociated || !is_fixed) && self.shares_descriptor(variable, region);
        Facts {
            allocated,
            in_place,
            reduced: is_fixed,
            variable,
            written: reduced || is_written_unnamed || accesses().any(Access::changes),
            reassociated,
            distinct: !holds_pointers && !elsewhere && !in_place && !own().any(|it| meets(&it.1, !it.2)),
        }
    }

    /// The clause among these that names the variable, or for a hoisted one its component.
    fn naming<'c>(&self, variable: VarId, clauses: &'c Clauses) -> Option<&'c Mapping> {
        let selector = self.selectors.get(&variable).filter(|_| self.hoisted.contains(&variable));
        let wanted = match selector.and_then(|&it| self.program.designator(it)) {
            Some(component) => path_key(self.program, component.base, &component.steps),
            None => path_key(self.program, variable, &[]),
        };
        clauses.data.iter().filter(|it| it.action != Action::Attach).find(|mapping| {
            self.program.designator(mapping.object.expr).is_some_and(|Designator { base, steps }| {
                let subscripted = matches!(steps.last(), Some(Step::Element(_) | Step::Section(_)));
                path_key(self.program, *base, &steps[..steps.len() - usize::from(subscripted)]) == wanted
            })
        })
    }

    fn treatment(&mut self, facts: Facts, region: &Region) -> Option<(Treatment, &'static str)> {
        let Facts { variable: id, written, distinct, .. } = facts;
        let (variable, clauses) = (&self.program[id], &region.construct.clauses);
        let hoisted = self.hoisted.contains(&id);
        let private = clauses.private.iter().chain(&clauses.firstprivate);
        let reduced = self.is_reduced(id, region);
        if private.into_iter().any(|it| self.base(it) == Some(id)) {
            return None;
        }
        if self.is_only_a_model(id, region) {
            return Some((Treatment::Firstprivate, "its private copies take the shapes of its components"));
        }
        if (self.naming(id, clauses).is_some() && !hoisted)
            || (!reduced
                && region
                    .accesses
                    .of(id)
                    .all(|it| it.mode == Mode::Inquire && it.expr.is_none_or(|it| self.program.is_plain(it))))
        {
            return None;
        }
        // If two variables are one array, the first clause decides for both; and a constant must not be written to.
        let constant = variable.intent == Some(Intent::In) && !variable.pointer;
        let copy =
            if (!written || constant && is_scalar(variable) && !variable.value) && (distinct || constant) {
                Action::Copyin
            } else {
                Action::Copy
            };
        let around = || self.current.enclosing.iter().rev();
        let visible =
            std::iter::once(clauses).chain(around()).find_map(|it| self.naming(id, it)).map(|it| it.action);
        let scalar = is_scalar(variable) && !hoisted;
        let visible = visible.filter(|_| !(scalar && clauses.is_openmp));
        match visible.or(variable.declare.as_ref().map(|it| it.action)) {
            Some(action @ (Action::DevicePtr | Action::NoCreate)) => {
                return Some((Treatment::Map(action), "an enclosing clause says so"));
            }
            // The region's own clause says what is copied.
            Some(_) if self.naming(id, clauses).is_some_and(|it| !it.capture) => {
                return Some((Treatment::Map(Action::NoCreate), ""));
            }
            Some(_) if scalar && !written && region.kind == Compute::Kernels => {
                return Some((Treatment::Value, ""));
            }
            Some(_) => return Some((Treatment::Map(copy), "")),
            None if reduced => return Some((Treatment::Map(Action::Copy), "it receives a reduction")),
            None => {}
        }
        let default = clauses.default.or_else(|| around().find_map(|it| it.default));
        let temporary = written && !region.read_first.contains(&id);
        let is_changed_by_call = || region.accesses.of(id).any(|it| it.changes() && it.passed);
        let treatment = match region.kind {
            _ if variable.is_descriptor() && facts.reassociated && temporary => {
                // What it holds before may be undefined, so that is not mapped either.
                if self.is_reachable(id) || self.is_read_after_region(region.span, id) {
                    return None;
                }
                (Treatment::Private, "the region sets it before using it")
            }
            _ if hoisted => (Treatment::Map(copy), "the region reaches this component"),
            _ if !scalar && default == Some(DefaultData::Present) => {
                (Treatment::Map(Action::Present), "of `default(present)`")
            }
            _ if matches!(variable.shape, Shape::AssumedSize { .. }) => {
                (Treatment::Map(Action::Present), "its size is unknown")
            }
            _ if !scalar && written => {
                (Treatment::Map(copy), "the region writes it and no data clause names it")
            }
            _ if !scalar => (Treatment::Map(copy), "the region reads it and no data clause names it"),
            Compute::Kernels if !written => (Treatment::Value, "the region only reads this scalar"),
            Compute::Kernels
                if !temporary || self.escapes(id) || self.is_read_after_region(region.span, id) =>
            {
                (Treatment::Map(Action::Copy), "`kernels` copies the scalars that it writes")
            }
            // Only a `firstprivate` copy is absent with its original.
            _ if temporary && !variable.optional => {
                (Treatment::Private, "the region sets this scalar before using it")
            }
            Compute::Parallel if clauses.is_openmp && is_changed_by_call() => {
                (Treatment::Shared, "the teams share this scalar, and a call may change it atomically")
            }
            _ => (Treatment::Firstprivate, "it is a scalar"),
        };
        if default == Some(DefaultData::None) && !hoisted {
            self.report_unlisted(id, scalar, region);
        }
        if matches!(treatment.0, Treatment::Firstprivate) && written {
            self.warn_of_lost_atomic(id, region);
        }
        Some(treatment)
    }

    /// Whether it has allocatable components, and the region only makes private copies of it.
    fn is_only_a_model(&self, id: VarId, region: &Region) -> bool {
        let copies = |it: &Construct| it.plan.private.iter().any(|it| self.base(&it.object) == Some(id));
        holds_allocatables(self.program, self.program[id].ty)
            && !self.program[id].pointer
            && region.accesses.of(id).all(|it| it.mode == Mode::Inquire)
            && constructs(&region.construct.body).into_iter().any(copies)
    }

    fn warn_of_lost_atomic(&mut self, variable: VarId, region: &Region) {
        let change = region.accesses.of(variable).find(|it| it.atomic && it.changes());
        let is_lost = self.is_atomic_location(&region.construct.body, variable)
            && self.is_read_after_region(region.span, variable);
        let Some(change) = change.filter(|_| is_lost) else { return };
        let name = &self.program[variable].name;
        let message = format!("`atomic` changes only the gang's own copy of `{name}`, which is then lost");
        let warning = Diagnostic::warning(Code::Clause, change.span, message)
            .with_label(region.span, "a scalar without a data clause is `firstprivate` here")
            .with_fix(region.span.after(), format!(" copy({name})"));
        self.diagnostics.push(warning.with_help(format!("add `copy({name})`")));
    }

    /// Whether a reduction's result must reach the variable outside the region.
    fn is_reduced(&self, variable: VarId, region: &Region) -> bool {
        let reduces = |it: &Construct| it.plan.reductions.iter().any(|it| self.base(&it.1) == Some(variable));
        let loops = constructs(&region.construct.body);
        let one_gang =
            region.construct.clauses.num_gangs.is_empty() && !loops.iter().any(|it| it.plan.levels.gang);
        let combined = matches!(&region.construct.body[..], [only] if only.span == region.span);
        let escapes = |it: &Construct| it.plan.levels.gang || one_gang || combined;
        reduces(region.construct)
            || (region.accesses.of(variable).any(Access::changes)
                && loops.iter().any(|it| reduces(it) && escapes(it)))
    }

    fn report_unlisted(&mut self, variable: VarId, scalar: bool, region: &Region) {
        let listed = self.current.enclosing.iter().chain([&region.construct.clauses]).flat_map(|it| &it.data);
        let is_index = region.accesses.of(variable).any(|it| it.expr.is_none());
        if is_index || listed.into_iter().any(|it| self.base(&it.object) == Some(variable)) {
            return;
        }
        let at = region.accesses.of(variable).next().map_or(region.span, |it| it.span);
        let message =
            format!("`{}` is in no data clause, which `default(none)` requires", self.program[variable].name);
        let report = if scalar { Diagnostic::warning } else { Diagnostic::error };
        self.diagnostics
            .push(report(Code::Clause, at, message).with_label(region.span, "the region starts here"));
    }

    fn add_clause(
        &mut self,
        variable: VarId,
        treatment: Treatment,
        reason: &str,
        region: &Region,
        plan: &mut Plan,
    ) {
        let object = self.implied(variable, region.span);
        // Other parts of the component may lie elsewhere on the device.
        let own =
            self.naming(variable, &region.construct.clauses).map(|it| self.program[it.object.expr].clone());
        if let (
            Treatment::Map(Action::NoCreate),
            Some(Expr { kind: ExprKind::Designator(mut named), rank, .. }),
        ) = (&treatment, own)
            && let Some(subscripts @ (Step::Section(_) | Step::Element(_))) = named.steps.pop()
        {
            let part = &mut self.program[object.expr];
            (part.kind, part.rank) =
                (ExprKind::Designator(Designator { base: variable, steps: vec![subscripts] }), rank);
        }
        let clause = match treatment {
            Treatment::Map(Action::Copyin) | Treatment::Value | Treatment::Shared => "copyin",
            Treatment::Map(Action::Present) => "present",
            Treatment::Map(Action::NoCreate) => "no_create",
            Treatment::Map(Action::DevicePtr) => "deviceptr",
            Treatment::Map(_) => "copy",
            Treatment::Private => "private",
            Treatment::Firstprivate => "firstprivate",
        };
        match treatment {
            Treatment::Map(action) => plan.data.push(Mapping::new(action, object)),
            Treatment::Value => {
                plan.data.push(Mapping { readonly: true, ..Mapping::new(Action::Copyin, object) })
            }
            Treatment::Shared => {
                self.current.joint.push(variable);
                plan.data.push(Mapping::new(Action::Copyin, object))
            }
            Treatment::Private => plan.private.push(Private { object, keeps_last: false }),
            Treatment::Firstprivate => plan.firstprivate.push(object),
        }
        let name = &self.program[variable].name;
        let message = match reason {
            "" => format!("`{name}` is already on the device: a data clause names it"),
            _ => format!("implicit {clause}({name}), because {reason}"),
        };
        self.diagnostics.push(Diagnostic::remark(region.span, message));
    }
}
