//! `parallel`, `serial` and `kernels`. The host reads every bound, stride and descriptor; the region gets values.

use accc_abi::entry;

use super::association::Outcome;
use super::data::{Entry, around, default_attribute, entries, parts, results};
use super::part::Pointers;
use super::private::{Listed, Sharing, copies, is_number, listed, with_operands};
use super::subscripts::subscripts_on_device;
use super::*;
use crate::fortran::values::descriptor::descriptor_for;
use crate::fortran::{Access, Holder};

/// A construct, with all that the host evaluates for it.
#[derive(Clone)]
struct Region<'l, 'a> {
    layer: &'l OpenAcc,
    reallocating: Reallocating,
    name: &'static str,
    construct: &'a Construct,
    timing: Timing,
    on_host: Option<Value>,
    /// Whether `if` and `self` let it.
    is_on_device: Value,
    sizes: [Vec<Value>; 3],
    parts: Vec<Part<'a>>,
    listed: Vec<Listed<'a>>,
    variables: Vec<Outer>,
}

/// A variable that the region takes from outside.
#[derive(Clone)]
struct Outer {
    facts: Facts,
    place: Place,
    /// The data clause that gives its address.
    clause: Option<usize>,
    outcome: Option<Outcome>,
    /// See [`Part::header`].
    header: Option<Value>,
}

pub(super) fn construct<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    kind: Compute,
    construct: &'a Construct,
) -> Lowered<()> {
    let pointers = Pointers::MayDangle(construct.plan.guards.as_deref());
    let Construct { clauses, plan, .. } = construct;
    let timing = Timing::of(this, clauses)?;
    let on_host = clauses.on_host.flatten().map(|it| this.condition(it)).transpose()?;
    let conditions = timing.condition.into_iter().chain(on_host.map(|on_host| this.b.not(on_host)));
    let is_on_device =
        conditions.fold(this.b.bool(clauses.on_host != Some(None)), |all, next| this.b.and(all, next));
    let (answers, mut aliases) =
        (absent::presences(this, &construct.body)?, absent::stand_ins(this, construct)?);
    let subscripts =
        if kind == Compute::Kernels { subscripts_on_device(this, plan, is_on_device)? } else { Vec::new() };
    this.with_bindings(subscripts, |this| {
        for (alias, object) in &construct.plan.hoisted {
            this.frame.selectors.insert(*alias, object.expr);
            aliases.push((*alias, Binding::Data(Part::past(this, object, pointers)?.whole)));
        }
        Ok(())
    })?;
    this.with_bindings(aliases, |this| {
        let region = Region::evaluate(layer, this, (kind, construct), timing, (on_host, is_on_device))?;
        capture::around(layer, this, (plan, &region.parts), Some(is_on_device), |this| {
            capture::on_device_values(layer, this, plan, is_on_device, |this| {
                this.with_overrides(answers, |this| region.emit_versions(this))
            })
        })?;
        if construct.plan.watch == Watch::None && construct.plan.assignments.is_empty() {
            return Ok(());
        }
        let mut reduced = region.variables.iter().filter(|it| it.facts.reduced && !it.facts.reassociated);
        reduced.try_for_each(|it| association::require_unmoved(this, it.facts.variable, &it.place))
    })
}

impl Outer {
    fn has_unknown_strides(&self) -> bool {
        self.clause.is_some()
            && self.header.is_none()
            && !self.facts.reassociated
            && !self.facts.in_place
            && !self.place.contiguous
            && is_value_type(self.place.ty)
    }
}

/// Whether the first stride may be taken as one element, and no other is negative.
fn has_unit_stride(b: Builder, place: &Place) -> Value {
    let fits = |(position, dim): (usize, &Dim)| match position {
        0 => {
            b.or(b.compare(IntTest::Eq, dim.stride, place.size), b.compare(IntTest::Le, dim.extent, b.i64(1)))
        }
        _ => b.compare(IntTest::Ge, dim.stride, b.i64(0)),
    };
    let all = place.dims.iter().enumerate().map(fits).fold(b.bool(true), |all, next| b.and(all, next));
    b.or(all, b.is_zero(place.address))
}

