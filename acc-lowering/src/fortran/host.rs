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
        let program = self.program;
        let Some(host) = procedure.host.and_then(|host| program[host].body.as_ref()) else {
            return Vec::new();
        };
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
        host.variables.iter().filter_map(capture).collect()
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
        Ok(())
    }

    /// The address by which a procedure is called with its own arguments only. For an internal procedure that is
    /// a wrapper, which finds the host's variables where this leaves them: until the end of the scope, unless `lasting`.
    pub(super) fn procedure_address(&mut self, id: ProcId, lasting: bool) -> Lowered<Value> {
        let procedure = &self.program[id];
        let name = self.procedure_symbol(id)?;
        let captured = self.host_arguments(procedure)?;
        if captured.is_empty() {
            return Ok(self.b.address_of(name));
        }
        if self.frame.on_device {
            return self
                .unsupported("an internal procedure as an argument or a pointer's target in device code");
        }
        // The wrapper knows one call of the host at a time, so an outer call's procedure must not reach an inner call.
        let host = procedure.host.map(|host| &self.program[host]).filter(|host| host.recursive);
        let is_procedure = |&dummy: &VarId| matches!(self.program[dummy].ty, Type::Procedure(_));
        if host.is_some_and(|host| lasting || host.dummies.iter().any(is_procedure)) {
            return self.unsupported(match lasting {
                true => "a pointer to an internal procedure of a recursive one",
                false => "passing an internal procedure from a recursive one that takes procedures itself",
            });
        }
        let record = self.b.structure(&captured);
        let (storage, wrapper, ty) = (format!("{name}.host"), format!("{name}.wrapper"), record.ty());
        let address = self.private_storage(&storage, ty.size());
        // Another call of the host may still be using it.
        if !lasting {
            self.defer(Cleanup::Restore { address, value: self.b.load(ty, address) });
        }
        self.b.store(record, address);
        if self.module.symbol(&wrapper).is_none() {
            let parameters: Vec<_> = self.parameters(procedure)?.into_iter().map(|(ty, _)| ty).collect();
            let result = self.returned_type(procedure);
            self.function(&wrapper, (&parameters, result), accc_ir::Linkage::Internal, |this, arguments| {
                let record = this.b.load(ty, this.b.address_of(&storage));
                let captured = (0..captured.len()).map(|field| this.b.extract(record, field));
                let arguments: Vec<_> = arguments.iter().copied().chain(captured).collect();
                Ok(this.module.call(this.b, name, &arguments, result).results().pop())
            })?;
        }
        Ok(self.b.address_of(&wrapper))
    }
}
