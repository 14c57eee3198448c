//! How the System V convention for x86-64 passes and returns values. LLVM knows it only for single numbers.

use crate::fortran::calls::signature::{Passing, Returning, is_by_value, passing, returning};
use crate::fortran::values::derived::needs_destruction;
use crate::fortran::*;

/// The most bytes of a structure that C passes in registers.
pub const REGISTER_BYTES: u64 = 16;
const INTEGER_REGISTERS: usize = 6;
const VECTOR_REGISTERS: usize = 8;

/// The x87's registers take results, but no arguments.
fn is_x87(register: &IrType) -> bool {
    register.float_bits() == Some(80)
}

/// The registers for a scalar, if enough are free. Only `bind(c)` uses any for a whole with parts of 16 bytes.
pub fn registers(this: &Lowering, procedure: &Procedure, ty: Type) -> Option<Vec<IrType>> {
    match ty {
        Type::Complex(10 | 16) | Type::Derived(_)
            if !procedure.bind_c && this.program.layout(ty)?.align > 8 =>
        {
            None
        }
        Type::Complex(4) => Some(vec![IrType::f64()]),
        Type::Complex(16) => None,
        Type::Complex(kind) => Some(vec![stored_type(Type::Real(kind)); 2]),
        Type::Character(_, Length::Constant(1)) => Some(vec![stored_type(ty)]),
        Type::Derived(_) if !needs_destruction(this, ty) => {
            let size = this.program.layout(ty)?.size;
            if !(1..=REGISTER_BYTES).contains(&size) {
                return None;
            }
            if let Some(wide) = this.program.uniform_type(ty).filter(|only| only.is_wide()) {
                return Some(vec![stored_type(wide)]);
            }
            let mut floating = vec![true; size.div_ceil(8) as usize];
            mark_integers(this, ty, 0, &mut floating);
            let register = |(index, floating): (u64, bool)| match (floating, (size - 8 * index).min(8)) {
                (true, 4) => IrType::f32(),
                (true, _) => IrType::f64(),
                (false, bytes) => IrType::int(8 * bytes as u32),
            };
            Some((0..).zip(floating).map(register).collect())
        }
        _ => is_value_type(ty).then(|| vec![stored_type(ty)]),
    }
}

fn mark_integers(this: &Lowering, ty: Type, offset: u64, floating: &mut [bool]) {
    let size_of = |ty| this.program.layout(ty).map_or(0, |layout| layout.size);
    match ty {
        Type::Real(_) | Type::Complex(_) => {}
        Type::Derived(id) => {
            for (component, start) in
                this.program[id].components.iter().zip(this.program.component_offsets(id).0)
            {
                for index in 0..this.program.constant_size(&component.shape).unwrap_or(0) {
                    mark_integers(
                        this,
                        component.ty,
                        offset + start + index * size_of(component.ty),
                        floating,
                    );
                }
            }
        }
        _ => (offset..offset + size_of(ty)).for_each(|byte| floating[byte as usize / 8] = false),
    }
}

#[derive(Default)]
pub struct UsedRegisters {
    integers: usize,
    vectors: usize,
}

impl UsedRegisters {
    /// Whether the next argument gets these registers. A structure or a complex number is never divided between registers and
    /// the stack, and later arguments get the registers that were too few for it.
    pub fn take(&mut self, registers: Option<Vec<IrType>>) -> bool {
        let Some(registers) = registers.filter(|all| !all.iter().any(is_x87)) else { return false };
        let words =
            |ty: &IrType| ty.int_bits().map_or(usize::from(ty.is_ptr()), |bits| bits.div_ceil(64) as usize);
        let integers = self.integers + registers.iter().map(words).sum::<usize>();
        let vectors = self.vectors + registers.iter().filter(|ty| ty.is_float()).count();
        let fits = integers <= INTEGER_REGISTERS && vectors <= VECTOR_REGISTERS;
        if fits {
            *self = UsedRegisters { integers, vectors };
        }
        fits
    }
}

pub fn goes_on_c_stack(this: &Lowering, procedure: &Procedure, dummy: &Variable) -> bool {
    if !procedure.bind_c || !is_by_value(dummy) || !matches!(dummy.ty, Type::Complex(_) | Type::Derived(_)) {
        return false;
    }
    let mut used = UsedRegisters::default();
    if returns_in_memory(this, procedure) {
        used.take(Some(vec![IrType::ptr()]));
    }
    let mut takes_registers = |argument: &Variable| {
        used.take(if is_by_value(argument) {
            registers(this, procedure, argument.ty)
        } else {
            Some(vec![IrType::ptr()])
        })
    };
    let all = procedure.dummies.iter().map(|&id| &this.program[id]);
    all.take_while(|&earlier| !std::ptr::eq(earlier, dummy)).for_each(|earlier| _ = takes_registers(earlier));
    !takes_registers(dummy)
}

fn returns_in_memory(this: &Lowering, procedure: &Procedure) -> bool {
    procedure.result.is_some_and(|id| returning(this, procedure, &this.program[id]) != Returning::Registers)
}

/// The mark of a parameter that is the address of a value, as `llvm.byval` or `llvm.sret`.
pub fn in_memory(this: &Lowering, how: &str, ty: Type) -> Attribute {
    let Layout { size, align } = this.program.layout(ty).unwrap_or(Layout { size: 0, align: 1 });
    let bytes = Attribute::of_type(IrType::array(IrType::i8(), size));
    // An argument's alignment is that of its place on the stack.
    let align = if how == "llvm.byval" { align.max(8) } else { align };
    Attribute::dictionary(&[("llvm.align", Attribute::i64(align as i64)), (how, bytes)])
}

/// Tells LLVM which of the `count` parameters of a function or a call are not what their types say. A caller
/// widens small integers, since clang's functions rely on that; a callee never does.
pub fn mark_convention(
    this: &Lowering,
    op: accc_ir::Op,
    procedure: &Procedure,
    leading: &[Attribute],
    count: usize,
) {
    let plain = Attribute::dictionary(&[]);

    let mut marks = leading.to_vec();
    if let Some(result) = procedure.result.map(|id| &this.program[id]) {
        match returning(this, procedure, result) {
            Returning::Registers => {}
            Returning::Buffer if matches!(result.ty, Type::Character(..)) => marks.extend([plain; 2]),
            Returning::Buffer if procedure.bind_c && leading.is_empty() => {
                marks.push(in_memory(this, "llvm.sret", result.ty))
            }
            _ => marks.push(plain),
        }
    }
    let widened = |register: IrType| match register.int_bits() {
        Some(8 | 16) if op.is("llvm.call") => Attribute::dictionary(&[("llvm.signext", Attribute::unit())]),
        _ => plain,
    };
    for dummy in procedure.dummies.iter().map(|&id| &this.program[id]) {
        match passing(this, procedure, dummy) {
            Passing::Registers => {
                marks.extend(registers(this, procedure, dummy.ty).into_iter().flatten().map(widened))
            }
            Passing::Stack => marks.push(in_memory(this, "llvm.byval", dummy.ty)),
            _ => marks.push(plain),
        }
    }
    if marks.iter().any(|&mark| mark != plain) {
        marks.resize(count, plain);
        op.set_attribute("arg_attrs", Attribute::array(&marks));
    }
}
