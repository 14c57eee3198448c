//! How gfortran passes each argument and result.
//!
//! A call passes, in order: the place for a result that is not in registers (with its length, for a string), the
//! arguments, whether each optional value is present, and the lengths of strings. Values go as C passes them.

use crate::fortran::calls::c_convention::{UsedRegisters, in_memory, registers};
use crate::fortran::*;

#[derive(Clone, PartialEq)]
pub enum Form {
    Address,
    Registers(Vec<IrType>),
    /// A value on the stack, or a result in the caller's memory.
    Memory,
    /// The address of a descriptor.
    Array,
    /// The address of a scalar pointer or allocatable, which is itself an address.
    HeldScalar,
}

pub struct Signature<'a> {
    /// The procedure as C would see its values.
    pub for_values: Procedure,
    pub result: Option<(&'a Variable, Form)>,
    pub dummies: Vec<(VarId, &'a Variable, Form)>,
    pub parameters: Vec<IrType>,
    marks: Vec<Attribute>,
}

/// What gfortran passes for one dummy or for the result.
#[derive(Default)]
pub struct Passed {
    pub values: Vec<Value>,
    pub presence: Option<Value>,
    /// Its address, if it is deferred.
    pub length: Option<Value>,
}

pub fn is_deferred(ty: Type) -> bool {
    matches!(ty, Type::Character(_, Length::Deferred))
}

fn length_type(program: &Program, ty: Type) -> Option<IrType> {
    match ty {
        Type::Character(..) => Some(if is_deferred(ty) { IrType::ptr() } else { IrType::i64() }),
        Type::Procedure(id) => length_type(program, program[program[id].result?].ty),
        _ => None,
    }
}

fn has_presence(dummy: &Variable) -> bool {
    dummy.value && dummy.optional
}

impl<'a> Signature<'a> {
    pub fn of(this: &Lowering<'a>, procedure: &Procedure) -> Signature<'a> {
        let (program, for_values) = (this.program, Procedure { bind_c: true, ..procedure.clone() });
        let result = procedure.result.map(|id| &program[id]).map(|result| {
            let form = match result.ty {
                _ if result.rank() > 0 => Form::Array,
                Type::Character(..) if result.is_descriptor() => Form::HeldScalar,
                Type::Character(..) => Form::Address,
                _ if result.is_descriptor() => Form::Registers(vec![IrType::ptr()]),
                ty if program.layout(ty).is_some_and(|it| it.size == 0) => Form::Registers(Vec::new()),
                ty => registers(this, &for_values, ty).map_or(Form::Memory, Form::Registers),
            };
            (result, form)
        });
        let (mut parameters, mut used) = (Vec::new(), UsedRegisters::default());
        if let Some((result, _)) = result.as_ref().filter(|it| !matches!(it.1, Form::Registers(_))) {
            parameters.extend([IrType::ptr()].into_iter().chain(length_type(program, result.ty)));
        }
        used.take(Some(parameters.clone()));
        let plain = Attribute::dictionary(&[]);
        let (mut marks, mut dummies) = (vec![plain; parameters.len()], Vec::new());
        for (id, dummy) in procedure.dummies.iter().map(|&id| (id, &program[id])) {
            let form = match dummy.shape {
                Shape::Assumed(_) | Shape::AssumedRank | Shape::Deferred(_) => Form::Array,
                _ if dummy.is_descriptor() => Form::HeldScalar,
                _ if !dummy.value => Form::Address,
                _ if program.layout(dummy.ty).is_some_and(|it| it.size == 0) => Form::Registers(Vec::new()),
                _ => {
                    let wanted = registers(this, &for_values, dummy.ty);
                    let is_single = !matches!(dummy.ty, Type::Complex(_) | Type::Derived(_));
                    let fits = used.take(wanted.clone());
                    wanted.filter(|_| fits || is_single).map_or(Form::Memory, Form::Registers)
                }
            };
            match &form {
                Form::Registers(registers) => parameters.extend(registers),
                Form::Memory => {
                    parameters.push(IrType::ptr());
                    marks.push(in_memory(this, "llvm.byval", dummy.ty));
                }
                _ => {
                    parameters.push(IrType::ptr());
                    used.take(Some(vec![IrType::ptr()]));
                }
            }
            marks.resize(parameters.len(), plain);
            dummies.push((id, dummy, form));
        }
        parameters.extend(dummies.iter().filter(|it| has_presence(it.1)).map(|_| IrType::i8()));
        parameters.extend(dummies.iter().filter_map(|it| length_type(program, it.1.ty)));
        marks.resize(parameters.len(), plain);
        Signature { for_values, result, dummies, parameters, marks }
    }

    pub fn returned_type(&self) -> Option<IrType> {
        match &self.result.as_ref()?.1 {
            Form::Registers(registers) if registers.len() > 1 => Some(IrType::structure(registers)),
            Form::Registers(registers) => registers.first().copied(),
            Form::Memory => Some(IrType::ptr()),
            _ => None,
        }
    }

    /// Marks the parameters of a function or a call, which has `leading` before them.
    pub fn mark(&self, op: accc_ir::Op, leading: &[Attribute]) {
        op.set_attribute("arg_attrs", Attribute::array(&[leading, &self.marks].concat()));
    }

    pub fn join(result: &Passed, dummies: &[Passed]) -> Vec<Value> {
        let mut all = result.values.clone();
        all.extend(result.length);
        all.extend(dummies.iter().flat_map(|it| &it.values));
        all.extend(dummies.iter().filter_map(|it| it.presence));
        all.extend(dummies.iter().filter_map(|it| it.length));
        all
    }

    /// The opposite of [`Self::join`].
    pub fn split(&self, program: &Program, arguments: &[Value]) -> (Passed, Vec<Passed>) {
        let (mut arguments, mut result) = (arguments.iter().copied(), Passed::default());
        if let Some((variable, _)) = self.result.as_ref().filter(|it| !matches!(it.1, Form::Registers(_))) {
            result.values.extend(arguments.next());
            result.length = length_type(program, variable.ty).and_then(|_| arguments.next());
        }
        let values = |(_, _, form): &(_, _, Form)| {
            let count = if let Form::Registers(registers) = form { registers.len() } else { 1 };
            Passed { values: arguments.by_ref().take(count).collect(), ..Passed::default() }
        };
        let mut dummies: Vec<_> = self.dummies.iter().map(values).collect();
        for (passed, _) in dummies.iter_mut().zip(&self.dummies).filter(|(_, it)| has_presence(it.1)) {
            passed.presence = arguments.next();
        }
        for (passed, (_, dummy, _)) in dummies.iter_mut().zip(&self.dummies) {
            passed.length = length_type(program, dummy.ty).and_then(|_| arguments.next());
        }
        (result, dummies)
    }
}
