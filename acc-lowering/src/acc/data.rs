//! Data clauses, and the directives that consist of them.

use super::part::{Pointers, Range, bounds_type, element_type, unless_null};
use super::*;
use crate::fortran::Holder;
use crate::fortran::values::descriptor::descriptor_for;

/// A data entry operation.
pub(super) struct Entry {
    /// Where the whole variable is on the device, unless the subarray has a stride, as only `update` and `cache` allow.
    pub address: Value,
    exit: Option<&'static str>,
}

/// The entry operation, its `dataClause`, and the exit operation.
type Operations = (&'static str, &'static str, Option<&'static str>);

const COPY: Operations = ("acc.copyin", "acc_copy", Some("acc.copyout"));

fn operations(mapping: &Mapping, directive: &str) -> Operations {
    let (delete, copyout) = (Some("acc.delete"), Some("acc.copyout"));
    let (entry, clause, exit) = match mapping.action {
        Action::Copy => COPY,
        // Implicit and read-only, it is a scalar that is passed by value.
        Action::Copyin if mapping.readonly => {
            ("acc.copyin", "acc_copyin_readonly", delete.filter(|_| !mapping.object.implicit))
        }
        Action::Copyin => ("acc.copyin", "acc_copyin", delete),
        Action::Copyout if mapping.zero => ("acc.create", "acc_copyout_zero", copyout),
        Action::Copyout => ("acc.create", "acc_copyout", copyout),
        Action::Create if mapping.zero => ("acc.create", "acc_create_zero", delete),
        Action::Create => ("acc.create", "acc_create", delete),
        Action::NoCreate => ("acc.nocreate", "acc_no_create", delete),
        Action::Present => ("acc.present", "acc_present", delete),
        Action::DevicePtr => ("acc.deviceptr", "acc_deviceptr", None),
        Action::Attach => ("acc.attach", "acc_attach", Some("acc.detach")),
        Action::Detach => ("acc.getdeviceptr", "acc_detach", Some("acc.detach")),
        Action::Delete => ("acc.getdeviceptr", "acc_delete", delete),
        Action::UpdateHost => ("acc.getdeviceptr", "acc_update_host", Some("acc.update_host")),
        Action::UpdateDevice => ("acc.update_device", "acc_update_device", None),
        Action::UseDevice => ("acc.use_device", "acc_use_device", None),
        Action::DeviceResident => ("acc.declare_device_resident", "acc_declare_device_resident", delete),
        Action::Link => ("acc.declare_link", "acc_declare_link", None),
        Action::Cache if mapping.readonly => ("acc.cache", "acc_cache_readonly", None),
        Action::Cache => ("acc.cache", "acc_cache", None),
    };
    match directive {
        "acc.enter_data" => (entry, clause, None),
        "acc.exit_data" => ("acc.getdeviceptr", clause, exit),
        _ => (entry, clause, exit),
    }
}

/// The `acc.bounds` of a part, and how many bytes after the whole's start their element 0 lies.
fn bounds(b: Builder, part: &Part) -> (Vec<Value>, Value) {
    let one = |lower, extent, stride, start| {
        let op = b.op("acc.bounds").group("lower", [lower]).group("extent", [extent]);
        let op = op.group("stride", [stride]).group("start", [start]);
        op.attribute("strideInBytes", Attribute::bool(true)).value(bounds_type())
    };
    let (mut list, mut shift) = (Vec::new(), b.i64(0));
    if element_type(&part.whole).is_none() {
        list.push(one(b.i64(0), part.whole.size, b.i64(1), b.i64(1)));
    }
    for (dim, Range { first, count, step }) in part.whole.dims.iter().zip(part.selection(b)) {
        list.push(if step.as_int() == Some(1) {
            one(first, count, dim.stride, dim.lower)
        } else {
            shift = b.add(shift, b.mul(first, dim.stride));
            one(b.i64(0), count, b.mul(dim.stride, step), b.add(dim.lower, first))
        });
    }
    (list, shift)
}

impl Entry {
    pub fn new(this: &Lowering, directive: &str, mapping: &Mapping, part: &Part) -> Lowered<Entry> {
        let entry = Entry::with(this, directive, operations(mapping, directive), part)?;
        let modifiers = [
            (mapping.always_in, "alwaysin"),
            (mapping.always_out, "alwaysout"),
            (mapping.capture, "capture"),
        ];
        let given: Vec<_> =
            modifiers.into_iter().filter_map(|(is_given, name)| is_given.then_some(name)).collect();
        if let Some(op) = entry.address.definition() {
            if !given.is_empty() {
                op.set_attribute(
                    "modifiers",
                    Attribute::parse(&format!("#acc<data_clause_modifier {}>", given.join(","))),
                );
            }
            if part.may_dangle && mapping.action == Action::Copy {
                op.mark("accc.may_dangle");
            }
            if mapping.finalize {
                op.mark("accc.finalize");
            }
        }
        Ok(entry)
    }

    /// For the compiler's own data.
    pub fn copy(this: &Lowering, directive: &str, part: &Part) -> Lowered<Entry> {
        Entry::with(this, directive, COPY, part)
    }

    pub fn copy_in(this: &Lowering, directive: &str, part: &Part) -> Lowered<Entry> {
        Entry::with(this, directive, ("acc.copyin", "acc_copyin", Some("acc.delete")), part)
    }

    fn with(
        this: &Lowering,
        directive: &str,
        (name, clause, exit): Operations,
        part: &Part,
    ) -> Lowered<Entry> {
        let (b, whole) = (this.b, &part.whole);
        let (op, element) = if matches!(clause, "acc_attach" | "acc_detach") {
            let Some(descriptor) = whole.descriptor else {
                return this.unsupported(format_args!("attaching or detaching `{}` here", part.name));
            };
            let bytes = IrType::array(IrType::i8(), descriptor_size(whole.dims.len() as u8));
            (b.op(name).group("var", [descriptor]), bytes)
        } else {
            let (bounds, shift) = bounds(b, part);
            let attaches = !matches!(directive, "acc.update" | "acc.host_data" | "acc.cache");
            let op = b
                .op(name)
                .group("var", [unless_null(b, whole.address, b.offset(whole.address, shift))])
                .group("bounds", bounds);
            let op = op.group("var_ptr_ptr", whole.descriptor.filter(|_| attaches));
            (op, element_type(whole).unwrap_or_else(IrType::i8))
        };
        let structured = !matches!(directive, "acc.enter_data" | "acc.exit_data" | "acc.update");
        let address = describe(op, element, part)
            .attribute("dataClause", Attribute::parse(&format!("#acc<data_clause {clause}>")))
            .attribute("structured", Attribute::bool(structured))
            .value(IrType::ptr());
        Ok(Entry { address, exit })
    }

    pub fn promise_distinct(&self) {
        self.address.definition().inspect(|op| op.set_attribute("accc.distinct", Attribute::unit()));
    }

    pub fn exit(&self, b: Builder) {
        let Some((name, entry)) = self.exit.zip(self.address.definition()) else { return };
        let mut op = b.op(name).group("acc_var", [self.address]).group("bounds", entry.group("bounds"));
        if matches!(name, "acc.copyout" | "acc.update_host") {
            op =
                op.group("var", entry.group("var")).optional_attribute("varType", entry.attribute("varType"));
        }
        let shared = ["dataClause", "structured", "implicit", "name", "modifiers"];
        shared.into_iter().fold(op, |op, key| op.optional_attribute(key, entry.attribute(key))).build();
    }
}

/// What the operations of data and of private clauses have in common.
pub(super) fn describe<'o>(op: OpBuilder<'o>, element: IrType, part: &Part) -> OpBuilder<'o> {
    op.attribute("varType", Attribute::of_type(element))
        .attribute("name", Attribute::string(part.name))
        .attribute("implicit", Attribute::bool(part.implicit))
}