/// The strides in elements with which a memref can show this array, if one can.
fn view_strides(b: Builder, place: &Place) -> Option<Vec<Value>> {
    let plain = matches!(place.ty, Type::Integer(..=8) | Type::Logical(_) | Type::Real(4 | 8));
    let sized = place.dims.last()?.extent.as_int() != Some(-1);
    if !plain
        || !sized
        || place.access != Access::Typed
        || place.dims[0].stride.as_int() != place.size.as_int()
    {
        return None;
    }
    let mut strides = vec![b.i64(1)];
    for pair in place.dims.windows(2) {
        let dense = || b.mul(strides[strides.len() - 1], pair[0].extent);
        strides.push(if place.contiguous { dense() } else { b.div(pair[1].stride, place.size) });
    }
    Some(strides)
}

impl<'l, 'a> Region<'l, 'a> {
    fn evaluate(
        layer: &'l OpenAcc,
        this: &mut Lowering<'a>,
        (kind, construct): (Compute, &'a Construct),
        timing: Timing,
        (on_host, is_on_device): (Option<Value>, Value),
    ) -> Lowered<Self> {
        let Construct { clauses, plan, .. } = construct;
        let sizes =
            [&clauses.num_gangs[..], clauses.num_workers.as_slice(), clauses.vector_length.as_slice()];
        let [gangs, workers, lanes] = sizes.map(|list| integers(this, list.iter().copied()));
        let (parts, listed) = (parts(this, plan)?, listed(this, construct)?);
        let mut variables = Vec::new();
        for &facts in &plan.facts {
            let names_it = |(part, mapping): (&Part, &Mapping)| {
                part.base == facts.variable && part.steps.is_empty() && mapping.action != Action::Attach
            };
            let clause = parts.iter().zip(&plan.data).position(names_it);
            let (place, header) = match clause {
                Some(index) => (parts[index].whole.clone(), parts[index].header),
                None => {
                    let place = this.variable(facts.variable)?;
                    any_rank::spelt_out(this, facts.variable, place)?
                }
            };
            if header.is_some() && facts.reassociated && this.program[facts.variable].is_descriptor() {
                return this.unsupported("giving an assumed-rank variable other memory in a compute region");
            }
            variables.push(Outer { facts, place, clause, outcome: None, header });
        }
        let name = match kind {
            Compute::Parallel => "acc.parallel",
            Compute::Serial => "acc.serial",
            Compute::Kernels => "acc.kernels",
        };
        Ok(Region {
            layer,
            reallocating: Reallocating { private: false, shared: false },
            name,
            construct,
            timing,
            on_host,
            is_on_device,
            sizes: [gangs?, workers?, lanes?],
            parts,
            listed,
            variables,
        })
    }

    /// Whether it runs on a device with memory of its own.
    fn runs_apart(&self, this: &Lowering) -> Value {
        let is_offloading = this.b.is_not_zero(this.ask(entry::OFFLOADING.name, &[], IrType::i64()));
        this.b.and(is_offloading, self.is_on_device)
    }

    fn emit_versions(&self, this: &mut Lowering<'a>) -> Lowered<()> {
        let emit_all = |this: &mut Lowering<'a>, listed| {
            let region = Region { listed, ..self.clone() };
            let emit = |this: &mut Lowering<'a>, reallocating| {
                region.version(this, reallocating).emit_with_outcomes(this)
            };
            reallocation::versions(this, &self.construct.plan.assignments, |this| self.runs_apart(this), emit)
        };
        if self.listed.iter().all(|it| it.model.is_none()) {
            return emit_all(this, self.listed.clone());
        }
        let place = (self.runs_apart(this), self.timing.queue);
        deep::with_models(this, self.listed.clone(), place, emit_all)
    }

    fn has_own_descriptor(&self, this: &Lowering, outer: &Outer) -> bool {
        let id = outer.facts.variable;
        outer.facts.reassociated
            && !outer.facts.in_place
            && this.program[id].is_descriptor()
            && self.listed.iter().all(|it| it.part.base != id)
    }

    fn version(&self, this: &Lowering, reallocating: Reallocating) -> Self {
        let (program, mut region) = (this.program, Region { reallocating, ..self.clone() });
        if !reallocating.shared {
            return region;
        }
        let plan = &self.construct.plan;
        let shared = plan.assignments.iter().filter(|it| !it.is_private);
        let targets: Vec<_> = shared.filter_map(|it| program.whole_variable(it.target)).collect();
        for Outer { facts, .. } in &mut region.variables {
            // Two components may be one.
            let is_component =
                program[facts.variable].allocatable && plan.hoisted.iter().any(|it| it.0 == facts.variable);
            facts.in_place |= targets.contains(&facts.variable) || is_component && !facts.reduced;
            facts.distinct &= !facts.in_place;
        }
        if self.name == "acc.parallel" && !targets.is_empty() {
            region.sizes[0] = vec![this.b.i64(1)];
        }
        region
    }

    fn descriptors_in_place(&self, this: &Lowering<'a>) -> Vec<(VarId, Part<'a>)> {
        let part = |Outer { facts, place, .. }: &Outer| {
            let (id, descriptor) = (facts.variable, place.descriptor.filter(|_| facts.in_place)?);
            Some((id, Part::bytes(this, id, descriptor, descriptor_size(this.program[id].rank()))))
        };
        self.variables.iter().filter_map(part).collect()
    }

    /// A region that changes descriptors is waited for, inside a data region that lets the host find their targets.
    fn emit_with_outcomes(mut self, this: &mut Lowering<'a>) -> Lowered<()> {
        for index in 0..self.variables.len() {
            let outer = &self.variables[index];
            let own = outer.place.descriptor.filter(|_| self.has_own_descriptor(this, outer));
            self.variables[index].outcome = own.map(|it| Outcome::new(this, outer.facts.variable, it));
        }
        let (Construct { clauses, plan, .. }, b) = (self.construct, this.b);
        let has_outcomes = self.variables.iter().any(|outer| outer.outcome.is_some());
        if !has_outcomes && plan.watch == Watch::None {
            return self.emit_for_any_strides(this);
        }
        let is_apart = self.runs_apart(this);
        let is_watched = match plan.watch {
            Watch::None => b.bool(false),
            Watch::Statics => {
                b.and(is_apart, b.is_not_zero(this.ask(entry::WATCHES_STATICS.name, &[], IrType::i64())))
            }
            Watch::All => is_apart,
        };
        let is_enclosed = if has_outcomes { is_apart } else { is_watched };
        let wait = |b: Builder| {
            (clauses.queue.is_some() || clauses.wait.is_some())
                .then(|| b.op("acc.wait").group("if", [is_enclosed]).build())
        };
        wait(b);
        let mapped = plan
            .data
            .iter()
            .zip(&self.parts)
            .filter(|(mapping, _)| !(mapping.readonly && mapping.object.implicit));
        let mut entries = mapped
            .map(|(mapping, part)| Entry::new(this, "acc.data", mapping, part))
            .collect::<Lowered<Vec<_>>>()?;
        for (_, part) in self.descriptors_in_place(this) {
            entries.push(Entry::copy_in(this, "acc.data", &part)?);
        }
        around(this, b.op("acc.data").group("if", [is_enclosed]), &entries, |this| {
            this.when(is_watched, |this| {
                let own = self.variables.iter().filter(|_| plan.watch == Watch::All);
                watch::begin(
                    this,
                    own.map(|it| {
                        (it.facts.variable, &it.place, it.place.descriptor.filter(|_| it.facts.in_place))
                    }),
                );
                Ok(())
            })?;
            self.emit_for_any_strides(this)?;
            wait(this.b);
            this.when(is_watched, |this| {
                watch::end(this);
                Ok(())
            })?;
            let mut outcomes = self.variables.iter().filter_map(|it| Some((it.outcome?, it.facts.allocated)));
            outcomes.try_for_each(|(outcome, is_allocated)| outcome.apply(this, is_apart, is_allocated))
        })
    }

    fn emit_for_any_strides(&self, this: &mut Lowering<'a>) -> Lowered<()> {
        let b = this.b;
        let strided = self.variables.iter().filter(|it| it.has_unknown_strides());
        match strided.map(|it| has_unit_stride(b, &it.place)).reduce(|all, next| b.and(all, next)) {
            Some(unit) => this.either(unit, |this| self.emit(this, true), |this| self.emit(this, false)),
            None => self.emit(this, true),
        }
    }

    /// With `unit_strides`, every array whose strides are unknown has passed [`has_unit_stride`].
    fn emit(&self, this: &mut Lowering<'a>, unit_strides: bool) -> Lowered<()> {
        let (plan, span, b) = (&self.construct.plan, this.span, this.b);
        let mut shapes = Vec::new();
        for variable in &self.variables {
            let mut place = variable.place.moved_to(variable.place.address);
            if unit_strides && variable.has_unknown_strides() {
                (place.dims[0].stride, place.contiguous) = (place.size, place.dims.len() == 1);
            }
            let viewed =
                variable.clause.is_some() && variable.header.is_none() && (place.contiguous || unit_strides);
            shapes.push((view_strides(b, &place).filter(|_| viewed), place));
        }
        let outcome_parts: Vec<_> =
            self.variables.iter().filter_map(|it| it.outcome).map(|it| (it, it.part(this))).collect();
        let mut entries = entries(this, self.name, plan, &self.parts)?;
        let mut slots = Vec::new();
        for (outcome, part) in outcome_parts {
            entries.push(Entry::copy(this, self.name, &part)?);
            slots.push((outcome, entries[entries.len() - 1].address));
        }
        let mut descriptors = Vec::new();
        for (id, part) in self.descriptors_in_place(this) {
            entries.push(Entry::copy_in(this, self.name, &part)?);
            descriptors.push(Rebinding::whole(id, Binding::Descriptor(entries[entries.len() - 1].address)));
        }
        let mut listed = self.listed.clone();
        for variable in &self.variables {
            let Some(entry) = variable.clause.map(|index| &entries[index]) else { continue };
            if variable.facts.distinct {
                entry.promise_distinct();
            }
            let reduces = |it: &&mut Listed| {
                it.part.base == variable.facts.variable && matches!(it.sharing, Sharing::Reduction(_))
            };
            listed
                .iter_mut()
                .filter(reduces)
                .for_each(|it| it.part.whole = it.part.whole.moved_to(entry.address));
        }
        let copies = copies(this, listed, self.reallocating.private)?;
        for variable in self.variables.iter().filter(|it| it.facts.written) {
            copies.iter().for_each(|copy| {
                copy.note_discard(this.program, variable.facts.variable, variable.place.address)
            });
        }
        let block =
            with_operands(self.start(this.b, &entries), &copies).regions(1).build().region(0).add_block(&[]);

        let outer =
            (std::mem::replace(&mut this.frame.on_device, true), std::mem::take(&mut this.frame.paths));
        if !self.reallocating.shared {
            this.frame.shared = self.variables.iter().map(|it| it.facts.variable).collect();
        }
        self.layer.region.set(Some(self.reallocating));
        let body = |this: &mut Lowering<'a>| {
            let inner =
                self.variables.iter().zip(shapes).map(|(it, shape)| self.rebind(this, it, shape, &entries));
            let mut rebindings: Vec<_> = inner.chain(descriptors).collect();
            for copy in &copies {
                let rebinding = copy.begin(this)?;
                rebindings.push(self.read_once(this, rebinding));
            }
            with_rebindings(this, rebindings, |this| {
                let before = slots
                    .iter()
                    .map(|(outcome, _)| this.variable(outcome.variable))
                    .collect::<Lowered<Vec<_>>>()?;
                this.statements(&self.construct.body)?;
                block.parent().inspect(|&it| debug::declare_device_statics(this, it, &self.construct.body));
                slots
                    .iter()
                    .zip(&before)
                    .try_for_each(|((outcome, slot), before)| outcome.record(this, *slot, before))
            })
        };
        let lowered = debug::region(this, |this| this.inside_with_stack(block, body));
        (this.frame.on_device, this.frame.paths) = outer;
        this.frame.shared.clear();
        self.layer.region.set(None);
        lowered?.1.op(if self.name == "acc.kernels" { "acc.terminator" } else { "acc.yield" }).build();
        this.locate(span);
        entries.iter().for_each(|entry| entry.exit(this.b));
        Ok(())
    }

    fn start(&self, b: Builder, entries: &[Entry]) -> OpBuilder<'static> {
        let clauses = &self.construct.clauses;
        let mut op = (self.timing.op(b, self.name))
            .group("data", results(entries))
            .group("self", self.on_host)
            .flag("selfAttr", clauses.on_host == Some(None))
            .optional_attribute("defaultAttr", default_attribute(clauses));
        let groups =
            [("num_gangs", "numGangs"), ("num_workers", "numWorkers"), ("vector_length", "vectorLength")];
        for ((group, stem), values) in
            groups.into_iter().zip(&self.sizes).filter(|(_, values)| !values.is_empty())
        {
            op = for_any_device(op, group, stem, values);
        }
        op
    }

    /// What a variable stands for inside the region, unless it is private there.
    fn rebind(
        &self,
        this: &Lowering<'a>,
        outer: &Outer,
        (strides, mut place): (Option<Vec<Value>>, Place),
        entries: &[Entry],
    ) -> Rebinding<'a> {
        let (id, b) = (outer.facts.variable, this.b);
        let variable = &this.program[id];
        let mapping = outer.clause.map(|index| &self.construct.plan.data[index]);
        let by_value = mapping.is_some_and(|it| it.readonly && it.object.implicit);
        if let Some(index) = outer.clause {
            let address = entries[index].address;
            place.address = if by_value && variable.optional {
                part::unless_null(b, place.address, address)
            } else {
                address
            };
        }
        if let Some(header) = outer.header {
            return any_rank::rebinding(this, id, &place, header);
        }
        if self.has_own_descriptor(this, outer) {
            let own = descriptor_for(this, &place, Holder::of(variable));
            let original = outer.place.descriptor.filter(|_| variable.optional);
            return Rebinding::whole(
                id,
                Binding::Descriptor(original.map_or(own, |it| part::unless_null(b, it, own))),
            );
        }
        if let Some(strides) = strides {
            let view = b.view(stored_type(place.ty), place.address, &place.extents(), &strides);
            place = place.with_view(b, view);
        }
        let rebinding = Rebinding::whole(id, Binding::Data(place));
        if by_value { self.read_once(this, rebinding) } else { rebinding }
    }

    /// A private number that the region never writes becomes a value, which the host then knows too.
    fn read_once(&self, this: &Lowering<'a>, rebinding: Rebinding<'a>) -> Rebinding<'a> {
        let variable = &this.program[rebinding.base];
        let constant =
            self.variables.iter().any(|it| it.facts.variable == rebinding.base && !it.facts.written);
        match &rebinding.binding {
            Binding::Data(place)
                if constant && is_number(variable) && rebinding.steps.is_empty() && !variable.optional =>
            {
                Rebinding::whole(rebinding.base, Binding::Value(place.load(this.b)))
            }
            _ => rebinding,
        }
    }
}
