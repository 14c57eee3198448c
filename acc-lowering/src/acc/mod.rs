//! Directives become acc operations. The front end has made every decision; this only spells them out.

mod absent;
mod any_rank;
mod association;
mod atomic;
mod capture;
mod compute;
mod control;
mod data;
mod declare;
mod deep;
mod loops;
mod part;
mod private;
mod reallocation;
mod recipe;
mod subscripts;
mod timing;
mod watch;

use std::cell::{Cell, RefCell};

use accc_frontend::tree::acc::*;
use accc_frontend::tree::*;
use accc_ir::{Attribute, Builder, IntTest, OpBuilder, Type as IrType, Value};

use crate::fortran::ReboundPath;
use crate::fortran::directives::Directives;
use crate::fortran::{Accumulator, ReducingBody};
use crate::fortran::{Binding, Dim, Lowered, Lowering, Place, debug, is_value_type, stored_type};
use part::Part;
use reallocation::Reallocating;
use timing::Timing;

/// The layer's own state.
#[derive(Default)]
pub(crate) struct OpenAcc {
    /// Those that the array syntax being lowered takes.
    levels: Cell<Levels>,
    /// Within a compute region.
    region: Cell<Option<Reallocating>>,
    /// By the constructs around this place.
    captured: RefCell<Vec<capture::Captured>>,
}

impl Directives for OpenAcc {
    fn construct<'a>(&self, this: &mut Lowering<'a>, construct: &'a Construct) -> Lowered<()> {
        let Construct { kind, clauses, plan, body, .. } = construct;
        match kind {
            &Kind::Compute(kind) => compute::construct(self, this, kind, construct),
            Kind::Loop => loops::construct(self, this, construct),
            Kind::ArraySyntax => {
                self.levels.set(plan.levels);
                loops::array_syntax(this, body)
            }
            // Device code has its data already.
            Kind::Data | Kind::Declare if this.frame.on_device => this.statements(body),
            Kind::Data => data::construct(self, this, construct),
            Kind::HostData => data::host_data(self, this, construct),
            Kind::Declare => declare::region(this, construct),
            Kind::Atomic(steps) => {
                let is_needed = clauses.condition.map_or(Ok(this.b.bool(true)), |it| this.condition(it))?;
                this.either(
                    is_needed,
                    |this| atomic::construct(this, steps, body),
                    |this| this.statements(body),
                )
            }
            Kind::EnterData => data::directive(self, this, "acc.enter_data", clauses, plan),
            Kind::ExitData => data::directive(self, this, "acc.exit_data", clauses, plan),
            Kind::Update => data::directive(self, this, "acc.update", clauses, plan),
            Kind::Cache => data::cache(this, plan),
            Kind::Wait => control::wait(this, clauses),
            Kind::Init => control::device(this, "acc.init", clauses),
            Kind::Shutdown => control::device(this, "acc.shutdown", clauses),
            Kind::Set => control::device(this, "acc.set", clauses),
            Kind::OnDevice { device, otherwise } => {
                let chosen = control::is_current(this, *device);
                this.either(chosen, |this| this.statements(body), |this| this.statements(otherwise))
            }
        }
    }

    fn openmp<'a>(&self, this: &mut Lowering<'a>, construct: &'a omp::Construct) -> Lowered<()> {
        crate::omp::construct(this, construct)
    }

    fn element_loops<'a>(
        &self,
        this: &mut Lowering<'a>,
        extents: &[Value],
        accumulator: Option<&Accumulator>,
        body: ReducingBody<'_, 'a>,
    ) -> Lowered<()> {
        match this.frame.on_device {
            false => crate::omp::workshare::element_loops(this, extents, accumulator, body),
            true => loops::element_loops(this, self.levels.get(), extents, accumulator, body),
        }
    }

    fn releasing(&self, this: &mut Lowering, object: ExprId) -> Lowered<()> {
        declare::follow(self, this, object, Action::Delete)
    }

    fn acquired(&self, this: &mut Lowering, object: ExprId) -> Lowered<()> {
        declare::follow(self, this, object, Action::Create)
    }

    fn declarations(&self, this: &mut Lowering) -> Lowered<()> {
        declare::declarations(this)
    }
}

/// What a variable, or a part of it, stands for within a construct.
struct Rebinding<'a> {
    base: VarId,
    steps: &'a [Step],
    binding: Binding,
    /// See [`ReboundPath::element`].
    element: Vec<Value>,
}

impl<'a> Rebinding<'a> {
    fn whole(base: VarId, binding: Binding) -> Rebinding<'a> {
        Rebinding { base, steps: &[], binding, element: Vec::new() }
    }
}

/// Later rebindings win.
fn with_rebindings<'a, T>(
    this: &mut Lowering<'a>,
    rebindings: Vec<Rebinding<'a>>,
    body: impl FnOnce(&mut Lowering<'a>) -> Lowered<T>,
) -> Lowered<T> {
    let outer = this.frame.paths.clone();
    let (mut variables, mut wholly, mut partly) = (Vec::new(), Vec::new(), Vec::new());
    for Rebinding { base, steps, binding, element } in rebindings {
        // The host's directives only tell more of a shape, but for `host_data`.
        let is_in_place = matches!(
            (&binding, this.frame.bindings.get(&base)),
            (Binding::Data(new), Some(Binding::Data(old))) if new.address == old.address
        );
        if this.frame.on_device || steps.is_empty() && !is_in_place {
            if steps.is_empty() { &mut wholly } else { &mut partly }.push(base);
        }
        match binding {
            Binding::Data(place) if !steps.is_empty() => {
                this.frame.paths.push(ReboundPath { base, steps, place, element })
            }
            binding => {
                this.frame.paths.retain(|path| path.base != base);
                variables.push((base, binding));
            }
        }
    }
    let result = this.with_bindings(variables, |this| debug::rebound(this, (&wholly, &partly), body));
    this.frame.paths = outer;
    result
}

/// The list that makes a clause apply to every device.
fn any_device(present: bool) -> Option<Attribute> {
    present.then(|| Attribute::parse("[#acc.device_type<none>]"))
}

/// Adds a group whose operands the attributes `{stem}DeviceType` and, if it may have several, `{stem}Segments` describe.
fn for_any_device<'o>(op: OpBuilder<'o>, group: &str, stem: &str, values: &[Value]) -> OpBuilder<'o> {
    let segmented = !values.is_empty() && matches!(group, "num_gangs" | "wait" | "gang" | "tile");
    let lengths = segmented.then(|| Attribute::dense_i32(&[values.len() as i32]));
    op.group(group, values.iter().copied())
        .optional_attribute(format!("{stem}DeviceType"), any_device(!values.is_empty()))
        .optional_attribute(format!("{stem}Segments"), lengths)
}

fn integers(this: &mut Lowering, exprs: impl IntoIterator<Item = ExprId>) -> Lowered<Vec<Value>> {
    exprs.into_iter().map(|expr| this.index(expr)).collect()
}
