//! Host association: an internal procedure gets its host's variables as extra arguments, so it runs on devices too.

use super::*;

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

impl Lowering<'_> {
    fn captures(&self, procedure: &Procedure) -> Vec<(VarId, Capture)> {
        procedure.host.map_or(Vec::new(), |host| self.captured_from(&self.program[host]))
    }

    fn captured_from(&self, host: &Procedure) -> Vec<(VarId, Capture)> {
        let program = self.program;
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

    fn makes_closures(&self, host: &Procedure) -> bool {
        host.has_closures && !self.captured_from(host).is_empty()
    }

    /// An internal procedure may pass on itself or a sibling, which then lasts as long as the host's call.
    fn takes_closure_list(&self, procedure: &Procedure) -> bool {
        procedure.host.is_some_and(|host| self.makes_closures(&self.program[host]))
    }

    pub(super) fn begin_closures(&mut self, host: &Procedure) {
        if self.makes_closures(host) && !self.frame.on_device {
            let list = self.spill(self.b.null());
            self.frame.closures = Some(list);
            self.defer(Cleanup::Closures(list));
        }
    }

    pub(super) fn host_parameters(&self, procedure: &Procedure) -> Vec<IrType> {
        let mut types = Vec::new();
        for (id, capture) in self.captures(procedure) {
            types.push(IrType::ptr());
            if let Capture::Fields = capture {
                let variable = &self.program[id];
                types.extend(vec![IrType::i64(); 1 + 3 * usize::from(variable.rank())]);
                types.extend(variable.ty.is_polymorphic().then(IrType::ptr));
            }
        }
        types.extend(self.takes_closure_list(procedure).then(IrType::ptr));
        types
    }

    pub(super) fn host_arguments(&mut self, procedure: &Procedure) -> Lowered<Vec<Value>> {
        let mut values = Vec::new();
        for (id, capture) in self.captures(procedure) {
            let variable = &self.program[id];
            let place = self.variable(id)?;
            match capture {
                Capture::Address if variable.is_descriptor() => values.push(self.holder(&place, variable)),
                Capture::Address => values.push(place.address),
                Capture::Procedure => values.push(place.load(self.b)),
                Capture::AssumedRank => values.push(place.descriptor.unwrap_or(place.address)),
                Capture::Fields => {
                    values.extend([place.address, place.size]);
                    values.extend(place.dims.iter().flat_map(|dim| [dim.lower, dim.extent, dim.stride]));
                    values.extend(place.dynamic_type.filter(|_| variable.ty.is_polymorphic()));
                }
            }
        }
        if self.takes_closure_list(procedure) {
            values
                .push(self.frame.closures.filter(|_| !self.frame.on_device).unwrap_or_else(|| self.b.null()));
        }
        Ok(values)
    }

    pub(super) fn bind_host_variables(
        &mut self,
        procedure: &Procedure,
        mut arguments: &[Value],
    ) -> Lowered<()> {
        for (id, capture) in self.captures(procedure) {
            let variable = &self.program[id];
            let mut next = || {
                let value = arguments[0];
                arguments = &arguments[1..];
                value
            };
            let address = next();
            let binding = match capture {
                Capture::Address => self.bound_to(id, address, None)?,
                Capture::Procedure => Binding::Value(address),
                Capture::AssumedRank => Binding::Data(self.described_dummy(variable, address)?),
                Capture::Fields => {
                    let mut place = Place::scalar(variable.ty, address, next());
                    place.dims = (0..variable.rank())
                        .map(|_| Dim { lower: next(), extent: next(), stride: next() })
                        .collect();
                    place.dynamic_type = variable.ty.is_polymorphic().then(next);
                    place.contiguous = variable.contiguous || !matches!(variable.shape, Shape::Assumed(_));
                    if self.program.layout(variable.ty).is_some() && !variable.ty.is_polymorphic() {
                        place.size = self.size_of(variable.ty);
                    }
                    Binding::Data(place)
                }
            };
            self.frame.bindings.insert(id, binding);
        }
        self.frame.closures = arguments.first().copied();
        Ok(())
    }

    /// The address by which a procedure is called with its own arguments only. For an internal procedure that is a
    /// closure: the runtime's stub, which hands a wrapper the record of the host's variables.
    pub(super) fn procedure_address(&mut self, id: ProcId) -> Lowered<Value> {
        let procedure = &self.program[id];
        let name = self.procedure_symbol(id)?;
        let captured = self.host_arguments(procedure)?;
        if captured.is_empty() {
            return Ok(self.b.address_of(name));
        }
        let Some(list) = self.frame.closures.filter(|_| !self.frame.on_device) else {
            return self
                .unsupported("an internal procedure as an argument or a pointer's target in device code");
        };
        let record = self.b.structure(&captured);
        let wrapper = format!("{name}.wrapper");
        if self.module.symbol(&wrapper).is_none() {
            self.define_wrapper(&wrapper, procedure, record.ty())?;
        }
        let words = self.b.i64(captured.len() as i64);
        let arguments = [list, self.b.address_of(&wrapper), self.spill(record), words];
        Ok(self.ask("accc_closure", &arguments, IrType::ptr()))
    }

    fn define_wrapper(&mut self, name: &str, procedure: &Procedure, record: IrType) -> Lowered<()> {
        let parameters = [vec![IrType::ptr()], self.parameters(procedure)].concat();
        let (result, fields) = (self.returned_type(procedure), self.host_parameters(procedure).len());
        let wrapper =
            self.function(name, (&parameters, result), accc_ir::Linkage::Internal, |this, given| {
                let record = this.b.load(record, given[0]);
                let captured = (0..fields).map(|field| this.b.extract(record, field));
                let arguments: Vec<_> = given[1..].iter().copied().chain(captured).collect();
                let call = this.module.call(this.b, &procedure.link_name, &arguments, result);
                this.mark_convention(call, procedure, &[], arguments.len());
                Ok(call.results().pop())
            })?;
        self.mark_convention(wrapper, procedure, &[Attribute::parse("{llvm.nest}")], parameters.len());
        Ok(())
    }
}