pub(super) fn parts<'a>(this: &mut Lowering<'a>, plan: &Plan) -> Lowered<Vec<Part<'a>>> {
    let part = |Mapping { object, action, .. }: &Mapping| {
        if object.implicit {
            return Part::past(this, object, Pointers::MayDangle(plan.guards.as_deref()));
        }
        let part = Part::of(this, object)?;
        if part.header.is_some() && action.needs_extent() {
            any_rank::require_size(this, &part)?;
        }
        Ok(part)
    };
    plan.data.iter().map(part).collect()
}

pub(super) fn entries(this: &Lowering, directive: &str, plan: &Plan, parts: &[Part]) -> Lowered<Vec<Entry>> {
    plan.data.iter().zip(parts).map(|(mapping, part)| Entry::new(this, directive, mapping, part)).collect()
}

pub(super) fn results(entries: &[Entry]) -> Vec<Value> {
    entries.iter().map(|entry| entry.address).collect()
}

pub(super) fn default_attribute(clauses: &Clauses) -> Option<Attribute> {
    clauses.default.map(|default| match default {
        DefaultData::None => Attribute::parse("#acc<defaultvalue none>"),
        DefaultData::Present => Attribute::parse("#acc<defaultvalue present>"),
    })
}

/// `enter data`, `exit data` and `update`.
pub(super) fn directive(
    layer: &OpenAcc,
    this: &mut Lowering,
    name: &str,
    clauses: &Clauses,
    plan: &Plan,
) -> Lowered<()> {
    let (timing, parts) = (Timing::of(this, clauses)?, parts(this, plan)?);
    if clauses.is_openmp && name == "acc.update" {
        deep::update_components(this, plan, &parts, timing.condition)?;
    }
    let entries = entries(this, name, plan, &parts)?;
    if !entries.is_empty() {
        let op = timing.op(this.b, name).group("data", results(&entries));
        let op = op.flag("accc.one_count", clauses.is_openmp && name != "acc.update");
        op.flag("finalize", clauses.finalize).flag("ifPresent", clauses.if_present).build();
    }
    entries.iter().for_each(|entry| entry.exit(this.b));
    capture::around(layer, this, (plan, &parts), timing.condition, |_| Ok(()))
}

