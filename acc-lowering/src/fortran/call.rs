//! Calls, and the results of functions.

use super::argument::{Arguments, is_runtime_routine};
use super::derived::Finalize;
use super::signature::Returning;
use super::*;

impl<'a> Lowering<'a> {
    /// One call: of an elemental procedure, with scalars. A result lasts until the end of the scope.
    pub(super) fn call(&mut self, call: &'a Call) -> Lowered<Option<Datum>> {
        let interface = self.program.interface(call);
        let Some(result) = interface.result.map(|id| &self.program[id]) else {
            self.scoped(|this| this.invoke(call, Vec::new()))?;
            return Ok(None);
        };
        Ok(Some(match self.returning(interface, result) {
            Returning::Registers => {
                let returned = self.scoped(|this| this.invoke(call, Vec::new()))?[0];
                let values = match returned.ty().fields() {
                    Some(fields) => (0..fields.len()).map(|field| self.b.extract(returned, field)).collect(),
                    None => vec![returned],
                };
                self.store_registers(&values, result.ty)
            }
            Returning::Buffer => {
                if matches!(result.ty, Type::Character(_, Length::Assumed)) {
                    return self.unsupported("calling a function whose length is not declared here");
                }
                let shaped = self.declared(result, self.b.null(), None)?;
                let place = self.temporary_like(&shaped, &shaped.extents())?;
                let length = matches!(result.ty, Type::Character(..)).then(|| length_of(self.b, &place));
                self.scoped(|this| this.invoke(call, [place.address].into_iter().chain(length).collect()))?;
                self.destroy_later(&place, Finalize::Yes);
                Datum::Place(place)
            }
            Returning::Descriptor => {
                let (descriptor, ty, rank) = (self.empty_descriptor(result.rank()), result.ty, result.rank());
                self.scoped(|this| this.invoke(call, vec![descriptor]))?;
                if result.pointer {
                    return Ok(Some(Datum::Place(self.held_by(descriptor, result)?)));
                }
                self.defer(Cleanup::Release { descriptor, ty, rank });
                let place = self.described(descriptor, ty, rank, true)?;
                Datum::Place(place.with_extents(self.b, &place.extents()))
            }
        }))
    }

    fn invoke(&mut self, call: &'a Call, for_result: Vec<Value>) -> Lowered<Vec<Value>> {
        let program = self.program;
        let interface = program.interface(call);
        self.with_object_evaluated(call, |this| {
            let mut arguments = Arguments { values: for_result, lengths: Vec::new() };
            if interface.implicit_interface {
                call.arguments
                    .iter()
                    .flatten()
                    .try_for_each(|&actual| this.pass_untyped(actual, &mut arguments))?;
            } else {
                for (&dummy, &actual) in interface.dummies.iter().zip(&call.arguments) {
                    this.pass(interface, &program[dummy], actual, &mut arguments)?;
                }
            }
            let mut values = [arguments.values, arguments.lengths].concat();
            let result = this.returned_type(interface);
            let address = match call.callee {
                Callee::Direct(id) if this.hides_callee(interface) => {
                    values.extend(this.host_arguments(interface)?);
                    this.hidden_address(id)?
                }
                Callee::Direct(_) => {
                    values.extend(this.host_arguments(interface)?);
                    let op = this.module.call(this.b, &interface.link_name, &values, result);
                    this.mark_convention(op, interface, &[], values.len());
                    if is_runtime_routine(interface)
                        && let Some(name) = this.name_of_data(call)
                    {
                        op.set_attribute("accc.name", accc_ir::Attribute::string(name));
                    }
                    return Ok(op.results());
                }
                Callee::Indirect { pointer, .. } => {
                    let address = this.value(pointer)?;
                    this.check_procedure(pointer, address)?;
                    address
                }
                Callee::Dispatch { object, slot, .. } => {
                    let object = this.existing_place(object)?;
                    this.bound_procedure(&object, slot)?
                }
            };
            let op = this.b.call_indirect(address, &values, result);
            this.mark_convention(op, interface, &[], values.len());
            Ok(op.results())
        })
    }

    /// The first argument of a routine of the OpenACC API, if its descriptor counts elements as the program does.
    fn name_of_data(&self, call: &Call) -> Option<&'a str> {
        let program = self.program;
        let entity = program.whole_entity(program.designator((*call.arguments.first()?)?)?)?;
        let is_one = |lower: ExprId| program.integer(lower) == Some(1);
        let counts_alike = match &entity.shape {
            Shape::Explicit(dimensions) => dimensions.iter().all(|bounds| is_one(bounds.lower)),
            Shape::Assumed(lowers) => lowers.iter().copied().all(is_one),
            shape => shape.rank() == 0 || entity.is_descriptor(),
        };
        counts_alike.then_some(&entity.name)
    }

    /// The object of a type-bound call is both dispatched on and passed, but evaluated once.
    fn with_object_evaluated<T>(
        &mut self,
        call: &Call,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let Callee::Dispatch { object, .. } = call.callee else { return body(self) };
        let place = self.place(object)?;
        self.with_overrides(vec![(object, Datum::Place(place))], body)
    }

    pub(super) fn call_statement(&mut self, call: &'a Call) -> Lowered<()> {
        let Some(arguments) = self.elemental_arguments(call, None)? else {
            return self.call(call).map(drop);
        };
        let extents = arguments.extents();
        let body =
            &mut |this: &mut Self, at: &[Value]| arguments.at(this, at, |this| this.call(call).map(drop));
        if self.program.interface(call).pure {
            self.element_loops(&extents, body)
        } else {
            self.ordered_loops(&extents, body)
        }
    }

    /// The arguments of a call of an elemental subroutine, if any is an array.
    pub(super) fn elemental_arguments(
        &mut self,
        call: &'a Call,
        mask: Option<&Array<'a>>,
    ) -> Lowered<Option<array::Operands<'a>>> {
        let program = self.program;
        let interface = program.interface(call);
        if !interface.elemental || call.arguments.iter().flatten().all(|&actual| program[actual].rank == 0) {
            return Ok(None);
        }
        let wanted = mask.map_or(Wanted::All, |_| Wanted::Masked(call.arguments[0]));
        let mut operands = self.call_operands(call, wanted)?;
        // As in a defined assignment, what is read must not change as the elements are written.
        let pairs = || {
            interface
                .dummies
                .iter()
                .zip(&call.arguments)
                .filter_map(|(&dummy, &actual)| Some((&program[dummy], actual?)))
        };
        for (_, written) in pairs().filter(|(dummy, _)| dummy.intent != Some(Intent::In) && !dummy.value) {
            for (_, read) in pairs().filter(|(dummy, _)| dummy.intent == Some(Intent::In) || dummy.value) {
                if let Some(array) = operands.get_mut(read).filter(|array| self.conflicts(written, array)) {
                    *array = match mask {
                        Some(mask) => self.copied_under(array, array, mask)?,
                        None => Array::stored(self.copied(array)?),
                    };
                }
            }
        }
        Ok(Some(operands))
    }
}
