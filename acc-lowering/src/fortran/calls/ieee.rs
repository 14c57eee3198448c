//! The flags and modes of floating-point arithmetic, at the start of the program and around a procedure.

use crate::exceptions;
use crate::fortran::calls::procedure::procedure_symbol;
use crate::fortran::*;

/// `femode_t`: the control word of the x87, then that of the vector unit.
const MODES_BYTES: u64 = 8;
const VECTOR_MODES: i64 = 4;
const VECTOR_MASKS_SHIFT: u32 = 7;
const DENORMALS_ARE_ZERO: i32 = 1 << 6;
const FLUSH_TO_ZERO: i32 = 1 << 15;

/// The modes that the options ask for. Threads that run gangs take them from the one that launches.
pub fn set_starting_modes(this: &Lowering) {
    let &Options { traps, flush_to_zero, denormals_are_zero, .. } = this.options;
    let zeros = i32::from(flush_to_zero) * FLUSH_TO_ZERO + i32::from(denormals_are_zero) * DENORMALS_ARE_ZERO;
    if traps == 0 && zeros == 0 {
        return;
    }
    let (b, modes, traps) = (this.b, current_modes(this), i32::from(traps));
    for (offset, cleared, set) in [(0, traps, 0), (VECTOR_MODES, traps << VECTOR_MASKS_SHIFT, zeros)] {
        let word = b.offset_by(modes, offset);
        b.store(b.or(b.and(b.load(IrType::i32(), word), b.i32(!cleared)), b.i32(set)), word);
    }
    take_flags(this);
    this.run("fesetmode", &[modes]);
}

fn current_modes(this: &Lowering) -> Value {
    let modes = this.stack_bytes(MODES_BYTES);
    this.run("fegetmode", &[modes]);
    modes
}

/// The flags that were signalling; they are now quiet. `fetestexcept` would say that the program looks at them.
fn take_flags(this: &Lowering) -> Value {
    let all = this.b.i32(exceptions::STANDARD.into());
    let raised = this.spill(this.b.i32(0));
    this.run("fegetexceptflag", &[raised, all]);
    this.run("feclearexcept", &[all]);
    this.b.load(IrType::i32(), raised)
}

/// A procedure starts with quiet flags, and returns with its caller's modes and the flags of both. One that calls
/// no subroutine of the IEEE modules cannot tell.
pub fn save_ieee_state(this: &mut Lowering, id: ProcId) {
    if this.program[id].uses_ieee_state && this.program.main != Some(id) {
        let (flags, modes) = (take_flags(this), current_modes(this));
        this.defer(Cleanup::IeeeState { flags, modes });
    }
}

/// With a flag of the x87 raised, a mode that halts on it would stop the next instruction.
pub fn restore_ieee_state(this: &Lowering, flags: Value, modes: Value) {
    let raised = take_flags(this);
    this.run("fesetmode", &[modes]);
    this.run("fesetexcept", &[this.b.or(flags, raised)]);
}

/// Whether the optimiser must not see what is called. It would take two calls with equal arguments to have equal
/// results, whatever the mode, and drop one whose flags are all that is wanted.
pub fn hides_callee(this: &Lowering, callee: &Procedure) -> bool {
    let caller = this.frame.procedure.map(|id| &this.program[id]);
    caller.is_some_and(|caller| caller.uses_ieee_state)
        && !this.frame.on_device
        && !["acc_", "accc_"].iter().any(|api| callee.link_name.starts_with(api))
}

pub fn hidden_address(this: &mut Lowering, id: ProcId) -> Lowered<Value> {
    let name = procedure_symbol(this, id)?;
    let slot = this.place_at(Type::Procedure(id), this.spill(this.b.address_of(name)));
    Ok(Place { access: Access::Volatile, ..slot }.load(this.b))
}