pub(super) fn cache(this: &mut Lowering, plan: &Plan) -> Lowered<()> {
    let parts = parts(this, plan)?;
    entries(this, "acc.cache", plan, &parts).map(drop)
}

pub(super) fn construct<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    construct: &'a Construct,
) -> Lowered<()> {
    let Construct { clauses, plan, .. } = construct;
    let (timing, parts) = (Timing::of(this, clauses)?, parts(this, plan)?);
    let entries = entries(this, "acc.data", plan, &parts)?;
    let op = timing
        .op(this.b, "acc.data")
        .flag("accc.one_count", clauses.is_openmp)
        .optional_attribute("defaultAttr", default_attribute(clauses).filter(|_| !entries.is_empty()));
    let sized = known_sizes(this.b, &parts);
    let body =
        |this: &mut Lowering<'a>| with_rebindings(this, sized, |this| this.statements(&construct.body));
    around(this, op, &entries, |this| capture::around(layer, this, (plan, &parts), timing.condition, body))
}

/// Finishes an `acc.data`.
pub(super) fn around<'a>(
    this: &mut Lowering<'a>,
    op: OpBuilder,
    entries: &[Entry],
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    // The dialect wants a clause, and by now `default` has no effect.
    let default = entries.is_empty().then(|| Attribute::parse("#acc<defaultvalue none>"));
    enclose(this, op.group("data", results(entries)).optional_attribute("defaultAttr", default), body)?;
    entries.iter().for_each(|entry| entry.exit(this.b));
    Ok(())
}

/// An array of assumed size reaches at least to the end of its subarray, which inner regions must find.
pub(super) fn known_sizes<'a>(b: Builder, parts: &[Part<'a>]) -> Vec<Rebinding<'a>> {
    let sized = |part: &Part<'a>| {
        let (mut place, range) = (part.whole.clone(), part.ranges.last()?);
        let last = place.dims.last_mut().filter(|dim| dim.extent.as_int() == Some(-1))?;
        last.extent = b.add(range.first, b.mul(range.count, range.step));
        Some(part.rebinding(place))
    };
    parts.iter().filter_map(sized).collect()
}

pub(super) fn host_data<'a>(
    layer: &OpenAcc,
    this: &mut Lowering<'a>,
    construct: &'a Construct,
) -> Lowered<()> {
    let Construct { clauses, plan, .. } = construct;
    let (timing, parts) = (Timing::of(this, clauses)?, parts(this, plan)?);
    let entries = entries(this, "acc.host_data", plan, &parts)?;
    let op = this.b.op("acc.host_data").group("if", timing.condition).group("data", results(&entries));
    let moved = |this: &Lowering, (part, entry): (&Part<'a>, &Entry)| match (
        part.whole.moved_to(entry.address),
        part.header,
    ) {
        (place, Some(header)) => any_rank::rebinding(this, part.base, &place, header),
        // Its descriptor tells an absent pointer from one without a target.
        (place, None)
            if part.steps.is_empty()
                && this.program[part.base].optional
                && let Some(&Binding::Descriptor(original)) = this.frame.bindings.get(&part.base) =>
        {
            let own = descriptor_for(this, &place, Holder::of(&this.program[part.base]));
            Rebinding::whole(part.base, Binding::Descriptor(part::unless_null(this.b, original, own)))
        }
        (place, None) => part.rebinding(place),
    };
    enclose(this, op.flag("ifPresent", clauses.if_present), |this| {
        capture::on_device_values(layer, this, plan, timing.condition.unwrap_or(this.b.bool(true)), |this| {
            let moved = parts.iter().zip(&entries).map(|it| moved(this, it)).collect();
            with_rebindings(this, moved, |this| this.statements(&construct.body))
        })
    })
}

fn enclose<'a>(
    this: &mut Lowering<'a>,
    op: OpBuilder,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<()>,
) -> Lowered<()> {
    let (block, b) = (op.regions(1).build().region(0).add_block(&[]), this.b);
    let ((), end) = this.inside(block, body)?;
    end.located(b.location()).op("acc.terminator").build();
    Ok(())
}
