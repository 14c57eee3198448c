//! `declare` and `routine`.

use std::collections::HashSet;

use super::data::{Entry, entries, known_sizes, parts, results};
use super::*;
use crate::fortran::calls::procedure::procedure_symbol;
use crate::fortran::values::global::global_address;

/// The data region of a procedure's `declare` directives.
pub(super) fn region<'a>(this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
    let (parts, span) = (parts(this, &construct.plan)?, this.span);
    let entries = entries(this, "acc.declare_enter", &construct.plan, &parts)?;
    let enter = this.b.op("acc.declare_enter").operands(&results(&entries));
    let token = enter.value(IrType::parse("!acc.declare_token"));
    with_rebindings(this, known_sizes(this.b, &parts), |this| this.statements(&construct.body))?;
    this.locate(span);
    this.b.op("acc.declare_exit").group("token", [token]).group("data", results(&entries)).build();
    entries.iter().for_each(|entry| entry.exit(this.b));
    Ok(())
}

/// The device follows the allocations of what a `declare` names, when the host makes them.
pub(super) fn follow(layer: &OpenAcc, this: &mut Lowering, expr: ExprId, action: Action) -> Lowered<()> {
    let program = this.program;
    if layer.region.get().is_some()
        || !program.whole_variable(expr).is_some_and(|it| program[it].is_allocated_on_device())
    {
        return Ok(());
    }
    let (data, finalize) =
        (vec![Mapping::new(action, Object { expr, implicit: false })], action == Action::Delete);
    let name = if finalize { "acc.exit_data" } else { "acc.enter_data" };
    data::directive(
        layer,
        this,
        name,
        &Clauses { finalize, ..Clauses::default() },
        &Plan { data, ..Plan::default() },
    )
}

pub(super) fn declarations(this: &mut Lowering) -> Lowered<()> {
    let program = this.program;
    for Declared { mapping, .. } in program.declares.iter().filter(|it| it.during.is_none()) {
        let imported = program.designator(mapping.object.expr).is_some_and(|designator| {
            matches!(program[designator.base].storage, Storage::Static { linkage: Linkage::Import, .. })
        });
        if !imported {
            lasting_data(this, mapping)?;
        }
    }
    watch::register_statics(this)?;
    let mut done = HashSet::new();
    for procedure in program.procedures.values() {
        if let Some(routine) = &procedure.routine
            && this.module.symbol(&procedure.link_name).is_some()
            && done.insert(&procedure.link_name)
        {
            describe_routine(this, procedure, routine)?;
        }
    }
    Ok(())
}

fn lasting_data(this: &mut Lowering, mapping: &Mapping) -> Lowered<()> {
    this.locate(this.program[mapping.object.expr].span);
    let variable = this.program.designator(mapping.object.expr).map_or("", |it| &this.program[it.base].name);
    at_start(this, &format!("declare.{variable}"), |this| {
        let (mut part, mut mapping) = (Part::of(this, &mapping.object)?, mapping.clone());
        mapping.always_in = false;
        // The data of a pointer or allocatable follows when it is allocated, or under `link` when a clause names it.
        if let Some(descriptor) = part.whole.descriptor {
            let bytes = this.b.i64(descriptor_size(part.whole.dims.len() as u8) as i64);
            part =
                Part { whole: Place::scalar(Type::Assumed, descriptor, bytes), ranges: Vec::new(), ..part };
            (mapping.always_in, mapping.action) = (mapping.action == Action::Link, Action::Copyin);
        }
        // Other procedures may divide a common block differently, and device code looks it up as a whole.
        if let Storage::Block { block, offset } = this.program[part.base].storage {
            let member = global_address(this, part.base);
            let start = this.b.offset_by(member, -(offset as i64));
            let whole = Place::scalar(Type::Assumed, start, this.b.i64(this.program[block].size as i64));
            part = Part { whole, ranges: Vec::new(), ..part };
        }
        let entry = Entry::new(this, "acc.declare_enter", &mapping, &part)?;
        this.b.op("acc.declare_enter").operands(&[entry.address]).value(IrType::parse("!acc.declare_token"));
        Ok(())
    })
}

/// Runs `body` when a program with device code starts.
pub(super) fn at_start<'a>(
    this: &mut Lowering<'a>,
    stem: &str,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let name = Attribute::string(this.module.unused_name(stem));
    let op = this.module.builder(this.b.location()).op("acc.global_ctor").attribute("sym_name", name);
    let block = this.module.add(op.regions(1).build()).region(0).add_block(&[]);
    this.inside_with_stack(block, body)?.1.op("acc.terminator").build();
    Ok(())
}

fn describe_routine(this: &mut Lowering, procedure: &Procedure, routine: &Routine) -> Lowered<()> {
    let program = this.program;
    let bound = match &routine.bind {
        &Some(Bind::Procedure(id)) => Some(("bindIdName", Attribute::symbol(procedure_symbol(this, id)?))),
        Some(Bind::LinkName(name)) => {
            // Programs also put the name of a Fortran procedure in quotes.
            let named = program.procedures.values().find(|it| it.name.eq_ignore_ascii_case(name));
            Some(("bindStrName", Attribute::string(named.map_or(name, |it| &it.link_name))))
        }
        None => None,
    };
    let dimension = routine.gang_dim.map(|dim| ("gangDim", Attribute::i64(dim.into())));
    let mut op = (this.module.builder(this.location(procedure.span)).op("acc.routine"))
        .attribute("sym_name", Attribute::string(format!("{}.routine", procedure.link_name)))
        .attribute("func_name", Attribute::symbol(&procedure.link_name))
        .optional_attribute(routine.level.name(), any_device(dimension.is_none()))
        .flag("nohost", routine.nohost);
    for (key, value) in bound.into_iter().chain(dimension) {
        op = op.attribute(key, Attribute::array(&[value]));
        op = op.optional_attribute(format!("{key}DeviceType"), any_device(true));
    }
    op.build();
    Ok(())
}
