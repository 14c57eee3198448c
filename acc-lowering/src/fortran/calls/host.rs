//! Host association: an internal procedure gets its host's variables as extra arguments, so it runs on devices too.

use crate::fortran::calls::argument::holder;
use crate::fortran::calls::c_convention::mark_convention;
use crate::fortran::calls::procedure::{described_dummy, procedure_symbol};
use crate::fortran::calls::signature::{parameters, returned_type};
use crate::fortran::*;

/// How one of the host's variables is passed.
enum Capture {
    /// Its storage; the declaration says the rest.
    Address,
    /// Its address, its element size, three numbers for each dimension, and its dynamic type if it has one.
    Fields,
    /// A descriptor of unknown rank.
    AssumedRank,
    /// A dummy procedure.
    Procedure,
}

fn captures(this: &Lowering, procedure: &Procedure) -> Vec<(VarId, Capture)> {
    procedure.host.map_or(Vec::new(), |host| captured_from(this, &this.program[host]))
}

fn captured_from(this: &Lowering, host: &Procedure) -> Vec<(VarId, Capture)> {
    let program = this.program;
    let capture = |&id: &VarId| {
        let variable = &program[id];
        let constant = program.entity_layout(variable).is_some() && !variable.ty.is_polymorphic();
        let capture = match variable.ty {
            _ if variable.is_descriptor() => Capture::Address,
            Type::Procedure(_) if !variable.pointer => Capture::Procedure,
            _ if variable.rank() == ASSUMED_RANK => Capture::AssumedRank,
            _ if constant => Capture::Address,
            _ => Capture::Fields,
        };
        let automatic = matches!(variable.storage, Storage::Local | Storage::Dummy | Storage::Result);
        (variable.captured && automatic).then_some((id, capture))
    };
    host.body.iter().flat_map(|body| &body.variables).filter_map(capture).collect()
}

fn makes_closures(this: &Lowering, host: &Procedure) -> bool {
    host.has_closures && !captured_from(this, host).is_empty()
}

/// An internal procedure may pass on itself or a sibling, which then lasts as long as the host's call.
fn takes_closure_list(this: &Lowering, procedure: &Procedure) -> bool {
    procedure.host.is_some_and(|host| makes_closures(this, &this.program[host]))
}

pub fn begin_closures(this: &mut Lowering, host: &Procedure) {
    if makes_closures(this, host) && !this.frame.on_device {
        let list = this.spill(this.b.null());
        this.frame.closures = Some(list);
        this.defer(Cleanup::Closures(list));
    }
}

pub fn host_parameters(this: &Lowering, procedure: &Procedure) -> Vec<IrType> {
    let mut types = Vec::new();
    for (id, capture) in captures(this, procedure) {
        types.push(IrType::ptr());
        if let Capture::Fields = capture {
            let variable = &this.program[id];
            types.extend(vec![IrType::i64(); 1 + 3 * usize::from(variable.rank())]);
            types.extend(variable.ty.is_polymorphic().then(IrType::ptr));
        }
    }
    types.extend(takes_closure_list(this, procedure).then(IrType::ptr));
    types
}

pub fn host_arguments(this: &mut Lowering, procedure: &Procedure) -> Lowered<Vec<Value>> {
    let mut values = Vec::new();
    for (id, capture) in captures(this, procedure) {
        let variable = &this.program[id];
        let place = this.variable(id)?;
        match capture {
            Capture::Address if variable.is_descriptor() => values.push(holder(this, &place, variable)),
            Capture::Address => values.push(place.address),
            Capture::Procedure => values.push(place.load(this.b)),
            Capture::AssumedRank => values.push(place.descriptor.unwrap_or(place.address)),
            Capture::Fields => {
                values.extend([place.address, place.size]);
                values.extend(place.dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]));
                values.extend(place.dynamic_type.filter(|_| variable.ty.is_polymorphic()));
            }
        }
    }
    if takes_closure_list(this, procedure) {
        values.push(this.frame.closures.filter(|_| !this.frame.on_device).unwrap_or_else(|| this.b.null()));
    }
    Ok(values)
}

pub fn bind_host_variables(
    this: &mut Lowering,
    procedure: &Procedure,
    mut arguments: &[Value],
) -> Lowered<()> {
    for (id, capture) in captures(this, procedure) {
        let variable = &this.program[id];
        let mut next = || {
            let value = arguments[0];
            arguments = &arguments[1..];
            value
        };
        let address = next();
        let binding = match capture {
            Capture::Address => this.bound_to(id, address, None)?,
            Capture::Procedure => Binding::Value(address),
            Capture::AssumedRank => Binding::Data(described_dummy(this, variable, address)?),
            Capture::Fields => {
                let mut place = Place::scalar(variable.ty, address, next());
                place.dims = (0..variable.rank())
                    .map(|_| Dim { lower: next(), extent: next(), stride: next() })
                    .collect();
                place.dynamic_type = variable.ty.is_polymorphic().then(next);
                place.contiguous = variable.contiguous || !matches!(variable.shape, Shape::Assumed(_));
                if this.program.layout(variable.ty).is_some() && !variable.ty.is_polymorphic() {
                    place.size = this.size_of(variable.ty);
                }
                Binding::Data(place)
            }
        };
        this.frame.bindings.insert(id, binding);
        let mut own = procedure.body.iter().flat_map(|body| &body.variables);
        if own.all(|&it| this.program[it].name != variable.name) {
            debug::declare(this, id);
        }
    }
    this.frame.closures = arguments.first().copied();
    Ok(())
}

/// The address by which a procedure is called with its own arguments only. For an internal procedure that is a
/// closure: the runtime's stub, which hands a wrapper the record of the host's variables.
pub fn procedure_address(this: &mut Lowering, id: ProcId) -> Lowered<Value> {
    let procedure = &this.program[id];
    let name = procedure_symbol(this, id)?;
    let captured = host_arguments(this, procedure)?;
    if captured.is_empty() {
        return Ok(this.b.address_of(name));
    }
    let Some(list) = this.frame.closures.filter(|_| !this.frame.on_device) else {
        return this.unsupported("an internal procedure as an argument or a pointer's target in device code");
    };
    let record = this.b.structure(&captured);
    let wrapper = format!("{name}.wrapper");
    if this.module.symbol(&wrapper).is_none() {
        define_wrapper(this, &wrapper, procedure, record.ty())?;
    }
    let words = this.b.i64(captured.len() as i64);
    let arguments = [list, this.b.address_of(&wrapper), this.spill(record), words];
    Ok(this.ask("accc_closure", &arguments, IrType::ptr()))
}

fn define_wrapper(this: &mut Lowering, name: &str, procedure: &Procedure, record: IrType) -> Lowered<()> {
    let parameters = [vec![IrType::ptr()], parameters(this, procedure)].concat();
    let (result, fields) = (returned_type(this, procedure), host_parameters(this, procedure).len());
    let wrapper = this.function(name, (&parameters, result), accc_ir::Linkage::Internal, |this, given| {
        let record = this.b.load(record, given[0]);
        let captured = (0..fields).map(|field| this.b.extract(record, field));
        let arguments: Vec<_> = given[1..].iter().copied().chain(captured).collect();
        let call = this.module.call(this.b, &procedure.link_name, &arguments, result);
        mark_convention(this, call, procedure, &[], arguments.len());
        Ok(call.results().pop())
    })?;
    mark_convention(this, wrapper, procedure, &[Attribute::parse("{llvm.nest}")], parameters.len());
    Ok(())
}
